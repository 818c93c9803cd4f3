"""What the audit takes from the project around a script: names, options, settings and prepared files."""

import json
from pathlib import Path

import pytest

from checklist_scripts import PRELUDE, scripts_in
from mercer.audit.auditing import audit
from mercer_checks.checklist.paths import best_match
from mercer_checks.checklist.rules import RULES, judge
from mercer_checks.checklist.static import trace_cells

IMPORTS = (
    f"{PRELUDE}import argparse, glob, json, os, pickle\nimport cv2, joblib, torch, yaml\nfrom pathlib import Path\n"
)
PROGRAMS = list(scripts_in(Path(__file__).parent / "programs"))
SCALES = "df[cols] = StandardScaler().fit_transform(df[cols])\n"
SAVES = "df.to_csv('data/clean/rows.csv')\n"
LOADS = "rows = pd.read_csv({})\nA, B = train_test_split(rows)\nprint(SVC().fit(A[cols], A.y).score(B[cols], B.y))\n"
SEARCHES = "GridSearchCV(SVC(), settings['grid']).fit(A, a)\n"
STUDY = "def study(X):\n    A, B = train_test_split(PCA().fit_transform(X))\n    return svm().fit(A, a).score(B, b)\n"


@pytest.fixture
def audited(tmp_path, monkeypatch):
    """Writes the files, and audits the first."""
    monkeypatch.chdir(tmp_path)

    def audited(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(IMPORTS + text if name.endswith(".py") else text, "utf-8")
        return audit(next(iter(files)), list(RULES))

    return audited


def verdict(result, rule):
    return result.judgements[rule].verdict


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.title)
def test_programs_get_their_verdicts(audited, program):
    result = audited({"train.py": program.code.removeprefix(PRELUDE)})
    assert {rule: verdict(result, rule) for rule in program.static} == program.static


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("train, test = df.query('u < 0'), df.query('u > 1')\nsvm().fit(train, a).score(test, b)", "unknown"),
        ("svm().fit(A, a)", "n/a"),
        (STUDY, "n/a"),
    ],
)
def test_without_a_project_nothing_is_taken_on_trust(code, expected):
    assert judge(trace_cells([(1, PRELUDE), (2, code)]))["test-held-out"].verdict == expected


@pytest.mark.parametrize(
    ("name", "text", "reading"),
    [
        ("conf/run.yaml", "grid:\n  C: [1, 2, 3]", "yaml.safe_load(open(Path(__file__).parent / 'run.yaml'))"),
        ("run.yml", "grid: {C: [1, 2, 3]}", "yaml.safe_load(Path(input()).read_text())"),
        ("conf/run.json", '\ufeff{"grid": {"C": [1, 2, 3]}}', "json.load(open(os.path.join('conf', 'run.json')))"),
        ("run.toml", "[grid]\nC = [1, 2, 3]", "tomllib.load(open('run.toml', 'rb'))"),
    ],
)
def test_a_grid_is_read_from_the_settings(audited, name, text, reading):
    result = audited({"train.py": f"import tomllib\nsettings = {reading}\n{SEARCHES}", name: text})
    assert "from 1 to 3" in result.judgements["log-grid"].findings[0].cause


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"p/run.yaml": "grid: {C: [1, 2"},
        {"p/run.yaml": "grid: {C: !!python/object/apply:os.getcwd []}"},
        {"p/one/run.yaml": "grid: {C: [1, 2]}", "p/two/run.yaml": "grid: {C: [1, 100]}"},
        {"q/run.yaml": "grid: {C: [1, 2]}"},
    ],
    ids=["missing", "damaged", "unsafe", "ambiguous", "of another project"],
)
def test_settings_that_cannot_be_told_are_unknown(audited, files):
    result = audited({"p/train.py": f"settings = yaml.safe_load(open('run.yaml'))\n{SEARCHES}", **files})
    assert verdict(result, "log-grid") == "unknown"


def test_settings_that_pick_another_model_do_not_hide_the_svm(audited):
    code = (
        "kind = yaml.safe_load(open('run.yaml'))['model']\n(SVC() if kind == 'svm' else LogisticRegression()).fit(A, a)"
    )
    assert verdict(audited({"train.py": code, "run.yaml": "model: linear\nC: 1"}), "scale-in-pipeline") == "fail"


@pytest.mark.parametrize("path", ["'../data/clean/rows.csv'", "Path(__file__).parent / 'rows.csv'"])
def test_a_leak_is_found_in_the_script_that_prepared_the_data(audited, path):
    result = audited({"src/train.py": LOADS.format(path), "scripts/first.py": SCALES + SAVES})
    assert [finding.place.file for finding in result.judgements["split-first"].findings] == ["scripts/first.py"]
    assert "outside" in result.judgements["scale-in-pipeline"].findings[0].cause


def test_a_notebook_may_prepare_the_data_for_a_script_that_prepares_it_further(audited):
    cells = [{"cell_type": "code", "source": code} for code in (IMPORTS, SCALES, SAVES)]
    files = {
        "train.py": LOADS.format("'features.csv'"),
        "second.py": "pd.read_csv('data/clean/rows.csv').fillna(0).to_csv('features.csv')",
        "first.ipynb": json.dumps({"metadata": {}, "cells": cells}),
    }
    (finding,) = audited(files).judgements["split-first"].findings
    assert (finding.place.file, finding.place.cell) == ("first.ipynb", 2)


@pytest.mark.parametrize(
    ("path", "name", "code"),
    [
        ("'data/raw/rows.csv'", "p/first.py", SCALES + SAVES),
        ("'data/clean/rows.csv'", "p/first.py", SAVES + SCALES),
        ("'data/clean/rows.csv'", "q/first.py", SCALES + SAVES),
        (
            "'data/clean/rows.csv'",
            "p/first.py",
            f"df = pd.read_csv('data/clean/rows.csv')\n{SCALES}joblib.dump(df, 'm')",
        ),
    ],
    ids=["another file", "saved before scaling", "another project", "only read"],
)
def test_another_script_is_blamed_only_for_what_is_read_from_it(audited, path, name, code):
    result = audited({"p/train.py": LOADS.format(path), name: code})
    assert (verdict(result, "split-first"), verdict(result, "test-held-out")) == ("n/a", "pass")


@pytest.mark.parametrize(
    "code",
    [
        f"{SCALES}while True:\n    svm().fit(A, a)\n{SAVES}",
        f"OUT = Path('data') / 'rows.csv'\ndef prepare():\n    {SCALES}    df.to_csv(OUT)\n",
    ],
    ids=["endless", "never called"],
)
def test_a_preparing_script_that_cannot_be_followed_leaves_doubt_at_its_line(audited, code):
    result = audited({"train.py": LOADS.format("'data/clean/rows.csv'"), "first.py": code})
    assert (verdict(result, "split-first"), verdict(result, "test-held-out")) == ("unknown", "pass")
    assert result.judgements["split-first"].place.file == "first.py"


def test_rows_that_were_gathered_from_records_keep_what_they_learned(audited):
    first = (
        "valid = [record for record in json.load(open('raw.json')) if record['ok']]\n"
        "np.save('rows.npy', PCA().fit_transform([record['x'] for record in valid]))\n"
    )
    code = "A, B = train_test_split(np.load('rows.npy'))\nprint(SVC().fit(A, a).score(B, b))\n"
    (finding,) = audited({"train.py": code, "first.py": first}).judgements["split-first"].findings
    assert finding.place.file == "first.py"


@pytest.mark.parametrize(
    "code",
    [
        STUDY,
        "class Study:\n    def load(self):\n        self.rows = None\n    def prepare(self, X):\n"
        "        self.A, self.B = train_test_split(PCA().fit_transform(X))\n"
        "    def train(self):\n        return svm().fit(self.A, a).score(self.B, b)\n",
    ],
)
def test_a_file_of_definitions_is_judged_as_it_would_be_used(audited, code):
    result = audited({"study.py": code})
    assert verdict(result, "split-first") == "fail"
    assert "Nothing uses" in result.notes[0].reason


@pytest.mark.parametrize(
    "files", [{"study.py": STUDY, "main.py": "import study"}, {"study.py": f"{STUDY}cross_val_score(svm(), X, y)"}]
)
def test_a_function_that_working_code_passes_over_is_not_judged(audited, files):
    assert verdict(audited(files), "split-first") == "n/a"


@pytest.mark.parametrize(
    ("path", "expected"),
    [("?/b/x.csv", "a/b/x.csv"), ("..\\c\\x.csv", "c/x.csv"), ("x.csv", None), ("d/x.csv", None), ("y.csv", None)],
)
def test_a_path_means_the_file_whose_end_agrees(path, expected):
    assert best_match(path, ["a/b/x.csv", "c/x.csv"]) == expected


def test_a_route_that_another_module_registers_is_followed(audited):
    route = "import flask\npages = flask.Blueprint('p', 'p')\n@pages.route('/')\ndef learn():\n    SVC().fit(A, a)\n"
    result = audited({"app.py": "from routes import pages\n", "routes.py": route})
    assert verdict(result, "scale-in-pipeline") == "fail"
