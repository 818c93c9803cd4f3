"""A control experiment. Where the master's own solution cannot pass a test here, failing it is not a mark."""

import threading
from collections.abc import Iterator
from dataclasses import replace

from mercer.course.master import Assignment, Notebook
from mercer.grading.submission import Graded, Grader
from mercer.inert import printable
from mercer.intake import Submission
from mercer.results import TestResult

# What a missing package, file or network raises.
_OF_THE_MACHINE = ("ModuleNotFoundError", "ImportError", "FileNotFoundError", "PermissionError", "OSError", "URLError")


def with_control(grader: Grader, solutions: dict[str, Notebook]) -> Grader:
    """A grader for one assignment. It runs the solutions once, when a submission first meets such an error."""
    lock, control = threading.Lock(), list[Graded]()

    def grade(assignment: Assignment, submission: Submission, student: str) -> Graded:
        graded = grader(assignment, submission, student)
        if all(test.status == "passed" for test in graded.result.tests) or not any(_troubles(graded)):
            return graded
        with lock:
            if not control:
                control.append(grader(assignment, Submission(solutions, {}, ()), "the solution"))
        return _excused(graded, control[0])

    return grade


def _troubles(graded: Graded) -> Iterator[tuple[str, str]]:
    """Each such error, after the name of the notebook that showed it."""
    for name, notebook in graded.notebooks.items():
        outputs = (output for cell in notebook["cells"] for output in cell.get("outputs", ()))
        errors = (f"{output['ename']}: {output['evalue']}" for output in outputs if output["output_type"] == "error")
        yield from ((name, error) for error in errors if any(kind in error for kind in _OF_THE_MACHINE))


def _excused(graded: Graded, control: Graded) -> Graded:
    causes = dict(reversed(list(_troubles(control))))
    impossible = {(t.notebook, t.id) for t in control.result.tests if t.status != "passed" and t.notebook in causes}

    def excuse(test: TestResult) -> TestResult:
        if test.status != "failed" or (test.notebook, test.id) not in impossible:
            return test
        cause = causes[test.notebook]
        cause = cause.partition(":")[0] if test.hidden and "No module named" not in cause else cause
        message = (
            f"The instructor's solution cannot pass this test in the grader either, because of {cause}. "
            "The grader lacks a package or a file: `mercer verify` shows more, and `c.Mercer.readable` lends it files."
        )
        return replace(test, status="undecided", score=None, message=printable(message))

    tests = tuple(map(excuse, graded.result.tests))
    return replace(graded, result=replace(graded.result, tests=tests), retry=tests != graded.result.tests)
