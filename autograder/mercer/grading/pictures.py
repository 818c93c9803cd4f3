"""A given cell that only draws given data shows everyone the same, so it is run once, in the blank notebook.

The solution's pictures will not do: to learn that a figure is like the solution's is to learn of the answer.
"""

import ast
import copy
import functools
import re
from collections.abc import Mapping
from dataclasses import replace

from mercer.base.names import bound_names, has_code, read_names
from mercer.course.master import Cell, Master, MasterCell, Picture
from mercer.grading.student_process import StudentProcess
from mercer.process.interface import CellRun, Job, Stopped
from mercer_checks.cell_source import lines_of, parse

_DRAWS = re.compile(r"\b(plt|sns)\.|\.(plot|hist)\b")
# Writing counts even if it changed nothing in the blank notebook, since a student's file may differ.
_REACHES_OUT = re.compile(
    r"\.\w*(__|load|read|open|from|memmap|Source|query|eval|register|connect|save|dump|tofile|print_)"
    r"|\.to_(?!numpy|list|frame)"
)
_PAST_RESULT = re.compile(r"(?<![\w.])(_{1,3}|_\d+|_oh|Out)\b")
_PLAIN = (ast.Assign, ast.AugAssign, ast.Expr, ast.For)


def run_cell(
    master: Master, place: int | None, student: StudentProcess, below: list[Cell], learnt: dict[int, Picture], job: Job
) -> CellRun:
    """Runs any cell but a test. `place` is that of the master's cell for which it stands."""
    if place is None or job.source != master.cells[place].released or student.may_inherit(job):
        return student.run(job)
    if picture := master.pictures.get(place):
        code = [cell["source"] for cell in below if cell["cell_type"] == "code" and has_code(cell["source"])]
        return _run_or_reuse(job, student, picture, code)
    if master.trial != "pictures" or not may_only_draw(master, master.cells[place]):
        return student.run(job)
    run, picture = _run_and_learn(job, student)
    learnt.update({place: picture} if picture else {})
    return run


def may_only_draw(master: Master, cell: MasterCell) -> bool:
    """By the master's text. Whether it does is seen when the blank notebook runs."""
    if not (cell.step.is_given and cell.cell_type == "code" and _is_plain_drawing(cell.released)):
        return False
    answers = {name for each in master.cells for name in each.binds}
    return not answers & read_names(cell.released) and not any(test.step.plots for test in master.tests)


@functools.lru_cache(maxsize=256)
def _is_plain_drawing(source: str) -> bool:
    try:
        nodes = list(ast.walk(parse(source))) if _DRAWS.search(source) and not _REACHES_OUT.search(source) else []
    except SyntaxError:  # it has a magic
        return False
    stores = (node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store))
    return (
        bool(nodes)
        and all(isinstance(node, _PLAIN) for node in nodes if isinstance(node, ast.stmt))
        and all(isinstance(node, ast.Name | ast.Tuple) for node in stores)
    )


def _run_and_learn(job: Job, student: StudentProcess) -> tuple[CellRun, Picture | None]:
    """In the blank notebook. It gives a picture only if the cell has left all as it was, but for its own names."""
    before = _state(job, student, is_before=True) | _ask(student, {"op": "side-effects"})
    run = student.run(job)
    kinds = {output.get("name", output["output_type"]) for output in run.outputs}
    if run.error or "display_data" not in kinds or "stderr" in kinds or not before.get("inputs"):
        return run, None
    is_same = before == _state(job, student, is_before=False) | _ask(student, {"op": "side-effects"})
    return run, Picture(before["inputs"], copy.deepcopy(run.outputs)) if is_same else None


def _run_or_reuse(job: Job, student: StudentProcess, picture: Picture, below: list[str]) -> CellRun:
    """The cell is spared if it would draw the same, and leaves nothing that the code `below` it could miss."""
    has_result = any(output["output_type"] == "execute_result" for output in picture.outputs)
    is_missed = (below and bound_names(job.source)) or (has_result and any(map(_PAST_RESULT.search, below)))
    if is_missed or _state(job, student, is_before=True).get("inputs") != picture.inputs:
        return student.run(job)
    # As a comment it still counts as a cell, and its text is in the history.
    run = student.run(replace(job, source="\n".join(f"# {line}" for line in lines_of(job.source))))
    return run if run.error else replace(run, outputs=copy.deepcopy(picture.outputs))


def _state(job: Job, student: StudentProcess, *, is_before: bool) -> dict[str, str]:
    reads, own = read_names(job.source), bound_names(job.source)
    request = {"op": "picture", "names": sorted(reads - own), "new": sorted(reads & own) if is_before else []}
    return _ask(student, request | ({"job": vars(job)} if is_before else {}))  # the job, for its seed


def _ask(student: StudentProcess, request: Mapping[str, object]) -> dict[str, str]:
    try:
        return student.request(dict(request))
    except Stopped:
        return {}
