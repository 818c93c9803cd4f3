"""Optima, known by the conditions that they meet, so that every one of them passes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import sympy as sp

from mercer_checks.answers import WRONG_SHAPE
from mercer_checks.checking import CALLING_SECONDS, Mistake, Unreadable, check
from mercer_checks.maths import misconceptions as known
from mercer_checks.maths import problems
from mercer_checks.maths.algebra import reading, showing
from mercer_checks.maths.parsing.arithmetic import Number, mp
from mercer_checks.maths.parsing.evaluation import Point, real, value_at
from mercer_checks.maths.problems import Constraint, Problem, in_order
from mercer_checks.maths.topics.functions import Arguments, call, describe
from mercer_checks.verdict import Misconception, Verdict, failed, passed

Fault = tuple[str, Misconception]
Values = Mapping[sp.Symbol, sp.Expr]

INFEASIBLE = Misconception(
    "kkt-infeasible", "Gave a point that breaks a constraint", "An optimum must first meet every constraint."
)
NEGATIVE_MULTIPLIER = Misconception(
    "kkt-negative-multiplier",
    "Gave an inequality a negative multiplier",
    "A negative multiplier says that the objective improves if you let go of that constraint. Treat it as inactive, "
    "and check that you wrote it as g ≤ 0.",
)
NOT_SLACK = Misconception(
    "kkt-slackness",
    "Gave an inactive constraint a multiplier that is not 0",
    "A constraint that the point does not touch cannot push on it.",
)
NOT_STATIONARY = Misconception(
    "kkt-stationarity",
    "Gave a point at which the Lagrangian is not stationary",
    "Set each derivative of the Lagrangian to 0, and solve together with the active constraints.",
)
NOT_OPTIMAL = Misconception(
    "not-optimal",
    "Gave a feasible point that is not optimal",
    "Write the objective along that direction as a function of one number, and find where its slope is 0.",
)
SIGNS_FOLDED_IN = Misconception(
    "signs-folded-in",
    "Gave signed coefficients in place of multipliers",
    "The sizes are right. A multiplier is never negative: the sign belongs to the label.",
)
ROUNDED = Misconception(
    "rounded-optimum", "Rounded an optimum", "Give exact fractions, such as sp.Rational(2, 3) or “2/3”."
)

_RELATIVE, _ABSOLUTE = 1e-9, 1e-6  # what counts as 0: next to the terms that cancel, and at most
_HALF_A_DIGIT = 0.0051  # of a value rounded to two decimals
_LARGEST = 1e100


@check()
def check_kkt(point: object, multipliers: object, problem: Problem, *, name: str = "the answer") -> Verdict:
    """The point and the multipliers meet the four KKT conditions. In a convex problem, any optimum will do."""
    values = _numbers(point, problem.variables, "the point") | _numbers(multipliers, problem.multipliers, "multipliers")
    claim = f"{name} meets the four KKT conditions"
    if fault := _kkt_fault(problem, values):
        rounded = _is_rounded(values, lambda exact: not _kkt_fault(problem, exact))
        return failed(claim, f"{_at(values)}\n{fault[0]}", ROUNDED if rounded else fault[1])
    return passed(claim, "proved" if _is_exact(problem, values) else "tested")


@check()
def check_optimal(answer: object, problem: Problem, *, other_than: object = None, name: str = "the answer") -> Verdict:
    """The answer is an optimum of a convex problem, and not the point `other_than`. The check finds the multipliers.

    Constraints that are not linear must leave some point strictly inside them all, or an optimum may have none.
    """
    problems.require_convex(problem)
    values, claim = _numbers(answer, problem.variables), f"{name} is optimal"
    if fault := _optimality_fault(problem, values):
        cause = fault[1]
        if _is_rounded(values, lambda exact: not _optimality_fault(problem, exact)):
            cause = ROUNDED
        elif cause is INFEASIBLE and not _optimality_fault(problem, {key: abs(v) for key, v in values.items()}):
            cause = SIGNS_FOLDED_IN
        return failed(claim, f"{_at(values)}\n{fault[0]}", cause)
    if other_than is not None:
        other, claim = _numbers(other_than, problem.variables, "the other point"), f"{name} is another optimum"
        if all(abs(_float(values[key]) - _float(other[key])) <= _ABSOLUTE for key in values):
            return failed(claim, "It is optimal, but it is the same point again.")
    found = _balance(problem, _point(values))[0]
    exact = {key: sp.Rational(value).limit_denominator(10**6) for key, value in found.items()}
    return passed(claim, "proved" if _is_exact(problem, {**values, **exact}) else "tested")


@check(CALLING_SECONDS)
def check_minimiser(
    function: object,
    objective: Callable[..., float],
    calls: Sequence[Arguments],
    size: Callable[..., int],
    *,
    name: str = "the function",
    mistakes: Sequence[Mistake] = (),
) -> Verdict:
    """Each call returns a vector v of `size(*arguments)` numbers that minimises `objective(v, *arguments)`.

    The objective must be smooth and convex. A mistake `computes` the objective that is minimised in its place.
    """
    claim, found = f"{name} minimises the objective", []
    for arguments, outcome in zip(calls, call(function, calls), strict=False):
        start, length = f"With {describe(arguments)},\n{name}", size(*arguments.values())
        if outcome.error:
            return failed(claim, f"{start} raised {outcome.error}")
        vector = reading.float_array(outcome.value).astype(float)
        if vector.size != length or vector.squeeze().ndim > 1:
            return failed(claim, f"{start} returned shape {vector.shape}, not ({length},).", WRONG_SHAPE)
        if not np.isfinite(vector).all():
            return failed(claim, f"{start} returned {showing.rounded(vector)}.", known.NOT_FINITE)
        found.append((vector.ravel(), tuple(arguments.values()), start))
    for vector, values, start in found:
        if gap := _improvement(objective, vector, values):
            fitting = (m for m in mistakes if not any(_improvement(m.computes, v, given) for v, given, _ in found))
            detail = (
                f"{start} returned {showing.rounded(vector)}.\nThe objective is {gap[0]} there, but can be {gap[1]}."
            )
            return failed(claim, detail, next((mistake.misconception for mistake in fitting), None))
    return passed(claim, "tested", f"No lower value was found in any of {len(calls)} problems.")


def _improvement(objective: Callable[..., float], vector: Any, arguments: tuple[Any, ...]) -> tuple[str, str] | None:
    """The objective at the vector and at a better point, if a descent from it finds one."""
    from scipy.optimize import minimize

    yours, origin = objective(vector, *arguments), np.zeros_like(vector)
    # From a wild vector, rounding can stall the descent, so it starts from the origin if that is already better.
    plain = objective(origin, *arguments)
    best = minimize(objective, vector if yours <= plain else origin, arguments).fun
    return None if yours <= best + _RELATIVE * (abs(best) + abs(plain)) else showing.apart(yours, best)


def _numbers(answer: object, symbols: Sequence[sp.Symbol], part: str = "") -> dict[sp.Symbol, sp.Expr]:
    try:
        values = list(map(reading.widened, reading.vector(in_order(answer, symbols), {}, len(symbols))))
        sizes = [abs(reading.real_number(value)) for value in values]
        if max(sizes) > _LARGEST:
            raise Unreadable("holds a number too large to work with.")
    except Unreadable as error:
        raise Unreadable(f"({part}) {error}" if part else str(error), error.misconception) from None
    # A solver leaves -1e-17 where it means 0.
    return {s: v if size > 1e-12 * max(sizes) else sp.S.Zero for s, v, size in zip(symbols, values, sizes, strict=True)}


def _float(value: sp.Expr) -> float:
    return float(reading.real_number(value))


def _point(values: Values) -> Point:
    return {symbol: reading.real_number(value) for symbol, value in values.items()}


def _at(values: Values) -> str:
    return f"At {showing.assignments(_point(values), values)}:"


def _value(formula: sp.Expr, point: Point) -> Number:
    """Exactly 0 if the terms cancel to within rounding."""
    terms = [real(value_at(term, point)) for term in sp.Add.make_args(formula)]
    if any(term is None for term in terms):
        raise Unreadable(f"is a point at which {showing.formula(formula)} has no real value.")
    total = mp.fsum(terms)
    return total if abs(total) > min(_RELATIVE * mp.fsum(terms, absolute=True), _ABSOLUTE) else mp.zero


def _infeasible(problem: Problem, point: Point) -> Iterator[Fault]:
    for each in problem.constraints:
        if (excess := _value(each.function, point)) > 0 or (each.is_equality and excess):
            yield f"Feasibility fails: {each.text} is missed by {showing.number(abs(excess))}.", INFEASIBLE


def _kkt_fault(problem: Problem, values: Values) -> Fault | None:
    point = _point(values)
    faults = list(_infeasible(problem, point))
    inequalities = [each for each in problem.constraints if not each.is_equality]
    for each in inequalities:
        if point[each.multiplier] < 0:
            faults.append((f"Dual feasibility fails: {each.multiplier} is negative.", NEGATIVE_MULTIPLIER))
    for each in inequalities:
        if point[each.multiplier] and (room := _value(each.function, point)):
            spare = f"{each.text} holds with {showing.number(-room)} to spare"
            faults.append((f"Complementary slackness fails: {spare}, yet {each.multiplier} is not 0.", NOT_SLACK))
    for variable, formula in problems.slopes(problem).items():
        if slope := _value(formula, point):
            faults.append((f"Stationarity fails: ∂L/∂{variable} is {showing.number(slope)}, not 0.", NOT_STATIONARY))
    return faults[0] if faults else None


def _is_exact(problem: Problem, values: Values) -> bool:
    def at(formula: sp.Expr) -> Any:
        return sp.expand(formula.xreplace(values))

    def holds(each: Constraint) -> bool:
        value, weight = at(each.function), values[each.multiplier]
        return bool(value == 0 if each.is_equality else value.is_nonpositive and weight >= 0 and value * weight == 0)

    if any(value.has(sp.Float) for value in values.values()):
        return False
    return all(map(holds, problem.constraints)) and all(at(slope) == 0 for slope in problems.slopes(problem).values())


def _optimality_fault(problem: Problem, values: Values) -> Fault | None:
    point = _point(values)
    if fault := next(_infeasible(problem, point), None):
        return fault
    direction = _balance(problem, point)[1]
    if not direction.any():
        return None
    way = showing.tuple_of((direction / np.abs(direction).max()).round(3) + 0.0)
    detail = f"It is feasible, and the objective is {showing.number(value_at(problem.objective, point))}.\n"
    detail += (
        f"But the constraints allow a small step along {way}, which {'lowers' if problem.sense > 0 else 'raises'} it."
    )
    return detail, NOT_OPTIMAL


def _balance(problem: Problem, point: Point) -> tuple[dict[sp.Symbol, float], Any]:
    """The multipliers that best cancel the objective's gradient, and what is left: a feasible way to improve."""
    from scipy.optimize import nnls

    def gradient(formula: sp.Expr) -> Any:
        return np.array([float(_value(sp.expand(formula.diff(variable)), point)) for variable in problem.variables])

    downhill = -problem.sense * gradient(problem.objective)
    active = [each for each in problem.constraints if not _value(each.function, point)]
    pushes = [(each, sign) for each in active for sign in ((1, -1) if each.is_equality else (1,))]
    multipliers, left = dict.fromkeys(problem.multipliers, 0.0), downhill
    if pushes:
        normals = np.column_stack([sign * gradient(each.function) for each, sign in pushes])
        weights = nnls(normals, downhill)[0]
        left = downhill - normals @ weights
        for (each, sign), weight in zip(pushes, weights, strict=True):
            multipliers[each.multiplier] += sign * weight
    return multipliers, np.where(np.abs(left) > min(_RELATIVE * np.abs(downhill).max(), _ABSOLUTE), left, 0.0)


def _is_rounded(values: Values, is_right: Callable[[Values], bool]) -> bool:
    """Whether the decimals among the values are near simple fractions that are right."""
    tried = [values]
    for limit in (3, 5, 8, 12, 24, 64):
        near = {key: sp.Rational(_float(value)).limit_denominator(limit) for key, value in values.items()}
        if near not in tried and all(abs(_float(near[key] - values[key])) < _HALF_A_DIGIT for key in values):
            if is_right(near):
                return True
            tried.append(near)
    return False
