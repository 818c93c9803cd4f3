"""Assignments with a version for each student."""

import ast

from mercer_checks.cell_source import parse_cell


def stated_id(source: str) -> str | None:
    """The last plain string or number that a cell assigns to `student_id`."""
    try:
        body = parse_cell(source).body
    except SyntaxError:
        return None
    stated = [
        str(node.value.value)
        for node in body
        if isinstance(node, ast.Assign) and any(getattr(target, "id", "") == "student_id" for target in node.targets)
        if isinstance(node.value, ast.Constant) and type(node.value.value) in (str, int, float)
    ]
    return stated[-1] if stated else None
