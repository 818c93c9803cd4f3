"""`mercer due`, and the students' own dates that come with a roster."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

from mercer.base.errors import MercerError
from mercer.base.times import show_time
from mercer.course.config import Course
from mercer.gradebook.deadlines import HandedIn, OwnDate, load_calendar, upload_key
from mercer.gradebook.groups import holder_of
from mercer.gradebook.notices import how_late
from mercer.gradebook.penalties import refresh_penalties
from mercer.gradebook.students import Person, enrol, people_in
from mercer.lms.people import Directory, folder_name

_WIDEST_OFFSET = timedelta(hours=14)


def student_meant(course: Course, assignment: str, typed: str) -> str:
    """By id, email address, Canvas's id or name. One who is not known yet keeps what was typed."""
    found = _find(Directory(people_in(course, assignment)), typed)
    if len(found) > 1:
        raise MercerError(f"{typed} could be {' or '.join(person.label for person in found)}. Give the id.")
    if not folder_name(typed):
        raise MercerError(f"{typed!r} is no student's id.")
    return found[0].ids[0] if found else typed


def _find(directory: Directory, typed: str) -> list[Person]:
    return directory.find(Person((typed,))) or directory.find(Person(last_name=typed, lms_id=typed * typed.isdigit()))


def set_handed_in(course: Course, assignment: str, student: str, time: datetime) -> None:
    """It holds for the work that is there now, and not for a resubmission."""
    holder = holder_of(course, assignment, student)
    if holder not in course.students(assignment):
        raise MercerError(f"{student} has not handed in {assignment}. Collect it first.")
    enrol(course, {holder: Person()})
    work = upload_key(course.folder("submitted", assignment, holder))
    HandedIn.save(course, assignment, {holder: HandedIn(work, time)})


def describe_dates(course: Course, assignment: str, student: str | None, zone: tzinfo | None) -> list[str]:
    """Everything, or what concerns one student. Penalties are brought up to date."""
    held, calendar = refresh_penalties(course, assignment).held, load_calendar(course, assignment)
    known = {person.ids[0] for person in people_in(course, assignment)}
    shown = (
        {student, holder_of(course, assignment, student)} if student else {*calendar.own, *calendar.handed_in, *held}
    )
    lines = [
        f"{assignment} is due {show_time(calendar.due, zone)}." if calendar.due else f"{assignment} has no due date."
    ]
    for who in sorted(shown):
        facts = [f"is due {show_time(calendar.own[who], zone)}"] if who in calendar.own else []
        facts += [f"handed in {show_time(calendar.handed_in[who], zone)}"] if who in calendar.handed_in else []
        facts += [f"is held: {how_late(assignment)}"] * (who in held)
        facts += ["is not in the gradebook yet, so check the id"] * (who not in known)
        lines.append(f"  {who} {'; '.join(facts or ['has no date of their own'])}.")
    return lines


def adopt_own_dates(course: Course, assignment: str, roster: Mapping[Person, str]) -> list[str]:
    """A date that was given before the student was known may be under their email address, or under a slip."""
    people = people_in(course, assignment)
    dates, known = OwnDate.load(course, assignment), {person.ids[0]: person for person in people}
    directories = (Directory(people), {p: s for s, p in known.items()}), (Directory(roster), roster)
    notes = []
    for typed in sorted(dates.keys() - known.keys()):
        meant = {ids[person] for directory, ids in directories for person in _find(directory, typed)}
        if len(meant) == 1 and not dates.get(student := meant.pop(), OwnDate()).given:
            date = replace(dates.get(student, OwnDate()), given=dates[typed].given, is_early=dates[typed].is_early)
            OwnDate.save(course, assignment, {typed: None, student: date})
        else:
            notes.append(f"{typed} has a due date of their own, but is not in the gradebook. See `mercer due`.")
    return notes


def take_extensions(
    course: Course, assignment: str, extensions: Mapping[str, datetime | None], zone: tzinfo | None
) -> list[str]:
    """None is taken away or shortened, since a worksheet does not say whether it is older than the last."""
    dates = OwnDate.load(course, assignment)
    changed, notes = dict[str, OwnDate](), []
    slack = timedelta() if zone else _WIDEST_OFFSET  # the same time, where its zone was given only once
    for student, time in extensions.items():
        old = dates.get(student, OwnDate())
        if time and old.from_lms and abs(time - old.from_lms) <= (slack if old.is_exact else _WIDEST_OFFSET):
            changed |= {student: replace(old, from_lms=time, is_exact=True)} if zone else {}
        elif time and (not old.from_lms or time > old.from_lms):
            changed[student] = replace(old, from_lms=time, is_exact=bool(zone))
            notes.append(f"{student} has an extension until {show_time(time, zone)}, by the worksheet.")
        elif old.from_lms:
            notes.append(
                f"{student} keeps the extension until {show_time(old.from_lms, zone)} that another worksheet gave."
                f" If it was withdrawn, run `mercer due {assignment} --student {student} --clear`."
            )
    OwnDate.save(course, assignment, changed)
    return notes
