import shutil
from xml.etree import ElementTree

import pytest

from mercer_checks.checklist.rules import RULES
from support import cell, notebook, run, save

LEAK = """\
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
X, y = load_iris(return_X_y=True)
Z = {scaling}
a, b, c, d = train_test_split(Z, y)
print(SVC().fit(a, c).score(b, d))
"""
PLAIN = LEAK.format(scaling="StandardScaler().fit_transform(X)")
TRAP = "open({!r}, 'w').close()\n"


def pytest_in(folder, *arguments, expect=1, env=None):
    """The run, and its JUnit cases by class and name. Of the installed plugins only Mercer's is loaded, for speed."""
    report, env = folder / "junit.xml", {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | (env or {})
    done = run("pytest", "-p", "mercer", *arguments, f"--junitxml={report}", cwd=folder, expect=expect, env=env)
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
    return done, {(case.get("classname"), case.get("name")): case for case in cases}


def outcome(case):
    return next((child.tag for child in case if child.tag != "properties"), "passed")


def test_without_its_options_it_collects_and_imports_nothing(course):
    (course / "test_own.py").write_text(
        "import sys\n"
        "def test_it():\n"
        "    ours = {name for name in sys.modules if name.startswith(('mercer', 'numpy', 'nb', 'rich', 'typer'))}\n"
        "    assert ours == {'mercer', 'mercer.pytest_plugin'}\n"
    )
    assert list(pytest_in(course, expect=0)[1]) == [("test_own", "test_it")]


@pytest.mark.e2e
def test_submissions_in_a_course_get_all_tests_and_run_only_in_the_sandbox(course, known, obeyed, tmp_path):
    for name in ("conftest.py", "__init__.py", "test_mine.py", "nbgrader_config.py"):
        (course / "submitted/s001/hw" / name).write_text(TRAP.format(str(tmp_path / "ran")))
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
    done, cases = pytest_in(course, "--mercer", "submitted", env=github)
    marks = {student: [] for student in known.marks}
    for (where, _), case in cases.items():
        if (score := case.find(".//property[@name='score']")) is not None:
            marks[where.split(".")[1]].append(float(score.get("value")) if score.get("value") else None)
    assert marks == known.marks
    assert "A hidden test failed" in cases["submitted.s002.hw.hw.ipynb", "square-large"].find("failure").text
    assert "UNDECIDED" in cases["submitted.s003.hw.hw.ipynb", "colour-sky"].find("failure").text
    assert "NOT GRADED" in cases["submitted.s005.hw.hw.ipynb", "colour-sky"].find("failure").text
    assert "4/7 on all tests of hw" in done.stdout and "4/7" in (tmp_path / "summary.md").read_text("utf-8")
    assert [line.split("/")[0] for _, line in obeyed(done.stdout)] == [
        *["::error file=submitted"] * 4,
        "::warning file=submitted",
    ]
    assert known.secret not in done.stdout and not (tmp_path / "ran").exists()


@pytest.mark.e2e
def test_a_student_gets_the_visible_tests_with_k_and_x(course, tmp_path):
    (folder := tmp_path / "laptop").mkdir()
    for student in ("s002", "s004"):
        shutil.copy(course / f"submitted/{student}/hw/hw.ipynb", folder / f"{student}.ipynb")
    done, cases = pytest_in(folder, "--mercer", "-k", "square", "-x")
    assert {key: outcome(case) for key, case in cases.items()} == {
        ("s002.ipynb", "square-small"): "passed",
        ("s002.ipynb", "square-large"): "passed",
        ("s004.ipynb", "square-small"): "failure",
    }
    assert "ValueError: oops" in done.stdout and ".py" not in done.stdout.partition("FAILURES")[2]
    assert "##[" not in done.stdout and not any(line.lstrip().startswith("::") for line in done.stdout.split("\n"))


def test_a_broken_notebook_fails_and_a_scratch_one_is_skipped(tmp_path):
    (tmp_path / "broken.ipynb").write_text('{"cells": [')
    save(tmp_path / "scratch.ipynb", notebook(cell("1 + 1")))
    done, cases = pytest_in(tmp_path, "--mercer")
    assert [outcome(case) for case in cases.values()] == ["failure", "skipped"] and "truncated" in done.stdout
    assert "no visible test cells" in pytest_in(tmp_path, "--mercer", "scratch.ipynb")[0].stdout


def test_settings_that_a_student_handed_in_are_refused(course):
    (course / "submitted/s002/hw/pytest.ini").write_text("[pytest]\naddopts = -k small")
    done, _ = pytest_in(course, "--mercer", "submitted/s002/hw/hw.ipynb", expect=4)
    assert "which a student handed in" in done.stderr


def test_the_static_checklist_has_an_item_for_each_rule_and_runs_nothing(tmp_path):
    (tmp_path / "svm.py").write_text(TRAP.format(str(tmp_path / "ran")) + PLAIN)
    (tmp_path / "quiet.py").write_text("# mercer: ignore-file[split-first]\n" + PLAIN)
    save(tmp_path / "svm.ipynb", notebook(cell("pass"), cell(PLAIN)))
    done, cases = pytest_in(tmp_path, "--checklist", "svm.py", "svm.ipynb", "quiet.py")
    assert [name for where, name in cases if where == "svm"] == list(RULES)
    assert cases["svm", "split-first"].find("failure").text.startswith("line 7: ")
    assert cases["svm.ipynb", "split-first"].find("failure").text.startswith("cell 2, line 6: ")
    assert "silenced" in cases["quiet", "split-first"].find("skipped").get("message")
    assert "advice" in cases["svm", "baseline"].find("skipped").get("message")
    assert outcome(cases["svm", "test-held-out"]) == "passed"
    assert "Fix:" in done.stdout and not (tmp_path / "ran").exists()


@pytest.mark.e2e
def test_the_runtime_checklist_sees_what_the_static_one_cannot(tmp_path):
    disguised = "getattr(StandardScaler(), bytes.fromhex('6669745f7472616e73666f726d').decode())(X)"
    (tmp_path / "svm.py").write_text(LEAK.format(scaling=disguised))
    for option, wanted, status in (("--checklist", "skipped", 0), ("--checklist-run", "failure", 1)):
        _, cases = pytest_in(tmp_path, option, "svm.py::split-first", expect=status)
        assert [outcome(case) for case in cases.values()] == [wanted]
