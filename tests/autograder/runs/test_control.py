"""Marks that the master's own solution shows to be doubtful."""

import functools

import pytest

from mercer.authoring.release import release
from mercer.course.config import load_course
from mercer.grading.submission import grade_submission
from mercer.reports.terminal import doubted_tests
from mercer.runs.single import Catalogue, grade_work
from support import answer, fill, judged_test, load, locked, make_course, plain_test, save, submit

SQUARE = answer("f", "def f(x): return x * x")
WORK = {
    "right": "def f(x): return x**2",
    "wrong": "def f(x): return 2 * x",
    "warns": "import warnings\ndef f(x):\n    warnings.warn('old')\n    return x**2",
}
UNITTEST = """import unittest
class Squares(unittest.TestCase):
    def test_three(self): self.assertEqual(f(3), 9)
unittest.main(argv=[""], exit=False)"""


@pytest.fixture
def graded(tmp_path, grade_class):
    def graded(*cells, work=WORK):
        release(load_course(make_course(tmp_path, *cells)), "hw")
        for student, code in work.items():
            submit(tmp_path, student, fill(load(tmp_path / "release/hw/hw.ipynb"), f=code))
        return grade_class(tmp_path)[1]

    return graded


def statuses(results):
    return {student: [test.status for test in result.tests] for student, result in results.items()}


@pytest.mark.parametrize(
    ("source", "wrong"),
    [
        (UNITTEST, "failed"),
        ("import sys\nif f(3) != 9: print('wrong', file=sys.stderr)", "undecided"),
        ("import logging\nif f(3) != 9: logging.error('wrong')", "undecided"),
        ("import traceback\ntry: assert f(3) == 9\nexcept AssertionError: traceback.print_exc()", "undecided"),
        ("import sys\nprint('checking', file=sys.stderr)\nassert f(3) == 9", "failed"),
    ],
)
def test_a_test_that_reports_on_stderr_does_not_pass_a_wrong_answer(graded, source, wrong):
    found = statuses(graded(SQUARE, plain_test("f-1", source)))
    assert found == {"right": ["passed"], "warns": ["passed"], "wrong": [wrong]}


def test_a_students_own_writing_to_stderr_costs_nothing(graded):
    noisy = "import sys\ndef f(x):\n    print('50%', file=sys.stderr)\n    return x**2"
    assert statuses(graded(SQUARE, plain_test("f-1", "assert f(3) == 9"), work={"noisy": noisy})) == {
        "noisy": ["passed"]
    }


@pytest.mark.parametrize("make", [plain_test, judged_test])
def test_a_limit_that_stops_the_solution_is_nobodys_zero(graded, make):
    greedy = "def f(x): return len(bytearray(2**33)) and x * x"
    test = graded(answer("f", greedy), make("f-1", "assert f(3) == 9"), work={"s": greedy})["s"].tests[0]
    assert (test.status, "MemoryError" in test.message) == ("undecided", True)


def test_a_test_that_the_solution_fails_is_held_and_announced(graded):
    results = graded(SQUARE, plain_test("f-1", "assert f(3) == 9"), plain_test("f-2", "assert f(2) == 5"))
    assert [test.solution_fails for test in results["wrong"].tests] == [False, True]
    assert [test.score for test in results["wrong"].tests] == [0, None]
    assert results["right"].needs_attention
    [warning] = doubted_tests(list(results.values()))
    assert warning.startswith("hw f-2 fails the master's own solution too, so the mark of 3 submissions")


def test_a_lack_excuses_only_the_tests_that_it_reaches(graded):
    cells = [
        SQUARE,
        plain_test("f-1", "import not_installed as tools"),
        plain_test("f-2", "assert f(3) == 9\n0.5"),
        plain_test("f-3", "assert f(2) == 5"),
        plain_test("f-4", "assert tools.agrees(f)"),
        locked("rows", "rows = []\nrows += open('absent.csv')"),
        plain_test("f-5", "assert f(len(rows))"),
    ]
    tests = graded(*cells, work={"right": WORK["right"]})["right"].tests
    assert [test.score for test in tests] == [None, 0.5, None, None, None]
    assert [test.status for test in tests] == ["undecided", "failed", "failed", "undecided", "undecided"]
    assert "not_installed" not in tests[2].message
    assert "absent.csv" in tests[4].message


def test_a_loose_notebook_has_the_same_control(tmp_path, engine):
    course = load_course(make_course(tmp_path, SQUARE, plain_test("f-1", "import not_installed")))
    release(course, "hw")
    work = Catalogue(course).locate(save(tmp_path / "mine.ipynb", load(tmp_path / "release/hw/hw.ipynb")))
    result = grade_work(functools.partial(grade_submission, engine, course.settings), work)
    assert [test.status for test in result.tests] == ["undecided"]
