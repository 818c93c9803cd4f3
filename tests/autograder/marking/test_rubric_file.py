import pytest

from mercer.authoring.create import create_course
from mercer.authoring.release import release
from mercer.base.errors import MercerError
from mercer.base.installation import code_files
from mercer.course.config import load_course
from mercer.course.load import load_assignment
from mercer.gradebook.question_marks import Change
from mercer.gradebook.rubrics import Item
from mercer.marking.rubric_file import read_rubrics, rubric_path
from mercer.package.student import student_package
from support import ROOT

ITEM = 'version = 1\n[[why]]\nkey = "2"\npoints = -1\ncomment = "Déjà vu."\n'


@pytest.mark.parametrize("name", load_course(ROOT).assignments())
def test_each_bundled_written_question_has_a_rubric_within_its_points(name):
    course = load_course(ROOT)
    cells = (cell for master in load_assignment(course, name).masters for cell in master.cells)
    worth = {cell.grade_id: cell.points for cell in cells if cell.role in ("written", "task")}
    rubrics = read_rubrics(rubric_path(course, name))
    assert rubrics.keys() == worth.keys()
    assert [item for question, items in rubrics.items() for item in items if -item.points > worth[question]] == []


def test_rubrics_reach_a_new_course_and_no_student(tmp_path):
    course = create_course(tmp_path / "new", ["02_psd"])
    assert read_rubrics(rubric_path(course, "02_psd"))
    assert [name for name in {*student_package(course, ["02_psd"]), *code_files()} if name.endswith(".toml")] == []
    rubric_path(course, "02_psd").rename(course.folder("source", "02_psd") / "02_psd.rubric.toml")
    with pytest.raises(MercerError, match="goes to students, and holds sample answers, a rubric"):
        student_package(course, ["02_psd"])
    with pytest.raises(MercerError, match="would go to students"):
        release(course, "02_psd")
    assert list(course.folder("release", "02_psd").glob("*.toml")) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_read_as_editors_save_it(tmp_path, encoding):
    (path := tmp_path / "hw.rubric.toml").write_bytes(ITEM.replace('"2"', "2").replace("\n", "\r\n").encode(encoding))
    assert read_rubrics(path) == {"why": [Item("2", -1, "Déjà vu.")]}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (ITEM.replace("-1", "1"), "why: An item's points come off full marks"),
        (ITEM.replace("-1", "nan"), "0 or a negative number"),
        (ITEM.replace('"2"', '"u"'), "cannot be an item's key"),
        (ITEM.replace("comment", "coment"), "a key, points and a comment"),
        (ITEM.replace("[[why]]", "[why]"), r"under a line \[\[why\]\]"),
        (ITEM + ITEM.removeprefix("version = 1"), "the same key"),
        (ITEM.replace("= 1", "= 2"), "Upgrade Mercer"),
        (ITEM.removeprefix("version = 1"), "must start with"),
        (ITEM[:-3], "cannot be read"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, said):
    (path := tmp_path / "hw.rubric.toml").write_text(content, "utf-8")
    with pytest.raises(MercerError, match=said):
        read_rubrics(path)


def test_an_edit_of_the_file_moves_no_mark_until_it_is_taken(staff):
    ann, path = staff.marker(), staff.root / "source/hw.rubric.toml"
    ann.give("c", "2")
    path.write_text("half written")
    assert "cannot be read" in ann.session.overview("page")["html"]
    path.write_text(ITEM + ITEM.removeprefix("version = 1").replace("why", "typo"), "utf-8")
    [offered] = ann.state()["fileChanges"]
    assert staff.marks()["c"][0] == "1.5" and "a rubric for typo" in ann.session.notices()[0]
    ann.session.change_rubric("hw/why", [Change("2", Item(**offered["before"]), Item(**offered["after"]))])
    assert staff.marks()["c"][:2] == ("1", "Déjà vu.")
    ann.set_item("2", -0.25, "Changed on the page again.")
    assert ann.state()["fileChanges"] == []


def test_the_rubrics_that_grew_can_be_next_terms_file(staff):
    ann = staff.marker()
    ann.set_item("b", -0.25, 'Say "why":\n$\\gamma$ → 😀')
    (path := staff.root / "next.toml").write_text(staff.run("mark", "hw", "--rubrics"), "utf-8")
    assert read_rubrics(path) == {"why": list(ann.items().values())}
