"""Stand-ins for `fit`, `transform`, `predict` and `score`."""

from dataclasses import replace

from mercer_checks.checklist.events import SELECTOR_PREDICTS, Data, Fit, Predict, Search, Setting
from mercer_checks.checklist.models import Model, outermost_first
from mercer_checks.checklist.sklearn_facts import (
    OPTIMISING,
    PREDICTING,
    PREDICTORS,
    RANKING_COLUMNS,
    SCALING,
    TESTING_COLUMNS,
    UNKNOWN,
)
from mercer_checks.checklist.static.libraries import describing, estimators
from mercer_checks.checklist.static.operations import emitting, rows, scores
from mercer_checks.checklist.static.operations.joining import join
from mercer_checks.checklist.static.state.contents import leaves, marks_of
from mercer_checks.checklist.static.state.machine import Call, Handlers, Machine, Raised
from mercer_checks.checklist.static.state.marks import (
    Filter,
    Flag,
    Lesson,
    Marks,
    Prediction,
    Result,
    Statistic,
    only,
    without,
)
from mercer_checks.checklist.static.state.objects import (
    Estimator,
    Fitted,
    Function,
    Instance,
    Partial,
    Utility,
    alternatives,
    has_trait,
)
from mercer_checks.checklist.static.state.values import Table, Unknown, Value

FUNCTIONS = Handlers()
METHODS = Handlers()

_WATCHED = ("eval_set", "evals", "validation_data")


def method(call: Call) -> Value:
    owner, name = call.args[0], call.name
    if name == "set_params":
        for key in outermost_first(call.kwargs):
            estimators.set_param(call.machine, owner, key, call.kwargs[key])
        return owner
    if isinstance(owner, Instance):
        return _inherited(call, owner)
    if has_trait(owner, "either") and not owner.fitted and not name.startswith("fit"):  # each was fitted in its branch
        return join([method(replace(call, args=[each, *call.args[1:]])) for each in alternatives(owner)])
    if owner.kind == "pipeline" and not owner.fitted and name in ("transform", "score", *PREDICTING.split()):
        return _of_fitted_steps(call)
    if name == "train" and (owner.kind == "wrapper" or (owner.kind in PREDICTORS and call.args[2:])):  # NLTK's, or own
        return _fit(call)
    if name in METHODS:
        return METHODS[name](call)
    if name == "get_params":
        return dict(owner.params) if not estimators.parts(owner) else Unknown()
    if name in ("get_support", "get_feature_names_out", "get_feature_names"):
        return Unknown(estimators.learned(owner).marks | {Flag.COLUMNS})
    return owner if name == "set_output" else _features(call).but() if name == "inverse_transform" else call.unknown()


def _of_fitted_steps(call: Call) -> Value:
    """A Pipeline that was put together from steps which were fitted apart."""
    machine, table = call.machine, _features(call)
    *steps, last = [part for _, part in estimators.parts(call.args[0])] or [Unknown()]
    for step in (step for step in steps if not isinstance(step, str | None)):
        table = machine.call(machine.attribute(step, "transform"), [table])
    return machine.call(machine.attribute(last, call.name), [table, *call.args[2:]], call.kwargs)


def _inherited(call: Call, owner: Instance) -> Value:
    """What scikit-learn's mixins add to the audited code's own class."""
    machine = call.machine
    if call.name == "fit_transform":
        machine.call(machine.attribute(owner, "fit"), call.args[1:], call.kwargs)
        return machine.call(machine.attribute(owner, "transform"), call.args[1:2])
    if call.name == "score":
        return score(call, UNKNOWN)
    return owner if call.name == "fit" else call.unknown()


def _features(call: Call) -> Table:
    table = rows.as_table(call.machine, call.get(1, "X", "x", "raw_documents"))
    return table.but(form="rows") if table.form == "transposed" else table  # a file may have a column for each sample


def classes(model: Model, labels: Value) -> tuple[int, ...] | None:
    return () if model.default_metric == "r2" else getattr(labels, "classes", None)


def _predicts(model: Model, labelled: bool) -> bool:
    core = model.core
    return core.kind in PREDICTORS or (core.kind == "unknown" and labelled)


def _base(machine: Machine, estimator: Estimator) -> Fitted | None:
    """The fitted model that a calibrator leaves as it is."""
    for part in estimators.within(machine, estimator):
        if has_trait(part, "frozen") or part.params.get("cv") == "prefit":
            return next((getattr(inner, "fitted", None) for _, inner in estimators.parts(part)), None)
    return None


@METHODS("fit partial_fit")
def _fit(call: Call, *, as_step: bool = False) -> Value:
    machine, estimator, table, labels = call.machine, call.args[0], _features(call), call.get(2, "y")
    if call.name == "partial_fit" and estimator.fitted:
        table = rows.stacked(machine, [estimator.fitted.table, table])
    description = describing.describe(machine, estimator)
    model, id = description.model, None
    lesson = Lesson(call.place, _as_step(model), rows.row_set(table.rows), alone=rows.is_own(machine, table))
    if not as_step and _predicts(model, labels is not None):
        data, gram, id = emitting.data(machine, table), describing.gram(machine, description, table), machine.new_id()
        sizes, data = classes(model, labels), replace(data, of_target=_target_steps(labels))
        if description.searched:
            metrics = describing.metrics(model, description.scoring)
            machine.emit(Search(call.place, id, model, data, sizes, gram, description.grids, metrics))
        else:
            base = _base(machine, estimator)
            machine.emit(Fit(call.place, id, model, data, sizes, gram, base.id if base else None))
        if _base(machine, estimator):
            estimator.fitted = Fitted(id, table.but(), lesson)
            return estimator
    elif lesson.model.may_learn and not lesson.alone:
        emitting.announce(machine, lesson)
    # A search, like other wrappers, fits copies; a Pipeline fits its own steps.
    parts = estimators.within(machine, estimator) if estimator.kind != "wrapper" else [estimator]
    for part in parts:
        part.fitted = Fitted(id, table.but(), lesson, description.relearns if part is estimator else None)
    _stop_early(call)
    return estimator


def _target_steps(labels: Value) -> tuple[int, ...]:
    lessons = only(labels.marks, Lesson) if isinstance(labels, Table) else []
    shaping = (each for each in lessons if each.model.kind == "scaler" or "Imputer" in each.model.name)
    return tuple(sorted(each.id for each in shaping if each.id and not each.by_hand))


def _stop_early(call: Call) -> None:
    """Boosters and networks can watch other rows, and stop when the score on those stops rising."""
    estimator = call.args[0]
    given = next((call.kwargs[name] for name in _WATCHED if call.kwargs.get(name) is not None), None)
    if given is None:
        return
    options = estimator.params | call.kwargs
    callbacks = [getattr(each, "parts", {}).get("made by", "") for each in leaves(options.get("callbacks"))]
    if options.get("early_stopping_rounds") or any("earlystop" in each.lower().replace("_", "") for each in callbacks):
        # The last of several is the one that decides.
        watched = given[-1] if isinstance(given, list) and given else given
        table = watched[0] if isinstance(watched, tuple) and watched else watched
        results = only(marks_of(score(replace(call, args=[estimator, table], kwargs={}), "loss")), Result)
        call.machine.emit(Setting(call.place, "when training stops", tuple(result.id for result in results)))


def _as_step(model: Model) -> Model:
    return replace(model, kind="learner") if model.kind in PREDICTORS else model


def _applied(estimator: Estimator, table: Table) -> Marks:
    """The marks of a table that has passed through a fitted step."""
    marks, fitted = table.all_marks, estimator.fitted
    if not fitted:
        return marks if estimator.kind == "stateless" else marks | {Flag.LOST}
    if not fitted.lesson.model.may_learn or estimator.kind == "stateless":
        return marks
    return marks | {fitted.lesson, *only(fitted.table.all_marks, Lesson)}


@METHODS("transform")
def _transform(call: Call) -> Value:
    estimator, table = call.args[0], _features(call)
    if function := estimator.params.get("func") if has_trait(estimator, "function") else None:
        return call.machine.call(function, [table])
    if has_trait(estimator, "labels"):
        return table.but()
    one_hot = bool(estimator.fitted and estimator.fitted.lesson.model.gives_one_hot)
    marks = _applied(estimator, table)
    return table.but(marks=marks, columns={}, frame=False, bits=None, classes=None, name="", one_hot=one_hot)


@METHODS("fit_transform fit_predict")
def _fit_transform(call: Call) -> Value:
    _fit(call, as_step=True)
    return _transform(call)


@METHODS("fit_resample fit_sample")
def _fit_resample(call: Call) -> Value:
    machine, estimator, table = call.machine, call.args[0], _features(call)
    _fit(call, as_step=True)
    table = table.but(marks=_applied(estimator, table))
    if has_trait(estimator, "copies"):
        table = rows.stacked(machine, [table, rows.select(machine, table, slice(None, None, 2))])
    table.exact = False
    return table, Table(table.rows, name="target", classes=getattr(call.get(2, "y"), "classes", None))


def _is_step(machine: Machine, fitted: Fitted | None) -> bool:
    """Whether what is asked to predict was fitted as a step, and not as a model."""
    if not fitted or fitted.id is not None:
        return False
    if fitted.lesson.model.hides_svm:
        machine.gap(SELECTOR_PREDICTS)
    return True


def _given(machine: Machine, table: Table, fitted: Fitted | None) -> Data:
    if fitted and fitted.relearns:
        table = table.but(marks=table.marks | {replace(fitted.relearns, rows=rows.row_set(table.rows), id=None)})
    return emitting.data(machine, table, fitted.table if fitted else None)


@METHODS(f"{PREDICTING} predict_classes classify classify_many")
def _predict(call: Call) -> Value:
    machine, estimator, table = call.machine, call.args[0], _features(call)
    fitted = estimator.fitted
    if machine.trying and estimators.has(machine, estimator, call.name) is False:
        raise Raised("AttributeError")
    if _is_step(machine, fitted):  # clusters
        return _transform(call)
    data = _given(machine, table, fitted)
    name = call.name if call.name in ("predict_proba", "decision_function") else "predict"
    # Points typed in to try the model out are no test set, unless they are scored.
    typed = fitted and rows.origin(machine, table) == "made" and not rows.related(table, fitted.table)
    id, fit = machine.new_id(), fitted.id if fitted else None
    machine.emit(Predict(call.place, id, fit, replace(data, rows=None) if typed else data, name))
    marks: set[object] = {Prediction(fit, data, name), *only(table.all_marks, Lesson)}
    if name == "decision_function":
        marks.add(Result(id, margin=True))
    return Table(table.rows, frozenset(marks), table.exact, "element" if table.form == "element" else "rows")


@METHODS("score evaluate")
def score(call: Call, metric: str = "") -> Value:
    machine, estimator = call.machine, call.args[0]
    if not isinstance(estimator, Estimator):
        predictions = machine.call(machine.attribute(estimator, "predict"), call.args[1:2])
        return Unknown(scores.scored(machine, predictions, metric))
    fitted = estimator.fitted
    if _is_step(machine, fitted):
        return Unknown()
    if not metric:
        scoring = estimator.params.get("scoring") if has_trait(estimator, "search") else None
        metric = describing.metrics(fitted.lesson.model, scoring)[0] if fitted else UNKNOWN
    table, labels = _features(call), call.get(2, "y")
    if isinstance(labels, Table) and any(f.condition.startswith(f"{labels.name}==") for f in only(table.marks, Filter)):
        metric = "per-class"
    data = _given(machine, table, fitted)
    return Unknown(frozenset({scores.score(machine, fitted.id if fitted else None, data, metric)}))


@FUNCTIONS("from_estimator plot_confusion_matrix plot_roc_curve plot_precision_recall_curve")
def _display(call: Call) -> Value:
    if "Boundary" in call.path or not isinstance(call.get(0), Estimator | Instance):
        return Unknown()
    results = score(call, call.path.split(".")[-2] if call.name == "from_estimator" else call.name)
    return call.machine.call(Unknown(path="builtins.display"), [results])


@FUNCTIONS("make_scorer get_scorer")
def _scorer(call: Call) -> Value:
    given = call.get(0, "score_func")
    name = given if isinstance(given, str) else getattr(given, "path", "").rpartition(".")[2]
    return Utility("scorer", name or UNKNOWN)


@FUNCTIONS("clone")
def _clone(call: Call) -> Value:
    return estimators.copy(call.machine, call.get(0, "estimator"), fitted=False)


@FUNCTIONS(SCALING)
def _scale(call: Call) -> Value:
    table = rows.as_table(call.machine, call.get(0, "X", "a"))
    if call.kwargs.get("axis") == 1 or table.form == "element":
        return table.but()
    lesson = Lesson(call.place, Model(f"{call.name}()", "scaler"), rows.row_set(table.rows))
    emitting.announce(call.machine, lesson)
    return table.but(marks=table.marks | {lesson})


@FUNCTIONS("normalize")
def _normalize(call: Call) -> Value:
    return _scale(call) if call.kwargs.get("axis") == 0 else rows.as_table(call.machine, call.get(0, "X")).but()


@FUNCTIONS(f"{RANKING_COLUMNS} {TESTING_COLUMNS} kmeans kmeans2 k_means")
def relevance(call: Call) -> Value:
    """A measure of whole columns, which teaches whatever is chosen by it."""
    given = [*call.args, *call.kwargs.values()]
    if only(marks_of(given), Prediction) and scores.is_metric(call.name):
        return scores.metric(call)
    ranks = call.name not in TESTING_COLUMNS.split() and not call.path.startswith("statsmodels")
    tables = (
        [rows.as_table(call.machine, call.get(0, "X", "sentences", "documents", "corpus"))]
        if ranks
        else rows.tables_in(given)
    )
    if not tables:
        return call.unknown()
    if all(map(rows.is_any_row, tables)):  # of one row's own values
        return tables[0].but()
    seen = frozenset().union(*(table.rows for table in tables))
    lesson = Lesson(call.place, Model(f"{call.name}()", "learner"), seen, by_hand=not ranks)
    return Unknown(without(marks_of(tables), Filter, Prediction) | {Statistic(lesson)})


@FUNCTIONS(OPTIMISING)
def optimum(call: Call) -> Value:
    """An optimiser tries settings that cannot be told on its objective, and keeps the best."""
    for objective in (*call.args, *call.kwargs.values()):
        if isinstance(objective, Function | Partial):
            tried = Unknown(frozenset({Flag.TRIED}))
            scores.compare(call.machine, call.machine.call(objective, [], {UNKNOWN: tried}))
    return Unknown(frozenset({Flag.FITTED, Flag.TUNED}))
