"""Pays for the grammar, sympy's lazy imports and its caches once, before a grader forks."""

import numpy as np

from mercer_checks import maths
from mercer_checks.maths import rules, verdict_of


def warm_up() -> None:
    """Run a tiny check of each kind, right and wrong, in silence."""
    for feature in ("[√3 x1, x2]", "[1.73 x1, x2]", "[x1, x2]"):
        verdict_of(maths.check_feature_map, feature, "3 x1 z1 + x2 z2", 2)
    verdict_of(maths.check_series_feature, "e^x x^n a^(n/2) / √n!", "e^(x + z) (a x z)^n / n!", {"a": "positive"})
    verdict_of(maths.check_separable, "x^2", [-1, 0, 1], [1, 0, 1])
    verdict_of(maths.check_identity, "C(k + 1, k)", "(k + 1)! / k!", {"k": "positive integer"})
    verdict_of(maths.check_expansion, "u^2 - 1", "(u - 1)(u + 1)", "u")
    verdict_of(maths.check_taylor_term, "u^n", "1 / (1 - u)", "u")
    verdict_of(maths.check_psd_range, "|u| <= 1", "[[1, u], [u, 1]]", "u")
    verdict_of(maths.check_psd, np.eye(2))
    verdict_of(maths.check_gram_factor, "[[cos u], [cos u]]", "cos(u)^2 [[1, 1], [1, 1]]", "u")
    verdict_of(maths.check_kernel_or_not, rules.scale("x", rules.exp(rules.linear())), "x z e^(x z)", 1)
    verdict_of(maths.check_refutation, [1], [1], "-x z", 1)
    verdict_of(maths.check_feature_function, np.array, lambda X, Z: X @ Z.T, [{"X": maths.table(2)}])
