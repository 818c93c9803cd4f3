"""The static front end: an abstract interpreter that turns source into events without running any of it."""

import contextvars
from collections.abc import Sequence

from mercer_checks.checklist import personal
from mercer_checks.checklist.events import Cell, Trace
from mercer_checks.checklist.static.interpreter.imports import Finder, Source
from mercer_checks.checklist.static.interpreter.source import read_cell
from mercer_checks.checklist.static.interpreter.statements import Interpreter
from mercer_checks.checklist.static.state.contents import METER

__all__ = ["Finder", "Source", "trace_cells"]


def trace_cells(cells: Sequence[Cell], find: Finder | None = None) -> Trace:
    """What the cells would do if they were run in order. Whatever could not be followed is a Gap.

    `find` gives the project's own modules, so that imports of them are followed.
    """
    return contextvars.copy_context().run(_interpret, cells, find)


def _interpret(cells: Sequence[Cell], find: Finder | None) -> Trace:
    interpreter = Interpreter(find)
    METER.set(interpreter.spend)
    for cell in cells:
        tree, gaps = read_cell(cell)
        interpreter.events += gaps
        if tree:
            interpreter.run_cell(cell[0], tree)
    interpreter.finish()
    records = (record for cell in cells for record in personal.records(cell))
    return Trace((*interpreter.events, *dict.fromkeys(interpreter.faults), *records))
