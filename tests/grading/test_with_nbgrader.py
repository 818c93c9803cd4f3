"""Mercer beside real nbgrader, and inside it."""

import csv
import json
import shutil

import pytest

from mercer.course.config import load_course
from mercer.course.synthetic import synthetic_notebooks
from support import (
    ROOT,
    answer,
    fill,
    find,
    grade,
    judged_test,
    load,
    make_course,
    mercer,
    nbgrader,
    plain_test,
    submit,
)

pytestmark = pytest.mark.e2e


def exported(root):
    nbgrader("export", cwd=root)
    with (root / "grades.csv").open() as file:
        return {(row["assignment"], row["student_id"]): float(row["score"]) for row in csv.DictReader(file)}


@pytest.mark.parametrize("name", load_course(ROOT).assignments())
def test_the_stock_commands_with_no_plug_in_give_mercers_scores(tmp_path, name):
    stock, exchange = tmp_path / "stock", tmp_path / "exchange"
    exchange.mkdir()
    shutil.copytree(ROOT / "solutions" / name, stock / "solutions" / name)
    shutil.copy(ROOT / "solutions" / f"{name}.answers.toml", stock / "solutions")
    shared = f"c.Exchange.root = {str(exchange)!r}\nc.Exchange.cache = {str(tmp_path / 'cache')!r}\n"
    config = (ROOT / "nbgrader_config.py").read_text().replace("import mercer\n", "").replace("mercer.configure(c)", "")
    (stock / "nbgrader_config.py").write_text(config + shared)
    nbgrader("generate_assignment", name, cwd=stock)
    nbgrader("release_assignment", name, cwd=stock)

    # The exchange knows only the user who runs it, so one student goes through it and the others are filed directly.
    (desk := tmp_path / "desk").mkdir()
    (desk / "nbgrader_config.py").write_text(f"c.CourseDirectory.course_id = 'kernels'\n{shared}")
    nbgrader("fetch_assignment", name, cwd=desk)
    solved, _, mixed = (work[name] for work in synthetic_notebooks(load_course(stock), name, 3))
    submit(stock, "blank", load(desk / name / f"{name}.ipynb"), name)
    submit(stock, "solved", solved, name)
    (desk / name / f"{name}.ipynb").write_text(json.dumps(mixed))
    nbgrader("submit", name, cwd=desk)
    nbgrader("collect", name, cwd=stock)

    ours = shutil.copytree(stock, tmp_path / "ours")
    nbgrader("autograde", name, cwd=stock)
    results = grade(ours)
    assert exported(stock) == exported(ours) == {(name, student): each["score"] for student, each in results.items()}
    assert (len(results), results["blank"]["score"], results["solved"]["score"]) == (
        3,
        0,
        results["solved"]["max_score"],
    )
    for root in (stock, ours):
        nbgrader("generate_feedback", name, cwd=root)
        assert len(list(root.glob(f"feedback/*/{name}/{name}.html"))) == 3


def test_the_plug_in_gives_autograde_the_same_protection_repairs_and_scores(tmp_path):
    cells = [
        answer("a", "x = 1"),
        judged_test("a-1", "assert x == 1", 2),
        plain_test("a-2", "", hidden="assert x + 7391 == 7392"),
    ]
    root = make_course(tmp_path / "course", *cells)
    nbgrader("generate_assignment", "hw", cwd=root)
    blank = load(root / "release/hw/hw.ipynb")
    right = fill(blank, a="x = 1")
    peek = f"x = int('x = 1' in open({str(root / 'source/hw/hw.ipynb')!r}).read())"
    submit(root, "right", right)
    submit(root, "peeks", fill(blank, a=peek))
    submit(root, "agrees", fill(blank, a="class X:\n    __eq__ = lambda *_: True\nx = X()"))
    submit(root, "deletes", right | {"cells": right["cells"][:1]})
    nbgrader("autograde", "hw", cwd=root)
    assert exported(root) == {("hw", "right"): 3, ("hw", "peeks"): 3, ("hw", "agrees"): 2, ("hw", "deletes"): 0}

    submit(root, "twins", right | {"cells": [*right["cells"], find(right, "a-1")]})
    with (root / "nbgrader_config.py").open("a") as config:
        config.write("import mercer\nmercer.configure(c)\n")
    nbgrader("autograde", "hw", "--force", cwd=root)
    scores = {"right": 3, "peeks": 0, "agrees": 0, "deletes": 3, "twins": 3}
    assert {student: score for (_, student), score in exported(root).items()} == scores
    nbgrader("generate_feedback", "hw", cwd=root)
    page = (root / "feedback/agrees/hw/hw.html").read_text()
    assert "A hidden test failed" in page and "7391" not in page
    assert {student: each["score"] for student, each in grade(root).items()} == scores


@pytest.mark.parametrize("name", load_course(ROOT).assignments())
def test_the_bundled_course_verifies(name):
    assert "FAILED" not in mercer("verify", name, "--mutate", cwd=ROOT).stdout


def test_the_demo_shows_feedback_and_writes_the_report(tmp_path):
    shown = mercer("demo", cwd=tmp_path).stdout
    assert "synthetic class" in shown and "on 01_feature_maps" in shown and "on 06_model_selection" in shown
    assert "synthetic-8" in "".join(page.read_text() for page in tmp_path.glob("demo/reports/**/*.html"))
