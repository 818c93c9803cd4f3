"""Comparing formulas with a target at many points, and showing where they differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy as sp

from mercer_checks.maths.algebra import showing
from mercer_checks.maths.algebra.domains import Domain, search
from mercer_checks.maths.parsing.evaluation import Number, Point, mp, noise_in, tolerance, value_at
from mercer_checks.timing import attempt
from mercer_checks.verdict import Misconception, Verdict, failed

Target = Callable[[Point], list[Number]]


@dataclass(frozen=True)
class Mismatch:
    point: Point
    entry: int
    yours: Number
    wanted: Number


def mismatch(
    yours: Sequence[sp.Expr], target: Target, domain: Domain, also: Sequence[sp.Expr] = ()
) -> tuple[Mismatch | None, int]:
    """The simplest point where the formulas differ from the target. `also` lends its landmarks to the search."""
    allowed = tolerance([*yours, *also])

    def fault(point: Point) -> Mismatch | None:
        for entry, (formula, wanted) in enumerate(zip(yours, target(point), strict=True)):
            if not mp.isfinite(wanted):
                continue
            terms = [value_at(term, point) for term in sp.Add.make_args(formula)]
            value = mp.fsum(terms)
            error, size = abs(value - wanted), mp.fsum([wanted, *terms], absolute=True)
            if not mp.isfinite(value) or (error > allowed * size and error > noise_in([formula], point)):
                return Mismatch(point, entry, value, wanted)
        return None

    return search(domain, [*yours, *also], fault)


def agrees(yours: Sequence[sp.Expr], target: Target, domain: Domain) -> bool:
    return bool(attempt(lambda: mismatch(yours, target, domain)[0] is None))


def values_of(formulas: Sequence[sp.Expr]) -> Target:
    return lambda point: [value_at(formula, point) for formula in formulas]


def refuted(
    claim: str,
    found: Mismatch,
    domain: Domain,
    labels: tuple[str, str],
    misconception: Misconception | None,
    *notes: str,
) -> Verdict:
    """The verdict that shows a mismatch: the point, both values, and any notes."""
    yours, wanted = showing.apart(found.yours, found.wanted)
    at = showing.assignments(found.point, domain.symbols)
    detail = showing.paragraphs(at and f"At {at}:", showing.equations((labels[0], yours), (labels[1], wanted)), *notes)
    values = rf"\text{{yours}} = {showing.latex_number(yours)} \ne {showing.latex_number(wanted)}"
    latex = [line for line in (showing.latex_assignments(found.point, domain.symbols), values) if line]
    return failed(claim, detail, misconception, latex=latex)
