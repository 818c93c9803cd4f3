"""Reading an assignment's marks, comments and penalties. Nothing here writes."""

from dataclasses import dataclass, field

import sqlalchemy as sa

from mercer.course.config import Course
from mercer.gradebook import tables as t
from mercer.gradebook.history import NO_HISTORY, MarkHistory, standing_mark
from mercer.gradebook.marks import Key


@dataclass(frozen=True)
class Mark:
    score: float  # with extra credit; 0 where there is none yet
    pending: bool
    by_hand: bool
    extra: float
    marker: str = ""  # who gave it, if they did so in `mercer mark`


@dataclass(frozen=True)
class Entry:
    """What the gradebook holds of one submission."""

    penalty: float = 0.0
    marks: dict[Key, Mark] = field(default_factory=dict)
    comments: dict[Key, str] = field(default_factory=dict)  # that a person wrote


def assignments_with_entries(course: Course) -> set[str]:
    return {row.name for row in t.rows(course, sa.select(t.assignment.c.name).select_from(t.submissions).distinct())}


def read_worth(course: Course, assignment: str) -> dict[Key, float]:
    with t.transaction(course) as db:
        return worth_of(db, assignment)


def worth_of(db: sa.Connection, assignment: str) -> dict[Key, float]:
    points = sa.func.coalesce(t.grade_cell.c.max_score, t.task_cell.c.max_score)
    query = (
        sa.select(t.notebook.c.name, t.cell.c.name, points)
        .join_from(t.cell, t.notebook, t.cell.c.notebook_id == t.notebook.c.id)
        .join(t.assignment, t.notebook.c.assignment_id == t.assignment.c.id)
        .outerjoin(t.grade_cell, t.grade_cell.c.id == t.cell.c.id)
        .outerjoin(t.task_cell, t.task_cell.c.id == t.cell.c.id)
        .where(t.assignment.c.name == assignment, points.is_not(None))
    )
    return {(notebook, name): float(points) for notebook, name, points in db.execute(query)}


def read_entries(course: Course, assignment: str) -> dict[str, Entry]:
    """By student."""
    student = t.submission.c.student_id
    query = sa.select(student, sa.func.sum(t.submitted_notebook.c.late_submission_penalty)).group_by(student)
    penalties = t.rows(course, query.select_from(t.submitted_notebooks).where(t.assignment.c.name == assignment))
    entries = {who: Entry(penalty or 0.0) for who, penalty in penalties}
    if not entries:
        return {}
    with t.transaction(course) as db:
        worth, histories = worth_of(db, assignment), MarkHistory.read(db, assignment)
        grades, comments = (t.cell_rows(db, table, assignment) for table in (t.grade, t.comment))
    for row in grades:
        key, extra = (row.notebook, row.cell), row.extra_credit or 0.0
        score = row.auto_score if row.manual_score is None else row.manual_score
        pending = bool(row.needs_manual_grade or score is None) and worth.get(key, 0) > 0
        total = 0.0 if score is None else score + extra
        given = standing_mark(histories.get(row.student_id, NO_HISTORY).of(key), row.manual_score)
        marker = given.marker if given else ""
        entries[row.student_id].marks[key] = Mark(total, pending, row.manual_score is not None, extra, marker)
    for row in comments:
        if row.manual_comment:
            entries[row.student_id].comments[row.notebook, row.cell] = row.manual_comment
    return entries
