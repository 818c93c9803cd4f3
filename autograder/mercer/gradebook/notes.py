"""What Mercer knows of an assignment that nbgrader's tables have no place for: one JSON note a student and kind."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict
from datetime import datetime
from typing import Any, ClassVar, Self

import sqlalchemy as sa

from mercer.base.results import VERSION, require_version
from mercer.course.config import Course
from mercer.gradebook import tables as t

EVERYONE = ""  # in the place of a student, for a note on the whole class


class Note:
    """A base for frozen dataclasses. Their fields are what is stored, so a new one needs a default."""

    kind: ClassVar[str]

    @classmethod
    def read(cls, db: sa.Connection, assignment: str, students: Collection[str] | None = None) -> dict[str, Self]:
        if not sa.inspect(db).has_table(t.note.name):
            return {}
        query = sa.select(t.note.c.student, t.note.c.record).filter_by(assignment=assignment, kind=cls.kind)
        found = {}
        for student, text in db.execute(query if students is None else query.where(t.note.c.student.in_(students))):
            data = json.loads(text, object_hook=_time_or_dict)
            require_version(data.pop("version", None), "A note in the gradebook")
            found[student] = cls(**data)
        return found

    @classmethod
    def write(cls, db: sa.Connection, assignment: str, notes: Mapping[str, Self | None]) -> None:
        """None removes a student's note."""
        if not notes:
            return
        t.add_own_tables(db)
        mine = {"assignment": assignment, "kind": cls.kind}
        old = sa.delete(t.note).filter_by(**mine).where(t.note.c.student == sa.bindparam("who"))
        db.execute(old, [{"who": student} for student in notes])
        if rows := [mine | {"student": student, "record": _dump(note)} for student, note in notes.items() if note]:
            db.execute(sa.insert(t.note), rows)

    @classmethod
    def load(cls, course: Course, assignment: str) -> dict[str, Self]:
        with t.transaction(course) as db:
            return cls.read(db, assignment)

    @classmethod
    def save(cls, course: Course, assignment: str, notes: Mapping[str, Self | None]) -> None:
        with t.transaction(course) as db:
            cls.write(db, assignment, notes)


def _dump(note: Any) -> str:
    return json.dumps({"version": VERSION} | asdict(note), default=lambda time: {"$time": time.isoformat()})


def _time_or_dict(data: dict[str, Any]) -> Any:
    text = data.get("$time")
    return datetime.fromisoformat(text) if isinstance(text, str) else data
