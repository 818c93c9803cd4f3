"""The pictures of 01_feature_maps."""

from typing import Any

import numpy as np

from mercer_checks.datasets import rings, split
from mercer_checks.plots.canvas import BLUE, GREY, ORANGE, result_of, scatter_classes, shade
from mercer_checks.plots.formulas import evaluate, numbers


def lifted_line(ax: Any, height: object, line: object, low: float = 1, high: float = 3) -> None:
    x = low + (high - low) * np.linspace(-0.55, 1.55, 22)
    lifted = evaluate(height, "x", x)[:, 0]
    w1, w2, b = numbers(line).ravel()
    scatter_classes(ax, np.column_stack([x, lifted]), (x >= low) & (x <= high), size=5)
    ax.set(xlabel="x", ylabel="your height", title="Orange should hold just the triangles", ylim=ax.get_ylim())
    u, v = np.meshgrid(ax.get_xlim(), ax.get_ylim())
    ax.contourf(u, v, w1 * u + w2 * v + b, levels=[-np.inf, 0, np.inf], colors=[BLUE, ORANGE], alpha=0.13)
    if w2:
        ax.plot(x, -(w1 * x + b) / w2, color="black", linewidth=1.2)


def xor(ax: Any, feature: object, corners: Any, labels: Any) -> None:
    def lift(points: Any) -> Any:
        return np.column_stack([points, evaluate(feature, "x1 x2", points), np.ones(len(points))])

    weights = np.linalg.lstsq(lift(corners), np.where(labels, 1.0, -1.0))[0]
    shade(ax, lambda points: lift(points) @ weights + 1e-9, 1.6, steps=20)
    scatter_classes(ax, corners, labels, size=9)
    ax.set(xlabel="x1", ylabel="x2", title="The boundary with your feature", aspect="equal")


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


def two_routes(ax: Any, phi: object, gamma: float = 1, coef0: float = 1) -> None:
    """φ(x)·φ(z) beside (γ x·z + coef0)², as x moves along a line."""
    s, z = np.linspace(-2, 2, 17), np.array([1.0, 0.5])
    X = np.column_stack([s, s / 2 - 1])
    F = evaluate(phi, "x1 x2", np.vstack([z, X]))
    ax.plot(s, (gamma * X @ z + coef0) ** 2, color=GREY)
    ax.plot(s, F[1:] @ F[0], "o", color=BLUE, markersize=5)
    ax.set(xlabel="s, where x = (s, s/2 − 1)", ylabel="k(x, z) at z = (1, ½)", title="Dots: your φ(x)·φ(z). Curve: k")


def with_and_without_coef0(ax: Any, poly_features: Any) -> None:
    """Least-squares classifiers on the student's features, for a ring that is not centred on the origin."""
    X, y = rings(150)
    X = X * 0.6 + [1.2, 0.6]
    u, v = np.meshgrid(np.linspace(-2.8, 3.2, 25), np.linspace(-2, 2.8, 19))
    points = np.vstack([X, np.column_stack([u.ravel(), v.ravel()])])
    for coef0, style in ((1.0, "solid"), (0.0, "dashed")):
        features = np.asarray(result_of(poly_features, points, 2, 1.0, coef0), dtype=float)
        design = np.column_stack([np.asarray_chkfinite(features), np.ones(len(points))])
        scores = design[len(X) :] @ np.linalg.lstsq(design[: len(X)], 2.0 * y - 1)[0]
        ax.contour(u, v, scores.reshape(u.shape), levels=[0], colors="black", linewidths=1.2, linestyles=style)
    scatter_classes(ax, X, y)
    ax.plot(0, 0, "+", color="black")
    ax.set(xlabel="x1", ylabel="x2", title="Solid: coef0 = 1. Dashed: coef0 = 0", aspect="equal")


def cost(ax: Any, poly_dim: object) -> None:
    degrees = np.arange(1, 9)
    counts = evaluate(poly_dim, "n d", [(20, degree) for degree in degrees])[:, 0]
    ax.plot(degrees, np.log10(counts), "o-", color=ORANGE, markersize=4)
    ax.plot(degrees, np.log10(20 + degrees), "o-", color=BLUE, markersize=4)
    ax.text(1, 6.3, "with features, by your count", color=ORANGE)
    ax.text(4.5, 1.8, "with the kernel", color=BLUE)
    ax.set_yticks([2, 4, 6], ["100", "10⁴", "10⁶"])
    ax.set(xlabel="degree", ylabel="multiplications", title="One inner product, 20 columns", ylim=(1, 7.2))
