"""A made-up class, whose notebooks are put together from the sample answers."""

import json
import random
import re
import tomllib
from pathlib import Path

from mercer.base.files import write_atomic
from mercer.course.config import Course
from mercer.course.load import prepare
from mercer.course.master import Cell, Notebook
from mercer.course.samples import read_samples, solutions_of, with_answers
from mercer.course.versions import ID_CELL, id_line, versioned_exercises

_OWN_CELL = """\
def worst_gap(features, kernel, tries=40):
    # I kept losing a factor of two somewhere, so this tries a lot of made up points and tells me
    # where my features and the kernel are furthest apart, which is quicker than expanding it all again.
    worst, where = 0, None
    for step in range(1, tries):
        left, right = (step % 7 - 3, step % 5 - 2), (step % 3 - 1, step % 11 - 5)
        gap = abs(sum(p * q for p, q in zip(features(left), features(right))) - kernel(left, right))
        if gap > worst + 1e-7:
            worst, where = gap, (left, right)
    return round(worst, 4), where"""
_DISGUISE = {"worst_gap": "check", "worst": "most", "step": "i", "left": "a", "right": "b", "gap": "d", "lot": "bunch"}


def synthetic_notebooks(course: Course, name: str, students: int, prefix: str = "") -> list[dict[str, Notebook]]:
    """Each student's notebooks, by name. The first makes no mistake, and each next one makes more.

    With a `prefix`, they are the versions of that and 1, 2, and so on. Otherwise they are the common one.
    """
    prepared, samples = prepare(course, name), read_samples(course, name).answers
    written = _written(name)
    rng, words, work = random.Random(name), random.Random(name), []
    for rank in range(students):
        notebooks = {}
        for each in prepared:
            answers = solutions_of(each.master, each.solution)
            personal = versioned_exercises(each.master) if prefix else []
            for exercise in answers:
                verdict = "failed" if rng.random() < 0.7 * rank / max(students - 1, 1) else "passed"
                fitting = [
                    sample.code for sample in samples if (sample.exercise, sample.verdict) == (exercise, verdict)
                ]
                # The samples answer the common version. Earlier ones are likelier, as some mistakes are commoner.
                if fitting and (verdict == "failed" or exercise not in personal):
                    answers[exercise] = rng.choices(fitting, [0.5**i for i in range(len(fitting))])[0].strip("\n")
            for cell in each.master.cells:
                if cell.role == "written" and cell.cell_type == "markdown":
                    answers[str(cell.grade_id)] = _attempt(answers[str(cell.grade_id)], words)
            answers |= {question: texts[rank] for question, texts in written.items() if rank < len(texts)}
            answers |= {ID_CELL: id_line(f"{prefix}{rank + 1}")} if personal else {}
            notebooks[each.master.name] = with_answers(each.released, answers)
        work.append(notebooks)
    return work


def _written(name: str) -> dict[str, list[str]]:
    """Answers in the first students' own words, by grade_id, so that there is something to mark."""
    return dict(tomllib.loads(Path(__file__).with_name("written.answers.toml").read_text("utf-8")).get(name, {}))


def _attempt(model: str, rng: random.Random) -> str:
    """One short thought of the model answer's. The whole of it would be a copy."""
    thoughts = re.split(r"(?<=[.;])\s+", " ".join(model.split()))
    short = [thought for thought in thoughts if 4 <= len(thought.split()) <= 16 and thought.count("$") % 2 == 0]
    thought = rng.choice([*short, "I could not work this one out."])
    return f"{thought[0].upper()}{thought[1:].rstrip('.;')}."


def with_a_copy(author: dict[str, Notebook], copier: dict[str, Notebook]) -> list[dict[str, Notebook]]:
    """Their work, once the first has added a cell and the second has taken it, with a thin disguise."""
    name = next(iter(author))
    disguised = re.sub(r"\w+", lambda word: _DISGUISE.get(word[0], word[0]), _OWN_CELL).replace(", ", ",")
    cell: Cell = {"cell_type": "code", "id": "5d1c9e7a", "metadata": {}, "outputs": [], "execution_count": None}
    return [
        work | {name: work[name] | {"cells": [*work[name]["cells"], cell | {"source": source}]}}
        for work, source in ((author, _OWN_CELL), (copier, disguised))
    ]


def hand_in(course: Course, name: str, student: str, notebooks: dict[str, Notebook]) -> None:
    for notebook_name, notebook in notebooks.items():
        path = course.folder("submitted", name, student) / f"{notebook_name}.ipynb"
        write_atomic(path, json.dumps(notebook).encode())
