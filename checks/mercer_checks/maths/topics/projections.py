"""Centring, kernel PCA and Gaussian processes. Examples come from explicit features, which no answer is given."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mercer_checks.checking import CALLING_SECONDS, Mistake, Wrong, check, claiming, inside_checks_only
from mercer_checks.maths.algebra import reading, showing
from mercer_checks.maths.topics.results import (
    Array,
    close,
    named,
    pair,
    require_shareable,
    require_worked,
    result_of,
    shaped,
)
from mercer_checks.verdict import Misconception, Verdict, passed

_M = Misconception
OWN_MEAN = _M(
    "centred-on-new-rows",
    "Took a mean over the new rows",
    "The mean is that of the training points. A new row's result must not depend on the other new rows.",
)
ONE_SIDE = _M("one-side-centred", "Centred only one of the two points", "Multiplying out both brackets gives 4 terms.")
MEAN_SQUARED = _M(
    "mean-term-mishandled", "Lost or misplaced the term μ·μ", "What is the last of the four terms, and its sign?"
)
SMALLEST_FIRST = _M("smallest-first", "Put the components in the wrong order", "eigh lists the least eigenvalue first.")
AXES_NOT_UNIT = _M(
    "axes-not-unit",
    "Did not scale the axes to length 1 in feature space",
    "The squared length of Σ cᵢ φ(xᵢ) is not Σ cᵢ². Work it out for a unit eigenvector.",
)
AXES_NOT_ORTHOGONAL = _M(
    "axes-not-orthogonal",
    "Gave axes that are not orthogonal",
    "Eigenvectors are the columns of what eigh returns. Where eigenvalues tie, those of eig need not be orthogonal.",
)
NOISE_MISSING = _M("noise-missing", "Left the noise out of the observations", "What is the variance of one yᵢ?")
NOISE_POWER = _M("noise-power", "Squared the noise, or took its root", "The number given is the variance σ² already.")
NOISE_EVERYWHERE = _M(
    "noise-everywhere", "Added the noise to every entry", "Two observations share none of their noise."
)
NOISE_ADDED = _M("noise-in-prediction", "Gave the variance of a new observation", "f itself has no noise in it.")
DEVIATION = _M("deviation-for-variance", "Gave the standard deviation", "The exercise asks for the variance.")
REDUCTION = _M("reduction-mishandled", "Mishandled what the data explain", "Seeing data lowers the prior's variance.")
UNIT_PRIOR = _M("unit-prior", "Took k(x, x) to be 1", "That holds for the RBF kernel, but not for every kernel.")


@check(CALLING_SECONDS)
def check_centring(function: object, *, name: str = "the function") -> Verdict:
    """`function(K_new, K)` is K_new once the training points' mean has been taken from every feature vector."""
    rng = np.random.default_rng(0)
    cases = [(np.array([[5.0], [-1.0]]), np.array([[1.0], [2.0], [6.0]]))]
    sizes = ((4, 4, 3), (1, 5, 2), (7, 3, 9), (3, 1, 2), (12, 30, 5))
    cases += [(rng.normal(2, 1, (m, width)), rng.normal(1, 1, (n, width))) for m, n, width in sizes]
    refuted: set[tuple[str, int]] = set()
    with claiming(f"{name} gives the inner products of the centred features") as claim:
        for new, train in [*cases, (cases[1][1], cases[1][1])]:
            mean, theirs = train.mean(axis=0), new.mean(axis=0)
            wanted = (new - mean) @ (train - mean).T
            mistakes = [
                Mistake(OWN_MEAN, (new - theirs) @ (train - mean).T),
                Mistake(OWN_MEAN, wanted + (theirs - mean) @ mean),
                Mistake(OWN_MEAN, wanted + (mean - theirs) @ train.T),
                Mistake(ONE_SIDE, new @ (train - mean).T),
                Mistake(ONE_SIDE, (new - mean) @ train.T),
                Mistake(ONE_SIDE, (new - theirs) @ train.T),
                *(Mistake(MEAN_SQUARED, wanted - times * mean @ mean) for times in (1, 2)),
            ]
            with result_of(function, {"K_new": new @ train.T, "K": train @ train.T}, name) as value:
                _require(value, wanted, "result", mistakes, refuted)
        K = train @ train.T
        require_shareable(function, {"K_new": K, "K": K}, "K_new", "K", name)
    return passed(claim, "tested", f"It is right on all {len(cases) + 1} examples.")


@check(CALLING_SECONDS)
def check_principal_axes(function: object, *, name: str = "the function") -> Verdict:
    """Column j of `function(K, m)` weights centred points to a unit axis, with the j-th greatest variance along it.

    Any sign passes, and any basis where variances tie, also across the cut at m.
    """
    rng = np.random.default_rng(0)
    cases = [(np.array([[3.0, 1], [-3, 1], [0, -2]]), 2)]
    for rows, lengths, m in (
        (6, (5, 3, 2, 0.5), 2), (2, (3,), 1), (9, (4, 3, 2), 1), (5, (0.04, 0.03, 0.02, 0.01), 4),
        (20, (90, 70, 40, 30, 8, 1), 5), (8, (3, 3, 3, 1), 3), (7, (4, 2, 2, 2), 2),
    ):  # fmt: skip
        noise = rng.normal(size=(rows, len(lengths)))
        cases.append((np.linalg.qr(noise - noise.mean(axis=0))[0] * lengths, m))
    with claiming(f"{name} gives the leading axes, of length 1") as claim:
        for features, m in cases:
            with result_of(function, {"K": features @ features.T, "m": m}, name) as value:
                _require_axes(features.T @ shaped(value, (len(features), m), "a matrix"), features)
    return passed(claim, "tested", f"It is right on all {len(cases)} examples, some with tied eigenvalues.")


def _require_axes(axes: Array, features: Array) -> None:
    """The columns of `features` are orthogonal, and the longest comes first."""
    best, lengths = np.sum(features**2, axis=0)[: axes.shape[1]], np.linalg.norm(axes, axis=0)
    if (shortest := lengths.min()) < 1e-6 * lengths.max() or not shortest:
        raise Wrong(f"axis {lengths.argmin()} is the zero vector: it belongs to the eigenvalue 0.", SMALLEST_FIRST)
    units = axes / lengths
    if not close(cosines := units.T @ units, np.eye(len(best)), 1e-5):
        raise Wrong(f"the cosines between your axes are {showing.rounded(cosines.round(6))}.", AXES_NOT_ORTHOGONAL)
    if not close(spread := np.sum((features @ units) ** 2, axis=0), best, 1e-5):
        along = f"the variances along your axes are {showing.rounded(spread / len(features))}"
        cause = SMALLEST_FIRST if close(spread[::-1], best, 1e-5) else None
        raise Wrong(f"{along}, but {showing.rounded(best / len(features))} can be had.", cause)
    if not close(lengths, 1, 1e-4):
        raise Wrong(f"your axes point the right way, but their lengths are {showing.rounded(lengths)}.", AXES_NOT_UNIT)


@check()
def check_prediction(
    mean: object, variance: object, gram: Array, y: Sequence[float], noise: float, *, name: str = "your answer"
) -> Verdict:
    """They are a Gaussian process's, at the last point of the definite `gram`, after noisy `y` at the others."""
    features = np.linalg.cholesky(gram)
    means, variances = _predictions(features[:-1], np.array(y, dtype=float), features[-1:], noise)
    with claiming("gp_mean and gp_variance describe f at the new time, given the readings") as claim:
        hint = "Write out the covariance of the readings, and that of f with each reading. Then use the rule."
        require_worked(mean, "gp_mean", *means, hint)
        require_worked(variance, "gp_variance", *variances, "The mean is right. The variance uses the same inverse.")
    return passed(claim, "tested")


@check(CALLING_SECONDS)
def check_gaussian_process(function: object, *, name: str = "the function") -> Verdict:
    """`function(K, K_new, k_diag, y, noise)` returns the mean and the variance of f at each new point."""
    rng = np.random.default_rng(0)
    cases = [(np.array([[1.0, 0], [1, 1]]), np.array([3.0, -1]), np.array([[2.0, 1], [0, 3], [1, 0]]), 4.0)]
    for n, m, width, noise in ((4, 4, 6, 0.3), (1, 2, 3, 1.0), (5, 1, 7, 2.5), (25, 40, 3, 0.01), (6, 5, 9, 1e-4)):
        cases.append((rng.normal(size=(n, width)), rng.normal(2, 1, n), rng.normal(size=(m, width)), noise))
    refuted: set[tuple[str, int]] = set()
    with claiming(f"{name} returns the mean and the variance of f") as claim:
        for train, y, new, noise in cases:
            blocks = {"K": train @ train.T, "K_new": new @ train.T, "k_diag": np.sum(new**2, axis=1)}
            with result_of(function, blocks | {"y": y, "noise": noise}, name) as value:
                yours, right = pair(value, "the means and the variances"), _predictions(train, y, new, noise)
                for what, got, (wanted, mistakes) in zip(("mean", "variance"), yours, right, strict=True):
                    _require(got, wanted, what, mistakes, refuted)
    return passed(claim, "tested", f"It is right on all {len(cases)} examples.")


@inside_checks_only
def _predictions(train: Array, y: Array, new: Array, noise: float) -> list[tuple[Array, list[Mistake]]]:
    """For the mean and then the variance: its value, and what each mistake makes of it."""

    def regression(seen: Array, asked: Array, level: float) -> tuple[Array, Array]:
        # Bayesian linear regression, with standard normal weights on the features.
        covariance = np.linalg.inv(seen.T @ seen / level + np.eye(seen.shape[1]))
        return asked @ covariance @ seen.T @ y / level, np.sum(asked @ covariance * asked, axis=1)

    levels = ((NOISE_MISSING, 1e-8), (NOISE_POWER, noise**2), (NOISE_POWER, noise**0.5))
    slips = [(cause, regression(train, new, level)) for cause, level in levels]
    shared = np.column_stack([train, np.full(len(train), noise**0.5)]), np.pad(new, ((0, 0), (0, 1)))
    slips.append((NOISE_EVERYWHERE, regression(*shared, 1e-6)))
    (mean, variance), prior = regression(train, new, noise), np.sum(new**2, axis=1)
    of_variance = [
        Mistake(NOISE_ADDED, variance + noise),
        Mistake(DEVIATION, np.sqrt(variance)),
        Mistake(UNIT_PRIOR, variance - prior + 1),
        *(Mistake(REDUCTION, value) for value in (prior, prior - variance, 2 * prior - variance)),
        *(Mistake(cause, values[1]) for cause, values in slips),
    ]
    return [(mean, [Mistake(cause, values[0]) for cause, values in slips]), (variance, of_variance)]


def _require(value: Any, wanted: Array, what: str, mistakes: Sequence[Mistake], refuted: set[tuple[str, int]]) -> None:
    """`refuted` gathers the mistakes that a right result has ruled out, so that no coincidence names one later."""
    yours = shaped(value, wanted.shape, f"a {what}")
    # Solving with a nearly singular matrix costs float32 half of its digits.
    room = 2e-3 if reading.float_array(value).dtype == np.float32 else 1e-5
    # The floor leaves room for a jitter on the diagonal, and for a result that is 0 but for rounding.
    if not np.allclose(yours, wanted, rtol=0, atol=room * max(np.abs(wanted).max(), 1)):
        detail = f"the {what} is {showing.rounded(yours)}, but should be {showing.rounded(wanted)}."
        cause = named(yours, (each for i, each in enumerate(mistakes) if (what, i) not in refuted), 1e-4)
        hint = "It is right on an earlier example. What does your code assume about its arguments?"
        raise Wrong(detail, cause, hint if not cause and any(seen == what for seen, _ in refuted) else "")
    refuted |= {(what, i) for i, each in enumerate(mistakes) if not close(each.computes, wanted, 1e-2)}
