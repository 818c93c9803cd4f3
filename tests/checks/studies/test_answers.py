"""The long tail of answers to the smaller exercises, in place."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from mercer_checks import CheckFailed, studies
from mercer_checks.studies import tasks

X, y = tasks.orders()
PARTS = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)
CLAIMS = ["sigmoid", "minimum", "repeats", "units", "coef0", "straight", "unique", "overfit"]
JUNK = [None, "yes", 3, [], {}, [[1, 2], [3]], [np.nan], [1j], object(), lambda *_: None, lambda *_: 1 / 0, 10**400]


def refusal(check, *args, **options):
    with pytest.raises(CheckFailed) as raised:
        check(*args, **options)
    return str(raised.value.verdict)


def kernel_value(value):
    studies.check_kernel_value(value, [[1, 2], [3, 1], [-1, 0], [2, 0]], [1, 2], [3, 1], degree=2, coef0=1)


def split(*parts):
    studies.check_split(*parts, of=(X, y), held=0.3)


@pytest.mark.parametrize("value", [7.111, Fraction(64, 9), sp.Rational(64, 9), "64/9", "7.1111", np.array([[64 / 9]])])
def test_a_number_in_any_form(value, capsys):
    kernel_value(value)
    assert capsys.readouterr().out.startswith("PASSED")


def test_a_split_as_frames_and_lists(capsys):
    split(pd.DataFrame(PARTS[0]), PARTS[1].tolist(), pd.Series(PARTS[2]), PARTS[3][:, None])
    assert capsys.readouterr().out.startswith("PASSED")


@pytest.mark.parametrize(
    ("parts", "says"),
    [
        ((X[:220], X[210:], y[:220], y[210:]), "10 rows are in both"),
        ((X[:200], X[210:], y[:200], y[210:]), "should appear once"),
        ((*PARTS[:2], PARTS[2][::-1], PARTS[3]), "lost their own label"),
        (train_test_split(X, y, stratify=y), "which is 25%"),
    ],
)
def test_wrong_splits(parts, says):
    assert says in refusal(split, *parts)


@pytest.mark.parametrize("junk", JUNK, ids=range(len(JUNK)))
def test_junk_fails_every_check_with_a_reason(junk):
    messages = [refusal(kernel_value, junk), refusal(split, junk, *PARTS[1:]), refusal(split, *PARTS[:3], junk)]
    messages += [refusal(studies.check_faults, answer) for answer in (junk, {"log-grid": [junk, None]})]
    messages.append(refusal(studies.check_probabilities, junk, tasks.fraud(), brier=0.11))
    messages.append(refusal(studies.check_repair, junk, tasks.rare_faults(), at_least=0.5))
    for name in CLAIMS:
        evidence = [junk, *((junk,) * count for count in (2, 3, 4)), ([[0, 1], [1, 0]], [0, 1], junk, junk)]
        messages += [
            refusal(studies.check_claim, name, (verdict, each)) for each in evidence for verdict in (True, False)
        ]
    assert all(message.count("\n") for message in messages)


@pytest.mark.parametrize(
    ("name", "answer", "says"),
    [
        ("sigmoid", (False, [-1, 2]), "not all positive"),
        ("sigmoid", (True, lambda x: np.sqrt(np.tanh(x**2))), "the formula gives"),
        ("minimum", (False, [1, 2, 2, 3]), "settles nothing"),
        ("minimum", (True, lambda x: np.linalg.cholesky(np.minimum.outer(x, x))), "raised LinAlgError"),
        ("repeats", (False, lambda C, m: C * m), "opposite of your verdict"),
        ("repeats", (True, lambda C, m: C + m), "differ by up to"),
        ("units", (True, lambda gamma, s: gamma * s**2), "differ by up to"),
        ("coef0", (True, ([[1], [1]], [0, 1], 1, 1)), "does not settle"),
        ("coef0", (False, ([[1], [1]], [0, 1], 1, 0)), "should be positive"),
        ("straight", (False, ([[-1, 0], [1, 0]], [0, 1], 1)), "from 2 to 7"),
        ("straight", (False, ([[0, 0], [0, 0]], [0, 1], 3)), "no boundary"),
        ("unique", (False, ([[1], [-1]], [1, 0], [0.5, 0.5], [0.5, 0.5])), "the same"),
        ("unique", (False, ([[1], [-1]], [1, 0], [0.5, 0.5], [0.499, 0.499])), "too close"),
        ("unique", (False, ([[1], [-1]], [1, 0], [0.5, 0.5], ["1/2", "half"])), "Each entry of alpha_2"),
        ("unique", (False, ([[1], [-1]], [1, 0], [0.5, 0.5], [0.4, 0.4])), "its optimum is 0.5"),
        ("unique", (False, ([[1], [-1]], [1, 0], [0.5, 0.5], [1, 0])), "not feasible"),
        ("overfit", (False, (np.arange(60) % 2, np.arange(60) % 2)), "under 0.3"),
        ("overfit", (False, (np.eye(8), np.arange(8) % 2)), "at least 30 rows"),
    ],
)
def test_evidence_that_settles_nothing(name, answer, says):
    assert says in refusal(studies.check_claim, name, answer)


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        ("sigmoid", np.linspace(0.1, 3, 20)),
        ("sigmoid", {1, 2, 3}),
        ("coef0", ([0, 1, 2, 3], ["a", "b", "a", "b"], 10, 1)),
        ("unique", ([1, 1, -1], [1, 1, -1], ["1/2", 0, "1/2"], [0, "1/2", "1/2"])),
        ("unique", ([1, 1, -1], [1, 1, -1], [0.25, 0.25, 0.5], [0.26, 0.24, 0.5])),
        ("coef0", (*tasks.chessboard().given[:2], 10, 1)),
        ("straight", ([[1, 1], [2, 2], [-1, -1], [-3, -3]], [1, 1, -1, -1], 5)),
        ("overfit", (np.random.default_rng(0).normal(size=(100, 500)), np.arange(100) % 2)),
    ],
)
def test_other_refutations(name, evidence, capsys):
    studies.check_claim(name, [np.False_, evidence])
    assert capsys.readouterr().out.startswith("PASSED")


@pytest.mark.parametrize("seed", [121, 5])
@pytest.mark.parametrize(("method", "C", "gamma"), [("isotonic", 1, "scale"), ("sigmoid", 10, 0.1), ("sigmoid", 1, 1)])
def test_any_real_calibration_passes(seed, method, C, gamma, capsys):
    def probability(X_train, y_train, X_new):
        model = CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC(C=C, gamma=gamma)), method=method, cv=3)
        return model.fit(X_train, y_train).predict_proba(X_new)[:, 1]

    studies.check_probabilities(probability, tasks.fraud(seed), brier=0.11)
    assert capsys.readouterr().out.startswith("PASSED")


@pytest.mark.parametrize(
    ("take", "says"),
    [
        (lambda p: p, "two numbers for each row"),
        (lambda p: p[:, 0], "of class 0"),
        (lambda p: p.argmax(axis=1), "decisions"),
        (lambda p: np.full(len(p), 0.4), "Brier score"),
    ],
)
def test_what_is_no_probability(take, says):
    def probability(X_train, y_train, X_new):
        model = CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC()), cv=2)
        return take(model.fit(X_train, y_train).predict_proba(X_new))

    assert says in refusal(studies.check_probabilities, probability, tasks.fraud(), brier=0.11)


def test_evidence_that_raises_is_shown_its_points():
    said = refusal(studies.check_claim, "minimum", (True, lambda p: np.linalg.cholesky(np.minimum.outer(p, p))))
    assert "With the points [1.0, 1.0]" in said and "singular" in said


def test_another_metric_is_named():
    def script(X_train, y_train, X_test, y_test):
        model = make_pipeline(StandardScaler(), SVC(class_weight="balanced")).fit(X_train, y_train)
        return model, model.score(X_test, y_test)

    assert "plain accuracy" in refusal(studies.check_test_score, script, tasks.rare_faults())
