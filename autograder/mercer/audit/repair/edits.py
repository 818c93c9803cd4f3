"""Changes to a program, made by LibCST so that comments and layout stay as they are."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import libcst as cst
from libcst import matchers
from libcst.metadata import MetadataWrapper, PositionProvider

from mercer.audit.repair.program import Program, Unsure
from mercer_checks.checklist.events import Cell
from mercer_checks.checklist.excerpt import characters

KEPT = "__kept__"  # stands in new code for the part of the old that stays
_MAGIC = re.compile(r"^([ \t]*)([%!].*|[\w, ]+=\s*[%!].*)$", re.MULTILINE)

_Span = tuple[int, int, int, int]


@dataclass(frozen=True)
class Edit:
    """An expression is replaced or has an item put before it; a statement is removed or has lines put next to it."""

    how: Literal["replace", "prepend", "remove", "above", "below"]
    node: ast.AST
    code: str = ""
    kept: ast.expr | None = None  # the node itself, or one inside it


def imported(program: Program, path: str, at: ast.AST) -> tuple[str, list[Edit]]:
    """The name by which code at this node can use a library's function, and the import that it needs, if any."""
    module, _, name = path.rpartition(".")
    found = program.path_of_name(name, at)
    is_it = found.partition(".")[0] in (path.partition(".")[0], "imblearn") and found.endswith(f".{name}")
    if is_it and any(program.start(each) < program.start(at) for each in program.bindings(name, at)):
        return name, []
    if program.bindings(name, at) and found != path:
        raise program.unsure(at, f"the name {name} is taken")
    own = [each for each in program.statements if program.cell[each] == program.cell[at]]
    imports = [each for each in own if isinstance(each, ast.Import | ast.ImportFrom)]
    line = f"from {module} import {name}"
    if earlier := [each for each in imports if program.end(each) < program.start(at)]:
        return name, [Edit("below", earlier[-1], line)]
    return name, [Edit("above", next(each for each in own if program.end(each) >= program.end(at)), line)]


def applied(program: Program, edits: Sequence[Edit]) -> list[Cell]:
    by_cell: dict[int, list[Edit]] = {}
    imports = [edit for edit in edits if edit.code.startswith("from ")]
    first = {edit.code: edit for edit in sorted(imports, key=lambda edit: program.start(edit.node), reverse=True)}
    for edit in dict.fromkeys(first.get(edit.code, edit) for edit in edits):  # each import once, where first needed
        by_cell.setdefault(program.cell[edit.node], []).append(edit)
    return [(n, _edited(source, by_cell[n]) if n in by_cell else source) for n, source in program.sources.items()]


def _edited(source: str, edits: list[Edit]) -> str:
    magics: dict[str, str] = {}

    def hide(magic: re.Match[str]) -> str:
        name = f"__magic_{len(magics)}__"
        magics[name] = magic[2]
        return magic[1] + name

    module = _parsed(source) or _parsed(_MAGIC.sub(hide, source))
    if module is None:
        raise Unsure("the code that would change is not plain Python")
    editor = _Editor(source.split("\n"), edits)
    result = MetadataWrapper(module, unsafe_skip_copy=True).visit(editor)
    if len(editor.done) < len(edits):
        raise Unsure("the code that would change is under a magic, or shares its line with other statements")
    if _comments(result) != _comments(module):
        raise Unsure("a comment inside the code that would change would be lost")
    return re.sub(r"__magic_\d+__", lambda name: magics.get(name[0], name[0]), result.code)


def _parsed(source: str) -> cst.Module | None:
    try:
        module = cst.parse_module(source)
    except cst.ParserSyntaxError:
        return None
    return module if module.code == source else None


def _comments(module: cst.Module) -> Counter[str]:
    return Counter(getattr(comment, "value", "") for comment in matchers.findall(module, matchers.Comment()))


class _Editor(cst.CSTTransformer):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, lines: list[str], edits: list[Edit]) -> None:
        self.done: set[Edit] = set()
        self._lines = lines
        self._edits: dict[_Span, list[Edit]] = {}
        self._updated: dict[_Span, cst.BaseExpression] = {}
        for edit in edits:
            self._edits.setdefault(self._span(edit.node), []).append(edit)

    def _span(self, node: Any) -> _Span:
        first, last = node.lineno, node.end_lineno
        start, end = self._lines[first - 1], self._lines[last - 1]
        return first, characters(start, node.col_offset), last, characters(end, node.end_col_offset)

    def _place(self, node: cst.CSTNode) -> _Span:
        at = self.get_metadata(PositionProvider, node)
        extra = 1 if isinstance(node, cst.Tuple) and node.lpar else 0  # `ast` counts a tuple's brackets as its own
        return at.start.line, at.start.column - extra, at.end.line, at.end.column + extra

    def _due(self, node: cst.CSTNode, *kinds: str) -> list[Edit]:
        edits = [edit for edit in self._edits.get(self._place(node), ()) if edit.how in kinds]
        self.done.update(edits)
        return edits

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        if isinstance(original_node, cst.Module | cst.IndentedBlock):
            return self._block(original_node, updated_node)
        if isinstance(original_node, cst.Call | cst.List):
            updated_node = self._items(original_node, updated_node)
        if isinstance(original_node, cst.BaseExpression):
            self._updated[self._place(original_node)] = updated_node
            for edit in self._due(original_node, "replace"):
                updated_node = self._updated[self._place(original_node)] = self._replacement(edit)
        return updated_node

    def _replacement(self, edit: Edit) -> Any:
        new = cst.parse_expression(edit.code)
        if edit.kept is None:
            return new
        kept = self._updated.get(self._span(edit.kept))
        if kept is None:
            raise Unsure("the code that would change could not be found")
        is_atom = isinstance(kept, cst.Name | cst.Attribute | cst.Subscript | cst.Call | cst.List) or kept.lpar
        if edit.code == KEPT:
            return kept if is_atom else kept.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
        return new.deep_replace(matchers.findall(new, matchers.Name(KEPT))[0], kept)

    def _items(self, original: Any, updated: Any) -> Any:
        is_call = isinstance(original, cst.Call)
        field, items = "args" if is_call else "elements", []
        space = updated.whitespace_before_args if is_call else updated.lbracket.whitespace_after
        for old, new in zip(getattr(original, field), getattr(updated, field), strict=True):
            for edit in self._due(old.value, "prepend"):
                after: Any = cst.SimpleWhitespace(" ")
                if isinstance(space, cst.ParenthesizedWhitespace):  # each item has a line of its own
                    after = cst.ParenthesizedWhitespace(indent=space.indent, last_line=space.last_line)
                items.append(type(new)(cst.parse_expression(edit.code), comma=cst.Comma(whitespace_after=after)))
            items.append(new)
            space = getattr(new.comma, "whitespace_after", None)
        return updated.with_changes(**{field: items})

    def _block(self, original: Any, updated: Any) -> Any:
        body: list[Any] = []
        carried: list[cst.EmptyLine] = []  # the comments of removed statements
        for old, new in zip(original.body, updated.body, strict=True):
            alone = old.body[0] if isinstance(old, cst.SimpleStatementLine) and len(old.body) == 1 else old
            edits = self._due(alone, "remove", "above", "below")
            above, below = ([e.code for e in edits if e.how == how] for how in ("above", "below"))
            lines: list[Any] = [*map(cst.parse_statement, above), new, *map(cst.parse_statement, below)]
            leading = [*carried, *new.leading_lines[_repeats_blank(carried, new.leading_lines) :]]
            lines[len(above)], carried = new.with_changes(leading_lines=leading), []
            if any(edit.how == "remove" for edit in edits):
                comment = lines.pop(len(above)).trailing_whitespace.comment
                carried = [*leading, *([cst.EmptyLine(comment=comment)] if comment else [])]
            body += lines
        return updated.with_changes(body=body, footer=[*carried, *updated.footer])


def _repeats_blank(before: Sequence[cst.EmptyLine], after: Sequence[cst.EmptyLine]) -> bool:
    return bool(before and after) and not before[-1].comment and not after[0].comment
