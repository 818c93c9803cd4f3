"""From a rebuilt notebook to its tests' results. Every way of grading comes through `grade_notebook`."""

from dataclasses import dataclass, replace

from mercer.base.names import read_names
from mercer.base.results import TestResult
from mercer.base.sanitise import printable, safe_markdown
from mercer.base.settings import Settings
from mercer.course.master import Master, MasterCell, Notebook, Picture, grade_id_of
from mercer.grading.explain import BY_HAND, IN_HIDDEN_PART, explain, is_above_hidden
from mercer.grading.first_run import jobs_of, run_first
from mercer.grading.rulings import Outcome, disagree, earns, judge_all, run_hidden, settled_early
from mercer.grading.scratch import with_changes
from mercer.grading.setup import setup_of, setup_shared_by
from mercer.grading.student_process import Revisits, StudentProcess
from mercer.judge.client import Judge, Ruling
from mercer.process import outputs
from mercer.process.interface import Engine, Files, Output
from mercer_checks.display import mime_bundle

_DISAGREE = (
    "The test passes beside your code, but the judge, which runs it apart from your code, could not confirm that."
)
_BROKE = "The test passes in the judge, but not beside your code, which may have changed a name or data that it uses."
_SOLUTION_FAILS = "The instructor's solution does not pass this test in the grader either"
_SUPPLY = (
    "Install the package, raise the limit, or lend the file by `c.Mercer.readable` and open it by its full path. "
    "`mercer verify` shows more."
)


@dataclass(frozen=True)
class Finding:
    """How one of the master's cells ran. It may quote a hidden test, so it is for the instructor alone."""

    place: int
    visible: Ruling | None
    in_place: Ruling | None
    judge: Ruling | None


@dataclass(frozen=True)
class GradedNotebook:
    notebook: Notebook  # with its outputs, for autograded/
    tests: tuple[TestResult, ...]
    files: Files  # the scratch folder at the end, if it was asked for
    findings: tuple[Finding, ...]
    ran_again: bool  # since no copy of the process would do
    timed_out: bool
    pictures: dict[int, Picture]


def grade_notebook(
    engine: Engine,
    master: Master,
    notebook: Notebook,
    settings: Settings,
    *,
    files: Files,
    master_files: Files,
    keep_files: bool = False,
) -> GradedNotebook:
    """Run a notebook from `intake.rebuild`. The student's process gets `files`, the judge only `master_files`."""
    cells = [cell | {"outputs": []} if cell["cell_type"] == "code" else dict(cell) for cell in notebook["cells"]]
    setup = setup_of(master, jobs := jobs_of(master), master_files)
    shared = setup_shared_by(setup, cells, files)
    first, for_judge, for_hidden = (StudentProcess(engine, files, shared, settings) for _ in range(3))
    with first:
        run = run_first(master, jobs, cells, first, settings)
        left_behind = with_changes(files, first) if keep_files else {}
        outcomes = [settled_early(master, moment) for moment in run.moments]
        visits = Revisits(for_judge, run.jobs, settings), Revisits(for_hidden, run.whole_jobs, settings)
        with for_judge, Judge(engine, master_files, setup, settings, master.run) as judge:
            judge_all(master, outcomes, judge, visits[0], settings)
        with for_hidden:
            run_hidden(master, outcomes, visits[1], settings)
    tests, by_label = [], {grade_id_of(cell): cell for cell in cells}
    for outcome in (each for each in outcomes if each.moment.cell.role == "test"):
        tests.append(result := _result(master, outcome, run.answer_errors, settings))
        by_label[result.id]["outputs"] = _outputs(outcome, result)
    if [test.id for test in tests] != [test.grade_id for test in master.tests]:
        raise ValueError(f"the notebook does not hold each test of {master.name} once")
    for count, cell in enumerate((cell for cell in cells if cell["cell_type"] == "code"), 1):
        for numbered in (cell, *(output for output in cell["outputs"] if "execution_count" in output)):
            numbered["execution_count"] = count
    given = {cell.source for cell in master.cells}
    for cell in cells:
        if cell["cell_type"] != "code" and cell["source"] not in given:
            cell["source"] = safe_markdown(cell["source"])
    findings = tuple(Finding(each.moment.place, each.moment.visible, each.in_place, each.judge) for each in outcomes)
    rulings = (ruling for each in outcomes for ruling in (each.in_place, each.judge) if ruling)
    timed_out = first.timed_out or for_hidden.timed_out or any(ruling.timed_out for ruling in rulings)
    ran_again = any(each.ran_again for each in visits)
    return GradedNotebook(
        notebook | {"cells": cells}, tuple(tests), left_behind, findings, ran_again, timed_out, run.pictures
    )


def _result(master: Master, outcome: Outcome, errors: dict[str, str | None], settings: Settings) -> TestResult:
    test = outcome.moment.cell
    ruling, source = _deciding(outcome)
    message = explain(test, ruling, source, _answer_error(master, test, errors), settings)
    if (in_hidden := _failed_in_hidden_part(outcome, ruling)) and not all(ruling.verdicts):
        message = f"{message}\n{IN_HIDDEN_PART}"  # a check's verdict reads the same in either part
    status, score = ruling.status, earns(ruling, test.points)
    score = (
        earns(outcome.judge, test.points) if outcome.judge and score else score
    )  # its last digits are not the student's
    if status == "passed" and ruling.credit is not None and ruling.credit < test.points:
        status, message = "failed", f"{message}\nThe test gave {score:g} of its {test.points:g} marks.".strip()
    if disagree(outcome):
        status, message = "undecided", f"{_DISAGREE if ruling.status == 'passed' else _BROKE}\n{BY_HAND}"
    if in_doubt := status == "failed" and not score and bool(test.trust.solution_fails):
        why = f", because of {test.trust.lack}. {_SUPPLY}" if test.trust.lack else "."
        status = "failed" if test.trust.solution_fails == "assertion" and not test.trust.lack else "undecided"
        message = printable(f"{message}\n{_SOLUTION_FAILS}{why}\n{BY_HAND}").strip()
    verdicts = () if disagree(outcome) else ruling.verdicts
    return TestResult(
        str(test.grade_id),
        master.name,
        status,
        None if status == "undecided" or in_doubt else score,
        test.points,
        message,
        verdicts,
        judged=not test.trust.weakness,
        hidden=test.has_hidden,
        solution_fails=in_doubt,
        in_hidden_part=in_hidden,
    )


def _deciding(outcome: Outcome) -> tuple[Ruling, str | None]:
    """The ruling that gives the mark, and the text of its lines if the student may read its error."""
    test, judged, in_place = outcome.moment.cell, outcome.judge, outcome.in_place
    verdicts = judged.verdicts if judged else ()
    if in_place and outcome.is_visible:
        return replace(in_place, verdicts=verdicts if judged else in_place.verdicts), test.released
    visible = outcome.moment.visible
    if in_place and visible and in_place.status == visible.status != "passed" and not test.has_hidden:
        return visible, test.released
    if in_place and not (judged and judged.status == in_place.status == "failed"):
        return replace(in_place, verdicts=verdicts if in_place.status == "passed" else ()), None
    assert judged
    is_visible = not test.has_hidden or (bool(judged.lines) and is_above_hidden(test, judged.lines[0]))
    return judged, test.source if is_visible and test.trust.route == "judge" else None


def _failed_in_hidden_part(outcome: Outcome, ruling: Ruling) -> bool:
    test, visible = outcome.moment.cell, outcome.moment.visible
    if not test.has_hidden or ruling.status != "failed" or outcome.is_visible:
        return False
    if visible:
        return visible.status == "passed"
    if not ruling.lines or is_above_hidden(test, ruling.lines[0]):  # the judge alone ran it, and knows the line
        return False
    return not test.released.rstrip().endswith("\n".join(test.source.split("\n")[ruling.lines[0] - 1 :]).rstrip())


def _outputs(outcome: Outcome, result: TestResult) -> list[Output]:
    """For the instructor: what each run of the test showed, ending so that one that did not pass looks so."""
    judged = outcome.judge
    shown = list(outcome.moment.outputs if outcome.outputs is None else outcome.outputs)
    if judged and not outcome.in_place:
        verdicts = [{"output_type": "display_data", "data": mime_bundle(v), "metadata": {}} for v in judged.verdicts]
        shown = [*([outputs.stream("stdout", judged.printed)] if judged.printed else []), *verdicts]
    if judged and outcome.in_place and disagree(outcome):
        there, apart = (describe(outcome.moment.cell, each) for each in (outcome.in_place, judged))
        both = f"Beside the student's code: {there}\nIn the judge: {apart}\n"
        shown.append(outputs.stream("stdout", printable(both)))
    has_error = any(each["output_type"] == "error" for each in shown)
    if result.status == "passed" or (has_error and result.status == "failed"):
        return shown
    if judged and not outcome.in_place and judged.error:
        shown.append(outputs.stream("stdout", printable(describe(outcome.moment.cell, judged)) + "\n"))
    rest = result.message.removeprefix(printable("\n".join(map(str, result.verdicts)))).strip()
    return [*shown, outputs.error(result.status.capitalize(), rest or "see the verdict above")]


def describe(test: MasterCell, ruling: Ruling) -> str:
    """A run of the whole test, for the instructor, who may read its hidden lines."""
    lines, failed = test.source.split("\n"), [str(verdict) for verdict in ruling.verdicts if not verdict]
    cause = ruling.error or (ruling.missing and f"`{ruling.missing}` is not defined") or "\n".join(failed)
    where = [f"at line {n}: {lines[n - 1].strip()}" for n in ruling.lines[-1:] if 0 < n <= len(lines)]
    ending = ruling.status if ruling.credit is None else f"it gave {ruling.credit:g}"
    return "\n  ".join([cause or ending, *where])


def _answer_error(master: Master, test: MasterCell, errors: dict[str, str | None]) -> str | None:
    """The error of the last answer that the test reads, or else of the answer just above it."""
    above = [cell for cell in master.cells[: master.cells.index(test)] if cell.grade_id in errors]
    read = [cell for cell in above if read_names(test.source) & set(cell.binds)]
    read += [cell for cell in above[-1:] if not cell.binds]  # it changes a value in place
    return next((errors[str(cell.grade_id)] for cell in reversed(read or above)), None)
