"""A made-up class, whose notebooks are put together from the sample answers."""

import json
import random
import tomllib
from pathlib import Path

from mercer.base.files import write_atomic
from mercer.course.config import Course
from mercer.course.load import prepare
from mercer.course.master import Notebook
from mercer.course.samples import read_samples, solutions_of, with_answers
from mercer.course.versions import ID_CELL, id_line, versioned_exercises


def synthetic_notebooks(course: Course, name: str, students: int, prefix: str = "") -> list[dict[str, Notebook]]:
    """Each student's notebooks, by name. The first makes no mistake, and each next one makes more.

    With a `prefix`, they are the versions of that and 1, 2, and so on. Otherwise they are the common one.
    """
    prepared, samples = prepare(course, name), read_samples(course, name).answers
    rng, work = random.Random(name), []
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
            answers |= {question: texts[rank] for question, texts in _written(name).items() if rank < len(texts)}
            answers |= {ID_CELL: id_line(f"{prefix}{rank + 1}")} if personal else {}
            notebooks[each.master.name] = with_answers(each.released, answers)
        work.append(notebooks)
    return work


def _written(name: str) -> dict[str, list[str]]:
    """Answers in the first students' own words, by grade_id, so that there is something to mark."""
    return dict(tomllib.loads(Path(__file__).with_name("written.answers.toml").read_text("utf-8")).get(name, {}))


def hand_in(course: Course, name: str, student: str, notebooks: dict[str, Notebook]) -> None:
    for notebook_name, notebook in notebooks.items():
        write_atomic(
            course.folder("submitted", name, student) / f"{notebook_name}.ipynb", json.dumps(notebook).encode()
        )
