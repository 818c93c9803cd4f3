"""Code that was split in two, and whose halves would not run as they were meant."""

import itertools
import re

from mercer.base.names import has_code
from mercer.intake.cells import text
from mercer.intake.cells.draft import ANSWERS, Draft, Piece

_UNINDENTED = re.compile(r"\n(?=\S)")


def rejoin(draft: Draft) -> None:
    joined: list[Piece] = []
    for piece in draft.pieces:
        if joined and _continues(draft, joined[-1], piece):
            first = joined[-1]
            first.source += f"\n{piece.source}"
            if first.place is None:
                first.place, first.grade_id, first.id = piece.place, piece.grade_id, piece.id
            first.pristine, first.cell_type = False, "code"
            what = "a split cell" if first.place is None else f"the split {draft.label(first.place)}"
            draft.note(f"joined the parts of {what}")
        else:
            joined.append(piece)
    draft.pieces = joined


def _continues(draft: Draft, first: Piece, second: Piece) -> bool:
    places = {piece.place for piece in (first, second) if piece.place is not None}
    kinds = {draft.cells[place].cell_type for place in places} or {first.cell_type, second.cell_type}
    if not places and second.source[:1] == " " and text.binds(f"{first.source}\n{second.source}"):
        kinds = {"code"}  # a block of code, though one half or both were made into text
    if len(places) > 1 or kinds != {"code"} or not has_code(first.source) or not has_code(second.source):
        return False
    if text.is_python(first.source) and text.is_python(second.source):
        return _builds_on(draft, first, second)
    # With one label on both, a third part may yet complete the statement.
    dangling = bool(places) and first.place == second.place and second.source.lstrip("\n")[0] in " \t)]}"
    return (dangling and len(first.source) < 5000) or text.is_python(f"{first.source}\n{second.source}")


def _builds_on(draft: Draft, first: Piece, second: Piece) -> bool:
    """Whether two cells are the halves of one answer, and not two attempts at it."""
    # A half with no label runs where it is, unless both were made into text.
    is_half = second.place == first.place or (second.place is None and first.cell_type == second.cell_type != "code")
    if first.place is None or not is_half or draft.cells[first.place].role not in ANSWERS:
        return False
    begun, updated = text.binds(first.source), text.only_updates(second.source)
    uses, starts = text.reads(second.source) | updated, text.binds(second.source) - updated
    return bool(begun & uses) and not begun & starts and not first.pristine


def return_tails(draft: Draft) -> None:
    """The indented end of one answer, merged into the top of the next, goes back to its block."""
    for first, second in itertools.pairwise(draft.pieces):
        if first.place is None or not draft.is_code_answer(first.place) or not _is_tail(second):
            continue
        tail, *rest = _UNINDENTED.split(second.source, maxsplit=1)
        if rest and text.is_python(whole := f"{first.source}\n{tail}".rstrip()):
            first.source, first.pristine, second.source = whole, False, rest[0]
            draft.note(f"joined the parts of the split {draft.label(first.place)}")


def _is_tail(piece: Piece) -> bool:
    return piece.source[:1] in (" ", "\t") and not text.is_python(piece.source)
