"""One assignment of a course, ready to have its submissions graded and recorded."""

import errno
from dataclasses import replace
from datetime import datetime

from mercer.base.errors import GraderFault, NotGradable
from mercer.base.results import Result
from mercer.base.times import zone_named
from mercer.course.config import Course
from mercer.gradebook.handouts import with_earlier_text
from mercer.gradebook.results import Basis, Record, read_records, save_record
from mercer.gradebook.tables import Database
from mercer.grading.submission import Graded, Grader, grade_path, not_graded
from mercer.intake.receipt import read_timestamp
from mercer.runs.autograded import answers_last_graded, write_autograded
from mercer.runs.control import Control

_STOPS_EVERYONE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


class AssignmentRun:
    def __init__(self, course: Course, name: str, grader: Grader) -> None:
        # These import nbgrader, which a run with nothing to do is spared.
        from mercer.course.load import assemble, prepare, solved_notebooks
        from mercer.gradebook.register import require_registered

        prepared = prepare(course, name)
        self.assignment = with_earlier_text(course, assemble(course, name, prepared))
        edits = ", ".join(require_registered(course, self.assignment))
        self.notice = edits and f"{name} is graded by its master as it is now, not as released: {edits}."
        self._course, self._grader = course, Control(solved_notebooks(prepared)).around(grader)
        self._zone = zone_named(course.option("Exchange", "timezone", None))
        self._recorded = set(read_records(course, name))
        self._timestamps: dict[str, datetime | None] = {}

    def grade(self, student: str) -> Graded:
        """Several threads may call this at once."""
        folder = self._course.folder("submitted", self.assignment.name, student)
        try:
            self._timestamps[student] = read_timestamp(folder, self._zone)
        except (NotGradable, OSError) as cause:
            return not_graded(self.assignment, student, NotGradable(str(cause)))
        return grade_path(self._grader, self.assignment, folder, student, self._course.ignore)

    def record(self, database: Database, graded: Graded, basis: Basis) -> tuple[Graded, Result | None]:
        """Write autograded/ and the gradebook. Returns what was recorded, and the result that it replaces."""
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
