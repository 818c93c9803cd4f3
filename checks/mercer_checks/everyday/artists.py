"""A matplotlib figure as plain data. This runs in the student's process."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mercer_checks.calls import call_each, kind_of
from mercer_checks.everyday import legends
from mercer_checks.everyday.legends import Look, look_of

Panel = dict[str, Any]
Series = tuple[str, Any, Look]  # its kind, its data and how it looks

_MOST_COLOURS = 20  # more are a scale, and not classes
_MOST_COMPARED = 2000


def read(answer: Any) -> tuple[list[Panel] | None, str | None]:
    """Each pair of axes of a figure, of an artist, or of what a function draws; and the function's error."""
    import matplotlib.pyplot as plt

    if not callable(answer) or _axes_of(answer):
        return [_panel(axes) for axes in _axes_of(answer)] or None, None
    before = plt.get_fignums()
    plt.figure()  # or it would draw on one that is open
    try:
        [outcome] = call_each(_drawing, [(lambda: answer,)])
        return outcome.value, outcome.error
    finally:
        for number in set(plt.get_fignums()) - set(before):
            plt.close(number)


def _drawing(function: Any) -> list[Panel]:
    from unittest import mock

    import matplotlib.pyplot as plt

    earlier = set(plt.get_fignums()) - {plt.gcf().number}
    # In a notebook, showing a figure closes it, and what follows goes on another.
    with mock.patch.multiple(plt, show=lambda *_, **__: plt.figure() and None, close=lambda *_, **__: None):
        returned = function()()
    panels = [_panel(axes) for axes in _axes_of(returned)]
    if any(panel["series"] for panel in panels):
        return panels
    return [_panel(axes) for axes in _axes_of([plt.figure(n) for n in plt.get_fignums() if n not in earlier])]


def _axes_of(thing: Any) -> list[Any]:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, FigureBase, SubFigure

    if isinstance(thing, Axes):
        return _with_twins(thing)
    if isinstance(thing, Figure | SubFigure):
        return [axes for axes in thing.get_axes() if axes.get_label() != "<colorbar>"]
    if (isinstance(thing, Sequence) and not isinstance(thing, str)) or (
        isinstance(thing, np.ndarray) and thing.dtype == object
    ):
        return list(dict.fromkeys(axes for part in list(thing)[:1000] for axes in _axes_of(part)))
    if kind_of(thing) in ("DataFrame", "Series", "module"):
        return []
    # An artist, one of scikit-learn's displays or one of seaborn's grids
    holders = (getattr(thing, name, None) for name in ("axes", "ax_", "figure"))
    return next((_axes_of(each) for each in holders if isinstance(each, Axes | FigureBase)), [])


def _with_twins(axes: Any) -> list[Any]:
    """`twinx` lays a second pair of axes over the first, and a reader sees one plot."""
    siblings = {*axes.get_shared_x_axes().get_siblings(axes), *axes.get_shared_y_axes().get_siblings(axes)}
    twins = (each for each in axes.figure.axes if each in siblings and each is not axes)
    return [axes, *(each for each in twins if each.get_position().bounds == axes.get_position().bounds)]


def _panel(axes: Any) -> Panel:
    figure = axes.figure
    twins = _with_twins(axes)
    held = (each for holder in (*twins, figure) for each in holder.get_children() if kind_of(each) == "Legend")
    shown_legends = [legend for legend in dict.fromkeys(held) if legend.get_visible()]
    keys = [key for legend in shown_legends for key in legends.entries(legend)]
    series = list(_series(axes))
    rivals = [each for twin in twins[1:] if keys for each in _series(twin)]
    titles = [twin.get_title(side) for twin in twins for side in ("left", "center", "right")]
    panel: Panel = {
        "title": " ".join([*titles, figure.get_suptitle()]).strip(),
        "legend": " ".join(key.label for key in keys),
        "series": [(kind, data) for kind, data, _ in series],
        "names": legends.names([(kind, look) for kind, _, look in series + rivals], keys),  # then its twins'
        "twin entries": [pair for legend in shown_legends for pair in legends.twins(legend)],
        "x is inverted": bool(axes.xaxis_inverted()),
        "in view": not np.isfinite(axes.dataLim.extents).all() or axes.viewLim.overlaps(axes.dataLim),
    }
    for name, shared, bars in (("x", axes.get_shared_x_axes(), "bar"), ("y", axes.get_shared_y_axes(), "barh")):
        axis = getattr(axes, f"{name}axis")
        labels = (getattr(each, f"get_{name}label")() for each in (axes, *shared.get_siblings(axes)))
        places = [float(place) for place in axis.get_majorticklocs()]
        panel[f"{name}label"] = next(filter(None, labels), getattr(figure, f"get_sup{name}label")())
        panel[f"{name}scale"] = axis.get_scale()
        panel[f"{name}span"] = float(np.ptp(axis.get_view_interval()))
        panel[f"{name}holds"] = _holds(axis)
        panel[f"{name}ticks"] = list(zip(axis.get_major_formatter().format_ticks(places), places, strict=True))
        panel[f"{name}ticks"] += _periods(axis, [data for kind, data in panel["series"] if kind == bars])
    return panel


def _periods(axis: Any, groups: list[Any]) -> list[tuple[str, float]]:
    """pandas may stand bars at the numbers of their periods, and label only a few. These are the names of all."""
    if not (groups and (frequency := getattr(axis, "freq", None))):
        return []
    numbers = np.unique(np.concatenate(groups)[:, 0].round())
    periods = [sys.modules["pandas"].Period(ordinal=int(at), freq=frequency) for at in numbers]
    names = ((each, each.start_time, max(each.start_time, each.end_time.normalize())) for each in periods)
    return [(str(name), float(at)) for at, some in zip(numbers, names, strict=True) for name in some]


def _holds(axis: Any) -> str:
    converter = kind_of(axis.get_converter() if hasattr(axis, "get_converter") else axis.converter)
    return "text" if "Category" in converter else "dates" if "Date" in converter or "Period" in converter else "numbers"


def _series(axes: Any) -> Iterator[Series]:
    """Each thing that can be seen. A bar is (middle, height, width)."""
    if not axes.get_visible():
        return
    if axes.name == "3d":
        yield "other", None, look_of([])
        return
    axes.get_xlim()  # settles the limits, on which the transforms depend
    for parts in (_lines, _collections, _bars, _patches):
        yield from parts(axes)
    for image in filter(_is_seen, axes.images):
        yield "image", _filled(image.get_array()), look_of([])


def _is_seen(artist: Any) -> bool:
    return bool(artist.get_visible() and (artist.get_alpha() is None or np.any(artist.get_alpha())))


def _filled(values: Any) -> Any:
    return np.ma.filled(np.ma.asarray(values).astype(float), np.nan)


def _lines(axes: Any) -> Iterator[Series]:
    from matplotlib.container import ErrorbarContainer

    caps = {cap for each in axes.containers if isinstance(each, ErrorbarContainer) for cap in each.lines[1]}
    # seaborn adds empty ones for its legend
    for line in (each for each in axes.lines if _is_seen(each) and len(each.get_xydata()) and each not in caps):
        look = look_of([line], line.get_label())
        if line.get_transform() != axes.transData:  # axhline and its like have no ends
            points = axes.transData.inverted().transform(line.get_transform().transform(line.get_xydata()))
            yield ("guide", points, look) if len(points) == 2 else ("other", None, look)
            continue
        for points in _dated(axes, line):
            if joined := line.get_linestyle() != "None" and line.get_linewidth() > 0 and len(points) > 1:
                is_straight = line.get_drawstyle() == "default"
                yield ("line", points, look) if is_straight else ("steps", _corners(points, line), look)
            if str(line.get_marker()) not in ("None", "none", "", " ") and line.get_markersize() > 0:
                yield "marked line" if joined else "scatter", points, look


def _collections(axes: Any) -> Iterator[Series]:
    from matplotlib.collections import LineCollection, PathCollection, PolyQuadMesh, QuadMesh
    from matplotlib.container import ErrorbarContainer

    whiskers = [part for each in axes.containers if isinstance(each, ErrorbarContainer) for part in each.lines[2]]
    for collection in (each for each in axes.collections if _is_seen(each) and each not in whiskers):
        if isinstance(collection, QuadMesh | PolyQuadMesh) and (values := collection.get_array()) is not None:
            yield "image", _filled(values), look_of([])
            continue
        look = look_of([collection], collection.get_label())
        if isinstance(collection, PathCollection):
            yield from _points(collection, look)
        elif isinstance(collection, LineCollection):
            if collection.get_transform() == axes.transData:  # or it is a rug
                yield from (("segment", points, look) for points in collection.get_segments())
        elif (
            kind_of(collection) in ("FillBetweenPolyCollection", "PolyCollection") and len(collection.get_offsets()) < 2
        ):
            yield from ((*_shape(path.vertices, "band"), look) for path in collection.get_paths())
        else:
            yield "other", None, look


def _points(collection: Any, look: Look) -> Iterator[Series]:
    """One call may draw several classes, each in its colour or with its marker."""
    points, sizes = _filled(collection.get_offsets()), collection.get_sizes()
    if not look.colours or (len(sizes) and not np.any(sizes > 0)):
        return
    yield "scatter", points, look
    colours = collection.get_facecolor() if collection.get_array() is None else _filled(collection.get_array())
    if len(colours) == len(points) > 1:
        distinct, which = np.unique(colours, axis=0, return_inverse=True)
        if 1 < len(distinct) <= min(_MOST_COLOURS, len(points) / 2):
            for n, colour in enumerate(distinct if distinct.ndim == 2 else collection.to_rgba(distinct)):
                yield "class", points[which.ravel() == n], legends.in_colours(colour)
    if len(paths := collection.get_paths()) == len(points):
        shapes, which = np.unique([hash(path.vertices.tobytes()) for path in paths], return_inverse=True)
        if 1 < len(shapes) <= min(_MOST_COLOURS, len(points) / 2):
            yield from (("class", points[which == n], look) for n in range(len(shapes)))


def _shape(corners: Any, otherwise: str) -> tuple[str, Any]:
    """A shape with only level and upright sides is the outline of a histogram."""
    is_square = len(corners) > 5 and bool((np.diff(corners, axis=0) == 0).any(axis=1).all())
    return ("outline", np.array(corners, dtype=float)) if is_square else (otherwise, None)


def _bars(axes: Any) -> Iterator[Series]:
    from matplotlib.container import BarContainer

    present = set(axes.patches)  # a container outlives bars that were removed
    containers = [each for each in axes.containers if isinstance(each, BarContainer)]
    groups = [[bar for bar in each if bar in present and _is_seen(bar)] for each in containers]
    for n, (container, bars) in enumerate(zip(containers, groups, strict=True)):
        if bars and not _are_covered(bars, [bar for later in groups[n + 1 :] for bar in later]):
            look = look_of(bars[:_MOST_COLOURS], container.get_label() or "")
            upright = container.orientation != "horizontal"
            boxes = [(bar.get_x(), bar.get_y(), bar.get_width(), bar.get_height()) for bar in bars]
            rows = [(x + w / 2, h, w) if upright else (y + h / 2, w, h) for x, y, w, h in boxes]
            yield "bar" if upright else "barh", np.array(rows, dtype=float), look


def _are_covered(bars: list[Any], later: list[Any]) -> bool:
    """Whether solid bars that were drawn afterwards hide them all, as when a stack lacks its `bottom`."""

    def boxes(some: list[Any]) -> Any:
        return np.sort([bar.get_bbox().get_points() for bar in some], axis=1)

    if len(bars) + len(later) > _MOST_COMPARED:
        return False
    solid = [bar for bar in later if bar.get_facecolor()[3] == 1 and bar.get_zorder() >= bars[0].get_zorder()]
    if not solid or not all(bar.get_height() and bar.get_width() for bar in bars):
        return False
    under, over = boxes(bars)[:, None], boxes(solid)[None]
    inside = (over[:, :, 0] <= under[:, :, 0]).all(axis=2) & (under[:, :, 1] <= over[:, :, 1]).all(axis=2)
    return bool((inside & (under != over).any(axis=(2, 3))).any(axis=1).all())


def _patches(axes: Any) -> Iterator[Series]:
    from matplotlib.container import BarContainer
    from matplotlib.patches import Arrow, FancyArrow, FancyArrowPatch, Polygon, StepPatch, Wedge

    bars = {bar for each in axes.containers if isinstance(each, BarContainer) for bar in each}
    for patch in (each for each in axes.patches if each not in bars and _is_seen(each)):
        look = look_of([patch], patch.get_label())
        if isinstance(patch, StepPatch):
            heights, edges, _ = patch.get_data()
            corners = np.column_stack([np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)]).astype(float)
            yield "steps", corners if patch.orientation == "vertical" else corners[:, ::-1], look
        elif (
            isinstance(patch, Wedge | Arrow | FancyArrow | FancyArrowPatch)
            or patch.get_data_transform() != axes.transData
        ):
            yield "no data", None, look
        elif isinstance(patch, Polygon):
            yield *_shape(patch.get_xy(), "other"), look
        elif any(patch.get_window_extent().size):
            yield "other", None, look


def _dated(axes: Any, line: Any) -> list[Any]:
    """A line's points. pandas counts periods, and a month or a week may stand for its first day or for its last."""
    points = np.array(line.get_xydata(), dtype=float)
    if not ((frequency := getattr(axes, "freq", None)) and np.isfinite(points[:, 0]).all()):
        return [points]
    periods = [sys.modules["pandas"].Period(ordinal=int(at), freq=frequency) for at in points[:, 0]]
    first, last = days([each.start_time for each in periods]), days([each.end_time.normalize() for each in periods])
    return [np.column_stack([x, points[:, 1]]) for x in ([first, last] if (last > first).all() else [first])]


def _corners(points: Any, line: Any) -> Any:
    """The path that a line in steps takes through its points."""
    from matplotlib import cbook

    ways: dict[str, Any] = {"steps-post": cbook.pts_to_poststep, "steps-mid": cbook.pts_to_midstep}
    return ways.get(line.get_drawstyle(), cbook.pts_to_prestep)(*points.T).T


def drawn(panel: Panel, *kinds: str) -> list[Any]:
    return [np.asarray(data, dtype=float) for each, data in panel["series"] if each in kinds and len(data)]


def days(times: Any) -> Any:
    """Times as matplotlib keeps them: in days since 1970."""
    return np.array(times, dtype="datetime64[us]").astype(float) / 86_400e6
