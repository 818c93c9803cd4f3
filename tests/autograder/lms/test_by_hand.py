"""What a person entered, through changes to the master."""

import pytest

from instructor import gradebook
from support import fill, locked, notebook, save, text, written
from teacher import CELLS

pytestmark = pytest.mark.e2e

WHY, HOW = [text("Why?"), written("why", "Because.", 10)], [text("And how?"), written("how", "So.", 5)]
ENTERED = (
    "select manual_score, extra_credit from grade where manual_score is not null order by 1",
    "select manual_comment from comment where manual_comment is not null",
)


@pytest.fixture
def teacher(make_class):
    teacher = make_class([*CELLS, *WHY, *HOW])
    teacher.collect({"s1.ipynb": teacher.work(why="Since.", how="Thus."), "s2.ipynb": teacher.work(why="As.")})
    teacher.grade()
    teacher.mark("s1", "why", 8, extra=1, comment="Good.")
    teacher.mark("s1", "how", 2)
    return teacher


def assert_whole(teacher):
    assert teacher.totals() == {"s1": "21", "s2": ""}
    assert list(map(teacher.sql, ENTERED)) == [[(2, None), (8, 1)], [("Good.",)]]


def test_a_renamed_master_keeps_it(teacher):
    teacher.sql("update submitted_notebook set flagged = 1")
    teacher.release([*CELLS, *WHY, *HOW], "week1")
    assert_whole(teacher)
    assert teacher.sql("select flagged from submitted_notebook") == [(1,), (1,)]


def test_mending_a_typo_below_an_answer_holds_no_mark(teacher):
    teacher.release([*CELLS, *WHY, text("And how, exactly?"), HOW[1]])
    assert_whole(teacher)


def test_renamed_cells_keep_it_and_what_is_changed_meanwhile_comes_back(teacher):
    renamed = [*CELLS, WHY[0], written("q1", "Because.", 10), HOW[0], written("q2", "So.", 5)]
    assert "q1 has what was entered by hand for why: s1" in teacher.release(renamed)
    assert_whole(teacher)
    teacher.mark("s1", "q2", 3)
    teacher.release([*CELLS, *WHY, *HOW])
    assert teacher.totals()["s1"] == "22"


@pytest.mark.parametrize("graded_between", [False, True])
def test_it_comes_back_with_a_cell_that_is_put_back(teacher, graded_between):
    assert "is kept, and comes back with it: s1" in teacher.release([*CELLS, *HOW], "week1")
    if graded_between:
        assert teacher.totals()["s1"] == "12"
    teacher.release([*CELLS, *WHY, *HOW])
    assert_whole(teacher)


def test_the_latest_mark_comes_back_under_any_earlier_name(teacher):
    teacher.release([*CELLS, *WHY, *HOW], "week1")
    teacher.grade()
    teacher.mark("s1", "why", 9, name="week1")
    teacher.release([*CELLS, *HOW], "week1")
    teacher.release([*CELLS, *WHY, *HOW])
    assert teacher.totals()["s1"] == "21"
    assert teacher.sql(ENTERED[0]) == [(2, None), (9, None)]


def test_a_cell_comes_back_beside_the_one_that_was_taken_for_it(teacher):
    other = [text("Or else?"), written("else", "Not.", 10)]
    teacher.release([*CELLS, *HOW, *other])
    assert teacher.totals()["s1"] == ""
    teacher.mark("s1", "else", 0)
    teacher.release([*CELLS, *WHY, *HOW, *other])
    teacher.grade()
    teacher.mark("s1", "else", 0)
    assert teacher.totals()["s1"] == "21"


def test_two_notebooks_with_the_same_cells_are_renamed_at_once(make_class):
    teacher = make_class([*CELLS, *WHY])
    source, cells = teacher.root / "source/hw", [locked("setup", "import math"), *WHY]
    save(source / "more.ipynb", notebook(*cells))
    teacher.run("release")
    teacher.collect({"s1/hw.ipynb": teacher.work(why="As."), "s1/more.ipynb": fill(notebook(*cells), why="So.")})
    teacher.grade()
    teacher.mark("s1", "why", 3, name="more")
    (source / "hw.ipynb").rename(source / "z.ipynb")
    (source / "more.ipynb").rename(source / "a.ipynb")
    teacher.run("release")
    marked = "grade g join base_cell c on c.id = g.cell_id join notebook n on n.id = c.notebook_id"
    assert teacher.sql(f"select n.name, manual_score from {marked} where manual_score") == [("a", 3)]


def test_a_mark_that_comes_back_to_another_answer_is_held(teacher):
    teacher.release([*CELLS, *HOW])
    teacher.collect({"s1.ipynb": teacher.work(why="No.", how="Thus.")}, day=2)
    teacher.grade()
    teacher.release([*CELLS, *WHY, *HOW])
    assert teacher.totals()["s1"] == ""
    assert "changed since you marked why" in teacher.said


@pytest.mark.parametrize("meanwhile", ["nothing", "removed", "not-graded"])
def test_a_reweighted_cell_holds_its_marks_for_another_look(teacher, meanwhile):
    path = teacher.root / "submitted/s1/hw/hw.ipynb"
    work = path.read_bytes()
    if meanwhile == "removed":
        teacher.release([*CELLS, *HOW])
    elif meanwhile == "not-graded":
        path.write_text("{")
        teacher.grade()
    assert "marked out of 10: s1" in teacher.release([*CELLS, WHY[0], written("why", "Because.", 4), *HOW])
    path.write_bytes(work)
    assert teacher.totals()["s1"] == ""
    assert teacher.sql(ENTERED[0]) == [(2, None), (8, 1)]
    teacher.mark("s1", "why", 3)
    teacher.grade(force=True)
    assert teacher.totals()["s1"] == "15"


@pytest.mark.parametrize("has_triggers", [True, False])
def test_removing_a_student_removes_mercers_record_of_them(teacher, has_triggers):
    teacher.release([*CELLS, *HOW])
    query = "select student from mercer_result union select student from mercer_note where student != ''"
    assert teacher.sql(query) == [("s1",), ("s2",)]
    for (name,) in [] if has_triggers else teacher.sql("select name from sqlite_master where type = 'trigger'"):
        teacher.sql(f"drop trigger {name}")
    with gradebook(teacher.root) as book:
        book.remove_student("s1")
    if not has_triggers:
        teacher.export()
    assert teacher.sql(query) == [("s2",)]


def test_a_note_from_a_later_version_is_refused_and_kept(teacher):
    teacher.sql("""update mercer_note set record = '{"version": 2}'""")
    assert "format version 2" in teacher.run("export", expect=2)
