"""Formulas that must equal a target: identities, expansions and Taylor terms."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy.core.parameters import distribute

from mercer_checks.answers import WRONG_SIGN
from mercer_checks.checking import CannotTell, Mistake, check, from_the_test
from mercer_checks.maths import misconceptions as known
from mercer_checks.maths.algebra import named, reading, showing
from mercer_checks.maths.algebra.comparing import (
    Target,
    agrees,
    mismatch,
    refuted,
    values_of,
    weigh_rounding,
    without_noise,
)
from mercer_checks.maths.algebra.constants import differ_in_constants
from mercer_checks.maths.algebra.domains import Domain, Where, domain_of
from mercer_checks.maths.algebra.proving import confirmed, is_rounded, is_zero, rounded_constants
from mercer_checks.maths.algebra.searching import search
from mercer_checks.maths.parsing.arbitrary import Arbitrary
from mercer_checks.maths.parsing.arithmetic import Number, mp
from mercer_checks.maths.parsing.evaluation import Point, real, strictly_at, value_at
from mercer_checks.maths.parsing.trees import symbol_named
from mercer_checks.maths.topics import integrals, statements
from mercer_checks.readings import ask_worked_out
from mercer_checks.timing import attempt
from mercer_checks.verdict import Misconception, Verdict, failed, passed

_TAYLOR_TERMS = 12


@check()
def check_identity(
    answer: object,
    target: object,
    where: Where = "",
    *,
    name: str = "the answer",
    claim: str = "",
    mistakes: Sequence[Mistake] = (),
    worked_out: bool | None = None,
) -> Verdict:
    """The answer equals `target` for all values of the symbols, wherever the target is defined.

    The target is a formula, a vector or a matrix, as text or in sympy. If each symbol has a range of integers, it may
    be a Python function of them, such as a count by brute force. It may also be an equation, an inequality or a set.
    The answer may hold no derivative, integral or limit, unless `worked_out` is false. If it is true, nor may it hold
    a sum or a product.
    """
    ask_worked_out(worked_out)
    domain = domain_of(where)
    claim = claim or f"{name} equals {target if isinstance(target, str) else 'the target'}"
    columns = 0
    if not _is_function(target):
        answer = list(itertools.islice(answer, reading.MAX_ENTRIES + 1)) if isinstance(answer, Iterator) else answer
        answer = named.lined_up(answer, target, domain.names)
        for verdict_on in (integrals.verdict_on_antiderivative, statements.verdict_on):
            if (verdict := verdict_on(answer, target, domain, name, claim)) is not None:
                return verdict
    if _is_function(target):
        wanted, yours = None, [reading.expression(answer, domain.names)]
    else:
        with from_the_test("target"):
            table = reading.formulas(target, domain.names)
        wanted = list(table.flat)
        if table.ndim == 2 and 1 not in table.shape:
            columns = table.shape[1]
            yours = list(reading.matrix(answer, domain.names, (len(table), columns)))
        else:
            yours = reading.vector(answer, domain.names, table.size)
        yours = [without_noise(mine, theirs, wanted) for mine, theirs in zip(yours, wanted, strict=True)]
        if (verdict := integrals.verdict_on_functionals(answer, yours, wanted, domain, claim)) is not None:
            return verdict
    values = _target(target, domain)
    found, points = mismatch(yours, values, domain, wanted or (), holes=True)
    if found is None and wanted is None:
        return passed(claim, "tested", f"It holds at all {points} points tried.")
    if found is None:
        pairs = zip(yours, wanted or (), strict=True)
        return confirmed(claim, [mine - theirs for mine, theirs in pairs], yours, points)
    if wanted and len(wanted) == 1 and differ_in_constants(yours[0], wanted[0], found.point, domain):
        raise CannotTell("It differs from the target by a constant. It is right if C stands for any constant.")
    weigh_rounding(yours[found.entry], found)
    misconception, cause = _diagnose(yours, values, domain, mistakes)
    if not misconception and wanted and all(map(is_rounded, yours, wanted)):
        misconception, cause = known.ROUNDED_CONSTANT, "The rounding is all that is wrong."
    rows = [yours[start : start + columns] for start in range(0, len(yours), columns)] if columns else yours
    read = showing.as_read(answer, rows if len(yours) > 1 else yours[0])
    index = list(divmod(found.entry, columns)) if columns else [found.entry]
    label = name if len(yours) == 1 else f"entry {index} of {name}"
    used = domain if wanted is None else domain.only(sp.Tuple(*yours, *wanted).free_symbols)
    return refuted(claim, found, used, (label, "it should be"), misconception, cause, read)


@check()
def check_real(answer: object, where: Where, *, name: str = "the answer") -> Verdict:
    """The answer is a formula with a finite real value for all values of the symbols."""
    domain, claim = domain_of(where), f"{name} is real everywhere"
    yours = reading.expression(answer, domain.names)

    def fault(point: Point) -> str | None:
        value, at = strictly_at(yours, point), showing.assignments(point, domain.symbols)
        return f"At {at} it is {showing.number(value)}." if real(value) is None else None

    if detail := search(domain, [yours], fault)[0]:
        return failed(claim, detail, known.NOT_REAL)
    return passed(claim, "proved" if yours.is_real else "tested")


@check()
def check_expansion(answer: object, target: object, where: Where, *, name: str = "the answer") -> Verdict:
    """The answer equals the polynomial `target`, and is a sum of products with no bracket left to multiply out."""
    domain = domain_of(where)
    with from_the_test("target"):
        wanted = reading.expression(target, domain.names)
    claim = f"{name} is {target} written out term by term"
    yours = reading.expression(answer, domain.names)
    found, points = mismatch([yours], _target(wanted, domain), domain, [wanted])
    if found:
        misconception, cause = attempt(lambda: _missing_cross_terms(yours, wanted, domain)) or (None, "")
        read = showing.as_read(answer, yours)
        return refuted(claim, found, domain, (name, str(target)), misconception, cause, read)
    written = yours
    if isinstance(answer, str):
        with distribute(False):  # or sympy would open 2(a + b) for the student
            written = reading.expression(answer, domain.names)
    for term in sp.Add.make_args(written):
        if any(inner.free_symbols for inner in term.atoms(sp.Add)) or term.has(sp.Sum, sp.Product):
            detail = f"It has the right value, but {showing.formula(term)} is not multiplied out."
            return failed(claim, detail, known.NOT_EXPANDED)
    return confirmed(claim, [yours - wanted], [yours], points)


@check()
def check_taylor_term(
    answer: object, function: object, variable: str, where: Where = "", *, name: str = "the answer"
) -> Verdict:
    """The answer, a formula in n, is the term of degree n in the Taylor series of `function` about 0."""
    n, about = sp.Symbol("n", integer=True, nonnegative=True), symbol_named(str(variable), {})
    others = domain_of(where).adding([about])
    domain = replace(others, symbols=(n, *others.symbols)).fixing([n], *map(Fraction, range(_TAYLOR_TERMS)))
    with from_the_test("function"):
        derivative = reading.expression(function, others.names)
    terms = []
    for order in range(_TAYLOR_TERMS):
        terms.append(derivative.subs(about, 0) * about**order / sp.factorial(order))
        derivative = derivative.diff(about)

    def term(point: Point) -> list[Number]:
        value = value_at(terms[int(point[n])], point)
        return [value if mp.isfinite(value) else mp.nan]

    claim = f"{name} is the term of degree n in the series of {function}"
    yours = reading.expression(answer, domain.names)
    found, points = mismatch([yours], term, domain)
    if found is None:
        return passed(claim, "tested", f"It holds at {points} points, with n up to {_TAYLOR_TERMS - 1}.")
    causes = [
        (known.SIGN_LOST, yours * (-1) ** n),
        (known.SIGN_LOST, -yours * (-1) ** n),
        (known.FACTORIAL_MISSING, yours / sp.factorial(n)),
        (known.POWER_MISSING, yours * about**n),
    ]
    cause = next((cause for cause, mended in causes if agrees([mended], term, domain)), None)
    return refuted(claim, found, domain, (name, "it should be"), cause, showing.as_read(answer, yours))


def _is_function(target: object) -> bool:
    return callable(target) and not isinstance(target, sp.Basic)


def _target(target: Any, domain: Domain) -> Target:
    if _is_function(target):
        if set(domain.symbols) - set(domain.listed):
            raise ValueError("a target that is a function needs a range of integers for each symbol")
        return lambda point: [mp.convert(target(*(int(point[symbol]) for symbol in domain.symbols)))]
    with from_the_test("target"):
        return values_of(list(reading.formulas(target, domain.names).flat))


def _diagnose(
    yours: list[sp.Expr], target: Target, domain: Domain, mistakes: Sequence[Mistake]
) -> tuple[Misconception | None, str]:
    for mistake in mistakes:
        if agrees(yours, _target(mistake.computes, domain), domain):
            return mistake.misconception, ""
    if cause := rounded_constants(yours, lambda exact: agrees(exact, target, domain)):
        return known.ROUNDED_CONSTANT, cause
    if agrees([-formula for formula in yours], target, domain):
        return WRONG_SIGN, ""
    used = set().union(*(formula.free_symbols for formula in yours))
    for symbol in sorted((s for s in set(domain.symbols) - used if not isinstance(s, Arbitrary)), key=str):
        fits = [value for value in domain.simple(symbol)[:4] if agrees(yours, target, domain.fixing([symbol], value))]
        if 0 < len(fits) < 4:  # what fits them all is no special case, and may only be near, as 1 is to tanh(501)
            return known.SPECIAL_CASE, f"Your formula has no {symbol} in it. It is right when {symbol} = {fits[0]}."
    signed = [symbol > 0 for symbol in used if symbol.is_real and symbol.is_positive is None and not symbol.is_integer]
    if signed and agrees(yours, target, replace(domain, conditions=(*domain.conditions, *signed))):
        return None, "It is right where its symbols are positive, but here they need not be."
    return None, ""


def _missing_cross_terms(yours: sp.Expr, wanted: sp.Expr, domain: Domain) -> tuple[Misconception | None, str]:
    mine, theirs = (sp.Poly(formula, *domain.symbols).as_dict() for formula in (yours, wanted))
    wrong = sorted(
        powers for powers in {*mine, *theirs} if not is_zero(sp.S(mine.get(powers, 0) - theirs.get(powers, 0)))
    )
    term = sp.Mul(*(symbol**power for symbol, power in zip(domain.symbols, wrong[0], strict=True)))
    if not any(powers in mine for powers in wrong):
        missing = "one term is" if len(wrong) == 1 else f"{len(wrong)} terms are"
        return known.TERMS_MISSING, f"Every term that you have is right, but {missing} missing."
    halved = all(2 * mine.get(powers, 0) == theirs.get(powers) for powers in wrong)
    return known.CROSS_TERMS_ONCE if halved else None, f"Look again at the coefficient of {term}."
