import shutil
from types import SimpleNamespace

import pytest

from damage import as_bytes, spread, zipped
from instructor import command, gradebook
from mercer.intake import limits
from mercer.intake.archives import Entry
from mercer.lms.people import Directory
from mercer.lms.source import sort_out
from support import fill

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,hw (5)
    Points Possible,,,,,33.00
"Test, One",101,9001,s001,A,
"试, 二",102,9002,s002,A,
"Test, Three",103,9003,s003,A,
"""
MOODLE = """Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission),Last modified (grade)
Participant 71,Same Name,s001@example.edu,Submitted for grading,,33.00,"Monday, 1 April 2030, 11:00 AM",-
Participant 72,Same Name,s002@example.edu,Submitted for grading - 1 day 2 hours late,,33.00,"Tuesday, 2 April 2030, 2:00 PM",-
Participant 73,Тест Три,s003@example.edu,No submission,,33.00,-,-
"""  # noqa: E501


@pytest.fixture
def collect(root):
    def collect(files, *options, roster=None, expect=0, as_zip=True):
        source = root.parent / ("download.zip" if as_zip else "download")
        source.write_bytes(zipped(files)) if as_zip else spread(source, files)
        if roster:
            options += ("--roster", spread(root.parent, {"roster.csv": roster.encode()}) / "roster.csv")
        return command(root, "collect", "hw", source, *options, expect=expect)

    return collect


def held(root, folder="submitted"):
    files = (path for path in (root / folder).rglob("*") if path.is_file() and path.name != ".collected.json")
    return {path.relative_to(root / folder).as_posix(): path.read_bytes() for path in files}


def test_a_canvas_download(collect, root, solved):
    files = {
        "testone_101_5001_hw.ipynb": fill(solved, count=""),
        "testone_101_5007_hw-1.ipynb": solved,
        "testone_101_5008_util-1.py": b"1",
        "testone_101_5009_timestamp.txt": b"2000-01-01",
        "试二_LATE_102_5002_作业 (1).zip": zipped({"work/Untitled.ipynb": solved, "work/a.csv": b"2"}),
        "stranger_999_5003_hw.ipynb": solved,
        "notes.txt": b"",
        "__MACOSX/._testone_101_5001_hw.ipynb": b"",
    }
    said = collect(files, "--due", "2030-04-01 12:00", roster=CANVAS, expect=1)
    assert held(root) == {
        "s001/hw/hw.ipynb": as_bytes(solved),
        "s001/hw/util.py": b"1",
        "s002/hw/hw.ipynb": as_bytes(solved),
        "s002/hw/a.csv": b"2",
        "s002/hw/timestamp.txt": b"2030-04-01 12:00:01.000000 UTC",
    }
    for line in ("Late (1): s002", "Missing (1): s003 (Three Test)", "Not placed (2)", "stranger_999", "notes.txt"):
        assert line in said
    with gradebook(root) as book:
        assert [(each.id, each.lms_user_id) for each in book.students if each.last_name == "试"] == [("s002", "102")]


@pytest.mark.parametrize(
    "form", ["{}_assignsubmission_file/{}", "{}_assignsubmission_file_/{}", "{}_assignsubmission_file_{}"]
)
def test_a_moodle_download_tells_namesakes_apart_and_reads_lateness(collect, root, solved, form):
    files = {form.format(f"Same Name_{n}", "hw.ipynb"): fill(solved, count=str(n)) for n in (71, 72)}
    said = collect(files, "--due", "2030-04-01 12:00", roster=MOODLE)
    assert held(root) == {
        "s001/hw/hw.ipynb": as_bytes(fill(solved, count="71")),
        "s002/hw/hw.ipynb": as_bytes(fill(solved, count="72")),
        "s002/hw/timestamp.txt": b"2030-04-02 14:00:00.000000 UTC",
    }
    assert "Missing (1): s003 (Тест Три)" in said


def test_moodles_times_are_used_once_their_zone_is_given(collect, root, solved):
    collect({"Same Name_71_assignsubmission_file/hw.ipynb": solved}, "--timezone", "Asia/Tokyo", roster=MOODLE)
    assert held(root)["s001/hw/timestamp.txt"].startswith(b"2030-04-01 02:00:00")


def test_a_participant_id_is_not_taken_for_a_user_id(collect, root, solved):
    roster = "id,name,lms_user_id\n71,Other Test,71\ns002,Zoë Test,5\ns003,Same Name,6\ns004,Same Name,7\n"
    files = {f"{name}_assignsubmission_file/hw.ipynb": solved for name in ("Zoe Test_71", "Same Name_72")}
    assert "could be from s003 (Same Name) or s004" in collect(files, roster=roster, expect=1)
    assert list(held(root)) == ["s002/hw/hw.ipynb"]


def test_without_a_roster_ids_come_from_the_names_and_stay_the_same_later(collect, root, solved):
    collect({"testone_101_1_hw.ipynb": solved})
    collect({"testone_101_2_hw-1.ipynb": fill(solved, count="")}, roster=CANVAS)
    assert list(held(root)) == ["101/hw/hw.ipynb"]


@pytest.mark.parametrize("as_zip", [True, False])
@pytest.mark.parametrize(
    "form", ["{}/hw.ipynb", "class/{}/hw/hw.ipynb", "{}.ipynb", "week 1/hw_{}.ipynb", "{}/a/my.ipynb"]
)
def test_plain_folders(collect, root, solved, form, as_zip):
    collect({form.format(student): solved for student in ("s001", "s002")}, as_zip=as_zip)
    assert sorted(held(root)) == ["s001/hw/hw.ipynb", "s002/hw/hw.ipynb"]


def test_a_students_numbered_files_are_not_taken_for_canvas(collect, root, solved):
    collect({"s001/hw.ipynb": solved, "s001/run_1_2_a.csv": b"", "s001/run_1_3_a.csv": b""})
    assert len(held(root)) == 3


def test_numbers_in_an_assignments_name_are_not_taken_for_canvas():
    [delivery], _ = sort_out([Entry("1234_02_psd.ipynb", 0, bytes)], Directory([]), ["02_psd"])
    assert (delivery.sender.ids, delivery.lms.name) == (("1234",), "folders")


def test_other_assignments_in_the_folder_are_left_alone(collect, root, solved):
    spread(root, {"source/later/later.ipynb": solved})
    collect({"a/hw/hw.ipynb": solved, "a/later/later.ipynb": b"", "b/later/later.ipynb": b""})
    assert list(held(root)) == ["a/hw/hw.ipynb"]


def test_a_download_inside_another_zip(collect, root, solved):
    collect({"submissions.zip": zipped({"testone_101_1_hw.ipynb": solved})}, roster=CANVAS)
    assert list(held(root)) == ["s001/hw/hw.ipynb"]


def test_collecting_again_keeps_repairs_and_earlier_work(collect, root, solved):
    first = {"testone_101_1_hw.ipynb": b"{broken"}
    collect(first, roster=CANVAS)
    spread(root, {"submitted/s001/hw/hw.ipynb": b"mended by hand"})
    assert "1 unchanged" in collect(first)
    assert "Resubmitted" in collect({"testone_101_2_hw-1.ipynb": solved})
    assert "Older than" in collect(first)
    assert held(root) == {"s001/hw/hw.ipynb": as_bytes(solved)}
    assert held(root, "superseded") == {"s001/hw/1/hw.ipynb": b"mended by hand"}


def test_no_name_in_an_archive_leads_outside_the_students_folder(collect, root, solved):
    names = ("../../../out", "/out2", "..\\..\\out3", "C:/out4", "x" * 300)
    inner = zipped({"hw.ipynb": solved} | dict.fromkeys(names, b"1"))
    before = set(root.parent.rglob("*"))
    collect({"../.._7_assignsubmission_file/../../w.zip": inner})
    made = {path for path in set(root.parent.rglob("*")) - before if path.is_file()} - {root.parent / "download.zip"}
    assert len(made) >= 6
    assert all(path.is_relative_to(root / "submitted/7/hw") for path in made if path.name != ".mercer.lock")


def test_an_oversized_submission_is_listed_and_the_others_are_taken(collect, root, solved, monkeypatch):
    monkeypatch.setattr(limits, "SUBMISSION_BYTES", limits.MB)
    big = bytes(2 * limits.MB)
    files = {"a/hw.ipynb": solved, "b/hw.ipynb": big, "c/w.zip": zipped({"hw.ipynb": big})}
    assert "from b: The submission is 2 MB" in collect(files, expect=1)
    assert sorted(held(root)) == ["a/hw/hw.ipynb", "c/hw/w.zip"]


def test_a_nearly_full_disk_stops_it(collect, root, solved, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    assert "disk is nearly full" in collect({"a/hw.ipynb": solved}, expect=2)
    assert held(root) == {}


def test_wrong_use_names_the_cause(root):
    spread(root, {"cut.zip": zipped({"a": b"1"})[:-9], "submitted/a/hw/hw.ipynb": b""})
    for source, cause in (("cut.zip", "whole ZIP"), ("absent", "no file or folder"), ("submitted", "course's own")):
        assert cause in command(root, "collect", "hw", source, expect=2)
