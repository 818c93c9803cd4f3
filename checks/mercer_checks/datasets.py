"""The course's data. All of it is invented and drawn from a seed, so nothing is downloaded."""

import numpy as np
from numpy.typing import NDArray

__all__ = ["rings", "split"]

Points = NDArray[np.float64]
Labels = NDArray[np.int64]


def rings(n: int = 300, seed: int = 29, spread: float = 0.35) -> tuple[Points, Labels]:
    """Shop orders as rows (price deviation, time deviation), and their labels: 1 for fraud, 0 otherwise.

    Ordinary orders lie near the origin. Fraud lies on a ring of radius 2.2 and thickness `spread`.
    """
    rng = np.random.default_rng(seed)
    fraud = rng.uniform(size=n) < 0.4
    radius = np.where(fraud, rng.normal(2.2, spread, n), np.abs(rng.normal(0, 0.8, n)))
    angle = rng.uniform(0, 2 * np.pi, n)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), fraud.astype(np.int64)


def split(X: Points, y: Labels) -> tuple[Points, Points, Labels, Labels]:
    """X_train, X_test, y_train, y_test: the stratified 70/30 split behind the course's figures."""
    from sklearn.model_selection import train_test_split

    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, random_state=0, stratify=y)
    return X_train, X_test, y_train, y_test
