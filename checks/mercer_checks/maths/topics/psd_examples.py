"""Matrices on which to test a student's test for PSD. Each is labelled by the way it was made."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mercer_checks.maths import misconceptions as known
from mercer_checks.maths.topics.functions import MAX_CALLS, Example
from mercer_checks.verdict import Misconception

_EPSILON = float(np.finfo(float).eps)
_SIZES = (2, 3, 4, 5, 6, 8, 12, 20, 33, 60)
_LARGE = 128


def whole_psd_examples(limit: int = 9) -> list[Example]:
    """2 × 2 integer matrices with entries from -limit to limit: the smallest, and all along the edge of PSD."""
    entries = range(limit + 1)
    chosen = dict.fromkeys(itertools.product((0, 1, -1), repeat=4))
    edge = []
    for a, d in itertools.product(entries, repeat=2):
        inside = max(b for b in entries if b * b <= a * d)
        for b in (inside, inside + 1):
            # Near the edge, rounding and narrow cones make the sign of b matter. Further off, one sign will do.
            signs = (1, -1) if abs(a * d - b * b) <= 3 else ((-1) ** (a + d),)
            edge += [(a, sign * b, sign * b, d) for sign in signs if b <= limit]
    for k in entries:
        edge += [(0, 0, 0, -k), (-k, 0, 0, 0), (k, 0, 0, -1), (-1, 0, 0, k), (-k, 1, 1, -k), (-k, k, k, -k)]
        edge += [(limit, k, k - 1, limit), (limit, -k, 1 - k, limit), (limit, k, -k, limit)]
        edge += [(limit, k, 0, limit) if k % 2 else (limit, 0, k, limit), (limit, (-1) ** k * k, (-1) ** k * k, limit)]
    chosen |= dict.fromkeys(edge)
    rng = np.random.default_rng(0)
    for a, b, c, d in rng.integers(-limit, limit + 1, (MAX_CALLS, 4)).tolist():
        if len(chosen) < MAX_CALLS:
            chosen[(a, b, c, d) if (a + b) % 4 == 0 else (a, b, b, d) if c % 2 else (abs(a), b, b, abs(d))] = None
    examples = [_whole(*matrix) for matrix in list(chosen)[:MAX_CALLS]]
    return sorted(examples, key=lambda example: (np.abs(K := example.arguments["K"]).sum(), K[0, 0] == 0))


def float_psd_examples(scales: Sequence[float] = (1e-12, 1e12, 1e-6, 1e6)) -> list[Example]:
    """Float matrices: Gram matrices, with their rounding, and clear failures; as they are, then at each scale.

    A clear failure is asymmetric by 1% of its largest entry, or has an eigenvalue below -1e-6 of the largest in size.
    Nothing lies between the two, so any sound tolerance passes.
    """
    rng = np.random.default_rng(0)
    examples = [*_plain(rng), *_gram_matrices(rng), *_indefinite(rng), *_asymmetric(rng)]
    scaled = [
        Example(
            {"K": example.arguments["K"] * scale},
            example.expected,
            f"{example.why} It was then multiplied by {scale:g}, which changes no answer.",
            known.ABSOLUTE_TOLERANCE,
        )
        for number, example in enumerate(examples)
        if len(example.arguments["K"]) < _LARGE and example.arguments["K"].any()
        for scale in (scales[:2] if number % 3 else scales)
    ]
    return [example for example in examples + scaled if not example.expected or _within_rounding(example)]


def _whole(a: int, b: int, c: int, d: int) -> Example:
    K, determinant = np.array([[a, b], [c, d]]), a * d - b * c
    if b != c:
        return _example(K, False, "It is not symmetric.", known.SYMMETRY_UNCHECKED)
    eigenvalues = np.linalg.eigvalsh(K).round(9) + 0.0
    why = f"Its eigenvalues are {eigenvalues[0]:.3g} and {eigenvalues[1]:.3g}."
    psd = bool(eigenvalues[0] >= 0)
    if determinant == 0:
        trap = known.SINGULAR_REJECTED if psd else known.LEADING_MINORS if a == 0 else known.DETERMINANT_ONLY
        return _example(K, psd, why, trap)
    if psd:
        return _example(K, True, why, known.ENTRIES_NOT_EIGENVALUES if b < 0 else None)
    return _example(K, False, why, known.DETERMINANT_ONLY if determinant > 0 else None)


def _example(K: Any, psd: bool, why: str, trap: Misconception | None = None) -> Example:
    return Example({"K": np.asarray(K)}, psd, why, trap)


def _with_spectrum(rng: np.random.Generator, eigenvalues: Any) -> Any:
    Q, _ = np.linalg.qr(rng.normal(size=(len(eigenvalues),) * 2))
    K = (Q * eigenvalues) @ Q.T
    return (K + K.T) / 2


def _plain(rng: np.random.Generator) -> Iterator[Example]:
    for K in ([[3.0]], np.eye(2), [[2.0, -1.0], [-1.0, 2.0]], [[1.0, 2.0], [2.0, 5.0]], np.eye(3) + 3):
        yield _example(K, True, "All its eigenvalues are positive.")
    for K in ([[-1.0]], [[1.0, 2.0], [2.0, 1.0]], [[1.0, 0.0], [0.0, -1.0]], -np.eye(2), [[0.0, 1.0], [1.0, 0.0]]):
        yield _example(K, False, "It has a negative eigenvalue.")
    for size in (3, 4, 7, 25):
        yield _example(_with_spectrum(rng, rng.uniform(1, 9, size)), True, "All its eigenvalues are positive.")


def _gram_matrices(rng: np.random.Generator) -> Iterator[Example]:
    for K in (np.diag([1.0, 0]), np.diag([0, 1.0]), np.diag([2.0, 0, 1]), np.diag([0, 0, 0, 4.0])):
        yield _example(K, True, "Its least eigenvalue is exactly 0.", known.SINGULAR_REJECTED)
    for size in (2, 1, 5):
        yield _example(np.zeros((size, size)), True, "It is the Gram matrix of zero vectors.", known.ZERO_REJECTED)
    why = "It is a Gram matrix of low rank, whose zero eigenvalues are blurred by rounding."
    for size in (3, 10):
        yield _example(np.ones((size, size)), True, why, known.NO_TOLERANCE)
    for size in (*_SIZES, _LARGE):
        for rank in sorted({1, max(1, size // 2)}):
            X = rng.normal(size=(size, rank))
            yield _example(X @ X.T, True, why, known.NO_TOLERANCE)
    X = rng.normal(size=(9, 3)) * np.logspace(-6, 0, 9)[:, None]
    X[4] = 0
    yield _example(X @ X.T, True, why, known.NO_TOLERANCE)
    for size in (10, 40):
        x = np.sort(rng.normal(size=size))
        yield _example(np.exp(-0.1 * (x[:, None] - x) ** 2), True, "It is an RBF Gram matrix.", known.NO_TOLERANCE)
        yield _example((np.outer(x, x) + 1) ** 3, True, "It is a polynomial Gram matrix.", known.NO_TOLERANCE)
    why = "It is a Gram matrix, which differs from its transpose by rounding alone."
    for size in (3, 6, 12, 20):
        X = rng.normal(size=(size, size + 2))
        yield _example((X * rng.uniform(1, 2, size + 2)) @ X.T, True, why, known.EXACT_SYMMETRY)
    Q, _ = np.linalg.qr(rng.normal(size=(6, 6)))
    yield _example((Q * 3) @ Q.T, True, why, known.EXACT_SYMMETRY)


def _indefinite(rng: np.random.Generator) -> Iterator[Example]:
    why = "It has a negative eigenvalue, though no negative leading minor."
    for K in (np.diag([0, -1.0]), np.diag([1, 0, -1.0]), np.array([[1.0, 1, 1], [1, 1, 1], [1, 1, 0]])):
        yield _example(K, False, why, known.LEADING_MINORS)
    why = "It has a negative eigenvalue, though every smaller principal block is PSD."
    for size in (3, 4, 5, 9):
        yield _example(np.eye(size) * (size - 0.5) - 1, False, why, known.SMALL_MINORS_ONLY)
    for size in (4, 7):
        spectrum = np.append([-1, -1], rng.uniform(5, 9, size - 2))
        yield _example(_with_spectrum(rng, spectrum), False, "It has two negative eigenvalues.", known.DETERMINANT_ONLY)
        X = rng.normal(size=(size, 2))
        yield _example(-X @ X.T, False, "It is minus a Gram matrix.")
    for place in (_LARGE - 1, _LARGE // 2 - 1):
        K = np.eye(_LARGE)
        K[place, place - 1] = K[place - 1, place] = 1.01
        yield _example(K, False, f"Rows {place - 1} and {place} give it the eigenvalue -0.01.")
    for ratio, sizes in ((1e-2, (3, 20)), (1e-4, (2, 12, _LARGE)), (1.1e-6, _SIZES)):
        why = f"Its least eigenvalue is {-ratio:g} of its largest."
        yield _example(np.diag([1, -ratio]), False, why, known.LOOSE_TOLERANCE)
        for size in sizes:
            middle = rng.uniform(0.5, 1, size - 2) * (size % 3 != 2)  # some are of full rank, some not
            spectrum = 4 * np.concatenate([[-ratio, 1], middle])
            yield _example(_with_spectrum(rng, spectrum), False, why, known.LOOSE_TOLERANCE)


def _asymmetric(rng: np.random.Generator) -> Iterator[Example]:
    """Either triangle, or the average of the two, would be positive definite."""
    for rows in ([[2.0, 1], [0, 2]], [[2.0, 0], [1, 2]], [[2.0, 1], [-1, 2]], [[4.0, 1, 0], [0, 4, 1], [1, 0, 4]]):
        yield _example(rows, False, "It is not symmetric.", known.SYMMETRY_UNCHECKED)
    for size, i, j in ((3, 0, 2), (3, 2, 1), (5, 4, 0), (6, 2, 3), (12, 10, 11), (30, 17, 5), (_LARGE, 127, 120)):
        K = _with_spectrum(rng, rng.uniform(4, 6, size))
        K += 10 * (size >= 12)  # among many large entries, one that is off hardly shows in a norm or a mean
        K[i, j] += 0.0101 * K.max()
        why = f"Its entries ({i}, {j}) and ({j}, {i}) differ by 1% of its largest entry."
        yield _example(K, False, why, known.LOOSE_SYMMETRY)


def _within_rounding(example: Example) -> bool:
    """Keep a Gram matrix only if the customary tolerance, n·ε of its size, accepts it with room to spare."""
    K = example.arguments["K"]
    eigenvalues, allowed = np.linalg.eigvalsh(K), len(K) * _EPSILON / 2
    return bool(eigenvalues[0] >= -allowed * eigenvalues[-1] and np.abs(K - K.T).max() <= allowed * np.abs(K).max())
