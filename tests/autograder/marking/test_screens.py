"""What a marker is shown, and what counts as the same answer."""

import base64
import html
import itertools
import random
import re
import shutil
from pathlib import Path

import nbgrader
import pytest

from instructor import command, gradebook
from mercer.marking.order import similar_together
from support import answer, cell, find, judged_test, locked, submit, text, written
from teacher import CANVAS, DUE

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
DOUBT = """\
from mercer_checks.verdict import CheckUndecided, undecided
if colour != "blue":
    raise CheckUndecided(undecided("the colour is blue", "It is hard to say."))
"""


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def test_the_question_and_the_model_answer_come_with_the_answer_and_no_name(staff):
    ann = staff.marker()
    page = ann.page("c")
    assert words(page["question"]) == "Question Margins Why is w short? Model answer It widens the margin."
    assert "<math" in page["question"] and words(page["answer"]) == "No idea."
    staff.hand_in(zebediah="Hm.")
    assert "zebediah" not in str(ann.session.state("page", "Ann", "hw/why", "", with_names=False))


def test_a_students_own_numbers_are_shown_and_keep_equal_words_apart(staff_of):
    numbers = "from IPython.display import Markdown\nMarkdown(f'Take $C = {len(student_id)}$.')"
    staff = staff_of(
        answer("student_id", "student_id = ''"),
        locked("picture", "print('above the question', student_id)"),
        text("What is $2C$?"),
        locked("numbers", numbers),
        written("why", "Twice that."),
    )
    staff.hand_in(**{who: staff.answering(student_id=f"student_id = {who!r}", why="6") for who in ("ann", "bob", "cy")})
    ann = staff.marker()
    assert set(ann.piles()) == {"ann bob", "cy"}
    shown = ann.page("cy")["question"]
    assert "Take C=2." in words(shown) and "above the question" not in shown


def test_work_on_anothers_version_is_held_and_its_mark_does_not_pass_to_other_numbers(staff_of):
    version = locked("version", "from mercer_checks.versions import Version\nversion = Version(student_id, salt='s')")
    staff = staff_of(answer("student_id", "student_id = ''"), version, text("What is $2C$?"), written("why", "2C."))
    staff.hand_in(**dict.fromkeys(("ann", "bob"), staff.answering(student_id="student_id = 'ann'", why="6")))
    marker = staff.marker()
    marker.give("ann bob", "1")
    shown = words(marker.session.overview("page")["html"])
    assert re.search(r"States the id 'ann', which is ann's.* To settle it See mercer versions hw. 1 studentbob", shown)
    staff.hand_in(bob=staff.answering(student_id="student_id = 'bob'", why="6"))
    assert staff.totals(grade=False) == {"ann": "2", "bob": ""} and marker.piles()["bob"]["outdated"]


def test_pictures_and_files_are_part_of_an_answer(prose_staff_of):
    staff = prose_staff_of()
    photo = "A" * 80_000
    texts = {
        "pasted": f"![proof](data:image/png;base64,{photo})\n\nThe end.",
        "attached": '<img src="attachment:p.png" width=200>',
        "file": "![proof](my%20proof.png)",
        "other": "![proof](my%20proof.png)",
        "pdf": "See proof.pdf",
    }
    files = {"file/hw/my proof.png": base64.b64decode(PNG), "other/hw/my proof.png": b"x", "pdf/hw/proof.pdf": b"%PDF"}
    for who, source in texts.items():
        work = staff.answering(why=source)
        find(work, "why")["attachments"] = {"p.png": {"image/png": PNG}} if who == "attached" else {}
        submit(staff.root, who, work)
    for name, data in files.items():
        (staff.root / "submitted" / name).write_bytes(data)
    staff.grade()
    ann = staff.marker()
    assert set(ann.piles()) == set(texts)
    for who, data in (("pasted", photo), ("attached", PNG), ("file", PNG)):
        assert re.findall(r'<img[^>]* src="data:image/png;base64,([^"]*)"', ann.page(who)["answer"]) == [data]
    assert 'download="proof.pdf" href="data:application/octet-stream;base64,JVBERg=="' in ann.page("pdf")["answer"]


def test_what_a_student_adds_below_an_answer_is_shown_and_blank_answers_need_nobody(staff):
    work = staff.answering()
    work["cells"].append(text("I wrote it down here.") | {"id": "own"})
    staff.hand_in(below=work, blank=staff.answering())
    ann = staff.marker()
    assert "I wrote it down here." in ann.page("below")["answer"] and ann.piles()["below"]["open"]
    who, last = list(ann.piles().items())[-1]
    assert (who, last["open"], last["score"]) == ("blank", False, 0)


def test_an_undecided_test_is_shown_with_the_code_that_it_rests_on(staff_of):
    staff = staff_of(
        answer("other", "shade = 'blue'"),
        text("Name the sky's colour."),
        answer("colour", "colour = 'blue'"),
        judged_test("colour-sky", DOUBT, 3),
    )
    work = {
        "right": ("shade = 1", "colour = 'blue'"),
        "one": ("shade = 1", "colour = 'teal'"),
        "two": ("shade = 2", "colour = 'teal'"),
        "cyan": ("shade = 'cyan'", "colour = shade"),
        "red": ("shade = 'red'", "colour = shade"),
    }
    staff.hand_in(**{who: staff.answering(other=other, colour=colour) for who, (other, colour) in work.items()})
    ann = staff.marker(question="hw/colour-sky")
    assert set(ann.piles()) == {"one two", "cyan", "red"}
    page = {part: words(markup) for part, markup in ann.page("red").items()}
    assert "Name the sky's colour." in page["question"] and "colour = 'blue'" in page["question"]
    assert "It is hard to say." in page["answer"] and "shade = 'red'" in page["answer"]
    ann.give("one two", "2")
    staff.run("release")
    staff.grade(force=True)
    assert staff.marks("colour-sky")["two"] == ("1.5", "Partly right.", "Ann")
    with gradebook(staff.root) as book:  # what the formgrader asks for, and nbgrader's way to remove a student
        comments = book.find_submission_notebook("hw", "hw", "two").comments
        assert {each.to_dict()["name"]: each.comment for each in comments}["colour-sky"] == "Partly right."
        book.remove_student("two")


def test_a_task_below_its_answer_is_shown_with_that_answer_and_its_mark_scheme(prose_staff_of):
    scheme = "Leave this blank.\n\n=== BEGIN MARK SCHEME ===\nHalf for brevity.\n=== END MARK SCHEME ==="
    task = cell(scheme, "markdown", "style", task=True, locked=True, points=1)
    staff = prose_staff_of(text("First."), written("first", "One."), text("Second."), written("why", "Two."), task)
    staff.hand_in(a=staff.answering(first="Uno.", why="Dos."), b=staff.answering(first="Eins.", why="Dos."))
    ann = staff.marker(question="hw/style")
    assert {part: words(markup) for part, markup in ann.page("a").items()} == {
        "question": "Task Second. Leave this blank. Mark scheme Two. Half for brevity.",
        "answer": "Dos. The rest of their work Uno.",
    }


def test_the_course_of_nbgraders_own_manual_can_be_marked_to_the_end(staff_of, grade_class, tmp_path):
    guide, staff = Path(nbgrader.__file__).parent / "docs/source/user_guide", staff_of()
    shutil.rmtree(tmp_path / "source")
    shutil.copytree(guide / "source/ps1", tmp_path / "source/hw")
    for who in ("hacker", "bitdiddle"):
        shutil.copytree(guide / "submitted" / who / "ps1", tmp_path / "submitted" / who / "hw")
    command(tmp_path, "release")
    grade_class(tmp_path)
    ann, shown = staff.marker(), {}
    for question in ann.session.overview("page")["questions"]:
        ann.question = question["name"]
        shown[ann.question] = words("".join(ann.page("hacker").values()))
        for pile in (pile for pile in ann.piles().values() if pile["open"]):
            ann.give(pile, "1")
    assert len(shown) == 5 and "2.236" in shown["problem1/sum_of_squares_application"]
    assert staff.totals(grade=False) == {"hacker": "13", "bitdiddle": "9.5"}


def test_held_totals_come_with_their_reason_and_what_settles_them(prose_staff_of):
    staff = prose_staff_of(config="c.Mercer.late_percent_per_day = 10")
    staff.run("due", "hw", DUE)
    names = ("ashone_LATE_101_1_hw.ipynb", "birchtwo_102_2_hw.ipynb", "cedarthree_103_3_hw.ipynb")
    staff.collect(dict.fromkeys(names, staff.answering(why="Yes.")), roster=CANVAS)
    (staff.root / "submitted/three/hw/hw.ipynb").write_text("{")
    staff.grade()
    (ann := staff.marker()).give(ann.state()["piles"][0], "1")  # until then, lateness has nothing to cost
    submit(staff.root, "two", staff.answering(why="No."))
    shown = words(ann.session.overview("page")["html"])
    assert re.search(r"Late by an unknown amount. To settle it Give the time: mercer due hw .* 1 studentone", shown)
    assert re.search(r"Not graded: .* To settle it Mend or replace the file .* 1 studentthree", shown)
    assert re.search(r"new since the last grading. To settle it Run mercer grade hw.* 1 studenttwo", shown)


@pytest.mark.parametrize("others", [[], ["", " ", "a", "é", "好"]])
def test_similar_answers_are_neighbours(others):
    rng = random.Random(0)
    ideas = [
        "the margin grows as the norm shrinks",
        "so that it does not overfit noise",
        r"$\|w\|^2 \le 1/\gamma$ holds",
    ]
    texts = {f"{rng.choice(['I think', 'Because', 'Well,'])} {idea} {n}": idea for idea in ideas for n in range(8)}
    places = similar_together(frozenset([*texts, *others]))
    order = [texts[each] for each in sorted(texts, key=places.get)]
    assert sum(a != b for a, b in itertools.pairwise(order)) == len(ideas) - 1
