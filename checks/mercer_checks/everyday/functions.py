"""A function against the instructor's own, on generated inputs."""

import copy
import itertools
import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mercer_checks.answers import NO_RETURN, refuse_stub, require_function
from mercer_checks.calls import Outcome, call_each
from mercer_checks.checking import CALLING_SECONDS, CannotTell, Mistake, Unreadable, Wrong, check
from mercer_checks.everyday.comparing import Comparison, numbers_of
from mercer_checks.everyday.drawing import Draw, simpler
from mercer_checks.everyday.numeric import NOISE, Tolerance
from mercer_checks.everyday.ordering import Ordered
from mercer_checks.everyday.plain import PASTEABLE, is_table, plain, shown
from mercer_checks.verdict import Misconception, Verdict, failed, passed

Inputs = Callable[[Draw], Mapping[str, Any]]

_BATCH, _SHRINKING_CALLS = 25, 600
_MOST_TRIES = 2000
_SEARCHES = 30  # more calls of the reference for each try, to find inputs with a rare result
_ATOL, _LEAST_RESIDUE = 1e-9, 1e-17


@dataclass(frozen=True)
class _Case:
    choices: list[int]
    arguments: Mapping[str, Any]
    expected: Any


@check(CALLING_SECONDS)
def check_against(
    function: Any,
    reference: Callable[..., Any],
    inputs: Inputs,
    *,
    name: str = "the function",
    claim: str = "",
    tries: int = 100,
    rtol: float | None = None,
    atol: float | None = None,
    ordered: Ordered = None,
    mistakes: Sequence[Mistake] = (),
) -> Verdict:
    """The function returns what `reference` does. `inputs(draw)` gives the arguments of one call, by name."""
    if not 0 < tries <= _MOST_TRIES:
        raise ValueError(f"a check makes from 1 to {_MOST_TRIES} tries, not {tries}")
    require_function(function)
    claim = claim or f"{name} returns the right values"
    trial = _Trial(function, reference, inputs, Comparison(Tolerance(rtol, atol), ordered))
    rng = random.Random(0)
    draws = (Draw(rng=rng, growth=min(1.0, 3 * (n + 1) / tries)) for n in range(tries - 1))
    cases = trial.cases([Draw(), *draws])
    if len(cases) < tries / 4:
        raise ValueError("the test's reference gives NaN or infinity for most of its inputs")
    cases += trial.rare_cases(cases, rng)
    largest, strict = max(_largest(case.expected) for case in cases), trial.comparison
    # Enough for a 0 that rounding missed, and still small if all the results are, unless they may all be such zeros.
    if atol is None and not _LEAST_RESIDUE < largest < NOISE:
        trial = replace(trial, comparison=Comparison(Tolerance(rtol, floor=_ATOL * min(largest or 1, 1)), ordered))
    outcomes = trial.outcomes(cases)
    refuse_stub(outcomes[0].error)
    pairs = list(zip(cases, outcomes, strict=False))
    faults = (found for case, outcome in pairs if (found := trial.fault(case, outcome)))
    if (fault := next(faults, None)) is None:
        if trial.doubts:
            raise trial.doubts[0]
        if atol is None and sum(_is_doubtful(strict, *pair) for pair in pairs) > 0.5 * len(pairs):
            raise CannotTell("A tiny part of most results differs, which may be rounding. The test must give atol.")
        return passed(claim, "tested", f"It is right on {len(cases)} generated inputs.")
    case, error = trial.shrunk(*fault)
    cause = next((each.misconception for each in mistakes if trial.makes(each, pairs)), None)
    # One small input can look like any mistake, so a usual one is named only if it explains every failure.
    if cause is None and trial.always(error.misconception, pairs):
        cause = error.misconception
    lines = str(error).split("\n")
    called = ", ".join(f"{key} = {shown(value, PASTEABLE)}" for key, value in case.arguments.items())
    return failed(claim, "\n".join([f"With {called},", *(lines if cause is error.misconception else lines[:1])]), cause)


@dataclass(frozen=True)
class _Trial:
    function: Callable[..., Any]
    reference: Callable[..., Any]
    inputs: Inputs
    comparison: Comparison
    doubts: list[CannotTell] = field(default_factory=list)  # they count only if no other input shows a fault

    def cases(self, draws: Iterable[Draw]) -> list[_Case]:
        """Where the reference has no finite value, as at 0/0, no answer is wrong."""
        cases = []
        for draw in draws:
            if not isinstance(arguments := self.inputs(draw), Mapping):
                raise ValueError("the test's inputs must give a dict of the arguments")
            try:
                expected = plain(self.reference(*copy.deepcopy(list(arguments.values()))))
            except (ZeroDivisionError, OverflowError):
                continue
            if _is_finite(expected) or not all(map(_is_finite, arguments.values())):
                cases.append(_Case(draw.choices, arguments, expected))
        return cases

    def rare_cases(self, cases: Sequence[_Case], rng: random.Random) -> list[_Case]:
        """Random words are hardly ever anagrams, so `return False` would pass. These inputs give another result."""
        [(usual, count)] = Counter(_simple(case.expected) for case in cases).most_common(1)
        if usual is None or count < 0.7 * len(cases):
            return []
        rare: dict[tuple[int, ...], _Case] = {}
        for _ in range(_SEARCHES * len(cases)):
            drawn = self.cases([Draw(rng=rng, growth=rng.random())])
            rare |= {tuple(case.choices): case for case in drawn if _simple(case.expected) != usual}
            if len(rare) >= len(cases) / 3:
                break
        return list(rare.values())

    def outcomes(self, cases: Sequence[_Case]) -> list[Outcome]:
        return call_each(self.function, [tuple(case.arguments.values()) for case in cases])

    def fault(self, case: _Case, outcome: Outcome) -> tuple[_Case, Wrong] | None:
        if outcome.error:
            return case, Wrong(f"it raised {outcome.error}")
        if outcome.value is None and case.expected is not None:
            return case, Wrong(f"it returned None, and should return {shown(case.expected)}.", NO_RETURN)
        try:
            self.comparison.require(outcome.value, case.expected, "the result")
        except Wrong as error:
            return case, Wrong(f"the result {error}") if isinstance(error, Unreadable) else error
        except CannotTell as doubt:
            self.doubts.append(doubt)
        return None

    def shrunk(self, case: _Case, error: Wrong) -> tuple[_Case, Wrong]:
        calls, seen = 0, {tuple(case.choices)}
        candidates = simpler(case.choices)
        while calls < _SHRINKING_CALLS and "TimeoutError" not in str(error):
            fresh = (choices for choices in candidates if tuple(choices) not in seen)
            if not (batch := list(itertools.islice(fresh, _BATCH))):
                break
            calls += len(batch)
            size = len(case.choices), case.choices
            cases = [each for each in self.cases(map(Draw, batch)) if (len(each.choices), each.choices) < size]
            faults = (self.fault(*pair) for pair in zip(cases, self.outcomes(cases), strict=False))
            if found := next(filter(None, faults), None):
                case, error = found
                candidates = simpler(case.choices)
            else:
                seen.update(map(tuple, batch))
        return case, error

    def makes(self, mistake: Mistake, pairs: Sequence[tuple[_Case, Outcome]]) -> bool:
        try:
            return all(
                outcome.error is None
                and self.comparison.same(outcome.value, mistake.computes(*copy.deepcopy(list(case.arguments.values()))))
                for case, outcome in pairs
            )
        except CannotTell:
            return False

    def always(self, misconception: Misconception | None, pairs: Sequence[tuple[_Case, Outcome]]) -> bool:
        causes = [found[1].misconception for pair in pairs if (found := self.fault(*pair))]
        return causes.count(misconception) >= 0.9 * len(causes)


def _is_doubtful(strict: Comparison, case: _Case, outcome: Outcome) -> bool:
    """Whether a result agrees only because `atol` swallows an entry that does not look like rounding."""
    mine, theirs = (numbers_of(each) for each in (plain(outcome.value), case.expected))
    if mine is None or theirs is None or mine.shape != theirs.shape:
        return False
    return bool(strict.tolerance.doubtful(mine, theirs, is_array=isinstance(case.expected, np.ndarray)).any())


def _simple(value: Any) -> str | None:
    """A name for a result that many inputs may share, such as False, -1 or an empty list."""
    is_empty = isinstance(value, list | set | dict | np.ndarray) and not len(value)
    return shown(value) if is_empty or isinstance(value, int | str | None) else None


def _largest(value: Any) -> float:
    try:
        return float(np.nanmax(np.abs(np.asarray(value, dtype=complex)), initial=0))
    except (TypeError, ValueError, OverflowError):
        return 1.0


def _is_finite(value: Any) -> bool:
    if is_table(value := plain(value)):
        return True  # a table's gaps are part of the answer
    if isinstance(value, list | dict):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    is_float = isinstance(value, float | complex | np.float32 | np.ndarray) and np.asarray(value).dtype.kind in "fc"
    return not is_float or bool(np.isfinite(value).all())
