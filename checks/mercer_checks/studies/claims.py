"""Claims about SVMs, each with the experiment that settles it. An experiment says what the evidence shows."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from mercer_checks.checking import Wrong, check, claiming
from mercer_checks.datasets import rings
from mercer_checks.studies import reading
from mercer_checks.studies.reading import Floats
from mercer_checks.verdict import Misconception, Verdict, passed

Shown = tuple[bool, str]  # whether the claim is true, and what was seen

AGAINST_EVIDENCE = Misconception(
    "verdict-against-evidence", "Gave a verdict that their own evidence contradicts", "Read the claim again."
)
SAMPLE_AS_PROOF = Misconception(
    "sample-as-proof", "Took one PSD Gram matrix as proof of a kernel", "A sample of points can only refute."
)
_MOST_ROWS, _MOST_COLUMNS, _LARGEST = 400, 2_000, 1e3
_MOST_ITERATIONS = 200_000


@check(seconds=None)
def check_claim(name: str, answer: Any) -> Verdict:
    """Check an answer `(True or False, evidence)` to one of the claims, by running the evidence."""
    if name not in _EXPERIMENTS:
        raise ValueError(f"{name!r} is not a claim. The claims are {', '.join(_EXPERIMENTS)}.")
    with claiming("your evidence settles the claim your way") as claim:
        verdict, evidence = reading.items(answer, "True or False, evidence", "The answer")
        if not isinstance(verdict, bool | np.bool_):
            raise Wrong("The first item should be True or False.")
        is_true, seen = _EXPERIMENTS[name](evidence)
        if is_true != verdict:
            raise Wrong(f"{seen} That shows the opposite of your verdict.", AGAINST_EVIDENCE)
        return passed(claim, "tested", seen)


def _table(value: Any, what: str) -> Floats:
    table = reading.array(value, what, 2)
    if len(table) > _MOST_ROWS or table.shape[1] > _MOST_COLUMNS or np.abs(table).max() > _LARGEST:
        raise Wrong(
            f"Keep {what} to {_MOST_ROWS} rows and {_MOST_COLUMNS} columns, and its values within ±{_LARGEST:g}."
        )
    return table


def _data(X: Any, y: Any) -> tuple[Floats, Floats]:
    """The rows, and their labels as -1 and 1."""
    rows, labels = _table(X, "X"), reading.labels(y, "y")
    if len(rows) != len(labels) or len(np.unique(labels)) != 2:
        raise Wrong(f"y should hold one of two labels for each of the {len(rows)} rows.")
    return rows, np.where(labels == labels.max(), 1.0, -1.0)


def _positive(value: Any, what: str) -> float:
    if not 1e-6 <= (read := reading.number(value, what)) <= 1e6:
        raise Wrong(f"{what} is {read:g}, but it should be positive, from 1e-6 to 1e6.")
    return read


def _fit(X: Floats, y: Any, **params: Any) -> Any:
    from sklearn.svm import SVC

    try:
        svm = SVC(max_iter=_MOST_ITERATIONS, tol=1e-6, **params).fit(X, y)
    except ValueError as error:
        raise Wrong(f"No SVM can be fitted on this: {error}") from None
    if svm.fit_status_:
        raise Wrong("The solver does not converge on this.", hint="A smaller example will do.")
    return svm


def _is_kernel(kernel: Callable[[Floats, Floats], Floats], evidence: Any) -> Shown:
    """Evidence for: features that reproduce the kernel on any points. Evidence against: points."""
    if not callable(evidence):
        listed = list(evidence) if isinstance(evidence, set) else evidence
        points = reading.array(_table(listed, "the points"), "The points", 1)
        if points.min() <= 0:
            raise Wrong("The claim is about positive numbers, and your points are not all positive.")
        eigenvalues = np.linalg.eigvalsh(kernel(points[:, None], points))
        seen = f"The least eigenvalue of the Gram matrix on your points is {eigenvalues[0]:.3g}"
        if eigenvalues[0] >= -1e-9 * np.abs(eigenvalues).max():
            raise Wrong(f"{seen}: it is PSD, to within rounding, which settles nothing.", SAMPLE_AS_PROOF)
        return False, f"{seen}."
    rng = np.random.default_rng(0)
    samples = [np.array([1.0, 2.0]), np.array([3.0, 1.0, 2.0]), np.array([1.0, 1.0]), np.array([2.0, 0.5, 2.0])]
    samples += [rng.uniform(0.05, 5, size) for size in (1, 4, 7, 12)]
    for points in samples:
        try:
            [value] = reading.results(evidence, "features", [(points,)])
        except Wrong as error:
            hint = "A repeated point makes the matrix singular, which PSD allows." * (len(set(points)) < len(points))
            raise Wrong(f"With the points {np.round(points, 2).tolist()}, {error}", hint=hint) from None
        features, gram = reading.array(value, "The result of features", 2), kernel(points[:, None], points)
        if len(features) != len(points):
            raise Wrong(f"For {len(points)} points, features gives {len(features)} rows.")
        i, j = np.unravel_index(np.abs(features @ features.T - gram).argmax(), gram.shape)
        if abs((product := features[i] @ features[j]) - gram[i, j]) > 1e-6:
            raise Wrong(
                f"Among the points {np.round(points, 2).tolist()}, the features of {points[i]:.3g} and {points[j]:.3g}"
                f" have the inner product {product:.4g}, but the formula gives {gram[i, j]:.4g}."
            )
    return True, f"Your features reproduce it on {len(samples)} sets of points."


def _same_svm(
    name: str, factor: str, cases: list[tuple[float, float]], pair: Callable[..., Floats], evidence: Any
) -> Shown:
    """The evidence is a function that gives the setting with which two SVMs agree."""
    if not callable(evidence):
        raise Wrong(f"The evidence should be a function that returns the {name} that comes closest.")
    for case, value in zip(cases, reading.results(evidence, "The function", cases), strict=True):
        given = f"{name} = {case[0]:g} and {factor} = {case[1]:g}"
        setting = _positive(value, f"The value for {given}")
        if (gap := float(np.abs(pair(*case, setting)).max())) > 1e-3:
            raise Wrong(
                f"For {given} you give {setting:.4g}. The two SVMs' margins then differ by up to {gap:.2g}.",
                hint=f"That settles nothing, since another {name} comes closer. Write out what each SVM computes.",
            )
    return True, f"With your {name}, the two SVMs have the same margins in all {len(cases)} cases."


def _repeated_rows(C: float, times: int, other_C: float) -> Floats:
    X, y = rings(40, spread=0.9)
    repeated, once = _fit(np.repeat(X, times, 0), np.repeat(y, times), C=C, gamma=0.5), _fit(X, y, C=other_C, gamma=0.5)
    return np.asarray(repeated.decision_function(X) - once.decision_function(X))


def _other_units(gamma: float, factor: float, other_gamma: float) -> Floats:
    X, y = rings(40, spread=0.9)
    original, converted = _fit(X, y, gamma=gamma), _fit(factor * X, y, gamma=other_gamma)
    return np.asarray(original.decision_function(X) - converted.decision_function(factor * X))


def _coef0_caps(evidence: Any) -> Shown:
    X, y, C, coef0 = reading.items(evidence, "X, y, C, coef0", "The evidence")
    C, coef0 = _positive(C, "C"), _positive(coef0, "coef0")
    largest = float(np.abs(_fit(*_data(X, y), kernel="poly", degree=2, C=C, coef0=coef0).dual_coef_).max())
    seen = f"With C = {C:g} and coef0 = {coef0:g}, the largest α is {largest:.4g}"
    if largest <= coef0 * (1 + 1e-6):
        detail = f"{seen}. One run that agrees with a claim does not settle it."
        if coef0 >= C:
            raise Wrong(detail, hint="If another number caps α, which must be the larger for that to show?")
        raise Wrong(detail, hint="A multiplier grows until it meets its cap when its row cannot be classified rightly.")
    return False, f"{seen}."


def _never_straight(evidence: Any) -> Shown:
    X, y, degree = reading.items(evidence, "X, y, degree", "The evidence")
    (X, y), degree = _data(X, y), reading.number(degree, "The degree")
    if X.shape[1] != 2 or degree not in range(2, 8):
        raise Wrong("X should have two columns, and the degree should be a whole number from 2 to 7.")
    svm, reach = _fit(X, y, kernel="poly", degree=int(degree), coef0=0), 2 * np.abs(X).max()
    # Points of the boundary, by bisection between points of a wide square that lie on different sides.
    points = np.random.default_rng(0).uniform(-reach, reach, (600, 2))
    low, high = (points[svm.predict(points) == label] for label in (-1, 1))
    if (count := min(len(low), len(high), 60)) < 10:
        raise Wrong("This SVM puts nearly the whole plane in one class, so it has no boundary to speak of.")
    low, high = low[:count], high[:count]
    for _ in range(25):
        middle = (low + high) / 2
        above = (svm.predict(middle) > 0)[:, None]
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    along, off = np.linalg.svd(low - low.mean(axis=0), compute_uv=False)
    if off > 0.005 * along:
        raise Wrong(
            "This SVM's boundary is not one straight line. One run that agrees with a claim does not settle it.",
            hint="At an even degree f(−x) = f(x), so a boundary has a mirror image." if degree % 2 == 0 else "",
        )
    return False, f"At degree {degree:g}, {count} points of the boundary lie on one straight line."


def _one_optimum(evidence: Any) -> Shown:
    X, y, *given = reading.items(evidence, "X, y, alpha_1, alpha_2", "The evidence")
    X, y = _data(X, y)
    svm = _fit(X, y, kernel="linear", C=1)
    optimum = float(np.abs(svm.dual_coef_).sum() - (svm.coef_**2).sum() / 2)
    alphas = [reading.array(each, f"alpha_{number}", 1) for number, each in enumerate(given, 1)]
    for number, alpha in enumerate(alphas, 1):
        if len(alpha) != len(y):
            raise Wrong(f"alpha_{number} has {len(alpha)} entries for {len(y)} rows.")
        if alpha.min() < -1e-9 or alpha.max() > 1 + 1e-9 or abs(alpha @ y) > 1e-6 * optimum:
            raise Wrong(f"alpha_{number} is not feasible: it needs 0 ≤ α ≤ 1 and Σ αᵢyᵢ = 0.")
        if (value := alpha.sum() - (((alpha * y) @ X) ** 2).sum() / 2) < optimum * (1 - 1e-5):
            raise Wrong(f"alpha_{number} gives the dual the value {value:.6g}, but its optimum is {optimum:.6g}.")
    # Two that are close could be one optimum and its rounding, unless the dual is exactly flat from one to the other.
    gap, step = np.abs(alphas[0] - alphas[1]).max(), alphas[0] - alphas[1]
    is_flat = max(abs(step.sum()), np.abs((step * y) @ X).max() / (np.abs(X).max() or 1)) <= 1e-6 * gap
    if gap <= (1e-6 if is_flat else 0.05) * np.max(alphas):
        raise Wrong("They are the same, or too close to tell apart from one optimum and its rounding.")
    return False, f"Two different α both reach the dual's optimum, {optimum:.4g}."


def _cannot_overfit(evidence: Any) -> Shown:
    X, y = _data(*reading.items(evidence, "X, y", "The evidence"))
    if min((y > 0).sum(), (y < 0).sum()) < 30:
        raise Wrong("Give at least 30 rows of each class, so that the scores mean something.")
    scores = []
    for seed in range(3):
        train, test = np.array_split(np.random.default_rng(seed).permutation(len(y)), 2)
        svm = _fit(X[train], y[train], kernel="linear")
        scores.append((svm.score(X[train], y[train]), svm.score(X[test], y[test])))
    on_train, on_test = np.mean(scores, axis=0)
    seen = f"Fitted on a random half, it scores {on_train:.2f} on that half and {on_test:.2f} on the other"
    if on_train - on_test < 0.3:
        raise Wrong(f"{seen}. That gap is under 0.3, and one run that agrees with a claim does not settle it.")
    return False, f"{seen}."


_EXPERIMENTS: dict[str, Callable[[Any], Shown]] = {
    "sigmoid": functools.partial(_is_kernel, lambda x, z: np.tanh(x * z)),
    "minimum": functools.partial(_is_kernel, np.minimum),
    "repeats": functools.partial(_same_svm, "C", "m", [(1.0, 2), (0.3, 3), (0.5, 5)], _repeated_rows),
    "units": functools.partial(_same_svm, "gamma", "s", [(1.0, 2.0), (0.5, 10.0), (0.2, 0.25)], _other_units),
    "coef0": _coef0_caps,
    "straight": _never_straight,
    "unique": _one_optimum,
    "overfit": _cannot_overfit,
}
