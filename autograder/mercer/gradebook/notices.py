"""What the gradebook holds that a table of automatic scores does not show."""

from collections import defaultdict

import sqlalchemy as sa

from mercer.course.config import Course
from mercer.gradebook import tables as t

_MOST_NAMED = 8


def gradebook_notices(course: Course, assignment: str, held: set[str]) -> list[str]:
    if not t.has_gradebook(course):
        return []
    student, this_one = t.submission.c.student_id, t.assignment.c.name == assignment
    penalised = t.submitted_notebook.c.late_submission_penalty > 0
    flagged = t.grade.c.manual_score.is_not(None) & t.grade.c.needs_manual_grade
    with t.connect(course) as engine, engine.connect() as db:
        late = set(db.scalars(sa.select(student).select_from(t.submitted_notebooks).where(this_one, penalised)))
        doubted = defaultdict(list)
        for who, cell in db.execute(
            sa.select(student, t.cell.c.name).select_from(t.named_grades).where(this_one, flagged)
        ):
            doubted[who].append(cell)
    notices = [f"{assignment}: a late penalty comes off the score of {_some(sorted(late))}."] if late else []
    notices += [f"{assignment}: {_some(sorted(held))}: {how_late(assignment)}."] if held else []
    return notices + [
        f"{who} {assignment}: something has changed under your mark for {_some(sorted(cells))}. Look again."
        for who, cells in sorted(doubted.items())
    ]


def how_late(assignment: str) -> str:
    return f"late by an unknown amount (give the time: `mercer due {assignment} --student ID --handed-in TIME`)"


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
