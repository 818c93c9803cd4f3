"""Small courses and notebooks for tests, and ways to run commands on them."""

import copy
import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # nbgrader runs `alembic` and `python`
KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


def cell(source, cell_type="code", grade_id=None, tags=(), **flags):
    metadata = {"tags": list(tags)} if tags else {}
    if grade_id:
        blank = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
        metadata["nbgrader"] = blank | flags | {"grade_id": grade_id}
    made = {"cell_type": cell_type, "metadata": metadata, "source": source} | ({"id": grade_id} if grade_id else {})
    return made | ({"outputs": [], "execution_count": None} if cell_type == "code" else {})


def text(source):
    return cell(source, "markdown")


def locked(grade_id, source, tags=()):
    return cell(source, grade_id=grade_id, tags=tags, locked=True)


def answer(grade_id, solution):
    return cell(f"### BEGIN SOLUTION\n{solution}\n### END SOLUTION", grade_id=grade_id, solution=True)


def written(grade_id, solution, points=2):
    return cell(solution, "markdown", grade_id, solution=True, grade=True, points=points)


def plain_test(grade_id, source, points=1, hidden=None, tags=()):
    if hidden:
        source += f"\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    return cell(source, grade_id=grade_id, tags=tags, grade=True, locked=True, points=points)


def judged_test(grade_id, source, points=1, hidden=None):
    return plain_test(grade_id, source, points, hidden, tags=["mercer-judged"])


def notebook(*cells):
    cells = [{"id": f"cell-{i}"} | copy.deepcopy(each) for i, each in enumerate(cells)]
    return {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": KERNELSPEC}, "cells": cells}


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), "utf-8")
    return path


def load(path):
    content = json.loads(Path(path).read_text("utf-8"))
    for each in content["cells"]:
        each["source"] = "".join(each["source"])
    return content


def find(content, grade_id):
    return next(c for c in content["cells"] if c["metadata"].get("nbgrader", {}).get("grade_id") == grade_id)


def fill(content, **answers):
    """A copy of a notebook with some cells' sources replaced, by grade_id."""
    content = copy.deepcopy(content)
    for grade_id, source in answers.items():
        find(content, grade_id)["source"] = source
    return content


def make_course(root, *cells, config="", name="hw"):
    """A course with nbgrader's default folders and one master, not yet released."""
    save(root / "source" / name / f"{name}.ipynb", notebook(*cells))
    (root / "nbgrader_config.py").write_text(f"c = get_config()\nc.CourseDirectory.course_id = 'course'\n{config}\n")
    return root


def submit(root, student, content, name="hw", timestamp=None):
    path = save(root / "submitted" / student / name / f"{name}.ipynb", content)
    if timestamp:
        (path.parent / "timestamp.txt").write_text(timestamp)
    return path


def run(module, *args, cwd, expect=0, env=None):
    """Run `python -m module args`; `expect` is the exit status, or None for any."""
    command = [sys.executable, "-m", module, *map(str, args)]
    env = os.environ | {"COLUMNS": "200", "PATH": PATH} | (env or {})
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert expect in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def mercer(*args, **options):
    return run("mercer", *args, **options)


def nbgrader(*args, **options):
    return run("nbgrader", *args, **options)


def grade(root, *args, expect=0, **options):
    """Run `mercer grade` and return its JSON submissions by student."""
    mercer("grade", *args, "--json", root / "results.json", cwd=root, expect=expect, **options)
    return {each["student"]: each for each in json.loads((root / "results.json").read_text("utf-8"))["submissions"]}


def only(tests):
    [test] = tests.values()
    return test
