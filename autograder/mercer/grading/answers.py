"""What a person who marks by hand needs to know of a notebook: what is blank, and what has changed since."""

import json
from dataclasses import dataclass

from mercer.base.text import digest
from mercer.course.master import Cell, Master, Notebook, grade_id_of
from mercer.course.versions import salt_of, stated_in
from mercer.process.interface import Files


@dataclass(frozen=True)
class Answer:
    notebook: str
    grade_id: str
    digest: str  # of the work on which a manual mark for this cell rests
    blank: bool


def answers_of(master: Master, notebook: Notebook, files: Files) -> list[Answer]:
    """One for each answer, test and task. A cell that the student added belongs to the answer above it."""
    roles, (cells, owners) = master.by_grade_id, own_cells(master, notebook["cells"])
    work = {owner: [_content(cell, files) for cell in own] for owner, own in cells.items()}
    everything = [content for contents in work.values() for content in contents]
    # The same words on other numbers are another answer.
    stated = stated_in(master, notebook, notebook)
    version = (stated.id, str(salt_of(master.cells))) if stated and stated.id else ()
    answers = []
    for grade_id, owner in owners.items():
        if (role := roles[grade_id].role) != "locked":
            contents = everything if role == "task" else work[owner]
            blank = role in ("answer", "written") and not contents
            answers.append(Answer(master.name, grade_id, digest(*contents, *version), blank))
    return answers


def own_cells(master: Master, cells: list[Cell]) -> tuple[dict[str, list[Cell]], dict[str, str]]:
    """What the student wrote, by the answer or task that it belongs to, if any; and the one that each cell is under."""
    roles, given = master.by_grade_id, {*master.earlier, *(cell.source for cell in master.cells)}
    work: dict[str, list[Cell]] = {"": []}
    owners, owner, adjoining = {}, "", False
    for cell in cells:
        known = roles.get(grade_id_of(cell) or "")
        if known and known.role in ("answer", "written", "task"):
            work[owner := str(known.grade_id)] = []
        if known:
            owners[str(known.grade_id)] = owner
        is_own = cell["source"] not in ([known.source] if known else given)
        adjoining = known.grade_id == owner if known else adjoining and is_own
        # Code further below a written answer is on its way to the next exercise.
        astray = owner and roles[owner].cell_type != "code" and cell["cell_type"] == "code" and not adjoining
        if is_own and cell["source"].strip():
            work["" if astray else owner].append(cell)
    return work, owners


def _content(cell: Cell, files: Files) -> str:
    """A cell with the pictures and files that it names: a handwritten proof arrives as one."""
    named = (data for name, data in sorted(files.items()) if name in cell["source"])
    return digest(cell["source"], json.dumps(cell.get("attachments") or None, sort_keys=True), *named)
