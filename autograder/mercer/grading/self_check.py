"""A student's own check. Their notebook stands in for the master, so it needs no course and runs the visible tests."""

import os
import re
from dataclasses import replace
from pathlib import Path

from mercer.base.errors import MercerError, NotGradable
from mercer.base.names import bound_names, has_code, read_names
from mercer.base.results import Result
from mercer.base.settings import Settings
from mercer.course.master import Assignment, Master, MasterCell, Notebook, role_of
from mercer.course.versions import stated_in, with_id_cell
from mercer.engines import open_engine
from mercer.grading.submission import grade_submission
from mercer.intake import Submission, read_notebook

_MOST_BYTES, _MOST_FILES = 64 * 2**20, 2000
_STUB = re.compile(r"# YOUR CODE HERE\s+raise NotImplementedError\(\)\s*$")
_NOT_DATA = ("__pycache__", "node_modules", "venv", "site-packages")


def check_notebook(path: Path, settings: Settings) -> Result:
    master, notebook = as_own_master(path)
    with open_engine(settings) as engine:
        assignment = Assignment(path.stem, (master,), _files_beside(path))
        stated = {master.name: said} if (said := stated_in(master, notebook, notebook)) else {}
        work = Submission({master.name: notebook}, {}, (), stated=stated)
        return grade_submission(engine, settings, assignment, work, "you").result


def as_own_master(path: Path) -> tuple[Master, Notebook]:
    """The notebook as a master, and as the work to grade by it."""
    try:
        notebook, _ = read_notebook(path.read_bytes(), path.name)
    except NotGradable as cause:
        raise MercerError(str(cause)) from cause
    cells, seen = [], set()
    for cell in notebook["cells"]:
        metadata = cell["metadata"]
        grade_id = metadata["nbgrader"].get("grade_id") if isinstance(metadata.get("nbgrader"), dict) else None
        is_empty_test = grade_id and role_of(metadata, cell["cell_type"]) == "test" and not has_code(cell["source"])
        if not isinstance(grade_id, str) or grade_id in seen or is_empty_test:  # a pasted copy, or all hidden
            metadata = {}
        seen.add(str(grade_id))
        cells.append(cell | {"metadata": metadata})
    own = [MasterCell("", c["cell_type"], c["source"], c["source"], c["metadata"]) for c in cells]
    # An answer's stub is not known here, so only a cell that still ends like one is taken for it.
    own = [replace(c, source="", released="") if c.role == "answer" and not _STUB.search(c.source) else c for c in own]
    if not any(cell.role == "test" for cell in own):
        raise MercerError(f"{path} has no visible test cells. Is it an assignment, saved with its cells' metadata?")
    return Master(path.stem, with_id_cell(_with_binds(own)), notebook["metadata"]), notebook | {"cells": cells}


def _with_binds(cells: list[MasterCell]) -> tuple[MasterCell, ...]:
    """With no solutions to ask, an answer is taken to bind what the tests just below it read and nothing else gives."""
    given = {name for cell in cells if cell.role == "test" for name in bound_names(cell.source)}
    wanted: set[str] = set()
    done = []
    for cell in reversed(cells):
        if cell.role == "test":
            wanted |= read_names(cell.source) - given
        elif cell.role in ("answer", "written") and cell.cell_type == "code":
            cell, wanted = replace(cell, binds=tuple(sorted(wanted))), set()
        done.append(cell)
    return tuple(reversed(done))


def _files_beside(path: Path) -> dict[str, bytes]:
    """The nearest files, within bounds: the notebook may lie in a home folder."""
    files: dict[str, bytes] = {}
    room = _MOST_BYTES
    for parent, folders, names in os.walk(path.parent):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_DATA)
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if len(files) == _MOST_FILES:
                return files
            if file.suffix != ".ipynb" and file.is_file() and os.access(file, os.R_OK) and file.stat().st_size <= room:
                files[name := file.relative_to(path.parent).as_posix()] = file.read_bytes()
                room -= len(files[name])
    return files
