"""Two formulas or equations that give one family of solutions, with its arbitrary constant in another form."""

import itertools
import re

import sympy as sp

from mercer_checks.maths.algebra.comparing import agrees, values_of
from mercer_checks.maths.algebra.domains import Domain
from mercer_checks.maths.parsing.arithmetic import Number, mp
from mercer_checks.maths.parsing.evaluation import Point, real_at, value_at
from mercer_checks.maths.parsing.provisos import simplified
from mercer_checks.timing import attempt


def differ_in_constants(yours: sp.Expr, wanted: sp.Expr, at: Point, domain: Domain) -> bool:
    """As ln|2x| - C and ln|x| + C do, or two solutions with C1 and C2 swapped. But C may also be a capacitance."""
    if not (constants := _constants(yours, wanted, domain)):
        return False
    parts = [wanted.diff(constant) for constant in constants]
    is_a_family = all(part == 1 or part.has(sp.exp, sp.sin, sp.cos) for part in parts)
    if not is_a_family or sp.Tuple(*parts).has(*constants):
        return False
    if len(constants) > 1:
        orders = itertools.islice(itertools.permutations(constants), 1, 6)
        renamed = (yours.xreplace(dict(zip(constants, order, strict=True))) for order in orders)
        return any(agrees([each], values_of([wanted]), domain) for each in renamed)
    [constant] = constants
    instead = (yours - wanted.subs(constant, 0)) / parts[0]  # what the answer has for C, which must depend on C alone

    def elsewhere(point: Point) -> list[Number]:
        is_defined = real_at(wanted, point) is not None
        return [value_at(instead, {**at, constant: point[constant]}) if is_defined else mp.nan]

    return agrees([instead], elsewhere, domain)


def are_one_family(yours: sp.Basic, wanted: sp.Basic, domain: Domain) -> bool:
    """As x² + y² = C and x²/2 + y²/2 = C are: at any point, their curves through it run the same way."""
    if not (isinstance(yours, sp.Eq) and isinstance(wanted, sp.Eq)):
        return False
    constants = _constants(yours, wanted, domain)
    others = sorted(wanted.free_symbols - set(constants), key=str)
    if len(constants) != 1 or len(others) < 2 or not all(symbol.name.islower() for symbol in others):  # Q = CV
        return False

    def solved(equation: sp.Eq) -> sp.Expr:
        return sp.solve(simplified(equation.lhs - equation.rhs), constants[0])[0]

    def are_parallel() -> bool:
        mine, theirs = ([level.diff(symbol) for symbol in others] for level in map(solved, (yours, wanted)))
        pairs = list(itertools.permutations(range(len(others)), 2))
        crossed = [mine[a] * theirs[b] for a, b in pairs], [mine[b] * theirs[a] for a, b in pairs]
        return any(mine) and agrees(crossed[0], values_of(crossed[1]), domain.only(others))

    return bool(attempt(are_parallel))


def _constants(yours: sp.Basic, wanted: sp.Basic, domain: Domain) -> list[sp.Symbol]:
    """The target's symbols that may be arbitrary constants, if the answer has them all."""
    constants = {s for s in wanted.free_symbols if re.fullmatch(r"C\d?|c\d", s.name) and s.is_positive is None}
    return sorted(constants, key=str) if constants <= yours.free_symbols and not constants & set(domain.spans) else []
