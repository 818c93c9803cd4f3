"""Which of a notebook's statements lead to a variable's value."""

import ast
import copy
import symtable
from collections.abc import Callable, Iterator, Sequence

from mercer_checks.cell_source import symbols

_IN_PLACE = ("append", "extend", "insert", "update", "add", "sort", "reverse", "fill", "fit")
_WHOLE_TABLE = ("values", "T", "loc", "iloc", "at", "iat")


def leading_to(name: str, statements: Sequence[ast.stmt], is_given: Callable[[ast.stmt], bool]) -> list[ast.stmt]:
    """From the last back, so that an attempt which has been replaced does not count. Nothing leads to what is given."""
    statements = [part for statement in statements for part in _apart(statement)]
    binds, changes = [_bound(each) for each in statements], [set(_changed(each)) for each in statements]
    kept: list[ast.stmt] = []
    # A name, the statement that reads it, and the only columns of it that are read
    waiting: list[tuple[str, int, frozenset[str] | None]] = [(name, len(statements), None)]
    seen = set(waiting)
    while waiting:
        sought, reader, columns = waiting.pop()
        for at in reversed(range(reader)):
            if sought not in binds[at] | changes[at] or _sets_another_column(statements[at], columns):
                continue
            kept.append(statement := _pruned(statements[at], sought))
            own = binds[at] - {sought} if hasattr(statement, "body") else set()  # a loop's counter or temporaries
            reads = set() if is_given(statement) else set(_reads(symbols(statement))) - own
            # A function reads its names when it is called, and they may have been defined below it.
            waits = isinstance(statement, ast.FunctionDef | ast.ClassDef) or isinstance(
                getattr(statement, "value", None), ast.Lambda
            )
            new = {(each, reader if waits else at, _columns(statement, each)) for each in reads} - seen
            waiting += sorted(new, key=lambda each: each[:2])
            seen |= new
            if sought not in changes[at]:
                break
    return kept


def root_of(node: ast.expr) -> str:
    return root_of(node.value) if isinstance(node, ast.Attribute | ast.Subscript) else getattr(node, "id", "")


def _apart(statement: ast.stmt) -> list[ast.stmt]:
    """`a, b = 1, 2` is two statements, unless its sides share a name."""
    match statement:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)) if len(targets) == len(values):
            if not _loaded(statement.value) & set(map(root_of, targets)) and all(map(root_of, targets)):
                pairs = zip(targets, values, strict=True)
                return [ast.copy_location(ast.Assign([target], value), statement) for target, value in pairs]
    return [statement]


def _loaded(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def _pruned(statement: ast.stmt, sought: str) -> ast.stmt:
    """A loop or a function, without the lines that only print or check, and those that only serve them."""
    if not hasattr(statement, "body"):
        return statement
    statement = copy.deepcopy(statement)
    while True:
        declared = (each for node in ast.walk(statement) if isinstance(node, ast.Global) for each in node.names)
        read = {sought, *declared, *_loaded(statement)}
        owners = (node for node in ast.walk(statement) if not isinstance(node, ast.ClassDef))
        blocks = [getattr(node, part, None) for node in owners for part in ("body", "orelse")]
        idle = [
            (block, n)
            for block in blocks
            if isinstance(block, list)
            for n, line in enumerate(block)
            if _is_idle(line, read)
        ]
        if not idle:
            return statement
        for block, n in idle:
            block[n] = ast.Pass()


def _is_idle(statement: ast.stmt, read: set[str]) -> bool:
    match statement:
        case ast.Assert() | ast.Expr(ast.Call(ast.Name("print" | "display"))):
            return True
        case ast.Assign(targets=[ast.Name(id=name)]):
            return name not in read
    return False


def _bound(statement: ast.stmt) -> set[str]:
    return {each.get_name() for each in symbols(statement).get_symbols() if each.is_assigned() or each.is_imported()}


def _reads(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (each.get_name() for each in table.get_symbols() if each.is_referenced() and each.is_global())
    yield from (name for child in table.get_children() for name in _reads(child))


def _changed(statement: ast.stmt) -> Iterator[str]:
    for node in () if isinstance(statement, ast.FunctionDef | ast.ClassDef) else ast.walk(statement):
        match node:
            case ast.AugAssign(target=target) | ast.Subscript(value=target, ctx=ast.Store()):
                yield root_of(target)
            case ast.Attribute(value=target, ctx=ast.Store()):
                yield root_of(target)
            case ast.Call(func=ast.Attribute(value=target, attr=method), keywords=keywords):
                if method in _IN_PLACE or any(each.arg == "inplace" for each in keywords):
                    yield root_of(target)


def _columns(statement: ast.stmt, name: str) -> frozenset[str] | None:
    """The columns that it reads of a table, as `table.age` or `table["age"]`. None if it may read any."""
    nodes = list(ast.walk(statement))
    called, found = {node.func for node in nodes if isinstance(node, ast.Call)}, []
    for node in nodes:
        match node:
            case ast.Subscript(ast.Name(id=table), ast.Constant(str(column))) if table == name:
                found.append(column)
            case ast.Attribute(ast.Name(id=table), column) if table == name:
                found += [column] * (node not in called and column not in _WHOLE_TABLE)
    uses = sum(isinstance(node, ast.Name) and node.id == name for node in nodes)
    return frozenset(found) if len(found) == uses else None


def _sets_another_column(statement: ast.stmt, columns: frozenset[str] | None) -> bool:
    match statement:
        case ast.Assign(targets=[ast.Subscript(ast.Name(), ast.Constant(str(column)))]):
            return columns is not None and column not in columns
    return False
