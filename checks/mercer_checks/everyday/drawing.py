"""Generated inputs.

Each is made from a list of choices, in which 0 is the simplest. So a failing input is shrunk by lowering its choices,
and stays one that the test allows.
"""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from mercer_checks.everyday.boundaries import Aim

T = TypeVar("T")

_ROUND = (0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 3.0, 0.25, 0.75, 10.0, -10.0, 0.1, 100.0, -100.0, 1000.0, -1000.0)
_STEPS = 9973
_FEW = 12  # so few lengths are all drawn without aiming


class Draw:
    """What a test's `inputs` function draws its values from."""

    def __init__(
        self, replay: Sequence[int] = (), rng: random.Random | None = None, growth: float = 1.0, aim: Aim | None = None
    ) -> None:
        self._replay, self._rng, self._growth = replay, rng, growth
        self.aim, self.could_hit = aim, False
        self._round = bool(rng and rng.random() < 0.3)  # an input of round numbers has ties, zeros and ends
        self.choices: list[int] = []
        self.ranges: list[range] = []  # each time, the choices that give every value once

    def _choose(self, count: int, likely: int, aimed: int | None = None) -> int:
        """One of `count` choices, of which the first few are drawn more often, or the one that is aimed at."""
        self.could_hit |= aimed is not None
        if self._rng is None:
            last = max(count - 1, aimed or 0)
            choice = min(self._replay[len(self.choices)], last) if len(self.choices) < len(self._replay) else 0
        elif aimed is not None and self._rng.random() < 0.5:
            choice = aimed
        else:
            choice = self._rng.randrange(min(likely, count) if self._round or self._rng.random() < 0.1 else count)
        self.choices.append(choice)
        self.ranges.append(range(count))
        return choice

    def choice(self, options: Sequence[T]) -> T:
        """One of the options. Put the simplest first."""
        return options[self._choose(len(options), len(options))]

    def integer(self, low: int = -20, high: int = 20) -> int:
        """A whole number, from `low` to `high` inclusive."""
        nearest = min(max(0, low), high)
        near = (nearest + sign * step for step in range(5) for sign in (1, -1))
        simple = [value for value in dict.fromkeys([*near, high, low]) if low <= value <= high]
        aimed, count = self.aim.whole(low, high) if self.aim else None, len(simple) + high - low + 1
        choice = self._choose(count, len(simple), None if aimed is None else count)
        self.ranges[-1] = range(len(simple), count)
        if aimed is not None and choice == count:
            return aimed
        if choice < len(simple):
            return simple[choice]
        # The rest go outwards too, so that a smaller choice is a smaller number.
        step, both = choice - len(simple), min(high - nearest, nearest - low)
        if step <= 2 * both:
            return nearest + (step + 1) // 2 * (1 if step % 2 else -1)
        return nearest + (step - both) * (1 if high - nearest > both else -1)

    def size(self, low: int = 1, high: int = 8) -> int:
        """A length. The first inputs get short ones."""
        most = high - low + 1 if self._rng is None else max(1, math.ceil((high - low + 1) * self._growth))
        aimed = self.aim.whole(low, high) if self.aim and high - low > _FEW else None
        return low + self._choose(most, most, None if aimed is None else aimed - low)

    def number(self, low: float = -10.0, high: float = 10.0) -> float:
        """A float, from `low` to `high` inclusive."""
        simple = [float(value) for value in dict.fromkeys([*_ROUND, high, low]) if low <= value <= high]
        places = 4 - math.floor(math.log10(high - low or 1))
        aimed, count = self.aim.real(low, high, 10.0 ** (1 - places)) if self.aim else None, len(simple) + _STEPS
        choice = self._choose(count, len(simple), None if aimed is None else count)
        if aimed is not None and choice == count:
            return aimed
        if choice < len(simple) or low == high:
            return simple[min(choice, len(simple) - 1)]
        return min(max(round(low + (high - low) * (choice - len(simple) + 0.5) / _STEPS, places), low), high)

    def array(
        self, shape: int | Sequence[int], low: float = -10, high: float = 10, *, whole: bool = False
    ) -> NDArray[Any]:
        """An array of floats, or of whole numbers."""
        count = int(np.prod(shape))
        values = [self.integer(int(low), int(high)) if whole else self.number(low, high) for _ in range(count)]
        return np.array(values, dtype=int if whole else float).reshape(shape)

    def text(self, alphabet: str = "abAB é.", low: int = 0, high: int = 12) -> str:
        """From `low` to `high` of those characters."""
        return "".join(self.choice(alphabet) for _ in range(self.size(low, high)))


def every_draw(drawn: Sequence[Draw], most: int) -> list[Draw]:
    """All that there are, if these show that there are so few. Otherwise none."""
    ranges, *others = {tuple(draw.ranges) for draw in drawn}
    if others or math.prod(each.stop - each.start for each in ranges) > most:
        return []
    return [Draw(choices) for choices in itertools.product(*ranges)]


def simpler(choices: list[int]) -> Iterator[list[int]]:
    """Lists of choices that are simpler than this one, the boldest first."""
    yield from ([min(choice, most) for choice in choices] for most in (1, 2) if max(choices, default=0) > most)
    lowered = [(place, [*choices[:place], choice - 1]) for place, choice in enumerate(choices) if choice]
    for place, head in lowered[:4]:  # a size comes early, and what it counts after it
        yield [*choices[:place], 0, *choices[place + 1 :]]
        if choices[place] < len(choices):  # else it counts nothing, and would only be lowered one step at a time
            for start in range(place + 1, min(len(choices), place + 14)):
                yield [*head, *choices[place + 1 : start], *choices[start + 1 :]]
    for place, choice in enumerate(choices):
        for lower in sorted(
            each for each in {0, 1, 2, 3, choice // 2, choice * 7 // 8, choice - 1} if 0 <= each < choice
        ):
            yield [*choices[:place], lower, *choices[place + 1 :]]
