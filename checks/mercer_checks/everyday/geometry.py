"""How drawn points, lines and bars miss the data that they should show."""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mercer_checks.everyday.numeric import Array
from mercer_checks.everyday.plain import apart, shown

_FEWEST_ON_A_CURVE = 10
_MOST_SAMPLED = 100_000
_MOST_MEASURED = 3000
_BREAK = np.full((1, 2), np.nan)  # in a line


class Miss(NamedTuple):
    share: float  # of the data that is wrong, so that the nearest of several things drawn can be reported
    detail: str
    in_doubt: bool = False  # it may have been meant


class View(NamedTuple):
    """How a pair of axes shows data, and how near it must be."""

    rtol: float
    logs: Array  # whether each axis has a log scale
    names: Sequence[Callable[[float], str]] = (shown, shown)  # of a place along each


def finite(points: Array) -> Array:
    kept: Array = points[np.isfinite(points).all(axis=1)]
    return kept


def _spread(points: Array) -> Array:
    """The range along each axis."""
    if not len(points):
        raise ValueError("the test's data has no finite point")
    spread, size = np.ptp(points, axis=0), np.abs(points).max(axis=0)
    return np.where(spread > 1e-9 * size, spread, np.where(size > 0, size, 1.0))


def _as_seen(drawn: Array, wanted: Array, view: View) -> tuple[Array, Array, Callable[[Array], str]]:
    """The points as far apart as they look, which on a log scale is by their ratios; and a way to name one.

    What is drawn keeps its missing points, at which a line breaks.
    """
    logs = view.logs & (finite(wanted) > 0).all(axis=0)

    def at(point: Array) -> str:
        return "({}, {})".format(*map(operator.call, view.names, np.where(logs, np.exp(point), point)))

    return np.where(logs, np.log(drawn), drawn), finite(np.where(logs, np.log(wanted), wanted)), at


def _apart(points: Array, others: Array, reach: float) -> Array:
    """Whether each point is out of reach of all the others."""
    from scipy.spatial import KDTree

    tree = KDTree(np.unique(others @ [1, 1j]).view(float).reshape(-1, 2), balanced_tree=False, compact_nodes=False)
    far: Array = tree.query(points, distance_upper_bound=reach + 1e-15)[0] > reach
    return far


def _stray(points: Array, line: Array, reach: float) -> tuple[float, int] | None:
    """About what share of the points are out of reach of a line that may have breaks, and which is the first."""
    line = np.where(np.isfinite(line).all(axis=1, keepdims=True), line, np.nan)
    way = np.append(0, np.cumsum(np.nan_to_num(np.hypot(*np.diff(line, axis=0).T))))
    stops = np.linspace(0, way[-1], int(min(2 * way[-1] / (reach or 1e-15), _MOST_SAMPLED)))
    samples = np.concatenate([line, np.column_stack([np.interp(stops, way, each) for each in line.T])])
    # Samples of the line clear most points at once, and the rest are measured.
    [far] = np.nonzero(_apart(points, finite(samples), reach))
    starts, steps = line[:-1], np.diff(line, axis=0)
    left, right = np.minimum(line[:-1, 0], line[1:, 0]) - reach, np.maximum(line[:-1, 0], line[1:, 0]) + reach
    for n in far[:: 1 + len(far) // _MOST_MEASURED]:
        near = (left <= points[n, 0]) & (points[n, 0] <= right)
        gaps, runs = points[n] - starts[near], steps[near]
        along = np.clip((gaps * runs).sum(axis=1) / np.maximum((runs**2).sum(axis=1), 1e-300), 0, 1)
        if not (np.hypot(*(along[:, None] * runs - gaps).T) <= reach).any():
            return len(far) / len(points), int(n)
    return None


def _with_middles(line: Array) -> Array:
    return np.concatenate([line, (line[1:] + line[:-1]) / 2])


def points_miss(drawn: Array, wanted: Array, view: View) -> Miss | None:
    drawn, wanted, at = _as_seen(drawn, wanted, view)
    drawn, scale = finite(drawn), _spread(wanted)
    lacking, surplus = (_apart(a / scale, b / scale, view.rtol) for a, b in ((wanted, drawn), (drawn, wanted)))
    lines = [f"It has {len(drawn)} points, and should have {len(wanted)}."] * (len(drawn) != len(wanted))
    if lacking.any():
        lines.append(f"There is no point at {at(wanted[lacking][0])}.")
    if surplus.any():
        lines.append(f"There should be none at {at(drawn[surplus][0])}.")
    share = lacking.mean() + surplus.mean() + abs(len(drawn) - len(wanted)) / max(len(drawn), len(wanted))
    return Miss(share, "\n".join(lines)) if lacking.any() or surplus.any() else None


def line_miss(drawn: Array, wanted: Array, view: View) -> Miss | None:
    """Two lines are the same if each lies along the other, however many points make them.

    It may break between two points of the data, as a function with cases does, but may not leave one out.
    """
    broken, wanted, at = _as_seen(drawn, wanted, view)
    drawn, scale, rtol = finite(broken), _spread(wanted), view.rtol
    if not len(drawn):
        return Miss(2, "The line has no finite point.")
    if drawn.shape == wanted.shape and (np.abs(drawn - wanted) <= rtol * scale).all():
        return None
    tries = [(_with_middles(wanted), drawn, "does not"), (_with_middles(drawn), wanted, "should not")]
    for points, line, says in tries + [(wanted, broken, "does not")] * (len(broken) > len(drawn)):
        if stray := _stray(points / scale, line / scale, rtol):
            return Miss(stray[0], f"The line {says} pass through {at(points[stray[1]])}.")
    return None


def steps_miss(drawn: Array, wanted: Array, view: View) -> Miss | None:
    """Level runs and upright jumps through the points. A jump may come anywhere between two of them."""
    drawn, wanted, at = _as_seen(drawn, wanted, view)
    drawn, scale, rtol = finite(drawn), _spread(wanted), view.rtol
    if not len(drawn):
        return Miss(2, "The line has no finite point.")
    if stray := _stray(wanted / scale, drawn / scale, rtol):
        return Miss(stray[0], f"The line does not pass through {at(wanted[stray[1]])}.")
    middles, moves = (drawn[1:] + drawn[:-1]) / 2, np.abs(np.diff(drawn, axis=0))
    if (slanting := (moves > rtol * scale).all(axis=1)).any():
        return Miss(0.5, f"The line should not pass through {at(middles[slanting][0])}.")
    wanted = wanted[::-1] if wanted[0, 0] > wanted[-1, 0] else wanted
    x, y = np.repeat(wanted[np.argsort(wanted[:, 0], kind="stable")], 2, axis=0).T
    early, late = np.column_stack([x[:-1], y[1:]]), np.column_stack([x[1:], y[:-1]])
    # Beyond its ends it may stay level, or run along 0 or 1, as a cumulative share does.
    ends = ((x[0], drawn[:, 0].min(), y[0]), (x[-1], drawn[:, 0].max(), y[-1]))
    beyond = [[[end, level], [far, level]] for end, far, own in ends for level in (own, 0, 1)]
    allowed = np.concatenate([part for piece in (early, late, *beyond) for part in (piece, _BREAK)])
    runs = middles[moves[:, 0] > 0]
    if not (stray := _stray(runs / scale, allowed / scale, rtol)):
        return None
    if x[0] <= (point := runs[stray[1]])[0] <= x[-1]:
        return Miss(0.5, f"The line should not pass through {at(point)}.")
    return Miss(0, f"It passes through the points, but has another step beyond them, at {at(point)}.", in_doubt=True)


def along_treads(corners: Array) -> Array:
    """Points on the level runs of a line in steps. A function that jumps has only one of the two corners."""
    starts, ends = corners[:-1], corners[1:]
    runs, shares = starts[:, 0] != ends[:, 0], np.linspace(0.001, 0.999, _FEWEST_ON_A_CURVE)[:, None]
    points: Array = (starts[runs, None] + shares * (ends - starts)[runs, None]).reshape(-1, 2)
    return points


def stretched(guide: Array, wanted: Array) -> Array:
    """The part of an endless line, through two points, that lies beside the data."""
    wanted = finite(wanted)
    step = guide[1] - guide[0]
    axis = 0 if step[0] and np.ptp(wanted[:, 0]) else 1
    places = np.linspace(wanted[:, axis].min(), wanted[:, axis].max(), 101)
    points: Array = guide[0] + ((places - guide[0, axis]) / step[axis])[:, None] * step
    return points


def end_to_end(lines: list[Array]) -> list[Array]:
    """A line may be drawn piece by piece, as a function with cases is."""
    ends = [(line, *points[[0, -1], 0]) for line in lines if len(points := finite(line))]
    ends.sort(key=lambda each: min(each[1:]))
    pieces = [line if first <= last else line[::-1] for line, first, last in ends]
    follow = all(max(one[1:]) <= min(other[1:]) for one, other in itertools.pairwise(ends))
    return (
        [np.concatenate([part for piece in pieces for part in (piece, _BREAK)])] if len(pieces) > 1 and follow else []
    )


def curve_miss(drawn: Array, curve: Callable[[Array], Array], ends: tuple[float, float], view: View) -> Miss | None:
    """The student chooses where to evaluate the function."""
    [kept] = np.nonzero(np.isfinite(drawn).all(axis=1))
    drawn, (low, high), (rtol, logs, _) = drawn[kept], ends, view
    grid = np.linspace(low, high, 101)
    height = _spread(finite(np.column_stack([grid, curve(grid)])))[1]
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
    runs = f"runs from x = {shown(x.min())} to {shown(x.max())}"
    if shares.min() > slack or shares.max() < 1 - slack:
        return Miss(0, f"The line {runs}, not from {low:g} to {high:g}.")
    # A wave may cross each stride at a round share of it.
    middles, *others = (drawn[:-1] + share * np.diff(drawn, axis=0) for share in np.sqrt([0.2, 0.08, 0.5]))
    covered = np.abs(np.diff(np.clip(shares, 0, 1)))
    if (lacking := covered[(np.diff(kept) > 1) & np.isfinite(curve(middles[:, 0]))].sum()) > 0.101:
        # It may have been cut around a pole.
        return Miss(0, f"The line has gaps, which leave out {lacking:.0%} of it.", in_doubt=lacking < 0.25)
    sags = np.array([np.abs(each[:, 1] - curve(each[:, 0])) for each in (middles, *others)])
    gaps = (sags > 0.1 * height).any(axis=0)
    jumbled = (np.diff(x) > 0).any() and (np.diff(x) < 0).any()
    leaps = gaps & (strides > 0.25) & (low < middles[:, 0]) & (middles[:, 0] < high)
    fault = f"Its points are on the curve, but are {'joined out of order' if jumbled else 'too few to show it'}."
    if leaps.any() or (gaps.any() and (jumbled or len(x) < _FEWEST_ON_A_CURVE)):
        return Miss(0, fault)
    if covered[gaps].sum() > 1 / 3:
        return Miss(0, fault, in_doubt=not (x % 1).any())  # the function may be a sequence
    if len(x) < _FEWEST_ON_A_CURVE and (sags > 0.03 * height).any():
        return Miss(0, f"Its {len(x)} points are on the curve, but may be too few to show it.", in_doubt=True)
    if np.ptp(shares) > 10:
        return Miss(0, f"It is on the curve, but {runs}, far beyond {low:g} to {high:g}.", in_doubt=True)
    return None


def bars_miss(bars: Array, wanted: Array, ticks: Sequence[float], view: View, span: float) -> Miss | None:
    """Bars of several groups stand side by side, so a bar belongs to the nearest place. Their axis shows `span`."""
    bars, wanted_places = finite(bars), np.unique(wanted[:, 0])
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
            longest = max(bars[here, 1], key=abs)  # it covers any others
            faults.append("The bar for {} is {} long, and should be {}.".format(name, *apart(longest, height)))
        elif abs(height) > 0:
            faults.append(f"There is no bar for {name}.")
    if not faults and (bars[~used, 1] != 0).any():
        faults.append(f"It has {len(bars)} bars, and should have {len(wanted)}.")
    return Miss(len(faults) / len(wanted), faults[0]) if faults else None


def image_miss(drawn: Array, wanted: Array, rtol: float) -> Miss | None:
    if drawn.shape != wanted.shape:
        return Miss(1, f"The image has shape {drawn.shape}, and should have shape {wanted.shape}.")
    if wanted.ndim == 2 and wanted.shape == wanted.T.shape and np.allclose(wanted, wanted.T, equal_nan=True):
        drawn = np.where(np.isnan(drawn), np.where(np.eye(len(drawn)), wanted, drawn.T), drawn)  # half may be masked
    off = ~np.isclose(drawn, wanted, rtol=0, atol=rtol * _spread(finite(wanted.reshape(-1, 1)))[0], equal_nan=True)
    if not off.any():
        return None
    first = tuple(int(index) for index in np.argwhere(off)[0])
    return Miss(
        off.mean(), "Its entry {} is {}, and should be {}.".format(list(first), *apart(drawn[first], wanted[first]))
    )
