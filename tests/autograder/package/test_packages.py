import base64
import csv
import email
import hashlib
import io
import json
import sys
import zipfile

import pytest

from mercer.base.errors import MercerError
from mercer.base.names import imported_modules
from mercer.base.results import Result, TestResult
from mercer.base.settings import Settings
from mercer.course.config import load_course
from mercer.course.load import load_assignment
from mercer.grading.needs import Needs, needs_of, unmet
from mercer.package.autograder import FLAG, results_json
from mercer.package.gradescope import gradescope_package
from mercer.package.student import student_package
from mercer.package.wheel import build_wheel
from mercer.package.workflow import TOOLS, WORKFLOW, write_workflow
from support import ROOT, load, locked, save


@pytest.fixture(scope="module")
def assignment(original_course):
    return load_assignment(load_course(original_course), "hw")


def test_the_wheel_is_whole_and_holds_only_code():
    wheel = build_wheel()
    archive = zipfile.ZipFile(io.BytesIO(wheel.data))
    info = wheel.name.removesuffix("-py3-none-any.whl") + ".dist-info"
    assert {name.split("/")[0] for name in archive.namelist()} == {"mercer", "mercer_checks", info}
    assert not [name for name in archive.namelist() if name.endswith((".ipynb", ".toml", ".pyc"))]
    *rows, own = csv.reader(archive.read(f"{info}/RECORD").decode().splitlines())
    assert [row[0] for row in (*rows, own)] == archive.namelist()
    for name, hashed, size in rows:
        data = archive.read(name)
        assert (base64.urlsafe_b64decode(hashed[7:] + "="), int(size)) == (hashlib.sha256(data).digest(), len(data))
    required = email.message_from_bytes(archive.read(f"{info}/METADATA")).get_all("Requires-Dist")
    assert [line.partition("; ")[2] for line in required if line.startswith("nbgrader")] == ["extra == 'course'"]


def test_the_checks_import_only_what_colab_has_and_lark():
    sources = (path.read_text("utf-8") for path in (ROOT / "checks").rglob("*.py"))
    colab = {
        "IPython",
        "joblib",
        "matplotlib",
        "mpl_toolkits",
        "mpmath",
        "numpy",
        "pandas",
        "scipy",
        "sklearn",
        "sympy",
    }
    assert imported_modules(sources) - set(sys.stdlib_module_names) - colab == {"mercer_checks", "lark"}


def test_a_stale_or_leaking_release_is_not_packaged(course):
    assert "assignments/hw/hw.ipynb" in student_package(load_course(course), ["hw"])
    save(course / "release/hw/hw.ipynb", load(course / "source/hw/hw.ipynb"))
    with pytest.raises(MercerError, match="solution or hidden test"):
        student_package(load_course(course), ["hw"])


@pytest.mark.parametrize("name", ["mercer", "Mercer[cluster]", " mercer==0.1"])
def test_mercer_is_never_installed_by_name(assignment, name):
    with pytest.raises(MercerError, match="another project"):
        gradescope_package(assignment, Settings(), more=[name])


def test_the_autograder_holds_hidden_tests_pins_and_no_solution(assignment, known):
    files = gradescope_package(assignment, Settings(), more=["pytest-xdist", "absent>=2"])
    plan = files["assignment.json"].decode()
    assert known.secret in plan and "math.prod" not in plan
    wanted = files["requirements.txt"].decode().splitlines()[1:]
    assert wanted[0].removeprefix("./") in files and wanted[-1] == "absent>=2"
    assert all("==" in line for line in wanted[1:-1])
    limits = json.loads(plan)["settings"]
    assert limits["memory_mb"] < 768 / 2 and limits["notebook_seconds"] < 600 / 2


def test_gradescope_is_told_aloud_of_a_score_that_is_not_final(assignment):
    tests = (TestResult("a", "hw", "passed", 2, 2, ""), TestResult("b", "hw", "undecided", None, 3, "?", hidden=True))
    pending = results_json(Result("s001", "hw", 5, tests), assignment, "after_published")
    flag, passed, undecided = pending["tests"]
    assert (flag["name"], flag["status"], flag["visibility"]) == (FLAG, "failed", "visible")
    assert (passed["score"], passed["visibility"]) == (2, "visible")
    assert "score" not in undecided and undecided["visibility"] == "after_published"
    assert pending["score"] == 2 and "not final: tests worth 3" in pending["output"]
    lost = results_json(Result("s001", "hw", 5, error="<b>It</b> is empty."), assignment, "visible")
    assert [test["name"] for test in lost["tests"]] == [FLAG]
    assert lost["output"].startswith("NOT GRADED. <b>It</b> is empty.") and lost["output_format"] == "text"
    assert FLAG not in json.dumps(results_json(Result("s001", "hw", 2, tests[:1]), assignment, "visible"))


def test_needs_are_what_this_machine_gives_and_another_may_lack(course, tmp_path, monkeypatch):
    master = load(course / "source/hw/hw.ipynb")
    master["cells"].append(locked("more", "%matplotlib inline\nimport yaml.parser, nowhere\nfrom markdown_it import a"))
    save(course / "source/hw/hw.ipynb", master)
    (course / "source/hw/markdown_it.py").write_text("import json")
    monkeypatch.setenv("DATA_KEY", "1")
    settings = Settings(readable=(str(tmp_path), "/no/such/folder"), environment=("DATA_KEY", "NO_SUCH_NAME"))
    needs = needs_of(load_assignment(load_course(course), "hw"), settings)
    assert needs == Needs(("json", "math", "mercer_checks", "yaml"), (str(tmp_path),), ("DATA_KEY",))
    assert not list(unmet(needs))
    assert len(list(unmet(Needs(("nowhere",), ("/no/such/folder",), ("NO_SUCH_NAME",))))) == 3


def test_refreshing_a_courses_tools_keeps_its_edited_workflow(tmp_path):
    assert write_workflow(tmp_path)
    (tmp_path / WORKFLOW).write_text("edited")
    (tmp_path / TOOLS / "mercer-0.0.1-py3-none-any.whl").touch()
    assert not write_workflow(tmp_path)
    assert (tmp_path / WORKFLOW).read_text() == "edited" and len(list((tmp_path / TOOLS).glob("*.whl"))) == 1
