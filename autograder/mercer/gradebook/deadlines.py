"""Due dates, and late penalties by the course's nbgrader policy."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta

import sqlalchemy as sa

from mercer.base.errors import MercerError
from mercer.course.config import Course
from mercer.gradebook import tables as t

Policy = Callable[[str, float, float], float | None]  # student, score, seconds late
_NONE = timedelta()


def due_date(course: Course, assignment: str) -> datetime | None:
    """Raises MercerError for an assignment that the gradebook does not have."""
    for row in t.rows(course, sa.select(t.assignment.c.duedate).where(t.assignment.c.name == assignment)):
        due: datetime | None = row.duedate
        return due
    raise MercerError(f"{assignment} is not in the gradebook. Run `mercer release {assignment}` first.")


def set_due_date(course: Course, assignment: str, due: datetime) -> None:
    with t.transaction(course) as db:
        db.execute(sa.update(t.assignment).where(t.assignment.c.name == assignment).values(duedate=due))


def refresh_penalties(course: Course, assignment: str) -> None:
    if t.has_gradebook(course):
        with t.transaction(course) as db:
            apply_penalties(db, course, assignment)


def apply_penalties(db: sa.Connection, course: Course, assignment: str, student: str | None = None) -> None:
    """Bring penalties up to date with due dates, extensions and manual marks, for everyone or one student."""
    penalty = t.submitted_notebook.c.late_submission_penalty
    dates = (t.submission.c.timestamp, t.submission.c.extension, t.assignment.c.duedate)
    query = sa.select(t.submitted_notebook.c.id, t.submission.c.student_id, penalty, *dates)
    query = query.select_from(t.submitted_notebooks).where(t.assignment.c.name == assignment)
    for row in db.execute(query.where(t.submission.c.student_id == student) if student else query).all():
        new = None
        if row.timestamp and row.duedate and (late := row.timestamp - row.duedate - (row.extension or _NONE)) > _NONE:
            score = _score(db, row.id)
            new = _policy(course)(row.student_id, score, late.total_seconds())
            new = None if new is None else min(max(new, 0), score)
        if new != row.late_submission_penalty:
            db.execute(
                sa.update(t.submitted_notebook).where(t.submitted_notebook.c.id == row.id).values({penalty: new})
            )


def _score(db: sa.Connection, notebook_id: str) -> float:
    mark = sa.func.coalesce(t.grade.c.manual_score, t.grade.c.auto_score) + sa.func.coalesce(t.grade.c.extra_credit, 0)
    return float(db.scalar(sa.select(sa.func.sum(mark)).where(t.grade.c.notebook_id == notebook_id)) or 0)


def _policy(course: Course) -> Policy:
    if course.option("AssignLatePenalties", "plugin_class", None) is None:
        method = course.option("LateSubmissionPlugin", "penalty_method", "none")
        if method not in ("none", "zero"):
            raise MercerError(f"c.LateSubmissionPlugin.penalty_method must be 'none' or 'zero', not {method!r}.")
        return lambda student, score, seconds: score if method == "zero" else None

    def own_policy(student: str, score: float, seconds: float) -> float | None:
        from nbgrader.preprocessors import AssignLatePenalties

        try:
            with course.importable():
                step = AssignLatePenalties(config=course.config, log=logging.Logger("nbgrader", logging.ERROR))
                step.init_plugin()
                penalty = step.plugin_inst.late_submission_penalty(student, score, seconds)
            return None if penalty is None else float(penalty)
        except Exception as error:
            raise MercerError(f"The course's late policy failed for {student}: {error!r}") from error

    return own_policy
