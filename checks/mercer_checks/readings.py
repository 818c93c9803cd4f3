"""Text with more than one fair reading. The parser asks which to take, and the check is run once for each.

Where it cannot name the other readings, it says that it guessed, and the verdict that would rest on that is withheld.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")

MOST_READINGS = 12
REPEATED = "a sum or a product"


@dataclass(frozen=True)
class Doubt:
    """A piece of text, and what it can mean. If `usual`, the first meaning is the one that the manual promises."""

    piece: str
    meanings: tuple[str, ...]
    usual: bool


@dataclass
class Reading:
    """A meaning for each kind of doubt: a writer keeps to one convention throughout."""

    taken: dict[str, int] = field(default_factory=dict)
    met: dict[str, Doubt] = field(default_factory=dict)
    guesses: dict[str, str] = field(default_factory=dict)  # for a status that cannot be trusted, why not
    of_the_test: bool = False
    units: dict[bool, set[tuple[str, ...]]] = field(default_factory=dict)  # those dropped, by whether of the test
    undone: set[str] = field(default_factory=set)  # the kinds of operation that the answer left to the check
    worked_out: bool | None = None  # see `ask_worked_out`


@dataclass(frozen=True)
class Tried(Generic[T]):
    reading: Reading
    result: T


_current: ContextVar[Reading | None] = ContextVar("reading", default=None)


def choose(kind: str, piece: str, *meanings: str, usual: bool = False, in_targets: bool = False) -> int:
    """Which of the meanings to take this time. Each completes the sentence "It can mean …".

    A target has the usual meaning, unless the doubt arises `in_targets` too.
    """
    reading = _current.get()
    if reading is None or (usual and reading.of_the_test and not in_targets):
        return 0
    reading.met.setdefault(kind, Doubt(piece, meanings, usual))
    return min(reading.taken.get(kind, 0), len(meanings) - 1)


def guess(how: str) -> None:
    """Say how a piece of the answer was read, though it may mean something else. The answer cannot fail now."""
    _distrust("failed", how)


def overlook(piece: str) -> None:
    """Say that a piece of the answer was dropped, though it may contradict the rest. The answer cannot pass now."""
    _distrust("passed", f"“{piece}” was left out, but it may change what the answer says.")


def leave_undone(what: str) -> None:
    """Say that the check has to work out a part of the text. In an answer, that part may be the very exercise."""
    if (reading := _current.get()) and not reading.of_the_test:
        reading.undone.add(what)


def ask_worked_out(wanted: bool | None) -> None:
    """True lets an answer leave no operation undone, and False any. None lets sums and products pass, as formulas."""
    if reading := _current.get():
        reading.worked_out = wanted


@contextmanager
def aside() -> Iterator[None]:
    """For text that is not the answer's result, as working is. It may leave anything undone."""
    reading = _current.get() or Reading()
    before = set(reading.undone)
    try:
        yield
    finally:
        reading.undone = before


def _weigh_undone(reading: Reading) -> None:
    left = reading.undone if reading.worked_out else reading.undone - {REPEATED}
    if left and reading.worked_out is not False:
        reading.guesses.setdefault("passed", f"It holds {min(left)} that is not worked out.")


def drop_units(units: tuple[str, ...]) -> None:
    """Say which units a text had, such as € or $. If they are not the target's, the numbers alone decide nothing."""
    if reading := _current.get():
        reading.units.setdefault(reading.of_the_test, set()).add(units)


def _weigh_units(reading: Reading) -> None:
    wanted = reading.units.get(True, set())
    for units in sorted(reading.units.get(False, set()) - wanted):
        if wanted or len(units) > 1:
            other = f", and the target in {' and '.join(min(wanted))}" if wanted else ""
            for status in ("passed", "failed"):
                reading.guesses.setdefault(status, f"It is in {' and '.join(units)}{other}. Units were left out.")


def _distrust(status: str, why: str) -> None:
    if (reading := _current.get()) and not reading.of_the_test:
        reading.guesses.setdefault(status, why)


def is_checking() -> bool:
    return _current.get() is not None


def is_the_tests() -> bool:
    return (_current.get() or Reading()).of_the_test


@contextmanager
def of_the_test() -> Iterator[None]:
    """A test's author has read the manual, so their text has its usual meaning."""
    reading = _current.get() or Reading()
    before, reading.of_the_test = reading.of_the_test, True
    try:
        yield
    finally:
        reading.of_the_test = before


def each_reading(work: Callable[[], T], is_right: Callable[[T], bool]) -> list[Tried[T]]:
    """`work` under each reading, the likeliest first. An answer that is right as usually read is read no other way."""
    queue: list[dict[str, int]] = [{}]
    tried: list[Tried[T]] = []
    for taken in queue:
        token = _current.set(reading := Reading(taken))
        try:
            tried.append(Tried(reading, work()))
        finally:
            _current.reset(token)
        _weigh_units(reading)
        _weigh_undone(reading)
        if len(tried) == MOST_READINGS:
            break
        for kind, doubt in reading.met.items():
            if kind not in taken and not (doubt.usual and is_right(tried[-1].result)):
                others = (taken | {kind: other} for other in range(1, len(doubt.meanings)))
                queue += [other for other in others if other not in queue]
    return tried


def between(one: Reading, other: Reading) -> list[tuple[Doubt, str, str]]:
    """The doubts on which two readings part, each with its two meanings."""
    parted = []
    for kind, doubt in (other.met | one.met).items():
        first, second = (doubt.meanings[min(r.taken.get(kind, 0), len(doubt.meanings) - 1)] for r in (one, other))
        if first != second:
            parted.append((doubt, first, second))
    return parted
