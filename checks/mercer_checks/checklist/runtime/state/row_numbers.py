"""Numbers the rows of each data set, and finds those numbers again when a table's history was not seen."""

import bisect
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from mercer_checks.checklist.events import Rows
from mercer_checks.checklist.runtime.state import tables
from mercer_checks.checklist.runtime.state.tables import Ids

FEWEST_ROWS = 6  # anything shorter is taken for a list of settings, unless it reaches a model


class Ledger:
    def __init__(self) -> None:
        self._starts = [0]  # data set i has the numbers from _starts[i] up to _starts[i + 1]
        self._same: dict[int, int] = {}  # a data set that turned out to be more columns of another
        self._by_content: dict[bytes, Ids] = {}

    def fresh(self, count: int) -> Ids:
        start = self._starts[-1]
        self._starts.append(start + count)
        return np.arange(start, start + count)

    def source(self, table: Any) -> Ids:
        """Numbers for a table that was loaded or drawn. Loading the same one again gives the same rows."""
        content = tables.digests(table) if tables.width(table) > 1 else None
        if content is None or 2 * len(np.unique(content)) < len(content):
            return self.fresh(tables.length(table))
        return self.remembered(content, None)

    def remembered(self, content: Ids, rows: Ids | None) -> Ids:
        """The numbers first given to this content; else `rows`, with new numbers for those that are negative."""
        key = content.tobytes()
        if key not in self._by_content:
            rows = np.full(len(content), -1) if rows is None else rows.copy()
            rows[rows < 0] = self.fresh(int((rows < 0).sum()))
            self._by_content[key] = rows
        return self._by_content[key]

    def size_of_source(self, row: int) -> int:
        index = self._index(row)
        return self._starts[index + 1] - self._starts[index]

    def join(self, first: Ids, second: Ids) -> None:
        """Two tables were laid side by side. If each is a whole data set in its order, they are one data set."""
        if first is not second and len(first) and self.is_whole(first) and self.is_whole(second):
            a, b = sorted(self._root(self._index(int(rows[0]))) for rows in (first, second))
            if a != b:
                self._same[b] = a

    def numbering(self) -> Ids | None:
        """Each number's final one, now that it is known which data sets are the same. None if none changes."""
        if not self._same:
            return None
        final = np.arange(self._starts[-1])
        for index in self._same:
            final[self._starts[index] : self._starts[index + 1]] += (
                self._starts[self._root(index)] - self._starts[index]
            )
        return final

    def sources(self, rows: Rows) -> set[int]:
        """The data sets that these rows come from."""
        return set(np.searchsorted(self._starts, list(rows), side="right").tolist())

    def _index(self, row: int) -> int:
        return bisect.bisect_right(self._starts, row) - 1

    def _root(self, index: int) -> int:
        while index in self._same:
            index = self._same[index]
        return index

    def is_whole(self, rows: Ids) -> bool:
        """Whether these are all the rows of one data set, in their order."""
        return self.size_of_source(int(rows[0])) == len(rows) and bool((np.diff(rows) == 1).all())


def as_set(rows: Ids | None) -> Rows | None:
    return None if rows is None else frozenset(rows.tolist())


def drawn_from(result: Any, source: Any, rows: Ids) -> Ids | None:
    """The numbers of rows taken from `source` in one operation, and -1 for others. Equal rows are dealt out in turn."""
    if tables.is_frame(result) and tables.is_frame(source):
        shared = [name for name in source.columns if name in result.columns]
        result, source = result[shared], source[shared]
    wanted, offered = tables.digests(result), tables.digests(source)
    if wanted is None or offered is None:
        return None
    waiting: dict[int, deque[int]] = defaultdict(deque)
    for content, row in zip(offered.tolist(), rows.tolist(), strict=True):
        waiting[content].append(row)
    found = np.full(len(wanted), -1)
    for position, content in enumerate(wanted.tolist()):
        if queue := waiting.get(content):
            found[position] = queue[0]
            queue.rotate(-1)
    return found


def recognise(content: Ids, candidates: Sequence[tuple[Any, Ids]]) -> tuple[int, Ids] | None:
    """Which candidate holds all of these rows, and their numbers there.

    A row that it holds under several numbers gets -1: which of them was meant cannot be told, and equal rows are
    not the same row.
    """
    known = [(i, tables.digests(table), rows) for i, (table, rows) in enumerate(candidates)]
    offers = [(i, offered, rows) for i, offered, rows in known if offered is not None]
    for index, offered, rows in offers:
        if np.array_equal(offered, content):
            return index, rows
    for index, offered, rows in sorted(offers, key=lambda offer: -len(np.unique(offer[2]))):
        if np.isin(content, offered).all():
            numbers: dict[int, int] = {}
            for digest, row in zip(offered.tolist(), rows.tolist(), strict=True):
                numbers[digest] = row if numbers.get(digest, row) == row else -1
            return index, np.array([numbers[digest] for digest in content.tolist()])
    return None
