import contextlib
import functools
import io

import pytest

from mercer.course.master import PICTURE, grade_id_of, role_of
from mercer_checks import CheckFailed, CheckUndecided
from support import ROOT, load


@functools.cache
def _assignment(name):
    """Its cells, and the names that its setup cells define."""
    cells, names = load(ROOT / "solutions" / name / f"{name}.ipynb")["cells"], {"student_id": ""}
    for cell in cells:
        if role_of(cell["metadata"], cell["cell_type"]) == "locked" and PICTURE not in cell["metadata"].get("tags", ()):
            exec(cell["source"], names)
    return cells, names


@pytest.fixture
def outcome():
    """Run an exercise's tests in place. Gives "passed", or the status, the diagnosis and the message."""

    def outcome(assignment, exercise, code="", **answers):
        with contextlib.redirect_stdout(io.StringIO()):
            cells, names = _assignment(assignment)
            exec(code, names := names | answers)
            tests = [cell for cell in cells if (grade_id_of(cell) or "").startswith(f"{exercise}-")]
            assert tests
            try:
                for test in tests:
                    exec(test["source"], names)
            except (CheckFailed, CheckUndecided) as error:
                cause = error.verdict.misconception
                return f"{error.verdict.status} [{cause.id if cause else ''}] {error.verdict}"
        return "passed"

    return outcome


@pytest.fixture
def expect(outcome):
    """`wanted` is "passed", or text that the failure must hold: [its-diagnosis], or part of its message."""

    def expect(wanted, *args, **answers):
        got = outcome(*args, **answers)
        assert got == "passed" if wanted == "passed" else got.startswith("failed") and wanted in got, got

    return expect
