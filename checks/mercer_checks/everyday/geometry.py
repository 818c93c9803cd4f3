"""How drawn points, lines and bars miss the data that they should show."""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mercer_checks.everyday.numeric import Array
from mercer_checks.everyday.plain import apart, shown

_FEWEST_ON_A_CURVE = 10


class Miss(NamedTuple):
    share: float  # of the data that is wrong, so that the nearest of several things drawn can be reported
    detail: str
    in_doubt: bool = False  # it may have been meant


class View(NamedTuple):
    """How a pair of axes shows data, and how near it must be."""

    rtol: float
    logs: Array  # whether each axis has a log scale
    names: Sequence[Callable[[float], str]] = (shown, shown)  # of a place along each


def _finite(points: Array) -> Array:
    kept: Array = points[np.isfinite(points).all(axis=1)]
    return kept


def _spread(points: Array) -> Array:
    """The range along each axis."""
    if not len(points):
        raise ValueError("the test's data has no finite point")
    spread, size = np.ptp(points, axis=0), np.abs(points).max(axis=0)
    return np.where(spread > 1e-9 * size, spread, np.where(size > 0, size, 1.0))


def _as_seen(drawn: Array, wanted: Array, view: View) -> tuple[Array, Array, Callable[[Array], str]]:
    """The points as far apart as they look, which on a log scale is by their ratios; and a way to name one."""
    logs = view.logs & (_finite(wanted) > 0).all(axis=0)

    def at(point: Array) -> str:
        return "({}, {})".format(*map(operator.call, view.names, np.where(logs, np.exp(point), point)))

    return _finite(np.where(logs, np.log(drawn), drawn)), _finite(np.where(logs, np.log(wanted), wanted)), at


def points_miss(drawn: Array, wanted: Array, view: View) -> Miss | None:
    from scipy.spatial import KDTree

    drawn, wanted, at = _as_seen(drawn, wanted, view)
    scale, rtol = _spread(wanted), view.rtol
    lacking = KDTree(drawn / scale).query(wanted / scale)[0] > rtol
    surplus = KDTree(wanted / scale).query(drawn / scale)[0] > rtol
    lines = [f"It has {len(drawn)} points, and should have {len(wanted)}."] * (len(drawn) != len(wanted))
    if lacking.any():
        lines.append(f"There is no point at {at(wanted[lacking][0])}.")
    if surplus.any():
        lines.append(f"There should be none at {at(drawn[surplus][0])}.")
    share = lacking.mean() + surplus.mean() + abs(len(drawn) - len(wanted)) / max(len(drawn), len(wanted))
    return Miss(share, "\n".join(lines)) if lacking.any() or surplus.any() else None


def line_miss(drawn: Array, wanted: Array, view: View) -> Miss | None:
    """Two lines are the same if each lies along the other, however many points make them."""
    drawn, wanted, at = _as_seen(drawn, wanted, view)
    scale, rtol = _spread(wanted), view.rtol
    if not len(drawn):
        return Miss(2, "The line has no finite point.")
    if drawn.shape == wanted.shape and (np.abs(drawn - wanted) <= rtol * scale).all():
        return None
    for points, line, says in ((wanted, drawn, "does not pass"), (drawn, wanted, "should not pass")):
        points = np.concatenate([points, (points[1:] + points[:-1]) / 2])
        # A few points first: most wrong lines are wrong all along.
        for stride in dict.fromkeys((1 + len(points) // 100, 1 + len(points) * len(line) // 20_000_000)):
            off = np.array([_distance(point / scale, line / scale) > rtol for point in points[::stride]])
            if off.any():
                return Miss(off.mean(), f"The line {says} through {at(points[::stride][off][0])}.")
    return None


def steps_miss(drawn: Array, wanted: Array, view: View) -> Miss | None:
    """Level runs and upright jumps through the points. A jump may come anywhere between two of them."""
    drawn, wanted, at = _as_seen(drawn, wanted, view)
    scale, rtol = _spread(wanted), view.rtol
    if not len(drawn):
        return Miss(2, "The line has no finite point.")
    path, stride = drawn / scale, 1 + len(wanted) * len(drawn) // 10_000_000
    off = np.array([_distance(point / scale, path) > rtol for point in wanted[::stride]])
    if off.any():
        return Miss(off.mean(), f"The line does not pass through {at(wanted[::stride][off][0])}.")
    wanted = wanted[::-1] if wanted[0, 0] > wanted[-1, 0] else wanted
    x, y = wanted[np.argsort(wanted[:, 0], kind="stable")].T
    for start, end in itertools.pairwise(drawn):
        middle, moves = (start + end) / 2, np.abs(end - start) > rtol * scale
        after = int(np.searchsorted(x, middle[0]))
        is_astray = 0 < after < len(x) and np.abs(y[after - 1 : after + 1] - middle[1]).min() > rtol * scale[1]
        if moves[0] and (moves[1] or is_astray):
            return Miss(0.5, f"The line should not pass through {at(middle)}.")
    return None


def along_treads(corners: Array) -> Array:
    """Points on the level runs of a line in steps. A function that jumps has only one of the two corners."""
    starts, ends = corners[:-1], corners[1:]
    runs, shares = starts[:, 0] != ends[:, 0], np.linspace(0.001, 0.999, _FEWEST_ON_A_CURVE)[:, None]
    points: Array = (starts[runs, None] + shares * (ends - starts)[runs, None]).reshape(-1, 2)
    return points


def stretched(guide: Array, wanted: Array) -> Array:
    """The part of an endless line, through two points, that lies beside the data."""
    wanted = _finite(wanted)
    step = guide[1] - guide[0]
    axis = 0 if step[0] and np.ptp(wanted[:, 0]) else 1
    places = np.linspace(wanted[:, axis].min(), wanted[:, axis].max(), 101)
    points: Array = guide[0] + ((places - guide[0, axis]) / step[axis])[:, None] * step
    return points


def end_to_end(lines: list[Array]) -> list[Array]:
    """A line may be drawn piece by piece, as a function with cases is."""
    pieces = [line if line[0, 0] <= line[-1, 0] else line[::-1] for line in map(_finite, lines) if len(line)]
    pieces.sort(key=lambda line: line[0, 0])
    follow = all(one[-1, 0] <= other[0, 0] for one, other in itertools.pairwise(pieces))
    return [np.concatenate(pieces)] if len(pieces) > 1 and follow else []


def _distance(point: Array, line: Array) -> float:
    starts, steps = (line[:-1], np.diff(line, axis=0)) if len(line) > 1 else (line, np.zeros((1, 2)))
    along = np.clip(((point - starts) * steps).sum(axis=1) / np.maximum((steps**2).sum(axis=1), 1e-300), 0, 1)
    return float(np.hypot(*(starts + along[:, None] * steps - point).T).min())


def curve_miss(drawn: Array, curve: Callable[[Array], Array], ends: tuple[float, float], view: View) -> Miss | None:
    """The student chooses where to evaluate the function."""
    drawn, (low, high), (rtol, logs, _) = _finite(drawn), ends, view
    grid = np.linspace(low, high, 101)
    height = _spread(_finite(np.column_stack([grid, curve(grid)])))[1]
    if not len(drawn):
        return Miss(2, "The line has no finite point.")
    x, y = drawn.T
    wanted = curve(x)
    off = np.abs(y - wanted) > rtol * height
    if logs[1] and (wanted > 0).all():
        off = ~(np.abs(np.log(y / wanted)) <= rtol * max(np.ptp(np.log(wanted)), 1))
    if off.any():
        first = int(np.argmax(off))
        return Miss(
            off.mean(),
            "At x = {} the line is at {}, and should be at {}.".format(
                shown(x[first]), *apart(y[first], wanted[first])
            ),
        )
    scaled = np.log if logs[0] and low > 0 and x.min() > 0 else np.asarray
    shares = (scaled(x) - scaled(low)) / (scaled(high) - scaled(low))
    strides = np.abs(np.diff(shares))
    slack = max(0.02, min(1.001 * strides.max(initial=0), 0.1))  # np.arange(0, 10) stops a step short of its end
    if shares.min() > slack or shares.max() < 1 - slack:
        return Miss(0, f"The line runs from x = {shown(x.min())} to {shown(x.max())}, not from {low:g} to {high:g}.")
    middles = (drawn[1:] + drawn[:-1]) / 2
    gaps = np.abs(middles[:, 1] - curve(middles[:, 0])) > 0.1 * height
    jumbled = (np.diff(x) > 0).any() and (np.diff(x) < 0).any()
    leaps = gaps & (strides > 0.25) & (low < middles[:, 0]) & (middles[:, 0] < high)
    if leaps.any() or (gaps.any() and (jumbled or len(x) < _FEWEST_ON_A_CURVE)):
        return Miss(
            0, f"Its points are on the curve, but are {'joined out of order' if jumbled else 'too few to show it'}."
        )
    return None


def bars_miss(bars: Array, wanted: Array, ticks: Sequence[float], view: View, span: float) -> Miss | None:
    """Bars of several groups stand side by side, so a bar belongs to the nearest place. Their axis shows `span`."""
    bars, wanted_places = _finite(bars), np.unique(wanted[:, 0])
    places = np.unique([*wanted_places, *(ticks if set(wanted_places) <= set(ticks) else ())])
    reach = np.diff(places).min() / 2 if len(places) > 1 else 0.5
    sizes = np.abs(wanted[:, 1])
    allowed = view.rtol * (sizes if view.logs[1] else np.full(len(sizes), min(np.nanmax(sizes), span)))
    faults, used = [], np.zeros(len(bars), dtype=bool)
    for (place, height), slack in zip(wanted, allowed, strict=True):
        here, name = np.abs(bars[:, 0] - place) <= reach * (1 + 1e-9), view.names[0](place)
        if (match := here & ~used & (np.abs(bars[:, 1] - height) <= slack)).any():
            used[np.argmax(match)] = True
        elif here.any():
            faults.append("The bar for {} is {} long, and should be {}.".format(name, *apart(bars[here][0, 1], height)))
        elif abs(height) > 0:
            faults.append(f"There is no bar for {name}.")
    if not faults and (bars[~used, 1] != 0).any():
        faults.append(f"It has {len(bars)} bars, and should have {len(wanted)}.")
    return Miss(len(faults) / len(wanted), faults[0]) if faults else None


def bars_under(outline: Array) -> Array:
    """The bars that an outline in steps encloses. One that is open stands on 0."""
    outline = _finite(outline)
    edges = np.unique(outline[:, 0])
    starts, ends, levels = outline[:-1, 0], outline[1:, 0], outline[1:, 1]
    middles, heights = (edges[1:] + edges[:-1]) / 2, []
    for middle in middles:
        crossed = levels[(starts < middle) != (ends < middle)]
        heights.append(np.ptp(crossed) if len(crossed) > 1 else crossed.sum())
    return np.column_stack([middles, heights, np.diff(edges)])


def with_gaps(bars: Array) -> list[Array]:
    """Bars that were made from counts have none where there are no values."""
    middles, heights, widths = bars[np.argsort(bars[:, 0])].T
    edges = np.column_stack([middles - widths / 2, middles + widths / 2]).ravel()
    spans, filled = np.diff(edges), np.column_stack([heights, 0 * heights]).ravel()[:-1]
    if spans.min() < -1e-9 * widths.min():  # they overlap
        return []
    return [np.column_stack([edges[:-1] + spans / 2, filled, spans])[spans > 1e-9 * widths.min()]]


def histogram_miss(bars: Array, data: Array) -> Miss | None:
    """With any bins, and as counts or in proportion to them: shares, a density, or a class's part of either."""
    data, (middles, heights, widths) = data[np.isfinite(data)], bars[np.argsort(bars[:, 0])].T
    if len(bars) < 2 or not heights.sum() > 0:
        return Miss(2, "A histogram needs at least two bars.")
    widths = widths * np.median(2 * np.diff(middles) / (widths[1:] + widths[:-1]))  # bars may be narrower than bins
    edges = np.append(middles - widths / 2, middles[-1] + widths[-1] / 2)
    blur = 1e-6 * widths.min()  # a value on an edge may have fallen to either side
    below, up_to = (np.searchsorted(np.sort(data), edges + side * blur) for side in (-1, 1))
    inside = up_to[-1] - below[0]
    wholes = np.array([heights.sum(), heights.sum() / 100, heights @ widths, heights @ widths / max(inside, 1)])
    is_scaled = np.isclose(wholes, 1).any() or not np.allclose(heights, heights.round(), rtol=0, atol=1e-12)
    proportions = [sizes * inside / sizes.sum() for sizes in (heights, heights * widths)] if is_scaled else []
    totals = (below[0] + np.cumsum(counts) for counts in (heights, *proportions))
    if inside >= 0.9 * len(data) and any(
        (total >= below[1:] - 1e-3).all() and (total <= up_to[1:] + 1e-3).all() for total in totals
    ):
        # A range may be chosen to leave outliers out. Bins that stop at one of the values were fitted to less data.
        if 0 < below[0] < up_to[0] or below[-1] < up_to[-1] < len(data):
            return Miss(0, f"Its bars are right, but leave out {len(data) - inside} of the values.", in_doubt=True)
        return None
    if inside < 0.9 * len(data):
        return Miss(
            1,
            f"Its bars run from {shown(edges[0])} to {shown(edges[-1])}, and miss {len(data) - inside} of the values.",
        )
    true = np.histogram(data, np.concatenate([[edges[0] - blur], edges[1:-1], [edges[-1] + blur]]))[0]
    counts = proportions[int(np.isclose(wholes[2], 1))] if proportions else heights
    first = int(np.argmax(~np.isclose(true, counts)))
    span = f"from {shown(edges[first])} to {shown(edges[first + 1])}"
    return Miss(0.5, f"The bar {span} is {shown(heights[first])} high, but {true[first]} of the values lie there.")


def image_miss(drawn: Array, wanted: Array, rtol: float) -> Miss | None:
    if drawn.shape != wanted.shape:
        return Miss(1, f"The image has shape {drawn.shape}, and should have shape {wanted.shape}.")
    if wanted.ndim == 2 and wanted.shape == wanted.T.shape and np.allclose(wanted, wanted.T, equal_nan=True):
        drawn = np.where(np.isnan(drawn), np.where(np.eye(len(drawn)), wanted, drawn.T), drawn)  # half may be masked
    off = ~np.isclose(drawn, wanted, rtol=0, atol=rtol * _spread(_finite(wanted.reshape(-1, 1)))[0], equal_nan=True)
    if not off.any():
        return None
    first = tuple(int(index) for index in np.argwhere(off)[0])
    return Miss(
        off.mean(), "Its entry {} is {}, and should be {}.".format(list(first), *apart(drawn[first], wanted[first]))
    )
