"""Writing one submission's marks into nbgrader's tables, around what people have marked by hand."""

import uuid
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from mercer.base.results import Result
from mercer.gradebook import tables as t
from mercer.grading.answers import Answer

Key = tuple[str, str]  # notebook, grade_id


@dataclass(frozen=True)
class Earlier:
    """The work that manual marks were given for."""

    answers: tuple[Answer, ...]
    not_graded: bool = False  # since then. That flagged every mark, so `answers` holds those that were settled


def key_of(answer: Answer) -> Key:
    return answer.notebook, answer.grade_id


def _auto_scores(result: Result, answers: Collection[Answer]) -> dict[Key, float | None]:
    """The automatic score of each cell. A blank written answer has 0; what is absent or None waits for a person."""
    scores: dict[Key, float | None] = {key_of(answer): 0.0 for answer in answers if answer.blank}
    return scores | {(test.notebook, test.id): test.score for test in result.tests}


def write_timestamp(db: sa.Connection, result: Result, timestamp: datetime | None) -> None:
    t.update_row(db, t.submission, _submission(db, result), timestamp=timestamp)


def write_marks(db: sa.Connection, result: Result, answers: Collection[Answer], earlier: Earlier) -> set[Key]:
    """Set the automatic scores and comments. Returns the cells whose manual mark was settled until now."""
    _submission(db, result)
    scores, blank = _auto_scores(result, answers), {key_of(answer) for answer in answers if answer.blank}
    unchanged = {key_of(answer) for answer in set(answers) & set(earlier.answers)}
    grades, settled = [], set()
    for row in t.cell_rows(db, t.grade, result.assignment, result.student):
        key = row.notebook, row.cell
        if row.manual_score is None:
            pending = scores.get(key) is None
        else:  # it stands, but is looked at again if the work or the outcome under it is not the same
            if earlier.not_graded or not row.needs_manual_grade:
                settled.add(key)
            same_outcome = earlier.not_graded or row.auto_score == scores.get(key)
            pending = not (key in settled and key in unchanged and same_outcome)
        grades.append({"row": row.id, "auto_score": scores.get(key), "needs_manual_grade": pending})
    comments = [
        {"row": row.id, "auto_comment": "No response." if (row.notebook, row.cell) in blank else None}
        for row in t.cell_rows(db, t.comment, result.assignment, result.student)
    ]
    for table, rows in ((t.grade, grades), (t.comment, comments)):
        if rows:
            db.execute(sa.update(table).where(table.c.id == sa.bindparam("row")), rows)
    return settled


def _submission(db: sa.Connection, result: Result) -> str:
    """The id of the student's submission, which is added with all its rows if it is new."""
    assignment_id = db.scalar(sa.select(t.assignment.c.id).where(t.assignment.c.name == result.assignment))
    mine = (t.submission.c.assignment_id == assignment_id, t.submission.c.student_id == result.student)
    if found := db.scalar(sa.select(t.submission.c.id).where(*mine)):
        return str(found)
    if db.scalar(sa.select(t.student.c.id).where(t.student.c.id == result.student)) is None:
        db.execute(sa.insert(t.student), {"id": result.student})
    submission = _new(assignment_id=assignment_id, student_id=result.student)
    notebook_ids = db.scalars(sa.select(t.notebook.c.id).where(t.notebook.c.assignment_id == assignment_id))
    notebooks = {each: _new(assignment_id=submission["id"], notebook_id=each, flagged=False) for each in notebook_ids}
    cells = db.execute(sa.select(t.cell).where(t.cell.c.notebook_id.in_(notebooks))).all()

    def rows(without: str, **values: Any) -> list[dict[str, Any]]:
        wanted = (cell for cell in cells if cell.type != without)
        return [_new(cell_id=cell.id, notebook_id=notebooks[cell.notebook_id]["id"], **values) for cell in wanted]

    for table, new in (
        (t.submission, [submission]),
        (t.submitted_notebook, list(notebooks.values())),
        (t.grade, rows("SolutionCell", needs_manual_grade=True)),
        (t.comment, rows("GradeCell")),
    ):
        if new:
            db.execute(sa.insert(table), new)
    return str(submission["id"])


def _new(**values: Any) -> dict[str, Any]:
    return {"id": uuid.uuid4().hex} | values
