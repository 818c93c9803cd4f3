"""Code answers that ended up among prose, where they would not run."""

from mercer.intake.cells import text
from mercer.intake.cells.draft import ANSWERS, Draft, Piece, is_unchanged


def cut_given_prose(draft: Draft) -> None:
    """The exercise's own text, pasted into its answer, is all that keeps that from being Python."""
    prose = [cell.released for cell in draft.cells if cell.cell_type == "markdown" and cell.role not in ANSWERS]
    for piece in draft.pieces:
        if piece.place is None or not draft.is_code_answer(piece.place) or text.is_python(piece.source):
            continue
        rests = ("\n".join(parts).strip("\n") for each in prose if (parts := text.cut_out(piece.source, each)))
        if rest := next((rest for rest in rests if text.is_python(rest)), None):
            piece.source = rest
            draft.note(f"took the assignment's own text out of the {draft.label(piece.place)}")


def find_in_prose(draft: Draft) -> None:
    """The last resort for an answer with no code: a text cell of the student's that defines its names."""
    for place, cell in enumerate(draft.cells):
        if not draft.is_code_answer(place) or any(map(_runs, in_place := draft.work_at(place))):
            continue
        names = draft.tested_names(place)
        for host in (*in_place, *(piece for piece in draft.pieces if _is_own_text(draft, piece))):
            blocks = text.code_blocks(host.source) if any(name in host.source for name in names) else []
            # An example from the assignment's text is not the student's answer.
            own = (each for each in blocks if not any(each in given.released for given in draft.cells))
            if code := next((each for each in own if text.binds(each) & names), None):
                for piece in in_place:
                    piece.place = None
                draft.replace(host, host, Piece(code, "code", place))
                draft.note(f"took the answer to {cell.grade_id} from a cell of text")
                break


def _runs(piece: Piece) -> bool:
    return piece.cell_type == "code" or text.is_python(text.unfenced(piece.source))


def _is_own_text(draft: Draft, piece: Piece) -> bool:
    if piece.cell_type == "code":
        return False
    return piece.place is None or not (
        draft.is_code_answer(piece.place) or is_unchanged(piece.source, draft.cells[piece.place])
    )
