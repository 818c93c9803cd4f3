"""Writing the students' copy of an assignment, and registering it."""

import nbformat

from mercer.course.config import Course
from mercer.course.load import Prepared, assemble, prepare
from mercer.course.master import Assignment
from mercer.course.proofread import slips
from mercer.course.register import register
from mercer.errors import MercerError
from mercer.files import remove_folder, stage_folder, swap_in


def release(course: Course, name: str) -> list[str]:
    """Returns what changed since the last release. If anything fails, that one stays in place."""
    prepared = prepare(course, name)
    if found := [slip for each in prepared for slip in slips(each.master)]:
        raise MercerError("\n".join([*found, f"{name} was not released."]))
    assignment, folder = assemble(course, name, prepared), course.folder("release", name)
    draft = stage_folder(folder, released_files(assignment, prepared))
    try:
        changes = register(course, assignment)
        swap_in(draft, folder)
    finally:
        remove_folder(draft)
    return changes


def released_files(assignment: Assignment, prepared: list[Prepared]) -> dict[str, bytes]:
    """What the release folder holds, byte for byte."""
    notebooks = {f"{each.master.name}.ipynb": (nbformat.writes(each.released) + "\n").encode() for each in prepared}
    return assignment.files | notebooks
