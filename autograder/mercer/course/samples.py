"""Sample answers, right and wrong, from the `.answers.toml` beside an assignment's folder."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from mercer.base.errors import MercerError
from mercer.base.files import read_toml
from mercer.course.config import Course
from mercer.course.master import Master, Notebook, grade_id_of

T = TypeVar("T")


@dataclass(frozen=True)
class Sample:
    exercise: str
    code: str
    verdict: str
    note: str = ""
    diagnosis: str = ""  # the id of a misconception that must be named
    says: str = ""  # text that must be in the message


@dataclass(frozen=True)
class Survivor:
    """A change to a solution that is still a right answer."""

    exercise: str
    change: str
    reason: str


@dataclass(frozen=True)
class Samples:
    answers: tuple[Sample, ...] = ()
    survivors: tuple[Survivor, ...] = ()


def samples_path(course: Course, name: str) -> Path:
    folder = course.folder("source", name)
    return folder.with_name(f"{name}.answers.toml")


def read_samples(course: Course, name: str) -> Samples:
    path = samples_path(course, name)
    data = read_toml(path)
    samples = Samples(_entries(path, data, "answer", Sample), _entries(path, data, "survivor", Survivor))
    if data:
        raise MercerError(f"{path} has {next(iter(data))!r}, but only [[answer]] and [[survivor]] are read.")
    for number, sample in enumerate(samples.answers, 1):
        if sample.verdict not in ("passed", "failed", "undecided"):
            raise MercerError(f"{path}, answer {number}: the verdict must be passed, failed or undecided.")
        if sample.verdict == "failed" and not (sample.diagnosis or sample.says):
            raise MercerError(
                f"{path}, answer {number}: a failed answer needs a `diagnosis`, or what the message `says`."
            )
    if any(not survivor.reason.strip() for survivor in samples.survivors):
        raise MercerError(f"{path}: each survivor needs the reason why it is a right answer.")
    return samples


def _entries(path: Path, data: dict[str, Any], key: str, kind: type[T]) -> tuple[T, ...]:
    entries = []
    for number, entry in enumerate(data.pop(key, []), 1):
        try:
            if not all(isinstance(value, str) for value in dict(entry).values()):
                raise TypeError("each value must be text")
            entries.append(kind(**entry))
        except (TypeError, ValueError) as error:
            raise MercerError(f"{path}, {key} {number}: {str(error).rpartition('__init__() ')[2]}.") from error
    return tuple(entries)


def with_answers(notebook: Notebook, answers: dict[str, str]) -> Notebook:
    """A copy with these cells' sources replaced, by grade_id."""
    cells = [cell | {"source": answers.get(grade_id_of(cell) or "", cell["source"])} for cell in notebook["cells"]]
    return dict(notebook) | {"cells": cells}


def solutions_of(master: Master, solution: Notebook) -> dict[str, str]:
    """The master's own answers, by grade_id, without the lines that mark them."""
    asked = {cell.grade_id for cell in master.cells if cell.role in ("answer", "written")}
    return {
        str(grade_id_of(cell)): re.sub(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?", "", cell["source"]).strip("\n")
        for cell in solution["cells"]
        if grade_id_of(cell) in asked
    }
