"""Mercer's engine as nbgrader preprocessors, for `nbgrader autograde`, its feedback and the formgrader's buttons."""

import atexit
import copy
import threading
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.preprocessors import NbGraderPreprocessor

from mercer.course.config import Course, course_from
from mercer.course.load import load_assignment
from mercer.course.master import Assignment, grade_id_of
from mercer.course.register import require_registered
from mercer.errors import NotGradable
from mercer.execution import Engine, open_engine, outputs
from mercer.grading import fingerprint, tables
from mercer.grading.store import Basis, Record, course_lock, save_record, stored_results
from mercer.grading.submission import grade_submission, not_graded
from mercer.intake import Submission, read_notebook, rebuild

Resources = dict[str, Any]

# nbgrader makes new preprocessors for each notebook, so what is slow to make is kept here.
_lock = threading.Lock()
_open = ExitStack()
_engines: dict[str, Engine] = {}
_assignments: dict[tuple[str, ...], Assignment] = {}
atexit.register(_open.close)


class Grade(NbGraderPreprocessor):  # type: ignore[misc]
    """Rebuilds, runs and marks one submitted notebook, and records it as `mercer grade` would."""

    def preprocess(self, nb: Any, resources: Resources) -> tuple[Any, Resources]:
        name, student, notebook_name = (resources["nbgrader"][key] for key in ("assignment", "student", "notebook"))
        course = _course_of(self)
        with _lock, course_lock(course), tables.connect(course) as database:
            engine, assignment = _engine(course), _assignment(course, name)
            master = next(master for master in assignment.masters if master.name == notebook_name)
            # No grader's digest: nbgrader chose the files, so `mercer grade` does not take this result as its own.
            basis = Basis(fingerprint.of_work(course, name, student), fingerprint.of_tests(course, name), "")
            folder = course.folder("submitted", name, student)
            try:
                notebook, repairs = read_notebook(
                    (folder / f"{master.name}.ipynb").read_bytes(), f"{master.name}.ipynb"
                )
                notebook, more = rebuild(master, notebook)
                submission = Submission({master.name: notebook}, _files(course, folder), (*repairs, *more))
                graded = grade_submission(
                    engine, course.settings, replace(assignment, masters=(master,)), submission, student
                )
            except NotGradable as cause:
                save_record(database, course, Record(not_graded(assignment, student, cause).result, basis, ()), None)
                raise
            result = replace(graded.result, max_score=assignment.max_score)
            save_record(database, course, Record(result, basis, graded.answers), None, only=master.name)
        for repair in result.repairs:
            self.log.warning("Repaired: %s", repair)
        self.log.info("Protections: %s", ", ".join(result.protections) or "none, the kernel is unconfined")
        return nbformat.from_dict(graded.notebooks[master.name]), resources


class HideTests(NbGraderPreprocessor):  # type: ignore[misc]
    """Keeps hidden tests and mark schemes out of nbgrader's feedback, in sources and in tracebacks."""

    def preprocess(self, nb: Any, resources: Resources) -> tuple[Any, Resources]:
        name, student, notebook = (resources["nbgrader"][key] for key in ("assignment", "student", "notebook"))
        course = _course_of(self)
        with _lock:
            known = next(master for master in _assignment(course, name).masters if master.name == notebook).by_grade_id
        result = stored_results(course, name, student).get(student)
        messages = {test.id: test.message for test in result.tests if test.notebook == notebook} if result else {}
        for cell in nb.cells:
            given = known.get(grade_id_of(cell) or "")
            if given and given.role not in ("answer", "written") and given.source != given.released:
                cell.source = given.released
                if cell.cell_type == "code" and not given.judged:
                    message = messages.get(str(given.grade_id))
                    cell.outputs = [nbformat.from_dict(outputs.stream("stdout", message))] if message else []
        return nb, resources


def _course_of(step: Any) -> Course:
    directory = step.parent.parent.coursedir  # preprocessor, exporter, converter
    config = copy.deepcopy(step.config)
    for name in directory.trait_names(config=True):
        config.CourseDirectory[name] = getattr(directory, name)
    return course_from(config, Path(directory.root))


def _engine(course: Course) -> Engine:
    key = repr((course.settings, course.private_paths()))
    if key not in _engines:
        _engines[key] = _open.enter_context(open_engine(course.settings, course.private_paths()))
    return _engines[key]


def _assignment(course: Course, name: str) -> Assignment:
    key = (str(course.root), name, fingerprint.of_tests(course, name), fingerprint.of_grader(course))
    if key not in _assignments:
        assignment = load_assignment(course, name)
        require_registered(course, assignment)
        _assignments.clear()
        _assignments[key] = assignment
    return _assignments[key]


def _files(course: Course, folder: Path) -> dict[str, bytes]:
    paths = (path for path in course.files(folder) if path.suffix != ".ipynb" and path.name != "timestamp.txt")
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file() and not p.is_symlink()}
