"""Mercer beside real nbgrader, and inside it."""

import csv
import json
import shutil

import pytest

from mercer.authoring.synthetic import synthetic_notebooks
from mercer.course.config import load_course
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
    save,
    submit,
)

pytestmark = pytest.mark.e2e


def exported(root):
    nbgrader("export", cwd=root)
    with (root / "grades.csv").open() as file:
        return {(row["assignment"], row["student_id"]): float(row["score"]) for row in csv.DictReader(file)}


def test_the_stock_commands_with_no_plug_in_give_mercers_scores(tmp_path):
    stock, exchange, run = (tmp_path / name for name in ("stock", "exchange", "run"))
    exchange.mkdir()
    shutil.copytree(ROOT / "solutions", stock / "solutions")
    shared = f"c.Exchange.root = {str(exchange)!r}\nc.Exchange.cache = {str(tmp_path / 'cache')!r}\n"
    config = (ROOT / "nbgrader_config.py").read_text().replace("import mercer\n", "").replace("mercer.configure(c)", "")
    (stock / "nbgrader_config.py").write_text(config + shared)
    nbgrader("generate_assignment", "*", cwd=stock)
    course = load_course(stock)
    names = course.assignments()
    for name in names:
        solved, mixed = (work[name] for work in synthetic_notebooks(course, name, 2))
        submit(stock, "solved", solved, name)
        submit(stock, "mixed", mixed, name)

    # The exchange knows only the user who runs it, so that student alone goes through it, and hands in the blank.
    run.mkdir()
    (run / "nbgrader_config.py").write_text(f"c.CourseDirectory.course_id = 'kernels'\n{shared}")
    for command, place in (
        ("release_assignment", stock),
        ("fetch_assignment", run),
        ("submit", run),
        ("collect", stock),
    ):
        nbgrader(command, names[0], cwd=place)

    ours = shutil.copytree(stock, tmp_path / "ours")
    nbgrader("autograde", "*", cwd=stock)
    mercer("grade", "--json", "results.json", cwd=ours, expect=1)  # the common version states no id
    results = json.loads((ours / "results.json").read_text())["submissions"]
    assert len(results) == 2 * len(names) + 1
    assert all(each["score"] == each["max_score"] for each in results if each["student"] == "solved")
    for root in (stock, ours):
        nbgrader("generate_feedback", names[0], cwd=root)
        assert len(list(root.glob("feedback/*/*/*.html"))) == 3
    assert exported(stock) == (scores := exported(ours))
    # The written answers are not marked yet, so the totals are the automatic scores.
    assert scores.items() >= {((each["assignment"], each["student"]), each["score"]) for each in results}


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
    assert {student: each["score"] for student, each in grade(root, expect=1).items()} == scores


def test_validate_shows_the_verdict(tmp_path):
    save(tmp_path / "02_psd.ipynb", fill(load(ROOT / "assignments/02_psd/02_psd.ipynb"), psd_witness="c = [1, 1]"))
    said = nbgrader("validate", "02_psd.ipynb", cwd=tmp_path).stdout
    assert "FAILED" in said and "Hint:" in said and "see the verdict above" not in said
