"""What every check shares: a time limit, silence, and a verdict for an answer that cannot be read."""

import functools
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

import numpy as np

from mercer_checks.calls import not_an_answer
from mercer_checks.display import settle
from mercer_checks.maths.algebra import showing
from mercer_checks.timing import OutOfTime, within
from mercer_checks.verdict import Misconception, Verdict, failed, passed, undecided

P = ParamSpec("P")
T = TypeVar("T")

CHECK_SECONDS = 10.0
CALLING_SECONDS = 45.0  # for a check that also spends the time of the student's function
ATTEMPT_SECONDS = 1.5


class Unreadable(Exception):
    """The answer is malformed, so it fails. The text continues a sentence that starts with the answer's name."""

    def __init__(self, reason: str, misconception: Misconception | None = None) -> None:
        super().__init__(reason)
        self.misconception = misconception


class CannotTell(Exception):
    """The answer may be right, but the check has no way to know."""


@dataclass(frozen=True)
class Mistake:
    """A misconception, and what an answer that has it computes. It is named only if the answer agrees throughout."""

    misconception: Misconception
    computes: Any  # in the form of the check's own target: a formula, a kernel or a function


_deciders: dict[Callable[..., None], Callable[..., Verdict]] = {}


def check(seconds: float = CHECK_SECONDS) -> Callable[[Callable[P, Verdict]], Callable[P, None]]:
    """Make a `check_*` function, which displays its verdict and then returns None or raises."""

    def decorate(decide: Callable[P, Verdict]) -> Callable[P, None]:
        @not_an_answer
        @functools.wraps(decide)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> Verdict:
            return _guard(lambda: decide(*args, **kwargs), _name(decide, kwargs), seconds)

        @functools.wraps(decide)
        def settled(*args: P.args, **kwargs: P.kwargs) -> None:
            settle(guarded(*args, **kwargs))

        _deciders[settled] = guarded
        return settled

    return decorate


def reader(read: Callable[P, T]) -> Callable[P, T]:
    """Make a `read_*` function, which returns its value, or fails the test as a check would.

    It shows how it read text, since the check that follows sees only the formula.
    """

    @functools.wraps(read)
    def settled(*args: P.args, **kwargs: P.kwargs) -> T:
        values: list[T] = []

        def decide() -> Verdict:
            values.append(read(*args, **kwargs))
            return passed("the answer can be read", "proved")

        if not (verdict := _guard(decide, _name(read, kwargs), CHECK_SECONDS)):
            settle(verdict)
        if line := showing.as_read(args[0] if args else kwargs["answer"], values[0], _name(read, kwargs)):
            print(line)
        return values[0]

    return settled


def verdict_of(check: Callable[P, None], *args: P.args, **kwargs: P.kwargs) -> Verdict:
    """Run a `check_*` function and return its verdict, with nothing displayed or raised."""
    if check not in _deciders:
        raise TypeError(f"verdict_of takes a check_* function of mercer_checks.maths, not {check!r}")
    return _deciders[check](*args, **kwargs)


@check()
def check_that(claim: str, holds: bool, otherwise: str, misconception: Misconception | None = None) -> Verdict:
    """Settle a claim that the test has worked out itself. `otherwise` is what the student reads if it is false."""
    return passed(claim, "tested") if holds else failed(claim, otherwise, misconception)


def attempt(work: Callable[[], T]) -> T | None:
    """The result of optional work by sympy, such as a proof, or None if it fails or takes long."""
    try:
        return within(ATTEMPT_SECONDS, work)
    except Exception:
        return None


@contextmanager
def instructors(what: str) -> Iterator[None]:
    """Read the test's own arguments: a fault in them must not be blamed on the student."""
    try:
        yield
    except Unreadable as error:
        raise ValueError(f"the test's {what} {error}") from None


def _name(function: Callable[..., Any], kwargs: dict[str, Any]) -> str:
    return str(kwargs.get("name") or (function.__kwdefaults__ or {}).get("name", "the answer"))


def _guard(decide: Callable[[], Verdict], name: str, seconds: float) -> Verdict:
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            return within(seconds, decide)
    except Unreadable as error:
        return failed(f"{name} has the form that is asked for", f"{name} {error}", error.misconception)
    except CannotTell as error:
        return undecided(f"{name} is right", str(error))
    except OutOfTime as error:
        return undecided(f"{name} is right", f"The check was {error}.")
