"""Where a condition on one real variable can change its truth."""

import functools
import itertools
from collections.abc import Iterable, Iterator

import sympy as sp
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from mercer_checks.maths.parsing.arithmetic import Number, TooCostly, mp
from mercer_checks.maths.parsing.evaluation import real, real_at, value_at
from mercer_checks.maths.parsing.provisos import laid_out
from mercer_checks.timing import attempt

_CONTINUOUS = (sp.Abs, sp.exp, sp.log)
_SWITCHING = (sp.Piecewise, sp.Max, sp.Min, sp.Abs, sp.sign, sp.floor, sp.ceiling)
_MAX_DEGREE = 200
_GRID = sorted({sign * size for sign in (1, -1) for size in (*(i / 4 + 0.01 for i in range(28)), 0.001, 9, 14, 22, 40)})


def edges_of(condition: Boolean, symbol: sp.Symbol) -> list[Number] | None:
    """Every such point, or None if sympy cannot list them."""

    def find() -> list[Number] | None:
        formulas = set()
        for side in laid_out(_differences(condition)):
            calls = side.atoms(sp.Function, sp.Max, sp.Min, sp.Sum, sp.Product)
            if not all(isinstance(call, _CONTINUOUS) for call in calls if call.has(symbol)):
                return None
            powers = [power for power in side.atoms(sp.Pow) if power.base.has(symbol)]
            if any(power.exp.is_Rational and power.exp.q > 1 and power.exp.q % 2 for power in powers):
                return None  # sympy would not find the negative roots
            formulas |= {side, *(log.args[0] for log in side.atoms(sp.log))}
            formulas |= {power.base for power in powers if not (power.exp.is_Integer and power.exp > 0)}
        roots = [root for formula in formulas for root in _zeros(formula, symbol)]
        values = (value_at(root.evalf(mp.dps + 10) if root.has(sp.CRootOf) else root, {}) for root in roots)
        return [value for value in map(real, values) if value is not None]

    return attempt(find)


@functools.lru_cache(maxsize=256)
def zeros_of(line: sp.Expr, symbol: sp.Symbol) -> tuple[Number, ...]:
    """With its poles and the ends of its domain."""
    return tuple(edges_of(sp.Eq(line, 0, evaluate=False), symbol) or ())


def some_edges(condition: Boolean, symbol: sp.Symbol) -> list[Number]:
    """Those near the origin at which the two sides of a relation cross."""
    found = []
    for side in _differences(condition):
        values = [(mp.mpf(at), real_at(side, {symbol: mp.mpf(at)})) for at in _GRID]
        crossings = [(a, b) for (a, u), (b, v) in itertools.pairwise(values) if u and v and u * v < 0]
        for ends in sorted(crossings, key=lambda ends: abs(ends[0]))[:4]:
            try:
                found.append(mp.findroot(functools.partial(_value, side, symbol), ends, solver="anderson").real)
            except (TooCostly, ValueError, ArithmeticError, TypeError):
                continue  # a pole or a jump
    return found


def switches(expressions: Iterable[sp.Basic]) -> list[sp.Expr]:
    """The formulas at whose zeros the expressions jump or have a corner; and their floors, which jump all along."""
    found: set[sp.Expr] = set()
    for node in (node for each in expressions for node in each.atoms(*_SWITCHING)):
        if isinstance(node, sp.Piecewise):
            found.update(_differences(node))
        elif isinstance(node, sp.floor | sp.ceiling):
            found.add(sp.floor(node.args[0], evaluate=False))
        else:
            found.update([one - other for one, other in itertools.pairwise(node.args)] or node.args)
    return sorted(found, key=sp.default_sort_key)


def _value(formula: sp.Expr, symbol: sp.Symbol, at: Number) -> Number:
    return value_at(formula, {symbol: at})


def _differences(condition: Boolean) -> Iterator[sp.Expr]:
    for relation in sorted(condition.atoms(Relational), key=sp.default_sort_key):
        if not (relation.lhs.is_infinite or relation.rhs.is_infinite):
            yield relation.lhs - relation.rhs


def _zeros(formula: sp.Expr, symbol: sp.Symbol) -> list[sp.Expr]:
    """All the real ones, and perhaps some other numbers."""
    formula = formula.xreplace({number: sp.Rational(number) for number in formula.atoms(sp.Float)})
    if not formula.has(symbol) or isinstance(formula, sp.exp):
        return []
    if formula.is_Mul or (formula.is_Pow and formula.exp.is_number):
        return [root for factor in formula.args for root in _zeros(factor, symbol)]
    if formula.is_rational_function(symbol):
        if any(abs(power.exp) > _MAX_DEGREE for power in formula.atoms(sp.Pow) if power.has(symbol)):
            if not (factored := sp.gcd_terms(formula)).is_Mul:
                raise NotImplementedError
            return _zeros(factored, symbol)
        polynomial = sp.Poly(formula.as_numer_denom()[0], symbol)
        if polynomial.degree() < 3:
            a, b, c = (polynomial.nth(degree) for degree in (2, 1, 0))
            return [(-b + sign * sp.sqrt(b * b - 4 * a * c)) / (2 * a) for sign in (1, -1)] if a else [-c / b]
        if polynomial.domain in (sp.ZZ, sp.QQ):
            return list(polynomial.real_roots())
    if bars := sorted((bar for bar in formula.atoms(sp.Abs) if bar.has(symbol)), key=str):
        inside = bars[0].args[0]
        branches = (inside, formula.xreplace({bars[0]: inside}), formula.xreplace({bars[0]: -inside}))
        return [root for branch in branches for root in _zeros(branch, symbol)]
    roots = sp.solveset(formula, symbol, sp.S.Reals)
    if not (isinstance(roots, sp.FiniteSet) or roots is sp.S.EmptySet):
        raise NotImplementedError
    return list(roots)
