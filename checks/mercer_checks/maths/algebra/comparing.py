"""Comparing formulas with a target at many points, and showing where they differ."""

import contextlib
import itertools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from mercer_checks.checking import CannotTell
from mercer_checks.maths.algebra import showing
from mercer_checks.maths.algebra.domains import Domain, to_point
from mercer_checks.maths.algebra.searching import NothingCompared, Undefined, generic_samples, samples, search
from mercer_checks.maths.parsing.arithmetic import Number, TooCostly, mp
from mercer_checks.maths.parsing.evaluation import Point, real_at, refined, rounding, steps_at, tolerance, value_at
from mercer_checks.maths.parsing.provisos import Provided, is_a_real_power, partial_steps, simplified
from mercer_checks.readings import guess
from mercer_checks.timing import attempt
from mercer_checks.verdict import Misconception, Verdict, failed

Target = Callable[[Point], list[Number]]

_CLOSE_LOOKS, _SIDES = 4, 8
_CANCELLED = 1e-9  # how far out floats may be after a subtraction, as in 1 - (1 - 1e-6)**10


@dataclass(frozen=True)
class Formulas:
    """A target that can be worked out again with more digits."""

    formulas: Sequence[sp.Expr]

    def __call__(self, point: Point) -> list[Number]:
        return [value_at(formula, point) for formula in self.formulas]


@dataclass(frozen=True)
class Mismatch:
    point: Point
    entry: int
    yours: Number
    wanted: Number
    gap: Number = None  # given where the two agree in all the digits that a message can show


def mismatch(
    yours: Sequence[sp.Expr], target: Target, domain: Domain, also: Sequence[sp.Expr] = (), *, holes: bool = False
) -> tuple[Mismatch | None, int]:
    """The simplest point where the formulas differ from the target, and the number at which they were compared.

    A target without i counts where it is real. `also` lends its landmarks to the search. With `holes`, a formula
    may lack a value at a point if it is right all around it.
    """
    written = target.formulas if isinstance(target, Formulas) else ()
    expressions = [*yours, *(also or written)]
    is_real = all(symbol.is_real for symbol in domain.symbols)
    holes = holes and bool(written) and not any(each.has(sp.Piecewise) for each in expressions)  # cases are meant
    comparison = _Comparison(yours, target, tolerance(expressions), domain if holes else None)
    comparison.real_only = [is_real and not _is_complex(each) for each in written] or comparison.real_only
    try:
        found, points = search(domain, expressions, comparison.fault)
        unseen = [] if found else [entry for entry in range(len(yours)) if entry not in comparison.compared]
    except NothingCompared:
        found, points, unseen = None, 0, list(range(len(yours)))
    if unseen:  # a target that is never real, such as √(-1 - x²), is meant to be complex
        for entry in unseen:
            comparison.real_only[entry] = False
        found, points = search(domain, expressions, comparison.fault)
        if not found and len(comparison.compared) < len(yours):
            raise NothingCompared("Part of the target has no value at any of the points tried.")
    if found is None and not rounding(expressions):
        found = _tiny_gap(yours, target, domain, comparison)
    for entry in (entry for entry, real_only in enumerate(comparison.real_only) if real_only and found is None):
        _weigh_detours(yours[entry], written[entry], domain)
        _weigh_gaps(yours[entry], written[entry], domain)
    return found, points


def _is_degenerate(formula: sp.Expr, point: Point) -> bool:
    """Nobody who writes a^b, for a real b, means a = 0."""
    powers = [power for power in formula.atoms(sp.Pow) if is_a_real_power(power)]
    return any(not value_at(power.base, point) or not mp.isfinite(value_at(power.exp, point)) for power in powers)


def _writes_infinity(formula: sp.Expr) -> bool:
    return bool(formula.has(sp.oo, -sp.oo) and not formula.has(sp.Sum, sp.Product, sp.Integral))


def _is_complex(formula: sp.Expr) -> bool:
    return any(part.is_number and part.is_extended_real is False for part in sp.preorder_traversal(formula))


class _Comparison:
    def __init__(self, yours: Sequence[sp.Expr], target: Target, allowed: Number, with_holes: Domain | None) -> None:
        self.yours, self.target, self.allowed, self.with_holes = yours, target, allowed, with_holes
        self.real_only = [False] * len(yours)
        self.compared: set[int] = set()

    def wanted(self, point: Point) -> list[Number | None]:
        """Each entry of the target, or None where it has no value. A real one must be real at every step."""
        if not isinstance(self.target, Formulas):
            return [None if mp.isnan(value) else value for value in self.target(point)]
        values = []
        for formula, real_only in zip(self.target.formulas, self.real_only, strict=True):
            try:
                value, finite, stayed_real = steps_at(formula, point)
            except TooCostly:
                if not (formula.has(sp.Sum) and formula.has(sp.oo)):
                    raise
                value, finite, stayed_real = mp.nan, False, True  # a series counts where it is seen to converge
            defined = (finite and mp.isfinite(value)) or (_writes_infinity(formula) and not mp.isnan(value))
            values.append(value if defined and (stayed_real or not real_only) else None)
        return values

    def fault(self, point: Point) -> Mismatch | None:
        compared = set()
        for entry, wanted in enumerate(self.wanted(point)):
            try:
                found = self.at_entry(entry, wanted, point)
            except Undefined:
                continue
            if not found:
                compared.add(entry)
            elif not (
                mp.isnan(found.yours) and (_is_degenerate(self.yours[entry], point) or self.is_a_hole(entry, point))
            ):
                return found
        self.compared |= compared
        if self.yours and not compared:
            raise Undefined
        return None

    def is_a_hole(self, entry: int, point: Point) -> bool:
        """Whether the formula is right on every side of the point, as (x² - 1)/(x - 1) is of x = 1."""
        if (domain := self.with_holes) is None:
            return False
        rng, free = random.Random(0), [symbol for symbol in point if symbol not in domain.listed]
        for moving in ([symbol for symbol in free if not symbol.is_integer], free):
            faults = []
            for _ in range(_SIDES if moving else 0):
                near = {**point, **{symbol: point[symbol] + rng.uniform(-1e-8, 1e-8) for symbol in moving}}
                with contextlib.suppress(Undefined):
                    if domain.surrounds(near):
                        faults.append(self.at_entry(entry, self.wanted(near)[entry], near))
            if faults and not any(faults):
                return True
        return False

    def at_entry(self, entry: int, wanted: Number | None, point: Point) -> Mismatch | None:
        if wanted is None:
            raise Undefined
        formula = self.yours[entry]
        terms = [value_at(term, point) for term in sp.Add.make_args(formula)]
        value, allowed = mp.fsum(terms), self.allowed * mp.fsum([wanted, *terms], absolute=True)
        if not mp.isfinite(value) and not _writes_infinity(formula):
            value = mp.nan  # a pole is not ∞
        if mp.isinf(wanted):
            return None if value == wanted else Mismatch(point, entry, value, wanted)
        if mp.isfinite(value) and abs(value - wanted) <= allowed:
            return None
        # Either side may have lost its digits, as 1 - tanh(1000) does.
        mine, my_error = refined(formula, point)
        theirs, their_error = wanted, 0
        if isinstance(self.target, Formulas):
            theirs, their_error = refined(self.target.formulas[entry], point)
        if (
            not mp.isfinite(value)
            and not mp.isfinite(mine)
            and not my_error
            and their_error <= 1e-10 * (abs(theirs) or 1)
        ):
            return Mismatch(point, entry, value, theirs)
        if abs(mine - theirs) > my_error + their_error + self.allowed * (abs(mine) + abs(theirs)):
            shown = (
                fine if error < abs(fine) else mp.zero for fine, error in ((mine, my_error), (theirs, their_error))
            )
            return Mismatch(point, entry, *shown)
        raise Undefined


def _tiny_gap(yours: Sequence[sp.Expr], target: Target, domain: Domain, comparison: _Comparison) -> Mismatch | None:
    """A difference too small to show in 30 digits, as between 2^128 and 2^128 - 1."""
    if isinstance(target, Formulas):
        differences = [mine - theirs for mine, theirs in zip(yours, target.formulas, strict=True)]
        if all(each == 0 for each in differences):
            return None
    looks = samples(domain, [])
    if isinstance(target, Formulas):  # one of them is not whole, or sin(πx) would hide at all of them
        looks = itertools.chain(itertools.islice(looks, _CLOSE_LOOKS - 1), itertools.islice(generic_samples(domain), 1))
    for point in map(to_point, looks):
        try:
            for entry, wanted in enumerate(comparison.wanted(point)):
                if wanted is None or not mp.isfinite(wanted):
                    continue
                if isinstance(target, Formulas):
                    difference = differences[entry]
                elif abs(wanted) > 1e25 and mp.isint(wanted) and set(point) <= set(domain.listed):
                    difference = yours[entry] - int(wanted)
                else:
                    continue
                gap, error = refined(difference, point)
                # A wide gap would have been seen before, so it comes of a jump that the shaking tripped.
                size = mp.fsum([wanted, *(value_at(term, point) for term in sp.Add.make_args(yours[entry]))], True)
                if error < abs(gap) < 1e-20 * size:
                    return Mismatch(point, entry, wanted + gap, wanted, gap)
        except TooCostly:
            continue
    return None


def without_noise(yours: sp.Expr, wanted: sp.Expr, beside: Sequence[sp.Basic]) -> sp.Expr:
    """0, if that is wanted and this is what floats leave of it, as of cos(π/2). `beside` is the whole target."""
    _weigh_long_integer(yours, wanted)
    if not (wanted == 0 and rounding([yours]) and yours.is_number):
        return yours
    sizes = (abs(value_at(each, {})) for each in beside if isinstance(each, sp.Expr) and each.is_number)
    largest = max(filter(mp.isfinite, sizes), default=0)
    if not abs(value_at(yours, {})) <= tolerance([yours]) * (largest or 1):
        return yours
    if not largest:
        raise CannotTell(f"{float(abs(yours)):.3g} may be a rounding error or a small number. Give the exact value.")
    return wanted


def _weigh_long_integer(yours: sp.Expr, wanted: sp.Expr) -> None:
    """2.0**64 is within a float's error of 2⁶⁴ - 1. But 6.02 · 10²³ is a measurement, whose zeros do not count."""
    if yours.is_Float and isinstance(wanted, sp.Integer) and 1e12 < abs(wanted) < 1e300:
        is_near = 0.5 <= abs(sp.Rational(yours) - wanted) <= 2 * float(tolerance([yours])) * abs(wanted)
        if is_near and len(str(abs(wanted)).rstrip("0")) > 12:
            raise CannotTell("A float agrees in its first digits, but not in all. Give the integer exactly.")


def _weigh_detours(yours: sp.Expr, wanted: sp.Expr, domain: Domain) -> None:
    """For a negative x, (√x)² is x only by way of complex numbers, which need not be allowed. So is e^(ln x)."""
    own = partial_steps(yours) - partial_steps(wanted)
    risky = any(not (step.is_Pow and step.exp == -1) and not step.is_real for step in own)
    if not (risky or (yours.has(sp.Piecewise) and yours.has(Provided))) or _is_complex(yours):
        return
    powers = yours.atoms(sp.Pow) | wanted.atoms(sp.Pow)
    bases = [power.base for power in powers if is_a_real_power(power) and not power.has(sp.Dummy)]

    def detour(point: Point) -> Point | None:
        _, finite, stayed_real = steps_at(yours, point)
        if stayed_real or not finite or any(value_at(base, point).real < 0 for base in bases):
            return None
        return point if all(steps_at(wanted, point)[1:]) else None

    if point := search(domain, [yours, wanted], detour)[0]:
        steps = [step for step in own if real_at(step, point) is None]
        step = showing.formula(min(steps, key=sp.count_ops)) if steps else "one of its steps"
        raise CannotTell(
            f"At {showing.assignments(point, domain.symbols)}, {step} is not a real number. "
            "Among the reals the answer has no value there, though by way of complex numbers it is right."
        )


def _weigh_gaps(yours: sp.Expr, wanted: sp.Expr, domain: Domain) -> None:
    """(-1)^x is real only where x is whole. That cos(πx) agrees with it there says nothing of the x between."""
    powers = [power for power in wanted.atoms(sp.Pow) if is_a_real_power(power) and power.base.is_negative]
    if not powers or yours == wanted:
        return
    as_complex = _Comparison([yours], values_of([wanted]), tolerance([yours, wanted]), domain)
    if found := search(domain, [yours, wanted], as_complex.fault)[0]:
        power = min(powers, key=sp.default_sort_key)
        raise CannotTell(
            f"It is right where {showing.formula(power.exp)} is an integer, but the exercise does not say that it is "
            f"one, and at {showing.assignments(found.point, domain.symbols)} the two differ."
        )


def without_provisos(value: Any, domain: Domain) -> Any:
    """A formula or a matrix as plain sympy, for a test's own use, unless that would widen its real domain."""
    for formula in value.atoms(Provided):
        _weigh_detours(formula, simplified(formula), domain.only(formula.free_symbols))
    return simplified(value)


def weigh_rounding(yours: sp.Expr, found: Mismatch) -> None:
    """A float that misses narrowly may have been worked out by the right formula."""
    if rounding([yours]) and abs(found.yours - found.wanted) < _CANCELLED * abs(found.wanted):
        guess("Its floats were taken to be right to 13 digits, though their arithmetic may have lost some.")


def agrees(yours: Sequence[sp.Expr], target: Target, domain: Domain) -> bool:
    return bool(attempt(lambda: mismatch(yours, target, domain)[0] is None))


def values_of(formulas: Sequence[sp.Expr]) -> Target:
    return Formulas(formulas)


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
    if found.gap is not None:
        notes = (f"They differ by {showing.number(abs(found.gap))}.", *notes)
    detail = showing.paragraphs(at and f"At {at}:", showing.equations((labels[0], yours), (labels[1], wanted)), *notes)
    values = rf"\text{{yours}} = {showing.latex_number(yours)} \ne {showing.latex_number(wanted)}"
    latex = [line for line in (showing.latex_assignments(found.point, domain.symbols), values) if line]
    return failed(claim, detail, misconception, latex=latex)
