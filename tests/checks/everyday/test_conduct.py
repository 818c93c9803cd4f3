"""What a function uses and prints, and how an answer is chosen and marked, in the ways that people write them."""

import functools
import itertools
import math
import operator
import re
import statistics
import sys

import numpy as np
import pytest
from numpy import absolute

from mercer_checks.everyday import Marks, check_choice, check_printed, check_uses

KNOWN = {}


@functools.cache
def cached(n):
    return n and n + cached(n - 1)


def remembered(n):
    if n not in KNOWN:
        KNOWN[n] = n and n + remembered(n - 1)
    return KNOWN[n]


def endless(x):
    for n in itertools.count():
        yield n * x


def test_an_earlier_call_does_not_hide_recursion(expect):
    assert cached(4) == remembered(4) == 10
    expect("passed", check_uses, cached, 4, required="recursion")
    expect("It uses recursion", check_uses, cached, 4, forbidden="recursion")
    expect("undecided", check_uses, remembered, 4, required="recursion")
    expect("undecided", check_uses, remembered, 4, forbidden="recursion")


@pytest.mark.parametrize(
    ("function", "rules", "wanted"),
    [
        (lambda x: operator.matmul(x, x), {"forbidden": "@"}, "the operator @"),
        (lambda x: absolute(x), {"forbidden": "numpy.abs"}, "numpy.absolute"),
        (lambda x: np.amax(x), {"forbidden": "numpy.max"}, "numpy.amax"),
        (lambda x: isinstance(x, np.ndarray) and len(x), {"forbidden": "numpy"}, "passed"),
        (lambda x: isinstance(x, list) or np.exp(x), {"forbidden": "numpy"}, "numpy.exp"),
        (lambda x: isinstance(np.exp(x), list), {"forbidden": "numpy"}, "numpy.exp"),
        (lambda x: math.sqrt(x @ x), {"required": "numpy"}, "passed"),
        (lambda x: (x + 1, x - 1), {"required": "numpy"}, "passed"),
        (lambda x: len(x), {"required": "numpy"}, "does not use numpy"),
        (lambda x: 2 * statistics.fmean(x), {"required": "numpy"}, "does not use numpy"),
        (np.vectorize(lambda v: 2 * v), {"forbidden": "loop"}, "undecided"),
        (lambda x: np.apply_along_axis(len, 0, x), {"forbidden": "loop"}, "undecided"),
        (lambda x: np.array(list(map(abs, x))), {"required": "numpy", "forbidden": "loop"}, "undecided"),
        (lambda x: list(map(abs, x)), {"forbidden": "loop"}, "passed"),
        (lambda x: x.sum() if len(x) else np.mean(x), {"forbidden": ".mean"}, "passed"),
        (lambda x: len(x) or np.exp(x), {"forbidden": "numpy"}, "passed"),
        (lambda x: np.exp(x) if len(x) else 0, {"forbidden": "numpy.exp"}, "numpy.exp"),
        (lambda x: [v if v < 2 else np.exp(v) for v in x], {"forbidden": "numpy.exp"}, "numpy.exp"),
        (lambda x: 0 if len(x) else np.exp(x), {"required": "numpy.exp"}, "undecided"),
        (endless, {"required": "loop"}, "passed"),
    ],
)
def test_what_counts_as_a_use(expect, function, rules, wanted):
    expect(wanted, check_uses, function, np.array([1.0, 2.0]), **rules)


@pytest.mark.parametrize(
    ("function", "wanted"),
    [
        (lambda: (print("Hi", input()), sys.exit()), "passed"),
        (lambda: (print("Hi", input()), sys.exit("no luck")), "SystemExit: no luck"),
        (lambda: print("Hi", sys.stdin.readline()), "passed"),
        (lambda: print("Hi", input(prompt="Who? ")), "passed"),
        (lambda: (print("Who? ", end=""), print("Hi", input())), "passed"),
        (lambda: (print("Hi", end=" "), print(input())), "passed"),
        (lambda: (print("Who? (or q) ", end=""), print("Hi", input())), "passed"),
        (lambda: (print(0, end=" "), print("Hi", input())), "undecided"),
        (lambda: (print("Who?"), print("Hi", input())), "undecided"),
        (lambda: (print("Welcome"), print("Hi", input("Who? "))), "Line 1 is 'Welcome'"),
        (lambda: print(" \nHi Al"), "passed"),
    ],
)
def test_ways_to_ask_and_to_end(expect, function, wanted):
    expect(wanted, check_printed, function, "Hi Al", typed=["Al"])


def test_a_stream_that_was_kept_is_read_too(expect, capsys):
    expect("passed", check_printed, lambda out=sys.stdout: print("Hi", file=out), "Hi")
    print("after")
    assert capsys.readouterr().out == "after\n"


def test_a_pattern_does_not_see_spaces_at_the_end_of_a_line(expect):
    expect("passed", check_printed, lambda: print("Sum: 6 "), re.compile(r"6$"))


@pytest.mark.parametrize(
    ("pattern", "wanted"),
    [
        (r"^Sum: 6$", "passed"),
        (r"^6$", "lacks"),
        (r"\ASum: 6\Z", "lacks"),
        (r"^\d*$", "undecided"),
        (r"^(?!.*Adding)", "undecided"),
        (r"^Adding\n\nSum: 6$", "undecided"),
        (r"odd", "undecided"),
        (r"odd|Bye", "passed"),
    ],
)
def test_a_pattern_on_several_lines(expect, pattern, wanted):
    def add():
        print("Adding\n\nSum: 6\nBye\nAn odd number: ", end="")
        input()

    expect(wanted, check_printed, add, re.compile(pattern), typed=["3"])


@pytest.mark.parametrize(
    ("answer", "options", "right", "wanted"),
    [
        (".1", ["1", "0.1"], "1", "You chose '0.1'"),
        ("1.1", [1, 2], 1, "not one of the options"),
        ("0.50", [0.5, 5], 0.5, "passed"),
        ("c) a straight line", "abcd", "c", "passed"),
    ],
)
def test_decimals_and_articles_in_a_choice(expect, answer, options, right, wanted):
    expect(wanted, check_choice, answer, options, right)


def test_an_answer_that_exits_loses_only_its_part():
    marks = Marks()
    with marks.part(1):
        sys.exit()
    with marks.part(2):
        pass
    assert marks.total == 2
