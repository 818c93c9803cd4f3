"""The static front end: an abstract interpreter that turns source into events without running any of it."""

import contextvars
from collections.abc import Sequence

from mercer_checks.checklist import personal
from mercer_checks.checklist.events import Cell, Trace, Training
from mercer_checks.checklist.static.interpreter.imports import Source, Surroundings
from mercer_checks.checklist.static.interpreter.source import read_cell
from mercer_checks.checklist.static.interpreter.statements import Interpreter
from mercer_checks.checklist.static.state.contents import METER

__all__ = ["Source", "Surroundings", "trace_cells", "trains_svm"]


def trace_cells(cells: Sequence[Cell], project: Surroundings | None = None) -> Trace:
    """What the cells would do if they were run in order. Whatever could not be followed is a Gap.

    Without a `project`, as in grading, only what the cells are seen to do counts: nothing is inferred from names.
    """
    interpreter = Interpreter(project)
    trace = contextvars.copy_context().run(_interpret, cells, interpreter)
    if trains_svm(trace) or not (interpreter.has_options and interpreter.mentions_svm):
        return trace
    # The defaults may only print help, predict, or train another model.
    interpreter = Interpreter(project)
    interpreter.options_open = True
    opened = contextvars.copy_context().run(_interpret, cells, interpreter)
    return opened if trains_svm(opened) else trace


def trains_svm(trace: Trace) -> bool:
    return any(training.model.has("svm") for training in trace.of(Training))


def _interpret(cells: Sequence[Cell], interpreter: Interpreter) -> Trace:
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
