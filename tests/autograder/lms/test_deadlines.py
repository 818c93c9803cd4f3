import tarfile
from datetime import timedelta

import pytest

from instructor import LATE_IS_ZERO, command, gradebook, rows
from support import ROOT, answer, notebook, plain_test, save, submit
from teacher import CANVAS, DUE, ONE, TWO, moodle_file, worksheet

pytestmark = pytest.mark.e2e

PER_DAY = "c.Mercer.late_percent_per_day = 10\n"
LATE, ON_TIME = ["ashone_LATE_101_900_hw.ipynb"], ["ashone_101_900_hw.ipynb"]
EXTENSION = " - Extension granted until: Friday, 8 February 2030, 11:59 PM"


def test_a_date_is_printed_as_it_was_understood(make_class):
    teacher = make_class(config="c.Mercer.timezone = 'America/New_York'")
    assert teacher.run("due", "hw") == "hw has no due date.\n"
    said = "hw is due Thu 2030-01-31 17:00 -0500 (Thu 2030-01-31 22:00 UTC).\n"
    assert teacher.run("due", "hw", "2030-01-31 5pm") == teacher.run("due", "hw") == said
    assert "two ways" in teacher.run("due", "hw", "02/03/2030", expect=2)
    assert "has not handed in" in teacher.run("due", "hw", "--student", "s1", "--handed-in", DUE, expect=2)
    assert teacher.run("due", "hw", "--clear") == "hw has no due date.\n"


@pytest.mark.parametrize("typed", ["s1", "first@example.edu"])
def test_an_extension_holds_from_before_the_student_is_known_until_it_is_cleared(make_class, typed):
    teacher = make_class()
    assert "not in the gradebook yet" in teacher.run("due", "hw", "2030-02-08 23:59", "--student", typed)
    teacher.run("due", "hw", DUE)
    roster = "id,email,timestamp\ns1,first@example.edu,2030-02-04 10:00\ns2,,2030-02-04 10:00\n"
    assert "Late (1): s2" in teacher.collect(["s1.ipynb", "s2.ipynb"], roster=roster)
    assert teacher.totals() == {"s1": "10", "s2": "0"}
    teacher.run("due", "hw", "2030-01-21 23:59")
    with gradebook(teacher.root) as book:
        assert book.find_submission("hw", "s1").extension == timedelta(days=18)
    teacher.run("due", "hw", "--student", "s1", "--clear")
    assert teacher.totals(grade=False) == {"s1": "0", "s2": "0"}


def test_an_extension_never_costs_a_student_the_classs_later_date(make_class):
    teacher = make_class()
    submit(teacher.root, "s1", teacher.work(), timestamp="2030-02-04 10:00")
    for date in ([DUE], ["2030-02-02", "--student", "s1"], ["2030-02-05"]):
        teacher.run("due", "hw", *date)
    assert teacher.totals() == {"s1": "10"}
    teacher.run("due", "hw", "2030-02-03", "--student", "s1")
    assert teacher.totals() == {"s1": "0"}


def test_a_deleted_timestamp_takes_its_penalty_along(make_class):
    teacher = make_class()
    teacher.run("due", "hw", DUE)
    folder = submit(teacher.root, "s1", teacher.work(), timestamp="2030-02-04 10:00").parent
    assert teacher.totals() == {"s1": "0"}
    (folder / "timestamp.txt").unlink()
    assert teacher.totals() == {"s1": "10"}


def test_so_much_a_day_with_grace_and_a_cap_and_no_regrade(make_class):
    teacher = make_class(config="")
    times = {"a": "02-01 00:14", "b": "02-01 00:15", "c": "02-01 23:59", "d": "02-02 00:00", "e": "03-01 00:00"}
    for student, time in times.items():
        submit(teacher.root, student, teacher.work(), timestamp=f"2030-{time}")
    teacher.run("due", "hw", DUE)
    assert set(teacher.totals().values()) == {"10"}
    teacher.configure(PER_DAY + "c.Mercer.late_grace_minutes = 15\nc.Mercer.late_cap_percent = 35")
    assert teacher.grade().graded == 0
    assert teacher.totals() == {"a": "10", "b": "9", "c": "9", "d": "8", "e": "6.5"}
    teacher.configure(PER_DAY + LATE_IS_ZERO)
    assert "two late policies" in teacher.run("export", expect=2)


def test_a_days_penalty_is_of_the_whole_assignment(make_class):
    teacher = make_class(config=PER_DAY)
    save(teacher.root / "source/hw/more.ipynb", notebook(answer("b", "y = 1"), plain_test("u", "assert y", 10)))
    teacher.run("release")
    submit(teacher.root, "s1", teacher.work(), timestamp="2030-02-01 10:00")
    teacher.run("due", "hw", DUE)
    assert teacher.totals() == {"s1": "8"}


@pytest.mark.parametrize(
    "config",
    ["late_percent_per_day = 110", "drop_lowest = 0.5", "weights = [1]", "late_cap_percent = 5", "late_per_day = 1"],
)
def test_a_faulty_setting_is_named(make_class, config):
    teacher = make_class()
    teacher.configure(f"c.Mercer.{config}")
    assert f"c.Mercer.{config.split()[0]} " in teacher.run("due", "hw", expect=2)


def test_a_withdrawn_flag_lifts_the_penalty_and_the_old_download_does_not_restore_it(make_class):
    teacher = make_class()
    for files, day, total in ((LATE, 1, "0"), (ON_TIME, 1, "10"), (LATE, 1, "10"), (LATE, 2, "0"), (ON_TIME, 1, "0")):
        teacher.collect(files, "--due", DUE, day=day)
        assert teacher.totals() == {"101": total}


def test_a_flag_counts_from_the_first_due_date(make_class):
    teacher = make_class()
    teacher.collect(LATE)
    assert teacher.totals() == {"101": "10"}
    assert "no penalty for want of a due date" in teacher.said
    for date, total in ((DUE, "0"), ("2030-02-01 00:30", ""), ("2030-01-30", "0")):
        teacher.run("due", "hw", date)
        assert teacher.totals(grade=False) == {"101": total}


@pytest.mark.parametrize("supplied", ["by command", "by roster", "in timestamp.txt"])
def test_an_unknown_delay_that_matters_holds_the_total_until_it_is_supplied(make_class, supplied):
    teacher = make_class(config=PER_DAY)
    files = dict.fromkeys(LATE, teacher.work()) | {"birchtwo_LATE_102_901_hw.ipynb": teacher.work(a="x = 0")}
    teacher.collect(files, "--due", DUE, roster=CANVAS)
    assert teacher.totals() == {"one": "", "two": "0", "three": ""}
    assert "--handed-in TIME" in teacher.said
    teacher.run("report")
    assert "late by an unknown amount" in (teacher.root / "reports/hw/index.html").read_text()
    if supplied == "by command":
        teacher.run("due", "hw", "--student", "101", "--handed-in", "2030-02-03 10:00")
    elif supplied == "by roster":
        teacher.collect(LATE, roster="id,lms_user_id,timestamp\none,101,2030-02-03 10:00\n")
    else:
        (teacher.root / "submitted/one/hw/timestamp.txt").write_text("2030-02-03 10:00")
    teacher.collect(files, day=2)
    assert teacher.totals()["one"] == "7"
    teacher.collect({"ashone_LATE_101_950_hw-1.ipynb": teacher.work(a="x = 2 - 1")}, day=3)
    assert teacher.totals()["one"] == ""


def test_a_flag_that_the_first_release_stored_is_no_time_either(tmp_path):
    with tarfile.open(ROOT / "tests/released/0.1.0/course.tar.xz") as tar:
        tar.extractall(tmp_path, filter="data")
    command(root := tmp_path / "course", "due", "hw", "2030-02-01 00:30")
    command(root, "export", expect=1)
    assert [row["score"] for row in rows(root / "grades.csv")][:4] == ["10.5", "2.5", "", "9"]


@pytest.mark.parametrize("zone", [(), ("--timezone", "Europe/Berlin")])
def test_moodles_extensions_delays_and_drafts(make_class, zone):
    teacher = make_class(config=PER_DAY)
    one = ONE | {"status": "Draft (not submitted)" + EXTENSION, "time": "Monday, 4 February 2030, 10:00 AM"}
    two = TWO | {
        "status": f"Submitted for grading - 1 day late{EXTENSION}",
        "time": "Sunday, 10 February 2030, 12:20 AM",
    }
    files = [moodle_file(one), moodle_file(two)]
    said = teacher.collect(files, "--due", DUE, *zone, roster=worksheet(one, two))
    assert "never submitted, and is graded all the same (1): one" in said
    assert teacher.totals() == {"one": "10", "two": "8"}
    teacher.collect(files, day=2)
    assert teacher.totals() == {"one": "10", "two": "8"}
    assert [row["draft"] for row in teacher.export()] == ["yes", "no"]


def test_an_extension_that_moodle_grants_later_lifts_the_penalty_and_outlives_the_old_worksheet(make_class):
    teacher = make_class()
    for status, total in (("3 days 10 hours late", "0"), (EXTENSION, "10"), ("3 days 10 hours late", "10")):
        roster = worksheet(ONE | {"status": f"Submitted for grading - {status}"})
        said = teacher.collect([moodle_file(ONE)], "--due", DUE, roster=roster)
        assert teacher.totals() == {"one": total}
    assert "one keeps the extension" in said
    teacher.run("due", "hw", "--student", "one", "--clear")
    assert teacher.totals() == {"one": "0"}


def test_what_replaces_late_work_is_late_too(make_class):
    teacher = make_class()
    teacher.collect(["s1.ipynb"], "--due", DUE, roster="id,timestamp\ns1,2030-02-04 10:00\n")
    teacher.grade()
    teacher.collect({"s1.ipynb": teacher.work(a="x = 2 - 1")}, day=2)
    teacher.run("due", "hw", "2030-02-03")
    assert teacher.totals() == {"s1": "0"}


def test_a_late_resubmission_does_not_get_the_first_uploads_time_from_an_old_roster(make_class):
    teacher, roster = make_class(), "id,lms_user_id,timestamp\none,101,2030-01-30 10:00\n"
    teacher.collect(ON_TIME, "--due", DUE, roster=roster)
    for _ in range(2):
        teacher.collect(["ashone_LATE_101_950_hw-1.ipynb"], roster=roster)
        assert teacher.totals() == {"one": "0"}
