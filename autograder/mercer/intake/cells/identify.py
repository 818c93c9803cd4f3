"""Which of the master's cells each of the student's stands for: by label first, then by text."""

import itertools
from collections import defaultdict

from mercer.base.errors import NotGradable
from mercer.intake.cells import text
from mercer.intake.cells.draft import ANSWERS, FIXED, Draft, Piece, is_blank, is_unchanged

_ALIKE = 0.7


def by_label(draft: Draft) -> None:
    """Match on nbgrader's grade_id, or failing that on the cell's id."""
    grade_ids = {cell.grade_id: i for i, cell in enumerate(draft.cells) if cell.grade_id}
    for piece in draft.pieces:
        piece.place = grade_ids.get(piece.grade_id or "")
    _place_copies(draft)
    ids = {draft.cells[i].id: i for i in draft.missing() if draft.cells[i].id}
    texts = {cell.released for cell in draft.cells}
    for piece in draft.pieces:
        if piece.place is None and (place := ids.get(piece.id)) is not None:
            cell = draft.cells[place]
            # Some tools number cells afresh, so an id alone does not outweigh what the cell says.
            if cell.role == "free" or piece.source in texts or piece.grade_id:
                if piece.grade_id and piece.role != cell.role:
                    continue
                if not is_unchanged(piece.source, cell) and not _resembles(draft, piece, place):
                    continue
            piece.place = ids.pop(piece.id)


def _place_copies(draft: Draft) -> None:
    """An answer's cell that was copied to answer the next exercise keeps its label, but its heading tells."""
    heading, met = -1, set[int]()
    texts = {text.squeezed(cell.released): i for i, cell in enumerate(draft.cells) if cell.role not in ANSWERS}
    for piece in draft.pieces:
        place = texts.get(text.squeezed(piece.source)) if piece.place is None else piece.place
        if place is None:
            continue
        if draft.cells[place].role not in ANSWERS:
            heading = place
        elif place in met and heading > place:
            below = itertools.takewhile(lambda i: draft.cells[i].role in ANSWERS, range(heading + 1, len(draft.cells)))
            unanswered = (i for i in below if draft.cells[i].cell_type == piece.cell_type and not draft.work_at(i))
            own = next(unanswered, None)
            if own is not None and not _is_another_attempt(draft, piece, place, own):
                draft.note(f"took a copy of the {draft.label(place)} as the answer to {draft.cells[own].grade_id}")
                piece.place, piece.grade_id, piece.pristine = own, draft.cells[own].grade_id, False
        else:
            met.add(place)


def _is_another_attempt(draft: Draft, piece: Piece, labelled: int, below: int) -> bool:
    """Whether it still defines what its label asks for, and nothing that is asked for where it stands."""
    bound, twins = text.binds(piece.source), (each for each in draft.at(labelled) if each is not piece)
    is_for_label = bool(bound & draft.tested_names(labelled)) and not bound & draft.tested_names(below)
    return is_for_label or piece.pristine or any(each.source == piece.source for each in twins)


def _resembles(draft: Draft, piece: Piece, place: int) -> bool:
    cell = draft.cells[place]
    if cell.role in ANSWERS:
        return bool(text.binds(piece.source) & draft.tested_names(place))
    return text.likeness(piece.source, cell.released) >= _ALIKE or bool(text.cut_out(piece.source, cell.released))


def by_text(draft: Draft) -> None:
    """Match cells whose text is as released. Where several have the same text, their neighbours decide."""
    if not (missing := draft.missing()):
        return
    pieces, places = defaultdict(list), defaultdict(list)
    for piece in draft.own():
        pieces[text.squeezed(piece.source)].append(piece)
    for place in missing:
        for key in dict.fromkeys(map(text.squeezed, (draft.cells[place].released, draft.cells[place].source))):
            places[key].append(place)
    for key, found in sorted(places.items(), key=lambda item: len(item[1])):
        for place in found:
            free = draft.own(pieces[key])
            near = [piece for piece in draft.gap(place) if piece in free] if free else []
            cell = draft.cells[place]
            if cell.role in ANSWERS and len(found) > 1:
                continue  # a stub says nothing about whose it is: position settles that later
            if (chosen := near or (free if len(found) == 1 or cell.role in FIXED else [])) and not draft.at(place):
                chosen[0].place = place


def by_likeness(draft: Draft) -> None:
    """Match given cells that were edited and have no label, looking only where they belong."""
    for place in draft.missing("free", *FIXED):
        cell = draft.cells[place]
        near = [piece for piece in draft.own(draft.gap(place)) if piece.cell_type == cell.cell_type]
        scored = [(text.likeness(piece.source, cell.released), piece) for piece in near]
        if scored and (best := max(scored, key=lambda each: each[0]))[0] >= _ALIKE:
            best[1].place = place


def unmerge(draft: Draft) -> None:
    """Cut the text of missing cells out of the cells that they were merged with."""
    missing = draft.missing()
    for place in sorted(draft.missing("free", *FIXED), key=lambda i: -len(draft.cells[i].released)):
        hosts = [p for p in draft.pieces if p.place is None or not is_unchanged(p.source, draft.cells[p.place])]
        for host in hosts:
            if _near(draft, host, place, missing) and _cut(draft, host, place):
                draft.note(f"separated the {draft.label(place)} from the cell that it was merged with")
                break
    for host in [p for p in draft.pieces if p.place is not None and draft.cells[p.place].role == "free"]:
        assert host.place is not None
        cell = draft.cells[host.place]
        spoilt = cell.cell_type == "code" and not text.is_python(host.source)  # prose would cost it its imports
        if host.source != cell.released and (spoilt or _beside_absent_answer(draft, host.place)):
            _cut(draft, host, host.place)


def _near(draft: Draft, host: Piece, place: int, missing: list[int]) -> bool:
    """Only neighbours are merged, so every cell between the two must be missing as well."""
    if host.place is None:
        return True
    low, high = sorted((host.place, place))
    return all(between in missing for between in range(low + 1, high))


def _beside_absent_answer(draft: Draft, place: int) -> bool:
    beside = [i for i in (place - 1, place + 1) if 0 <= i < len(draft.cells) and draft.cells[i].role in ANSWERS]
    return any(all(is_blank(p.source, draft.cells[i]) or p.source[:1] == " " for p in draft.at(i)) for i in beside)


def _cut(draft: Draft, host: Piece, place: int) -> bool:
    cell = draft.cells[place]
    if (parts := text.cut_out(host.source, cell.released)) is None:
        return False
    before, after = (Piece(part, host.cell_type, attachments=host.attachments) for part in parts)
    if host.place is not None and host.place != place:
        heir = before if host.place < place else after
        given = draft.cells[host.place]
        # The remainder may hold further merged cells, so a given cell is cut out of it in turn.
        heir.place, heir.grade_id = host.place, host.grade_id
        if given.role not in ANSWERS:
            heir.cell_type = given.cell_type
    found = Piece(cell.released, cell.cell_type, place, id=cell.id, grade_id=cell.grade_id)
    draft.replace(host, *(piece for piece in (before, found, after) if piece.source.strip()))
    return True


def require_same_assignment(draft: Draft) -> None:
    """Refuse another assignment's notebook, which would otherwise score a silent 0."""
    work = (*ANSWERS, "test")
    placed = [(p, draft.cells[p.place]) for p in draft.pieces if p.place is not None]
    given = [cell for cell in draft.cells if cell.role not in ANSWERS and cell.released.strip()]
    same = {id(cell) for piece, cell in placed if cell.role not in ANSWERS and is_unchanged(piece.source, cell)}
    text_share = len(same) / len(given) if given else 0.0
    ours = sum(
        piece.grade_id == cell.grade_id
        or (cell.role == "test" and text.likeness(piece.source, cell.released) >= _ALIKE)
        for piece, cell in placed
        if cell.role in work
    )
    foreign = [p for p in draft.pieces if p.place is None and p.role in work]
    foreign += [p for p, c in placed if c.role == "test" and p.pristine and text.likeness(p.source, c.released) < 0.5]
    if not any(piece.source.strip() for piece in draft.pieces) and not ours:
        raise NotGradable("The notebook has no cells with anything in them.")
    if not any(cell.role in work for cell in draft.cells) or (ours and not foreign):
        return
    wanted = {name for i, cell in enumerate(draft.cells) if cell.role in ANSWERS for name in draft.tested_names(i)}
    bound = {name for piece in draft.pieces for name in text.binds(piece.source)}
    name_share = len(wanted & bound) / len(wanted) if wanted else 0.0
    if ours:
        fits = text_share > 0.5 or name_share >= 0.5 or len(foreign) < max(2, ours / 2)
    else:
        fits = name_share == 1 if foreign else name_share >= 0.5 or text_share > 0.5
    if not fits:
        seen = ", ".join(dict.fromkeys(piece.grade_id[:40] for piece in foreign[:3] if piece.grade_id))
        evidence = f"its cells ({seen}) are from another one" if seen else "it has too few of its cells and answers"
        raise NotGradable(f"The notebook is not the assignment {draft.name}: {evidence}.")
