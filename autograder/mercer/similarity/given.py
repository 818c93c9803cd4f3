"""What anyone in the class may have without copying."""

import re
from dataclasses import dataclass

from mercer.base.names import bound_names
from mercer.course.config import Course
from mercer.course.master import Assignment, cells_in
from mercer.course.samples import read_samples
from mercer.course.versions import ID_CELL, stated_id
from mercer.gradebook.handouts import handed_out
from mercer.intake.cells.answers import ABOVE, ELSEWHERE
from mercer.intake.cells.text import code_blocks
from mercer.similarity.tokens import KINDS, Reader

_QUOTED = re.compile(r"`([^`\n]+)`")


@dataclass(frozen=True)
class Given:
    reader: Reader
    sources: frozenset[str]  # of the cells that were handed out, in any release
    ids: frozenset[str]  # of the same
    in_masters: frozenset[str]  # the sources of the cells of all the course's masters
    example_ids: frozenset[str]  # students' ids that the course's own cells state
    runs: frozenset[int]  # in all that was handed out with the assignment
    samples: frozenset[frozenset[int]]  # the runs of each sample answer's code
    natural: frozenset[int]  # `runs`, and those of the solutions, the sample answers and the course's other masters


def read_given(course: Course, assignment: Assignment) -> Given:
    ours = [cell for master in assignment.masters for cell in master.cells]
    cells = handed_out(course, assignment.name)
    cells += [{"id": cell.id, "cell_type": cell.cell_type, "source": cell.released} for cell in ours]
    setup = (cell.released for cell in ours if cell.cell_type == "code" and cell.role in ("free", "locked"))
    reader = Reader(frozenset(name for source in setup for name in bound_names(source)))
    texts = {(cell["source"], cell["cell_type"] == "code") for cell in cells}
    texts |= {(ABOVE, True), (ELSEWHERE, False)}  # what intake writes into an answer
    texts |= {
        (data.decode("utf-8", "replace"), name.endswith(".py"))
        for name, data in assignment.files.items()
        if name.endswith((".py", ".md", ".txt"))
    }
    samples = {sample.code for sample in read_samples(course, assignment.name).answers}
    # Of every assignment, since students build on what an earlier one showed.
    masters = (path for name in course.assignments() for path in course.masters(name))
    known = {(cell["source"], cell["cell_type"] == "code") for path in masters for cell in cells_in(path)}
    runs = _runs(reader, texts)
    return Given(
        reader,
        frozenset(cell["source"] for cell in cells),
        frozenset(cell["id"] for cell in cells),
        frozenset(text for text, _ in known),
        frozenset(stated_id(text) or "" for text, is_code in texts | known if is_code and ID_CELL in text),
        runs,
        frozenset(frozenset(reader.runs(code, True, "code")) for code in samples),
        runs | _runs(reader, (known | {(code, True) for code in samples}) - texts),
    )


def _runs(reader: Reader, texts: set[tuple[str, bool]]) -> frozenset[int]:
    """Also of the code that prose quotes, and of code as prose: a student may paste either into the other."""
    quoted = (code for text, is_code in texts if not is_code for code in (*code_blocks(text), *_QUOTED.findall(text)))
    forms = texts | {(code, True) for code in quoted} | {(text, False) for text, _ in texts}
    return frozenset(run for text, is_code in forms for kind in KINDS for run in reader.runs(text, is_code, kind))
