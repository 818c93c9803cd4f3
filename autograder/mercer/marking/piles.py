"""A question's answers in piles: those that look the same and have the same mark are marked as one."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mercer.base.text import digest
from mercer.course.config import Course
from mercer.course.master import Assignment
from mercer.gradebook.question_marks import CellMark, QuestionMarks
from mercer.marking.order import similar_together
from mercer.marking.questions import Question
from mercer.marking.work import GradedFolder

_COMPARED = 3000  # characters of an answer that decide its neighbours


@dataclass(frozen=True)
class Outline:
    """What is kept in memory of one answer, since a class's pictures would not fit."""

    written: str
    shown: str
    text: str


@dataclass(frozen=True)
class Pile:
    outline: Outline
    revision: str  # of its mark
    mark: CellMark
    students: list[str]
    worth: float

    @property
    def id(self) -> str:
        """The same after it is marked."""
        return digest(self.outline.shown, self.students[0])[:12]

    @property
    def is_outdated(self) -> bool:
        return self.mark.manual is not None and (self.mark.flagged or _has_changed(self.mark, self.outline))

    @property
    def is_open(self) -> bool:
        return self.worth > 0 and (self.mark.score is None or self.mark.flagged or self.is_outdated)


class Answers:
    """The class's graded notebooks. Each is read again only when it has changed."""

    def __init__(self, course: Course, assignment: Assignment, questions: list[Question]) -> None:
        self._course, self._assignment, self._questions = course, assignment, questions
        self._read: dict[str, tuple[object, dict[str, Outline | None]]] = {}
        self._paths: dict[str, list[str]] = {}

    def piles(self, question: Question, marks: QuestionMarks) -> list[Pile]:
        """In the order to mark them."""
        alike: dict[tuple[Outline, str], list[str]] = defaultdict(list)
        for student in to_mark(question, marks):
            if outline := self.outline(question, student):
                alike[outline, revision_of(marks, student, outline)].append(student)
        piles = [Pile(*both, marks.marks[who[0]], who, marks.rubric.worth) for both, who in alike.items()]
        places = similar_together(frozenset(pile.outline.text for pile in piles))
        return sorted(piles, key=lambda pile: (places[pile.outline.text], pile.id))

    def outline(self, question: Question, student: str) -> Outline | None:
        stamp = self._stamp(student)  # first, so that a regrade in between is seen the next time
        if student not in self._read or self._read[student][0] != stamp:
            self._read[student] = stamp, {}
        outlines = self._read[student][1]
        if question.name not in outlines:
            try:
                folder = GradedFolder(self._course, self._assignment, student)
                wanted = (each for each in self._questions if each is question or each.cell.role != "test")
                outlines |= {each.name: _outline(folder, each) for each in wanted if each.name not in outlines}
            except OSError:  # a regrade has taken the folder away under us, or a file is not ours to read
                return None
        return outlines[question.name]

    def _stamp(self, student: str) -> object:
        if student not in self._paths:
            folder = self._course.folder("autograded", self._assignment.name, student)
            self._paths[student] = [str(folder / f"{master.name}.ipynb") for master in self._assignment.masters]
        return stamps_of(self._paths[student])


def stamps_of(paths: Iterable[str | Path]) -> list[tuple[int, ...]]:
    """What changes when one of these files does."""
    stamps: list[tuple[int, ...]] = []
    for path in paths:
        with contextlib.suppress(OSError):
            stamps.append(((status := os.stat(path)).st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return stamps


def to_mark(question: Question, marks: QuestionMarks) -> list[str]:
    """Of a test, only those for whom the grader did not decide it, or a person did."""
    skipped, is_test = marks.not_to_mark(), question.cell.role == "test"
    wanted = (who for who, mark in marks.marks.items() if not is_test or mark.auto is None or mark.manual is not None)
    return sorted(student for student in wanted if student not in skipped)


def revision_of(marks: QuestionMarks, student: str, outline: Outline) -> str:
    """Changes with anything of a mark that a marker is shown."""
    mark = marks.marks[student]
    given = mark.given and (mark.given.marker, list(mark.given.items), _has_changed(mark, outline))
    shown = (marks.rubric.worth, mark.auto, mark.manual, mark.extra, mark.flagged, mark.comment, given)
    return digest(repr(shown))[:12]


def _has_changed(mark: CellMark, outline: Outline) -> bool:
    """A grader flags such a mark too, but only after it has replaced the notebook."""
    return bool(mark.given and mark.given.work != outline.written)


def _outline(folder: GradedFolder, question: Question) -> Outline | None:
    if (work := folder.work_on(question)) is None:
        return None
    return Outline(work.written, work.shown, "\n".join(cell["source"].strip() for cell in work.cells)[:_COMPARED])
