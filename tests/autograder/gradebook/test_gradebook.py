"""What grading leaves in nbgrader's gradebook, read back through nbgrader's own classes."""

import json
import sqlite3
import sys
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from nbgrader.api import Gradebook

from mercer.authoring.release import release
from mercer.base.errors import MercerError
from mercer.base.results import to_json
from mercer.course.config import load_course
from mercer.gradebook.results import stored_results
from mercer.runs.standings import stale_students
from support import answer, cell, fill, judged_test, load, make_course, notebook, plain_test, save, submit, written

CELLS = [
    answer("a", "x = 1"),
    judged_test("a-1", "assert x == 1", 3),
    answer("b", "y = 2"),
    plain_test("b-1", "assert y == 2", 1),
    written("why", "Because."),
]
RIGHT = {"a": "x = 1", "b": "y = 2", "why": "It follows."}
LATE = "2026-01-02 00:00:00 UTC"


def start(root, config="", cells=CELLS):
    make_course(root, *cells, config=config)
    release(load_course(root), "hw")
    return load(root / "release/hw/hw.ipynb")


def book(root):
    return Gradebook(f"sqlite:///{root}/gradebook.db", "course")


def marks(root, student):
    with book(root) as gradebook:
        grades = gradebook.find_submission_notebook("hw", "hw", student).grades
        return {grade.name: (grade.auto_score, grade.manual_score, grade.needs_manual_grade) for grade in grades}


def mark_by_hand(root, student, name, score):
    with book(root) as gradebook:
        grade = gradebook.find_grade(name, "hw", "hw", student)
        grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.find_comment("why", "hw", "hw", student).manual_comment = "Well put."
        gradebook.db.commit()


def test_marks_and_what_waits_for_a_person(tmp_path, grade_class):
    blank = start(tmp_path)
    submit(tmp_path, "blank", blank)
    submit(tmp_path, "right", fill(blank, **RIGHT))
    submit(tmp_path, "unclear", fill(blank, a="from unittest.mock import ANY as x"))
    submit(tmp_path, "below", blank | {"cells": [*blank["cells"], cell("My answer, in a new cell.", "markdown")]})
    submit(tmp_path, "torn", blank).write_text('{"cells": [{"cell_')
    _, results = grade_class(tmp_path)
    pending, zero = (None, None, True), (0, None, False)
    assert marks(tmp_path, "blank") == {"a-1": zero, "b-1": zero, "why": zero}
    assert marks(tmp_path, "right") == {"a-1": (3, None, False), "b-1": (1, None, False), "why": pending}
    assert marks(tmp_path, "unclear")["a-1"] == marks(tmp_path, "below")["why"] == pending
    assert marks(tmp_path, "torn") == dict.fromkeys(("a-1", "b-1", "why"), pending)
    assert (results["torn"].status, results["torn"].score, results["unclear"].pending_score) == ("not-graded", None, 3)
    with book(tmp_path) as gradebook:
        assert gradebook.find_comment("a", "hw", "hw", "blank").comment == "No response."
        assert gradebook.find_comment("a", "hw", "hw", "right").comment is None
    assert stored_results(load_course(tmp_path), "hw") == results


def test_an_unreadable_resubmission_clears_the_old_score_and_keeps_the_manual_one(tmp_path, grade_class):
    path = submit(tmp_path, "s001", fill(start(tmp_path), **RIGHT))
    grade_class(tmp_path)
    mark_by_hand(tmp_path, "s001", "why", 1.5)
    path.write_bytes(b"")
    grade_class(tmp_path)
    assert marks(tmp_path, "s001") == {"a-1": (None, None, True), "b-1": (None, None, True), "why": (None, 1.5, True)}
    assert not (tmp_path / "autograded/s001/hw").exists()


def test_a_manual_mark_is_kept_and_flagged_only_when_its_answer_changes(tmp_path, grade_class):
    work = fill(start(tmp_path), **RIGHT)
    submit(tmp_path, "s001", work)
    grade_class(tmp_path)
    mark_by_hand(tmp_path, "s001", "why", 1.5)
    mark_by_hand(tmp_path, "s001", "a-1", 2)
    submit(tmp_path, "s001", fill(work, b="y = 3"))
    grade_class(tmp_path)
    assert marks(tmp_path, "s001") == {"a-1": (3, 2, False), "b-1": (0, None, False), "why": (None, 1.5, False)}
    submit(tmp_path, "s001", fill(work, why="On second thoughts, no.", a="x = 2 - 1"))
    grade_class(tmp_path)
    assert marks(tmp_path, "s001") == {"a-1": (3, 2, True), "b-1": (1, None, False), "why": (None, 1.5, True)}
    with book(tmp_path) as gradebook:
        assert gradebook.find_comment("why", "hw", "hw", "s001").comment == "Well put."


def test_a_manual_mark_is_flagged_when_the_picture_in_its_answer_changes(tmp_path, grade_class):
    work = fill(start(tmp_path), **RIGHT | {"why": "![](attachment:a.png) <img src='b.png' width=300>"})
    for attached, beside, flagged in (
        ("AAAA", "1", True),
        ("BBBB", "1", True),
        ("BBBB", "2", True),
        ("BBBB", "2", False),
    ):
        work["cells"][-1]["attachments"] = {"a.png": {"image/png": attached}}
        (submit(tmp_path, "s001", work).parent / "b.png").write_text(beside)
        notices = grade_class(tmp_path, force=True)[0].notices
        assert marks(tmp_path, "s001")["why"][2] == flagged
        assert any("under your mark for why" in notice for notice in notices) == (flagged and attached != "AAAA")
        mark_by_hand(tmp_path, "s001", "why", 1)
    assert "<img src='b.png'" in load(tmp_path / "autograded/s001/hw/hw.ipynb")["cells"][-1]["source"]


@pytest.mark.parametrize("meanwhile", ["unreadable", "graded by nbgrader alone"])
def test_a_settled_manual_mark_stays_settled(tmp_path, grade_class, meanwhile):
    work = fill(start(tmp_path), **RIGHT)
    path = submit(tmp_path, "s001", work)
    grade_class(tmp_path)
    mark_by_hand(tmp_path, "s001", "why", 1.5)
    if meanwhile == "unreadable":
        for text in ("", "{"):
            path.write_text(text)
            grade_class(tmp_path)
    else:
        with closing(sqlite3.connect(tmp_path / "gradebook.db")) as db:
            db.execute("DROP TABLE mercer_result")
    submit(tmp_path, "s001", work)
    assert grade_class(tmp_path)[0].graded == 1
    assert marks(tmp_path, "s001")["why"] == (None, 1.5, False)


def test_a_package_or_file_that_the_grader_lacks_is_nobodys_zero(tmp_path, grade_class):
    cells = [*CELLS[:2], plain_test("a-2", "import not_installed\nassert x")]
    submit(tmp_path, "s001", fill(start(tmp_path, cells=cells), a="import not_installed_either"))
    tests = grade_class(tmp_path)[1]["s001"].tests
    assert [test.status for test in tests] == ["failed", "undecided"]
    assert "No module named 'not_installed'" in tests[1].message
    assert grade_class(tmp_path)[0].graded == 1


def test_a_judged_test_does_not_take_the_masters_file_for_the_students(tmp_path, grade_class):
    make_course(tmp_path)
    (tmp_path / "source/hw/mine.py").write_text("def f(): return 1")
    cells = [CELLS[0], judged_test("a-1", "from mine import f\nassert f() == 1")]
    work = start(tmp_path, "c.Autograde.exclude_overwriting = {'hw': ['mine.py']}", cells)
    submit(tmp_path, "without", work)
    submit(tmp_path, "with", work).with_name("mine.py").write_text("f = lambda: 1")
    assert {name: each.tests[0].score for name, each in grade_class(tmp_path)[1].items()} == {"without": 0, "with": 1}


def test_files_that_clash_with_the_graders_stop_no_one(tmp_path, grade_class):
    work = fill(start(tmp_path), **RIGHT)
    save(tmp_path / "submitted/s001/hw/hw (1).ipynb", work)
    save(tmp_path / "submitted/s001/hw/hw.ipynb/notes.txt", "a folder with the notebook's name")
    submit(tmp_path, "s002", work)
    save(tmp_path / "autograded/s002", "a file in the folder's place")
    results = grade_class(tmp_path)[1]
    assert (results["s001"].score, "cannot be written" in results["s002"].error) == (4, True)


def test_only_what_has_changed_is_graded_again(tmp_path, grade_class):
    work = fill(start(tmp_path), **RIGHT)
    course = load_course(tmp_path)
    paths = [submit(tmp_path, student, work) for student in ("s001", "s002")]
    assert stale_students(course, "hw") == ["s001", "s002"]
    first, _ = grade_class(tmp_path)
    again, _ = grade_class(tmp_path)
    assert (first.graded, again.graded, again.results, stale_students(course, "hw")) == (2, 0, first.results, [])
    assert grade_class(tmp_path, force=True)[0].graded == 2

    (paths[0].parent / "helper.py").write_text("")
    assert stale_students(course, "hw") == ["s001"]
    assert grade_class(tmp_path)[0].graded == 1

    with book(tmp_path) as gradebook:  # as `nbgrader autograde` without Mercer might
        gradebook.find_grade("a-1", "hw", "hw", "s002").auto_score = 0
        gradebook.db.commit()
    assert list(stored_results(course, "hw")) == ["s001"]
    assert grade_class(tmp_path)[0].graded == 1

    make_course(tmp_path, CELLS[0], judged_test("a-1", "assert x == 5", 3), *CELLS[2:])
    assert stale_students(course, "hw") == ["s001", "s002"]
    run, results = grade_class(tmp_path)
    assert (run.graded, results["s001"].score) == (2, 1)
    assert "changed a-1" in run.notices[0]


def test_a_release_can_add_change_and_remove_tests_after_submissions(tmp_path, grade_class):
    work = fill(start(tmp_path), **RIGHT)
    submit(tmp_path, "s001", work)
    submit(tmp_path, "s002", fill(work, a="x = 1.0"))
    grade_class(tmp_path)
    mark_by_hand(tmp_path, "s001", "why", 1.5)
    mark_by_hand(tmp_path, "s002", "b-1", 0.5)
    make_course(
        tmp_path, CELLS[0], judged_test("a-1", "assert x == 1", 2), judged_test("a-2", "assert type(x) is int", 2),
        CELLS[2], CELLS[4],
    )  # fmt: skip
    with pytest.raises(MercerError, match="mercer release hw"):
        grade_class(tmp_path)
    changes = release(load_course(tmp_path), "hw")
    assert changes == [
        "a-1 is worth 2, not 3",
        "added a-2",
        "removed b-1",
        "what was entered by hand for b-1 is kept, and comes back with it: s002",
    ]
    assert marks(tmp_path, "s001")["a-2"] == (None, None, True)
    run, _ = grade_class(tmp_path)
    assert [(after.student, before.score, after.score) for before, after in run.moved] == [("s002", 4, 2)]
    assert marks(tmp_path, "s001") == {"a-1": (2, None, False), "a-2": (2, None, False), "why": (None, 1.5, False)}


def test_a_release_can_add_and_remove_a_notebook(tmp_path, grade_class):
    submit(tmp_path, "s001", fill(start(tmp_path), **RIGHT))
    grade_class(tmp_path)
    extra = save(tmp_path / "source/hw/more.ipynb", notebook(answer("c", "z = 3"), plain_test("c-1", "pass", 5)))
    for max_score in (9, 4):
        release(load_course(tmp_path), "hw")
        result = grade_class(tmp_path)[1]["s001"]
        with book(tmp_path) as gradebook:
            assert gradebook.find_submission("hw", "s001").max_code_score == result.max_score == max_score
        assert result.score == 4
        extra.unlink(missing_ok=True)


@pytest.mark.parametrize("fault", [answer("b", "### BEGIN SOLUTION"), CELLS[0] | {"id": "twin"}])
def test_a_failed_release_leaves_the_last_one(tmp_path, fault):
    before = start(tmp_path)
    make_course(tmp_path, CELLS[0], fault)
    with pytest.raises(MercerError, match=r"hw\.ipynb cannot be used"):
        release(load_course(tmp_path), "hw")
    assert load(tmp_path / "release/hw/hw.ipynb") == before
    with book(tmp_path) as gradebook:
        assert gradebook.find_assignment("hw").max_score == 6


HALF = """
from nbgrader.plugins import BasePlugin
class Half(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return score / 2 * total_seconds_late / 86400
"""


@pytest.mark.parametrize(
    ("config", "share"),
    [
        ("", 0),
        ("c.LateSubmissionPlugin.penalty_method = 'zero'", 1),
        ("c.AssignLatePenalties.plugin_class = 'late.Half'", 0.5),
    ],
)
def test_late_penalties_follow_the_policy_manual_marks_and_extensions(tmp_path, grade_class, config, share):
    def penalty():
        grade_class(tmp_path)
        with book(tmp_path) as gradebook:
            return gradebook.find_submission("hw", "s001").late_submission_penalty

    (tmp_path / "late.py").write_text(HALF)
    submit(tmp_path, "s001", fill(start(tmp_path, config), **RIGHT), timestamp=LATE)
    with book(tmp_path) as gradebook:
        gradebook.update_or_create_assignment("hw", duedate=datetime(2026, 1, 1))
    assert penalty() == 4 * share
    assert grade_class(tmp_path)[0].notices == ["hw: a late penalty comes off the score of s001."] * bool(share)
    mark_by_hand(tmp_path, "s001", "why", 2)
    assert penalty() == 6 * share
    with book(tmp_path) as gradebook:
        gradebook.find_submission("hw", "s001").extension = timedelta(days=2)
        gradebook.db.commit()
    assert penalty() == 0


def test_a_time_stamp_that_is_no_time_is_not_graded(tmp_path, grade_class):
    submit(tmp_path, "s001", start(tmp_path), timestamp="yesterday-ish")
    assert "yesterday-ish" in grade_class(tmp_path)[1]["s001"].error


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_folder_name_that_is_not_text_stops_no_one_else(tmp_path, grade_class):
    work = fill(start(tmp_path), **RIGHT)
    submit(tmp_path, "s\udce9", work)
    submit(tmp_path, "s001", work)
    assert [result.score for result in grade_class(tmp_path)[0].results] == [4, None]


def test_folders_files_and_several_notebooks_are_as_nbgrader_has_them(tmp_path, grade_class):
    config = """
c.CourseDirectory.directory_structure = "{nbgrader_step}/{assignment_id}/{student_id}"
c.CourseDirectory.submitted_directory = "in"
c.CourseDirectory.db_url = "sqlite:///marks.db"
c.CourseDirectory.student_id_exclude = "auditor"
c.Autograde.exclude_overwriting = {"hw": ["mine.py"]}
"""
    check = "assert (open('data.txt').read(), open('mine.py').read()) == ('master', 'student')"
    make_course(tmp_path, answer("a", "pass"), plain_test("a-1", check), config=config)
    (tmp_path / "source/hw/tool.sh").write_text("#!/bin/sh\nexit 7")
    later = "import os\nassert open('made.txt').read() == 'earlier' and os.path.isdir('out')\n"
    later += "assert os.system('./tool.sh') >> 8 == 7 and 'earlier' in open('hw.ipynb').read()"
    second = notebook(answer("b", "pass"), plain_test("b-1", later))
    save(tmp_path / "source/hw/part2.ipynb", second)
    for name in ("data.txt", "mine.py"):
        (tmp_path / "source/hw" / name).write_text("master")
    release(load_course(tmp_path), "hw")
    for student in ("s[1]", "auditor"):
        work = fill(load(tmp_path / "release/hw/hw.ipynb"), a="open('made.txt', 'w').write('earlier')\n%mkdir out")
        folder = save(tmp_path / "in/hw" / student / "hw.ipynb", work).parent
        save(folder / "part2.ipynb", load(tmp_path / "release/hw/part2.ipynb"))
        for name in ("data.txt", "mine.py"):
            (folder / name).write_text("student")
    assert {student: result.score for student, result in grade_class(tmp_path)[1].items()} == {"s[1]": 2}
    assert (tmp_path / "marks.db").exists() and (tmp_path / "autograded/hw/s[1]/part2.ipynb").exists()


def test_a_fault_of_the_grader_stops_no_one_else_and_is_tried_again(tmp_path, grade_class, monkeypatch):
    work = fill(start(tmp_path), **RIGHT)
    submit(tmp_path, "s001", work)
    submit(tmp_path, "s002", fill(work, why="unlucky"))

    def answers_of(master, notebook, files):
        return [][0] if "unlucky" in str(notebook) else []

    with monkeypatch.context() as patch:
        patch.setattr("mercer.grading.submission.answers_of", answers_of)
        _, results = grade_class(tmp_path)
    assert results["s001"].score == 4
    assert "no fault of the submission: IndexError" in results["s002"].error
    run, results = grade_class(tmp_path)
    assert (run.graded, results["s002"].score) == (1, 4)


def test_a_result_from_a_later_version_is_refused_and_kept(tmp_path, grade_class):
    submit(tmp_path, "s001", start(tmp_path))
    grade_class(tmp_path)
    with closing(sqlite3.connect(tmp_path / "gradebook.db")) as db, db:
        db.execute("UPDATE mercer_result SET record = ?", [json.dumps({"version": 2})])
    with pytest.raises(MercerError, match="format version 2"):
        grade_class(tmp_path)


def test_scores_do_not_depend_on_jobs(tmp_path, grade_class):
    blank = start(tmp_path, "c.Execute.timeout = 1")
    # Each takes 0.3 s of a core, so twelve at once take longer than the limit on any small machine.
    busy = "import time\ndef work():\n    end = time.thread_time() + 0.3\n    while time.thread_time() < end: pass\n"
    ways = [
        "work()\n",
        "from concurrent.futures import ThreadPoolExecutor\nThreadPoolExecutor().submit(work).result()\n",
    ]
    for number in range(12):
        submit(tmp_path, f"s{number:03}", fill(blank, a=f"{busy}{ways[number // 6]}x = {number % 2}", b="y = 2"))
    assert [result.score for result in grade_class(tmp_path, jobs=12)[0].results] == [1, 4] * 6


def test_a_result_in_format_1_opens_whole(tmp_path, grade_class):
    """Written out, so that a change to the result's classes cannot silently change what is read."""
    misconception = {"id": "sign", "summary": "Lost a sign", "hint": "Look again."}
    verdict = {"status": "failed", "claim": "x is 1", "detail": "x = -1", "evidence": None, "hint": "", "latex": ["x"]}
    test = {"id": "a-1", "notebook": "hw", "status": "failed", "score": 0.0, "max_score": 3.0, "message": "No."}
    test |= {"verdicts": [verdict | {"misconception": misconception}], "judged": True, "hidden": False}
    result = {"student": "s001", "assignment": "hw", "status": "graded", "score": 0.0, "pending_score": 0}
    result |= {"max_score": 4.0, "tests": [test], "error": None, "repairs": ["moved"], "protections": ["limits"]}
    answers = [{"notebook": "hw", "grade_id": "a", "digest": "0", "blank": False}]
    record = {"version": 1, "result": result, "basis": {"work": "1", "tests": "2", "grader": "3"}, "answers": answers}
    submit(tmp_path, "s001", start(tmp_path))
    grade_class(tmp_path)
    with closing(sqlite3.connect(tmp_path / "gradebook.db")) as db, db:
        db.execute("UPDATE mercer_result SET record = ?", [json.dumps(record)])
    test |= {"solution_fails": False, "in_hidden_part": False}  # a record need not have these
    result["stated"] = []
    assert json.loads(json.dumps(to_json(stored_results(load_course(tmp_path), "hw")["s001"]))) == result


def test_a_course_that_forbids_new_students_grades_only_those_it_has(tmp_path, grade_class):
    released = start(tmp_path, "c.Autograde.create_student = False")
    with book(tmp_path) as gradebook:
        gradebook.add_student("known")
    for student in ("known", "stranger"):
        submit(tmp_path, student, fill(released, **RIGHT))
    _, results = grade_class(tmp_path)
    assert (results["known"].score, results["stranger"].score) == (4, None)
    assert "create_student" in results["stranger"].error
    with book(tmp_path) as gradebook:
        assert [student.id for student in gradebook.students] == ["known"]
