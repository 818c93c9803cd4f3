"""A plot, by the data that it shows and by its labels. Colours, sizes and the library that drew it do not count."""

import functools
import itertools
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mercer_checks.answers import refuse_blank, refuse_stub
from mercer_checks.calls import beside
from mercer_checks.checking import CALLING_SECONDS, CannotTell, Unreadable, Wrong, check, claiming
from mercer_checks.everyday import artists, geometry, places
from mercer_checks.everyday import misconceptions as known
from mercer_checks.everyday.arrangement import are_ranked, bars_are_in_order, is_alone
from mercer_checks.everyday.artists import Panel, drawn
from mercer_checks.everyday.geometry import Miss, View
from mercer_checks.everyday.histograms import histogram_misses
from mercer_checks.everyday.labels import Label, label_faults
from mercer_checks.everyday.numeric import Array
from mercer_checks.everyday.plain import is_number, plain, shown
from mercer_checks.everyday.plain import kind as kind_of
from mercer_checks.verdict import Verdict, passed

_KINDS = {
    "line": "a line",
    "step": "steps",
    "scatter": "points",
    "bar": "bars",
    "histogram": "a histogram",
    "image": "an image",
}
_AS_TEXT = "Its numbers or dates are drawn as text, so their places do not show their sizes. Convert them first."
_MOST_SEGMENTS = 50


@check(CALLING_SECONDS)
def check_plot(
    plot: object,
    kind: str = "",
    x: Any = None,
    y: Any = None,
    *,
    name: str = "the plot",
    claim: str = "",
    xlabel: Label = False,
    ylabel: Label = False,
    title: Label = False,
    legend: Label = False,
    xscale: str = "",
    yscale: str = "",
    alone: bool | None = None,
    ordered: bool | None = None,
    rtol: float = 1e-3,
) -> Verdict:
    """One pair of axes shows this data as this kind of plot, and has these labels.

    For a line, y may be a function, and x the two ends between which it must be drawn. A histogram has only x, and an
    image only its matrix. Data must be right to `rtol` of its range. `alone` says whether other series of that kind
    are forbidden, and `ordered` whether the order of bars counts.
    """
    if (kind not in _KINDS or x is None or (y is None) != (kind in ("histogram", "image"))) and (kind or x is not None):
        raise ValueError(f"give one of {', '.join(_KINDS)}; then x and y, or for the last two only the data")
    if (alone and kind in ("", "image")) or (ordered and kind != "bar"):
        raise ValueError("ordered is for bars, and alone for lines, steps, points, bars and histograms")
    shows = functools.partial(_has_the_data, kind=kind, x=x, y=y, rtol=rtol) if kind not in ("", "image") else None
    refuse_blank(plot)
    panels, error = beside(artists.read, plot)
    refuse_stub(error)
    if panels is None and not error:
        raise Unreadable(f"must be a figure, its axes or a function that draws, but it is {kind_of(plain(plot))}.")
    with claiming(claim or f"{name} shows the right data") as claim:
        if error:
            raise Wrong(f"It raised {error}")
        if not (panels := [panel for panel in panels or () if panel["series"]]):
            raise Wrong("Nothing is drawn on it.", known.EMPTY_PLOT)
        panels = _showing(panels, kind, x, y, rtol) if kind else panels
        if not (panels := [panel for panel in panels if panel["in view"]]):
            raise Wrong("The data lies outside the limits of its axes, so none of it can be seen.")
        # A test that asks for a legend expects several series.
        allows_more = bool(legend) if alone is None else not alone
        uncrowded = [panel for panel in panels if allows_more or not shows or is_alone(panel, kind, shows)]
        if alone and not uncrowded:
            raise Wrong("It shows the right data, but also other data that was not asked for.")
        panels = uncrowded or panels
        order_counts = kind == "bar" and (are_ranked(x, y) if ordered is None else ordered)
        in_order = [panel for panel in panels if not order_counts or bars_are_in_order(panel, x, y)]
        if ordered and not in_order:
            raise Wrong("Its bars are right, but not their order.", known.WRONG_ORDER)
        panels = in_order or panels
    labels = {"xlabel": xlabel, "ylabel": ylabel, "title": title, "legend": legend}
    with claiming(f"{name} is labelled as asked") as labelled:
        faults = [next(label_faults(panel, labels, {"x": xscale, "y": yscale}, shows), None) for panel in panels]
        if None not in faults and faults[0]:
            raise next((fault for fault in faults if isinstance(fault, CannotTell)), faults[0])
    if not uncrowded:
        raise CannotTell("It shows the right data, but also other data. The test must give alone=True or False.")
    if not in_order:
        raise CannotTell("Its bars are right, but not in the test's order. The test must give ordered=True or False.")
    asked = any((*labels.values(), xscale, yscale))
    return passed(claim + ", and is labelled as asked" * asked if kind else labelled, "tested")


def _has_the_data(panel: Panel, kind: str, x: Any, y: Any, rtol: float) -> bool:
    """Whether these series are the ones that showed it. Where a line and points both do, a legend may name either."""
    if kind == "histogram":  # a class alone does not make up the whole
        return any(miss is None or miss.in_doubt for miss in histogram_misses(panel, x))
    kinds = ("line", "scatter") if kind in ("line", "scatter") and not callable(y) else (kind,)
    return any(None in _misses(panel, each, x, y, rtol) or _is_rounded(panel, each, x, y, rtol) for each in kinds)


def _showing(panels: list[Panel], kind: str, x: Any, y: Any, rtol: float) -> list[Panel]:
    """The panels that show the data. If none does, raises what is wrong with the nearest."""

    def misses(kind: str, x: Any, y: Any) -> list[tuple[Miss | None, Panel]]:
        return [(miss, panel) for panel in panels for miss in _misses(panel, kind, x, y, rtol)]

    def showing(kind: str, x: Any, y: Any) -> list[Panel]:
        return [panel for miss, panel in misses(kind, x, y) if miss is None]

    found = misses(kind, x, y)
    if right := [panel for miss, panel in found if miss is None]:
        return right
    if right := [panel for panel in panels if _is_rounded(panel, kind, x, y, rtol)]:
        return right
    nearest = min((miss for miss, _ in found if miss), key=lambda miss: miss.share, default=None)
    if nearest and nearest.in_doubt:
        raise CannotTell(nearest.detail)
    if kind == "scatter" and showing("joined points", x, y):
        raise CannotTell("The points are right, but a line runs to and fro between them, which may not be wanted.")
    if kind == "image" and np.ndim(x) == 2 and showing(kind, np.transpose(x), y):
        raise Wrong("Its rows should be its columns.", known.TRANSPOSED)
    if kind == "image" and showing(kind, np.flipud(x), y):
        raise CannotTell("Its rows are in reverse order, which may be meant, to put the first at the other end.")
    if y is not None and not callable(y):
        if nearest and nearest.detail == _AS_TEXT:
            raise Wrong(_AS_TEXT)
        if kind != "bar" and showing(kind, y, x):
            raise Wrong("It has x on the y-axis, and y on the x-axis.", known.AXES_SWAPPED)
        if kind == "line" and showing("vertices", x, y):
            raise Wrong("The points are right, but the line joins them in another order.", known.UNSORTED_LINE)
        for other in ("step", "line", "scatter", "bar"):
            if showing(other, x, y):
                raise Wrong(f"It shows the data as {_KINDS[other]}, not as {_KINDS[kind]}.", known.WRONG_PLOT)
        if any(showing(kind, *data) for data in _logarithms(panels, x, y)):
            raise CannotTell("It shows logarithms of the data, and says so. A log scale would show the data itself.")
        if any(_under_other_names(each, x, y) for each in panels):
            raise CannotTell("It shows the right values, but the check cannot match its tick labels to the test's.")
    kinds = {each for panel in panels for each, _ in panel["series"]}
    could_be_it = {
        "band",
        *{"bar": ["segment", "outline"], "step": ["outline"], "histogram": ["segment"]}.get(kind, ()),
    }
    if "other" in kinds or (not found and kinds & could_be_it):
        raise CannotTell("The data was not found, but part of the plot is drawn in a way that the check cannot read.")
    if not nearest:
        raise Wrong(f"It should show {_KINDS[kind]}, and shows none that could be the data.", known.WRONG_PLOT)
    raise Wrong(nearest.detail)


def _is_rounded(panel: Panel, kind: str, x: Any, y: Any, rtol: float) -> bool:
    """Values are often rounded to be written on a plot. That does no harm while it can hardly be seen on these axes."""
    values = x if kind == "image" else y
    if (numbers := np.asarray(values)).dtype.kind != "f" or not len(numbers := numbers[np.isfinite(numbers)]):
        return False
    spread = np.ptp(np.append(numbers, [0] * (kind == "bar")))
    if kind != "image":
        axis = "x" if kind == "bar" and drawn(panel, "barh") else "y"
        spread = min(spread, panel[f"{axis}span"])
        if panel[f"{axis}scale"] == "log" and len(positive := numbers[numbers > 0]):
            spread = positive.min() * np.ptp(np.log(positive))  # the smallest moves most
    first = -math.floor(math.log10(20 * rtol * spread or 1e-15))
    roundings = (np.round(values, decimals) for decimals in range(max(first, 0), first + 3))
    return any(None in _misses(panel, kind, *((each, y) if kind == "image" else (x, each)), rtol) for each in roundings)


def _logarithms(panels: list[Panel], x: Any, y: Any) -> Iterator[tuple[Any, Any]]:
    """The data with logarithms along each axis whose label names them."""
    said = [any(re.search(r"(?i)(?<![a-z])(log|ln)", panel[f"{axis}label"]) for panel in panels) for axis in "xy"]
    for log in (np.log10, np.log, np.log2) if any(said) else ():
        across, up = (
            log(np.asarray(values)) if is_log and np.asarray(values).dtype.kind in "iuf" and min(values) > 0 else values
            for is_log, values in zip(said, (x, y), strict=True)
        )
        yield across, up


def _under_other_names(panel: Panel, x: Any, y: Any) -> bool:
    """Whether the values stand at ticks with names of the student's own, such as "Died" for 0 or "Jan" for a date."""
    names, heights = set(map(places.key, x)), [plain(each) for each in y]
    every_bar = [(kind, np.concatenate(some)) for kind in ("bar", "barh") if (some := drawn(panel, kind))]
    for kind, data in (*panel["series"], *every_bar):
        axis = "y" if kind == "barh" else "x"
        ticks = set(places.ticks(panel, axis))
        # A log scale writes its numbers with letters.
        own = [each for each in ticks - names if not isinstance(each, float) and "mathdefault" not in str(each)]
        comparable = kind in ("bar", "barh", "line", "scatter") and len(data) == len(heights)
        if not (comparable and (any(own) or kind in ("bar", "barh")) and not names <= ticks):
            continue
        if panel[f"{axis}holds"] == "dates" and kind != "bar" and not _in_the_same_periods(np.asarray(data), x, y):
            continue
        yours = np.sort(np.asarray(data)[:, 1])
        if all(map(is_number, heights)) and np.allclose(yours, np.sort(heights), rtol=1e-3, equal_nan=True):
            return True
    return False


def _in_the_same_periods(data: Array, x: Any, y: Any) -> bool:
    """A month may be drawn at its start or at its end, but not a whole step away."""
    for dates, heights in itertools.product(places.sized(x), places.sized(y)):
        yours, wanted = np.sort(data[np.isfinite(data[:, 1]), 0]), np.sort(dates.places[np.isfinite(heights.places)])
        if dates.say is not shown and len(yours) == len(wanted) > 1:
            return bool(np.abs(yours - wanted).max() < np.diff(wanted).max())
    return True


def _misses(panel: Panel, kind: str, x: Any, y: Any, rtol: float) -> Iterator[Miss | None]:
    """How each thing of that kind misses the data; None for one that shows it."""
    view = View(rtol, np.array([panel["xscale"], panel["yscale"]]) == "log")
    if y is not None and not callable(y) and len(x) != len(y):
        raise ValueError(f"the test's x has {len(x)} values, and its y {len(y)}")
    if kind == "image":
        yield from (geometry.image_miss(each, places.in_drawn_order(x, panel), rtol) for each in drawn(panel, "image"))
    elif kind == "histogram":
        yield from histogram_misses(panel, x)
    elif callable(y):
        curve, ends = functools.partial(_heights, y), (min(x), max(x))
        lines = [*_lines(panel, np.column_stack([ends, ends])), *map(geometry.along_treads, drawn(panel, "steps"))]
        yield from (geometry.curve_miss(line, curve, ends, view) for line in lines)
    elif kind == "bar":
        yield from _bar_misses(panel, x, y, view)
    else:
        for across, up in itertools.product(places.ways(x, panel, "x"), places.ways(y, panel, "y")):
            for miss in _path_misses(panel, kind, across, up, view._replace(names=(across.say, up.say))):
                yield Miss(0, _AS_TEXT) if miss is None and (across.distorts or up.distorts) else miss


def _path_misses(panel: Panel, kind: str, across: places.Way, up: places.Way, view: View) -> Iterator[Miss | None]:
    wanted = np.column_stack([across.places, up.places])
    if kind == "line":
        yield from (geometry.line_miss(line, wanted, view) for line in _lines(panel, wanted) + drawn(panel, "steps"))
    elif kind == "step":
        lines = drawn(panel, "line", "steps") + geometry.end_to_end(drawn(panel, "segment"))
        yield from (geometry.steps_miss(line, wanted, view) for line in lines)
    else:
        groups = drawn(panel, "line" if kind == "vertices" else "marked line")
        if kind == "scatter":
            calls = _alone_and_together(drawn(panel, "scatter"))
            groups = [*calls, *drawn(panel, "class"), *filter(_runs_one_way, groups)]
        for points in groups:
            yield geometry.points_miss(np.where([across.by_name, up.by_name], points.round(), points), wanted, view)


def _lines(panel: Panel, wanted: Array) -> list[Array]:
    whole, segments = drawn(panel, "line"), drawn(panel, "segment")
    guides = [geometry.stretched(guide, wanted) for guide in drawn(panel, "guide")]
    return [*whole, *geometry.end_to_end(whole), *geometry.end_to_end(segments), *segments[:_MOST_SEGMENTS], *guides]


def _bar_misses(panel: Panel, x: Any, y: Any, view: View) -> Iterator[Miss | None]:
    for kind, along, up in (("bar", "x", "y"), ("barh", "y", "x")):
        ticks, logs = [place for _, place in panel[f"{along}ticks"]], np.array([False, panel[f"{up}scale"] == "log"])
        for labels, heights in itertools.product(places.ways(x, panel, along), places.sized(y)):
            wanted, seen = np.column_stack([labels.places, heights.places]), View(view.rtol, logs, [labels.say])
            for bars in _alone_and_together(drawn(panel, kind)):
                yield geometry.bars_miss(bars, wanted, ticks, seen, panel[f"{up}span"])


def _runs_one_way(line: Array) -> bool:
    steps = np.diff(line[:, 0])
    return not ((steps > 0).any() and (steps < 0).any())


def _heights(curve: Callable[[Any], Any], x: Array) -> Array:
    try:
        return np.broadcast_to(np.asarray(curve(x), dtype=float), x.shape)
    except (TypeError, ValueError):  # it takes one number at a time
        return np.array([curve(float(each)) for each in x], dtype=float)


def _alone_and_together(groups: list[Array]) -> list[Array]:
    """A class may have a call of its own; and one more call, or single marks, may show something else."""
    but_one = [groups[:n] + groups[n + 1 :] for n in range(len(groups))] if 2 < len(groups) < 12 else []
    large = [each for each in groups if len(each) > 1] if len(groups) > 3 else []
    return groups + [np.concatenate(some) for some in (groups, *but_one, large) if len(some) > 1]
