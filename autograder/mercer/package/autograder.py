"""What runs on Gradescope: `python -m mercer.package.autograder (check | grade) /autograder`."""

import functools
import json
import sys
import time
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any

from mercer.base.errors import GraderFault, MercerError
from mercer.base.files import write_atomic
from mercer.base.results import Result, TestResult, require_version
from mercer.base.sanitise import printable
from mercer.base.settings import read_settings
from mercer.course.master import Assignment, assignment_from_json
from mercer.course.versions import doubt_about
from mercer.engines import open_engine
from mercer.grading.needs import Needs, unmet
from mercer.grading.submission import grade_path, grade_submission, not_graded
from mercer.reports.terminal import describe_protections
from mercer_checks.versions import plain_id

PLAN = "assignment.json"
FLAG = "NEEDS A PERSON"  # one phrase, so that an instructor can search all results for it
_STUDENT = "student"
_IGNORED = ("*.pyc", "__pycache__")


def results_json(result: Result, assignment: Assignment, hidden: str, ids: Set[str] = frozenset()) -> dict[str, Any]:
    """Gradescope has no pending mark and insists on a score, so one that is not final says so, where all can see.

    `ids` are those that the submission's authors go by.
    """
    tests = [_test(test, assignment, hidden) for test in result.tests]
    notes = []
    if result.error is not None:
        notes.append(
            f"NOT GRADED. {result.error}\n"
            "The 0 shown is not your mark. Hand the notebook in again, or tell your instructor."
        )
    elif result.needs_attention:
        notes.append(
            f"The score is not final: tests worth {result.pending_score:g} could not be decided automatically, "
            "and are not counted yet. Ask your instructor to mark them."
        )
    notes += [
        f"The score is not final: the notebook {why}. Hand in your own version, or ask your instructor to accept this."
        for stated in result.stated
        if (why := doubt_about(stated, {_STUDENT} if stated.id in ids else set(), {_STUDENT}))
    ]
    if flagged := printable("\n".join(notes)):
        tests.insert(0, {"name": FLAG, "status": "failed", "output": flagged, "visibility": "visible"})
    cells = (cell for master in assignment.masters for cell in master.cells)
    if by_hand := sum(cell.points for cell in cells if cell.role != "test"):
        notes.append(f"Answers worth {by_hand:g} more are marked by hand.")
    notes += [f"Repair: {repair}" for repair in result.repairs]
    return {
        "score": result.score or 0,
        "output": printable("\n".join(notes)),
        **dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text"),
        "stdout_visibility": "hidden",
        "extra_data": {"status": result.status, "pending_score": result.pending_score, "error": result.error},
        "tests": tests,
    }


def stopped(assignment: Assignment) -> dict[str, Any]:
    """The results that stand if the grader never gets to write its own."""
    cause = "Grading did not finish: it ran out of time or memory, or the grader failed."
    return results_json(Result(_STUDENT, assignment.name, assignment.max_score, error=cause), assignment, "visible")


def _test(test: TestResult, assignment: Assignment, hidden: str) -> dict[str, Any]:
    name = f"{test.notebook}: {test.id}" if len(assignment.masters) > 1 else test.id
    entry: dict[str, Any] = {
        "name": f"{name} (undecided)" if test.score is None else name,
        "max_score": test.max_score,
        "status": "passed" if test.status == "passed" else "failed",
        "output": test.message,
        "visibility": hidden if test.hidden else "visible",
    }
    return entry if test.score is None else entry | {"score": test.score}


def _check(plan: Mapping[str, Any], root: Path) -> None:
    """Run as the image is built, so that the instructor hears of what is missing before any student does."""
    if lacking := list(unmet(Needs(**plan["needs"]))):
        raise MercerError(f"{'; '.join(lacking)}. Add libraries with `mercer package gradescope --with NAME`.")


def _grade(plan: Mapping[str, Any], root: Path) -> None:
    started = time.monotonic()
    assignment, settings = assignment_from_json(plan["assignment"]), read_settings(plan["settings"])
    try:
        _check(plan, root)
        with open_engine(settings, [root]) as engine:
            grader = functools.partial(grade_submission, engine, settings)
            result = grade_path(grader, assignment, root / "submission", _STUDENT, _IGNORED).result
            print(describe_protections(engine.protections))
    except MercerError as error:
        result = not_graded(assignment, _STUDENT, GraderFault(str(error))).result
    # Only now, with every process of the student's gone, so that nothing can write over it.
    results = results_json(result, assignment, plan["hidden"], _authors_ids(root) if result.stated else set())
    results["execution_time"] = round(time.monotonic() - started)
    write_atomic(root / "results" / "results.json", json.dumps(results, indent=1).encode())
    for flag in (test for test in results["tests"][:1] if test["name"] == FLAG):
        print(f"{FLAG}: {flag['output']}")


def _authors_ids(root: Path) -> set[str]:
    path = root / "submission_metadata.json"
    users = json.loads(path.read_bytes()).get("users", ()) if path.exists() else ()
    return {plain_id(user[key]) for user in users for key in ("sid", "email") if user.get(key)}


def main(action: str, root: Path) -> None:
    plan = json.loads((root / "source" / PLAN).read_bytes())
    try:
        require_version(plan["version"], PLAN)
        {"check": _check, "grade": _grade}[action](plan, root)
    except MercerError as error:
        sys.exit(f"mercer: {error}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
