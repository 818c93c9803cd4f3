"""One notebook, graded by its course's tests. Nothing is written, and no gradebook is opened."""

import contextlib
import functools
import itertools
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from mercer.base.errors import MercerError, NotGradable
from mercer.base.names import imported_modules
from mercer.base.results import Result
from mercer.course.config import CONFIG_FILE, Course, Step, load_course
from mercer.course.master import Assignment, grade_id_of
from mercer.grading.submission import Graded, Grader, grade_path
from mercer.intake import Submission, limits, read_notebook
from mercer.runs.control import Control

T = TypeVar("T")
Signs = frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Work:
    course: Course
    assignment: Assignment
    student: str
    path: Path  # the student's folder under submitted/, or else the notebook
    notebook: str  # the name of the master that the notebook answers
    control: Control


class Catalogue:
    """Says whose work a notebook is, and for which of a course's assignments."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self._names = course.assignments()
        self._load = functools.cache(self._load_afresh)

    def owner(self, path: Path) -> tuple[str, str] | None:
        """The assignment and the student, if this is their folder under submitted/ or lies in it."""
        for folder in (each for spelling in _spellings(path) for each in (spelling, *spelling.parents)):
            for name, student in itertools.product(self._names, folder.parts[1:]):
                if name in folder.parts and self.course.folder("submitted", name, student) == folder:
                    return name, student
        return None

    def holds(self, step: Step, path: Path) -> bool:
        folders = (self.course.folder(step, name) for name in self._names)
        return any(each.is_relative_to(folder) for folder in folders for each in _spellings(path))

    def recognises(self, path: Path) -> bool:
        """Whether a good part of one of the masters is in this notebook."""
        try:
            signs = _signs(path)
        except NotGradable:
            return False
        return any(4 * len(each & signs) >= len(each) for each in self._masters.values())

    def locate(self, path: Path, name: str | None = None) -> Work:
        """A notebook under submitted/ is graded with its whole folder, so that it gets the marks of the gradebook."""
        owner = self.owner(path)
        if owner and name in (None, owner[0]):
            name, student = owner
            (assignment, control), folder = self._load(name), self.course.folder("submitted", name, student)
            notebooks = [master.name for master in assignment.masters]
            closest = self._closest(path, [name]) if path.is_file() else None
            return Work(self.course, assignment, student, folder, closest[1] if closest else notebooks[0], control)
        if (closest := self._closest(path, [name] if name else self._names)) is None:
            try:
                _signs(path)
                cause = "Its cells do not show that it is one of this course's notebooks, or which."
            except NotGradable as error:
                cause = str(error)
            raise MercerError(f"The assignment of {path} cannot be told. {cause} Name it with --assignment.")
        whole, control = self._load(closest[0])
        part = replace(whole, masters=tuple(master for master in whole.masters if master.name == closest[1]))
        return Work(self.course, part, path.name, path, closest[1], control)

    def _closest(self, path: Path, names: list[str]) -> tuple[str, str] | None:
        """The assignment and the master: by the notebook's cells, and only where they do not tell, by its name."""
        masters = {key: signs for key, signs in self._masters.items() if key[0] in names}
        try:
            best = _best_matches(_signs(path), masters)
        except NotGradable:
            best = list(masters)
        named = [key for key in best if path.stem.lower().startswith(key[1].lower())]
        if named and len({notebook for _, notebook in named}) == len(named):
            return max(named, key=lambda key: len(key[1]))
        return best[0] if len(best) == 1 else None

    @functools.cached_property
    def _masters(self) -> dict[tuple[str, str], Signs]:
        try:
            return {(name, path.stem): _signs(path) for name in self._names for path in self.course.masters(name)}
        except NotGradable as cause:
            raise MercerError(f"A master cannot be used: {cause}") from cause

    def _load_afresh(self, name: str) -> tuple[Assignment, Control]:
        # It imports nbgrader, which a student does not have.
        from mercer.course.load import assemble, prepare, solved_notebooks

        prepared = prepare(self.course, name)
        return assemble(self.course, name, prepared), Control(solved_notebooks(prepared))


def catalogue_around(path: Path) -> Catalogue | None:
    """The course that a path lies in.

    A configuration is code, and a student can hand one in. So the search goes inwards and ends at the first course,
    unless the current folder is in a deeper one; and one that merely lies beside a notebook is not loaded.
    """
    found, here = None, Path.cwd()
    path = _spellings(path)[0]
    for folder in (*reversed(path.parents), path):
        if not here.is_relative_to(folder) and (found or (folder == path.parent and path.is_file())):
            break
        if found and found.owner(folder):
            break
        if folder == here or (folder / CONFIG_FILE).is_file():
            course = load_course(folder)
            with contextlib.suppress(MercerError):  # a student on a hub may have a configuration, and no masters
                found = Catalogue(course)
    return found


def grade_work(grader: Grader, work: Work) -> Result:
    def with_neighbours(assignment: Assignment, submission: Submission, student: str) -> Graded:
        files = {} if work.path.is_dir() else dict(_neighbours(work, submission))
        return work.control.around(grader)(assignment, replace(submission, files=submission.files | files), student)

    return grade_path(with_neighbours, work.assignment, work.path, work.student, work.course.ignore).result


def _neighbours(work: Work, submission: Submission) -> Iterator[tuple[str, bytes]]:
    """The files beside a loose notebook that are plainly part of it. The rest may be a course, or others' work."""
    sources = (cell["source"] for notebook in submission.notebooks.values() for cell in notebook["cells"])
    for name in (*work.assignment.editable, *(f"{module}.py" for module in imported_modules(sources))):
        if (file := work.path.parent / name).is_file() and not file.is_symlink():
            limits.require_size(name, file.stat().st_size, limits.SUBMISSION_BYTES)
            yield name, file.read_bytes()


def _spellings(path: Path) -> tuple[Path, ...]:
    """As written first: a link in a student's folder must not make its target theirs."""
    return tuple(dict.fromkeys((Path(os.path.abspath(path)), path.parent.resolve() / path.name)))


def _signs(path: Path) -> Signs:
    """What a notebook can be recognised by: its cells' labels, ids and text."""
    limits.require_size(path.name, path.stat().st_size, limits.NOTEBOOK_BYTES)
    cells = read_notebook(path.read_bytes(), path.name)[0]["cells"]
    signs = [("label", grade_id_of(cell)) for cell in cells] + [("id", cell.get("id")) for cell in cells]
    signs += [("line", "".join(line.split())) for cell in cells for line in cell["source"].split("\n")]
    return frozenset((kind, value) for kind, value in signs if value)


def _best_matches(signs: Signs, masters: Mapping[T, Signs]) -> list[T]:
    """Only what one master alone has can speak for it. With no clear lead, all that come close are returned."""
    owners = Counter(sign for each in masters.values() for sign in each)
    counts = {key: sum(owners[sign] == 1 for sign in each & signs) for key, each in masters.items()}
    return [key for key, count in counts.items() if 2 * count >= max(counts.values())]
