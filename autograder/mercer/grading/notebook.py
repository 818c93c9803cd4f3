"""From a rebuilt notebook to its tests' results. Every way of grading comes through `grade_notebook`."""

import math
import re
from dataclasses import dataclass
from typing import Any

from mercer.base.names import has_code, read_names
from mercer.base.results import TestResult
from mercer.base.sanitise import printable, safe_markdown
from mercer.base.settings import Settings
from mercer.base.text import digest
from mercer.course.master import SKIP, Cell, Master, MasterCell, Notebook, grade_id_of
from mercer.grading.explain import UNANSWERED, explain, with_advice
from mercer.grading.scratch import with_changes
from mercer.grading.student_process import OutOfTime, StudentProcess
from mercer.judge.client import Judge, Ruling
from mercer.judge.plan import plan
from mercer.process import outputs
from mercer.process.interface import CellRun, Engine, Files, Output
from mercer_checks.display import mime_bundle
from mercer_checks.verdict import Status

_UNITTEST_FAILED = re.compile(r"^FAILED \((failures|errors)=\d", re.MULTILINE)  # its runner raises nothing


@dataclass(frozen=True)
class GradedNotebook:
    notebook: Notebook  # with its outputs, for autograded/
    tests: tuple[TestResult, ...]
    files: Files  # the scratch folder at the end, if it was asked for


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
    roles, tests = master.by_grade_id, []
    own_code: list[tuple[int, str]] = []
    answer_errors: dict[str, str | None] = {}
    # Seeds follow from the text, so a regrade repeats itself, and all students meet the same draws in the judge.
    work_seed = _seed(*(cell["source"] for cell in cells))
    with (
        StudentProcess(engine, files, work_seed, settings) as student,
        Judge(engine, plan(master), master_files, _seed(*(test.source for test in master.tests)), settings) as judge,
    ):
        code = ((number, cell) for number, cell in enumerate(cells, 1) if cell["cell_type"] == "code")
        for count, (number, cell) in enumerate(code, 1):
            known = roles.get(grade_id_of(cell) or "")
            if known and known.role == "test":
                ruling, cell["outputs"] = _rule(known, student, judge, own_code)
                message = explain(known, ruling, _answer_error(master, known, answer_errors), settings)
                tests.append(result := _mark(master, known, ruling, message))
                cell["outputs"] += _ending(result, ruling, cell["outputs"])
            else:
                run = _run(cell, student, settings)
                cell["outputs"] = run.outputs
                if not known or known.role != "locked":
                    own_code.append((number, cell["source"]))
                if known and known.role != "locked":
                    untouched = cell["source"] == known.source or not has_code(cell["source"])
                    answer_errors[str(known.grade_id)] = UNANSWERED if untouched else run.error
            for numbered in (cell, *(output for output in cell["outputs"] if "execution_count" in output)):
                numbered["execution_count"] = count
        left_behind = with_changes(files, student) if keep_files else {}
    given = {cell.source for cell in master.cells}
    for cell in cells:
        if cell["cell_type"] != "code" and cell["source"] not in given:
            cell["source"] = safe_markdown(cell["source"])
    order = [test.grade_id for test in master.tests]
    if sorted(map(str, order)) != sorted(test.id for test in tests):
        raise ValueError(f"the notebook does not hold each test of {master.name} once")
    tests.sort(key=lambda test: order.index(test.id))
    return GradedNotebook(notebook | {"cells": cells}, tuple(tests), left_behind)


def _seed(*texts: str) -> int:
    return int(digest(*texts)[:8], 16)


def _run(cell: Cell, student: StudentProcess, settings: Settings) -> CellRun:
    if not cell["source"].strip() or SKIP in cell["metadata"].get("tags", ()):
        return CellRun([])
    try:
        run = student.run(cell["source"])
    except OutOfTime:
        return CellRun([outputs.error("NotRun", f"The notebook had used its {settings.notebook_seconds:g} s.")])
    if run.stopped:
        run.outputs.append(outputs.error("CellStopped", str(run.error)))
    elif run.error and run.error != "NotImplementedError":
        advice = with_advice(run.error, settings).removeprefix(run.error).strip()
        run.outputs.extend([outputs.stream("stdout", advice + "\n")] if advice else [])
    return run


def _rule(
    test: MasterCell, student: StudentProcess, judge: Judge, own_code: list[tuple[int, str]]
) -> tuple[Ruling, list[Output]]:
    try:
        if test.judged:
            ruling = judge.rule(str(test.grade_id), student.ready, own_code)
            student.require_disk(ruling.error)
            shown = [{"output_type": "display_data", "data": mime_bundle(v), "metadata": {}} for v in ruling.verdicts]
            return ruling, ([outputs.stream("stdout", ruling.printed)] if ruling.printed else []) + shown
        if not test.source.strip():
            return Ruling("passed"), []
        run, seen = student.run_test(test.source)
    except OutOfTime as reason:
        return Ruling("undecided", error=str(reason)), []
    return _ruling_in_place(test, run, seen), run.outputs


def _ruling_in_place(test: MasterCell, run: CellRun, seen: dict[str, Any]) -> Ruling:
    # A magic such as %%capture shows an error without raising it.
    shown = next((outputs.describe(output) for output in run.outputs if output["output_type"] == "error"), None)
    if error := run.error or shown:
        status: Status = "undecided" if error.startswith("CheckUndecided") else "failed"
        return Ruling(
            status, error=error, line=seen["line"] if type(seen.get("line")) is int else None, stopped=run.stopped
        )
    if seen.get("reached") is not True:
        return Ruling("failed", error="The test did not run to its end.", stopped=True)
    if "unittest" in test.source and _UNITTEST_FAILED.search(outputs.on_stderr(run.outputs)):
        return Ruling("failed", error="unittest reports that a test failed.", stopped=True)
    credit = seen.get("credit")
    return Ruling("passed", credit if credit is None or (type(credit) is float and not math.isnan(credit)) else 0.0)


def _mark(master: Master, test: MasterCell, ruling: Ruling, message: str) -> TestResult:
    status, score = ruling.status, {"passed": test.points, "failed": 0.0, "undecided": None}[ruling.status]
    if status == "passed" and ruling.credit is not None and ruling.credit < test.points:
        status, score = "failed", max(ruling.credit, 0.0)
        message = f"{message}\nThe test gave {score:g} of its {test.points:g} marks.".strip()
    hidden = test.source != test.released
    return TestResult(
        str(test.grade_id), master.name, status, score, test.points, message, ruling.verdicts, test.judged, hidden
    )


def _ending(result: TestResult, ruling: Ruling, shown: list[Output]) -> list[Output]:
    """What makes a test cell that did not pass look so in the formgrader."""
    if result.status == "passed" or (not ruling.stopped and any(each["output_type"] == "error" for each in shown)):
        return []
    rest = result.message.removeprefix(printable("\n".join(map(str, ruling.verdicts)))).strip()
    return [outputs.error(result.status.capitalize(), rest or "see the verdict above")]


def _answer_error(master: Master, test: MasterCell, errors: dict[str, str | None]) -> str | None:
    """The error of the last answer that the test reads, or else of the answer just above it."""
    above = [cell for cell in master.cells[: master.cells.index(test)] if cell.grade_id in errors]
    read = [cell for cell in above if read_names(test.source) & set(cell.binds)]
    return next((errors[str(cell.grade_id)] for cell in reversed(read or above)), None)
