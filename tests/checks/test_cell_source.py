"""A cell as Python, on the same lines."""

import ast

import pytest

from mercer_checks.cell_source import ForeignCell, parse_cell, symbols


def calls(source):
    found = (node for node in ast.walk(parse_cell(source)) if isinstance(node, ast.Call))
    return [(node.lineno, node.col_offset) for node in found if ast.unparse(node.func) == "f"]


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ("%time x = f()", (1, 10)),
        ("x = %time f()", (1, 10)),
        ("%timeit -n 1 -r1 f()", (1, 17)),
        ("\n\n%%time\nf()", (4, 0)),
        ("%%capture out\n!ls\nf()", (3, 0)),
        ("!pip install \\\n  f()\nfiles = !ls\nf?\nf()", (5, 0)),
        ("if x:\r\n    !echo don't f()\r\n    f()", (3, 4)),
        ("x = (1\n% f())\n%matplotlib inline", (2, 2)),
    ],
)
def test_what_would_run_keeps_its_place(source, place):
    assert calls(source) == [place]


def test_a_string_is_left_alone():
    assert parse_cell("'''\n!kept\n%kept'''\n!ls").body[0].value.value == "\n!kept\n%kept"


def test_the_body_of_another_kind_of_cell_is_not_taken_for_python():
    with pytest.raises(ForeignCell, match="%%writefile"):
        parse_cell("%%writefile a.py\nx = 1")


@pytest.mark.parametrize("source", ["!ls\nx = = 1", "x = '\0'", "x = " + "-" * 100_000 + "1", "x = '\ud800'"], ids=len)
def test_whatever_is_wrong_is_a_syntax_error(source):
    with pytest.raises(SyntaxError):
        parse_cell(source)


def test_names_are_found_through_magics():
    assert set(symbols(parse_cell("%time a = b\nc = !ls")).get_identifiers()) == {"a", "b", "c", "get_ipython"}
