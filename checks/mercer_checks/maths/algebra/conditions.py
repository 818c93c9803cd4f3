"""Comparing equations, inequalities and what is made of them. Two say the same if they have the same solutions.

Solutions are too thin for random points to hit. So all symbols but one are fixed, and that one is solved for.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

import sympy as sp
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from mercer_checks.checking import CannotTell
from mercer_checks.maths.algebra import showing
from mercer_checks.maths.algebra.cells import lines_through
from mercer_checks.maths.algebra.comparing import agrees, values_of
from mercer_checks.maths.algebra.domains import Domain, Values, to_point
from mercer_checks.maths.algebra.edges import edges_of, some_edges
from mercer_checks.maths.algebra.far import far_points
from mercer_checks.maths.algebra.searching import generic_samples, samples
from mercer_checks.maths.parsing.arbitrary import Applied
from mercer_checks.maths.parsing.arithmetic import Number, TooCostly, mp
from mercer_checks.maths.parsing.evaluation import SIGNS, Point, real, rounding, steps_at, value_at
from mercer_checks.maths.parsing.provisos import laid_out, partial_steps, simplified
from mercer_checks.timing import attempt

_SMALL_LINES, _GENERIC_LINES = 3, 6  # for each symbol
_LONGEST_NUMBER = 10**20  # solutions are told apart to about 25 digits


@dataclass(frozen=True)
class Parting:
    """A point at which one condition holds and the other does not."""

    point: Point
    yours_holds: bool


def parting(yours: Boolean, wanted: Boolean, domain: Domain) -> Parting | None:
    """The simplest such point that is found, or None if the two agree."""
    if yours == wanted:
        return None
    domain = domain.only(yours.free_symbols | wanted.free_symbols)
    comparison = _Comparison(yours, wanted, domain)
    if _proportional(yours, wanted, domain):
        _weigh_poles(comparison)
        return None
    if applied := sp.Tuple(yours, wanted).atoms(Applied):  # y, y' and f(2) may each take any value
        if any(each.atoms(sp.Dummy) for each in applied):
            raise CannotTell("The check cannot solve for a function inside a sum.")
        free = {each: sp.Symbol(str(each), real=True) for each in applied}
        return parting(yours.xreplace(free), wanted.xreplace(free), domain.adding(free.values()))
    if set(domain.symbols) <= set(domain.listed):
        return comparison.first(map(to_point, samples(domain, [])), poles=True)
    systems = [each for each in (*_systems(yours), *_systems(wanted)) if len(each) > 1 - comparison.is_complex]
    if found := comparison.first(_solved_points(systems, domain), poles=False):
        return found
    formulas = laid_out(comparison.differences)
    whole = []  # for each symbol, whether every line along it was solved in full
    for symbol in domain.symbols:
        solved = []
        for fixed, is_generic in _lines(domain, symbol, formulas):
            line = sp.Tuple(*(each.xreplace(_exact(fixed)) for each in formulas))
            if line.has(sp.nan):
                continue  # 0/0 all along it
            crossings = sp.Tuple(*(sp.Eq(side, 0, evaluate=False) for side in line))
            solved.append((edges := edges_of(crossings, symbol)) is not None)
            probes = _probes(some_edges(crossings, symbol) if edges is None else edges, symbol, domain)
            # On a special line, as x = 0 is for y/x = 1, a pole is one point missing, which is weighed last.
            if found := comparison.first(({**to_point(fixed), symbol: at} for at in probes), poles=is_generic):
                return found
        whole.append(all(solved))
    both = sp.Tuple(yours, wanted)
    exact = all(max(abs(n.p), n.q) < _LONGEST_NUMBER for n in both.atoms(sp.Rational))
    if comparison.is_complex:  # the lines were real, and only an equation's solutions were sought off them
        if found := comparison.first(map(to_point, samples(domain, [both])), poles=False):
            return found
        are_equations = all(isinstance(relation, sp.Eq) for relation in comparison.relations)
        exact = exact and are_equations and all(each.is_rational_function() for each in formulas)
        whole = [len(domain.symbols) == 1 or (any(whole) and not both.has(sp.I))]
    if not (exact and any(whole) and (comparison.held or sp.false in (yours, wanted))):
        raise CannotTell("No point tells the two apart, but the check could not find all their solutions.")
    _weigh_poles(comparison)
    return None


def _weigh_poles(comparison: "_Comparison") -> None:
    """y/x = 2 lacks one solution of y = 2x. Some who set that exercise would overlook it, and some would not."""
    own = _divisors(comparison.yours) - _divisors(comparison.wanted)
    if own and not any(each.has(Applied) for each in comparison.differences):
        divisors = sorted(own, key=sp.default_sort_key)
        systems = [[divisor, *system] for divisor in divisors for system in _systems(comparison.wanted)]
        comparison.first(_solved_points([] if comparison.lost else systems, comparison.domain), poles=False)
    if comparison.lost:
        at = showing.assignments(comparison.lost, comparison.domain.symbols)
        raise CannotTell(
            f"{at} is a solution, but there the answer divides by 0. It has all the other solutions.\n"
            "Multiply it out, so that nothing is divided by what may be 0."
        )


def _divisors(condition: Boolean) -> set[sp.Expr]:
    """Those that may be 0."""
    steps = (step for relation in condition.atoms(Relational) for step in partial_steps(relation))
    return {step.base for step in steps if step.is_Pow and step.exp == -1 and not step.base.is_nonzero}


def _proportional(yours: Boolean, wanted: Boolean, domain: Domain) -> bool:
    """Whether one relation is the other with terms moved across, or multiplied by a constant."""
    if not (isinstance(yours, Relational) and isinstance(wanted, Relational)):
        return False
    mine, theirs = yours.lhs - yours.rhs, wanted.lhs - wanted.rhs
    for values in itertools.islice(generic_samples(domain), 8):
        ratio = attempt(lambda: value_at(mine, to_point(values)) / value_at(theirs, to_point(values)))  # noqa: B023
        if ratio and mp.isfinite(ratio):
            sign = 1 if wanted.rel_op in ("==", "!=") else real(ratio) and int(mp.sign(ratio.real))
            if not sign or sorted(sign * each for each in SIGNS[yours.rel_op]) != list(SIGNS[wanted.rel_op]):
                return False
            # Cross-multiplied by their exact values at this point, so that no digit of the constant is lost.
            a, b = (side.xreplace(_exact(values)) for side in (mine, theirs))
            left, right = [mine * b], [theirs * a]
            return agrees(left, values_of(right), domain) and agrees(right, values_of(left), domain)
    return False


class _Comparison:
    def __init__(self, yours: Boolean, wanted: Boolean, domain: Domain) -> None:
        self.yours, self.wanted, self.domain = yours, wanted, domain
        self.relations = sorted(yours.atoms(Relational) | wanted.atoms(Relational), key=sp.default_sort_key)
        self.differences = [relation.lhs - relation.rhs for relation in self.relations]
        self.is_complex = yours.has(sp.I) or wanted.has(sp.I) or not all(each.is_real for each in domain.symbols)
        self.step = mp.mpf(1e-10 if rounding([yours, wanted]) else 1e-27)
        self.held = 0  # points at which both were true
        self.lost: Point | None = None  # a solution at which the answer alone has a pole

    def first(self, points: Iterator[Point], *, poles: bool) -> Parting | None:
        for point in points:
            if not self.is_complex and (any(value.imag for value in point.values()) or not self.domain.has(point)):
                continue
            try:
                signs = [self.sign(difference, point) for difference in self.differences]
            except TooCostly:
                continue
            truths = {r: sp.S(self.holds(r, sign)) for r, sign in zip(self.relations, signs, strict=True)}
            mine, theirs = (bool(side.xreplace(truths)) for side in (self.yours, self.wanted))
            if "pole" in signs and not poles:
                at_fault = (r for r, sign in zip(self.relations, signs, strict=True) if sign == "pole")
                if theirs and not mine and not self.wanted.has(*at_fault):
                    self.lost = self.lost or point
                continue
            if mine != theirs:
                return Parting(point, mine)
            self.held += mine
        return None

    def holds(self, relation: Relational, sign: int | str) -> bool:
        return sign in SIGNS[relation.rel_op] or (sign == "complex" and self.is_complex and relation.rel_op == "!=")

    def sign(self, difference: sp.Expr, point: Point) -> int | str:
        """A solution is known only to so many digits. So a value is 0 if a tiny step makes it far larger."""
        if difference.has(sp.oo, -sp.oo):
            return 1 if difference.has(sp.oo) else -1
        value, _, stayed_real = steps_at(difference, point)
        if not mp.isfinite(value):
            return "pole"
        if not (stayed_real or self.is_complex):
            return "complex"
        moved = {s: v + self.step * (abs(v) or 1) * mp.sqrt(2 + n) for n, (s, v) in enumerate(point.items())}
        nearby = abs(value_at(difference, moved | {s: v for s, v in point.items() if s.is_integer}))
        if abs(value) > 1000 * nearby > 0:
            return "pole"
        if not value or (1000 * abs(value) < nearby < 1e-3 and mp.isfinite(nearby)):
            return 0
        return "complex" if real(value) is None else int(mp.sign(value.real))


def _exact(values: Mapping[sp.Symbol, Fraction]) -> dict[sp.Symbol, sp.Rational]:
    return {symbol: sp.Rational(value) for symbol, value in values.items()}


def _lines(domain: Domain, symbol: sp.Symbol, differences: list[sp.Expr]) -> Iterator[tuple[Values, bool]]:
    """Values for the other symbols, and whether there is nothing special about them."""
    others = domain.only(set(domain.symbols) - {symbol})
    if not others.symbols:
        yield {}, True
        return
    yield from ((fixed, False) for fixed in itertools.islice(samples(others, []), _SMALL_LINES))
    yield from ((fixed, True) for fixed in itertools.islice(generic_samples(others), _GENERIC_LINES))
    far = far_points(domain, differences, generic_samples(domain))
    yield from (({other: values[other] for other in others.symbols}, False) for values in far)
    if symbol == domain.symbols[-1] and not any(each.is_integer for each in others.symbols):
        crossing = lines_through(differences, symbol, others.symbols)
        yield from ((fixed, False) for fixed in crossing if others.has(to_point(fixed)))


def _probes(edges: list[Number], symbol: sp.Symbol, domain: Domain) -> Iterator[Number]:
    """Simple values first. Then the edges, and a point on each side of each. Last, edges that print rounded."""
    yield from (to_point({symbol: value})[symbol].real for value in domain.simple(symbol))
    ends = sorted({*edges, *(mp.mpf(end) for span in domain.spans.get(symbol, ()) for end in span)})
    yield from (edge for edge in sorted(edges, key=abs) if _is_short(edge))
    yield from (mp.floor(end) + step for end in ends for step in (0, 1, -1, 2))
    yield from ((low + high) / 2 for low, high in itertools.pairwise(ends))
    yield from (edge for edge in sorted(edges, key=abs) if not _is_short(edge))


def _is_short(number: Number) -> bool:
    return bool(abs(mp.mpf(mp.nstr(number, 12)) - number) <= 1e-25 * abs(number))


def _systems(condition: Boolean) -> list[list[sp.Expr]]:
    """For each of its cases, what must be 0."""
    cases = map(sp.And.make_args, sp.Or.make_args(condition))
    return [[each.lhs - each.rhs for each in case if isinstance(each, sp.Eq)] for case in cases]


def _solved_points(systems: list[list[sp.Expr]], domain: Domain) -> Iterator[Point]:
    """Solutions that no line is likely to meet: those of a system of equations, and complex ones."""
    plain = {symbol: sp.Dummy() for symbol in domain.symbols}
    for formulas in systems:
        system = [simplified(each).xreplace(plain) for each in formulas]
        solutions = attempt(lambda: sp.solve(system, list(plain.values()), dict=True))  # noqa: B023
        if solutions is None:
            raise CannotTell("The check could not solve the equations.")
        free = [*itertools.islice(samples(domain, []), 3), *itertools.islice(generic_samples(domain), 3)]
        for solution, values in itertools.product(solutions, free):
            at = {plain[symbol]: value for symbol, value in to_point(values).items()}
            point = {symbol: value_at(solution.get(dummy, dummy), at) for symbol, dummy in plain.items()}
            if all(map(mp.isfinite, point.values())):
                yield point
