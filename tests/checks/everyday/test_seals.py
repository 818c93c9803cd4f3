import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from mercer_checks import everyday
from mercer_checks.everyday import Sealed, check_value, seal, verdict_of
from mercer_checks.everyday.numeric import Tolerance

A = np.array([[1.0, 2.0, 3.0], [4.0, 5.0, 7.0]])
SHOP = pd.DataFrame({"town": list("bacab"), "sold": [5, 3, 9, 1, 5], "price": [1.5, np.nan, 2.5, 3.0, 4.0]})
TOTALS = SHOP.groupby("town")["sold"].sum()
RANKED = SHOP.sort_values("sold")
BANDS = pd.cut(SHOP.sold, [0, 4, 9]).value_counts()


@pytest.mark.parametrize(
    ("value", "options", "right", "wrong"),
    [
        (8675309, {}, [8675309.0, np.int64(8675309), np.array([8675309])], [8675310, 8675309.4, "8675309"]),
        (0.81347, {"figures": 3}, [0.813, 0.81347, np.float32(0.8131)], [0.81, 0.812, -0.813, 81.3, np.nan]),
        (0.125, {"decimals": 2}, [0.12, 0.13, 0.125 - 1e-16], [0.11, 0.14]),
        (9.9996, {"figures": 3}, [10, 9.9996], [9.98, 10.1]),
        (0.0, {"figures": 3}, [0, -0.0, 1e-17], [0.001]),
        (A / 8, {"decimals": 2}, [A / 8 - 1e-15, (A / 8).tolist()], [A.T / 8, A]),
        ({"b", "a"}, {}, [["b", "a"], ("a", "b")], [["a"], "ab"]),
        (TOTALS, {}, [TOTALS.iloc[::-1], TOTALS.to_dict(), TOTALS.reset_index()], [TOTALS.set_axis(list("cba"))]),
        (SHOP[2:], {"decimals": 1}, [SHOP[2:].reset_index(drop=True)], [SHOP[1:]]),
        (SHOP.sold, {}, [SHOP.sold.to_numpy()], [RANKED.sold.to_numpy()]),
        (SHOP.sold[2:], {}, [[9, 1, 5], SHOP.sold[2:].reset_index(drop=True)], [SHOP.sold[2:].set_axis([7, 8, 9])]),
        (RANKED, {"decimals": 1, "ordered": False}, [SHOP, SHOP[::-1].reset_index(drop=True)], [SHOP.fillna(0)]),
        (list(RANKED.sold), {}, [RANKED.sold], [SHOP.sold]),
        (BANDS, {}, [BANDS[::-1]], [BANDS.set_axis(pd.IntervalIndex.from_breaks([0, 4, 9], closed="left"))]),
        (pd.period_range("2024-01", periods=2, freq="M"), {}, [[pd.Period("2024-01"), pd.Period("2024-02")]], [[]]),
        (pd.Timedelta("1 day"), {}, [np.timedelta64(24, "h")], [1, pd.Timedelta("1h")]),
        ([2.0, 1 / 3], {"decimals": 2}, [np.array([2, 1 / 3 + 1e-17j])], [[2, 1 / 3 + 1j], np.ones(50_000)]),
        (SHOP, {"decimals": 1}, [SHOP.set_index("town")], [SHOP.drop(columns="town")]),
        (SHOP.set_index("town"), {"decimals": 1}, [SHOP], [SHOP.set_index("sold").drop(columns="town")]),
        (TOTALS.to_frame(), {}, [pd.concat({"all": TOTALS.to_frame()}, axis=1)], []),
        ([0.125, 0.3449999], {"decimals": 2}, [[0.12, 0.34], [0.13, 0.3450001]], [[0.12, 0.36]]),
        (np.arange(1, 16, 2) / 8, {"decimals": 2}, [(np.arange(1, 16, 2) / 8).round(2)], []),
        ([2**62, 0.5], {"decimals": 1}, [[2.0**62, 0.5]], [[2**62 + 1, 0.5]]),
        (0.8134, {"figures": 3}, [0.8137, 0.8126], [0.814, 0.8124]),
        (9.5, {"figures": 1}, [9, 9.5, 10], [8, 20]),
        ([1.005, -2.675], {"figures": 3}, [[1.0, -2.68], [1.01, -2.67]], [[1.02, -2.67], [1.0, -2.66]]),
        (np.eye(2), {"figures": 3}, [np.eye(2) + 3e-16, np.float32(np.eye(2) - 2e-7)], [np.eye(2) + 1e-4]),
        ([1e13, 0.0], {"figures": 3}, [[1e13, 1e-9]], [[1e13, 5]]),
        ([{1, 2}, {30, 4}], {}, [[np.array([2, 1]), (4, 30)]], [[[1, 2, 2], [4, 30]], [[4, 30], [1, 2]]]),
        ({"a": {"x", "y"}, "n": 2}, {}, [{"a": ["y", "x"], "n": 2}], [{"a": ["y"], "n": 2}, {"a": [[1]], "n": 2}]),
        ([[1, 2], [3]], {}, [], [[[2, 1], [3]]]),
        ("Lisbon", {}, ["Lisbon"], ["lisbon", "Porto", object()]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_sealed_value(expect, value, options, right, wrong):
    sealed = eval(repr(seal(value, **options)), {"everyday": everyday})
    for answer in right:
        expect("passed", check_value, answer, sealed)
    for answer in wrong:
        assert "should be" not in expect("FAILED", check_value, answer, sealed).detail


def test_a_sealed_table_names_a_percentage(expect):
    expect("[per-cent]", check_value, 100 * TOTALS / 23, seal(TOTALS / 23, decimals=3))


def test_a_seal_that_was_pasted_into_a_course_keeps_working(expect):
    expect("passed", check_value, {"b": [2.5, None], "a": "x"}, Sealed("1:f3:a1ef5b78:3d86433888d5b639"))
    expect("passed", check_value, [0.12, 0.38, -0.3451, 0.7259], Sealed("1:d2:6453c97c:0e3a93ef36708bd2nogm"))


@pytest.mark.parametrize("options", [{"figures": 3}, {"decimals": 2}, {"decimals": -1}])
@pytest.mark.parametrize(
    "holder", [np.array, lambda values: dict(enumerate(values)), lambda values: pd.DataFrame(values.reshape(-1, 3))]
)
def test_a_seal_takes_what_is_near_and_nothing_that_the_open_check_fails(options, holder):
    rng = np.random.default_rng(0)
    value = rng.choice([-1, 1], 300) * rng.uniform(1.1, 9.8, 300) * 10.0 ** rng.integers(-2, 4, 300)
    sealed, unit = seal(holder(value), **options), Tolerance(**options).unit(value)
    for near in (value + unit * rng.uniform(-0.37, 0.37, 300), np.round(value / unit) * unit):
        assert verdict_of(check_value, holder(near), sealed).status == "passed"
    for place in range(12):
        moved = value + unit * rng.uniform(-1.1, 1.1) * (np.arange(300) == place)
        if verdict_of(check_value, holder(moved), holder(value), **options).status == "failed":
            assert not sealed.holds(holder(moved))


def test_another_solver_gives_the_sealed_probabilities(expect):
    X = np.random.default_rng(0).normal(size=(400, 4))
    y = X @ [1, -1, 2, 0] + np.sin(99 * X[:, 0]) > 0
    one, other, weaker = (
        LogisticRegression(solver=solver, C=C, tol=1e-5).fit(X, y).predict_proba(X)[:, 1]
        for solver, C in (("lbfgs", 1), ("newton-cg", 1), ("lbfgs", 0.9))
    )
    assert (one.round(3) != other.round(3)).any()
    sealed = seal(one, decimals=3)
    expect("passed", check_value, other, sealed)
    expect("FAILED", check_value, weaker, sealed)
    expect("passed", check_value, other[::-1], seal(np.sort(one), decimals=3, ordered=False))


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: seal(0.5), "how many figures"),
        (lambda: seal(object()), "plain data"),
        (lambda: seal([1, np.sin(np.pi)], figures=3), "left of a 0"),
        (lambda: seal(np.arange(3000) / 7, decimals=2), "summary"),
        (lambda: seal(RANKED, decimals=1), "order"),
        (lambda: seal(TOTALS, ordered=True), "order"),
        (lambda: seal(np.ones(30_000)), "summary"),
        (lambda: seal(1 + 2j, figures=2), "complex"),
        (lambda: Sealed("1:x:12"), "Paste all"),
    ],
)
def test_what_cannot_be_sealed_is_refused(use, message):
    with pytest.raises(ValueError, match=message):
        use()


def test_a_number_given_as_text_is_told_so(expect):
    expect("Give a number, not text.", check_value, "42", seal(42))


@pytest.mark.parametrize(("value", "says"), [(np.nan, "left blank"), ([{1}, [2, 3]], "sets by themselves")])
def test_what_a_seal_would_misjudge_is_refused(value, says):
    with pytest.raises(ValueError, match=says):
        seal(value)


def test_a_sealed_share_names_its_complement(expect):
    expect("[complement]", check_value, 0.296, seal(0.704, decimals=3))
