"""Which global names a cell binds, reads and imports, found without running it."""

import ast
import functools
import symtable
from collections.abc import Iterable, Iterator

from mercer_checks.cell_source import parse_cell, symbols


@functools.lru_cache(maxsize=1024)
def bound_names(source: str, *, imports: bool = True) -> frozenset[str]:
    return frozenset(
        symbol.get_name()
        for table in _tables(source)
        for symbol in table.get_symbols()
        if symbol.is_assigned() or (imports and symbol.is_imported())
        if symbol.is_declared_global() or _is_module(table)
    )


@functools.lru_cache(maxsize=1024)
def read_names(source: str) -> frozenset[str]:
    return frozenset(
        symbol.get_name()
        for table in _tables(source)
        for symbol in table.get_symbols()
        if symbol.is_referenced() and (symbol.is_global() or _is_module(table))
    )


def imported_modules(sources: Iterable[str], *, whole: bool = False) -> set[str]:
    """The packages that these cells import; or the modules, by their `whole` names."""
    names = set()
    for source in sources:
        try:
            tree = parse_cell(source)
        except SyntaxError:
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.add(node.module)
    return names if whole else {name.partition(".")[0] for name in names}


def _is_module(table: symtable.SymbolTable) -> bool:
    return table.get_type() == "module"


class _AsGenerators(ast.NodeTransformer):
    """Python 3.12 inlines comprehensions, which would list their variables as globals. Generators keep a scope."""

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp) -> ast.AST:
        return self.generic_visit(ast.GeneratorExp(node.elt, node.generators))

    visit_SetComp = visit_ListComp

    def visit_DictComp(self, node: ast.DictComp) -> ast.AST:
        return self.generic_visit(ast.GeneratorExp(ast.Tuple([node.key, node.value], ast.Load()), node.generators))


def _tables(source: str) -> Iterator[symtable.SymbolTable]:
    try:
        pending = [symbols(_AsGenerators().visit(parse_cell(source)))]
    except (SyntaxError, ValueError, RecursionError):
        return
    while pending:
        yield (table := pending.pop())
        pending += table.get_children()


def has_code(source: str) -> bool:
    return any(line.strip() and not line.lstrip().startswith("#") for line in source.splitlines())
