"""The workflows as files. test_installed.py runs the steps of the course's and the student's."""

import os
import shutil
import subprocess

import pytest
import yaml

from support import ROOT

TEMPLATES = ROOT / "autograder/mercer/package/templates"
WORKFLOWS = [ROOT / ".github/workflows/ci.yml", TEMPLATES / "course.yml", TEMPLATES / "student.yml"]


def test_actionlint_accepts_them():
    if not shutil.which("actionlint") and not os.environ.get("CI"):
        pytest.skip("actionlint is not installed; conda-forge has it")
    done = subprocess.run(["actionlint", *WORKFLOWS], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_they_give_the_code_that_they_run_no_secret(path):
    text = path.read_text()
    workflow = yaml.safe_load(text)
    assert workflow["permissions"] == {"contents": "read"}
    assert "secrets." not in text and "pull_request_target" not in text
    for job in workflow["jobs"].values():
        assert job["steps"][0]["with"] == {"persist-credentials": False}
        assert not [step for step in job["steps"] if "${{" in step.get("run", "")]


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_the_projects_own_steps_lead_to_the_linters_and_every_test(tmp_path):
    """Make only says what it would do, since doing it would run this test again. Nothing may be installed."""
    for tool in ("chromium", "actionlint", "python3"):
        (tmp_path / tool).symlink_to(shutil.which("true"))
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "MAKEFLAGS": "--dry-run"}
    [job] = yaml.safe_load(WORKFLOWS[0].read_text())["jobs"].values()
    assert job["strategy"]["matrix"]["python"] == ["3.11", "3.13"]
    script = "\n".join(step["run"] for step in job["steps"] if "run" in step)
    plan = subprocess.run(["bash", "-ec", script], cwd=ROOT, env=env, capture_output=True, text=True, check=True).stdout
    assert all(part in plan for part in ("ruff check", "mypy", '-m "not e2e"', "-m e2e"))
