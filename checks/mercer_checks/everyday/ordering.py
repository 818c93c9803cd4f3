"""Pairing the rows of two tables, and whether it matters that they come in another order."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mercer_checks.checking import CannotTell, Wrong
from mercer_checks.everyday import misconceptions as known
from mercer_checks.everyday import tables
from mercer_checks.everyday.numeric import Array
from mercer_checks.everyday.plain import shown

Ordered = bool | str | Sequence[str] | None  # whether order counts, or the columns whose order does

_FEW = 8  # rows, as in a generated table, which may all tie in the column that they were sorted by


@dataclass(frozen=True)
class Pairing:
    rows: list[int]  # for each expected row, where the answer has it
    is_by_label: bool = False
    is_doubtful: bool = False  # what `value_counts` counted looks like row numbers, if it has no name


@dataclass(frozen=True, eq=False)
class _Key:
    """A column or a level of the labels, by which the expected rows may have been sorted."""

    name: Any
    ranks: Array  # -1 where the value is missing

    def is_sorted(self, ties: Any = slice(None)) -> bool:
        """Either way up, with missing values at either end. With `ties`, only among the rows that tie with the next."""
        steps = (np.diff(np.where(self.ranks < 0, end, self.ranks))[ties] for end in (-1, len(self.ranks)))
        return any(map(go_one_way, steps))

    def is_kept(self, given: Array) -> bool:
        return np.array_equal(self.ranks[given], self.ranks)


def go_one_way(steps: Array) -> bool:
    """Whether some of these differences go up or down, and none the other way."""
    return bool((steps >= 0).all() != (steps <= 0).all())


def pairings(yours: Any, wanted: Any, name: str, *, any_order: bool) -> Iterator[Pairing]:
    """The fair ways to pair their rows. Raises Wrong if there is none."""
    if by_label := tables.same_labels(yours.index, wanted.index):
        yield Pairing(tables.positions(yours.index, wanted.index), is_by_label=True)
    # Row numbers that a filter or a sort left behind say nothing, so `reset_index` makes no difference.
    left_over = tables.has_row_numbers(wanted) and tables.has_row_numbers(yours)
    if left_over and (tables.is_numbered(wanted) or tables.is_numbered(yours)):
        if len(yours) != len(wanted):
            raise Wrong(f"{name} has {len(yours)} rows, and should have {len(wanted)}.", known.WRONG_LABELS)
        # The same numbers on other rows are a fault, unless a sort explains it.
        is_explained = not by_label or yours.index.equals(wanted.index) or may_be_sorted(wanted, numbered=True)
        if is_explained and not yours.index.equals(wanted.index):
            are_counts = by_label and wanted.ndim == 1 and wanted.name in ("count", "proportion")
            yield Pairing(list(range(len(yours))), is_doubtful=are_counts)
        if any_order or (is_explained and wanted.ndim == 2 and wanted.shape[1] > 1):  # one numbered column is a list
            yield Pairing(_by_content(yours, wanted, with_labels=False))
    elif not by_label:
        if left_over and wanted.ndim == 2 and wanted.shape[1] > 1 and len(yours) == len(wanted):
            yield Pairing(_by_content(yours, wanted, with_labels=False))  # another of two equal rows was kept
        tables.require_labels(list(yours.index), list(wanted.index), name, "row")
    elif not wanted.index.is_unique:
        yield Pairing(_by_content(yours, wanted, with_labels=True), is_by_label=True)


def _by_content(yours: Any, wanted: Any, *, with_labels: bool) -> list[int]:
    """Both are sorted by all that they hold: floats last, since rounding can change their order."""
    pandas, count = sys.modules["pandas"], len(wanted)
    sides = [[*_columns(table), *(_levels(table) if with_labels else ())] for table in (yours, wanted)]
    pairs = sorted(zip(*sides, strict=False), key=lambda pair: pair[1].dtype.kind != "f")
    ranks = np.array([_ranks(pandas.concat(map(pandas.Series, pair))) for pair in pairs]).reshape(len(pairs), -1)
    rows = np.arange(count)
    rows[np.lexsort(ranks[:, count:])] = np.lexsort(ranks[:, :count])
    return list(rows)


def require_order(wanted: Any, pairing: Pairing, name: str, ordered: Ordered) -> None:
    """For a table whose rows are right, when they are paired so."""
    if pairing.is_doubtful:
        raise CannotTell("Its values are right in turn, but stand under other numbers, which may be what was counted.")
    given = np.argsort(pairing.rows)
    if ordered is False or (isinstance(ordered, bool | None) and np.array_equal(given, np.arange(len(given)))):
        return
    keys, wrong = _keys(wanted), Wrong(f"{name} has the right rows, but not in the right order.", known.WRONG_ORDER)
    if not isinstance(ordered, bool | None):
        if not all(key.is_kept(given) for key in _named(keys, ordered)):
            raise wrong
        return
    first = sorted((key for key in keys if key.is_sorted()), key=lambda key: -key.ranks.max())
    if all(key.is_kept(given) for key in keys):
        return
    if ordered is None and pairing.is_by_label and not may_be_sorted(wanted):
        return
    if kept := next((key for key in first if key.is_kept(given)), None):
        _require_ties(wanted, keys, kept, given)
    elif ordered:
        if len(wanted) <= _FEW and (even := next((key for key in keys if not np.ptp(key.ranks)), None)):
            raise _tied(even)
        raise wrong
    else:
        raise CannotTell("Its rows are right, but not in the test's order. The test must give ordered=True or False.")


def may_be_sorted(table: Any, *, numbered: bool = False) -> bool:
    """Whether its order may be the exercise. Labels rise by themselves, and any two values are sorted.

    With `numbered`, rows that are numbered from 0 may have been sorted first.
    """
    if len(table) < 3:
        return False
    if table.index.is_monotonic_increasing and not (numbered and tables.is_numbered(table)):
        return table.index.inferred_type in ("datetime64", "date", "period")
    is_shuffled = tables.has_row_numbers(table) and not tables.is_numbered(table)
    return is_shuffled or any(key.is_sorted() for key in _keys(table))


def _require_ties(wanted: Any, keys: list[_Key], first: _Key, given: Array) -> None:
    """Rows that tie may come in any order, unless the expected ones were sorted by a second column."""
    ties = np.diff(first.ranks) == 0
    for key in keys:
        # Tied counts have rising labels from `groupby`, and not from `value_counts`.
        is_sorted = key.is_sorted() if wanted.ndim == wanted.index.nlevels == 1 else key.is_sorted(ties)
        if is_sorted and not key.is_kept(given):
            raise _tied(first)


def _tied(key: _Key) -> CannotTell:
    return CannotTell(
        f"Its rows are right, but those that tie in {shown(key.name)} are not in the test's order. "
        "The test must name the columns whose order matters, as ordered=[…]."
    )


def _named(keys: list[_Key], names: str | Sequence[str]) -> list[_Key]:
    names = [names] if isinstance(names, str) else names
    if unknown := [name for name in names if all(key.name != name for key in keys)]:
        raise ValueError(f"ordered names {unknown[0]!r}, which is no column or index of the expected table")
    return [key for key in keys if key.name in names]


def _keys(table: Any) -> list[_Key]:
    levels = [] if tables.has_row_numbers(table) else _levels(table)
    return [_Key(each.name, _ranks(each)) for each in _columns(table) + levels]


def _columns(table: Any) -> list[Any]:
    return [table] if table.ndim == 1 else [column for _, column in table.items()]


def _levels(table: Any) -> list[Any]:
    return [table.index.get_level_values(level) for level in range(table.index.nlevels)]


def _ranks(values: Any) -> Array:
    factorize = sys.modules["pandas"].factorize
    if values.dtype == np.float64:  # means that tie can differ in their last digits
        digits, exponents = np.frexp(values.to_numpy())
        values = np.ldexp(np.round(digits * 2**36), exponents - 36)
    try:
        return np.asarray(factorize(values, sort=True)[0])
    except TypeError:  # lists, or kinds that have no order
        return np.asarray(factorize(values.map(shown), sort=True)[0])
