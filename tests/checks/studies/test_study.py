"""Grading a study by the checklist and by its behaviour, through the real judge."""

import pytest
from sklearn.svm import SVC

from mercer_checks import studies
from mercer_checks.checking import verdict_of
from mercer_checks.checklist import grading
from mercer_checks.checklist.events import Trace
from mercer_checks.checklist.findings import Judgement
from mercer_checks.checklist.slicing import needed_by
from mercer_checks.studies import tasks
from support import answer, cell, judged_test, locked

SETUP = """
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from mercer_checks import studies
from mercer_checks.checklist.grading import check_rule
from mercer_checks.studies import tasks
"""
HEAD = "def study(X_train, y_train, X_test, y_test):\n"
FIT = "    model = make_pipeline(StandardScaler(), SVC()).fit(X_train, y_train)\n"
RETURN = '    return model, {"C": 1}, 0.88, model.score(X_test, y_test)\n'
TESTS = {
    "result": "studies.check_result(study, tasks.fraud(), at_least=0.85)",
    "split": 'studies.check_study_rule("split-first", study, tasks.fraud())',
    "scale": 'studies.check_study_rule("scale-in-pipeline", study, tasks.fraud())',
    "scrambled": "studies.check_scrambled(study, tasks.fraud())",
    "recomputed": "studies.check_test_score(study, tasks.fraud())",
}


@pytest.fixture
def failures(mark):
    """The messages of the tests that a study does not pass."""

    def failures(source, tests=TESTS, above="", **options):
        cells = [locked("setup", SETUP), answer("study", HEAD + FIT + RETURN)]
        cells += [judged_test(f"study-{name}", code) for name, code in tests.items()]
        results = mark(cells, edit=lambda work: work["cells"].insert(1, cell(above)), study=source, **options)
        assert [result.message for result in results.values() if result.status == "undecided"] == []
        return {id.partition("-")[2]: r.message for id, r in results.items() if r.status == "failed"}

    return failures


@pytest.mark.parametrize(
    "result",
    [
        'dict(best_estimator=model, best_params={"C": 1}, best_cv_score=0.88, test_accuracy=score)',
        '__import__("types").SimpleNamespace(model=model, params={"C": 1}, cv_score=88, test_score=100 * score)',
        '[model, (1, 0.5), np.array([0.86, 0.9]), round(score, 2), "more"]',
    ],
)
def test_reasonable_forms_of_the_result(failures, result):
    assert failures(HEAD + FIT + f"    score = model.score(X_test, y_test)\n    return {result}") == {}


@pytest.mark.parametrize("result", ["None", "model", "0.9, 0.9, {}, model", '{"model": model}', "SVC(), {}, 1, 1"])
def test_an_unreadable_result_earns_nothing(failures, result):
    assert failures(HEAD + FIT + f"    return {result}").keys() == TESTS.keys()


def test_swapped_scores_are_named(failures):
    swapped = '    return model, {"C": 1}, model.score(X_test, y_test), model.score(X_train, y_train)'
    assert "swapped" in failures(HEAD + FIT + swapped, {"recomputed": TESTS["recomputed"]})["recomputed"]


SEARCH = """\
    grid = {"svc__C": [0.001, 1, 2, 1000], "svc__gamma": [0.001, 0.5, 1000]}
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid).fit(X_train, y_train)
    best = {name[5:]: value for name, value in search.best_params_.items()}
"""


@pytest.mark.parametrize(
    ("chosen", "is_sound"),
    [("**best", True), ("C=1, gamma=0.5", True), ("C=2, gamma=0.5", True), ("C=7, gamma=0.2", False), ("", False)],
)
def test_the_model_must_be_among_the_best_of_its_search(failures, chosen, is_sound):
    found = failures(HEAD + SEARCH + FIT.replace("SVC()", f"SVC({chosen})") + RETURN, {"result": TESTS["result"]})
    assert found == {} if is_sound else "The search prefers C = " in found["result"]


def test_a_study_with_no_svm_earns_nothing(failures):
    assert failures(HEAD + FIT.replace("SVC", "LogisticRegression") + RETURN).keys() == TESTS.keys()


def test_helpers_in_other_cells_are_watched_and_other_work_is_not(failures):
    above = """
%matplotlib inline
SVC().fit(*tasks.orders())  # a first look, unscaled

def centred(rows):
    return rows - np.median(rows, axis=0)
"""
    assert failures(HEAD + FIT + RETURN, above=above) == {}
    leak = '    return model, {"C": 1}, 0.88, model.score(centred(X_test), y_test)'
    found = failures(HEAD + FIT + leak, above=above)
    assert "6 |     return rows - np.median(rows, axis=0)" in found["split"]
    assert "scale" not in found


def test_the_study_runs_twice_for_all_the_tests():
    calls, task = [], tasks.fraud()

    def study(X_train, y_train, X_test, y_test):
        calls.append(1)
        model = SVC().fit(X_train, y_train)
        return model, model.score(X_test, y_test)

    for check in (studies.check_test_score, studies.check_scrambled, studies.check_test_score):
        verdict_of(check, study, task)
    assert len(calls) == 2


def test_a_rule_that_fails_first_leaves_the_model_for_later_tests(failures):
    tests = {name: TESTS[name] for name in ("scale", "recomputed")}
    assert failures(HEAD + "    model = SVC().fit(X_train, y_train)\n" + RETURN, tests).keys() == {"scale"}


def test_a_leak_that_the_watcher_is_blind_to_still_moves_the_model(failures):
    hidden = "    C = float(str(X_test.std()))\n" + FIT.replace("SVC()", "SVC(C=C)")
    assert "predictions moved" in failures(HEAD + hidden + RETURN)["scrambled"]


def test_global_generators_are_seeded_and_a_private_one_is_named(failures):
    tests = {"scrambled": TESTS["scrambled"]}
    assert failures(HEAD + FIT + RETURN.replace("0.88", "np.random.random()"), tests) == {}
    found = failures(HEAD + FIT + RETURN.replace("0.88", "np.random.default_rng().random()"), tests)
    assert "fixed seed" in found["scrambled"]


def test_a_study_that_never_ends_is_waited_for_once(failures):
    found = failures(HEAD + "    while True: pass", settings={"cell_seconds": 1})
    assert found.keys() == TESTS.keys()
    assert "did not finish in the time allowed" in found["recomputed"]


def test_a_step_must_be_taken_and_a_prohibition_needs_some_work(failures):
    call = "study, *tasks.fraud().given"
    tests = {
        "grid": f'check_rule("log-grid", {call})',
        "optional": f'check_rule("log-grid", {call}, required=False)',
        "coef0": f'check_rule("poly-coef0", {call})',
        "data": f'check_rule("personal-data", {call})',
    }
    found = failures(HEAD + FIT + RETURN, tests)
    assert found.keys() == {"grid"}
    assert "Do this step" in found["grid"]
    assert failures(HEAD + "    return make_pipeline(StandardScaler(), SVC())", tests).keys() == tests.keys()


@pytest.mark.parametrize(
    ("seen", "inferred", "status"),
    [
        ("pass", "pass", "passed"),
        ("pass", "unknown", "passed"),
        ("pass", "fail", "undecided"),
        ("fail", "pass", "failed"),
        ("unknown", "pass", "passed"),
        ("unknown", "fail", "failed"),
        ("unknown", "unknown", "undecided"),
        ("unknown", "n/a", "undecided"),
        ("n/a", "pass", "failed"),
    ],
)
def test_how_the_two_kinds_of_evidence_are_weighed(monkeypatch, seen, inferred, status):
    monkeypatch.setattr(Trace, "complete", False)
    run = grading.Run()
    vars(run).update(seen={"baseline": Judgement(seen)}, inferred={"baseline": Judgement(inferred)})
    assert grading.rule_verdict("baseline", run).status == status


def test_a_slice_keeps_what_the_function_needs_on_its_own_lines():
    cells = [
        (2, "import numpy as np\nimport os\ngrid = {}\nX = 1\ngrid['C'] = np.ones(3)\nnp.random.seed(0)"),
        (3, "this is prose"),
        (5, "!ls\n@cache\ndef f(X):\n    return grid, SVC\nprint(f(X))"),
    ]
    assert needed_by("f", cells) == (
        [
            (2, "import numpy as np\n\ngrid = {}\n\ngrid['C'] = np.ones(3)\n"),
            (5, "\n@cache\ndef f(X):\n    return grid, SVC\n"),
        ],
        {"cache", "SVC"},
    )


@pytest.mark.e2e
def test_in_jupyter_an_edited_helper_is_run_again():
    from nbclient import NotebookClient
    from nbformat import from_dict

    from support import notebook

    check = f"try:\n    {TESTS['scale']}\nexcept AssertionError:\n    pass"
    study = HEAD + "    model = build().fit(X_train, y_train)\n" + RETURN
    sources = [SETUP, "def build():\n    return SVC()", study, check]
    sources += ["def build():\n    return make_pipeline(StandardScaler(), SVC())", check]
    done = NotebookClient(from_dict(notebook(*map(cell, sources)))).execute()
    shown = [output["data"]["text/plain"][:6] for each in done.cells for output in each.outputs]
    assert shown == ["FAILED", "PASSED"]
