"""What students have been given, in any release. Their copy may be of an earlier one, and its text is not theirs."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

from mercer.base.errors import NotGradable
from mercer.base.sanitise import safe_markdown
from mercer.course.config import Course
from mercer.course.master import Assignment, Cell
from mercer.gradebook.notes import EVERYONE, Note
from mercer.gradebook.tables import has_gradebook
from mercer.intake import read_notebook

_KEPT = ("id", "cell_type", "source")


@dataclass(frozen=True)
class Withdrawn(Note):
    """The cells that a later release changed or left out."""

    kind = "withdrawn"
    cells: list[Cell]


def handed_out(course: Course, assignment: str) -> list[Cell]:
    """The id, type and source of each cell that is in the release folder, or once was."""
    note = Withdrawn.load(course, assignment).get(EVERYONE) if has_gradebook(course) else None
    cells = list(note.cells) if note else []
    for path in sorted(course.folder("release", assignment).glob("*.ipynb")):
        with contextlib.suppress(OSError, NotGradable):
            cells += read_notebook(path.read_bytes(), path.name)[0]["cells"]
    return _distinct(cells)


def with_earlier_text(course: Course, assignment: Assignment) -> Assignment:
    """So that a sentence which the instructor has since edited is not taken for part of a student's answer."""
    current = {cell.released for master in assignment.masters for cell in master.cells}
    old = {cell["source"] for cell in handed_out(course, assignment.name)} - current
    earlier = tuple(sorted({*old, *map(safe_markdown, old)}))  # the latter is how the grader stores them
    return replace(assignment, masters=tuple(replace(master, earlier=earlier) for master in assignment.masters))


def keep_withdrawn(course: Course, assignment: Assignment) -> None:
    """Call it before the release folder is replaced."""
    staying = {(cell.id, cell.released) for master in assignment.masters for cell in master.cells}
    if cells := [cell for cell in handed_out(course, assignment.name) if (cell["id"], cell["source"]) not in staying]:
        Withdrawn.save(course, assignment.name, {EVERYONE: Withdrawn(cells)})


def _distinct(cells: Iterable[Cell]) -> list[Cell]:
    rows = dict.fromkeys(tuple(cell.get(key, "") for key in _KEPT) for cell in cells)
    return [dict(zip(_KEPT, row, strict=True)) for row in rows]
