"""A control experiment: the master's own solution, graded as a submission is, shows which marks to doubt."""

import re
import threading
from collections.abc import Iterator
from dataclasses import replace

from mercer.base.results import TestResult
from mercer.base.sanitise import printable
from mercer.course.master import Assignment, Cell, Notebook, grade_id_of, role_of
from mercer.grading.submission import Graded, Grader
from mercer.intake import Submission
from mercer.process import outputs

# What is raised for want of a package, a file or the network, or at one of the sandbox's limits.
_OF_THE_MACHINE = re.compile(
    r"(ModuleNotFound|Import|FileNotFound|Permission|OS|URL|Memory|BlockingIO)Error|can't start new thread"
)
# nbgrader fails a test that writes to stderr, and some courses give their verdicts that way.
_REPORTS_ON_STDERR = re.compile(r"stderr|print_exc|\.(error|exception|critical)\(|Thread\(")
_WARNING = re.compile(r".*:\d+: \w*Warning: ")
_ON_STDERR = (
    "The test raised no error, but wrote to stderr, as it does not for the instructor's solution. "
    "That may be its way of failing. An instructor will mark this by hand."
)


class Control:
    """The solutions of one assignment. They run once, when a result first calls for it."""

    def __init__(self, solutions: dict[str, Notebook]) -> None:
        self._solutions, self._lock = solutions, threading.Lock()
        self._runs: dict[tuple[str, ...], Graded] = {}  # by the notebooks that were run

    def around(self, grader: Grader) -> Grader:
        def grade(assignment: Assignment, submission: Submission, student: str) -> Graded:
            graded = grader(assignment, submission, student)
            if not _is_in_doubt(assignment, graded):
                return graded
            with self._lock:
                if (key := tuple(graded.notebooks)) not in self._runs:
                    self._runs[key] = grader(assignment, Submission(self._solutions, {}, ()), "the solution")
            return _compared(assignment, graded, self._runs[key])

        return grade


def _is_in_doubt(assignment: Assignment, graded: Graded) -> bool:
    """Plain tests were mostly written for a kernel with no sandbox. Judged ones are doubted only for a sign of it."""
    return any(
        _complains(assignment, graded, test) or (test.status == "failed" and (not test.judged or _lack(graded, test)))
        for test in graded.result.tests
    )


def _compared(assignment: Assignment, graded: Graded, control: Graded) -> Graded:
    unearned = {(test.notebook, test.id) for test in control.result.tests if test.status != "passed" and not test.score}
    suspect = [test for test in graded.result.tests if test.status == "failed" and (test.notebook, test.id) in unearned]
    lacks = {test: cause for test in suspect if (cause := _lack(control, test))}

    def revised(test: TestResult) -> TestResult:
        if test in lacks:
            return replace(test, status="undecided", score=None, message=_excuse(test, lacks[test]))
        if _complains(assignment, graded, test) and not _complains(assignment, control, test):
            return replace(test, status="undecided", score=None, message=_ON_STDERR)
        return replace(test, solution_fails=True) if test in suspect else test

    result = replace(graded.result, tests=tuple(map(revised, graded.result.tests)))
    return replace(graded, result=result, retry=bool(lacks))


def _excuse(test: TestResult, cause: str) -> str:
    if test.hidden and "No module named" not in cause:
        cause = match[0] if (match := _OF_THE_MACHINE.search(cause)) else ""
    return printable(
        f"The instructor's solution cannot pass this test in the grader either, because of {cause}. "
        "Install the package, raise the limit, or lend the file by `c.Mercer.readable` and open it by its full path. "
        "`mercer verify` shows more."
    )


def _down_to(graded: Graded, test: TestResult) -> list[Cell]:
    cells: list[Cell] = graded.notebooks[test.notebook]["cells"]
    return cells[: 1 + [grade_id_of(cell) for cell in cells].index(test.id)]


def _errors(cell: Cell) -> Iterator[str]:
    return (outputs.describe(output) for output in cell.get("outputs", ()) if output["output_type"] == "error")


def _lack(graded: Graded, test: TestResult) -> str | None:
    """The nearest error of the machine's that may have failed the test. Another test's can only unbind a name."""
    *above, own = _down_to(graded, test)
    if not any("NameError" in error for error in _errors(own)):
        above = [cell for cell in above if role_of(cell["metadata"], cell["cell_type"]) != "test"]
    errors = (error for cell in (own, *reversed(above)) for error in _errors(cell))
    return next(filter(_OF_THE_MACHINE.search, errors), None)


def _complains(assignment: Assignment, graded: Graded, test: TestResult) -> bool:
    """Whether a plain test passed, but wrote more than a warning to stderr, in a course whose own code writes there."""
    if test.judged or test.status != "passed":
        return False
    written = outputs.on_stderr(_down_to(graded, test)[-1].get("outputs", ()))
    if not written.strip() or _WARNING.match(written):
        return False
    master = next(master for master in assignment.masters if master.name == test.notebook)
    given = [master.by_grade_id[test.id].source, *(cell.source for cell in master.cells if cell.role == "locked")]
    given += [data.decode(errors="replace") for name, data in assignment.files.items() if name.endswith(".py")]
    return any(map(_REPORTS_ON_STDERR.search, given))
