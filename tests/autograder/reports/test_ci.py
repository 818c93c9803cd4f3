import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from mercer.base.results import Result, TestResult
from mercer.reports import ci
from support import mercer


def result(student="s001", *outcomes, message="Wrong.", **more):
    scores = {"passed": 1, "failed": 0, "undecided": None}
    tests = tuple(TestResult(f"t{i}", "hw", each, scores[each], 1, message) for i, each in enumerate(outcomes))
    return Result(student, "hw", len(tests), tests, **more)


def entries(*results):
    return [ci.Entry(each, Path("hw.ipynb")) for each in results]


@pytest.mark.parametrize(
    ("score", "most", "percent", "below"),
    [(7, 10, 70, False), (7, 10, 70.01, True), (0.7 + 0.1, 1, 80, False), (0, 5, 0, False), (0, 0, 100, False)],
)
def test_fail_under_is_a_percentage_and_its_bound_passes(score, most, percent, below):
    graded = Result("s001", "hw", most, (TestResult("t", "hw", "failed", score, most, ""),))
    assert ci.is_below(graded, percent) is below


def test_junit_never_shows_a_pending_mark_as_a_success(known):
    mixed = result(known.hostile, "passed", "failed", "undecided", message=known.hostile + "\ud800\0")
    root = ElementTree.fromstring(ci.junit([mixed, result("s002", error="It is empty.")]))
    counts = [[each.get(key) for key in ("tests", "failures", "errors")] for each in (root, *root)]
    assert counts == [["4", "1", "2"], ["3", "1", "1"], ["1", "0", "1"]]
    faults = [[(fault.tag, fault.get("type")) for fault in case] for case in root.iter("testcase")]
    assert faults == [[], [("failure", "failed")], [("error", "undecided")], [("error", "not-graded")]]
    assert "<img src=x>" in root.find(".//failure").text


def test_annotations_fit_githubs_limit_with_the_most_pressing_first(obeyed, known):
    many = result("s001", *["failed"] * 12, "undecided", message=known.hostile)
    log = "\n".join(ci.annotations(entries(many, result(known.hostile, error="It is empty.")), 50))
    commands = obeyed(log)
    assert [name for name, _ in commands] == ["error"] * 10 + ["warning", "notice"]
    assert len(log.splitlines()) == len(commands) and "##[" not in log
    assert commands[0][1].endswith("not graded::It is empty.") and "below 50%25" in commands[1][1]
    assert "4 more" in commands[-1][1]


def test_student_text_is_no_markup_in_the_summary(known):
    name = "a|b</code></summary>\n\n# `x` <img src=x> [a](b) **c**"
    work = result(name, "failed", message=known.hostile + "\n````\n# Title", repairs=(known.hostile + "\n```\n<b>",))
    page = MarkdownIt("commonmark").enable("table").render(ci.summary(entries(work), None))
    tree = ElementTree.fromstring(f"<body>{page}</body>".replace("<details open>", "<details>").replace("\ufffe", ""))
    own = {"body", "h2", "table", "thead", "tbody", "tr", "th", "td", "code", "details", "summary", "pre"}
    assert {element.tag for element in tree.iter()} == own
    assert tree.find(".//td/code").text == " ".join(name.split())
    assert "<img src=x>" in tree.find(".//pre/code").text


def test_the_summary_of_a_large_class_fits_and_says_what_it_leaves_out(tmp_path, monkeypatch):
    (file := tmp_path / "summary.md").write_text("earlier\n" * 50_000)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(file))
    results = [result(f"s{i}", "failed", message="é" * 3000) for i in range(400)]
    ci.tell_github(entries(*results, result("last", error="It is empty.")), pytest.fail)
    written = file.read_text("utf-8")
    assert 900_000 < file.stat().st_size <= 2**20 and written.startswith("earlier")
    assert "does not fit" in written and written.index("last") < written.index("s0")


@pytest.mark.e2e
def test_a_class_on_github(course, known, obeyed):
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(course / "summary.md"), "TOKEN": "hunter2"}
    (course / "submitted/s004").rename(course / "submitted/::error::s004")
    options = ("--fail-under", 50, "--junit", "out/junit.xml", "--jobs", 1)
    done = mercer("grade", "hw", *options, cwd=course, env=github, expect=1)
    commands = obeyed(done.stdout + done.stderr)
    assert [name for name, _ in commands] == ["error"] * 5 + ["warning"]
    assert all(line.startswith(f"::{name} file=submitted/") for name, line in commands)
    notebook = (course / "submitted/s003/hw/hw.ipynb").read_text().split("\n")
    line = next(number for number, text in enumerate(notebook, 1) if '"grade_id": "colour-sky"' in text)
    assert commands[-1][1].startswith(f"::warning file=submitted/s003/hw/hw.ipynb,line={line},")
    for output in (done.stdout, *((course / name).read_text("utf-8") for name in ("summary.md", "out/junit.xml"))):
        assert "square-large" in output and known.secret not in output and "hunter2" not in output


def test_one_notebook_passes_or_fails_its_bound_and_leaves_the_course_alone(course, known, tmp_path):
    path = (course / "submitted/s004/hw/hw.ipynb").rename(tmp_path / "mine.ipynb")
    before = {file: file.read_bytes() for file in course.rglob("*") if file.is_file()}
    done = mercer("grade", path, "--fail-under", 30, "--json", tmp_path / "out.json", cwd=course, expect=1)
    [graded] = json.loads((tmp_path / "out.json").read_text())["submissions"]
    assert [test["score"] for test in graded["tests"]] == known.marks["s004"]
    assert "2/7, below 30%" in done.stdout and "forged" in done.stdout
    assert "##[" not in done.stdout and not any(line.lstrip().startswith("::") for line in done.stdout.split("\n"))
    assert before == {file: file.read_bytes() for file in course.rglob("*") if file.is_file()}


@pytest.mark.e2e
def test_failed_tests_alone_do_not_fail_the_command(course):
    mercer("grade", "submitted/s004/hw/hw.ipynb", "--fail-under", 28, cwd=course, expect=0)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--fail-under", "nan"], "percentage"),
        (["--fail-under", "101"], "percentage"),
        (["lost.ipynb"], "no file lost.ipynb"),
        (["--assignment", "hw"], "goes with a notebook"),
        (["here.ipynb"], "mercer check here.ipynb"),
    ],
)
def test_wrong_use(tmp_path, arguments, says):
    (tmp_path / "here.ipynb").write_text("{}")
    assert says in mercer("grade", *arguments, cwd=tmp_path, expect=2).stderr
