"""The commands as a user runs them."""

import importlib.metadata
import sys

import pytest

from support import answer, fill, grade, judged_test, load, make_course, mercer, plain_test, save, submit

CELLS = [
    answer("a", "x = 1"),
    judged_test("a-1", "assert x > 0", 2, hidden="assert x == 1"),
    plain_test("a-2", "# Hidden", hidden="assert x < 5"),
]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("course"), *CELLS)
    assert "Released hw" in mercer("release", cwd=root).stdout
    return root


def test_grade_writes_the_fixed_fields_and_exits_1_when_someone_needs_attention(course):
    blank = load(course / "release/hw/hw.ipynb")
    submit(course, "s001", fill(blank, a="x = 2"))
    submit(course, "s002\x1b[2J", blank).write_text("")
    graded, torn = grade(course, expect=1).values()
    head = {"student": "s001", "assignment": "hw", "status": "graded", "score": 1, "max_score": 3, "pending_score": 0}
    assert graded.items() >= (head | {"error": None, "repairs": []}).items()
    first = {"id": "a-1", "status": "failed", "score": 0, "max_score": 2, "message": "A hidden test failed."}
    assert graded["tests"][0].items() >= first.items()
    assert (torn["status"], torn["score"], "empty" in torn["error"]) == ("not-graded", None, True)
    shown = mercer("grade", cwd=course, expect=1).stdout
    assert "1/3" in shown and "is not graded" in shown and "\x1b" not in shown


@pytest.mark.e2e
def test_check_runs_the_visible_tests_with_no_course(course, tmp_path):
    blank = load(course / "release/hw/hw.ipynb")
    (tmp_path / "number.txt").write_text("2")
    shown = mercer(
        "check", save(tmp_path / "hw.ipynb", fill(blank, a="x = int(open('number.txt').read())")), cwd="/"
    ).stdout
    assert "2/2 on the visible tests" in shown and "a-2" not in shown
    broken = save(tmp_path / "hw.ipynb", fill(blank, a="x = y"))
    assert "NameError: name 'y'" in mercer("check", broken, cwd="/", expect=1).stdout
    assert "Not answered yet" in mercer("check", save(tmp_path / "hw.ipynb", blank), cwd="/", expect=1).stdout


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["grade", "wh"], "no assignment 'wh'"),
        (["grade", "--jobs", "0"], "--jobs"),
        (["grade", "--force", "--kernel", "--require-sandbox"], "A sandbox is required"),
        (["check", "nbgrader_config.py"], "nbgrader_config.py"),
        (["init", "."], "not an empty folder"),
        (["demo", "source"], "not an empty folder"),
    ],
)
def test_wrong_use_exits_2_with_a_message(course, args, says):
    submit(course, "s001", load(course / "release/hw/hw.ipynb"))
    shown = mercer(*args, cwd=course, expect=2).stderr
    assert says in shown and "Traceback" not in shown


def test_the_version_is_the_installed_one(tmp_path):
    assert mercer("--version", cwd=tmp_path).stdout == f"mercer {importlib.metadata.version('mercer')}\n"


def test_doctor_lists_the_layers_that_are_active(engine, tmp_path):
    shown = mercer("doctor", cwd=tmp_path).stdout
    assert [line.split()[1] for line in shown.splitlines() if line.startswith("  on ")] == list(engine.protections)
    assert ("limits" in engine.protections) == (sys.platform == "linux")
