"""One small class, whose marks every route must reproduce."""

import json
import re
import shutil
import zipfile
from types import SimpleNamespace

import pytest

from mercer.authoring.release import release
from mercer.course.config import load_course
from support import answer, fill, judged_test, load, locked, make_course, notebook, plain_test, save, submit, text

SECRET = "8675309"
HOSTILE = "oops\n::error::forged\n  ::add-mask::x\nsee ##[error]forged ```\n</details><img src=x> [a](b) \x1b[2J \ufffe"
DOUBT = """\
from mercer_checks.verdict import CheckUndecided, undecided
if colour == "teal":
    raise CheckUndecided(undecided("the colour is blue", "It is hard to say."))
assert colour == "blue", "The sky is not that colour."
"""
CELLS = (
    text("# Squares\n\nSquare a number, and name a colour."),
    locked("setup", "import math"),
    answer("square", "def square(x):\n    return math.prod([x, x])"),
    judged_test("square-small", "assert square(2) == 4", 2),
    judged_test("square-large", "assert square(0) == 0", 3, hidden=f"assert square({SECRET}) == {SECRET} ** 2"),
    answer("colour", "colour = 'blue'"),
    judged_test("colour-sky", DOUBT, 1),
    plain_test("colour-text", "assert isinstance(colour, str)", 1),
)
OTHER = (
    text("# Cubes"),
    locked("setup", "import math"),
    answer("cube", "n = 8"),
    plain_test("cube-two", "assert n == 8"),
)
RIGHT = {"square": "def square(x):\n    return x * x", "colour": "colour = 'blue'"}
WORK = {
    "s001": RIGHT,
    "s002": RIGHT | {"square": "def square(x):\n    return x + x"},
    "s003": RIGHT | {"colour": "colour = 'teal'"},
    "s004": RIGHT | {"square": f"def square(x):\n    raise ValueError({HOSTILE!r})"},
}
# By student, in the order of the tests. s005's file is cut short, and s006 hands in s001's work as a ZIP.
MARKS = {
    "s001": [2, 3, 1, 1],
    "s002": [2, 0, 1, 1],
    "s003": [2, 3, None, 1],
    "s004": [0, 0, 1, 1],
    "s005": [],
    "s006": [2, 3, 1, 1],
}


@pytest.fixture(scope="session")
def known():
    return SimpleNamespace(secret=SECRET, hostile=HOSTILE, marks=MARKS, work=WORK)


@pytest.fixture(scope="session")
def original_course(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("course"), *CELLS)
    save(root / "source/other/other.ipynb", notebook(*OTHER))
    for name in ("hw", "other"):
        release(load_course(root), name)
    released = load(root / "release/hw/hw.ipynb")
    for student, answers in WORK.items():
        path = submit(root, student, {})
        path.write_text(json.dumps(fill(released, **answers), indent=1))
    submit(root, "s005", {}).write_text(json.dumps(released)[:300])
    (root / "submitted/s006/hw").mkdir(parents=True)
    with zipfile.ZipFile(root / "submitted/s006/hw/work.zip", "w") as archive:
        archive.write(root / "submitted/s001/hw/hw.ipynb", "hw.ipynb")
    return root


@pytest.fixture
def course(original_course, tmp_path):
    return shutil.copytree(original_course, tmp_path / "course")


@pytest.fixture(autouse=True)
def not_on_github(monkeypatch):
    """Or these tests would annotate the workflow that runs them."""
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "GITHUB_WORKSPACE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def obeyed():
    """The commands that GitHub's runner would find in a log, as (name, the whole line)."""

    def obeyed(log):
        commands, token = [], None
        for line in re.split(r"\r\n?|\n", log):
            if not (match := re.match(r"\s*::([^ ]*?)(?: .*?)?::", line) or re.search(r"##\[([^ \]]*).*?\]", line)):
                continue
            if token:
                token = None if match[1] == token else token
            elif match[1] == "stop-commands":
                token = line.split("::")[2]
            else:
                commands.append((match[1], line))
        assert token is None, "commands were never turned on again"
        return commands

    return obeyed
