"""A value against the expected one: a number, text, a list, an array, a dict, a Series or a DataFrame."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from mercer_checks.answers import NO_ANSWER, WRONG_SIGN
from mercer_checks.checking import CannotTell, Mistake, Unreadable, Wrong, check
from mercer_checks.everyday import misconceptions as known
from mercer_checks.everyday.comparing import Comparison
from mercer_checks.everyday.numeric import Tolerance
from mercer_checks.everyday.ordering import Ordered
from mercer_checks.everyday.plain import is_number, is_table, plain, shown
from mercer_checks.everyday.seals import Sealed
from mercer_checks.verdict import Verdict, failed, passed


@check()
def check_value(
    answer: object,
    expected: object,
    *,
    name: str = "the answer",
    claim: str = "",
    rtol: float | None = None,
    atol: float | None = None,
    figures: int | None = None,
    decimals: int | None = None,
    ordered: Ordered = None,
    mistakes: Sequence[Mistake] = (),
) -> Verdict:
    """The answer equals `expected`, which may be sealed. Tables and dicts are compared by their labels."""
    comparison = Comparison(Tolerance(rtol, atol, figures, decimals), ordered)
    if isinstance(expected, Sealed):
        if comparison != Comparison():
            raise ValueError("a sealed value brings its own tolerance and order: give them to seal()")
        comparison = Comparison(expected.tolerance)
    claim = claim or f"{name} is right {comparison.tolerance}".strip()
    if answer is ... or (answer is None and not _matches(None, expected, comparison)):
        otherwise = ", or comes from a function with no `return`" * (answer is None)
        raise Unreadable(f"has not been filled in yet{otherwise}.", NO_ANSWER)
    answer = plain(answer)
    try:
        if isinstance(expected, Sealed):
            _require_sealed(answer, expected, name)
        else:
            comparison.require(answer, expected, name)
    except Unreadable:
        raise
    except Wrong as error:
        own = (each.misconception for each in mistakes if _matches(answer, each.computes, comparison))
        return failed(claim, str(error), next(own, error.misconception))
    return passed(claim, "tested")


def _matches(answer: Any, expected: Any, comparison: Comparison) -> bool:
    try:
        return expected.holds(answer) if isinstance(expected, Sealed) else comparison.same(answer, expected)
    except CannotTell:
        return False


def _require_sealed(answer: Any, expected: Sealed, name: str) -> None:
    if expected.holds(answer):
        return
    mended: list[tuple[Any, Any]] = []
    are_numbers = (isinstance(answer, np.ndarray) or is_table(answer)) and np.asarray(answer).dtype.kind in "if"
    if (is_number(answer) and abs(answer) < 1e300) or are_numbers:
        mended = [(-answer, WRONG_SIGN), (answer / 100, known.PER_CENT), (answer * 100, known.PER_CENT)]
        mended += [(1 - answer, known.COMPLEMENT)] if np.all((answer > 0) & (answer < 1)) else []
        mended += [(answer.T, known.TRANSPOSED)] if np.ndim(answer) == 2 else []
    elif isinstance(answer, str):
        mended = [(text, known.SPELLING) for text in (answer.strip(), answer.lower(), answer.capitalize())]
        with suppress(ValueError):
            mended.append((float(answer), known.WRONG_KIND))
    cause = next((cause for value, cause in mended if expected.holds(value)), None)
    notes = {known.SPELLING: "\nOnly capitals or spaces differ.", known.WRONG_KIND: "\nGive a number, not text."}
    raise Wrong(f"{name} is {shown(answer)}, which is not right.{notes.get(cause, '') if cause else ''}", cause)
