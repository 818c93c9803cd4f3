"""Optimisation problems as an instructor states them. What follows from one is worked out only inside a check."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp

from mercer_checks.checking import CannotTell, Unreadable, from_the_test, inside_checks_only
from mercer_checks.maths.algebra import reading
from mercer_checks.maths.algebra.domains import domain_of
from mercer_checks.maths.parsing.trees import Names, plain_name
from mercer_checks.timing import attempt

# Each constraint is text with one of <=, >= and =, or a sympy relation. A mapping names their multipliers.
Constraints = Mapping[str, object] | Sequence[object]

_RELATION = re.compile(r"(<=|>=|≤|≥|==|=|<|>)")
_NAMED = re.compile(r"(?:^|[,;\n]|\band\b)\s*+([\w\\{}]++)\s*+=(?!=)")  # "x = 1, y = 2"
_SIDES = {"<=": 1, "≤": 1, ">=": -1, "≥": -1, "=": 0, "==": 0}


@dataclass(frozen=True)
class Constraint:
    text: str
    difference: sp.Expr  # the left side minus the right
    side: int  # 1 for ≤, -1 for ≥, 0 for =
    multiplier: sp.Symbol

    @property
    def is_equality(self) -> bool:
        return not self.side

    @property
    @inside_checks_only
    def function(self) -> sp.Expr:
        """At most 0 where it holds; exactly 0 for an equality."""
        return (self.side or 1) * self.difference


@dataclass(frozen=True)
class Problem:
    """Made by `minimise` or `maximise`. Students hold it too, so it has the statement and nothing derived from it."""

    objective: sp.Expr
    sense: int  # 1 to minimise, -1 to maximise
    variables: tuple[sp.Symbol, ...]
    constraints: tuple[Constraint, ...]

    @property
    def multipliers(self) -> tuple[sp.Symbol, ...]:
        return tuple(constraint.multiplier for constraint in self.constraints)


def minimise(objective: object, over: str, subject_to: Constraints = ()) -> Problem:
    """The problem of minimising a formula over the real variables named in `over`.

    With each constraint written as g ≤ 0 or g = 0, its Lagrangian is the objective plus each multiplier times g.
    """
    return _problem(objective, 1, over, subject_to)


def maximise(objective: object, over: str, subject_to: Constraints = ()) -> Problem:
    """As `minimise`. The Lagrangian is the objective minus each multiplier times g."""
    return _problem(objective, -1, over, subject_to)


@inside_checks_only
def lagrangian(problem: Problem) -> sp.Expr:
    terms = (each.multiplier * each.function for each in problem.constraints)
    return problem.objective + problem.sense * sp.Add(*terms)


@inside_checks_only
@lru_cache
def slopes(problem: Problem) -> Mapping[sp.Symbol, sp.Expr]:
    """The Lagrangian's derivative in each variable."""
    return {variable: sp.expand(lagrangian(problem).diff(variable)) for variable in problem.variables}


def restrictions(problem: Problem) -> list[sp.Expr]:
    """The slopes that hold no variable. Unless they are 0, the Lagrangian is unbounded."""
    return [slope for slope in slopes(problem).values() if slope != 0 and not slope.has(*problem.variables)]


@inside_checks_only
@lru_cache
def tied(problem: Problem) -> Mapping[sp.Symbol, sp.Expr]:
    """The multipliers that the restrictions fix, in terms of the others."""
    return _solution(restrictions(problem), problem.multipliers)


@inside_checks_only
@lru_cache
def stationary(problem: Problem) -> Mapping[sp.Symbol, sp.Expr]:
    """The variables that the other slopes fix, in terms of the multipliers."""
    return _solution([slope for slope in slopes(problem).values() if slope.has(*problem.variables)], problem.variables)


def require_convex(problem: Problem) -> None:
    """Only then is a stationary point of the Lagrangian a minimum, and a KKT point an optimum."""
    curved = [problem.sense * problem.objective, *(each.function for each in problem.constraints)]
    curved += [-each.function for each in problem.constraints if each.is_equality]
    hessians = (sp.Matrix([formula]).jacobian(problem.variables).jacobian(problem.variables) for formula in curved)
    if not attempt(lambda: all(hessian.is_zero_matrix or hessian.is_positive_semidefinite for hessian in hessians)):
        raise CannotTell("This check needs a convex problem, and sympy cannot show that the test's problem is one.")


def names_of(symbols: Sequence[sp.Symbol]) -> dict[str, Any]:
    return {symbol.name: symbol for symbol in symbols}


def relation(answer: object, names: Names) -> tuple[sp.Expr, str]:
    """The left side minus the right, and the sign between them. A bare formula is set equal to 0."""
    if isinstance(answer, sp.core.relational.Relational):
        left, sign, right = answer.lhs, answer.rel_op, answer.rhs
    elif isinstance(answer, str) and len(parts := _RELATION.split(answer)) > 1:
        if len(parts) > 3:
            raise Unreadable("chains several relations. Write each on its own.")
        left, sign, right = parts
    else:
        left, sign, right = answer, "=", 0
    return reading.expression(left, names) - reading.expression(right, names), sign


def in_order(answer: object, symbols: Sequence[sp.Symbol]) -> object:
    """Values given by name, in text, equations or as `sympy.solve` gives them, in the symbols' order."""
    if isinstance(answer, str) and len(parts := _NAMED.split(answer.strip())) > 3 and not parts[0]:
        answer = dict(zip(parts[1::2], parts[2::2], strict=True))
    if isinstance(answer, list) and len(answer) == 1 and isinstance(answer[0], Mapping):
        answer = answer[0]
    equations = [answer] if isinstance(answer, sp.Eq) else answer
    if isinstance(equations, list | tuple) and equations and all(isinstance(each, sp.Eq) for each in equations):
        answer = _solved(equations, symbols)
    if isinstance(answer, Mapping):
        given = {plain_name(str(key)): value for key, value in answer.items()}
        if absent := [symbol.name for symbol in symbols if symbol.name not in given]:
            raise Unreadable(f"gives no value for {', '.join(absent)}.")
        return [given[symbol.name] for symbol in symbols]
    return answer


def _solved(equations: Sequence[sp.Eq], symbols: Sequence[sp.Symbol]) -> dict[object, object]:
    """What equations of numbers or of vectors say, if each has one of the symbols alone on a side."""
    names, values = {symbol.name for symbol in symbols}, {}
    for equation in equations:
        sides = [list(side) if isinstance(side, sp.MatrixBase) else [side] for side in equation.args]
        for pair in zip(*sides, strict=False):
            alone = [side for side in pair if isinstance(side, sp.Symbol) and plain_name(side.name) in names]
            if not alone or alone[0] in values:
                raise Unreadable(f"must be solved for {', '.join(map(str, symbols))}, with one equation for each.")
            values[alone[0]] = pair[pair[0] == alone[0]]
    return values


def _problem(objective: object, sense: int, over: str, subject_to: Constraints) -> Problem:
    domain = domain_of(over)
    if not isinstance(subject_to, Mapping):
        listed = [subject_to] if isinstance(subject_to, str) else subject_to
        subject_to = {f"multiplier{number}": each for number, each in enumerate(listed, 1)}
    constraints = []
    for name, stated in subject_to.items():
        with from_the_test(f"constraint {stated}"):
            difference, sign = relation(stated, domain.names)
            if sign not in _SIDES:
                raise Unreadable("must use <=, >= or =.")
            if plain_name(name) in domain.names:
                raise Unreadable(f"has the multiplier {name}, which is also a variable.")
        side = _SIDES[sign]
        multiplier = sp.Symbol(plain_name(name), **{"nonnegative" if side else "real": True})
        text = f"{stated.lhs} = {stated.rhs}" if isinstance(stated, sp.Eq) else str(stated)
        constraints.append(Constraint(text, difference, side, multiplier))
    with from_the_test("objective"):
        return Problem(reading.expression(objective, domain.names), sense, domain.symbols, tuple(constraints))


def _solution(equations: list[sp.Expr], unknowns: Sequence[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
    # Plain stand-ins, or sympy would drop a solution that contradicts a multiplier's sign for some values.
    plain = {symbol: sp.Dummy(real=True) for symbol in unknowns}
    back = {dummy: symbol for symbol, dummy in plain.items()}
    if not equations:
        return {}
    found = sp.solve([each.xreplace(plain) for each in equations], list(back), dict=True, simplify=False)
    if len(found) != 1:
        raise ValueError(f"stationarity in the test's problem has {len(found)} solutions, and this check needs one")
    return {back[dummy]: value.xreplace(back) for dummy, value in found[0].items()}
