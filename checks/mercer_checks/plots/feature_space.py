"""The pictures of 09_feature_space."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mercer_checks.maths.topics.graphs import adjacency
from mercer_checks.plots.canvas import BLUE, GREEN, GREY, ORANGE, RED, result_of, scatter_classes
from mercer_checks.plots.formulas import evaluate, numbers


def expansion(ax: Any, eigenvalues: object, eigenfunctions: object, kernel: Callable[[Any, Any], Any]) -> None:
    x = np.linspace(-np.pi, np.pi, 49)
    E, at = evaluate(eigenfunctions, "x", x), 28  # where no wave of the kernel is 0
    terms = E * E[at] * numbers(eigenvalues).ravel()
    ax.plot(x, kernel(x, x[at]), color=GREY, linewidth=5, alpha=0.4, label="the kernel")
    ax.plot(x, terms, color=ORANGE, linewidth=0.9)[0].set_label("your terms")
    ax.plot(x, terms.sum(axis=1), color=BLUE, label="their sum")
    ax.set(xlabel="x", title="k(x, π/6), built from your eigenfunctions")
    ax.legend(loc="upper left")


def components(axes: Any, principal_axes: Any) -> None:
    """Three rings, and their coordinates along the student's axes."""
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.preprocessing import KernelCenterer

    ring, angle = np.arange(120) % 3, np.linspace(0, 2 * np.pi, 120, endpoint=False)
    radius = 0.3 + 1.1 * ring + np.random.default_rng(0).normal(0, 0.06, 120)
    X = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    K = KernelCenterer().fit_transform(rbf_kernel(X, gamma=0.5))
    scatter_classes(axes[0], X, ring)
    scatter_classes(axes[1], K @ np.asarray(result_of(principal_axes, K, 2), dtype=float), ring)
    axes[0].set(xlabel="x1", ylabel="x2", title="Three rings", aspect="equal")
    axes[1].set(xlabel="first axis", ylabel="second axis", title="Along your axes, for the RBF kernel")


def band(ax: Any, gp_predict: Any) -> None:
    seen, x = np.array([-4, -3.4, -2.9, -2.2, -1.6, 1.5, 2, 2.3]), np.linspace(-5, 5, 120)
    y = np.sin(1.3 * seen) + np.random.default_rng(0).normal(0, 0.1, len(seen))
    K, K_new = (np.exp(-((rows[:, None] - seen) ** 2) / 2) for rows in (seen, x))
    mean, variance = (np.ravel(each) for each in result_of(gp_predict, K, K_new, np.ones(len(x)), y, 0.01))
    spread = 2 * np.sqrt(variance)
    ax.fill_between(x, mean - spread, mean + spread, color=BLUE, alpha=0.18, linewidth=0)
    ax.plot(x, mean, color=BLUE)
    ax.plot(seen, y, "o", color="black", markersize=4)
    ax.set(xlabel="x", title="Your mean, and two standard deviations on each side")


def atlas(ax: Any, graph_kernel: Any, centre: Any, principal_axes: Any, joined: object, apart: object) -> None:
    """Kernel PCA of a collection of graphs, each drawn where it lands. The student's two are the new points."""
    from matplotlib.collections import LineCollection

    colours, graphs = zip(*_collection(), strict=True)
    twins = [adjacency(joined), adjacency(apart)]
    rows = np.array([[float(result_of(graph_kernel, A, B)) for B in graphs] for A in (*graphs, *twins)])
    centred = np.asarray(result_of(centre, rows, rows[:-2]), dtype=float)
    places = centred @ np.asarray(result_of(principal_axes, centred[:-2], 2), dtype=float)
    places = (places - places.min(axis=0)) / np.ptp(places, axis=0) * (1.25, 1)

    def sketch(A: Any, at: Any, size: float, colour: str) -> None:
        points = at + size * _layout(A)
        ax.add_collection(LineCollection(list(points[np.argwhere(np.triu(A))]), colors=colour, linewidths=1.1))
        ax.plot(*points.T, "o", color=colour, markersize=1.6 + 12 * size)

    for A, place, colour in zip(graphs, places, colours, strict=False):
        sketch(A, place, 0.075, colour)
    for A, place, height, label in zip(twins, places[-2:], (0.8, 0.2), ("joined", "apart"), strict=True):
        sketch(A, np.array([1.72, height]), 0.21, RED)
        ax.text(1.72, height - 0.28, label, color=RED, ha="center")
        ax.plot([1.48, place[0]], [height, place[1]], ":", color=RED, linewidth=1)
        ax.plot(*place, "*", color=RED, markersize=15, markeredgecolor="white")
    ax.set(xlim=(-0.12, 2), ylim=(-0.12, 1.12), aspect="equal", title="Your atlas of graphs, and where your two land")
    ax.set_axis_off()


def _collection() -> Iterator[tuple[str, Any]]:
    def path(n: int) -> list[tuple[int, int]]:
        return list(itertools.pairwise(range(n)))

    for n in (5, 8, 11):
        yield BLUE, adjacency([*path(n), (0, n - 1)])
    for n in (4, 5, 6, 7):  # ladders
        yield GREEN, adjacency([*path(2 * n), *((v, 2 * n - 1 - v) for v in range(n))])
    for n in (3, 5):  # rings with a spike at each vertex
        yield ORANGE, adjacency([*path(n), (0, n - 1), *((v, n + v) for v in range(n))])
    yield GREY, adjacency([*path(12), (0, 11), (0, 3), (1, 10), (2, 11)])


def _layout(A: Any) -> Any:
    """Points in the unit disc whose distances are near those along the edges, by stress majorisation."""
    from scipy.sparse.csgraph import shortest_path

    steps = shortest_path(A.astype(float), directed=False)
    weights = np.where(np.isinf(steps), 0.05, 1 / steps.clip(1) ** 2)
    steps[np.isinf(steps)] = 3

    def relaxed(points: Any) -> tuple[float, Any]:
        for _ in range(30):
            offsets = points[:, None] - points
            lengths = np.linalg.norm(offsets, axis=2).clip(1e-9)
            wanted = points + offsets * (steps / lengths)[..., None]
            points = np.einsum("ij,ijk->ik", weights, wanted) / weights.sum(axis=1, keepdims=True)
        return np.sum(weights * (lengths - steps) ** 2), points

    # Either start leaves some graphs tangled: a circle, or the graph's two slowest modes.
    angle = np.linspace(0, 2 * np.pi, len(A), endpoint=False)
    circle = np.column_stack([np.cos(angle), np.sin(angle)]) / 4
    modes = np.linalg.eigh(np.diag(weights.sum(axis=1)) - weights)[1][:, 1:3] + circle / 10
    _, points = min((relaxed(len(A) * start) for start in (circle, modes)), key=lambda found: found[0])
    points -= (points.max(axis=0) + points.min(axis=0)) / 2
    return points / np.linalg.norm(points, axis=1).max()
