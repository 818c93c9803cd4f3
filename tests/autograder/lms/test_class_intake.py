import os
from pathlib import Path

import pytest

from damage import spread
from support import submit
from teacher import CANVAS, ONE, moodle_file, worksheet


@pytest.mark.parametrize(
    ("downloads", "total"),
    [
        ([(0, 1), (1, 1), (0, 1)], "10"),  # told apart only by having been seen
        ([(1, 2), (0, 1)], "10"),
        ([(0, 1), (1, 2), (0, 3)], "0"),  # the student went back to their first answer
    ],
)
def test_an_older_download_never_replaces_newer_work(make_class, downloads, total):
    teacher = make_class()
    for x, day in downloads:
        teacher.collect({moodle_file(ONE): teacher.work(a=f"x = {x}")}, roster=worksheet(ONE), day=day)
    assert teacher.totals() == {"one": total}
    teacher.collect({moodle_file(ONE): teacher.work(a="x = 0")}, "--take-older", day=0)
    assert teacher.totals() == {"one": "0"}


def test_canvas_numbers_a_much_repeated_upload_with_a_uuid(make_class):
    teacher, uuid = make_class(), "0b5e7a52-6c1d-4f0e-9a44-3d2f8c1b7e90"
    names = (f"hw-{uuid}.ipynb", f"helpers-{uuid}.py", f"data-{uuid}.csv", "part-2.csv")
    teacher.collect([f"ashone_101_{900 + n}_{name}" for n, name in enumerate(names)])
    found = {path.name for path in (teacher.root / "submitted/101/hw").glob("[!.]*")}
    assert found == {"hw.ipynb", "helpers.py", "data.csv", "part-2.csv"}


@pytest.mark.parametrize("roster", [None, CANVAS + f'"Student, Test",999,,{"a1" * 20},S,,\n'])
def test_canvass_test_student_is_nobody(make_class, roster):
    teacher = make_class()
    teacher.collect(["ashone_101_900_hw.ipynb", "studenttest_999_901_hw.ipynb"], roster=roster)
    assert len(teacher.totals("--missing-zero")) == (3 if roster else 1)


def test_a_legacy_encoding_is_named_and_can_be_corrected(make_class):
    teacher = make_class()
    said = teacher.collect(["s1.ipynb"], roster="id;first_name;last_name\ns1;Имя;Фамилия\n".encode("cp1251"))
    assert "was read as cp1251, giving 'Имя Фамилия'" in said
    polish = "id;first_name;last_name\ns1;Łucja;Próbna-Żółć\n".encode("cp1250")
    assert "was read as" not in teacher.collect(["s1.ipynb"], "--encoding", "cp1250", roster=polish)
    assert teacher.sql("select first_name, last_name from student") == [("Łucja", "Próbna-Żółć")]
    assert "not an encoding" in teacher.collect(["s1.ipynb"], "--encoding", "polish", roster=polish, expect=2)


def forbid(monkeypatch, folder):
    """As a folder of mode 000 is to anyone but root, who may be running the tests."""

    def guarded(real, inside_only):
        def call(path=".", *args, **options):
            place = None if isinstance(path, int) else Path(path).absolute()
            if place and place.is_relative_to(folder) and not (inside_only and place == folder):
                raise PermissionError(13, "Permission denied", str(path))
            return real(path, *args, **options)

        return call

    for name in ("stat", "lstat", "scandir", "listdir"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name), inside_only="stat" in name))


def test_a_folder_that_cannot_be_read_is_not_graded_and_not_missing(make_class, monkeypatch):
    teacher = make_class()
    for student in ("s1", "s2"):
        submit(teacher.root, student, teacher.work())
    with monkeypatch.context() as patch:
        forbid(patch, teacher.root / "submitted/s2")
        assert teacher.totals("--missing-zero") == {"s1": "10", "s2": ""}
        assert "not-graded" in teacher.said
        teacher.run("report")
    assert teacher.totals() == {"s1": "10", "s2": "10"}


def test_work_that_cannot_be_collected_is_not_missing(make_class, monkeypatch, tmp_path):
    teacher = make_class()
    source = spread(tmp_path / "in", {"s1/hw.ipynb": teacher.work(), "s2/hw.ipynb": teacher.work()})
    with monkeypatch.context() as patch:
        forbid(patch, source / "s2")
        assert "from s2" in teacher.run("collect", "hw", source, expect=1)
    assert teacher.totals("--missing-zero") == {"s1": "10", "s2": ""}
    teacher.run("collect", "hw", source)
    assert teacher.totals() == {"s1": "10", "s2": "10"}


@pytest.mark.parametrize("folder", ["ML%20course", "Why kernels? #1 [a] {b}, c:d 'é'"])
def test_a_course_in_any_folder(make_class, folder):
    teacher = make_class(folder=folder)
    teacher.collect(["s1.ipynb"])
    assert teacher.totals() == {"s1": "10"}
    assert [path.name for path in teacher.root.parent.iterdir()] == [folder]


def test_the_report_shows_an_undecided_test_that_has_no_verdict(make_class):
    teacher = make_class()
    teacher.collect(["s1.ipynb"])
    teacher.grade()
    teacher.sql("update grade set auto_score = null, needs_manual_grade = 1")
    undecide = "json_set(record, '$.result.tests[0].status', 'undecided', '$.result.tests[0].score', null"
    teacher.sql(f"update mercer_result set record = {undecide}, '$.result.tests[0].message', 'Who knows?')")
    teacher.run("report")
    assert "Who knows?" in (teacher.root / "reports/hw/index.html").read_text()
