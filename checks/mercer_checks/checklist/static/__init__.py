"""The static front end: an abstract interpreter that turns source into events without running any of it."""

import contextvars
from collections.abc import Sequence

from mercer_checks.checklist import personal
from mercer_checks.checklist.events import Cell, Trace
from mercer_checks.checklist.static.interpreter.source import read_cell
from mercer_checks.checklist.static.interpreter.statements import Interpreter
from mercer_checks.checklist.static.state.contents import METER

__all__ = ["trace_cells"]


def trace_cells(cells: Sequence[Cell]) -> Trace:
    """What the cells would do if they were run in order. Whatever could not be followed is a Gap."""
    return contextvars.copy_context().run(_interpret, cells)


def _interpret(cells: Sequence[Cell]) -> Trace:
    interpreter = Interpreter()
    METER.set(interpreter.spend)
    for cell in cells:
        tree, gaps = read_cell(cell)
        interpreter.events += gaps
        if tree:
            interpreter.run_cell(cell[0], tree)
    interpreter.note_uncalled()
    records = (record for cell in cells for record in personal.records(cell))
    return Trace((*interpreter.events, *dict.fromkeys(interpreter.faults), *records))
