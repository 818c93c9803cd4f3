"""Which rows the result of an operation holds, given those of its inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mercer_checks.checklist.runtime.state import tables
from mercer_checks.checklist.runtime.state.row_numbers import FEWEST_ROWS, drawn_from
from mercer_checks.checklist.runtime.state.tables import Ids, vocabulary
from mercer_checks.checklist.runtime.state.watcher import Call, Watcher

STACKING = vocabulary("vstack row_stack concatenate concat append _append r_ hstack add iadd")
REORDERING = vocabulary(
    """permutation permuted shuffle choice sample choices sort_values sort_index sort sorted flip flipud roll take
    nlargest nsmallest merge join repeat tile delete compress unique reindex"""
)
_RELABELLING = vocabulary("reset_index set_index set_axis rename DataFrame Series droplevel")
_COPYING = ("sample", "resample", "repeat")


def stacked(watcher: Watcher, parts: Sequence[Any], result: Any) -> Ids | None:
    """The rows of tables put one under another, if that is what happened."""
    if len(parts) < 2 or sum(map(tables.length, parts)) != tables.length(result):
        return None
    parts = [part for part in parts if tables.length(part)]
    rows = np.concatenate([np.asarray(watcher.table(part).rows) for part in parts])
    _, first, inverse = np.unique(rows, return_index=True, return_inverse=True)
    start = 0
    for part in parts:
        # One cloud of points, shifted to make a second class, is new rows. Only a near copy is the same rows again.
        span = np.arange(start, start := start + tables.length(part))
        again = span[first[inverse[span]] < span[0]]
        if len(again) and not _are_copies(result, again, first[inverse[again]]):
            rows[again] = watcher.ledger.fresh(len(again))
    return rows


def _are_copies(table: Any, later: Ids, earlier: Ids) -> bool:
    if (dense := tables.numbers(table.select_dtypes("number") if tables.is_frame(table) else table)) is not None:
        return not dense.size or tables.are_near(dense[earlier], dense[later])
    content = tables.digests(table)
    return content is not None and bool((content[later] == content[earlier]).all())


def followed(watcher: Watcher, call: Call, source: Any, rows: Ids, result: Any) -> Ids | None:
    """The rows of `source` as they lie in `result`, or None if it does not hold them."""
    reorders = call.name in REORDERING and call.kwargs.get("axis", 0) in (0, "index")
    if tables.is_pandas(source) and tables.is_pandas(result) and call.name not in _RELABELLING:
        labelled = not call.kwargs.get("ignore_index") and call.name != "merge"
        if labelled and source.index.is_unique and source.index.nlevels == result.index.nlevels:
            positions = source.index.get_indexer(result.index)
            if (positions >= 0).all():
                return picked(watcher, call, source, rows, rows[positions])
    if tables.length(result) == len(rows) and not reorders:
        return rows
    if call.name == "repeat" and len(call.args) > 1 and call.argument(2, "axis") == 0:
        return picked(watcher, call, source, rows, np.repeat(rows, call.args[1]))
    comparable = tables.width(result) == tables.width(source) or (tables.is_frame(result) and tables.is_frame(source))
    found = drawn_from(result, source, rows) if comparable else None
    if found is None or (found < 0).any():
        return rows if tables.length(result) == len(rows) else None
    return picked(watcher, call, source, rows, found)


def picked(watcher: Watcher, call: Call, source: Any, rows: Ids, chosen: Ids) -> Ids:
    """Rows chosen from a table. Many draws from a small stock, such as class centres or phrases, are new rows."""
    if len(chosen) <= len(rows):
        return chosen
    stock = watcher.ledger.size_of_source(int(rows[0]))
    measured = stock >= 2 * FEWEST_ROWS and tables.width(source) > 1
    if len(chosen) > 3 * stock and not measured and (call.name not in _COPYING or stock < 2 * FEWEST_ROWS):
        return watcher.ledger.fresh(len(chosen))
    return chosen


def leading(watcher: Watcher, aligned: Sequence[tuple[Any, Ids]], result: Any) -> Ids:
    """Whose numbers a result takes when several tables meet row by row, as data and noise do."""
    if len(aligned) == 1:
        return aligned[0][1]
    for _, rows in aligned[1:]:
        watcher.ledger.join(aligned[0][1], rows)
    distinct = [len(np.unique(rows)) for _, rows in aligned]
    for (value, rows), count in zip(aligned, distinct, strict=True):
        if count < max(distinct) and tables.width(value) > 1 and tables.are_near(value, result):
            return rows  # jittered copies

    def rank(index: int) -> tuple[int, int]:
        # Noise drawn for one part is a data set of just that size; the part's own is larger.
        return distinct[index], watcher.ledger.size_of_source(int(aligned[index][1][0]))

    return aligned[max(range(len(aligned)), key=rank)][1]


def along(ids: Ids | None, key: Any) -> Ids | None:
    """Play one axis of a positional subscript on the rows' numbers."""
    if ids is None or key is Ellipsis:
        return ids
    if not isinstance(key, slice):
        key = np.asarray(key)
        if key.ndim == 2 and 1 in key.shape and key.dtype != bool:  # from np.ix_
            key = key.ravel()
        if key.ndim != 1 or key.dtype.kind not in "biu":
            return None
    chosen: Ids = ids[key]
    return chosen
