import json
import pkgutil
import tomllib
from pathlib import Path

import nbformat
import pytest

from mercer.course.master import grade_id_of
from mercer_checks import host
from support import ROOT

HERE = Path(__file__).parent
SOLUTIONS = ROOT / "solutions"


@pytest.fixture(scope="session")
def masters():
    """The cells of the first five assignments, by name."""
    return {path.stem: nbformat.read(path, 4).cells for path in sorted(SOLUTIONS.glob("0[1-5]*/*.ipynb"))}


@pytest.fixture(scope="session")
def cells_of(masters):
    """The master's own cells that an exercise needs: setup, the problems so far, its answer and its tests."""

    def cells_of(exercise):
        cells = next(cells for cells in masters.values() if any(cell.id == exercise for cell in cells))
        ids = [grade_id_of(cell) or "" for cell in cells]
        given = ("setup", "student_id", "version", "examples", "symbols_", "problem_")
        above = [cell for cell in cells[: ids.index(exercise)] if (grade_id_of(cell) or "").startswith(given)]
        return above + [cell for cell, name in zip(cells, ids, strict=True) if name.partition("-")[0] == exercise]

    return cells_of


@pytest.fixture
def typed(monkeypatch):
    """A list for the cells that the student has run, which the checks read as they would under a grader."""

    def beside(module, name, arguments):
        return pkgutil.resolve_name(f"{module}:{name}")(*arguments)

    cells = []
    monkeypatch.setattr(host, "current", host.Host(lambda _: None, beside, lambda: list(enumerate(cells, 1))))
    return cells


@pytest.fixture(scope="session")
def labelled():
    """Model-labelled answers as (code, whether it is right, or None if its notation is unknown), by exercise."""
    answers = {}
    for row in map(json.loads, (HERE / "answers.jsonl").read_text("utf-8").splitlines()):
        answers.setdefault(row["exercise"], []).append((row["code"], row["correct"]))
    for exercise, variants in tomllib.loads((HERE / "variants.toml").read_text("utf-8")).items():
        for kind, right in {"right": True, "wrong": False, "unknown_notation": None}.items():
            rows = [(variants.get("before", "") + code, right) for code in variants.get(kind, ())]
            answers.setdefault(exercise, []).extend(rows)
    return answers
