import json

import nbformat
import pytest
from nbgrader.nbgraderformat import MetadataValidator

from damage import CELLS, solve
from mercer.course.config import load_course
from mercer.course.load import assemble, prepare
from mercer.course.master import grade_id_of
from support import make_course


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """From a master's cells to its assignment and the notebook that students get."""

    def release(*cells, name="hw"):
        course = load_course(make_course(tmp_path_factory.mktemp("course"), *cells, name=name))
        prepared = prepare(course, name)
        return assemble(course, name, prepared), json.loads(json.dumps(prepared[0].released))

    return release


@pytest.fixture(scope="session")
def norms(release):
    return release(*CELLS)


@pytest.fixture
def assignment(norms):
    return norms[0]


@pytest.fixture
def released(norms):
    return json.loads(json.dumps(norms[1]))


@pytest.fixture
def solved(released):
    return solve(released)[0]


@pytest.fixture(scope="session")
def earned():
    """The points of the tests that pass when a rebuilt notebook is run from the top."""

    def earned(notebook):
        names, points = {}, 0
        for cell in notebook["cells"]:
            flags = cell["metadata"].get("nbgrader", {})
            try:
                exec(cell["source"] if cell["cell_type"] == "code" else "", names)
            except Exception:
                continue
            points += flags["points"] if flags.get("grade") and not flags["solution"] else 0
        return points

    return earned


@pytest.fixture(scope="session")
def valid():
    """Asserts what every rebuilt notebook promises."""

    def valid(notebook, assignment):
        master = assignment.masters[0]
        ids = [cell["id"] for cell in notebook["cells"]]
        assert len(set(ids)) == len(ids)
        node = nbformat.from_dict(json.loads(json.dumps(notebook, ensure_ascii=False).encode()))
        nbformat.validate(node)
        MetadataValidator().validate_nb(node)
        labelled = [cell for cell in notebook["cells"] if cell["metadata"] not in ({}, {"tags": ["skip-execution"]})]
        assert sorted(map(grade_id_of, labelled)) == sorted(master.by_grade_id)
        for cell in labelled:
            original = master.by_grade_id[grade_id_of(cell)]
            assert (cell["metadata"], cell["cell_type"]) == (original.metadata, original.cell_type)
            assert original.role in ("answer", "written") or cell["source"] == original.source

    return valid
