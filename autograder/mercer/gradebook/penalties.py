"""Late penalties, worked out afresh from the dates, the marks and the course's policy."""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from mercer.base.errors import MercerError
from mercer.course.config import Course
from mercer.gradebook import tables as t
from mercer.gradebook.deadlines import Lateness, read_calendar, write_extensions
from mercer.gradebook.entries import worth_of
from mercer.gradebook.tasks import flag_regraded_tasks

Penalties = list[float | None]  # one for each notebook, as nbgrader keeps them
_FURTHER = (86400, 365 * 86400)  # seconds, to see whether a policy cares how late
_NOTEBOOKS = (
    sa.select(t.submitted_notebook, t.submission.c.student_id, t.submission.c.timestamp, t.submission.c.extension)
    .select_from(t.submitted_notebooks)
    .where(t.OF_ASSIGNMENT)
)
_OWN_NOTEBOOKS = _NOTEBOOKS.where(t.OF_STUDENT)


@dataclass(frozen=True)
class Timing:
    lateness: dict[str, Lateness] = field(default_factory=dict)
    held: set[str] = field(default_factory=set)  # whose penalty is unknown. The gradebook has the least that it can be


def refresh_penalties(course: Course, assignment: str) -> Timing:
    """After catching up with what nbgrader's own commands have done."""
    if not t.has_gradebook(course):
        return Timing()
    with t.transaction(course) as db:
        t.forget_the_removed(db)
        flag_regraded_tasks(db, course, assignment)
        return apply_penalties(db, course, assignment)


def apply_penalties(db: sa.Connection, course: Course, assignment: str, only: str | None = None) -> Timing:
    """Bring penalties up to date with due dates, extensions and manual marks, for everyone or one student."""
    calendar, timing, extensions = read_calendar(db, course, assignment, only), Timing(), {}
    for student, notebooks in _notebooks(db, assignment, only).items():
        own = calendar.own.get(student)
        extension = (own - calendar.due or None) if own and calendar.due else None
        if student not in calendar.by_nbgrader and extension != (notebooks[0].extension or None):
            extensions[student] = extension
        late = timing.lateness[student] = calendar.lateness(student, notebooks[0].timestamp)
        penalties: Penalties = [None] * len(notebooks)
        if late.seconds or late.open_ended:
            policy = _policy(db, course, assignment, student, [_score(db, each.id) for each in notebooks], late.rounded)
            penalties = policy(late.seconds) if late.seconds else penalties
            if late.open_ended and any(_sum(policy(late.seconds + more)) != _sum(penalties) for more in _FURTHER):
                timing.held.add(student)
        for row, penalty in zip(notebooks, penalties, strict=True):
            if penalty != row.late_submission_penalty:
                t.update_row(db, t.submitted_notebook, row.id, late_submission_penalty=penalty)
    write_extensions(db, assignment, extensions)
    return timing


def _notebooks(db: sa.Connection, assignment: str, only: str | None) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = defaultdict(list)
    for row in db.execute(_OWN_NOTEBOOKS if only else _NOTEBOOKS, {"assignment": assignment, "student": only}):
        found[row.student_id].append(row)
    return found


def _sum(penalties: Penalties) -> float:
    return round(sum(filter(None, penalties)), 6)


def _score(db: sa.Connection, notebook_id: str) -> float:
    mark = sa.func.coalesce(t.grade.c.manual_score, t.grade.c.auto_score) + sa.func.coalesce(t.grade.c.extra_credit, 0)
    return max(0.0, float(db.scalar(sa.select(sa.func.sum(mark)).where(t.grade.c.notebook_id == notebook_id)) or 0))


def _policy(
    db: sa.Connection, course: Course, assignment: str, student: str, scores: list[float], rounded: bool
) -> Callable[[float], Penalties]:
    """One submission's penalties, as a function of the seconds that it is late."""
    has_plugin = course.option("AssignLatePenalties", "plugin_class", None) is not None
    method = course.option("LateSubmissionPlugin", "penalty_method", "none")
    if course.policy.late_percent_per_day:
        if has_plugin or method != "none":
            raise MercerError(
                "The course has two late policies: c.Mercer.late_percent_per_day and nbgrader's. Keep one."
            )
        maximum, earned = sum(worth_of(db, assignment).values()), sum(scores)

        def per_day(seconds: float) -> Penalties:
            # "1 day late" was rounded down, so the second day had begun.
            lost = min(earned, maximum * course.policy.late_share(seconds + (rounded and seconds >= 3600)))
            return [lost * (score / earned) if lost else None for score in scores]

        return per_day
    if has_plugin:
        return lambda seconds: [_ask_plugin(course, student, score, seconds) for score in scores]
    if method not in ("none", "zero"):
        raise MercerError(f"c.LateSubmissionPlugin.penalty_method must be 'none' or 'zero', not {method!r}.")
    return lambda seconds: [score if method == "zero" else None for score in scores]


def _ask_plugin(course: Course, student: str, score: float, seconds: float) -> float | None:
    from nbgrader.preprocessors import AssignLatePenalties

    try:
        with course.importable():
            step = AssignLatePenalties(config=course.config, log=logging.Logger("nbgrader", logging.ERROR))
            step.init_plugin()
            penalty = step.plugin_inst.late_submission_penalty(student, score, seconds)
        return None if penalty is None else min(max(float(penalty), 0.0), score)
    except Exception as error:
        raise MercerError(f"The course's late policy failed for {student}: {error!r}") from error
