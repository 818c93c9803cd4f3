"""The pictures of 04_rbf_taylor."""

from typing import Any

import numpy as np

from mercer_checks.plots.canvas import BLUE, GREEN, GREY, ORANGE, RED, result_of
from mercer_checks.plots.closure import heat_map
from mercer_checks.plots.formulas import evaluate, numbers

_COLOURS = (BLUE, ORANGE, GREEN, RED)


def features(ax: Any, phi_n: object, about: float = 0) -> None:
    x = about + np.linspace(-3.6, 3.6, 55)
    for n, colour in zip((0, 1, 2, 7), _COLOURS, strict=True):
        ax.plot(x, evaluate(phi_n, "x gamma n", [(value, 1, n) for value in x]), color=colour, label=f"n = {n}")
    ax.set(xlabel="x", title="Your features, at γ = 1")
    ax.legend()


def convergence(axes: Any, rbf_features: Any) -> None:
    """The cut series beside the kernel, near the origin and far from it."""
    x = np.linspace(-3, 3, 121)
    for ax, z in zip(axes, (0.5, 2.0), strict=True):
        ax.plot(x, np.exp(-((x - z) ** 2)), color=GREY, linewidth=5, alpha=0.4, label="the kernel")
        for order, colour in zip((2, 6, 14), _COLOURS, strict=False):
            F = np.asarray(result_of(rbf_features, np.append(x, z), 1.0, order), dtype=float)
            ax.plot(x, F[:-1] @ F[-1], color=colour, linewidth=1.4, label=f"order {order}")
        ax.set(xlabel="x", title=f"k(x, {z:g}) at γ = 1")
    axes[0].legend(loc="upper left")


def orders(ax: Any, order_needed: Any) -> None:
    radii = np.linspace(0.25, 3, 12)
    for gamma, colour in zip((2.0, 1.0, 0.25), _COLOURS, strict=False):
        needed = [float(result_of(order_needed, gamma, float(radius), 1e-3)) for radius in radii]
        ax.plot(radii, needed, "o-", color=colour, markersize=3, label=f"γ = {gamma:g}")
    ax.set(xlabel="radius", ylabel="order", title="Your order for an error of 0.001")
    ax.legend(loc="upper left")


def limits(axes: Any, wide: object, narrow: object, points: Any) -> None:
    """The student's two limits, on either side of a Gram matrix that is far from both."""
    for ax, answer, title in ((axes[0], wide, "Yours, as γ → 0"), (axes[2], narrow, "Yours, as γ → ∞")):
        heat_map(ax, numbers(answer).reshape(len(points), -1), title)
    gram_matrices(axes[1:2], [0.2], points)


def gram_matrices(axes: Any, gammas: Any, points: Any = (-2.5, -2, -1.5, -0.5, -0.5, 0, 0.5, 1.5, 2)) -> None:
    x = np.array(points)
    for ax, gamma in zip(axes, gammas, strict=True):
        heat_map(ax, np.exp(-gamma * (x[:, None] - x) ** 2), f"γ = {gamma:g}")
