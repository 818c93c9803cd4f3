"""Comparing and cutting the text of cells."""

import ast
import difflib
import functools
import itertools
import re
from collections import Counter
from dataclasses import dataclass

from mercer.base.names import bound_names, read_names
from mercer.intake.limits import CELL_CHARACTERS
from mercer_checks.cell_source import parse_cell

_FENCED = re.compile(r"\s*```[\w ]*\n(.*?)\n?```\s*", re.DOTALL)
_INDENTED = re.compile(r"(?:[ \t]*+(?:#.*+)?\n)*+[ \t]++[^#\s]")
_BLOCK = re.compile(r"^```[\w ]*\n(.*?)\n```", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Statement:
    text: str  # with the comments above it
    key: str  # equal for statements that differ only in layout
    node: ast.stmt


def squeezed(text: str) -> str:
    """Equal for texts that differ in white space, or in characters that a change of encoding may have spoilt."""
    return "".join(text.encode("ascii", "ignore").decode().replace("?", "").split()) or "".join(text.split())


def likeness(one: str, other: str) -> float:
    """From 0 to 1: the share of words that two texts have in common."""
    first, second = (Counter(re.findall(r"\w+", text[:CELL_CHARACTERS])) for text in (one, other))
    return 2 * (first & second).total() / (first.total() + second.total() or 1)


def binds(source: str) -> frozenset[str]:
    return bound_names(source) if is_python(source) else frozenset()


def reads(source: str) -> frozenset[str]:
    return read_names(source) if is_python(source) else frozenset()


def only_updates(source: str) -> set[str]:
    """The names that it changes, as `total += 1` does, and never gives a first value."""
    nodes = list(ast.walk(tree)) if (tree := _parse(source)) else []
    updated = [node.target for node in nodes if isinstance(node, ast.AugAssign)]
    stored = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    return {node.id for node in stored if node in updated} - {node.id for node in stored if node not in updated}


@functools.lru_cache(maxsize=256)
def is_python(source: str) -> bool:
    return _parse(source) is not None


def unfenced(source: str) -> str:
    """Code that was shown as code in a markdown cell."""
    return match[1] if (match := _FENCED.fullmatch(source)) else source


def code_blocks(source: str) -> list[str]:
    """The Python among prose: each fenced block, and then each longest run of paragraphs that parses."""
    paragraphs = re.split(r"\n\s*\n(?=\S)", source[:CELL_CHARACTERS].strip("\n"))
    runs = ("\n\n".join(run) for parses, run in itertools.groupby(paragraphs, is_python) if parses)
    return [*filter(is_python, _BLOCK.findall(source[:CELL_CHARACTERS])), *runs]


def statements(source: str) -> list[Statement] | None:
    """The top-level statements, or None if this is not Python."""
    if (tree := _parse(source)) is None:
        return None
    lines, start = source.split("\n"), 0
    found = []
    for node, following in zip(tree.body, [*tree.body[1:], None], strict=False):
        end = node.end_lineno or node.lineno
        if following is None or following.lineno > end:  # statements that share a line stay together
            code = "\n".join(line.partition("#")[0] for line in lines[start:end])
            found.append(Statement("\n".join(lines[start:end]), squeezed(code).replace("'", '"'), node))
            start = end
    return found


def cut_out(source: str, block: str) -> tuple[str, str] | None:
    """What comes before and after `block`, if its lines stand together and unindented in `source`."""
    wanted = [line.rstrip() for line in block.split("\n") if line.strip()]
    if not wanted or wanted[0] not in source:
        return None
    lines = source.split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip()]
    texts = [lines[number].rstrip() for number in filled]
    for start, text in enumerate(texts):
        if text == wanted[0] and texts[start : start + len(wanted)] == wanted:
            before, after = lines[: filled[start]], lines[filled[start + len(wanted) - 1] + 1 :]
            return "\n".join(before).strip("\n"), "\n".join(after).strip("\n")
    return None


def added_lines(source: str, original: str) -> str:
    """The lines of `source` that are neither in `original` nor a small change to one of its lines."""
    known = {squeezed(line) for line in original.split("\n")}
    gone = known - {squeezed(line) for line in source.split("\n")}
    fresh = [line for line in source.split("\n") if not line.strip() or squeezed(line) not in known]
    if len(source) < CELL_CHARACTERS:
        fresh = [line for line in fresh if not difflib.get_close_matches(squeezed(line), gone, 1, 0.9)]
    return "\n".join(fresh).strip("\n")


def _parse(source: str) -> ast.Module | None:
    # IPython would run a cell that is indented as a whole, but it is more likely the lower part of a block.
    if len(source) > CELL_CHARACTERS or _INDENTED.match(source):
        return None
    try:
        return parse_cell(source)
    except SyntaxError:
        return None
