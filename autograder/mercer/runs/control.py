"""A control experiment: before any submission, the master's own solution is graded, once."""

import threading

from mercer.course.master import Assignment, Notebook
from mercer.grading.calibration import calibrated
from mercer.grading.submission import Graded, Grader
from mercer.intake import Submission


class Control:
    def __init__(self, solutions: dict[str, Notebook]) -> None:
        self._solutions, self._lock = solutions, threading.Lock()
        self._planned: dict[tuple[str, ...], Assignment] = {}  # by the notebooks that are run

    def around(self, grader: Grader) -> Grader:
        def grade(assignment: Assignment, submission: Submission, student: str) -> Graded:
            with self._lock:
                if (key := tuple(master.name for master in assignment.masters)) not in self._planned:
                    self._planned[key] = calibrated(grader, assignment, self._solutions)[0]
            return grader(self._planned[key], submission, student)

        return grade
