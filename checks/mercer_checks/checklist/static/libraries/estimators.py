"""Building, changing and copying estimators."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mercer_checks.checklist.events import Report
from mercer_checks.checklist.models import outermost_first
from mercer_checks.checklist.sklearn_facts import (
    COMPOUNDS,
    GRIDS,
    MAKERS,
    MODELLING,
    UNKNOWN,
    Facts,
    facts_of,
    parts_in,
)
from mercer_checks.checklist.static.operations.joining import join
from mercer_checks.checklist.static.state.contents import is_constant, leaves
from mercer_checks.checklist.static.state.machine import Call, Machine
from mercer_checks.checklist.static.state.marks import TUNED, Flag, Folds, Result, Statistic
from mercer_checks.checklist.static.state.objects import Estimator, Fitted, Instance, Method, alternatives, has_trait
from mercer_checks.checklist.static.state.values import Array, Fields, Table, Unknown, Value


def mentioned(code: Sequence[Value]) -> bool:
    return not all(isinstance(each, str) and not MODELLING.search(each) for each in code[:1])


def class_made_by(call: Call) -> str:
    return call.path.removesuffix(call.name) + MAKERS.get(call.name, call.name)


def construct(call: Call) -> Estimator:
    facts, args = facts_of(class_made_by(call)), call.args
    if call.name in MAKERS:
        parts = [part if isinstance(part, tuple) else (part,) for part in call.args]
        names = [_step_name(part[0]) for part in parts]
        names = [f"{n}-{names[: i + 1].count(n)}" if names.count(n) > 1 else n for i, n in enumerate(names)]
        args = [[(step, *part) for step, part in zip(names, parts, strict=True)]]
    # Any other argument is known by its position alone.
    params = dict(zip([*facts.positional, *map(str, range(len(args)))], args, strict=False)) | call.kwargs
    if facts.kind == "predictor" and any(isinstance(leaf, Estimator) for leaf in leaves(params)):
        facts = Facts("unknown")  # what it does with the models that it holds is not in the table
    return Estimator(MAKERS.get(call.name, call.name), facts, params)


def _step_name(step: Value) -> str:
    name = step.name if isinstance(step, Estimator) else step.cls.name if isinstance(step, Instance) else step
    return name.lower() if isinstance(name, str) else UNKNOWN


def parts(estimator: Estimator) -> list[tuple[str, Value]]:
    return parts_in(estimator.params) if estimator.kind in COMPOUNDS else []


def within(machine: Machine, value: Value, depth: int = 0) -> Iterator[Estimator]:
    """The library's estimators in a model, itself included."""
    machine.spend(1)
    if isinstance(value, Estimator):
        yield value
        for _, part in parts(value) if depth < 8 else ():
            yield from within(machine, part, depth + 1)


def set_param(machine: Machine, estimator: Value, key: str, value: Value) -> None:
    if isinstance(estimator, Instance):
        machine.store(estimator.names, key, value)
    if not isinstance(estimator, Estimator):
        return
    head, _, rest = key.partition("__")
    inner = dict(parts(estimator))
    if has_trait(estimator, "either"):
        for each in inner.values():
            set_param(machine, each, key, value)
    elif key == UNKNOWN:  # any parameter of any part may have been set
        for part in within(machine, estimator):
            machine.store(part.params, UNKNOWN, value)
    elif head in inner and rest:
        set_param(machine, inner[head], rest, value)
    elif head in inner and head not in estimator.params:
        name = estimator.facts.positional[0]
        steps = [(head, value, *step[2:]) if step[0] == head else step for step in estimator.params[name]]
        machine.store(estimator.params, name, steps)
    else:
        machine.store(estimator.params, key, value)


def copy(machine: Machine, value: Value, *, fitted: bool, depth: int = 0) -> Value:
    machine.spend(1)
    if depth > 12 or isinstance(value, Array):
        return value

    def inner(item: Value) -> Value:
        return copy(machine, item, fitted=fitted, depth=depth + 1)

    if isinstance(value, Estimator):
        if has_trait(value, "frozen"):
            return replace(value)
        return Estimator(value.name, value.facts, inner(value.params), value.fitted if fitted else None)
    if isinstance(value, Instance):
        return Instance(value.cls, inner(value.names))
    if type(value) in (list, tuple):
        return type(value)(map(inner, value))
    return {key: inner(item) for key, item in value.items()} if type(value) is dict else value


def grids(search: Estimator) -> list[dict[Value, Value]] | None:
    given = next((search.params[name] for name in GRIDS if name in search.params), None)
    found: Sequence[Value] = given if isinstance(given, list | tuple) else [given]
    return list(found) if all(isinstance(g, dict) and all(isinstance(key, str) for key in g) for g in found) else None


def _best_params(search: Estimator) -> Value:
    known = grids(search)
    if known is None:
        return Unknown(TUNED)
    best = {}
    for key in dict.fromkeys(key for grid in known for key in grid):
        lists = [grid[key] for grid in known if key in grid]
        tried = [item for items in lists for item in (items if isinstance(items, list | tuple) else [Unknown()])]
        value = join(tried[:60], TUNED)
        is_told = isinstance(value, Estimator) or is_constant(value)
        best[key] = value if is_told else Unknown(TUNED, options=getattr(value, "options", ()))
    return best


def best_estimator(machine: Machine, search: Estimator) -> Value:
    model, params = copy(machine, search.params.get("estimator"), fitted=False), _best_params(search)
    for key in outermost_first(params) if isinstance(params, dict) else ():
        set_param(machine, model, key, copy(machine, params[key], fitted=False))
    if not isinstance(model, Estimator):
        model = Estimator("model", Facts("unknown" if isinstance(model, Unknown) else "predictor"), {})
    return _fitted_copy(machine, model, search.fitted)


def _fitted_copy(machine: Machine, model: Value, fitted: Fitted | None) -> Value:
    model = copy(machine, model, fitted=False)
    for part in within(machine, model):
        part.fitted = fitted
    return model


def has(machine: Machine, estimator: Estimator, name: str, depth: int = 0) -> Value:
    """`hasattr`, which code uses to choose between probabilities and margins."""
    core, inner = estimator, [part for _, part in parts(estimator) if isinstance(part, Estimator)]
    if name == "predict_proba":
        of_other_library = core.kind == "predictor" and core.name.endswith("Classifier")
        if has_trait(core, "probabilities") or of_other_library or core.name == "StackingClassifier":
            return True
        if core.name == "VotingClassifier":
            return core.params.get("voting") == "soft"
    if inner and name in ("predict_proba", "decision_function") and depth < 8:
        if has_trait(core, "search"):
            inner = [best_estimator(machine, core)]
        return join([has(machine, part, name, depth + 1) for part in inner[0 if has_trait(core, "either") else -1 :]])
    if not has_trait(core, "machine"):
        return Unknown()
    if name == "predict_proba":
        return core.params.get("probability", False)
    return not has_trait(core, "regressor") if name == "decision_function" else Unknown()


def attribute(machine: Machine, estimator: Estimator, name: str) -> Value:
    fitted = estimator.fitted
    if has_trait(estimator, "either") and (name.endswith("_") or name == "named_steps"):
        options = [replace(each, fitted=fitted or each.fitted) for each in alternatives(estimator)]
        return join([attribute(machine, each, name) for each in options])
    if name in estimator.params:
        return estimator.params[name]
    if name in ("named_steps", "named_transformers_"):
        return Fields(parts(estimator))
    if name in ("named_estimators_", "estimators_") and "estimators" in estimator.params:
        listed = parts_in({"estimators": estimator.params["estimators"]})
        members = Fields({key: _fitted_copy(machine, part, fitted) for key, part in listed})
        return members if name.startswith("named") else list(members.values())
    if name == "__class__":
        return Unknown(path=f"sklearn.{estimator.name}", parts={"__name__": estimator.name})
    if has_trait(estimator, "search") and fitted and fitted.id:
        if name == "best_score_":
            return Unknown(frozenset({Result(fitted.id), Flag.TUNED}))
        if name in ("best_params_", "best_estimator_"):
            return _best_params(estimator) if name == "best_params_" else best_estimator(machine, estimator)
        if name in ("cv_results_", "best_index_", "grid_scores_"):
            machine.emit(Report(machine.place, (fitted.id,), "cross-validation results"))
            return Unknown(frozenset({Flag.TUNED, Folds(fitted.id)}), parts={"params": [_best_params(estimator)]})
    if name in ("C", "gamma", "kernel", "degree"):
        return "rbf" if (name, estimator.kind) == ("kernel", "svm") and UNKNOWN not in estimator.params else Unknown()
    if name in ("support_vectors_", "dual_coef_", "intercept_"):
        return Unknown(frozenset({Flag.FITTED}))
    if name == "labels_" and fitted:
        return Table(fitted.table.rows, frozenset({fitted.lesson}), fitted.table.exact)
    return learned(estimator) if name.endswith("_") and name != "classes_" else Method(estimator, name)


def learned(estimator: Estimator) -> Unknown:
    """Something that a fitted estimator knows, such as its means or the columns that it keeps."""
    lessons = {Statistic(estimator.fitted.lesson)} if estimator.fitted and estimator.kind != "stateless" else set()
    return Unknown(frozenset({Flag.FITTED, *lessons}))
