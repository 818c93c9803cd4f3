"""Rewrites a syntax tree so that it computes the same values and tells the hooks about each one.

`model.fit(X[:n] - mu)` becomes `hooks.call(site, model.fit)(hooks.operate(site, "sub", hooks.at(site, X)[:n], mu))`.
Operands are evaluated once and in Python's order. A site is the fields of a Place, as a constant.
"""

import ast
from typing import Any, TypeVar

from mercer_checks.checklist.runtime.state.watcher import HOOKS_NAME

ELSEWHERE = -1  # the cell of code that is not the audited file's own, such as a module beside it

Tree = TypeVar("Tree", bound=ast.AST)

_OPERATORS: dict[type, str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
    ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
    ast.USub: "neg", ast.Invert: "invert",
}  # fmt: skip
_UNTOUCHED = ("annotation", "returns", "pattern", "type_params")  # not evaluated as ordinary expressions


def rewrite(tree: Tree, cell: int, *, lines_above: int = 0, columns: bool = True, shows_last: bool = False) -> Tree:
    """Rewrite in place. With `shows_last`, a final expression counts as printed, as it is in a notebook."""
    rewriter = _Rewriter(cell, lines_above, columns)
    rewriter.visit(tree)
    if shows_last and isinstance(tree, ast.Module) and tree.body and isinstance(last := tree.body[-1], ast.Expr):
        last.value = rewriter.hook("shown", last, last.value)
    return ast.fix_missing_locations(tree)


def _constant(value: Any) -> ast.Constant:
    return ast.Constant(value)


def _names(target: ast.expr) -> Any:
    """The name that a target binds, or a tuple of them."""
    if isinstance(target, ast.Tuple | ast.List):
        return tuple(map(_names, target.elts))
    return target.id if isinstance(target, ast.Name) else target.attr if isinstance(target, ast.Attribute) else None


def _is_mangled(attribute: str) -> bool:
    return attribute.startswith("__")


class _Rewriter(ast.NodeTransformer):
    def __init__(self, cell: int, lines_above: int, columns: bool) -> None:
        self.cell, self.lines_above, self.columns = cell, lines_above, columns
        self.functions: list[str] = []

    def hook(self, name: str, node: ast.expr | ast.stmt, *args: ast.expr) -> ast.expr:
        site: tuple[int, ...] = (self.cell, getattr(node, "lineno", 1) + self.lines_above)
        if self.columns and (end := getattr(node, "end_lineno", None)):
            site += (node.col_offset, end + self.lines_above, node.end_col_offset or 0)
        function = ast.Attribute(ast.Name(HOOKS_NAME, ast.Load()), name, ast.Load())
        return ast.copy_location(ast.Call(function, [_constant(site), *args], []), node)

    def generic_visit(self, node: ast.AST) -> ast.AST:
        kept = {name: getattr(node, name) for name in _UNTOUCHED if getattr(node, name, None)}
        for name in kept:
            setattr(node, name, None)
        super().generic_visit(node)
        for name, value in kept.items():
            setattr(node, name, value)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.functions.append(node.name)
        self.generic_visit(node)
        self.functions.pop()
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        self.generic_visit(node)
        node.body = self.hook("named", node, node.body, _constant(None))
        return node

    def visit_Return(self, node: ast.Return) -> ast.AST:
        self.generic_visit(node)
        if node.value and self.functions:
            node.value = self.hook("named", node, node.value, _constant(self.functions[-1]))
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        function = node.func
        if isinstance(function, ast.Attribute):  # the call's hook gets the object from the bound method
            function.value = self.visit(function.value)
        else:
            function = self.visit(function)
        node.args = [self.visit(argument) for argument in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        if isinstance(function, ast.Attribute) and not _is_mangled(function.attr):
            node.func = self.hook("method", node, function.value, _constant(function.attr))
        else:
            node.func = self.hook("call", node, function)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load) or _is_mangled(node.attr):
            return node
        return self.hook("attribute", node, node.value, _constant(node.attr))

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Del):
            node.value = self.hook("at", node, node.value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return self._operate(node, node.op, node.left, node.right)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return self._operate(node, node.op, node.operand)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        return self._operate(node, node.ops[0], node.left, *node.comparators) if len(node.ops) == 1 else node

    def _operate(self, node: ast.expr, operator: ast.AST, *operands: ast.expr) -> ast.expr:
        if type(operator) not in _OPERATORS or all(isinstance(operand, ast.Constant) for operand in operands):
            return node
        return self.hook("operate", node, _constant(_OPERATORS[type(operator)]), *operands)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        target, value = node.target, self.visit(node.value)
        if type(node.op) not in _OPERATORS or (isinstance(target, ast.Attribute) and _is_mangled(target.attr)):
            node.value = value
            return node
        name = _constant("i" + _OPERATORS[type(node.op)])
        if isinstance(target, ast.Name):
            updated = self.hook("operate", node, name, ast.Name(target.id, ast.Load()), value)
            return ast.copy_location(ast.Assign([target], updated), node)
        if isinstance(target, ast.Attribute):
            slot = self.hook("attribute_slot", node, self.visit(target.value), _constant(target.attr))
        else:
            slots = self.hook("item_slots", node, self.visit(target.value))
            slot = ast.Subscript(slots, self.visit(target.slice), ast.Load())
        return ast.copy_location(ast.Expr(self.hook("update", node, name, slot, value)), node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.value, ast.Constant):
            for names in filter(None, map(_names, node.targets)):
                node.value = self.hook("named", node, node.value, _constant(names))
            if len(node.targets) == 1 and isinstance(node.targets[0], ast.Tuple | ast.List):
                node.value = self.hook("unpacked", node, node.value)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        self.generic_visit(node)
        if node.value:
            node.value = self.hook("named", node, node.value, _constant(_names(node.target)))
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        node.iter = self.hook("each", node.iter, node.iter)
        for target in getattr(node.target, "elts", [node.target]):
            if isinstance(target, ast.Name):
                told = self.hook("named", target, ast.Name(target.id, ast.Load()), _constant(target.id))
                node.body.insert(0, ast.copy_location(ast.Expr(told), target))
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        if not node.is_async:
            node.iter = self.hook("each", node.iter, node.iter)
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        parts = [self._field(part) if isinstance(part, ast.FormattedValue) else part for part in node.values]
        return self.hook("text", node, *parts)

    def _field(self, node: ast.FormattedValue) -> ast.expr:
        specification = self.visit(node.format_spec) if node.format_spec else _constant("")
        return self.hook("field", node, self.visit(node.value), _constant(node.conversion), specification)
