"""Scores, and choosing by them."""

from collections.abc import Sequence
from dataclasses import replace

from mercer_checks.checklist.events import THRESHOLD, Choice, Data, Predict, Score, Setting, Training
from mercer_checks.checklist.static.operations import emitting, rows
from mercer_checks.checklist.static.operations.joining import join
from mercer_checks.checklist.static.state.contents import leaves, marks_of
from mercer_checks.checklist.static.state.machine import Call, Machine
from mercer_checks.checklist.static.state.marks import NO_MARKS, TUNED, Cut, Flag, Marks, Prediction, Result, only
from mercer_checks.checklist.static.state.values import Table, Unknown, Value

_METRICS = {
    "confusion_matrix", "multilabel_confusion_matrix", "classification_report", "classification_report_imbalanced",
    "matthews_corrcoef", "roc_curve", "det_curve", "precision_recall_curve", "precision_recall_fscore_support",
    "calibration_curve", "class_likelihood_ratios", "crosstab", "pearsonr", "spearmanr",
}  # fmt: skip
_OF_CLUSTERS = ("silhouette", "calinski", "davies")
_RECENT = 200  # events


def is_metric(name: str) -> bool:
    by_ending = name.endswith(("_score", "_error", "_loss", "_deviance")) and not name.startswith(_OF_CLUSTERS)
    return by_ending or name in _METRICS


def metric(call: Call, name: str = "") -> Value:
    """A function of the truth and predictions."""
    machine, arguments = call.machine, [*call.args, *call.kwargs.values()]
    if scores := scored(machine, arguments, name or call.name):
        return Unknown(scores)
    if call.name == "crosstab" or "sklearn" not in call.path:
        return call.unknown()
    if Flag.LOST not in marks_of(arguments) and not any(isinstance(leaf, Unknown) for leaf in leaves(arguments[:2])):
        return Unknown()  # no model made these predictions: a constant guess, say
    # Whose predictions they are cannot be told, but the truth says which rows they are for.
    truth = next((table for table in arguments[:2] if isinstance(table, Table)), None)
    data = Data(rows.row_set(truth.rows) if truth else None, traced=False)
    if machine.in_project and (last := _just_tested(machine)) and data.rows in (None, last.data.rows):
        return Unknown(frozenset({score(machine, last.fit, last.data, name or call.name)}))
    return Unknown(frozenset({score(machine, None, data, name or call.name)}))


def _just_tested(machine: Machine) -> Predict | None:
    """The last thing that any model did, if that was to predict rows which it had not seen."""
    recent = [event for event in machine.events[-_RECENT:] if isinstance(event, Predict | Training)]
    if not recent or not isinstance(last := recent[-1], Predict) or not last.data.rows:
        return None
    seen = next((event.data.rows for event in recent if event.id == last.fit), None)
    return last if seen and seen.isdisjoint(last.data.rows) else None


def score(machine: Machine, fit: int | None, data: Data, name: str, method: str = "predict") -> Result:
    id = machine.new_id()
    machine.emit(Score(machine.place, id, fit, data, name, method))
    return Result(id)


def scored(machine: Machine, value: Value, name: str = "") -> Marks:
    """Score the predictions in a value by the named metric, or else by how they met the truth."""
    results = set()
    for leaf in leaves(value):
        marks = marks_of(leaf)
        for cut in only(marks, Cut) if name or any(each.against for each in only(marks, Prediction)) else ():
            ids = (each.id if isinstance(each, Result) else emitting.announce(machine, each) for each in cut.sources)
            machine.emit(Setting(cut.place, THRESHOLD, tuple(sorted(ids))))
        margins = any(result.margin for result in only(marks, Result))
        for prediction in sorted(only(marks, Prediction), key=lambda each: each.fit or 0):
            if not name and not prediction.against:
                continue
            data = prediction.data
            by_class = prediction.against == "per-class"
            if isinstance(leaf, Table) and leaf.form != "element" and data.rows and not by_class:
                data = replace(data, rows=part) if (part := rows.row_set(leaf.rows)) < data.rows else data
            method = "predict" if prediction.method == "decision_function" and not margins else prediction.method
            kind = prediction.against if not name or (by_class and name == "accuracy_score") else name
            results.add(score(machine, prediction.fit, data, kind, method))
    return frozenset(results)


def summed(machine: Machine, total: Value, term: Value) -> Value:
    """A term that is added to a total. If it is one row's error, the total is a score."""
    is_row = isinstance(term, Table) and term.form == "element" and not isinstance(total, Table | list)
    return Unknown(errors | marks_of(total)) if is_row and (errors := scored(machine, term)) else term


def counted(machine: Machine, condition: Value) -> Marks:
    """The score that comes of counting the rows which meet a condition, inside the conditions around it."""
    if not isinstance(condition, Table):
        return NO_MARKS
    return scored(machine, condition) or tallied(machine, [condition, *(each.value for each in machine.conditions)])


def tallied(machine: Machine, keys: Value) -> Marks:
    """The score that comes of counting rows by these values, if a prediction and another column are among them."""
    cells = [table for table in rows.tables_in(keys) if table.form == "element"]
    guesses = [table for table in cells if only(table.marks, Prediction)]
    return scored(machine, guesses[0], "per-class") if 0 < len(guesses) < len(cells) else NO_MARKS


def compare(machine: Machine, keys: Value, *, keeps: bool = False, end: str = "") -> Marks:
    """Note that a winner is picked by these values. Gives the marks of whatever is picked."""
    marks = keys if isinstance(keys, frozenset) else marks_of(keys)
    if ids := sorted(result.id for result in only(marks, Result) if not result.margin):
        machine.spend(len(ids) // 10)
        machine.emit(Choice(machine.place, tuple(ids), keeps, end))
        return TUNED
    return marks & {Flag.TUNED}


def winner(machine: Machine, items: Sequence[Value], keys: Value, end: str = "") -> Value:
    return join(items, compare(machine, keys, end=end))
