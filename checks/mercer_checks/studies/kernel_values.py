"""The check of one value of a fitted kernel."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mercer_checks.checking import Wrong, check, claiming
from mercer_checks.studies import reading
from mercer_checks.verdict import Misconception, Verdict, passed

GAMMA_ONE = Misconception("gamma-taken-as-one", "Took gamma to be 1", "gamma was not given. What is its default?")
GAMMA_AUTO = Misconception("gamma-auto", 'Used gamma="auto" for "scale"', '"scale" also depends on the spread of X.')
BY_COLUMN = Misconception(
    "other-variance", 'Used another variance in gamma="scale"', "X.var() is one variance of all the entries, over n."
)


@check()
def check_kernel_value(value: Any, X: ArrayLike, x: ArrayLike, z: ArrayLike, *, degree: int, coef0: float) -> Verdict:
    """Check k(x, z), to three decimals, for `SVC(kernel="poly", degree=degree, coef0=coef0)` fitted on X."""
    X, product = np.asarray(X, dtype=float), float(np.dot(x, z))
    with claiming("the value is that of the kernel which the fitted SVM uses") as claim:
        given, width = _number(value), X.shape[1]

        def matches(gamma: float) -> bool:
            true = float((gamma * product + coef0) ** degree)
            return abs(given - true) <= 5.001e-4 or math.isclose(given, math.trunc(1000 * true) / 1000)

        if matches(1 / (width * X.var())):
            return passed(claim, "tested")
        spreads = (X.var(ddof=1), X.std(), X.var(axis=0).mean(), X.var(axis=0, ddof=1).mean())
        mistakes = [(1, GAMMA_ONE), (1 / width, GAMMA_AUTO), *((1 / (width * each), BY_COLUMN) for each in spreads)]
        for gamma, misconception in mistakes:
            if matches(gamma):
                raise Wrong(f"{given:g} is the value for γ = {gamma:.4g}, which is not this SVM's γ.", misconception)
        if math.isclose(given, (product / (width * X.var()) + coef0) ** degree, rel_tol=0.01):
            raise Wrong(f"{given:g} is close, but not right to three decimals.", hint="Keep γ as a fraction.")
        detail = f"{given:g} is not (γ x·z + {coef0:g})^{degree} with this SVM's γ."
        raise Wrong(detail, hint=f"Work out γ first, from the variance of all {X.size} entries of X together.")


def _number(value: Any) -> float:
    if isinstance(value, str) and any(map(str.isdigit, value)):
        from mercer_checks.maths.algebra.reading import expression  # sympy is slow to import

        value = expression(value, {})
    return reading.number(value, "The value")
