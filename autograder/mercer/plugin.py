"""Mercer's engine inside nbgrader, for `nbgrader autograde`, its feedback and the formgrader's buttons."""

import atexit
import copy
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import Exporter
from nbgrader.preprocessors import NbGraderPreprocessor

from mercer.base.errors import NotGradable
from mercer.base.results import Result
from mercer.course.config import Course, course_from
from mercer.course.lock import course_lock
from mercer.course.master import Assignment, Notebook
from mercer.gradebook import tables
from mercer.gradebook.results import Basis, Record, save_record
from mercer.gradebook.versions import held_versions, how_to_accept
from mercer.grading.submission import Graded, Grader
from mercer.intake import Submission
from mercer.reports.site import Pages, address, as_last_graded
from mercer.reports.terminal import describe_protections, doubted_tests
from mercer.runs import fingerprint
from mercer.runs.assignment import AssignmentRun
from mercer.runs.machine import this_machine
from mercer.runs.standings import Standing, settle_marks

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
        course = _course_of(self.parent.parent)  # its exporter's converter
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


class FeedbackPage(Exporter):
    """Gives `nbgrader generate_feedback`, and the formgrader's button for it, the page of `mercer report`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options | {"file_extension": ".html"})  # type: ignore[no-untyped-call]
        self._classes: dict[str, tuple[Pages, dict[str, Standing]]] = {}  # nbgrader makes an exporter for each run

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> tuple[Any, Resources]:
        name, student, notebook = (resources["nbgrader"][key] for key in ("assignment", "student", "notebook"))
        course = _course_of(self.parent)
        if name not in self._classes:
            marks = as_last_graded(course, *settle_marks(course, [name]))
            self._classes[name] = Pages(course, marks), {each.student: each for each in marks.standings}
        pages, standings = self._classes[name]
        standing = standings[student]
        address(course.folder("feedback", name, student), course.folder("submitted", name, student), standing)
        page = pages.page(standing, notebook, pages.blocks(standing).get(notebook, []))
        return page.decode(), resources | {"output_extension": self.file_extension}


def _course_of(converter: Any) -> Course:
    directory, config = converter.coursedir, copy.deepcopy(converter.config)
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
