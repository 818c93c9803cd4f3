"""What Mercer knows of an assignment that nbgrader's tables have no place for: one JSON note a student and kind."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, ClassVar, Self

import sqlalchemy as sa

from mercer.base.results import VERSION, require_version
from mercer.course.config import Course
from mercer.gradebook import tables as t
from mercer.gradebook.marks import Key

EVERYONE = ""  # in the place of a student, for a note on the whole class
_OF_KIND = t.note.c.assignment == sa.bindparam("assignment"), t.note.c.kind == sa.bindparam("kind")
_ALL = sa.select(t.note.c.student, t.note.c.record).where(*_OF_KIND)
_SOME = _ALL.where(t.note.c.student.in_(sa.bindparam("students", expanding=True)))
_REMOVE = sa.delete(t.note).where(*_OF_KIND, t.note.c.student == sa.bindparam("student"))


class Note:
    """A base for frozen dataclasses. Their fields are what is stored, so a new one needs a default."""

    kind: ClassVar[str]

    @classmethod
    def read(cls, db: sa.Connection, assignment: str, students: Collection[str] | None = None) -> dict[str, Self]:
        if (students is not None and not students) or not t.has(db, t.note):
            return {}
        wanted, found = {"assignment": assignment, "kind": cls.kind, "students": list(students or ())}, {}
        for student, text in db.execute(_ALL if students is None else _SOME, wanted):
            data = json.loads(text, object_hook=_time_or_dict)
            require_version(data.pop("version", None), "A note in the gradebook")
            found[student] = cls(**data)
        return found

    @classmethod
    def write(cls, db: sa.Connection, assignment: str, notes: Mapping[str, Self | None]) -> None:
        """None removes a student's note."""
        if not notes:
            return
        if not t.has(db, t.note):
            t.add_own_tables(db)
        mine = {"assignment": assignment, "kind": cls.kind}
        db.execute(_REMOVE, [mine | {"student": student} for student in notes])
        if rows := [mine | {"student": student, "record": _dump(note)} for student, note in notes.items() if note]:
            db.execute(sa.insert(t.note), rows)

    @classmethod
    def load(cls, course: Course, assignment: str) -> dict[str, Self]:
        if not t.has_gradebook(course):
            return {}
        with t.transaction(course) as db:
            return cls.read(db, assignment)

    @classmethod
    def save(cls, course: Course, assignment: str, notes: Mapping[str, Self | None]) -> None:
        with t.transaction(course) as db:
            cls.write(db, assignment, notes)


@dataclass(frozen=True)
class CellNote(Note):
    """A note with something for each of several cells."""

    cells: dict[str, Any]  # by `cell_name`

    @classmethod
    def follow(cls, db: sa.Connection, assignment: str, renamed: Mapping[Key, Key]) -> None:
        """Through a release. `renamed` gives old names by new."""
        names = {cell_name(old): cell_name(new) for new, old in renamed.items()}
        moved = {}
        for student, note in cls.read(db, assignment).items():
            if arriving := {names[name]: value for name, value in note.cells.items() if name in names}:
                moved[student] = cls(note.cells | arriving)  # the old name keeps its own, in case its cell comes back
        cls.write(db, assignment, moved)


def cell_name(key: Key) -> str:
    return "/".join(key)


def _dump(note: Any) -> str:
    return json.dumps({"version": VERSION} | asdict(note), default=lambda time: {"$time": time.isoformat()})


def _time_or_dict(data: dict[str, Any]) -> Any:
    text = data.get("$time")
    return datetime.fromisoformat(text) if isinstance(text, str) else data
