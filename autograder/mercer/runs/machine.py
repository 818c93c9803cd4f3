"""Grading on this machine, where several submissions share the cores."""

import contextlib
import functools
import threading
from collections.abc import Iterator

from mercer.course.config import Course
from mercer.course.master import Assignment
from mercer.engines import open_engine
from mercer.grading.needs import needs_basics_only
from mercer.grading.submission import Graded, Grader, grade_submission
from mercer.intake import Submission


@contextlib.contextmanager
def this_machine(course: Course, *, others_code: bool = True) -> Iterator[Grader]:
    basics_only, hidden = needs_basics_only(course), course.private_paths()
    with open_engine(course.settings, hidden, basics_only=basics_only, others_code=others_code) as engine:
        yield Turns().around(functools.partial(grade_submission, engine, course.settings))


class Turns:
    """A time-out costs marks only once it has happened with no other submission running."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = self._started = self._want_quiet = 0
        self._quiet = threading.Lock()

    def around(self, grader: Grader) -> Grader:
        def grade(assignment: Assignment, submission: Submission, student: str) -> Graded:
            with self._changed:
                self._changed.wait_for(lambda: not self._want_quiet)
                self._running, self._started = self._running + 1, self._started + 1
                was_alone, number = self._running == 1, self._started
            try:
                graded = grader(assignment, submission, student)
            finally:
                with self._changed:
                    self._running -= 1
                    self._changed.notify_all()
            is_lost = graded.timed_out and any(test.status != "passed" for test in graded.result.tests)
            if not is_lost or (was_alone and number == self._started):
                return graded
            with self._alone():
                return grader(assignment, submission, student)

        return grade

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        with self._changed:
            self._want_quiet += 1
            self._changed.wait_for(lambda: not self._running)
        try:
            with self._quiet:
                yield
        finally:
            with self._changed:
                self._want_quiet -= 1
                self._changed.notify_all()
