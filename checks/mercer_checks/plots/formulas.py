"""A student's formulas as arrays of floats, for drawing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mercer_checks.checking import CHECK_SECONDS
from mercer_checks.maths.algebra import reading
from mercer_checks.maths.algebra.domains import domain_of
from mercer_checks.maths.parsing.arithmetic import mp
from mercer_checks.maths.parsing.evaluation import real, value_at
from mercer_checks.timing import within


def evaluate(answer: object, names: str, points: Any) -> NDArray[Any]:
    """A column for each formula in the answer, and a row for each point, whose coordinates are `names`."""
    domain = domain_of(names)
    rows = np.asarray(points, dtype=float).reshape(-1, len(domain.symbols))

    def work() -> NDArray[Any]:
        formulas = reading.formulas(answer, domain.names, ordered=False)
        return np.array([_row(formulas, domain.symbols, row) for row in rows.tolist()])

    return within(CHECK_SECONDS, work)


def numbers(answer: object) -> NDArray[Any]:
    """An array of constants, in the shape that it was given."""
    table = within(CHECK_SECONDS, lambda: reading.formulas(answer, {}))
    return np.array([float(reading.real_number(entry)) for entry in table.flat]).reshape(table.shape)


def _row(formulas: Any, symbols: Sequence[sp.Symbol], coordinates: list[float]) -> list[float]:
    point = dict(zip(symbols, map(mp.mpf, coordinates), strict=True))
    values = (real(value_at(formula, point)) for formula in formulas)
    return [np.nan if value is None else float(value) for value in values]
