import shutil

import pytest

from mercer.authoring import new
from mercer.authoring.new import new_assignment
from mercer.base.errors import MercerError
from mercer.course.config import load_course
from mercer.gradebook.register import open_gradebook
from mercer.verify.run import verify_assignment
from support import ROOT, answer, judged_test, load, make_course, mercer, submit


def contents(root):
    records = ("gradebook.db", ".mercer.lock")
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file() and path.name not in records}


@pytest.mark.e2e
def test_an_empty_folder_becomes_a_course_that_verifies(tmp_path, engine):
    (root := tmp_path / "Linear algebra (2)").mkdir()
    (root / ".git").mkdir()
    course = new_assignment(root, "week-1")
    assert course.course_id == "Linear-algebra-2"
    assert course.option("Autograde", "sanitize_preprocessors", []) == ["mercer.plugin.Grade"]
    assert "gradebook.db" in (root / ".gitignore").read_text()
    assert load(root / "assignments/week-1/week-1.ipynb")["cells"][0]["source"].startswith("# week-1\n")
    findings = verify_assignment(engine, course, "week-1", jobs=1, mutate=False, progress=lambda *_: None)
    assert [problem for finding in findings for problem in finding.problems] == []
    assert findings[-1].trials == 10


def test_it_follows_an_existing_course_and_leaves_its_files_alone(tmp_path):
    config = "c.ClearHiddenTests.begin_test_delimeter = 'HIDE'\nc.ClearHiddenTests.end_test_delimeter = '\"SHOW\"'"
    make_course(tmp_path, answer("a", "a = 1"), judged_test("a-one", "assert a == 1"), config=config)
    before = contents(tmp_path)
    new_assignment(tmp_path, "পাঠ_২")
    assert before.items() < contents(tmp_path).items()
    assert load_course(tmp_path).assignments() == ["hw", "পাঠ_২"]
    assert "other dimensions" in (tmp_path / "source/পাঠ_২/পাঠ_২.ipynb").read_text("utf-8")
    assert "other dimensions" not in (tmp_path / "release/পাঠ_২/পাঠ_২.ipynb").read_text("utf-8")


def test_a_course_needs_no_configuration(tmp_path):
    (make_course(tmp_path, answer("a", "a = 1")) / "nbgrader_config.py").unlink()
    assert new_assignment(tmp_path, "second").assignments() == ["hw", "second"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "must start with"),
        ("-x", "must start with"),
        ("..", "holds '.'"),
        ("../up", "holds '.'"),
        ("a/b", "holds '/'"),
        ("week 1", "holds ' '"),
        ("a+b", r"holds '\+'"),
        ("hw*", r"holds '\*'"),
        ("hw.ipynb", "holds '.'"),
        ("hw\n", "holds"),
        ("hw\udcff", "holds"),
        ("я" * 51, "longer than 100 bytes"),
        ("Aux", "Windows"),
    ],
    ids=ascii,
)
def test_a_bad_name_is_refused_before_anything_is_written(tmp_path, name, cause):
    with pytest.raises(MercerError, match=cause):
        new_assignment(tmp_path, name)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("path", "name", "cause"),
    [
        ("source/hw/notes.txt", "hw", "already exists"),
        ("source/hw/notes.txt", "HW", "already exists"),
        ("release/old/old.ipynb", "old", "already exists"),
        ("source/old.answers.toml", "old", "already exists"),
        ("submitted/s001/old/old.ipynb", "old", "has submissions"),
        ("notes.txt", "feedback", "ignores"),
    ],
)
def test_a_taken_name_is_refused(tmp_path, path, name, cause):
    make_course(tmp_path, answer("a", "a = 1"))
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text("kept")
    before = contents(tmp_path)
    with pytest.raises(MercerError, match=cause):
        new_assignment(tmp_path, name)
    assert contents(tmp_path) == before


@pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")  # from nbgrader's add_submission
def test_marks_that_only_the_gradebook_holds_are_kept(tmp_path):
    course = new_assignment(tmp_path, "old")
    with open_gradebook(course) as gradebook:
        gradebook.add_student("s001")
        gradebook.add_submission("old", "s001")
    shutil.rmtree(tmp_path / "solutions")
    shutil.rmtree(tmp_path / "assignments")
    with pytest.raises(MercerError, match="has submissions"):
        new_assignment(tmp_path, "old")


def test_a_failed_release_leaves_the_name_free(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(new, "release", full_disk)
        new_assignment(tmp_path, "hw")
    assert new_assignment(tmp_path, "hw").assignments() == ["hw"]


def test_a_folder_of_other_things_does_not_become_a_course(tmp_path):
    submit(tmp_path, "s001", {})
    assert "neither a course" in mercer("new", "hw", cwd=tmp_path, expect=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["submitted"]


def test_the_template_shares_no_line_with_the_bundled_solutions():
    def solution_lines(path):
        cells = [cell["source"] for cell in load(path)["cells"] if "### BEGIN SOLUTION" in cell["source"]]
        return {line.strip() for source in cells for line in source.splitlines() if "SOLUTION" not in line}

    template = solution_lines(ROOT / "autograder/mercer/authoring/template/master.ipynb")
    bundled = {line for path in ROOT.glob("solutions/*/*.ipynb") for line in solution_lines(path)}
    assert template and bundled
    assert {line for line in template & bundled if not line.startswith(("#", '"""'))} == set()
