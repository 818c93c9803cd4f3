"""When work was due and when it came, as far as each is known."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

import sqlalchemy as sa

from mercer.base.errors import MercerError
from mercer.base.text import digest
from mercer.course.config import Course
from mercer.gradebook import tables as t
from mercer.gradebook.groups import Membership
from mercer.gradebook.notes import Note
from mercer.intake.receipt import read_receipt, stamp_of, timestamp_if_readable

SECOND = timedelta(seconds=1)
_DUE = sa.select(t.assignment.c.duedate).where(t.OF_ASSIGNMENT)
_EXTENSIONS = (
    sa.select(t.submission.c.student_id, t.submission.c.extension)
    .select_from(t.submissions)
    .where(t.OF_ASSIGNMENT, t.submission.c.extension.is_not(None))
)


@dataclass(frozen=True)
class OwnDate(Note):
    """One student's due date. The student need not be in the gradebook yet."""

    kind = "due"
    given: datetime | None = None  # by the instructor
    is_early: bool = False  # it was before the class's when it was given, so it is no extension
    from_lms: datetime | None = None
    is_exact: bool = False  # whether the zone of that one was known


@dataclass(frozen=True)
class Mirrored(Note):
    """What Mercer last wrote as nbgrader's extension. Any other value there is a person's."""

    kind = "extension"
    seconds: float


@dataclass(frozen=True)
class HandedIn(Note):
    """The time of a submission, from the instructor."""

    kind = "handed in"
    work: str
    time: datetime


@dataclass(frozen=True)
class Arrival(Note):
    """What the LMS said of a submission."""

    kind = "arrival"
    work: str
    late: bool | None = None
    delay: float | None = None  # in seconds, rounded down
    against: datetime | None = None  # the due date that it was late for
    stamp: datetime | None = None  # what was made of those for timestamp.txt, where no real time was known
    withdrawn: bool = False  # it was called late once, and then no longer
    earlier_time: datetime | None = None  # of the upload before, which a roster that is out of date still gives
    draft: bool = False
    downloaded: datetime | None = None
    sender: str = ""  # the id that feedback goes back to
    uploads: dict[str, int] = field(default_factory=dict)  # the LMS's number for each file


@dataclass(frozen=True)
class Lateness:
    time: datetime | None = None
    seconds: float = 0.0  # at least
    open_ended: bool = False  # it may be later by any amount
    rounded: bool = False
    late: bool = False  # also where there is no due date, and the LMS says so


@dataclass(frozen=True)
class Calendar:
    """An assignment's dates. A group has the latest of its members'."""

    due: datetime | None
    own: dict[str, datetime]
    by_nbgrader: set[str]  # whose extension was set there
    arrivals: dict[str, Arrival]
    handed_in: dict[str, datetime]

    def lateness(self, student: str, timestamp: datetime | None) -> Lateness:
        due, said = self.own.get(student, self.due), self.arrivals.get(student)
        found = Lateness(self.handed_in.get(student, timestamp))
        if said and said.late and timestamp == said.stamp and student not in self.handed_in:
            start = said.against or self.due or due
            time = start and start + (timedelta(seconds=said.delay) if said.delay else SECOND)
            found = Lateness(time, open_ended=not said.delay, rounded=bool(said.delay))
        if not (due and found.time):
            return Lateness(found.time, late=bool(said and said.late))
        seconds = max(0.0, (found.time - due).total_seconds())
        return replace(found, seconds=seconds, late=seconds > 0 or found.open_ended)


def upload_key(folder: Path) -> str:
    """Tells one upload from the next, and stays the same through a repair by hand."""
    receipt = read_receipt(folder)
    return f"{receipt.digest} {receipt.file_id}" if receipt.digest else digest(stamp_of(folder) or b"")


def due_date(course: Course, assignment: str) -> datetime | None:
    """Raises MercerError for an assignment that the gradebook does not have."""
    for row in t.rows(course, _DUE.params(assignment=assignment)):
        due: datetime | None = row.duedate
        return due
    raise MercerError(f"{assignment} is not in the gradebook. Run `mercer release {assignment}` first.")


def load_calendar(course: Course, assignment: str) -> Calendar:
    with t.transaction(course) as db:
        return read_calendar(db, course, assignment)


def read_calendar(db: sa.Connection, course: Course, assignment: str, only: str | None = None) -> Calendar:
    """For the class, or with `only` for one student."""
    due = db.scalar(_DUE, {"assignment": assignment})
    dates = OwnDate.read(db, assignment)
    own = {
        student: time if date.is_early or not due else max(time, due)
        for student, date in dates.items()
        if (time := max(filter(None, (date.given, date.from_lms)), default=None))
    }
    by_nbgrader = _set_in_nbgrader(db, assignment)
    for student, extension in by_nbgrader.items() if due else ():
        own[student] = max(due + extension, own.get(student, datetime.min))
    for student, member in Membership.read(db, assignment, list(own)).items():
        if member.holder:
            own[member.holder] = max(own[student], own.get(member.holder, due or datetime.min))
    some = [only] if only else None
    said, given = Arrival.read(db, assignment, some), HandedIn.read(db, assignment, some)
    arrivals, handed_in = {}, {}
    for student in some or course.students(assignment):
        key = upload_key(folder := course.folder("submitted", assignment, student))
        if student in given and given[student].work == key:
            handed_in[student] = given[student].time
        if student in said and said[student].work == key:
            arrivals[student] = said[student]
        elif student not in by_nbgrader and (flag := _flag_in_receipt(course, folder, due)):
            arrivals[student] = flag
    return Calendar(due, own, set(by_nbgrader), arrivals, handed_in)


def _set_in_nbgrader(db: sa.Connection, assignment: str) -> dict[str, timedelta]:
    extensions = db.execute(_EXTENSIONS, {"assignment": assignment})
    found = {student: extension for student, extension in extensions if extension}
    ours = Mirrored.read(db, assignment, found)
    return {s: each for s, each in found.items() if ours.get(s) != Mirrored(each.total_seconds())}


def _flag_in_receipt(course: Course, folder: Path, due: datetime | None) -> Arrival | None:
    """Release 0.1 kept a flag as a time, one second late. A policy of the course's own has made totals of that."""
    if not read_receipt(folder).late or course.option("AssignLatePenalties", "plugin_class", None):
        return None
    stamp = due + SECOND if due else None
    is_flag = timestamp_if_readable(folder) == stamp
    return Arrival(upload_key(folder), late=True, against=due, stamp=stamp) if is_flag else None


def set_due_date(course: Course, assignment: str, due: datetime | None) -> None:
    with t.transaction(course) as db:
        _pin_flags(db, course, assignment, due)
        db.execute(sa.update(t.assignment).where(t.assignment.c.name == assignment).values(duedate=due))


def _pin_flags(db: sa.Connection, course: Course, assignment: str, first: datetime | None = None) -> None:
    """Before a date moves: a flag says only that work was late for the date as it has been, or for the `first`."""
    calendar = read_calendar(db, course, assignment)
    flags = {student: said for student, said in calendar.arrivals.items() if said.late}
    Arrival.write(db, assignment, {s: replace(a, against=a.against or calendar.due or first) for s, a in flags.items()})


def set_own_date(course: Course, assignment: str, student: str, time: datetime | None) -> None:
    """It replaces an extension that was set in nbgrader. None takes away the LMS's too."""
    due = due_date(course, assignment)
    with t.transaction(course) as db:
        _pin_flags(db, course, assignment)
        before = OwnDate.read(db, assignment, [student]).get(student, OwnDate())
        date = replace(before, given=time, is_early=bool(due and time < due)) if time else None
        OwnDate.write(db, assignment, {student: date})
        write_extensions(db, assignment, {student: None})


def write_extensions(db: sa.Connection, assignment: str, extensions: Mapping[str, timedelta | None]) -> None:
    """Students' own dates as nbgrader keeps them, so that its formgrader and export agree with Mercer."""
    this_one = sa.select(t.assignment.c.id).where(t.assignment.c.name == assignment).scalar_subquery()
    for student, extension in extensions.items():
        mine = (t.submission.c.assignment_id == this_one, t.submission.c.student_id == student)
        db.execute(sa.update(t.submission).where(*mine).values(extension=extension))
    Mirrored.write(db, assignment, {s: Mirrored(e.total_seconds()) if e else None for s, e in extensions.items()})
