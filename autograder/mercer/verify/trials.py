"""A trial is one grading with an expectation. These are the trials that every assignment must pass."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from mercer.base.results import TestResult
from mercer.course.master import PICTURE, Assignment, Master, MasterCell, grade_id_of
from mercer.course.plan import Trust
from mercer.course.samples import Sample
from mercer.grading.notebook import describe
from mercer.grading.rulings import earns
from mercer.grading.submission import Graded
from mercer.process.interface import Output

SOLUTION = "the solution earns everything"
PROTECTED = "every test is protected from forgery"
BLANK = "the blank earns nothing"
IN_PLACE = "tests give the same marks without the judge"
SAMPLES = "each sample answer gets its verdict, and moves no other mark"


@dataclass(frozen=True)
class Trial:
    claim: str
    assignment: Assignment
    answers: dict[str, str]  # by grade_id; the other answers stay blank
    problems: Callable[[Graded], Iterable[str]]
    ids: tuple[str, ...] = ("",)  # the versions that it is graded on, one after another while every test passes
    copied_from: str | None = None  # the version that the answers are worked out for, if that is another


def solution_problems(assignment: Assignment, graded: Graded) -> Iterator[str]:
    """The instructor may read hidden lines, so each is named with its error."""
    for master in assignment.masters:
        for finding in graded.findings[master.name]:
            test, ruling = master.cells[finding.place], finding.in_place or finding.judge
            if test.role != "test" or not ruling:
                continue
            if ruling.status != "passed" or earns(ruling, test.points) < test.points:
                is_visible = finding.in_place is not None and finding.in_place == finding.visible
                account = describe(replace(test, source=test.released) if is_visible else test, ruling)
                cause = f"\nThe machine may be at fault: {test.trust.lack}" if test.trust.lack not in account else ""
                yield f"{test.grade_id} is {'failed' if ruling.status == 'passed' else ruling.status}\n{account}{cause}"
    yield from raised(assignment, graded)
    yield from _misread(assignment, graded)


def unprotected(assignment: Assignment) -> Iterator[str]:
    for test in (test for master in assignment.masters for test in master.tests):
        if test.trust.weakness:
            yield f"{test.grade_id}: {test.trust.weakness}"


def basic_trials(assignment: Assignment, solutions: dict[str, str]) -> Iterator[Trial]:
    yield Trial(
        BLANK, assignment, {}, lambda graded: [*earned(graded.result.tests), *raised(assignment, graded, PICTURE)]
    )
    alone = {(m.name, test.grade_id) for m in assignment.masters for test in m.tests if test.trust.route == "judge"}
    if not alone:
        return  # the others have run in place already
    plain = replace(assignment, masters=tuple(map(_in_place, assignment.masters)))

    def of(graded: Graded) -> list[TestResult]:
        return [test for test in graded.result.tests if (test.notebook, test.id) in alone]

    def lost(graded: Graded) -> Iterator[str]:
        yield from (f"{test.id} is {test.status}\n{test.message}" for test in of(graded) if test.status != "passed")
        yield from _misread(assignment, graded, "judge")

    yield Trial(IN_PLACE, plain, solutions, lost)
    yield Trial(IN_PLACE, plain, {}, lambda graded: earned(of(graded)))


def sample_trial(assignment: Assignment, solutions: dict[str, str], sample: Sample) -> Trial:
    def problems(graded: Graded) -> Iterator[str]:
        mine = results_of(sample.exercise, assignment.masters, graded)
        messages = "\n".join(test.message for test in mine if test.status != "passed" or sample.verdict == "passed")
        if (got := outcome(mine)) != sample.verdict:
            yield f"is {got}, not {sample.verdict}\n{messages}"
        elif sample.diagnosis and sample.diagnosis not in (named := [m.id for t in mine for m in t.misconceptions]):
            yield f"is diagnosed as {', '.join(named) or 'nothing'}, not {sample.diagnosis}\n{messages}"
        elif sample.says not in messages:
            yield f"is not told {sample.says!r}\n{messages}"
        for test in graded.result.tests:
            if test not in mine and test.status != "passed" and not test.solution_fails:
                yield f"costs {test.id}, of another exercise\n{test.message}"
        yield from raised(assignment, graded, PICTURE)

    label = f"{sample.exercise} ({sample.note or sample.code.strip()[:40]})"
    answers = solutions | {sample.exercise: sample.code}
    return Trial(SAMPLES, assignment, answers, lambda graded: (f"{label} {text}" for text in problems(graded)))


def results_of(exercise: str, masters: Iterable[Master], graded: Graded) -> list[TestResult]:
    own = {(master.name, test.grade_id) for master in masters for test in master.tests_of(exercise)}
    return [test for test in graded.result.tests if (test.notebook, test.id) in own]


def outcome(tests: Iterable[TestResult]) -> str:
    """Of an exercise, over all its tests."""
    statuses = {test.status for test in tests}
    return "passed" if statuses == {"passed"} else "failed" if "failed" in statuses else "undecided"


def _in_place(master: Master) -> Master:
    cells = (replace(cell, trust=Trust(), step=replace(cell.step, feeds=False)) for cell in master.cells)
    return replace(master, cells=tuple(cells))


def earned(tests: Iterable[TestResult]) -> list[str]:
    return [
        f"{test.id} gives the blank {test.score:g}" if test.score else f"{test.id} is {test.status}\n{test.message}"
        for test in tests
        if test.score or (test.status == "undecided" and not test.solution_fails)
    ]


def _outputs(assignment: Assignment, graded: Graded) -> Iterator[tuple[MasterCell, Output]]:
    for master in assignment.masters:
        known = master.by_grade_id
        for cell in graded.notebooks[master.name]["cells"]:
            if grade_id := grade_id_of(cell):
                yield from ((known[grade_id], output) for output in cell.get("outputs", ()))


def raised(assignment: Assignment, graded: Graded, tag: str | None = None) -> list[str]:
    return [
        f"makes {cell.grade_id} raise {output['ename']}: {output['evalue']}"
        for cell, output in _outputs(assignment, graded)
        if output["output_type"] == "error" and cell.role != "test" and tag in (None, *cell.tags)
    ]


def _misread(assignment: Assignment, graded: Graded, route: str = "both") -> Iterator[str]:
    """Outputs from which nbgrader on its own would take a wrong mark."""
    for cell, output in _outputs(assignment, graded):
        if cell.role != "test" or (cell.trust.route == "judge") != (route == "judge"):
            continue
        shown = output["data"].get("text/plain", "") if output["output_type"] == "execute_result" else ""
        if shown.startswith(("Verdict(", "PASSED", "True", "np.True_")):
            yield f"{cell.grade_id} ends in a displayed verdict, which nbgrader gives full marks even when it is false"
        if cell.is_tagged and output.get("name") == "stderr":
            yield f"{cell.grade_id} writes to stderr, which nbgrader scores 0\n{output['text']}"
