"""With data, a legend's word must be the name of the series that shows it."""

import numpy as np
import pandas as pd
import pytest
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from mercer_checks.everyday import check_plot

X = np.arange(1.0, 13)
FIRST, SECOND = 1 / X, np.sqrt(X) / 4
LINE, POINTS, BARS, HISTOGRAM = ("line", X, FIRST), ("scatter", X, FIRST), ("bar", X, FIRST), ("histogram", FIRST)


def table(names):
    return pd.DataFrame(dict(zip(names, (FIRST, SECOND), strict=True)), X)


def long(names):
    return {"x": [*X, *X], "y": [*FIRST, *SECOND], "hue": np.repeat(names, 12)}


def by_hand(ax, names):
    ax.plot(X, FIRST, "r", X, SECOND, "b")
    ax.legend(handles=[Patch(color=colour, label=name) for colour, name in zip("rb", names, strict=True)])


def on_twins(ax, names):
    ax.plot(X, FIRST, label=names[0]), ax.twinx().plot(X, SECOND, "r", label=names[1]), ax.figure.legend()


def renamed(ax, names):
    ax.plot(X, FIRST, "k", label="train"), ax.plot(X, SECOND, "k--", label="test"), ax.legend(names)


def by_a_scale(ax, names):
    points = ax.scatter([*X, *X], [*FIRST, *SECOND], c=np.repeat([0, 1], 12))
    ax.legend(points.legend_elements()[0], names, ncols=2)


@pytest.mark.parametrize(
    ("draw", "asked"),
    [
        (lambda ax, names: table(names).plot(ax=ax), LINE),
        (lambda ax, names: table(names).plot(ax=ax), ("line", (1, 12), lambda x: 1 / x)),
        (lambda ax, names: table(names).plot(ax=ax, yerr=0.1), LINE),
        (lambda ax, names: table(names).plot.bar(ax=ax), BARS),
        (lambda ax, names: (ax.hist([FIRST, SECOND], label=names), ax.legend()), HISTOGRAM),
        (lambda ax, names: sns.histplot(table(names), stat="density", element="step", ax=ax), HISTOGRAM),
        (lambda ax, names: sns.lineplot(**long(names), ax=ax), LINE),
        (lambda ax, names: sns.scatterplot(**long(names), ax=ax), POINTS),
        (by_hand, LINE),
        (on_twins, LINE),
        (renamed, LINE),
        (by_a_scale, POINTS),
    ],
)
def test_swapped_names_fail(expect, draw, asked):
    for names, wanted in ((["Training", "Test"], "passed"), (["Test", "Training"], "to another series")):
        draw(axes := Figure().subplots(), names)
        expect(wanted, check_plot, axes, *asked, legend="train")
        expect("passed", check_plot, axes, legend="train")


@pytest.mark.parametrize(
    ("draw", "wanted"),
    [
        (lambda ax: (ax.plot(X, FIRST), ax.plot(X, SECOND, label="train"), ax.legend()), "to another series"),
        (lambda ax: (ax.plot(X, FIRST, "k"), ax.scatter(X, FIRST, label="train"), ax.legend()), "passed"),
        (lambda ax: (ax.plot(X, FIRST, "k", X, SECOND, "k"), ax.legend(["train", "test"])), "undecided"),
        (lambda ax: (ax.plot(X, FIRST, "k"), ax.plot(X, SECOND, "k", label="train"), ax.legend()), "undecided"),
        (lambda ax: (ax.plot(X, FIRST), ax.legend(handles=[Patch(color="pink", label="train")])), "undecided"),
    ],
)
def test_entries_that_may_name_something_else(expect, draw, wanted):
    draw(axes := Figure().subplots())
    expect(wanted, check_plot, axes, *LINE, legend="train")
