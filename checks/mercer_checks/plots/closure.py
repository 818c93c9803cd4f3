"""The pictures of 03_closure."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mercer_checks.maths.topics.closure import derived_kernel
from mercer_checks.plots.canvas import BLUE, GREY, ORANGE, result_of
from mercer_checks.plots.formulas import evaluate, numbers


def product(axes: Any, product_features: Any) -> None:
    """A wave kernel, an affine kernel, and the Gram matrix of the student's features for their product."""
    x = np.linspace(-2, 2, 40)
    A, B = np.column_stack([np.cos(5 * x), np.sin(5 * x)]), np.column_stack([x, np.ones_like(x)])
    F = np.asarray(result_of(product_features, A, B), dtype=float)
    grams = {"k₁ = cos 5(x − z)": A @ A.T, "k₂ = xz + 1": B @ B.T, "Your F Fᵀ": F @ F.T}
    for ax, (title, K) in zip(axes, grams.items(), strict=True):
        heat_map(ax, K, title)


def difference(ax: Any, K1: object, K2: object) -> None:
    angle = np.linspace(0, np.pi, 90)
    c = np.column_stack([np.cos(angle), np.sin(angle)])
    first, second = (np.einsum("ni,ij,nj->n", c, numbers(K).reshape(2, 2), c) for K in (K1, K2))
    ax.axhline(0, color=GREY, linewidth=0.8)
    for form, colour, label in ((first, BLUE, "K1"), (second, ORANGE, "K2"), (first - second, "black", "K1 − K2")):
        ax.plot(np.degrees(angle), form, color=colour, label=label)
    ax.set(xlabel="direction of c, in degrees", title="The three quadratic forms", xticks=[0, 90, 180])
    ax.margins(y=0.35)
    ax.legend(loc="upper center", ncols=3, columnspacing=1, handlelength=1.2)


def evidence(ax: Any, answer: object) -> None:
    """A derived kernel on the plane, as a function of x, with z fixed and γ = 1."""
    if isinstance(answer, Mapping):
        raise ValueError("a refutation has no kernel to draw")
    side = np.linspace(-1.5, 2.7, 19)
    points = [(x1, x2, 1, 0.5, 1) for x2 in side for x1 in side]
    values = evaluate(derived_kernel(answer, 2, {"gamma": "positive"}), "x1 x2 z1 z2 gamma", points)
    ax.contourf(side, side, values.reshape(len(side), -1), levels=8, cmap="Blues")
    ax.plot(1, 0.5, "o", color=ORANGE)
    ax.set(xlabel="x1", ylabel="x2", title="Your kernel, for γ = 1 and z at the dot", aspect="equal")


def heat_map(ax: Any, K: Any, title: str) -> None:
    largest = np.abs(K).max() or 1
    key = ("blue < 0, " if K.min() < 0 else "") + f"white = 0, dark red = {largest:.3g}"
    ax.imshow(K, cmap="RdBu_r", vmin=-largest, vmax=largest, interpolation="nearest")
    ax.set(title=title, xlabel=key, xticks=[], yticks=[])
    ax.spines[:].set_visible(True)
