"""Answers to 05_dual_kkt, right and wrong, beyond its samples."""

import numpy as np
import pytest

NAME = "05_dual_kkt"
F = "(x1 - 3)**2 + (x2 - 2)**2"
W = "w_star = '(2α₁ + α₂ − α₃, α₁ − α₂ + 2α₃)'; "
B = "balance = 'alpha1 = alpha2 + alpha3'; "
NORM = "((2*alpha1 + alpha2 - alpha3)**2 + (alpha1 - alpha2 + 2*alpha3)**2)"
QUARTERS = "alpha_a = [0.25] * 4; "

FORMULAS = {
    "lagrangian": [
        (f"L = {F} - alpha1*(4 - x1 - 2*x2) - alpha2*(x1 - x2 + 1)", "passed"),
        (f"L = {F} + 0.5*alpha1*(x1 + 2*x2 - 4) + sp.sqrt(2)*alpha2*(x2 - x1 - 1)", "passed"),
        (f"L = {F} + alpha1*(x1 + 2*x2 - 4)/sp.sqrt(5) + alpha2*(x2 - x1 - 1)/sp.sqrt(2)", "passed"),
        (f"L = lambda x1, x2, alpha1, alpha2: {F} + alpha1*(x1 + 2*x2 - 4) + alpha2*(x2 - x1 - 1)", "passed"),
        (r"L = r'L(x, \alpha) = (x_1-3)^2 + (x_2-2)^2 + \alpha_1(x_1+2x_2-4) + \alpha_2(-x_1+x_2-1)'", "passed"),
        (f"alpha1 = sp.Symbol('alpha_1'); L = {F} + alpha1*(x1 + 2*x2 - 4) + alpha2*(x2 - x1 - 1)", "passed"),
        (f"L = {F} - alpha1*(x1 + 2*x2 - 4) - alpha2*(x2 - x1 - 1)", "[constraint-sign]"),
        (f"L = {F} + alpha2*(x1 + 2*x2 - 4) + alpha1*(x2 - x1 - 1)", "[multipliers-swapped]"),
        (f"L = {F} + alpha1*(x1 + 2*x2 - 4) + alpha2*(x2 - x1 + 1)", "[bound-dropped]"),
        (f"L = ({F})/2 + alpha1*(x1 + 2*x2 - 4) + alpha2*(x2 - x1 - 1)", "[objective-changed]"),
        (f"L = {F} + alpha1**2*(x1 + 2*x2 - 4) + alpha2*(x2 - x1 - 1)", "what alpha1 multiplies"),
        (f"L = {F} + alpha1*sp.Max(0, x1 + 2*x2 - 4) + alpha2*(x2 - x1 - 1)", "the Lagrangian"),
        (f"L = {F} + sp.Symbol('lam')*(x1 + 2*x2 - 4)", "[stray-symbol]"),
        ("L = nearest_problem", "where a number or a formula belongs"),
        ("L = np.nan", "undefined"),
        ("L = lambda *_: maths.problems.lagrangian(nearest_problem)", "Give a formula"),
    ],
    "dual_function": [
        ("q = 3*alpha1 - 2*alpha2 - 1.25*alpha1**2 - alpha1*alpha2/2 - alpha2**2/2", "passed"),
        ("q = '−(5α₁² + 2α₁α₂ + 2α₂² − 12α₁ + 8α₂)/4'", "passed"),
        ("q = -3*alpha1 + 2*alpha2 + 1.25*alpha1**2 + alpha1*alpha2/2 + alpha2**2/2", "[wrong-sign]"),
        ("q = 3*alpha1 + 2*alpha2 - 1.25*alpha1**2 + alpha1*alpha2/2 - alpha2**2/2", "[constraint-sign]"),
        ("q = 3*alpha1 - 1.25*alpha1**2", "least value of L"),
        ("q = 3*alpha1 - 2*alpha2 - alpha1**2 - alpha1*alpha2/2 - alpha2**2/2", "one term is wrong: that in alpha1**2"),
        ("q = 13 + 3*alpha1 - 1.25*alpha1**2", "Hint: Solve for the point"),
        ("q = sp.Rational(9, 5)", "least value of L"),
        ("q = 'x1 + alpha1'", "[primal-variable-left]"),
    ],
    "kkt_point": [
        ("x_star, alpha_star = sp.Matrix([12, 4]) / 5, [1.2, -1e-17]", "passed"),
        ("x_star = alpha_star = [{alpha2: 0, x2: 0.8, x1: 2.4, alpha1: 1.2}]", "passed"),
        ("x_star, alpha_star = np.float32([2.4, 0.8]), np.float32([1.2, 0])", "passed"),
        ("x_star, alpha_star = (2.4, 0.8), (1.2, 0.5)", "[kkt-slackness]"),
        ("x_star, alpha_star = (2.4, 0.8), (-1.2, 0)", "[kkt-negative-multiplier]"),
        ("x_star, alpha_star = (2, 1), (1, 0)", "[kkt-stationarity]"),
        ("x_star, alpha_star = (2.401, 0.8), (1.2, 0)", "[rounded-optimum]"),
        ("x_star, alpha_star = (2.4, 0.8), 1.2", "must have 2 entries"),
        ("x_star, alpha_star = {x1: 2.4}, (1.2, 0)", "no value for x2"),
        ("x_star, alpha_star = (np.inf, 0), (0, 0)", "[not-real]"),
    ],
    "stationarity": [
        (B + "w_star = {w2: 3*alpha3, w1: 3*alpha1 - 2*alpha3}", "passed"),
        (W + "balance = sp.Eq(2*alpha2, 2*(alpha1 - alpha3))", "passed"),
        (W + r"balance = r'-\alpha_1 + \alpha_2 + \alpha_3 = 0'", "passed"),
        (W + "balance = [sp.Eq(alpha3, alpha1 - alpha2)]", "passed"),
        (W + "balance = 'alpha1 - alpha2 - alpha3 == 0'", "passed"),
        (W + "balance = 'alpha1 = alpha2'", "your equation is false"),
        (W + "balance = 'alpha1 - alpha2 - alpha3 = 1'", "your equation is false"),
        (W + "balance = 0", "your equation holds"),
        (W + "balance = alpha2 * (alpha1 - alpha2 - alpha3)", "your equation holds"),
        (W + "balance = alpha1 >= alpha2 + alpha3", "must be an equation"),
        (W + "balance = 'alpha1 = alpha2 = alpha3'", "chains"),
        (W + "balance = []", "[no-answer]"),
        (B + "w_star = '(-3α₂ - α₃, -3α₃)'", "[wrong-sign]"),
        (B + "w_star = [w1 - 3*alpha2 - alpha3, w2 - 3*alpha3]", "[primal-variable-left]"),
        (B + "w_star = ['2/3', '4/9']", "your w1"),
    ],
    "svm_dual": [
        (f"dual = 2*alpha1 - {NORM}/2", "passed"),
        (f"dual = sp.expand(alpha1 + alpha2 + alpha3 - 0.5*{NORM})", "passed"),
        (f"dual = alpha1 + alpha2 + alpha3 - {NORM}/2 - b*(alpha1 - alpha2 - alpha3)", "still holds b"),
        (f"dual = {NORM}/2 - alpha1 - alpha2 - alpha3", "[wrong-sign]"),
        (f"dual = {NORM}/2", "[objective-only]"),
        ("dual = 'α₁ + α₂ + α₃ − (5α₁² + 2α₂² + 5α₃² + α₁α₂ − 3α₂α₃)/2'", "[dual-cross-terms]"),
    ],
    "xor_dual": [
        ("alpha_xor = sp.ones(1, 4) / 8", "passed"),
        ("alpha_xor = np.linalg.solve(8 * np.eye(4) + 1, np.full(4, 1.5))", "passed"),
        ("alpha_xor = [0, 0, 0, 0]", "along (1, 1, 1, 1), which raises"),
        ("alpha_xor = [0.25] * 4", "along (-1, -1, -1, -1)"),
        ("alpha_xor = [0.25, 0.25, 0, 0]", "[not-optimal]"),
        ("alpha_xor = [0.125, 0.125, 0.125, 0.2]", "[kkt-infeasible]"),
        ("alpha_xor = [0.125001] * 4", "[rounded-optimum]"),
        ("alpha_xor = [1e300] * 4", "too large"),
        ("alpha_xor = 0.125", "must have 4 entries"),
    ],
    "many_optima": [
        (QUARTERS + "alpha_b = [0, 0.5, 0, 0.5]", "passed"),
        (QUARTERS + "s = sp.sqrt(2) / 4; alpha_b = [s, sp.S.Half - s] * 2", "passed"),
        (QUARTERS + "alpha_b = [0.25 + 1e-13] * 4", "same point"),
        (QUARTERS + "alpha_b = [0.75, -0.25, 0.75, -0.25]", "[kkt-infeasible]"),
        (QUARTERS + "alpha_b = [1, 0, 1, 0]", "[not-optimal]"),
    ],
    "box": [
        ("box = '[0, 3]'", "passed"),
        ("box = '0 ≤ α ≤ 3'", "passed"),
        ("box = abs(alpha1 - 1.5) <= 1.5", "passed"),
        ("box = sp.Interval(0, 2)", "leaves it out"),
        ("box = '0 <= alpha1 <= 4'", "includes it"),
        ("box = (alpha1 >= 0) & (alpha1 <= sp.Symbol('C'))", "[stray-symbol]"),
    ],
}


@pytest.mark.parametrize(
    ("exercise", "code", "wanted"), [(exercise, *row) for exercise, rows in FORMULAS.items() for row in rows]
)
def test_formulas(expect, exercise, code, wanted):
    expect(wanted, NAME, exercise, code)


@pytest.mark.parametrize(
    "code",
    [
        "maths.problems.lagrangian(nearest_problem)",
        "maths.problems.slopes(hard_margin)",
        "maths.problems.stationary(hard_margin)",
        "maths.problems.restrictions(hard_margin)",
        "maths.problems.tied(soft_margin)",
        "nearest_problem.constraints[1].function",
    ],
)
def test_the_library_derives_nothing_for_a_student(outcome, code):
    with pytest.raises(RuntimeError, match="belongs to the checks"):
        outcome(NAME, "lagrangian", code)


CHECKER = """
def is_optimal(K, y, alpha, b, C, tol):
    m = y * (K @ (alpha * y) + b)
    low, high = alpha <= tol, alpha >= C - tol
    free = ~low & ~high
    return all([
        (alpha >= -tol).all(), (alpha <= C + tol).all(), abs(alpha @ y) <= tol,
        (m[low] >= 1 - tol).all(), (m[high] <= 1 + tol).all(), (abs(m[free] - 1) <= tol).all(),
    ])
"""


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("", "", "passed"),
        ("<=", "<", "passed"),
        ("(abs(m[free] - 1) <= tol).all()", "np.allclose(m[free], 1, atol=tol)", "passed"),
        ("abs(alpha @ y) <= tol", "abs(alpha @ y) <= tol * len(y)", "passed"),
        ("(m[high] <= 1 + tol).all()", "(alpha * (m - 1 + np.maximum(0, 1 - m)) <= tol).all()", "passed"),
        ("(alpha >= -tol).all(),", "", "[alpha-sign-unchecked]"),
        ("(alpha <= C + tol).all(),", "", "[alpha-cap-unchecked]"),
        ("abs(alpha @ y) <= tol,", "", "[balance-unchecked]"),
        ("(m[low] >= 1 - tol).all(),", "", "[margin-violation-missed]"),
        ("m[low] >= 1 - tol", "abs(m[low]) >= 1 - tol", "[margin-violation-missed]"),
        ("(m[high] <= 1 + tol).all(),", "", "[slackness-unchecked]"),
        ("abs(m[free] - 1)", "(1 - m[free])", "[slackness-unchecked]"),
        ("m[low] >= 1 - tol", "m[low] > 1 + tol", "[strict-inequality]"),
        ("m[low] >= 1 - tol", "abs(m[low] - 1) <= tol", "[all-on-margin]"),
        ("m[high] <= 1 + tol", "abs(m[high]) <= 1 + tol", "should return True"),
        ("m[high] <= 1 + tol", "(m[high] <= 1 + tol) & (m[high] > 0)", "[hard-margin-only]"),
        ("y * (K @ (alpha * y) + b)", "y * (K @ (alpha * y)) + b", "[intercept-mishandled]"),
        ("K @ (alpha * y)", "K @ alpha", "[]"),
        ("alpha <= tol, alpha >= C - tol", "alpha == 0, alpha == C", "[exact-comparison]"),
        ("abs(alpha @ y) <= tol", "alpha @ y == 0", "[exact-comparison]"),
        ("    m = y", "    tol = 1e-6\n    m = y", "[tol-ignored]"),
        ("(abs(m[free] - 1) <= tol).all()", "abs(m[free] - 1).max() <= tol", "raised ValueError"),
        ("(m[low] >= 1 - tol).all()", "(m[low][:1] >= 1 - tol).all()", "should return False"),
        ("(abs(m[free] - 1) <= tol).all()", "abs(np.sum(m[free] - 1)) <= tol", "should return False"),
        ("return all([", "return any([", "[]"),
        ("return all([", "return np.array([", "[not-a-bool]"),
    ],
)
def test_kkt_checkers(expect, old, new, wanted):
    assert old in CHECKER
    expect(wanted, NAME, "kkt_checker", CHECKER.replace(old, new))


def test_the_checkers_examples_are_psd_and_labelled_as_the_duality_gap_says():
    from mercer_checks.maths.topics.svm import _kkt_drawn, _kkt_traps

    for example in (*_kkt_traps(), *_kkt_drawn()):
        K, y, alpha, b, C, tol = example.arguments.values()
        c = alpha * y
        gap = c @ K @ c + C * np.maximum(0, 1 - y * (K @ c + b)).sum() - alpha.sum()
        breach = max(gap, -alpha.min(), alpha.max() - C, abs(c.sum()))
        assert np.linalg.eigvalsh(K)[0] > -1e-9
        assert breach < tol / 10 if example.expected else breach > 50 * tol


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("(dual_coef @ rbf_kernel(S, X, gamma=gamma) + intercept)", "passed"),
        ("np.float32(rbf_kernel(X, S, gamma=gamma) @ dual_coef[0] + intercept)", "passed"),
        ("rbf_kernel(X, S, gamma=gamma) @ dual_coef[0]", "[intercept-mishandled]"),
        ("(rbf_kernel(X, S, gamma=gamma) + intercept) @ dual_coef[0]", "[intercept-mishandled]"),
        ("rbf_kernel(X, S, gamma=gamma**2) @ dual_coef[0] + intercept", "[gamma-misplaced]"),
        ("rbf_kernel(X, S, gamma=gamma) @ abs(dual_coef[0]) + intercept", "its sign already"),
        ("-(rbf_kernel(X, S, gamma=gamma) @ dual_coef[0] + intercept)", "[wrong-sign]"),
        ("np.sign(rbf_kernel(X, S, gamma=gamma) @ dual_coef[0] + intercept)", "[sign-returned]"),
        ("np.exp(-gamma * (X[:, None] - S).sum(2)**2) @ dual_coef[0] + intercept", "[]"),
        ("rbf_kernel(X, S, gamma=gamma) * dual_coef + intercept", "[wrong-shape]"),
    ],
)
def test_decision_functions(expect, body, wanted):
    code = (
        f"from sklearn.metrics.pairwise import rbf_kernel\ndecision = lambda X, S, dual_coef, intercept, gamma: {body}"
    )
    expect(wanted, NAME, "decision", code)


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("np.linalg.inv(K + lam * I) @ y[:, None]", "passed"),
        ("np.linalg.solve(K + lam * I, y) + 5 * (I - np.linalg.pinv(K, 1e-10) @ K) @ y", "passed"),
        ("np.linalg.solve(K, y)", "[penalty-missing]"),
        ("np.linalg.solve(K @ K + lam * K, K @ y)", "Singular matrix"),
        ("np.linalg.solve(K @ K + lam * K, K @ y)", "take the factor K out"),
        ("np.linalg.lstsq(K @ K + lam * K, K @ y, rcond=1e-12)[0]", "passed"),
        ("np.linalg.solve(K + lam * I / 2, y)", "[penalty-scaled]"),
        ("np.linalg.solve(K + lam**2 * I, y)", "but can be"),
        ("np.linalg.solve(K - lam * I, y)", "but can be"),
        ("1.001 * np.linalg.solve(K + lam * I, y)", "but can be"),
        ("K @ np.linalg.solve(K + lam * I, y)", "but can be"),
        ("np.linalg.inv(K + lam * I) * y", "[wrong-shape]"),
        ("y * np.nan", "[not-finite]"),
        ("y * 1e200", "but can be"),
        ("None", "[no-return]"),
        ("scipy.linalg.solve(K + lam * I, y, assume_a='pos')", "passed"),
        ("KernelRidge(alpha=lam, kernel='precomputed').fit(K, y).dual_coef_", "It uses sklearn"),
    ],
)
def test_kernel_ridge(expect, body, wanted):
    code = f"def ridge_coefficients(K, y, lam):\n I = np.eye(len(y))\n return {body}"
    expect(wanted, NAME, "kernel_ridge", f"import scipy.linalg\nfrom sklearn.kernel_ridge import KernelRidge\n{code}")
