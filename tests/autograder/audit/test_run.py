"""`audit --run`: the watcher in a confined session."""

import functools

import pytest

from mercer.audit import run
from mercer.process.confinement import is_sandboxed
from mercer_checks.checklist.events import Fit, Gap
from mercer_checks.checklist.rules import judge

IMPORTS = """
from sklearn.datasets import load_iris
from sklearn.svm import SVC
X, y = load_iris(return_X_y=True)
"""


@pytest.fixture
def observe(engine, tmp_path):
    def observe(*sources, seconds=60):
        cells = [(0, sources[0])] if len(sources) == 1 else list(enumerate(sources, 1))
        return functools.partial(run._observe, engine, seconds)(tmp_path / "study.py", cells)

    return observe


def test_data_and_modules_beside_the_file_are_read_and_watched(observe, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "rows.csv").write_text("a,b,y\n" + "".join(f"{i},{i * i % 7},{i % 2}\n" for i in range(40)))
    (tmp_path / "helpers.py").write_text("def standardise(X):\n    return (X - X.mean()) / X.std()\n")
    (tmp_path / "score.txt").write_text("old")
    trace = observe("""
import argparse, pathlib, sys
import pandas as pd
from sklearn.svm import SVC
from helpers import standardise

argparse.ArgumentParser().parse_args()
rows = pd.read_csv(pathlib.Path(__file__).parent / "data" / "rows.csv")
X = standardise(rows[["a", "b"]])
pathlib.Path("score.txt").write_text(str(SVC().fit(X[:30], rows.y[:30]).score(X[30:], rows.y[30:])))
sys.exit(0)
""")
    assert not list(trace.of(Gap))
    assert {finding.place.line for finding in judge(trace)["split-first"].findings} == {9}
    assert (tmp_path / "score.txt").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "helpers.py", "score.txt"]


def test_the_files_folder_cannot_be_written(observe, engine, tmp_path):
    if not is_sandboxed(engine.protections):
        pytest.skip("this machine offers no sandbox")
    [gap] = observe(f"open({str(tmp_path / 'new.txt')!r}, 'w')").of(Gap)
    assert "Error" in gap.reason
    assert not (tmp_path / "new.txt").exists()


def test_magics_fit_and_a_cells_last_value_is_shown(observe):
    trace = observe(
        IMPORTS, "!echo hello\n%time model = SVC().fit(X[::2], y[::2])", "%%time\n\nSVC().fit(X[::2], y[::2])",
        "Here is some prose.", "held_out = model.score(X[1::2], y[1::2])\nmodel.score(X[::2], y[::2])",
    )  # fmt: skip
    assert [(fit.place.cell, fit.place.line) for fit in trace.of(Fit)] == [(2, 2), (3, 3)]
    assert trace.complete
    assert judge(trace)["train-score-as-result"].verdict == "fail"


def test_a_crash_is_a_gap_and_later_cells_still_run(observe):
    trace = observe(IMPORTS, "\nprint(len(X))\nopen('absent.csv')", "SVC().fit(X, y)")
    [gap] = trace.of(Gap)
    assert (gap.place.cell, gap.place.line, "FileNotFoundError" in gap.reason) == (2, 3, True)
    verdicts = {rule: judgement.verdict for rule, judgement in judge(trace).items()}
    assert (verdicts["scale-in-pipeline"], verdicts["split-first"]) == ("fail", "unknown")


@pytest.mark.parametrize(
    ("code", "complete"),
    [("raise SystemExit(0)", True), ("raise SystemExit('0')", False), ("eval('no Python')", False)],
)
def test_how_a_cell_ended_is_not_told_from_its_message(observe, code, complete):
    assert observe(IMPORTS, code).complete == complete


def test_a_time_limit_keeps_what_was_seen(observe):
    trace = observe(IMPORTS + "SVC().fit(X, y)\nwhile True: pass", seconds=1)
    assert [gap.reason for gap in trace.of(Gap)] == ["The code was stopped after 1 s."]
    assert len(list(trace.of(Fit))) == 1


def test_a_dead_process_passes_nothing(observe):
    trace = observe(IMPORTS + "import os; os._exit(1)")
    assert {judgement.verdict for rule, judgement in judge(trace).items() if rule != "personal-data"} == {"unknown"}
