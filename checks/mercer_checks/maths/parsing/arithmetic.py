"""The functions of numbers that formulas are made of, each to 60 digits and in bounded time."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import mpmath
import sympy as sp

from mercer_checks.maths.parsing.provisos import Provided

mp = mpmath.MPContext()  # our own, so that a notebook's `mp.dps = 5` changes nothing
mp.dps = 60

Number = Any  # an mpf or an mpc of `mp`

NOISE = mp.mpf(10) ** -45  # what is left when equal numbers cancel
_MAX_EXPONENT = 10**18
_MAX_WHOLE = 10**40  # beyond this, too few digits are left to tell an integer


class TooCostly(Exception):
    """The value at this point is too large, or takes too many steps, to work out."""


@functools.lru_cache(maxsize=1024)
def rational(numerator: int, denominator: int, _precision: int) -> Number:
    return mp.mpf(numerator) / denominator


@functools.lru_cache(maxsize=1024, typed=True)
def root(value: Number, _precision: int) -> Number:
    return mp.sqrt(value)


def whole(value: Number) -> Number:
    """Remove the noise from what should be an integer, before a step that would jump there."""
    if mp.isint(value):
        return value.real
    if not mp.isfinite(value) or abs(value) > _MAX_WHOLE:
        return value
    nearest = mp.nint(value.real)
    return nearest if abs(value - nearest) <= NOISE * abs(nearest) else value


def _bounded(value: Number, limit: int = _MAX_EXPONENT) -> Number:
    if mp.isfinite(value) and abs(value) > limit:
        raise TooCostly
    return value


def power(base: Number, exponent: Number) -> Number:
    exponent = whole(_bounded(exponent))
    if not base:
        return mp.one if not exponent else mp.zero if exponent.real > 0 else mp.inf
    if mp.isfinite(base) and abs(mp.mag(base)) > _MAX_EXPONENT:
        raise TooCostly
    return mp.power(base, exponent)


def _gamma(value: Number) -> Number:
    value = whole(_bounded(value))
    return mp.inf if mp.isnpint(value) else mp.gamma(value)


@functools.lru_cache(maxsize=8192, typed=True)  # a sum meets the same ones at each point
def _binomial(top: Number, bottom: Number, _precision: int) -> Number:
    top, bottom = whole(_bounded(top)), whole(_bounded(bottom))
    k = int(bottom) if mp.isint(bottom) else None
    if k is not None and k < 0:
        return mp.zero
    if k is not None and k <= 2000 and mp.isint(top):
        n = int(top)
        return mp.mpf(math.comb(n, k) if n >= 0 else (-1) ** k * math.comb(k - n - 1, k))
    return mp.binomial(top, bottom)


def _periodic(function: Callable[[Number], Number]) -> Callable[[Number], Number]:
    def without_noise(angle: Number) -> Number:
        value = function(_bounded(angle))
        noise = mp.eps * 1e15 * abs(angle)
        return mp.zero if abs(value) < noise else mp.nan if abs(value) * noise > 1 else value

    return without_noise


def _on_integers(function: Callable[..., Number]) -> Callable[..., Number]:
    return lambda *values: function(*(whole(_bounded(value, _MAX_WHOLE)) for value in values))


def _of_bounded(function: Callable[[Number], Number]) -> Callable[[Number], Number]:
    return lambda value: function(_bounded(value))


_HYPERBOLIC = ("sinh", "cosh", "tanh", "coth", "sech", "csch")
FUNCTIONS: dict[type, Callable[..., Number]] = {
    sp.Mul: lambda *factors: math.prod(factors[1:], start=factors[0]),
    sp.Pow: power,
    Provided: lambda value, *steps: value if all(map(mp.isfinite, steps)) else mp.nan,
    sp.exp: lambda value: mp.exp(_bounded(value)),
    sp.log: mp.log,
    sp.sin: _periodic(mp.sin),
    sp.cos: _periodic(mp.cos),
    sp.tan: _periodic(mp.tan),
    sp.cot: _periodic(mp.cot),
    sp.sec: _periodic(mp.sec),
    sp.csc: _periodic(mp.csc),
    **{getattr(sp, name): _of_bounded(getattr(mp, name)) for name in _HYPERBOLIC},
    **{getattr(sp, f"a{name}"): getattr(mp, f"a{name}") for name in _HYPERBOLIC},
    **{getattr(sp, f"a{name[:-1]}"): getattr(mp, f"a{name[:-1]}") for name in _HYPERBOLIC},
    sp.acot: lambda value: mp.acot(value) if value else mp.pi / 2,
    sp.atan2: mp.atan2,
    sp.erf: _of_bounded(mp.erf),
    sp.erfc: _of_bounded(mp.erfc),
    sp.arg: mp.arg,
    sp.factorial2: _on_integers(mp.fac2),
    sp.Abs: abs,
    sp.sign: mp.sign,
    sp.re: mp.re,
    sp.im: mp.im,
    sp.conjugate: mp.conj,
    sp.Max: max,
    sp.Min: min,
    sp.floor: _on_integers(mp.floor),
    sp.ceiling: _on_integers(mp.ceil),
    sp.Mod: _on_integers(operator.mod),
    sp.factorial: lambda value: _gamma(value + 1),
    sp.gamma: _gamma,
    sp.loggamma: _on_integers(mp.loggamma),
    sp.beta: _on_integers(mp.beta),
    sp.binomial: lambda top, bottom: _binomial(top, bottom, mp.prec),
    sp.RisingFactorial: _on_integers(mp.rf),
    sp.FallingFactorial: _on_integers(mp.ff),
    sp.And: lambda *truths: all(truths),
    sp.Or: lambda *truths: any(truths),
    sp.Not: operator.not_,
    sp.Xor: lambda *truths: sum(truths) % 2 == 1,
    sp.Implies: lambda premise, conclusion: conclusion or not premise,
    sp.Equivalent: lambda *truths: len(set(truths)) == 1,
    sp.ITE: lambda condition, then, otherwise: then if condition else otherwise,
}
CONSTANTS = {
    sp.true: True,
    sp.false: False,
    sp.I: mp.j,
    sp.oo: mp.inf,
    -sp.oo: mp.ninf,
    sp.zoo: mp.nan,
    sp.nan: mp.nan,
    sp.pi: mp.pi,
    sp.E: mp.e,
}
