"""Small changes to a solution. One that still earns full marks shows a weak test, or another right answer."""

import ast
import copy
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from mercer_checks.cell_source import parse

_SWAPS: dict[type, type] = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.And: ast.Or, ast.Or: ast.And,
    ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
}  # fmt: skip
_REVERSED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_STEPS = (ast.Assign, ast.AugAssign, ast.Expr, ast.If, ast.For, ast.While)
_FORMULA = re.compile(r"[^\n]*[\^*/=<>≤√²][^\n]*")
_LABEL = 60


@dataclass(frozen=True)
class Mutant:
    change: str  # such as "x1 + x2 → x1 - x2"; unique within a solution, and the same on every Python
    code: str


def mutants(source: str, stub: str = "") -> list[Mutant]:
    """Each solution with one change: a sign, a constant, a comparison, a dropped term or step.

    Lines that are also in `stub` were given to the student, and stay as they are.
    """
    try:
        tree = parse(source)
    except SyntaxError:  # a mutant is written from its tree, which would lose a cell's magics
        return []
    lines, given = source.split("\n"), {line.strip() for line in stub.split("\n")}
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    found, seen, labels = [], {ast.unparse(tree)}, Counter[str]()
    for node in _in_order(tree):
        if isinstance(node, ast.expr | ast.stmt) and lines[node.lineno - 1].strip() not in given:
            for changed in _variants(node):
                # deepcopy's memo puts the changed node in the place of the old one.
                code = ast.unparse(ast.fix_missing_locations(copy.deepcopy(tree, {id(node): changed})))
                if code not in seen:
                    seen.add(code)
                    labels[label := _label(node, changed, parents[node])] += 1
                    found.append(Mutant(label if labels[label] == 1 else f"{label} #{labels[label]}", code))
    return found


def _in_order(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, ast.JoinedStr) and not _is_docstring(node):
        for child in ast.iter_child_nodes(node):
            yield from _in_order(child)


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _variants(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(left, op, right):
            if type(op) in _SWAPS:
                yield ast.BinOp(left, _SWAPS[type(op)](), right)
            yield left
            if isinstance(op, ast.Add | ast.Mult | ast.BitAnd | ast.BitOr):
                yield right
        case ast.BoolOp(op, values):
            yield ast.BoolOp(_SWAPS[type(op)](), values)
            yield from (rest[0] if len(rest) == 1 else ast.BoolOp(op, rest) for rest in _without_one(values))
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Compare(left, ops, right):
            for i, comparison in enumerate(ops):
                for table in (table for table in (_SWAPS, _REVERSED) if type(comparison) in table):
                    yield ast.Compare(left, [*ops[:i], table[type(comparison)](), *ops[i + 1 :]], right)
        case ast.List(items, ast.Load()) if len(items) > 1:
            yield from (ast.List(rest, ast.Load()) for rest in _without_one(items))
        case ast.Constant(bool() as value):
            yield ast.Constant(not value)
        case ast.Constant(int() | float() as value):
            yield ast.Constant(value + 1)
        case ast.Constant(str() as text) if _FORMULA.fullmatch(text):
            yield from map(ast.Constant, _text_variants(text))
        case _ if isinstance(node, _STEPS) and not _is_docstring(node):
            yield ast.Pass()


def _without_one(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    return (items[:i] + items[i + 1 :] for i in range(len(items)))


def _text_variants(text: str) -> Iterator[str]:
    swaps = {"+": "-", "-": "+", "−": "+", "<=": "<", "≤": "<", ">=": ">", "≥": ">"}
    for match in re.finditer(r"(?<![\w.])[0-9]+|[<>]=|[-+−≤≥]", text):
        yield text[: match.start()] + (swaps.get(match[0]) or str(int(match[0]) + 1)) + text[match.end() :]


def _label(node: ast.AST, changed: ast.AST, parent: ast.AST) -> str:
    if isinstance(changed, ast.Pass):
        return f"drop the step {_brief(node)}"
    if isinstance(node, ast.List) and isinstance(changed, ast.List):
        return f"drop the item {_brief(next(item for item in node.elts if item not in changed.elts))}"
    where = f" in {_brief(parent)}" if isinstance(node, ast.Constant) and not isinstance(node.value, str) else ""
    return f"{_brief(node)} → {_brief(changed)}{where}"


def _brief(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return text if len(text) <= _LABEL else f"{text[: _LABEL // 2]}…{text[-_LABEL // 2 :]}"
