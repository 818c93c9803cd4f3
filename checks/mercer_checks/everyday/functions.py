"""A function against the instructor's own, on generated inputs."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mercer_checks.answers import NO_RETURN, refuse_stub, require_function
from mercer_checks.calls import Outcome, beside, call_each
from mercer_checks.checking import CALLING_SECONDS, CannotTell, Mistake, Unreadable, Wrong, check
from mercer_checks.everyday.cases import Case, Inputs, Source, result_of
from mercer_checks.everyday.comparing import Comparison, numbers_of
from mercer_checks.everyday.drawing import Draw, simpler
from mercer_checks.everyday.in_place import changed_arguments, first_change, leaving, subject_of
from mercer_checks.everyday.numeric import NOISE, Tolerance
from mercer_checks.everyday.ordering import Ordered
from mercer_checks.everyday.plain import plain, shown, with_arguments
from mercer_checks.verdict import Misconception, Verdict, failed, passed

_BATCH, _SHRINKING_CALLS = 25, 600
_MOST_TRIES = 2000
_ATOL, _LEAST_RESIDUE = 1e-9, 1e-17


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
    unchanged: bool = False,
    mistakes: Sequence[Mistake] = (),
) -> Verdict:
    """The function returns what `reference` does. `inputs(draw)` gives the arguments of one call, by name."""
    if not 0 < tries <= _MOST_TRIES:
        raise ValueError(f"a check makes from 1 to {_MOST_TRIES} tries, not {tries}")
    require_function(function)
    source, subject, does = Source(reference, inputs), "the result", "returns the right values"
    cases = source.all_cases(tries)
    calls = [case.arguments for case in cases]
    if all(case.expected is None for case in cases):
        if unchanged:
            raise ValueError("the test's reference returns nothing, so it cannot leave its arguments unchanged")
        changed = changed_arguments(reference, calls)
        function, source = beside(leaving, function, changed), Source(leaving(reference, changed), inputs)
        cases = source.cases(Draw(case.choices, aim=case.aim) for case in cases)
        mistakes = [replace(each, computes=leaving(each.computes, changed)) for each in mistakes]
        subject, does = subject_of(changed), "makes the right changes"
    claim = claim or f"{name} {does}"
    trial = _Trial(function, source, Comparison(Tolerance(rtol, atol), ordered), subject)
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
        if unchanged and (change := first_change(function, calls)):
            return failed(f"{name} leaves its arguments as they were", change)
        return passed(claim, "tested", f"It is right on {len(cases)} generated inputs.")
    case, error = trial.shrunk(*fault)
    cause = next((each.misconception for each in mistakes if trial.makes(each, pairs)), None)
    # One small input can look like any mistake, so a usual one is named only if it explains every failure.
    if cause is None and trial.always(error.misconception, pairs):
        cause = error.misconception
    lines = str(error).split("\n")
    lines = lines if cause is error.misconception else lines[:1]
    lines += ["Called again, it gives another result. Does it keep anything between calls?"] * trial.varies(case, error)
    return failed(claim, "\n".join([with_arguments(case.arguments), *lines]), cause)


@dataclass(frozen=True)
class _Trial:
    function: Callable[..., Any]
    source: Source
    comparison: Comparison
    subject: str
    doubts: list[CannotTell] = field(default_factory=list)  # they count only if no other input shows a fault

    def outcomes(self, cases: Sequence[Case]) -> list[Outcome]:
        return call_each(self.function, [tuple(case.arguments.values()) for case in cases])

    def fault(self, case: Case, outcome: Outcome) -> tuple[Case, Wrong] | None:
        if outcome.error:
            return case, Wrong(f"it raised {outcome.error}")
        if outcome.value is None and case.expected is not None:
            return case, Wrong(f"it returned None, and should return {shown(case.expected)}.", NO_RETURN)
        try:
            self.comparison.require(outcome.value, case.expected, self.subject)
        except Wrong as error:
            if self.source.may_round_to(case, plain(outcome.value)):
                return None
            return case, Wrong(f"{self.subject} {error}") if isinstance(error, Unreadable) else error
        except CannotTell as doubt:
            self.doubts.append(doubt)
        return None

    def shrunk(self, case: Case, error: Wrong) -> tuple[Case, Wrong]:
        calls, seen = 0, {tuple(case.choices)}
        candidates = simpler(case.choices)
        while calls < _SHRINKING_CALLS and "TimeoutError" not in str(error):
            fresh = (choices for choices in candidates if tuple(choices) not in seen)
            if not (batch := list(itertools.islice(fresh, _BATCH))):
                break
            calls += len(batch)
            size = len(case.choices), case.choices
            drawn = self.source.cases(Draw(choices, aim=case.aim) for choices in batch)
            cases = [each for each in drawn if (len(each.choices), each.choices) < size]
            faults = (self.fault(*pair) for pair in zip(cases, self.outcomes(cases), strict=False))
            if found := next(filter(None, faults), None):
                case, error = found
                candidates = simpler(case.choices)
            else:
                seen.update(map(tuple, batch))
        return case, error

    def varies(self, case: Case, error: Wrong) -> bool:
        """As with a list for a default argument. The failure that is shown may then be hard to repeat."""
        outcomes = [] if "TimeoutError" in str(error) else self.outcomes([case, case])
        return len({shown(each.value) for each in outcomes if " at 0x" not in shown(each.value)}) > 1

    def makes(self, mistake: Mistake, pairs: Sequence[tuple[Case, Outcome]]) -> bool:
        try:
            return all(
                outcome.error is None
                and self.comparison.same(outcome.value, result_of(mistake.computes, case.arguments))
                for case, outcome in pairs
            )
        except CannotTell:
            return False

    def always(self, misconception: Misconception | None, pairs: Sequence[tuple[Case, Outcome]]) -> bool:
        causes = [found[1].misconception for pair in pairs if (found := self.fault(*pair))]
        return causes.count(misconception) >= 0.9 * len(causes)


def _is_doubtful(strict: Comparison, case: Case, outcome: Outcome) -> bool:
    """Whether a result agrees only because `atol` swallows an entry that does not look like rounding."""
    mine, theirs = (numbers_of(each) for each in (plain(outcome.value), case.expected))
    if mine is None or theirs is None or mine.shape != theirs.shape:
        return False
    return bool(strict.tolerance.doubtful(mine, theirs, is_array=isinstance(case.expected, np.ndarray)).any())


def _largest(value: Any) -> float:
    try:
        return float(np.nanmax(np.abs(np.asarray(value, dtype=complex)), initial=0))
    except (TypeError, ValueError, OverflowError):
        return 1.0
