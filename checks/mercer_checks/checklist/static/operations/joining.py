"""One value that stands for several: after a branch that may go either way, or as the winner of a comparison."""

import re
from collections.abc import Sequence

from mercer_checks.checklist.sklearn_facts import Facts
from mercer_checks.checklist.static.operations import rows
from mercer_checks.checklist.static.state.contents import is_constant, marks_of
from mercer_checks.checklist.static.state.marks import NO_MARKS, Filter, Flag, Lesson, Marks, only, without
from mercer_checks.checklist.static.state.objects import (
    Estimator,
    Function,
    Instance,
    Module,
    Partial,
    Utility,
    alternatives,
)
from mercer_checks.checklist.static.state.values import SCALARS, Fields, Table, Unknown, Value

_DEEPEST = 6
_WIDEST = 40
_SVM = re.compile("SV[MCR]|Sv[mcr]|SupportVector")
_KERNEL = re.compile(r"\(\w*\)")


def join(values: Sequence[Value], marks: Marks = NO_MARKS, depth: int = 0) -> Value:
    """With TUNED among the marks, the values are candidates, each of which has been tried already."""
    values = list({id(value): value for value in values if value is not None}.values())
    if len(values) < 2:
        return values[0] if values else None
    if {type(value) for value in values} == {list, tuple}:  # as from `train_test_split`, and from `return a, b`
        values = [tuple(value) for value in values]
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
        if isinstance(last, Instance) and (svms := [each for each in values if _SVM.search(each.cls.name)]):
            return svms[-1]  # of the code's own wrappers of models, the one that the rules are about
        if isinstance(last, Utility | Module) or (isinstance(last, Function | Partial) and Flag.TUNED in marks):
            return last
    if tables := [value for value in values if isinstance(value, Table)]:
        return _tables(tables, values)
    models = [value for value in values if isinstance(value, Estimator | Instance)]
    if 0 < len(models) < len(values) and all(value in models or getattr(value, "primary", False) for value in values):
        return join(models, marks, depth)  # the rest are what an earlier run saved
    filled = [value for value in values if isinstance(value, Estimator | Instance | tuple | dict) and value]
    if Flag.TUNED in marks and 0 < len(filled) < len(values):  # the rest are what `best` was before any candidate
        return join(filled, marks, depth + 1)
    return _either(values, marks)


def _tables(tables: Sequence[Table], values: Sequence[Value]) -> Table:
    # A table that may have lost some rows, or been replaced by something unreadable, is still that table.
    widest = max(reversed(tables), key=lambda table: len(table.rows))
    if all(rows.row_set(table.rows) <= rows.row_set(widest.rows) for table in tables):
        others = marks_of(*(value for value in values if value is not widest))
        one_hot = all(table.one_hot for table in tables)
        return widest.but(marks=widest.marks | without(others, Filter), one_hot=one_hot)
    # Each branch has rows of its own. One branch stands for all, and must be the same one for each of their tables.
    taught = [table for table in tables if only(table.all_marks, Lesson)]
    followed = (taught or tables)[-1]
    return followed.but(marks=followed.marks | ({Flag.LOST} if len(taught) > 1 else set()))


def _either(values: Sequence[Value], marks: Marks) -> Unknown:
    options = [option for value in values for option in _options(value, tried=Flag.TUNED in marks)]
    told = [option for option in options if isinstance(option, (*SCALARS, Function, Partial))]
    # Each candidate of a search has been judged. Otherwise a list of options must leave none out.
    complete = Flag.TUNED in marks or len(options) == len(told) <= _WIDEST
    return Unknown(marks_of(*values) | marks, options=tuple(dict.fromkeys(told))[:_WIDEST] if complete else ())


def _options(value: Value, *, tried: bool) -> tuple[Value, ...]:
    if not isinstance(value, Unknown):
        return (value,)
    return value.options or (tried and value.axis and value.axis.spacing == "listed" and value.axis.values) or (value,)


def _items(dicts: Sequence[dict[Value, Value]], marks: Marks, depth: int) -> dict[Value, Value]:
    keys = dict.fromkeys(key for each in dicts for key in each)
    return {key: _item(key, [each[key] for each in dicts if key in each], marks, depth) for key in keys}


def _item(key: Value, values: list[Value], marks: Marks, depth: int) -> Value:
    is_axis = isinstance(key, str) and key.rpartition("__")[2] in ("C", "gamma", "kernel")
    are_axes = is_axis and all(isinstance(each, list | tuple) and is_constant(each) for each in values)
    if are_axes and (len(set(map(len, values))) > 1 or not key.endswith("kernel")):
        return max(values, key=len)  # of a quick grid and a full one, the full one is the search
    return join(values, marks, depth + 1)


def _estimators(values: Sequence[Estimator], marks: Marks, depth: int) -> Estimator:
    if len({_shape(value, 0) for value in values}) > 1:
        if Flag.TUNED not in marks:
            return _one_of(values)
        shape = max((_shape(value, 0) for value in reversed(values)), key=lambda names: "SV" in names)
        values = [value for value in values if _KERNEL.sub("", _shape(value, 0)) == _KERNEL.sub("", shape)]
    last = values[-1]
    return Estimator(last.name, last.facts, _items([value.params for value in values], marks, depth - 2), last.fitted)


def _one_of(values: Sequence[Estimator]) -> Estimator:
    members = list(
        dict.fromkeys(each for value in values for each in ([value] if value.fitted else alternatives(value)))
    )
    if len(members) > _WIDEST:
        return Estimator("model", Facts("unknown"), {}, values[-1].fitted)
    name = " or ".join(dict.fromkeys(member.name for member in members))[:200]
    return Estimator(name, Facts("wrapper", ("either",)), {"estimators": [(str(n), m) for n, m in enumerate(members)]})


def _shape(value: Value, depth: int) -> str:
    if depth > _DEEPEST:
        return ""
    if isinstance(value, Estimator):
        kernel = value.params.get("kernel")
        return value.name + f"({kernel})" * isinstance(kernel, str) + _shape(list(value.params.values()), depth + 1)
    return "".join(_shape(item, depth + 1) for item in value[:8]) if isinstance(value, list | tuple) else ""
