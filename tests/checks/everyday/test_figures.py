import math

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn as sns
from matplotlib.figure import Figure

from mercer_checks.everyday import check_plot

matplotlib.use("agg")
X = np.linspace(0, 3, 30)
Y = np.sin(2 * X)
MIXED = np.random.default_rng(0).permutation(30)
DATA = np.random.default_rng(0).normal(size=200).round(1)
SOLD = pd.Series({"tea": 3.0, "jam": 5.0, "oil": 2.0})
RATES = pd.Series({1: 0.6, 2: 0.5, 3: 0.2})
DAILY = pd.Series([1.0, 4.0, 2.0, 3.0], pd.date_range("2024-01-01", periods=4, freq="MS"))
WEEKLY = DAILY.set_axis(pd.date_range("2024-01-07", periods=4, freq="W"))
GRID = np.arange(6.0).reshape(2, 3)
GRAM, STEPS = GRID @ GRID.T, [1e-4, 1e-3, 1e-2, 100]
LINE, POINTS, CURVE = ("line", X, Y), ("scatter", X, Y), ("line", (0, 3), lambda x: np.sin(2 * x))
STAIRS, ECDF = ("step", X, Y), ("step", np.sort(DATA), np.arange(1, 201) / 200)
KINDS = np.array(["tea", "jam", "oil"] * 10)
TABLE = pd.DataFrame(GRID, ["b", "a"], ["x", "y", "z"])
DICE = pd.Series([1, 1, 2, 4, 4, 4, 5, 6, 6, 6, 6, 9] * 2 + [12])
TWO_LEVELS = SOLD.set_axis(pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]))
BARS, HISTOGRAM = ("bar", SOLD.index, SOLD), ("histogram", DATA)


@pytest.mark.parametrize(
    ("draw", "asked", "wanted"),
    [
        (lambda ax: (ax.axhline(0), ax.plot(X, X), ax.plot(X[::-1], Y[::-1], "r--")), LINE, "passed"),
        (lambda ax: ax.plot([0, 0, 0, 0.5, 1], [0, 0.5, 1, 1, 1]), ("line", [0, 0, 1], [0, 1, 1]), "passed"),
        (lambda ax: sns.lineplot(x=X, y=Y, ax=ax), LINE, "passed"),
        (lambda ax: sns.scatterplot(x=X, y=Y, hue=X > 1, ax=ax), POINTS, "passed"),
        (lambda ax: sns.barplot(x=SOLD.index, y=SOLD, hue=SOLD.index, legend=True, ax=ax), BARS, "passed"),
        (lambda ax: sns.histplot(DATA, kde=True, ax=ax), HISTOGRAM, "passed"),
        (lambda ax: sns.heatmap(GRID, annot=True, ax=ax), ("image", GRID), "passed"),
        (lambda ax: ax.plot(Y, X), LINE, "[axes-swapped]"),
        (lambda ax: ax.plot(Y), LINE, "does not pass through"),
        (lambda ax: ax.plot(X[MIXED], Y[MIXED]), LINE, "[unsorted-line]"),
        (lambda ax: ax.scatter(X, Y), LINE, "[wrong-plot]"),
        (lambda ax: DAILY.plot(ax=ax), ("line", DAILY.index, DAILY), "passed"),
        (lambda ax: ax.plot(DAILY), ("line", DAILY.index, DAILY), "passed"),
        (lambda ax: ax.plot(t := np.arange(0, 3, 0.1), np.sin(2 * t)), CURVE, "passed"),
        (lambda ax: ax.plot(X, np.sin(X)), CURVE, "At x = 0.103448 the line is at"),
        (lambda ax: ax.plot(X[:15], Y[:15]), CURVE, "not from 0 to 3"),
        (lambda ax: ax.plot([0, 3], np.sin([0, 6])), CURVE, "too few"),
        (lambda ax: ax.plot(X[MIXED], Y[MIXED], "o"), POINTS, "passed"),
        (lambda ax: (ax.scatter(X[:9], Y[:9]), ax.scatter(X[9:], Y[9:]), ax.scatter(1, 5)), POINTS, "passed"),
        (lambda ax: ax.scatter(X[1:], Y[1:]), POINTS, "no point at (0, 0)"),
        (lambda ax: ax.hexbin(X, Y, gridsize=3), POINTS, "undecided"),
        (lambda ax: SOLD.sort_values().plot.barh(ax=ax), BARS, "passed"),
        (lambda ax: ax.bar(SOLD.index, SOLD), BARS, "passed"),
        (lambda ax: pd.DataFrame({"a": SOLD * 2, "b": SOLD}).plot.bar(ax=ax), BARS, "passed"),
        (lambda ax: ax.bar(SOLD.index, SOLD.sort_values()), BARS, "The bar for 'tea' is 2 long, and should be 3."),
        (lambda ax: ax.bar(SOLD.index[:2], SOLD[:2]), BARS, "'oil'"),
        (lambda ax: ax.bar(["first", "second", "third"], RATES), ("bar", RATES.index, RATES), "undecided"),
        (lambda ax: pd.Series([1, 2, 3], list("aba")).plot.bar(ax=ax), ("bar", list("aba"), [1, 2, 3]), "passed"),
        (lambda ax: RATES.plot.bar(ax=ax), ("bar", RATES.index, RATES), "passed"),
        (lambda ax: ax.bar(RATES.index, RATES), ("bar", RATES.index, RATES), "passed"),
        (lambda ax: ax.hist(DATA, bins=7, rwidth=0.8), HISTOGRAM, "passed"),
        (lambda ax: ax.hist(DATA, bins=[-4, -1, 0, 0.5, 4], density=True), HISTOGRAM, "passed"),
        (lambda ax: ax.hist(DATA[:150]), HISTOGRAM, "of the values lie there"),
        (lambda ax: ax.hist(DATA * 2), HISTOGRAM, "FAILED"),
        (lambda ax: ax.hist(DATA, histtype="step"), HISTOGRAM, "passed"),
        (lambda ax: ax.figure.colorbar(ax.imshow(GRID)), ("image", GRID), "passed"),
        (lambda ax: ax.pcolormesh(GRID + 1), ("image", GRID), "entry [0, 0]"),
        (lambda ax: sns.histplot(x=DATA, hue=DATA > 0, multiple="stack", ax=ax), HISTOGRAM, "passed"),
        (lambda ax: ax.hist(DATA, bins=[-4, -1, 0, 0.5, 4], rwidth=0.8), HISTOGRAM, "passed"),
        (lambda ax: sns.heatmap(GRAM, mask=np.triu(GRAM) > 0, ax=ax), ("image", GRAM), "passed"),
        (lambda ax: sns.heatmap(GRAM, mask=np.eye(2) == 0, ax=ax), ("image", GRAM), "is nan"),
        (lambda ax: ax.twinx().plot(X, Y), CURVE, "passed"),
        (lambda ax: ax.plot(X, Y), ("line", (0, 3), lambda x: math.sin(2 * x)), "passed"),
        (lambda ax: (ax.scatter(X, -Y), ax.fill_between(X, Y, 2)), POINTS, "no point at"),
        (lambda ax: ax.fill_between(X, Y), LINE, "undecided"),
        (lambda ax: ax.bar(SOLD.index, 2 * SOLD, yerr=1), BARS, "should be 3"),
        (lambda ax: ax.semilogx(STEPS, [1, 2, 3, 4]), ("line", STEPS, [1, 2, 3, 4]), "passed"),
        (lambda ax: ax.semilogx(STEPS, [2, 1, 3, 4]), ("line", STEPS, [1, 2, 3, 4]), "through (0.0001, 1)"),
        (lambda ax: ax.semilogy(X, np.exp(-5 * X) + 1e-4), ("line", (0, 3), lambda x: np.exp(-5 * x)), "should be at"),
        (lambda ax: ax.step(X, Y), LINE, "as steps, not as a line"),
        (lambda ax: ax.step(X, Y, where="mid"), CURVE, "should be at"),
        (lambda ax: ax.stairs(Y, [*X, 3.1]), LINE, "as steps, not as a line"),
        (lambda ax: ax.plot(X, Y), STAIRS, "as a line, not as steps"),
        (lambda ax: ax.step(X, Y), STAIRS, "passed"),
        (lambda ax: ax.plot(X, Y, drawstyle="steps-mid"), STAIRS, "passed"),
        (lambda ax: ax.stairs(Y, [*X, 3.1]), STAIRS, "passed"),
        (lambda ax: ax.ecdf(DATA), ECDF, "passed"),
        (lambda ax: ax.step(np.sort(DATA), np.arange(200) / 200, where="post"), ECDF, "FAILED"),
        (lambda ax: ax.step([0, 1], [0, 1], where="post"), ("line", [0, 1, 1], [0, 0, 1]), "passed"),
        (lambda ax: ax.step([0, 1], [0, 2]), ("line", [0, 1, 1], [0, 0, 2]), "does not pass"),
        (lambda ax: ax.step(range(4), range(4), where="post"), ("line", (0, 3), np.floor), "passed"),
        (lambda ax: ax.stairs(*np.histogram(DATA)), HISTOGRAM, "passed"),
        (lambda ax: ax.hist([DATA, DATA[:50]]), HISTOGRAM, "passed"),
        (lambda ax: ax.hist([DATA[50:], DATA[:50]]), HISTOGRAM, "passed"),
        (lambda ax: ax.plot(X, Y, "o-"), POINTS, "passed"),
        (lambda ax: ax.plot(X[MIXED], Y[MIXED], "o-"), POINTS, "undecided"),
        (lambda ax: [ax.plot(x, x, marker="o") for x in (1, 2)], ("scatter", [1, 2], [1, 2]), "passed"),
        (lambda ax: WEEKLY.plot(ax=ax), ("line", WEEKLY.index, WEEKLY), "passed"),
        (lambda ax: DAILY.to_period().plot(ax=ax), ("line", DAILY.to_period().index, DAILY), "passed"),
        (lambda ax: None, LINE, "[empty-plot]"),
        # What cannot be seen
        (lambda ax: ax.bar(SOLD.index, SOLD, alpha=0), BARS, "[empty-plot]"),
        (lambda ax: [bar.remove() for bar in ax.bar(SOLD.index, SOLD)], BARS, "[empty-plot]"),
        (lambda ax: ax.scatter(X, Y, s=0), POINTS, "[empty-plot]"),
        (lambda ax: ax.plot(X, Y, "o-", lw=0), LINE, "[wrong-plot]"),
        (lambda ax: (ax.plot(X, Y), ax.set_xlim(10, 20)), LINE, "outside the limits"),
        (lambda ax: (ax.plot(X, Y), ax.set_xlim(2, 1)), LINE, "passed"),
        (lambda ax: (ax.bar(SOLD.index, SOLD), ax.bar(SOLD.index, SOLD + 1)), BARS, "is 4 long"),
        (lambda ax: (ax.bar(SOLD.index, SOLD + 1), ax.bar(SOLD.index, SOLD)), BARS, "passed"),
        (lambda ax: (ax.bar(SOLD.index, SOLD), ax.bar(SOLD.index, SOLD + 1, alpha=0.5)), BARS, "passed"),
        # As near as it looks
        (lambda ax: ax.bar([1, 2, 3], [1e5, 3, 20], log=True), ("bar", [1, 2, 3], [1e5, 20, 3]), "is 3 long"),
        (lambda ax: (ax.bar([1, 2], [5001, 5002]), ax.set_ylim(5000)), ("bar", [1, 2], [5002, 5001]), "5001 long"),
        (lambda ax: ax.imshow(GRID[::-1, ::-1] + 1e4), ("image", GRID + 1e4), "entry [0, 0]"),
        (lambda ax: ax.bar(SOLD.index, (SOLD / 7).round(2)), ("bar", SOLD.index, SOLD / 7), "passed"),
        (lambda ax: ax.bar(SOLD.index, (SOLD / 7).round(1)), ("bar", SOLD.index, SOLD / 7), "0.4 long"),
        (lambda ax: ax.plot(X, (Y + 1e3).round()), ("line", X, Y + 1e3), "does not pass"),
        (lambda ax: ax.semilogx([1, 10, 100], [0, 1, 2]), ("line", (0.01, 100), np.log10), "not from 0.01"),
        (lambda ax: ax.plot(t := [*X[:12], 3], np.sin(2 * np.array(t))), CURVE, "too few"),
        (lambda ax: ax.semilogy([1, 2, 3], [900, 1, 1]), ("line", [1, 2, 3], [900, 1.4, 0.6]), "does not pass"),
        (lambda ax: (ax.bar([1, 2], 0.95), ax.set_ylim(0.94, 0.96)), ("bar", [1, 2], [0.954, 0.948]), "0.95 long"),
        (lambda ax: ax.scatter(X, Y, c="none"), POINTS, "[empty-plot]"),
        # Gaps, coarse strides and surplus
        (lambda ax: ax.plot(X, np.where(X[9] == X, np.nan, X)), ("line", X, X), "does not pass"),
        (lambda ax: (ax.plot(X[:5], X[:5]), ax.plot(X[20:], X[20:])), ("line", X, X), "does not pass"),
        (lambda ax: (ax.plot(X[:9], Y[:9]), ax.plot(X[9:], Y[9:])), LINE, "passed"),
        (lambda ax: ax.plot(X, np.where(abs(X - 1.5) < 1, np.nan, X)), ("line", (0, 3), lambda x: x), "has gaps"),
        (lambda ax: [ax.plot(t, 1 / t) for t in (X + 0.1, -X - 0.1)], ("line", (-3, 3), lambda x: 1 / x), "passed"),
        (lambda ax: ax.plot(X, np.sin(50 * X)), ("line", (0, 3), lambda x: np.sin(50 * x)), "too few"),
        (lambda ax: ax.plot([0, 1], [0, 0]), ("line", (0, 1), lambda x: np.sin(20 * np.pi * x)), "too few"),
        (lambda ax: ax.plot([1, -1] * 6), ("line", (0, 11), lambda n: np.cos(3 * np.pi * n)), "undecided"),
        (lambda ax: ax.plot(t := np.arange(0, 360, 0.1), np.sin(2 * t)), CURVE, "undecided"),
        (lambda ax: ax.step([1, 2, 3, 4], [2, 5, 3, 9]), ("step", [1, 2, 3], [2, 5, 3]), "undecided"),
        (lambda ax: ax.step([1, 1.5, 2, 3], [2, 9, 5, 3]), ("step", [1, 2, 3], [2, 5, 3]), "should not pass"),
        # Categories, classes and dates
        (lambda ax: sns.scatterplot(x=X, y=Y, style=KINDS, ax=ax), ("scatter", X[::3], Y[::3]), "passed"),
        (lambda ax: sns.stripplot(x=KINDS, y=Y, ax=ax), ("scatter", KINDS, Y), "passed"),
        (lambda ax: sns.stripplot(x=KINDS[::-1], y=Y, ax=ax), ("scatter", KINDS, Y), "no point at ('tea', 0)"),
        (lambda ax: ax.scatter([0.2, 1.2], [0, 1]), ("scatter", [0, 1], [0, 1]), "no point at"),
        (lambda ax: sns.scatterplot(x=X, y=Y, hue=KINDS, ax=ax), ("scatter", X[::3], Y[::3]), "passed"),
        (lambda ax: ax.scatter(X, Y, c=X > 1), ("scatter", X[::3], Y[::3]), "FAILED"),
        (lambda ax: [ax.scatter(*at) for at in ((X[:9], Y[:9]), (X[9:], Y[9:]), (1, 5), (2, 5))], POINTS, "passed"),
        (lambda ax: ax.plot([0, 1, 2], ["3", "1", "7"]), ("line", [0, 1, 2], [3, 1, 7]), "drawn as text"),
        (lambda ax: ax.plot(list(map(str, STEPS)), [4, 1, 2, 3]), ("line", STEPS, [4, 1, 2, 3]), "passed"),
        (lambda ax: ax.plot(DAILY.index.strftime("%Y-%m-%d"), DAILY), ("line", DAILY.index, DAILY), "passed"),
        (lambda ax: ax.plot(DAILY), ("line", DAILY.index.strftime("%Y-%m-%d"), DAILY), "passed"),
        (lambda ax: DAILY.plot.bar(ax=ax), ("bar", DAILY.index, DAILY), "passed"),
        (lambda ax: WEEKLY.plot.bar(ax=ax), ("bar", WEEKLY.index, WEEKLY), "passed"),
        (lambda ax: ax.plot(WEEKLY.shift(freq="W")), ("line", WEEKLY.index, WEEKLY), "through (2024-01-07, 1)"),
        (lambda ax: TWO_LEVELS.plot.bar(ax=ax), ("bar", TWO_LEVELS.index, TWO_LEVELS), "passed"),
        (lambda ax: SOLD.to_frame().T.plot.bar(ax=ax), BARS, "undecided"),
        (lambda ax: SOLD.plot.pie(ax=ax), BARS, "[wrong-plot]"),
        # Other ways to a line
        (lambda ax: ax.axhline(4), ("line", (0, 3), lambda x: 4), "passed"),
        (lambda ax: ax.axvline(2), ("line", [2, 2], [0, 9]), "passed"),
        (lambda ax: ax.hlines(4, 0, 3), ("line", [0, 3], [4, 4]), "passed"),
        (lambda ax: ax.axline((0, 1), slope=2), ("line", X, 2 * X + 1), "passed"),
        (lambda ax: ax.axline((0, 1), slope=3), ("line", X, 2 * X + 1), "does not pass"),
        (lambda ax: (ax.plot(X[9:], Y[9:]), ax.plot(X[:10], Y[:10])), LINE, "passed"),
        (lambda ax: (ax.plot(X, -Y), ax.axvspan(1, 2), ax.arrow(0, 0, 1, 1)), LINE, "does not pass"),
        (lambda ax: (ax.plot(X, Y), ax.set_xlabel("log size")), ("line", 10**X, Y), "undecided"),
        (lambda ax: (ax.plot(X, Y), ax.set_xlabel("size")), ("line", 10**X, Y), "does not pass"),
        # To a histogram
        (lambda ax: ax.hist(DATA, histtype="stepfilled", density=True), HISTOGRAM, "passed"),
        (lambda ax: ax.hist(DATA, histtype="step", orientation="horizontal"), HISTOGRAM, "passed"),
        (lambda ax: ax.hist(DATA[:150], histtype="step"), HISTOGRAM, "of the values lie there"),
        (lambda ax: sns.histplot(DATA, element="step", stat="frequency", ax=ax), HISTOGRAM, "passed"),
        (lambda ax: sns.histplot(x=DATA, hue=DATA > 0, stat="density", ax=ax), ("histogram", DATA[DATA > 0]), "passed"),
        (lambda ax: ax.hist([*DATA, *DATA]), HISTOGRAM, "of the values lie there"),
        (lambda ax: ax.hist(DATA, range=(-2.05, 1.85)), HISTOGRAM, "passed"),
        (lambda ax: ax.hist(DATA[DATA > -2]), HISTOGRAM, "undecided"),
        (lambda ax: ax.bar(*np.unique(DICE, return_counts=True)), ("histogram", DICE), "passed"),
        (lambda ax: sns.countplot(x=DICE, ax=ax), ("histogram", DICE), "passed"),
        (lambda ax: sns.countplot(x=DICE + 1, ax=ax), ("histogram", DICE), "FAILED"),
        (
            lambda ax: pd.cut(DICE, [0, 3, 5, 20]).value_counts(sort=False).plot.bar(ax=ax),
            ("histogram", DICE),
            "passed",
        ),
        (lambda ax: ax.hist(DATA, align="left"), HISTOGRAM, "undecided"),
        (lambda ax: ax.hist(DATA, width=0.2), HISTOGRAM, "passed"),
        (lambda ax: ax.hist(DATA[:150], width=0.2), HISTOGRAM, "FAILED"),
        (lambda ax: ax.hist(DATA, weights=np.full(200, 1 / 30)), HISTOGRAM, "undecided"),
        (lambda ax: ax.hist(DATA, weights=np.full(200, 1 / 200), range=(-2.05, 1.85)), HISTOGRAM, "passed"),
        (lambda ax: ax.hist(DATA * 2, bins=[-10, 10, 30]), HISTOGRAM, "undecided"),
        (lambda ax: ax.hist(DICE, bins=range(15)), ("histogram", DICE), "passed"),
        (lambda ax: ax.hist(DICE - 1, bins=range(15)), ("histogram", DICE), "undecided"),
        # To an image
        (lambda ax: ax.pcolor(GRID), ("image", GRID), "passed"),
        (lambda ax: ax.imshow(GRID.T), ("image", GRID), "[transposed]"),
        (lambda ax: ax.imshow(GRID[::-1], origin="lower"), ("image", GRID), "undecided"),
        (lambda ax: sns.heatmap(TABLE.sort_index(), ax=ax), ("image", TABLE), "passed"),
        (lambda ax: sns.heatmap(GRID, xticklabels=list("zyx"), ax=ax), ("image", TABLE), "entry [0, 0]"),
    ],
)
def test_a_plots_data(expect, draw, asked, wanted):
    draw(axes := Figure().subplots())
    expect(wanted, check_plot, axes, *asked, alone=False)


def test_no_point_of_a_long_line_is_skipped(expect):
    x, y = np.arange(100_000), np.random.default_rng(0).normal(size=100_000).cumsum()
    [line] = Figure().subplots().plot(x[::-1], y[::-1])
    expect("passed", check_plot, line, "line", x, y)
    line.set_ydata((y + 200 * (x == 50_001))[::-1])
    expect("should not pass", check_plot, line, "line", x, y)


def test_the_labels_are_those_of_the_axes_with_the_data(expect):
    left, right = (figure := Figure()).subplots(1, 2)
    left.plot(X, Y), right.plot(X, X), right.set(xlabel="time", ylabel="height"), left.set_xlabel("Time_(s)")
    expect("passed", check_plot, figure, *LINE, xlabel=["seconds", "time"])
    expect("[unlabelled]", check_plot, figure, *LINE, ylabel=True)
    expect("should mention 'age'", check_plot, figure.axes, *LINE, xlabel="age")
    right.set_ylabel("Percentage of meanScores")
    expect("undecided", check_plot, right, ylabel="age")
    expect("passed", check_plot, right, ylabel="score")
    expect("linear scale", check_plot, left.lines, yscale="log")
    left.set_title(r"Effect of $\lambda$"), left.twinx().plot(X, 2 * X)
    expect("passed", check_plot, figure, "line", X, 2 * X, title="λ")
    expect("must be a figure", check_plot, SOLD, *BARS)


def test_a_function_that_draws_leaves_no_figure_open(expect):
    def draw():
        plt.plot(X, Y)
        plt.show()

    before = plt.get_fignums()
    expect("passed", check_plot, draw, *LINE)
    expect("ZeroDivisionError", check_plot, lambda: 1 / 0, *LINE)
    assert plt.get_fignums() == before


def test_a_function_may_show_clear_and_close_its_figures(expect):
    def draw():
        plt.scatter(X[:9], Y[:9]), plt.show(), plt.clf()
        plt.scatter(X[9:], Y[9:]), plt.close()

    expect("passed", check_plot, draw, "scatter", X[:9], Y[:9])
    expect("passed", check_plot, draw, "scatter", X[9:], Y[9:])
    expect("no point at", check_plot, draw, *POINTS)


def test_a_whole_figure_of_seaborns(expect):
    expect("passed", check_plot, sns.relplot(x=X, y=Y), *POINTS)


@pytest.mark.parametrize(("count", "wanted"), [(7, "undecided"), (30, "passed")])
def test_a_curve_through_few_points_may_be_too_rough(expect, count, wanted):
    (axes := Figure().subplots()).plot(x := np.linspace(0, 2 * np.pi, count), np.sin(x))
    expect(wanted, check_plot, axes, "line", (0, 2 * np.pi), np.sin)
