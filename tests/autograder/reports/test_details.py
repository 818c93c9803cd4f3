"""What a page says of lost marks, and how it stays true while the course changes around it."""

import html
import re
import shutil

import pytest

from instructor import command, gradebook, mark
from mercer.reports.markup import finding, markdown, ticks
from support import fill, load, nbgrader, plain_test, save, submit

PAGE, CLASS, MASTER = "feedback/s1/hw/hw.html", "reports/hw/index.html", "source/hw/hw.ipynb"


@pytest.fixture
def course(detailed, tmp_path):
    return shutil.copytree(detailed, tmp_path / "course")


def words(path):
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", path.read_text("utf-8"))).split())


def comment(root, grade_id, text):
    with gradebook(root) as book:
        book.find_comment(grade_id, "hw", "hw", "s1").manual_comment = text
        book.db.commit()


def edit_and_release(root):
    master = load(root / MASTER)
    master["cells"][1]["source"] = "A sentence with no typo."
    del master["cells"][2]
    master["cells"].append(plain_test("half-new", "assert half(2) == 1"))
    save(root / MASTER, master)
    command(root, "release")


def test_what_to_look_at_has_marks_lost_by_hand_and_blank_answers(detailed):
    listed = words(detailed / PAGE).partition("What to look at")[2].partition("Halve")[0]
    assert "why Your instructor gave 0.5 of 2." in listed
    assert "how You left this answer blank." in listed


def test_full_marks_by_hand_are_nothing_to_look_at(course):
    mark(course, "s1", "why", 2)
    command(course, "report")
    assert "Your instructor gave" not in words(course / PAGE)


def test_a_picture_that_colab_pasted_into_an_answer_is_not_cut_short(course):
    picture, path = "data:image/png;base64," + "iVBO" * 20_000, course / "autograded/s1/hw/hw.ipynb"
    path.chmod(0o644)
    save(path, fill(load(path), why=f"See ![proof]({picture})"))
    command(course, "report")
    assert f'src="{picture}"' in (course / PAGE).read_text("utf-8")


def test_a_failed_exercise_with_no_points_gets_no_tick(detailed):
    assert "✕ warm_up 0 / 0" in words(detailed / PAGE)
    assert "warm_up 0% 0 of 1" in words(detailed / CLASS)


def test_a_failure_in_the_hidden_part_says_so_and_repeats_nothing(detailed):
    said = words(detailed / PAGE)
    assert "half-value In the hidden part: What is" in said
    assert "✓ half halves tested In the test's hidden part, which tries other cases: ✕" in said
    assert "half-zero A hidden test failed." in said
    assert "PASSED" not in said


@pytest.mark.e2e
def test_a_failure_in_the_visible_part_is_not_called_hidden(course, grade_class):
    submit(course, "s2", fill(load(course / "release/hw/hw.ipynb"), half="def half(x):\n    return 1"))
    results = grade_class(course)[1]
    assert [test.in_hidden_part for each in ("s1", "s2") for test in results[each].tests[:2]] == [1, 1, 0, 0]
    assert "hidden part" in results["s1"].tests[0].message and "hidden" not in results["s2"].tests[0].message


@pytest.mark.e2e
def test_the_instructors_later_edits_are_not_put_down_to_the_student(course, grade_class):
    edit_and_release(course)
    grade_class(course)
    command(course, "report")
    said = words(course / PAGE)
    assert "tpyo" in said and "A paragraph that will go" in said and "added the test cell half-new" in said
    assert "Your own cell" not in said and "restored" not in said


@pytest.mark.e2e
def test_an_edit_that_mercer_did_not_release_is_not_the_students_own_cell_either(course, grade_class):
    work = load(course / "submitted/s1/hw/hw.ipynb")
    work["cells"][1]["source"] = "A sentence with a <u>tpyo</u>."
    submit(course, "s1", work)
    grade_class(course)
    command(course, "report")
    assert "<u>tpyo</u>" in words(course / PAGE) and "Your own cell" not in words(course / PAGE)


@pytest.mark.e2e
def test_a_comment_on_a_replaced_answer_says_so_until_it_is_looked_at_again(course, grade_class):
    def noted():
        command(course, "report")
        return re.findall(r"On (\w+)\. \(This comment was written about an earlier submission", words(course / PAGE))

    first = load(course / "submitted/s1/hw/hw.ipynb")
    for name in ("half", "warm_up", "why"):
        comment(course, name, f"On {name}.")
    submit(course, "s1", fill(first, half="def half(x):\n    return x / 2", why="Another reason."))
    grade_class(course)
    assert noted() == ["half", "why"]
    mark(course, "s1", "why", 1)
    assert noted() == ["half"]
    comment(course, "half", "On reflection.")
    assert noted() == []


@pytest.mark.e2e
def test_a_comment_is_not_old_once_its_answer_is_back_after_an_unreadable_upload(course, grade_class):
    path = course / "submitted/s1/hw/hw.ipynb"
    first = path.read_bytes()
    comment(course, "half", "Use a slash.")
    for data in (b"{", first):
        path.write_bytes(data)
        grade_class(course)
    command(course, "report")
    assert "Use a slash." in words(course / PAGE) and "earlier submission" not in words(course / PAGE)


def test_pictures_beside_the_notebook_are_embedded(detailed):
    assert (detailed / PAGE).read_text("utf-8").count('src="data:image/gif;base64,') == 2


def test_latex_delimiters_and_backticks_are_rendered(detailed):
    markup, said = (detailed / PAGE).read_text("utf-8"), words(detailed / PAGE)
    assert "Halve x 1 and x 2 , as in [1]." in said and "Call half on x 3 ." in said
    assert "<code>X_test</code>" in markup and "<code>//</code>" in markup and "<mfrac>" in markup
    assert "`" not in said.partition("Given code")[0]


@pytest.mark.parametrize("source", [r"`\(x\)`", "    \\(x\\)", r"\(x", r"\[see page 3\]", r"<pre>\(x\)</pre>"])
def test_what_only_looks_like_maths_is_left(source):
    assert "<math" not in markdown(source, trusted=True)


def test_a_message_stays_text_around_its_code_and_pointers():
    assert ticks("<b> `<i>`") == "&lt;b&gt; <code>&lt;i&gt;</code>"
    assert finding("1 | 名 = a < `b`\n  |      ^^^ <here>\n  | -- and") == (
        "1 | <mark>名</mark> = <mark>a &lt;</mark> `b`\n"
        '<span class="pointer">↳ &lt;here&gt;</span>\n<span class="pointer">↳ and</span>'
    )


def test_a_report_on_one_assignment_keeps_the_others_on_the_front_page(course):
    shutil.copytree(course / "source/hw", course / "source/next")
    shutil.copytree(course / "submitted/s1/hw", course / "submitted/s1/next")
    command(course, "release", "next")
    command(course, "report", "next")
    said = words(course / "reports/index.html")
    assert said.count("Handed in 1 of 1") == 2 and "Rounds down" in said


def test_between_release_and_grade_the_finished_pages_stay(course):
    before = (course / PAGE).read_bytes()
    edit_and_release(course)
    command(course, "report")
    assert (course / PAGE).read_bytes() == before
    said = words(course / CLASS)
    assert "Rounds down" in said and "s1 graded before the master changed: run mercer grade hw" in said
    (course / PAGE).unlink()
    command(course, "report")
    assert "0.5 / 8 so far" in words(course / PAGE)


@pytest.mark.e2e
def test_nbgraders_generate_feedback_writes_the_same_page(root):
    pages = {path: path.read_bytes() for path in root.glob("feedback/*/hw/hw.html")}
    nbgrader("generate_feedback", "hw", "--force", cwd=root)
    assert {path: path.read_bytes() for path in root.glob("feedback/*/hw/hw.html")} == pages
    assert len(list(root.glob("feedback/*/hw/submission_secret.txt"))) == len(pages) == 5
