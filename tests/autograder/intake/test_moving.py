"""An exercise that is left blank never costs the marks of another, whose code happens to define its name."""

import json

import pytest

from mercer.intake import read_notebook, rebuild
from support import answer, cell, fill, find, locked, plain_test, text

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


def _points(assignment, content, earned):
    return earned(rebuild(assignment.masters[0], read_notebook(json.dumps(content).encode(), "hw")[0])[0])


@pytest.fixture(scope="module")
def points(release, earned):
    assignment, released = release(*CELLS)

    def points(added=None, **answers):
        content = fill(json.loads(json.dumps(released)), size="size = len(data)", **answers)
        if added:
            content["cells"].insert(content["cells"].index(find(content, "spread")), cell(added))
        return _points(assignment, content, earned)

    return points


def test_a_name_that_a_later_answer_uses_for_itself(points):
    assert points(spread="top = max(data)\nspread = top - min(data)") == 6
    assert points(spread="top, spread = max(data), max(data) - min(data)") == 6


def test_a_name_in_a_cell_that_prepares_a_later_answer(points):
    assert points("top = max(data)", spread="spread = top - min(data)") == 6


def test_code_that_would_overwrite_the_data_of_an_answer_between(points):
    assert points("data = data + [9]\ntop = data[-1]") == 2
    assert points("del data[0]\ntop = data[-1]") == 2


@pytest.mark.parametrize("late", ["rows = rows[1:]", "rows = [8, 9]"])
@pytest.mark.parametrize("between", [(), (locked("again", "rows = [3, 4]"),)])
def test_a_late_cell_is_not_the_skipped_exercise_that_changes_the_data(release, earned, late, between):
    assignment, content = release(
        locked("rows", "rows = [1, 2, 0]"),
        answer("clean", "rows = [row for row in rows if row]"),
        plain_test("clean-right", "assert all(rows)", 1),
        answer("total", "total = sum(rows)"),
        plain_test("total-right", "assert total == 3", 2),
        *between,
    )
    content = fill(content, total="total = sum(rows)")
    content["cells"].append(cell(late))
    assert _points(assignment, content, earned) == 2


def test_an_answer_just_below_its_test_is_found_though_its_name_is_used_again(release, earned):
    assignment, content = release(
        answer("one", "result = 1"),
        plain_test("one-right", "assert result == 1", 1),
        text("Now the next."),
        answer("two", "result = 2"),
        plain_test("two-right", "assert result == 2", 2),
    )
    content["cells"].insert(2, cell("result = 1"))
    content["cells"].append(cell("result = 2"))
    assert _points(assignment, content, earned) == 3


def test_a_helper_below_its_caller(points):
    assert points(low="def low():\n    return least(data)\n\nleast = min\ncount = len(data)") == 26


def test_an_answer_in_the_wrong_cell_is_still_found(points):
    assert points(spread="top = max(data)\nspread = max(data) - min(data)") == 7
    assert points("top = max(data)", spread="spread = 4\nlow = lambda: min(data)") == 15
