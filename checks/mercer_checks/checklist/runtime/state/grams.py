"""The Gram matrices that were fitted on, and which of them the code's eigenvalue checks concern."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mercer_checks.checklist.events import Gram, Place, PsdCheck
from mercer_checks.checklist.runtime.state import tables
from mercer_checks.checklist.runtime.state.shadows import Checked, Operation, Shadow
from mercer_checks.checklist.runtime.state.tables import vocabulary
from mercer_checks.checklist.sklearn_facts import DECOMPOSING

CHECKS = vocabulary(DECOMPOSING)
_LARGEST = 1500  # of a larger matrix only this corner is decomposed, which can refute but not confirm
_CORNER = 12


@dataclass(frozen=True)
class _Matrix:
    corner: NDArray[np.float64]  # enough of its entries to know it again
    operations: frozenset[Operation]
    checked: frozenset[Checked]

    def covers(self, fitted: "_Matrix") -> bool:
        size = min(len(self.corner), len(fitted.corner))
        off_diagonal = ~np.eye(size, dtype=bool)
        a, b = (matrix.corner[:size, :size][off_diagonal] for matrix in (self, fitted))
        if a.any() and np.allclose(a, b, rtol=1e-6, atol=0):
            return True
        return bool(fitted.operations) and fitted.operations <= self.operations


class Grams:
    def __init__(self) -> None:
        self.last: tuple[Any, Shadow] | None = None  # the matrix that an SVM was last fitted on
        self._fitted: dict[bytes, tuple[Gram, _Matrix]] = {}
        self._checked: list[tuple[Place, _Matrix | None]] = []

    def fitted(self, matrix: Any, shadow: Shadow) -> Gram | None:
        dense = tables.numbers(matrix) if tables.is_square(matrix) else None
        if dense is None or not np.isfinite(dense).all():
            return None
        key = dense.sum(axis=0).tobytes() + dense[0].tobytes()
        if key not in self._fitted:
            self._fitted[key] = Gram(len(self._fitted) + 1, _least(dense)), _summary(dense, shadow)
        return self._fitted[key][0]

    def check(self, place: Place, matrix: Any, shadow: Shadow) -> Checked:
        dense = tables.numbers(matrix) if tables.is_square(matrix) else None
        self._checked.append((place, None if dense is None else _summary(dense, shadow)))
        return Checked(len(self._checked) - 1)

    def checks(self) -> Iterator[PsdCheck]:
        """Told at the end, since a check may come before its fit or after it."""
        for index, (place, checked) in enumerate(self._checked):
            if checked is None:
                yield PsdCheck(place, None)
                continue
            fitted = self._fitted.values()
            yield PsdCheck(place, tuple(g.id for g, m in fitted if Checked(index) in m.checked or checked.covers(m)))


def _summary(dense: NDArray[np.float64], shadow: Shadow) -> _Matrix:
    return _Matrix(dense[:_CORNER, :_CORNER].copy(), frozenset(shadow.of(Operation)), frozenset(shadow.of(Checked)))


def _least(dense: NDArray[np.float64]) -> float | None:
    part = dense[:_LARGEST, :_LARGEST]
    eigenvalues = np.linalg.eigvalsh(part / 2 + part.T / 2)
    if not (largest := float(np.abs(eigenvalues).max())):
        return 0.0
    least = float(eigenvalues[0]) / largest
    asymmetry = float(np.abs(part - part.T).max() / np.abs(part).max())
    if asymmetry > 1e-5:  # no kernel, whatever the eigenvalues of its symmetric part
        return min(least, -asymmetry)
    return least if len(dense) <= _LARGEST or least < -1e-8 else None
