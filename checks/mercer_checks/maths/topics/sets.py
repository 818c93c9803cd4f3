"""Sets of real numbers, given as intervals, inequalities or text."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Set
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from mercer_checks.answers import refuse_blank
from mercer_checks.calls import kind_of
from mercer_checks.checking import CannotTell, Unreadable, check, from_the_test
from mercer_checks.maths import misconceptions as known
from mercer_checks.maths.algebra import reading, showing, texts
from mercer_checks.maths.algebra.edges import edges_of
from mercer_checks.maths.algebra.searching import landmarks
from mercer_checks.maths.parsing.arithmetic import NOISE, Number, TooCostly, mp
from mercer_checks.maths.parsing.evaluation import real, rounding, tolerance, value_at
from mercer_checks.maths.parsing.trees import between, membership, one_of, rebuild, symbol_named
from mercer_checks.readings import is_the_tests
from mercer_checks.verdict import Misconception, Verdict, failed, passed

# Says why a number is in the set or not: (the number, whether it belongs) to a clause and formulas in LaTeX.
Explain = Callable[[Number, bool], tuple[str, list[str]]]


@check()
def check_set(
    answer: object, target: object, variable: str = "x", *, name: str = "the set", claim: str = ""
) -> Verdict:
    """The answer and `target`, each a set, a condition on `variable` or text, hold the same real numbers."""
    symbol = symbol_named(str(variable), {})
    with from_the_test("target"):
        wanted = condition(target, symbol)

    def explain(value: Number, belongs: bool) -> tuple[str, list[str]]:
        return f"{variable} = {showing.number(value, 15)} should be {'in' if belongs else 'outside'} the set", []

    return compare(answer, wanted, symbol, claim or f"{name} is {target}", explain)


def compare(answer: object, wanted: Boolean, symbol: sp.Symbol, claim: str, explain: Explain) -> Verdict:
    yours = condition(answer, symbol)
    slack = tolerance([yours, wanted]) if rounding([yours, wanted]) else NOISE
    edges, own_edges = edges_of(wanted, symbol), edges_of(yours, symbol)
    # Membership can change only at an edge, so the edges and one point between each two decide the matter.
    probes = list(_probes([*(edges or ()), *(own_edges or ())], landmarks([yours, wanted]), slack))
    table = []
    for probe in probes:
        with contextlib.suppress(TooCostly):
            included, belongs = (bool(value_at(side, {symbol: probe}, slack)) for side in (yours, wanted))
            table.append((probe, included, belongs))
    wrong = [(probe, belongs) for probe, included, belongs in table if included != belongs]
    if not wrong:
        if len(table) < 0.9 * len(probes):
            raise CannotTell(f"The condition could be evaluated at only {len(table)} of {len(probes)} points.")
        if edges is None or own_edges is None or slack != NOISE or len(table) < len(probes):
            return passed(claim, "tested", f"The two agree at {len(table)} points.")
        return passed(claim, "proved")
    probe, belongs = wrong[0]
    reason, latex = explain(probe, belongs)
    detail = f"{reason}, but your answer {'leaves it out' if belongs else 'includes it'}."
    read = showing.as_read(answer, yours) or (f"Your list was read as {yours}" if isinstance(answer, list) else "")
    return failed(claim, showing.paragraphs(detail, read), _diagnose(table, edges or []), latex=latex)


def condition(answer: object, symbol: sp.Symbol) -> Boolean:
    """The condition on `symbol` for lying in the set that the answer describes."""
    names = {symbol.name: symbol}
    value = reading.called(answer, names)
    refuse_blank(value)
    if isinstance(value, str):
        found = texts.set_condition(value, symbol)
    elif isinstance(value, sp.Set | sp.AccumBounds):
        found = membership(symbol, value, names)
    elif isinstance(value, bool | np.bool_):
        found = sp.true if value else sp.false
    elif isinstance(value, Boolean) and not isinstance(value, sp.Expr):
        found = rebuild(value, names)
    elif isinstance(value, list | tuple | Set | range | np.ndarray | sp.Tuple):
        found = _collection(value, symbol)
    else:
        what = "a formula with no inequality in it" if isinstance(value, sp.Expr) else f"a {kind_of(value)}"
        raise Unreadable(f"must be a set, an inequality or text, but it is {what}.")
    reading.refuse_strays([found], names)
    _refuse_complex(found)
    return found


def _refuse_complex(found: Boolean) -> None:
    """No probe would meet such an element, so {i} would pass for {2i}."""
    for element in (side for equation in found.atoms(sp.Eq) for side in equation.args if side.is_number):
        with contextlib.suppress(TooCostly):
            if mp.isfinite(value := value_at(element, {})) and real(value) is None:
                advice = " For a set of complex numbers, use check_identity." * is_the_tests()
                raise Unreadable(f"holds {element}, which is not a real number.{advice}", known.NOT_REAL)


def _collection(values: Any, symbol: sp.Symbol) -> Boolean:
    plain = not isinstance(values, np.ndarray | range)
    if plain and 0 < len(values) <= 20 and all(isinstance(part, Relational | sp.And | sp.Or | str) for part in values):
        return sp.And(*(condition(part, symbol) for part in values))
    if plain and 0 < len(values) <= 20 and all(isinstance(part, sp.Set) for part in values):
        return sp.Or(*(condition(part, symbol) for part in values))  # as solve_poly_inequality returns them
    numbers = [] if plain and not values else list(reading.entries(values, {}, ordered=False))
    if isinstance(values, tuple) and len(numbers) == 2:
        raise Unreadable("is a pair, which does not say whether its ends belong. Write the interval as text.")
    # [a, b] typed by hand is a closed interval; a list of sympy numbers is what `solve` returns, a list of roots.
    if isinstance(values, list) and len(numbers) == 2 and not all(isinstance(end, sp.Basic) for end in values):
        return between(symbol, *numbers, left_open=False, right_open=False)
    return one_of(symbol, numbers)


def _probes(edges: list[Number], marks: list[Fraction], slack: Number) -> Iterator[Number]:
    """Small integers first, so that a counterexample is simple."""
    yield from (mp.mpf(sign * size) for size in range(13) for sign in (1, -1))
    yield from (mp.mpf(sign * odd) / 2 for odd in range(1, 24, 2) for sign in (1, -1))
    yield from edges
    yield from (mp.mpf(mark.numerator) / mark.denominator for mark in marks)
    distinct = sorted(set(edges))
    for low, high in itertools.pairwise(distinct):
        if high - low > 10 * slack * abs(high):
            yield (low + high) / 2
    for step in (1, 0.01, 1e-5, 1e-10):
        yield from (edge + sign * step * max(1, abs(edge)) for edge in distinct for sign in (1, -1))
    yield from (sign * mp.mpf(size) for size in (0.123, 1.37, 2.71, 7.77, 100, 10**4, 10**9) for sign in (1, -1))


def _diagnose(table: list[tuple[Number, bool, bool]], edges: list[Number]) -> Misconception | None:
    def at_edge(probe: Number) -> bool:
        return any(abs(probe - edge) <= 1e-13 * abs(edge) for edge in edges)

    causes: list[tuple[Misconception, Callable[[Number, bool, bool], bool]]] = [
        (known.EVERY_NUMBER, lambda probe, included, belongs: included),
        (known.ENDS_LEFT_OUT, lambda probe, included, belongs: included == belongs or (belongs and at_edge(probe))),
        (known.ENDS_WRONG, lambda probe, included, belongs: included == belongs or at_edge(probe)),
        (known.ONLY_THE_ENDS, lambda probe, included, belongs: included == at_edge(probe)),
        (known.INEQUALITY_REVERSED, lambda probe, included, belongs: included != belongs or at_edge(probe)),
        (known.NEGATIVES_LEFT_OUT, lambda probe, included, belongs: not probe or included == (belongs and probe > 0)),
        (known.ONE_SIDE_ONLY, lambda probe, included, belongs: included == (belongs or probe < 0)),
    ]
    if all(included == belongs for probe, included, belongs in table if probe < 0):
        causes = [(cause, fits) for cause, fits in causes if cause is not known.NEGATIVES_LEFT_OUT]
    return next((cause for cause, fits in causes if all(fits(*row) for row in table)), None)
