"""Expected values that a visible test can check without showing them."""

import datetime
import functools
import hashlib
import itertools
import json
import re
import secrets
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from mercer_checks.checking import Unreadable
from mercer_checks.everyday import tables
from mercer_checks.everyday.numeric import NOISE, Tolerance, noise_in
from mercer_checks.everyday.ordering import may_be_sorted
from mercer_checks.everyday.plain import as_moment, is_dtype, is_missing, is_span, is_table, kind, plain
from mercer_checks.everyday.residues import SMALL
from mercer_checks.everyday.rounding import NO_NUDGE, NUDGES, nudge_of, rounded

_FORM = re.compile(rf"1:([fd]-?\d+|x)s?u?:[0-9a-f]{{8}}(:[0-9a-f]{{16}}[{NUDGES}]*)+")
_ROUNDS = 20_000
_MOST_ENTRIES = 20_000
_MOST_NUDGES = 2000  # each is a letter to paste


@dataclass(frozen=True)
class Sealed:
    """What `seal` gives: a salted digest of a value, and how its numbers were rounded."""

    code: str

    def __post_init__(self) -> None:
        if not _FORM.fullmatch(self.code):
            raise ValueError(f"{self.code!r} is not a seal of this version of Mercer. Paste all that seal() gave.")

    def __repr__(self) -> str:
        return f'everyday.Sealed("{self.code}")'

    @property
    def tolerance(self) -> Tolerance:
        how = self.code.split(":")[1].rstrip("su")
        return Tolerance() if how == "x" else Tolerance(**{"figures" if how[0] == "f" else "decimals": int(how[1:])})

    def holds(self, value: Any) -> bool:
        _, how, salt, *entries = self.code.split(":")
        value = plain(value)
        if _size(value) > 2 * _MOST_ENTRIES:  # keys may be a column of their own
            return False
        unordered = how.endswith("u")
        forms = _forms(value, unordered=unordered)
        if is_table(value) or isinstance(value, np.ndarray):
            # A Series for a list, or an array of one for a number.
            forms += [(tables.entries(value) if is_table(value) else value).squeeze()]
            forms += [tables.as_series(value)] if is_table(value) and value.ndim == 2 else []
        elif isinstance(value, list) and len(value) == 1:
            forms += value
        elif isinstance(value, float) and abs(value) < NOISE:
            forms += [0]
        forms += [_with_sets(value)] if isinstance(value, list | dict) and "s" in how else []
        may_be_rows = not is_table(value) or bool(_renumbered(value))
        tried: dict[str, str] = {}
        largest = _largest(value) if self.tolerance.figures else 0
        for entry, form in itertools.product(entries, forms):
            # It may be near the sealed value, or round as that does.
            for nudges, beside in dict.fromkeys([(entry[16:], largest), ("", 0)]):
                data = _canonical(form, _rounding(self.tolerance, nudges, beside), unordered=unordered)
                is_list = may_be_rows and isinstance(data, list) and data[0] == "list"
                for text in map(json.dumps, [data, *[["rows", data]] * is_list]):
                    tried[text] = tried.get(text) or _digest(text, salt)
                    if tried[text] == entry[:16]:
                        return True
        return False


def seal(value: Any, *, figures: int | None = None, decimals: int | None = None, ordered: bool | None = None) -> Sealed:
    """Run this once, and paste its result into the test. Numbers that are not whole need figures or decimals."""
    tolerance, value = Tolerance(figures=figures, decimals=decimals), plain(value)
    unordered, salt = ordered is False or isinstance(value, set), secrets.token_hex(4)
    is_sorted = is_table(value) and not unordered and may_be_sorted(value, numbered=value.ndim == 2)
    if is_sorted or (ordered and (is_table(value) or isinstance(value, dict))):
        raise ValueError(
            "a seal does not hold a table's order. Give ordered=False, and if the order matters, "
            "also seal the column that it is sorted by, as a list"
        )
    if _size(value) > _MOST_ENTRIES:
        raise ValueError(f"seal a summary or some rows: a seal takes {_MOST_ENTRIES:,} entries")
    if is_missing(value):
        raise ValueError("a missing value cannot be sealed: an answer that was left blank would pass")
    has_sets = _has_sets(value)
    if has_sets and not _are_all_sets(value):
        raise ValueError("seal the sets by themselves: beside lists, or deeper down, their order would count")
    forms = [(each, False) for each in _forms(value, unordered=unordered)]
    if is_table(value) and tables.has_row_numbers(value) and not forms[1:]:  # a Series after a filter or a sort
        forms.append((list(value), True))
    try:
        largest = _largest(value)
    except Unreadable as error:
        raise ValueError(f"the value {error}") from None
    if figures and (tiny := [each for each in _numbers(value) if _is_tiny(each, largest)]):
        raise ValueError(
            f"{tiny[0]:g} may be what rounding left of a 0. Give decimals, or seal it by itself if it is meant"
        )
    entries = set()
    for form, are_rows in forms:
        data = _canonical(form, _rounding(tolerance), unordered=unordered)
        if '["inexact"]' in (text := json.dumps(["rows", data] if are_rows else data)):
            raise ValueError("say to how many figures or decimals the numbers must be right")
        nudges = "".join(nudge_of(each, tolerance) for each in _numbers(form, unordered=unordered)).rstrip(NO_NUDGE)
        if len(nudges) > _MOST_NUDGES:
            raise ValueError(f"seal a summary or some rows: a seal takes {_MOST_NUDGES:,} numbers that need rounding")
        entries.add(_digest(text, salt) + nudges)
    how = "x" if tolerance.is_default else f"f{figures}" if figures else f"d{decimals}"
    return Sealed(":".join(["1", how + "s" * has_sets + "u" * unordered, salt, *sorted(entries)]))


def _rounding(tolerance: Tolerance, nudges: str = "", largest: float = 0) -> Callable[[Any], Any]:
    """Rounds the numbers of one value, in turn. Significant figures would keep what rounding left of a 0."""
    each = iter(nudges)

    def rounding(number: Any) -> Any:
        return rounded(0 if _is_tiny(number, largest) else number, tolerance, next(each, NO_NUDGE))

    return rounding


def _is_tiny(number: Any, largest: float) -> bool:
    return bool(0 < abs(number) <= min(noise_in(number) * largest, SMALL))


def _numbers(value: Any, *, unordered: bool = False) -> list[Any]:
    numbers: list[Any] = []
    _canonical(value, numbers.append, unordered=unordered)
    return numbers


def _largest(value: Any) -> float:
    return float(max((abs(each) for each in _numbers(value) if abs(each) < 1e300), default=0))


def _size(value: Any) -> int:
    if is_table(value) or isinstance(value, np.ndarray):
        return int(value.size)
    return len(value) if isinstance(value, list | set | dict) else 1


def _items(value: Any) -> list[Any]:
    return [plain(item) for item in (value.values() if isinstance(value, dict) else value)]


def _has_sets(value: Any) -> bool:
    return isinstance(value, list | dict) and any(isinstance(item, set) or _has_sets(item) for item in _items(value))


def _are_all_sets(value: Any) -> bool:
    return not any(isinstance(item, list | dict | np.ndarray) or is_table(item) for item in _items(value))


def _with_sets(value: Any) -> Any:
    """An array or a list may stand for each set in a list or a dict."""
    items = _items(value)
    for place, item in enumerate(items):
        with suppress(TypeError):
            if isinstance(item, list | np.ndarray) and len(set(item)) == len(item):
                items[place] = set(item)
    return dict(zip(value, items, strict=True)) if isinstance(value, dict) else items


def _forms(value: Any, *, unordered: bool) -> list[Any]:
    """The value, and the tables that say the same."""
    forms = [value]
    if is_table(value) and (periodic := tables.by_periods(value)) is not None:
        forms.append(periodic)
    if is_table(value) and value.ndim == 2:
        if value.columns.nlevels > 1 and value.columns.get_level_values(0).nunique() == 1:
            forms.append(value.droplevel(0, axis=1))
        keys = list(value.index.names)
        if len({None, *keys, *value.columns}) == 1 + len(keys) + value.shape[1]:  # it has named keys
            forms.append(value.reset_index())
    return [each for form in forms for each in (form, *_renumbered(form, unordered=unordered))]


def _renumbered(value: Any, *, unordered: bool = False) -> list[Any]:
    """Row numbers are only positions: a DataFrame's after a filter, and those of a Series that start at 0."""
    if not (is_table(value) and tables.has_row_numbers(value)):
        return []
    if value.ndim == 2:
        return [value.to_dict("records") if unordered else value.reset_index(drop=True)]
    return [list(value)] if list(value.index) == list(range(len(value))) else []


def _digest(text: str, salt: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", text.encode(), salt.encode(), _ROUNDS, 8).hex()


def _canonical(value: Any, rounding: Callable[[Any], Any], *, unordered: bool = False, depth: int = 0) -> Any:
    """JSON data that is the same for all values that count as equal, whose numbers are rounded in the same order.

    Changing it would break every pasted seal.
    """

    def inner(item: Any, how: Callable[[Any], Any] = rounding) -> Any:
        return _canonical(item, how, depth=depth + 1)

    value = as_moment(plain(value))
    if depth > 30:
        raise Unreadable("is nested too deeply to check.")
    if is_table(value) or isinstance(value, dict):
        of_keys = functools.partial(rounded, tolerance=Tolerance(figures=12))
        pairs = [(inner(key, of_keys), item) for key, item in value.items()]
        pairs.sort(key=lambda pair: (json.dumps(pair[0]), tables.sort_key(pair[1])))
        return ["labelled", sorted(([key, inner(item)] for key, item in pairs), key=json.dumps)]
    if isinstance(value, list | set | np.ndarray):
        if unordered or isinstance(value, set):
            return ["list", sorted(map(inner, sorted(value, key=tables.sort_key)), key=json.dumps)]
        return ["list", [inner(item) for item in value]]
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    if isinstance(value, datetime.datetime):
        return ["time", value.isoformat()]
    if isinstance(value, datetime.timedelta):
        return ["duration", value // datetime.timedelta(microseconds=1)]
    if isinstance(value, complex):
        if abs(value.imag) > NOISE * max(abs(value.real), 1):
            raise Unreadable("holds a complex number, where real ones belong.")
        return inner(value.real)
    if is_span(value):
        is_interval = hasattr(value, "closed")
        return ["span", *([inner(value.left), inner(value.right), value.closed] if is_interval else [str(value)])]
    if is_dtype(value):
        return str(value)
    if is_missing(value):
        return None
    if not isinstance(value, int | float | np.float32):
        raise Unreadable(f"holds {kind(value)}, where plain data belongs.")
    return rounding(value)
