"""An error in the audit's own work makes a verdict `unknown`, never `n/a`."""

from dataclasses import replace

import pytest

from checklist_scripts import PRELUDE
from mercer_checks.checklist.events import Data, Fault, Fit, Gap, Place, Trace
from mercer_checks.checklist.grading import Run, rule_verdict
from mercer_checks.checklist.merge import merge
from mercer_checks.checklist.models import Model
from mercer_checks.checklist.rules import RULES, judge
from mercer_checks.checklist.runtime.libraries import estimators
from mercer_checks.checklist.runtime.watch import compiled, watching
from mercer_checks.checklist.static import trace_cells
from mercer_checks.checklist.static.libraries import fitting

HERE = Place(0, 1)
OWN_MODEL = """
class Own:
    def fit(self, X, y):
        self.inner = SVC().fit(X, y)
cross_val_score(Own(), X, y)
"""


def raising(error):
    def broken(*_):
        raise error

    return broken


@pytest.mark.parametrize("error", [TypeError, ValueError, KeyError, ZeroDivisionError, AttributeError])
@pytest.mark.parametrize("code", ["SVC().fit(A, a)", OWN_MODEL], ids=["called", "tried out"])
def test_in_a_librarys_stand_in(monkeypatch, error, code):
    monkeypatch.setitem(fitting.METHODS, "fit", raising(error))
    found = judge(trace_cells([(0, PRELUDE + code)]))
    assert "n/a" not in {judgement.verdict for judgement in found.values()}
    assert (found["scale-in-pipeline"].verdict, error.__name__ in found["scale-in-pipeline"].reason) == (
        "unknown",
        True,
    )


def test_in_the_watchers_choice_of_a_handler(monkeypatch):
    monkeypatch.setattr(estimators, "handler_for", raising(KeyError))
    with watching(namespace := {}) as watcher:
        exec(compiled("total = sum([1, 2])", 0), namespace)
    assert (namespace["total"], judge(watcher.trace())["log-grid"].verdict) == (3, "unknown")


def test_in_a_rule(monkeypatch):
    monkeypatch.setitem(RULES, "log-grid", replace(RULES["log-grid"], check=raising(KeyError)))
    found = judge(trace_cells([(0, PRELUDE + "SVC().fit(A, a)")]))
    assert (found["log-grid"].verdict, found["scale-in-pipeline"].verdict) == ("unknown", "fail")


@pytest.mark.parametrize(("kind", "verdict", "status"), [(Fault, "unknown", "undecided"), (Gap, "n/a", "passed")])
def test_reading_nothing_does_not_make_up_for_the_watchers_fault(kind, verdict, status):
    observed = Trace((Fit(HERE, 1, Model("Ridge", "linear"), Data(None)), kind(HERE, "Lost.")), observed=True)
    assert merge(Trace(), observed)["poly-coef0"].verdict == verdict
    run = Run(observed=observed, cells=[(1, "pass")], driver=[(0, ""), (2, "")])
    assert rule_verdict("poly-coef0", run).status == status


@pytest.mark.parametrize(
    "code",
    [
        "import tensorflow as tf; tf.constant(value=X)",
        "from sklearn.base import clone; clone(estimator=SVC())",
        "np.random.permutation(x=5); np.split(ary=X, indices_or_sections=2)",
        "np.log([0, 1]); np.sqrt(-1); np.exp(1000)",
        "z = []; fill(z); z.pop(); z.remove(2); z.insert(place(), 3)",
        "dict(pair(n) for n in range(3))",
    ],
)
def test_sound_python_is_no_fault(code):
    assert trace_cells([(0, PRELUDE + code)]).complete
