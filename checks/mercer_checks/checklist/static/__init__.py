"""The static front end: an abstract interpreter that turns source into events without running any of it."""

import contextvars
from collections.abc import Sequence

from mercer_checks.checklist import personal
from mercer_checks.checklist.events import Cell, Trace
from mercer_checks.checklist.static.interpreter.imports import Source, Surroundings
from mercer_checks.checklist.static.interpreter.source import read_cell
from mercer_checks.checklist.static.interpreter.statements import Interpreter
from mercer_checks.checklist.static.state.contents import METER

__all__ = ["Source", "Surroundings", "trace_cells"]


def trace_cells(cells: Sequence[Cell], project: Surroundings | None = None) -> Trace:
    """What the cells would do if they were run in order. Whatever could not be followed is a Gap.

    Without a `project`, as in grading, only what the cells are seen to do counts: nothing is inferred from names.
    """
    return contextvars.copy_context().run(_interpret, cells, project)


def _interpret(cells: Sequence[Cell], project: Surroundings | None) -> Trace:
    interpreter = Interpreter(project)
    METER.set(interpreter.spend)
    for cell in cells:
        tree, gaps = read_cell(cell)
        interpreter.note_svm_names(cell[1])
        interpreter.events += gaps
        if tree:
            interpreter.run_cell(cell[0], tree)
    interpreter.finish()
    records = (record for cell in cells for record in personal.records(cell))
    return Trace((*interpreter.events, *dict.fromkeys(interpreter.faults), *records))
