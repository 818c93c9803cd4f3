"""Wrong turns in the bundled course's exercises, each with what it computes. None of them is a solution."""

import itertools
import math
from typing import Any

import numpy as np

from mercer_checks.checking import Mistake
from mercer_checks.maths import misconceptions as known
from mercer_checks.verdict import Misconception


def _monomials(variables: int, degree: int) -> list[tuple[int, ...]]:
    return list(itertools.combinations_with_replacement(range(variables), degree))


def _unweighted(X: Any, Z: Any, degree: int, *_: float) -> Any:
    chosen = (list(factors) for order in range(degree + 1) for factors in _monomials(X.shape[1], order))
    return sum(np.outer(X[:, factors].prod(axis=1), Z[:, factors].prod(axis=1)) for factors in chosen)


def _partial_exp(u: Any, order: int) -> Any:
    return sum(u**k / float(math.factorial(k)) for k in range(order + 1))


def _renormalised(x: Any, z: Any, gamma: float, order: int) -> Any:
    lengths = (np.sqrt(_partial_exp(2 * gamma * points**2, order)) for points in (x, z))
    return _partial_exp(2 * gamma * np.outer(x, z), order) / np.outer(*lengths)


_ORDERED = Misconception("ordered-products", "Counted x1·x2 and x2·x1 apart", "x1·x2 and x2·x1 are one monomial.")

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
            "Multiply out (a₁a₁′ + a₂a₂′)(b₁b₁′ + b₂b₂′). How many terms are there?",
        ),
        lambda A, B, C, D: (A * B) @ (C * D).T,
    ),
    Mistake(
        Misconception("sum-for-product", "Built the sum, not the product", "Side by side, features give k₁ + k₂."),
        lambda A, B, C, D: A @ C.T + B @ D.T,
    ),
)

RBF_FEATURES = (
    Mistake(known.OUTER_FACTOR_MISSING, lambda x, z, gamma, order: _partial_exp(2 * gamma * np.outer(x, z), order)),
    Mistake(
        Misconception("renormalised", "Scaled each row to length 1", "A series that is cut short has k(x, x) below 1."),
        _renormalised,
    ),
)
