"""Auditing projects: imports are followed, and each cause is reported once."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from checklist_scripts import PRELUDE
from mercer.audit import formats
from mercer.audit.auditing import audit_project
from mercer.audit.projects import Project
from mercer_checks.checklist.rules import RULES

PREP = f"{PRELUDE}def prepared():\n    return train_test_split(StandardScaler().fit_transform(X), y)\n"
TRAIN = "from sklearn.tree import DecisionTreeClassifier as T\nA, B, a, b = {}()\nprint(T().fit(A, a).score(B, b))\n"
SCRIPT = "from prep import prepared\n" + TRAIN.format("prepared")


@pytest.fixture
def audit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def audit(files, *paths, rules=tuple(RULES)):
        for name, code in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(code, "utf-8")
        return audit_project(Project(paths or list(files)[:1]), rules)

    return audit


def found(audits, rule):
    return [(each.path, finding.place.line) for each in audits for finding in each.findings if finding.rule == rule]


@pytest.mark.parametrize(
    ("script", "imports", "call", "module", "more"),
    [
        ("p/a.py", "import prep", "prep.prepared", "p/prep.py", {}),
        ("p/a.py", "from prep import *", "prepared", "p/prep.py", {}),
        ("p/a.py", "import lib.data.prep", "lib.data.prep.prepared", "p/lib/data/prep.py", {}),
        ("p/a.py", "from lib import prepared", "prepared", "p/lib/b.py", {"p/lib/__init__.py": "from .b import *"}),
        ("p/src/a.py", "from src.prep import prepared", "prepared", "p/src/prep.py", {}),
        ("p/lib/run/a.py", "from .. import prep as p", "p.prepared", "p/lib/prep.py", {}),
        ("p/scripts/a.py", "from lib import prep", "prep.prepared", "p/src/lib/prep.py", {"p/pyproject.toml": ""}),
        ("p/study/a.py", "import sys; sys.path.append('../code'); import prep", "prep.prepared", "p/code/prep.py", {}),
        ("p/a.py", "import one", "one.two.prepared", "p/two.py", {"p/one.py": "import a, one, two"}),
    ],
)  # fmt: skip
def test_a_leak_in_a_module_is_found_there(audit, script, imports, call, module, more):
    audits = audit({script: f"{imports}\n{TRAIN.format(call)}", module: PREP, **more})
    assert (audits[0].judgements["split-first"].verdict, found(audits, "split-first")) == ("fail", [(module, 23)])


def test_a_folder_gives_each_finding_once_and_its_other_files_are_silent(audit):
    audits = audit({"p/a.py": SCRIPT, "p/b.py": SCRIPT, "p/prep.py": PREP, "p/util.py": "import os\n"}, "p")
    assert found(audits, "split-first") == [("p/prep.py", 23)]
    files = {each["path"]: each for each in json.loads(formats.as_json(audits))["files"]}
    assert (files["p/prep.py"]["imported_by"], files["p/prep.py"]["rules"]["split-first"]) == (
        ["p/a.py", "p/b.py"],
        "fail",
    )
    text = formats.as_text(audits)
    assert (text.startswith("p/prep.py:23:29: split-first"), "util" in text, "never called" in text) == (
        True,
        False,
        False,
    )


@pytest.mark.parametrize(("call", "expected"), [("fitted(A, a)", ["model.py", "run.py"]), ("pass", ["model.py"])])
def test_a_module_that_is_named_alone_is_judged_through_a_script_that_trains_its_svm(audit, call, expected):
    files = {
        "model.py": "from sklearn.svm import SVC\ndef fitted(X, y):\n    return SVC().fit(X, y)\n",
        "steps.py": "from model import fitted\n",
        "run.py": f"{PRELUDE}from steps import fitted\n{call}\n",
    }
    audits = audit(files)
    assert [each.path for each in audits] == expected
    assert found(audits, "scale-in-pipeline") == [("model.py", 3)] * (len(expected) - 1)


def test_a_comment_in_a_module_silences_its_finding(audit):
    audits = audit({"a.py": SCRIPT, "prep.py": PREP.replace("X), y)\n", "X), y)  # mercer: ignore\n")})
    assert (found(audits, "split-first"), len(audits[1].silenced)) == ([], 1)


def test_a_modules_main_block_does_not_run_when_it_is_imported(audit):
    files = {"a.py": "import b\n", "b.py": f"{PRELUDE}if __name__ == '__main__':\n    SVC().fit(A, a)\n"}
    assert [len(found(audit(files, path), "scale-in-pipeline")) for path in ("a.py", ".")] == [0, 1]


@pytest.mark.parametrize("files", [{}, {"prep.py": "def prepared(:"}, {"prep.py": "\0\1"}], ids=range(3))
@pytest.mark.parametrize("script", [SCRIPT, "from prep import train\ntrain()"], ids=["data", "everything"])
def test_a_module_that_cannot_be_read_leaves_doubt(audit, script, files):
    (only,) = audit({"a.py": script, **files})
    assert {only.judgements[name].verdict for name in ("split-first", "test-held-out", "log-grid")} == {"unknown"}


def test_a_module_with_a_syntax_error_is_not_called_missing(audit):
    (only,) = audit({"a.py": SCRIPT, "prep.py": "x = 1\ndef prepared(:"})
    doubt = only.judgements["log-grid"]
    assert doubt.reason == "The code of prepared is in prep.py, which is not Python 3 at line 2."
    assert doubt.remedy == "mend that file."


def test_a_line_of_prose_in_a_module_is_skipped_with_a_note(audit):
    audits = audit(
        {"a.py": SCRIPT, "prep.py": PREP.replace("    return t", "    Now I'll split the rows.\n    return t")}
    )
    assert found(audits, "split-first") == [("prep.py", 24)]
    assert [(note.place.file, note.place.line) for note in audits[0].notes] == [("prep.py", 23)]


def test_two_values_that_are_too_close_are_one_finding(audit):
    (only,) = audit(
        {"a.py": f"{PRELUDE}GridSearchCV(svm(), {{'svc__C': [1, 10]}}).fit(A, a)"}, rules=["log-grid", "grid-edge"]
    )
    assert [(finding.rule, finding.also) for finding in only.findings] == [("log-grid", ("grid-edge",))]


def test_an_unknown_names_its_line_and_what_would_settle_it(audit):
    code = f"{PRELUDE}GridSearchCV(svm(), {{'svc__C': [0.1, 1, 10]}}).fit(A, a)"
    audits = audit({"a.py": code}, rules=["grid-edge"])
    text = " ".join(formats.as_text(audits).split())
    assert "Line 22: Which value wins is known only when the code runs. To settle it, audit it with --run." in text
    assert "0 errors, 0 pieces of advice, 1 unknown. An unknown is not a pass" in text
    assert formats.as_github(audits).startswith("::notice file=a.py,line=22,title=unknown (grid-edge)::")


def test_one_oversampler_is_one_finding_and_the_gravest_comes_first(audit):
    fits = "".join(f"print({model}.fit(A, a).score(B, b))\n" for model in ("SVC()", "SVC(C=2)", "LogisticRegression()"))
    code = "SVC().fit(A, a)\nfrom imblearn.over_sampling import SMOTE\n"
    (only,) = audit({"a.py": f"{PRELUDE}{code}A, B, a, b = train_test_split(*SMOTE().fit_resample(X, y))\n{fits}"})
    assert [(f.rule, f.also, f.place.line) for f in only.findings] == [
        ("test-held-out", ("split-first",), 24),
        ("scale-in-pipeline", (), 22),
        ("scale-in-pipeline", (), 25),
        ("several-seeds", (), 26),
    ]


@pytest.mark.parametrize(("model", "piped"), [("SVC()", False), ("make_pipeline(PCA(), SVC())", True)])
def test_only_a_model_with_a_pipeline_is_said_to_have_one(audit, model, piped):
    (only,) = audit({"a.py": f"{PRELUDE}{model}.fit(StandardScaler().fit_transform(A), a)"})
    assert ("outside its Pipeline" in only.findings[0].cause) == piped


def test_a_notebook_in_another_language_is_passed_over(audit):
    audits = audit({"a.ipynb": '{"cells": [], "metadata": {"language_info": {"name": "R"}}}'})
    assert (audits[0].needs_attention, formats.as_text(audits)) == (False, "1 file: 0 errors, 0 pieces of advice.")


def test_paths_alone_give_what_the_parser_gives(audit):
    audit({"a.py": SCRIPT, "prep.py": PREP})
    command = [sys.executable, "-m", "mercer", "audit", "a.py"]
    plain, parsed = (
        subprocess.run(command + more, capture_output=True, check=False) for more in ([], ["--format=text"])
    )
    assert (plain.returncode, plain.stdout, plain.stderr) == (1, parsed.stdout, b"")
    assert b"split-first" in plain.stdout
