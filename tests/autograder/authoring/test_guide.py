"""An instructor who does just what docs/authoring.md says ends with graded exercises of their own."""

import re
import shlex

import pytest

from mercer.course.config import load_course
from mercer.gradebook.results import stored_results
from support import ROOT, cell, fill, load, mercer, save, submit

GUIDE = (ROOT / "docs/authoring.md").read_text("utf-8")
FLAGS = {
    "Read-only": {"locked": True},
    "Autograded answer": {"solution": True},
    "Autograded tests": {"grade": True, "locked": True},
}


def fences(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", GUIDE)


def cells():
    described = r"\*\*([\w -]+)\*\* cell, ID `([\w-]+)`(?:, worth (\d+) points)?[^\n]*\n\n```python\n(.*?)\n```"
    found = re.findall(described, GUIDE, re.DOTALL)
    assert len(found) == len(fences("python"))
    return [
        cell(source, grade_id=name, **FLAGS[kind], **({"points": int(points)} if points else {}))
        for kind, name, points, source in found
    ]


@pytest.mark.e2e
def test_the_guides_steps(tmp_path):
    def run(block):
        for line in block.splitlines():
            _, *args = shlex.split(line)
            mercer(*args, *(["-j", 1] if args[0] in ("verify", "grade") else []), cwd=tmp_path)

    start, release, grade = fences("sh")
    run(start)
    master = load(path := tmp_path / "solutions/algebra/algebra.ipynb")
    save(path, master | {"cells": master["cells"] + cells()})
    with (tmp_path / "solutions/algebra.answers.toml").open("a", encoding="utf-8") as samples:
        samples.write("\n" + "".join(fences("toml")))
    run(release)
    blank = load(tmp_path / "assignments/algebra/algebra.ipynb")
    centre = 'centre, steadier = 5.14, "mean"'
    submit(
        tmp_path,
        "s001",
        fill(blank, gradient="gradient = [2 * x, x**2]", eigenvector="v = '(-½, -1, -½)'", centre=centre),
        "algebra",
    )
    run(grade)
    tests = {test.id: test for test in stored_results(load_course(tmp_path), "algebra")["s001"].tests}
    assert {name: test.score for name, test in tests.items() if test.score} == {
        "eigenvector-stretched": 3,
        "centre-right": 1,
    }
    assert "At x = 1, y = 1" in tests["gradient-slopes"].message


@pytest.mark.parametrize(
    ("gradient", "v", "status"),
    [
        ("np.array([[2 * y * x], [sp.cos(-y) + x * x]])", "sp.Matrix([1, 2, 1]).T / sp.sqrt(6)", "passed"),
        ("r'\\begin{pmatrix} 2xy \\\\ x^2 + \\cos y \\end{pmatrix}'", "[1e-20, 2e-20, 1e-20]", "passed"),
        ("[x**2 + sp.cos(y), 2 * x * y]", "[0.41, 0.83, 0.41]", "failed"),
        ("2 * x * y + x**2 + sp.cos(y)", "[np.nan] * 3", "failed"),
        ("None", "[1e-20, 0, 0]", "failed"),
    ],
)
def test_its_exercises_take_every_right_answer_and_no_other(mark, gradient, v, status):
    setup = load(ROOT / "autograder/mercer/authoring/template/master.ipynb")["cells"][1]
    tests = mark([setup, *cells()[:5]], gradient=f"gradient = {gradient}", eigenvector=f"v = {v}")
    assert [test.status for test in tests.values()] == [status, status]
