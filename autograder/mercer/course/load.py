"""Masters as nbgrader prepares them for release, so that every option of its preprocessors holds.

nbgrader takes seconds to import, so that waits until a master is read.
"""

import contextlib
import copy
import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from traitlets.utils.importstring import import_item

from mercer.base.errors import MercerError
from mercer.base.names import bound_names
from mercer.course.config import Course
from mercer.course.master import Assignment, Cell, Master, MasterCell, Notebook, grade_id_of, role_of
from mercer.course.samples import solutions_of, with_answers
from mercer.course.versions import with_id_cell

_QUIET = logging.Logger("nbgrader", logging.ERROR)
_SILENT = logging.Logger("nbgrader", logging.CRITICAL)


@dataclass(frozen=True)
class Prepared:
    """One master in its forms."""

    solution: Notebook
    master: Master
    released: Notebook
    solved: Notebook  # as a submission


def load_assignment(course: Course, name: str) -> Assignment:
    return assemble(course, name, prepare(course, name))


def assemble(course: Course, name: str, prepared: list[Prepared]) -> Assignment:
    paths = course.files_by_name(course.folder("source", name))
    files = {file: path.read_bytes() for file, path in paths.items() if path.suffix != ".ipynb"}
    editable = course.option("Autograde", "exclude_overwriting", {}).get(name, ())
    return Assignment(name, tuple(each.master for each in prepared), files, tuple(editable))


def solved_notebooks(prepared: list[Prepared]) -> dict[str, Notebook]:
    """Each master as the submission of a student who wrote its solutions."""
    return {each.master.name: each.solved for each in prepared}


def prepare(course: Course, name: str) -> list[Prepared]:
    """Run each master through `generate_assignment`'s preprocessors, writing nothing."""
    prepared = []
    for path in course.masters(name):
        try:
            with contextlib.chdir(course.root), course.importable():
                prepared.append(_prepare(course, name, path))
        except MercerError:
            raise
        except Exception as error:  # nbgrader and nbformat report a faulty master with many kinds of error
            # nbgrader raises a vaguer error of the same kind in place of the one that names the cell.
            first = error.__context__ if type(error.__context__) is type(error) else error
            cause = str(first).partition("\n")[0] or type(error).__name__
            raise MercerError(f"The master {path} cannot be used: {cause}") from error
    return prepared


def _prepare(course: Course, assignment: str, path: Path) -> Prepared:
    import nbformat
    from nbgrader.converters import GenerateAssignment
    from nbgrader.coursedir import CourseDirectory
    from nbgrader.nbgraderformat import SCHEMA_VERSION, MetadataValidator
    from nbgrader.preprocessors import CheckCellMetadata, ClearSolutions, InstantiateTests, SaveCells

    solution = nbformat.read(path, as_version=4)
    for cell in solution.cells:  # what `nbgrader update` would do to the file, which stays as it is
        if "nbgrader" in cell.metadata and cell.metadata.nbgrader.get("schema_version", 0) < SCHEMA_VERSION:
            validator = MetadataValidator()
            validator.log = _QUIET
            validator.upgrade_cell_metadata(cell)
    language = solution.metadata.get("kernelspec", {}).get("language", "python")
    if language.lower() != "python":
        raise MercerError(f"The master {path} is in {language}. Mercer grades Python only.")
    directory = CourseDirectory(config=course.config, root=str(course.root), assignment_id=assignment)
    converter = GenerateAssignment(coursedir=directory, config=course.config, log=_QUIET)
    resources = {
        "metadata": {"name": path.stem, "path": str(path.parent)},
        "nbgrader": {"student": ".", "assignment": assignment, "notebook": path.stem},
    }
    notebook, graded, answered = copy.deepcopy(solution), None, []
    for step in converter.preprocessors:
        step = import_item(step) if isinstance(step, str) else step
        if issubclass(step, ClearSolutions):
            answered = [cell.source for cell in notebook.cells]
        if step is SaveCells:
            graded = copy.deepcopy(notebook)
        elif step is not InstantiateTests or any("AUTOTEST" in cell.source for cell in notebook.cells):
            log = _SILENT if step is CheckCellMetadata else _QUIET  # it logs the traceback of what it raises
            notebook, resources = step(parent=converter, log=log)(notebook, resources)
    if graded is None or len(graded.cells) != len(notebook.cells):
        raise MercerError("GenerateAssignment.preprocessors must hold SaveCells, and add or remove no cell after it.")
    solutions = {grade_id_of(cell): cell.source for cell in solution.cells}
    cells = with_id_cell([_cell(*forms, solutions) for forms in zip(graded.cells, notebook.cells, strict=True)])
    master = Master(path.stem, cells, _plain(notebook.metadata))
    solved = with_answers(master.notebook(), solutions_of(master, solution))
    if len(answered) == len(cells):  # a course may allow solutions in cells that are no answers
        for cell, known, source in zip(solved["cells"], cells, answered, strict=True):
            if known.role == "free":
                cell["source"] = source
    for cell in notebook.cells:
        _drop_unused_pictures(cell)
    return Prepared(solution, master, notebook, solved)


def _drop_unused_pictures(cell: Cell) -> None:
    """nbgrader clears a solution's text, and leaves the pictures that it showed."""
    shown = unquote(cell["source"])
    for name in [name for name in cell.get("attachments", {}) if f"attachment:{unquote(name)}" not in shown]:
        del cell["attachments"][name]


def _cell(cell: Cell, given: Cell, solutions: dict[str | None, str]) -> MasterCell:
    is_answer = cell["cell_type"] == "code" and role_of(cell["metadata"], "code") in ("answer", "written")
    # Not its imports: a test that took `math` from the student would take their word for `math.isclose`.
    binds = tuple(sorted(bound_names(solutions.get(grade_id_of(cell), ""), imports=False))) if is_answer else ()
    metadata = _plain(cell["metadata"])
    return MasterCell(cell.get("id", ""), cell["cell_type"], cell["source"], given["source"], metadata, binds)


def _plain(node: dict[str, Any]) -> dict[str, Any]:
    """A NotebookNode as builtin types, so that whoever receives a master need not import nbformat."""
    return dict(json.loads(json.dumps(node)))
