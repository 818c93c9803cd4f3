"""How the bars or the outline of a histogram miss the values that they should count."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mercer_checks.everyday import places
from mercer_checks.everyday.artists import Panel, drawn
from mercer_checks.everyday.geometry import Miss, finite
from mercer_checks.everyday.numeric import Array
from mercer_checks.everyday.plain import is_number, shown

_MOST_CORNERS = 20_000  # an outline with more is a curve


def histogram_misses(panel: Panel, values: Any) -> Iterator[Miss | None]:
    if not (ways := places.sized(values)):
        raise ValueError("a histogram's data must be numbers or dates. Check counts of categories as bars")
    data, bars = np.sort(ways[0].places[np.isfinite(ways[0].places)]), drawn(panel, "bar", "barh")
    outlines = [each for each in drawn(panel, "outline", "steps") if len(each) <= _MOST_CORNERS]
    for groups in (bars, [_bars_under(each) for each in outlines]):
        yield from (_miss(each, data, beside=groups) for each in _alone_and_stacked(groups))
    # These readings are guesses, so only a match counts.
    sideways = _alone_and_stacked([_bars_under(each[:, ::-1]) for each in outlines])
    numbered = [each for some in _alone_and_stacked(bars) for each in _at_their_labels(some, panel)]
    spaced = [each for some in bars for each in (*_with_gaps(some), *_from_left_edges(some))]
    if any(_miss(each, data) is None for each in sideways + spaced):
        yield None
    if any(_miss(each, data, named=True) is None for each in numbered):
        yield None
    moved = (each + np.outer(each[:, 2], [0.5, 0, 0]) for each in bars)
    if any(_miss(each, data) is None for some in moved for each in (some, *_with_gaps(some))):
        yield Miss(
            0, "Its counts are right, but each bar stands on the left edge of its bin, not over it.", in_doubt=True
        )


def _at_their_labels(bars: Array, panel: Panel) -> Iterator[Array]:
    """Counts of whole numbers, or of the intervals from `pd.cut`, may be drawn as categories, in order."""
    middles, heights, _ = bars[np.argsort(bars[:, 0])].T
    for axis in "xy" if len(bars) > 1 else "":
        labels = {place: text for text, place in panel[f"{axis}ticks"]}
        texts = [str(labels.get(place, "")).strip("([])").split(", ") for place in middles.round(6)]
        ends = [[places.key(end) for end in each] for each in texts]
        if len(set(map(len, ends))) == 1 and all(is_number(end) for each in ends for end in each):
            sizes, spans = np.mean(ends, axis=1), np.ptp(ends, axis=1)
            if (step := np.diff(sizes).min()) > 0:
                counted = np.column_stack([sizes, heights, np.where(spans > 0, spans, step)])
                yield from _with_gaps(counted)


def _alone_and_stacked(groups: list[Array]) -> list[Array]:
    """A histogram may have a colour for each class, with their bars stacked or side by side in each bin."""
    if len(groups) < 2 or not all(np.array_equal(bars.shape, groups[0].shape) for bars in groups):
        return groups
    middles, heights, widths = np.transpose(groups, (2, 0, 1))
    if not np.allclose(widths, widths[0]):
        return groups
    centred = [np.column_stack([middles.mean(axis=0), each, widths[0]]) for each in (heights.sum(axis=0), *heights)]
    return centred + groups


def _bars_under(outline: Array) -> Array:
    """The bars that an outline in steps encloses. One that is open stands on 0."""
    outline = finite(outline)
    edges = np.unique(outline[:, 0])
    starts, ends, levels = outline[:-1, 0], outline[1:, 0], outline[1:, 1]
    middles, heights = (edges[1:] + edges[:-1]) / 2, []
    for middle in middles:
        crossed = levels[(starts < middle) != (ends < middle)]
        heights.append(np.ptp(crossed) if len(crossed) > 1 else crossed.sum())
    return np.column_stack([middles, heights, np.diff(edges)])


def _with_gaps(bars: Array) -> list[Array]:
    """Bars that were made from counts have none where there are no values."""
    middles, heights, widths = bars[np.argsort(bars[:, 0])].T
    edges = np.column_stack([middles - widths / 2, middles + widths / 2]).ravel()
    spans, filled = np.diff(edges), np.column_stack([heights, 0 * heights]).ravel()[:-1]
    if spans.min() < -1e-9 * widths.min():  # they overlap
        return []
    return [np.column_stack([edges[:-1] + spans / 2, filled, spans])[spans > 1e-9 * widths.min()]]


def _from_left_edges(bars: Array) -> list[Array]:
    """`hist(width=...)` starts each bar where its bin does, and ends it elsewhere."""
    middles, heights, widths = bars.T
    steps = np.diff(middles)
    if not (len(steps) and np.allclose(steps, steps[0], atol=0) and np.allclose(widths, widths[0], atol=0)):
        return []
    return [np.column_stack([middles + (steps[0] - widths) / 2, heights, np.full(len(bars), steps[0])])]


def _miss(bars: Array, data: Array, *, beside: Sequence[Array] = (), named: bool = False) -> Miss | None:
    """With any bins, as counts, shares or a density, of sorted data. Classes `beside` it may make up the whole.

    Bins that are `named`, as those of `pd.cut` are, may hold their right edges.
    """
    middles, heights, widths = bars[np.argsort(bars[:, 0])].T
    if len(bars) < 2 or not heights.sum() > 0:
        return Miss(2, "A histogram needs at least two bars.")
    widening = np.median(2 * np.diff(middles) / (widths[1:] + widths[:-1]))  # bars may be narrower than bins
    widths = widths * widening
    edges = np.append(middles - widths / 2, middles[-1] + widths[-1] / 2)
    blur = 1e-6 * widths.min()  # a value on an edge may have fallen to either side
    below, up_to = (np.searchsorted(data, edges + side * blur) for side in (-1, 1))
    inside = up_to[-1] - below[0]
    wholes = np.array([heights.sum(), heights.sum() / 100, heights @ widths, heights @ widths / max(inside, 1)])
    every = np.concatenate([*beside] or [bars])
    together = [every[:, 1].sum(), every[:, 1].sum() / 100, every[:, 1] @ every[:, 2] * widening]
    is_usual = np.isclose([*wholes, *wholes[:3] * len(data) / max(inside, 1), *together], 1).any()
    is_scaled = np.isclose(wholes, 1).any() or not np.allclose(heights, heights.round(), rtol=0, atol=1e-12)
    proportions = [sizes * inside / sizes.sum() for sizes in (heights, heights * widths)] if is_scaled else []
    for counts in (heights, *proportions) if inside >= 0.9 * len(data) else ():
        total = below[0] + np.cumsum(counts)
        if not ((total >= below[1:] - 1e-3).all() and (total <= up_to[1:] + 1e-3).all()):
            continue
        is_exact = not named and not (data % 1).any() and np.allclose(edges, edges.round(), rtol=0, atol=blur)
        doubts = {
            # A range may be chosen to leave outliers out. Bins that stop at one of the values were fitted to less data.
            f"Its bars are right, but leave out {len(data) - inside} of the values.": (
                0 < below[0] < up_to[0] or below[-1] < up_to[-1] < len(data)
            ),
            "All the values fall in one bar, which could be that of other data.": (
                np.count_nonzero(heights) == 1 and data[0] < data[-1]
            ),
            "Its bars are in the right proportions, but are not counts, shares or a density.": (
                counts is not heights and not is_usual
            ),
            "Its bars are right only if a value on an edge goes to the left. Otherwise the values are too small.": (
                is_exact and (total[:-1] > below[1:-1] + 1e-3).any()
            ),
        }
        return next((Miss(0, doubt, in_doubt=True) for doubt, holds in doubts.items() if holds), None)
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
