"""What else a test may ask of a plot that shows its data: that it shows no other, and the order of its bars."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mercer_checks.everyday import places
from mercer_checks.everyday.artists import Panel, drawn
from mercer_checks.everyday.geometry import finite
from mercer_checks.everyday.numeric import Array
from mercer_checks.everyday.ordering import go_one_way
from mercer_checks.everyday.tables import sort_key

_RIVALS = {
    "line": ("line", "steps"),
    "step": ("line", "steps"),
    "scatter": ("scatter", "marked line"),
    "bar": ("bar", "barh"),
    "histogram": ("bar", "barh", "outline", "steps"),
}


def is_alone(panel: Panel, kind: str, shows: Callable[[Panel], bool]) -> bool:
    """Whether it has no other data of that kind. Marks to read the data by are none."""
    rivals = [(each, np.asarray(data, dtype=float)) for each, data in panel["series"] if each in _RIVALS[kind]]

    def is_shown_by(each: str, *parts: Array) -> bool:
        return shows({**panel, "series": [(each, np.concatenate(parts))]})

    if len(rivals) < 2 and not drawn(panel, "class"):
        return True
    if kind == "scatter":
        groups = [data for _, data in rivals]
        large = [each for each in groups if len(each) > 1]
        return is_shown_by(kind, *groups) or (0 < len(large) < len(groups) and is_shown_by(kind, *large))
    if kind == "bar":  # one may be drawn again, to stand out
        ways = (each for each in _RIVALS[kind] if drawn(panel, each))
        return any(is_shown_by(each, np.unique(np.concatenate(drawn(panel, each)), axis=0)) for each in ways)
    # If no one series shows the data, it is in pieces or classes that are all needed.
    own = next((data for each, data in rivals if is_shown_by(each, data)), None)
    return own is None or all(_adds_nothing(data, own, has_dates=panel["xholds"] == "dates") for _, data in rivals)


def _adds_nothing(series: Array, own: Array, *, has_dates: bool) -> bool:
    """Whether it is a part of the data again, or a straight line such as a mean or a diagonal."""
    series, own = finite(series), finite(own)
    if set(map(tuple, series)) <= set(map(tuple, own)):
        return True
    if has_dates and np.array_equal(series[:, 1], own[:, 1]):  # periods are there at their first days, and their last
        return True
    x, y = series.T[:2]
    is_straight = not np.ptp(x) or not np.ptp(y) or np.array_equal(x, y) or (len(x) == 2 and len(own) > 2)
    return series.shape[1] == 2 and bool(is_straight)


def are_ranked(labels: Any, heights: Any) -> bool:
    """Whether their order may be the exercise. Labels rise by themselves, and any two bars are sorted."""
    keys = [sort_key(label) for label in labels]
    return len(keys) > 2 and keys != sorted(keys) and _is_sorted(heights)


def _is_sorted(heights: Any) -> bool:
    return go_one_way(np.diff(np.asarray(heights, dtype=float)))


def bars_are_in_order(panel: Panel, labels: Any, heights: Any) -> bool:
    """From left to right; or, if they lie on their sides, up or down. If sorted by height, ties come in any order."""
    ranks = np.asarray(heights, dtype=float) if _is_sorted(heights) else np.arange(len(heights))
    for kind, axis, directions in (("bar", "x", [-1 if panel["x is inverted"] else 1]), ("barh", "y", [1, -1])):
        for way in places.ways(labels, panel, axis)[:1] if drawn(panel, kind) else ():
            if any(np.allclose(ranks[np.argsort(way.places)[::each]], ranks, rtol=1e-9, atol=0) for each in directions):
                return True
    return False
