"""What students have been given, in any release. Their copy may be of an earlier one, and its text is not theirs."""

from dataclasses import dataclass, replace

from mercer.base.sanitise import safe_markdown
from mercer.course.config import Course
from mercer.course.master import Assignment, Cell, cells_in
from mercer.gradebook.notes import EVERYONE, Note

_KEPT = ("id", "cell_type", "source")


@dataclass(frozen=True)
class Withdrawn(Note):
    """The cells that a later release changed or left out."""

    kind = "withdrawn"
    cells: list[Cell]


def handed_out(course: Course, assignment: str) -> list[Cell]:
    """The id, type and source of each cell that is in the release folder, or once was."""
    cells = Withdrawn.load(course, assignment).get(EVERYONE, Withdrawn([])).cells
    cells += [cell for path in sorted(course.folder("release", assignment).glob("*.ipynb")) for cell in cells_in(path)]
    distinct = dict.fromkeys(tuple(cell.get(key, "") for key in _KEPT) for cell in cells)
    return [dict(zip(_KEPT, row, strict=True)) for row in distinct]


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
