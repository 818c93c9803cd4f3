"""The class, as the gradebook knows it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import sqlalchemy as sa

from mercer.course.config import Course
from mercer.gradebook import tables as t
from mercer.gradebook.groups import Membership
from mercer.intake.receipt import read_receipt

_LONGEST = 128  # nbgrader's columns


@dataclass(frozen=True)
class Person:
    ids: tuple[str, ...] = ()  # logins and student numbers; the first names the student's folder
    first_name: str = ""
    last_name: str = ""  # or the whole name, where it is not given in parts
    email: str = ""
    lms_id: str = ""  # Canvas's user id
    participant: str = ""  # Moodle's, which holds for one assignment only

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def label(self) -> str:
        known = next(filter(None, (*self.ids, self.email, self.lms_id, self.participant)), "")
        return f"{known} ({self.name})" if known and self.name else known or self.name


def enrolled(course: Course) -> dict[str, Person]:
    rows = t.rows(course, sa.select(t.student))
    return {student: Person((student,), *(text or "" for text in details)) for student, *details in rows}


def people_in(course: Course, assignment: str) -> list[Person]:
    """Everyone who is in the gradebook or has handed this in."""
    people = {student: Person((student,)) for student in course.students(assignment)} | enrolled(course)
    members = Membership.load(course, assignment)

    def participant(student: str) -> str:
        receipt = read_receipt(course.folder("submitted", assignment, student))
        return receipt.participant or (members[student].participant if student in members else "")

    return [replace(people[who], participant=participant(who)) for who in sorted(people.keys() - course.excluded)]


def enrol(course: Course, people: Mapping[str, Person]) -> None:
    """Add or update students, by id. What is not given stays as it was."""
    known = enrolled(course)
    with t.transaction(course) as db:
        for student, person in people.items():
            old = known.get(student, Person())
            named = person if person.name and (person.first_name or not old.first_name) else old
            details = (named.first_name, named.last_name, person.email or old.email, person.lms_id or old.lms_id)
            row = {column.name: text[:_LONGEST] or None for column, text in zip(t.student.c[1:], details, strict=True)}
            if student not in known:
                db.execute(sa.insert(t.student), row | {"id": student})
            elif Person((student,), *details) != old:
                t.update_row(db, t.student, student, **row)
