"""Lines that cross every piece into which some polynomials cut space, however small or far from the origin it is.

This is a cylindrical decomposition: the pieces change only above the zeros of the polynomials' leading coefficients,
discriminants and resultants, which have one symbol fewer.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import sympy as sp

from mercer_checks.maths.algebra.domains import Values
from mercer_checks.timing import attempt

_MOST_SYMBOLS, _MOST_DEGREE, _MOST_BRANCHES, _MOST_LINES = 4, 4, 8, 150


def lines_through(formulas: Iterable[sp.Expr], along: sp.Symbol, others: Sequence[sp.Symbol]) -> list[Values]:
    """Values for the other symbols. Only those formulas count that are quotients of polynomials of low degree."""
    if not 0 < len(others) < _MOST_SYMBOLS:
        return []
    branches = (branch for formula in formulas for branch in itertools.islice(_without_bars(formula), _MOST_BRANCHES))
    parts = (part.as_poly(along, *others) for branch in branches for part in branch.as_numer_denom())
    plain = [each.as_expr() for each in parts if each is not None and each.total_degree() <= _MOST_DEGREE]
    exact = [each for each in plain if each.as_poly(along, *others).domain in (sp.ZZ, sp.QQ)]
    return attempt(lambda: list(itertools.islice(_points(_shadows(exact, along), others), _MOST_LINES))) or []


def _without_bars(formula: sp.Expr) -> Iterator[sp.Expr]:
    """It is one of these at each point."""
    if (bar := min(formula.atoms(sp.Abs), key=str, default=None)) is None:
        yield formula
        return
    for sign in (1, -1):
        yield from _without_bars(formula.xreplace({bar: sign * bar.args[0]}))


def _shadows(polynomials: Iterable[sp.Expr], symbol: sp.Symbol) -> list[sp.Expr]:
    factors = {factor for each in polynomials if each.free_symbols for factor, _ in sp.factor_list(each)[1]}
    own = [factor for factor in factors if factor.has(symbol)]
    found = [sp.LC(factor, symbol) for factor in factors] + [sp.discriminant(factor, symbol) for factor in own]
    return found + [sp.resultant(one, other, symbol) for one, other in itertools.combinations(own, 2)]


def _points(polynomials: list[sp.Expr], symbols: Sequence[sp.Symbol]) -> Iterator[Values]:
    """One between each two zeros, and those zeros that are fractions."""
    symbol, *others = symbols
    for fixed in _points(_shadows(polynomials, symbol), others) if others else [{}]:
        exact = {other: sp.Rational(value) for other, value in fixed.items()}
        lines = (sp.Poly(each.xreplace(exact), symbol) for each in polynomials)
        roots = {root for line in lines if line.degree() > 0 for root in line.real_roots()}
        zeros = sorted(Fraction(str(root if root.is_Rational else root.evalf(12))) for root in roots) or [Fraction(0)]
        between = [(low + high) / 2 for low, high in itertools.pairwise([zeros[0] - 2, *zeros, zeros[-1] + 2])]
        for value in (*between, *sorted(Fraction(str(root)) for root in roots if root.is_Rational)):
            yield {**fixed, symbol: value}
