from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from mercer_checks import Misconception
from mercer_checks.everyday import Mistake, check_against


def lists(draw):
    return {"items": draw.array(draw.size(), whole=True).tolist(), "key": abs}


def sort(items, key):
    items.sort(key=key)


def sort_and_return(items, key):
    items[:] = sorted(items, key=key)
    return items


def by_value(items, _):
    items.sort()


@pytest.mark.parametrize(
    ("function", "wanted"),
    [
        (sort, "passed"),
        (sort_and_return, "passed"),
        (lambda items, key: None, "afterwards items[0] is 1, and should be 0"),
        (lambda items, key: sorted(items, key=key), "afterwards items"),
        (by_value, "[no-key]"),
    ],
)
def test_the_argument_that_the_reference_changes_is_compared(expect, function, wanted):
    expect(
        wanted, check_against, function, sort, lists, mistakes=[Mistake(Misconception("no-key", "No key"), by_value)]
    )


def test_several_arguments_and_tables(expect):
    def inputs(draw):
        return {"df": pd.DataFrame({"a": draw.array(2)}), "log": []}

    def double(df, log):
        df["b"] = 2 * df.a
        log.append(len(df))

    expect("passed", check_against, double, double, inputs)
    expect("arguments['log']", check_against, lambda df, _: df.insert(0, "b", df.a + df.a), double, inputs)


def test_a_reference_that_only_prints_is_refused_and_not_shown(capsys):
    with pytest.raises(ValueError, match="use check_printed"):
        check_against(lambda *_: None, lambda items, _: print(sum(items)), lists)
    assert capsys.readouterr().out == ""


def test_an_input_that_the_reference_fills_with_nan_is_left_out(expect):
    def scale(x):
        x /= np.abs(x).max()

    def guarded(x):
        x /= np.abs(x).max() or 1

    expect("passed", check_against, guarded, scale, lambda d: {"x": d.array(d.size())})


def test_a_change_to_an_object_that_cannot_be_compared_is_undecided(expect):
    def deposit(account, log):
        account.balance += 1
        log.append(1)

    def inputs(draw):
        return {"account": SimpleNamespace(balance=draw.integer()), "log": []}

    expect("undecided", check_against, lambda _, log: log.append(1), deposit, inputs)


def test_a_function_may_be_asked_to_leave_its_arguments_alone(expect):
    def reference(items, key):
        return sorted(items, key=key)

    expect("passed", check_against, sort_and_return, reference, lists)
    expect("passed", check_against, reference, reference, lists, unchanged=True)
    expect("it changes items to", check_against, sort_and_return, reference, lists, unchanged=True)
