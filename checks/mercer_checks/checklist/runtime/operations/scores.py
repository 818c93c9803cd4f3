"""Scores that the code computes, by a metric or by hand, and the comparisons that pick among them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeGuard

import numpy as np

from mercer_checks.checklist.events import IMBALANCE, THRESHOLD, Choice, Place, Score, Setting
from mercer_checks.checklist.runtime.state import tables
from mercer_checks.checklist.runtime.state.row_numbers import as_set
from mercer_checks.checklist.runtime.state.shadows import Calibration, Mark, Marks, Prediction, Result, Shadow, contents
from mercer_checks.checklist.runtime.state.tables import vocabulary
from mercer_checks.checklist.runtime.state.watcher import Call, Watcher
from mercer_checks.checklist.sklearn_facts import UNKNOWN

MARGIN = "decision_function"

_ORDERING = vocabulary("lt le gt ge greater less greater_equal less_equal")
_PICKING = vocabulary("max min amax amin argmax argmin idxmax idxmin sorted sort argsort sort_values")
_PICKING |= _ORDERING | {"nlargest", "nsmallest", "maximum", "minimum"}
_DECIDING = _ORDERING | {
    "sign",
    "argmax",
    "argmin",
    "argsort",
    "idxmax",
    "eq",
    "ne",
    "heaviside",
    "digitize",
    "searchsorted",
}
_MATCHING = {"eq": 1, "equal": 1, "isclose": 1, "ne": -1, "not_equal": -1, "xor": -1}
_BY_CLASS = ("and", "logical_and", "crosstab", "histogram2d", "groupby")
_SUBTRACTING = ("sub", "subtract", "mul", "multiply", "truediv", "corrcoef", "pearsonr", "spearmanr")
_LOSSES = ("loss", "error", "deviance")


def is_metric(function: Any) -> bool:
    module = getattr(function, "__module__", None) or ""
    is_curve = getattr(function, "__name__", "") == "calibration_curve"
    return is_curve or (module.startswith(("sklearn.metrics._", "imblearn.metrics")) and "scorer" not in module)


def metric(watcher: Watcher, call: Call, result: Any) -> bool:
    """Emit the score that a library's metric computed. False if it was given no predictions, as `auc` is not."""
    given = [value for value in (*call.args[:2], *call.kwargs.values()) if tables.shape(value)]
    shadows = [Shadow(watcher.shadows[value].rows, marks=watcher.shadows.within(value)) for value in given]
    predicted = next((shadow for shadow in reversed(shadows) if shadow.of(Prediction)), None)
    if predicted is None:
        if len(given) < 2 or any(shadow.of(Result) for shadow in shadows):
            return False
        predicted = _by_elimination(watcher, shadows[0])
    name = f"{call.receiver.__name__}.{call.name}" if isinstance(call.receiver, type) else call.name
    sign = -1 if any(word in name for word in _LOSSES) else 1
    marks = scored(watcher, call.place, predicted, result, against(watcher, predicted, given[0], name), sign)
    for value in (result, *contents(result)):
        watcher.shadows.add(value, marks)
    return True


def against(watcher: Watcher, predicted: Shadow, truth: Any, name: str) -> str:
    """The metric that accuracy amounts to on these labels. They also show the classes that resampling hid."""
    if name not in ("accuracy", "accuracy_score") or not (sizes := tables.counts(truth)):
        return name
    for prediction in predicted.of(Prediction):
        training = watcher.trainings.get(prediction.fit or 0)
        if not training or not (seen := training.classes) or len(seen) != len(sizes):
            continue
        share = min(seen) / sum(seen)
        by_chance = sum(sizes) * share - 3 * math.sqrt(sum(sizes) * share * (1 - share))  # three deviations
        if max(sizes) >= IMBALANCE * min(sizes) and min(sizes) < by_chance:
            watcher.trainings[training.id] = replace(training, classes=sizes)
    return "per-class" if len(sizes) == 1 and sizes[0] > 2 else name


def _by_elimination(watcher: Watcher, truth: Shadow) -> Shadow:
    """Predictions whose history was lost, as in a loop: whose they are cannot be told, only that there is a score."""
    return Shadow(marks={Prediction(0, None, watcher.data(Shadow(truth.rows, traced=False)), "predict"): None})


def scored(watcher: Watcher, place: Place, predicted: Shadow, result: Any, name: str = "", sign: int = 0) -> Marks:
    """One Score for each model whose predictions these are. Returns the marks for the number."""
    marks: dict[Mark, None] = {}
    number = float(result) if isinstance(result, int | float | np.number) and math.isfinite(result) else None
    here = as_set(predicted.rows)
    for prediction in {(p.fit, p.data, name or p.metric): p for p in predicted.of(Prediction)}.values():
        if not (name or prediction.metric):
            continue
        data = prediction.data
        # Predictions for every row may be scored on some; those of one class stand for all.
        if here and data.rows and (shared := here & data.rows) and prediction.metric != "per-class":
            data = replace(data, rows=shared)
        value = None if number is None else (sign or prediction.sign) * number
        event = Score(
            place, watcher.new_id(), prediction.fit, data, name or prediction.metric, prediction.method, value
        )
        watcher.emit(event)
        marks[Result(event.id, () if number is None else (number,))] = None
    return marks


def compare(
    watcher: Watcher, call: Call, inputs: Sequence[tuple[Any, Shadow]], result: Any, shadow: Shadow, summarises: bool
) -> Shadow:
    """What becomes of predictions in an operation: they meet the truth, are summed to a score, or stay as they are."""
    if call.name in ("eq", "ne") and sum(bool(tables.shape(value)) for value, _ in inputs) == 1:
        shadow = replace(shadow, one_class=True)
    elif call.name == "invert":
        shadow = replace(shadow, one_class=inputs[0][1].one_class)
    if not shadow.of(Prediction):
        return replace(shadow, marks=_narrowed(shadow.marks, result)) if call.name in _PICKING else shadow
    carriers = [each for _, each in inputs if each.of(Prediction)]
    sizes = {tables.length(value) for value, each in inputs if each.of(Prediction)} - {-1}
    meets_truth = any(tables.length(value) in sizes and not each.of(Prediction) for value, each in inputs)
    is_calibrated = bool(shadow.of(Calibration))
    is_count = call.name in ("mul", "dot") and all(np.asarray(value).dtype.kind in "biu" for value, _ in inputs)
    changed = [
        _after("and" if is_count else call.name, each, meets_truth, is_calibrated) for each in shadow.of(Prediction)
    ]
    marks: dict[Mark, Any] = {mark: at for mark, at in shadow.marks.items() if not isinstance(mark, Prediction)}
    if call.name in _MATCHING and sizes <= {1} and all(isinstance(each, np.generic | np.ndarray) for each in call.args):
        _one_at_a_time(watcher, call.place, shadow)
    if (summarises or not tables.shape(tables.underlying(result))) and sizes and any(each.metric for each in changed):
        by_class = type(call.receiver).__name__.endswith("GroupBy")
        compared = Shadow(carriers[0].rows, marks=dict.fromkeys(changed))
        return Shadow(marks=marks | dict(scored(watcher, call.place, compared, result, "per-class" * by_class)))
    for old, new in zip(shadow.of(Prediction), changed, strict=True):
        if not summarises or new.method == MARGIN:
            marks[new] = shadow.marks[old]
    return replace(shadow, marks=marks)


def _one_at_a_time(watcher: Watcher, place: Place, shadow: Shadow) -> None:
    """`predicted[i] == truth[i]` is part of a score in plain Python, whose kind cannot be told."""
    for prediction in shadow.of(Prediction):
        if prediction.method == "predict" and (place, prediction.id) not in watcher.said:
            watcher.said.add((place, prediction.id))
            scored(watcher, place, Shadow(marks={prediction: None}), None, UNKNOWN)


def _after(operation: str, prediction: Prediction, meets_truth: bool, is_calibrated: bool) -> Prediction:
    if prediction.method == MARGIN and is_calibrated:
        prediction = replace(prediction, method="predict_proba")
    if operation in _DECIDING:
        prediction = replace(prediction, method="predict")
    if operation == "invert" and prediction.metric == "accuracy":
        return replace(prediction, sign=-prediction.sign)
    if not meets_truth:
        return prediction
    if operation in _BY_CLASS:
        return replace(prediction, metric="per-class")
    if operation in _MATCHING and not prediction.metric:
        return replace(prediction, metric="accuracy", sign=_MATCHING[operation])
    if operation in _SUBTRACTING and not prediction.metric:
        return replace(prediction, metric="error", sign=-1 if operation.startswith("sub") else 1)
    return prediction


def selected(marks: Marks, key_shadow: Shadow, result: Any) -> Marks:
    """The marks of part of a table. Predictions picked by their true class, or the reverse, make a score by class."""
    if not key_shadow.one_class or tables.width(result) > 1:
        return _narrowed(marks, result)
    if not any(isinstance(mark, Prediction) for mark in marks):
        return {**marks, **{replace(each, metric="per-class"): None for each in key_shadow.of(Prediction)}}
    if key_shadow.of(Prediction):
        return marks
    return {replace(m, metric="per-class") if _is_label(m) else m: columns for m, columns in marks.items()}


def _is_label(mark: Mark) -> TypeGuard[Prediction]:
    return isinstance(mark, Prediction) and mark.method == "predict"


def _narrowed(marks: Marks, result: Any) -> Marks:
    """Of several scores in one array, keep those whose numbers are in this part of it."""
    results = [mark for mark in marks if isinstance(mark, Result)]
    if len(results) < 2 or (present := tables.numbers(result)) is None:
        return marks
    numbers = set(present.ravel().tolist())
    absent = {mark for mark in results if numbers.isdisjoint(mark.values)}
    return marks if len(absent) == len(results) else {m: columns for m, columns in marks.items() if m not in absent}


def note_choice(watcher: Watcher, call: Call, inputs: Sequence[tuple[Any, Shadow]]) -> None:
    if call.name.removeprefix("nan") not in _PICKING:
        return
    marks = [mark for value, _ in inputs for mark in watcher.shadows.within(value)]
    # In `max(seen, key=seen.get)` the scores are behind the key.
    marks += [*call.made, *watcher.shadows.within(getattr(call.kwargs.get("key"), "__self__", None))]
    compared = sorted({mark.id for mark in marks if isinstance(mark, Result)})
    if compared and call.name in _ORDERING and len(inputs) == 2:
        cut, by = sorted(inputs, key=lambda each: not each[1].of(Prediction))
        sources = tuple(sorted(mark.id for mark in by[1].of(Result)))
        if sources and cut[1].of(Prediction) and tables.shape(cut[0]) and not tables.shape(by[0]):
            watcher.emit_once(Setting(call.place, THRESHOLD, sources))
    if len(compared) == 1 and "argmax" in call.name:  # a point on the curve of one score
        watcher.emit_once(Choice(call.place, tuple(compared)))
    has_two_sides = len(inputs) > 1 and all(shadow.of(Result) for _, shadow in inputs[:2])
    if len(compared) > 1 and (has_two_sides or call.name not in _ORDERING):  # `scores > 0.9` picks nothing
        watcher.emit_once(Choice(call.place, tuple(compared)))


def note_pairing(watcher: Watcher, call: Call) -> None:
    """`zip(truth, predictions)` starts a score in plain Python, whose kind cannot be told."""
    whole = [watcher.shadows[value] for value in call.args if tables.shape(value)]
    if all(shadow.of(Prediction) for shadow in whole):
        return
    for shadow in whole:
        count = 0 if shadow.rows is None else len(shadow.rows)
        labels = [each for each in shadow.of(Prediction) if each.method == "predict"]
        if count and all(len(each.data.rows or ()) <= count for each in labels):  # the first few are only shown
            scored(watcher, call.place, Shadow(shadow.rows, marks=dict.fromkeys(labels)), None, UNKNOWN)
