"""Mercer installed afresh, outside the checkout: as an instructor, a student, GitHub and Gradescope install it.

These need a package index. They are in one file so that they share their environments.
"""

import contextlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import time
import zipfile

import psutil
import pytest
import yaml

from mercer.authoring.synthetic import hand_in, synthetic_notebooks
from mercer.course.config import load_course
from mercer.course.load import prepare
from mercer.course.samples import read_samples, solutions_of
from mercer.package.autograder import FLAG
from support import ROOT, fill, load, save

pytestmark = [pytest.mark.e2e, pytest.mark.skipif(sys.platform != "linux", reason="they run shell scripts for Linux")]
UV = shutil.which("uv", path=sysconfig.get_path("scripts"))
MATHS, STUDY = "01_feature_maps", "06_model_selection"


def sh(*command, cwd, env=None, expect=0):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == expect, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done.stdout + done.stderr


class Environment:
    """A virtual environment, activated. uv fills it in a tenth of pip's time."""

    def __init__(self, folder):
        self.folder = folder
        sh(UV, "venv", "--seed", "--python", sys.executable, folder / "venv", cwd=folder)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GITHUB_"))}
        self.variables = inherited | {"VIRTUAL_ENV": str(folder / "venv"), "PATH": f"{folder}/venv/bin:{os.defpath}"}

    def run(self, *command, cwd=None, expect=0, **variables):
        return sh(*command, cwd=cwd or self.folder, env=self.variables | variables, expect=expect)

    def install(self, *what, cwd=None):
        self.run(UV, "pip", "install", "--reinstall-package=mercer", "-c", ROOT / "constraints.txt", *what, cwd=cwd)

    def run_workflow(self, path, expect):
        """Run a workflow's shell steps in a new clone, as the runner does. Gives the clone, the log and the summary."""
        repository, clone = path.parents[2], path.parents[2].with_name(f"{path.parents[2].name}-clone")
        commit(repository)
        sh("git", "clone", repository, clone, cwd=repository)
        self.run(UV, "pip", "uninstall", "mercer")
        summary = clone.with_name(f"{clone.name}.md")
        github = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(clone), "GITHUB_STEP_SUMMARY": str(summary)}
        [job] = yaml.safe_load(path.read_text())["jobs"].values()
        for step in job["steps"]:
            files = [value for key, value in step.get("with", {}).items() if key.endswith(("-file", "-path"))]
            assert all((clone / name).is_file() for name in files)
        *first, last = (step["run"] for step in job["steps"] if "run" in step)
        log = "".join(self.run("bash", "-ec", script, cwd=clone, **github) for script in first)
        log += self.run("bash", "-ec", last, cwd=clone, expect=expect, **github)
        return clone, log, summary.read_text("utf-8")


def commit(folder):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Work"]):
        sh("git", *command, cwd=folder)


def unzip(path, folder):
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            os.chmod(archive.extract(entry, folder), entry.external_attr >> 16 & 0o777)
    return folder


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The three forms in which Mercer is handed over."""
    tree = tmp_path_factory.mktemp("source") / "mercer"
    litter = shutil.ignore_patterns(".*_cache", ".git", "__pycache__", "demo", "build", "dist", "*venv*")
    shutil.copytree(ROOT, tree, ignore=litter)
    commit(tree)
    sh(sys.executable, "-m", "build", "--no-isolation", "--sdist", "--wheel", "--outdir", "../dist", cwd=tree)
    [wheel], [sdist] = (tree.parent.glob(f"dist/*.{suffix}") for suffix in ("whl", "tar.gz"))
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{tree.as_uri()}"}


@pytest.fixture(scope="module")
def instructor(sources, tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("instructor"))


@pytest.fixture(scope="module")
def bundled(sources, instructor):
    """The bundled course, with its packages as a Mercer that was installed from a wheel builds them."""
    instructor.install(sources["wheel"])
    instructor.run("mercer", "init", "course")
    root = instructor.folder / "course"
    instructor.run("mercer", "versions", "--off", cwd=root)  # the sample answers are for the common version
    for arguments in (["student"], ["gradescope", MATHS, "--hidden=visible"], ["gradescope", STUDY]):
        instructor.run("mercer", "package", *arguments, cwd=root)
    course = load_course(root)
    for name in (MATHS, STUDY):
        hand_in(course, name, "s001", synthetic_notebooks(course, name, 3)[1])
    instructor.run("mercer", "grade", "--json", "../reference.json", cwd=root)
    results = json.loads((instructor.folder / "reference.json").read_text())["submissions"]
    return course, {each["assignment"]: each for each in results}


def test_a_wheel_an_sdist_and_a_git_url_install_the_same_files_and_the_demo_runs(sources, instructor, tmp_path):
    [packages] = instructor.folder.glob("venv/lib/*/site-packages")
    installs = []
    for source in sources.values():
        instructor.install(source)
        [record] = packages.glob("mercer-*.dist-info/RECORD")
        rows = record.read_text().splitlines()  # each file, with its hash
        installs.append({row for row in rows if ".dist-info/" not in row or re.search("METADATA|entry_points", row)})
    assert installs[0] == installs[1] == installs[2]  # so one demo, which is slow, speaks for all
    folders = {row.split("/")[0] for row in installs[0]} - {"..", record.parent.name}
    assert folders == {"mercer", "mercer_checks", "mercer_course"}
    said = instructor.run("mercer", "demo", cwd=tmp_path)
    assert "synthetic-1" in said and "FAILED" in said and "not graded" not in said
    assert list(tmp_path.glob("demo/reports/*.html"))


def test_a_courses_workflow_verifies_and_grades(bundled, sources, instructor, course, known, obeyed):
    instructor.install(sources["wheel"])
    instructor.run("mercer", "package", "ci", cwd=course)
    shutil.copy(bundled[0].root / ".gitignore", course)
    workflow = course / ".github/workflows/grade.yml"
    assert workflow.read_bytes() == (bundled[0].root / ".github/workflows/grade.yml").read_bytes()
    clone, log, summary = instructor.run_workflow(workflow, expect=1)
    results = json.loads((clone / "results/results.json").read_text())["submissions"]
    assert {each["student"]: [test["score"] for test in each["tests"]] for each in results} == known.marks
    assert {name for name, _ in obeyed(log)} == {"error", "warning"} and "needs a person" in summary
    assert known.secret not in log + summary and (clone / "results/junit.xml").is_file()


def squeezed(text):
    return "".join(text.split())


def texts_in(data, name=""):
    """Every text in a ZIP: of notebooks' cells, and of the files in archives within it."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        archive = zipfile.ZipFile(io.BytesIO(data))
        return {k: v for inner in archive.namelist() for k, v in texts_in(archive.read(inner), inner).items()}
    if name.endswith(".ipynb"):
        return {name: squeezed("".join("".join(cell["source"]) for cell in json.loads(data)["cells"]))}
    return {name: squeezed(data.decode(errors="ignore"))}


def withheld(course):
    """What the masters and the sample answers hold beyond the released cells. A short text may recur by chance."""
    for name in course.assignments():
        for each in prepare(course, name):
            cells = each.master.by_grade_id
            texts = [
                *solutions_of(each.master, each.solution).items(),
                *((t.grade_id, t.source) for t in each.master.tests),
            ]
            texts += [(s.exercise, s.code) for s in read_samples(course, name).answers if s.exercise in cells]
            for grade_id, text in texts:
                given = cells[grade_id].released.split("\n")
                lines = (line for line in text.split("\n") if line not in given and "HIDDEN TESTS" not in line)
                if len(secret := squeezed("".join(lines))) >= 40:
                    yield f"{name} {grade_id}", secret


def test_the_students_package_holds_no_solution_sample_answer_or_hidden_test(bundled, sources):
    secrets = list(withheld(bundled[0]))

    def leaks(path):
        texts = texts_in(path.read_bytes())
        return {(what, name) for what, secret in secrets for name, text in texts.items() if secret in text}

    package = bundled[0].root / "dist/student.zip"
    assert leaks(package) == set()
    assert not [name for name in texts_in(package.read_bytes()) if "solutions/" in name or name.endswith(".toml")]
    assert len(leaks(sources["wheel"])) > 50  # the instructor's, so this search can find them


def test_a_student_installs_works_an_exercise_and_pushes(bundled, tmp_path, obeyed):
    course, student = bundled[0], Environment(tmp_path)
    folder = unzip(course.root / "dist/student.zip", tmp_path / "course")
    student.install("-r", "requirements.txt", cwd=folder)
    assert not list(tmp_path.glob("venv/lib/*/site-packages/nbgrader")) + list(tmp_path.rglob("mercer_course"))
    assert "student's" in student.run("mercer", "demo", expect=2)

    path = folder / f"assignments/{MATHS}/{MATHS}.ipynb"
    [prepared], samples = prepare(course, MATHS), read_samples(course, MATHS).answers
    wrong = next(sample for sample in samples if sample.exercise == "poly_phi" and sample.verdict == "failed")
    right = {"poly_phi": solutions_of(prepared.master, prepared.solution)["poly_phi"]}
    save(path, fill(load(path), **right))
    assert "passed    poly_phi-kernel" in student.run("mercer", "check", path, expect=1)

    save(path, fill(load(path), poly_phi=wrong.code))
    for other in sorted(set((folder / "assignments").iterdir()) - {path.parent})[1:]:
        shutil.rmtree(other)  # one that has not been begun is enough
    _, log, summary = student.run_workflow(folder / ".github/workflows/check.yml", expect=1)
    assert " skipped" in log and "Hint:" in summary
    assert any("poly_phi-kernel failed" in line for _, line in obeyed(log))
    assert all(f"file=assignments/{MATHS}/" in line for name, line in obeyed(log) if name == "error")
    assert not [what for what, secret in withheld(course) if secret in squeezed(log + summary)]


@pytest.fixture(scope="module")
def image(bundled, tmp_path_factory):
    """Gradescope's /autograder once setup.sh has run."""
    root = tmp_path_factory.mktemp("autograder")
    unzip(bundled[0].root / f"dist/gradescope-{MATHS}.zip", root / "source")
    path = os.pathsep.join([os.path.dirname(UV), f"{sys.base_prefix}/bin", os.defpath])
    env = os.environ | {"AUTOGRADER_ROOT": str(root), "PATH": path, "UV_PYTHON_DOWNLOADS": "never"}
    sh("bash", root / "source/setup.sh", cwd="/", env=env)
    return root


def on_gradescope(root, package, submission):
    """The results, and the most memory that all its processes held at once, in MB."""
    for name in ("source", "submission", "results"):
        shutil.rmtree(root / name, ignore_errors=True)
    shutil.copy(unzip(package, root / "source") / "run_autograder", root)
    shutil.copytree(submission, root / "submission")
    env, peak = {"AUTOGRADER_ROOT": str(root), "PATH": os.defpath, "HOME": os.path.expanduser("~")}, 0
    with psutil.Popen([root / "run_autograder"], cwd=root, env=env) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(child.memory_full_info().pss for child in process.children(recursive=True)))
            time.sleep(0.2)
    return json.loads((root / "results/results.json").read_text()), peak / 2**20


@pytest.mark.parametrize("name", [MATHS, STUDY])
def test_gradescope_gives_the_same_marks_within_its_memory(bundled, image, name):
    course, reference = bundled
    package = course.root / f"dist/gradescope-{name}.zip"
    results, peak = on_gradescope(image, package, course.folder("submitted", name, "s001"))
    print(f"{name}: {peak:.0f} MB")
    assert [(t["name"], t["score"]) for t in results["tests"]] == [
        (t["id"], t["score"]) for t in reference[name]["tests"]
    ]
    assert results["score"] == reference[name]["score"] > 0 and 100 < peak < 768


def test_gradescope_with_greedy_prying_and_broken_work(image, instructor, sources, course, known):
    instructor.install(sources["wheel"])
    instructor.run("mercer", "package", "gradescope", "hw", "-o", "hw.zip", cwd=course)
    package, folder = course / "hw.zip", course / "submitted/s001/hw"
    greedy = "hoard = []\nwhile True:\n    hoard.append(b'x' * 2**23)"
    prying = f"open('{image}/source/assignment.json').read()\ncolour = 'blue'"
    work = fill(load(folder / "hw.ipynb"), colour=prying)
    work["cells"].append({"cell_type": "code", "metadata": {}, "source": f"{greedy}\n"})
    work["cells"].append({"cell_type": "code", "metadata": {}, "source": "import time\ntime.sleep(1)"})
    save(folder / "hw.ipynb", work)
    results, peak = on_gradescope(image, package, folder)
    print(f"greedy: {peak:.0f} MB")
    assert [test["score"] for test in results["tests"]] == [2, 3, 0, 0] and 400 < peak < 768
    assert known.secret not in json.dumps(results)

    results, _ = on_gradescope(image, package, course / "submitted/s005/hw")
    assert results["tests"][0]["name"] == FLAG and "truncated" in results["output"]

    with zipfile.ZipFile(package) as sound, zipfile.ZipFile(course / "broken.zip", "w") as broken:
        for entry in sound.infolist():
            data = sound.read(entry)
            broken.writestr(entry, "the grader will crash on this" if entry.filename == "assignment.json" else data)
    results, _ = on_gradescope(image, course / "broken.zip", folder)
    assert results["tests"][0]["name"] == FLAG and "did not finish" in results["output"]
