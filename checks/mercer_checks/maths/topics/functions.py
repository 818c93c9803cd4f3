"""Functions, tested on examples."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp
from sympy.logic.boolalg import BooleanAtom

from mercer_checks.answers import NO_RETURN, WRONG_SHAPE, refuse_stub, require_function
from mercer_checks.calls import Outcome, call_each, kind_of
from mercer_checks.checking import CALLING_SECONDS, CannotTell, Mistake, Unreadable, Wrong, check
from mercer_checks.everyday.comparing import Comparison
from mercer_checks.everyday.numeric import Tolerance
from mercer_checks.everyday.ordering import Ordered
from mercer_checks.everyday.plain import is_table
from mercer_checks.maths import misconceptions as known
from mercer_checks.maths.algebra import reading, showing
from mercer_checks.verdict import Misconception, Verdict, failed, passed

Arguments = Mapping[str, Any]  # passed by position, in this order; the names appear in messages

MAX_CALLS = 500
_RTOL = 1e-9


@dataclass(frozen=True)
class Example:
    """A call, and what it must return: a bool, a number, an array, or any value that `check_value` takes.

    An example with a `misconception` is a trap for it. The name is given only if every plain example passes.
    """

    arguments: Arguments
    expected: Any
    why: str = ""
    misconception: Misconception | None = None


@check(CALLING_SECONDS)
def check_function(
    function: object,
    examples: Iterable[Example],
    *,
    name: str = "the function",
    claim: str = "",
    rtol: float = _RTOL,
    ordered: Ordered = None,
    mistakes: Sequence[Mistake] = (),
    hint: str = "",
) -> Verdict:
    """The function returns what each example expects, to `rtol` of its size. Put the simplest examples first.

    `hint` is shown for a failure that no known mistake explains.
    """
    claim = claim or f"{name} returns the right values"
    examples = list(examples)
    outcomes = call(function, [example.arguments for example in examples])
    fault_of = functools.partial(_fault, rtol=rtol, ordered=ordered)
    faults = [fault_of(outcome, example.expected) for example, outcome in zip(examples, outcomes, strict=False)]
    wrong = [(example, fault) for example, fault in zip(examples, faults, strict=False) if fault]
    if not wrong:
        for example, outcome in zip(examples, outcomes, strict=True) if ordered is not False else ():
            _require_small_entries(example, outcome, rtol, name)
        tried = "the example" if len(examples) == 1 else f"all {len(examples)} examples"
        return passed(claim, "tested", f"It is right on {tried}.")
    example, (happened, cause) = wrong[0]
    for mistake in mistakes if cause is None and outcomes[-1].error is None else ():
        calls = zip(examples, outcomes, strict=True)
        if not any(fault_of(outcome, mistake.computes(*case.arguments.values())) for case, outcome in calls):
            cause = mistake.misconception
    if cause is None and all(missed.misconception for missed, _ in wrong) and not happened.startswith("raised"):
        cause = example.misconception
    detail = showing.paragraphs(f"With {describe(example.arguments)},", f"{name} {happened}", example.why)
    return failed(claim, detail, cause, latex=_latex(example.arguments)).or_hint(hint)


def call(function: Any, calls: Sequence[Arguments]) -> list[Outcome]:
    """The outcome of each call, up to the first that raises."""
    if not 0 < len(calls) <= MAX_CALLS:
        raise ValueError(f"a check makes from 1 to {MAX_CALLS} calls, not {len(calls)}")
    require_function(function)
    outcomes = call_each(function, [tuple(arguments.values()) for arguments in calls])
    refuse_stub(outcomes[0].error)
    return outcomes


def describe(arguments: Arguments) -> str:
    return ", ".join(f"{name} = {showing.argument(value)}" for name, value in arguments.items())


def _fault(outcome: Outcome, expected: Any, rtol: float, ordered: Ordered) -> tuple[str, Misconception | None] | None:
    """What the function did wrong, as the end of a sentence."""
    if outcome.error:
        return f"raised {outcome.error}", known.behind(outcome.error)
    if isinstance(expected, bool | np.bool_):
        truth = _truth(outcome.value)
        if truth is None:
            what = "an array" if isinstance(outcome.value, np.ndarray) else f"a {kind_of(outcome.value)}"
            return f"returned {what}, but should return True or False.", known.NOT_A_BOOL
        shown, cause = ("None", NO_RETURN) if outcome.value is None else (str(truth), None)
        return None if truth == expected else (f"returned {shown}, but should return {bool(expected)}.", cause)
    if ordered is False or not _is_array(expected):
        if outcome.value is None and expected is not None:
            return "returned None.", NO_RETURN
        try:
            if rtol <= _RTOL and (type(expected) is int or _has_long_integer(expected)):
                Comparison(ordered=ordered).require(outcome.value, expected, "its result")  # integers are exact
            Comparison(Tolerance(rtol), ordered).require(outcome.value, expected, "its result")
        except Wrong as error:
            return f"is wrong: {error}", error.misconception
        return None
    try:
        yours, wanted = reading.float_array(outcome.value), np.asarray(expected, dtype=float)
    except Unreadable as error:
        return str(error), error.misconception
    if yours.squeeze().shape != wanted.squeeze().shape:
        return f"returned shape {yours.shape}, but should return shape {wanted.shape}.", WRONG_SHAPE
    allowed = max(rtol, 1e-5 * (yours.dtype == np.float32)) * (np.abs(wanted).max(initial=0) or 1)
    if np.all(np.abs(yours.squeeze() - wanted.squeeze()) <= allowed):
        return None
    digits = 6 if showing.rounded(yours) != showing.rounded(wanted) else 15
    return f"returned {showing.rounded(yours, digits)}, but should return {showing.rounded(wanted, digits)}.", None


def _require_small_entries(example: Example, outcome: Outcome, rtol: float, name: str) -> None:
    """For a result that is right to `rtol` of its largest entry, behind which a wrong small one can hide."""
    if rtol > _RTOL or isinstance(example.expected, bool | np.bool_) or not _is_array(example.expected):
        return
    yours, wanted = reading.float_array(outcome.value).ravel(), np.ravel(example.expected).astype(float)
    each, is_array = Tolerance(1e-3), isinstance(example.expected, np.ndarray)
    off = ~each.close(yours, wanted) | each.doubtful(yours, wanted, is_array=is_array)
    if yours.dtype != np.float32 and off.any():
        raise CannotTell(
            f"With {describe(example.arguments)}, {name} returned {yours[off][0]:g} in place of {wanted[off][0]:g}. "
            "That entry is so small beside the largest that the gap may be rounding."
        )


def _has_long_integer(expected: Any) -> bool:
    return isinstance(expected, int | list | tuple | np.ndarray | np.integer) and any(
        isinstance(entry, int | np.integer) and abs(int(entry)) > 10**6
        for entry in np.array(expected, dtype=object).flat
    )


def _is_array(expected: Any) -> bool:
    """Whether it is numbers without labels, which floats can hold."""
    try:
        if is_table(expected) or expected is None or _has_long_integer(expected):
            return False
        return np.asarray(expected).dtype.kind not in "USc" and np.asarray(expected, dtype=float) is not None
    except (TypeError, ValueError):
        return False


def _truth(value: Any) -> bool | None:
    """What `if value:` would do, for the kinds of value that can be meant as a yes or a no."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if value is None or isinstance(value, int | np.bool_ | np.integer | BooleanAtom | sp.Integer):
        return bool(value)
    return bool(value) if isinstance(value, float | np.floating) and value in (0, 1) else None


def _latex(arguments: Arguments) -> list[str]:
    matrices = {name: v for name, v in arguments.items() if isinstance(v, np.ndarray) and v.ndim == 2 and v.size <= 25}
    numeric = {name: matrix for name, matrix in matrices.items() if matrix.dtype.kind in "iuf"}
    return [rf"\mathrm{{{name}}} = {showing.latex_matrix(matrix.tolist())}" for name, matrix in numeric.items()]
