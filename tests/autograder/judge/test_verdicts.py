"""A verdict that is remembered must be the one that the check would have given."""

import numpy as np
import pytest
import sympy as sp

from mercer.judge.verdicts import key_of
from support import answer, judged_test, locked

x = sp.Symbol("x", real=True)


def test_values_that_a_check_could_tell_apart_have_other_keys():
    values = [x, sp.Symbol("x"), "x", x + 1, x + 1.0, x + sp.Float(1, 30), 1, 1.0, True, sp.Integer(1), [x], (x,)]
    values += [sp.Matrix([x, 1]), sp.Matrix([[x, 1]]), sp.Add(x, x, evaluate=False), 2 * x, range(3), range(4)]
    keys = [key_of([value]) for value in values]
    assert all(keys) and len(set(keys)) == len(values)
    assert key_of([sp.Symbol("x", real=True) + 1]) == key_of([1 + x])


@pytest.mark.parametrize("value", [abs, lambda: 1, iter([1]), np.random.default_rng(0), object(), sp.Function("f")(x)])
def test_what_can_act_or_be_used_up_has_no_key(value):
    assert not key_of([{"answer": [value]}])


def test_each_student_gets_their_own_verdict_though_a_check_is_decided_once(mark_each):
    # The test reads `own`, so that no whole ruling can be reused.
    test = "own\nmaths.check_identity(f, 'x^2', 'x')\neveryday.check_by_hand('f', forbidden=['.expand'])"
    cells = [
        locked("setup", "import sympy as sp\nfrom mercer_checks import everyday, maths\nx = sp.Symbol('x')"),
        answer("f", "f, own = x**2, 0"),
        judged_test("f-1", test),
    ]
    codes = ["x**2", "x**3", "x**2", "x**3", "(x * x).expand()", "x * x"]
    graded = mark_each(cells, list(enumerate(codes)), lambda pair: {"f": f"own = {pair[0]}\nf = {pair[1]}"})
    tests = [test for _, [test] in graded]
    assert [test.status for test in tests] == ["passed", "failed", "passed", "failed", "failed", "passed"]
    assert tests[1].verdicts == tests[3].verdicts
