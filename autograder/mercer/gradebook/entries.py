"""Reading an assignment's marks, comments and penalties. Nothing here writes."""

from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from mercer.course.config import Course
from mercer.gradebook import tables as t
from mercer.gradebook.history import MarkHistory, given_for, standing_mark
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
    return {(notebook, name): float(points) for notebook, name, points in t.rows(course, _worth_query(assignment))}


def worth_of(db: sa.Connection, assignment: str) -> dict[Key, float]:
    return {(notebook, name): float(points) for notebook, name, points in db.execute(_worth_query(assignment))}


def _worth_query(assignment: str) -> "sa.Select[*tuple[Any, ...]]":
    points = sa.func.coalesce(t.grade_cell.c.max_score, t.task_cell.c.max_score)
    return (
        sa.select(t.notebook.c.name, t.cell.c.name, points)
        .join_from(t.cell, t.notebook, t.cell.c.notebook_id == t.notebook.c.id)
        .join(t.assignment, t.notebook.c.assignment_id == t.assignment.c.id)
        .outerjoin(t.grade_cell, t.grade_cell.c.id == t.cell.c.id)
        .outerjoin(t.task_cell, t.task_cell.c.id == t.cell.c.id)
        .where(t.assignment.c.name == assignment, points.is_not(None))
    )


def read_entries(course: Course, assignment: str) -> dict[str, Entry]:
    """By student."""
    worth, this_one = read_worth(course, assignment), t.assignment.c.name == assignment
    student = t.submission.c.student_id
    query = sa.select(student, sa.func.sum(t.submitted_notebook.c.late_submission_penalty)).group_by(student)
    penalties = t.rows(course, query.select_from(t.submitted_notebooks).where(this_one))
    entries = {who: Entry(penalty or 0.0) for who, penalty in penalties}
    histories = MarkHistory.load(course, assignment) if entries else {}
    names = (t.submission.c.student_id, t.notebook.c.name.label("notebook"), t.cell.c.name)
    for row in t.rows(course, sa.select(*names, t.grade).select_from(t.named_grades).where(this_one)):
        key, extra = (row.notebook, row.name), row.extra_credit or 0.0
        score = row.auto_score if row.manual_score is None else row.manual_score
        pending = bool(row.needs_manual_grade or score is None) and worth.get(key, 0) > 0
        total = 0.0 if score is None else score + extra
        given = standing_mark(given_for(histories.get(row.student_id), key), row.manual_score)
        marker = given.marker if given else ""
        entries[row.student_id].marks[key] = Mark(total, pending, row.manual_score is not None, extra, marker)
    for row in t.rows(course, sa.select(*names, t.comment).select_from(t.named_comments).where(this_one)):
        if row.manual_comment:
            entries[row.student_id].comments[row.notebook, row.name] = row.manual_comment
    return entries
