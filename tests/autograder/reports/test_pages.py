import contextlib
import html
import re
import sqlite3

import pytest

from damage import spread
from instructor import command
from mercer.course.config import load_course
from mercer.reports.markup import markdown, maths
from support import nbgrader


def page(root, student):
    return (root / "feedback" / student / "hw/hw.html").read_text("utf-8")


def words(markup):
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", markup)).split())


def test_a_page_has_the_marks_and_the_instructors_comment(reported):
    said = words(page(reported, "right"))
    assert "5.5 / 6" in said
    assert "so far" not in said
    assert "Your instructor's comment Good, and" in said
    assert "<msqrt>" in page(reported, "right")


def test_a_page_has_the_counterexample_the_plot_and_the_repairs(reported):
    markup = page(reported, "wrong")
    for part in (
        "0 / 6 so far",
        "weight-exact Each feature",
        "double-value A hidden test failed",
        "At x = (1, 1)",
        "Hint Each feature",
        "added the locked cell setup",
    ):
        assert part in words(markup)
    assert "<mtable" in markup
    assert re.findall(r'src="data:image/([^;]*);base64,', markup) == ["png", "svg+xml"]


def test_nothing_in_feedback_holds_a_hidden_test_solution_or_mark_scheme(reported):
    assert "SECRET" in (reported / "autograded/nosy/hw/hw.ipynb").read_text("utf-8")
    files = [path for path in (reported / "feedback").rglob("*") if path.is_file()]
    assert len(files) == 15
    assert [path for path in files if re.search(r"SECRET|double\W*5", words(path.read_text("utf-8")))] == []


def test_what_a_student_wrote_stays_text(reported):
    for markup in (page(reported, "nosy"), (reported / "reports/hw/index.html").read_text("utf-8")):
        assert "<script>alert(2)</script>" in words(markup)
        assert not re.search(r'<script|<[^>]*\sonerror=|href="javascript|src="(?!data:)', markup)


def test_not_graded_is_not_shown_as_a_score(reported):
    said = words(page(reported, "broken"))
    assert "could not be graded" in said
    assert "/ 6" not in said


def test_the_class_report_counts_and_says_who_needs_a_person(reported):
    said = words((reported / "reports/hw/index.html").read_text("utf-8"))
    for part in (
        "Handed in 5 of 6",
        "Median 0.5 / 6",  # of 0, 0, 1 and 5.5: the unreadable one is not a 0
        "2 Uses the coefficient, not its square root weight nosy , wrong",
        "weight 33% 1 of 3",
        "double 50% 2 of 4",
        "Not graded 1 broken hw.ipynb is cut short",
        "Undecided 1 unclear weight-exact",
        "why 3 to mark",
        "Repaired, then graded 1 wrong",
        "Nothing handed in 1 absent",
    ):
        assert part in said


def test_marks_from_nbgrader_alone_are_reported_too(root):
    with contextlib.closing(sqlite3.connect(root / "gradebook.db")) as db:
        db.execute("DROP TABLE mercer_result")
    command(root, "report")
    assert "5.5 / 6" in words(page(root, "right"))
    assert "This test did not pass" in page(root, "wrong")
    assert "SECRET" not in page(root, "nosy")


def test_a_resubmission_takes_the_old_marks_off_the_page(root):
    command(spread(root, {"submitted/right/hw/hw.ipynb": b"{}"}), "report", "hw")
    assert "not been graded yet" in page(root, "right")
    assert "5.5" not in words(page(root, "right"))


@pytest.mark.e2e
def test_nbgrader_releases_the_pages(root):
    from nbgrader.utils import notebook_hash

    spread(root, {"submitted/right/hw/submission_secret.txt": b"from nbgrader submit"})
    command(root, "grade", "--jobs", 1, expect=1)
    command(root, "report")
    nbgrader("release_feedback", "hw", cwd=root)
    outbox = root / load_course(root).option("Exchange", "root", "") / "course/feedback"
    assert len(list(outbox.glob("*.html"))) == 5
    fetched = outbox / f"{notebook_hash(secret='from nbgrader submit', notebook_id='hw')}.html"
    assert fetched.read_text("utf-8") == page(root, "right")


@pytest.mark.parametrize(
    "latex", [r"\frac{", "x^^", "{" * 3000, r"\left(", r"\def\a{\a\a}\a", r"\href{javascript:1}{x}"]
)
def test_faulty_maths_is_harmless(latex):
    assert re.fullmatch(r"<code>.*</code>|<math[^>]*>(?:(?!href=).)*</math>", maths(latex))


def test_norms_and_matrix_brackets_need_no_maths_font():
    assert words(maths(r"\Big\lVert x \rVert")) == "‖ x ‖"
    assert 'class="square"' in maths(r"\left[\begin{matrix}1 \\ 2\end{matrix}\right]")


def test_html_is_markup_only_in_the_instructors_text():
    source = "<details><summary>Hint</summary>$a<b$</details> ![x](x.png)"
    assert "&lt;details&gt;" in markdown(source)
    assert "<details>" in markdown(source, trusted=True)
    assert 'src="data:image/png;base64,AA=="' in markdown(source, {"x.png": "data:image/png;base64,AA=="})
