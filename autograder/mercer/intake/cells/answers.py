"""Finding each answer, wherever the student left it, and making one cell of it."""

import ast
import itertools
import re

from mercer.base.errors import NotGradable
from mercer.intake.cells import moving, text
from mercer.intake.cells.draft import ANSWERS, Draft, Piece

ABOVE = "...  # This answer shared a cell with another, and is shown with that one."
ELSEWHERE = "*This answer's cell was not found. The answer may be in one of the student's own cells.*"
_ODD_SPACE = re.compile("[\u00a0\u202f\u200b\ufeff]")
_CONFLICT = re.compile(r"^<{7} .*\n(?s:.*)^={7}$(?s:.*)^>{7} ", re.MULTILINE)


def respace(draft: Draft) -> None:
    """Code that went through a mail or a web page has spaces that Python does not accept."""
    for piece in draft.pieces:
        if piece.cell_type == "code" and _ODD_SPACE.search(piece.source) and not text.is_python(piece.source):
            plain = _ODD_SPACE.sub(lambda match: " " if match[0].isspace() else "", piece.source)
            if text.is_python(plain):
                piece.source = plain
                draft.note("replaced no-break and invisible spaces in code")


def find_by_names(draft: Draft) -> None:
    """An answer whose cell is missing or blank may be in a cell of the student's own that defines its names."""
    for place, cell in enumerate(draft.cells):
        stubs = draft.at(place)
        if not draft.is_code_answer(place) or draft.work_at(place):
            continue
        own = [p for p in draft.own() if (p.cell_type == "code" or not stubs) and p.source != cell.released]
        names = draft.tested_names(place) if own else set()
        found = {_definition(draft, place, name, own) for name in names} - {None}
        for piece in own:
            if piece in found and moving.is_harmless(draft, text.unfenced(piece.source), piece, place):
                piece.place = place
                if stubs:
                    draft.note(f"took the answer to {cell.grade_id} from a cell that the student added")


def _definition(draft: Draft, place: int, name: str, candidates: list[Piece]) -> Piece | None:
    """The cell that defines `name` for this exercise: the last before its tests, or else the last after them."""
    rivals = [i for i, cell in enumerate(draft.cells) if i != place and name in cell.binds]
    test = next((i for i in range(place, len(draft.cells)) if draft.cells[i].role == "test"), len(draft.cells))
    near = draft.gap(place) + _below_its_tests(draft, place) if rivals else []
    early: list[Piece] = []
    late: list[Piece] = []
    last = -1
    for piece in draft.pieces:
        if piece.place is not None:
            last = piece.place
        elif piece in candidates and name in piece.source and name in text.binds(text.unfenced(piece.source)):
            if name in text.only_updates(piece.source) or (rivals and piece not in near):
                continue  # it is a second half, or may as well be the other exercise's
            (early if last < test else late).append(piece)
    if rivals and len(early) > 1 and not draft.at(place) and any(not draft.at(i) for i in rivals if place < i < test):
        return early[0]
    return next(reversed(early or late), None)


def _below_its_tests(draft: Draft, place: int) -> list[Piece]:
    """The student's cells between an exercise's tests and the text that opens the next one."""
    end = next((i for i in range(place + 1, len(draft.cells)) if draft.cells[i].role != "test"), len(draft.cells))
    if end == place + 1 or not draft.at(end - 1) or (end < len(draft.cells) and draft.cells[end].cell_type == "code"):
        return []
    below = draft.pieces[draft.pieces.index(draft.at(end - 1)[-1]) + 1 :]
    found = list(itertools.takewhile(lambda piece: piece.place is None, below))
    return found if end == len(draft.cells) or draft.at(end) else []


def find_by_position(draft: Draft) -> None:
    """What is left to go by: the student's cells that stand where the answer belongs."""
    missing = draft.missing(*ANSWERS)
    while missing:
        place, gap = missing[0], draft.gap(missing[0])
        kind = draft.cells[place].cell_type
        group = [i for i in missing if draft.cells[i].cell_type == kind and draft.gap(i) == gap]
        others = any(draft.cells[i].cell_type != kind and draft.gap(i) == gap for i in missing)
        missing = [i for i in missing if i not in group]
        near = draft.written_here(place)
        found = [piece for piece in near if piece.cell_type == kind] or ([] if others else near)
        if len(found) == len(group) or len(group) == 1:
            for index, piece in enumerate(found):
                piece.place = group[min(index, len(group) - 1)]
        elif found and (written := [i for i in group if draft.cells[i].role == "written"]):
            # A person marks these, and is better served by all of the text than by a guess.
            whole = "\n\n".join(piece.source for piece in found)
            draft.replace(found[0], *(Piece(whole, kind, i) for i in written))
            draft.pieces = [piece for piece in draft.pieces if piece not in found]
            names = ", ".join(str(draft.cells[i].grade_id) for i in written)
            draft.note(f"could not tell the answers to {names} apart, so each shows all of their text")


def find_written(draft: Draft) -> None:
    """nbgrader gives an untouched written answer 0 and shows it to nobody, so look for one in the cells around."""
    for place, cell in enumerate(draft.cells):
        if cell.role == "written" and draft.at(place) and not draft.work_at(place):
            for piece in draft.written_here(place):
                if piece.cell_type in (cell.cell_type, "raw") or not text.binds(piece.source):
                    piece.place = place
                    draft.note(f"took the answer to {cell.grade_id} from a cell that the student added")
    for place in draft.missing("written"):
        is_text = (piece.cell_type != "code" or not text.is_python(piece.source) for piece in draft.own())
        if draft.cells[place].cell_type == "markdown" and any(is_text):
            draft.insert(Piece(ELSEWHERE, "markdown", place))
            draft.note(f"found no {draft.label(place)}, and left it to the marker to look in the student's own cells")


def claim_stubs(draft: Draft) -> None:
    """A stray copy of a stub would undo the answer above it, so it is counted as a blank copy of that answer."""
    stubs = {
        cell.released: i for i, cell in enumerate(draft.cells) if cell.role in ANSWERS and text.binds(cell.released)
    }
    for piece in draft.own():
        if (place := stubs.get(piece.source)) is not None and draft.work_at(place):
            piece.place = place


def settle(draft: Draft) -> None:
    """Leave at most one piece for each answer, of the master's type."""
    for place, cell in enumerate(draft.cells):
        if cell.role not in ANSWERS or not (pieces := draft.at(place)):
            continue
        labelled = [piece for piece in pieces if piece.grade_id == cell.grade_id]
        if not labelled:
            draft.note(f"restored the metadata of the {draft.label(place)}")
        elif len(labelled) > 1:
            draft.note(f"made one answer of the {len(labelled)} copies or parts of the {draft.label(place)}")
        work = draft.work_at(place) or pieces[:1]
        if cell.cell_type == "code" and any(piece.cell_type == "code" for piece in work):
            for piece in work:  # a copy made into text is a note, or an attempt put aside
                piece.place = place if piece.cell_type == "code" else None
            work = [piece for piece in work if piece.place is not None]
        for piece in work:
            if piece.cell_type != cell.cell_type:
                draft.note(f"changed the {draft.label(place)} back to {cell.cell_type}")
                piece.source = text.unfenced(piece.source) if cell.cell_type == "code" else piece.source
                piece.cell_type = cell.cell_type
            if cell.role == "answer" and "\n=======" in piece.source and _CONFLICT.search(piece.source[:100_000]):
                raise NotGradable(f"The {draft.label(place)} holds an unresolved git merge conflict.")
        for stub in [piece for piece in pieces if piece not in work and piece.place is not None]:
            draft.replace(
                stub, *([] if len(labelled) > 1 or cell.cell_type != "code" else _scaffold(draft, place, work))
            )
        if len(work) > 1:
            (_run_in_order if cell.role == "answer" and cell.cell_type == "code" else _concatenate)(draft, place, work)


def _concatenate(draft: Draft, place: int, work: list[Piece]) -> None:
    work[0].source = "\n\n".join(dict.fromkeys(piece.source for piece in work))
    work[0].attachments = {name: data for piece in work for name, data in piece.attachments.items()}
    draft.pieces = [piece for piece in draft.pieces if piece not in work[1:]]


def _run_in_order(draft: Draft, place: int, work: list[Piece]) -> None:
    """Copies above the exercise's test run in turn, as they did for the student. One below it is an experiment."""
    after_first = draft.pieces[draft.pieces.index(work[0]) :]
    tests = (p for p in after_first if p.place is not None and p.place > place and draft.cells[p.place].role == "test")
    end = draft.pieces.index(test) if (test := next(tests, None)) else len(draft.pieces)
    above = [piece for piece in work if draft.pieces.index(piece) < end]
    defined = {name for piece in above for name in text.binds(piece.source)}
    counted = [p for p in work if p in above or (text.binds(p.source) - defined) & draft.tested_names(place)]
    for piece in work:
        if piece is not counted[-1]:
            piece.place, piece.follows = None, place if piece in counted else None
    for piece in counted[:-1]:
        if piece.source == counted[-1].source:
            draft.replace(piece)


def _scaffold(draft: Draft, place: int, work: list[Piece]) -> list[Piece]:
    """The code given in a stub, without what would fail or undo the student's definitions."""
    defined = {name for piece in work for name in text.binds(piece.source)} & set(draft.cells[place].binds)
    given = text.statements(draft.cells[place].released) or []
    kept = [each for each in given if not isinstance(each.node, ast.Raise) and not text.binds(each.text) & defined]
    code = "\n".join(each.text for each in kept if text.binds(each.text)).strip("\n")
    return [Piece(code, "code", follows=place)] if code else []


def find_in_other_answers(draft: Draft) -> None:
    """An answer that was merged with another, or typed into its cell. Its stub must not undo it."""
    for place, cell in enumerate(draft.cells):
        if not draft.is_code_answer(place) or draft.work_at(place):
            continue
        for host in list(draft.pieces):
            if host.place is None or host.place == place or host.cell_type != "code":
                continue
            other = draft.cells[host.place]
            if other.role not in (*ANSWERS, "free") or host.source == other.released:
                continue
            names = draft.tested_names(place) - set(other.binds) - text.binds(other.released)
            if not any(name in host.source for name in names) or not (shared := names & text.binds(host.source)):
                continue
            if draft.at(place) and shared != draft.tested_names(place):
                continue  # the cell is there and blank: a variable of the same name elsewhere is a coincidence
            taken, left = _cut(draft, host, place, shared)
            if not moving.is_harmless(draft, taken, host, place, left):
                continue
            answer, host.source = Piece(taken, "code", place), left
            for stub in draft.at(place):
                draft.replace(stub, *_scaffold(draft, place, [answer, host]))
            draft.replace(host, *((answer, host) if place < host.place else (host, answer)))
            draft.note(f"took the answer to {cell.grade_id} from the {draft.label(host.place)}")
            break


def _cut(draft: Draft, host: Piece, place: int, names: set[str]) -> tuple[str, str]:
    """The other answer's part of the host, and its own: each statement still runs once and in its turn."""
    assert host.place is not None
    found = text.statements(host.source) or []
    if place < host.place:
        cut = 1 + max(i for i, each in enumerate(found) if moving.writes(each, names))
    else:
        theirs = draft.tested_names(host.place) - names
        cut = 1 + max((i for i, each in enumerate(found) if moving.writes(each, theirs)), default=-1)
    lines = host.source.split("\n")
    line = sum(each.text.count("\n") + 1 for each in found[:cut])
    first, second = ("\n".join(part).strip("\n") or ABOVE for part in (lines[:line], lines[line:]))
    return (first, second) if place < host.place else (second, first)
