"""Slips of the pen in a master that nbgrader lets through, and that would hand out a secret or leave a test open."""

import re
from collections.abc import Iterator

from mercer.course.master import JUDGED, PICTURE, Master

_MARKER = re.compile(r"(?im)^[ \t]*#+[ \t]*(begin|end)[ _-]*(solutions?|hidden[ _-]*tests?)[ \t#]*$")
_VERSIONS = re.compile(r"from mercer_checks\.versions import .*\bVersion\b")


def slips(master: Master) -> Iterator[str]:
    uses_versions = any(cell.cell_type == "code" and _VERSIONS.search(cell.source) for cell in master.cells)
    if uses_versions and not any(cell.is_id for cell in master.cells):
        yield (
            f"{master.name}.ipynb imports Version, but the grader cannot tell whose version a submission is. It needs "
            'an answer cell named student_id and, below it, a locked cell with `Version(student_id, salt="…")`.'
        )
    for number, cell in enumerate(master.cells, 1):
        name = f"The cell {cell.grade_id or f'number {number}'} of {master.name}.ipynb"
        if cell.cell_type == "code" and (marker := _MARKER.search(cell.released)):
            yield (
                f"{name} has the line “{marker[0].strip()}”, which is no marker, so students would see what it marks. "
                "The usual ones are “### BEGIN SOLUTION” and “### BEGIN HIDDEN TESTS”, and the same with END."
            )
        for tag in cell.tags:
            if tag.strip().lower().startswith("mercer") and tag not in (JUDGED, PICTURE):
                yield f"{name} has the tag “{tag}”. Mercer's tags are {JUDGED} and {PICTURE}."
