"""The inputs on which a function is tried, each with what the instructor's own gives for it."""

import copy
import itertools
import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mercer_checks.calls import call_quietly
from mercer_checks.everyday.boundaries import Aim, aims, returns_nan, rounds
from mercer_checks.everyday.drawing import Draw, every_draw
from mercer_checks.everyday.plain import is_missing, is_table, plain, shown

Inputs = Callable[[Draw], Mapping[str, Any]]

_SEARCHES = 30  # more calls of the reference for each try, to find inputs with a rare result
_AIMS = 5  # draws for each neighbour of a number in the reference's code


@dataclass(frozen=True)
class Case:
    choices: list[int]
    arguments: Mapping[str, Any]
    expected: Any
    aim: Aim | None


@dataclass(frozen=True)
class Source:
    reference: Callable[..., Any]
    inputs: Inputs

    @cached_property
    def _aims(self) -> list[Aim]:
        return aims(self.reference)

    @cached_property
    def _returns_nan(self) -> bool:
        return returns_nan(self.reference)

    @cached_property
    def _rounds(self) -> bool:
        return rounds(self.reference)

    def all_cases(self, tries: int) -> list[Case]:
        """The same ones for every student."""
        rng = random.Random(0)
        draws = [Draw(), *(Draw(rng=rng, growth=min(1.0, 3 * (n + 1) / tries)) for n in range(tries - 1))]
        if len(cases := self.cases(draws)) < tries / 4:
            raise ValueError("the test's reference gives NaN or infinity for most of its inputs")
        every = self.cases(every_draw(draws, 3 * tries))
        return every or cases + self._rare_cases(cases, rng) + self._boundary_cases(tries, rng)

    def cases(self, draws: Iterable[Draw]) -> list[Case]:
        """Where the reference has no finite value, as at 0/0, no answer is wrong, unless it says to give NaN."""
        cases = []
        for draw in draws:
            if not isinstance(arguments := self.inputs(draw), Mapping):
                raise ValueError("the test's inputs must give a dict of the arguments")
            try:
                expected = result_of(self.reference, arguments)
            except (ZeroDivisionError, OverflowError):
                continue
            has_nan = any(map(is_missing, expected if isinstance(expected, list) else [expected]))
            is_meant = has_nan and self._returns_nan
            if is_meant or _is_finite(expected) or not all(map(_is_finite, arguments.values())):
                cases.append(Case(draw.choices, arguments, expected, draw.aim))
        return cases

    def may_round_to(self, case: Case, value: Any) -> bool:
        """Whether it is the other side of a tie, as 11.12 is for 11.115. The order of the arithmetic decides that."""
        if not (isinstance(value, float) and isinstance(case.expected, float) and self._rounds):
            return False
        places = (n for n in range(1, 10) if all(round(each, n) == each for each in (value, case.expected)))
        marks = {aim.number for aim in self._aims}  # a jump at one of these is a rule of the exercise
        if not abs(value - case.expected) < 1.5 * 10.0 ** -next(places, 99):
            return False
        for (name, argument), factor in itertools.product(case.arguments.items(), (1 - 1e-12, 1 + 1e-12)):
            with suppress(Exception):  # it may be no number, or have to be whole
                nudged = np.where(np.isin(argument, list(marks)), argument, np.multiply(argument, factor))
                given = nudged if isinstance(argument, np.ndarray) else nudged.tolist()
                if result_of(self.reference, {**case.arguments, name: given}) == value:
                    return True
        return False

    def _rare_cases(self, cases: Sequence[Case], rng: random.Random) -> list[Case]:
        """Random words are hardly ever anagrams, so `return False` would pass. These inputs give another result."""
        [(usual, count)] = Counter(_simple(case.expected) for case in cases).most_common(1)
        if usual is None or count < 0.7 * len(cases):
            return []
        rare: dict[tuple[int, ...], Case] = {}
        for _ in range(_SEARCHES * len(cases)):
            drawn = self.cases([Draw(rng=rng, growth=rng.random())])
            rare |= {tuple(case.choices): case for case in drawn if _simple(case.expected) != usual}
            if len(rare) >= len(cases) / 3:
                break
        return list(rare.values())

    def _boundary_cases(self, most: int, rng: random.Random) -> list[Case]:
        """Inputs that hold a number of the reference's code, or its neighbour."""
        live = [aim for aim in self._aims if self._can_draw(aim, rng)]
        found: dict[tuple[Aim, tuple[int, ...]], Case] = {}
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


def result_of(function: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
    """What a solution prints is not for the student."""
    return plain(call_quietly(function, copy.deepcopy(list(arguments.values()))))


def _simple(value: Any) -> str | None:
    """A name for a result that many inputs may share, such as False, -1 or an empty list."""
    is_empty = isinstance(value, list | set | dict | np.ndarray) and not len(value)
    return shown(value) if is_empty or isinstance(value, int | str | None) else None


def _is_finite(value: Any) -> bool:
    if is_table(value := plain(value)):
        return True  # a table's gaps are part of the answer
    if isinstance(value, list | dict):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    is_float = isinstance(value, float | complex | np.float32 | np.ndarray) and np.asarray(value).dtype.kind in "fc"
    return not is_float or bool(np.isfinite(value).all())
