"""What sympy adds once the search for a counterexample is over: a proof, or the cause of a near miss."""

from collections.abc import Callable, Iterator, Sequence

import sympy as sp

from mercer_checks.maths.parsing.evaluation import rounding
from mercer_checks.timing import attempt
from mercer_checks.verdict import Verdict, passed

_NEAR = 0.011  # 1.4 for √2


def is_zero(difference: sp.Expr) -> bool:
    """Whether sympy proves it in a moment. The cheap ways come first."""
    return not difference.has(sp.Float) and bool(attempt(lambda: any(form == 0 for form in _forms(difference))))


def confirmed(claim: str, differences: Sequence[sp.Expr], answer: Sequence[sp.Expr], points: int) -> Verdict:
    """The verdict on an identity with no counterexample."""
    if rounding(answer):
        return passed(claim, "tested", f"It holds to machine precision at {points} points.")
    if all(map(is_zero, differences)):
        return passed(claim, "proved")
    return passed(claim, "tested", f"It holds to 30 digits at {points} points.")


def rounded_constants(answer: Sequence[sp.Expr], is_right: Callable[[list[sp.Expr]], bool]) -> str:
    """A sentence naming the rounded constants, if the answer becomes right once they are made exact."""
    numbers = {number for formula in answer for number in formula.atoms(sp.Rational, sp.Float)}
    exact = {number: meant for number in numbers if (meant := _meant(number)) is not None}
    if not exact or not attempt(lambda: is_right([formula.xreplace(exact) for formula in answer])):
        return ""
    shown = sorted({f"{abs(float(number)):.15g}" for number in exact})
    return f"The rounding in {' and '.join(shown)} is all that is wrong."


def is_rounded(yours: sp.Expr, wanted: sp.Expr) -> bool:
    """Whether it is the wanted number, or a decimal that is that number rounded or cut short."""
    if yours == wanted or not (yours.is_Rational and wanted.is_number and wanted.is_real):
        return bool(yours == wanted)
    unit = next((unit for places in range(1, 16) if (yours / (unit := sp.S(10) ** -places)).is_Integer), 0)
    lost = (wanted - yours).evalf(30) * sp.sign(yours)
    return bool(not yours.is_Integer and -unit / 2 <= lost < unit and abs(lost) < 2 * _NEAR * abs(yours))


def _meant(number: sp.Expr) -> sp.Expr | None:
    if (number.is_Rational and number.q <= 4) or not 1e-3 < abs(number) < 1e3:
        return None
    size = abs(float(number))
    roots = (sp.sqrt(sp.Rational(size**2).limit_denominator(limit)) for limit in (1, 2, 3, 4, 6, 9))
    near = [constant for constant in (*roots, sp.E, sp.pi) if abs(float(constant) - size) < _NEAR * size]
    near = [constant for constant in near if not constant.is_Integer]  # 1.001 is not 1 rounded
    return sp.sign(number) * min(near, key=lambda constant: abs(float(constant) - size)) if near else None


def _forms(difference: sp.Expr) -> Iterator[sp.Expr]:
    yield difference
    yield (expanded := sp.expand(difference))
    yield sp.powsimp(expanded)
    if expanded.has(sp.sin, sp.cos):
        yield sp.expand(sp.expand_trig(expanded))
    if difference.has(sp.binomial, sp.factorial, sp.gamma, sp.RisingFactorial, sp.FallingFactorial):
        yield sp.expand(difference.rewrite(sp.gamma))
    yield sp.simplify(difference.doit())
