"""A function against the instructor's own, on generated inputs."""

import copy
import itertools
import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mercer_checks.answers import NO_RETURN, refuse_stub, require_function
from mercer_checks.calls import Outcome, beside, call_each, call_quietly
from mercer_checks.checking import CALLING_SECONDS, CannotTell, Mistake, Unreadable, Wrong, check
from mercer_checks.everyday.boundaries import Aim, aims, gives_nan
from mercer_checks.everyday.comparing import Comparison, numbers_of
from mercer_checks.everyday.drawing import Draw, every_draw, simpler
from mercer_checks.everyday.in_place import changed_arguments, leaving, subject_of
from mercer_checks.everyday.numeric import NOISE, Tolerance
from mercer_checks.everyday.ordering import Ordered
from mercer_checks.everyday.plain import PASTEABLE, is_table, plain, shown
from mercer_checks.verdict import Misconception, Verdict, failed, passed

Inputs = Callable[[Draw], Mapping[str, Any]]

_BATCH, _SHRINKING_CALLS = 25, 600
_MOST_TRIES = 2000
_SEARCHES = 30  # more calls of the reference for each try, to find inputs with a rare result
_AIMS = 5  # draws for each neighbour of a number in the reference's code
_ATOL, _LEAST_RESIDUE = 1e-9, 1e-17


@dataclass(frozen=True)
class _Case:
    choices: list[int]
    arguments: Mapping[str, Any]
    expected: Any
    aim: Aim | None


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
    draws = [Draw(), *(Draw(rng=rng, growth=min(1.0, 3 * (n + 1) / tries)) for n in range(tries - 1))]
    cases = trial.cases(draws)
    if len(cases) < tries / 4:
        raise ValueError("the test's reference gives NaN or infinity for most of its inputs")
    if every := trial.cases(every_draw(draws, 3 * tries)):
        cases = list({tuple(case.choices): case for case in cases + every}.values())
    else:
        cases += trial.rare_cases(cases, rng) + trial.boundary_cases(tries, rng)
    if all(case.expected is None for case in cases):
        changed = changed_arguments(reference, [case.arguments for case in cases])
        function, reference = beside(leaving, function, changed), leaving(reference, changed)
        trial = replace(trial, function=function, reference=reference, subject=subject_of(changed))
        cases = [replace(case, expected=_result(reference, case.arguments)) for case in cases]
        mistakes = [replace(each, computes=leaving(each.computes, changed)) for each in mistakes]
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
    lines = lines if cause is error.misconception else lines[:1]
    lines += ["Called again, it gives another result. Does it keep anything between calls?"] * trial.varies(case, error)
    called = ", ".join(f"{key} = {shown(value, PASTEABLE)}" for key, value in case.arguments.items())
    return failed(claim, "\n".join([f"With {called},", *lines]), cause)


@dataclass(frozen=True)
class _Trial:
    function: Callable[..., Any]
    reference: Callable[..., Any]
    inputs: Inputs
    comparison: Comparison
    subject: str = "the result"
    doubts: list[CannotTell] = field(default_factory=list)  # they count only if no other input shows a fault

    def cases(self, draws: Iterable[Draw]) -> list[_Case]:
        """Where the reference has no finite value, as at 0/0, no answer is wrong, unless it says to give NaN."""
        cases = []
        for draw in draws:
            if not isinstance(arguments := self.inputs(draw), Mapping):
                raise ValueError("the test's inputs must give a dict of the arguments")
            try:
                expected = _result(self.reference, arguments)
            except (ZeroDivisionError, OverflowError):
                continue
            is_meant = isinstance(expected, float) and math.isnan(expected) and gives_nan(self.reference)
            if is_meant or _is_finite(expected) or not all(map(_is_finite, arguments.values())):
                cases.append(_Case(draw.choices, arguments, expected, draw.aim))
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

    def boundary_cases(self, most: int, rng: random.Random) -> list[_Case]:
        """Inputs that hold a number of the reference's code, or its neighbour."""
        live = [aim for aim in aims(self.reference) if self._can_draw(aim, rng)]
        found: dict[tuple[Aim, tuple[int, ...]], _Case] = {}
        # A number itself is aimed at more often, since it may matter only for some of the other arguments.
        for aim in ([each for each in live if not each.side] * 3 + live) * _AIMS:
            drawn = self.cases([Draw(rng=rng, growth=rng.random(), aim=aim)])
            found |= {(aim, tuple(case.choices)): case for case in drawn}
            if len(found) >= most:
                break
        return list(found.values())

    def _can_draw(self, aim: Aim, rng: random.Random) -> bool:
        self.inputs(draw := Draw(rng=rng, aim=aim))
        return draw.could_hit

    def outcomes(self, cases: Sequence[_Case]) -> list[Outcome]:
        return call_each(self.function, [tuple(case.arguments.values()) for case in cases])

    def fault(self, case: _Case, outcome: Outcome) -> tuple[_Case, Wrong] | None:
        if outcome.error:
            return case, Wrong(f"it raised {outcome.error}")
        if outcome.value is None and case.expected is not None:
            return case, Wrong(f"it returned None, and should return {shown(case.expected)}.", NO_RETURN)
        try:
            self.comparison.require(outcome.value, case.expected, self.subject)
        except Wrong as error:
            return case, Wrong(f"{self.subject} {error}") if isinstance(error, Unreadable) else error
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
            drawn = self.cases(Draw(choices, aim=case.aim) for choices in batch)
            cases = [each for each in drawn if (len(each.choices), each.choices) < size]
            faults = (self.fault(*pair) for pair in zip(cases, self.outcomes(cases), strict=False))
            if found := next(filter(None, faults), None):
                case, error = found
                candidates = simpler(case.choices)
            else:
                seen.update(map(tuple, batch))
        return case, error

    def varies(self, case: _Case, error: Wrong) -> bool:
        """As with a list for a default argument. The failure that is shown may then be hard to repeat."""
        outcomes = [] if "TimeoutError" in str(error) else self.outcomes([case, case])
        return len({shown(each.value) for each in outcomes if " at 0x" not in shown(each.value)}) > 1

    def makes(self, mistake: Mistake, pairs: Sequence[tuple[_Case, Outcome]]) -> bool:
        try:
            return all(
                outcome.error is None and self.comparison.same(outcome.value, _result(mistake.computes, case.arguments))
                for case, outcome in pairs
            )
        except CannotTell:
            return False

    def always(self, misconception: Misconception | None, pairs: Sequence[tuple[_Case, Outcome]]) -> bool:
        causes = [found[1].misconception for pair in pairs if (found := self.fault(*pair))]
        return causes.count(misconception) >= 0.9 * len(causes)


def _result(function: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
    """What a solution prints is not for the student."""
    return plain(call_quietly(function, copy.deepcopy(list(arguments.values()))))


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
