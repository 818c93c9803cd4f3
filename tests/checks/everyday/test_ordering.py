"""A table with the right rows never passes for one that may have been sorted, unless the order is right."""

import numpy as np
import pandas as pd
import pytest

from mercer_checks.everyday import check_against, check_value

rng = np.random.default_rng(0)
TRIPS = pd.DataFrame(
    {
        "seat": rng.integers(1, 4, 30),
        "fare": rng.uniform(5, 90, 30).round(2),
        "age": np.where(rng.random(30) < 0.2, np.nan, rng.permutation(30)),
        "size": pd.Categorical(rng.choice(["small", "medium", "large"], 30), ["small", "medium", "large"], True),
        "stops": [[n] for n in rng.permutation(30)],
    }
)
DAYS = TRIPS.set_axis(pd.date_range("2024-01-01", periods=30))
MEANS = TRIPS.groupby(["seat", "size"], observed=True).fare.mean()
numbering = pytest.mark.parametrize("renumber", [lambda table: table, lambda table: table.reset_index(drop=True)])


@numbering
@pytest.mark.parametrize("by", ["fare", "age", "size", ["seat", "fare"]])
def test_the_sort_that_was_asked_for(expect, renumber, by):
    wanted = renumber(TRIPS.sort_values(by))
    for wrong in (TRIPS, TRIPS.sort_values(by, ascending=False)):
        expect("undecided", check_value, renumber(wrong), wanted)
        expect("passed", check_value, renumber(wrong), wanted, ordered=False)
        expect("[wrong-order]", check_value, renumber(wrong), wanted, ordered=True)
        expect("[wrong-order]", check_value, renumber(wrong), wanted, ordered=by)
    expect("passed", check_value, TRIPS[::-1].sort_values(by), wanted, ordered=by)


@numbering
def test_a_second_column_to_sort_by(expect, renumber):
    by = ["seat", "fare"]
    wanted = renumber(TRIPS.sort_values(by))
    for wrong in (TRIPS.sort_values("seat"), TRIPS.sort_values(by, ascending=[True, False])):
        expect("undecided", check_value, wrong, wanted, ordered=True)
        expect("[wrong-order]", check_value, wrong, wanted, ordered=by)
        expect("passed", check_value, wrong, wanted, ordered="seat")


def test_ties_that_no_column_decides_come_in_any_order(expect):
    expect("passed", check_value, TRIPS[::-1].sort_values("seat"), TRIPS.sort_values("seat"), ordered=True)
    expect("passed", check_value, TRIPS.sort_values("size"), TRIPS.sort_values("size", kind="stable"), ordered=True)
    few = TRIPS[TRIPS.seat == 1].head(4)
    expect("undecided", check_value, few[::-1].sort_values("seat"), few.sort_values("seat"), ordered=True)
    counts = pd.Series([4, 2, 2, 2, 1], pd.Index(list("eabcd"), name="word"))
    expect("passed", check_value, counts.iloc[[0, 3, 1, 2, 4]], counts, ordered=True)
    expect("[wrong-order]", check_value, counts.iloc[[0, 3, 1, 2, 4]], counts, ordered="word")


@pytest.mark.parametrize(
    ("answer", "wanted"),
    [
        (DAYS[::-1], DAYS),
        (MEANS.nlargest(3)[::-1], MEANS.nlargest(3)),
        (TRIPS.sort_values("seat").set_index("fare"), TRIPS.sort_values(["seat", "fare"]).set_index("fare")),
        (TRIPS, TRIPS.sample(frac=1, random_state=0)),
        (MEANS, MEANS.sort_index(ascending=False)),
        (MEANS, MEANS.sort_values().sort_index(level=0, sort_remaining=False, kind="stable")),
    ],
)
def test_other_orders_that_may_be_the_exercise(expect, answer, wanted):
    expect("undecided", check_value, answer, wanted)


def test_the_order_that_rows_have_by_themselves_does_not_count(expect):
    expect("passed", check_value, TRIPS.sort_values("fare"), TRIPS)
    expect("passed", check_value, MEANS.sort_values(), MEANS)


def test_an_input_that_leaves_doubt_does_not_hide_one_that_shows_a_fault(expect):
    def inputs(draw):
        n = draw.size(2, 6)
        return {"table": pd.DataFrame({"key": draw.array(n, 0, 1, whole=True), "value": draw.array(n)})}

    expect("order", check_against, lambda table: table, lambda table: table.sort_values("value"), inputs, ordered=True)
