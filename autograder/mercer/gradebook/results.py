"""Results as the gradebook keeps them, beside the marks that they explain."""

import json
from dataclasses import asdict, dataclass, replace
from datetime import datetime

import sqlalchemy as sa

from mercer.base.results import VERSION, Result, from_json, require_version, to_json
from mercer.course.config import Course
from mercer.gradebook import tables as t
from mercer.gradebook.deadlines import apply_penalties
from mercer.gradebook.marks import Earlier, Key, key_of, write_marks
from mercer.grading.answers import Answer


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


def stored_results(course: Course, assignment: str, student: str | None = None) -> dict[str, Result]:
    """By student. It lacks those whose marks came, or have since come, from nbgrader without Mercer."""
    return {name: record.result for name, record in read_records(course, assignment, student, agreeing=True).items()}


def read_records(
    course: Course, assignment: str, only: str | None = None, *, agreeing: bool = False
) -> dict[str, Record]:
    """By student; with `agreeing`, only those whose scores are still the gradebook's."""
    if not t.has_gradebook(course):
        return {}
    with t.connect(course) as engine, engine.connect() as db:
        if not sa.inspect(db).has_table(t.result.name):
            return {}
        stored = sa.select(t.result).where(t.result.c.assignment == assignment)
        rows = db.execute(stored.where(t.result.c.student == only) if only else stored)
        records = {row.student: _parse(row.record) for row in rows}
        if not agreeing:
            return records
        scores: dict[str, dict[Key, float | None]] = {}
        columns = (t.submission.c.student_id, t.notebook.c.name, t.cell.c.name, t.grade.c.auto_score)
        query = sa.select(*columns).select_from(t.named_grades).where(t.assignment.c.name == assignment)
        for student, notebook, grade_id, score in db.execute(query.where(columns[0] == only) if only else query):
            scores.setdefault(student, {})[notebook, grade_id] = score
    return {s: record for s, record in records.items() if s in scores and _agrees(record.result, scores[s])}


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
        t.result.create(db, checkfirst=True)
        mine = (t.result.c.assignment == result.assignment, t.result.c.student == result.student)
        text = db.scalar(sa.select(t.result.c.record).where(*mine))
        before = _parse(text) if text else None
        earlier = Earlier(before.answers, before.result.error is not None) if before else Earlier(inherited)
        settled = write_marks(db, result, record.answers, earlier, timestamp)
        if result.error is not None:
            record = replace(record, answers=tuple(each for each in earlier.answers if key_of(each) in settled))
        apply_penalties(db, course, result.assignment, result.student)
        db.execute(sa.delete(t.result).where(*mine))
        row = {"assignment": result.assignment, "student": result.student, "record": _dump(record)}
        db.execute(sa.insert(t.result), row)
    return before.result if before else None


def _dump(record: Record) -> str:
    answers = [asdict(answer) for answer in record.answers]
    return json.dumps(
        {"version": VERSION, "result": to_json(record.result), "basis": asdict(record.basis), "answers": answers}
    )


def _parse(text: str) -> Record:
    data = json.loads(text)
    require_version(data.get("version"), "A result in the gradebook")
    return Record(from_json(data["result"]), Basis(**data["basis"]), tuple(Answer(**each) for each in data["answers"]))
