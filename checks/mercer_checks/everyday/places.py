"""Where a test's numbers, dates and categories may stand along an axis of a plot."""

import contextlib
import datetime
import itertools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from mercer_checks.everyday.artists import Panel, days
from mercer_checks.everyday.numeric import Array
from mercer_checks.everyday.plain import as_moment, is_number, plain, shown


class Way(NamedTuple):
    """One way in which an axis may hold the values."""

    places: Array
    say: Callable[[float], str] = shown  # names a place for a message
    by_name: bool = False  # a point beside a category's tick, as in a strip plot, belongs to it
    distorts: bool = False  # numbers that were drawn as text, in places that do not show their sizes


def key(label: Any) -> Any:
    """The same for a value and for the text of a tick that names it."""
    value = as_moment(plain(label))
    if isinstance(value, list):  # the levels of an index
        value = f"({', '.join(map(str, value))})"
    if isinstance(value, datetime.datetime | float):
        return value
    text = str(value).strip().replace("−", "-")
    readers: list[Callable[[str], Any]] = [float, datetime.datetime.fromisoformat]
    for read in readers if any(map(str.isdigit, text)) else ():
        with contextlib.suppress(ValueError):
            return read(text)
    return text.casefold()


def ticks(panel: Panel, axis: str) -> dict[Any, list[float]]:
    """The places of the ticks that bear each label."""
    named: dict[Any, list[float]] = {}
    for text, place in panel[f"{axis}ticks"]:
        named.setdefault(key(text), []).append(place)
    return named


def sized(values: Iterable[Any]) -> list[Way]:
    """At their own size, if they have one."""
    if isinstance(dtype := getattr(values, "dtype", None), np.dtype) and dtype.kind in "iuf":
        return [Way(np.ma.filled(np.ma.asarray(values, dtype=float), np.nan))]
    if isinstance(dtype, np.dtype) and dtype.kind == "M" and not np.isnat(np.asarray(values)).any():
        return [Way(days(values), _date)]
    items = [plain(value) for value in values]
    if all(is_number(item) or item is None for item in items):
        return [Way(np.array(items, dtype=float))]
    moments = [getattr(item, "start_time", key(item)) for item in items]  # a period of pandas's has a start
    return [Way(days(moments), _date)] if all(isinstance(item, datetime.date) for item in moments) else []


def ways(values: Iterable[Any], panel: Panel, axis: str) -> list[Way]:
    """At their own size, or at the ticks that name them."""
    named, holds_text = ticks(panel, axis), panel[f"{axis}holds"] == "text"
    if (own := sized(values)) and any(key(item) not in named for item in values):
        return own
    items = list(values)
    turns = {text: itertools.cycle(places) for text, places in named.items()}  # pandas repeats a repeated label
    found = [next(turns[text]) if (text := key(item)) in turns else None for item in items]
    if all(place is None for place in found):
        return []
    nowhere = itertools.count(max(map(max, named.values()), default=0) + 1)
    places = np.array([next(nowhere) if place is None else place for place in found], dtype=float)
    names = dict(zip(places, items, strict=True))

    def say(place: float) -> str:
        return shown(names.get(place, place))

    distorts = bool(own) and holds_text and _distorts(places, own[0].places, axis)
    return [Way(places, say, holds_text or not own, distorts), *(() if holds_text else own)]


def _distorts(places: Array, sizes: Array, axis: str) -> bool:
    """Across, settings such as 0.1, 1 and 10 may stand evenly, if they are in order."""
    sizes, first = np.unique(sizes, return_index=True)
    steps = np.diff(places[first]) / np.diff(sizes)
    if len(steps) < 2 or np.allclose(steps, steps[0], rtol=0.15, atol=0):  # months differ a little in length
        return False
    return axis == "y" or not ((steps > 0).all() or (steps < 0).all())


def _date(place: float) -> str:
    if not abs(place) < 1e6:
        return shown(place)
    return str(np.datetime64(round(place * 86_400), "s")).replace("T", " ").removesuffix(" 00:00:00")


def in_drawn_order(matrix: Any, panel: Panel) -> Array:
    """A table's rows and columns go where the ticks name them."""
    values = np.asarray(matrix, dtype=float)
    for side, (axis, part) in enumerate((("y", "index"), ("x", "columns")) if hasattr(matrix, "columns") else ()):
        named, keys = ticks(panel, axis), [key(label) for label in getattr(matrix, part)]
        if len(set(keys)) == len(keys) and all(each in named for each in keys):
            values = values.take(np.argsort([named[each][0] for each in keys]), axis=side)
    return values
