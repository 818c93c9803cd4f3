"""The files that students get, and what must not be in them."""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

import nbformat

from mercer.course.config import Course
from mercer.course.load import Prepared
from mercer.course.master import Assignment
from mercer.course.proofread import slips
from mercer.course.samples import solutions_of

RELEASED = "the released files are current, with no solution or hidden test"
_MARKER = re.compile(r"(?i)\b(begin|end) +(solution|hidden +tests?|mark +scheme)\b")
_TELLING = 40  # a shorter solution may well appear in the text by chance


def released_files(assignment: Assignment, prepared: list[Prepared]) -> dict[str, bytes]:
    """What the release folder holds, byte for byte."""
    notebooks = {f"{each.master.name}.ipynb": (nbformat.writes(each.released) + "\n").encode() for each in prepared}
    return assignment.files | notebooks


def release_problems(course: Course, assignment: Assignment, prepared: list[Prepared]) -> Iterator[str]:
    yield from (slip for master in assignment.masters for slip in slips(master))
    folder = course.folder("release", assignment.name)
    found = {path.relative_to(folder).as_posix(): path.read_bytes() for path in course.files(folder)}
    wanted = released_files(assignment, prepared)
    for name in sorted(found.keys() | wanted.keys()):
        if _content(name, found.get(name)) != _content(name, wanted.get(name)):
            state = "is missing" if name not in found else "is out of date" if name in wanted else "should not be there"
            yield f"{folder.name}/{name} {state}. Run `mercer release {assignment.name}`."
    texts = {name: _text(name, data) for name, data in (wanted | found).items()}
    for name, text in texts.items():
        if name.endswith((".answers.toml", ".rubric.toml")) or _MARKER.search(text):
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


def _cells(name: str, data: bytes | None) -> list[Any] | None:
    with contextlib.suppress(ValueError, TypeError, KeyError):
        return list(json.loads(data)["cells"]) if data and name.endswith(".ipynb") else None
    return None


def _content(name: str, data: bytes | None) -> object:
    """What counts in a comparison: not the layout of JSON, nor the cell ids that nbgrader makes up for old masters."""
    cells = _cells(name, data)
    return [cell | {"id": "", "source": "".join(cell.get("source", ""))} for cell in cells] if cells else data


def _text(name: str, data: bytes) -> str:
    cells = _cells(name, data)
    return "\n".join("".join(cell.get("source", "")) for cell in cells) if cells else data.decode("utf-8", "ignore")
