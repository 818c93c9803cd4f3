"""What a marker is shown of one student's graded notebook, and digests that tell when two are shown the same."""

import functools
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from mercer.base.names import bound_names, read_names
from mercer.base.text import digest
from mercer.course.config import Course
from mercer.course.master import Assignment, Cell, cells_in, grade_id_of
from mercer.grading.answers import own_cells
from mercer.grading.scratch import judges_files
from mercer.intake.receipt import BOOKKEEPING
from mercer.marking.questions import Question


@dataclass(frozen=True)
class Work:
    """One student's, on one question."""

    given: dict[str, Cell]  # the locked cells in the question's text, with this student's outputs, by grade_id
    cells: list[Cell]
    more: list[Cell]  # their other cells that it rests on
    test: Cell | None
    files: dict[str, bytes]  # of their own, that it names

    @property
    def written(self) -> str:
        """The digest of their answer cells, which no regrade and no edit of the master's text changes."""
        return _digest(filter(grade_id_of, (*self.cells, *self.more)))

    @property
    def shown(self) -> str:
        """The digest of all of it."""
        cells = (*self.given.values(), *self.cells, *self.more, self.test or {})
        outputs = [[each | {"execution_count": 0} for each in cell.get("outputs", ())] for cell in cells]
        files = (part for file in self.files.items() for part in file)
        return digest(_digest((*self.cells, *self.more)), json.dumps(outputs, sort_keys=True), *files)[:32]


class GradedFolder:
    """A student's folder under autograded/."""

    def __init__(self, course: Course, assignment: Assignment, student: str) -> None:
        self._course, self._assignment = course, assignment
        self._folder = course.folder("autograded", assignment.name, student)
        self.cells = {master.name: cells_in(self._folder / f"{master.name}.ipynb") for master in assignment.masters}
        self._own = {master.name: own_cells(master, self.cells[master.name])[0] for master in assignment.masters}

    def work_on(self, question: Question) -> Work | None:
        """None if the graded notebook is not there, or is from before the master had this question."""
        notebook, grade_id = question.key
        by_grade_id = {grade_id_of(cell): cell for cell in self.cells[notebook]}
        if grade_id not in by_grade_id:
            return None
        locked = (grade_id_of(cell) for cell in question.text if cell["cell_type"] == "code")
        given = {name: by_grade_id[name] for name in locked if name and name in by_grade_id}
        cells = [cell for name in question.near for cell in self._own[notebook].get(name, ())]
        if question.cell.role == "task":  # it may be about anything that was handed in
            # What stands above the first answer is mostly the student's name, so it comes last.
            parts = (part for own in self._own.values() for part in own.items())
            everything = [cell for _, some in sorted(parts, key=lambda part: not part[0]) for cell in some]
            return Work(given, cells, _without(everything, cells), None, self.files())
        if question.cell.role == "test":
            test = by_grade_id[grade_id]
            own = {id(cell) for some in self._own[notebook].values() for cell in some}
            above = [cell for cell in self.cells[notebook][: self.cells[notebook].index(test)] if id(cell) in own]
            more = _without(_used_by([question.cell.source, *(cell["source"] for cell in cells)], above), cells)
            return Work(given, cells, more, test, self.files([*cells, *more]))
        return Work(given, cells, [], None, self.files(cells))

    def files(self, named_in: Iterable[Cell] | None = None) -> dict[str, bytes]:
        """Those that the student added or changed. Code names a module without its .py."""
        text = None if named_in is None else unquote("\n".join(cell["source"] for cell in named_in))
        wanted = (name for name in self._paths if text is None or name.removesuffix(".py") in text)
        found = {name: self._paths[name].read_bytes() for name in wanted}
        return {name: data for name, data in found.items() if data != self._assignment.files.get(name)}

    @functools.cached_property
    def _paths(self) -> Mapping[str, Path]:
        not_theirs = {*BOOKKEEPING, *judges_files(self._assignment)}
        return {
            name: path
            for name, path in self._course.files_by_name(self._folder).items()
            if name not in not_theirs and path.suffix != ".ipynb" and path.is_file() and not path.is_symlink()
        }


def _digest(cells: Iterable[Cell]) -> str:
    contents = [(cell["cell_type"], cell["source"].strip(), cell.get("attachments") or None) for cell in cells]
    return digest(json.dumps(contents, sort_keys=True))[:32]


def _without(cells: list[Cell], others: list[Cell]) -> list[Cell]:
    left_out = set(map(id, others))
    return [cell for cell in cells if id(cell) not in left_out]


def _used_by(sources: list[str], cells: list[Cell]) -> list[Cell]:
    """The code cells that define a name which these sources read, directly or through one another."""
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    names = {name for source in sources for name in read_names(source)}
    while True:
        used = [cell for cell in code if bound_names(cell["source"]) & names]
        if (read := {name for cell in used for name in read_names(cell["source"])}) <= names:
            return used
        names |= read
