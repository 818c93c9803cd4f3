"""Marks reach the gradebook, stay on the answer that they were given for, and overwrite nobody's unawares."""

import json
import sqlite3
from contextlib import closing
from math import nan

import pytest

from instructor import gradebook
from mercer.base.errors import MercerError
from mercer.course.config import load_course
from mercer.gradebook.question_marks import Change, Refused, question_marks
from mercer.gradebook.rubrics import Item
from mercer.gradebook.tables import connect
from support import load, save, submit, text, written
from teacher import DUE

UNMARKED = ("", "", "")
TEXT = text("# Margins\n\nWhy is $w$ short?")


def test_identical_answers_are_marked_once_and_nbgrader_and_the_reports_agree(staff):
    ann = staff.marker()
    assert set(ann.piles()) == {"a b", "c"}
    ann.give("a b", "2", remark="See $w$.")
    mark = ("1.5", "Say why.\n\nSee $w$.", "Ann")
    assert staff.marks() == {"a": mark, "b": mark, "c": UNMARKED}
    with gradebook(staff.root) as book:
        assert [(s.score, s.needs_manual_grade) for s in (book.find_submission("hw", who) for who in "bc")] == [
            (1.5, False),
            (0, True),
        ]
        assert book.find_comment("why", "hw", "hw", "b").comment == mark[1]
    staff.run("report")
    assert "Say why." in (staff.root / "feedback/b/hw/hw.html").read_text()


def test_a_mark_moves_the_late_penalty_that_nbgrader_sees(staff):
    staff.run("due", "hw", DUE)
    submit(staff.root, "late", staff.answering(why="Sorry."), timestamp="2030-02-05 10:00:00 UTC")
    staff.grade()
    staff.marker().give("late", "2")
    assert staff.sql("select max(late_submission_penalty) from submitted_notebook") == [(1.5,)]


def test_changing_an_item_changes_every_answer_that_has_it_and_keeps_peoples_words(staff):
    ann = staff.marker()
    ann.give("a b", "2")
    ann.give("c", "2", typed=1.25, remark="Mine.")
    staff.mark("b", "why", 1.5, comment="Say why.\n\nAdded in the formgrader.")
    ann.set_item("2", -1.0, "Give a reason.")
    assert staff.marks() == {
        "a": ("1", "Give a reason.", "Ann"),
        "b": ("1", "Give a reason.\n\nAdded in the formgrader.", "Ann"),
        "c": ("0.75", "Give a reason.\n\nMine.", "Ann"),
    }
    with pytest.raises(Refused, match="while answers have it"):
        ann.set_item("2")


def test_a_score_from_the_formgrader_is_not_the_rubrics_to_change(staff):
    ann = staff.marker()
    ann.give("a b", "2")
    staff.mark("b", "why", 2)
    ann.set_item("2", -1.0, "Say why.")
    assert [staff.marks()[who][::2] for who in "ab"] == [("1", "Ann"), ("2", "")]
    assert set(ann.piles()) == {"a", "b", "c"}


def test_what_is_no_mark_is_refused(staff):
    ann = staff.marker()
    for items, typed, said in [("", None, "an item"), ("7", None, "taken out"), ("", 2.5, "to 2"), ("", nan, "to 2")]:
        with pytest.raises(Refused, match=said):
            ann.give("c", items, typed)
    assert staff.marks()["c"] == UNMARKED


def test_nobody_overwrites_another_unawares(staff):
    ann, bob = staff.marker(), staff.marker("Bob")
    seen = bob.piles()
    ann.give("c", "1")
    with pytest.raises(Refused, match="Ann has given it 2"):
        bob.give(seen["c"], "0")
    staff.mark("a", "why", 0.5)
    assert (
        "1 of the identical answers did not get it. Someone, in the formgrader" in bob.give(seen["a b"], "1")["problem"]
    )
    assert [mark[::2] for mark in staff.marks().values()] == [("0.5", ""), ("2", "Bob"), ("2", "Ann")]

    bob.give("c", "0")  # knowingly
    [(record,)] = staff.sql("select record from mercer_note where kind = 'marked' and student = 'c'")
    assert [(each["marker"], each["score"]) for each in json.loads(record)["cells"]["hw/why"]] == [
        ("Ann", 2),
        ("Bob", 0),
    ]
    with pytest.raises(Refused, match="changed since"):
        ann.undo()

    before = bob.items()["2"]
    ann.set_item("2", -1.0, "Ann's.")
    with pytest.raises(Refused, match="someone else"):
        bob.session.change_rubric("hw/why", [Change("2", before, Item("2", -2.0, "Bob's."))])


def test_undo_puts_back_each_earlier_mark_also_after_a_restart(staff):
    staff.mark("c", "why", 0.5, extra=1, comment="From the formgrader.")
    ann = staff.marker()
    ann.give("c", "2", action="first")
    ann.give("c", "1", action="second")
    ann.give("a b", "1", action="third")
    ann.set_item("2", -1.0, "Reworded.")
    ann = staff.marker()
    ann.undo("third")
    ann.undo("second")
    assert staff.marks() == {"a": UNMARKED, "b": UNMARKED, "c": ("2", "Reworded.", "Ann")}
    ann.undo("first")
    assert staff.marks()["c"] == ("1.5", "From the formgrader.", "")


def test_a_save_that_is_sent_twice_counts_once(staff):
    ann, bob = staff.marker(), staff.marker("Bob")
    seen = ann.piles()["c"]
    ann.give(seen, "1", action="once")
    bob.give("c", "0")
    assert ann.give(seen, "1", action="once") == {}
    assert staff.marks()["c"][::2] == ("0", "Bob")


def test_a_resubmission_never_gets_a_mark_that_was_meant_for_the_earlier_answer(staff):
    ann = staff.marker()
    seen = ann.piles()
    staff.hand_in(b="Something else.", c="Now I know.")
    with pytest.raises(Refused, match="answer has changed"):
        ann.give(seen["c"], "0")
    with pytest.raises(Refused, match="answer has changed"):
        ann.session.answer("hw/why", seen["c"]["students"][0], seen["c"]["shown"])
    assert "1 of the identical" in ann.give(seen["a b"], "1")["problem"]
    assert [mark[0] for mark in staff.marks().values()] == ["2", "", ""]


def test_a_regrade_keeps_marks_and_holds_those_whose_answer_changed(staff):
    ann = staff.marker()
    ann.give("a b", "2")
    submit(staff.root, "c", staff.answering(why="Handed in, and graded only after the mark."))
    ann.give("c", "0")
    staff.hand_in(b="A wider margin.")
    ann.set_item("2", -1.0, "Say why.")
    assert [mark[0] for mark in staff.marks().values()] == ["1", "", ""]
    assert {who: (pile["outdated"], pile["score"]) for who, pile in ann.piles().items()} == {
        "a": (False, 1),
        "b": (True, 1),
        "c": (True, 0),
    }
    ann.give("b", "1")
    assert staff.marks()["b"][0] == "2"
    ann.undo()
    assert staff.marks()["b"][0] == "" and ann.piles()["b"]["outdated"]


def test_an_answer_that_nbgrader_itself_has_replaced_comes_up_again(staff):
    ann = staff.marker()
    ann.give("c", "0")
    (path := staff.root / "autograded/c/hw/hw.ipynb").chmod(0o644)
    save(path, staff.answering(why="Better."))
    assert ann.piles()["c"]["open"]


def test_the_rubric_and_who_marked_follow_a_renamed_and_reweighted_question(staff):
    ann = staff.marker()
    ann.set_item("3", -1.0, "Added.")
    ann.give("c", "3")
    staff.release([TEXT, written("reason", "It widens the margin.", points=4)])
    staff.handout = load(staff.root / "release/hw/hw.ipynb")
    staff.hand_in(c=staff.answering(reason="No idea."))
    ann.question = "hw/reason"
    pile = ann.piles()["c"]
    assert (pile["marker"], pile["items"], pile["outdated"]) == ("Ann", ["3"], True)
    ann.give(pile, "3")
    assert staff.marks("reason")["c"] == ("2", "Added.", "Ann")


def test_a_save_that_fails_changes_nothing(staff):
    ann = staff.marker()
    with closing(sqlite3.connect(staff.root / "gradebook.db")) as db:
        db.execute("create trigger full before insert on mercer_note begin select raise(abort, 'disk is full'); end")
    with pytest.raises(MercerError, match="disk is full"):
        ann.give("a b", "1")
    assert staff.sql("select count(manual_score) from grade") == [(0,)]


def test_no_other_writer_comes_between_a_saves_check_and_its_mark(staff):
    course = load_course(staff.root)
    with (
        connect(course) as database,
        question_marks(database, course, "hw", ("hw", "why"), [], writing=True),
        closing(sqlite3.connect(staff.root / "gradebook.db", timeout=0)) as other,
        pytest.raises(sqlite3.OperationalError, match="locked"),
    ):
        other.execute("update grade set manual_score = 1")


def test_markers_are_given_different_answers(prose_staff_of):
    staff = prose_staff_of()
    staff.hand_in(**{f"s{n}": f"Answer {n}." for n in range(10)})
    ann = staff.marker()
    markers = [ann, staff.marker("Bob", beside=ann), staff.marker("Cy", beside=ann)]
    shares = [marker.state()["share"] for marker in markers]
    assert list(map(len, shares)) == [4, 4, 2] and len({answer for share in shares for answer in share}) == 10
    assert ann.state(at=shares[0][0])["share"] == shares[0]
    ann.session.overview("Ann")
    assert len(markers[2].state()["share"]) == 4


def test_a_groups_work_is_marked_once(prose_staff_of):
    staff = prose_staff_of()
    roster = "id,group\none,Owls\ntwo,Owls\nthree,\n"
    work = {f"{who}/hw.ipynb": staff.answering(why=f"By {who}.") for who in ("one", "three")}
    staff.collect(work, roster=roster)
    staff.grade()
    ann = staff.marker()
    assert set(ann.piles()) == {"Owls", "three"}
    ann.give("Owls", "2")
    assert staff.totals(grade=False) == {"one": "1.5", "two": "1.5", "three": ""}
