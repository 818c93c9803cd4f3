"""Which global names a cell binds, reads and imports, found without running it."""

import ast
import functools
import re
import symtable
import threading
import warnings
from collections.abc import Iterable, Iterator

_MAGIC = re.compile(r"^(\s*)(?:%{1,2}time(?: +|$)|(?=[%!]).*)", re.MULTILINE)
# Before 3.11.8, two threads in Python's parser at once can raise SystemError. The warning filters are shared too.
_parsing = threading.RLock()


def parse(source: str) -> ast.Module:
    """`ast.parse`, silent and safe in any thread."""
    with _parsing, warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


@functools.lru_cache(maxsize=1024)
def as_python(source: str) -> str:
    """The cell without its magics and shell lines, on the same line numbers. What `%time` would time stays."""
    try:
        parse(source)
    except SyntaxError:
        return _MAGIC.sub(
            lambda line: line[1] + ("" if line[0].lstrip().lstrip("%")[:5] == "time " else "pass"), source
        )
    return source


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


def imported_modules(sources: Iterable[str]) -> set[str]:
    """The top-level names that these cells import."""
    names = set()
    for source in sources:
        try:
            tree = parse(as_python(source))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.add(node.module)
    return {name.partition(".")[0] for name in names}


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
        text = ast.unparse(_AsGenerators().visit(parse(as_python(source))))
        with _parsing, warnings.catch_warnings(action="ignore"):
            pending = [symtable.symtable(text, "<cell>", "exec")]
    except (SyntaxError, ValueError, RecursionError):
        return
    while pending:
        yield (table := pending.pop())
        pending += table.get_children()


def has_code(source: str) -> bool:
    return any(line.strip() and not line.lstrip().startswith("#") for line in source.splitlines())
