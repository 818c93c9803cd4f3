"""An answer that repeats the question earns no mark."""

import pytest
import sympy as sp

from mercer_checks import CheckUndecided
from mercer_checks.maths import (
    check_expansion,
    check_identity,
    check_set,
    check_taylor_term,
    check_three_factors,
    read_expression,
    verdict_of,
)

x, k, n, t = sp.symbols("x k n t")
f, g = sp.Function("f"), sp.Function("g")
WHERE = {"x": "positive", "n": "positive integer", "f(x)": "real", "g(x)": "real", "H(n)": "sum(1/k, (k, 1, n))"}
UNDONE = [
    ("diff(x^2, x)", "2x", "a derivative"),
    ("Derivative(x^3, x, x)", "6x", "a derivative"),
    ("d/dx x^2", "d/dx x^2", "a derivative"),
    ("diff(x^2, x)", "diff(x^2, x)", "a derivative"),
    ("[1, diff(x^2, x)]", "[1, 2x]", "a derivative"),
    ("diff(f(g(x)), x)", "f'(g(x)) g'(x)", "a derivative"),
    ("diff(f(x) g(x), x)", "f'g + fg'", "a derivative"),
    ("diff(x^2, x) > 4", "x > 2", "a derivative"),
    (sp.Derivative(x**2, x), "2x", "a derivative"),
    (sp.Derivative(f(x**2), x), "2x f'(x^2)", "a derivative"),
    (sp.Limit(sp.sin(t) / t, t, 0), "1", "a limit"),
    (sp.Limit((1 + x / k) ** k, k, sp.oo), "e^x", "a limit"),
    ("∫_0^x 2t dt", "x^2", "an integral"),
    (sp.LaplaceTransform(sp.exp(-t), t, x), "1/(x + 1)", "an integral"),
    ("sum(k, (k, 1, n))", "n(n + 1)/2", "a sum"),
    ("sum(k + 1, (k, 0, n - 1))", "sum(k, (k, 1, n))", "a sum"),
    ("sum(x^k/k!, (k, 0, oo))", sp.Sum(x**k / sp.factorial(k), (k, 0, sp.oo)), "a sum"),
    (r"S = \sum_{k=1}^{n} k", "S = n(n + 1)/2", "a sum"),
    (r"n(n + 1)/2 = \sum_{k=1}^{n} k", "n(n + 1)/2", "a sum"),
    (r"\sum_{i=1}^{n} i^2", "n(n + 1)(2n + 1)/6", "a sum"),
    ("sum(k^2/k, (k,1,n))", "n(n+1)/2", "a sum"),
    ("sum(i**2 for i in range(1, n+1))", "n(n+1)(2n+1)/6", "a sum"),
    ("sum(1 for k in range(3, n))", "max(n - 3, 0)", "a sum"),
    (r"\sum_{k=1}^\infty 1/k^2 ≈ 1.645", "pi^2/6", "a sum"),
    ("{sum(k, (k, 1, 3)), 1}", "{1, 6}", "a sum"),
    ("sum(H(k), (k, 1, n))", "(n + 1) H(n) - n", "a sum"),
    (r"\prod_{k=1}^{n} (1 + 1/k)", "n + 1", "a product"),
    (sp.Sum(k, (k, 1, n)), "n(n + 1)/2", "a sum"),
    (sp.Sum(2**-k, (k, 0, sp.oo)), "2", "a sum"),
    (sp.Product(k, (k, 1, n)), "n!", "a product"),
]


@pytest.mark.parametrize(("answer", "target", "what"), UNDONE, ids=str)
def test_an_operation_left_undone_passes_only_if_the_test_allows_it(answer, target, what):
    found = verdict_of(check_identity, answer, target, WHERE, worked_out=True)
    assert found.status == "undecided" and what in found.detail, str(found)
    found = verdict_of(check_identity, answer, target, WHERE)
    assert found.status == ("passed" if what in ("a sum", "a product") else "undecided"), str(found)
    assert (found := verdict_of(check_identity, answer, target, WHERE, worked_out=False)), str(found)


@pytest.mark.parametrize(
    ("answer", "target"),
    [
        ("diff(x^2, x) = 2x", "2x"),
        (r"\sum_{k=1}^{n} k = n(n + 1)/2", "n(n + 1)/2"),
        ("S = sum(k, (k, 1, 4)) = 10", "S = 10"),
        ("n(n + 1)/2", "sum(k, (k, 1, n))"),
        ("H(n + 1) - 1/(n + 1)", "H(n)"),
        ("d/dx f(x)", "f'(x)"),
        ("diff(diff(f, x), x)", "f''"),
        (f(g(x)).diff(x), "diff(f(g(x)), x)"),
        (sp.Sum(k, (k, 1, n)).doit(), "n(n + 1)/2"),
    ],
    ids=str,
)
def test_working_and_what_the_exercise_asks_for_still_pass(answer, target):
    assert (found := verdict_of(check_identity, answer, target, WHERE, worked_out=True)), str(found)


def test_an_undone_answer_that_is_wrong_fails():
    assert verdict_of(check_identity, "sum(k, (k, 1, n))", "n(n - 1)/2", WHERE).status == "failed"


def test_the_other_checks_work_nothing_out_either():
    assert verdict_of(check_expansion, "diff(x^3 + x, x)", "3x^2 + 1", "x").status == "undecided"
    assert verdict_of(check_set, "x < ∫_0^2 t dt", "x < 2").status == "undecided"
    with pytest.raises(CheckUndecided, match="not worked out"):
        read_expression("diff(x^2, x)", "x")


def test_a_check_of_a_property_takes_a_sum_or_a_product():
    assert verdict_of(check_taylor_term, "prod(x/k, (k, 1, n))", "e^x", "x")
    assert verdict_of(check_three_factors, "1", "sum(t^k/k!, (k, 0, oo))", "e^(x z)", "")
