"""A submitted notebook, rebuilt against its master."""

import copy
import re

from mercer.course.master import SKIP, Cell, Master, Notebook
from mercer.intake.cells import answers, given, identify, order, prose, split
from mercer.intake.cells.draft import FIXED, Draft, Piece
from mercer.intake.decode import storable

_CELL_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_RELABELLED = "restored the metadata of the "


def rebuild(master: Master, notebook: Notebook) -> tuple[Notebook, list[str]]:
    """The master's graded cells around the student's answers and own cells, and the repairs that this took."""
    draft = Draft(master, notebook)
    answers.respace(draft)
    identify.by_label(draft)
    split.return_tails(draft)
    split.rejoin(draft)
    identify.by_text(draft)
    identify.unmerge(draft)
    identify.by_text(draft)  # now the parts that were cut loose
    identify.require_same_assignment(draft)
    given.restore_given(draft)
    given.drop_foreign(draft)
    answers.find_by_names(draft)
    identify.by_likeness(draft)
    given.restore_given(draft)  # now those that were edited and had no label
    split.rejoin(draft)  # with the parts that were cut out of given cells
    answers.find_in_other_answers(draft)
    answers.find_by_position(draft)
    prose.cut_given_prose(draft)
    prose.find_in_prose(draft)
    answers.find_written(draft)
    answers.claim_stubs(draft)
    answers.settle(draft)
    return _notebook(master, order.arrange(draft)), _summarised(draft.repairs)


def blank(master: Master) -> Notebook:
    """What `rebuild` makes of the notebook as it was released."""
    return _notebook(master, [Piece(cell.released, cell.cell_type, i) for i, cell in enumerate(master.cells)])


def _notebook(master: Master, pieces: list[Piece]) -> Notebook:
    reserved = {cell.id for cell in master.cells}
    used: set[str] = set()
    cells = []
    for number, piece in enumerate(pieces, 1):
        given_id = "" if piece.place is None else master.cells[piece.place].id
        cell_id = given_id or ("" if piece.id in reserved else piece.id)
        if not _CELL_ID.fullmatch(cell_id) or cell_id in used:
            cell_id = f"cell-{number}"
            while cell_id in used or cell_id in reserved:
                cell_id += "x"
        used.add(cell_id)
        cells.append(_cell(master, piece) | {"id": cell_id})
    return {"nbformat": 4, "nbformat_minor": 5, "metadata": copy.deepcopy(master.metadata), "cells": cells}


def _cell(master: Master, piece: Piece) -> Cell:
    cell: Cell = {"cell_type": piece.cell_type, "metadata": {}, "source": piece.source}
    if piece.skipped:
        cell["metadata"] = {"tags": [SKIP]}
    if piece.place is not None and (original := master.cells[piece.place]).role != "free":
        cell |= {"cell_type": original.cell_type, "metadata": copy.deepcopy(original.metadata)}
        if original.role in FIXED:
            cell["source"] = original.source
    if cell["cell_type"] == "code":
        return cell | {"outputs": [], "execution_count": None}
    return cell | ({"attachments": piece.attachments} if piece.attachments else {})


def _summarised(repairs: list[str]) -> list[str]:
    relabelled = [repair for repair in repairs if repair.startswith(_RELABELLED)]
    if len(relabelled) > 3:
        summary = f"restored the metadata of {len(relabelled)} cells, matching them by id, text and position"
        repairs = [summary, *(repair for repair in repairs if repair not in relabelled)]
    return [storable(repair) for repair in repairs]
