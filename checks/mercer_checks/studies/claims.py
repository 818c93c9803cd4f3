"""Claims about SVMs. Each says that something holds in all cases, and nothing here knows whether it does.

A claim takes two kinds of evidence. `support` puts cases of its own to a recipe, which is a function. `refute` runs
one case. Either returns what it saw, or raises `Wrong` if the evidence settles nothing. `UpTo` takes just one kind.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from mercer_checks.checking import Wrong, check, claiming
from mercer_checks.datasets import rings
from mercer_checks.studies import evidence, reading
from mercer_checks.studies.limits import UpTo
from mercer_checks.studies.reading import Floats
from mercer_checks.verdict import Misconception, Verdict, passed

__all__ = ["UpTo", "ValidKernel"]

AGAINST_EVIDENCE = Misconception(
    "verdict-against-evidence", "Gave a verdict that their own evidence contradicts", "Read the claim again."
)
SAMPLE_AS_PROOF = Misconception(
    "sample-as-proof", "Took one PSD Gram matrix as proof of a kernel", "A sample of points can only refute."
)
AGREES = Misconception(
    "case-agrees",
    "Gave a case that agrees with the claim",
    "One case that agrees settles nothing. Find a case that disagrees, or give the evidence for the claim.",
)
RECIPE_FAILS = Misconception(
    "recipe-fails", "Gave a recipe that fails on a case", "Either the recipe is wrong, or no recipe can work."
)
_GAP = 0.3  # between the training and the test accuracy of a model that overfits


class Claim(Protocol):
    def support(self, recipe: Callable[..., Any]) -> str: ...

    def refute(self, case: Any) -> str: ...


@check(seconds=None)
def check_claim(name: str | Claim | UpTo, answer: Any) -> Verdict:
    """Check an answer `(True or False, evidence)` to a claim, or to the one of that name, by running the evidence."""
    if isinstance(name, str) and name not in _NAMED:
        raise ValueError(f"{name!r} is not a claim. The claims are {', '.join(_NAMED)}.")
    claim = _NAMED[name] if isinstance(name, str) else name
    with claiming("your evidence settles the claim your way") as settles:
        verdict, given = reading.items(answer, "True or False, evidence", "The answer")
        if not isinstance(verdict, bool | np.bool_):
            raise Wrong("The first item should be True or False.")
        if isinstance(claim, UpTo):
            is_true, seen = claim.settle(given)
        else:
            is_true, seen = (True, claim.support(given)) if callable(given) else (False, claim.refute(given))
        if is_true != verdict:
            raise Wrong(f"{seen} That shows the opposite of your verdict.", AGAINST_EVIDENCE)
        return passed(settles, "tested", seen)


def _result(recipe: Callable[..., Any], *case: Any) -> Any:
    return reading.results(recipe, "The function", [case])[0]


@dataclass(frozen=True)
class ValidKernel:
    """`kernel` is a valid kernel on positive numbers."""

    kernel: Callable[[Floats, Floats], Floats]

    def support(self, recipe: Callable[..., Any]) -> str:
        rng = np.random.default_rng(0)
        sets: list[Any] = [[1, 2], [3, 1, 2], [1, 1], [2, 0.5, 2], *(rng.uniform(0.05, 5, n) for n in (1, 4, 7, 12))]
        samples = [np.array(each, float) for each in (*sets, [250.5, 0.001, 40])]
        for points in samples:
            listed = np.round(points, 3).tolist()
            try:
                [value] = reading.results(recipe, "features", [(points,)])
            except Wrong as error:
                repeats = len(set(points)) < len(points)
                hint = "A repeated point makes the matrix singular, which PSD allows." * repeats
                raise Wrong(f"With the points {listed}, {error}", hint=hint) from None
            features, gram = reading.array(value, "The result of features", 2), self.kernel(points[:, None], points)
            if len(features) != len(points):
                raise Wrong(f"For {len(points)} points, features gives {len(features)} rows.")
            i, j = np.unravel_index(np.abs(features @ features.T - gram).argmax(), gram.shape)
            if abs((product := features[i] @ features[j]) - gram[i, j]) > 1e-6 * max(1, gram.max() / 5):
                raise Wrong(
                    f"Among the points {listed}, the features of {points[i]:.4g} and {points[j]:.4g} have the inner"
                    f" product {product:.7g}, but the formula gives {gram[i, j]:.7g}. So they are not its features.",
                    RECIPE_FAILS,
                )
        return f"Your features reproduce it on {len(samples)} sets of points."

    def refute(self, case: Any) -> str:
        listed = list(case) if isinstance(case, set) else case
        points = reading.array(evidence.table(listed, "the points"), "The points", 1)
        if points.min() <= 0:
            raise Wrong("The claim is about positive numbers, and your points are not all positive.")
        if not np.isfinite(gram := self.kernel(points[:, None], points)).all():
            raise Wrong("The formula cannot be worked out on numbers this small.")
        eigenvalues = np.linalg.eigvalsh(gram)
        seen = f"The least eigenvalue of the Gram matrix on your points is {eigenvalues[0]:.3g}"
        if eigenvalues[0] >= -1e-9 * np.abs(eigenvalues).max():
            raise Wrong(f"{seen}: it is PSD, to within rounding, which settles nothing.", SAMPLE_AS_PROOF)
        return f"{seen}."


@dataclass(frozen=True)
class _SameModel:
    """After a change by some factor, another value of `setting` gives the same SVM.

    `compare(value, factor, other value)` gives the largest gap between the two SVMs, and words on how they differ.
    """

    setting: str
    factor: str
    cases: tuple[tuple[float, float], ...]
    compare: Callable[[float, float, float], tuple[float, str]]
    decades: int  # how far either way to look for the value that comes closest

    def support(self, recipe: Callable[..., Any]) -> str:
        for case, value in zip(self.cases, reading.results(recipe, "The function", self.cases), strict=True):
            other = evidence.positive(value, f"The value for {self._words(*case)}")
            gap, how = self.compare(*case, other)
            if gap > 1e-3:
                detail = f"For {self._words(*case)} you give {other:.4g}. {how}"
                raise Wrong(f"{detail} The two SVMs' decision values differ by up to {gap:.2g}.", RECIPE_FAILS)
        return f"With your {self.setting}, the two SVMs have the same decision values in all {len(self.cases)} cases."

    def refute(self, case: Any) -> str:
        from scipy.optimize import minimize_scalar

        given = reading.items(case, f"{self.setting}, {self.factor}", "Evidence that is not a function")
        value, factor = (reading.number(each, "Each item of the evidence") for each in given)
        if not (0.1 <= value <= 10 and 0.1 <= factor <= 10):
            raise Wrong(f"Keep {self.setting} and {self.factor} between 0.1 and 10.")

        def gap(exponent: float) -> float:
            return self.compare(value, factor, value * 10**exponent)[0]

        near = min(np.linspace(-self.decades, self.decades, 20 * self.decades + 1), key=gap)
        least = minimize_scalar(gap, bounds=(near - 0.1, near + 0.1), method="bounded").fun
        seen = f"For {self._words(value, factor)}, the {self.setting} that comes closest leaves a gap of {least:.2f}"
        if least < 0.05:
            raise Wrong(f"{seen} between the two SVMs' decision values: they are the same model.", AGREES)
        return f"{seen} between the two SVMs' decision values."

    def _words(self, value: float, factor: float) -> str:
        return f"{self.setting} = {value:g} and {self.factor} = {factor:g}"


def _repeated_rows(C: float, times: float, other_C: float) -> tuple[float, str]:
    if times != int(times):
        raise Wrong("m should be a whole number.")
    X, y = rings(40, spread=0.9)
    repeated = evidence.fit(np.repeat(X, int(times), 0), np.repeat(y, int(times)), C=C, gamma=0.5)
    once = evidence.fit(X, y, C=other_C, gamma=0.5)
    most = np.bincount(repeated.support_ // int(times), np.abs(repeated.dual_coef_[0])).max()
    how = f"The multipliers of one row's copies add up to as much as {most:.3g}"
    how += f", and your SVM's largest is {np.abs(once.dual_coef_).max():.3g}, so a violation has another price."
    return float(np.abs(repeated.decision_function(X) - once.decision_function(X)).max()), how


def _other_units(gamma: float, factor: float, other_gamma: float) -> tuple[float, str]:
    X, y = rings(40, spread=0.9)
    original, converted = evidence.fit(X, y, gamma=gamma), evidence.fit(factor * X, y, gamma=other_gamma)
    before, after = np.exp(-gamma), np.exp(-other_gamma * factor**2)
    how = f"Two rows that were 1 apart had the kernel value {before:.3g}, and now have {after:.3g}."
    return float(np.abs(original.decision_function(X) - converted.decision_function(factor * X)).max()), how


class _CappedByCoef0:
    """No multiplier of a quadratic SVM exceeds coef0."""

    def support(self, recipe: Callable[..., Any]) -> str:
        for seed, C, coef0 in itertools.product(range(8), (0.1, 1, 30, 1000), (0.5, 1, 5)):
            X = np.random.default_rng(seed).normal(size=(12, 2))
            largest = self._largest(X, np.sign(X[:, 0] - np.median(X[:, 0])), C, coef0)
            bound = reading.number(_result(recipe, C, coef0), "The bound")
            if bound > coef0:
                raise Wrong(f"For C = {C:g} your bound is {bound:g}, so it allows an α above coef0 = {coef0:g}.")
            if largest > bound * (1 + 1e-6):
                raise Wrong(f"On one of the check's data sets, an α exceeds your bound of {bound:g}.", RECIPE_FAILS)
        return "No multiplier exceeds your bound, and your bound never exceeds coef0."

    def refute(self, case: Any) -> str:
        X, y, C, coef0 = reading.items(case, "X, y, C, coef0", "The evidence")
        C, coef0 = evidence.positive(C, "C"), evidence.positive(coef0, "coef0")
        largest = self._largest(*evidence.data(X, y), C, coef0)
        seen = f"With C = {C:g} and coef0 = {coef0:g}, the largest α is {largest:.4g}"
        if largest > coef0 * (1 + 1e-6):
            return f"{seen}."
        why = "α ≤ C always holds, so with C ≤ coef0 this run had to agree."
        if coef0 < C:
            why = "It is below C too: these rows are so easy to part that no α had to grow."
        raise Wrong(f"{seen}. {why} That does not settle the claim.", AGREES)

    def _largest(self, X: Floats, y: Floats, C: float, coef0: float) -> float:
        svm = evidence.fit(X, y, kernel="poly", degree=2, C=C, coef0=coef0)
        return float(np.abs(svm.dual_coef_).max())


class _NeverStraight:
    """With coef0 = 0, a polynomial SVM's boundary is never a line."""

    def support(self, recipe: Callable[..., Any]) -> str:
        pairs = (np.outer([1.0, factor], [first, 1]) for first in range(-7, 8) for factor in (2, -1))
        for X, degree in itertools.product(pairs, (2, 3)):
            svm, traced = self._run(X, y := np.array([-1.0, 1.0]), degree)
            if not len(traced):
                continue
            points = reading.array(_result(recipe, X, y, degree), "The points", 2)
            if points.shape != (3, 2):
                raise Wrong(f"The function should return three points of the plane, not the shape {points.shape}.")
            around = 0.01 * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
            if any(len(set(svm.predict(point + around))) == 1 for point in points):
                raise Wrong("For one of the check's data sets, your points are not all on the boundary.", RECIPE_FAILS)
            if self._is_line(points) or self._is_line(traced):
                raise Wrong("For one of the check's data sets, your points do not leave the line.", RECIPE_FAILS)
        return "On each of the check's data sets, your three points of the boundary leave the line."

    def refute(self, case: Any) -> str:
        X, y, degree = reading.items(case, "X, y, degree", "The evidence")
        (X, y), degree = evidence.data(X, y), reading.number(degree, "The degree")
        if X.shape[1] != 2 or degree not in range(2, 8):
            raise Wrong("X should have two columns, and the degree should be a whole number from 2 to 7.")
        _, points = self._run(X, y, int(degree))
        if not len(points):
            raise Wrong("This SVM puts nearly the whole plane in one class, so it has no boundary to speak of.")
        if self._is_line(points):
            return f"At degree {degree:g}, {len(points)} points of the boundary lie on one straight line."
        some = ", ".join(f"({u:.3g}, {v:.3g})" for u, v in points[:3])
        why = " At an even degree f(−x) = f(x), so each of them has a mirror image on it." * (degree % 2 == 0)
        raise Wrong(f"This SVM's boundary is not one straight line. It goes through {some}.{why}", AGREES)

    def _run(self, X: Floats, y: Floats, degree: int) -> tuple[Any, Floats]:
        svm = evidence.fit(X, y, kernel="poly", degree=degree, coef0=0)
        return svm, evidence.boundary(svm, 2 * np.abs(X).max())

    def _is_line(self, points: Floats) -> bool:
        along, off = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
        return bool(off <= 0.005 * along)


class _OneOptimum:
    """The dual of the linear SVM with C = 1 has one optimal α."""

    def support(self, recipe: Callable[..., Any]) -> str:
        rng, y = np.random.default_rng(0), np.repeat([-1.0, 1.0], 6)
        for X in rng.integers(-2, 3, (20, len(y), 2)).astype(float):
            yours = reading.array(_result(recipe, X, y), "The multipliers", 1)
            for order in (rng.permutation(len(y)) for _ in range(4)):
                svm, alpha = evidence.fit(X[order], y[order], kernel="linear"), np.zeros(len(y))
                alpha[order[svm.support_]] = np.abs(svm.dual_coef_[0])
                if len(yours) != len(y) or np.abs(yours - alpha).max() > 1e-3:
                    detail = "On one of the check's data sets, the solver finds an optimum that is not yours."
                    raise Wrong(detail, RECIPE_FAILS)
        return "Every optimum that the solver finds is yours."

    def refute(self, case: Any) -> str:
        X, y, *given = reading.items(case, "X, y, alpha_1, alpha_2", "The evidence")
        X, y = evidence.data(X, y)
        svm = evidence.fit(X, y, kernel="linear")
        optimum = float(np.abs(svm.dual_coef_).sum() - (svm.coef_**2).sum() / 2)
        alphas = [reading.array(each, f"alpha_{number}", 1) for number, each in enumerate(given, 1)]
        for number, alpha in enumerate(alphas, 1):
            if len(alpha) != len(y):
                raise Wrong(f"alpha_{number} has {len(alpha)} entries for {len(y)} rows.")
            if alpha.min() < -1e-9 or alpha.max() > 1 + 1e-9:
                raise Wrong(f"alpha_{number} is not feasible: it leaves the box 0 ≤ αᵢ ≤ 1.")
            if abs(alpha @ y) > 1e-6 * optimum:
                raise Wrong(f"alpha_{number} is not feasible: Σ αᵢyᵢ is {alpha @ y:.4g}, not 0.")
            if (value := alpha.sum() - (((alpha * y) @ X) ** 2).sum() / 2) < optimum * (1 - 1e-5):
                detail = f"alpha_{number} gives the dual the value {value:.6g}, but its optimum is {optimum:.6g}."
                raise Wrong(f"{detail} So it is no solution.", hint="Find the best w first: it is Σ αᵢyᵢxᵢ.")
        # Two that are close could be one optimum and its rounding, unless the dual is exactly flat between them.
        gap, step = np.abs(alphas[0] - alphas[1]).max(), alphas[0] - alphas[1]
        is_flat = max(abs(step.sum()), np.abs((step * y) @ X).max() / (np.abs(X).max() or 1)) <= 1e-6 * gap
        if gap <= (1e-6 if is_flat else 0.05) * np.max(alphas):
            raise Wrong("They are the same, or too close to tell apart from one optimum and its rounding.", AGREES)
        return f"Two different α both reach the dual's optimum, {optimum:.4g}."


class _NeverOverfits:
    """A linear SVM does not overfit."""

    def support(self, recipe: Callable[..., Any]) -> str:
        for rows, columns in itertools.product((200, 60), (2, 20, 200)):
            X = np.random.default_rng(0).normal(size=(rows, columns))
            if (bound := reading.number(_result(recipe, rows, columns), "The bound")) >= _GAP:
                raise Wrong(f"For {rows} rows and {columns} columns your bound is {bound:g}, which allows overfitting.")
            for y in (np.sign(X[:, 0]), np.resize([-1.0, 1.0], rows)):
                if np.subtract(*self._scores(X, y)) > bound:
                    raise Wrong(f"On one of the check's data sets, the gap exceeds your {bound:g}.", RECIPE_FAILS)
        return f"No gap exceeds your bound, and your bound stays under {_GAP}."

    def refute(self, case: Any) -> str:
        X, y = evidence.data(*reading.items(case, "X, y", "The evidence"))
        if min((y > 0).sum(), (y < 0).sum()) < 30:
            raise Wrong("Give at least 30 rows of each class, so that the scores mean something.")
        on_train, on_test = self._scores(X, y)
        seen = f"Fitted on a random half, it scores {on_train:.2f} on that half and {on_test:.2f} on the other"
        if on_train - on_test >= _GAP:
            return f"{seen}."
        why = "what it learns carries over" if on_test > 1 - _GAP else "no plane fits even the rows that it sees"
        raise Wrong(f"{seen}. That gap is under {_GAP}, because {why}.", AGREES)

    def _scores(self, X: Floats, y: Floats) -> Floats:
        scores = []
        for seed in range(3):
            train, test = np.array_split(np.random.default_rng(seed).permutation(len(y)), 2)
            svm = evidence.fit(X[train], y[train], kernel="linear")
            scores.append((svm.score(X[train], y[train]), svm.score(X[test], y[test])))
        return np.asarray(np.mean(scores, axis=0))


_NAMED: dict[str, Claim] = {
    "coef0": _CappedByCoef0(),
    "minimum": ValidKernel(np.minimum),
    "overfit": _NeverOverfits(),
    "repeats": _SameModel("C", "m", ((1.0, 2), (0.3, 3), (0.5, 5)), _repeated_rows, decades=2),
    "sigmoid": ValidKernel(lambda x, z: np.tanh(x * z)),
    "straight": _NeverStraight(),
    "unique": _OneOptimum(),
    "units": _SameModel("gamma", "s", ((1.0, 2.0), (0.5, 10.0), (0.2, 0.25)), _other_units, decades=5),
}
