"""Answers as sympy, NumPy and pandas return them."""

import math

import numpy as np
import pandas as pd
import pytest
import sympy as sp

from mercer_checks.maths import check_identity, verdict_of

x, y = sp.symbols("x y")


def status(answer, target, where=""):
    return verdict_of(check_identity, answer, target, where).status


@pytest.mark.parametrize("where", ["", "x y"])
@pytest.mark.parametrize("target", ["x = 2, y = 1", "y = 1, x = 2", "(2, 1)", (2, 1), {y: 1, x: 2}])
@pytest.mark.parametrize(
    "form",
    [
        dict,
        lambda values: [values],
        lambda values: pd.Series({str(name): value for name, value in values.items()}),
        lambda values: [sp.Eq(name, value) for name, value in values.items()],
        lambda values: ", ".join(f"{name} = {value}" for name, value in values.items()),
    ],
)
def test_named_values_are_matched_by_name(form, target, where):
    assert status(form({y: 1, x: 2}), target, where) == status(form({x: 2, y: 1}), target, where) == "passed"
    assert status(form({y: 2, x: 1}), target, where) == status(form({x: 1, y: 2}), target, where) == "failed"


def test_names_that_the_target_lacks_are_not_matched_by_position():
    assert status({"slope": 2, "height": 1}, "a = 2, b = 1") == "undecided"
    assert status({"slope": 2, "cut": 1}, "(2, 1)") == "passed"


def test_solved_equations_still_answer_a_system():
    assert status([sp.Eq(y, 1), sp.Eq(x, 2)], "x + y = 3, x - y = 1", "x y") == "passed"
    assert status([sp.Eq(y, 2), sp.Eq(x, 1)], "x + y = 3, x - y = 1", "x y") == "failed"


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        (sp.roots(x**2 - 5 * x + 6), "{2, 3}", "{1}"),
        (sp.Matrix([[2, 1], [1, 2]]).eigenvals(), "{1, 3}", "{1, 2}"),
        (sp.solveset(2 * x - 4, x), "2", "-2"),
        (sp.linsolve([x + y - 3, x - y - 1], x, y), "(2, 1)", "(1, 2)"),
        ([], "∅", "{0}"),
        (set(), "{}", "{1, 2}"),
    ],
)
def test_solutions_as_sympy_gives_them(answer, right, wrong):
    assert (status(answer, right), status(answer, wrong)) == ("passed", "failed")


def test_sympys_logic():
    where = {"x y": "boolean"}
    assert status(sp.Implies(x, y), "not x or y", where) == status("¬x ∨ ¬y", ~(x & y), where) == "passed"
    assert status(x & ~y, "false", where) == status(x ^ y, "x or y", where) == "failed"
    assert (status(True, "x or not x", where), status(True, "x", where)) == ("passed", "failed")


def test_a_dict_of_numbers_may_mean_its_keys():
    assert status(sp.factorint(12), "{2, 3}") == "undecided"


def test_what_floats_leave_of_a_zero_is_judged_by_the_numbers_beside_it():
    noise = np.cos(np.pi / 2)
    assert status([noise, 1.0], "(0, 1)") == status({noise, 1.0}, "{0, 1}") == "passed"
    assert status([noise, 1e-10], "(0, 1e-10)") == status([1e-17, 1.0], "(0, 1)") == "failed"
    assert status(noise, "0") == "undecided"


def test_a_functions_parameters_are_matched_by_name():
    assert (
        status(lambda y, x: x - 2 * y, "x - 2y", "x y") == status(lambda u, v: u - 2 * v, "x - 2y", "x y") == "passed"
    )
    assert status(lambda t: 2 * t, "2t", "a t") == "passed"
    assert status(lambda y, x: y - 2 * x, "x - 2y", "x y") == "failed"


def test_a_function_of_numbers_alone_is_undecided_and_a_broken_one_fails():
    assert status(lambda x: math.sin(x), "sin(x)", "x") == "undecided"
    assert status(lambda x: x.nothing, "sin(x)", "x") == "failed"
