"""An instructor's commands, run in this process so that nbgrader is imported once."""

import contextlib
import csv
import io
import sys
from unittest import mock

import pytest
from nbgrader.api import Gradebook

from mercer.cli import main
from support import load, make_course

LATE_IS_ZERO = "c.LateSubmissionPlugin.penalty_method = 'zero'"


def command(root, *args, expect=0):
    """What `mercer args` prints. `expect` is its exit status, or a tuple of those that will do."""
    said = io.StringIO()
    with (
        contextlib.chdir(root),
        contextlib.redirect_stdout(said),
        contextlib.redirect_stderr(said),
        mock.patch.object(sys, "argv", ["mercer", *map(str, args)]),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    assert ended.value.code in (expect if isinstance(expect, tuple) else (expect,)), said.getvalue()
    return said.getvalue()


def released_course(root, *cells, config=LATE_IS_ZERO):
    """A course with the assignment hw, and the notebook that its students get."""
    command(make_course(root, *cells, config=config), "release")
    return load(root / "release/hw/hw.ipynb")


def gradebook(root):
    return Gradebook(f"sqlite:///{root / 'gradebook.db'}", "course")


def mark(root, student, grade_id, score, extra=None):
    """What the formgrader stores when a mark is typed."""
    with gradebook(root) as book:
        grade = book.find_grade(grade_id, "hw", "hw", student)
        grade.manual_score, grade.extra_credit, grade.needs_manual_grade = score, extra, False
        book.db.commit()


def rows(path, delimiter=","):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig")), delimiter=delimiter))
