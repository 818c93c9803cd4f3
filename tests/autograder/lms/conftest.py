import shutil

import pytest

from damage import CELLS, solve
from instructor import released_course
from teacher import Teacher


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    root = tmp_path_factory.mktemp("template")
    return root, released_course(root, *CELLS)


@pytest.fixture
def root(template, tmp_path):
    return shutil.copytree(template[0], tmp_path / "course")


@pytest.fixture
def solved(template):
    return solve(template[1])[0]


@pytest.fixture
def make_class(tmp_path, grade_class):
    """Makes a `Teacher` for a new course."""
    return lambda *args, folder="course", **options: Teacher(tmp_path / folder, grade_class, *args, **options)
