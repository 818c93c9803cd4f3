"""The pictures of 07_strings_and_classes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mercer_checks import shop
from mercer_checks.datasets import split
from mercer_checks.maths.algebra.reading import float_array
from mercer_checks.plots.canvas import BLUE, GREEN, GREY, ORANGE, RED, result_of, scatter_classes
from mercer_checks.plots.formulas import evaluate

_MOST_BARS = 20


def counts(ax: Any, ngram_counts: Any, texts: Sequence[str]) -> None:
    """The student's features of two strings, one above the axis and one below."""
    features = [dict(result_of(ngram_counts, text, 3)) for text in texts]
    keys = list(features[0] | features[1])[:_MOST_BARS]
    for text, found, sign, colour in zip(texts, features, (1, -1), (BLUE, ORANGE), strict=True):
        ax.vlines(range(len(keys)), 0, [sign * found.get(key, 0) for key in keys], colour, linewidth=12, label=text)
    names = ["".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in keys]
    ax.set_xticks(range(len(keys)), [name.replace(" ", "_")[:6] for name in names])
    ax.set_yticks(range(-2, 3), ["2", "1", "0", "1", "2"])
    ax.set(ylabel="count", ylim=(-2.3, 3.2), title="Your 3-grams of two titles (_ is a space)")
    ax.legend(ncols=2, handlelength=0.6)


def gram(axes: Any, title_gram: Any) -> None:
    """The student's Gram matrix of every second title, and its eigenvalues."""
    titles, departments = (part[::2] for part in shop.titles())
    K = float_array(result_of(title_gram, titles, titles))
    names, middles = list(dict.fromkeys(map(str, departments))), [4.5, 14.5, 24.5]
    eigenvalues = np.linalg.eigvalsh(K)
    axes[0].imshow(K, cmap="Blues", vmin=0, vmax=0.7)
    axes[0].set_xticks(middles, names)
    axes[0].set_yticks(middles, names)
    axes[0].set_title(f"Your Gram matrix of {len(titles)} titles")
    axes[1].axhline(0, color=GREY, linewidth=0.8)
    axes[1].plot(eigenvalues, "o", color=BLUE, markersize=4)
    axes[1].set(xticks=[], title=f"Its eigenvalues. The least is {eigenvalues[0]:.2f}")


def departments(ax: Any, classify: Any, K: Any) -> None:
    """Where the student's SVM sends a third of the titles, once trained on the rest."""
    names, y = np.unique(shop.titles()[1], return_inverse=True)
    test = np.arange(1, len(y), 3)
    train = np.setdiff1d(np.arange(len(y)), test)
    predicted = float_array(result_of(classify, K, y[train], train, test, 10.0)).reshape(len(test))
    table = np.array([[np.sum((y[test] == i) & (predicted == j)) for j in range(3)] for i in range(3)])
    ax.imshow(table, cmap="Blues", vmin=0, vmax=2 * table.max())
    for (i, j), count in np.ndenumerate(table):
        ax.text(j, i, count, ha="center", va="center")
    ax.set_xticks(range(3), names)
    ax.set_yticks(range(3), names)
    ax.set(xlabel="your prediction", title=f"{table.trace()} of {len(test)} unseen titles are right")


def costs(ax: Any, ovr_cost: object, ovo_cost: object) -> None:
    k = np.arange(3, 31)
    for cost, name, colour in ((ovr_cost, "one-vs-rest", BLUE), (ovo_cost, "one-vs-one", ORANGE)):
        ax.plot(k, evaluate(cost, "k m", [(classes, 100) for classes in k]) / 1e6, color=colour, label=name)
    ax.set(xlabel="k", ylabel="millions of steps", title="Your costs, with 100 rows in a class")
    ax.legend(loc="upper left")


def regions(ax: Any, reduction: Any, fit: Callable[..., Any], name: str) -> None:
    """The regions that the student's reduction gives to four classes, of which one lies between the others."""
    y = np.repeat(np.arange(4), 15)
    X = np.array([[0, 0], [0, 2.6], [-2.3, -1.4], [2.3, -1.4]])[y] + np.random.default_rng(0).normal(0, 0.5, (60, 2))
    u, v = np.meshgrid(*[np.linspace(-4, 4, 48)] * 2)
    predicted = float_array(result_of(reduction, fit, X, y, np.vstack([np.column_stack([u.ravel(), v.ravel()]), X])))
    grid, own = np.split(predicted.ravel().astype(int), [u.size])
    tints = np.array([list(bytes.fromhex(f"{colour[1:]}48")) for colour in (BLUE, ORANGE, GREEN, RED)], dtype=np.uint8)
    ax.imshow(tints[grid.reshape(u.shape)], origin="lower", extent=(-4, 4, -4, 4))
    scatter_classes(ax, X, y)
    ax.plot(*X[own != y].T, "o", color="black", fillstyle="none", markersize=8, markeredgewidth=0.8)
    ax.set_title(f"Your {name}: {np.sum(own == y)} of {len(y)} right")


def thresholds(ax: Any, macro_recall: Any) -> None:
    """Accuracy and the student's macro recall, as more and more orders are flagged as fraud."""
    X, outcome = shop.outcomes()
    fraud, shares = (outcome == 2).astype(int), np.linspace(0, 0.6, 16)
    flags = [(X[:, 1] > np.quantile(X[:, 1], 1 - share)).astype(int) for share in shares]
    ax.plot(100 * shares, [np.mean(flagged == fraud) for flagged in flags], color=BLUE, label="accuracy")
    recalls = [float(result_of(macro_recall, fraud, flagged)) for flagged in flags]
    ax.plot(100 * shares, recalls, color=ORANGE, label="your macro recall")
    ax.set(xlabel="% of orders flagged as fraud", ylim=(0.3, 1), title="Two scores, two different best rules")
    ax.legend(loc="lower center")


def ranking(ax: Any, compare: Any, names: Sequence[str]) -> None:
    scores = float_array(result_of(compare, *split(*shop.outcomes()))).reshape(len(names), 2)
    for column, (label, colour) in enumerate((("accuracy", BLUE), ("macro recall", ORANGE))):
        bars = ax.bar(np.arange(len(names)) + 0.36 * column - 0.18, scores[:, column], 0.34, color=colour, label=label)
        ax.bar_label(bars, fmt="%.2f")
    ax.set_xticks(range(len(names)), names)
    ax.set(ylim=(0, 1.08), title="Your scores on the test rows")
    ax.legend(ncols=2)
