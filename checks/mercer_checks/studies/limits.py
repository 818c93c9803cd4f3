"""Claims that something holds up to a limit. True or false, the evidence is a formula for where it really stops."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mercer_checks.checking import Wrong
from mercer_checks.verdict import Misconception

TOO_HIGH = Misconception("limit-too-high", "Gave a limit at which the claim has already failed")
TOO_LOW = Misconception("limit-too-low", "Gave a limit beyond which the claim still holds")
_ROOM = 0.01  # how far to each side of the formula the experiment is run
_LEAST, _GREATEST = 1e-6, 1e3


@dataclass(frozen=True)
class UpTo:
    """With s = `at`, the experiment `holds(value, s)` is true for every positive value of `varied` up to `limit`.

    For each s `within` its range, it must be true up to some value and false beyond. Nothing here knows that value.
    """

    holds: Callable[[float, float], bool]
    varied: str
    limit: float
    at: float
    within: tuple[float, float]
    hint: str = ""

    def settle(self, formula: Any) -> tuple[bool, str]:
        """Whether the claim is true, and what was seen, once the formula has been borne out on both of its sides."""
        from mercer_checks import maths  # sympy is slow to import

        if callable(formula) and not hasattr(formula, "free_symbols"):
            raise Wrong('The evidence should be a formula in s, such as "3 / (s + 1)", and not a function.')
        read = maths.read_expression(self._bound_in(formula), {"s": "positive"}, name="the evidence")
        ends = {}
        for s in (self.at, *np.geomspace(*self.within, 5).round(2).tolist()):
            end = read.evalf(subs=dict.fromkeys(read.free_symbols, s))
            said = f"For s = {s:g}, your formula puts the limit at {self.varied} ="
            if not (end.is_real and _LEAST <= end <= _GREATEST):
                raise Wrong(f"{said} {end.evalf(4)}, which is not from {_LEAST:g} to {_GREATEST:g}.", hint=self.hint)
            ends[s] = end = float(end)
            if not self.holds(below := end * (1 - _ROOM), s):
                raise Wrong(f"{said} {end:.4g}. But at {below:.4g} it has already failed.", TOO_HIGH, self.hint)
            if self.holds(above := end * (1 + _ROOM), s):
                raise Wrong(f"{said} {end:.4g}. But at {above:.4g} it still holds.", TOO_LOW, self.hint)
        seen = f"Your formula is right. For s = {self.at:g} the limit is {self.varied} = {ends[self.at]:.4g}"
        return self.limit <= ends[self.at], f"{seen}, and the claim goes up to {self.limit:g}."

    def _bound_in(self, formula: Any) -> Any:
        """The upper end of `C ≤ 2/s` or `0 < C < 2/s`, which is how a limit comes out on paper."""
        if isinstance(formula, str):
            below = r"(?:<=?|≤|\\leq?(?![a-z]))"
            return re.sub(rf"^([\s$]*)(?:0\s*{below}\s*)?{re.escape(self.varied)}\s*{below}", r"\1", formula)
        return formula.gts if str(getattr(formula, "lts", "")) == self.varied else formula
