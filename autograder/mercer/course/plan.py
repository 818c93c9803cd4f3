"""How each cell of a master is graded: plain data with no solution in it, which can go to a cluster or Gradescope."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

T = TypeVar("T")
Names = tuple[str, ...]
# In `Trust.allowed`: objects that are kept alike on both sides, and two acts that leave a mark to an object's word.
LINKED = "linked objects"
OWN_COMPARISON, OWN_EQUALITY = "a comparison with a value", "that objects with other attributes are equal"


@dataclass(frozen=True)
class Step:
    """What the master's text says about one cell."""

    code: str = ""  # what the judge runs of a cell that is not a test
    reads: Names = ()  # itself, or through the master's helpers
    answers: Names = ()  # of those, the ones that are the student's to define
    former: Names = ()  # answers that a test has since bound anew, if it got that far
    touched: Names = ()  # given ones that the solution may have changed
    given: Names = ()  # those that the judge should be able to make for itself
    imported: Names = ()
    shared: Names = ()  # globals that the solution's functions read
    is_given: bool = False  # students get it as it is in the master
    feeds: bool = False  # a test that leaves something for a later cell
    seeded: bool = False  # the master has chosen a seed by now, so its stream of draws must go on undisturbed
    draws: bool = False
    files: bool = False
    plots: bool = False
    checks_only: bool = False  # it leaves the deciding to Mercer's checks
    pure: bool = False  # it looks at values and at nothing else, so equal values give an equal result anywhere


@dataclass(frozen=True)
class Trust:
    """What grading the master's own solution showed about one cell. With no such trial, tests just run in place."""

    route: Literal["in place", "both", "judge"] = "in place"
    plain: bool = False  # values reach it in the simpler forms that Mercer's checks take
    greedy: bool = False  # on trial: take from the student whatever the judge has with another value
    fetch: Names = ()  # further names that must be taken from the student
    allowed: Names = ()  # what the solution needed of the bridge. A student gets no more
    visible_counts: bool = False  # the visible part can run without the hidden parts, so failing it is failing
    weakness: str = "The master's solution was not at hand."  # why its mark can be forged, or "" if it cannot
    solution_fails: Literal["", "assertion", "error"] = ""
    lack: str = ""  # the error of the machine's that failed the solution
    stderr_counts: bool = False  # it may fail by writing there, which it does not do for the solution


def from_plain(kind: type[T], data: Mapping[str, Any]) -> T:
    return kind(**{name: tuple(value) if isinstance(value, list) else value for name, value in data.items()})
