"""Means, extremes and other summaries: of rows they are statistics, of errors scores, and of scores choices."""

import statistics
from collections.abc import Callable, Sequence

from mercer_checks.checklist.models import Model
from mercer_checks.checklist.static.operations import conditions, rows, scores, subscripts
from mercer_checks.checklist.static.operations.joining import join
from mercer_checks.checklist.static.state.contents import is_constant, is_number, marks_of
from mercer_checks.checklist.static.state.machine import Call, Handlers
from mercer_checks.checklist.static.state.marks import (
    Filter,
    Flag,
    Folds,
    Item,
    Lesson,
    Marks,
    Prediction,
    Result,
    Statistic,
    only,
    without,
)
from mercer_checks.checklist.static.state.values import Array, Fields, Guess, Pairs, Ranked, Table, Unknown, Value

FUNCTIONS = Handlers()

_LEARNING = """mean std var min max amin amax median quantile percentile mode ptp average nanmean nanstd nanvar nanmin
    nanmax nanmedian nanpercentile nanquantile iqr fmean stdev pstdev cov corr corrcoef corrwith value_counts skew agg
    aggregate describe pivot_table svd sum nansum"""
_COUNTING = "count_nonzero norm any all count prod"
_PICKING = "argmax argmin nanargmax nanargmin idxmax idxmin"
_EXTREMES = {"max", "min", "amax", "amin", "nanmax", "nanmin"}
_NATIVE: dict[str, Callable[[Sequence[float]], float]] = {"max": max, "min": min, "sum": sum, "mean": statistics.fmean}


def lesson(call: Call, table: Table, name: str) -> Lesson:
    return Lesson(call.place, Model(name, "learner"), rows.row_set(table.rows), by_hand=True)


def _along_rows(call: Call, table: Table) -> bool:
    """Whether each row gets its own result, so that no row learns of another."""
    if call.name in ("cov", "corrcoef"):  # NumPy wants a row for each variable, so code turns its table
        return rows.is_own(call.machine, table)
    position = 2 if call.name.endswith(("percentile", "quantile")) or call.name == "norm" else 1
    axis = call.get(position, "axis", "dim")
    within = axis in (1, 2, 3, -1, "columns") or (isinstance(axis, tuple) and 0 not in axis)
    return rows.is_own(call.machine, table) or within != (table.form == "transposed")


@FUNCTIONS(f"{_LEARNING} {_COUNTING} {_PICKING}")
def _reduce(call: Call) -> Value:
    machine, value = call.machine, call.get(0, "a", "x")
    if call.name in ("corr", "corrcoef") and (results := scores.scored(machine, call.args, "r2")):
        return Unknown(results)
    collected = isinstance(value, list | tuple) and bool(rows.tables_in(value))
    if collected:
        if results := scores.scored(machine, value):
            return Unknown(results)
        value = rows.as_table(machine, value)
    elif call.name in _LEARNING.split() and call.get(1, "axis") == 0 and not machine.visited and _may_be_samples(value):
        value = rows.as_samples(machine, value)
    if not isinstance(value, Table):
        return _of_values(call, value)
    if _along_rows(call, value) or (value.pairs and call.get(1, "axis") is not None):
        marks = without(value.all_marks, Result) if call.name in _PICKING else value.all_marks
        matrix = value.pairs and Pairs(value.pairs.formula)
        bits, name = (value.bits, value.name) if call.name in ("any", "all") and value.bits else (None, call.name)
        return value.but(marks=marks, columns={}, bits=bits, classes=None, frame=False, name=name, pairs=matrix)
    if results := scores.scored(machine, value):
        return Unknown(results)
    marks = without(value.all_marks, Prediction, Filter)
    if any(not result.margin for result in only(marks, Result)):
        return _of_values(call, Unknown(marks))
    if call.name not in _LEARNING.split() or value.bits is not None or value.form == "blank":
        return Unknown(without(marks, Result) if call.name in _PICKING else marks)
    wanted = call.get(1, "q") if call.name.endswith("tile") else None
    if isinstance(wanted, list | tuple) and len(wanted) < 9:  # each is a statistic of its own
        return Array(Unknown(marks | {Statistic(lesson(call, value, call.name))}) for _ in wanted)
    return Unknown(marks | {Statistic(lesson(call, value, call.name))})


def _may_be_samples(value: Value) -> bool:
    is_many = isinstance(value, list) or (isinstance(value, Unknown) and not only(value.marks, Item))
    return is_many and not is_constant(value) and not only(marks_of(value), Result)


def _of_values(call: Call, value: Value) -> Value:
    name = call.name
    if isinstance(value, list | tuple) and value and all(map(is_number, value)) and name in _NATIVE:
        call.machine.spend(len(value) // 50)
        number = _NATIVE[name](value)
        return Guess(number) if getattr(value, "guessed", False) else number
    marks = marks_of(value)
    if name not in _EXTREMES and name not in _PICKING:
        return Unknown(marks)
    # The place of the greatest among the values of one score is a point on its curve.
    compares, end = _rivals(marks) or "argmax" in name, name[-3:] if name in _EXTREMES else ""
    chosen = scores.compare(call.machine, marks, end=end) if compares else marks & {Flag.TUNED}
    if name in _EXTREMES:
        return Unknown(marks | chosen | {Result(folds.search) for folds in only(marks, Folds)})
    if isinstance(value, dict) and name.startswith("idx"):
        return conditions.chosen(join(list(value), chosen), conditions.choosing(call.machine, [value]))
    return Unknown(chosen | frozenset(only(marks, Statistic)))


def _rivals(marks: Marks) -> bool:
    return sum(not result.margin for result in only(marks, Result)) > 1


@FUNCTIONS("sort_values nlargest nsmallest argsort")
def _rank(call: Call) -> Value:
    value = call.args[0]
    if isinstance(value, Table) and not _rivals(value.all_marks):
        if call.name == "argsort":
            return Unknown(frozenset(only(value.all_marks, Lesson)))
        return value.but() if call.name == "sort_values" else rows.vague(call.machine, value)
    by = call.get(1 if call.name == "sort_values" else 2, "by", "columns")
    keys = marks_of(subscripts.get_item(call.machine, value, by) if by and isinstance(value, Fields) else value)
    if not _rivals(keys):
        return call.unknown()
    if call.name.startswith("n"):
        scores.compare(call.machine, keys)
    return Fields({**value, Ranked: keys}) if isinstance(value, Fields) else Unknown(keys, parts={"ranked": keys})
