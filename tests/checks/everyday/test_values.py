import datetime
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.stats
import sympy as sp

from mercer_checks import Misconception, everyday, maths
from mercer_checks.everyday import Mistake, check_choice, check_value, seal

A = np.array([[1.0, 2.0, 3.0], [4.0, 5.0, 7.0]])
DATA = np.array([2.0, 3.0, 5.0, 9.0, 11.0, 4.0])
SHOP = pd.DataFrame({"town": list("bacab"), "sold": [5, 3, 9, 1, 5], "price": [1.5, np.nan, 2.5, 3.0, 4.0]})
TOTALS = SHOP.groupby("town")["sold"].sum()
HERTZ = np.linspace(4e14, 7e14, 10)
DAILY = pd.Series(range(70), pd.date_range("2024-01-01", periods=70))
IDS = pd.DataFrame({"id": [2**62], "share": [0.5]})
RANKED = SHOP.sort_values("sold")


@pytest.mark.parametrize(
    ("answer", "expected", "options", "wanted"),
    [
        (0.1 + 0.2, 0.3, {}, "passed"),
        (Fraction(3, 10), Decimal("0.3"), {}, "passed"),
        (sp.sqrt(2), np.float32(2**0.5), {}, "passed"),
        (np.array([[3.0]]), 3, {}, "passed"),
        (1e-17, 0.0, {}, "passed"),
        (1234567.0, 1234568.0, {}, "should be"),
        (1234568.01, 1234568.0, {}, "passed"),
        ([0.5, 1e-15], [0.5, 2e-15], {"atol": 0}, "should be"),
        ([1, 1e-15], [1, 2e-15], {}, "undecided"),
        ([1, 0], np.array([1, 6.6e-34]), {"rtol": 0.01}, "undecided"),
        ([10.5, np.pi * 1e-17], [10.5, np.pi * 2e-17], {}, "undecided"),
        ([9.0, np.e * 1e-22], [9.0, np.pi * 1e-22], {}, "undecided"),
        ([9.0, 0.0], [9.0, np.pi * 1e-22], {}, "undecided"),
        ([1, 1e-15], [1, 2e-15], {"atol": 1e-12}, "passed"),
        ([1, 1e-15], [1, 0], {}, "passed"),
        ([1, np.sin(np.pi)], [1, np.cos(np.pi / 2)], {}, "passed"),
        ([1, 1e-17], [1, 6e-17], {}, "undecided"),
        (np.c_[HERTZ, 4.136e-15 * HERTZ], np.c_[HERTZ, 6.626e-34 * HERTZ], {"figures": 3}, "undecided"),
        (np.c_[DATA, 1e-17 / DATA], np.c_[DATA, -1e-17 / DATA**2], {}, "undecided"),
        (np.r_[2e30, [6e17] * 9], np.r_[2e30, [0.0] * 9], {"figures": 3}, "undecided"),
        ([6e14, 400.0], [6e14, 5e-7], {"atol": 1e-12}, "should be"),
        ([1, 0], [1 - 2e-8, -1.3e-8], {}, "undecided"),
        ([1, 0], [1 - 2e-8, -1.3e-8], {"atol": 1e-6}, "passed"),
        (pd.CategoricalDtype(["a", "b"], True), pd.CategoricalDtype(["b", "a"], True), {}, "should be"),
        (pd.Series({"n": 2}, name="x"), pd.DataFrame({"n": [2]}, ["y"]), {}, "[wrong-labels]"),
        (pd.Series([0, 1, 1, 1, 2, 2]).value_counts(), pd.Series([0, 0, 0, 1, 1, 2]).value_counts(), {}, "undecided"),
        ({"b": 2, "a": 2, "c": 1}, {"a": 2, "b": 2, "c": 1}, {"ordered": True}, "passed"),
        ({"c": 1, "a": 2, "b": 2}, {"a": 2, "b": 2, "c": 1}, {"ordered": True}, "[wrong-order]"),
        ([4.8e14, 3.14], [4.8e14, 0.0], {}, "undecided"),
        ([0.5, 3e-13], [0.5, 0.0], {"figures": 3}, "passed"),
        ([0.5, 0.0], [0.5, 0.1 + 0.2 - 0.3], {"figures": 3}, "passed"),
        ([0.5, 0.0], [0.5, np.pi * 1e-15], {"figures": 3}, "undecided"),
        ([1, 2**-50 / 150], [1, 2**-49 / 150], {}, "passed"),
        ({"mean": 0, "std": 1}, {"mean": np.cos(np.pi / 2), "std": 1.0}, {}, "passed"),
        ([2**62 + 1, 0.5], [2**62, 0.5], {}, "[0] is 4611686018427387905, and should be 4611686018427387904"),
        ([[0.5, 2**62 + 1]], [[0.5, 2**62]], {"decimals": 2}, "[0, 1] is"),
        ([2**62 + 1, 0.5], [2**62, 0.5], {"rtol": 1e-9}, "passed"),
        ([2.0**62, 0.5], [2**62, 0.5], {}, "passed"),
        ([10**7 + 2.5, 0.5], [10**7, 0.5], {}, "should be 10000000"),
        (2.0**62, 2**62 + 1, {}, "should be"),
        (Decimal(2**62 + 1), 2**62 + 1, {}, "passed"),
        (np.ma.array([2**62 + 1, 2], mask=[0, 1]), [2**62, np.nan], {}, "should be"),
        (IDS.assign(id=2**62 + 1), [[2**62, 0.5]], {}, "should be"),
        (IDS.assign(id=2**62 + 1), [[2**62 + 1, 0.5]], {}, "passed"),
        (IDS.assign(id=2**62 + 1), {"id": 2**62, "share": 0.5}, {}, "['id'] is"),
        (pd.Series([2**62 + 1, None], dtype="Int64"), pd.Series([2**62, None], dtype="Int64"), {}, "should be"),
        (pd.Series([2**62 + 1, 0.5], dtype=object), pd.Series([2**62, 0.5], dtype=object), {}, "should be"),
        ("a", SHOP.town[1:].mode(), {}, "passed"),
        (SHOP.sold[2:].reset_index(drop=True), SHOP.sold[2:], {}, "passed"),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), [1, 2, 3], {}, "[missing-values]"),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), [1, np.nan, 3], {}, "passed"),
        (np.True_, True, {}, "passed"),
        (False, True, {}, "is False, and should be True"),
        ([True, False], np.array([True, True]), {}, "[1] is False"),
        (DATA < 4, DATA >= 4, {}, "[complement]"),
        (0.5, True, {}, "should be True"),
        (1000001, 1000000, {}, "[off-by-one]"),
        (1e15 + 1, 10**15, {}, "should be"),
        (2**200 + 1, 2**200, {}, "should be"),
        (0.0, 1e-9, {}, "should be 1e-09"),
        (0.0, 3e-17, {}, "undecided"),
        (1e300, np.inf, {}, "should be inf"),
        (np.nan, 2.5, {}, "[missing-values]"),
        (-2.5, 2.5, {}, "[wrong-sign]"),
        (81.3, 0.813, {}, "[per-cent]"),
        (5.4, 2.7, {}, "2 times"),
        (0.187, 0.813, {}, "[complement]"),
        (DATA.std(), DATA.std(ddof=1), {}, "[divisor]"),
        (0.81, 0.8134, {}, "[rounded]"),
        (3.7, 2.9, {}, "[] FAILED"),
        (9.81, 9.80665, {"figures": 3}, "passed"),
        (9.8, 9.80665, {"figures": 3}, "3 significant figures"),
        (0.12, 0.125, {"decimals": 2}, "passed"),
        (104, 100, {"rtol": 0.05}, "passed"),
        (106, 100, {"rtol": 0.05}, "within 5%"),
        ("0.5", 0.5, {}, "the text '0.5'"),
        (DATA.mean, 5.0, {}, "[not-called]"),
        (None, 1, {}, "[no-answer]"),
        (None, None, {}, "passed"),
        (np.array(["tea"]), ["tee"], {}, "[0] is 'tea', and"),
        (np.str_("tea"), 1, {}, "the text 'tea'"),
        ("Paris.", "paris", {}, "[spelling]"),
        ("e\u0301", "é", {}, "passed"),
        (pd.Timestamp("2024-03-01"), datetime.date(2024, 3, 1), {}, "passed"),
        (scipy.sparse.csr_array(A), A.tolist(), {}, "passed"),
        (DATA[:, None], DATA, {}, "passed"),
        (A.T, A, {}, "[transposed]"),
        (A[:, :2].T, A[:, :2], {}, "[transposed]"),
        (A * 6, A, {}, "6 times"),
        (A + (A == 5), A, {}, "the answer[1, 1] is 6, and should be 5.\n  1 of its 6"),
        ([1e6, 0.002], [1e6, 0.001], {}, "[1] is 0.002"),
        (5.0, [5.0, 5.0], {}, "[wrong-kind]"),
        (np.sort(DATA), DATA, {}, "[wrong-order]"),
        (np.sort(DATA), DATA, {"ordered": False}, "passed"),
        ([], [], {}, "passed"),
        ([], [1], {}, "[wrong-shape]"),
        ((n for n in (1, 2)), range(1, 3), {}, "passed"),
        ([("b", 2), ("a", 1)], [("a", 1), ("b", 2)], {"ordered": False}, "passed"),
        ([(2, 1)], [(1, 2)], {"ordered": False}, "does not belong"),
        (SHOP.town.unique(), {"a", "b", "c"}, {}, "passed"),
        (SHOP.town, {"a", "b", "c"}, {}, "more than once"),
        ({1, 2}, [1, 2], {}, "[wrong-kind]"),
        (Counter("aab"), {"b": 1, "a": 2}, {}, "passed"),
        ({"a": 1, "b": 2}, {"b": 1, "a": 2}, {}, "[labels-swapped]"),
        ({"1": 5}, {1: 5}, {}, "in being text"),
        ({"a": [1, {"b": 2}]}, {"a": [1, {"b": 3}]}, {}, "the answer['a'][1]['b'] is 2"),
        (SHOP.iloc[::-1, ::-1], SHOP, {}, "passed"),
        (SHOP.convert_dtypes().astype({"town": "category"}), SHOP, {}, "passed"),
        (SHOP.rename(columns={"sold": "price", "price": "sold"}), SHOP, {}, "[labels-swapped]"),
        (SHOP.drop(columns="price"), SHOP, {}, "lacks the column 'price'"),
        (SHOP.dropna(), SHOP, {}, "has 4 rows"),
        (SHOP.fillna(0), SHOP, {}, "the answer['price'][1] is 0, and should be nan"),
        (SHOP.astype({"sold": str}), SHOP, {}, "[wrong-kind]"),
        (SHOP.set_axis([1, 0, 2, 3, 4]), SHOP, {}, "['town'][0]"),
        ([1e13, 5.0], [1e13, 1.0], {}, "[1] is 5"),
        (SHOP.T, SHOP, {}, "[transposed]"),
        (SHOP.to_numpy(), SHOP, {}, "should be a DataFrame"),
        (SHOP.dropna().reset_index(drop=True), SHOP.dropna(), {}, "passed"),
        (SHOP.dropna(), SHOP.dropna().reset_index(drop=True), {}, "passed"),
        (SHOP, RANKED, {}, "undecided"),
        (SHOP, RANKED.reset_index(drop=True), {}, "undecided"),
        (SHOP, RANKED, {"ordered": True}, "[wrong-order]"),
        (SHOP, RANKED.reset_index(drop=True), {"ordered": False}, "passed"),
        (SHOP.iloc[[3, 1, 4, 0, 2]], RANKED, {"ordered": True}, "undecided"),
        (SHOP.iloc[[3, 1, 4, 0, 2]], RANKED.reset_index(drop=True), {"ordered": True}, "undecided"),
        (SHOP.iloc[[3, 1, 4, 0, 2]], RANKED.reset_index(drop=True), {"ordered": "sold"}, "passed"),
        (SHOP.iloc[[3, 1, 4, 0, 2]].reset_index(drop=True), RANKED, {"ordered": "sold"}, "passed"),
        (SHOP.iloc[::-1], SHOP, {"ordered": True}, "[wrong-order]"),
        (SHOP.set_index("town").iloc[::-1], SHOP.set_index("town"), {}, "passed"),
        (TOTALS.to_dict(), TOTALS, {}, "passed"),
        (TOTALS, TOTALS.to_dict(), {}, "passed"),
        (TOTALS.reset_index(), TOTALS.to_dict(), {}, "passed"),
        (TOTALS.to_frame().T, TOTALS, {}, "passed"),
        ([5, 9, 5], SHOP.sold[SHOP.sold > 3], {}, "passed"),
        ([5, 5, 9], SHOP.sold[SHOP.sold > 3], {}, "should be 9"),
        (TOTALS.reset_index(), TOTALS, {}, "passed"),
        (TOTALS.iloc[::-1], TOTALS.reset_index(), {"ordered": False}, "passed"),
        (TOTALS.set_axis(list("cba")), TOTALS, {}, "[labels-swapped]"),
        (TOTALS.to_numpy(), TOTALS, {}, "[wrong-kind]"),
        (
            SHOP.groupby("town")[["sold"]].agg(["min", "max"]),
            SHOP.groupby("town").sold.agg(["min", "max"]),
            {},
            "passed",
        ),
        (
            SHOP.groupby("town").sold.agg(["min", "max"]),
            SHOP.groupby("town")[["sold"]].agg(["min", "max"]),
            {},
            "passed",
        ),
        (SHOP.groupby(["town", "town"]).size(), SHOP.groupby(["town", "town"]).size(), {}, "passed"),
        (SHOP.loc[SHOP.sold.idxmax()], SHOP.nlargest(1, "sold"), {}, "passed"),
        (SHOP.loc[SHOP.sold.idxmin()], SHOP.nlargest(1, "sold"), {}, "[wrong-labels]"),
        (DAILY.groupby(DAILY.index.to_period("M")).sum(), DAILY.resample("MS").sum(), {}, "passed"),
        (DAILY.resample("MS").sum(), DAILY.groupby(DAILY.index.to_period("M")).sum(), {}, "passed"),
        (DAILY.resample("MS").sum().to_period("M").shift(1, "M"), DAILY.resample("MS").sum(), {}, "[wrong-labels]"),
        (SHOP, SHOP.to_dict("list"), {}, "passed"),
        (SHOP, SHOP.to_dict(), {}, "passed"),
        (SHOP.price.dtype, "float64", {}, "passed"),
        (SHOP.price.dtype, np.float64, {}, "passed"),
        ("a float", SHOP.price.dtype, {}, "should be float64"),
        (SHOP.convert_dtypes().dtypes, SHOP.dtypes, {}, "should be"),
        (552, np.timedelta64(552, "D"), {}, "should be 552 days"),
        (np.array([1, "NaT"], "m8[D]"), [datetime.timedelta(hours=24), None], {}, "passed"),
        (SHOP[["sold", "price"]].to_records(index=False)[:1], [(5, 1.5)], {}, "passed"),
        ([], np.empty((0, 3)), {}, "passed"),
        ([1.0, 1e-320], [0.0, 1e300], {}, "should be"),
        (SHOP.groupby("town"), SHOP.groupby("town"), {}, "undecided"),
        ((sp.Symbol("x") + 1) ** 2, sp.expand((sp.Symbol("x") + 1) ** 2), {}, "undecided"),
        (3, SHOP.groupby("town"), {}, "should be a DataFrameGroupBy"),
        (SHOP.groupby(["sold", "town"]).size(), SHOP.groupby(["town", "sold"]).size(), {}, "passed"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value(expect, answer, expected, options, wanted):
    expect(wanted, check_value, answer, expected, **options)


@pytest.mark.parametrize("seed", range(5))
def test_what_rounding_leaves_in_a_computed_reference_is_not_held(expect, seed):
    X = np.random.default_rng(seed).normal(5, 3, size=(40, 6))
    for dtype in (np.float64, np.float32):
        Q = np.linalg.qr((X.T @ X).astype(dtype))[0]
        expect("passed", check_value, Q @ Q.T, Q.T @ Q)
    wave, turns = np.sin(np.arange(32) * (seed + 1) * np.pi / 16), np.outer(range(32), range(32)) / 32
    by_hand, spectrum = np.exp(-2j * np.pi * turns) @ wave, np.fft.fft(wave)
    expect("passed", check_value, by_hand, spectrum)
    expect("passed", check_value, abs(by_hand) ** 2, abs(spectrum) ** 2)


@pytest.mark.parametrize("holder", [list, np.array, pd.Series, lambda values: dict(enumerate(values))])
@pytest.mark.parametrize("t", [8.1, 8.7, 12.3])
def test_a_tiny_number_that_may_be_meant_passes_for_no_other(expect, holder, t):
    p = 2 * scipy.stats.t.sf(t, 900)
    for wrong in (2 * scipy.stats.norm.sf(t), p / 2, -p, 0.0):
        expect("undecided", check_value, holder([t, 900, wrong]), holder([t, 900, p]))
        expect("should be", check_value, holder([t, 900, wrong]), holder([t, 900, p]), atol=0)
    expect("passed", check_value, holder([t, 900, 2 * scipy.stats.t.cdf(-t, 900) * (1 + 1e-9)]), holder([t, 900, p]))


def test_a_long_tail_is_not_taken_for_rounding(expect):
    z = np.linspace(0, 14, 40)
    expect("undecided", check_value, np.where(z < 7.2, scipy.stats.norm.sf(z), 0), scipy.stats.norm.sf(z))


def test_the_tests_own_mistake_comes_before_a_usual_one(expect):
    own = Misconception("median", "Gave the median")
    expect("[median]", check_value, 4.5, 2.25, mistakes=[Mistake(own, seal(4.5, figures=2))])


def test_examples_are_compared_by_their_labels(expect):
    for given, wanted in (TOTALS.iloc[::-1], "passed"), (TOTALS.set_axis(list("cba")), "[labels-swapped]"):
        expect(wanted, maths.check_function, lambda given=given: given, [maths.Example({}, TOTALS)])
    for ordered, wanted in (None, "undecided"), ("sold", "[wrong-order]"), (False, "passed"):
        expect(wanted, maths.check_function, lambda: SHOP, [maths.Example({}, RANKED)], ordered=ordered)
    expect("passed", maths.check_function, lambda: [2, 1], [maths.Example({}, [1, 2])], ordered=False)
    expect("should be", maths.check_function, lambda: 2**70 + 1, [maths.Example({}, 2**70)])
    expect("passed", maths.check_function, lambda: {"a": "x"}, [maths.Example({}, {"a": "x"})])


@pytest.mark.parametrize(
    ("given", "wanted", "status"),
    [
        ([1e12, 500], [1e12, 1.0], "undecided"),
        ([1e12, 500], [1e12, 0.0], "undecided"),
        ([1, 1e-15], [1, 2e-15], "undecided"),
        ([1, 1e-16], [1, 0], "passed"),
        ([1, 0], [1, np.cos(np.pi / 2)], "passed"),
        ([1, 1e-11 + 1e-16], [1, 1e-11], "passed"),
        ([2**62 + 1, 0.5], [2**62, 0.5], "failed"),
        ([10**7, 3e7 + 1.5], [10**7, 3e7 + 0.5], "failed"),
        (10**400, 10**400, "passed"),
        (np.array([10**12 + 1, 3]), np.array([10**12, 3]), "failed"),
        ((1e12, 3.0), np.array([10**12, 3]), "passed"),
    ],
)
def test_an_examples_largest_entry_hides_no_wrong_one(given, wanted, status):
    assert maths.verdict_of(maths.check_function, lambda: given, [maths.Example({}, wanted)]).status == status


@pytest.mark.parametrize(
    "use",
    [
        lambda: check_value(1, seal(1), rtol=0.1),
        lambda: check_value(SHOP, SHOP, ordered="cost"),
        lambda: check_value(SHOP, SHOP, ordered=[]),
        lambda: check_value(1, 1, figures=2, rtol=0.1),
        lambda: check_choice("a", "abc", "d"),
    ],
)
def test_a_fault_in_the_test_is_no_verdict(use):
    with pytest.raises(ValueError):
        use()


@pytest.mark.parametrize(
    ("answer", "options", "right", "several", "wanted"),
    [
        (" (B)", "abcd", "b", False, "passed"),
        ("B.", "abcd", seal("b"), False, "passed"),
        ("c", "abcd", seal("b"), False, "You chose 'c'."),
        ("abcd", "abcd", "b", False, "names 4"),
        ("e", "abcd", None, False, "not one of the options"),
        ("a", "abcd", None, False, "passed"),
        ("2", [1, 2, 3], 2, False, "passed"),
        ("false", [True, False], False, False, "passed"),
        (True, [True, False], False, False, "You chose True"),
        ("Mean, then median", ["mean, then median", "mode"], "mean, then median", False, "passed"),
        ("b) the median", "abcd", "b", False, "passed"),
        (["b) recall", "(D)"], "abcd", ["b", "d"], True, "passed"),
        ("Option B", "abcd", "b", False, "passed"),
        ("not b", "abcd", "b", False, "not one of the options"),
        ("a-c", "abcd", "ac", True, "undecided"),
        ("(A) – (C)", "abcd", seal({"a", "b", "c"}), True, "undecided"),
        ("a-c", "abcd", "ad", True, "You chose"),
        ("a-c", "abcd", None, True, "passed"),
        ("a-b, d", "abcd", "abd", True, "passed"),
        ("a to c", "abcd", "abc", True, "passed"),
        ("1 through 3", [1, 2, 3, 10], [1, 3], True, "You chose 1, 2, 3."),
        ("-1", [1, 2], 1, False, "not one of the options"),
        ("1, -2", [1, 2, 3], [1, 2], True, "not one of the options"),
        ("B - the median", "abcd", "b", False, "passed"),
        ("a) to be robust", "abcd", "a", False, "passed"),
        ("The answer is B", "abcd", "b", False, "passed"),
        ("All of them", "abcd", "abcd", True, "passed"),
        ("none", "abcd", [], True, "passed"),
        ("none", ["mean", "none of these"], "none of these", False, "passed"),
        ("over-fitting", ["overfitting", "underfitting"], "overfitting", False, "passed"),
        ({"a": True, "b": False, "c": True}, "abcd", "ac", True, "passed"),
        ("Salt and pepper, oil.", ["salt and pepper", "salt", "oil"], ["salt and pepper", "oil"], True, "passed"),
        ("c and A", "abcd", "ac", True, "passed"),
        ({"c", "a"}, "abcd", seal({"c", "a"}), True, "passed"),
        ("ca", "abcd", seal({"a", "c"}), True, "passed"),
        ("b", "abcd", seal({"b"}), True, "passed"),
        ("a", "abcd", "ac", True, "You chose 'a'."),
        ([], "abcd", [], True, "passed"),
        ("", "abcd", [], True, "[no-answer]"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_choice(expect, answer, options, right, several, wanted):
    expect(wanted, check_choice, answer, options, right, several=several)


def test_a_wrong_choice_reads_the_same_whatever_is_right(expect):
    assert len({expect("FAILED", check_choice, "ab", "abcd", right, several=True) for right in ("a", "abc", "d")}) == 1


def test_importing_the_checks_loads_no_large_library():
    code = "import sys, mercer_checks.everyday; print({'pandas', 'sympy', 'matplotlib', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_none_is_nan_only_as_a_gap_among_values(expect):
    expect("is nan, and should be None", check_value, np.nan, None)
    expect("[no-answer]", check_value, None, np.nan)
    expect("passed", check_value, ["a", None], ["a", np.nan])


@pytest.mark.parametrize("frequency", "MQY")
def test_a_period_may_be_labelled_by_its_first_day_or_its_last(expect, frequency):
    periods = pd.period_range("2023-01", periods=4, freq=frequency)
    first, last = (pd.Series([3, 1, 4, 2], days) for days in (periods.start_time, periods.end_time.normalize()))
    expect("passed", check_value, first, last)
    expect("passed", check_value, last, first)
    expect("passed", check_value, pd.DataFrame([first, 2 * first]), pd.DataFrame([last, 2 * last]))
    sealed = everyday.seal(last, ordered=False)
    expect("passed", check_value, first, sealed)
    expect("passed", check_value, first.set_axis(periods), sealed)
    expect("FAILED", check_value, first.set_axis((periods + 1).start_time), sealed)
    expect("[wrong-labels]", check_value, first.set_axis((periods + 1).start_time), last)


def test_a_message_speaks_of_what_the_student_has(expect):
    bills = pd.DataFrame({"bill": [1.5, 9.0, 4.0, 7.0]})
    expect("['bill'][0] is 1.5", check_value, bills.head(2), bills.nlargest(2, "bill"))
    expect("has 2 entries, and should have 3", check_value, [1, 2], [1, 2, 3])
    expect("rounded to 2 decimal places", check_value, 3.14159, 3.14)


def test_either_of_two_equal_rows_may_be_kept(expect):
    twice = pd.DataFrame({"town": list("aabbc"), "sold": [1, 1, 2, 2, 3]})
    expect("passed", check_value, twice.drop_duplicates(keep="last"), twice.drop_duplicates())
    expect("[wrong-labels]", check_value, twice.iloc[[0, 1, 4]], twice.drop_duplicates())


def test_one_day_is_not_taken_for_the_end_of_its_year(expect):
    first, last = (pd.Series([1], pd.to_datetime([day])) for day in ("2024-01-01", "2024-12-31"))
    expect("[wrong-labels]", check_value, first, last)
