"""Functions as vectors of a kernel's feature space, and the kernel's expansions in eigenfunctions and in waves."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from mercer_checks.checking import Mistake, Unreadable, Wrong, check, claiming
from mercer_checks.maths import misconceptions as known
from mercer_checks.maths.algebra import reading, showing
from mercer_checks.maths.algebra.domains import domain_of
from mercer_checks.maths.parsing.arithmetic import TooCostly, mp
from mercer_checks.maths.parsing.evaluation import real, value_at
from mercer_checks.maths.topics.results import ROUNDED, Array, close, named, numbers, part, require_worked
from mercer_checks.verdict import Misconception, Verdict, passed

_M = Misconception
COEFFICIENTS_AS_WEIGHTS = _M(
    "coefficients-as-weights",
    "Took the polynomial's coefficients for the weights",
    "A weight multiplies a whole function k(centre, x), not one power of x.",
)
AS_IF_ORTHONORMAL = _M(
    "as-if-orthonormal",
    "Took the functions k(xᵢ, ·) to be orthonormal",
    "The functions k(a, ·) overlap. What is the inner product of two with different centres?",
)
NORM_NOT_SQUARED = _M("norm-not-squared", "Gave the norm, not its square", "The exercise asks for the square.")
SIGNS_DROPPED = _M("signs-dropped", "Dropped the signs of the weights", "A product cᵢcⱼ can be negative.")
NOT_UNIT = _M(
    "mean-square-not-one",
    "Gave eigenfunctions whose mean square is not 1",
    "What is the mean of cos² over a whole turn?",
)
NOT_ORTHOGONAL = _M(
    "not-orthogonal", "Gave functions that are not orthogonal", "Turn powers of a cosine into waves of one frequency."
)
HALF_A_PAIR = _M("half-a-pair", "Gave one wave for each frequency", "Split cos(x − z) into products. It takes two.")
SCALE_NOT_MOVED = _M(
    "eigenvalues-not-rescaled",
    "Took the kernel's coefficients for its eigenvalues",
    "When you multiply a function by a constant, its eigenvalue must make up for that.",
)
MISPAIRED = _M("eigenvalues-mispaired", "Listed the two in different orders", "Entry j of each list belongs to term j.")
NOT_A_DISTRIBUTION = _M(
    "not-a-distribution", "Gave weights that are not probabilities", "None may be negative, and k(x, x) is their sum."
)
CYCLES = _M("cycles-for-radians", "Gave frequencies in cycles", "The wave is cos(ωδ), with no 2π in it.")
WAVE_ABSENT = _M(
    "wave-absent",
    "Used a frequency that the kernel does not have",
    "A product of waves has other frequencies than its factors. Turn each product into a sum, until none is left.",
)
WAVES_MISWEIGHTED = _M(
    "waves-misweighted", "Gave the right frequencies the wrong probabilities", "Each product-to-sum step brings a ½."
)

# Means over the even grid are exact for waves of lower frequency than its size. The rest tell faster ones apart.
_GRID = 32
_ANGLES = np.append((np.arange(_GRID) + 0.37) * 2 * np.pi / _GRID - np.pi, [-2, 0.5, 3])


@check()
def check_combination(
    centres: object, weights: object, coefficients: Sequence[float], *, name: str = "your answer"
) -> Verdict:
    """Σ weightᵢ (centreᵢ x + 1)ᵈ is the polynomial of degree d with these coefficients, the constant first."""
    points = numbers(centres, "centres")
    c, wanted = numbers(weights, "weights", len(points)), np.array(coefficients, dtype=float)
    powers = [(Polynomial([1, point]) ** (len(wanted) - 1)).coef for point in points]
    yours = c @ np.array([np.pad(power, (0, len(wanted) - len(power))) for power in powers])
    with claiming("your combination is the function f") as claim:
        if close(yours, wanted):
            return passed(claim, "tested", "Every coefficient agrees.")
        cause = named(yours, [Mistake(known.CROSS_TERMS_ONCE, wanted * (Polynomial([1, 1]) ** (len(wanted) - 1)).coef)])
        if sorted(c) == sorted(wanted):
            cause = COEFFICIENTS_AS_WEIGHTS
        cause = cause or (ROUNDED if close(yours, wanted, 2e-3) else None)
        both = showing.equations(("yours", showing.tuple_of(yours)), ("those of f", showing.tuple_of(wanted)))
        raise Wrong(f"Multiplied out, the coefficients of 1, x, x², … are\n{both}", cause)


@check()
def check_inner_products(
    inner: object, norm_squared: object, gram: Array, weights: Sequence[float], at: int, *, name: str = "your answer"
) -> Verdict:
    """For g = Σ weightᵢ k(xᵢ, ·), they are its inner product with k(x_at, ·), and with itself. `gram` is definite."""
    c, features = np.array(weights, dtype=float), np.linalg.cholesky(gram)
    g = c @ features
    with claiming("inner and norm_squared are the inner products that are asked for") as claim:
        hint = "The inner product is linear in g. Take g's terms one at a time."
        require_worked(inner, "inner", g @ features[at], [Mistake(AS_IF_ORTHONORMAL, c[at])], hint)
        own = c**2 @ np.diag(gram)
        mistakes = [
            Mistake(AS_IF_ORTHONORMAL, own),
            Mistake(known.CROSS_TERMS_ONCE, (g @ g + own) / 2),
            Mistake(NORM_NOT_SQUARED, np.sqrt(g @ g)),
            Mistake(SIGNS_DROPPED, np.sum((np.abs(c) @ features) ** 2)),
        ]
        hint = "Write out the Gram matrix of the centres. Each of its entries gives one term."
        require_worked(norm_squared, "norm_squared", g @ g, mistakes, hint)
    return passed(claim, "tested")


@check()
def check_eigen_expansion(
    eigenvalues: object, eigenfunctions: object, kernel: Callable[[Any, Any], Any], *, name: str = "your answer"
) -> Verdict:
    """The formulas in x are orthonormal in the mean over [−π, π], and Σ λⱼ eⱼ(x) eⱼ(z) = kernel(x, z).

    The kernel is a trigonometric polynomial of degree below 16, and works on arrays.
    """
    E = _on_the_circle(eigenfunctions)
    values, K = numbers(eigenvalues, "eigenvalues", E.shape[1]), kernel(_ANGLES[:, None], _ANGLES)
    grid, count = E[:_GRID], len(values)
    means = grid.T @ grid / _GRID
    with claiming("your eigenfunctions are orthonormal"):
        if not close(overlaps := means - np.diag(np.diag(means)) + np.eye(count), np.eye(count)):
            i, j = sorted(divmod(int(np.abs(overlaps - np.eye(count)).argmax()), count))
            product = f"eigenfunctions[{i}] times eigenfunctions[{j}]"
            raise Wrong(f"The mean of {product} is {means[i, j]:.6g}, not 0.", NOT_ORTHOGONAL)
        if not close(np.diag(means), 1):
            j = int(np.abs(np.diag(means) - 1).round(10).argmax())
            scale = known.ROUNDED_CONSTANT if close(np.diag(means), 1, 0.02) else NOT_UNIT
            raise Wrong(f"The mean of the square of eigenfunctions[{j}] is {means[j, j]:.10g}, not 1.", scale)
    with claiming("Σ λⱼ eⱼ(x) eⱼ(z) is the kernel") as claim:
        if close(yours := E * values @ E.T, K):
            return passed(claim, "tested", f"The {count} functions are orthonormal, and it holds at {K.size} pairs.")
        own = np.diag(grid.T @ K[:_GRID, :_GRID] @ grid) / _GRID**2
        if close(E * own @ E.T, K):
            note, waves = "Your functions are right, so look at the eigenvalues.", np.ptp(E, axis=0) > 1e-9
            cause = named(values, [Mistake(SCALE_NOT_MOVED, own * (1 + waves))])
            cause = MISPAIRED if close(np.sort(values), np.sort(own)) else cause
        else:
            note = "No eigenvalues would do for these functions."
            cause = HALF_A_PAIR if 2 * count - 1 == np.linalg.matrix_rank(K, 1e-8 * K.max()) else None
        i, j = divmod(int(np.abs(yours - K).argmax()), len(K))
        both = zip(("your sum", "k(x, z)"), showing.apart(float(yours[i, j]), float(K[i, j])), strict=True)
        raise Wrong(f"At x = {_ANGLES[i]:.6g}, z = {_ANGLES[j]:.6g}:\n{showing.equations(*both)}\n{note}", cause)


@check()
def check_spectrum(
    frequencies: object, probabilities: object, kernel: Callable[[Any], Any], *, name: str = "your answer"
) -> Verdict:
    """They are a distribution of ω under which the mean of cos(ωδ) is kernel(δ), whose frequencies are whole."""
    omega = numbers(frequencies, "frequencies")
    p = numbers(probabilities, "probabilities", len(omega))
    # No grid, on which two frequencies would look alike.
    delta = np.append(1, np.random.default_rng(0).uniform(0, 10, 60))
    with claiming("the mean of cos(ωδ) is the kernel") as claim:
        if p.min() < -1e-12 or not close(p.sum(), 1):
            raise Wrong(f"The least probability is {p.min():.6g}, and they sum to {p.sum():.10g}.", NOT_A_DISTRIBUTION)
        waves, wanted = np.cos(np.outer(delta, omega)), kernel(delta)
        if close(yours := waves @ p, wanted):
            return passed(claim, "tested", f"It holds at {len(delta)} values of δ.")
        turn = np.arange(512) * np.pi / 256
        absent = [w for w in omega if w != round(w) or abs(np.cos(w * turn) @ kernel(turn)) < 1e-6]
        cause = WAVE_ABSENT if absent else None
        if close(np.cos(2 * np.pi * np.outer(delta, omega)) @ p, wanted):
            cause = CYCLES
        elif close(waves @ np.linalg.lstsq(waves, wanted, rcond=1e-10)[0], wanted):
            cause = WAVES_MISWEIGHTED
        at = int(np.argmax(~(np.abs(yours - wanted) <= 1e-10)))
        both = zip(("your mean", "the kernel"), showing.apart(float(yours[at]), float(wanted[at])), strict=True)
        raise Wrong(f"At δ = {delta[at]:.6g}:\n{showing.equations(*both)}", cause)


def _on_the_circle(answer: object) -> Array:
    """A column for each formula."""
    domain = domain_of("x")
    with part("eigenfunctions"):
        formulas = reading.vector(answer, domain.names)
        try:
            rows = [[real(value_at(each, {domain.symbols[0]: mp.mpf(x)})) for each in formulas] for x in _ANGLES]
        except TooCostly:
            raise Unreadable("holds a formula that cannot be worked out.") from None
        if any(value is None for row in rows for value in row):
            raise Unreadable("holds a formula that is not real on all of [−π, π].", known.NOT_REAL)
    return np.array(rows, dtype=float)
