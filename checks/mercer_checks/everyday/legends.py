"""Which entries of a legend name each series. As a reader does, it goes by how they look. For the student's process."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

_DETAILS = ("alpha", "linewidth", "linestyle", "markersize", "fillstyle", "sizes", "paths", "facecolor", "edgecolor")
_FAMILIES = {"scatter": "points", "class": "points", "marked line": "points", "guide": "line", "steps": "line"}


class Look(NamedTuple):
    colours: frozenset[tuple[float, ...]]
    style: frozenset[str] = frozenset()  # dashes, markers and hatching
    label: str = ""


def look_of(artists: Iterable[Any], label: str = "") -> Look:
    looks = [_look(artist) for artist in artists]
    colours = frozenset(colour for each in looks for colour in each.colours)
    return Look(colours, frozenset(style for each in looks for style in each.style), label)


def in_colours(colours: Any) -> Look:
    from matplotlib.colors import to_rgba_array

    rgba = to_rgba_array(colours)
    return Look(frozenset(map(tuple, np.unique(rgba[rgba[:, 3] > 0, :3].round(2), axis=0).tolist())))


def _look(artist: Any) -> Look:
    if hasattr(artist, "get_markerfacecolor"):
        dashes, marker = artist.get_linestyle(), str(artist.get_marker())
        is_joined, is_marked = dashes != "None", marker not in ("None", "none", "", " ")
        face, edge = in_colours(artist.get_markerfacecolor()), in_colours(artist.get_markeredgecolor())
        colours = (face.colours or edge.colours) if is_marked else frozenset()
        colours |= in_colours([artist.get_color()] * is_joined).colours
        return Look(colours, frozenset([dashes] * is_joined + [marker] * is_marked))
    if not hasattr(artist, "get_facecolor"):
        return Look(frozenset())
    if getattr(artist, "get_array", lambda: None)() is not None:
        artist.update_scalarmappable()  # or it has its colours only once it is drawn
    colours = in_colours(artist.get_facecolor()).colours or in_colours(artist.get_edgecolor()).colours
    return Look(colours, frozenset(filter(None, [artist.get_hatch()])))


def entries(legend: Any) -> list[Look]:
    from matplotlib.offsetbox import DrawingArea

    keys = [box.get_children() for box in legend.findobj(DrawingArea)]
    return [look_of(key, text.get_text()) for key, text in zip(keys, legend.get_texts(), strict=False)]


def twins(legend: Any) -> list[tuple[str, str]]:
    """The first two entries that have different names and look just the same, if there are any."""
    from matplotlib.offsetbox import DrawingArea

    named: dict[str, str] = {}
    for box, entry in zip(legend.findobj(DrawingArea), entries(legend), strict=False):
        parts = [each for each in box.get_children() if each.get_visible()]
        details = [getattr(each, f"get_{what}", str)() for each in parts for what in _DETAILS]
        look = repr([sorted(entry.colours), sorted(entry.style), details])
        if parts and entry.colours and named.setdefault(look, entry.label) != entry.label:
            return [(named[look], entry.label)]
    return []


def names(series: Sequence[tuple[str, Look]], keys: Sequence[Look]) -> list[list[str]]:
    """For each series, the entries that are most like it. It may have none, "", if another of its kind is more so."""
    fits = [(_FAMILIES.get(kind, kind), [_fit(look, key) for key in keys]) for kind, look in series]
    best: dict[str, list[tuple[bool, ...]]] = {}
    for family, row in fits:
        best[family] = list(map(max, best.get(family, row), row))
    found = []
    for family, row in fits:
        own = [n for n, fit in enumerate(row) if any(fit) and fit == max(row)]
        found.append([keys[n].label for n in own] + [""] * any(row[n] < best[family][n] for n in own))
    return found


def _fit(look: Look, key: Look) -> tuple[bool, ...]:
    """`legend([...])` overrides an artist's own label, so that only settles a tie."""
    alike = bool(look.colours & key.colours)
    within = alike and look.style <= key.style  # an error bar's key has its caps too
    return alike, within, alike and look.style == key.style, look.label == key.label
