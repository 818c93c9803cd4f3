import functools
import shutil

import pytest

from mercer.base.errors import MercerError
from mercer.base.settings import Settings
from mercer.course.config import load_course
from mercer.grading.submission import grade_submission
from mercer.runs.single import Catalogue, catalogue_around, grade_work
from support import answer, fill, load, notebook, plain_test, save, text


@pytest.fixture
def marks(engine, course):
    def marks(path, name=None):
        work = Catalogue(load_course(course)).locate(path, name)
        marks.result = grade_work(functools.partial(grade_submission, engine, Settings()), work)
        return [test.score for test in marks.result.tests]

    return marks


def test_a_submitted_notebook_gets_the_marks_of_the_class_run(course, marks, known, grade_class):
    _, whole = grade_class(course)
    assert {student: [test.score for test in result.tests] for student, result in whole.items()} == known.marks
    for student in ("s002", "s003", "s005"):
        marks(course / f"submitted/{student}/hw/hw.ipynb")
        assert marks.result == whole[student]


@pytest.mark.parametrize("keep", [("metadata", "id"), ("id",), ()])
def test_cells_outweigh_a_misleading_name(course, tmp_path, keep):
    work = load(course / "submitted/s002/hw/hw.ipynb")
    for cell in work["cells"]:
        cell.update({key: blank for key, blank in {"metadata": {}, "id": "x"}.items() if key not in keep})
    located = Catalogue(load_course(course)).locate(save(tmp_path / "other.ipynb", work))
    assert (located.assignment.name, located.student) == ("hw", "other.ipynb")


def test_twin_assignments_are_told_apart_by_name_or_not_at_all(course, tmp_path):
    shutil.copytree(course / "source/hw", course / "source/resit")
    (course / "source/resit/hw.ipynb").rename(course / "source/resit/resit.ipynb")
    catalogue, work = Catalogue(load_course(course)), load(course / "submitted/s001/hw/hw.ipynb")
    assert catalogue.locate(save(tmp_path / "resit (1).ipynb", work)).assignment.name == "resit"
    with pytest.raises(MercerError, match="--assignment"):
        catalogue.locate(save(tmp_path / "mine.ipynb", work))
    assert catalogue.locate(tmp_path / "mine.ipynb", "hw").assignment.name == "hw"


def test_a_foreign_or_broken_notebook_is_never_a_zero(course, marks, tmp_path):
    foreign = save(tmp_path / "essay.ipynb", notebook(text("An essay"), answer("a", "z = 1"), plain_test("t", "z")))
    with pytest.raises(MercerError, match="cannot be told"):
        marks(foreign)
    assert marks(foreign, "hw") == [] and "not the assignment" in marks.result.error
    (broken := tmp_path / "hw.ipynb").write_text('{"cells": [')
    assert marks(broken) == [] and "truncated" in marks.result.error
    with pytest.raises(MercerError, match="truncated"):
        marks(broken.rename(tmp_path / "mine.ipynb"))


def test_a_loose_notebook_brings_the_modules_that_it_imports_and_nothing_else(course, marks):
    (course / "helper.py").write_text("def square(x):\n    return x * x")
    (course / "private.txt").write_text("blue")
    answers = {"square": "from helper import square", "colour": "colour = open('private.txt').read()"}
    assert marks(save(course / "mine.ipynb", fill(load(course / "release/hw/hw.ipynb"), **answers))) == [2, 3, 0, 0]


def test_one_notebook_of_several_is_marked_out_of_its_own_tests(course, marks, tmp_path):
    (course / "source/other/other.ipynb").rename(course / "source/hw/other.ipynb")
    work = fill(load(course / "release/other/other.ipynb"), cube="n = 8")
    assert marks(save(tmp_path / "mine.ipynb", work)) == [1] and marks.result.max_score == 1


@pytest.mark.parametrize("place", ["submitted/s001/hw", "submitted/s001", "autograded/s001/hw"])
def test_a_configuration_that_was_handed_in_is_not_loaded(course, place, monkeypatch):
    path = save(course / place / "deeper" / "hw.ipynb", {})
    (course / place / "nbgrader_config.py").write_text("raise RuntimeError('it ran')")
    for here in (course, course.parent):
        monkeypatch.chdir(here)
        assert catalogue_around(path).course.root == course.resolve()
