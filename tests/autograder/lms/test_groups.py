import pytest

from support import written
from teacher import CANVAS, CELLS, DUE, ONE, THREE, TWO, moodle_file, worksheet

pytestmark = pytest.mark.e2e

TEAMS = worksheet(
    ONE | {"group": "Team B"}, THREE | {"group": "Team B"}, TWO | {"group": "Team A", "status": "No submission"}
)
TEAM_B = "Team B_12_assignsubmission_file/hw.ipynb"
ROSTER = "id,name,lms_user_id,group\none,One Ash,101,Red\ntwo,Two Birch,102,\nthree,Three Cedar,103,red\n"


def test_a_groups_work_is_graded_once_marked_once_and_credited_to_all(make_class):
    teacher = make_class([*CELLS, written("why", "Because.", 5)])
    said = teacher.collect({TEAM_B: teacher.work(why="Since.")}, roster=TEAMS)
    assert "Team B (one, three; under one)" in said and "Missing (1): two" in said
    assert teacher.grade().graded == 1
    teacher.mark("one", "why", 4, comment="Nearly.")
    teacher.collect({TEAM_B: teacher.work(why="Since.")}, day=2)
    assert teacher.totals("--missing-zero") == {"one": "14", "three": "14", "two": "0"}
    assert [row["Grade"] for row in teacher.export("--into", "roster.csv", "--no-scale")] == ["14", "14", ""]
    teacher.run("report")
    assert "Nearly." in (teacher.root / "feedback/three/hw/hw.html").read_text()


@pytest.mark.parametrize(
    "files",
    [
        ["three.ipynb"],
        ["one.ipynb", "three.ipynb"],
        ["Red/hw.ipynb"],
        ["red_103_900_hw.ipynb"],
        ["team_2_103_900_hw.ipynb"],
        ["cedarthree_103_900_hw.ipynb"],
        ["Red_7_assignsubmission_file/hw.ipynb"],
    ],
)
def test_a_rosters_group_column(make_class, files):
    teacher = make_class()
    teacher.collect(files, roster=ROSTER)
    assert teacher.totals("--missing-zero") == {"one": "10", "two": "0", "three": "10"}


@pytest.mark.parametrize("folders", [["Default group"], ["Default group-One Ash_11", "Default group-Two Birch_12"]])
def test_moodles_other_names_for_group_work(make_class, folders):
    teacher = make_class()
    roster = worksheet(*(each | {"group": "Default group"} for each in (ONE, TWO)))
    teacher.collect([f"{folder}_assignsubmission_file/hw.ipynb" for folder in folders], roster=roster)
    assert (teacher.grade().graded, teacher.totals()) == (1, {"one": "10", "two": "10"})


def test_one_members_extension_is_the_groups(make_class):
    teacher = make_class()
    teacher.collect(["one.ipynb"], "--due", DUE, roster="id,group,timestamp\none,A,2030-02-04 10:00\ntwo,A,\n")
    assert teacher.totals() == {"one": "0", "two": "0"}
    teacher.run("due", "hw", "2030-02-05", "--student", "two")
    assert teacher.totals() == {"one": "10", "two": "10"}


@pytest.mark.parametrize(
    ("name", "roster"),
    [
        (TEAM_B, worksheet(ONE, TWO, THREE)),
        ("Falcons_12_assignsubmission_file/hw.ipynb", worksheet(ONE, TWO, THREE)),
        (moodle_file(ONE | {"n": 12}), worksheet(ONE, TWO, THREE)),
        ("birchtwo_101_900_hw.ipynb", CANVAS),
        ("red_102_900_hw.ipynb", ROSTER),
    ],
)
def test_a_file_whose_name_and_number_disagree_is_nobodys(make_class, name, roster):
    teacher = make_class()
    assert "Not placed (1)" in teacher.collect([name], roster=roster, expect=1)
    assert not (teacher.root / "submitted").exists()


@pytest.mark.parametrize("name", ["group1", "kernelpanic", "team_1", "ashandbirch"])
def test_nobody_is_missing_while_a_groups_members_are_unknown(make_class, name):
    teacher = make_class()
    files = [f"{name}_101_900_hw.ipynb"]
    assert "nobody gets a 0" in teacher.collect(files, roster=CANVAS)
    assert "nobody gets a 0" in teacher.collect(files)
    assert teacher.totals("--missing-zero", "--partial") == {"one": "10", "two": "", "three": ""}
    assert [row["total"] for row in teacher.export("--term", "--missing-zero")] == ["10", "", ""]
    teacher.collect(files, roster=ROSTER)
    assert teacher.totals("--missing-zero") == {"one": "10", "two": "0", "three": "10"}
    teacher.collect(files, "--no-groups")
    assert teacher.totals("--missing-zero") == {"one": "10", "two": "0", "three": "0"}


def test_a_group_that_hands_in_later_is_remembered_and_its_extension_waited_for(make_class):
    teacher = make_class()
    teacher.collect(["two.ipynb"], roster=ROSTER)
    assert teacher.totals("--missing-zero") == {"one": "0", "two": "10", "three": "0"}
    for until, total in (("2001-01-01", "0"), ("2999-01-01", "")):
        teacher.run("due", "hw", until, "--student", "one")
        assert teacher.totals("--missing-zero") == {"one": total, "two": "10", "three": total}
    teacher.collect(["three.ipynb"])
    assert teacher.totals("--missing-zero") == {"one": "10", "two": "10", "three": "10"}


def test_a_shared_surname_does_not_make_a_groups_number_a_students(make_class):
    teacher = make_class()
    teacher.collect([moodle_file(TWO)])
    assert "its name is not" in teacher.collect(["Birch Gang_12_assignsubmission_file/hw.ipynb"], expect=1)


def test_last_weeks_worksheet_does_not_bring_last_weeks_groups(make_class):
    teacher = make_class()
    teacher.collect([moodle_file(ONE | {"n": 51})], roster=TEAMS)
    assert teacher.totals() == {"one": "10", "two": "", "three": ""}


def test_a_groups_number_is_not_taken_for_a_students_id(make_class):
    teacher = make_class()
    assert "who is not in 2" in teacher.collect(["2/hw.ipynb"], roster="id,group\n1,2\n2,1\n3,2.0\n", expect=1)


def test_tutorial_groups_give_nobody_anothers_mark(make_class):
    teacher = make_class()
    roster = "id,group\na,Mon\nb,Mon\nc,Mon\nd,Tue\ne,Tue\n"
    files = {"a.ipynb": teacher.work(), "b.ipynb": teacher.work(a="x = 0"), "d.ipynb": teacher.work()}
    assert "--no-groups" in teacher.collect(files, roster=roster, expect=1)
    assert teacher.totals("--missing-zero") == {"a": "10", "b": "0", "c": "", "d": "10", "e": ""}
    teacher.collect(files, "--no-groups", roster=roster)
    assert teacher.totals("--missing-zero") == {"a": "10", "b": "0", "c": "0", "d": "10", "e": "0"}


def test_a_member_who_changes_group_takes_no_mark_along(make_class):
    teacher = make_class()
    files = {"A/hw.ipynb": teacher.work(), "B/hw.ipynb": teacher.work(a="x = 0")}
    teacher.collect(files, roster="id,group\np,A\nq,A\nr,A\ns,B\n")
    assert teacher.totals() == {"p": "10", "q": "10", "r": "10", "s": "0"}
    teacher.collect(files, roster="id,group\np,A\nq,A\nr,B\ns,B\n")
    assert teacher.totals() == {"p": "10", "q": "10", "r": "0", "s": "0"}
    teacher.collect(files, roster="id,group\np,\nq,A\nr,B\ns,B\n")
    assert teacher.totals() == {"p": "", "q": "10", "r": "0", "s": "0"}
