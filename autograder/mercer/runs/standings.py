"""Where each student stands: the gradebook's marks, and whether any is still pending."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from mercer.base.errors import MercerError
from mercer.base.results import Result
from mercer.course.config import Course
from mercer.course.lock import course_lock
from mercer.gradebook.deadlines import due_date, refresh_penalties
from mercer.gradebook.entries import Entry, Mark, assignments_with_entries, read_entries, read_worth
from mercer.gradebook.marks import Key
from mercer.gradebook.results import read_records, stored_results
from mercer.gradebook.students import Person, people_in
from mercer.intake.receipt import TIMESTAMP, read_receipt
from mercer.runs import fingerprint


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
        keys = [(test.notebook, test.id) for test in tests if test.score is None]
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


def settle_marks(course: Course, assignments: list[str]) -> list[ClassMarks]:
    """Bring the penalties up to date, and give the marks of those assignments that anyone has handed in."""
    with course_lock(course):
        graded = assignments_with_entries(course)
        names = [name for name in assignments if name in graded or course.students(name)]
        if not names:
            what = assignments[0] if len(assignments) == 1 else "any assignment"
            raise MercerError(f"Nothing has been handed in for {what}. Run `mercer collect`, then `mercer grade`.")
        for name in names:
            refresh_penalties(course, name)
        return [class_marks(course, name) for name in names]


def class_marks(course: Course, assignment: str) -> ClassMarks:
    due, worth, entries = due_date(course, assignment), read_worth(course, assignment), read_entries(course, assignment)
    results, stale = stored_results(course, assignment), set(stale_students(course, assignment))
    handed_in = {*course.students(assignment), *entries}

    def standing(person: Person) -> Standing:
        if (student := person.ids[0]) not in handed_in:
            return Standing(person, submitted=False)
        entry = entries.get(student) or Entry(None, timedelta(), 0.0)
        flagged = read_receipt(course.folder("submitted", assignment, student)).late
        late = entry.timestamp > due + entry.extension if entry.timestamp and due else flagged
        # A cell with no row at all was never graded, which is not the same as 0.
        marks = {key: entry.marks.get(key, Mark(0.0, worth[key] > 0, False, 0.0)) for key in worth}
        is_stale = student in stale or student not in entries
        own = results.get(student), marks, entry.comments, entry.penalty, entry.timestamp
        return Standing(person, True, is_stale, *own, late)

    return ClassMarks(assignment, worth, [standing(person) for person in people_in(course, assignment)])


def stale_students(course: Course, assignment: str) -> list[str]:
    """Who has work that is not graded yet, or has changed since, or was graded by tests that have."""
    records, tests = read_records(course, assignment), fingerprint.of_tests(course, assignment)
    agreeing = stored_results(course, assignment)

    def is_stale(student: str) -> bool:
        if student in records:
            basis = records[student].basis
            if (basis.work, basis.tests) == (fingerprint.of_work(course, assignment, student), tests):
                return False
            if student in agreeing:
                return True
        # nbgrader graded it alone, and goes by the time stamp.
        submitted, graded = (course.folder(step, assignment, student) for step in ("submitted", "autograded"))
        return not graded.is_dir() or _stamp(submitted) != _stamp(graded)

    return list(filter(is_stale, course.students(assignment)))


def _stamp(folder: Path) -> bytes | None:
    return path.read_bytes() if (path := folder / TIMESTAMP).is_file() else None
