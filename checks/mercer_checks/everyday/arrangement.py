"""What else a test may ask of a plot that shows its data: that it shows no other, and the order of its bars."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from mercer_checks.everyday import places
from mercer_checks.everyday.artists import Panel, drawn
from mercer_checks.everyday.geometry import finite

_RIVALS = {
    "line": ("line", "steps"),
    "step": ("line", "steps"),
    "scatter": ("scatter", "marked line"),
    "bar": ("bar", "barh"),
    "histogram": ("bar", "barh", "outline", "steps"),
}


def is_alone(panel: Panel, kind: str, shows: Callable[[Panel], bool]) -> bool:
    """Whether each series of that kind is the data, a part that it needs, or only a mark to read it by."""
    series = [(each, data) for each, data in panel["series"] if each != "class"]  # a call drew more than one colour
    rivals = [n for n, (each, data) in enumerate(series) if each in _RIVALS[kind] and len(data)]

    def is_shown_by(places: Iterable[int]) -> bool:
        return shows({**panel, "series": [series[n] for n in places]})

    def is_surplus(place: int) -> bool:
        # A line over periods is there twice: at their first days, and at their last.
        copies = [n for n in rivals if np.array_equal(_sizes(series[n]), _sizes(series[place]), equal_nan=True)]
        return not is_shown_by(copies) and is_shown_by(n for n in range(len(series)) if n not in copies)

    if len(rivals) < 2 and len(series) == len(panel["series"]):
        return True
    return is_shown_by(range(len(series))) and not any(is_surplus(n) for n in rivals if not _is_a_mark(*series[n]))


def _sizes(series: tuple[str, Any]) -> Any:
    return np.asarray(series[1])[:, 1]


def _is_a_mark(kind: str, data: Any) -> bool:
    """One point, or a straight line such as a mean or a diagonal."""
    if len(points := finite(np.asarray(data, dtype=float))) < 2:
        return True
    return kind == "line" and np.linalg.matrix_rank((points - points[0]) / (np.ptp(points, axis=0) + 1e-300), 1e-6) < 2


def bars_are_in_order(panel: Panel, labels: Any, heights: Any) -> bool:
    """From left to right; or, if they lie on their sides, up or down. Those that tie may come in any order."""
    sizes = np.asarray(heights, dtype=float)
    for kind, axis, directions in (("bar", "x", (1,)), ("barh", "y", (1, -1))):
        for way in places.ways(labels, panel, axis) if drawn(panel, kind) else ():
            if any(np.allclose(sizes[np.argsort(way.places)[::each]], sizes, 1e-9, 0, True) for each in directions):
                return True
    return False
