"""The value of a sympy expression at a point, to 60 digits and in bounded time.

sympy's own `subs` would work out 9**9**9 exactly, and `lambdify` runs generated code.
"""

import itertools
import random
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from mercer_checks.maths.parsing.arbitrary import Applied
from mercer_checks.maths.parsing.arithmetic import (
    CONSTANTS,
    FUNCTIONS,
    NOISE,
    Number,
    TooCostly,
    mp,
    power,
    rational,
    root,
    whole,
)
from mercer_checks.maths.parsing.provisos import Provided, partial_steps
from mercer_checks.maths.parsing.quadrature import quadrature
from mercer_checks.readings import choose

Point = Mapping[sp.Symbol, Number]

_MAX_STEPS = 20_000
_MOST_DIGITS = 3000
_SHAKEN = 10**9  # how many last places of its largest term a sum may be out by
_GROWING = 200  # terms that have hardly shrunk by now will not die away in time
_SETTLED = 70  # negligible terms in a row that end an infinite sum
_EXACT = (Provided, sp.Mul, sp.Abs, sp.sign, sp.Max, sp.Min, sp.floor, sp.ceiling, sp.Mod, sp.binomial, sp.factorial)
SIGNS = {"==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


def value_at(expression: sp.Basic, point: Point, slack: Number = NOISE) -> Number:
    """A number, which may be complex, infinite or NaN; or a bool for a condition.

    Numbers that differ by at most `slack` of their size count as equal.
    """
    return _Evaluation(slack).value(expression, point)


def strictly_at(expression: sp.Basic, point: Point) -> Number:
    """As `value_at`, but NaN for a real value that is reached only by leaving the reals, as (√x)² is for x < 0."""
    return _Evaluation(NOISE).strictly(expression, point)


def refined(expression: sp.Basic, point: Point) -> tuple[Number, Number]:
    """The value to many more digits, and how far out it may be even so.

    It is worked out at two precisions, each with its last digits shaken. Without the shaking, 1 - tanh(1000) would
    be a steady 0 at both. What is left of a sum that cancels is noise, which the next step may hide, as 1/noise does:
    so the value must also stay put if that sum is 0.
    """
    bits = max((max(abs(number.p), number.q).bit_length() for number in expression.atoms(sp.Rational)), default=0)
    largest = max((abs(mp.mag(value)) for value in point.values() if value), default=0)
    values = []
    for digits in (80, 200):
        with mp.workdps(digits + min(bits // 3, _MOST_DIGITS) + 10 * largest):
            evaluation = _Evaluation(mp.zero, random.Random(digits))
            values.append(evaluation.value(expression, point))
            if digits == 200 and evaluation.has_cancelled:
                values.insert(0, _Evaluation(_SHAKEN * mp.eps, random.Random(0)).value(expression, point))
    *others, fine = values
    if all(map(mp.isfinite, values)):
        return fine, 1000 * max(abs(other - fine) for other in others)
    return fine, mp.inf if any(map(mp.isfinite, values)) else mp.zero


def noise_in(expressions: Iterable[sp.Basic], point: Point) -> Number:
    """How far out `value_at` may be because nearly equal terms cancelled, as in cosh(50) - sinh(50)."""
    noises = [mp.zero]
    for expression in expressions:
        value, error = refined(expression, point)
        noises.append(error + 10 * abs(value - value_at(expression, point)) if mp.isfinite(value) else error)
    return max(noises)


def steps_at(expression: sp.Basic, point: Point) -> tuple[Number, bool, bool]:
    """The value; whether every step on the way was finite; and whether every step was real."""
    evaluation = _Stepwise(NOISE)
    return evaluation.value(expression, point), evaluation.finite, evaluation.real


def real(value: Number) -> Number | None:
    """The value if it is a finite real number."""
    if not mp.isfinite(value) or (value.imag and abs(value.imag) > NOISE * 1e10 * abs(value.real)):
        return None
    return value.real


def real_at(expression: sp.Basic, point: Point) -> Number | None:
    """The value at the point, if it can be worked out and is a finite real number."""
    try:
        return real(value_at(expression, point))
    except TooCostly:
        return None


def rounding(expressions: Iterable[sp.Basic]) -> float:
    """The machine precision of the floats in the expressions, or 0 if they are exact."""
    precisions = {number._prec for expression in expressions for number in expression.atoms(sp.Float)}
    return 2.0**-23 if 24 in precisions else 2.0**-52 if precisions else 0.0


def tolerance(expressions: Iterable[sp.Basic]) -> Number:
    """The relative error allowed: enough for floats printed to 15 digits, and next to none without floats."""
    return mp.mpf(min(450 * rounding(expressions), 1e-6) or 1e-30)


class _Evaluation:
    def __init__(self, slack: Number, shaker: random.Random | None = None) -> None:
        self.slack, self.shaker = slack, shaker
        self.steps, self.has_cancelled = 0, False

    def shaken(self, value: Number) -> Number:
        return value * (1 + self.shaker.uniform(-1000, 1000) * mp.eps) if self.shaker else value

    def value(self, node: Any, point: Point) -> Number:
        self.steps += 1
        if self.steps > _MAX_STEPS:
            raise TooCostly
        if node.is_Symbol:
            return point[node]
        if node.is_Rational:
            return rational(node.p, node.q, mp.prec)
        if node.is_Pow and node.exp.is_Integer and 0 < node.exp.p < 10:  # the commonest case, and a safe one
            return self.value(node.base, point) ** node.exp.p
        if node.is_Pow and node.exp is sp.S.Half:
            return root(self.value(node.base, point), mp.prec)
        if node.is_Float:
            return mp.mpf(node._mpf_)
        if node.is_Add:
            return self.total([self.value(term, point) for term in node.args])
        if function := FUNCTIONS.get(type(node)):
            arguments = [self.value(argument, point) for argument in node.args]
            try:
                if node.is_Pow and (odd := self.odd_root(node.exp, arguments[0], point)) is not None:
                    return odd
                result = function(*arguments)
                return self.shaken(result) if self.shaker and _is_rounded(node, arguments, result) else result
            except (ArithmeticError, TypeError, ValueError):
                return mp.nan
        if isinstance(node, Relational):
            return self.compare(node, point)
        if isinstance(node, Applied):
            return self.value(Applied(int(point[node.args[0]]), *node.args[1:]), point)
        if isinstance(node, sp.Piecewise):
            return next((self.value(piece, point) for piece, when in node.args if self.value(when, point)), mp.nan)
        if isinstance(node, sp.Sum | sp.Product):
            return self.repeat(node, node.limits, point)
        if isinstance(node, sp.Integral) and [len(limit) for limit in node.limits] == [3]:
            return self.integral(node, point)
        if node in CONSTANTS:
            return CONSTANTS[node] if node in (sp.true, sp.false) else +CONSTANTS[node]
        return _ask_sympy(node, point)

    def strictly(self, node: Any, point: Point) -> Number:
        value = self.value(node, point)
        steps = (s for s in partial_steps(node) if not s.has(sp.I) and not any(point[x].imag for x in s.free_symbols))
        return mp.nan if not value.imag and any(self.value(step, point).imag for step in steps) else value

    def odd_root(self, exponent: sp.Expr, base: Number, point: Point) -> Number | None:
        """The real value of a negative number to a power such as 2/3 or 1/n."""
        if base.imag or not base.real < 0 or exponent.is_integer:
            return None
        parts = exponent.as_numer_denom()
        if not all(part.is_integer for part in parts):
            return None
        top, bottom = (self.value(part, point) for part in parts)
        return power(-base.real, top / bottom) * (-1) ** int(top % 2) if bottom % 2 == 1 else None

    def total(self, terms: list[Number]) -> Number:
        total = mp.fsum(terms)
        if not terms or not mp.isfinite(total):
            return total
        if self.shaker and 0 < abs(total) <= _SHAKEN * mp.eps * max(map(abs, terms)):
            self.has_cancelled = True
            return mp.zero if self.slack else total
        if self.shaker and any(term and abs(term) < 1e20 * mp.eps * abs(total) for term in terms):
            return self.shaken(total)  # a term was too small to leave its mark
        return mp.zero if abs(total) <= self.slack * abs(terms[0]) else total

    def compare(self, relation: Relational, point: Point) -> bool:
        """A comparison with an undefined or complex side is false."""
        sides = []
        for side in relation.args:
            value = self.strictly(side, point)
            sides.append(value if side in (sp.oo, -sp.oo) else real(mp.convert(value)))
        if sides[0] is None or sides[1] is None:
            return False
        return mp.sign(_Evaluation(self.slack or NOISE).total([sides[0], -sides[1]])) in SIGNS[relation.rel_op]

    def repeat(self, node: Any, limits: tuple[Any, ...], point: Point) -> Number:
        if not limits:
            return self.value(node.function, point)
        index, *ends = limits[-1]
        first, last = (whole(self.value(end, point)) for end in ends)
        if isinstance(node, sp.Sum) and last == mp.inf and mp.isint(first):
            return self.series(lambda i: self.repeat(node, limits[:-1], {**point, index: first + i}))
        if mp.isinf(first) or mp.isinf(last) or abs(last - first) > _MAX_STEPS:
            raise TooCostly
        if not (mp.isint(first) and mp.isint(last)):
            return mp.nan
        meanings = "the inverse, over what lies between, as in sympy", "one with no terms"
        backwards = last < first - 1 and not choose("backwards", "A sum that runs backwards", *meanings, usual=True)
        indices = range(int(last) + 1, int(first)) if backwards else range(int(first), int(last) + 1)
        terms = [self.repeat(node, limits[:-1], {**point, index: mp.mpf(i)}) for i in indices]
        if isinstance(node, sp.Sum):
            return self.total(terms) * (-1 if backwards else 1)
        return power(mp.fprod(terms), mp.mpf(-1 if backwards else 1))

    def integral(self, node: sp.Integral, point: Point) -> Number:
        body, (variable, low, high) = node.args
        ends = self.value(low, point), self.value(high, point)
        if (value := quadrature(mp, lambda at: value_at(body, {**point, variable: at}, mp.zero), *ends)) is None:
            raise TooCostly
        return self.shaken(value)

    def series(self, term: Callable[[int], Number]) -> Number:
        """An infinite sum, if its terms die away before the steps run out."""
        total, negligible = mp.zero, 0
        for i in itertools.count():
            total += (latest := term(i))
            if i == _GROWING and latest and abs(latest) >= 0.4 * abs(term(i // 2)):
                raise TooCostly
            negligible = negligible + 1 if abs(latest) <= mp.eps * abs(total) else 0
            if negligible == _SETTLED or not mp.isfinite(total):
                break
        return total


class _Stepwise(_Evaluation):
    finite = real = True  # so far, at every step

    def value(self, node: Any, point: Point) -> Number:
        value = super().value(node, point)
        if node.args and not isinstance(value, bool):
            self.finite = self.finite and mp.isfinite(value)
            self.real = self.real and not value.imag
        return value


def _is_rounded(node: Any, arguments: list[Number], result: Number) -> bool:
    """Whether the result may have lost digits. cos(0) has not, so that 1/(1 - cos(0)) is steadily undefined."""
    if isinstance(result, bool) or isinstance(node, _EXACT) or (node.is_Pow and mp.isint(arguments[1])):
        return False
    return not all(argument in (0, 1) for argument in arguments)


def _ask_sympy(node: Any, point: Point) -> Number:
    """The slow way, for a function that the table lacks."""
    used = {symbol: point[symbol] for symbol in node.free_symbols}
    if any(abs(value) > 100 for value in used.values()):
        raise TooCostly
    exact = {symbol: sp.Integer(int(v)) if mp.isint(v) else sp.Float(str(v), mp.dps) for symbol, v in used.items()}
    try:
        result = node.subs(exact).doit().evalf(mp.dps)
        if result in CONSTANTS:
            return +CONSTANTS[result]
        parts = [mp.mpf(sp.Float(part, mp.dps)._mpf_) for part in result.as_real_imag()]
    except Exception:
        raise TooCostly from None
    return mp.mpc(*parts) if parts[1] else parts[0]
