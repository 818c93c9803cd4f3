"""The pictures of 02_psd."""

from typing import Any

import numpy as np
import sympy as sp

from mercer_checks.datasets import rings
from mercer_checks.maths.parsing.arithmetic import mp
from mercer_checks.maths.parsing.evaluation import value_at
from mercer_checks.maths.topics.sets import condition
from mercer_checks.plots.canvas import BLUE, GREEN, GREY, ORANGE, RED, result_of
from mercer_checks.plots.formulas import evaluate, numbers


def witness(ax: Any, c: object, K: Any) -> None:
    """The direction of c, over the sign of the quadratic form."""
    c1, c2 = numbers(c).ravel()
    length = np.hypot(c1, c2) or 1
    # By angle, since a narrow cone would slip through a grid.
    angle = np.linspace(0, 2 * np.pi, 720)
    rim = 2 * np.column_stack([np.cos(angle), np.sin(angle)])
    is_negative = np.einsum("ni,ij,nj->n", rim, np.asarray(K), rim) < 0
    for inside, colour, alpha in ((~is_negative, BLUE, 0.13), (is_negative, ORANGE, 0.4)):
        ax.fill(*(rim * inside[:, None]).T, color=colour, alpha=alpha, linewidth=0)
    ax.set(xlim=(-1.3, 1.3), ylim=(-1.3, 1.3))
    ax.plot([0, c1 / length], [0, c2 / length], color="black", marker="o", markevery=[1])
    ax.set(xlabel="c1", ylabel="c2", title="Your direction. Orange: negative", aspect="equal")


def eigenvalue_range(ax: Any, t_range: object, diagonal: tuple[int, int] = (2, 8)) -> None:
    first, last = diagonal
    symbol, t = sp.Symbol("t", real=True), np.sqrt(first * last) * np.arange(-28, 29) / 16
    inside = condition(t_range, symbol)
    chosen = np.array([bool(value_at(inside, {symbol: mp.mpf(value)})) for value in t.tolist()])
    least = np.array([np.linalg.eigvalsh([[first, value], [value, last]])[0] for value in t])
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.plot(t, least, color=GREY)
    ax.plot(t[chosen], least[chosen], "o", color=BLUE, markersize=4, label="your set")
    ax.set(xlabel="t", ylabel="least eigenvalue", title=f"[[{first}, t], [t, {last}]]")
    ax.legend(loc="lower center")


def cone(ax: Any, is_psd_2x2: Any) -> None:
    """What the student's test says of [[a, b], [b, 4]]."""
    pairs = np.array([(a, b) for a in range(-2, 10) for b in range(-7, 8)])
    accepted = np.array([bool(result_of(is_psd_2x2, np.array([[a, b], [b, 4]]))) for a, b in pairs])
    ax.plot(*pairs[accepted].T, "o", color=BLUE, markersize=5)
    ax.plot(*pairs[~accepted].T, ".", color=GREY, markersize=3)
    ax.set(xlabel="a", ylabel="b", title="Blue: you accept [[a, b], [b, 4]]")


def spectra(ax: Any, is_psd: Any) -> None:
    """The least eigenvalue of five candidate Gram matrices of 40 orders, with the student's verdict on each."""
    X, _ = rings(40)
    dots, squares = X @ X.T, ((X[:, None] - X) ** 2).sum(axis=2)
    candidates = {
        "x·z": dots,
        "RBF": np.exp(-0.5 * squares),
        "−‖x − z‖": -np.sqrt(squares),
        "tanh(2 x·z − 1)": np.tanh(2 * dots - 1),
        "RBF − (x·z + 1)³": np.exp(-0.5 * squares) - (dots + 1) ** 3,
    }
    for row, (name, K) in enumerate(candidates.items()):
        eigenvalues, accepted = np.linalg.eigvalsh(K), bool(result_of(is_psd, K))
        colour = GREEN if accepted else RED
        ax.plot(eigenvalues / np.abs(eigenvalues).max(), np.full(40, -row), "|", color=colour, markersize=9)
        verdict = f"{name}: least eigenvalue {eigenvalues[0]:.3g}. You say {'PSD' if accepted else 'not PSD'}"
        ax.text(-1, 0.27 - row, verdict)
    ax.axvspan(-1.05, 0, color=GREY, alpha=0.1, linewidth=0)
    ax.spines["left"].set_visible(False)
    ax.set(xlabel="eigenvalues, divided by the largest in size", yticks=[], xlim=(-1.05, 1.05), ylim=(-4.4, 0.7))


def unit_vectors(ax: Any, B: object) -> None:
    """The angle between the two rows of the student's factor, as the points move apart."""
    r = np.linspace(0.01, 3, 30)
    for gamma, colour in ((0.3, BLUE), (1, GREEN), (5, ORANGE)):
        rows = evaluate(B, "gamma r", [(gamma, distance) for distance in r]).reshape(len(r), 2, -1)
        cosine = (rows[:, 0] * rows[:, 1]).sum(axis=1) / np.linalg.norm(rows, axis=2).prod(axis=1)
        ax.plot(r, np.degrees(np.arccos(cosine.clip(-1, 1))), color=colour, label=f"γ = {gamma}")
    ax.set(xlabel="distance r", ylabel="degrees", title="The angle between your two rows", yticks=[0, 45, 90])
    ax.legend(loc="lower right")
