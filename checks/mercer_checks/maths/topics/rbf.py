"""The RBF kernel on the line: its factors, its series and its limits. No test that calls these shows an answer."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import sympy as sp

from mercer_checks.checking import CALLING_SECONDS, Mistake, check, verdict_of
from mercer_checks.maths import misconceptions as known
from mercer_checks.maths.algebra import reading, showing
from mercer_checks.maths.algebra.comparing import agrees, mismatch, refuted, values_of
from mercer_checks.maths.algebra.domains import Where
from mercer_checks.maths.algebra.proving import confirmed
from mercer_checks.maths.topics.feature_functions import check_feature_function
from mercer_checks.maths.topics.feature_maps import check_series_feature, read_kernel
from mercer_checks.maths.topics.functions import Arguments
from mercer_checks.timing import attempt
from mercer_checks.verdict import Misconception, Verdict, failed, passed

OUTER_WRONG = Misconception(
    "outer-factor", "Got the outer factor wrong", "Expand the square. Which part of the exponent has x alone in it?"
)
MIDDLE_WRONG = Misconception(
    "middle-factor", "Got the middle factor wrong", "Expand the square. What is left once the x² and z² are taken out?"
)
CROSS_TERM_SIGN = Misconception(
    "cross-term-sign", "Gave the cross term the wrong sign", "The cross term of the square meets a second minus sign."
)
REPEAT_OVERLOOKED = Misconception(
    "repeat-overlooked", "Overlooked a repeated point", "What is the kernel of a point with its own copy?"
)
LIMITS_SWAPPED = Misconception(
    "limits-swapped", "Gave the limit at the other end", "Does a large γ make the bump wide, or narrow?"
)


@check()
def check_three_factors(outer: object, middle: object, kernel: object, where: Where = "") -> Verdict:
    """`outer` is f(x) and `middle` is g(t), with f(x) g(xz) f(z) = `kernel` on the line."""
    space, wanted = read_kernel(kernel, 1, where)
    (x,), (z,), t = space.x, space.z, sp.Symbol("t", real=True)
    f, g = reading.expression(outer, space.one_point), reading.expression(middle, space.parameters.names | {"t": t})

    def product(factor: sp.Expr) -> sp.Expr:
        return f * factor.xreplace({t: x * z}) * space.at_z(f)

    def same(one: sp.Expr, other: sp.Expr) -> bool:
        return bool(attempt(lambda: agrees([one], values_of([other]), space.domain)))

    claim, yours = f"f(x) g(xz) f(z) = {kernel}", product(g)
    found, points = mismatch([yours], values_of([wanted]), space.domain, [wanted])
    if found is None:
        return confirmed(claim, [yours - wanted], [yours], points)
    # Along z = 0 the middle factor is constant, so the kernel's shape there is the outer factor's.
    at_origin = {x: sp.S.Zero, z: sp.S.Zero}
    if not same(f / f.xreplace(at_origin), wanted.xreplace({z: sp.S.Zero}) / wanted.xreplace(at_origin)):
        cause, note = OUTER_WRONG, "Put z = 0, where g(xz) is constant: your f does not vary with x as the kernel does."
    else:
        mended = ((CROSS_TERM_SIGN, -t), (known.FACTOR_OF_TWO, 2 * t))
        cause = next((cause for cause, u in mended if same(product(g.xreplace({t: u})), wanted)), MIDDLE_WRONG)
        note = "Your f will do, so look again at g."
    return refuted(claim, found, space.domain, ("f(x) g(xz) f(z)", "the kernel"), cause, note)


@check()
def check_rbf_feature(answer: object, *, about: int = 0, name: str = "phi_n") -> Verdict:
    """The answer, in x, gamma and n, is the feature of degree n of exp(−γ(x − z)²), expanded about x = z = `about`."""
    claim = f"{name}(x) {name}(z) is the term of degree n of the kernel's series about {about}"
    term, where = "exp(−γx²) (2γxz)ⁿ/n! exp(−γz²)", {"gamma": "positive"}
    return verdict_of(check_series_feature, answer, term, where, about=about, name=name, claim=claim)


@check(CALLING_SECONDS)
def check_rbf_features(
    function: object, cases: Iterable[Arguments], *, name: str = "the function", mistakes: Sequence[Mistake] = ()
) -> Verdict:
    """`function(x, gamma, order)` gives `order` + 1 features for that series about 0, cut after `order`."""
    return verdict_of(
        check_feature_function, function, _cut_series, cases, width=lambda _, order: order + 1,
        name=name, claim=f"{name} reproduces the cut series", mistakes=mistakes,
        hint="Compare column n with the feature of degree n. What must column 0 be, and what turns it into column 1?",
    )  # fmt: skip


@check()
def check_rbf_limit(answer: object, points: Sequence[float], gamma: float, *, name: str = "the answer") -> Verdict:
    """The answer is the limit of the points' RBF Gram matrix as γ tends to `gamma`, which is 0 or infinity."""
    if gamma not in (0, math.inf):
        raise ValueError("gamma must be 0 or infinity")
    claim = f"{name} is the limit as γ → {'∞' if gamma else 0}"
    rows = reading.matrix(answer, {}, (len(points),) * 2).tolist()
    yours = np.array([[float(reading.real_number(entry)) for entry in row] for row in rows])
    wide, narrow = np.ones_like(yours), np.equal.outer(points, points).astype(float)
    wanted, opposite = (narrow, wide) if gamma else (wide, narrow)
    for (i, x), (j, z) in itertools.product(enumerate(points), repeat=2):
        if abs(yours[i, j] - wanted[i, j]) > 1e-13:
            shown = showing.apart(yours[i, j], wanted[i, j])[0]
            detail = (
                f"Counting from 0, entry [{i}, {j}] of {name} is {shown}. It belongs to x = {x} and z = {z},\n"
                f"where the kernel is exp(−γ·{(x - z) ** 2}), which has another limit."
            )
            if np.array_equal(yours, opposite) or (not gamma and np.array_equal(yours, np.eye(len(points)))):
                return failed(claim, detail, LIMITS_SWAPPED)
            if np.array_equal(yours, np.eye(len(points))):
                return failed(claim, detail, REPEAT_OVERLOOKED)
            return failed(claim, detail, hint="Take the limit of each entry on its own: where does its exponent go?")
    return passed(claim, "proved")


def _cut_series(x: Any, z: Any, gamma: float, order: int) -> Any:
    middle = sum((2 * gamma * np.outer(x, z)) ** k / float(math.factorial(k)) for k in range(order + 1))
    return np.exp(-gamma * x[:, None] ** 2) * middle * np.exp(-gamma * z**2)
