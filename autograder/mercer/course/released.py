"""The files that students get, and what must not be in them."""

import re
from collections.abc import Iterator

from mercer.course.config import Course
from mercer.course.load import Prepared
from mercer.course.master import Assignment, cells_in
from mercer.course.proofread import slips
from mercer.course.samples import solutions_of

RELEASED = "the released files are current, with no solution or hidden test"
STAFF_ONLY = (".answers.toml", ".rubric.toml")
_MARKER = re.compile(r"(?i)\b(begin|end) +(solution|hidden +tests?|mark +scheme)\b")
_TELLING = 40  # a shorter solution may well appear in the text by chance


def released_files(assignment: Assignment, prepared: list[Prepared]) -> dict[str, bytes]:
    """What the release folder holds, byte for byte."""
    import nbformat

    notebooks = {f"{each.master.name}.ipynb": (nbformat.writes(each.released) + "\n").encode() for each in prepared}
    return assignment.files | notebooks


def release_problems(course: Course, assignment: Assignment, prepared: list[Prepared]) -> Iterator[str]:
    yield from (slip for master in assignment.masters for slip in slips(master))
    folder = course.folder("release", assignment.name)
    found = {name: path.read_bytes() for name, path in course.files_by_name(folder).items()}
    wanted = released_files(assignment, prepared)
    for name in sorted(found.keys() | wanted.keys()):
        if name not in found or name not in wanted or _content(name, found[name]) != _content(name, wanted[name]):
            state = "is missing" if name not in found else "is out of date" if name in wanted else "should not be there"
            yield f"{folder.name}/{name} {state}. Run `mercer release {assignment.name}`."
    texts = {name: _text(name, data) for name, data in (wanted | found).items()}
    for name, text in texts.items():
        if name.endswith(STAFF_ONLY) or _MARKER.search(text):
            yield f"{name} goes to students, and holds sample answers, a rubric, or a marked solution or hidden test."
    squeezed = {name: _squeeze(text) for name, text in texts.items()}
    for what, secret in _secrets(prepared):
        if len(secret) >= _TELLING:
            yield from (f"{name} goes to students, and holds {what}." for name in texts if secret in squeezed[name])


def _secrets(prepared: list[Prepared]) -> Iterator[tuple[str, str]]:
    for each in prepared:
        cells = each.master.by_grade_id
        for grade_id, solution in solutions_of(each.master, each.solution).items():
            yield f"the solution of {grade_id}", _withheld(solution, cells[grade_id].released)
        for test in each.master.tests:
            yield f"the hidden part of {test.grade_id}", _withheld(test.source, test.released)


def _withheld(whole: str, given: str) -> str:
    lines = (line for line in whole.split("\n") if line not in given.split("\n") and not _MARKER.search(line))
    return _squeeze("".join(lines))


def _squeeze(text: str) -> str:
    return "".join(text.split())


def _content(name: str, data: bytes) -> object:
    """What counts in a comparison: not the layout of JSON, nor the cell ids that nbgrader makes up for old masters."""
    cells = cells_in(data) if name.endswith(".ipynb") else []
    return [cell | {"id": ""} for cell in cells] or data


def _text(name: str, data: bytes) -> str:
    cells = cells_in(data) if name.endswith(".ipynb") else []
    return "\n".join(cell["source"] for cell in cells) or data.decode("utf-8", "ignore")
