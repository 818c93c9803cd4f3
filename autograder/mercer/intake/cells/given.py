"""The cells that the instructor gave: each is put back as it was, and what the student added to it is kept."""

import ast

from mercer.intake.cells import text
from mercer.intake.cells.draft import FIXED, Draft, Piece, is_unchanged


def restore_given(draft: Draft) -> None:
    for place, cell in enumerate(draft.cells):
        if cell.role not in FIXED or not (pieces := draft.at(place)):
            continue
        kept = max(pieces, key=lambda p: 2 if is_unchanged(p.source, cell) else text.likeness(p.source, cell.released))
        if len(pieces) > 1:
            draft.note(f"kept one of the {len(pieces)} copies or parts of the {draft.label(place)}")
        if kept.grade_id != cell.grade_id:
            draft.note(f"restored the metadata of the {draft.label(place)}")
        if kept.cell_type != cell.cell_type:
            draft.note(f"changed the {draft.label(place)} back to {cell.cell_type}")
        for piece in pieces:
            before, after = "", ""
            if piece is not kept and piece.pristine and cell.role == "locked" and not is_unchanged(piece.source, cell):
                after = piece.source  # another assignment's cell of the same name, pasted to use its definitions
            elif not piece.pristine and not is_unchanged(piece.source, cell):
                before, after = _additions(draft, piece.source, place)
                extra = ", and kept what the student added to it" if (before + after).strip() else ""
                draft.note(f"restored the edited {draft.label(place)}{extra}")
            first, last = (Piece(part, cell.cell_type, attachments=piece.attachments) for part in (before, after))
            draft.replace(piece, *(p for p in (first, piece, last) if p is kept or (p is not piece and p.source)))
        kept.source, kept.cell_type, kept.grade_id = cell.released, cell.cell_type, cell.grade_id


def drop_foreign(draft: Draft) -> None:
    """Tests that the master does not have were removed from it, or pasted from another assignment."""
    for piece in [piece for piece in draft.pieces if piece.place is None and piece.grade_id]:
        name = str(piece.grade_id)[:80]
        if piece.role in ("test", "task"):
            found = [] if piece.pristine else text.statements(piece.source) or []
            kept = "\n".join(each.text for each in found if text.binds(each.text))
            draft.replace(piece, *([Piece(kept, "code")] if kept else []))
            if not piece.pristine:
                draft.note(f"dropped the test cell {name}, which is not in this assignment")
        elif piece.role != "free":
            draft.note(f"kept the cell {name}, which is not in this assignment, as the student's own")


def _additions(draft: Draft, source: str, place: int) -> tuple[str, str]:
    """What the student wrote above and below the given text. A change to the given text itself is not kept."""
    cell = draft.cells[place]
    is_code = cell.cell_type == "code"
    theirs, ours = text.statements(source), text.statements(cell.source)
    if not is_code or theirs is None or ours is None:
        return text.cut_out(source, cell.released) or ("", text.added_lines(source, cell.released))
    known = {each.key for each in (*ours, *(text.statements(cell.released) or ()))}
    gone = [each for each in ours if each.key not in {statement.key for statement in theirs}]
    protected = {name for each in gone for name in text.binds(each.text)}
    protected -= {name for each in draft.cells for name in each.binds}
    before: list[str] = []
    after: list[str] = []
    # Code that replaced a test goes above it, and code that replaced a setup cell below.
    side = before if cell.role == "test" or any(each.key in known for each in theirs) else after
    for each in theirs:
        bound = text.binds(each.text)
        edited = bound <= protected if bound else any(text.likeness(each.text, g.text) >= 0.6 for g in gone)
        if each.key in known or (edited and not isinstance(each.node, ast.Import | ast.ImportFrom)):
            side = after
        else:
            side.append(each.text)
    return "\n".join(before).strip("\n"), "\n".join(after).strip("\n")
