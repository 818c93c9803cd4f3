"""Turns the audited code's calls of scikit-learn into events. Each handler runs after its call has returned."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mercer_checks.checklist.events import CrossValidation, Data, Fit, Gram, Predict, Search
from mercer_checks.checklist.models import UNKNOWN, Model, Param
from mercer_checks.checklist.runtime import describe, scores, tables
from mercer_checks.checklist.runtime.ledger import drawn_from
from mercer_checks.checklist.runtime.shadows import Fitted, Mark, Operation, Prediction, Result, Shadow, Step, merged
from mercer_checks.checklist.runtime.watcher import Call, Watcher

Handler = Callable[[Watcher, Call, Any], None]

_FITTING = ("fit", "partial_fit", "fit_transform", "fit_predict", "fit_resample", "fit_sample")
_PREDICTING = ("predict", "predict_proba", "predict_log_proba", "decision_function")
_FOLDING = ("cross_val_score", "cross_validate", "cross_val_predict", "learning_curve", "permutation_test_score")
_PREDICTORS = ("svm", "linear", "predictor")


def handler_for(function: Any, receiver: Any, name: str) -> Handler | None:
    """What handles this call, if it trains or applies a model."""
    if describe.is_estimator(receiver):
        if describe.is_own_class(type(receiver)):
            return None
        if name in _FITTING:
            return _fit
        return _predict if name in _PREDICTING else {"transform": _transform, "score": _score}.get(name)
    if type(function).__name__.endswith("Scorer"):
        return _scorer
    if (getattr(function, "__module__", None) or "").startswith("sklearn.model_selection"):
        return _cross_validate if name in _FOLDING else _validation_curve if name == "validation_curve" else None
    return None


def _features(watcher: Watcher, value: Any, call: Call) -> Shadow:
    """The shadow of what a model is given, with any statistic that the code's own steps then took of those rows."""
    shadow = watcher.table(value)
    if call.name in _FITTING or call.receiver is None:
        return shadow
    fresh = [mark for mark in call.made if isinstance(mark, Step) and mark.call is call]
    return replace(shadow, marks=merged(shadow.marks, {replace(step, rows=shadow.rows): None for step in fresh}))


def _outside_steps(watcher: Watcher, estimator: Any, frozen_only: bool = False) -> dict[Mark, None]:
    """Steps of a model that were fitted on their own, before it or since."""
    parts = [part for part in describe.walk(estimator) if not frozen_only or type(part).__name__ == "FrozenEstimator"]
    inner = (each for part in parts for each in (describe.walk(part) if frozen_only else [part]))
    return {step: None for part in inner for step in watcher.shadows[part].of(Step) if not step.inside}


def _fitted(watcher: Watcher, estimator: Any) -> Fitted | None:
    """The fit behind a model, or behind the last step of a Pipeline put together from fitted parts."""
    if steps := getattr(estimator, "__dict__", {}).get("steps"):
        return _fitted(watcher, steps[-1][1]) or next(iter(watcher.shadows[estimator].of(Fitted)), None)
    if type(estimator).__name__ == "FrozenEstimator":
        return _fitted(watcher, estimator.estimator)
    return next(iter(watcher.shadows[estimator].of(Fitted)), None)


def _fit(watcher: Watcher, call: Call, result: Any) -> None:
    estimator, features = call.receiver, call.argument(0, "X", "raw_documents", "y")
    model = describe.model_of(watcher, estimator)
    if watcher.thread.inside:
        watcher.note_conduct(model if model.has(*_PREDICTORS) else Model(model.name, _step_kind(model)))
        return
    shadow = _features(watcher, features, call)
    if describe.is_search(estimator) or (hasattr(estimator, "predict") and model.kind != "learner"):
        if call.name != "fit_transform" and call.name != "fit_predict":
            _train(
                watcher,
                call,
                model,
                replace(shadow, marks=merged(shadow.marks, _outside_steps(watcher, estimator, True))),
            )
            return
    marks: dict[Mark, None] = {}
    if model.has("scaler", "learner", "resampler", "unknown", *_PREDICTORS):
        earlier = watcher.shadows[estimator].of(Step) if call.name == "partial_fit" else []
        marks = dict.fromkeys([*earlier, Step(call.place, model, shadow.rows)])
        watcher.data(Shadow(marks=marks))
    for part in describe.walk(estimator):
        watcher.shadows[part] = Shadow(marks=marks)
    if call.name in ("fit_resample", "fit_sample"):
        _resampled(watcher, features, shadow, marks, result)
    elif result is not estimator:
        _transformed(watcher, shadow, marks, features, result)


def _step_kind(model: Model) -> Any:
    return "scaler" if model.has("scaler") else "learner" if model.has("learner") else "stateless"


def _train(watcher: Watcher, call: Call, model: Model, shadow: Shadow) -> None:
    estimator, labels = call.receiver, call.argument(1, "y")
    data, gram = watcher.data(shadow), _gram(watcher)
    event: Fit | Search
    if describe.is_search(estimator):
        event = _search(watcher, call, estimator, data, labels, gram)
        if hasattr(estimator, "cv_results_"):
            event = replace(event, results=_ranking(watcher, estimator))
            _mark_search(watcher, estimator, event.id)
    else:
        event = Fit(
            call.place, watcher.new_id(), model, data, _classes(estimator, labels), gram, _base(watcher, estimator)
        )
    watcher.emit(event)
    calibrates = any(each.method == scores.MARGIN for each in shadow.of(Prediction))
    fitted = Fitted(event.id, Step(call.place, Model(model.core.name, "learner"), shadow.rows), calibrates)
    watcher.shadows[estimator] = Shadow(marks={fitted: None})
    _mark_parts(watcher, call, getattr(estimator, "__dict__", {}).get("best_estimator_", estimator), fitted, shadow)


def _mark_parts(watcher: Watcher, call: Call, estimator: Any, fitted: Fitted, shadow: Shadow) -> None:
    """The fitted steps and models inside a model, which the code may take out and use."""
    if type(estimator).__name__ == "FrozenEstimator":
        return
    is_step = not hasattr(estimator, "predict") or hasattr(estimator, "transform")
    if not is_step:
        watcher.shadows[estimator] = Shadow(marks={fitted: None})
    elif (model := describe.model_of(watcher, estimator)).has("scaler", "learner"):
        watcher.shadows[estimator] = Shadow(marks={Step(call.place, model, shadow.rows, inside=True): None})
    fields = getattr(estimator, "__dict__", {})
    inner = [step for _, step in fields.get("steps", ())] + [fields.get("regressor_"), fields.get("estimator_")]
    for part in (*inner, *(fields["estimators_"][:50] if isinstance(fields.get("estimators_"), list) else ())):
        if describe.is_estimator(part):
            _mark_parts(watcher, call, part, fitted, shadow)


def _base(watcher: Watcher, estimator: Any) -> int | None:
    for part in describe.walk(estimator):
        if type(part).__name__ == "FrozenEstimator" or getattr(part, "__dict__", {}).get("cv") == "prefit":
            if fitted := _fitted(watcher, part.estimator):
                return fitted.id
    return None


def _gram(watcher: Watcher) -> Gram | None:
    last, watcher.grams.last = watcher.grams.last, None
    return watcher.grams.fitted(*last) if last else None


def _classes(estimator: Any, labels: Any) -> tuple[int, ...] | None:
    from sklearn.base import is_classifier

    if not is_classifier(estimator):
        return ()
    if tables.width(labels) != 1 or tables.length(labels) < 1:
        return None
    return tuple(np.unique(np.asarray(labels).astype(str), return_counts=True)[1].tolist())


def _metrics(estimator: Any, scoring: Any) -> tuple[str, ...]:
    from sklearn.base import is_classifier

    if scoring is None:
        return ("accuracy" if is_classifier(estimator) else "r2",)
    if isinstance(scoring, dict | list | tuple | set):
        each = scoring.values() if isinstance(scoring, dict) else scoring
        return tuple(name for one in each for name in _metrics(estimator, one))
    function = getattr(scoring, "_score_func", None)
    is_library = function is not None and scores.is_metric(function)
    return (scoring if isinstance(scoring, str) else function.__name__ if function and is_library else UNKNOWN,)


def _search(watcher: Watcher, call: Call, search: Any, data: Data, labels: Any, gram: Gram | None) -> Search:
    grids = describe.grids_of(watcher, getattr(search, "param_grid", getattr(search, "param_distributions", None)))
    model, metrics = describe.model_of(watcher, search.estimator), _metrics(search.estimator, search.scoring)
    return Search(call.place, watcher.new_id(), model, data, _classes(search.estimator, labels), gram, grids, metrics)


def _ranking(watcher: Watcher, search: Any) -> tuple[tuple[dict[str, Param], float], ...]:
    table = search.cv_results_
    keys = [key for key in (f"mean_test_{search.refit}", *table) if key in table and key.startswith("mean_test_")]
    means = np.nan_to_num(np.asarray(table[keys[0]], dtype=float), nan=-1e300)
    best = int(getattr(search, "best_index_", np.argmax(means)))
    if "iter" in table:  # halving: earlier rounds had fewer rows, so their scores tie with nothing
        means = np.where(table["iter"] == table["iter"][best], means, np.minimum(means, means[best] - 1))
    order = sorted(range(len(means)), key=lambda index: (index != best, -means[index]))
    return tuple((_params(watcher, table["params"][index]), float(means[index])) for index in order)


def _params(watcher: Watcher, params: dict[str, Any]) -> dict[str, Param]:
    return {key: describe.param_of(watcher, value) for key, value in params.items()}


def _mark_search(watcher: Watcher, search: Any, id: int) -> None:
    means = [values for key, values in search.cv_results_.items() if key.startswith("mean_test_")]
    for value in (getattr(search, "best_score_", None), *means):
        watcher.shadows.add(value, {Result(id): None})


def _transform(watcher: Watcher, call: Call, result: Any) -> None:
    features = call.argument(0, "X", "raw_documents", "y")
    marks = {step: None for part in describe.walk(call.receiver) for step in watcher.shadows[part].of(Step)}
    if not marks and not watcher.thread.inside:
        model = describe.model_of(watcher, call.receiver)
        if model.has("scaler", "learner") and model.name != "FunctionTransformer":  # fitted where it was not seen
            marks = {Step(call.place, model, None): None}
    _transformed(watcher, _features(watcher, features, call), dict(marks), features, result)


def _transformed(watcher: Watcher, shadow: Shadow, marks: dict[Mark, None], features: Any, result: Any) -> None:
    if tables.length(result) == tables.length(features) > 0:
        watcher.shadows[result] = Shadow(shadow.rows, None, dict.fromkeys([*shadow.marks, *marks]), shadow.traced)


def _resampled(watcher: Watcher, features: Any, shadow: Shadow, marks: dict[Mark, None], result: Any) -> None:
    if shadow.rows is not None and (rows := drawn_from(result[0], features, shadow.rows)) is not None:
        rows[rows < 0] = watcher.ledger.fresh(int((rows < 0).sum()))
        watcher.shadows[result[0]] = Shadow(rows, None, merged(shadow.marks, marks), shadow.traced)
        watcher.shadows[result[1]] = Shadow(rows)


def _applied(watcher: Watcher, call: Call, estimator: Any, features: Any, method: str) -> tuple[Shadow, Prediction]:
    from_set = watcher.shadows[features].rows is not None or not _is_made_up(watcher, features, call)
    shadow = _features(watcher, features, call) if from_set else Shadow()
    shadow = replace(shadow, marks=merged(shadow.marks, _outside_steps(watcher, estimator)))
    fitted = _fitted(watcher, estimator)
    return shadow, Prediction(watcher.new_id(), fitted and fitted.id, watcher.data(shadow), method)


def _is_made_up(watcher: Watcher, features: Any, call: Call) -> bool:
    """A mesh for a plot or a point typed in: unlike data, its columns are few values repeated, or it is tiny."""
    if call.name not in _PREDICTING:
        return False
    dense = tables.numbers(features)
    if dense is None or dense.ndim != 2:
        return False
    return len(dense) < 3 or (len(dense) >= 400 and all(len(np.unique(c)) ** 2 <= 9 * len(dense) for c in dense.T))


def _predict(watcher: Watcher, call: Call, result: Any) -> None:
    if watcher.thread.inside:
        return
    if not _fitted(watcher, call.receiver) and watcher.shadows[call.receiver].of(Step):  # clusters, as a feature
        _transform(watcher, call, result)
        return
    method = "predict_proba" if call.name == "predict_log_proba" else call.name
    shadow, prediction = _applied(watcher, call, call.receiver, call.argument(0, "X"), method)
    watcher.emit(Predict(call.place, prediction.id, prediction.fit, prediction.data, method))
    watcher.shadows[result] = Shadow(shadow.rows, marks={prediction: None})
    for outer in watcher.thread.calls:
        if outer.name == "score":  # scikit-learn's own `score`, inherited by a class of the code's
            outer.made[replace(prediction, metric=_metrics(outer.receiver, None)[0])] = None


def _score(watcher: Watcher, call: Call, result: Any) -> None:
    estimator = call.receiver
    scoring = getattr(estimator, "scoring", None) if describe.is_search(estimator) else None
    _scored(watcher, call, estimator, call.argument(0, "X"), _metrics(estimator, scoring)[0], result)


def _scorer(watcher: Watcher, call: Call, result: Any) -> None:
    estimator = call.argument(0, "estimator")
    _scored(watcher, call, estimator, call.argument(1, "X"), _metrics(estimator, call.function)[0], result)


def _scored(watcher: Watcher, call: Call, estimator: Any, features: Any, metric: str, result: Any) -> None:
    if not watcher.thread.inside:
        _, prediction = _applied(watcher, call, estimator, features, "predict")
        marks = scores.scored(watcher, call.place, Shadow(marks={prediction: None}), result, metric, 1)
        watcher.shadows.add(result, marks)


def _arguments(call: Call) -> dict[str, Any]:
    return inspect.signature(call.function).bind(*call.args, **call.kwargs).arguments


def _cross_validate(watcher: Watcher, call: Call, result: Any) -> None:
    given = _arguments(call)
    estimator, labels = given["estimator"], given.get("y")
    model = describe.model_of(watcher, estimator)
    if watcher.thread.inside:
        watcher.note_conduct(model)
        return
    shadow = watcher.table(given["X"])
    data = watcher.data(replace(shadow, marks=merged(shadow.marks, _outside_steps(watcher, estimator, True))))
    gram, search = _gram(watcher), None
    if inner := next(filter(describe.is_search, describe.walk(estimator)), None):
        event = _search(watcher, call, inner, data, labels, gram)
        if inner is estimator:
            model = event.model
        else:
            event = replace(event, model=model, grids=_within(estimator, inner, event))
        watcher.emit(event)
        search = event.id
    held_out = list(_held_out_scores(call.name, result))
    value = float(np.mean(held_out[0])) if held_out and np.isfinite(held_out[0]).all() else None
    metrics = _metrics(estimator, given.get("scoring")) if held_out else ()
    classes, partitions = _classes(estimator, labels), _partitions(given, held_out)
    run = CrossValidation(call.place, watcher.new_id(), model, data, classes, gram, partitions, metrics, value, search)
    watcher.emit(run)
    for values in held_out:
        watcher.shadows.add(values, {Result(run.id, () if value is None else (value,)): None})
    if call.name == "cross_val_predict":
        prediction = Prediction(watcher.new_id(), run.id, data, given.get("method", "predict"))
        watcher.emit(Predict(call.place, prediction.id, run.id, data, prediction.method))
        watcher.shadows[result] = Shadow(shadow.rows, marks={prediction: None})
    elif call.name == "cross_validate":
        _mark_training_scores(watcher, run, result)


def _within(estimator: Any, search: Any, event: Search) -> Any:
    """The grids of a search that is a step of a model, keyed from the outside."""
    path = next(key for key, value in estimator.get_params().items() if value is search)
    return event.grids and tuple({f"{path}__estimator__{key}": axis for key, axis in g.items()} for g in event.grids)


def _held_out_scores(name: str, result: Any) -> Iterator[Any]:
    if name == "cross_validate":
        yield from (values for key, values in result.items() if key.startswith("test_"))
    elif name != "cross_val_predict":
        yield {"cross_val_score": lambda: result, "learning_curve": lambda: result[2]}.get(name, lambda: result[0])()


def _partitions(given: dict[str, Any], held_out: list[Any]) -> int | None:
    if held_out and np.ndim(held_out[0]):
        return int(np.shape(held_out[0])[-1])
    folds = given.get("cv") or 5
    if hasattr(folds, "get_n_splits"):
        return int(folds.get_n_splits(given["X"], given.get("y"), given.get("groups")))
    return folds if isinstance(folds, int) else len(folds) if isinstance(folds, list) else None


def _mark_training_scores(watcher: Watcher, run: CrossValidation, result: dict[str, Any]) -> None:
    """`train_score` is that of a model on the rows it was fitted on."""
    if on_training := [values for key, values in result.items() if key.startswith("train_")]:
        fit = Fit(run.place, watcher.new_id(), run.model, run.data, run.classes, run.gram)
        watcher.emit(fit)
        predicted = Shadow(marks={Prediction(0, fit.id, run.data, "predict"): None})
        marks = scores.scored(watcher, run.place, predicted, None, run.metrics[0], 1)
        for values in on_training:
            watcher.shadows.add(values, marks)


def _validation_curve(watcher: Watcher, call: Call, result: Any) -> None:
    given = _arguments(call)
    estimator, name, values = given["estimator"], given["param_name"], list(given["param_range"])
    means = np.nan_to_num(np.mean(result[1], axis=1), nan=-1e300)
    ranking = tuple((_params(watcher, {name: values[i]}), float(means[i])) for i in np.argsort(-means, kind="stable"))
    data, model = watcher.data(watcher.table(given["X"])), describe.model_of(watcher, estimator)
    classes, grids = _classes(estimator, given["y"]), describe.grids_of(watcher, {name: values})
    metrics = _metrics(estimator, given.get("scoring"))
    search = Search(call.place, watcher.new_id(), model, data, classes, _gram(watcher), grids, metrics, ranking)
    watcher.emit(search)
    watcher.shadows.add(result[1], {Result(search.id): None})


def note_gram(watcher: Watcher, kernel: Any, matrix: Any) -> None:
    """An SVM is being fitted on this matrix, which `kernel` made unless it is precomputed."""
    shadow = watcher.shadows[matrix]
    if not shadow.marks and callable(kernel):
        name = getattr(getattr(kernel, "func", kernel), "__name__", UNKNOWN)
        shadow = Shadow(marks={Operation(name): None})
    watcher.grams.last = matrix, shadow
