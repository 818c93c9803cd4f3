"""09_feature_space and 10_at_scale: answers beyond their samples, every version, and the randomised checks' bounds."""

import contextlib
import functools
import io
import itertools
import tomllib
from pathlib import Path

import numpy as np
import pytest

from mercer.course.master import PICTURE, grade_id_of
from mercer_checks import CheckFailed, maths
from mercer_checks.maths.topics.approximations import fourier_bound
from support import ROOT, load

NAMES = ["09_feature_space", "10_at_scale"]
ANSWERS = [
    pytest.param(name, answer, id=f"{answer['exercise']}: {answer['note']}")
    for name in NAMES
    for answer in tomllib.loads(Path(__file__).with_name(f"{name[3:]}.toml").read_text("utf-8"))["answer"]
]


@functools.cache
def cells_of(name):
    cells = load(ROOT / "solutions" / name / f"{name}.ipynb")["cells"]
    return {grade_id_of(cell): cell for cell in cells if cell["cell_type"] == "code"}


VERSIONED = [(name, key[8:]) for name in NAMES for key in cells_of(name) if key.startswith("problem_")]


class Entry:
    """Stands in for a version, and picks by position. The common version is 0."""

    def __init__(self, index):
        self.index = index

    def pick(self, name, common, others):
        self.count = 1 + len(others)
        return [common, *others][self.index]


def run(name, names, *keys):
    with contextlib.redirect_stdout(io.StringIO()):
        for key in keys:
            exec(cells_of(name)[key]["source"], names)
    return names


def posed(name, exercise, index=0):
    names = run(name, {"student_id": ""}, "setup", "version") | {"version": Entry(index)}
    return run(name, names, *({f"problem_{exercise}"} & cells_of(name).keys()))


def failure(name, exercise, names):
    tests = [key for key in cells_of(name) if key.startswith(f"{exercise}-")]
    assert tests
    try:
        run(name, names, *tests)
    except CheckFailed as error:
        return error.verdict
    return None


@pytest.mark.parametrize(("name", "answer"), ANSWERS)
def test_an_answer_gets_its_verdict(name, answer):
    exec(answer["code"], names := posed(name, answer["exercise"]))
    verdict = failure(name, answer["exercise"], names)
    assert (verdict is None) == (answer["verdict"] == "passed"), str(verdict)
    assert answer.get("says", "") in str(verdict)
    if "diagnosis" in answer:
        assert getattr(verdict.misconception, "id", None) == answer["diagnosis"], str(verdict)


@pytest.mark.parametrize(("name", "exercise"), VERSIONED)
def test_each_version_is_solved_by_its_own_answer_alone(name, exercise):
    problems = [posed(name, exercise, index) for index in range(posed(name, exercise)["version"].count)]
    solved = [run(name, dict(problem), exercise) for problem in problems]
    assert len(problems) > 12
    for (i, problem), (j, answer) in itertools.product(enumerate(problems), enumerate(solved)):
        if j in (0, i - 1, i) or exercise != "mercer_expansion":  # whose check is the slow one
            assert (failure(name, exercise, answer | problem) is None) == (i == j), (i, j)


@pytest.mark.parametrize("name", NAMES)
def test_two_fifths_of_the_automatic_marks_have_versions(name):
    points = {key: cell["metadata"]["nbgrader"].get("points", 0) for key, cell in cells_of(name).items()}
    own = sum(value for key, value in points.items() if (name, key.partition("-")[0]) in VERSIONED)
    assert own >= 0.4 * sum(points.values())


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("solved", "says"), [(True, "["), (False, "No answer yet")])
def test_each_picture_is_drawn_or_excused(name, solved, says, capsys):
    names, printed = {"student_id": ""}, []
    for key, cell in cells_of(name).items():
        kind = cell["metadata"]["nbgrader"]
        if PICTURE in cell["metadata"].get("tags", ()):
            exec(cell["source"], names)
            printed.append(capsys.readouterr().out)
        elif not kind["grade"] and (solved or not kind["solution"]):
            run(name, names, key)
    assert len(printed) == 4
    assert all(text.startswith(says) for text in printed), printed


def test_a_wrong_value_is_not_told_the_right_one():
    names = posed(NAMES[1], "forecast") | {"width_needed": 1, "features_seconds": 1, "exact_seconds": 1}
    assert "1800" not in str(failure(NAMES[1], "forecast", names))


def test_the_fourier_bound_leaves_less_than_one_chance_in_a_million():
    entries = 3 * 2 * 6**2  # widths, settings and pairs of points
    assert all(entries * 2 * np.exp(-D * fourier_bound(D) ** 2 / 8) < 1e-6 for D in (400, 60_000))


@pytest.mark.parametrize("exercise", ["fourier_features", "nystrom"])
def test_right_answers_pass_however_they_spend_their_seeds(exercise):
    names = run(NAMES[1], posed(NAMES[1], exercise), exercise)
    function = exercise.removesuffix("_features") + "_features"
    for shift in range(100, 1100, 100):
        shifted = functools.partial(lambda by, *args: names[function](*args[:-1], args[-1] + by), shift)
        assert maths.verdict_of(getattr(maths, f"check_{function}"), shifted)
