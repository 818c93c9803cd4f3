"""Keeps a student's text from running in the judge when a test hands it to sympy, which evaluates strings as code."""

import ast
from typing import Any

import sympy as sp
from sympy.parsing import sympy_parser

from mercer.judge.values.sympy_codec import SAFE_NAME

_FUNCTIONS = frozenset([
    "sqrt", "cbrt", "root", "Matrix", "abs", "min", "max", "diff", "integrate", "expand", "factor", "simplify",
    "summation",
])  # fmt: skip
_TAKE_TEXT = frozenset({"Symbol", "Function", "Float", "Rational", "Integer"})


def install() -> None:
    to_code = sympy_parser.stringify_expr

    def stringify(text: str, local_dict: dict[str, Any], global_dict: dict[str, Any], transformations: Any) -> str:
        code: str = to_code(text, local_dict, global_dict, transformations)
        _require_formula(ast.parse(code.strip(), mode="eval"), local_dict)
        return code

    sympy_parser.stringify_expr = stringify


def _require_formula(tree: ast.AST, given: dict[str, Any]) -> None:
    labels = {
        id(argument)
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in _TAKE_TEXT
        for argument in node.args
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            text = str(node.value)
            allowed = id(node) in labels and bool(SAFE_NAME.fullmatch(text) or set(text) <= set("0123456789.eE+-/"))
        elif isinstance(node, ast.Name):
            allowed = node.id in given or node.id in _FUNCTIONS or _is_mathematical(getattr(sp, node.id, None))
        else:
            allowed = not isinstance(
                node, ast.Attribute | ast.Lambda | ast.comprehension | ast.NamedExpr | ast.JoinedStr
            )
        if not allowed:
            raise ValueError("the text is not a plain formula")


def _is_mathematical(value: object) -> bool:
    return (
        isinstance(value, sp.Basic) or value is sp.Function or (isinstance(value, type) and issubclass(value, sp.Basic))
    )
