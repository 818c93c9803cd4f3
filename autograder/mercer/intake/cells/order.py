"""The order of a rebuilt notebook: the master's, with the student's own cells where the student had them."""

from mercer.intake.cells import text
from mercer.intake.cells.draft import ANSWERS, Draft, Piece


def arrange(draft: Draft) -> list[Piece]:
    settled = draft.in_order()
    for piece in draft.pieces:  # given prose is the student's to move
        if piece.place is not None and piece not in settled:
            if draft.cells[piece.place].role == "free" and piece.cell_type != "code":
                piece.place = None
            else:
                draft.note(f"moved the {draft.label(piece.place)} back to its place")
    keys = _keys(draft, settled)
    moved = any(piece.place is not None and piece not in settled for piece in draft.pieces)
    for place in draft.missing():
        cell = draft.cells[place]
        if cell.role != "free" or (cell.cell_type == "code" and _is_needed(draft, place)):
            # Not "restored": the instructor may have added it after the student took their copy.
            draft.note(f"added the {draft.label(place)}, which was not in the notebook")
            keys[Piece(cell.released, cell.cell_type, place, id=cell.id)] = _slot(draft, place, settled)
    ordered = sorted(keys, key=lambda piece: keys[piece])
    return _hoist(draft, ordered) if moved else ordered


def _keys(draft: Draft, settled: set[Piece]) -> dict[Piece, tuple[float, ...]]:
    """Sort keys: (the settled cell above, 0 for it or 1 to 3 for early, own and late cells below it, ...)."""
    slots = {
        piece.place: (piece.place, 0, piece.place) if piece in settled else _slot(draft, piece.place, settled)[:3]
        for piece in draft.pieces
        if piece.place is not None
    }
    keys: dict[Piece, tuple[float, ...]] = {}
    above, previous = -1, None
    for index, piece in enumerate(draft.pieces):
        if piece.place is not None:
            keys[piece], previous = (*slots[piece.place], 0), piece
            above = piece.place if piece in settled else above
        elif piece.follows in slots and not _already_above(draft, piece, settled):
            keys[piece] = (*slots[piece.follows], index - len(draft.pieces))
        elif previous and previous.place is not None and previous not in settled and _amends(draft, piece, previous):
            keys[piece] = (*slots[previous.place], index)
        else:
            keys[piece] = (above, 2, index)
    return keys


def _already_above(draft: Draft, piece: Piece, settled: set[Piece]) -> bool:
    following = next((p for p in draft.pieces[draft.pieces.index(piece) :] if p.place is not None), None)
    return following in settled and following is not None and following.place == piece.follows


def _amends(draft: Draft, piece: Piece, answer: Piece) -> bool:
    """Whether an own cell under a moved answer goes with it."""
    assert answer.place is not None
    names = set(draft.cells[answer.place].binds) | text.reads(answer.source)
    following = next((p.place for p in draft.pieces[draft.pieces.index(piece) :] if p.place is not None), None)
    return following == answer.place + 1 or (
        draft.cells[answer.place].role in ANSWERS and bool(text.binds(piece.source) & names)
    )


def _slot(draft: Draft, place: int, settled: set[Piece]) -> tuple[float, ...]:
    """Where a missing or moved cell goes: setup above the student's own cells there, answers and tests below."""
    above = max((piece.place for piece in settled if piece.place is not None and piece.place < place), default=-1)
    late = any(cell.role in (*ANSWERS, "test") for cell in draft.cells[above + 1 : place + 1])
    if draft.cells[place].role in ANSWERS and not draft.at(place):
        late = any(cell.role == "test" or draft.at(i) for i, cell in enumerate(draft.cells[:place]) if i > above)
    return above, 3 if late else 1, place, 0


def _is_needed(draft: Draft, place: int) -> bool:
    """Whether a deleted cell that was not locked defines something that is used and that nothing else defines."""
    code = [piece for piece in draft.pieces if piece.cell_type == "code"]
    given = [cell.source for cell in draft.cells if cell.role in ("test", "locked") and cell.cell_type == "code"]
    earlier = [piece for piece in code if piece.place is None or piece.place < place]
    lost = text.binds(draft.cells[place].released).difference(*(text.binds(piece.source) for piece in earlier))
    return "import *" in draft.cells[place].released or (
        bool(lost) and any(lost & text.reads(source) for source in (*given, *(piece.source for piece in code)))
    )


def _hoist(draft: Draft, ordered: list[Piece]) -> list[Piece]:
    """Where the student had a definition above its use, and the master's order has it below, it stays above."""
    was = {piece: index for index, piece in enumerate(draft.pieces)}
    code = [piece for piece in ordered if piece.cell_type == "code"]
    binds = {piece: text.binds(piece.source) for piece in code}
    movable = [p for p in code if p in was and (p.place is None or draft.cells[p.place].role != "test")]
    done: dict[Piece, None] = {}
    bound: set[str] = set()
    for piece in ordered:
        needed, pending = {piece}, [piece] if piece in movable and piece not in done else []
        while pending:
            user = pending.pop()
            lacking = text.reads(user.source) - bound - binds[user]
            for other in movable:
                if other not in done and other not in needed and was[other] < was[user] and binds[other] & lacking:
                    if other.place is not None and draft.cells[other.place].role == "locked" and binds[other] & bound:
                        continue  # it would change what the tests above it see
                    needed.add(other)
                    pending.append(other)
        for each in sorted(needed, key=lambda p: was.get(p, 0)):
            done[each] = None
            bound |= binds.get(each, set())
    return list(done)
