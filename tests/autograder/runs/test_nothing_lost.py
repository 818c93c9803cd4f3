"""The grader killed, out of disk, and run twice at once."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from support import answer, fill, grade, judged_test, load, make_course, mercer, plain_test, submit

pytestmark = [pytest.mark.e2e, pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's processes and mounts")]

STUDENTS = 40
EXPECTED = {f"s{number:03}": 3 if number % 2 else 1 for number in range(STUDENTS)}
GRADE = [sys.executable, "-m", "mercer", "grade"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    cells = [answer("a", "x = 1"), judged_test("a-1", "assert x % 2", 2), plain_test("a-2", "assert x >= 0")]
    root = make_course(tmp_path_factory.mktemp("course"), *cells)
    mercer("release", cwd=root)
    for number, student in enumerate(EXPECTED):
        code = f"x = {number}\nprint('padding ' * 5000, file=open('notes', 'w'))\nprint('padding ' * 5000)"
        submit(root, student, fill(load(root / "release/hw/hw.ipynb"), a=code))
    return root


@pytest.fixture
def course(original, tmp_path):
    return shutil.copytree(original, tmp_path / "course")


def finished(course):
    """Each student's score, once the gradebook is seen to be whole."""
    query = """
        SELECT student_id, SUM(auto_score), COUNT(*), COUNT(auto_score) FROM grade
        JOIN submitted_notebook ON grade.notebook_id = submitted_notebook.id
        JOIN submitted_assignment ON submitted_notebook.assignment_id = submitted_assignment.id GROUP BY student_id
    """
    with closing(sqlite3.connect(course / "gradebook.db", timeout=60)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        rows = db.execute(query).fetchall()
    assert all(cells == 2 and scored in (0, 2) for _, _, cells, scored in rows)
    scores = {student: score for student, score, _, scored in rows if scored}
    assert scores.items() <= EXPECTED.items()
    return scores


def assert_completes(course):
    assert {student: each["score"] for student, each in grade(course).items()} == finished(course) == EXPECTED
    assert all(load(course / "autograded" / student / "hw/hw.ipynb")["cells"] for student in EXPECTED)


def as_a_foreground_job():
    os.setsid()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background job, such as a test run, ignores it


def test_killed_at_random_moments(course):
    rng, done = random.Random(0), {}
    for how in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
        process = subprocess.Popen(GRADE, cwd=course, preexec_fn=as_a_foreground_job, stdout=subprocess.DEVNULL)
        while len(finished(course)) == len(done) and process.poll() is None:
            time.sleep(0.02)
        time.sleep(rng.uniform(0, 0.2))
        os.killpg(process.pid, how)
        assert process.wait(60) != 0
        before, done = done, finished(course)
        assert before.keys() < done.keys()
    assert_completes(course)


def test_two_runs_at_once(course):
    runs = [subprocess.Popen(GRADE, cwd=course, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    last_lines = sorted(run.communicate()[0].splitlines()[-1] for run in runs)
    assert last_lines == [f"0 graded, {STUDENTS} unchanged.", f"{STUDENTS} graded, 0 unchanged."]
    assert finished(course) == EXPECTED


@pytest.mark.parametrize("spare_kb", [8, 700])
def test_a_full_disk(course, tmp_path, spare_kb):
    private = ["unshare", "--mount", *([] if os.getuid() == 0 else ["--map-root-user"])]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("a small disk cannot be mounted here")
    (small := tmp_path / "small").mkdir()
    script = f"""
        mount -t tmpfs tmpfs small && cp -r course/. small && mkdir small/tmp && cd small || exit 9
        mount -o remount,size=$(($(du -sk . | cut -f1) + {spare_kb}))k . || exit 9
        TMPDIR=$PWD/tmp "$@"; status=$?
        cp -r . ../after; exit $status
    """
    done = subprocess.run(
        [*private, "sh", "-c", script, "sh", *GRADE], cwd=small.parent, capture_output=True, text=True
    )
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
    assert "No space left" in done.stderr or "disk is full" in done.stderr
    assert (spare_kb > 100) == (0 < len(finished(tmp_path / "after")) < STUDENTS)
    assert_completes(tmp_path / "after")
