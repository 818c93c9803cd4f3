"""The pictures of 01_feature_maps."""

from typing import Any

import numpy as np

from mercer_checks.datasets import rings, split
from mercer_checks.plots.canvas import BLUE, GREY, ORANGE, result_of, scatter_classes, shade
from mercer_checks.plots.formulas import evaluate, numbers


def lifted_line(ax: Any, height: object, line: object) -> None:
    x = np.linspace(-1, 5, 25)
    lifted = evaluate(height, "x", x)[:, 0]
    w1, w2, b = numbers(line).ravel()
    scatter_classes(ax, np.column_stack([x, lifted]), (x >= 1) & (x <= 3), ["outside", "inside [1, 3]"], size=5)
    ax.set(xlabel="x", ylabel="your height", title="Your lift, and your line", ylim=ax.get_ylim())
    if w2:
        ax.plot(x, -(w1 * x + b) / w2, color="black", linewidth=1.2)
    ax.get_legend().set_loc("upper center")


def xor(ax: Any, feature: object, corners: Any, labels: Any) -> None:
    def lift(points: Any) -> Any:
        return np.column_stack([points, evaluate(feature, "x1 x2", points), np.ones(len(points))])

    weights = np.linalg.lstsq(lift(corners), np.where(labels, 1.0, -1.0))[0]
    shade(ax, lambda points: lift(points) @ weights + 1e-9, 1.6, steps=20)
    scatter_classes(ax, corners, labels, size=9)
    ax.set(xlabel="x1", ylabel="x2", title="A plane, seen from below", aspect="equal")


def ring(axes: Any, circle: Any) -> None:
    """A linear SVM on the lifted ring, and the circle that the student reads off its plane."""
    X, X_test, y, y_test = split(*rings())
    result_of(circle, np.array([0.0, 0.0, 1.0]), -1.0)  # with no answer, stop before the import
    from sklearn.svm import SVC

    lifted, lifted_test = (np.column_stack([points, (points**2).sum(axis=1)]) for points in (X, X_test))
    model = SVC(kernel="linear").fit(lifted, y)
    w, b = model.coef_[0], float(model.intercept_[0])
    centre1, centre2, radius = numbers(result_of(circle, w, b)).ravel()
    side, top = axes
    scatter_classes(side, lifted[:, [0, 2]], y)
    side.plot([-3, 3], -(w[0] * np.array([-3, 3]) + b) / w[2], color="black", linewidth=1.2)
    accuracy = np.mean((lifted_test @ w + b > 0) == y_test)
    side.set(xlabel="x1", ylabel="x1² + x2²", title=f"From the side: test accuracy {accuracy:.3f}")
    scatter_classes(top, X, y)
    angle = np.linspace(0, 2 * np.pi, 80)
    top.plot(centre1 + radius * np.cos(angle), centre2 + radius * np.sin(angle), color="black", linewidth=1.2)
    top.set(xlabel="x1", ylabel="x2", title=f"Your circle: radius {radius:.3f}", aspect="equal")


def two_routes(ax: Any, phi: object) -> None:
    """φ(x)·φ(z) beside (x·z + 1)², as x moves along a line."""
    s, z = np.linspace(-2, 2, 17), np.array([1.0, 0.5])
    X = np.column_stack([s, s / 2 - 1])
    F = evaluate(phi, "x1 x2", np.vstack([z, X]))
    ax.plot(s, (X @ z + 1) ** 2, color=GREY, label="the kernel")
    ax.plot(s, F[1:] @ F[0], "o", color=BLUE, markersize=5, label="your features")
    ax.set(xlabel="s, where x = (s, s/2 − 1)", title="Two routes to k(x, z) at z = (1, ½)")
    ax.legend(loc="upper left")


def with_and_without_coef0(axes: Any, poly_features: Any) -> None:
    """A least-squares classifier on the student's features, for a ring that is not centred on the origin."""
    X, y = rings(150)
    X = X * 0.6 + [1.2, 0.6]
    for ax, coef0 in zip(axes, (1.0, 0.0), strict=True):
        _boundary(ax, poly_features, coef0, X, y)


def cost(ax: Any, poly_dim: object) -> None:
    degrees = np.arange(1, 9)
    counts = evaluate(poly_dim, "n d", [(20, degree) for degree in degrees])[:, 0]
    ax.plot(degrees, np.log10(counts), "o-", color=ORANGE, markersize=4, label="explicit features (your count)")
    ax.plot(degrees, np.log10(20 + degrees), "o-", color=BLUE, markersize=4, label="the kernel")
    ax.set_yticks([2, 4, 6], ["100", "10⁴", "10⁶"])
    ax.set(xlabel="degree", ylabel="multiplications", title="One inner product, 20 columns", ylim=(1, 8.5))
    ax.legend(loc="upper left")


def _boundary(ax: Any, poly_features: Any, coef0: float, X: Any, y: Any) -> None:
    def design(points: Any) -> Any:
        features = np.asarray(result_of(poly_features, points, 2, 1.0, coef0), dtype=float)
        return np.column_stack([features, np.ones(len(points))])

    training = design(X)
    if not np.isfinite(training).all():
        raise ValueError("the features are not all finite")
    weights = np.linalg.lstsq(training, 2.0 * y - 1)[0]
    shade(ax, lambda points: design(points) @ weights, 3.2, steps=31)
    scatter_classes(ax, X, y, size=3)
    accuracy = np.mean((training @ weights > 0) == y)
    ax.set(xlabel="x1", ylabel="x2", title=f"coef0 = {coef0:g}: {accuracy:.0%} of points right", aspect="equal")
