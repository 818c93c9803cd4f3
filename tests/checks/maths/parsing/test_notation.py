"""Text is read as it is meant, or the verdict is undecided. Each row is answer ¦ target ¦ where."""

import math
from decimal import Decimal
from pathlib import Path

import pytest
import sympy as sp

from mercer_checks import CheckUndecided
from mercer_checks.maths import (
    check_feature_map,
    check_identity,
    check_real,
    check_set,
    check_taylor_term,
    read_expression,
    read_vector,
    verdict_of,
)

RIGHT = r"""
log2(n) ¦ log(n)/log(2) ¦ n > 0
\log_2 n ¦ log(n, 2) ¦ n > 0
log₂8 + log₃ 9 ¦ 5
\log_{b}(x)^2 ¦ (ln x / ln b)^2 ¦ b > 1, x > 0
n log2 n ¦ n log2(n) ¦ n > 0
n log2 ¦ n ln(2) ¦ n
log10(1000) ¦ log2(8)
lg x ¦ lg(x) ¦ x
ln 2x ¦ ln 2 + ln x ¦ x > 0
ln|x| + 1 ¦ log(abs(x)) + 1 ¦ x
\tan^{-1}(x) ¦ atan(x) ¦ x
sin^-1 x + cos⁻¹x ¦ pi/2 ¦ -1 <= x <= 1
\operatorname{arsinh} x ¦ log(x + sqrt(x^2 + 1)) ¦ x
sec(x)^2 ¦ 1 + tan²x ¦ x
cosec x cot x ¦ cos(x)/sin(x)^2 ¦ x
Sin(x) + erf(0) + root(8, 3) ¦ sin(x) + 2 ¦ x
\sin 2x ¦ 2 sin x cos x ¦ x
sin2x ¦ 2sinx cosx ¦ x
\cos 2\pi f t ¦ cos(2 pi f t) ¦ f t
\cos \omega t ¦ cos(ω·t) ¦ omega t
cos ωt + xsin(x) ¦ cos(omega*t) + x*sin(x) ¦ ω t x
cos x e^x ¦ exp(x) cos(x) ¦ x
sin x / cos x ¦ tan(x) ¦ x
\sin\frac{\pi}{6} ¦ sin 30°
re^{i\theta} ¦ r cos θ + i r sin θ ¦ r theta
1 + 2i ¦ 1 + 2 sqrt(-1)
(1 + 2j)(1 - 2I) ¦ |3 + 4i|
\sum_{i=1}^{n} i^2 ¦ n(n + 1)(2n + 1)/6 ¦ {"n": "positive integer"}
z conj(z) ¦ |z|^2 ¦ {"z": "complex"}
asin(2) ¦ pi/2 - acos(2)
90^\circ ¦ 90 degrees
25\% ¦ 1/4
20% of 50 ¦ 10 percent * 100
7 % 3 + 7 mod 4 ¦ 4
2½ ¦ 5/2
-2 1/2 ¦ -2\frac{1}{2}
x^2½ ¦ x^2/2 ¦ x
1,000 ¦ 10^3
1,234,567.5 ¦ 1 234 567.5
14{,}916 + 1_000 ¦ 15916
1.234.567,5 ¦ 1234567.5
0,5 ¦ 1/2
0.5 ¦ 0,5
(0, 5) ¦ 0,5
1, 1 and 2 ¦ [1, 1, 2]
r r π = π r^2 ¦ area = pi r^2 ¦ r
(1, 2) + (1, 1) = (2, 3) ¦ (2, 3)
(1,234) ¦ [1, 234]
100,200 ¦ [100, 200]
0.1\overline{6} ¦ 1/6
3:4 ¦ 0.75
101_2 ¦ 5
6!! ¦ 48
k_B T + v_0 ¦ kB*T + v0 ¦ k_B T v_0
\sqrt[3]{-8} ¦ -2
(-8)^(2/3) ¦ 4
x^(1/3) ¦ sign(x) |x|^(1/3) ¦ x
(x^(2/3))^(3/2) ¦ |x| ¦ x
log(p) - log(1 - p) ¦ log(p/(1 - p)) ¦ {"p": "positive"}
sqrt(p^2 (1 - p)^2) ¦ p(1 - p) ¦ 0 < p < 1
|sin t| ¦ sin t ¦ {"t": "[0, pi]"}
x - 100 ¦ |x - 100| ¦ {"x": "100 <= x <= 100.5"}
|a - b| ¦ b - a ¦ a < b
n!/(k!(n - k)!) ¦ C(n, k) ¦ {"n": "positive integer", "k": "integer, 0 <= k <= n"}
sqrt((1 - x^2) - y^2 - z^2) ¦ sqrt(1 - x^2 - (y^2 + z^2)) ¦ x y z
(x^2 - 1)/(x - 1) ¦ x + 1 ¦ x
sqrt(x y) ¦ sqrt(x) sqrt(y) ¦ x y
a^b a^c ¦ a^(b + c) ¦ a b c
1/cosh(x)^2 ¦ 1 - tanh(x)^2 ¦ x
1 - tanh(x)^2 ¦ 1/cosh(x)^2 ¦ x
exp(-x)/(1+exp(-x))^2 ¦ 1/(1+exp(-x)) * (1 - 1/(1+exp(-x))) ¦ x
log(1 + e^x) - x ¦ log(1 + e^-x) ¦ x
x ¦ logit(sigmoid(x)) ¦ x
σ'(z) = \sigma(z)(1 - σ(z)) ¦ diff(σ(z), z) ¦ {"z": "real", "σ(u)": "1/(1 + e^-u)"}
atanh(tanh(x)) ¦ x ¦ x
∞ ¦ oo
[1, -\infty] ¦ [1, -oo]
2^4423 - 1 ¦ (2^4423 - 2) + 1
3000!/2999! ¦ 3000
1e30 + 1 ¦ 10^30 + 1
\begin{vmatrix} 1 & 2 \\ 3 & 4 \end{vmatrix} ¦ -2
[[1, 1], [0, 1]]^2 [[1], [1]] ¦ [3, 1]
(1, 0, 0) × (0, 1, 0) ¦ (0, 0, 1)
f'(x) = 2x ¦ 2x ¦ x
\frac{dy}{dx} = 2x ¦ dy/dx = x + x ¦ x
P(X > 1) = 1/3 ≈ 0.33 ¦ 1/3
\hat{y} = 2x ¦ 2x ¦ x
y = 2x + 1 ¦ 2x + 1 ¦ x y
2x + 1 ¦ y = 2x + 1 ¦ x y
y - 2x = 1 ¦ y = 2x + 1 ¦ x
x = (y - 1)/2 ¦ y = 2x + 1 ¦ x y
-10x + 2y - 4 = 0 ¦ 5x - y + 2 = 0 ¦ x y
x = ln y ¦ y = e^x ¦ x y
1/x + 1/y = 2 ¦ y = x/(2x - 1) ¦ y, x != 0
x = ±2 ¦ x^2 = 4 ¦ x
x = 2, x = 3 ¦ x^2 - 5x + 6 = 0 ¦ x
x = 1/3, y = 1/7 ¦ 3x + 7y = 2 and 3x = 7y ¦ x y
(1, 2) ¦ x = 1, y = 2 ¦ x y
3 or 2 ¦ x = 2 or x = 3 ¦ x
x = 3, 2 ¦ {2, 3}
1 ± √2 ¦ {1 - sqrt(2), 1 + sqrt(2)}
(2, 1), (1, 2) ¦ {(1, 2), (2, 1)}
x < -2 or x > 2 ¦ x^2 > 4 ¦ x
y > 1 - x ¦ 2x + 2y > 2 ¦ x y
0 ≤ t < 1 ¦ [0, 1)
0 < x < 1 ¦ (0, 1) ¦ x
n >= 3 ¦ n > 2 ¦ {"n": "integer"}
not A or B ¦ A implies B ¦ {"A B": "boolean"}
1/2x ¦ x/2 ¦ x
\log_28 ¦ 3
sin 2(x + 1) ¦ sin(2x + 2) ¦ x
1,00,000 ¦ 1 x 10^5
5P2 ¦ 2 (5C2)
3 = x ¦ 3 ¦ x
{} ¦ x^2 < 0 ¦ x
"""
WRONG = r"""
7 ¦ oo
-oo ¦ oo
1/0 ¦ oo
oo ¦ 7
[1, 5] ¦ [1, oo]
log2(n) ¦ n log(2) ¦ n > 0
\sin^{-1}(x) ¦ 1/sin(x) ¦ x
sin 2x ¦ x sin(2) ¦ x
2½ ¦ 1
sin(60) ¦ 1/2
2^128 ¦ 2^128 - 1
50! - 1 ¦ 50!
2^20000 ¦ 2^20000 + 1
10^80 + x ¦ 10^80 + x + 1 ¦ x
2^n ¦ 2^n - 1 ¦ {"n": range(200, 203)}
1 + e^-100 ¦ 1
e^-1000 ¦ 0
1000000000000001.0 ¦ 10^15
2 log(x) ¦ log(x^2) ¦ x
p ¦ p^2 ¦ 0 < p < 1
x - 100 ¦ |x - 100.25| + 0.25 ¦ 100 <= x <= 100.5
sqrt(x - 50) ¦ sqrt(2x - 100) ¦ x
z^2 ¦ |z|^2 ¦ {"z": "complex"}
1 + tanh(x)^2 ¦ 1/cosh(x)^2 ¦ x
5x - y + 2 = 0 ¦ x + 7y - 9 = 0 ¦ x y
5x - y + 2 = 0 ¦ 0 ¦ x y
xy = 1 ¦ 1 ¦ x y
x(x + 1) = 6 ¦ 6 ¦ x
sin(x) = 1 ¦ 1 ¦ x
0 ¦ x + y = 0 ¦ x y
x^2 = 4 ¦ x^3 = 4 ¦ x
x = 2 ¦ x^2 = 4 ¦ x
x = 2x + 1 ¦ y = 2x + 1 ¦ x y
x = 3 ¦ y = 3 ¦ x y
a x = a y ¦ x = y ¦ a x y
y/(x - 1) = 0 ¦ y (x - 1) = 0 ¦ x y
y = sqrt(1 - x^2) ¦ x^2 + y^2 = 1 ¦ x y
sqrt(x) = sqrt(y) ¦ x = y ¦ x y
sin x = 1/2 ¦ x = pi/6 ¦ x
b = a/i ¦ i a = b ¦ a b
x = 1/3, y = 1/7 ¦ 3x + 7y = 2 and 3x = 8y ¦ x y
y = 1, x = 2 ¦ x = 1, y = 2 ¦ x y
x^2 = 4 ¦ {2, -2} ¦ x
2 ¦ ±2
{1, 2, 3} ¦ {1, 2}
(0, 9) ¦ [0, 9)
[0, 9) ¦ (0, 9)
x >= 1 ¦ x > 1 ¦ x
x + y < 1 ¦ x + y > 1 ¦ x y
A and B ¦ A or B ¦ {"A B": "boolean"}
2xy ¦ 2x ¦ x
f(y, x) ¦ f(x, y) ¦ {"x y": "real", "f(x, y)": "x - 2y"}
"""
UNDECIDED = r"""
42 ¦ log(0) ¦ ¦ none of the points
[1, 42] ¦ [1, 1/0] ¦ ¦ no value
asin(x) ¦ a sin(x) ¦ a x ¦ read as arcsin
1/2x ¦ 1/(2x) ¦ x ¦ can also mean …/(2x)
e^2x ¦ exp(2x) ¦ x ¦ can also mean e^(2x)
√2x ¦ sqrt(2x) ¦ x > 0 ¦ can also mean sqrt(2x)
sin x y ¦ sin(x y) ¦ x y ¦ was read as sin(x) y
sin x y ¦ y sin(x) ¦ x y ¦ was read as sin(x) y
sin x/2 ¦ sin(x)/2 ¦ x ¦ can also mean sin(x/2)
log(1000) ¦ 3 ¦ ¦ base 10
lg(8) ¦ 3 ¦ ¦ base 2
2\frac{1}{2} ¦ 1 ¦ ¦ mixed number
\sin{x}^2 ¦ sin(x^2) ¦ x ¦ one of the argument
1.000 ¦ 1000 ¦ ¦ can also mean 1000
25% ¦ 25 ¦ ¦ unit
1,234 ¦ 1.234 ¦ ¦ read as 1234
sinc(x) ¦ sin(c) x ¦ c x ¦ “sinc”
mean(x) ¦ m e a n x ¦ m a n x ¦ “mean”
squareroot(x) ¦ sqrt(x) ¦ x ¦ “squareroot”
W(x) ¦ x ¦ x ¦ “W”
\sigma(x) ¦ x ¦ x ¦ “sigma”
\int x dx ¦ x^2/2 ¦ x ¦ not worked out
\ab ¦ a b ¦ a b ¦ “\ab”
x # y ¦ x ¦ x y ¦ “#”
5 m ¦ 5 ¦ ¦ “m”
15 \text{ cm} ¦ 15 ¦ ¦ “cm”
0.333... ¦ 1/3 ¦ ¦ “…”
\log^{-1} x ¦ e^x ¦ x ¦ “log^-1”
1 00 ¦ 100 ¦ ¦ side by side
(x + 1)2 ¦ (x + 1)^2 ¦ x ¦ “(x + 1)2” was read as a product
v(0) ¦ v ¦ v ¦ was read as a product
0.375 (3/8) ¦ 3/8 ¦ ¦ was read as a product
24x24 ¦ (24, 24) ¦ ¦ read as times
4X^2 ¦ 4x^2 ¦ x ¦ “X” was read as a symbol
x+1 / x-1 ¦ (x + 1)/(x - 1) ¦ x ¦ not read as brackets
(1, 2)^3 ¦ (1, 8) ¦ ¦ those of numbers
5, 6, x > 0 ¦ (5, 6) ¦ x ¦ as one list
1/4 ≈ 0.4 ¦ 1/4 ¦ ¦ “0.4” was left out
2x ≈ 6 ¦ 2x ¦ x ¦ “6” was left out
y = 3 = 4 ¦ 4 ¦ ¦ “3” was left out
x = 1 or y = 2 ¦ (1, 2) ¦ ¦ “or” was left out
x = 1 or y = 2 ¦ x = 1, y = 2 ¦ ¦ “or” was left out
x = 2 or x - 3 = 0 ⇒ x = 3 ¦ x = 3 ¦ x ¦ was left out
σ = 4 ¦ σ² = 4 ¦ ¦ “sigma =” was left out
x = 3 ¦ y = 3 ¦ x ¦ “x =” was left out
sqrt(x)^2 ¦ x ¦ x ¦ At x = -1, sqrt(x) is not a real number
1/x + 1/y = 2 ¦ y = x/(2x - 1) ¦ x y ¦ x = 0, y = 0 is a solution
€5 ¦ $5 ¦ ¦ in €, and the target in $
2n! ¦ (2n)! ¦ n > 0 ¦ read as 2(n!), but can also mean (2n)!
√x+1 ¦ √(x + 1) ¦ x > 0 ¦ can also mean sqrt(x+1)
2x = 6 ¦ 6 ¦ ¦ names the answer
x^2 = -1 ¦ x^2 = -4 ¦ x ¦ could not find all
2x = 2^301 ¦ x + 1 = 2^300 ¦ x ¦ could not find all
"""


def rows(table):
    return pytest.mark.parametrize("row", table.strip().split("\n"))


def verdict(row):
    answer, target, where, *_ = (*(part.strip() for part in row.split("¦")), "")
    return verdict_of(check_identity, answer, target, eval(where) if where.startswith("{") else where)


@rows(RIGHT)
def test_a_right_answer_passes(row):
    assert (found := verdict(row)).status == "passed", str(found)


@rows(WRONG)
def test_a_wrong_answer_fails(row):
    assert (found := verdict(row)).status == "failed", str(found)


@rows(UNDECIDED)
def test_a_doubtful_answer_is_undecided_and_told_why(row):
    assert (found := verdict(row)).status == "undecided", str(found)
    assert row.split("¦")[3].strip() in found.detail


@pytest.mark.parametrize("row", Path(__file__).with_name("as_written.txt").read_text("utf-8").splitlines())
def test_answers_as_students_of_other_subjects_write_them(row):
    status, case = row.replace("⏎", "\n").split(" ¦ ", 1)
    assert (found := verdict(case)).status == status, str(found)


x, y = sp.symbols("x y")


def test_a_function_with_no_definition_is_shown_by_an_example():
    f, where = sp.Function("f"), "x, f(x)"
    assert verdict_of(check_identity, f(x**2).diff(x), "2x f'(x^2)", where)
    assert verdict_of(check_identity, sp.Eq(f(x).diff(x), -f(x)), "f' + f = 0", where)
    detail = verdict_of(check_identity, "f'(x²)", "2x f'(x^2)", where).detail
    assert "f(x) = x**2 + x:" in detail and "read as f'(x**2)" in detail


def test_a_failure_says_when_only_negative_values_cause_it():
    assert "symbols are positive" in verdict_of(check_identity, "ln x + ln y", "ln(x y)", "x y").detail


def test_a_symbol_that_the_test_forgot_is_not_blamed_on_the_answer():
    with pytest.raises(ValueError, match="the test's target uses y"):
        verdict_of(check_identity, "y + x", "x + y", "x")


def test_a_limit_is_not_called_a_special_case():
    found = verdict_of(check_identity, "1", "tanh(x + 500)", "x")
    assert found.status == "failed" and found.misconception is None


def test_only_an_identity_may_have_a_hole():
    assert not verdict_of(check_feature_map, "[(x^2 - 1)/(x - 1)]", "(x + 1)(z + 1)", 1)
    assert "At x = 0" in verdict_of(check_feature_map, "[x^2/x]", "x z", 1).detail


def test_every_check_sees_the_domain_that_text_was_written_with():
    assert verdict_of(check_feature_map, "[sqrt(x)^2]", "x z", 1).status == "failed"
    assert verdict_of(check_real, "e^(ln x)", "x").status == "failed"
    assert verdict_of(check_set, "sqrt(x)^2 < 4", "x < 4").status == "failed"
    assert verdict_of(check_set, "sqrt(x)^2 < 4", "[0, 4)")
    with pytest.raises(CheckUndecided, match="not a real number"):
        read_expression("sqrt(x)^2 + 1", "x")


@pytest.mark.parametrize(
    ("text", "where", "plain"),
    [("x^3/x + 1", "x", "x**2 + 1"), ("x/sqrt(x)", "x", "sqrt(x)"), ("sqrt(1 - p)^2", "0 < p < 1", "1 - p")],
)
def test_a_test_is_given_plain_sympy(text, where, plain):
    assert str(read_expression(text, where)) == str(read_vector(f"[{text}, 1]", where)[0]) == plain


@pytest.mark.parametrize(
    ("answer", "target", "status"),
    [
        (2**128, "2^128 - 1", "failed"),
        (2**128 - 1, "2^128 - 1", "passed"),
        (math.inf, "oo", "passed"),
        (Decimal("1e-400"), "0", "failed"),
        (Decimal("12345678901234567890.01"), "12345678901234567890 + 2/100", "failed"),
        (Decimal(1) / 3, "1/3", "passed"),
        (1 - (1 - 1e-6) ** 10, "1 - (1 - 10^-6)^10", "undecided"),
        (lambda x: 5 if x == 2 else x, "x", "undecided"),
        (lambda x: 1 if x == 0 else sp.sin(x) / x, "sin(x)/x", "passed"),
        (1 + 2**-52, "tanh(x + 500)", "failed"),
        (sp.Integral(x**2, (x, 0, 1)), "1/3", "undecided"),
        (1 + 2j, "1 + 2i", "passed"),
        (sp.Eq(2 * x + 2 * y, 2), sp.Eq(y, 1 - x), "passed"),
        (sp.Eq(2 * x + y, 2), "x + y = 2", "failed"),
        (sp.solve(x**2 - 2), "±√2", "passed"),
        ({2, 1}, sp.FiniteSet(1, 2), "passed"),
        (iter([2, 1]), "{1, 2}", "passed"),
        (sp.Interval.Ropen(0, 1), "0 <= x < 1", "passed"),
        (sp.pretty(x**2 + 1), "x^2 + 1", "undecided"),
    ],
)
def test_answers_that_are_not_text(answer, target, status):
    assert verdict_of(check_identity, answer, target, "x y").status == status


def test_a_count_by_brute_force_is_compared_in_all_its_digits():
    where = {"n": range(200, 203)}
    assert verdict_of(check_identity, "2^n - 1", lambda n: 2**n - 1, where)
    assert "They differ by 1." in verdict_of(check_identity, "2^n", lambda n: 2**n - 1, where).detail


def test_an_equations_counterexample_is_a_solution_of_one_side():
    found = verdict_of(check_identity, "x = 2", "x^2 = 4", "x")
    assert found.detail.startswith("At x = -2, the answer does not hold, and should.")


def test_other_checks_read_in_the_same_way():
    assert verdict_of(check_set, "not between 0 and 1 inclusive", "x < 0 or x > 1")
    assert verdict_of(check_set, "x ≤ 1,000", "(-oo, 1000]")
    assert verdict_of(check_feature_map, "[1/cosh(x)]", "sqrt((1 - tanh(x)^2)(1 - tanh(z)^2))", 1)
    with pytest.raises(CheckUndecided, match="can also mean"):
        read_expression("ln x y", "x y")
    with pytest.raises(CheckUndecided, match="read as a product"):
        read_expression("0.375 (3/8)")


@pytest.mark.parametrize(
    ("target", "where", "says"),
    [
        ("sinc(x)", "x", "“sinc”"),
        ("∫_0^12x dx", "", "“∫”"),
        ("∫_0^2π x dx", "", "“∫”"),
        ("∫_C x dx", "x", "“∫”"),
        ("p", "1 < p < 0", "no value"),
        ("p", {"p": "p < q"}, "uses q"),
        ("p", {"p": "odd"}, "odd"),
    ],
)
def test_a_fault_in_the_test_is_not_the_students(target, where, says):
    with pytest.raises(ValueError, match=says):
        verdict_of(check_identity, "1", target, where)


@pytest.mark.parametrize(
    ("answer", "target", "status"),
    [
        (2.0**64, "2^64", "passed"),
        (2.0**64, "2^64 - 1", "undecided"),
        (2.0**45, "2^45 - 1", "undecided"),
        (999999999999999.0, "10^15 - 1", "passed"),
        (float(10**15 + 1), "10^15 + 1", "passed"),
        (4999999999999999.0, "5*10^15", "passed"),
        (2.0**45, "2^46", "failed"),
    ],
)
def test_a_float_passes_only_for_the_long_integer_that_it_is(answer, target, status):
    assert verdict_of(check_identity, answer, target).status == status


@pytest.mark.parametrize(
    ("answer", "target", "is_named"),
    [
        *[("7.389", "e^2", True), ("(2.33, 1)", "(7/3, 1)", True), ("6.28", "2pi", True)],
        *[("2.35", "7/3", False), ("0.1", "1/7", False), ("1.001", "1", False)],
    ],
)
def test_rounding_is_named_where_it_is_the_whole_fault(answer, target, is_named):
    assert ("is all that is wrong" in verdict_of(check_identity, answer, target).detail) == is_named


def test_a_counterexample_is_true_as_it_is_printed():
    detail = verdict_of(check_identity, "x > 59.9", "x > ln(20)/0.05", "x").detail
    assert 59.9 < float(detail.removeprefix("At x = ").partition(",")[0]) < 59.9146


@pytest.mark.parametrize(("variable", "written"), [("θ", "theta"), (r"\alpha", "α"), ("x_1", "x₁"), (x, "x")])
def test_a_variable_may_be_spelled_in_any_way(variable, written):
    assert verdict_of(check_set, f"0 < {written} < 1", "(0, 1)", variable)
    assert verdict_of(check_taylor_term, f"{written}^n/n!", f"exp({written})", variable)
