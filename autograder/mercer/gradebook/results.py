"""Results as the gradebook keeps them, beside the marks that they explain."""

import json
from dataclasses import asdict, dataclass, replace
from datetime import datetime

import sqlalchemy as sa

from mercer.base.results import VERSION, Result, from_json, require_version, to_json
from mercer.course.config import Course
from mercer.gradebook import tables as t
from mercer.gradebook.comments import note_old_comments
from mercer.gradebook.marks import Earlier, Key, key_of, write_marks, write_timestamp
from mercer.gradebook.penalties import apply_penalties
from mercer.gradebook.tasks import Autograded
from mercer.grading.answers import Answer
from mercer.intake.receipt import stamp_of

_OF_ASSIGNMENT = t.result.c.assignment == sa.bindparam("assignment")
_MINE = _OF_ASSIGNMENT & (t.result.c.student == sa.bindparam("student"))
_ALL, _ONE = sa.select(t.result).where(_OF_ASSIGNMENT), sa.select(t.result).where(_MINE)
_REMOVE, _ADD = sa.delete(t.result).where(_MINE), sa.insert(t.result)


@dataclass(frozen=True)
class Basis:
    """The fingerprints of what a result was made from."""

    work: str
    tests: str
    grader: str  # empty if the next run should try again


@dataclass(frozen=True)
class Record:
    result: Result
    basis: Basis
    answers: tuple[Answer, ...]
    stamped: bool = True  # the gradebook's timestamp is from a timestamp.txt, and goes when that does


def stored_results(course: Course, assignment: str) -> dict[str, Result]:
    """By student. It lacks those whose marks came, or have since come, from nbgrader without Mercer."""
    return {name: record.result for name, record in read_records(course, assignment, agreeing=True).items()}


def read_records(course: Course, assignment: str, *, agreeing: bool = False) -> dict[str, Record]:
    """By student; with `agreeing`, only those whose scores are still the gradebook's."""
    if not t.has_gradebook(course):
        return {}
    with t.transaction(course) as db:
        records = records_in(db, assignment)
        if not (agreeing and records):
            return records
        scores: dict[str, dict[Key, float | None]] = {}
        for row in t.cell_rows(db, t.grade, assignment):
            scores.setdefault(row.student_id, {})[row.notebook, row.cell] = row.auto_score
    return {s: record for s, record in records.items() if s in scores and _agrees(record.result, scores[s])}


def records_in(db: sa.Connection, assignment: str, only: str | None = None) -> dict[str, Record]:
    if not t.has(db, t.result):
        return {}
    rows = db.execute(_ONE if only else _ALL, {"assignment": assignment, "student": only})
    return {row.student: _parse(row.record) for row in rows}


def _agrees(result: Result, scores: dict[Key, float | None]) -> bool:
    if result.error is not None:
        return all(score is None for score in scores.values())
    return all(scores.get((test.notebook, test.id), test.score) == test.score for test in result.tests)


def save_record(
    engine: sa.Engine, course: Course, record: Record, timestamp: datetime | None, inherited: tuple[Answer, ...] = ()
) -> Result | None:
    """Commit a result with its marks and penalty, all or nothing. Returns the result that it replaces.

    `inherited` is the work that any manual marks were given for, if no record is stored yet.
    """
    result = record.result
    with engine.begin() as db:
        t.take_turn(db, result.assignment)
        before = records_in(db, result.assignment, result.student).get(result.student)
        record = replace(record, stamped=bool(stamp_of(course.folder("submitted", result.assignment, result.student))))
        if timestamp or (before and before.stamped and not record.stamped):
            write_timestamp(db, result, timestamp)
        earlier = Earlier(before.answers, before.result.error is not None) if before else Earlier(inherited)
        settled = write_marks(db, result, record.answers, earlier)
        is_same_work = before and before.basis.work == record.basis.work and before.result.error is None
        if (before or inherited) and not is_same_work:
            note_old_comments(db, result.assignment, result.student, earlier.answers, record.answers)
        if result.error is not None:
            record = replace(record, answers=tuple(each for each in earlier.answers if key_of(each) in settled))
        apply_penalties(db, course, result.assignment, result.student)
        Autograded.write(db, result.assignment, {result.student: None})
        write_record(db, record)
    return before.result if before else None


def write_record(db: sa.Connection, record: Record) -> None:
    mine = {"assignment": record.result.assignment, "student": record.result.student}
    data = {"version": VERSION, "result": to_json(record.result), "basis": asdict(record.basis)}
    data |= {"answers": list(map(vars, record.answers)), "stamped": record.stamped}
    db.execute(_REMOVE, mine)
    db.execute(_ADD, mine | {"record": json.dumps(data)})


def _parse(text: str) -> Record:
    data = json.loads(text)
    require_version(data.get("version"), "A result in the gradebook")
    answers = tuple(Answer(**each) for each in data["answers"])
    return Record(from_json(data["result"]), Basis(**data["basis"]), answers, data.get("stamped", True))
