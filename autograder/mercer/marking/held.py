"""The totals that no mark on the page can settle, with what would."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from mercer.runs.standings import ClassMarks, Standing

_ADVICE = re.compile(r"(?s)(.+) \(([^()]+)\)")  # a doubt ends in what to do about it


@dataclass(frozen=True)
class Held:
    reason: str
    remedy: str
    students: list[str]


def held_totals(marks: ClassMarks, unreadable: Collection[str]) -> list[Held]:
    """`unreadable` are those with a mark to be given, and no graded notebook to give it on."""
    students = defaultdict(list)
    for standing in marks.standings:
        for cause in _causes(marks.assignment, standing, standing.holder in unreadable):
            students[cause].append(standing.person.label)
    return [Held(_sentence(reason), _sentence(remedy), who) for (reason, remedy), who in students.items()]


def _causes(assignment: str, standing: Standing, is_unreadable: bool) -> Iterator[tuple[str, str]]:
    grade = f"run `mercer grade {assignment}`"
    if standing.stale:
        yield "the work or the master is new since the last grading", f"{grade}. Marks on unchanged answers stay"
    elif standing.error:
        yield f"not graded: {standing.error}", f"mend or replace the file in `submitted/`, then {grade}"
    elif is_unreadable:
        yield "the graded notebook cannot be read", f"run `mercer grade {assignment} --force`"
    for doubt in filter(None, re.split(r"(?<=\)); ", standing.doubt)):  # there may be several
        advised = _ADVICE.fullmatch(doubt)
        yield (advised[1], advised[2]) if advised else (doubt, f"collect their work when you have it, then {grade}")


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."
