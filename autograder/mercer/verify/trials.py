"""A trial is one grading with an expectation. These are the trials that every assignment must pass."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from mercer.base.results import TestResult
from mercer.course.master import JUDGED, PICTURE, Assignment, Master, MasterCell, grade_id_of
from mercer.course.samples import Sample
from mercer.grading.submission import Graded
from mercer.process.interface import Output

SOLUTION = "the solution earns everything"
BLANK = "the blank earns nothing"
IN_PLACE = "tests give the same marks without the judge"
SAMPLES = "each sample answer gets its verdict, and moves no other mark"
_IF_JUDGED = (
    f"\nIf it passes in Jupyter, remove its tag {JUDGED}. The judge is another process: a seed that it sets, output "
    "that it captures, a name that it patches and a function that it passes never reach the student's code."
)


@dataclass(frozen=True)
class Trial:
    claim: str
    assignment: Assignment
    answers: dict[str, str]  # by grade_id; the other answers stay blank
    problems: Callable[[Graded], Iterable[str]]


def basic_trials(assignment: Assignment, solutions: dict[str, str]) -> Iterator[Trial]:
    yield Trial(SOLUTION, assignment, solutions, lambda graded: [*_lost(graded), *_raised(assignment, graded)])
    yield Trial(BLANK, assignment, {}, lambda graded: [*_earned(graded), *_pictures_raised(assignment, graded)])
    plain = replace(assignment, masters=tuple(map(_unjudged, assignment.masters)))
    yield Trial(IN_PLACE, plain, solutions, lambda graded: [*_lost(graded), *_misread(assignment, graded)])
    yield Trial(IN_PLACE, plain, {}, _earned)


def sample_trial(assignment: Assignment, solutions: dict[str, str], sample: Sample) -> Trial:
    own = {(master.name, test.grade_id) for master in assignment.masters for test in master.tests_of(sample.exercise)}

    def problems(graded: Graded) -> Iterator[str]:
        mine = [test for test in graded.result.tests if (test.notebook, test.id) in own]
        messages = "\n".join(test.message for test in mine if test.status != "passed" or sample.verdict == "passed")
        if (got := outcome(mine)) != sample.verdict:
            yield f"is {got}, not {sample.verdict}\n{messages}"
        elif sample.diagnosis and sample.diagnosis not in (named := [m.id for t in mine for m in t.misconceptions]):
            yield f"is diagnosed as {', '.join(named) or 'nothing'}, not {sample.diagnosis}\n{messages}"
        elif sample.says not in messages:
            yield f"is not told {sample.says!r}\n{messages}"
        for test in graded.result.tests:
            if test not in mine and test.status != "passed":
                yield f"costs {test.id}, of another exercise\n{test.message}"
        yield from _pictures_raised(assignment, graded)

    label = f"{sample.exercise} ({sample.note or sample.code.strip()[:40]})"
    answers = solutions | {sample.exercise: sample.code}
    return Trial(SAMPLES, assignment, answers, lambda graded: (f"{label} {text}" for text in problems(graded)))


def outcome(tests: Iterable[TestResult]) -> str:
    """Of an exercise, over all its tests."""
    statuses = {test.status for test in tests}
    return "passed" if statuses == {"passed"} else "failed" if "failed" in statuses else "undecided"


def _unjudged(master: Master) -> Master:
    def plain(metadata: dict[str, Any]) -> dict[str, Any]:
        return metadata | {"tags": [tag for tag in metadata.get("tags", ()) if tag != JUDGED]}

    return replace(master, cells=tuple(replace(cell, metadata=plain(cell.metadata)) for cell in master.cells))


def _lost(graded: Graded) -> list[str]:
    lost = (test for test in graded.result.tests if test.status != "passed")
    return [f"{t.id} is {t.status}\n{t.message}" + _IF_JUDGED * (t.judged and not t.verdicts) for t in lost]


def _earned(graded: Graded) -> list[str]:
    return [
        f"{test.id} gives the blank {test.score:g}" if test.score else f"{test.id} is {test.status}\n{test.message}"
        for test in graded.result.tests
        if test.score or test.status == "undecided"
    ]


def _outputs(assignment: Assignment, graded: Graded) -> Iterator[tuple[MasterCell, Output]]:
    for master in assignment.masters:
        known = master.by_grade_id
        for cell in graded.notebooks[master.name]["cells"]:
            if grade_id := grade_id_of(cell):
                yield from ((known[grade_id], output) for output in cell.get("outputs", ()))


def _raised(assignment: Assignment, graded: Graded, tag: str | None = None) -> list[str]:
    return [
        f"makes {cell.grade_id} raise {output['ename']}: {output['evalue']}"
        for cell, output in _outputs(assignment, graded)
        if output["output_type"] == "error" and cell.role != "test" and tag in (None, *cell.metadata.get("tags", ()))
    ]


def _pictures_raised(assignment: Assignment, graded: Graded) -> list[str]:
    return _raised(assignment, graded, PICTURE)


def _misread(assignment: Assignment, graded: Graded) -> Iterator[str]:
    """Outputs from which nbgrader on its own would take a wrong mark."""
    for cell, output in _outputs(assignment, graded):
        shown = output["data"].get("text/plain", "") if output["output_type"] == "execute_result" else ""
        if cell.role == "test" and shown.startswith(("Verdict(", "PASSED", "True", "np.True_")):
            yield f"{cell.grade_id} ends in a displayed verdict, which nbgrader gives full marks even when it is false"
        if cell.judged and output.get("name") == "stderr":
            yield f"{cell.grade_id} writes to stderr, which nbgrader scores 0\n{output['text']}"
