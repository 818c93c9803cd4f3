"""One assignment of a course, ready to have its submissions graded and filed."""

import errno
from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa

from mercer.course.config import Course
from mercer.errors import GraderFault, NotGradable
from mercer.grading.autograded import answers_last_graded, read_timestamp, write_autograded
from mercer.grading.control import Control
from mercer.grading.store import Basis, Record, read_records, save_record
from mercer.grading.submission import Graded, Grader, grade_path, not_graded
from mercer.results import Result

_STOPS_EVERYONE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


class Desk:
    def __init__(self, course: Course, name: str, grader: Grader) -> None:
        # These import nbgrader, which a run with nothing to do is spared.
        from mercer.course.load import assemble, prepare, solved_notebooks
        from mercer.course.register import require_registered

        prepared = prepare(course, name)
        self.assignment = assemble(course, name, prepared)
        edits = ", ".join(require_registered(course, self.assignment))
        self.notice = edits and f"{name} is graded by its master as it is now, not as released: {edits}."
        self._course, self._grader = course, Control(solved_notebooks(prepared)).around(grader)
        self._recorded = set(read_records(course, name))
        self._timestamps: dict[str, datetime | None] = {}

    def grade(self, student: str) -> Graded:
        """Several threads may call this at once."""
        folder = self._course.folder("submitted", self.assignment.name, student)
        try:
            self._timestamps[student] = read_timestamp(folder)
        except (NotGradable, OSError) as cause:
            return not_graded(self.assignment, student, NotGradable(str(cause)))
        return grade_path(self._grader, self.assignment, folder, student, self._course.ignore)

    def file(self, database: sa.Engine, graded: Graded, basis: Basis) -> tuple[Graded, Result | None]:
        """Write autograded/ and the gradebook. Returns what was filed, and the result that it replaces."""
        student = graded.result.student
        inherited = () if student in self._recorded else answers_last_graded(self._course, self.assignment, student)
        try:
            # The folder first: if the run ends in between, the gradebook still says that there is work to do.
            write_autograded(self._course, graded)
        except OSError as error:
            if error.errno in _STOPS_EVERYONE:
                raise
            graded = not_graded(self.assignment, student, GraderFault(f"autograded/ cannot be written: {error}"))
        record = Record(graded.result, replace(basis, grader="") if graded.retry else basis, graded.answers)
        return graded, save_record(database, self._course, record, self._timestamps.pop(student, None), inherited)
