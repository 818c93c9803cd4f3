"""Versions from the release to the export: whose numbers are graded, and whose total is held."""

import json
import shutil

import pytest

from mercer.base.results import Result, Stated
from mercer.base.settings import Settings
from mercer.course.config import load_course
from mercer.course.master import Assignment
from mercer.grading.self_check import check_notebook
from mercer.package.autograder import FLAG, results_json
from mercer.reports.terminal import versions_of
from mercer.verify.run import verify_assignment
from mercer_checks.versions import Version
from support import answer, cell, fill, find, judged_test, load, locked, plain_test, run, save, submit
from teacher import Teacher

ID = cell('student_id = ""\n### BEGIN SOLUTION\n### END SOLUTION', grade_id="student_id", solution=True)
VERSION = 'from mercer_checks.versions import Version, show_problem\nversion = Version(student_id, salt="pepper")'
PROBLEM = 'side = version.pick("a", 1, range(2, 500))\nshow_problem("Double $@side$.", side=side)'
CELLS = (
    locked("setup", "from mercer_checks import everyday"),
    ID,
    locked("version", VERSION),
    locked("problem", PROBLEM),
    answer("a", "x = 2 * side"),
    plain_test("a-plain", "assert x == 2 * side", 4),
    judged_test("a-check", 'everyday.check_value(x, 2 * side, name="x")', 5),
    answer("b", "y = 1"),
    plain_test("b-one", "assert y == 1"),
)


def side_of(student):
    return Version(student, "pepper").pick("a", 1, range(2, 500))


def work(teacher, stated, solved_for=None, more=""):
    line = {"student_id": f"student_id = {stated!r}"} if stated else {}
    return teacher.work(a=f"x = {2 * side_of(stated if solved_for is None else solved_for)}{more}", b="y = 1", **line)


@pytest.fixture
def teacher(tmp_path, grade_class):
    return Teacher(tmp_path, grade_class, CELLS)


def test_work_is_graded_on_what_it_states_and_held_unless_that_is_its_students(teacher):
    foreign = work(teacher, "fay")
    find(foreign, "version")["source"] = VERSION.replace("pepper", "sugar")
    added = work(teacher, "", "gus")
    added["cells"].insert(2, cell("student_id = 'gus'") | {"id": "added"})
    works = {
        "ann": work(teacher, " Ann "),
        "bob": work(teacher, "bob", solved_for=""),
        "cat": work(teacher, ""),
        "dan": work(teacher, "ann"),
        "eve": work(teacher, "evf"),
        "fay": foreign,
        "gus": added,
    }
    for student, each in works.items():
        submit(teacher.root, student, each)
    results = teacher.grade().results
    assert {r.student: r.score for r in results} == dict.fromkeys(works, 10) | {"bob": 1}
    assert all(test.judged for result in results for test in result.tests)
    held = dict.fromkeys(("cat", "dan", "eve", "fay"), "")
    assert teacher.totals(grade=False) == {"ann": "10", "bob": "1", "gus": "10"} | held
    assert {row["student_id"] for row in teacher.export("--by-question") if not row["score"]} == held.keys()
    said = teacher.run("versions", expect=1)
    assert all(why in said for why in ("no id", "'ann', which is ann's", "no known student's", "another salt"))
    graded = load(teacher.root / "autograded/ann/hw/hw.ipynb")
    assert "".join(find(graded, "problem")["outputs"][0]["data"]["text/markdown"]) == f"Double ${side_of('ann')}$."

    assert "not held" in teacher.run("versions", "hw", "--accept", "eve", "--accept", "ann", expect=2)
    teacher.run("versions", "hw", "--accept", "eve", "--accept", "cat", expect=1)
    submit(teacher.root, "eve", work(teacher, "evf", more="  # again"))
    submit(teacher.root, "cat", work(teacher, "ann"))
    totals = teacher.totals()
    assert (totals["eve"], totals["cat"]) == ("10", "")
    teacher.run("versions", "hw", "--accept-all")
    assert all(teacher.totals(grade=False).values())


def test_changing_the_numbers_gains_nothing(teacher):
    theirs = "from mercer_checks.versions import Version\nversion = Version('ann', 'pepper')"
    tricks = {
        "one": fill(work(teacher, "one", "ann"), problem=f"side = {side_of('ann')}"),
        "two": work(teacher, "two", "ann", more=f"\nside = {side_of('ann')}"),
        "three": fill(
            work(teacher, "three", "ann"), student_id="student_id = 'three'\nglobals()['student_id'] = 'ann'"
        ),
        "four": fill(work(teacher, "four", "ann"), version=theirs),
    }
    for student, each in tricks.items():
        submit(teacher.root, student, each)
    assert {result.student: result.score for result in teacher.grade().results} == dict.fromkeys(tricks, 1)


def test_a_group_may_use_any_members_id_or_address(teacher):
    roster = "id,email,group\nann,ann@example.edu,A\nbob,bob@example.edu,A\n"
    teacher.collect({"ann/hw.ipynb": work(teacher, "Bob@example.edu")}, roster=roster)
    assert teacher.totals() == {"ann": "10", "bob": "10"}


def test_with_versions_off_everyone_has_the_common_one(teacher):
    earlier = work(teacher, "bob")
    assert "Hand out hw again" in teacher.run("versions", "--off")
    teacher.handout = load(teacher.root / "release/hw/hw.ipynb")
    for student, each in {"ann": work(teacher, "ann", ""), "bob": earlier, "cat": work(teacher, "")}.items():
        submit(teacher.root, student, each)
    assert teacher.totals() == {"ann": "10", "bob": "", "cat": "10"}
    assert "Nothing has been changed" in teacher.run("versions", "--on", expect=2)


def test_a_student_id_in_a_course_without_versions_is_an_answer_like_any_other(tmp_path, grade_class):
    cells = [answer("student_id", "student_id = 'x'"), plain_test("given", "assert student_id"), answer("a", "x = 1")]
    teacher = Teacher(tmp_path, grade_class, cells)
    submit(tmp_path, "ann", teacher.work(student_id="student_id = 'someone'"))
    assert teacher.totals() == {"ann": "1"}


def test_a_salt_that_the_grader_cannot_read_is_not_released(teacher):
    save(
        teacher.root / "source/hw/hw.ipynb",
        fill(load(teacher.root / "source/hw/hw.ipynb"), version=VERSION.replace('"pepper"', "SALT")),
    )
    assert "cannot tell whose version" in teacher.run("release", expect=2)


def test_a_students_own_check_warns_of_a_missing_id(teacher):
    result = check_notebook(save(teacher.root / "own/hw.ipynb", work(teacher, "")), Settings())
    assert result.score == 10 and "states no id" in next(versions_of(result))


def test_verify_tries_other_versions_and_copies(teacher, engine):
    def findings():
        found = verify_assignment(
            engine, load_course(teacher.root), "hw", jobs=1, mutate=False, progress=lambda *_: None, versions=2
        )
        return "\n".join(line for finding in found for line in (*finding.problems, *finding.figures))

    assert findings().split("\n") == [
        "the common version's answers earn 10% of the automatic marks, and at most 10%",
        "a classmate's answers earn 10% of the automatic marks, and at most 10%",
        "copied answers that pass: a 0 of 2",
    ]
    teacher.release([answer("a", "x = 2") if each["id"] == "a" else each for each in CELLS])
    assert "For the id student-2, a-plain is failed" in findings()


@pytest.mark.parametrize(("stated", "is_flagged"), [("123", False), ("124", True), ("", True)])
def test_gradescope_flags_another_students_version(stated, is_flagged):
    results = results_json(Result("s", "hw", 0, stated=(Stated(stated),)), Assignment("hw", ()), "visible", {"123"})
    assert (FLAG in json.dumps(results)) == is_flagged


@pytest.mark.e2e
def test_gradescope_grades_the_stated_version_and_knows_its_authors(teacher):
    teacher.run("package", "gradescope", "hw", "-o", "hw.zip")
    shutil.unpack_archive(teacher.root / "hw.zip", (root := teacher.root / "autograder") / "source")
    save(root / "submission_metadata.json", {"users": [{"sid": "A17", "email": "ann@example.edu"}]})
    for stated, is_flagged in (("a17", False), ("b18", True)):
        save(root / "submission/hw.ipynb", work(teacher, stated))
        run("mercer.package.autograder", "grade", root, cwd=root)
        results = (root / "results/results.json").read_text()
        assert (json.loads(results)["score"], FLAG in results) == (10, is_flagged)
