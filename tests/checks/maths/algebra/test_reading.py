import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from mercer_checks import CheckFailed
from mercer_checks.maths import check_identity, check_set, read_expression, read_matrix, read_vector, verdict_of

x, y, x1, x2 = sp.symbols("x y x1 x2", real=True)
n = sp.Symbol("n", integer=True, nonnegative=True)
WHERE = {"x y x1 x2": "real", "n": "nonnegative integer"}


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("sqrt(2) x1 x2", sp.sqrt(2) * x1 * x2),
        ("x₁x₂²", x1 * x2**2),
        ("1/2x", x / 2),
        ("√2x", sp.sqrt(2) * x),
        ("-x^2", -(x**2)),
        ("2^-x y", 2**-x * y),
        ("2^3^2", 512),
        ("x - y - 1", x - y - 1),
        ("x/y/2", x / y / 2),
        ("2n!", 2 * sp.factorial(n)),
        ("√n!", sp.sqrt(sp.factorial(n))),
        ("|x - |y||", abs(x - abs(y))),
        ("2|x||y|", 2 * abs(x) * abs(y)),
        ("sin²x + cos 2", sp.sin(x) ** 2 + sp.cos(2)),
        ("x⁻¹", 1 / x),
        ("2e^x + 1e-3", 2 * sp.exp(x) + sp.Rational(1, 1000)),
        ("0.1 + 0.2", sp.Rational(3, 10)),
        ("⌊n/2⌋", sp.floor(n / 2)),
        (r"\sqrt[3]{n} \frac12", sp.cbrt(n) / 2),
        ("\frac{x}{y} \times \binom{n}{2}", x / y * sp.binomial(n, 2)),
        ("f(x, y) = (x, y)·(1, 2)", x + 2 * y),
        ("(x + 1)² = (x + 1)(x + 1) = x² + 2x + 1", x**2 + 2 * x + 1),
        (r"f = \sum_{k=0}^{2} k x = 3x", 3 * x),
        ("‖(x, y)‖²", x**2 + y**2),
    ],
)
def test_text_means_what_it_would_on_paper(text, meaning):
    assert read_expression(text, WHERE) == meaning


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        ("(x + 1", "ends too early"),
        ("x + * y", "“*” is out of place"),
        ("[x + 1)", "closes it with )"),
        ("x3", "uses x3"),
        ("±x", "two different things"),
        ("exp(1, 2)", "not valid mathematics"),
        ("9**9**9", "too large"),
        ("(10^9)!", "too large"),
        ("exp(10^9 log 2)", "too large"),
        ("(" * 50 + "x" + ")" * 50, "nested too deeply"),
        ("x+" * 5000, "longer than"),
        ("x < 1", "condition"),
        ("2x <= 3x = y", "condition"),
        ("2x = 1, 2y = 2", "condition"),
        (..., "not been filled in"),
        ([x, y], "one formula"),
        (sp.factorial(10**9, evaluate=False), "too large"),
        (object(), "where a number or a formula belongs"),
        (np.zeros((100, 100)), "too large"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_malformed_answer_fails_with_its_cause(answer, says):
    with pytest.raises(CheckFailed) as raised:
        read_expression(answer, WHERE, name="f")
    assert says in raised.value.verdict.detail


def test_text_is_never_run(tmp_path):
    marker = tmp_path / "ran"
    for answer in (f"open({str(marker)!r}, 'w')", [f"sqrt(open({str(marker)!r}, 'w'))"]):
        assert verdict_of(check_identity, answer, "x", "x").status == "failed"
    assert not marker.exists()


def test_symbols_are_matched_by_name():
    own = sp.Symbol("x_{1}") + sp.Dummy("x₂") + sp.IndexedBase("x")[1]
    assert read_expression(own, WHERE) == 2 * x1 + x2


@pytest.mark.parametrize("number", [sp.Rational(1, 3), sp.sqrt(2), -sp.sqrt(sp.Rational(2, 3)), sp.pi, sp.E])
def test_a_float_stands_for_the_exact_number_only_at_machine_precision(number):
    assert read_expression(float(number)) == number
    assert read_expression(round(float(number), 12)) != number


def test_vectors_have_any_orientation_and_matrices_do_not():
    assert read_vector(np.array([[1, 2]])) == read_vector("(1; 2)") == read_vector([[1], [2]]) == sp.Matrix([1, 2])
    assert read_vector(sp.KroneckerProduct(*[sp.Matrix([1, 2])] * 2)) == sp.Matrix([1, 2, 2, 4])
    assert read_matrix("[1 2; 3 4]ᵀ") == sp.Matrix([[1, 3], [2, 4]])
    with pytest.raises(CheckFailed, match="2 × 1 matrix"):
        read_matrix([[1, 2]], shape=(2, 1))
    with pytest.raises(CheckFailed, match="no order"):
        read_vector({1, 2})


PIECES = [*"xyn12()[]{}|+-*/^!,;<=_:.√∈∪ ", "sqrt", "C", "sum", "exp", r"\frac", "oo", "0", "and", "R", "max", "ᵀ"]
PIECES += [*"%°±i½", "sin", "log", "log2", "or", "^-1", "000", "mod", "⇒"]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_any_text_gets_a_verdict(text):
    assert verdict_of(check_identity, text, "37 x + 41", WHERE).status in ("failed", "undecided")
    assert verdict_of(check_set, text, "[37, 41]").status in ("failed", "undecided")


def test_a_solution_from_dsolve_is_read_with_sympys_spelling_of_lambda():
    rate, f = sp.Symbol("lamda"), sp.Function("f")
    solution = sp.dsolve(f(x).diff(x) + rate * f(x), ics={f(0): 1})
    assert verdict_of(check_identity, solution, "exp(-λ x)", "x lambda").status == "passed"
    assert verdict_of(check_identity, solution, "exp(λ x)", "x lambda").status == "failed"
