"""`mercer audit`, as its users call it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
import yaml
from typer.testing import CliRunner

from checklist_scripts import PRELUDE, SCRIPTS
from mercer.base.annotations import annotation
from mercer.base.errors import MercerError
from mercer.cli.audit import command
from mercer_checks.checklist.rules import RULES

LEAK = "Z = StandardScaler().fit_transform(X)\nA, B, a, b = train_test_split(Z, y)"
RESULT = "print(SVC().fit(A, a).score(B, b))"
SOUND = f"{PRELUDE}print(svm().fit(A, a).score(B, b))\n"
FORMATS = ("text", "json", "sarif", "github")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def audit(*arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, list(arguments), catch_exceptions=False)


def files(*arguments):
    return json.loads(audit(*arguments, "--format", "json").stdout)["files"]


def notebook(*sources):
    cells = [{"cell_type": "markdown", "metadata": {}, "source": "# γ"}]
    cells += [{"cell_type": "code", "metadata": {}, "source": s.splitlines(keepends=True)} for s in (PRELUDE, *sources)]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, ensure_ascii=False)


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def test_a_finding_shows_place_cause_source_consequence_and_repair():
    result = audit(write("svm.ipynb", notebook(f"γ = 1; {LEAK}", RESULT)), "--select", "split-first")
    assert result.exit_code == 1
    assert result.stdout.startswith("""\
svm.ipynb:cell 3:1:12: split-first
  StandardScaler learns from rows that serve as test data.
  1 | γ = 1; Z = StandardScaler().fit_transform(X)
    |            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ fitted on test rows too
  2 | A, B, a, b = train_test_split(Z, y)
    |              ---------------------- the test rows are held out here
  Your test score is no longer an independent estimate.
  Fix: split first, then fit""")


def test_json_has_the_promised_fields_and_each_path_as_given():
    write("svm.ipynb", notebook(LEAK, RESULT))
    one, two = files("./svm.ipynb", write("a b.py", SOUND))
    assert (one["path"], one["error"], list(one["rules"])) == ("./svm.ipynb", None, list(RULES))
    assert {key: one["findings"][0][key] for key in ("rule", "cell", "line")} == {
        "rule": "split-first",
        "cell": 3,
        "line": 1,
    }
    assert [(finding["cell"], finding["line"]) for finding in two["findings"]] == [(None, 22)] * 2


def test_advice_alone_is_no_failure():
    result = audit(write("a.py", SOUND))
    assert (result.exit_code, "baseline (advice)" in result.stdout) == (0, True)


def test_rules_can_be_selected_and_ignored():
    path = write("a.ipynb", notebook(LEAK, RESULT))
    assert list(
        files(path, "--select", "baseline,log-grid", "--select", "split-first", "--ignore", "log-grid")[0]["rules"]
    ) == [
        "split-first",
        "baseline",
    ]
    assert audit(path, "--ignore", "split-first, scale-in-pipeline").exit_code == 0


@pytest.mark.parametrize("arguments", [[], ["a.py", "--select", "nope"], ["--explain", "nope"]])
def test_wrong_use_is_refused(arguments):
    with pytest.raises(MercerError):
        audit(*arguments)


@pytest.mark.parametrize(
    ("code", "silenced"),
    [
        (f"{RESULT}  # mercer: ignore[scale-in-pipeline]", True),
        (f"{RESULT}  # mercer: ignore", True),
        (f"# mercer: ignore[baseline, scale-in-pipeline] the columns share a unit\n{RESULT}", True),
        ("SVC().fit(\n    A, a\n)  # mercer: ignore[scale-in-pipeline]", True),
        (f"{RESULT}\n\n# mercer: ignore-file[scale-in-pipeline]", True),
        (f"{RESULT}  # mercer: ignore[baseline]", False),
        (f"z = 1  # mercer: ignore\n{RESULT}", False),
    ],
)
def test_a_comment_silences_a_finding_but_not_its_verdict(code, silenced):
    path = write("a.ipynb", notebook(code))
    (found,) = files(path, "--select", "scale-in-pipeline")
    assert (len(found["silenced"]), len(found["findings"])) == (silenced, not silenced)
    assert found["rules"] == {"scale-in-pipeline": "fail"}
    assert audit(path).exit_code == (not silenced)


def test_a_misspelt_rule_in_a_comment_is_pointed_out():
    assert "There is no rule 'basline'" in audit(write("a.py", f"{SOUND}# mercer: ignore-file[basline]")).stdout


def test_explain_gives_the_reason_and_both_examples():
    text = audit("--explain", "log-grid").stdout
    assert all(part in text for part in ("order of magnitude", "np.linspace", "np.logspace"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ipynb", '{"cells": [', "cut short"),
        ("a.ipynb", "", "empty"),
        ("a.ipynb", "[1, 2]", "not a notebook"),
        ("a.ipynb", "[" * 100_000, "nested too deeply"),
        ("a.py", b"\x7fELF\x02\x01\x01\0\0\xff\0\x03", "binary"),
        ("a.py", "x = 1\ny = (", "Line 2: It is not Python 3"),
        ("a.py", None, "No such file"),
    ],
    ids=range(7),
)
def test_an_unreadable_file_is_explained_and_the_others_are_audited(name, content, cause):
    if content is not None:
        write(name, content)
    bad, good = files(name, write("good.py", SOUND))
    assert cause in bad["error"]
    assert good["rules"]["split-first"] == "pass"
    assert {audit(name, "good.py", "--format", format).exit_code for format in FORMATS} == {1}


def test_a_folder_is_searched_but_not_its_environments_and_checkpoints():
    for name in (
        "p/b.py",
        "p/sub/a.ipynb",
        "p/.ipynb_checkpoints/a.ipynb",
        "p/env/x.py",
        "p/env/pyvenv.cfg",
        "q/x.csv",
    ):
        write(name, notebook() if name.endswith("nb") else "")
    found = files("p", "q")
    assert [Path(each["path"]).as_posix() for each in found] == ["p/b.py", "p/sub/a.ipynb", "q"]
    assert "no .py or .ipynb" in found[2]["error"]


def version_3(text):
    cells = [{"cell_type": c["cell_type"], "input": c["source"]} for c in json.loads(text)["cells"]]
    return json.dumps({"nbformat": 3, "worksheets": [{"cells": cells}]}).encode()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\\n", "\\r\\n").encode(),
        lambda text: text.replace('\\n"', '"').encode(),
        version_3,
    ],
)
def test_notebooks_are_read_however_they_were_saved(saved):
    text = notebook(LEAK, RESULT)
    assert files(write("b.ipynb", saved(text)))[0]["findings"] == files(write("a.ipynb", text))[0]["findings"] != []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_scripts_are_read_however_they_were_saved(encoding):
    text = f"# café\n{SOUND}".replace("\n", "\r\n")
    assert files(write("a.py", text.encode(encoding)))[0]["rules"]["split-first"] == "pass"


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("latin-1", "café"), ("shift_jis", "表示"), ("gbk", "准确率"), ("koi8-r", "точность"), ("euc-kr", "정확도")],
)
def test_a_script_that_declares_its_encoding_is_read(encoding, word):
    text = f"# coding: {encoding}\n{SOUND}print('{word}')  # {word}\n"
    assert files(write("a.py", text.encode(encoding)))[0]["rules"]["split-first"] == "pass"


@pytest.mark.parametrize("format", FORMATS)
def test_personal_details_are_masked_wherever_they_would_show(format):
    record = "('Quux Sample', 'quux@example.com', '+1 202-555-0199', '4111111111111111')"
    path = write("a.ipynb", notebook(f"row = {record}; {RESULT}", "SVC().fit(B, b)  # zork@example.com, 2025550188"))
    text = audit(path, "--format", format).stdout
    assert "personal-data" in text
    assert not re.search("quux|zork|0199|0188|4111", text, re.IGNORECASE)


@pytest.mark.parametrize("format", FORMATS)
def test_a_files_text_cannot_steer_a_terminal_or_a_workflow(format):
    path = write("::stop-commands::a,b.ipynb", notebook(f"{RESULT}  # \x1b[2J \x9b \u202e \x0c::error::x ##[error]y"))
    text = audit(path, "--format", format).stdout
    assert "scale-in-pipeline" in text
    assert not re.search(r"[\x1b\x9b\u202e\x0c]|##\[", text)
    commands = re.findall(r"(?m)^\s*::([\w-]+)", text)
    assert commands == (["error", "warning", "warning"] if format == "github" else [])


def test_an_annotation_escapes_what_would_end_it():
    line = annotation("error", "50%\r\n::x", title="a, b: c", file="d\n.py", line=3)
    assert line == "::error file=d%0A.py,line=3,title=a%2C b%3A c::50%25%0D%0A::x"
    assert annotation("notice", "x") == "::notice::x"


def test_sarif_locates_findings_and_is_one_that_github_takes():
    path = write("a b.py", f"{PRELUDE}{LEAK}  # mercer: ignore\n{RESULT}  # mercer: ignore[baseline]\n")
    (run,) = json.loads(audit(path, "missing.py", "--format", "sarif").stdout)["runs"]
    rules, results = run["tool"]["driver"]["rules"], {result["ruleId"]: result for result in run["results"]}
    assert all(rules[result["ruleIndex"]]["id"] == name for name, result in results.items())
    assert results["split-first"]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b.py"},
        "region": {"startLine": 22, "startColumn": 5},
    }
    assert list(results) == ["split-first", "scale-in-pipeline", "several-seeds"]
    (invocation,) = run["invocations"]
    assert invocation["executionSuccessful"] is True
    assert [each["level"] for each in invocation["toolExecutionNotifications"]] == ["error"]


def test_the_pre_commit_hook_runs_without_any_heavy_import():
    (hook,) = yaml.safe_load((Path(__file__).parents[3] / ".pre-commit-hooks.yaml").read_text())
    arguments = ["-X", "importtime", "-m", *hook["entry"].split(), write("a.ipynb", notebook(LEAK, RESULT))]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8", errors="replace")
    imported = set(re.findall(r"(?m)\| +(\w+)$", done.stderr))
    assert (done.returncode, "ast" in imported, "split-first" in done.stdout) == (1, True, True)
    assert not imported & {"sklearn", "nbgrader", "nbformat", "numpy", "IPython", "sympy", "pandas", "libcst"}


@pytest.mark.e2e
def test_running_the_scripts_overturns_no_right_verdict():
    scripts = {write(f"s{n}.py", script.code): script for n, script in enumerate(SCRIPTS) if script.runs}
    arguments = ["-m", "mercer", "audit", "--run", "--format", "json", *scripts]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, check=False)
    wrong = [
        (scripts[found["path"]].title, rule, found["rules"][rule])
        for found in json.loads(done.stdout)["files"]
        for rule, verdict in scripts[found["path"]].static.items()
        if verdict not in ("unknown", found["rules"][rule])
    ]
    assert wrong == []
