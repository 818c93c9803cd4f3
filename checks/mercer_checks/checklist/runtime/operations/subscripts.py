"""Reading and writing parts of a table: `X[train]`, `frame.loc[mask, names]`, `frame[name] = column`, `frame.name`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mercer_checks.checklist.runtime.operations import flow, reports, rows, scores
from mercer_checks.checklist.runtime.state import tables
from mercer_checks.checklist.runtime.state.row_numbers import FEWEST_ROWS
from mercer_checks.checklist.runtime.state.shadows import (
    Calibration,
    Fitted,
    Marks,
    Operation,
    Prediction,
    Result,
    Shadow,
    Step,
    merged,
)
from mercer_checks.checklist.runtime.state.tables import Ids
from mercer_checks.checklist.runtime.state.watcher import Call, Watcher

_WEIGHTS = ("coef_", "feature_importances_", "intercept_")
_ALL = slice(None)
_MOST_TAGGED = 2_000


def read(watcher: Watcher, call: Call, result: Any) -> None:
    [key] = call.args
    if _read_plain_rows(watcher, call.receiver, key, result):
        return
    table = tables.underlying(call.receiver)
    if type(table).__name__ in ("RClass", "CClass"):  # np.r_ and np.c_
        flow.flow(watcher, Call(call.place, "r_" if type(table).__name__ == "RClass" else "c_", (key,), {}), result)
        return
    result = tables.underlying(result)
    takes_rows = len(tables.shape(table)) == 2 or tables.length(result) >= FEWEST_ROWS
    if takes_rows and tables.length(table) >= FEWEST_ROWS and _may_hold_rows(watcher.shadows[table], table):
        watcher.table(table)
    shadow = watcher.shadows[table]
    if result is table or (not tables.shape(table) and id(result) in watcher.shadows.known):
        return
    row_key, column_key = _keys(call.receiver, key)
    own, across = _axes(watcher, call, shadow, row_key, column_key, result)
    if isinstance(row_key, int | np.integer):
        watcher.read_by_row(table)
    if isinstance(table, list | tuple) and not isinstance(key, slice) and id(result) in watcher.shadows.known:
        return
    # A statistic that picks columns, or their names, shapes the features. One that picks rows does not.
    picks_names = len(tables.shape(table)) < 2 and watcher.shadows[row_key].rows is None
    chosen = dict.fromkeys(m for m in watcher.shadows.within(key if picks_names else column_key) if isinstance(m, Step))
    marks: Marks = merged(_of_columns(shadow.marks, table, column_key, _by_position(call.receiver), result), chosen)
    marks = scores.selected(marks, watcher.shadows[row_key], result)
    if own is not None or across is not None or marks:
        watcher.shadows[result] = Shadow(own, across, marks, shadow.traced)


def _read_plain_rows(watcher: Watcher, table: Any, key: Any, result: Any) -> bool:
    """`X[train]`, with nothing marked, is most of what a loop over folds does: it is worth a short cut."""
    if type(table) is not np.ndarray or type(key) is not np.ndarray or key.ndim != 1 or key.dtype.kind != "i":
        return False
    shadow = watcher.shadows[table]
    if shadow.rows is None or shadow.marks or watcher.shadows[key].marks or len(key) > len(table):
        return False
    watcher.shadows[result] = Shadow(shadow.rows[key], shadow.across, traced=shadow.traced)
    return True


def _may_hold_rows(shadow: Shadow, table: Any) -> bool:
    return shadow.across is None and (not shadow.of(Step) or tables.length(table) > 2 * tables.width(table) > 2)


def _by_position(holder: Any) -> bool:
    return not tables.is_pandas(tables.underlying(holder)) or type(holder).__name__ in ("_iLocIndexer", "_iAtIndexer")


def _is_mask(key: Any) -> bool:
    return len(tables.shape(key)) == 1 and len(key) > 0 and np.asarray(key).dtype == bool


def _keys(holder: Any, key: Any) -> tuple[Any, Any]:
    """The part of a subscript that picks rows, and the part that picks columns."""
    if type(holder).__name__ == "StringMethods":
        return _ALL, _ALL
    if tables.is_frame(holder) or type(holder).__name__ == "DataFrameGroupBy":
        return (key, _ALL) if isinstance(key, slice) or _is_mask(key) else (_ALL, key)
    return (key[0], (*key, _ALL)[1]) if isinstance(key, tuple) and key else (key, _ALL)


def _axes(
    watcher: Watcher, call: Call, shadow: Shadow, row_key: Any, column_key: Any, result: Any
) -> tuple[Ids | None, Ids | None]:
    table, size = tables.underlying(call.receiver), tables.shape(result)
    if not size:
        return None, None
    if row_key is None:  # x[None, :]
        return None, shadow.rows if len(size) > 1 else None
    if _by_position(call.receiver) or (isinstance(row_key, np.ndarray) and _is_mask(row_key)):
        own = rows.along(shadow.rows, row_key)
        if own is not None and shadow.rows is not None:
            own = rows.picked(watcher, call, table, shadow.rows, own)
    elif _is_positional(call.receiver, row_key):
        own = rows.along(shadow.rows, row_key)
    elif shadow.rows is not None and (np.ndim(row_key) or isinstance(row_key, slice)):
        own = rows.followed(watcher, call, table, shadow.rows, result)
    else:
        own = None
    across = rows.along(shadow.across, column_key) if _by_position(call.receiver) else None
    if own is None and len(size) == 1:
        own, across = across, None
    return (
        own if own is not None and len(own) == size[0] else None,
        across if across is not None and size[1:] == (len(across),) else None,
    )


def _is_positional(holder: Any, key: Any) -> bool:
    """Whether pandas takes this key for rows by position: a mask in the table's own order, or `frame[:n]`."""
    if isinstance(key, slice):
        return tables.is_pandas(holder) and isinstance(key.start or key.stop, int | np.integer)
    return _is_mask(key) and tables.is_pandas(key) and bool(key.index.equals(tables.underlying(holder).index))


def _columns(table: Any, key: Any, by_position: bool) -> list[Any] | None:
    """The names of the columns that a key picks; None for all of them."""
    if len(tables.shape(table)) != 2 or key is Ellipsis or key is None or (isinstance(key, slice) and key == _ALL):
        return None
    names = np.array([*tables.labels(table), None], dtype=object)[:-1]
    if by_position or _is_mask(key):
        return list(np.atleast_1d(names[key if isinstance(key, slice) else np.asarray(key)]).ravel())
    if isinstance(key, slice):
        return list(names[table.columns.slice_indexer(key.start, key.stop, key.step)])
    return [key] if isinstance(key, tuple) or not np.ndim(key) else list(key)


def _of_columns(marks: Marks, table: Any, key: Any, by_position: bool, result: Any) -> Marks:
    if all(columns is None for columns in marks.values()):
        return marks
    picked = _columns(table, key, by_position)
    picked = tables.labels(table) if picked is None else picked
    kept = {mark: columns for mark, columns in marks.items() if columns is None or not columns.isdisjoint(picked)}
    if len(tables.shape(result)) != 2:
        return dict.fromkeys(kept)
    pairs = list(zip(picked, tables.labels(result), strict=False))
    return {mark: old and frozenset(new for name, new in pairs if name in old) for mark, old in kept.items()}


def write(watcher: Watcher, call: Call, _: Any) -> None:
    key, value = call.args
    table = tables.underlying(call.receiver)
    if isinstance(key, str):
        reports.named(watcher, call.place, value, key)
    if not tables.is_array(table):
        return
    given, old = watcher.shadows[value], watcher.shadows[table]
    row_key, column_key = _keys(call.receiver, key)
    names = _columns(table, column_key, _by_position(call.receiver))
    columns = None if names is None else frozenset(names)
    marks = dict(old.marks)
    whole = isinstance(row_key, slice) and row_key == _ALL
    if whole and columns:  # what was there is gone
        left = {mark: was if was is None else was - columns for mark, was in marks.items()}
        marks = {mark: was for mark, was in left.items() if was is None or was}
    added = dict.fromkeys(watcher.shadows.within(value), columns)
    if tables.is_square(table):
        added = dict.fromkeys(added) | ({} if old.of(Operation) else {Operation(f"filled at {call.place}"): None})
    own = old.rows
    if given.rows is not None and len(given.rows) == tables.length(table) and (whole or row_key is Ellipsis):
        if own is not None and columns:
            watcher.ledger.join(own, given.rows)
        own = own if own is not None and columns else given.rows
    elif not columns and tables.width(table) > 1 and tables.width(value) == tables.width(table):
        own = _with_rows(own, row_key, given.rows) if _by_position(call.receiver) else own
    watcher.shadows[table] = Shadow(own, old.across, merged(marks, added), old.traced and given.traced)


def _with_rows(own: Ids | None, key: Any, given: Ids | None) -> Ids | None:
    """The rows of a table after some of them were overwritten by others."""
    positions = None if own is None else rows.along(np.arange(len(own)), key)
    if own is None or given is None or positions is None or len(positions) != len(given):
        return own
    own = own.copy()
    own[positions] = given
    return own


def attribute(watcher: Watcher, call: Call, result: Any) -> None:
    holder, shadow = call.receiver, watcher.shadows[call.receiver]
    if tables.is_frame(tables.underlying(holder)) and call.name in tables.underlying(holder).columns:
        read(watcher, replace(call, args=(call.name,)), result)
    elif tables.is_array(holder):
        if call.name in ("T", "values", "A", "real", "array") and id(result) not in watcher.shadows.known:
            flow.flow(watcher, call, result)
        elif call.name in ("index", "columns") and shadow.rows is None:  # such as the names of the best columns
            watcher.shadows.add(result, dict.fromkeys(shadow.of(Step)))
    elif id(result) not in watcher.shadows.known and (tables.is_array(result) or isinstance(result, float)):
        marks: Marks = {m: None for m in shadow.marks if isinstance(m, Step | Calibration | Result)}
        for fitted in shadow.of(Fitted):
            if call.name in ("probA_", "probB_") or (fitted.calibrates and call.name in _WEIGHTS):
                marks = {Calibration(): None}
            elif call.name in _WEIGHTS:
                marks = {fitted.weights: None}
        watcher.shadows.add(result, marks)


def each(watcher: Watcher, iterable: Any) -> Any:
    """Note a loop over a table. Where its items have something to inherit, they are handed out one by one."""
    shadow = watcher.shadows[iterable]
    watcher.read_by_row(iterable)
    columns = shadow.across if shadow.rows is None else None
    is_statistic = shadow.rows is None and bool(shadow.of(Step))
    is_marked = (
        is_statistic or any(isinstance(mark, Prediction | Result) for mark in shadow.marks)
    ) and not tables.is_frame(iterable)
    if not tables.shape(iterable) or (columns is None and not is_marked):
        return iterable
    return _tagged(watcher, iterable, Shadow(columns, marks=dict.fromkeys(shadow.marks), traced=shadow.traced))


def _tagged(watcher: Watcher, iterable: Iterable[Any], shadow: Shadow) -> Iterator[Any]:
    for position, item in enumerate(iterable):
        if position < _MOST_TAGGED and isinstance(item, float | np.ndarray) and id(item) not in watcher.shadows.known:
            watcher.shadows[item] = replace(shadow, marks=scores.selected(shadow.marks, Shadow(), item))
        yield item
