"""What a release stored opens whole, and is graded the same. Each folder here was written by the release it names.

course.tar.xz is a small course after a week: a Canvas download, marks by hand, a comment, extra credit, an extension,
and what `grade --json` and `export` then gave. kernels.tar.xz holds that release's own masters.
"""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from instructor import command, rows
from mercer.authoring.release import release
from mercer.authoring.synthetic import hand_in
from mercer.course.config import load_course
from mercer.course.load import prepare
from mercer.course.samples import read_samples, solutions_of, with_answers
from mercer.gradebook.results import stored_results
from mercer.intake.receipt import read_receipt

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/course.tar.xz"))
each_release = pytest.mark.parametrize("stored", RELEASES, ids=lambda folder: folder.name)
BY_HAND = (
    "select id, manual_score, extra_credit, needs_manual_grade from grade where manual_score is not null",
    "select id, manual_comment from comment where manual_comment is not null",
    "select student_id, timestamp, extension from submitted_assignment",
    "select * from student",
    "select name, duedate from assignment",
)


def unpacked(archive, folder):
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    return folder


def entered(root):
    with closing(sqlite3.connect(root / "gradebook.db")) as db:
        return [sorted(db.execute(query), key=repr) for query in BY_HAND]


def marks(submissions):
    return {
        each["student"]: (each["status"], [(test["id"], test["status"], test["score"]) for test in each["tests"]])
        for each in submissions
    }


def exported(root, like):
    command(root, "export", "-o", "again.csv", expect=1)
    return [{column: row[column] for column in like[0]} for row in rows(root / "again.csv")]


@each_release
def test_a_stored_course_opens_whole(stored, tmp_path):
    root = unpacked(stored / "course.tar.xz", tmp_path) / "course"
    before, totals = entered(root), rows(root / "grades.csv")
    assert [row["score"] for row in totals] == ["10.5", "2.5", "0", "9", "", "", ""]
    assert exported(root, totals) == totals
    course, results = load_course(root), json.loads((root / "results.json").read_text())["submissions"]
    assert {student: [t.message for t in result.tests] for student, result in stored_results(course, "hw").items()} == {
        each["student"]: [test["message"] for test in each["tests"]] for each in results
    }
    receipt = read_receipt(root / "submitted/s3/hw")
    assert (receipt.file_id, receipt.late) == (902, True)
    assert len(read_samples(course, "hw").answers) == 1
    command(root, "report")
    assert "Say which rule, déjà vu or not." in (root / "feedback/s2/hw/hw.html").read_text("utf-8")
    assert entered(root) == before


@each_release
def test_a_stored_course_is_graded_the_same(stored, tmp_path):
    root = unpacked(stored / "course.tar.xz", tmp_path) / "course"
    before, totals = entered(root), rows(root / "grades.csv")
    command(root, "release")
    assert "6 graded" in command(root, "grade", "--json", "again.json", expect=1)
    old, new = (json.loads((root / name).read_text())["submissions"] for name in ("results.json", "again.json"))
    assert marks(new) == marks(old)
    assert exported(root, totals) == totals
    assert entered(root) == before


@pytest.mark.e2e
@each_release
def test_the_released_notebooks_still_grade(stored, tmp_path, grade_class):
    course = load_course(unpacked(stored / "kernels.tar.xz", tmp_path))
    for name in course.assignments():
        release(course, name)
        [each] = prepare(course, name)
        hand_in(course, name, "blank", {name: each.released})
        hand_in(course, name, "right", {name: with_answers(each.released, solutions_of(each.master, each.solution))})
    results = grade_class(tmp_path, jobs=2)[0].results
    assert len(results) == 16
    for result in results:
        wanted = "passed" if result.student == "right" else "failed"
        assert [(result.assignment, test.id, test.message) for test in result.tests if test.status != wanted] == []
        assert result.tests
