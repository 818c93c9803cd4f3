"""Which version of an assignment a notebook says that it is, read without running it."""

import ast
import itertools
import json
import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mercer.base.names import bound_names, read_names
from mercer.base.results import Stated
from mercer.base.sanitise import clean_text
from mercer.course.master import Master, MasterCell, Notebook
from mercer_checks.cell_source import parse_cell
from mercer_checks.versions import plain_id

ID_CELL = "student_id"  # the grade_id of the answer that chooses a version, and the name that it defines
# In a cell's source, or in a notebook's JSON, where the quotes have backslashes.
_SALT = re.compile(r"""(\bVersion\(student_id, *(?:salt *= *)?(\\?["']))([^"'\\\n]*)(\2)""")
_LONGEST_ID = 200


def salt_in(sources: Iterable[str]) -> str | None:
    return next((found[3] for source in sources if (found := _SALT.search(source))), None)


def salt_of(cells: Sequence[MasterCell]) -> str | None:
    """None if the master has no versions, and empty if they are turned off."""
    return salt_in(cell.source for cell in cells if cell.cell_type == "code")


def with_salt(text: str, salt: str) -> str:
    return _SALT.sub(lambda found: found[1] + salt + found[4], text)


def new_salt() -> str:
    return secrets.token_hex(6)


def with_id_cell(cells: Sequence[MasterCell]) -> tuple[MasterCell, ...]:
    """Marks the cell that chooses the version. Many courses have a `student_id` that is an answer like any other."""

    def is_id(cell: MasterCell) -> bool:
        return (cell.grade_id, cell.role, cell.cell_type) == (ID_CELL, "answer", "code") and salt_of(cells) is not None

    return tuple(replace(cell, is_id=True, binds=()) if is_id(cell) else cell for cell in cells)


def has_versions(master: Master) -> bool:
    return any(cell.is_id for cell in master.cells) and bool(salt_of(master.cells))


def stated_id(source: str) -> str | None:
    """The id that a cell leaves, or None if it assigns none. One that would have to be computed counts as empty."""
    try:
        statements = [each for each in parse_cell(source).body if ID_CELL in bound_names(ast.unparse(each))]
    except (SyntaxError, ValueError, RecursionError):
        return None
    match statements:
        case []:
            return None
        case [*_, ast.Assign(value=ast.Constant(str() | int() as value)) | ast.AnnAssign(value=ast.Constant(value))]:
            return plain_id(clean_text(str(value)))[:_LONGEST_ID]
    return ""


def stated_in(master: Master, rebuilt: Notebook, handed_in: Notebook) -> Stated | None:
    """None where the version is everyone's. Rebuilding restores the salt, so theirs is read from what was handed in."""
    if not any(cell.is_id for cell in master.cells):
        return None
    above = itertools.takewhile(lambda source: not _SALT.search(source), _code(rebuilt))
    student_id = next((each for each in map(stated_id, reversed(list(above))) if each is not None), "")
    ours, theirs = salt_of(master.cells), salt_in(_code(handed_in))
    other_salt = bool(student_id) and theirs not in (None, ours)
    return Stated(student_id, other_salt) if ours or other_salt else None


def _code(notebook: Notebook) -> list[str]:
    return [cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code"]


def doubt_about(stated: Stated, owners: set[str], authors: set[str]) -> str:
    """`owners` are the students who go by the stated id."""
    if not stated.id:
        return "states no id, and was graded on the common version"
    if stated.other_salt:
        return "is from a release with another salt, so it was graded on other numbers than it shows"
    if owners & authors:
        return ""
    whose = f"is {min(owners)}'s" if owners else "is no known student's"
    return f"states the id {stated.id!r}, which {whose}, and was graded on that version"


def id_line(student_id: str) -> str:
    return f"{ID_CELL} = {json.dumps(student_id, ensure_ascii=False)}"


def for_student(master: Master, stated: Stated | None) -> Master:
    """The master with the judge's own copy of the id, from which the judge works out the rest."""
    if not (stated and stated.id):
        return master
    line = id_line(stated.id)
    cells = (replace(cell, step=replace(cell.step, code=line)) if cell.is_id else cell for cell in master.cells)
    return replace(master, cells=tuple(cells))


def versioned_exercises(master: Master) -> list[str]:
    """Those with a test that reads something which follows from the id."""
    personal, exercises = {ID_CELL}, []
    for cell in master.cells if has_versions(master) else ():
        if cell.cell_type == "code" and cell.role in ("free", "locked", "test") and read_names(cell.source) & personal:
            personal |= bound_names(cell.source, imports=False)
            exercises += [master.exercise_of(cell)] if cell.role == "test" else []
    return list(dict.fromkeys(filter(None, exercises)))
