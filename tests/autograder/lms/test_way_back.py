import io
import zipfile

import nbformat
import pytest

from damage import zipped
from support import answer, fill, load, plain_test, submit, written
from teacher import CANVAS, CELLS, ONE, THREE, TWO, moodle_file, worksheet

SECRET = "assert x != 8675309"
WITH_SECRET = [
    *CELLS[:2],
    plain_test("t", "assert x == 1, 'x is not one'", 8, hidden=SECRET),
    written("why", "Because."),
]


def packaged(teacher, expect=0):
    teacher.grade()
    teacher.said = teacher.run("package", "feedback", "hw", expect=expect)
    with zipfile.ZipFile(teacher.root / "dist/feedback-hw.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_canvas_gets_a_file_of_the_kind_that_each_student_uploaded(make_class):
    teacher = make_class(WITH_SECRET)
    files = {
        "ashone_LATE_101_900_my work.ipynb": teacher.work(a="x = 2\nprint('mine')", why="Since."),
        "ashone_LATE_101_901_helpers.py": b"",
        "birchtwo_102_902_all.zip": zipped({"hw.ipynb": teacher.work()}),
    }
    teacher.collect(files, roster=CANVAS)
    teacher.grade()
    teacher.mark("one", "why", 1.5, comment="Say more.")
    found = packaged(teacher)
    assert list(found) == ["ashone_101_900_feedback-hw.ipynb", "birchtwo_102_902_feedback.zip"]
    text = found["ashone_101_900_feedback-hw.ipynb"].decode()
    nbformat.validate(nbformat.reads(text, 4))
    assert all(part in text for part in ("1.5 / 10", "x is not one", "Say more.", "Since.", '"text": "mine"'))
    page = zipfile.ZipFile(io.BytesIO(found["birchtwo_102_902_feedback.zip"])).read("hw.html").decode()
    assert "8675309" not in text + page and "Because." not in text + page


def test_moodle_gets_a_folder_for_each_member_under_their_own_number(make_class):
    teacher = make_class(WITH_SECRET)
    roster = worksheet(ONE | {"group": "B"}, THREE | {"group": "B", "name": "Three de_Cedar"}, TWO)
    teacher.collect(["B_12_assignsubmission_file/hw.ipynb"], roster=roster)
    found = packaged(teacher)
    assert list(found) == [f"{who}_assignsubmission_file_/hw.html" for who in ("One Ash_11", "Three de Cedar_13")]
    assert not any(b"8675309" in page for page in found.values())


def test_other_work_gets_plain_folders_and_ungraded_work_is_named(make_class):
    teacher = make_class()
    teacher.collect(["s1.ipynb", "s2.ipynb"])
    assert "mercer grade hw" in teacher.run("package", "feedback", "hw", expect=2)
    assert list(packaged(teacher)) == ["s1/hw.html", "s2/hw.html"]
    submit(teacher.root, "s2", teacher.work(a="x = 3"))
    assert "pending: s2" in teacher.run("package", "feedback", "hw", expect=1)


def test_moodles_comments_are_filled_and_a_persons_stay(make_class):
    teacher = make_class(WITH_SECRET)
    teacher.collect(list(map(moodle_file, (ONE, TWO))), roster=worksheet(ONE, TWO))
    teacher.grade()

    def comments(*participants):
        (teacher.root / "roster.csv").write_text(worksheet(*participants))
        return [row["Feedback comments"] for row in teacher.export("--into", "roster.csv")]

    teacher.mark("one", "why", 1, comment="Is a<b?")
    first = "Total: 9 / 10<br>t: 8 / 8<br>why: 1 / 2. Is a&lt;b?"
    assert comments(ONE, TWO | {"said": "See me."}) == [first, "See me."]
    teacher.mark("one", "why", 2)
    assert comments(ONE | {"said": f"<p>{first}</p>"})[0].startswith("Total: 10 / 10")
    assert comments(ONE | {"said": f"{first} Well done."}) == [f"{first} Well done."]


def test_what_moodle_will_skip_is_named(make_class):
    teacher = make_class(WITH_SECRET)
    files = {moodle_file(who): teacher.work(why="Since." * (who is THREE)) for who in (ONE, TWO, THREE)}
    teacher.collect(files, roster=worksheet(ONE, TWO | {"open": "No"}, THREE | {"grade": "4.00"}))
    teacher.grade()
    teacher.mark("one", "why", 2, extra=1)
    said = teacher.run("export", "--into", "roster.csv", expect=1)
    for part in ("above the maximum: one@", "overridden in its gradebook: two@", "although it is pending: three@"):
        assert part in said


@pytest.mark.parametrize("titles", ["Identifier,Full name,Status,Grade,Scale", "ID,Name,Status,Bewertung,Skala"])
def test_a_scale_is_refused(make_class, titles):
    teacher = make_class()
    sheet = f'{titles},Grade can be changed,Last modified (grade)\nParticipant 11,One Ash,,,"Fail\nPass",Yes,-\n'
    teacher.collect([moodle_file(ONE)], roster=sheet)
    assert "graded on a scale" in teacher.run("export", "--into", "roster.csv", "--no-scale", expect=2)


def test_marks_and_comments_by_question(make_class):
    teacher = make_class(WITH_SECRET)
    teacher.collect(dict.fromkeys(["a.ipynb", "b.ipynb"], teacher.work(why="Since.")), roster="id\na\nb\nc\n")
    teacher.grade()
    teacher.mark("a", "why", 1, extra=0.5, comment="=1+1\nis two")
    columns = ("student_id", "question", "score", "max_score", "status", "comment")
    assert [tuple(row[key] for key in columns) for row in teacher.export("--by-question")] == [
        ("a", "t", "8", "8", "complete", ""),
        ("a", "why", "1.5", "2", "complete", "'=1+1\nis two"),
        ("b", "t", "8", "8", "complete", ""),
        ("b", "why", "", "2", "pending", ""),
        ("c", "t", "", "8", "missing", ""),
        ("c", "why", "", "2", "missing", ""),
    ]


def test_the_term_with_weights_and_a_dropped_score(make_class):
    teacher = make_class()
    for name, points in (("p2", 20), ("p3", 5), ("later", 1)):
        teacher.release([answer("a", "x = 1"), plain_test("t", "assert x == 1", points)], name, name)
    for student, answers in {"a": (1, 1, 0), "b": (0, 1, 0), "c": (1, 1)}.items():
        for name, x in zip(("hw", "p2", "p3"), answers, strict=False):
            submit(teacher.root, student, fill(load(teacher.root / f"release/{name}/{name}.ipynb"), a=f"x = {x}"), name)
    teacher.grade()

    def totals(config, *options):
        teacher.configure(config)
        assert teacher.grade().graded == 0
        return [row["total"] for row in teacher.export("--term", *options)]

    assert totals("") == ["30", "20", ""]
    assert [teacher.export("--term")[0][key] for key in ("hw", "p2", "p3", "max_total")] == ["10", "20", "0", "35"]
    weights = "c.Mercer.weights = {'hw': 1, 'p2': 1, 'p3': 2}\n"
    assert totals(weights, "--missing-zero") == ["50", "25", "50"]
    assert totals(weights + "c.Mercer.drop_lowest = 1", "--missing-zero") == ["100", "50", "100"]
    submit(teacher.root, "a", {}, "p3")
    assert next((row["total"], row["pending"]) for row in teacher.export("--term")) == ("", "p3")
    for config, cause in (("{'hw': 1}", "no weight for p2, p3"), ("{'hw1': 1}", "names 'hw1'")):
        teacher.configure(f"c.Mercer.weights = {config}")
        assert cause in teacher.run("export", "--term", expect=2)
