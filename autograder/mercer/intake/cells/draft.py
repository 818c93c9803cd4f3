"""A submitted notebook while it is being matched to its master."""

import itertools
import operator
from dataclasses import dataclass, field
from typing import Any

from mercer.base.names import has_code
from mercer.course.master import SKIP, Master, MasterCell, Notebook, Role, grade_id_of, role_of
from mercer.intake.cells import text
from mercer.intake.decode import is_pristine

ANSWERS = ("answer", "written")
FIXED = ("locked", "test", "task")
_weight = operator.itemgetter(0)


@dataclass(eq=False)
class Piece:
    """A student's cell, or a part of one."""

    source: str
    cell_type: str
    place: int | None = None  # the index of the master cell that it stands for; None for the student's own
    follows: int | None = None  # an own cell that belongs just before this master cell, wherever that goes
    id: str = ""
    grade_id: str | None = None  # as submitted, as are the next two
    role: Role = "free"
    pristine: bool = False
    attachments: dict[str, Any] = field(default_factory=dict)
    skipped: bool = False  # tagged not to be run, which only a cell that is not graded may ask


class Draft:
    def __init__(self, master: Master, notebook: Notebook) -> None:
        self.cells = master.cells
        self.name = master.name
        self.repairs: list[str] = []
        self.pieces = [
            Piece(
                cell["source"],
                cell["cell_type"],
                id=cell.get("id", ""),
                grade_id=grade_id_of(cell),
                role=role_of(cell["metadata"], cell["cell_type"]),
                pristine=is_pristine(cell),
                attachments=cell.get("attachments", {}),
                skipped=isinstance(tags := cell["metadata"].get("tags"), list) and SKIP in tags,
            )
            for cell in notebook["cells"]
        ]

    def at(self, place: int) -> list[Piece]:
        return [piece for piece in self.pieces if piece.place == place]

    def is_code_answer(self, place: int) -> bool:
        return self.cells[place].role in ANSWERS and self.cells[place].cell_type == "code"

    def work_at(self, place: int) -> list[Piece]:
        """The pieces for an answer that are not blank."""
        return [p for p in self.at(place) if not (p.pristine or is_blank(p.source, self.cells[place]))]

    def missing(self, *roles: str) -> list[int]:
        taken = {piece.place for piece in self.pieces}
        return [i for i, cell in enumerate(self.cells) if i not in taken and (not roles or cell.role in roles)]

    def own(self, pieces: list[Piece] | None = None) -> list[Piece]:
        pieces = self.pieces if pieces is None else pieces
        return [piece for piece in pieces if piece.place is None and piece.follows is None and piece.source.strip()]

    def in_order(self) -> set[Piece]:
        """The heaviest run of pieces that is in the master's order. Answers weigh most, so it is tests that move."""
        placed = [(piece.place, piece) for piece in self.pieces if piece.place is not None]
        if all(one[0] <= other[0] for one, other in itertools.pairwise(placed)):
            return {piece for _, piece in placed}
        runs: dict[int, tuple[int, tuple[Piece, ...]]] = {}  # the best one that ends at each place
        for place, piece in placed:
            weight, run = max((run for end, run in runs.items() if end <= place), key=_weight, default=(0, ()))
            runs[place] = weight + (3 if self.cells[place].role in ANSWERS else 2), (*run, piece)
        return set(max(runs.values(), key=_weight)[1])

    def written_here(self, place: int) -> list[Piece]:
        """The student's own cells where this one belongs, without stray copies of what was given."""
        return [
            p
            for p in self.own(self.gap(place))
            if all(p.source != cell.released for cell in self.cells if cell.role not in ANSWERS)
        ]

    def gap(self, place: int) -> list[Piece]:
        """The pieces between those that stand, unmoved, for this master cell's nearest neighbours."""
        settled = self.in_order()
        known = [(p.place, i) for i, p in enumerate(self.pieces) if p.place is not None and p in settled]
        start = max((i for other, i in known if other < place), default=-1)
        end = min((i for other, i in known if other > place), default=len(self.pieces))
        return self.pieces[start + 1 : end]

    def replace(self, piece: Piece, *others: Piece) -> None:
        index = self.pieces.index(piece)
        self.pieces[index : index + 1] = others

    def insert(self, piece: Piece) -> None:
        """Add a piece just below the one that should be above it."""
        place, settled = piece.place or 0, self.in_order()
        above = [i for i, p in enumerate(self.pieces) if p in settled and p.place is not None and p.place < place]
        self.pieces.insert(max(above, default=-1) + 1, piece)

    def label(self, place: int) -> str:
        cell = self.cells[place]
        kind = {"answer": "answer", "written": "answer", "test": "test", "task": "task"}.get(cell.role, "locked")
        return f"{kind} cell {cell.grade_id}" if cell.grade_id else f"cell number {place + 1} of the assignment"

    def note(self, repair: str) -> None:
        if repair not in self.repairs:
            self.repairs.append(repair)

    def tested_names(self, place: int) -> set[str]:
        """The names by which an answer can be recognised: those that it defines and that later cells use."""
        bound = set(self.cells[place].binds)
        later = (cell for cell in self.cells[place + 1 :] if cell.cell_type == "code" and cell.role == "test")
        return {name for cell in later for name in text.reads(cell.source) & bound} or bound


def is_unchanged(source: str, cell: MasterCell) -> bool:
    return source == cell.released or text.squeezed(source) in map(text.squeezed, (cell.released, cell.source))


def is_blank(source: str, cell: MasterCell) -> bool:
    """Whether an answer holds no work."""
    if cell.role == "answer" and cell.cell_type == "code" and not has_code(source):
        return True
    return "".join(source.split()) in ("", "".join(cell.released.split()))
