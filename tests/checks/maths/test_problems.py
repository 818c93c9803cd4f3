"""The checks of optimisation, on problems that have nothing to do with kernels."""

import numpy as np
import pytest
import sympy as sp

from mercer_checks import maths
from mercer_checks.maths import verdict_of

DIET = maths.maximise("2 u + 2 v", "u v", {"p": "u + v ≤ 4", "s": "u >= 0", "t": "v >= 0"})
SHARES = maths.minimise("u² + 2 v²", "u v", {"nu": "u + v = 3"})
DISC = maths.minimise("u + v", "u v", {"p": "u² + v² <= 2"})


@pytest.mark.parametrize(
    ("problem", "point", "multipliers"),
    [
        (DIET, (4, 0), (2, 0, 0)),
        (DIET, ("1/3", "11/3"), (2, 0, 0)),
        (SHARES, (2, 1), [-4]),
        (DISC, (-1, -1), ["1/2"]),
    ],
)
def test_an_optimum_is_proved_with_or_without_its_multipliers(problem, point, multipliers):
    assert verdict_of(maths.check_kkt, point, multipliers, problem).evidence == "proved"
    assert verdict_of(maths.check_optimal, point, problem).evidence == "proved"


@pytest.mark.parametrize(("problem", "point"), [(DIET, (0, 0)), (DIET, (3, 3)), (SHARES, (1, 2)), (DISC, (1, 1))])
def test_other_points_fail(problem, point):
    assert verdict_of(maths.check_optimal, point, problem).status == "failed"


def test_huge_values_that_cancel_hide_no_error():
    valley = maths.minimise("(u + v - 1)²", "u v")
    assert verdict_of(maths.check_optimal, (10**12, 1 - 10**12), valley)
    assert not verdict_of(maths.check_optimal, (10**12, -(10**12)), valley)


def test_an_equality_may_enter_with_either_sign_and_a_maximum_subtracts():
    assert verdict_of(maths.check_lagrangian, "u² + 2v² - ν(u + v - 3)", SHARES).evidence == "proved"
    assert verdict_of(maths.check_lagrangian, "2u + 2v + p(4 - u - v) + s u + t v", DIET).evidence == "proved"
    assert not verdict_of(maths.check_lagrangian, "2u + 2v + p(u + v - 4) - s u - t v", DIET)


def test_duals_of_a_linear_and_a_quadratic_programme():
    assert verdict_of(maths.check_dual_function, "-3ν²/8 - 3ν", SHARES).evidence == "proved"
    assert verdict_of(maths.check_dual_function, "4 p", DIET).evidence == "proved"
    assert verdict_of(maths.check_dual_function, "8 + 2s + 2t", DIET).evidence == "proved"
    assert verdict_of(maths.check_dual_constraint, ["s = t", "p = 2 + s"], DIET).evidence == "proved"
    assert verdict_of(maths.check_dual_constraint, "s = t", DIET).status == "failed"
    assert verdict_of(maths.check_multiplier_range, "p >= 2", DIET, "p").evidence == "proved"
    assert verdict_of(maths.check_dual_function, "-1/(2p) - 2p", DISC).evidence == "proved"


def test_what_cannot_be_settled_is_undecided():
    saddle = maths.minimise("u² - v²", "u v")
    assert verdict_of(maths.check_optimal, (0, 0), saddle).status == "undecided"
    assert verdict_of(maths.check_dual_constraint, "(s - t)² + (p - 2 - s)² = 0", DIET).status == "undecided"


@pytest.mark.parametrize(
    ("constraints", "cause"),
    [
        (["u < 1"], "must use"),
        (["0 <= u <= 1"], "chains"),
        (["w <= 1"], "uses w"),
        ({"u": "u <= 1"}, "also a variable"),
    ],
)
def test_a_faulty_problem_is_the_instructors_error(constraints, cause):
    with pytest.raises(ValueError, match=cause):
        maths.minimise("u²", "u", constraints)


@pytest.mark.parametrize("seed", range(6))
def test_planted_optima_pass_and_their_neighbours_fail(seed):
    rng = np.random.default_rng(seed)
    v = np.array(sp.symbols("v1:4", real=True))
    walls, point, prices = rng.integers(1, 4, (3, 3)) * rng.choice([1, -1], (3, 3)), rng.integers(-3, 4, 3), [2, 1, 0]
    bounds = walls @ point + [0, 0, 1]
    objective = np.sum((v - point) ** 2) - prices @ walls @ v
    problem = maths.minimise(
        objective, "v1 v2 v3", [row @ v <= bound for row, bound in zip(walls, bounds, strict=True)]
    )
    assert verdict_of(maths.check_kkt, point, prices, problem).evidence == "proved"
    assert verdict_of(maths.check_optimal, point, problem)
    for step in (1e-5, 0.3):
        assert verdict_of(maths.check_optimal, point + step * rng.normal(size=3), problem).status == "failed"


@pytest.mark.parametrize(
    ("point", "status", "says"),
    [
        ("u = 3, v = 1", "passed", ""),
        ("v = 1 and u = 6/2", "passed", ""),
        ("v = 3; u = 1", "failed", "At u = 1, v = 3"),
        ("u = 3, w = 1", "failed", "the answer gives no value for v"),
    ],
)
def test_a_point_can_be_given_by_name_in_text(point, status, says):
    verdict = maths.verdict_of(maths.check_optimal, point, maths.minimise("(u - 3)^2 + (v - 1)^2", over="u v"))
    assert verdict.status == status
    assert says in verdict.detail
