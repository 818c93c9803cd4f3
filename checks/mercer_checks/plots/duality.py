"""The pictures of 05_dual_kkt."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mercer_checks.datasets import rings
from mercer_checks.maths.algebra.domains import domain_of
from mercer_checks.maths.algebra.reading import float_array
from mercer_checks.maths.problems import in_order
from mercer_checks.plots.canvas import BLUE, GREEN, GREY, ORANGE, RED, result_of, scatter_classes, shade, shade_grid
from mercer_checks.plots.formulas import evaluate, numbers


def _listed(answer: object, names: str) -> object:
    return in_order(answer, domain_of(names).symbols)


@dataclass(frozen=True)
class Nearest:
    """The point nearest to `target` with wall·x ≤ limit and x1 − x2 ≥ −gap. Only the first constraint is active."""

    target: tuple[int, int] = (3, 2)
    wall: tuple[int, int] = (1, 2)
    limit: int = 4
    gap: int = 1


_COMMON = Nearest()


def nearest_problem(ax: Any, problem: Nearest = _COMMON) -> None:
    """The small problem: circles of equal objective, and the feasible region."""
    (u, v), (first, second) = problem.target, problem.wall
    corner = np.linalg.solve([problem.wall, (-1, 1)], [problem.limit, problem.gap])
    edge = corner + 20 * np.array([(-1, -1), (0, 0), (second, -first)])
    ax.fill(*edge.T, color=BLUE, alpha=0.15, linewidth=0)
    ax.plot(*edge.T, color=BLUE, linewidth=1)
    angle = np.linspace(0, 2 * np.pi, 60)
    for radius in (0.5, 1, 2, 3):
        ax.plot(u + radius * np.cos(angle), v + radius * np.sin(angle), color=GREY, linewidth=0.6)
    ax.plot(u, v, "+", color="black")
    ax.set(xlim=(-1.5, u + 1.5), ylim=(v - 4.5, v + 1.5), xlabel="x1", ylabel="x2", aspect="equal")
    ax.set_title("Blue: feasible")


def forces(ax: Any, point: object, multipliers: object, problem: Nearest = _COMMON) -> None:
    """The objective's pull on the student's point, and each wall's push."""
    at, (first, second) = numbers(_listed(point, "x1 x2")).ravel(), numbers(_listed(multipliers, "alpha1 alpha2")).flat
    nearest_problem(ax, problem)
    pushes = ((-first * np.array(problem.wall), BLUE), (-second * np.array([-1, 1]), BLUE))
    for force, colour in ((2 * (problem.target - at), RED), *pushes):
        if force.any():
            ax.arrow(*at, *(0.3 * force), color=colour, width=0.03, head_width=0.17, length_includes_head=True)
    ax.plot(*at, "o", color="black")
    ax.set_title("Orange pulls, blue pushes back")


def lower_bounds(ax: Any, q: object, problem: Nearest = _COMMON) -> None:
    """The student's dual function, under the objective's values at feasible points."""
    excess = np.dot(problem.wall, problem.target) - problem.limit
    alpha, least = np.linspace(0, 0.85 * excess, 26), excess**2 / np.dot(problem.wall, problem.wall)
    for second, colour in ((0, ORANGE), (0.5, GREEN)):
        ax.plot(alpha, evaluate(q, "alpha1 alpha2", [(a, second) for a in alpha]), color=colour, label=f"α2 = {second}")
    ax.axhspan(least, 1.7 * least, color=BLUE, alpha=0.15, linewidth=0)
    ax.text(alpha.mean(), 1.3 * least, "values of f at feasible points", ha="center")
    ax.set(xlabel="α1", ylabel="q", title="Your dual function", ylim=(-1.1 * least, 1.7 * least))
    ax.legend(loc="lower center")


def weights(ax: Any, w: object, points: Any, labels: Any) -> None:
    """The student's w at the optimal multipliers, with the margin on each side. Every point is a support vector."""
    from sklearn.svm import SVC

    model, alpha = SVC(kernel="linear", C=1e6, tol=1e-8).fit(points, labels), np.zeros(len(labels))
    alpha[model.support_] = np.abs(model.dual_coef_[0])
    normal = evaluate(_listed(w, "w1 w2"), "alpha1 alpha2 alpha3", alpha).reshape(2)
    b, reach = labels[0] - normal @ points[0], np.abs(points).max() + 1
    shade(ax, lambda grid: grid @ normal + b, reach)
    u = np.array([-reach, reach])
    for side in (1, -1):
        ax.plot(u, (side - b - normal[0] * u) / normal[1], ":", color=GREY, linewidth=1)
    scatter_classes(ax, points, labels, size=8)
    ax.set(xlim=u, ylim=u, aspect="equal", title="Your w, at the optimal α")


def dual_hill(ax: Any, dual: object, labels: Any = (1, -1, -1)) -> None:
    """The student's dual function where the two classes' multipliers balance. One of the three labels is +1."""
    u, v = np.meshgrid(*[np.linspace(0, 0.5, 16)] * 2)
    pair = np.flatnonzero(np.less(labels, 0))
    alphas = np.outer(u + v, np.ones(3))
    alphas[:, pair] = np.column_stack([u.ravel(), v.ravel()])
    heights = evaluate(dual, "alpha1 alpha2 alpha3", alphas).reshape(u.shape)
    ax.contourf(u, v, heights, levels=9, cmap="Blues")
    ax.plot(*alphas[heights.argmax(), pair], "*", color=ORANGE, markersize=11, clip_on=False)
    ax.set(xlabel=f"α{pair[0] + 1}", ylabel=f"α{pair[1] + 1}", title=f"Your dual peaks near {heights.max():.2f}")
    ax.set_aspect("equal")


def corners(ax: Any, answer: object, points: Any, labels: Any, degree: int, extra: float = 0) -> None:
    """The boundary that the student's multipliers draw with the kernel (x·z + 1)^degree + extra·(x·z)^degree."""
    alpha = numbers(_listed(answer, "alpha1 alpha2 alpha3 alpha4")).reshape(len(labels))

    def without_b(grid: Any) -> Any:
        return ((grid @ points.T + 1) ** degree + extra * (grid @ points.T) ** degree) @ (alpha * labels)

    low, high = points.min(axis=0), points.max(axis=0)
    u, v = np.meshgrid(*np.linspace(1.5 * low - high / 2, 1.5 * high - low / 2, 60).T)
    shade_grid(ax, u, v, without_b(np.column_stack([u.ravel(), v.ravel()])) + np.mean(labels - without_b(points)))
    scatter_classes(ax, points, labels, size=8)
    for point, value in zip(points, alpha, strict=True):
        ax.text(point[0], point[1] + 0.25, f"α = {value:.3g}", ha="center")
    ax.set(xlabel="x1", ylabel="x2", title="Your multipliers, and their boundary")


def staircase(axes: Any, is_optimal: Any) -> None:
    """Each order's multiplier against y f(x), when the solver is stopped early and when it has finished."""
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.svm import SVC

    X, fraud = rings(60, seed=7, spread=0.7)
    K, y = rbf_kernel(X, gamma=0.5), 2.0 * fraud - 1
    for ax, steps, when in zip(axes, (12, -1), ("After 12 steps", "At the end"), strict=True):
        model, alpha = SVC(kernel="precomputed", C=2, tol=1e-7, max_iter=steps).fit(K, y), np.zeros(len(y))
        alpha[model.support_] = np.abs(model.dual_coef_[0])
        optimal = result_of(is_optimal, K, y, alpha, float(model.intercept_[0]), 2.0, 1e-4)
        ax.plot([-1.5, 1, 1, 2.5], [2, 2, 0, 0], color=GREY, linewidth=0.8)
        scatter_classes(ax, np.column_stack([y * model.decision_function(K), alpha]), y, size=5)
        ax.set_xticks([-1, 0, 1, 2])
        ax.set(xlabel="y f(x)", ylabel="α", title=f"{when}. You say: {'optimal' if optimal else 'not optimal'}")


def rebuilt(ax: Any, decision: Any) -> None:
    """The student's decision function for an SVM on the ring, with its support vectors circled."""
    from sklearn.svm import SVC

    X, y = rings(150)
    model = SVC(gamma=0.5, C=10).fit(X, y)
    parts = model.support_vectors_, model.dual_coef_, model.intercept_, 0.5
    shade(ax, lambda grid: float_array(result_of(decision, grid, *parts)), 3.5, steps=31)
    scatter_classes(ax, X, y)
    ax.plot(*model.support_vectors_.T, "o", markersize=7, markerfacecolor="none", color="black", markeredgewidth=0.7)
    ax.set(aspect="equal", title=f"Your boundary, from {len(model.support_)} of {len(X)} orders")


def ridge(axes: Any, ridge_coefficients: Any) -> None:
    """The student's fit to a noisy wave, as a sum of one bump for each point."""
    rng = np.random.default_rng(2)
    x, grid = np.sort(rng.uniform(0, 6, 14)), np.linspace(0, 6, 90)
    y = np.sin(x) + rng.normal(0, 0.25, len(x))
    K, bumps = (np.exp(-2 * np.subtract.outer(rows, x) ** 2) for rows in (x, grid))
    for ax, lam in zip(axes, (0.001, 0.3), strict=True):
        c = float_array(result_of(ridge_coefficients, K, y, lam)).reshape(len(x))
        ax.plot(grid, bumps * c, color=GREY, linewidth=0.5, alpha=0.6)
        ax.plot(grid, bumps @ c, color=BLUE)
        ax.plot(x, y, "o", color=ORANGE, markersize=4)
        ax.set(xlabel="x", ylim=(-2, 2), title=f"Your fit and its bumps, λ = {lam}")
