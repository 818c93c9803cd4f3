"""What a grader may tell the checks about where they run. In a student's own Jupyter there is no host."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mercer_checks.verdict import Verdict


@dataclass(frozen=True)
class Host:
    # Takes each verdict in place of the display.
    show: Callable[[Verdict], None]
    # Runs a function of this package in the student's process: (module, qualified name, arguments).
    beside: Callable[[str, str, tuple[Any, ...]], Any]
    # The student's own code cells above the running test, as (cell number from 1, source).
    student_cells: Callable[[], list[tuple[int, str]]]
    # Gives the verdict on a call of a check, by doing its work or from memory.
    decide: Callable[[object, Callable[[], Verdict]], Verdict] = lambda _call, work: work()


current: Host | None = None


def student_cells() -> list[tuple[int, str]] | None:
    """The code that the student has run so far, from the grader or from Jupyter's history. None outside a notebook."""
    if current:
        return [(number, source) for number, source in current.student_cells()]
    if (ipython := sys.modules.get("IPython")) and (shell := ipython.get_ipython()):
        return list(enumerate(shell.history_manager.input_hist_raw))[1:]
    return None
