"""The manual's examples run, its commands and options exist, and its links lead somewhere."""

import functools
import json
import re
import shlex
import shutil
import zipfile

import pytest
import sympy

import instructor
from mercer.authoring.synthetic import synthetic_notebooks
from mercer.course.config import load_course
from mercer_checks import maths
from support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def fences(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


@functools.cache
def help_of(*command):
    return instructor.command(ROOT, *command, "--help")


@each_page
def test_commands_and_options_exist(page):
    missing = []
    for command, rest in re.findall(r"(?m)(?:^|`|\$ |/)mercer ([a-z]+)([^`\n#|]*)", page.read_text("utf-8")):
        words = [command, *rest.split()[:1]] if command == "package" and re.match(r" [a-z]", rest) else [command]
        missing += [option for option in re.findall(r"--[a-z-]+", rest) if option not in help_of(*words)]
        missing += [] if f"  {command} " in help_of() else [command]
    assert missing == []


@each_page
def test_links_lead_somewhere(page):
    def anchors(path):
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    text = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"))
    links = [
        (page.parent / path if path else page, part) for path, part in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", text)
    ]
    assert [(path, part) for path, part in links if not path.exists() or (part and part not in anchors(path))] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []


# The authoring guide and the rules' page have tests of their own, since their examples are cells and faults.
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if fences(page, "python") and page.name not in ("authoring.md", "rules.md")],
    ids=lambda page: page.name,
)
def test_python_examples_run_quietly(page, tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(fences(page, "python")), "utf-8")
    assert run("examples", cwd=tmp_path).stderr == ""


def follow(page, folder):
    """Run a page's commands. Gives the folder that they end in, and each one's exit status."""
    statuses = {}
    for line in "".join(fences(page, "sh")).splitlines():
        program, *args = shlex.split(line)
        if program == "cd":
            folder = folder / args[0]
        else:
            statuses[line] = run(program, *args, cwd=folder, expect=None).returncode
    return folder, statuses


@pytest.mark.e2e
def test_the_instructors_guide(tmp_path):
    (tmp_path / "roster.csv").write_text("id\ns001\ns002\n")
    with zipfile.ZipFile(tmp_path / "submissions.zip", "w") as archive:
        for student, work in zip(("s001", "s002"), synthetic_notebooks(load_course(ROOT), "02_psd", 2), strict=True):
            archive.writestr(f"{student}/02_psd.ipynb", json.dumps(work["02_psd"]))
    course, statuses = follow(ROOT / "docs/instructor.md", tmp_path)
    # The written answers are still to be marked, and neither notebook states an id.
    assert {line: status for line, status in statuses.items() if status} == {
        line: 1 for line in statuses if line.startswith(("mercer grade", "mercer export"))
    }
    shown = json.loads(fences(ROOT / "docs/instructor.md", "json")[0])["submissions"][0]
    real = json.loads((course / "results.json").read_text())["submissions"][0]
    assert (shown.keys(), shown["tests"][0].keys()) == (real.keys(), real["tests"][0].keys())
    assert real["score"] == real["max_score"]


@pytest.mark.e2e
def test_the_students_guide(tmp_path):
    shutil.copy(ROOT / "solutions/01_feature_maps/01_feature_maps.ipynb", tmp_path)
    assert set(follow(ROOT / "docs/student.md", tmp_path)[1].values()) == {0}


def test_the_readmes_feedback_is_real():
    phi = sympy.sympify(re.search(r"`phi = (.*?)`", PAGES[0].read_text("utf-8"))[1])
    verdict = maths.verdict_of(maths.check_feature_map, phi, "(x·z + 1)²", dimension=2, name="phi")
    assert f"{verdict}\n" in fences(PAGES[0], "text")
