"""The table of facts, against scikit-learn itself, and as both front ends read it."""

import contextlib
import inspect
import io

import pytest
from sklearn.base import RegressorMixin
from sklearn.experimental import enable_halving_search_cv, enable_iterative_imputer  # noqa: F401
from sklearn.utils import all_estimators

from checklist_scripts import PRELUDE
from mercer_checks.checklist.events import Training
from mercer_checks.checklist.rules import judge
from mercer_checks.checklist.runtime.watch import compiled, watching
from mercer_checks.checklist.sklearn_facts import CLASSES, COMPOUNDS, HOLDERS, PREDICTORS, facts_of
from mercer_checks.checklist.static import trace_cells

ESTIMATORS = dict(all_estimators())
PATHS = {path.rpartition(".")[2]: path for path in CLASSES if path.startswith("sklearn.")}
HOLDING = {name: sorted(HOLDERS & {*inspect.signature(cls).parameters}) for name, cls in ESTIMATORS.items()}


def test_every_estimator_is_listed_under_its_own_module():
    assert sorted(set(ESTIMATORS) - set(PATHS)) == []
    for name, cls in ESTIMATORS.items():
        assert f"{cls.__module__}.".startswith(PATHS[name].removesuffix(name)), name
        assert facts_of(f"{cls.__module__}.{name}") is CLASSES[PATHS[name]]


def test_the_facts_are_true():
    for name, cls in ESTIMATORS.items():
        facts, parameters = CLASSES[PATHS[name]], list(inspect.signature(cls).parameters)
        assert ("regressor" in facts.traits) == issubclass(cls, RegressorMixin), name
        assert ("search" in facts.traits) == hasattr(cls, "_run_search"), name
        assert "probabilities" not in facts.traits or hasattr(cls(), "predict_proba"), name
        assert facts.kind not in PREDICTORS or hasattr(cls, "predict"), name
        assert facts.kind not in ("scaler", "stateless", "union") or not hasattr(cls, "predict"), name
        assert list(facts.positional) == parameters[: len(facts.positional)], name
        # Selectors and imputers hold a model too, but it only shapes the features.
        assert bool(HOLDING[name]) == (facts.kind in COMPOUNDS) or facts.kind == "learner", name


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("sklearn.grid_search.GridSearchCV", "wrapper"),
        ("imblearn.pipeline.Pipeline", "pipeline"),
        ("?.SVC", "svm"),
        ("xgboost.XGBClassifier", "predictor"),
        ("pyspark.ml.Pipeline", "unknown"),
        ("from_scratch.SVC", "unknown"),
    ],
)
def test_a_name_is_known_by_its_library(path, kind):
    assert facts_of(path).kind == kind


def uses():
    """Each estimator that holds others, with an SVM in each place for one, given by name and by position."""
    for name, holders in HOLDING.items():
        facts = CLASSES[PATHS[name]]
        if facts.kind != "wrapper" or "frozen" in facts.traits:
            continue
        svm, other = ("SVR()", "Ridge()") if "regressor" in facts.traits else ("SVC()", "LogisticRegression()")
        for holder in sorted(set(holders) - {"base_estimator"}):
            given = {key: svm if key == holder else other for key in facts.positional if key in holders}
            given |= {key: f"[('one', {given[key]})]" for key in given if key == "estimators"}
            given |= {key: "{'C': [0.1, 1, 10]}" for key in facts.positional if key not in holders}
            yield pytest.param(name, ", ".join(f"{k}={v}" for k, v in given.items()), id=f"{name}-{holder}-named")
            yield pytest.param(name, ", ".join(given.values()), id=f"{name}-{holder}")


def both_traces(code):
    namespace = {"__name__": "__main__"}
    exec(PRELUDE, namespace)
    with watching(namespace) as watcher, contextlib.redirect_stdout(io.StringIO()):
        exec(compiled(code, 2), namespace)
    return trace_cells([(1, PRELUDE), (2, code)]), watcher.trace()


def shape(model):
    return model.name, model.kind, model.traits, [(name, shape(part)) for name, part in model.parts]


def verdicts(trace):
    # Only a run can settle the rest: they ask for a winner, or for the sizes of the classes.
    return {rule: each.verdict for rule, each in judge(trace).items() if rule not in ("grid-edge", "imbalance-metric")}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "arguments"), list(uses()))
def test_both_front_ends_find_the_svm_inside(name, arguments):
    labels = "np.c_[y, 1 - y]" if "Multi" in name or "Chain" in name else "y"
    small = {"n_estimators": 2, "cv": 2, "n_iter": 2, "max_trials": 1, "min_samples": 50, "residual_threshold": 9}
    small["random_state"] = 0  # a halving search may otherwise draw rows of one class
    takes = inspect.signature(ESTIMATORS[name]).parameters
    extra = "".join(f", {key}={value}" for key, value in small.items() if key in takes)
    arguments = arguments.replace("SVC()", "SVC(probability=True)") if "Self" in name else arguments
    read, run = both_traces(f"""
from sklearn.linear_model import Ridge
from {PATHS[name].rpartition(".")[0]} import {name}
A, B, a, b = train_test_split(X, {labels}, random_state=0)
print({name}({arguments}{extra}).fit(A, a).score(B, b))
""")
    assert verdicts(read) == verdicts(run)
    assert verdicts(read)["scale-in-pipeline"] == "fail"


@pytest.mark.parametrize(
    "model",
    [
        "ensemble.BaggingClassifier()",
        "ensemble.StackingClassifier([('svm', svm())])",
        "ensemble.VotingClassifier([('svm', svm()), ('none', 'drop')])",
        "CalibratedClassifierCV(frozen.FrozenEstimator(SVC().fit(A, a)))",
        "make_pipeline(feature_selection.SelectFromModel(SVC(kernel='linear')), svm())",
        "make_pipeline(compose.ColumnTransformer([('a', PCA(), [0, 1])], remainder=StandardScaler()), SVC())",
        "make_pipeline(pipeline.make_union(PCA(), StandardScaler()), SVC())",
    ],
)
def test_both_front_ends_describe_a_model_alike(model):
    read, run = both_traces(f"""
from sklearn import compose, ensemble, feature_selection, frozen, pipeline
A, B, a, b = train_test_split(X, y, random_state=0)
print({model}.fit(A, a).score(B, b))
""")
    assert [shape(each.model) for each in read.of(Training)] == [shape(each.model) for each in run.of(Training)] != []
    assert verdicts(read) == verdicts(run)


@pytest.mark.parametrize("use", ["score(X, y)", "predict(X)"])
def test_an_svm_that_predicts_from_inside_a_selector_is_not_passed_over(use):
    read, run = both_traces(f"from sklearn.feature_selection import RFE\nRFE(SVC(kernel='linear')).fit(X, y).{use}")
    assert verdicts(read) == verdicts(run)
    assert verdicts(read)["scale-in-pipeline"] == "unknown"


def test_another_librarys_model_that_holds_an_svm_is_not_passed_over():
    code = "from mlxtend.classifier import EnsembleVoteClassifier\nEnsembleVoteClassifier([SVC()]).fit(A, a)"
    assert judge(trace_cells([(0, PRELUDE + code)]))["scale-in-pipeline"].verdict == "unknown"
