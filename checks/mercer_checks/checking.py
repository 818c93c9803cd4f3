"""The one way to define a check: write a function that returns a `Verdict`, and put `@check()` on it.

Code at any depth below it may end the check early, by raising `Wrong`, `Unreadable` or `CannotTell`. Any other
exception is a fault of the check or of the test, and is never blamed on the student.
"""

import functools
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

import numpy as np

from mercer_checks import host, readings
from mercer_checks.calls import not_an_answer
from mercer_checks.display import settle
from mercer_checks.timing import OutOfTime, within
from mercer_checks.verdict import Misconception, Verdict, failed, passed, undecided

P = ParamSpec("P")
T = TypeVar("T")

CHECK_SECONDS = 10.0
CALLING_SECONDS = 45.0  # for a check that also spends the time of the student's function
_WRITE_PLAINLY = "Give the result alone, with * and brackets where there is doubt."

_deciders: dict[Callable[..., None], Callable[..., Verdict]] = {}


class Wrong(Exception):
    """The answer fails the claim of the nearest `claiming`. The text is whole sentences."""

    def __init__(self, detail: str, misconception: Misconception | None = None, hint: str = "") -> None:
        super().__init__(detail)
        self.misconception, self.hint, self.claim = misconception, hint, ""


class Unreadable(Wrong):
    """The answer is malformed, whatever the claim. The text continues a sentence that starts with the answer's name."""


class CannotTell(Exception):
    """The answer may be right, but the check has no way to know."""


class UnknownNotation(CannotTell):
    """Text that may well mean something, but not to the parser."""

    def __init__(self, piece: str) -> None:
        super().__init__(
            f"The check does not know the notation “{piece}”, and does not guess at it.\n"
            "Use only the exercise's symbols and standard functions, with * and brackets where there is doubt."
        )
        self.piece = piece


@dataclass(frozen=True)
class Mistake:
    """A misconception, and what an answer that has it computes. It is named only if the answer agrees throughout."""

    misconception: Misconception
    computes: Any  # in the form of the check's own target: a formula, a kernel or a function


def check(seconds: float | None = CHECK_SECONDS) -> Callable[[Callable[P, Verdict]], Callable[P, None]]:
    """Make a `check_*` function, which displays its verdict and then returns None or raises.

    Its keyword `name`, if it has one, is what messages call the answer. After `seconds` of CPU it is undecided.
    None suits a check that runs a whole study, where each call of the student's function has its own limit.
    """

    def decorate(decide: Callable[P, Verdict]) -> Callable[P, None]:
        @not_an_answer
        @functools.wraps(decide)
        def quiet(*args: P.args, **kwargs: P.kwargs) -> Verdict:
            name = kwargs.get("name") or (decide.__kwdefaults__ or {}).get("name", "the answer")
            return guarded(lambda: decide(*args, **kwargs), str(name), seconds)

        @functools.wraps(decide)
        def settled(*args: P.args, **kwargs: P.kwargs) -> None:
            work, call = functools.partial(quiet, *args, **kwargs), (decide.__module__, decide.__name__, args, kwargs)
            settle(host.current.decide(call, work) if host.current else work())

        _deciders[settled] = quiet
        return settled

    return decorate


def verdict_of(check: Callable[P, None], *args: P.args, **kwargs: P.kwargs) -> Verdict:
    """Run a `check_*` function and return its verdict, with nothing displayed or raised."""
    if check not in _deciders:
        raise TypeError(f"verdict_of takes a check_* function of mercer_checks, not {check!r}")
    return _deciders[check](*args, **kwargs)


def inside_checks_only(function: Callable[P, T]) -> Callable[P, T]:
    """Mark a function that works out an exercise's answer. Students have this package, so it serves a check alone."""

    @not_an_answer
    @functools.wraps(function)
    def for_checks(*args: P.args, **kwargs: P.kwargs) -> T:
        if not readings.is_checking():
            raise RuntimeError(f"{function.__name__} belongs to the checks, so an answer cannot use it")
        return function(*args, **kwargs)

    return for_checks


def guarded(work: Callable[[], T], name: str, seconds: float | None = CHECK_SECONDS) -> T | Verdict:
    """What `work` returns, or the verdict that ended it. Warnings are silenced: nbgrader gives 0 for any stderr."""

    def every_way() -> T | Verdict:
        return _agreed(readings.each_reading(lambda: _run(work), _is_right), name)

    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return every_way() if seconds is None else within(seconds, every_way)
    except OutOfTime as error:
        return undecided(f"whether {name} is right", f"The check was {error}.")


def _run(work: Callable[[], T]) -> T | Wrong | CannotTell:
    try:
        return work()
    except (Wrong, CannotTell) as error:
        return error


def _is_right(result: object) -> bool:
    return bool(result) if isinstance(result, Verdict) else not isinstance(result, Wrong | CannotTell)


def _concluded(result: T | Wrong | CannotTell, name: str) -> T | Verdict:
    if isinstance(result, Unreadable):
        claim = f"{name} has the form that is asked for"
        return failed(claim, f"{name} {result}", result.misconception, hint=result.hint)
    if isinstance(result, Wrong):
        return failed(result.claim or f"{name} is right", str(result), result.misconception, hint=result.hint)
    return undecided(f"whether {name} is right", str(result)) if isinstance(result, CannotTell) else result


def _agreed(tried: list[readings.Tried[T | Wrong | CannotTell]], name: str) -> T | Verdict:
    """What every fair reading comes to. One under which the answer is malformed is not what its writer meant."""
    main, *others = [each for each in tried if not isinstance(each.result, Unreadable)] or tried[:1]
    result = _concluded(main.result, name)
    for other in others:
        rival, parted = _concluded(other.result, name), readings.between(main.reading, other.reading)
        if isinstance(result, Verdict) and isinstance(rival, Verdict):
            far_fetched = not rival and any(doubt.usual for doubt, _, _ in parted)
            agree = result.status in (rival.status, "undecided") or far_fetched
        else:
            agree = result == rival
        if not agree:
            lines = [f"“{doubt.piece}” was read as {one}, but can also mean {two}." for doubt, one, two in parted]
            detail = "\n".join([*lines, "That changes the verdict. Write it so that it can mean only one thing."])
            return undecided(result.claim if isinstance(result, Verdict) else f"whether {name} is right", detail)
    if len(tried) == readings.MOST_READINGS and not all(doubt.usual for doubt in main.reading.met.values()):
        return undecided(f"whether {name} is right", "It can be read in too many ways. Add brackets.")
    if not isinstance(result, Verdict) and main.reading.guesses:  # the check that takes this value would not know
        return undecided(f"whether {name} is right", "\n".join([*main.reading.guesses.values(), _WRITE_PLAINLY]))
    if isinstance(result, Verdict) and (why := main.reading.guesses.get(result.status)):
        outcome = "Read so, it is right." if result else f"Read so, it fails:\n{result.detail}"
        return undecided(result.claim, f"{why} {outcome}\n{_WRITE_PLAINLY}")
    return result


@contextmanager
def claiming(claim: str) -> Iterator[str]:
    """A `Wrong` that is raised in the block fails this claim."""
    try:
        yield claim
    except Wrong as error:
        error.claim = error.claim or claim
        raise


@contextmanager
def from_the_test(what: str) -> Iterator[None]:
    """Read the test's own arguments: a fault in them must not be blamed on the student."""
    try:
        with readings.of_the_test():
            yield
    except Wrong as error:
        raise ValueError(f"the test's {what} {error}") from None
    except UnknownNotation as error:
        raise ValueError(f"the test's {what} holds “{error.piece}”, which is neither declared nor known") from None


@check()
def check_that(claim: str, holds: bool, otherwise: str, misconception: Misconception | None = None) -> Verdict:
    """Settle a claim that the test has worked out itself. `otherwise` is what the student reads if it is false."""
    return passed(claim, "tested") if holds else failed(claim, otherwise, misconception)
