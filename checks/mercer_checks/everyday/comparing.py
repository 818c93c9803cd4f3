"""The smallest difference between two values of any everyday kind."""

import datetime
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from mercer_checks.answers import WRONG_SHAPE
from mercer_checks.calls import Handle
from mercer_checks.checking import CannotTell, Wrong
from mercer_checks.everyday import misconceptions as known
from mercer_checks.everyday import tables
from mercer_checks.everyday.numeric import NOISE, Array, Tolerance, are_nearly_zero, cause_of
from mercer_checks.everyday.ordering import Ordered, pairings, require_order
from mercer_checks.everyday.plain import (
    apart,
    as_moment,
    is_dtype,
    is_exact,
    is_missing,
    is_number,
    is_table,
    kind,
    listing,
    plain,
    shown,
)

_MAX_DEPTH = 30


@dataclass(frozen=True)
class Comparison:
    tolerance: Tolerance = Tolerance()  # noqa: RUF009
    ordered: Ordered = None  # None: order counts in a list, and not in a table
    depth: int = 0

    def __post_init__(self) -> None:
        if not (
            isinstance(self.ordered, bool | None) or (isinstance(self.ordered, str | list | tuple) and self.ordered)
        ):
            raise ValueError("ordered is True, False, or the names of columns")

    def same(self, yours: Any, wanted: Any) -> bool:
        try:
            self.require(yours, wanted, "")
        except Wrong:
            return False
        return True

    def require(self, yours: Any, wanted: Any, name: str) -> None:
        """Raises Wrong, with the first place where the two differ, unless they are the same."""
        yours, wanted = plain(yours), plain(wanted)
        if self.depth > _MAX_DEPTH:
            raise ValueError("the test's expected value is nested too deeply")
        if is_table(wanted):
            self._table(yours, wanted, name)
        elif isinstance(wanted, dict):
            if is_table(yours) and yours.ndim == 2 and not set(yours.columns) & set(wanted):
                yours = tables.as_series(yours)
            is_labelled = is_table(yours) and yours.axes[-1].is_unique
            self._dict(dict(yours.items()) if is_labelled else yours, wanted, name)
        elif isinstance(wanted, list | set | np.ndarray):
            self._collection(tables.entries(yours) if is_table(yours) else yours, wanted, name)
        else:
            self._single(yours, wanted, name)

    @property
    def _inner(self) -> "Comparison":
        """Only the outermost order can be waived: the pairs in a list may be shuffled, but not turned round."""
        return replace(self, ordered=None if self.ordered is False else self.ordered, depth=self.depth + 1)

    def _single(self, yours: Any, wanted: Any, name: str) -> None:
        if (is_table(yours) or isinstance(yours, np.ndarray)) and yours.size == 1:
            yours = plain(np.asarray(yours).flat[0])
        if is_missing(wanted) or is_missing(yours):
            # Only as a gap among other values is None the same as NaN.
            if is_missing(wanted) != is_missing(yours) or (not self.depth and (wanted is None) != (yours is None)):
                cause = known.MISSING_VALUES if yours is not None and is_missing(yours) else None
                raise Wrong(f"{name} is {shown(yours)}, and should be {shown(wanted)}.", cause)
        elif is_dtype(yours) or is_dtype(wanted):
            if not _same_dtype(yours, wanted):
                raise Wrong(f"{name} is {shown(yours)}, and should be {shown(wanted)}.")
        elif is_number(wanted) or isinstance(wanted, str):
            if not (is_number(yours) if is_number(wanted) else isinstance(yours, str)):
                raise _other_kind(yours, wanted, name)
            if isinstance(wanted, str):
                _text(yours, wanted, name)
            elif (mine := numbers_of(yours)) is not None and (theirs := numbers_of(wanted)) is not None:
                self._arrays(mine, theirs, name)
                self._whole_entries(yours, wanted, theirs, name)
            elif not self._same_long(yours, wanted):
                raise Wrong("{} is {}, and should be {}.".format(name, *apart(yours, wanted)))
        elif isinstance(yours, Handle) or isinstance(wanted, Handle):
            raise CannotTell(f"{name} is {kind(yours)}, which the check cannot compare.")
        elif isinstance(yours, list | set | dict | np.ndarray) or is_table(yours):
            raise _other_kind(yours, wanted, name)
        elif as_moment(yours) != as_moment(wanted):
            if not (is_exact(yours) or is_exact(wanted)):  # `==` may go by identity, or by the form of a formula
                raise CannotTell(f"{name} is {kind(yours)}, which the check cannot compare.")
            raise Wrong(f"{name} is {shown(yours)}, and should be {shown(wanted)}.")

    def _same_long(self, yours: Any, wanted: Any) -> bool:
        """For whole numbers too long for NumPy."""
        if isinstance(wanted, int) and self.tolerance.counts_units:
            return bool(yours == wanted)
        try:
            return bool(self.tolerance.close(np.array(yours + 0.0), np.array(wanted + 0.0)))
        except OverflowError:
            return bool(yours == wanted)

    def _dict(self, yours: Any, wanted: dict[Any, Any], name: str) -> None:
        if not isinstance(yours, dict):
            raise _other_kind(yours, wanted, name)
        tables.require_labels(list(yours), list(wanted), name, "key")
        mine = {tables.label(key): value for key, value in yours.items()}
        together = len(wanted) > 1 and all(is_number(plain(value)) for value in (*yours.values(), *wanted.values()))
        if together:
            self.column([mine[tables.label(key)] for key in wanted], list(wanted.values()), name, list(wanted))
        for key, value in wanted.items():
            with suppress(*[CannotTell] * together):  # its neighbours have shown whether a tiny one is rounding
                self._inner.require(mine[tables.label(key)], value, f"{name}[{shown(key)}]")
        keys = [[tables.sort_key(value) for value in each.values()] for each in (yours, wanted) if self.ordered]
        only_ties = together and keys and keys[0] == keys[1] in (sorted(keys[1]), sorted(keys[1], reverse=True))
        if self.ordered and list(mine) != list(map(tables.label, wanted)) and not (only_ties and len(set(keys[1])) > 1):
            raise Wrong(f"{name} has the right entries, but not in the right order.", known.WRONG_ORDER)

    def _collection(self, yours: Any, wanted: Any, name: str) -> None:
        unordered = isinstance(wanted, set) or self.ordered is False
        if is_number(yours) and not unordered and (theirs := numbers_of(wanted)) is not None and theirs.size == 1:
            yours = [yours]
        if not isinstance(yours, list | np.ndarray) and not (unordered and isinstance(yours, set)):
            raise _other_kind(yours, wanted, name)
        if unordered:
            self._members(list(yours), list(wanted), name, once=isinstance(wanted, set))
        elif (mine := numbers_of(yours)) is not None and (theirs := numbers_of(wanted)) is not None:
            self._arrays(mine, theirs, name, is_array=isinstance(wanted, np.ndarray))
            self._whole_entries(yours, wanted, theirs, name)
        elif len(yours) != len(wanted):
            raise _other_length(yours, wanted, name)
        else:
            try:
                self.column(list(yours), list(wanted), name)
            except Wrong as error:
                if len(wanted) <= 200 and replace(self, ordered=False).same(yours, wanted):
                    raise Wrong(f"{error}\nThe values are right, but not their order.", known.WRONG_ORDER) from None
                raise

    def _members(self, yours: list[Any], wanted: list[Any], name: str, *, once: bool) -> None:
        left, surplus = sorted(wanted, key=tables.sort_key), []
        for item in sorted(yours, key=tables.sort_key):
            match = next((n for n, other in enumerate(left) if self._inner.same(item, other)), None)
            if match is None:
                surplus.append(item)
                break
            del left[match]
        if surplus:
            twice = any(self._inner.same(surplus[0], other) for other in wanted)
            how = f"{'more than once' if once else 'too often'}" if twice else "which does not belong"
            raise Wrong(f"{name} holds {shown(surplus[0])}{'' if twice else ','} {how}.")
        if left:
            raise Wrong(f"{name} lacks {listing(left)}.")

    def column(self, yours: Any, wanted: Any, name: str, labels: Any = None) -> None:
        """Two sequences of one length, whose entries go by those labels."""
        mine, theirs = numbers_of(yours), numbers_of(wanted)
        if mine is not None and theirs is not None and mine.shape == theirs.shape:
            self._arrays(mine, theirs, name, labels)
            self._whole_entries(yours, wanted, theirs, name, labels)
            return
        for index, (one, other) in enumerate(zip(yours, wanted, strict=True)):
            if not (type(one) is type(other) and isinstance(one, str | datetime.date) and one == other):
                self._inner.require(one, other, f"{name}[{shown(labels[index]) if labels is not None else index}]")

    def _arrays(self, yours: Array, wanted: Array, name: str, labels: Any = None, *, is_array: bool = False) -> None:
        if yours.shape == (0,) and not wanted.size:  # a list without rows cannot say how long they are
            return
        if yours.ndim == wanted.ndim == 1 and len(yours) != len(wanted):
            raise _other_length(yours, wanted, name)
        if yours.shape != wanted.shape:
            if yours.ndim == wanted.ndim or yours.squeeze().shape != wanted.squeeze().shape:
                turned = yours.T.shape == wanted.shape and self.tolerance.close(yours.T, wanted).all()
                shapes = f"{name} has shape {yours.shape}, and should have shape {wanted.shape}."
                if turned:
                    raise Wrong(f"{shapes}\nIts transpose would be right.", known.TRANSPOSED)
                raise Wrong(shapes, WRONG_SHAPE)
            yours = yours.reshape(wanted.shape)
        wrong = ~self.tolerance.close(yours, wanted)
        if not wrong.any():
            if (doubts := self.tolerance.doubtful(yours, wanted, is_array=is_array)).any():
                first, place = _first(doubts, labels)
                raise CannotTell(
                    f"{name}{place} is {shown(yours[first])}. It differs from the test's, but both are so small beside "
                    "the other entries that the gap may be rounding. The test must give atol, which may be 0."
                )
            return
        if self.tolerance.is_default and max(np.abs(yours + 0.0).max(), np.abs(wanted + 0.0).max()) < NOISE:
            raise CannotTell("Both are below 1e-12, so the gap may be rounding. The test must give atol or rtol.")
        first, place = _first(wrong, labels)
        if self.tolerance.is_default and are_nearly_zero(yours, wanted)[wrong].all():
            near = "{}{} is {}, and the test's is {}.".format(name, place, *apart(yours[first], wanted[first]))
            raise CannotTell(f"{near} A solver leaves such a number for a 0, so the test must give atol.")
        lines = ["{}{} is {}, and should be {}.".format(name, place, *apart(yours[first], wanted[first]))]
        lines += [f"{wrong.sum()} of its {wrong.size} entries {'is' if wrong.sum() == 1 else 'are'} wrong."] * (
            wrong.size > 1
        )
        misconception, cause = cause_of(yours, wanted, self.tolerance)
        if labels is not None and misconception is known.WRONG_ORDER:
            misconception, cause = known.LABELS_SWAPPED, "The values are right, but stand under the wrong labels."
        raise Wrong("\n".join([*lines, cause]).strip(), misconception)

    def _whole_entries(self, yours: Any, wanted: Any, array: Array, name: str, labels: Any = None) -> None:
        """For values that agree as arrays, in which one float makes floats of the integers too."""
        is_large = np.abs(array + 0.0) > (1e14 if array.dtype.kind in "iu" else 1e4)
        is_floats = isinstance(wanted, np.ndarray) and wanted.dtype.kind in "fc"
        if is_floats or not (self.tolerance.counts_units and is_large.any()):
            return
        for index, (one, other) in enumerate(zip(_leaves(yours), _leaves(wanted), strict=True)):
            if isinstance(other, int) and one != other and abs(_exactly(one) - other) > 0.5:
                place = _first(np.arange(array.size).reshape(array.shape) == index, labels)[1]
                raise Wrong(f"{name}{place} is {shown(one, 20)}, and should be {shown(other)}.")

    def _table(self, yours: Any, wanted: Any, name: str) -> None:
        if (table := tables.like(yours, wanted)) is None:
            raise _other_kind(yours, wanted, name)
        table, faults = tables.with_columns_of(table, wanted, name), []
        for pairing in pairings(table, wanted, name, any_order=self.ordered is False):
            try:
                mine = table.iloc[pairing.rows]  # a message names a row by the answer's own number
                self._cells(mine, wanted if pairing.is_by_label else wanted.set_axis(mine.index), name)
            except Wrong as error:
                faults.append(error)
            else:
                require_order(wanted, pairing, name, self.ordered)
                return
        raise faults[0]

    def _cells(self, yours: Any, wanted: Any, name: str) -> None:
        if wanted.ndim == 1:
            if yours.dtype == object or not yours.set_axis(wanted.index).equals(wanted):
                self.column(tables.cells(yours), tables.cells(wanted), name, wanted.index)
            return
        for (column, other), (_, one) in zip(wanted.items(), yours.items(), strict=True):
            try:
                self._cells(one, other, f"{name}[{shown(column)}]")
            except Wrong:
                if twins := [label for label, cells in wanted.items() if len(one) > 1 and self._is_twin(one, cells)]:
                    detail = f"{name}[{shown(column)}] holds what belongs in the column {shown(twins[0])}."
                    raise Wrong(detail, known.LABELS_SWAPPED) from None
                raise

    def _is_twin(self, yours: Any, wanted: Any) -> bool:
        try:
            self._cells(yours, wanted, "")
        except (Wrong, CannotTell):
            return False
        return True


def _first(marked: Array, labels: Any) -> tuple[tuple[int, ...], str]:
    """The first marked entry's index, and how to write it after a name."""
    first = tuple(int(index) for index in np.argwhere(marked)[0])
    return first, f"[{shown(labels[first[0]])}]" if labels is not None else str(list(first)) if first else ""


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value := plain(value), list | np.ndarray):
        yield from (leaf for item in value for leaf in _leaves(item))
    else:
        yield value


def _exactly(number: Any) -> Fraction:
    return Fraction(number if isinstance(number, int) else float(number.real))


def numbers_of(value: Any) -> Array | None:
    """The value as an array, if it is a regular one of numbers."""
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return value if value.dtype.kind in "biufc" else None
    if isinstance(value, list | np.ndarray):
        if any(isinstance(item, str | datetime.date) for item in value):
            return None
        if not all(type(item) is float for item in value):
            value = [item if is_number(item) else numbers_of(item) for item in map(plain, value)]
        if any(item is None for item in value) or len({np.shape(item) for item in value}) > 1:
            return None
    elif not is_number(value):
        return None
    return array if (array := np.array(value)).dtype.kind in "biufc" else None


def _same_dtype(yours: Any, wanted: Any) -> bool:
    """A dtype also equals its name and its class."""
    dtype, other = (wanted, yours) if is_dtype(wanted) else (yours, wanted)
    if isinstance(other, str) and str(dtype) == other:
        return True
    return (is_dtype(other) or isinstance(other, str | type)) and bool(dtype == other)


def _text(yours: str, wanted: str, name: str) -> None:
    yours, wanted = (unicodedata.normalize("NFC", text) for text in (yours, wanted))
    if yours == wanted:
        return
    close = len({re.sub(r"[\s,;:!?'\"]|\.(?!\d)", "", text.casefold()) for text in (yours, wanted)}) == 1
    first = next((n for n, pair in enumerate(zip(yours, wanted, strict=False)) if pair[0] != pair[1]), len(wanted))
    start = max(min(first, len(yours)) - 60, 0)
    mine, theirs = (shown("…" * bool(start) + text[start:]) for text in (yours, wanted))
    note = "\nOnly capitals, spaces or punctuation differ." * close
    raise Wrong(f"{name} is {mine}, and should be {theirs}.{note}", known.SPELLING if close else None)


def _other_length(yours: Any, wanted: Any, name: str) -> Wrong:
    return Wrong(f"{name} has {len(yours)} entries, and should have {len(wanted)}.", WRONG_SHAPE)


def _other_kind(yours: Any, wanted: Any, name: str) -> Wrong:
    if callable(yours):
        return Wrong(f"{name} is a function, and should be {kind(wanted)}.", known.NOT_CALLED)
    mine = f"the text {shown(yours)}" if isinstance(yours, str) else shown(yours) if is_number(yours) else kind(yours)
    return Wrong(f"{name} is {mine}, and should be {kind(wanted)}.", known.WRONG_KIND)
