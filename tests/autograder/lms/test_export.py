import shutil

import pytest

from damage import solve, spread, zipped
from instructor import command, mark, rows
from support import fill, mercer

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (4),Week 1: hw (5),hw2 (6),Current Score
    Points Possible,,,,,5.00,33.00,10.00,(read only)
"=Test, Marked",101,0091,marked,A,4.50,,,90
"Test, Unmarked",102,0092,unmarked,A,,12.00,,
"Test, Late",103,0093,late,A,,,,
"Test, Broken",104,0094,broken,A,,,,
"Test, Absent",105,0095,absent,A,,,,
"Test, Excused",106,0096,excused,A,,EX,,
"""


@pytest.fixture(scope="module")
def graded(template, tmp_path_factory):
    root = shutil.copytree(template[0], tmp_path_factory.mktemp("graded") / "course")
    solved = solve(template[1], ["count"])[0]
    silent = fill(solved, why="YOUR ANSWER HERE")
    files = {"marked_101": solved, "unmarked_102": solved, "late_LATE_103": silent, "excused_106": silent}
    files["broken_104"] = b'{"cells": ['
    spread(
        root, {"in.zip": zipped({f"test{n}_1_hw.ipynb": c for n, c in files.items()}), "canvas.csv": CANVAS.encode()}
    )
    command(root, "collect", "hw", "in.zip", "--roster", "canvas.csv", "--due", "2030-04-01 12:00")
    mercer("grade", "--jobs", 1, cwd=root, expect=1)
    mark(root, "marked", "why", 1.5, extra=1)
    return root


@pytest.fixture
def root(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "course")


def totals(root, *options, expect=1):
    said = command(root, "export", *options, expect=expect)
    return {row["student_id"]: row["score"] for row in rows(root / "grades.csv")}, said


def filled(root, text, *options, expect=1, delimiter=","):
    said = command(spread(root, {"lms.csv": text.encode()}), "export", "--into", "lms.csv", *options, expect=expect)
    assert (root / "lms.csv").read_bytes() == text.encode()
    return rows(root / "lms-filled.csv", delimiter) if expect < 2 else said


def test_pending_totals_stay_blank_and_are_listed(root):
    found, said = totals(root)
    assert found == {"marked": "25.5", "unmarked": "", "late": "0", "broken": "", "absent": "", "excused": "23"}
    assert "unmarked why: unmarked" in said
    assert "cut short" in said
    by_id = {row["student_id"]: row for row in rows(root / "grades.csv")}
    assert [by_id["late"][key] for key in ("late", "raw_score", "late_submission_penalty")] == ["yes", "23", "23"]
    assert by_id["marked"]["last_name"] == "'=Test"


def test_partial_totals_and_zeros_are_written_on_request(root):
    found, _ = totals(root, "--partial", "--missing-zero", expect=0)
    assert (found["unmarked"], found["absent"]) == ("23", "0")


def test_a_submission_that_changed_since_grading_has_no_total(root):
    spread(root, {"submitted/marked/hw/hw.ipynb": b"{}", "submitted/new/hw/hw.ipynb": b"{}"})
    found, said = totals(root)
    assert (found["marked"], found["new"]) == ("", "")
    assert "changed since `mercer grade`: marked, new" in said


def test_canvas_gets_only_the_cells_that_are_ours_to_change(root):
    """Its importer would take the quiz's column, or the absent student's blank, as a change."""
    found = filled(root, CANVAS + '"Student, Test",107,,0123456789abcdef0123456789abcdef01234567,A,,,,\n')
    assert list(found[0]) == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Week 1: hw (5)"]
    grades = [(row["ID"], row["Week 1: hw (5)"]) for row in found]
    assert grades == [("", "33.00"), ("101", "25.5"), ("102", ""), ("103", "0"), ("104", ""), ("106", "EX")]
    assert list(found[1].values()) == ["'=Test, Marked", "101", "0091", "marked", "A", "25.5"]
    assert filled(root, CANVAS, "--missing-zero")[5]["Week 1: hw (5)"] == "0"


def test_another_maximum_is_never_converted_or_ignored_silently(root):
    text = CANVAS.replace("33.00", "66.00")
    assert "out of 33, but" in filled(root, text, expect=2)
    assert filled(root, text, "--scale")[1]["Week 1: hw (5)"] == "51"
    assert filled(root, text, "--no-scale")[1]["Week 1: hw (5)"] == "25.5"


def test_an_unreadable_maximum_is_not_taken_to_be_ours(root):
    assert "no readable maximum" in filled(root, CANVAS.replace("33.00", "#REF!"), expect=2)


def test_a_column_is_never_guessed(root):
    assert "Choose with --column" in filled(root, CANVAS.replace("Quiz", "Redo hw"), expect=2)
    text = CANVAS.replace("Week 1: hw", "Norms")
    assert "'Norms (5)'" in filled(root, text, expect=2)
    assert filled(root, text, "--column", "norms")[1]["Norms (5)"] == "25.5"


def test_the_column_of_an_assignment_with_a_longer_name_is_not_taken(root):
    shutil.copytree(root / "source/hw", root / "source/hw_2")
    text = CANVAS.replace("Week 1: hw", "Week 2: HW 2")
    assert "no column of its own for hw" in filled(root, text, "hw", expect=2)
    assert filled(root, "id,hw 2\nmarked,7\n", "hw") == [{"id": "marked", "hw 2": "7", "hw": "25.5"}]


def test_a_european_file_keeps_its_decimal_comma(root):
    text = "Student;ID;Section;hw (5)\nPoints Possible;;;33,00\nTest, Marked;101;A;\n"
    assert filled(root, text, delimiter=";")[1]["hw (5)"] == "25,5"


def test_a_student_with_no_row_is_named(root):
    spread(root, {"lms.csv": b"username,name\nmarked,A\n"})
    assert "belongs to broken" in command(root, "export", "--into", "lms.csv", "--partial", expect=1)
    assert rows(root / "lms-filled.csv") == [{"username": "marked", "name": "A", "hw": "25.5"}]


def test_moodle_from_download_to_worksheet(template, tmp_path):
    root = shutil.copytree(template[0], tmp_path / "course")
    work = [fill(solve(template[1], wrong)[0], why="YOUR ANSWER HERE") for wrong in ([], ["count"])]
    files = {f"Same Name_{n}_assignsubmission_file/hw.ipynb": each for n, each in zip((71, 72), work, strict=True)}
    command(spread(root, {"in.zip": zipped(files)}), "collect", "hw", "in.zip")
    mercer("grade", "--jobs", 1, cwd=root)
    header = "Identifier,Full name,Status,Grade,Maximum grade,Online text,Last modified (grade),Feedback comments\n"
    sheet = header + "".join(f"Participant {n},Same Name,Submitted,,33.00,=1+1,-,- good\n" for n in (72, 71))
    found = filled(root, sheet, expect=0)
    assert [(row["Grade"], row["Online text"], row["Feedback comments"]) for row in found] == [
        ("23", "'=1+1", "- good"),
        ("31", "'=1+1", "- good"),
    ]
    assert "another assignment's worksheet" in filled(root, sheet.replace("Participant 7", "Participant 8"), expect=2)
