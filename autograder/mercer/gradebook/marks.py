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
_SUBMISSION = sa.select(t.submission.c.id).select_from(t.submissions).where(t.OF_ASSIGNMENT, t.OF_STUDENT)
_STUDENT = sa.select(t.student.c.id).where(t.student.c.id == sa.bindparam("student"))
_ASSIGNMENT = sa.select(t.assignment.c.id).where(t.OF_ASSIGNMENT)
_NOTEBOOKS = sa.select(t.notebook.c.id).where(t.notebook.c.assignment_id.in_(_ASSIGNMENT))
_CELLS = sa.select(t.cell).where(t.cell.c.notebook_id.in_(_NOTEBOOKS))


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
    t.update_rows(db, t.grade, grades)
    t.update_rows(db, t.comment, comments)
    return settled


def _submission(db: sa.Connection, result: Result) -> str:
    """The id of the student's submission, which is added with all its rows if it is new."""
    mine = {"assignment": result.assignment, "student": result.student}
    if found := db.scalar(_SUBMISSION, mine):
        return str(found)
    if db.scalar(_STUDENT, mine) is None:
        t.insert_rows(db, t.student, [{"id": result.student}])
    submission = _new(assignment_id=db.scalar(_ASSIGNMENT, mine), student_id=result.student)
    notebook_ids = db.scalars(_NOTEBOOKS, mine)
    notebooks = {each: _new(assignment_id=submission["id"], notebook_id=each, flagged=False) for each in notebook_ids}
    cells = db.execute(_CELLS, mine).all()

    def rows(without: str, **values: Any) -> list[dict[str, Any]]:
        wanted = (cell for cell in cells if cell.type != without)
        return [_new(cell_id=cell.id, notebook_id=notebooks[cell.notebook_id]["id"], **values) for cell in wanted]

    t.insert_rows(db, t.submission, [submission])
    t.insert_rows(db, t.submitted_notebook, list(notebooks.values()))
    t.insert_rows(db, t.grade, rows("SolutionCell", needs_manual_grade=True))
    t.insert_rows(db, t.comment, rows("GradeCell"))
    return str(submission["id"])


def _new(**values: Any) -> dict[str, Any]:
    return {"id": uuid.uuid4().hex} | values
