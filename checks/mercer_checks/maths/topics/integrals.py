"""Targets that are integrals with no one formula: an antiderivative, or the integral of an arbitrary function."""

import re
from collections.abc import Iterator
from typing import Any

import sympy as sp

from mercer_checks.checking import CannotTell, Unreadable, from_the_test
from mercer_checks.maths.algebra import reading, showing
from mercer_checks.maths.algebra.comparing import agrees, mismatch, refuted, values_of, weigh_rounding
from mercer_checks.maths.algebra.domains import Domain, to_point
from mercer_checks.maths.algebra.proving import confirmed
from mercer_checks.maths.algebra.searching import samples
from mercer_checks.maths.parsing.arbitrary import Applied, Arbitrary, applied
from mercer_checks.maths.parsing.arithmetic import mp
from mercer_checks.maths.parsing.evaluation import Point, value_at
from mercer_checks.maths.parsing.integrals import Antiderivative
from mercer_checks.maths.parsing.provisos import keeping
from mercer_checks.timing import attempt
from mercer_checks.verdict import Verdict, failed, passed

_JUMPING = (sp.Piecewise, sp.sign, sp.floor, sp.ceiling, sp.Mod, sp.Heaviside)
_DIGITS, _APART, _LOOKS = 20, 1e-6, 3


def verdict_on_antiderivative(answer: object, target: object, domain: Domain, name: str, claim: str) -> Verdict | None:
    """Any antiderivative is right. It may have a + C, and must if the target does. None for any other target."""
    if not (isinstance(target, str) and re.search(r"∫|\\int|[Ii]ntegra", target)):
        return None
    constant = domain.names.get("C", sp.Symbol("C", real=True))
    domain = domain.adding([constant])
    with from_the_test("target"):
        try:
            wanted = reading.expression(target, domain.names)
        except (Unreadable, CannotTell):
            return None  # an equation, say
    if len(variables := {each.args[1] for each in wanted.atoms(Antiderivative)}) != 1:
        return None
    [variable] = variables
    try:
        yours = reading.expression(answer, domain.names)
    except Unreadable:
        if "=" in target and isinstance(answer, str) and "=" in answer:
            raise CannotTell("Give the antiderivative as a formula, and not as an equation.") from None
        raise
    mine, theirs = keeping([yours], yours.diff(variable)), wanted.diff(variable)
    if yours.has(*_JUMPING) or mine.has(sp.Derivative, sp.DiracDelta):
        raise CannotTell("It is given in pieces, and the check cannot tell whether they join up.")
    used = domain.only(sp.Tuple(mine, theirs).free_symbols)
    found, points = mismatch([mine], values_of([theirs]), used, holes=True)
    if found:
        weigh_rounding(mine, found)
        labels = f"the derivative of {name}", "it should be"
        return refuted(claim, found, used, labels, None, showing.as_read(answer, yours))
    if wanted.has(constant) and not theirs.has(constant) and not yours.has(constant):
        return failed(claim, "Its derivative is right, but it is only one antiderivative of many. Add a constant, C.")
    return confirmed(claim, [mine - theirs], [yours], points)


def verdict_on_functionals(answer: object, yours: Any, wanted: Any, domain: Domain, claim: str) -> Verdict | None:
    """For formulas with an integral of an arbitrary function, such as a transform. None for any others."""
    both = sp.Tuple(*yours, *wanted)
    integrals = {each: each.as_dummy() for each in both.atoms(sp.Integral) if each.has(Applied)}
    if not integrals:
        return None
    # If the two agree whatever value each integral has, they agree.
    unknown = {each: sp.Symbol(f"∫{n}", real=True) for n, each in enumerate(sorted({*integrals.values()}, key=str))}
    free = both.xreplace({each: unknown[plain] for each, plain in integrals.items()})
    if agrees(free[: len(yours)], values_of(free[len(yours) :]), domain.adding(unknown.values())):
        return passed(claim, "tested", "It holds whatever the value of the integral.")
    shapes = _fading(both)
    tried = both.replace(Applied, lambda function, *rest: applied(shapes[function], rest))
    used = domain.only(tried.free_symbols)
    for point, _ in zip(map(to_point, samples(used, [])), range(_LOOKS), strict=False):
        for mine, theirs in _apart(tried, point):
            given = [f"{f}({', '.join(f.variables)}) = {shape.expr}" for f, shape in shapes.items()]
            at = ", ".join(filter(None, [*given, showing.assignments(point, used.symbols)]))
            values = showing.equations(("yours", showing.number(mine)), ("it should be", showing.number(theirs)))
            read = showing.as_read(answer, yours if len(yours) > 1 else yours[0])
            return failed(claim, showing.paragraphs(f"At {at}:", values, read))
    raise CannotTell("No example tells the two apart, but the check cannot show that their integrals agree.")


def _fading(formulas: sp.Tuple) -> dict[Arbitrary, sp.Lambda]:
    """An example of each function that dies away, since the usual ones have no integral over the whole line."""
    shapes = {}
    for n, function in enumerate(sorted(formulas.atoms(Arbitrary), key=str)):
        own = tuple(map(sp.Symbol, function.variables))
        slope = sum((place + 1) * each for place, each in enumerate(own))
        shapes[function] = sp.Lambda(own, (slope + n + 2) * sp.exp(-sum(each**2 for each in own)))
    return shapes


def _apart(formulas: sp.Tuple, point: Point) -> Iterator[tuple[Any, Any]]:
    """The pairs of entries, one from each half, that differ by far more than quadrature is out."""

    def values() -> list[Any]:
        with mp.workdps(_DIGITS):
            return [value_at(formula, point) for formula in formulas]

    found = attempt(values) or []
    for mine, theirs in zip(found, found[len(found) // 2 :], strict=False):
        if abs(mine - theirs) > _APART * (1 + abs(mine) + abs(theirs)):
            yield mine, theirs
