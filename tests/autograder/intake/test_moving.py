"""An exercise that is left blank never costs the marks of another, whose code happens to define its name."""

import json

import pytest

from mercer.intake import read_notebook, rebuild
from support import answer, cell, fill, find, locked, plain_test

CELLS = (
    locked("first-data", "import math\ndata = [1, 2]"),
    answer("top", "top = max(data)"),
    plain_test("top-right", "assert top == 2", 1),
    answer("size", "size = len(data)"),
    plain_test("size-right", "assert size == 2", 2),
    locked("second-data", "import math\ndata = [5, 7, 9]"),
    answer("spread", "spread = max(data) - min(data)"),
    plain_test("spread-right", "assert spread == 4", 4),
    answer("low", "low = lambda: min(data)"),
    plain_test("low-right", "assert low() == 5", 8),
    answer("count", "count = len(data)"),
    plain_test("count-right", "assert count == 3", 16),
)


@pytest.fixture(scope="module")
def points(release, earned):
    assignment, released = release(*CELLS)

    def points(added=None, **answers):
        content = fill(json.loads(json.dumps(released)), size="size = len(data)", **answers)
        if added:
            content["cells"].insert(content["cells"].index(find(content, "spread")), cell(added))
        return earned(rebuild(assignment.masters[0], read_notebook(json.dumps(content).encode(), "hw")[0])[0])

    return points


def test_a_name_that_a_later_answer_uses_for_itself(points):
    assert points(spread="top = max(data)\nspread = top - min(data)") == 6
    assert points(spread="top, spread = max(data), max(data) - min(data)") == 6


def test_a_name_in_a_cell_that_prepares_a_later_answer(points):
    assert points("top = max(data)", spread="spread = top - min(data)") == 6


def test_code_that_would_overwrite_the_data_of_an_answer_between(points):
    assert points("data = data + [9]\ntop = data[-1]") == 2


def test_a_helper_below_its_caller(points):
    assert points(low="def low():\n    return least(data)\n\nleast = min\ncount = len(data)") == 26


def test_an_answer_in_the_wrong_cell_is_still_found(points):
    assert points(spread="top = max(data)\nspread = max(data) - min(data)") == 7
    assert points("top = max(data)", spread="spread = 4\nlow = lambda: min(data)") == 15
