"""Random formulas, printed as plain text, Unicode and LaTeX, are read back as themselves or not at all."""

import random
import re

import pytest
import sympy as sp

from mercer_checks import Verdict
from mercer_checks.checking import guarded
from mercer_checks.maths.algebra import reading
from mercer_checks.maths.algebra.domains import domain_of

NAMES = domain_of({"x y a x1 theta": "positive"}).names
AT = dict(zip(NAMES.values(), map(sp.Rational, ("37/100", "83/100", "59/100", "21/100", "47/100")), strict=True))
FUNCTIONS = [
    sp.sin, sp.cos, sp.tan, sp.sec, sp.csc, sp.cot, sp.asin, sp.acos, sp.atan, sp.sinh, sp.cosh, sp.tanh, sp.asinh,
    sp.exp, sp.log, sp.sqrt, sp.Abs, sp.erf, sp.floor, sp.factorial, sp.gamma, sp.sinc, sp.LambertW,
    lambda u: sp.log(u, 2), lambda u: sp.cbrt(u**2 + 1), lambda u: sp.binomial(u, 2), lambda u: sp.Max(u, NAMES["y"]),
]  # fmt: skip


def formula(rng, depth):
    if not depth or rng.random() < 0.1:
        numbers = [sp.Integer(rng.choice([1, 2, 3, 10, 1000])), sp.Rational(rng.randint(1, 5), rng.randint(2, 7))]
        return rng.choice([*NAMES.values(), *NAMES.values(), *numbers, *numbers, sp.pi, sp.E])
    u, v = formula(rng, depth - 1), formula(rng, rng.randrange(depth))
    power = rng.choice([2, 3, -1, -2, sp.S.Half, NAMES["a"], -NAMES["x"], 2 * NAMES["y"]])
    function = rng.choice(FUNCTIONS)
    ways = [lambda: u + v, lambda: u - v, lambda: u * v, lambda: u * v, lambda: u / v, lambda: u**power]
    return rng.choice([*ways, *[lambda: function(u if abs(u.xreplace(AT).n(3)) < 20 else NAMES["x"])] * 3])()


def in_unicode(expression):
    raised = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
    text = re.sub(r"\*\*(?:(\d+)|\((-\d+)\))", lambda found: (found[1] or found[2]).translate(raised), str(expression))
    for plain, sign in {"**": "^", "*": "·", "-": "−", "sqrt": "√", "pi": "π", "theta": "θ", "x1": "x₁"}.items():
        text = text.replace(plain, sign)
    return text


PRINTERS = {
    "plain": str,
    "plain, with no stars": lambda expression: str(expression).replace("**", "^").replace("*", " "),
    "unicode": in_unicode,
    "drawn": lambda expression: sp.pretty(expression, use_unicode=True),
    "latex": sp.latex,
    "latex, as typed": lambda expression: sp.latex(
        expression, fold_func_brackets=True, inv_trig_style="power", ln_notation=True
    ),
}


@pytest.fixture(scope="module")
def formulas():
    rng, found = random.Random(14), []
    while len(found) < 150:
        try:
            value = complex((candidate := formula(rng, 3)).xreplace(AT).n(20))
        except (TypeError, ValueError):
            continue
        if candidate.free_symbols and not value.imag and 1e-6 < abs(value) < 1e9 and not candidate.has(sp.I):
            found.append((candidate, value))
    return found


@pytest.mark.parametrize("printer", PRINTERS)
def test_a_printed_formula_is_never_read_as_another(formulas, printer):
    undecided, misread = 0, []
    for expression, value in formulas:
        text = PRINTERS[printer](expression)
        read = guarded(lambda text=text: reading.expression(text, NAMES), "it")
        if isinstance(read, Verdict) and read.status == "undecided":
            undecided += 1
        elif isinstance(read, Verdict) or complex(read.xreplace(AT).n(20)) != pytest.approx(value, rel=1e-12):
            misread.append((text, str(read)))
    assert misread == []
    assert undecided < len(formulas) * (0.9 if printer == "drawn" else 0.15)
