"""Mercer's engine as nbgrader preprocessors, for `nbgrader autograde`, its feedback and the formgrader's buttons."""

import atexit
import copy
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.preprocessors import NbGraderPreprocessor

from mercer.base.errors import NotGradable
from mercer.base.results import Result
from mercer.course.config import Course, course_from
from mercer.course.lock import course_lock
from mercer.course.master import Assignment, Notebook, grade_id_of
from mercer.gradebook import tables
from mercer.gradebook.results import Basis, Record, save_record, stored_results
from mercer.gradebook.versions import held_versions, how_to_accept
from mercer.grading.submission import Graded, Grader
from mercer.intake import Submission
from mercer.process import outputs
from mercer.reports.terminal import describe_protections, doubted_tests
from mercer.runs import fingerprint
from mercer.runs.assignment import AssignmentRun
from mercer.runs.machine import this_machine

Resources = dict[str, Any]

# nbgrader makes new preprocessors for each notebook, so what is slow to make is kept here.
_lock = threading.Lock()
_open = ExitStack()
_graders: dict[str, Grader] = {}
_runs: dict[tuple[object, ...], AssignmentRun] = {}
_waiting: dict[tuple[object, ...], Notebook] = {}
atexit.register(_open.close)


class Grade(NbGraderPreprocessor):  # type: ignore[misc]
    """Grades a submission as `mercer grade` would, and gives nbgrader the notebook that it asked for."""

    def preprocess(self, nb: Any, resources: Resources) -> tuple[Any, Resources]:
        name, student, notebook = (resources["nbgrader"][key] for key in ("assignment", "student", "notebook"))
        course = _course_of(self)
        with _lock, course_lock(course), tables.connect(course) as database:
            # No grader's digest: nbgrader writes autograded/, so `mercer grade` does not take this result as its own.
            basis = Basis(fingerprint.of_work(course, name, student), fingerprint.of_tests(course, name), "")
            # The whole submission is graded with its first notebook, since the next may need its files.
            if (key := (course.root, name, student, basis, notebook)) not in _waiting:
                run = _run_of(course, name)
                graded = run.grade(student)
                save_record(database, course, Record(graded.result, basis, graded.answers), None)
                self._report(graded.result)
                for why in held_versions(course, name, {student: graded.result}).values():
                    self.log.warning("`mercer export` holds this total: it %s %s.", why, how_to_accept(name))
                _waiting.clear()
                _waiting.update({(*key[:-1], each): executed for each, executed in graded.notebooks.items()})
            return nbformat.from_dict(_waiting.pop(key)), resources

    def _report(self, result: Result) -> None:
        if result.error is not None:
            raise NotGradable(result.error)
        for repair in result.repairs:
            self.log.warning("Repaired: %s", repair)
        for warning in doubted_tests([result]):
            self.log.warning(warning)
        self.log.info(describe_protections(result.protections))


class HideTests(NbGraderPreprocessor):  # type: ignore[misc]
    """Keeps hidden tests and mark schemes out of nbgrader's feedback, in sources and in tracebacks."""

    def preprocess(self, nb: Any, resources: Resources) -> tuple[Any, Resources]:
        name, student, notebook = (resources["nbgrader"][key] for key in ("assignment", "student", "notebook"))
        course = _course_of(self)
        with _lock:
            known = next(
                master for master in _run_of(course, name).assignment.masters if master.name == notebook
            ).by_grade_id
        result = stored_results(course, name, student).get(student)
        messages = {test.id: test.message for test in result.tests if test.notebook == notebook} if result else {}
        for cell in nb.cells:
            given = known.get(grade_id_of(cell) or "")
            if given and given.has_hidden:
                cell.source = given.released
            # A test with no hidden part of its own may have run after one that has.
            if given and given.role == "test" and any(each.has_hidden for each in known.values()):
                message = messages.get(str(given.grade_id))
                cell.outputs = [nbformat.from_dict(outputs.stream("stdout", message))] if message else []
        return nb, resources


def _course_of(step: Any) -> Course:
    directory = step.parent.parent.coursedir  # preprocessor, exporter, converter
    config = copy.deepcopy(step.config)
    for name in directory.trait_names(config=True):
        config.CourseDirectory[name] = getattr(directory, name)
    return course_from(config, Path(directory.root))


def _run_of(course: Course, name: str) -> AssignmentRun:
    def grader(assignment: Assignment, submission: Submission, student: str) -> Graded:
        if (key := repr((course.settings, course.private_paths()))) not in _graders:
            _graders[key] = _open.enter_context(this_machine(course))
        return _graders[key](assignment, submission, student)

    key = (course.root, name, fingerprint.of_tests(course, name), fingerprint.of_grader(course))
    if key not in _runs:
        _runs.clear()
        _runs[key] = AssignmentRun(course, name, grader)
    return _runs[key]
