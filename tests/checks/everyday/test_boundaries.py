import bisect
import calendar
import functools

import numpy as np
import pandas as pd
import pytest

from mercer_checks.everyday import check_against

BANDS = [35, 62.5, 77, 91]


def band(score):
    return bisect.bisect(BANDS, score)


def by_default(score, marks=(35, 62.5, 77, 91)):
    return sum(score >= mark for mark in marks)


def enclosing(marks):
    return lambda score: int((score >= marks).sum())


REFERENCES = {
    "written out": lambda s: 4 if s >= 91 else 3 if s >= 77 else 2 if s >= 62.5 else 1 if s >= 35 else 0,
    "in a helper's list": lambda s: band(s) + 0,
    "as a default": by_default,
    "in a closure": enclosing(np.array(BANDS)),
    "behind a cache": functools.cache(band),
    "vectorised": np.vectorize(band),
    "in a partial": functools.partial(bisect.bisect, BANDS),
}


@pytest.mark.parametrize("how", REFERENCES)
@pytest.mark.parametrize(("kind", "mark"), [("integer", 35), ("integer", 91), ("number", 62.5), ("number", 77)])
def test_a_slip_at_one_mark_is_found_wherever_the_reference_keeps_it(expect, how, kind, mark):
    def scores(draw):
        return {"score": getattr(draw, kind)(0, 1000)}

    expect("passed", check_against, band, REFERENCES[how], scores)
    expect(f"With score = {mark}", check_against, lambda s: band(s) - (s == mark), REFERENCES[how], scores)


def test_a_gap_beside_a_mark_is_found(expect):
    def gappy(s):
        return "B" if s <= 899 else "A" if s >= 900 else "?"

    expect("'?'", check_against, gappy, lambda s: "A" if s >= 900 else "B", lambda d: {"s": d.number(0, 999)})


@pytest.mark.parametrize("years", [(1, 3000), (1583, 2500), (1900, 2100)])
def test_multiples_of_a_divisor_are_drawn(expect, years):
    def leap(year):
        return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)

    def inputs(draw):
        return {"year": draw.integer(*years)}

    expect("passed", check_against, calendar.isleap, leap, inputs)
    expect("00,", check_against, lambda y: y % 4 == 0, leap, inputs)
    expect("00,", check_against, lambda y: y % 4 == 0 and y % 100 != 0, leap, inputs)


def test_a_mark_that_matters_only_with_another_argument(expect):
    def inputs(draw):
        return {"age": draw.integer(0, 99), "income": draw.number(0, 90_000)}

    def reference(age, income):
        return age >= 23 and income > 31_250

    expect("With age = 23,", check_against, lambda a, i: a > 23 and i > 31_250, reference, inputs)
    expect("income = 31250.0", check_against, lambda a, i: a >= 23 and i >= 31_250, reference, inputs)


def test_marks_are_drawn_into_lengths_and_tables(expect):
    def texts(draw):
        return {"text": draw.text("a", 0, 400)}

    def tables(draw):
        return {"df": pd.DataFrame({"kg": draw.array(draw.size(), 0, 500)})}

    expect("is False", check_against, lambda t: len(t) < 280, lambda t: len(t) <= 280, texts)
    expect("137", check_against, lambda df: (df.kg > 137).sum(), lambda df: (df.kg >= 137).sum(), tables)


def test_another_guard_against_dividing_by_nought_is_as_right(expect):
    def inputs(draw):
        return {"x": draw.number()}

    expect("passed", check_against, lambda x: x / (abs(x) + 1e-14), lambda x: x / (abs(x) + 1e-10), inputs)


def test_few_inputs_are_all_tried(expect):
    def nearly(n):
        return n > 1 and all(n % k for k in (2, 3, 5, 7) if k < n)

    def is_prime(n):
        return n > 1 and all(n % k for k in range(2, n))

    expect("With n = 121,", check_against, nearly, is_prime, lambda d: {"n": d.integer(0, 150)})


def pair(a, b):
    return (a, 1 / b) if b else (a, float("nan"))


def test_a_nan_that_the_reference_means_is_asked_for(expect):
    def inputs(draw):
        return {"a": draw.number(), "b": draw.number()}

    expect("ZeroDivisionError", check_against, lambda a, b: a / b, lambda a, b: a / b if b else np.nan, inputs)
    expect("passed", check_against, lambda a, b: a / b if b else 0, np.divide, inputs)
    expect("is 0", check_against, lambda a, b: (a, b and 1 / b), pair, inputs)
    expect("passed", check_against, lambda a, b: b or 0, lambda a, b: pd.Series([b]).replace(0, np.nan).mean(), inputs)


def test_a_bound_on_a_size_is_tried_on_both_sides(expect):
    expect("-7.5", check_against, lambda x: -7.5 < x <= 7.5, lambda x: abs(x) <= 7.5, lambda d: {"x": d.number()})


def test_all_throws_of_three_dice_are_tried(expect):
    def dice(draw):
        return {"throws": [draw.integer(1, 6) for _ in range(3)]}

    assert "216" in expect("passed", check_against, sum, sum, dice).detail
    expect("[5, 5, 5]", check_against, lambda throws: sum(throws) * (throws != [5, 5, 5]), sum, dice)


def test_a_reference_may_name_what_is_not_yet_bound(expect):
    expect("passed", check_against, abs, lambda n: abs(n) if n < 9999 else later, lambda d: {"n": d.integer(0, 999)})
    later = 0


@pytest.mark.parametrize("kind", ["integer", "number"])
def test_a_tie_may_round_either_way(expect, kind):
    def reference(price):
        return round(price * 0.075 + (0.01 if price >= 78 else 0), 2)

    def inputs(draw):
        return {"price": getattr(draw, kind)(0, 200)}

    def other_order(price, least=78):
        return round(price * 7.5 / 100 + (0.01 if price >= least else 0), 2)

    expect("passed", check_against, other_order, reference, inputs, tries=1000)
    expect("price = 78", check_against, lambda price: other_order(price, 78.0001), reference, inputs)
    expect("FAILED", check_against, lambda price: other_order(price - 0.06), reference, inputs)
