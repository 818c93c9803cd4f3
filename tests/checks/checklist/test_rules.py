"""What only observed evidence can show, how it merges with inferred evidence, and the rules' own examples."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from checklist_scripts import PRELUDE, SCRIPTS
from mercer.audit import manual
from mercer_checks.checklist.events import Data, Fit, Gap, Gram, Place, PsdCheck, Search, Trace
from mercer_checks.checklist.merge import merge
from mercer_checks.checklist.models import Axis, Model
from mercer_checks.checklist.rules import RULES, judge
from mercer_checks.checklist.serialise import from_plain, to_plain
from mercer_checks.checklist.static import trace_cells

HERE = Place(0, 1)
ROWS = Data(frozenset(range(10)))


def static(code):
    return trace_cells([(0, PRELUDE + code)])


def as_observed(code, *more):
    return Trace((*static(code).events, *more), observed=True)


def search(id, scores):
    results = tuple(({"C": C}, score) for C, score in sorted(scores.items(), key=lambda pair: -pair[1]))
    return Search(HERE, id, Model("SVC", "svm"), ROWS, grids=({"C": Axis(tuple(scores))},), results=results)


@pytest.mark.parametrize(
    ("searches", "verdict"),
    [
        ([{0.1: 0.7, 1: 0.9, 10: 0.8}], "pass"),
        ([{1: 0.7, 0.1: 0.9, 10: 0.8}], "fail"),
        ([{10: 0.9, 1: 0.9, 0.1: 0.8}], "pass"),
        ([{0.1: 0.7, 1: 0.9, 10: 0.8}, {0.5: 0.8, 1: 0.9, 2: 0.95}], "pass"),
        ([{0.1: 0.7, 1: 0.8, 10: 0.9}, {10: 0.9, 100: 0.8}], "pass"),
        ([{0.1: 0.7, 1: 0.9, 10: 0.8}, {10: 0.8, 100: 0.95}], "fail"),
    ],
)
def test_the_final_winner_is_judged_against_all_that_was_tried(searches, verdict):
    trace = Trace(tuple(search(id, scores) for id, scores in enumerate(searches)), observed=True)
    assert judge(trace)["grid-edge"].verdict == verdict


@pytest.mark.parametrize(("least", "verdict"), [(0.0, "pass"), (-1e-8, "pass"), (-2e-8, "fail"), (None, "unknown")])
def test_a_checked_matrix_may_be_off_by_rounding_only(least, verdict):
    fit = Fit(HERE, 1, Model("SVC", "svm", {"kernel": "precomputed"}), ROWS, gram=Gram(7, least))
    assert judge(Trace((PsdCheck(HERE, (7,)), fit)))["custom-kernel-psd"].verdict == verdict


@pytest.mark.parametrize(("classes", "verdict"), [((80, 20), "fail"), ((79, 20), "pass"), (None, "unknown")])
def test_four_to_one_is_imbalanced(classes, verdict):
    trace = Trace((replace(search(1, {1: 0.9}), classes=classes, metrics=("accuracy",)),))
    assert judge(trace)["imbalance-metric"].verdict == verdict


SOUND = "print(svm().fit(A, a).score(B, b))"
BARE = "print(SVC().fit(A, a).score(B, b))"
CRASH = Gap(HERE, "It stopped.")


@pytest.mark.parametrize(
    ("inferred", "seen", "verdict"),
    [
        (SOUND, as_observed(BARE), "fail"),
        (BARE, as_observed(SOUND), "pass"),
        (BARE, as_observed(""), "n/a"),
        (BARE, as_observed(SOUND, CRASH), "fail"),
        (BARE, as_observed("", CRASH), "fail"),
        (SOUND, as_observed("", CRASH), "pass"),
        ("mystery().fit(A, a)", as_observed(SOUND), "pass"),
        ("mystery().fit(A, a)", as_observed(SOUND, CRASH), "unknown"),
    ],
)
def test_what_was_observed_outranks_what_was_inferred_if_the_run_finished(inferred, seen, verdict):
    assert merge(static(inferred), seen)["scale-in-pipeline"].verdict == verdict


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("split-first", "mu = X.mean(0)\nprint(svm().fit(A - mu, a).score(B - mu, b))"),
        ("train-score-as-result", "print('test', svm().fit(A, a).score(A, a))"),
        ("test-held-out", "max(svm(C=C).fit(A, a).score(B, b) for C in (1, 10, 100))"),
        ("margin-not-probability", "probs = svm().fit(A, a).decision_function(B)"),
        ("personal-data", "row = 'one@example.com, 202-555-0101'"),
    ],
)
def test_seeing_nothing_does_not_clear_a_fault_that_the_watcher_may_miss(rule, code):
    assert merge(static(code), as_observed(SOUND))[rule].verdict == "fail"


def test_traces_cross_as_json():
    for script in SCRIPTS[::5]:
        trace = trace_cells([(0, script.code)])
        assert from_plain(json.loads(json.dumps(to_plain(trace)))) == trace


@pytest.mark.parametrize(
    "plain",
    [
        None,
        {"rows": [], "trace": []},
        {"rows": [["x"]], "trace": {"is": "Trace"}},
        {"rows": [], "trace": {"is": "Trace", "events": [{"is": "Place", "cell": 1, "line": 1}]}},
        {"rows": [], "trace": {"is": "Trace", "events": [{"is": "Gap"}]}},
        {"rows": [], "trace": {"is": "Trace", "observed": "yes"}},
    ],
)
def test_what_is_not_a_trace_is_refused(plain):
    with pytest.raises(ValueError, match="not a trace"):
        from_plain(plain)


@pytest.mark.parametrize("name", RULES)
def test_each_rule_fails_its_wrong_example_and_passes_its_right_one(name):
    examples = re.findall(r"(?s)```python\n(.*?)```", RULES[name].explanation)
    expected = ["unknown", "unknown"] if name == "grid-edge" else ["fail", "pass"]
    assert [judge(static(code))[name].verdict for code in examples] == expected


def test_the_rules_page_is_current():
    assert (Path(__file__).parents[3] / "docs" / "rules.md").read_text("utf-8") == manual.page()
