"""From a problem to its dual. sympy derives each step from the problem as stated, so a test holds no answer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import sympy as sp

from mercer_checks.answers import WRONG_SIGN
from mercer_checks.checking import CannotTell, Unreadable, check, verdict_of
from mercer_checks.maths import problems
from mercer_checks.maths.algebra import reading, showing
from mercer_checks.maths.algebra.comparing import agrees, mismatch, refuted, values_of
from mercer_checks.maths.algebra.domains import Domain, domain_of
from mercer_checks.maths.algebra.proving import confirmed
from mercer_checks.maths.algebra.searching import search
from mercer_checks.maths.parsing.evaluation import Point, value_at
from mercer_checks.maths.parsing.trees import plain_name
from mercer_checks.maths.problems import Constraint, Problem, in_order, names_of, relation
from mercer_checks.maths.topics.sets import check_set
from mercer_checks.timing import attempt
from mercer_checks.verdict import Misconception, Verdict, failed, passed

Cause = tuple[Misconception | None, str]

CONSTRAINT_SIGN = Misconception(
    "constraint-sign",
    "Took a constraint into the Lagrangian with the wrong sign",
    "Rewrite each constraint as g ≤ 0 first. Breaking it must make the Lagrangian worse.",
)
CONSTRAINT_MISSING = Misconception(
    "constraint-missing", "Left a constraint out of the Lagrangian", "Every constraint has a multiplier and a term."
)
BOUND_DROPPED = Misconception(
    "bound-dropped",
    "Left a constraint's constant out of the Lagrangian, or gave it the wrong sign",
    "Move everything to one side: g must be 0 exactly on the constraint's boundary.",
)
MULTIPLIERS_SWAPPED = Misconception(
    "multipliers-swapped", "Paired a multiplier with another's constraint", "Use the pairing that the problem gives."
)
OBJECTIVE_CHANGED = Misconception(
    "objective-changed",
    "Changed the objective in the Lagrangian",
    "With every multiplier at 0, only the objective is left.",
)
PRIMAL_LEFT = Misconception(
    "primal-variable-left",
    "Left a primal variable in a formula of the dual",
    "Stationarity removes it: either solve for it and substitute, or find that its coefficient is 0.",
)
OBJECTIVE_ONLY = Misconception(
    "objective-only",
    "Substituted the stationary point into the objective, not the Lagrangian",
    "That is the objective at the stationary point. Substitute into the whole Lagrangian.",
)
PENALTY_ONLY = Misconception(
    "objective-dropped",
    "Substituted the stationary point into the constraints' terms alone",
    "The objective is part of the Lagrangian too, and it cancels some of what you have.",
)
QUADRATIC_SIGN = Misconception(
    "quadratic-sign", "Gave the dual's quadratic part the wrong sign", "A dual function is concave. Is yours?"
)
CROSS_TERMS_LOST = Misconception(
    "dual-cross-terms",
    "Lost or halved the products of different multipliers in the dual",
    "The squares are right. When you square a sum, each product of two different terms appears twice.",
)
SIGNS_LOST = Misconception(
    "multiplier-signs",
    "Gave some multipliers the wrong sign",
    "Each multiplier comes with all the signs of its own constraint. Write that as g ≤ 0, and multiply it out.",
)
CROSS_SIGNS_LOST = replace(
    SIGNS_LOST,
    hint="Only products of two different multipliers are wrong, in sign. Each has a sign from either factor.",
)

_MOST_FLIPS = 8  # multipliers whose signs are tried, one at a time and from each onwards


@check()
def check_lagrangian(answer: object, problem: Problem, *, name: str = "L") -> Verdict:
    """The answer is the problem's Lagrangian. Each constraint may be rescaled in any way that keeps its meaning."""
    domain = Domain((*problem.variables, *problem.multipliers), {})
    yours, claim = reading.expression(answer, domain.names), f"{name} is the problem's Lagrangian"
    scales = [_scale(yours, problem, each) for each in problem.constraints]
    rescaled = (
        replace(each, difference=scale * each.difference) if scale and (each.is_equality or scale > 0) else each
        for each, scale in zip(problem.constraints, scales, strict=True)
    )
    wanted = problems.lagrangian(replace(problem, constraints=tuple(rescaled)))
    found, points = mismatch([yours], values_of([wanted]), domain, [wanted])
    if found is None:
        return confirmed(claim, [yours - wanted], [yours], points)
    cause, note = attempt(lambda: _lagrangian_cause(yours, problem)) or (None, "")
    return refuted(claim, found, domain, (name, "the Lagrangian"), cause, note, showing.as_read(answer, yours))


@check()
def check_stationary(answer: object, problem: Problem, variables: str, *, name: str = "the answer") -> Verdict:
    """The answer gives these variables, as formulas in the multipliers, where the Lagrangian is stationary."""
    symbols = domain_of(variables).symbols
    if loose := [
        symbol for symbol in symbols if problems.stationary(problem).get(symbol, symbol).has(*problem.variables)
    ]:
        raise ValueError(f"stationarity does not fix {loose[0]} in the test's problem")
    _refuse_primal(answer := in_order(answer, symbols), problem)
    yours = reading.vector(answer, names_of(problem.multipliers), len(symbols))
    wanted = [problems.stationary(problem)[symbol] for symbol in symbols]
    wrong = [(WRONG_SIGN, [-formula for formula in wanted])]
    wrong += [(SIGNS_LOST, [formula.xreplace(flip) for formula in wanted]) for flip in _flips(problem)]
    labels = [(f"your {symbol}", "it should be") for symbol in symbols]
    verdict = _compare(f"{name} makes the Lagrangian stationary", answer, yours, wanted, problem, labels, lambda: wrong)
    return verdict.or_hint("Differentiate L in that variable: each constraint that holds it gives one term.")


@check()
def check_dual_function(answer: object, problem: Problem, *, name: str = "the answer") -> Verdict:
    """The answer is the dual function of a convex problem, for all multipliers that keep it finite."""
    problems.require_convex(problem)
    _refuse_primal(answer, problem)
    yours = reading.expression(answer, names_of(problem.multipliers))
    # What stationarity leaves free has no effect once the restrictions hold, so it may as well be 0.
    free = dict.fromkeys(problem.variables, sp.S.Zero)
    dual, objective = (
        sp.expand(formula.xreplace(problems.stationary(problem)).xreplace(free))
        for formula in (problems.lagrangian(problem), problem.objective)
    )

    def wrong() -> list[tuple[Misconception, list[sp.Expr]]]:
        terms = sp.Add.make_args(dual)
        cross = sp.Add(*(term for term in terms if len(term.free_symbols) > 1))
        curved = sp.Add(*(term for term in terms if not _is_linear(term, problem.multipliers)))
        found = [(WRONG_SIGN, -dual), (OBJECTIVE_ONLY, objective), (PENALTY_ONLY, dual - objective)]
        found += [(QUADRATIC_SIGN, dual - 2 * curved), (CROSS_TERMS_LOST, dual - cross)]
        found += [(CROSS_TERMS_LOST, dual - cross / 2)]
        found += [(CROSS_SIGNS_LOST, dual - curved + curved.xreplace(flip)) for flip in _flips(problem)]
        found += [(CONSTRAINT_SIGN, dual.xreplace(flip)) for flip in _flips(problem)]
        return [(cause, [formula]) for cause, formula in found]

    labels = [(name, f"the {'least' if problem.sense > 0 else 'greatest'} value of L")]
    verdict = _compare(f"{name} is the dual function", answer, [yours], [dual], problem, labels, wrong)
    if verdict.status != "failed" or verdict.misconception:
        return verdict
    note = attempt(lambda: _faulty_terms(yours, dual, problem)) or ""
    verdict = replace(verdict, detail=showing.paragraphs(verdict.detail, note))
    return verdict.or_hint("Solve for the point where L is stationary, and put it into every term of L.")


@check()
def check_dual_constraint(answer: object, problem: Problem, *, name: str = "the answer") -> Verdict:
    """The answer, an equation or a list of them, says just what stationarity demands of the multipliers alone."""
    domain, claim = Domain(problem.multipliers, {}), f"{name} is what stationarity demands of the multipliers"
    yours = [_equation(part, problem) for part in (answer if isinstance(answer, list | tuple) and answer else [answer])]
    read = f"It was read as {' and '.join(f'{showing.formula(formula)} = 0' for formula in yours)}."
    at = partial(showing.assignments, symbols=problem.multipliers)
    if found := _mismatch(yours, [sp.S.Zero] * len(yours), problem):
        detail = f"At {at(found)} the Lagrangian has a stationary point, but your equation is false."
        flipped = ([formula.xreplace(flip) for formula in yours] for flip in _flips(problem))
        signs = any(_same_plane(each, problem) for each in flipped)
        return failed(claim, showing.paragraphs(detail, read), SIGNS_LOST if signs else None)
    if _same_plane(yours, problem):
        return passed(claim, "proved")

    def too_lenient(point: Point) -> Point | None:
        holds = not any(value_at(formula, point) for formula in yours)
        return point if holds and any(value_at(formula, point) for formula in problems.restrictions(problem)) else None

    if found := search(domain, yours, too_lenient)[0]:
        detail = f"At {at(found)} your equation holds, but the Lagrangian has no stationary point."
    elif all(_is_linear(formula, problem.multipliers) for formula in yours):
        detail = "It is true, but stationarity demands more."
    else:
        raise CannotTell(f"{read} That is not linear, so the check cannot tell what else it allows.")
    return failed(claim, showing.paragraphs(detail, read))


@check()
def check_multiplier_range(answer: object, problem: Problem, multiplier: str, *, name: str = "the answer") -> Verdict:
    """The answer is the set of values that one multiplier can take in the dual problem."""
    from scipy.optimize import linprog

    symbol = names_of(problem.multipliers)[plain_name(multiplier)]
    left, right = sp.linear_eq_to_matrix(problems.restrictions(problem) or [sp.S.Zero], problem.multipliers)
    bounds = [(None if each.is_equality else 0, None) for each in problem.constraints]
    unit, ends = np.array([each == symbol for each in problem.multipliers], dtype=float), []
    for sign in (1, -1):
        end = linprog(sign * unit, A_eq=np.array(left, float), b_eq=np.array(right, float).ravel(), bounds=bounds)
        if end.status not in (0, 3):  # 3: unbounded
            raise ValueError("the dual of the test's problem has no feasible point")
        ends.append(-sign * sp.oo if end.status else sp.Rational(sign * end.fun).limit_denominator(10**6))
    claim = f"{name} is the set of values that {symbol} can take in the dual"
    # With one multiplier in question, "0 ≤ α" is as clear as "0 ≤ α₁".
    for variable in (symbol.name.rstrip("0123456789"), symbol.name):
        verdict = verdict_of(check_set, answer, sp.Interval(*ends), variable, name=name, claim=claim)
        if verdict:
            return verdict
    return replace(verdict, hint="Use the problem's own numbers. What must every multiplier satisfy, and may it be 0?")


def _scale(yours: sp.Expr, problem: Problem, constraint: Constraint) -> sp.Expr | None:
    """The number by which the answer multiplies a constraint's term, if there is one."""
    ratio = attempt(lambda: sp.cancel(problem.sense * yours.diff(constraint.multiplier) / constraint.function))
    return ratio if ratio is not None and ratio.is_number and ratio.is_real else None


def _lagrangian_cause(yours: sp.Expr, problem: Problem) -> Cause:
    if sp.expand(yours.xreplace(dict.fromkeys(problem.multipliers, sp.S.Zero)) - problem.objective) != 0:
        return OBJECTIVE_CHANGED, "The terms without a multiplier are not the objective."
    for each in problem.constraints:
        scale, factor = _scale(yours, problem, each), problem.sense * yours.diff(each.multiplier)
        if scale == 0:
            return CONSTRAINT_MISSING, f"It has no term for {each.text}."
        if scale is not None and scale < 0 and not each.is_equality:
            return CONSTRAINT_SIGN, f"Its term for {each.text} rewards a point for breaking that constraint."
        if scale is None:
            note = f"Look again at what {each.multiplier} multiplies. It belongs to {each.text}."
            if any(_scale(yours, problem, replace(other, multiplier=each.multiplier)) for other in problem.constraints):
                return MULTIPLIERS_SWAPPED, note
            return BOUND_DROPPED if sp.expand(factor - each.function).is_number else None, note
    return None, ""


def _faulty_terms(yours: sp.Expr, dual: sp.Expr, problem: Problem) -> str:
    """Which terms of a polynomial dual are wrong, without their right values."""
    symbols = _free(problem).symbols
    [difference] = _restricted([yours - dual], problem)
    wrong = [powers for powers, value in sp.Poly(difference, *symbols).terms() if abs(value) > 1e-12]
    terms = [sp.Mul(*map(sp.Pow, symbols, powers)) for powers in sorted(wrong, key=sum)]
    named = ", ".join("the constant" if term == 1 else f"that in {term}" for term in terms)
    removed = " and ".join(map(str, problems.tied(problem)))
    start = f"With {removed} eliminated and the rest multiplied out" if removed else "Multiplied out"
    return f"{start}, {'one term is' if len(terms) == 1 else 'these terms are'} wrong: {named}."


def _refuse_primal(answer: object, problem: Problem) -> None:
    names = names_of(problem.multipliers)
    formulas = reading.entries(answer, names if callable(answer) else names | names_of(problem.variables)).flat
    if left := [symbol.name for symbol in reading.strays(formulas, names) if symbol in problem.variables]:
        raise Unreadable(f"may hold only the multipliers, but it still holds {', '.join(left)}.", PRIMAL_LEFT)


def _equation(answer: object, problem: Problem) -> sp.Expr:
    if isinstance(answer, bool | np.bool_ | sp.logic.boolalg.BooleanAtom):
        raise Unreadable(f"is just {answer}: Python's == compares at once. Write sp.Eq(left, right), or use text.")
    difference, sign = relation(answer, names_of(problem.multipliers))
    if sign not in ("=", "=="):
        raise Unreadable(f"must be an equation, but it has the sign {sign}.")
    return difference


def _is_linear(formula: sp.Expr, symbols: Sequence[sp.Symbol]) -> bool:
    return bool(attempt(lambda: sp.Poly(formula, *symbols).total_degree() <= 1))


def _same_plane(equations: list[sp.Expr], problem: Problem) -> bool:
    def rank(formulas: list[sp.Expr]) -> int:
        return int(
            sp.Matrix.hstack(*sp.linear_eq_to_matrix(list(map(sp.expand, formulas)), problem.multipliers)).rank()
        )

    both = [*equations, *problems.restrictions(problem)]
    return bool(attempt(lambda: rank(equations) == rank(problems.restrictions(problem)) == rank(both)))


def _flips(problem: Problem) -> list[dict[sp.Symbol, sp.Expr]]:
    symbols = problem.multipliers[:_MOST_FLIPS]
    groups = [group for i in range(len(symbols)) for group in (symbols[i : i + 1], symbols[i:], symbols[:i]) if group]
    return [{symbol: -symbol for symbol in group} for group in dict.fromkeys(groups)]


def _restricted(formulas: Sequence[sp.Expr], problem: Problem) -> list[sp.Expr]:
    return [formula.xreplace(problems.tied(problem)) for formula in formulas]


def _free(problem: Problem) -> Domain:
    return Domain(tuple(symbol for symbol in problem.multipliers if symbol not in problems.tied(problem)), {})


def _completed(point: Point, problem: Problem) -> Point:
    return {**point, **{symbol: value_at(formula, point) for symbol, formula in problems.tied(problem).items()}}


def _mismatch(yours: list[sp.Expr], wanted: list[sp.Expr], problem: Problem) -> Point | None:
    found = mismatch(_restricted(yours, problem), values_of(wanted), _free(problem))[0]
    return _completed(found.point, problem) if found else None


def _compare(
    claim: str,
    answer: object,
    yours: list[sp.Expr],
    wanted: list[sp.Expr],
    problem: Problem,
    labels: list[tuple[str, str]],
    wrong: Callable[[], list[tuple[Misconception, list[sp.Expr]]]],
) -> Verdict:
    """Compare only where the restrictions hold, so an answer may use them to drop a multiplier."""
    mine, target, domain = _restricted(yours, problem), _restricted(wanted, problem), _free(problem)
    found, points = mismatch(mine, values_of(target), domain, target)
    if found is None:
        return confirmed(claim, [a - b for a, b in zip(mine, target, strict=True)], yours, points)
    cause = next(
        (cause for cause, each in wrong() if agrees(mine, values_of(_restricted(each, problem)), domain)), None
    )
    found, everything = replace(found, point=_completed(found.point, problem)), Domain(problem.multipliers, {})
    read = showing.as_read(answer, yours if len(yours) > 1 else yours[0])
    return refuted(claim, found, everything, labels[found.entry], cause, read)
