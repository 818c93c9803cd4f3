"""Right and wrong answers against the masters' real test cells, in place and through the judge."""

import contextlib
import copy
import functools
import warnings

import pytest

from mercer_checks import CheckFailed, CheckUndecided

EXERCISES = [
    "poly_phi", "poly_phi_general", "poly_dim", "poly_features", "psd_range", "psd_witness", "psd_2x2", "is_psd",
    "closure_product", "closure_difference", "rbf_term", "rbf_features", "lift_line", "poly_expand", "rbf_limits",
]  # fmt: skip


def status_in_place(cells, exercise, typed, code):
    namespace, typed[:] = {}, [code]
    try:
        for cell in cells:
            if cell.id == exercise:
                with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
                    exec(code, namespace)
            else:
                with warnings.catch_warnings(action="error"):  # a warning would go to stderr, which nbgrader marks 0
                    exec(cell.source, namespace)
    except CheckUndecided:
        return "undecided"
    except CheckFailed:
        return "failed"
    except NameError as error:
        assert error.name in next(cell.source for cell in cells if cell.id == exercise)  # an answer's name, not ours
        return "failed"
    return "passed"


def disagreements(answers, status):
    wanted = {True: "passed", False: "failed", None: "undecided"}
    return [(code, got) for code, right in answers if (got := status(code)) != wanted[right]]


@pytest.mark.parametrize("exercise", EXERCISES)
@pytest.mark.parametrize(
    "part", [slice(12), pytest.param(slice(12, None), marks=pytest.mark.e2e)], ids=["first", "rest"]
)
def test_each_answer_gets_its_verdict_in_place(part, exercise, cells_of, labelled, typed, capfd):
    status = functools.partial(status_in_place, cells_of(exercise), exercise, typed)
    assert not disagreements(labelled[exercise][part], status)
    assert not capfd.readouterr().err


@pytest.mark.e2e
@pytest.mark.parametrize("exercise", EXERCISES)
def test_each_right_answer_also_passes_through_the_judge(exercise, cells_of, labelled, engine, tmp_path):
    from mercer.course.config import load_course
    from mercer.course.load import assemble, prepare, solved_notebooks
    from mercer.grading.submission import grade_path, grade_submission
    from mercer.runs.control import Control
    from support import fill, make_course, save

    course = load_course(make_course(tmp_path, *copy.deepcopy(cells_of(exercise))))
    prepared = prepare(course, "hw")
    assignment, grader = (
        assemble(course, "hw", prepared),
        Control(solved_notebooks(prepared)).around(functools.partial(grade_submission, engine, course.settings)),
    )

    def status(code):
        path = save(tmp_path / "hw.ipynb", fill(prepared[0].released, **{exercise: code}))
        statuses = {test.status for test in grade_path(grader, assignment, path, "s001").result.tests}
        return next(status for status in ("failed", "undecided", "passed") if status in statuses)

    assert not disagreements([(code, right) for code, right in labelled[exercise] if right], status)
