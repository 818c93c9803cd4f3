import json
import tomllib
from pathlib import Path

import nbformat
import pytest

from support import ROOT

HERE = Path(__file__).parent
SOLUTIONS = ROOT / "solutions"


@pytest.fixture(scope="session")
def masters():
    """The cells of the first four assignments, by name."""
    return {path.stem: nbformat.read(path, 4).cells for path in sorted(SOLUTIONS.glob("0[1-4]*/*.ipynb"))}


@pytest.fixture(scope="session")
def cells_of(masters):
    """The master's own cells that an exercise needs: setup, answer and tests."""

    def cells_of(exercise):
        cells = next(cells for cells in masters.values() if any(cell.id == exercise for cell in cells))
        needed = ("setup", "examples", f"symbols_{exercise}", exercise)
        return [cell for cell in cells if cell.id in needed or cell.id.startswith(f"{exercise}-")]

    return cells_of


@pytest.fixture(scope="session")
def labelled():
    """Model-labelled answers as (code, whether it is right, or None if its notation is unknown), by exercise."""
    answers = {}
    for row in map(json.loads, (HERE / "answers.jsonl").read_text("utf-8").splitlines()):
        answers.setdefault(row["exercise"], []).append((row["code"], row["correct"]))
    for exercise, variants in tomllib.loads((HERE / "variants.toml").read_text("utf-8")).items():
        for kind, right in {"right": True, "wrong": False, "unknown_notation": None}.items():
            answers[exercise] += [(variants.get("before", "") + code, right) for code in variants.get(kind, ())]
    return answers
