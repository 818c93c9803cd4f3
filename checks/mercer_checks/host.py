"""What a grader may tell the checks about where they run. In a student's own Jupyter there is no host."""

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


current: Host | None = None
