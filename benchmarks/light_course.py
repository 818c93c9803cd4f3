"""A plain nbgrader course with one light notebook: 25 cells, some sympy, one plot."""

import json
from pathlib import Path

EXERCISES = {
    "square": ("def square(v):\n    return v * v", "assert square(3) == 9", "assert square(-2) == 4"),
    "derivative": ("slope = sp.diff(sp.sin(x) * x**2, x)", "assert slope.subs(x, 0) == 0", "assert slope.has(sp.cos)"),
    "expansion": (
        "expanded = sp.expand((x * z + 1) ** 2)",
        "assert expanded.is_Add",
        "assert sp.simplify(expanded - (x * z + 1) ** 2) == 0",
    ),
    "gram": (
        "def gram(X):\n    return X @ X.T",
        "assert gram(points).shape == (40, 40)",
        "assert gram(points)[0, 0] > 0",
    ),
    "least": ("least = np.linalg.eigvalsh(np.eye(3)).min()", "assert least > 0", "assert np.isclose(least, 1)"),
    "series": (
        "series = sp.exp(x).series(x, 0, 4).removeO()",
        "assert series.subs(x, 0) == 1",
        "assert sp.degree(series) == 3",
    ),
    "norms": ("norms = np.linalg.norm(points, axis=1)", "assert len(norms) == 40", "assert (norms > 0).all()"),
}
SETUP = """\
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
x, z = sp.symbols("x z")
points = np.random.default_rng(0).normal(size=(40, 2))"""
SLOW = """
import time
import seaborn as sns
loading = time.process_time()
while time.process_time() < loading + 3:  # as if it parsed a large file
    table = np.sort(np.random.default_rng(1).normal(size=100_000))"""
PLOT = "figure, (left, right) = plt.subplots(1, 2)\nleft.scatter(*points.T)\nright.plot(sorted(points[:, 0]));"


def _text(source: str) -> dict[str, object]:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def _code(source: str, grade_id: str, **flags: object) -> dict[str, object]:
    nbgrader = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": grade_id} | flags
    return {
        "cell_type": "code",
        "metadata": {"nbgrader": nbgrader},
        "source": source,
        "outputs": [],
        "execution_count": None,
    }


def write_light_course(root: Path, *, slow_setup: bool = False) -> None:
    cells = [_text("# A light assignment"), _code(SETUP + SLOW * slow_setup, "setup", locked=True)]
    samples = ["version = 1"]
    for name, (solution, visible, hidden) in EXERCISES.items():
        test = f"{visible}\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
        cells += [
            _text(f"## {name}"),
            _code(f"### BEGIN SOLUTION\n{solution}\n### END SOLUTION", name, solution=True),
            _code(test, f"{name}-test", grade=True, locked=True, points=1),
        ]
        samples.append(f'[[answer]]\nexercise = "{name}"\ncode = "pass"\nverdict = "failed"\nsays = "NameError"')
    cells += [_text("## A picture"), _code(PLOT, "plot", locked=True)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [cell | {"id": f"cell-{index}"} for index, cell in enumerate(cells)]
    (root / "source/light").mkdir(parents=True)
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}, "cells": cells}
    (root / "source/light/light.ipynb").write_text(json.dumps(notebook))
    (root / "source/light.answers.toml").write_text("\n".join(samples))
    (root / "nbgrader_config.py").write_text("c = get_config()\nc.CourseDirectory.course_id = 'light'\n")
