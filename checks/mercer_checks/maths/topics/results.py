"""Numbers that a student worked out or that their function returned, as floats, and how they are compared."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mercer_checks.answers import NO_RETURN, WRONG_SHAPE, WRONG_SIGN
from mercer_checks.checking import Mistake, Unreadable, Wrong
from mercer_checks.maths import misconceptions as known
from mercer_checks.maths.algebra import reading, showing
from mercer_checks.maths.topics.functions import Arguments, call, describe
from mercer_checks.verdict import Misconception

Array = NDArray[Any]

ROUNDED = Misconception("rounded-value", "Rounded an exact value", 'It is close. Keep fractions exact: 1 / 3 or "1/3".')
OVERWRITTEN = Misconception(
    "argument-overwritten", "Changed an argument in place", "-= and shuffle change the caller's array. Work on a copy."
)


@contextmanager
def part(label: str) -> Iterator[None]:
    """Says which of an exercise's several names is malformed."""
    try:
        yield
    except Unreadable as error:
        raise Unreadable(f"cannot be used: {label} {error}", error.misconception) from None


def numbers(answer: object, label: str, length: int | None = None) -> Array:
    with part(label):
        entries = reading.vector(answer, {}, length)
        return np.array([float(reading.real_number(reading.widened(entry))) for entry in entries])


def close(yours: Any, wanted: Any, rtol: float = 1e-9) -> bool:
    return bool(np.all(np.abs(yours - np.asarray(wanted)) <= rtol * max(np.abs(wanted).max(), 1e-3)))


def named(yours: Any, mistakes: Iterable[Mistake], rtol: float = 1e-9) -> Misconception | None:
    """The first mistake that gives just this result. Here each `computes` is the result itself."""
    return next((each.misconception for each in mistakes if close(yours, each.computes, rtol)), None)


def require_worked(answer: object, label: str, wanted: Any, mistakes: Iterable[Mistake], hint: str) -> None:
    """For work by hand. The failure does not show `wanted`, or one wrong try would do the exercise."""
    yours = numbers(answer, label, np.size(wanted))
    if close(yours, wanted):
        return
    detail = f"You gave {label} = {showing.tuple_of(yours)}, which is not right."
    slips = [each for each in (*mistakes, Mistake(WRONG_SIGN, -wanted)) if not close(each.computes, wanted)]
    causes = list(dict.fromkeys(each.misconception for each in slips if close(yours, each.computes, 1e-5)))
    if len(causes) > 1:  # With small numbers, two mistakes can come to the same. Then neither is confirmed.
        raise Wrong(f"{detail} More than one slip leads there.", None, " Or: ".join(cause.hint for cause in causes))
    if not causes and np.all(np.abs(yours - wanted) <= np.minimum(0.0051, 0.05 * np.abs(wanted))):
        causes = [ROUNDED]
    raise Wrong(detail, causes[0]) if causes else Wrong(detail, None, hint)


@contextmanager
def result_of(function: object, arguments: Arguments, name: str) -> Iterator[Any]:
    """What one call returned. A failure in the block is prefixed with the call."""
    [outcome] = call(function, [arguments])
    try:
        if outcome.error:
            raise Unreadable(f"raised {outcome.error}", known.behind(outcome.error))
        if outcome.value is None:
            raise Unreadable("returned None.", NO_RETURN)
        yield outcome.value
    except Wrong as error:
        text = f"{name} {error}" if isinstance(error, Unreadable) else str(error)
        raise Wrong(f"With {describe(arguments)},\n{text}", error.misconception, error.hint) from None


def require_shareable(function: object, arguments: Arguments, first: str, second: str, name: str) -> None:
    """The result is the same when two equal arguments are one array, as in the call that the exercise is there for."""
    results = []
    for shared in (arguments[second].copy(), arguments[second]):
        with result_of(function, {**arguments, first: shared}, name) as value:
            results.append(reading.float_array(value))
    if results[0].shape != results[1].shape or not np.allclose(results[0], results[1], atol=1e-5, equal_nan=True):
        raise Wrong(
            f"When {first} is the very array {second}, {name} gives another result than for a copy.", OVERWRITTEN
        )


def shaped(value: Any, shape: tuple[int, ...], what: str) -> Array:
    """Finite floats of this shape. Axes of length 1 may be missing or added."""
    array = reading.float_array(value).astype(float)
    if array.squeeze().shape != tuple(side for side in shape if side != 1):
        raise Unreadable(f"returned {what} of shape {array.shape}, but the shape should be {shape}.", WRONG_SHAPE)
    if not np.isfinite(array).all():
        raise Unreadable(f"returned {what} with NaN or infinity in it.", known.NOT_FINITE)
    return array.reshape(shape)


def pair(value: Any, what: str) -> tuple[Any, Any]:
    is_stacked = isinstance(value, np.ndarray) and value.ndim > 1
    if not (isinstance(value, tuple | list) or is_stacked) or len(value) != 2:
        raise Unreadable(f"should return two things: {what}.", WRONG_SHAPE)
    return value[0], value[1]
