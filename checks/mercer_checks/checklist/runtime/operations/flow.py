"""Gives the result of any call or operator its shadow: rows from its inputs, and the marks that they pass on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mercer_checks.checklist.models import Model
from mercer_checks.checklist.runtime.operations import reports, rows, scores
from mercer_checks.checklist.runtime.state import tables
from mercer_checks.checklist.runtime.state.row_numbers import FEWEST_ROWS
from mercer_checks.checklist.runtime.state.shadows import (
    Checked,
    Fitted,
    Mark,
    Marks,
    Operation,
    Shadow,
    Step,
    contents,
    merged,
)
from mercer_checks.checklist.runtime.state.tables import Ids, vocabulary
from mercer_checks.checklist.runtime.state.watcher import Call, Watcher
from mercer_checks.checklist.sklearn_facts import RANKING_COLUMNS, SCALING

_STATISTICS = vocabulary(
    f"""mean std var min max amin amax median quantile percentile ptp sum average mode describe agg aggregate cov corr
    corrcoef corrwith norm value_counts iqr mad median_abs_deviation skew fmean stdev pstdev count_nonzero
    {RANKING_COLUMNS} pearsonr spearmanr ttest_ind histogram histogram_bin_edges bincount crosstab pivot_table"""
)
_PRODUCTS = vocabulary("matmul dot einsum svd lstsq pinv")  # statistics when they sum over the rows
_SCALING = vocabulary(SCALING)
_RANKING = vocabulary("rank rankdata qcut winsorize whiten")
_DIVIDING = ("truediv", "itruediv", "divide", "true_divide", "div", "reciprocal")
_BLANK = vocabulary("zeros ones empty full eye identity zeros_like ones_like empty_like full_like meshgrid")
_SELECTING = vocabulary("drop select_dtypes filter pop get delete")
_REFORMING = vocabulary("array asarray ascontiguousarray astype copy deepcopy T transpose toarray values")
_REARRANGING = rows.REORDERING | (rows.STACKING - {"add", "iadd"})
_BY_ROW = (1, -1, "columns")

Inputs = Sequence[tuple[Any, Shadow]]


def flow(watcher: Watcher, call: Call, result: Any) -> None:
    """Shadow what a call or an operator returned."""
    call = _as_applied(call)
    values = list(_operands(watcher, call))
    name = call.name.removeprefix("nan")
    learns = name in _STATISTICS or _learns_by_column(call)
    if learns or call.name in _REARRANGING or any(watcher.shadows[value].marks for value in values):
        for value in values:
            if _is_data(watcher, value, learns):
                watcher.table(value)
    inputs = [(value, watcher.shadows[value]) for value in values]
    scores.note_choice(watcher, call, inputs)
    if isinstance(result, str):
        reports.compose(watcher, call, result)
    elif _is_among(call, values, result):
        return
    elif not any(shadow.rows is not None or shadow.across is not None or shadow.marks for _, shadow in inputs):
        _begin(watcher, call, values, result)
    else:
        for output in _outputs(result):
            if id(output) not in watcher.shadows.known or any(output is value for value in values):
                watcher.shadows[output] = _derive(watcher, call, inputs, output)
                _reach_base(watcher, call, output)


def _as_applied(call: Call) -> Call:
    """`frame.apply(zscore)` is `zscore(frame)`. A library's function, unlike the code's own, is not watched inside."""
    name = getattr(call.argument(0, "func"), "__name__", "") if call.name in ("apply", "pipe", "transform") else ""
    if name in _SCALING or name in _RANKING or (name in _STATISTICS and call.name != "transform"):
        return replace(call, name=name, args=call.args[1:])
    return call


def _is_among(call: Call, values: list[Any], result: Any) -> bool:
    """Whether the result is an input, unchanged, or the item that was picked from one: it has its own shadow."""
    items = [item for value in values for item in contents(value)] if call.name in ("max", "min") else []
    return any(result is value for value in (*values, *items)) and not _changes_in_place(call)


def _operands(watcher: Watcher, call: Call) -> Iterator[Any]:
    """The call's tables, numbers and marked objects, out of the lists and dicts that they came in."""

    def unpack(value: Any, depth: int) -> Iterator[Any]:
        value = tables.underlying(value)
        items = contents(value) if depth and watcher.shadows[value].rows is None else []
        is_column = len(items) >= FEWEST_ROWS and not tables.is_array(items[0])
        if items and not is_column and not _is_list_of_rows(items, call):
            if id(value) in watcher.shadows.known:
                yield value
            for item in items:
                yield from unpack(item, depth - 1)
        elif items:
            watcher.shadows.add(value, watcher.shadows.within(value))
            yield value
        elif id(value) in watcher.shadows.known or tables.is_array(value):
            yield value

    for value in (call.receiver, *call.args, *call.kwargs.values()):
        yield from unpack(value, 2)


def _is_list_of_rows(items: list[Any], call: Call) -> bool:
    is_many = len(items) >= FEWEST_ROWS and getattr(items[0], "ndim", 0) == 1
    return is_many and call.name in ("array", "asarray", "vstack", "stack", "DataFrame") and len(items) > len(items[0])


def _is_data(watcher: Watcher, value: Any, learns: bool) -> bool:
    """Whether a table that has no rows yet is worth recognising: a statistic or a single row is not."""
    shadow = watcher.shadows[value]
    if shadow.rows is not None or shadow.across is not None or tables.length(value) < FEWEST_ROWS:
        return False
    if shadow.marks or not tables.is_array(value):
        return False
    if len(tables.shape(value)) == 2:
        return True
    if watcher.thread.calls:
        return (learns and watcher.thread.inside > 0) or watcher.handed_over(value) is not None
    return learns and tables.is_pandas(value)


def _outputs(result: Any) -> list[Any]:
    if isinstance(result, tuple) and len(result) <= 4:
        return list(result)
    if isinstance(result, list) and result and all(map(tables.is_array, result)):
        return result
    return [result]


def _learns_by_column(call: Call) -> bool:
    """Whether it both learns from a table and applies that to it."""
    by_group = call.name == "transform" and type(call.receiver).__name__.endswith("GroupBy") and not call.made
    return by_group or call.name in _SCALING or call.name in _RANKING


def _changes_in_place(call: Call) -> bool:
    return call.name in ("iadd", "isub", "imul", "itruediv", "ipow") or "out" in call.kwargs or call.name in _SCALING


def _reach_base(watcher: Watcher, call: Call, output: Any) -> None:
    """Changing a view changes the array that it is a view of."""
    if _changes_in_place(call) and isinstance(output, np.ndarray) and id(output.base) in watcher.shadows.known:
        watcher.shadows.add(output.base, dict.fromkeys(watcher.shadows[output].of(Step)))


def _begin(watcher: Watcher, call: Call, values: list[Any], result: Any) -> None:
    """The inputs have no history, so any table that comes out is a new data set, or one that was built by hand."""
    if tables.is_square(result) and call.name not in _BLANK:
        watcher.shadows.add(result, {Operation(call.name): None})
    if call.name in _BLANK or watcher.thread.inside:
        return
    if values:
        if all(isinstance(value, list | tuple) for value in values) and tables.length(result) >= FEWEST_ROWS:
            watcher.table(result)
        return
    outputs = [each for each in contents(result) or [result] if tables.is_array(each)]
    numbered: dict[int, Ids] = {}
    for output in sorted(outputs, key=lambda each: (tables.is_frame(each), -tables.width(each))):
        if (count := tables.length(output)) >= FEWEST_ROWS and watcher.shadows[output].rows is None:
            if call.name.startswith(("read_", "load")) and output is result:  # perhaps a table that was saved earlier
                watcher.table(output)
                continue
            if count not in numbered:
                numbered[count] = watcher.ledger.source(output)
            watcher.shadows[output] = replace(watcher.shadows[output], rows=numbered[count])


def _derive(watcher: Watcher, call: Call, inputs: Inputs, result: Any) -> Shadow:
    name = call.name.removeprefix("nan")
    if call.name in _BLANK:
        return Shadow()
    summarises = name in _STATISTICS and not _is_by_row(call, inputs) and not tables.is_window(call.receiver)
    own, across = (None, None) if summarises else _axes(watcher, call, inputs, result)
    inputs = [(value, watcher.shadows[value] if shadow.rows is None else shadow) for value, shadow in inputs]
    marks = merged(*_passed_on(call, inputs, result), dict.fromkeys(call.made))
    if not hasattr(type(result), "fit"):
        marks = {mark: columns for mark, columns in marks.items() if not isinstance(mark, Fitted)}
    sources = [ids for _, shadow in inputs for ids in (shadow.rows, shadow.across) if ids is not None]
    keeps_rows = own is not None or across is not None
    if sources and (summarises or (name in _PRODUCTS and (not keeps_rows or name == "svd"))):
        marks[_learned(watcher, call, name, np.concatenate(sources))] = None
    elif sources and _learns_by_column(call) and not _is_by_row(call, inputs):
        marks[_learned(watcher, call, name, sources[0])] = None
    _note_application(watcher, call, inputs, keeps_rows)
    if tables.is_square(result) and call.name not in _REFORMING and not any(_is_diagonal(v) for v, _ in inputs):
        marks[Operation(call.name)] = None
    traced = all(shadow.traced for _, shadow in inputs)
    return scores.compare(watcher, call, inputs, result, Shadow(own, across, marks, traced), summarises)


def _is_by_row(call: Call, inputs: Inputs) -> bool:
    position = 0 if tables.is_array(call.receiver) else 1
    axis = None if "quantile" in call.name or "percentile" in call.name else call.argument(position)
    axis = call.kwargs.get("axis", axis)
    if not inputs or not isinstance(axis, int | str) or len(tables.shape(inputs[0][0])) < 2:
        return False
    shadow = inputs[0][1]
    return shadow.across is not None if axis in (0, "index") else shadow.rows is not None and axis in (*_BY_ROW, 2)


def _axes(watcher: Watcher, call: Call, inputs: Inputs, result: Any) -> tuple[Ids | None, Ids | None]:
    size = tables.shape(result)
    if not size or not size[0]:
        return None, None
    if call.name in ("T", "transpose") and len(size) == 2:
        return inputs[0][1].across, inputs[0][1].rows
    parts = [value for value, _ in inputs if tables.shape(value)]
    stacks = call.name in rows.STACKING and any(shadow.rows is not None for _, shadow in inputs)
    if stacks and (ids := rows.stacked(watcher, parts, result)) is not None:
        return ids, None
    found = [(v, rows.followed(watcher, call, v, s.rows, result)) for v, s in inputs if s.rows is not None]
    aligned = [(value, ids) for value, ids in found if ids is not None]
    others = [ids for _, shadow in inputs for ids in (shadow.across, shadow.rows) if ids is not None]
    across = next((ids for ids in reversed(others) if size[1:] == (len(ids),)), None)
    if not aligned:
        return next((ids for ids in others if size == (len(ids),)), None), across
    is_pairwise = across is not None and len(size) == 2 and not any(tables.shape(v) == size for v, _ in aligned)
    if is_pairwise or call.name in _PRODUCTS:
        return aligned[0][1], across
    kept = next((shadow.across for _, shadow in inputs if shadow.across is not None), None)
    return rows.leading(watcher, aligned, result), kept if across is not None else None


def _passed_on(call: Call, inputs: Inputs, result: Any) -> Iterator[Marks]:
    """Each input's marks, for the columns of the result that it fills."""
    names = tables.labels(result) if len(tables.shape(result)) == 2 else []
    keyed = {id(value): key for named in (*call.args[:1], call.kwargs) for key, value in _items(named)}
    columns = [value for value, _ in inputs if tables.length(value) == tables.length(result)]
    side_by_side = len(columns) > 1 and sum(map(tables.width, columns)) == len(names)
    offset = 0
    for value, shadow in inputs:
        fills: dict[Any, Any] | None = None
        if keyed.get(id(value)) in names and tables.is_frame(result):
            fills = {0: keyed[id(value)]}
        elif side_by_side and tables.length(value) == tables.length(result):
            fills = dict(zip(tables.labels(value), names[offset:], strict=False))
        offset += tables.width(value) if tables.length(value) == tables.length(result) else 0
        marks = {m: c for m, c in shadow.marks.items() if tables.is_square(value) or not isinstance(m, Checked)}
        yield {m: kept for m, old in marks.items() if (kept := _moved(call, value, old, fills, names)) != frozenset()}


def _items(value: Any) -> list[tuple[Any, Any]]:
    return list(value.items()) if isinstance(value, dict) else []


def _moved(call: Call, value: Any, old: Any, fills: dict[Any, Any] | None, names: list[Any]) -> frozenset[Any] | None:
    """Where the marked columns `old` of an input are in the result: none of them, some, or None for anywhere."""
    if fills is not None:
        return frozenset(new for name, new in fills.items() if old is None or name in old)
    if old is None:
        return None
    if tables.is_frame(value) and call.name in _SELECTING and not names:  # one column was taken out
        return None if call.argument(0) in old else frozenset()
    if tables.is_frame(value) and (call.name in _SELECTING or (old <= set(names) and names != list(range(len(names))))):
        return frozenset(old & set(names))
    before = tables.labels(value)
    if len(before) == len(names):
        return frozenset(new for name, new in zip(before, names, strict=True) if name in old)
    return None


def _learned(watcher: Watcher, call: Call, name: str, ids: Ids) -> Mark:
    is_library = name in _SCALING
    step = Step(call.place, Model(name, "scaler" if is_library else "learner"), ids, by_hand=not is_library)
    step.call = next(iter(watcher.thread.calls), None)
    if is_library:
        _apply(watcher, step)
    return step


def _note_application(watcher: Watcher, call: Call, inputs: Inputs, keeps_rows: bool) -> None:
    """A statistic that meets a table is applied to it. One that is divided by scales whatever it comes to meet."""
    for value, shadow in inputs:
        for step in shadow.of(Step) if shadow.rows is None else ():
            if step.by_hand and call.name in _DIVIDING and call.args and value is call.args[-1]:
                step.model = replace(step.model, kind="scaler")
            if keeps_rows:
                _apply(watcher, step)


def _apply(watcher: Watcher, step: Step) -> None:
    if watcher.thread.inside:
        watcher.note_behaviour(step.model)
    for outer in watcher.thread.calls:
        outer.made[step] = None


def _is_diagonal(value: Any) -> bool:
    if not isinstance(value, np.ndarray) or not tables.is_square(value) or value.dtype.kind != "f":
        return False
    return not value[0, 1:].any() and np.count_nonzero(value) == np.count_nonzero(value.diagonal())
