"""A finding as text, with the lines of source that it points to."""

import functools
import textwrap
import unicodedata
from collections.abc import Mapping, Sequence

from mercer_checks.cell_source import lines_of
from mercer_checks.checklist import personal
from mercer_checks.checklist.events import Cell, Place
from mercer_checks.checklist.findings import Finding

_WIDTH = 100


def describe(finding: Finding, cells: Sequence[Cell], others: Mapping[str, Sequence[Cell]] | None = None) -> str:
    """Cause, source, consequence and repair. Personal details are masked, and nothing in it can steer a terminal.

    `others` has the cells of each file that a place names.
    """
    sources = {(file, n): source for file, own in {"": cells, **(others or {})}.items() for n, source in own}
    marks = [(finding.place, "^", finding.label)]
    marks += [(place, "-", label) for place, label in finding.related if place != finding.place]
    marks = [mark for mark in marks if 0 < mark[0].line <= len(lines_of(sources.get(_part(mark[0]), "")))]
    marks.sort(key=lambda mark: (mark[0].file != finding.place.file, mark[0].file, mark))
    gutter = max((len(str(place.line)) for place, _, _ in marks), default=0)
    several_cells = len({_part(place) for place, _, _ in marks}) > 1
    text, previous = _wrapped(finding.cause), Place(-1, 0)
    for place, stroke, label in marks:
        file = printable(place.file) if place.file != finding.place.file else ""
        heading = [part for part in (file, place.cell and f"cell {place.cell}") if part]
        if several_cells and heading and _part(place) != _part(previous):
            text.append(f"{'':{gutter}} {', '.join(heading)}")
        line, start, length = _shown(place, sources[_part(place)])
        if (_part(place), place.line) != (_part(previous), previous.line) or line.startswith("…"):
            text.append(f"{place.line:{gutter}} | {line}")
        text.append(f"{'':{gutter}} | {' ' * start}{stroke * length} {label}".rstrip())
        previous = place
    return "\n".join([*text, *_wrapped(finding.consequence), *_wrapped(f"Fix: {finding.repair}")])


def _part(place: Place) -> tuple[str, int]:
    return place.file, place.cell


def harmless(text: str) -> str:
    """One line of untrusted text: personal details masked, control and direction characters replaced."""
    return printable(personal.mask(text))


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in text)


def characters(line: str, column: int) -> int:
    """A column in UTF-8 bytes, as a count of characters."""
    return len(line.encode(errors="replace")[:column].decode(errors="ignore"))


def _shown(place: Place, source: str) -> tuple[str, int, int]:
    lines = lines_of(source)
    line = lines[place.line - 1].rstrip()
    start = characters(line, place.column) if place.end_line else len(line) - len(line.lstrip())
    end = characters(line, place.end_column) if place.end_line == place.line else len(line)
    line = harmless(personal.mask_record(line) if place.line in _record_lines(source) else line)
    if end > _WIDTH and start > _WIDTH // 2:
        cut = start - 20
        line, start, end = "…" + line[cut:], start - cut + 1, end - cut + 1
    if len(line) > _WIDTH + 20:
        line = line[: _WIDTH + 19] + "…"
    return line, _width(line[:start]), max(_width(line[start:end]), 1)


@functools.lru_cache(maxsize=8)
def _record_lines(source: str) -> frozenset[int]:
    return frozenset(record.place.line for record in personal.records((0, "\n".join(lines_of(source)))))


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _wrapped(sentence: str) -> list[str]:
    return textwrap.wrap(harmless(sentence), _WIDTH, break_on_hyphens=False)
