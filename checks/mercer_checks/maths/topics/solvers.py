"""Training a kernel machine: the risk that it minimises, the perceptron, and sequential minimal optimisation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mercer_checks.checking import CALLING_SECONDS, Mistake, Wrong, check, claiming, verdict_of
from mercer_checks.maths.algebra import showing
from mercer_checks.maths.topics.functions import Example, check_function
from mercer_checks.maths.topics.results import ROUNDED, Array, close, numbers, pair, require_worked, result_of, shaped
from mercer_checks.verdict import Misconception, Verdict, passed

_M = Misconception
NEGATIVE_LOSS = _M("negative-loss", "Let a loss be negative", "A point with y f(x) > 1 needs no slack.")
ERRORS_ONLY = _M("errors-only", "Charged only the misclassified points", "The loss begins at y f(x) = 1, not at 0.")
LABELS_IGNORED = _M("labels-ignored", "Left the labels out", "Each decision value counts together with its label.")
NO_INTERCEPT = _M("intercept-mishandled", "Left out or misplaced the intercept", "The decision value includes b.")
SUM_FOR_MEAN = _M("sum-for-mean", "Lost the n of the mean", "The SVM sums its losses, and the risk averages them.")
HALF_LOST = _M("half-lost", "Lost the ½ of the SVM's objective", "Divide the SVM's whole objective by one number.")
C_AS_PENALTY = _M("c-as-penalty", "Made λ grow with C", "A large C makes errors dear, so the penalty counts for less.")
PENALTY = _M("penalty-mishandled", "Left out the penalty, or its square", "The risk's second term is λ times ‖w‖².")
TIES_PASS = _M("tie-not-a-mistake", "Took a decision value of 0 for right", "At the start, every decision value is 0.")
SIGNED = _M("signed-alpha", "Returned αᵢyᵢ in place of αᵢ", "No αᵢ is negative.")
STALE = _M("stale-values", "Updated once for each pass", "A mistake changes f at once, for the very next point.")
PASSES = _M("passes-miscounted", "Made the wrong number of passes", "Go through all the points `epochs` times.")
COUNTED_ONCE = _M("counted-once", "Counted one mistake for a point at most", "A point can be wrong in every epoch.")
WITH_INTERCEPT = _M("intercept-added", "Gave the perceptron an intercept", "Here f(x) is w·φ(x), with no b.")
NEAR_TIE = _M("near-tie", "Took a small decision value for 0", "Compare y f(x) with 0 itself, with no tolerance.")
CURVATURE = _M("curvature", "Got ‖φ(xᵢ) − φ(xⱼ)‖² wrong", "Multiply out η. There are two cross terms, with a sign.")
CUT_SHORT = _M("peak-cut-short", "Gave the step taken, not the peak", "t_peak takes no notice of the box.")
OTHER_PAIR = _M("other-pair", "Counted the points from 0", "The pair is the first point and the second.")
SLOPE = _M("slope-at-zero", "Took the slope at α = 0", "g depends on the present multipliers, all of them.")
OUT_OF_BOX = _M("out-of-box", "Left the box", "Cut the step short where the first of the two meets a wall.")
UNBALANCED = _M("unbalanced", "Broke Σ αᵢyᵢ = 0", "Cut t itself, so that both multipliers move by the same amount.")
OTHERS_MOVED = _M("others-moved", "Moved a multiplier outside the pair", "A step changes two multipliers only.")
NOT_THE_BEST = _M(
    "step-not-best", "Stopped where the dual still rises", "Go towards the peak, as far as the box allows."
)
WRONG_B = _M(
    "intercept-wrong",
    "Found the multipliers, but not the intercept",
    "Which b do the KKT conditions allow? There may be no point with 0 < α < C.",
)
UNFINISHED = _M(
    "not-converged",
    "Stopped before the KKT conditions held",
    "Print the pair and t at each step. Can both of the pair move the way that you push them? Do you stop by tol?",
)

_ROOM = 5  # times tol, for any fair way of stopping and of choosing b


@check()
def check_hinge_losses(losses: object, X: Array, y: Array, w: Array, b: float, *, name: str = "your answer") -> Verdict:
    """They are the least slacks that the soft-margin SVM's constraints allow."""
    short = 1 - y * (X @ w + b)
    mistakes = [
        Mistake(NEGATIVE_LOSS, short),
        *(Mistake(ERRORS_ONLY, value * (short > 1)) for value in (short, short - 1, 1)),
        Mistake(LABELS_IGNORED, (1 - X @ w - b).clip(0)),
        *(Mistake(NO_INTERCEPT, (short + shift).clip(0)) for shift in (y * b, 2 * y * b, y * b - b)),
    ]
    with claiming("losses holds the hinge loss of each point") as claim:
        require_worked(losses, "losses", short.clip(0), mistakes, "Make a table of f(x), then y f(x), then the loss.")
    return passed(claim, "tested")


@check()
def check_risk(
    lam: object, risk: object, X: Array, y: Array, w: Array, b: float, C: float, *, name: str = "your answer"
) -> Verdict:
    """With `lam`, mean hinge loss + λ‖w‖² is a multiple of the SVM's objective, and `risk` is its value."""
    losses, n = (1 - y * (X @ w + b)).clip(0), len(y)
    svm = np.array([C * losses.sum(), w @ w / 2])
    loss, penalty = svm * losses.mean() / svm[0]
    weight = penalty / (w @ w)
    with claiming("the risk is a multiple of the SVM's objective") as claim:
        mistakes = [
            *(Mistake(SUM_FOR_MEAN, weight * times) for times in (n, n * n, 2 * n)),
            Mistake(HALF_LOST, weight * 2),
            *(Mistake(C_AS_PENALTY, value) for value in (C, C / 2, C / n, weight * C**2, 1 / weight)),
        ]
        require_worked(lam, "lam", weight, mistakes, "What must you divide the objective by, to make the mean loss?")
        mistakes = [Mistake(SUM_FOR_MEAN, n * loss + penalty), Mistake(HALF_LOST, loss + penalty / 2)]
        mistakes += [Mistake(PENALTY, loss + weight * length) for length in (0, np.linalg.norm(w))]
        require_worked(risk, "risk", loss + penalty, mistakes, "lam is right. Add the penalty to the mean loss.")
    return passed(claim, "tested")


@check(CALLING_SECONDS)
def check_perceptron(function: object, *, name: str = "the function") -> Verdict:
    """`function(K, y, epochs)` counts each point's mistakes, as the perceptron does on the features behind K."""
    rng = np.random.default_rng(0)
    # Whole numbers over powers of 2, so that a decision value of 0 is exactly 0 however it is summed.
    cases = [(np.array([[1.0, 0], [1, 1], [0, 2]]), np.array([1.0, -1, -1]), epochs) for epochs in (1, 3)]
    cases.append((cases[0][0] / 4, cases[0][1], 4))
    for n, width, epochs in ((1, 2, 2), (6, 2, 4), (9, 12, 30), (14, 3, 1), (40, 5, 7)):
        cases.append((rng.integers(-3, 4, (n, width)).astype(float), rng.choice([-1.0, 1.0], n), epochs))
    cases.append((cases[0][0] / 4096, cases[0][1], 4))
    calls = [{"K": F @ F.T, "y": y, "epochs": epochs} for F, y, epochs in cases]
    features = {id(arguments["K"]): F for arguments, (F, _, _) in zip(calls, cases, strict=True)}

    def primal(
        K: Array, y: Array, epochs: int, *, stale: bool = False, once: bool = False, constant: int = 0, lean: float = 0
    ) -> Array:
        pushes = y[:, None] * np.column_stack([features[id(K)], np.full(len(y), constant)])
        w, counts = np.zeros(pushes.shape[1]), np.zeros(len(y))
        for _ in range(epochs):
            start = w
            for i, push in enumerate(pushes):
                if push @ (start if stale else w) + lean * y[i] <= 0 and not (once and counts[i]):
                    w, counts[i] = w + push, counts[i] + 1
        return counts

    mistakes = [
        Mistake(TIES_PASS, lambda K, y, epochs: 0 * y),
        Mistake(TIES_PASS, lambda *arguments: primal(*arguments, lean=1e-9)),
        Mistake(TIES_PASS, lambda *arguments: primal(*arguments, lean=-1e-9)),
        Mistake(SIGNED, lambda K, y, epochs: y * primal(K, y, epochs)),
        Mistake(STALE, lambda *arguments: primal(*arguments, stale=True)),
        Mistake(COUNTED_ONCE, lambda *arguments: primal(*arguments, once=True)),
        Mistake(WITH_INTERCEPT, lambda *arguments: primal(*arguments, constant=1)),
        Mistake(PASSES, lambda K, y, epochs: primal(K, y, 1)),
        Mistake(PASSES, lambda K, y, epochs: primal(K, y, epochs - 1)),
        Mistake(PASSES, lambda K, y, epochs: primal(K, y, epochs + 1)),
    ]
    examples = [Example(arguments, primal(*arguments.values())) for arguments in calls]
    examples[-1] = replace(examples[-1], why="Scaling K down changes no sign.", misconception=NEAR_TIE)
    claim = f"{name} makes the mistakes that the perceptron makes in feature space"
    return verdict_of(check_function, function, examples, name=name, claim=claim, mistakes=mistakes)


@check()
def check_smo_step(
    t_peak: object, alpha_next: object, K: Array, y: Array, alpha: Array, C: float, *, name: str = "your answer"
) -> Verdict:
    """As α₁y₁ rises by t and α₂y₂ falls by t, the dual peaks at `t_peak`, and is best in the box at `alpha_next`."""
    direction = y * np.pad([1, -1], (0, len(y) - 2))

    def dual(at: Array) -> float:
        return float(at.sum() - (at * y) @ K @ (at * y) / 2)

    def parabola(along: Array) -> Array:
        return np.polyfit([-1, 0, 1], [dual(alpha + t * along) for t in (-1, 0, 1)], 2)

    bend, slope, _ = parabola(direction)
    peak = -slope / (2 * bend)
    room = np.where(direction * peak > 0, C - alpha, alpha)[:2].min()
    mistakes = [Mistake(CURVATURE, slope / (K[0, 0] + K[1, 1] + times * K[0, 1])) for times in (0, -1, 2)]
    mistakes.append(Mistake(SLOPE, (y[1] - y[0]) / (2 * bend)))
    mistakes.append(Mistake(CUT_SHORT, np.clip(peak, -room, room)))
    other_bend, other_slope, _ = parabola(y * np.roll(direction * y, 1))
    mistakes.append(Mistake(OTHER_PAIR, -other_slope / (2 * other_bend)))
    with claiming("t_peak and alpha_next are one step of SMO") as claim:
        require_worked(t_peak, "t_peak", peak, mistakes, "Find c first, then g₁ and g₂, then η.")
        yours = numbers(alpha_next, "alpha_next", len(y))
        _require_feasible(yours, y, C, 1e-9)
        if not close(yours[2:], alpha[2:]):
            raise Wrong(f"The rest of alpha_next should still be {showing.tuple_of(alpha[2:])}.", OTHERS_MOVED)
        for size, cause in ((1e-2, NOT_THE_BEST), (1e-6, ROUNDED)):
            for near in (yours + size * direction, yours - size * direction):
                if near.min() >= 0 and near.max() <= C and dual(near) > dual(yours):
                    raise Wrong(f"From {showing.tuple_of(yours)}, the pair can still move and raise the dual.", cause)
    return passed(claim, "tested")


@check(CALLING_SECONDS)
def check_svm_solver(function: object, *, name: str = "the function") -> Verdict:
    """`function(K, y, C, tol)` returns any α and b that meet the soft-margin SVM's KKT conditions to about `tol`."""
    problems = list(_problems())
    with claiming(f"{name} returns a solution of the SVM") as claim:
        for arguments in problems:
            with result_of(function, arguments, name) as value:
                alpha, b = pair(value, "alpha and b")
                K, y, C, tol = arguments.values()
                if isinstance(b, float) and not np.isfinite(b):
                    raise Wrong(f"{name} returned b = {b}.", WRONG_B)
                _require_solved(shaped(alpha, y.shape, "an alpha"), float(shaped(b, (), "a b")), K, y, C, tol)
    return passed(claim, "tested", f"The KKT conditions hold on all {len(problems)} problems.")


def _problems() -> Iterator[dict[str, Any]]:
    for x, labels, C in (
        ((1, 3), (-1, 1), 10.0),
        ((1, 2, 4, 5), (1, -1, 1, -1), 0.5),
        ((2, 3), (1, -1), 0.5),  # no multiplier is free
        ((1, 1, 2, 4), (1, -1, 1, -1), 2.0),  # one point with both labels, where the dual has no curvature
    ):
        yield {"K": np.outer(x, x).astype(float), "y": np.array(labels, dtype=float), "C": C, "tol": 1e-3}
    rng = np.random.default_rng(0)
    for n, share, C, tol, scale in (
        (12, 2, 1.0, 1e-6, 1),
        (30, 4, 5.0, 1e-3, 1),
        (20, 3, 0.02, 1e-3, 1),
        (16, 2, 2e3, 1e-3, 1e-3),
    ):
        y = np.where(np.arange(n) % share, -1.0, 1.0)
        X = rng.normal(size=(n, 3)) + y[:, None] / 3
        yield {"K": scale * np.exp(-np.sum((X[:, None] - X) ** 2, axis=2) / 2), "y": y, "C": C, "tol": tol}


def _require_feasible(alpha: Array, y: Array, C: float, room: float) -> None:
    if alpha.min() < -room or alpha.max() > C + room:
        is_signed = abs(alpha.sum()) <= room and (alpha * y).min() >= -room
        worst = alpha[np.abs(alpha - C / 2).argmax()]
        raise Wrong(f"α holds {worst:.10g}, which is not between 0 and C = {C:g}.", SIGNED if is_signed else OUT_OF_BOX)
    if abs(alpha @ y) > room:
        raise Wrong(f"α = {showing.rounded(alpha)} has Σ αᵢyᵢ = {alpha @ y:.6g}.", UNBALANCED)


def _require_solved(alpha: Array, b: float, K: Array, y: Array, C: float, tol: float) -> None:
    _require_feasible(alpha, y, C, tol)
    scores = K @ (alpha * y)

    def gaps(intercept: float) -> Array:
        """Each point's share of primal minus dual, over C. It is 0 just when that point's KKT conditions hold."""
        short = 1 - y * (scores + intercept)
        return np.asarray(short.clip(0) - alpha / C * short)

    # The second term lets an α within tol of a wall count as on it.
    allowed = _ROOM * tol + tol / C * np.abs(1 - y * (scores + b))
    if (gaps(b) > allowed).any():
        i = int((gaps(b) - allowed).argmax())
        signed = y[i] * (scores[i] + b) + 0.0
        found = f"the point at index {i} has α = {alpha[i] + 0.0:.6g} and y f(x) = {signed:.8g}, with b = {b:.6g}."
        rule = "y f(x) ≥ 1 wherever α < C" if signed < 1 else "y f(x) ≤ 1 wherever α > 0"
        cause = WRONG_B if any(gaps(other).max() <= _ROOM * tol for other in y - scores) else UNFINISHED
        twins = np.flatnonzero(np.equal(K, K[i]).all(axis=1) & (y != y[i]))
        if cause is UNFINISHED and twins.size:
            found += f" It coincides with the point at index {twins[0]}, so that pair has η = 0."
        raise Wrong(f"{found}\nThe KKT conditions ask for {rule}.", cause)
