"""Where a formula does what it cannot be seen to do near the origin, as tanh(x + 500) turns at x = -500."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import sympy as sp

from mercer_checks.maths.algebra.domains import Domain, Values, to_point
from mercer_checks.maths.algebra.edges import zeros_of
from mercer_checks.maths.parsing.arbitrary import Applied
from mercer_checks.maths.parsing.arithmetic import Number, mp
from mercer_checks.maths.parsing.evaluation import real_at, rounding
from mercer_checks.maths.parsing.provisos import Provided, simplified

_LARGE, _SMALL = 20, 0.02  # an argument that stays beyond these shows little of its function
_LEVELS = (1, -1, 4, -4)
_HIGH_DEGREE = 10
_MOST_ARGUMENTS = 8
_FARTHEST = 1e40


def far_points(domain: Domain, expressions: Sequence[sp.Basic], plain: Iterable[Values]) -> Iterator[Values]:
    """Points at which an argument is of ordinary size, if at the `plain` points it is always large or always small."""
    arguments = [each for each in _arguments(tuple(expressions)) if each.free_symbols <= set(domain.symbols)]
    starts = list(itertools.islice(plain, 3)) if arguments else []
    if not starts or not all(symbol.is_real for symbol in domain.symbols):
        return
    levels = _LEVELS if rounding(expressions) else (0, *_LEVELS)  # a float does not say just where a zero is
    together = starts[0]  # a product of bumps shows only where all of them do
    for argument in itertools.islice((each for each in arguments if _is_remote(each, starts)), _MOST_ARGUMENTS):
        centres = [_least(argument, start, domain) for start in (starts[0], together)]
        together = centres[1]
        for centre in centres[: 1 + (centres[0] != centres[1])]:
            yield from [centre] * (0 in levels)
            for symbol in _movable(argument, domain):
                yield from _along(symbol, [_line(argument, centre, symbol) - at for at in levels], centre, domain)


@functools.lru_cache(maxsize=256)
def _arguments(expressions: tuple[sp.Basic, ...]) -> list[sp.Expr]:
    found: set[sp.Basic] = set()
    for node in (node for each in expressions for node in each.atoms(sp.Function, sp.Pow, sp.Add)):
        if node.is_Add:  # in 1 + (x/500)^40, one term hides the other
            first, rest = node.as_two_terms()
            if any(power.exp.is_Rational and abs(power.exp) >= _HIGH_DEGREE for power in node.atoms(sp.Pow)):
                found.add(rest / first)
        elif not isinstance(node, Provided | Applied) and not (node.is_Pow and node.exp.is_Integer and node.exp > 0):
            found.update(node.args)
    formulas = (simplified(each) for each in found if isinstance(each, sp.Expr) and not each.is_Atom)
    return sorted((each for each in formulas if each.free_symbols), key=sp.default_sort_key)


def _size(argument: sp.Expr, values: Values) -> Number:
    value = real_at(argument, to_point(values))
    return mp.inf if value is None else abs(value)


def _is_remote(argument: sp.Expr, starts: list[Values]) -> bool:
    if argument.has(sp.Sum, sp.Product, sp.Integral) or _SMALL <= (first := _size(argument, starts[0])) <= _LARGE:
        return False
    sizes = list(filter(mp.isfinite, [first, *(_size(argument, start) for start in starts[1:])]))
    return bool(sizes) and (min(sizes) > _LARGE or max(sizes) < _SMALL)


def _movable(argument: sp.Expr, domain: Domain) -> list[sp.Symbol]:
    """sympy is slow to solve for one of several symbols, unless it stands in a quotient of polynomials."""
    symbols = sorted(argument.free_symbols - set(domain.listed), key=str)
    unbarred = argument.replace(sp.Abs, lambda inside: inside)
    return [symbol for symbol in symbols if len(symbols) == 1 or unbarred.is_rational_function(symbol)]


def _line(argument: sp.Expr, values: Values, symbol: sp.Symbol) -> sp.Expr:
    return argument.xreplace({other: sp.Rational(at) for other, at in values.items() if other != symbol})


def _least(argument: sp.Expr, values: Values, domain: Domain) -> Values:
    """Move each symbol in turn to where the argument is least in size: a zero, a turning point or a corner."""
    for symbol in _movable(argument, domain):
        line = _line(argument, values, symbol)
        turns = [line.diff(symbol)] if line.is_rational_function(symbol) else [b.args[0] for b in line.atoms(sp.Abs)]
        values = min([values, *_along(symbol, [line, *turns], values, domain)], key=functools.partial(_size, argument))
    return values


def _along(symbol: sp.Symbol, lines: list[sp.Expr], values: Values, domain: Domain) -> Iterator[Values]:
    """The point with this symbol moved to each zero of the lines."""
    for zero in (zero for line in lines for zero in zeros_of(line, symbol) if abs(zero) < _FARTHEST):
        at = Fraction(int(mp.nint(zero))) if symbol.is_integer else Fraction(mp.nstr(zero, 50))
        if domain.has(to_point(moved := values | {symbol: at})):
            yield moved
