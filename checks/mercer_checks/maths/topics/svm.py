"""Functions on the parts of a kernel machine. Examples are right by construction, or by scikit-learn's word."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from mercer_checks.answers import WRONG_SIGN
from mercer_checks.checking import CALLING_SECONDS, Mistake, check, verdict_of
from mercer_checks.maths.algebra import showing
from mercer_checks.maths.problems import maximise
from mercer_checks.maths.topics.functions import Example, check_function
from mercer_checks.maths.topics.optima import check_minimiser, check_optimal
from mercer_checks.verdict import Misconception, Verdict, passed

_M = Misconception
NO_LOWER_BOUND = _M("alpha-sign-unchecked", "Did not test α ≥ 0", "The box has two sides.")
NO_UPPER_BOUND = _M("alpha-cap-unchecked", "Did not test α ≤ C", "The box has two sides.")
NO_BALANCE = _M(
    "balance-unchecked", "Did not test Σ αᵢyᵢ = 0", "What did stationarity in b say? It can fail either way."
)
INSIDE_ALLOWED = _M(
    "margin-violation-missed", "Let a point with α < C lie inside the margin", "Who may have y f(x) below 1?"
)
OUTSIDE_ALLOWED = _M(
    "slackness-unchecked", "Let a point with α > 0 lie beyond the margin", "Who may have y f(x) above 1?"
)
ALL_ON_MARGIN = _M("all-on-margin", "Put every point on the margin", "A point with α = 0 may lie further out.")
HARD_MARGIN = _M(
    "hard-margin-only", "Tested the hard margin's conditions", "A point with α = C has paid for its slack."
)
STRICT = _M("strict-inequality", "Kept α = 0 or α = C off the margin", "Both factors of a product may be 0 at once.")
INTERCEPT = _M("intercept-mishandled", "Left out or misplaced the intercept", "It is right while b = 0.")
NO_TOLERANCE = _M("exact-comparison", "Compared floats exactly", "Give every comparison room of tol, on its safe side.")
FIXED_TOLERANCE = _M("tol-ignored", "Used a fixed tolerance", "Every comparison should use the argument tol.")
NOT_SQUARED = _M("distance-not-squared", "Did not square the distance", "It is right at distances 0 and 1 only.")
GAMMA_MISPLACED = _M("gamma-misplaced", "Left out or misplaced γ", "It is right while γ = 1. Compare with the formula.")
LABELS_RETURNED = _M("sign-returned", "Returned the sign, not the decision value", "Return f(x) itself.")
ROWS_AS_FEATURES = _M(
    "kernel-as-features",
    "Gave the Gram matrix to an SVM as if it held features",
    "The SVM took the rows of K for feature vectors, and applied another kernel to them. Tell it what K is.",
)
ROWS_REORDERED = _M("rows-reordered", "Returned the labels in another order", "Label i belongs to the point test[i].")
C_IGNORED = _M("c-ignored", "Did not pass C on", "It is right for C = 1, the default.")
NO_PENALTY = _M("penalty-missing", "Left out the ridge penalty", "That fits y exactly. Where is λ?")
PENALTY_ON_C = _M("penalty-on-coefficients", "Penalised ‖c‖² in place of cᵀKc", "‖w‖² is cᵀKc, not cᵀc.")
PENALTY_SCALED = _M("penalty-scaled", "Gave λ another scale", "The objective has a sum, not a mean, and no factor ½.")
PENALTY_BROADCAST = _M("penalty-broadcast", "Added λ to every entry of K", "In NumPy, K + lam adds to every entry.")

_SMALL_MISS = 5e-4  # 500 times the usual tolerance, and half of scikit-learn's


@check()
def check_svm_multipliers(
    answer: object, K: Any, y: Any, *, other_than: object = None, name: str = "the answer"
) -> Verdict:
    """The answer is any solution of the hard-margin dual for the Gram matrix K and the labels y, each +1 or -1."""
    names = " ".join(f"alpha{number}" for number in range(1, len(y) + 1))
    alpha = sp.symbols(names, real=True, seq=True)
    c = np.array(alpha) * y
    dual = maximise(sum(alpha) - c @ K @ c / 2, names, [*(each >= 0 for each in alpha), sp.Eq(sum(c), 0)])
    return verdict_of(check_optimal, answer, dual, other_than=other_than, name=name)


@check(CALLING_SECONDS)
def check_kkt_checker(function: object, *, name: str = "the function") -> Verdict:
    """`function(K, y, alpha, b, C, tol)` is true just when α and b meet a soft-margin SVM's KKT conditions.

    In each example a condition holds to within tol / 10 or is missed by over 50 tol, so any fair use of tol passes.
    """
    claim = f"{name} is true exactly when the KKT conditions hold"
    return _in_stages(function, list(_kkt_traps()), list(_kkt_drawn()), name=name, claim=claim)


@check(CALLING_SECONDS)
def check_decision_function(function: object, *, name: str = "the function") -> Verdict:
    """`function(X, support_vectors, dual_coef, intercept, gamma)` is a binary RBF SVC's `decision_function`."""
    from sklearn.svm import SVC

    def example(train: Any, y: Any, X: Any, gamma: float, why: str = "", trap: Misconception | None = None) -> Example:
        model, X = SVC(gamma=gamma).fit(train, y), np.array(X, dtype=float)
        parts = {
            "support_vectors": model.support_vectors_,
            "dual_coef": model.dual_coef_,
            "intercept": model.intercept_,
        }
        return Example({"X": X, **parts, "gamma": gamma}, model.decision_function(X), why, trap)

    pair, near, rng = [[0, 0], [1, 0]], [[0, 0], [1, 0], [1, 0]], np.random.default_rng(0)
    traps = [
        example(pair, [0, 1], near, 1.0, "Each entry of dual_coef is αᵢyᵢ, with its sign already in it."),
        example(pair, [0, 1], [[2, 0], [0, 0], [-1, 0]], 1.0, trap=NOT_SQUARED),
        example(pair, [0, 1], near, 0.25, trap=GAMMA_MISPLACED),
        example([*pair, [1, 0]], [0, 1, 1], near, 1.0, trap=INTERCEPT),
    ]
    drawn = [
        example(rng.normal(size=(12, columns)), np.arange(12) % 3 > 0, rng.normal(size=(rows, columns)), gamma)
        for rows, columns, gamma in ((1, 2, 0.5), (12, 1, 2.0), (7, 5, 0.1))
    ]
    right = {id(each.arguments["X"]): each.expected for each in traps + drawn}
    mistakes = [
        Mistake(WRONG_SIGN, lambda X, *_: -right[id(X)]),
        Mistake(LABELS_RETURNED, lambda X, *_: np.sign(right[id(X)])),
    ]
    claim = f"{name} agrees with SVC.decision_function"
    hint = "For one row of X, add up dual_coef times the kernel over every support vector. Distances use every column."
    return _in_stages(function, traps, drawn, name=name, claim=claim, rtol=1e-7, mistakes=mistakes, hint=hint)


@check(CALLING_SECONDS)
def check_precomputed_svm(function: object, *, name: str = "the function") -> Verdict:
    """`function(K, y_train, train, test, C)` predicts the rows `test` as an SVC trained on the rows `train` does."""
    from sklearn.svm import SVC

    rng, examples, features = np.random.default_rng(0), [], {}
    for labels, held, C in (([0, 1], 9, 1.0), ([0, 1], 24, 0.01), ([3, 5, 8], 24, 20.0), ([3, 5, 8], 30, 0.05)):
        F, y = rng.normal(size=(90, 6)), rng.choice(labels, 24)
        train, others = np.split(rng.permutation(len(F)), [len(y)])
        F[train, 0] += np.searchsorted(labels, y) - 1
        model = SVC(kernel="linear", C=C, decision_function_shape="ovo").fit(F[train], y)
        # Only rows well clear of every boundary, where the solver's tolerance cannot change the answer.
        test = others[np.abs(model.decision_function(F[others]).reshape(len(others), -1)).min(axis=1) > 0.02][:held]
        arguments = {"K": (K := F @ F.T), "y_train": y, "train": train, "test": test, "C": C}
        examples.append(Example(arguments, model.predict(F[test])))
        features[id(K)] = F

    def instead(kernel: str, *, on_rows: bool) -> Any:
        def predict(K: Any, y: Any, train: Any, test: Any, C: float) -> Any:
            F = features[id(K)] @ features[id(K)][train].T if on_rows else features[id(K)]
            return SVC(kernel=kernel, C=C if on_rows else 1).fit(F[train], y).predict(F[test])

        return predict

    mistakes = [Mistake(ROWS_AS_FEATURES, instead(kernel, on_rows=True)) for kernel in ("rbf", "linear")]
    mistakes.append(Mistake(C_IGNORED, instead("linear", on_rows=False)))
    right = {id(each.arguments["K"]): each.expected for each in examples}
    mistakes.append(Mistake(ROWS_REORDERED, lambda K, y, train, test, C: right[id(K)][np.argsort(test)]))
    claim = f"{name} predicts as an SVM with the kernel K does"
    verdict = verdict_of(check_function, function, examples, name=name, claim=claim, mistakes=mistakes)
    usual = "Keep train and test in the order given, and set nothing in the SVC but its kernel and C."
    hint = "Print the shapes of the blocks that you cut from K. With two arrays, K[rows, columns] picks single entries."
    return replace(verdict, hint=hint) if "raised" in verdict.detail else verdict.or_hint(usual)


@check(CALLING_SECONDS)
def check_kernel_ridge(function: object, *, name: str = "the function") -> Verdict:
    """`function(K, y, lam)` returns any c that minimises ‖y − Kc‖² + λ cᵀKc. A singular K has many."""

    def objective(c: Any, K: Any, y: Any, lam: float) -> float:
        return float(np.sum((y - K @ c) ** 2) + lam * c @ K @ c)

    rng = np.random.default_rng(0)
    calls = [{"K": np.array([[2.0, 1.0], [1.0, 3.0]]), "y": np.array([1.0, -2.0]), "lam": 3.0}]
    for rows, rank, lam in ((1, 1, 0.5), (3, 5, 0.25), (5, 7, 2.0), (5, 2, 0.1)):
        F = rng.normal(size=(rows, rank))
        calls.append({"K": F @ F.T, "y": rng.normal(size=rows), "lam": lam})
    calls.append({"K": np.ones((2, 2)), "y": np.array([1.0, 3.0]), "lam": 1.0})  # one point twice: exactly singular
    mistakes = [
        Mistake(NO_PENALTY, lambda c, K, y, lam: objective(c, K, y, 0)),
        Mistake(PENALTY_ON_C, lambda c, K, y, lam: objective(c, K, y, 0) + lam * c @ c),
        Mistake(PENALTY_SCALED, lambda c, K, y, lam: objective(c, K, y, lam * len(y))),
        Mistake(PENALTY_SCALED, lambda c, K, y, lam: objective(c, K, y, lam * 2)),
        Mistake(PENALTY_SCALED, lambda c, K, y, lam: objective(c, K, y, lam / 2)),
        Mistake(PENALTY_BROADCAST, lambda c, K, y, lam: objective(c, K + lam, y, 0)),
    ]
    # Without its penalty, an answer may well raise on a singular K. So those two come once the others have passed.
    first = verdict_of(check_minimiser, function, objective, calls[:-2], _rows, name=name, mistakes=mistakes)
    if not first:
        return first
    verdict = verdict_of(check_minimiser, function, objective, calls, _rows, name=name)
    if verdict.status == "failed" and not verdict.misconception:
        return replace(verdict, hint="This K is singular. Did you take the factor K out before solving?")
    return verdict


def _rows(K: Any, *_: Any) -> int:
    return len(K)


def _in_stages(function: object, traps: list[Example], drawn: list[Example], **options: Any) -> Verdict:
    """Small examples that each isolate one mistake, and then larger ones, whose failure names none."""
    for examples in (traps, drawn):
        if not (verdict := verdict_of(check_function, function, examples, **options)):
            return verdict
    return passed(verdict.claim, "tested", f"It is right on all {len(traps) + len(drawn)} examples.")


def _machine(y: Any, alpha: Any, signed: Any, C: float, b: float = 0, tol: float = 1e-6) -> dict[str, Any]:
    """Arguments with a PSD K that gives the points exactly these values of y f(x)."""
    signs, weights = np.array(y, dtype=float), np.array(alpha, dtype=float)
    scores = signs * np.array(signed) - b
    K = np.outer(scores, scores) / ((signs * weights) @ scores or 1) + 0.0
    return {"K": K, "y": signs, "alpha": weights, "b": float(b), "C": float(C), "tol": tol}


def _kkt_traps() -> Iterator[Example]:
    def example(holds: bool, why: str, trap: Misconception | None, y: Any, alpha: Any, m: Any, *rest: Any) -> Example:
        values = f"The values yᵢ f(xᵢ) are {showing.rounded(np.array(m, dtype=float), 12)}."
        return Example(_machine(y, alpha, m, *rest), holds, f"{values} {why}", trap)

    two, three, four, half = (1, -1), (1, -1, 1), (1, -1, 1, -1), (0.5, 0.5)
    yield example(True, "Both points are free, and on the margin.", None, two, half, (1, 1), 2)
    yield example(False, "Several conditions fail.", None, (*three, 1), (3, 1, 0, -1), (0.5, 3, 0, 0.5), 2)
    yield example(True, "The last point is beyond the margin.", ALL_ON_MARGIN, three, (*half, 0), (1, 1, 2), 2)
    yield example(True, "Both have α = C.", HARD_MARGIN, two, (1, 1), half, 1)
    yield example(True, "The last two have α = C.", HARD_MARGIN, four, (*half, 1, 1), (1, 1, -0.5, 0.5), 1)
    yield example(True, "All have α = C.", HARD_MARGIN, four, (1, 1, 1, 1), (0.75, 0.75, 0.5, -1.5), 1)
    yield example(True, "The last point has α = 0.", STRICT, three, (*half, 0), (1, 1, 1), 2)
    yield example(True, "Both have α = C.", STRICT, two, half, (1, 1), 0.5)
    yield example(True, "They include b.", INTERCEPT, two, half, (1, 1), 2, 1)
    for miss in (0.5, _SMALL_MISS):
        up, down = 1 + miss, 1 - miss
        for why, trap, *machine in (
            ("The last α is negative.", NO_LOWER_BOUND, three, (up, 1, -miss), (1, 1, 1), 2),
            ("The first α is above C.", NO_UPPER_BOUND, (1, -1, -1), (2 * up, up, up), (1, 1, 1), 2),
            ("Σ αᵢyᵢ is above 0.", NO_BALANCE, two, (up, 1), (1, 1), 2),
            ("Σ αᵢyᵢ is below 0.", NO_BALANCE, two, (1, up), (1, 1), 2),
            ("The last is inside the margin, with α = 0.", INSIDE_ALLOWED, three, (*half, 0), (1, 1, down), 2),
            ("The last is inside the margin, with 0 < α < C.", INSIDE_ALLOWED, two, (1, 1), (1, down), 2),
            ("The first is beyond the margin, with 0 < α < C.", OUTSIDE_ALLOWED, two, (1, 1), (up, 1), 2),
            ("The first is beyond the margin, with α = C.", OUTSIDE_ALLOWED, two, (1, 1), (up, 1), 1),
        ):
            yield example(False, why, FIXED_TOLERANCE if miss == _SMALL_MISS else trap, *machine)
    yield example(False, "The last is misclassified, with α = 0.", INSIDE_ALLOWED, three, (*half, 0), (1, 1, -2), 2)
    yield example(False, "Every point is inside the margin, with α = 0.", INSIDE_ALLOWED, two, (0, 0), (0, 0), 1)
    yield example(False, "They include b.", INTERCEPT, two, half, (1.5, 0.5), 2, 0.5)
    for e, tol, trap in ((1e-9, 1e-6, NO_TOLERANCE), (1e-4, 1e-2, FIXED_TOLERANCE)):
        for y, alpha, m in (
            (two, (1, 1), (1 + e, 1 - e)),
            (two, (1 + e, 1), (1, 1)),
            (two, (2 + e, 2 - e), (0.25, 0.25)),
            (four, (*half, e, -e), (1, 1, 2, 2)),
            (four, (2, 2, 0, 0), (1 + e, 1, 1 - e, 1)),
        ):
            yield example(True, "Every condition holds to well within tol.", trap, y, alpha, m, 2, 0, tol)


def _kkt_drawn() -> Iterator[Example]:
    rng = np.random.default_rng(0)
    for C in (0.5, 1, 10) * 8:
        first, second = rng.uniform(0.1, 0.4, 2) * C
        side, order = rng.choice([1, -1]), rng.permutation(8)
        y = side * np.array([1, 1, -1, 1, -1, 1, 1, -1])
        alpha = np.array([first, second, first + second, C, C, 0, 0, 0])
        m = np.array([1, 1, 1, *rng.uniform(0, 0.9, 2), *rng.uniform(1.1, 3, 3)])
        if (moved := rng.integers(-4, 8)) >= 0:
            m[moved] = 0.6 if alpha[moved] == 0 or moved == 0 else 1.4
        arguments = _machine(y[order], alpha[order], m[order], C, rng.normal())
        # A part that α does not feel makes K a general PSD matrix.
        signed, noise = arguments["alpha"] * arguments["y"], rng.normal(size=(8, 5))
        noise -= np.outer(signed, signed @ noise) / (signed @ signed)
        why = f"The values yᵢ f(xᵢ) are {showing.rounded(m[order], 3)}."
        yield Example(arguments | {"K": arguments["K"] + noise @ noise.T}, bool(moved < 0), why)
