"""Reading the experiments that are handed in as evidence, and fitting SVMs on them."""

from typing import Any

import numpy as np

from mercer_checks.checking import Wrong
from mercer_checks.studies import reading
from mercer_checks.studies.reading import Floats

_MOST_ROWS, _MOST_COLUMNS, _LARGEST = 400, 2_000, 1e3
_MOST_ITERATIONS = 200_000


def table(value: Any, what: str) -> Floats:
    read = reading.array(value, what, 2)
    if len(read) > _MOST_ROWS or read.shape[1] > _MOST_COLUMNS or np.abs(read).max() > _LARGEST:
        raise Wrong(
            f"Keep {what} to {_MOST_ROWS} rows and {_MOST_COLUMNS} columns, and its values within ±{_LARGEST:g}."
        )
    return read


def data(X: Any, y: Any) -> tuple[Floats, Floats]:
    """The rows, and their labels as -1 and 1."""
    rows, labels = table(X, "X"), reading.labels(y, "y")
    if len(rows) != len(labels) or len(np.unique(labels)) != 2:
        raise Wrong(f"y should hold one of two labels for each of the {len(rows)} rows.")
    return rows, np.where(labels == labels.max(), 1.0, -1.0)


def positive(value: Any, what: str) -> float:
    if not 1e-6 <= (read := reading.number(value, what)) <= 1e6:
        raise Wrong(f"{what} is {read:g}, but it should be positive, from 1e-6 to 1e6.")
    return read


def fit(X: Floats, y: Any, **params: Any) -> Any:
    from sklearn.svm import SVC

    try:
        svm = SVC(max_iter=_MOST_ITERATIONS, tol=1e-6, **params).fit(X, y)
    except ValueError as error:
        raise Wrong(f"No SVM can be fitted on this: {error}") from None
    if svm.fit_status_:
        raise Wrong("The solver does not converge on this.", hint="A smaller example will do.")
    return svm


def boundary(svm: Any, reach: float) -> Floats:
    """Up to 60 points of it, by bisection between points of a square that lie on different sides."""
    points = np.random.default_rng(0).uniform(-reach, reach, (600, 2))
    low, high = (points[svm.predict(points) == label] for label in (-1, 1))
    if (count := min(len(low), len(high), 60)) < 10:
        return points[:0]
    low, high = low[:count], high[:count]
    for _ in range(25):
        middle = (low + high) / 2
        above = (svm.predict(middle) > 0)[:, None]
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return np.asarray(low)
