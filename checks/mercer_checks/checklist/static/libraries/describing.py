"""From an estimator's value to its description. The audited code's own estimators are tried out to see what they do."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from mercer_checks.checklist.events import Fit, Gram, Transform
from mercer_checks.checklist.models import CALLABLE, PASSTHROUGH, Axis, Grid, Model, Param
from mercer_checks.checklist.sklearn_facts import HOLDERS, UNKNOWN, Kind, facts_of
from mercer_checks.checklist.static.libraries import any_data, estimators
from mercer_checks.checklist.static.operations import rows
from mercer_checks.checklist.static.operations.joining import join
from mercer_checks.checklist.static.state.contents import is_constant, is_number, leaves, marks_of
from mercer_checks.checklist.static.state.machine import Machine
from mercer_checks.checklist.static.state.marks import Flag, Lesson, only
from mercer_checks.checklist.static.state.objects import Estimator, Function, Instance, Method, Partial, has_trait
from mercer_checks.checklist.static.state.values import SCALARS, Table, Unknown, Value

_DEEPEST = 8
_CALLABLES = (Function, Partial, Instance, Method)


@dataclass
class Description:
    model: Model = PASSTHROUGH
    searched: bool = False  # it is, or holds, a search
    grids: tuple[Grid, ...] | None = ()  # with keys from the top of the model
    scoring: Value = None
    relearns: Lesson | None = None  # a step learns from whatever rows it is given, test rows too
    kernels: list[Value] = field(default_factory=list)  # the callable ones


def describe(machine: Machine, value: Value) -> Description:
    description = Description()
    description.model = _model(machine, value, description, "", last=True)
    return description


def metrics(model: Model, scoring: Value) -> tuple[str, ...]:
    """The metrics that a `scoring=` argument names."""
    if scoring is None:
        return (model.default_metric,)
    names = [leaf if isinstance(leaf, str) else getattr(leaf, "name", UNKNOWN) for leaf in leaves(scoring)]
    return tuple(names[:20]) or (UNKNOWN,)


def _model(machine: Machine, value: Value, into: Description, prefix: str, *, last: bool) -> Model:
    machine.spend(3)
    if value is None or (isinstance(value, str) and value in ("passthrough", "drop")):
        return PASSTHROUGH
    if isinstance(value, Instance) and prefix.count("__") < _DEEPEST:
        return _own(machine, value, into, last)
    if not isinstance(value, Estimator) or prefix.count("__") >= _DEEPEST:
        made_by = value.parts.get("made by", "") if isinstance(value, Unknown) else ""
        return Model(made_by.rpartition(".")[2] or "a step", facts_of(made_by).kind if last else "unknown")
    if (kernels := _kernels(value.params.get("kernel")))[0] is not value.params.get("kernel"):  # one model for each
        value = join([replace(value, params=value.params | {"kernel": each}) for each in kernels])
    inner = estimators.parts(value)
    parts = []
    for n, (name, part) in enumerate(inner, 1):
        predicts = value.kind == "wrapper" or (value.kind == "pipeline" and last and n == len(inner))
        predicts = last if has_trait(value, "either") else predicts
        parts.append((name, _model(machine, part, into, f"{prefix}{name}__", last=predicts)))
    if has_trait(value, "search"):
        grids = estimators.grids(value)
        if value.name == "BayesSearchCV":  # a pair is a range
            grids = grids and [{k: (*v, "uniform") if _is_range(v) else v for k, v in g.items()} for g in grids]
        into.searched, into.scoring = True, value.params.get("scoring")
        into.grids = (
            None if grids is None else tuple(grid(machine, g, into, f"{prefix}estimator__") for g in grids[:50])
        )
    kind: Kind = "predictor" if value.kind == "wrapper" and not parts else value.kind  # its default is no SVM
    if not last and kind in ("linear", "predictor"):
        kind = "learner"
    if has_trait(value, "function") and isinstance(value.params.get("func"), _CALLABLES):
        kind = _kind_of_step(machine, into, lambda _, later: machine.call(value.params["func"], [later]))
    params = {
        # A model here is no part: it ranks features, say, or scales the target.
        name: _model(machine, each, Description(), f"{prefix}{name}__", last=name != "transformer")
        if isinstance(each, Estimator) or name == "transformer"
        else _param(name, each, into)
        for name, each in value.params.items()
        if not (parts and name in HOLDERS) or isinstance(each, str)
    }
    if kind == "svm" and isinstance(params.get(UNKNOWN), Axis):  # `**settings` from an optimiser
        params = {"C": params[UNKNOWN], **params}
    return Model(value.name, kind, params, tuple(parts), value.facts.traits)


def _kernels(value: Value) -> tuple[Value, ...]:
    """Each kernel that a value may be, unless it is a search's winner."""
    is_open = isinstance(value, Unknown) and value.options and Flag.TUNED not in value.marks
    return value.options[:9] if is_open else (value,)


def _is_range(values: Value) -> bool:
    return isinstance(values, tuple) and len(values) == 2 and all(map(is_number, values))


def _is_of_library(value: Value) -> bool:
    """Whether a kernel is a library's function, or a method of one of its objects."""
    owner = value.via[0] if isinstance(value, Unknown) and value.via else Unknown()
    return str(owner.parts.get("made by") or getattr(value, "path", "")).startswith(("sklearn", "qiskit"))


def _param(name: str, value: Value, into: Description) -> Param:
    if isinstance(value, SCALARS):
        return value
    if isinstance(value, _CALLABLES) or (name == "kernel" and _is_of_library(value)):
        into.kernels += [value] if name == "kernel" else []
        return CALLABLE
    if isinstance(value, Unknown):
        if name == "kernel" and value.options and Flag.TUNED in value.marks:
            # Each candidate has been judged already, so the winner may stand for the one that needs least said.
            return str(min(value.options, key=lambda kernel: (kernel == "poly", kernel == "linear")))
        if value.axis and Flag.TUNED not in value.marks and (name != "kernel" or value.axis.values):
            return value.axis
        if name != "kernel" and value.marks & {Flag.TRIED, Flag.TUNED} == {Flag.TRIED}:
            return Axis(spacing="unknown")
    return repr(value)[:100] if isinstance(value, list | tuple | dict) and is_constant(value) else UNKNOWN


def grid(machine: Machine, given: dict[str, Value], into: Description, prefix: str = "") -> Grid:
    return {prefix + key: _axis(machine, key.rpartition("__")[2], values, into) for key, values in given.items()}


def _axis(machine: Machine, name: str, values: Value, into: Description) -> Axis:
    refines = Flag.TUNED in marks_of(values)
    if isinstance(values, tuple) and len(values) == 3 and values[2] in ("log-uniform", "uniform"):  # scikit-optimize
        return Axis(values[:2], "log" if values[2] == "log-uniform" else "linear")
    if isinstance(values, list | tuple):
        machine.spend(len(values) // 5)
        if name == "kernel":  # branches may each have named another
            values = [each for value in values for each in _kernels(value)]
        items = [
            _model(machine, value, into, "", last=True)
            if isinstance(value, Estimator) or (isinstance(value, Instance) and name != "kernel")
            else _param(name, value, into)
            for value in values
        ]
        return Axis(tuple(UNKNOWN if isinstance(item, Axis) else item for item in items), refines=refines)
    return getattr(values, "axis", None) or Axis(spacing="unknown", refines=refines)


def _kind_of_step(machine: Machine, into: Description, apply: Callable[[Table, Table], Value]) -> Kind:
    """`apply` fits the step on one table and transforms another."""
    later = rows.fresh(machine, "made")
    with machine.probing():
        result = apply(rows.fresh(machine, "made"), later)
    relearned = [lesson for lesson in only(marks_of(result), Lesson) if lesson.rows == rows.row_set(later.rows)]
    into.relearns = min(relearned, key=lambda lesson: lesson.place, default=into.relearns)
    kinds = {part.kind for lesson in only(marks_of(result), Lesson) for part in lesson.model.walk()}
    if "scaler" in kinds:
        return "scaler"
    unclear = not isinstance(result, Table) or Flag.LOST in result.marks or "unknown" in kinds
    return "unknown" if unclear else "learner" if kinds else "stateless"


def _own(machine: Machine, instance: Instance, into: Description, last: bool) -> Model:
    trial, name = estimators.copy(machine, instance, fitted=False), instance.cls.name

    def call(method: str, *args: Value) -> Value:
        return machine.call(machine.attribute(trial, method), args)

    def apply(probe: Table, later: Table) -> Value:
        call("fit", probe, probe.but())
        return call("transform", later)

    if instance.cls.lookup("transform") and not (last and instance.cls.lookup("predict")):
        return Model(name, _kind_of_step(machine, into, apply))
    probe = rows.fresh(machine, "made")
    with machine.probing() as events:
        call("fit", probe, probe.but())
    steps = [event.model for event in events if isinstance(event, Transform)]
    fits = [event.model for event in events if isinstance(event, Fit)]
    if not fits:
        return Model(name, "predictor", traits=facts_of(f"__main__.{name}").traits)
    return Model(name, "pipeline", {}, tuple((f"step {n}", model) for n, model in enumerate([*steps, fits[-1]])))


def gram(machine: Machine, description: Description, table: Table) -> Gram | None:
    """Which matrix a custom kernel gives on these rows, if there is just one and that can be told."""
    matrix = table
    if len(description.kernels) > 1:
        return None
    if description.kernels:
        with machine.probing():
            result = machine.call(description.kernels[0], [table, table])
        matrix = rows.as_table(machine, result)
    if not matrix.pairs:
        return None
    id = any_data.gram_id(machine, matrix.pairs.formula)
    if Flag.CHECKED in matrix.marks and id not in machine.remember("checked", set):
        return None  # it is built from a matrix that was checked
    return Gram(id, 0.0 if matrix.pairs.sign == "psd" else None)
