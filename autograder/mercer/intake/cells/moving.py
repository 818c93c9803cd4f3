"""Whether code can go to a blank answer's place without changing what the student's other answers come to.

It may define that answer's name by chance, as every plot defines `ax`.
"""

import ast
import re
from collections.abc import Set

from mercer.intake.cells import text
from mercer.intake.cells.draft import Draft, Piece


def is_harmless(draft: Draft, code: str, origin: Piece, place: int, left: str = "") -> bool:
    """For `code` that stands in `origin`, where `left` stays behind."""
    settled, at = draft.in_order(), draft.pieces.index(origin)
    placed = (i for i, p in enumerate(draft.pieces) if p in settled and p.place is not None and p.place <= place)
    goal = max(placed, default=-1)
    passed = draft.pieces[goal + 1 : at] if goal < at else draft.pieces[at + 1 : goal + 1]
    if all(piece.place is None for piece in passed):
        return True
    passed = [piece for piece in passed if piece.place != place and _is_work(draft, piece)]
    modules, asked = _imported(draft), set(draft.cells[place].binds)
    reads, binds = text.reads(code) - modules, text.binds(code) - modules
    if goal < at:
        # It must not overwrite what the cells between use. And a name that they give a new value is about their data.
        above = (p for p in draft.pieces[: goal + 1] if p.place != place and _is_work(draft, p))
        awaited = asked.difference(*(text.binds(piece.source) for piece in above))
        renewed = asked & {name for p in passed if p.place is not None for name in text.binds(p.source)}
        needed = _needs(*(piece.source for piece in passed)) - awaited
        if binds & (needed | renewed) or (_changed_in_place(code) - modules) & needed:
            return False
    elif binds & _needs(left):  # it may be a helper of what it leaves
        return False
    later = [piece.source for piece in draft.pieces[at + 1 :] if _is_work(draft, piece)]
    tested = {name for other in range(len(draft.cells)) if other != place for name in draft.cells[other].binds}
    serves_others = binds & (_needs(left, *later) | tested)
    statements = (each for piece in passed for each in text.statements(piece.source) or [])
    return not (serves_others and any(writes(each, reads | binds) for each in statements))


def writes(statement: text.Statement, names: Set[str]) -> bool:
    """Whether it binds one of the names, or may change one in place."""
    if text.binds(statement.text) & names:
        return True
    acts = isinstance(statement.node, ast.For | ast.While | ast.If | ast.With) or not text.binds(statement.text)
    return acts and bool(text.reads(statement.text) & names)


def _is_work(draft: Draft, piece: Piece) -> bool:
    return piece.cell_type == "code" and (piece.place is None or draft.cells[piece.place].role != "test")


def _needs(*sources: str) -> set[str]:
    """The names that code reads before it has bound them."""
    needed: set[str] = set()
    for source in sources:
        bound: set[str] = set()
        for each in text.statements(source) or []:
            own = text.binds(each.text)
            needed |= text.reads(each.text) - bound - (set() if isinstance(each.node, ast.Assign) else own)
            bound |= own
    return needed


def _changed_in_place(code: str) -> set[str]:
    """As by `df["a"] = 1` and `df.dropna(inplace=True)`."""
    changed = set()
    for node in (node for each in text.statements(code) or [] for node in ast.walk(each.node)):
        is_stored = isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load)
        if is_stored or (isinstance(node, ast.Call) and any(each.arg == "inplace" for each in node.keywords)):
            changed.add(re.split(r"\W", ast.unparse(node))[0])
    return changed


def _imported(draft: Draft) -> set[str]:
    found = (each for piece in draft.pieces if _is_work(draft, piece) for each in text.statements(piece.source) or [])
    return {
        name for each in found if isinstance(each.node, ast.Import | ast.ImportFrom) for name in text.binds(each.text)
    }
