"""Which cells of a master the judge runs, and which names each may fetch from the student."""

import builtins
import re
from dataclasses import dataclass

from mercer.base.names import bound_names, read_names
from mercer.course.master import PICTURE, Master, MasterCell


@dataclass(frozen=True)
class Step:
    cell: MasterCell
    fetch: tuple[str, ...]
    answers: tuple[str, ...]  # names whose absence is the student's doing, not the course's


def plan(master: Master) -> list[Step]:
    """The setup cells and judged tests, in order, up to the last such test."""
    steps: list[Step] = []
    answers: set[str] = set()
    reserved = set(vars(builtins))
    uses: dict[str, frozenset[str]] = {}  # a helper from a setup cell may read answers too
    for cell in master.cells:
        answers |= set(cell.binds)
        is_setup = cell.role == "locked" and cell.cell_type == "code" and PICTURE not in cell.metadata.get("tags", ())
        if not (is_setup or cell.judged):
            continue
        bound, read = bound_names(cell.source), read_names(cell.source)
        if cell.judged:
            by_text = read & {"globals", "locals", "vars", "dir"}  # as in `"phi" in globals()`
            quoted = set(re.findall(r"\w+", cell.source)) if by_text else set()
            fetch = tuple(sorted((_with_helpers(read, uses) | quoted) & answers - reserved))
            steps.append(Step(cell, fetch, fetch))
            answers -= bound - read
        else:
            steps.append(Step(cell, (), tuple(sorted(answers))))
            reserved |= bound
            uses |= dict.fromkeys(bound, read)
    while steps and not steps[-1].cell.judged:
        steps.pop()
    return steps


def _with_helpers(names: frozenset[str], uses: dict[str, frozenset[str]]) -> frozenset[str]:
    while more := {used for name in names for used in uses.get(name, ())} - names:
        names = names | more
    return names
