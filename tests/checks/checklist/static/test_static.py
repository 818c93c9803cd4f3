"""The static front end, on whole scripts and on what notebooks add to Python."""

import pytest

from checklist_scripts import PRELUDE, SCRIPTS
from mercer_checks.checklist.events import Gap, Place
from mercer_checks.checklist.rules import judge
from mercer_checks.checklist.static import trace_cells

LEAK = "Z = StandardScaler().fit_transform(X)\nA, B, a, b = train_test_split(Z, y)"
FIT = "model = SVC().fit(A, a)"
SCORE = "print(model.score(B, b))"


def trace(*sources):
    return trace_cells(list(enumerate([PRELUDE, *sources], 1)))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.title)
def test_scripts_get_their_verdicts(script):
    found = trace_cells([(0, script.code)])
    assert found.complete
    assert {name: judge(found)[name].verdict for name in script.static} == script.static


def test_a_trace_is_the_same_every_time():
    code = "part = df[df.u.isin(unknown()) & df.v.between(low(), 2)]\nsvm().fit(part[cols], part.y)"
    traces = [(trace(code), [object() for _ in range(n * 99)]) for n in range(4)]  # other objects, other addresses
    assert all(each == traces[0][0] for each, _ in traces)


def test_a_finding_points_at_the_fit_and_at_the_split():
    (finding,) = judge(trace(LEAK, FIT, SCORE))["split-first"].findings
    assert finding.place == Place(2, 1, 4, 1, 37)
    assert [place for place, _ in finding.related] == [Place(2, 2, 13, 2, 35)]


def test_a_helper_is_blamed_in_the_cell_that_defines_it():
    found = trace("def train():\n    return SVC().fit(A, a)", "train()")
    assert [(f.place.cell, f.place.line) for f in judge(found)["scale-in-pipeline"].findings] == [(2, 2)]


@pytest.mark.parametrize(
    ("code", "word"), [(FIT, "unscaled"), ("SVC().fit(StandardScaler().fit_transform(A), a)", "outside")]
)
def test_a_missing_scaler_is_told_from_one_outside(code, word):
    assert word in judge(trace(code))["scale-in-pipeline"].findings[0].cause


def test_the_real_polynomial_is_shown():
    (finding,) = judge(trace("svm(kernel='poly', gamma=0.5, degree=2).fit(A, a)"))["poly-coef0"].findings
    assert "(0.5 x·z)^2" in finding.cause


@pytest.mark.parametrize(
    "cell",
    [
        f"%time {FIT}",
        f"%timeit -n 1 -r1 {FIT}",
        f"% time {FIT}",
        "model = %time SVC().fit(A, a)",
        f"%%time\n{FIT}",
        f"\n%%capture out\n{FIT}",
        f"!pip install \\\n  something\n%matplotlib inline\nfiles = !ls\nSVC?\n{FIT}",
        f"pip install scikit-learn\n{FIT}",
        f"for _ in [0]:\n    !echo hello\n    %time {FIT}",
        f"   {FIT}\n   model",
        f"text = '''\n%%bash\n!rm\n'''\nz = (1\n% 2)\n{FIT}",
        f"print 'a # b', 1  # note\nif X is not None: print 'x %s' % (\n  1,)\n{FIT}",
        FIT.replace(" ", "\xa0"),
        f"await something()\r\n{FIT}",
    ],
)
def test_what_a_notebook_would_run_is_followed(cell):
    found = trace(LEAK, cell, SCORE)
    assert found.complete
    assert judge(found)["split-first"].verdict == "fail"


def test_a_magic_keeps_its_columns():
    (finding,) = judge(trace(f"%time {FIT}"))["scale-in-pipeline"].findings
    assert (finding.place.column, finding.place.end_column) == (14, 29)


@pytest.mark.parametrize("cell", ["Now we train it.", f"{FIT}\nSVC(C=1", f"%%writefile train.py\n{FIT}"])
def test_a_cell_that_never_ran_is_skipped_and_said_to_be(cell):
    found = trace(cell, "print(svm().fit(A, a).score(B, b))")
    assert [(gap.place.cell, gap.reason[:7]) for gap in found.of(Gap)] == [(2, "Skipped")]
    assert judge(found)["scale-in-pipeline"].verdict == "pass"


def test_a_cell_that_may_have_run_under_python_2_leaves_doubt():
    found = judge(trace(f"try:\n    {FIT}\nexcept ValueError, e:\n    pass", "svm().fit(A, a)"))
    assert found["scale-in-pipeline"].verdict == found["baseline"].verdict == "unknown"


def test_a_script_that_marks_its_cells_loses_only_the_broken_one():
    found = trace_cells([(0, f"{PRELUDE}{LEAK}\n# %%\nNow we train it.\n# %%\n{FIT}\n{SCORE}")])
    assert [gap.reason[:23] for gap in found.of(Gap)] == ["This section is skipped"]
    assert judge(found)["split-first"].verdict == "fail"


@pytest.mark.parametrize(
    "code", [f"def main():\n    {FIT}", f"import sys\nsys.exit()\n{FIT}", f"raise NotImplementedError()\n{FIT}"]
)
def test_code_that_never_runs_is_not_judged(code):
    assert judge(trace(code))["scale-in-pipeline"].verdict == "n/a"


def test_a_function_that_is_never_called_is_pointed_out():
    assert [gap.reason for gap in trace(f"def main():\n    {FIT}").of(Gap)] == [
        "main is never called, so it is not judged."
    ]


def test_a_cells_last_value_counts_as_shown():
    both = f"{FIT}\nheld = model.score(B, b)\nprint('accuracy', model.score(A, a))"
    assert judge(trace(both))["train-score-as-result"].verdict == "fail"
    assert judge(trace(both, "held"))["train-score-as-result"].verdict == "pass"


@pytest.mark.parametrize(("function", "verdict"), [("evaluate", "unknown"), ("plot_regions", "pass")])
def test_a_model_that_leaves_the_file_with_data_may_be_refitted_there(function, verdict):
    found = trace(f"from tools import {function}\nmodel = svm().fit(A, a)\n{function}(model, X, y)\n{SCORE}")
    assert judge(found)["test-held-out"].verdict == verdict
