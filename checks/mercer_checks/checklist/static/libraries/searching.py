"""Stand-ins for cross-validation, curves, distributions, Optuna and Hyperopt."""

import itertools
import math

from mercer_checks.checklist.events import CrossValidation, Fit, Predict, Report, Search
from mercer_checks.checklist.models import Axis
from mercer_checks.checklist.sklearn_facts import CROSS_VALIDATING
from mercer_checks.checklist.static.libraries import describing, fitting, splitting
from mercer_checks.checklist.static.operations import emitting, rows, scores
from mercer_checks.checklist.static.operations.joining import join
from mercer_checks.checklist.static.state.contents import is_constant, is_number, marks_of
from mercer_checks.checklist.static.state.machine import Call, Handlers
from mercer_checks.checklist.static.state.marks import TUNED, Flag, Prediction, Result
from mercer_checks.checklist.static.state.objects import Utility
from mercer_checks.checklist.static.state.values import LONGEST, Fields, Table, Unknown, Value

FUNCTIONS = Handlers()
METHODS = Handlers()
HYPEROPT = Handlers()

_MOST_TRIALS = 12


@FUNCTIONS(f"{CROSS_VALIDATING} validation_curve")
def _cross_validate(call: Call) -> Value:
    machine, place = call.machine, call.place
    table = rows.as_table(machine, call.get(1, "X"))
    description = describing.describe(machine, call.get(0, "estimator"))
    model, data = description.model, emitting.data(machine, table)
    common = model, data, fitting.classes(model, call.get(2, "y")), describing.gram(machine, description, table)
    metrics = describing.metrics(model, call.kwargs.get("scoring"))
    id, search = machine.new_id(), None
    if call.name == "validation_curve":
        name, values = call.get(3, "param_name"), call.get(4, "param_range")
        grids = (describing.grid(machine, {name: values}, description),) if isinstance(name, str) else None
        machine.emit(Search(place, id, *common, grids, metrics))
        machine.emit(Report(place, (id,), "cross-validation results"))
        return Unknown(TUNED), Unknown(TUNED)
    if description.searched:
        search = machine.new_id()
        machine.emit(Search(place, search, *common, description.grids, describing.metrics(model, description.scoring)))
    predicting = call.name == "cross_val_predict"
    cv = call.kwargs.get("cv")
    seed = splitting.seed_of(call, cv) if isinstance(cv, Utility) else ""
    partitions = splitting.partitions(cv)
    machine.emit(
        CrossValidation(place, id, *common, partitions, () if predicting else metrics, search=search, seed=seed)
    )
    if predicting:
        method = call.kwargs.get("method", "predict")
        marks: set[object] = {Prediction(id, data, str(method))}
        if method == "decision_function":
            margin = machine.new_id()
            machine.emit(Predict(place, margin, id, data, method))
            marks.add(Result(margin, margin=True))
        return Table(table.rows, frozenset(marks), table.exact)
    results = Unknown(frozenset({Result(id)}))
    if call.kwargs.get("return_train_score") is True and search is None:
        fit = machine.new_id()
        machine.emit(Fit(place, fit, *common))
        results.parts["train_score"] = Unknown(frozenset({scores.score(machine, fit, data, metrics[0])}))
    return (Unknown(), Unknown(), results) if call.name == "learning_curve" else results


@FUNCTIONS("ParameterGrid ParameterSampler")
def _parameter_grid(call: Call) -> Value:
    given, settings = call.get(0, "param_grid", "param_distributions"), list[dict[str, Value]]()
    for grid in given if isinstance(given, list) else [given]:
        if not isinstance(grid, dict):
            return call.unknown()
        lists = [values if isinstance(values, list | tuple) else [values] for values in grid.values()]
        if math.prod(map(len, lists)) > LONGEST:
            return call.unknown()
        call.machine.spend(math.prod(map(len, lists)))
        settings += [dict(zip(grid, values, strict=True)) for values in itertools.product(*lists)]
    return settings


def distribution(low: Value, high: Value, *, log: bool) -> Unknown:
    if is_number(low) and is_number(high):
        return Unknown(axis=Axis((low, high), "log" if log else "linear"))
    return Unknown(axis=Axis(spacing="unknown", refines=Flag.TUNED in marks_of(low, high)))


@FUNCTIONS("loguniform reciprocal uniform randint expon Real Integer")
def _scipy_distribution(call: Call) -> Value:
    low, high = call.get(0, "a", "loc", "low", default=0), call.get(1, "b", "scale", "high", default=1)
    if call.name == "expon":  # neither even nor logarithmic: it covers about two decades around its scale
        return Unknown(axis=Axis(spacing="unknown"))
    if call.name == "uniform" and is_number(low) and is_number(high):
        high += low
    log = call.name in ("loguniform", "reciprocal") or call.get(2, "prior") == "log-uniform"
    return distribution(low, high, log=log)


@FUNCTIONS("Categorical")
def _categorical(call: Call) -> Value:
    return call.get(0, "categories")


@FUNCTIONS("FloatDistribution LogUniformDistribution UniformDistribution")
def _optuna_distribution(call: Call) -> Value:
    log = call.name.startswith("Log") or call.get(2, "log") is True
    return distribution(call.get(0, "low"), call.get(1, "high"), log=log)


@FUNCTIONS("create_study")
def _study(call: Call) -> Value:
    best: dict[str, Value] = {}
    return Utility("study", call.name, {"best_params": best, "best_trial": Fields(params=best, value=Unknown(TUNED))})


@METHODS("optimize")
def _optimize(call: Call) -> Value:
    """The objective is followed once for each combination of its categorical choices, up to a limit."""
    study, objective = call.args[0], call.get(1, "func")
    pending: list[tuple[int, ...]] = [()]
    values: list[Value] = []
    while pending and len(values) < _MOST_TRIALS:
        choices = pending.pop(0)
        trial = Utility("trial", "Trial", {"study": study, "choices": choices, "sizes": []})
        values.append(call.machine.call(objective, [trial]))
        sizes = trial.params["sizes"]
        for n in range(len(choices), len(sizes)):
            pending += [(*choices, *[0] * (n - len(choices)), option) for option in range(1, sizes[n])]
    best = Unknown(marks_of(values) | scores.compare(call.machine, values))
    study.params["best_value"] = study.params["best_trial"]["value"] = best


@METHODS("ask")
def _ask(call: Call) -> Value:
    return Utility("trial", "Trial", {"study": call.args[0], "choices": (), "sizes": []})


@METHODS("tell")
def _tell(call: Call) -> Value:
    scores.compare(call.machine, call.args[1:])


@METHODS("suggest_float suggest_int suggest_uniform suggest_loguniform suggest_categorical")
def _suggest(call: Call) -> Value:
    trial, name, options = call.args[0].params, call.get(1, "name"), call.get(2, "low", "choices")
    categorical = call.name == "suggest_categorical"
    known = categorical and isinstance(options, list | tuple) and is_constant(options)
    trial["study"].params["best_params"][name] = Unknown(TUNED, options=tuple(options) if known else ())
    if not categorical:
        return distribution(options, call.get(3, "high"), log="log" in call.name or call.kwargs.get("log") is True)
    if not known or any(map(is_number, options)):
        return Unknown(axis=Axis(tuple(options)) if known else Axis(spacing="unknown"))
    position = len(trial["sizes"])
    trial["sizes"].append(len(options))
    return options[trial["choices"][position] if position < len(trial["choices"]) else 0]


@HYPEROPT("uniform quniform uniformint loguniform qloguniform normal qnormal lognormal qlognormal randint")
def _hyperopt_distribution(call: Call) -> Value:
    ends, log = [call.get(1, "low"), call.get(2, "high")], "log" in call.name
    if "uniform" not in call.name or not all(map(is_number, ends)):
        return Unknown(axis=Axis(spacing="unknown"))
    return distribution(*(math.exp(min(end, 600)) if log else end for end in ends), log=log)


@HYPEROPT("choice")
def _hyperopt_choice(call: Call) -> Value:
    options = call.get(1, "options")
    if not isinstance(options, list | tuple) or not options:
        return Unknown(axis=Axis(spacing="unknown"))
    if is_constant(options) and any(map(is_number, options)):
        return Unknown(axis=Axis(tuple(options)))
    return Utility("choice", call.name, {"options": options})


@HYPEROPT("fmin")
def _fmin(call: Call) -> Value:
    losses = [call.machine.call(call.get(0, "fn"), [each]) for each in _samples(call.get(1, "space"))]
    scores.compare(call.machine, [each.get("loss") if isinstance(each, dict) else each for each in losses])
    return Unknown(TUNED)


@HYPEROPT("space_eval")
def _space_eval(call: Call) -> Value:
    return join(_samples(call.get(0, "space"), tuned=True), TUNED)


def _samples(space: Value, *, tuned: bool = False) -> list[Value]:
    """Points of a search space, so many that each option of each choice is in one."""
    if isinstance(space, Utility) and space.kind == "choice":
        return [point for option in space.params["options"] for point in _samples(option, tuned=tuned)][:_MOST_TRIALS]
    if isinstance(space, Unknown):
        return [Unknown(TUNED) if tuned else space if space.axis else Unknown(frozenset({Flag.TRIED}))]
    if type(space) not in (dict, list, tuple) or is_constant(space):
        return [space]
    parts = [_samples(part, tuned=tuned) for part in (space.values() if isinstance(space, dict) else space)]
    points = [[part[n % len(part)] for part in parts] for n in range(max(map(len, parts)))]
    return [dict(zip(space, point, strict=True)) if isinstance(space, dict) else point for point in points]
