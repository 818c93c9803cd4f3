import contextlib
import functools
import io
import json
import warnings
from pathlib import Path

import pytest

from mercer_checks import CheckFailed, CheckUndecided
from mercer_checks.verdict import failed, passed

SOLUTIONS = Path(__file__).parents[2] / "solutions"


@functools.cache
def masters():
    paths = sorted(SOLUTIONS.glob("0[1-4]*/*.ipynb"))
    return [[cell for cell in json.loads(p.read_text("utf-8"))["cells"] if cell["cell_type"] == "code"] for p in paths]


def run(cell, namespace):
    exec("".join(cell["source"]), namespace)


def grade_in_place(exercise, code):
    """Run the master's own setup and test cells around an answer. Returns the first verdict that is not a pass."""
    cells = next(cells for cells in masters() if any(cell["id"] == exercise for cell in cells))
    namespace, errors = {}, io.StringIO()
    with contextlib.redirect_stdout(io.StringIO()):
        for cell in cells:
            if cell["id"] in ("setup", "examples", f"symbols_{exercise}"):
                run(cell, namespace)
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
            exec(code, namespace)
        try:
            with contextlib.redirect_stderr(errors), warnings.catch_warnings(action="error"):
                for cell in cells:
                    if cell["id"].startswith(f"{exercise}-"):
                        run(cell, namespace)
        except (CheckFailed, CheckUndecided) as error:
            return error.verdict
        except NameError as error:
            if error.__traceback__.tb_next.tb_next.tb_next:
                raise
            return failed("the answer is defined", str(error))
        finally:
            assert not errors.getvalue()
    return passed(exercise, "tested")


@pytest.fixture(scope="session")
def grade():
    return grade_in_place
