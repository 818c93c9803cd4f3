"""The gradebook's tables, as far as grading uses them.

nbgrader's own classes take seconds to import and commit after every row. With these, a submission is one transaction.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from mercer.course.config import Course
from mercer.errors import MercerError


def _table(name: str, *texts: str, **typed: Any) -> sa.TableClause:
    columns = (sa.column(text, sa.String) for text in ("id", *texts))
    return sa.table(name, *columns, *(sa.column(key, kind) for key, kind in typed.items()))


assignment = _table("assignment", "name", duedate=sa.DateTime)
notebook = _table("notebook", "name", "assignment_id")
cell = _table("base_cell", "name", "notebook_id", "type")
student = _table("student")
submission = _table("submitted_assignment", "assignment_id", "student_id", timestamp=sa.DateTime, extension=sa.Interval)
submitted_notebook = _table(
    "submitted_notebook", "assignment_id", "notebook_id", flagged=sa.Boolean, late_submission_penalty=sa.Float
)
grade = _table(
    "grade",
    "notebook_id",
    "cell_id",
    auto_score=sa.Float,
    manual_score=sa.Float,
    extra_credit=sa.Float,
    needs_manual_grade=sa.Boolean,
)
comment = _table("comment", "notebook_id", "cell_id", "auto_comment")
# Mercer's one addition. It is in the gradebook so that a result and its marks are committed together.
result = sa.Table(
    "mercer_result",
    sa.MetaData(),
    sa.Column("assignment", sa.String(128), primary_key=True),
    sa.Column("student", sa.String(128), primary_key=True),
    sa.Column("record", sa.Text, nullable=False),
)

submissions = submission.join(assignment, submission.c.assignment_id == assignment.c.id)
submitted_notebooks = submissions.join(submitted_notebook, submitted_notebook.c.assignment_id == submission.c.id)
grades = submitted_notebooks.join(grade, grade.c.notebook_id == submitted_notebook.c.id)
named_grades = grades.join(cell, grade.c.cell_id == cell.c.id).join(notebook, cell.c.notebook_id == notebook.c.id)


def database_file(course: Course) -> Path | None:
    """None if the gradebook is on a database server."""
    return Path(course.db_url.removeprefix("sqlite:///")) if course.db_url.startswith("sqlite:///") else None


def has_gradebook(course: Course) -> bool:
    file = database_file(course)
    return file is None or file.exists()


@contextlib.contextmanager
def connect(course: Course) -> Iterator[sa.Engine]:
    engine = sa.create_engine(course.db_url, connect_args={"timeout": 60} if database_file(course) else {})
    try:
        with database_errors():
            yield engine
    finally:
        engine.dispose()


@contextlib.contextmanager
def database_errors() -> Iterator[None]:
    try:
        yield
    except sa.exc.DBAPIError as error:
        raise MercerError(f"The gradebook cannot be used: {error.orig}. What was already in it is kept.") from error
