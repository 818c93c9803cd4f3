import numpy as np
import pandas as pd
import pytest
import seaborn as sns
from matplotlib.figure import Figure

from mercer_checks.everyday import check_plot

X = np.arange(1.0, 13)
TABLE = pd.DataFrame({"a": 1 / X, "b": np.sqrt(X)}, X)
MONTHLY = TABLE.set_axis(pd.date_range("2024-01-01", periods=12, freq="MS"))
LONG = pd.DataFrame({"x": [*X, *X], "y": [*TABLE.a, *TABLE.b], "hue": np.repeat(["a", "b"], 12)})
LINE, POINTS = ("line", X, TABLE.a), ("scatter", X, TABLE.a)
SOLD = pd.Series({"York": 9, "Bath": 5, "Ely": 5, "Hull": 2})


@pytest.mark.parametrize(
    ("draw", "data", "is_alone"),
    [
        (lambda ax: (ax.plot(X, TABLE.a, "o-"), ax.axhline(0.5)), LINE, True),
        (lambda ax: (ax.plot(X, TABLE.a), ax.plot(X, TABLE.a, lw=5)), LINE, True),
        (lambda ax: (ax.plot(X[:6], TABLE.a.iloc[:6]), ax.plot(X[5:], TABLE.a.iloc[5:])), LINE, True),
        (lambda ax: MONTHLY.a.plot(ax=ax), ("line", MONTHLY.index, TABLE.a), True),
        (lambda ax: MONTHLY.plot(ax=ax), ("line", MONTHLY.index, TABLE.a), False),
        (lambda ax: ax.plot(X, TABLE.a, X, X, [1, 12], [1, 0], X, 0 * X, X[3:6], TABLE.a.iloc[3:6]), LINE, True),
        (lambda ax: ax.plot(X, TABLE.a, X, 2 * X), LINE, False),
        (lambda ax: ax.errorbar(X, TABLE.a, yerr=0.3, fmt="o", capsize=3), POINTS, True),
        (lambda ax: (ax.scatter(X, TABLE.a), ax.scatter(X[:3], TABLE.a.iloc[:3])), POINTS, True),
        (lambda ax: (ax.scatter(X, TABLE.a), ax.scatter(X + 3, TABLE.a)), POINTS, False),
        (lambda ax: (ax.bar(X, TABLE.a), ax.bar(X[:1], TABLE.a.iloc[:1])), ("bar", X, TABLE.a), True),
        (lambda ax: (ax.scatter(X, TABLE.a), ax.scatter([3], [1 / 3.1])), POINTS, True),
        (lambda ax: TABLE.plot(ax=ax), LINE, False),
        (lambda ax: (ax.scatter(X, TABLE.a), ax.plot(X, TABLE.b)), POINTS, True),
        (lambda ax: sns.scatterplot(x=X, y=TABLE.a.to_numpy(), hue=X > 6, ax=ax), POINTS, True),
        (lambda ax: sns.scatterplot(LONG, x="x", y="y", hue="hue", ax=ax), POINTS, False),
        (lambda ax: TABLE.a.plot.bar(ax=ax), ("bar", X, TABLE.a), True),
        (lambda ax: TABLE.plot.bar(ax=ax), ("bar", X, TABLE.a), False),
        (lambda ax: sns.histplot(LONG, x="y", hue="hue", multiple="stack", ax=ax), ("histogram", LONG.y), True),
        (lambda ax: TABLE.plot.hist(ax=ax, alpha=0.5), ("histogram", TABLE.b), False),
    ],
)
def test_other_data_passes_only_if_the_test_allows_it(expect, draw, data, is_alone):
    draw(ax := Figure().subplots())
    expect("passed", check_plot, ax, *data, alone=False)
    expect("passed" if is_alone else "undecided", check_plot, ax, *data)
    expect("passed" if is_alone else "also other data", check_plot, ax, *data, alone=True)


@pytest.mark.parametrize(
    ("draw", "is_ordered"),
    [
        (lambda ax: SOLD.plot.bar(ax=ax), True),
        (lambda ax: SOLD[["York", "Ely", "Bath", "Hull"]].plot.bar(ax=ax), True),
        (lambda ax: SOLD[::-1].plot.barh(ax=ax), True),
        (lambda ax: SOLD[::-1].plot.bar(ax=ax), False),
        (lambda ax: SOLD[::-1].plot.bar(ax=ax).invert_xaxis(), True),
        (lambda ax: ax.bar(SOLD.sort_index().index, SOLD.sort_index()), False),
    ],
)
def test_the_order_of_bars_may_count_if_the_tests_are_sorted_by_height(expect, draw, is_ordered):
    draw(ax := Figure().subplots())
    expect("passed", check_plot, ax, "bar", SOLD.index, SOLD, ordered=False)
    expect("passed", check_plot, ax, "bar", SOLD.sort_index().index, SOLD.sort_index())
    expect("passed" if is_ordered else "undecided", check_plot, ax, "bar", SOLD.index, SOLD)
    expect("passed" if is_ordered else "[wrong-order]", check_plot, ax, "bar", SOLD.index, SOLD, ordered=True)


def test_of_bars_in_one_place_the_one_that_is_seen_is_named(expect):
    (ax := Figure().subplots()).bar(["a", "a", "b"], [1, 7, 2])
    expect("The bar for 'a' is 7 long", check_plot, ax, "bar", ["a", "b"], [4, 2])


def test_bars_that_are_not_sorted_by_height_keep_the_order_of_their_labels(expect):
    days = pd.Series([1, 2, 3, 2], ["Mon", "Tue", "Wed", "Thu"])
    ax = days[["Mon", "Thu", "Wed", "Tue"]].plot.bar(ax=Figure().subplots())
    expect("[wrong-order]", check_plot, ax, "bar", days.index, days, ordered=True)


@pytest.mark.parametrize(
    ("style", "wanted"),
    [({}, "undecided"), ({"color": "r"}, "passed"), ({"marker": "x"}, "passed"), ({"alpha": 0.3}, "passed")],
)
def test_a_legend_must_tell_its_classes_apart(expect, style, wanted):
    (ax := Figure().subplots()).scatter(X, TABLE.a, color="b", label="a")
    ax.scatter(X, TABLE.b, **{"color": "b"} | style, label="b")
    ax.legend()
    expect(wanted, check_plot, ax, *POINTS, legend=True)
