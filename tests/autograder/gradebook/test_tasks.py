"""Marks by hand, when stock `nbgrader autograde` grades a resubmission."""

import pytest

from support import cell, fill, nbgrader, submit, written
from teacher import Teacher

CELLS = (written("why", "Because."), cell("Be tidy.", "markdown", "tidy", task=True, locked=True, points=3))


@pytest.fixture
def teacher(tmp_path, grade_class):
    teacher = Teacher(tmp_path, grade_class, CELLS)
    for student in ("ann", "bob"):
        submit(tmp_path, student, fill(teacher.handout, why="First."), timestamp="2030-01-01 10:00:00 UTC")
    teacher.grade()
    for student in ("ann", "bob"):
        teacher.mark(student, "why", 2)
        teacher.mark(student, "tidy", 3)
    return teacher


@pytest.mark.e2e
def test_every_mark_is_held_until_it_is_given_again(teacher):
    teacher.sql("delete from mercer_result")  # as if nbgrader had always done the grading
    submit(teacher.root, "ann", fill(teacher.handout, why="Second."), timestamp="2030-01-02 10:00:00 UTC")
    nbgrader("autograde", "hw", cwd=teacher.root)
    assert teacher.totals(grade=False) == {"ann": "", "bob": "5"}
    assert "changed since you marked why" in teacher.said and "changed since you marked tidy" in teacher.said
    teacher.mark("ann", "why", 1)
    assert teacher.totals(grade=False)["ann"] == ""
    teacher.mark("ann", "tidy", 2)
    assert teacher.totals(grade=False) == teacher.totals() == {"ann": "3", "bob": "5"}


def test_mercers_own_regrade_of_the_same_answers_holds_no_task(teacher):
    submit(teacher.root, "ann", fill(teacher.handout, why="First."), timestamp="2030-01-02 10:00:00 UTC")
    assert teacher.totals() == {"ann": "5", "bob": "5"}
