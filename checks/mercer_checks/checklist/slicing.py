"""The part of a notebook that one function depends on, so that no other exercise can cost it marks."""

import ast
import re
import symtable
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mercer_checks.cell_source import lines_of, parse_cell, symbols
from mercer_checks.checklist.events import Cell


@dataclass(frozen=True)
class _Statement:
    cell: int  # its index among the cells
    lines: range
    binds: frozenset[str]
    changes: frozenset[str]  # as `grid["C"] = ...` and `steps.append(...)` do
    reads: frozenset[str]


def needed_by(name: str, cells: Sequence[Cell]) -> tuple[list[Cell], set[str]]:
    """The cells with all else blanked, line for line, and the names that they read but do not bind."""
    statements = [each for index, (_, source) in enumerate(cells) for each in _statements(index, source)]
    modules = {name for _, source in cells for name in re.findall(r"^import (?:\S+ as )?(\w+)", source, re.M)}
    needed, kept = {name}, set[_Statement]()
    while more := [s for s in statements if s not in kept and (s.binds | (s.changes - modules)) & needed]:
        kept.update(more)
        needed.update(*(statement.reads for statement in more))
    sliced = []
    for index, (number, source) in enumerate(cells):
        if lines := {line for statement in kept if statement.cell == index for line in statement.lines}:
            sliced.append((number, "\n".join(t if n in lines else "" for n, t in enumerate(lines_of(source), 1))))
    return sliced, needed.difference(*(statement.binds for statement in kept))


def _statements(cell: int, source: str) -> list[_Statement]:
    try:
        return [_statement(cell, node) for node in parse_cell(source).body]
    except (SyntaxError, RecursionError):  # a cell that cannot be read defined nothing
        return []


def _statement(cell: int, node: ast.stmt) -> _Statement:
    table = symbols(node)
    binds = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned() or symbol.is_imported()}
    reads = set(_global_reads(table))
    changes = set()
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        for inner in ast.walk(node):
            is_stored = isinstance(getattr(inner, "ctx", None), ast.Store | ast.Del)
            if isinstance(inner, ast.Expr) and isinstance(inner.value, ast.Call):
                changes |= _owner(inner.value.func)
            elif is_stored and isinstance(inner, ast.expr):
                changes |= _owner(inner)
    first = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])
    lines = range(first, (node.end_lineno or first) + 1)
    return _Statement(cell, lines, frozenset(binds), frozenset(changes), frozenset(reads))


def _owner(node: ast.expr) -> set[str]:
    """`grid`, for `grid["C"].append`; nothing for a bare name."""
    if not isinstance(node, ast.Attribute | ast.Subscript):
        return set()
    return {node.value.id} if isinstance(node.value, ast.Name) else _owner(node.value)


def _global_reads(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (symbol.get_name() for symbol in table.get_symbols() if symbol.is_referenced() and symbol.is_global())
    for child in table.get_children():
        yield from _global_reads(child)
