import math
import re
import statistics
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy import exp as grow
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import mean_absolute_error, roc_auc_score
from sklearn.pipeline import make_pipeline

from mercer_checks import CheckUndecided, Misconception
from mercer_checks.everyday import Marks, Mistake, check_against, check_model, check_printed, check_uses, check_value


def vectors(draw):
    return {"x": draw.array(draw.size())}


def stub(*_):
    raise NotImplementedError


def sorts_in_place(x):
    x.sort()
    return (x[len(x) // 2] + x[~(len(x) // 2)]) / 2


@pytest.mark.parametrize(
    ("function", "wanted"),
    [
        (statistics.median, "passed"),
        (sorts_in_place, "passed"),
        (lambda x: sorted(x)[len(x) // 2], "With x = np.array([0.0, 1.0]),\n  the result is 1, and should be 0.5."),
        (lambda x: abs(np.median(x)), "With x = np.array([-1.0]),"),
        (lambda x: np.median(x) + x[1] * 0, "raised IndexError"),
        (lambda x: -np.median(x), "[wrong-sign]"),
        (np.mean, "[mean]"),
        (print, "[no-return]"),
        (stub, "[no-answer]"),
        (3, "must be a function"),
    ],
)
def test_a_function_against_the_reference(expect, function, wanted):
    mean = Mistake(Misconception("mean", "Gave the mean"), np.mean)
    expect(wanted, check_against, function, np.median, vectors, mistakes=[mean])


def test_shrinking_keeps_to_the_inputs_that_the_test_allows(expect):
    def inputs(draw):
        return {"p": draw.number(0.2, 0.9), "n": draw.integer(3, 500), "word": draw.text("xy", 1)}

    def wrong(p, n, word):
        assert 0.2 <= p <= 0.9 and 3 <= n <= 500 and word
        return min(n, 70)

    expect("With p = 0.5, n = 71, word = 'x',", check_against, wrong, lambda p, n, word: n, inputs)


def test_inputs_with_a_rare_result_are_looked_for(expect):
    def inputs(draw):
        return {"m": draw.integer(10, 999), "n": draw.integer(10, 999)}

    def same_digits(m, n):
        return sorted(str(m)) == sorted(str(n))

    expect("passed", check_against, lambda m, n: Counter(str(m)) == Counter(str(n)), same_digits, inputs)
    expect("is False, and should be True", check_against, lambda m, n: m == n, same_digits, inputs)


def test_a_number_is_shrunk_to_a_round_one_and_a_function_is_named(expect):
    def inputs(draw):
        return {"f": draw.choice([np.cos, np.sin]), "c": draw.number(0.1, 9), "a": draw.number()}

    expect("With f = cos, c = 2.0, a = 0.0,", check_against, lambda f, c, a: f(a), lambda f, c, a: c * f(a), inputs)


def test_no_answer_is_wrong_where_the_reference_has_none(expect):
    expect("passed", check_against, lambda x: x / x.sum() if x.sum() else x, lambda x: x / x.sum(), vectors)


def test_results_of_any_size_are_told_apart(expect):
    def inputs(draw):
        return {"n": draw.integer(1, 30)}

    expect("FAILED", check_against, lambda n: n * 2e-19, lambda n: n * 1.6e-19, inputs)
    expect("undecided", check_against, lambda n: (n, n * 2e-21), lambda n: (n, n * 1.6e-21), inputs)
    expect("undecided", check_against, lambda x: 0, lambda x: (x - x.mean()).sum(), vectors)
    expect("n = 23", check_against, lambda n: int(float(math.factorial(n))), math.factorial, inputs)


def by_loop(x):
    total = 0
    for value in x:
        total += value
    return total / len(x)


def by_helper(x):
    return by_method(x)


def by_method(x):
    return x.mean()


def by_local_import(x):
    from numpy import mean as middle

    return middle(x)


def by_recursion(x):
    return x[0] + by_recursion(x[1:]) if len(x) else 0


def unless_empty(x):
    if not len(x):
        return np.mean(x)
    return sum(x) / len(x)


@pytest.mark.parametrize(
    ("function", "rules", "wanted"),
    [
        (by_loop, {"forbidden": ["numpy", "sum", "recursion"], "required": "loop"}, "passed"),
        (by_loop, {"forbidden": "loop"}, "It uses a loop"),
        (lambda x: [2 * each for each in x], {"forbidden": "loop"}, "It uses a loop"),
        (by_loop, {"required": "numpy"}, "does not use numpy"),
        (lambda x: 2 * x, {"required": "numpy", "forbidden": "loop"}, "passed"),
        (lambda x: sum(x), {"required": "numpy"}, "does not use numpy"),
        (by_helper, {"forbidden": "numpy.mean"}, "numpy.ndarray.mean"),
        (by_local_import, {"forbidden": "numpy.mean"}, "numpy.mean"),
        (np.mean, {"forbidden": "numpy.mean"}, "numpy.mean"),
        (lambda x: grow(x), {"forbidden": "numpy.exp"}, "numpy.exp"),
        (lambda x: pd.Series(x).mean(), {"forbidden": ".mean"}, "Series.mean"),
        (lambda x: pd.Series(x).agg(["mean"]), {"forbidden": ".mean"}, "pandas.mean"),
        (lambda x: pd.Series(x).groupby(x).agg(middle="mean"), {"required": ".mean"}, "passed"),
        (lambda x: pd.Series(x).sum(), {"forbidden": "numpy"}, "passed"),
        (lambda x: np.linalg.norm(x), {"forbidden": "numpy.linalg"}, "numpy.linalg.norm"),
        (lambda x: np.sum(x), {"forbidden": ["sum", "loop"]}, "passed"),
        (lambda x: x @ x, {"required": "@"}, "passed"),
        (lambda x: LinearRegression(), {"forbidden": "sklearn"}, "LinearRegression"),
        (unless_empty, {"forbidden": "numpy.mean", "required": "sum"}, "passed"),
        (by_recursion, {"required": "recursion"}, "passed"),
        (stub, {"forbidden": "numpy"}, "[no-answer]"),
    ],
)
def test_what_a_function_uses(expect, function, rules, wanted):
    expect(wanted, check_uses, function, np.array([1.0, 2.0]), **rules)


def test_a_misspelt_rule_is_refused():
    with pytest.raises(ValueError, match=r"np\.mean"):
        check_uses(by_loop, [1], forbidden="np.mean")


def endless(n):
    while True:
        print("again" * 100)


@pytest.mark.parametrize(
    ("function", "expected", "wanted"),
    [
        (lambda n: print("n is", n, "\nbye  \n"), "n is 2\nbye", "passed"),
        (lambda n: print(n * int(input("How many? "))), "6", "passed"),
        (lambda n: print("So n = 2."), re.compile(r"\b2\b"), "passed"),
        (lambda n: print("n is 2\nBye!"), "n is 2\nbye", "Line 2 is 'Bye!', and should be 'bye'."),
        (lambda n: print("n is 2"), "n is 2\nbye", "stopped before line 2"),
        (lambda n: "n is 2", "n is 2", "[not-printed]"),
        (lambda n: input() + input(), "", "more input"),
        (endless, "again", "printed over"),
    ],
)
def test_what_a_function_prints(expect, capsys, function, expected, wanted):
    expect(wanted, check_printed, function, expected, 2, typed=["3"])
    assert capsys.readouterr().out == ""


X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=["a", "b"])
Y = (X.a - X.b + np.random.default_rng(1).normal(size=80) > 0).astype(int)
FITTED = LogisticRegression().fit(X, Y)


class Threshold:
    def fit(self, X, y):
        self.at = 0

    def predict(self, X):
        return [int(a - b > self.at) for a, b in np.asarray(X)]


@pytest.mark.parametrize(
    ("model", "options", "wanted"),
    [
        (LogisticRegression(solver="newton-cg").fit(X[["b", "a"]], Y), {"like": FITTED}, "passed"),
        (LogisticRegression(), {"like": FITTED, "train": (X, Y)}, "passed"),
        (LogisticRegression(), {"like": FITTED}, "[not-fitted]"),
        (LogisticRegression(C=0.01).fit(X, Y), {"like": FITTED}, "predict_proba(X)[0, 0] is"),
        (LogisticRegression().fit(X, 1 - Y), {"like": FITTED}, "[complement]"),
        (LinearRegression().fit(X, Y), {"like": FITTED}, "no method `predict_proba`"),
        (Threshold, {"y": Y, "at_least": 0.7, "train": (X, Y)}, "passed"),
        (DummyClassifier().fit(X, Y), {"y": Y, "at_least": 0.7}, "[constant-model]"),
        (FITTED, {"y": Y, "at_least": 0.8, "metric": roc_auc_score, "method": "predict_proba"}, "passed"),
        (LinearRegression().fit(X, X.a), {"y": X.a + X.b, "at_least": 0.9}, "R²"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_model(expect, model, options, wanted):
    expect(wanted, check_model, model, X, **options)


def test_a_small_prediction_is_held_to_its_own_size(expect):
    like = LinearRegression().fit(X, X.a / 1e4)
    expect("should be", check_model, LinearRegression().fit(X, X.b / 1e4), X, like=like)
    like = LinearRegression().fit(X, 1 + X.a / 1e4)
    expect("should be", check_model, LinearRegression().fit(X, 1 - X.a / 1e4), X, like=like)


def test_whole_numbers_may_be_a_quantity(expect):
    many, few = (100 * X.a).astype(int), X.a.clip(-2, 2).round().astype(int)
    assert "R²" in expect("passed", check_model, LinearRegression().fit(X, many), X, many, at_least=0.9).detail
    expect("undecided", check_model, LinearRegression().fit(X, few), X, few, at_least=0.5)
    with pytest.raises(ValueError, match="more is better"):
        check_model(LinearRegression().fit(X[:9], X.b[:9]), X, many, at_least=1, metric=mean_absolute_error)


def test_the_numbers_of_clusters_and_the_signs_of_components_do_not_count(expect):
    starts = X.to_numpy()[:3]
    one, other = (KMeans(3, init=each).fit(X) for each in (starts, starts[::-1]))
    expect("passed", check_model, one, X, like=other)
    expect("should be", check_model, KMeans(2, init=starts[:2]).fit(X), X, like=other)
    turned = PCA().fit(X)
    turned.components_[0] *= -1
    expect("passed", check_model, turned, X, like=PCA().fit(X))
    expect("passed", check_model, turned, X, like=make_pipeline(PCA()).fit(X))
    expect("should be", check_model, PCA().fit(X * [1, 9]), X, like=PCA().fit(X))


def test_an_input_on_which_the_reference_divides_by_zero_is_left_out(expect):
    expect("passed", check_against, lambda a: a**-1, lambda a: 1 / a, lambda draw: {"a": draw.number()})


def test_blank_lines_around_the_output_do_not_count(expect):
    expect("passed", check_printed, lambda: print("a\nb"), "\na\nb\n")


def test_parts_earn_their_marks_and_say_why_not(capsys):
    marks = Marks()
    with marks.part(0.1):
        check_value(1, 1)
    with marks.part(0.2):
        assert marks.total
    with marks.part(2, partly={"wrong-sign": 0.5}):
        check_value(-3, 3)
    with marks.part(4, "it has units"):
        raise AssertionError("Give the unit too.")
    with marks.part(8):
        {}["a hidden key"]
    with marks.part(16):
        np.testing.assert_equal("yours", "a hidden key")
    shown = capsys.readouterr().out
    assert repr(marks) == repr(marks.total) == "0.8"
    assert "Gave the negative of the answer.\n  It earns 0.5 of 2." in shown
    assert "FAILED  it has units\n  Give the unit too.\n  It earns 0 of 4." in shown
    assert "KeyError" in shown and "hidden key" not in shown


def test_an_undecided_part_or_a_faulty_test_gives_no_total():
    with pytest.raises(CheckUndecided), Marks().part(1):
        check_value(0.0, 1e-17)
    with pytest.raises(ValueError, match="only one"), Marks().part(1):
        check_value(1, 1, figures=1, decimals=1)


def test_state_that_is_kept_between_calls_is_pointed_out(expect):
    def remembers(x, seen=[]):  # noqa: B006
        seen.extend(x)
        return len(seen)

    expect("keep anything between calls", check_against, remembers, len, vectors)
    assert "between calls" not in expect("FAILED", check_against, sum, len, vectors).detail


def test_describe_may_stand_in_for_a_forbidden_statistic(expect):
    def spread(values):
        return values.describe()["std"]

    expect("undecided", check_uses, spread, pd.Series([1.0, 3.0]), forbidden=".std")
    expect("passed", check_uses, spread, pd.Series([1.0, 3.0]), forbidden="sorted")
