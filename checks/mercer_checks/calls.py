"""Calling a student's function, whether it is in this process or behind a grader's handle."""

import copy
import functools
import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

from mercer_checks import host
from mercer_checks.timing import OutOfTime, within

P = ParamSpec("P")
T = TypeVar("T")

CALL_SECONDS = 30.0  # for one batch in this process; behind a handle the grader keeps the time

_answering = 0


@dataclass(frozen=True)
class Outcome:
    """What one call returned, or the error that it raised, such as "ValueError: shapes do not match"."""

    value: Any = None
    error: str | None = None


class Handle:
    """Base of a grader's stand-ins for objects that stay in the student's process."""

    _kind: str  # the name of the object's class

    def _call_each(self, arguments: Sequence[tuple[Any, ...]]) -> list[Outcome]:
        raise NotImplementedError


class _Discard(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


def kind_of(value: object) -> str:
    """The name of a value's class, for messages; the same for an object and for its handle."""
    return value._kind if isinstance(value, Handle) else type(value).__name__


def call_each(function: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> list[Outcome]:
    """Call a student's function on a copy of each tuple of arguments, quietly.

    The list ends early, at the first call that raises. Results are copied too, so a reused buffer does no harm.
    """
    if isinstance(function, Handle):
        return function._call_each(arguments)
    outcomes: list[Outcome] = []

    def work() -> None:
        for args in arguments:
            try:
                outcomes.append(Outcome(_snapshot(call_quietly(function, copy.deepcopy(args)))))
            except (Exception, SystemExit) as error:
                outcomes.append(Outcome(error=describe_error(error)))
                return

    try:
        within(CALL_SECONDS, work, cpu=False)
    except OutOfTime as error:
        outcomes.append(Outcome(error=f"TimeoutError: {error}"))
    return outcomes


def call_quietly(function: Callable[..., T], args: Sequence[Any], kwargs: Mapping[str, Any] | None = None) -> T:
    """Call a student's function in this process, with no output and with the checks refusing to work."""
    with _as_answer(), redirect_stdout(_Discard()), redirect_stderr(_Discard()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return function(*args, **(kwargs or {}))


def describe_error(error: BaseException) -> str:
    text = str(error)[:500]
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def is_unwritten(error: str | None) -> bool:
    """Whether an outcome's error is that of the released stub."""
    return (error or "").startswith("NotImplementedError")


def beside(function: Callable[..., T], *args: Any) -> T:
    """Run a module-level function of this package where the student's objects live. Its result is their word."""
    if host.current:
        result: T = host.current.beside(function.__module__, function.__qualname__, args)
        return result
    return function(*args)


def not_an_answer(function: Callable[P, T]) -> Callable[P, T]:
    """Mark a function that decides something: it refuses to work inside a student's function under test."""

    @functools.wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
        if _answering:
            raise RuntimeError(f"{function.__name__} belongs to the checks, so an answer cannot use it")
        return function(*args, **kwargs)

    return guarded


@contextmanager
def _as_answer() -> Iterator[None]:
    global _answering
    _answering += 1
    try:
        yield
    finally:
        _answering -= 1


def _snapshot(value: Any) -> Any:
    return value.copy() if type(value).__name__ in ("ndarray", "list", "DataFrame") else value
