"""Where each student stands: the gradebook's marks, and whether any is still pending."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from nbgrader import api

from mercer.course.config import Course
from mercer.course.register import open_gradebook
from mercer.errors import MercerError
from mercer.grading.marks import Key
from mercer.grading.store import course_lock, refresh_penalties, stale_students, stored_results
from mercer.lms.people import Person
from mercer.lms.receipt import read_receipt
from mercer.results import Result


@dataclass(frozen=True)
class Mark:
    score: float  # with extra credit; 0 where there is none yet
    pending: bool
    by_hand: bool
    extra: float


@dataclass(frozen=True)
class Standing:
    person: Person
    submitted: bool
    stale: bool = False  # the submission or the master has changed since it was graded, if it ever was
    result: Result | None = None  # None also where stock nbgrader did the grading
    marks: dict[Key, Mark] = field(default_factory=dict)
    comments: dict[Key, str] = field(default_factory=dict)
    penalty: float = 0.0
    timestamp: datetime | None = None
    late: bool = False

    @property
    def student(self) -> str:
        return self.person.ids[0]

    @property
    def raw(self) -> float:
        return sum(mark.score for mark in self.marks.values())

    @property
    def total(self) -> float:
        return max(0.0, self.raw - self.penalty)

    @property
    def error(self) -> str | None:
        """Why it is not graded, until a person has given every mark instead."""
        return self.result.error if self.result and any(mark.pending for mark in self.marks.values()) else None

    @property
    def undecided(self) -> list[Key]:
        tests = self.result.tests if self.result else ()
        keys = [(test.notebook, test.id) for test in tests if test.status == "undecided"]
        return [key for key in keys if key in self.marks and self.marks[key].pending]

    @property
    def unmarked(self) -> list[Key]:
        undecided = self.undecided
        return [] if self.error else [key for key, mark in self.marks.items() if mark.pending and key not in undecided]

    @property
    def pending(self) -> list[str]:
        """Why the total is not final."""
        if self.stale:
            return ["new or changed since `mercer grade`"]
        if self.error:
            return [f"not-graded: {self.error}"]
        waiting = [
            f"{'changed since you marked' if self.marks[k].by_hand else 'unmarked'} {k[1]}" for k in self.unmarked
        ]
        return [f"undecided {name}" for _, name in self.undecided] + waiting


@dataclass(frozen=True)
class ClassMarks:
    assignment: str
    worth: dict[Key, float]
    standings: list[Standing]  # of everyone in the gradebook or in submitted/, by id

    @property
    def max_score(self) -> float:
        return sum(self.worth.values())


def registered(book: api.Gradebook, assignment: str) -> api.Assignment:
    try:
        return book.find_assignment(assignment)
    except api.MissingEntry:
        raise MercerError(f"{assignment} is not in the gradebook. Run `mercer release {assignment}` first.") from None


def people_in(course: Course, book: api.Gradebook, assignment: str) -> list[Person]:
    """Everyone who is in the gradebook or has handed this in."""
    columns = (api.Student.first_name, api.Student.last_name, api.Student.email, api.Student.lms_user_id)
    details = dict.fromkeys(course.students(assignment), ("",) * 4)
    details |= {row[0]: tuple(text or "" for text in row[1:]) for row in book.db.query(api.Student.id, *columns)}
    excluded = course.option("CourseDirectory", "student_id_exclude", "").split(",")
    return [
        Person(
            (student,),
            first,
            last,
            email,
            lms_id,
            read_receipt(course.folder("submitted", assignment, student)).participant,
        )
        for student, (first, last, email, lms_id) in sorted(details.items())
        if student not in excluded
    ]


def read_marks(course: Course, assignments: list[str]) -> list[ClassMarks]:
    """The marks of those assignments that anyone has handed in."""
    with course_lock(course):
        with open_gradebook(course) as book:
            graded = {row[0] for row in book.db.query(api.Assignment.name).join(api.SubmittedAssignment).distinct()}
        names = [name for name in assignments if name in graded or course.students(name)]
        if not names:
            what = assignments[0] if len(assignments) == 1 else "any assignment"
            raise MercerError(f"Nothing has been handed in for {what}. Run `mercer collect`, then `mercer grade`.")
        return [_class_marks(course, name) for name in names]


def _class_marks(course: Course, assignment: str) -> ClassMarks:
    with open_gradebook(course) as book:
        registered(book, assignment)
    refresh_penalties(course, assignment)
    results, stale = stored_results(course, assignment), set(stale_students(course, assignment))
    with open_gradebook(course) as book:
        record = registered(book, assignment)
        cells = [cell for notebook in record.notebooks for cell in (*notebook.grade_cells, *notebook.task_cells)]
        worth = {(cell.notebook.name, cell.name): float(cell.max_score) for cell in cells}
        marks, comments, penalties = _entries(book, record, worth)
        submissions = {each.student_id: each for each in record.submissions}
        handed_in = {*course.students(assignment), *submissions}
        standings = []
        for person in people_in(course, book, assignment):
            student = person.ids[0]
            if student not in handed_in:
                standings.append(Standing(person, submitted=False))
                continue
            entry = submissions.get(student)
            flagged = read_receipt(course.folder("submitted", assignment, student)).late
            timestamp = entry.timestamp if entry else None
            late = entry.total_seconds_late > 0 if entry and timestamp and record.duedate else flagged
            # A cell with no row at all was never graded, which is not the same as 0.
            all_marks = {key: marks[student].get(key, Mark(0.0, worth[key] > 0, False, 0.0)) for key in worth}
            is_stale = student in stale or entry is None
            own = results.get(student), all_marks, comments[student], penalties[student]
            standings.append(Standing(person, True, is_stale, *own, timestamp, late))
    return ClassMarks(assignment, worth, standings)


def _entries(
    book: api.Gradebook, record: api.Assignment, worth: dict[Key, float]
) -> tuple[dict[str, dict[Key, Mark]], dict[str, dict[Key, str]], dict[str, float]]:
    """Marks, comments and penalties by student, in three queries."""
    handed = api.SubmittedNotebook
    notebooks = (
        book.db.query(handed.id, api.SubmittedAssignment.student_id, api.Notebook.name, handed.late_submission_penalty)
        .join(api.SubmittedAssignment, handed.assignment_id == api.SubmittedAssignment.id)
        .join(api.Notebook, handed.notebook_id == api.Notebook.id)
        .filter(api.SubmittedAssignment.assignment_id == record.id)
    )
    owners = {}
    penalties: dict[str, float] = defaultdict(float)
    for notebook_id, student, notebook, penalty in notebooks:
        owners[notebook_id] = student, notebook
        penalties[student] += penalty or 0.0

    def rows(table: type[api.Grade | api.Comment], *columns: object) -> list[tuple[str, Key, list[Any]]]:
        query = book.db.query(table.notebook_id, api.BaseCell.name, *columns).select_from(table)
        query = query.join(api.BaseCell, table.cell_id == api.BaseCell.id).join(api.Notebook)
        found = query.filter(api.Notebook.assignment_id == record.id)
        return [(owners[owner][0], (owners[owner][1], name), rest) for owner, name, *rest in found if owner in owners]

    marks: dict[str, dict[Key, Mark]] = defaultdict(dict)
    grade = api.Grade
    for student, key, row in rows(
        grade, grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade
    ):
        auto, manual, extra, flagged = row
        score = auto if manual is None else manual
        pending = bool(flagged or score is None) and worth.get(key, 0) > 0
        marks[student][key] = Mark(
            0.0 if score is None else score + (extra or 0.0), pending, manual is not None, extra or 0.0
        )
    comments: dict[str, dict[Key, str]] = defaultdict(dict)
    for student, key, (text,) in rows(api.Comment, api.Comment.manual_comment):
        if text:
            comments[student][key] = text
    return marks, comments, penalties
