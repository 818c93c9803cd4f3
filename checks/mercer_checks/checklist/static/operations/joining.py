"""One value that stands for several: after a branch that may go either way, or as the winner of a comparison."""

from collections.abc import Sequence

from mercer_checks.checklist.sklearn_facts import Facts
from mercer_checks.checklist.static.state.contents import marks_of
from mercer_checks.checklist.static.state.marks import NO_MARKS, Flag, Marks
from mercer_checks.checklist.static.state.objects import Estimator, Function, Instance, Partial, Utility
from mercer_checks.checklist.static.state.values import SCALARS, Fields, Table, Unknown, Value

_DEEPEST = 6
_WIDEST = 40


def join(values: Sequence[Value], marks: Marks = NO_MARKS, depth: int = 0) -> Value:
    """With TUNED among the marks, the values are candidates, each of which has been tried already."""
    values = list({id(value): value for value in values if value is not None}.values())
    if len(values) < 2:
        return values[0] if values else None
    last = values[-1]
    if all(type(value) is type(last) for value in values) and depth < _DEEPEST:
        if isinstance(last, SCALARS) and all(value == last for value in values):
            return last
        if isinstance(last, list | tuple) and len(last) < _WIDEST and all(len(v) == len(last) for v in values):
            return type(last)(join(items, marks, depth + 1) for items in zip(*values, strict=True))
        if isinstance(last, dict) and len(last) < _WIDEST:
            joined = _items(values, marks, depth)
            return Fields(joined) if isinstance(last, Fields) else joined
        if isinstance(last, Estimator):
            return _estimators(values, marks, depth)
        if isinstance(last, Instance) and all(value.cls is last.cls for value in values):
            return Instance(last.cls, _items([value.names for value in values], marks, depth))
        if isinstance(last, Utility) or (isinstance(last, Function | Partial) and Flag.TUNED in marks):
            return last
    if tables := [value for value in values if isinstance(value, Table)]:
        # A table that may have lost some rows, or been replaced by something unreadable, is still that table.
        widest = max(reversed(tables), key=lambda table: len(table.rows))
        if all(table.rows == widest.rows or set(table.rows) < set(widest.rows) for table in tables):
            return widest.but(marks=marks_of(*(v.marks if v is widest else v for v in values)) | widest.marks)
        return Unknown(marks_of(*values) | marks | {Flag.LOST})
    filled = [value for value in values if isinstance(value, Estimator | Instance | tuple | dict) and value]
    if Flag.TUNED in marks and 0 < len(filled) < len(values):  # the rest are what `best` was before any candidate
        return join(filled, marks, depth + 1)
    return _either(values, marks)


def _either(values: Sequence[Value], marks: Marks) -> Unknown:
    options = [o for value in values for o in (value.options if isinstance(value, Unknown) else (value,))]
    constants = dict.fromkeys(option for option in options if isinstance(option, SCALARS))
    return Unknown(marks_of(*values) | marks, options=tuple(constants)[:_WIDEST])


def _items(dicts: Sequence[dict[Value, Value]], marks: Marks, depth: int) -> dict[Value, Value]:
    keys = dict.fromkeys(key for each in dicts for key in each)
    return {key: join([each[key] for each in dicts if key in each], marks, depth + 1) for key in keys}


def _estimators(values: Sequence[Estimator], marks: Marks, depth: int) -> Estimator:
    if len({_shape(value, 0) for value in values}) > 1:
        if Flag.TUNED not in marks:
            return Estimator("model", Facts("unknown"), {}, values[-1].fitted)
        shape = max((_shape(value, 0) for value in reversed(values)), key=lambda names: "SV" in names)
        values = [value for value in values if _shape(value, 0) == shape]
    last = values[-1]
    return Estimator(last.name, last.facts, _items([value.params for value in values], marks, depth - 2), last.fitted)


def _shape(value: Value, depth: int) -> str:
    if depth > _DEEPEST:
        return ""
    if isinstance(value, Estimator):
        return value.name + _shape(list(value.params.values()), depth + 1)
    return "".join(_shape(item, depth + 1) for item in value[:8]) if isinstance(value, list | tuple) else ""
