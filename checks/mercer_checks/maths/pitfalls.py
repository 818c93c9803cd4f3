"""Wrong turns in the bundled course's exercises, each with what it computes. None lends a student a solution."""

import functools
import itertools
import math
from typing import Any

import numpy as np

from mercer_checks.checking import Mistake, inside_checks_only
from mercer_checks.maths import misconceptions as known
from mercer_checks.verdict import Misconception


def _monomials(variables: int, degree: int) -> list[tuple[int, ...]]:
    return list(itertools.combinations_with_replacement(range(variables), degree))


def _unweighted(X: Any, Z: Any, degree: int, *_: float) -> Any:
    chosen = (list(factors) for order in range(degree + 1) for factors in _monomials(X.shape[1], order))
    return sum(np.outer(X[:, factors].prod(axis=1), Z[:, factors].prod(axis=1)) for factors in chosen)


def _triangle(keeps: Any, A: Any, B: Any, C: Any, D: Any) -> Any:
    kept = keeps.outer(range(A.shape[1]), range(B.shape[1]))
    return np.einsum("ij,ni,nj,mi,mj->nm", kept, A, B, C, D)


def _partial_exp(u: Any, order: int) -> Any:
    return sum(u**k / float(math.factorial(k)) for k in range(order + 1))


def _renormalised(x: Any, z: Any, gamma: float, order: int) -> Any:
    lengths = (np.sqrt(_partial_exp(2 * gamma * points**2, order)) for points in (x, z))
    return _partial_exp(2 * gamma * np.outer(x, z), order) / np.outer(*lengths)


@inside_checks_only
def _circle(w: Any, b: float, *, centre: float = 1, power: float = 0.5, about_origin: bool = False) -> Any:
    c = -centre * w[:2] / (2 * w[2])
    return [*c, np.power((not about_origin) * c @ c - b / w[2], power)]


@inside_checks_only
def _order(mean: float, error: float, *, by_next_term: bool = False) -> int:
    terms = np.exp(-mean) * np.cumprod([1, *(mean / np.arange(1, 400))])
    left = terms[1:] if by_next_term else 1 - terms.cumsum()
    return int(np.argmax(left <= error))


_ORDERED = Misconception("ordered-products", "Counted x1·x2 and x2·x1 apart", "x1·x2 and x2·x1 are one monomial.")

CIRCLE = (
    Mistake(
        Misconception(
            "radius-squared", "Gave the squared radius", "The centre is right. What stands opposite (x − c)²?"
        ),
        lambda w, b: _circle(w, b, power=1),
    ),
    Mistake(
        Misconception("centre-sign", "Gave the centre the wrong sign", "Where is (x + 1)² equal to 0?"),
        lambda w, b: _circle(w, b, centre=-1),
    ),
    Mistake(
        Misconception("centre-not-halved", "Did not halve the linear terms", "Multiply out (x − c)², and compare."),
        lambda w, b: _circle(w, b, centre=2),
    ),
    Mistake(
        Misconception("centre-at-origin", "Assumed a centre at the origin", "What do w1 and w2 do to the circle?"),
        lambda w, b: _circle(w, b, centre=0),
    ),
    Mistake(
        Misconception(
            "square-not-balanced",
            "Left the completed squares out of the radius",
            "The centre is right. What you add to complete a square must be added on the other side too.",
        ),
        lambda w, b: _circle(w, b, about_origin=True),
    ),
    *(
        Mistake(Misconception("w3-ignored", "Assumed that w3 is 1", "Divide the whole equation by w3 first."), computes)
        for computes in (lambda w, b: _circle(np.append(w[:2], 1), b), lambda w, b: _circle(w, b * w[2]))
    ),
)

MONOMIAL_COUNT = (
    Mistake(
        Misconception("exact-degree", "Counted only degree exactly d", "Count the lower degrees too, down to 0."),
        lambda n, d: len(_monomials(n, d)),
    ),
    Mistake(
        Misconception("constant-missing", known.CONSTANT_MISSING.summary, "The constant 1 is a monomial too."),
        lambda n, d: sum(len(_monomials(n, order)) for order in range(1, d + 1)),
    ),
    Mistake(
        Misconception("each-exponent", "Bounded each exponent, not their sum", "The degree of x1²·x2² is 4."),
        "(d + 1)^n",
    ),
    *(Mistake(_ORDERED, formula) for formula in ("(n + 1)^d", "n^d", "sum(n^k, (k, 0, d))")),
)

POLYNOMIAL_FEATURES = (
    Mistake(known.WEIGHTS_MISSING, _unweighted),
    Mistake(
        Misconception("gamma-scales-coef0", "Multiplied coef0 by gamma", "gamma multiplies x·z, and nothing else."),
        lambda X, Z, degree, gamma, coef0: (gamma * (X @ Z.T + coef0)) ** degree,
    ),
    Mistake(known.CONSTANT_MISSING, lambda X, Z, degree, gamma, coef0: (gamma * X @ Z.T) ** degree),
    Mistake(known.WEIGHTS_NOT_ROOTED, lambda X, Z, degree, gamma, coef0: (gamma**2 * X @ Z.T + coef0**2) ** degree),
    Mistake(known.WEIGHTS_NOT_ROOTED, lambda X, Z, degree, gamma, coef0: (gamma**2 * X @ Z.T + coef0) ** degree),
    Mistake(known.WEIGHTS_NOT_ROOTED, lambda X, Z, degree, gamma, coef0: (gamma * X @ Z.T + coef0**2) ** degree),
)

SUM_FEATURES = (
    Mistake(known.FEATURES_MIXED, lambda A, B, C, D, a, b: (a * A + b * B) @ (a * C + b * D).T),
    Mistake(known.FEATURES_MIXED, lambda A, B, C, D, a, b: (A + B) @ (C + D).T),
    Mistake(known.FEATURES_MIXED, lambda A, B, C, D, a, b: (a**0.5 * A + b**0.5 * B) @ (a**0.5 * C + b**0.5 * D).T),
    Mistake(known.WEIGHTS_NOT_ROOTED, lambda A, B, C, D, a, b: a**2 * A @ C.T + b**2 * B @ D.T),
    Mistake(known.WEIGHTS_MISSING, lambda A, B, C, D, a, b: A @ C.T + B @ D.T),
)

PRODUCT_FEATURES = (
    Mistake(
        Misconception(
            "entrywise-product",
            "Multiplied matching features only",
            "Multiply out (α₁α₁′ + α₂α₂′)(β₁β₁′ + β₂β₂′), where ′ marks z. How many terms are there?",
        ),
        lambda A, B, C, D: (A * B) @ (C * D).T,
    ),
    Mistake(
        Misconception("sum-for-product", "Built the sum, not the product", "Side by side, features give k₁ + k₂."),
        lambda A, B, C, D: A @ C.T + B @ D.T,
    ),
    *(
        Mistake(
            Misconception("pairs-missing", "Took each pair of columns once", "αᵢβⱼ and αⱼβᵢ are different features."),
            functools.partial(_triangle, keeps),
        )
        for keeps in (np.less_equal, np.greater_equal)
    ),
    Mistake(
        Misconception("products-summed", "Added the products up", "Each product αᵢβⱼ needs a column of its own."),
        lambda A, B, C, D: np.outer(A.sum(axis=1) * B.sum(axis=1), C.sum(axis=1) * D.sum(axis=1)),
    ),
)

RBF_FEATURES = (
    Mistake(known.OUTER_FACTOR_MISSING, lambda x, z, gamma, order: _partial_exp(2 * gamma * np.outer(x, z), order)),
    Mistake(
        Misconception("renormalised", "Scaled each row to length 1", "A series that is cut short has k(x, x) below 1."),
        _renormalised,
    ),
)

_MEAN = Misconception(
    "poisson-mean", "Took another λ than 2γR²", "Your search is right for another λ. Check its formula."
)

RBF_ORDER = (
    Mistake(
        Misconception("terms-for-order", "Counted the terms, not the order", "Order 0 already keeps one term."),
        lambda gamma, radius, error: _order(2 * gamma * radius**2, error) + 1,
    ),
    Mistake(
        Misconception("last-to-fail", "Gave the last order that is not enough", "Which order did you last add?"),
        lambda gamma, radius, error: _order(2 * gamma * radius**2, error) - 1,
    ),
    Mistake(
        Misconception(
            "next-term-for-error",
            "Took the next term for the error",
            "The error is the sum of all the terms that are left out, not the first of them.",
        ),
        lambda gamma, radius, error: _order(2 * gamma * radius**2, error, by_next_term=True),
    ),
    Mistake(_MEAN, lambda gamma, radius, error: _order(gamma * radius**2, error)),
    Mistake(_MEAN, lambda gamma, radius, error: _order(2 * gamma * radius, error)),
)
