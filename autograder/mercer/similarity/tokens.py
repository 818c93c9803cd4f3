"""A cell as overlapping runs of tokens, which renaming and reformatting leave as they were."""

import ast
import builtins
import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from mercer.intake.limits import CELL_CHARACTERS
from mercer_checks.cell_source import parse_cell

Kind = Literal["code", "remarks", "text"]  # remarks are the words in code: its comments and strings
KINDS: tuple[Kind, ...] = ("code", "remarks", "text")
Span = tuple[int, int]  # of characters
Token = tuple[str, int, int]  # with its span

RUN: dict[Kind, int] = {"code": 6, "remarks": 4, "text": 4}  # tokens in a run
_LONGEST_LITERAL = 8  # a longer list of constants is data, most likely pasted from the question or from output
_FORMULA = r"\$\$[^$]+\$\$|\$[^$]+\$|\\\(.{1,500}?\\\)|\\\[.{1,500}?\\\]"
# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(rf"{_FORMULA}|https?://\S+|[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", re.DOTALL)
_NOT_PROSE = re.compile(r"```.*?```|<[a-zA-Z/][^<>\n]*>|!\[[^\[\]\n]*\]\([^()\n]*\)", re.DOTALL)
_COMMENT_OR_STRING = re.compile(r"#.*|(\"\"\"|''')(?s:.*?)\1|\"(?:\\.|[^\"\\\n])*\"?|'(?:\\.|[^'\\\n])*'?")
_BETWEEN_WORDS = re.compile(r"\s*[.,:;'’-]?\s*")
_LIKE_CODE = re.compile(r"[=\[]|\w\(|^#+\s*(import|from \S+ import|return)\b")
_MIRRORED = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_UNTOLD = (
    ast.Import, ast.ImportFrom, ast.Pass, ast.expr_context, ast.boolop, ast.operator, ast.unaryop, ast.cmpop,
)  # fmt: skip


@dataclass(frozen=True)
class Reader:
    """Reads the cells of one assignment."""

    given_names: frozenset[str]  # that the course defines, so a copier cannot change them

    def runs(self, source: str, is_code: bool, kind: Kind) -> tuple[int, ...]:
        return _runs(self, source, is_code, kind)

    def spans(self, source: str, is_code: bool, kind: Kind, wanted: set[int]) -> list[Span]:
        """Where the wanted runs are, merged and in order."""
        tokens = self.tokens(source, is_code, kind)
        starts = [i for i, run in enumerate(_hashes(tokens, kind)) if run in wanted]
        covered = {start + step for start in starts for step in range(RUN[kind])}
        inside, sizes = Counter(tokens[i][1:] for i in covered), Counter(token[1:] for token in tokens)
        # Code is shown by whole lines, but not one that a run only brushes.
        spans = {span for span in inside if span[1] and 2 * inside[span] > sizes[span]} or set(inside)
        merged: list[Span] = []
        for start, end in sorted(span for span in spans if span[0] < span[1]):
            if merged and _BETWEEN_WORDS.fullmatch(source[merged[-1][1] : start]):
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    def tokens(self, source: str, is_code: bool, kind: Kind) -> list[Token]:
        if len(source) > CELL_CHARACTERS or is_code == (kind == "text"):
            return []
        if kind == "code":
            return _code(source, self.given_names)
        return list(_words(source, _remarks(source) if is_code else _prose(source)))


@functools.lru_cache(maxsize=4096)
def _runs(reader: Reader, source: str, is_code: bool, kind: Kind) -> tuple[int, ...]:
    return _hashes(reader.tokens(source, is_code, kind), kind)


def _hashes(tokens: Sequence[Token], kind: Kind) -> tuple[int, ...]:
    texts = [token[0] for token in tokens]
    return tuple(map(hash, zip(*(texts[i:] for i in range(RUN[kind])), strict=False)))


def _prose(source: str) -> Iterator[Span]:
    edges = [0, *(edge for match in _NOT_PROSE.finditer(source) for edge in match.span()), len(source)]
    return zip(edges[::2], edges[1::2], strict=True)


def _remarks(source: str) -> Iterator[Span]:
    """Comments and strings. Not code that was commented out: the natural answer would look like rare prose."""
    return (each.span() for each in _COMMENT_OR_STRING.finditer(source) if not _LIKE_CODE.search(each[0]))


def _words(source: str, parts: Iterator[Span]) -> Iterator[Token]:
    """A formula is one word, and numbers are none: everyone who is right has the same."""
    for start, end in parts:
        for word in _WORD.finditer(source, start, end):
            if not word[0].isdigit():
                yield "".join(word[0].casefold().split()), *word.span()


def _code(source: str, given_names: frozenset[str]) -> list[Token]:
    """The syntax tree's nodes. Each has the span of its line."""
    try:
        tree = parse_cell(source, mend=_skip_line)
        own = {
            node.arg if isinstance(node, ast.arg) else node.id
            for node in ast.walk(tree)
            if isinstance(node, ast.arg) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        }
        nodes = _flatten(tree, 0, (given_names | vars(builtins).keys()) - own)[1:]
    except (SyntaxError, RecursionError):
        return []
    lines = source.split("\n")
    ends = list(itertools.accumulate(len(line) + 1 for line in lines))
    spans = [(0, 0), *((end - 1 - len(line.lstrip()), end - 1) for line, end in zip(lines, ends, strict=True))]
    edge = [("", 0, 0)] * 2 if nodes else []  # so that the shortest answer makes a run
    return [*edge, *((label, *spans[min(line, len(lines))]) for label, line in nodes), *edge]


def _skip_line(lines: list[str], error: SyntaxError) -> bool:
    """One slip must not hide the rest of a cell."""
    number = (error.lineno or 1) - 1
    line, below = lines[number], next((each for each in lines[number + 1 :] if each.strip()), "")
    indent = len(line) - len(line.lstrip())
    opens_block = len(below) - len(below.lstrip()) > indent
    mended = "" if isinstance(error, IndentationError) else line[:indent] + ("if 0:" if opens_block else "pass")
    lines[number] = mended
    return mended != line


def _flatten(node: ast.AST, line: int, kept: frozenset[str]) -> list[tuple[str, int]]:
    """Labels and lines, parents first. Forms that mean the same, such as a + b and b + a, come out the same."""
    line = getattr(node, "lineno", line)

    def parts(nodes: Sequence[ast.AST], *, any_order: bool = False) -> list[tuple[str, int]]:
        found = [_flatten(each, line, kept) for each in nodes if not isinstance(each, _UNTOLD)]
        if any_order:
            found.sort(key=lambda part: [label for label, _ in part])
        return list(itertools.chain.from_iterable(found))

    match node:
        case ast.Name(name):
            return [(name if name in kept else "name", line)]
        case ast.Constant(value):
            is_sentence = isinstance(value, str) and (" " in value or len(value) > 20)
            return [("string" if is_sentence else _spelling(value), line)]
        case ast.Attribute(ast.Name(), attribute):  # a module can be imported under any name
            return [(f".{attribute}", line)]
        case ast.Attribute(value, attribute):
            return [(f".{attribute}", line), *parts([value])]
        case ast.Expr(ast.Constant()) | ast.Raise(ast.Name("NotImplementedError")):
            return []
        case ast.Raise(ast.Call(ast.Name("NotImplementedError"))):
            return []
        case ast.Expr(value):
            return parts([value])
        case ast.arg():
            return [("name", line)]
        case ast.FunctionDef(_, arguments, body):
            return [("def", line), *parts([arguments, *body])]
        case ast.AnnAssign(target, _, ast.expr() as value):
            return [("Assign", line), *parts([target, value])]
        case ast.AugAssign(target, operator, value):
            return [("Assign", line), *parts([target, ast.BinOp(target, operator, value)])]
        case ast.BinOp(_, ast.Add() | ast.Mult() as operator):
            return [(type(operator).__name__, line), *parts(_terms(node, type(operator)), any_order=True)]
        case ast.BinOp(op=sign) | ast.BoolOp(op=sign) | ast.UnaryOp(op=sign):
            return [(type(sign).__name__, line), *parts(list(ast.iter_child_nodes(node)))]
        case ast.Compare(left, [comparison], [right]):
            kind = type(comparison)
            sides = parts([right, left] if kind in _MIRRORED else [left, right], any_order=kind in (ast.Eq, ast.NotEq))
            return [(_MIRRORED.get(kind, kind).__name__, line), *sides]
        case ast.Call(function, positional, keywords):
            return [("Call", line), *parts([function, *positional]), *parts(keywords, any_order=True)]
        case ast.keyword(name, value):
            return [(f"{name}=", line), *parts([value])]
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(values=items) if _is_data(items):
            return [("data", line)]
        case ast.List(items) | ast.Tuple(items):
            return [("List", line), *parts(items)]
    return [(type(node).__name__, line), *parts(list(ast.iter_child_nodes(node)))]


def _spelling(value: object) -> str:
    """2.0 is 2. In hexadecimal, since Python refuses to write a vast integer in decimal."""
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return hex(value) if type(value) is int else repr(value)


def _terms(node: ast.AST, operator: type) -> list[ast.AST]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, operator):
        return [*_terms(node.left, operator), *_terms(node.right, operator)]
    return [node]


def _is_data(items: Sequence[ast.expr]) -> bool:
    nodes = [node for item in items[: _LONGEST_LITERAL + 1] for node in ast.walk(item)]
    has_names = any(isinstance(node, ast.Name) for node in nodes)
    return not has_names and sum(isinstance(node, ast.Constant) for node in nodes) > _LONGEST_LITERAL
