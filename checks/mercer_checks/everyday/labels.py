"""What a plot's labels, title and legend say, and the scales of its axes."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from mercer_checks.checking import CannotTell, Wrong
from mercer_checks.everyday import misconceptions as known
from mercer_checks.everyday.artists import Panel
from mercer_checks.everyday.plain import shown

Label = bool | str | Sequence[str]  # any text; text that holds these words; or text that holds one of them

_PARTS = {"xlabel": "label on its x-axis", "ylabel": "label on its y-axis", "title": "title", "legend": "legend"}


def label_faults(
    panel: Panel, labels: dict[str, Label], scales: dict[str, str], shows: Callable[[Panel], bool] | None
) -> Iterator[Wrong | CannotTell]:
    """`shows` tells whether some of the panel's series show the test's data, if it gave any."""
    doubts: list[CannotTell] = []
    for part, asked in labels.items():
        words = [] if isinstance(asked, bool) else [asked] if isinstance(asked, str) else list(asked)
        if asked and not panel[part].strip():
            yield Wrong(f"It has no {_PARTS[part]}.", known.UNLABELLED)
        elif words and not any(_starts_a_word(word, panel[part]) for word in words):
            fault = f"The {_PARTS[part]} is {shown(panel[part])}, and should mention {' or '.join(map(shown, words))}."
            if any(_squeezed(word) in _squeezed(panel[part]) for word in words):
                doubts.append(CannotTell(f"{fault} It does so only inside another word."))
            else:
                yield Wrong(fault)
        elif words and shows and part == "legend" and (misnamed := _misnamed(panel, words, shows)):
            if isinstance(misnamed, CannotTell):
                doubts.append(misnamed)
            else:
                yield misnamed
    for first, second in panel["twin entries"] if labels["legend"] else ():
        doubts.append(CannotTell(f"In its legend, {shown(first)} and {shown(second)} look just the same."))
    for axis, scale in scales.items():
        if scale and panel[f"{axis}scale"] != scale:
            yield Wrong(f"Its {axis}-axis has a {panel[f'{axis}scale']} scale, and should have a {scale} one.")
    yield from doubts


def _misnamed(panel: Panel, words: list[str], shows: Callable[[Panel], bool]) -> Wrong | CannotTell | None:
    """The entry with the word must be that of the series which shows the data."""
    says = [{any(_starts_a_word(word, name) for word in words) for name in names} for names in panel["names"]]

    def among(*kept: set[bool]) -> bool:
        # The other bars stay, with no height, since bars that stand side by side share their bins.
        series = [
            (kind, data if said in kept else np.multiply(data, [1, 0, 1]))
            for (kind, data), said in zip(panel["series"], says, strict=False)
            if said in kept or kind in ("bar", "barh")
        ]
        return shows(panel | {"series": series})

    if among({True}):
        return None
    asked = " or ".join(map(shown, words))
    if {True} in says and among({False}, set()):
        return Wrong(f"Its legend gives the name {asked} to another series than the one that shows this data.")
    return CannotTell(f"Its legend mentions {asked}, but the check cannot tell that this is the name of this data.")


def _squeezed(text: str) -> str:
    names = (unicodedata.name(each).split()[-1].lower() if "α" <= each <= "ω" else each for each in text.casefold())
    return "".join(each for each in names if each not in " _-$\\{}").replace("lamda", "lambda")


def _starts_a_word(word: str, text: str) -> bool:
    """As "age" does in "Ages" and "meanAge", but not in "Percentage"."""
    inside = {gap.start() for gap in re.finditer("(?<=[A-Za-z])(?=[a-z])|(?<=[A-Z])(?=[A-Z](?![a-z]))", text)}
    return any(_squeezed(text[at:]).startswith(_squeezed(word)) for at in range(len(text)) if at not in inside)
