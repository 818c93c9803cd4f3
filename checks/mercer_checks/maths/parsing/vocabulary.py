"""The words of typed mathematics, and the function of numbers that each stands for."""

import functools
from collections.abc import Callable
from typing import Any

import sympy as sp

from mercer_checks.maths.parsing.trees import build
from mercer_checks.readings import choose

_CIRCULAR = ("sin", "cos", "tan", "cot", "sec", "csc")
_FULL_TURN = 7  # few angles in radians are larger
_OTHER_SPELLINGS = {"cosec": "csc", "cosech": "csch", "tg": "tan", "ctg": "cot"}
_LOGARITHMS = ("the natural logarithm", "that to base 10", "that to base 2")
BINOMIALS = ("binomial", "Binomial", "binom", "comb", "nCr", "nchoosek")
SUMS, PRODUCTS = ("sum", "Sum", "summation", "Sigma"), ("prod", "Product", "product", "Pi")
ARRAYS = ("array", "np.eye", "np.diag")  # with one of these, text is NumPy's
# What a number is multiplied by, unless this is just the unit that the exercise asks for
UNITS = {"°": sp.pi / 180, "%": sp.Rational(1, 100), "thousand": 10**3, "million": 10**6, "billion": 10**9}
# sympy's name for each spelling
TRIGONOMETRIC = {name: name for base in _CIRCULAR for name in (base, f"{base}h")} | _OTHER_SPELLINGS


def _log(value: Any, base: Any = None) -> Any:
    if base is None and (other := choose("log", "log", *_LOGARITHMS, usual=True)):
        base = sp.Integer(10 if other == 1 else 2)
    return build(sp.log, value) if base is None else build(sp.log, value, base)


def _lg(value: Any, base: Any = None) -> Any:
    return _log(value, base or sp.Integer((10, 2)[choose("lg", "lg", "the logarithm to base 10", "that to base 2")]))


def _arccot(value: Any) -> Any:
    from_0_to_pi = choose("arccot", "arccot x", "arctan(1/x)", "π/2 − arctan x", usual=True)
    return sp.pi / 2 - sp.atan(value) if from_0_to_pi else sp.acot(value)


def _circular(function: Any) -> Callable[..., Any]:
    """Whoever writes sin(30) or cos(90 - x) may be thinking in degrees."""

    def of(angle: Any) -> Any:
        turn = angle.as_coeff_Add(rational=True)[0]
        if abs(turn) > _FULL_TURN and choose("degrees", str(turn), "an angle in radians", "one in degrees", usual=True):
            angle += turn * (UNITS["°"] - 1)
        return build(function, angle)

    return of


def _angle(inverse: Callable[[Any], Any]) -> Callable[..., Any]:
    def of(value: Any) -> Any:
        in_degrees = value.is_number and choose("angle", "arc…", "an angle in radians", "one in degrees", usual=True)
        return inverse(value) / UNITS["°"] if in_degrees else inverse(value)

    return of


def _round(value: Any, places: Any = sp.S.Zero) -> Any:
    scale = build(sp.Pow, sp.Integer(10), places)
    size, half = abs(value) * scale, sp.S.Half
    away = choose("round", "round", "taking a half to the even side", "taking it away from 0", usual=True)
    # The two terms count the halves passed: 1½, 3½, … on reaching them, and ½, 2½, … only beyond them.
    nearest = sp.floor(size + half) if away else sp.floor((size + half) / 2) + sp.ceiling((size - half) / 2)
    return sp.sign(value) * nearest / scale


def _root(value: Any, degree: Any = 2) -> Any:
    return build(sp.Pow, value, 1 / sp.S(degree))


def _whole(function: Any) -> Callable[..., Any]:
    """sympy would take gcd(a, b) to be that of two polynomials, which is 1."""
    return lambda *values: function(*values) if all(value.is_Integer for value in values) else NotImplemented


def _named(function: Any, *names: str) -> dict[str, Callable[..., Any]]:
    return dict.fromkeys(names, lambda *values: build(function, *values))


def _trigonometric() -> dict[str, Callable[..., Any]]:
    table: dict[str, Callable[..., Any]] = {}
    for spelling, name in TRIGONOMETRIC.items():
        inverses = [f"{prefix}{spelling}" for prefix in ("a", "arc", "ar")[: 2 + name.endswith("h")]]
        function = getattr(sp, name)
        table |= {spelling: _circular(function)} if name in _CIRCULAR else _named(function, spelling)
        inverse = _arccot if name == "cot" else functools.partial(build, getattr(sp, f"a{name}"))
        table |= dict.fromkeys(inverses, _angle(inverse) if name in _CIRCULAR else inverse)
    return table


OF_NUMBERS: dict[str, Callable[..., Any]] = {
    **_trigonometric(),
    **{name: call for name in ("exp", "floor", "erf", "erfc") for call in _named(getattr(sp, name), name).values()},
    **_named(sp.log, "ln"),
    **_named(sp.atan2, "atan2", "arctan2"),
    **_named(sp.sign, "sign", "sgn", "signum"),
    **_named(sp.ceiling, "ceil", "ceiling"),
    **_named(sp.Max, "max", "Max", "maximum"),
    **_named(sp.Min, "min", "Min", "minimum"),
    **_named(sp.Mod, "Mod"),
    **_named(sp.factorial, "factorial"),
    **_named(sp.factorial2, "factorial2"),
    **_named(sp.gamma, "gamma", "Gamma"),
    **_named(sp.loggamma, "loggamma", "lgamma"),
    **_named(sp.binomial, *BINOMIALS),
    **_named(sp.rf, "rf", "RisingFactorial"),
    **_named(sp.ff, "ff", "FallingFactorial", "perm", "nPr"),
    **_named(sp.re, "re", "Re"),
    **_named(sp.im, "im", "Im"),
    **_named(sp.arg, "arg", "Arg"),
    **_named(sp.conjugate, "conj", "conjugate"),
    **_named(sp.Pow, "pow", "power"),
    **dict.fromkeys(["root", "real_root"], _root),
    **dict.fromkeys(["sigmoid", "expit"], lambda value: 1 / (1 + build(sp.exp, -value))),
    **dict.fromkeys(["radians", "deg2rad"], lambda value: value * sp.pi / 180),
    **dict.fromkeys(["relu", "ReLU", "Relu"], lambda value: build(sp.Max, value, sp.S.Zero)),
    "rad2deg": lambda value: value * 180 / sp.pi,
    "softplus": lambda value: sp.log(1 + build(sp.exp, value)),
    "logaddexp": lambda one, other: sp.log(build(sp.exp, one) + build(sp.exp, other)),
    "cis": lambda angle: build(sp.exp, sp.I * angle),
    "heaviside": lambda value, at_0: build(sp.Piecewise, (0, value < 0), (1, value > 0), (at_0, sp.true)),
    "square": lambda value: build(sp.Pow, value, sp.Integer(2)),
    "logit": lambda value: sp.log(value / (1 - value)),
    "log": _log,
    "lg": _lg,
    "round": _round,
    "clip": lambda value, low, high: build(sp.Min, build(sp.Max, value, low), high),
    "log1p": lambda value: sp.log(1 + value),
    "expm1": lambda value: build(sp.exp, value) - 1,
    "exp2": lambda value: build(sp.Pow, sp.Integer(2), value),
    "sqrt": lambda value: _root(value, 2),
    "cbrt": lambda value: _root(value, 3),
    "nthroot": lambda degree, value: _root(value, degree),
    "gcd": _whole(sp.igcd),
    "lcm": _whole(sp.ilcm),
}
del OF_NUMBERS["atg"], OF_NUMBERS["actg"]  # likelier to be products

_OF_ANYTHING = (
    "abs Abs norm det diff Rational Fraction S Matrix array diag eye Interval Interval.open Interval.Lopen Derivative "
    "Interval.Ropen Union Intersection FiniteSet And Or Not Eq Ne Piecewise where dot inv cross trace np.eye np.diag"
)
_GREEK = (
    "alpha beta delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau upsilon phi chi psi omega "
    "Delta Theta Lambda Xi Phi Psi Omega"
)
_CONSTANTS = "e E pi i I j oo inf Inf infty infinity Infinity R Reals emptyset EmptySet true True false False"
# The kind of token that each word is
WORDS = {
    **dict.fromkeys(_GREEK.split(), "GREEK"),
    **dict.fromkeys([*OF_NUMBERS, *_OF_ANYTHING.split()], "FUNCTION"),
    **{name.capitalize(): "FUNCTION" for name in (*TRIGONOMETRIC, "sqrt", "exp", "ln", "log")},
    **dict.fromkeys(_CONSTANTS.split(), "CONSTANT"),
    **dict.fromkeys([*SUMS, *PRODUCTS, "integrate", "Integral"], "REPEAT"),
    **dict.fromkeys(["frac", "vulgar", "binom", "nthroot"], "BINARY"),
    **dict.fromkeys(["choose", "Choose", "C", "over"], "CHOOSE"),
    **dict.fromkeys(["U", "union"], "SET_OPERATOR"),
    **dict.fromkeys(["or", "xor"], "OR"),
    **dict.fromkeys(["implies", "iff"], "IMPLIES"),
    **dict.fromkeys(["if", "for", "when"], "IF"),
    **dict.fromkeys(["else", "otherwise"], "ELSE"),
    **dict.fromkeys(UNITS, "UNIT"),
    "mod": "TIMES",
    "and": "AND",
    "not": "NOT",
    "in": "RELATION",
}
# Without a bracket after them, these are letters side by side: r·e, and not the real part.
ONLY_WITH_BRACKETS = frozenset(
    {*_OF_ANYTHING.split(), "re", "im", "Re", "Im", "arg", "rf", "ff", "exp2", "atan2", "arctan2", "factorial2"}
    | {"power", "pow", "root", "maximum", "minimum", "perm", "logit", "square", "round", "clip"}
) - {"abs", "det"}
