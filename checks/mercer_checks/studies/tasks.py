"""What a study is given and judged on, and the course's tasks. All the data is invented and drawn from a seed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mercer_checks.datasets import Labels, Points, rings, split

__all__ = ["Task", "chessboard", "fraud", "orders", "rare_faults", "sensors"]

Random = np.random.Generator | np.random.RandomState
_FIRST_STABLE_SEED = 1000  # students' versions use these: RandomState draws the same numbers in every NumPy


@dataclass(frozen=True, eq=False)
class Task:
    """Rows for a study to train and test on, and new rows that it never gets."""

    X_train: Points
    y_train: Labels
    X_test: Points
    y_test: Labels
    X_new: Points
    y_new: Labels
    metric: Literal["accuracy", "balanced accuracy"] = "accuracy"

    @property
    def given(self) -> tuple[Points, Labels, Points, Labels]:
        """The arguments of a study: X_train, y_train, X_test, y_test."""
        return self.X_train, self.y_train, self.X_test, self.y_test

    def score(self, truth: NDArray[Any], predicted: NDArray[Any]) -> float:
        right = np.asarray(truth) == np.asarray(predicted)
        if self.metric == "accuracy":
            return float(right.mean())
        return float(np.mean([right[truth == label].mean() for label in np.unique(truth)]))


def orders(n: int = 300, seed: int = 7) -> tuple[Points, Labels]:
    """Overlapping rings in their own units: price deviation as a fraction, and time deviation in minutes."""
    X, y = rings(n, seed, spread=0.6)
    return X * [0.1, 30.0], y


def fraud(seed: int = 121) -> Task:
    """300 orders, split 70/30. For the default seed, the best C and gamma lie well inside any usual grid."""
    X_train, X_test, y_train, y_test = split(*orders(300, seed))
    return Task(X_train, y_train, X_test, y_test, *orders(2000, seed + 10_000))


def sensors(seed: int = 0) -> Task:
    """Few machines and 400 sensors, of which four respond to the fault."""

    def draw(rng: Random, n: int) -> tuple[Points, Labels]:
        y = np.arange(n) % 2
        X = rng.normal(size=(n, 400))
        X[:, 7::100] += 1.25 * y[:, None]
        return X * np.geomspace(0.1, 100, 400), y

    return _drawn(draw, seed, (60, 40, 500), "accuracy")


def chessboard(seed: int = 0) -> Task:
    """Places on a 4 × 4 board, labelled by the colour of their square. One label in twenty is wrong."""

    def draw(rng: Random, n: int) -> tuple[Points, Labels]:
        X = rng.uniform(0, 4, size=(n, 2))
        return X, (np.floor(X).sum(axis=1).astype(np.int64) + (rng.uniform(size=n) < 0.05)) % 2

    return _drawn(draw, seed, (240, 30, 1500), "accuracy")


def rare_faults(seed: int = 0) -> Task:
    """Six measurements of each part, of which one part in ten is faulty."""

    def draw(rng: Random, n: int) -> tuple[Points, Labels]:
        y = (np.arange(n) % 10 == 0).astype(np.int64)
        return rng.normal(size=(n, 6)) + 0.65 * y[:, None], y

    return _drawn(draw, seed, (300, 150, 2000), "balanced accuracy")


def _drawn(
    draw: Callable[[Random, int], tuple[Points, Labels]],
    seed: int,
    sizes: tuple[int, int, int],
    metric: Literal["accuracy", "balanced accuracy"],
) -> Task:
    rng = np.random.RandomState(seed) if seed >= _FIRST_STABLE_SEED else np.random.default_rng(seed)
    train, test, new = (draw(rng, size) for size in sizes)
    return Task(*train, *test, *new, metric)
