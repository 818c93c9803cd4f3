"""Slips of the pen in a master that nbgrader lets through, and that would hand out a secret or leave a test open."""

import re
from collections.abc import Iterator

from mercer.course.master import JUDGED, PICTURE, Master

_MARKER = re.compile(r"(?im)^[ \t]*#+[ \t]*(begin|end)[ _-]*(solutions?|hidden[ _-]*tests?)[ \t#]*$")


def slips(master: Master) -> Iterator[str]:
    for number, cell in enumerate(master.cells, 1):
        name = f"The cell {cell.grade_id or f'number {number}'} of {master.name}.ipynb"
        if cell.cell_type == "code" and (marker := _MARKER.search(cell.released)):
            yield (
                f"{name} has the line “{marker[0].strip()}”, which is no marker, so students would see what it marks. "
                "The usual ones are “### BEGIN SOLUTION” and “### BEGIN HIDDEN TESTS”, and the same with END."
            )
        for tag in cell.metadata.get("tags", ()):
            if tag.strip().lower().startswith("mercer") and tag not in (JUDGED, PICTURE):
                yield f"{name} has the tag “{tag}”. Mercer's tags are {JUDGED} and {PICTURE}."
