"""The figures that chapters 6 and 8 rest on, and the false claims that chapter 8 is made of."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from mercer_checks.datasets import rings, split

approx = pytest.approx


def test_the_grid_search_on_overlapping_rings():
    X_train, X_test, y_train, y_test = split(*rings(300, 7, 0.7))
    decades = np.logspace(-2, 3, 6)
    search = GridSearchCV(SVC(), {"C": decades, "gamma": decades}, cv=5).fit(X_train, y_train)
    assert search.best_params_ == approx({"C": 0.1, "gamma": 1})
    assert (search.best_score_, search.score(X_test, y_test)) == approx((0.876, 0.878), abs=5e-4)


def test_the_polynomial_kernels_lead_is_luck():
    scores = []
    for seed in range(30):
        X_train, X_test, y_train, y_test = split(*rings(300, seed, 0.7))
        rivals = SVC(kernel="poly", degree=2, coef0=1), SVC(gamma=1), SVC(gamma=1, C=0.1)
        scores.append([model.fit(X_train, y_train).score(X_test, y_test) for model in rivals])
    assert scores[7][:2] == approx([0.956, 0.878], abs=5e-4)
    assert np.mean(scores, axis=0) == approx([0.899, 0.890, 0.890], abs=5e-4)


def least(K):
    return np.linalg.eigvalsh(K)[0]


@pytest.mark.parametrize("coef0", [0.1, 1, 30])
def test_coef0_is_not_the_soft_margin_constant(coef0):
    svm = SVC(kernel="poly", degree=2, C=3, coef0=coef0).fit(*rings(100, 7, 0.7))
    assert np.abs(svm.dual_coef_).max() == approx(3)


def test_svc_trains_one_against_one_whatever_shape_it_shows():
    X, y = np.random.default_rng(0).normal(size=(50, 2)), np.arange(50) % 5
    rest, one = (SVC(decision_function_shape=shape).fit(X, y) for shape in ("ovr", "ovo"))
    assert (len(rest.intercept_), rest.decision_function(X).shape[1]) == (10, 5)
    assert np.array_equal(rest.dual_coef_, one.dual_coef_)


def test_a_psd_kernel_can_leave_many_optimal_alphas():
    X = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    y, svm = X[:, 0], SVC(kernel="linear").fit(X, X[:, 0])
    optimum = np.abs(svm.dual_coef_).sum() - (svm.coef_**2).sum() / 2
    for t in (0, 0.2, 0.5):
        alpha = np.array([t, 0.5 - t, t, 0.5 - t])
        assert (alpha @ y, alpha.sum() - (((alpha * y) @ X) ** 2).sum() / 2) == approx((0, optimum))


def test_the_sigmoid_is_no_kernel_though_one_gram_matrix_is_psd():
    assert least(np.tanh(np.outer([1, 2], [1, 2]))) == approx(-0.091, abs=5e-4)
    assert least(np.tanh(np.outer([1], [1]))) > 0


@pytest.mark.parametrize("power", [1, 2, 3])
def test_the_terms_of_the_series_in_the_distance_are_not_psd(power):
    points = np.array([[0.0], [1.0]])
    assert least((-cdist(points, points, "sqeuclidean")) ** power) == approx(-1)


def test_the_polynomial_kernel_has_a_gamma_that_depends_on_the_data():
    X, y = rings(60)
    svm = SVC(kernel="poly", degree=2, coef0=1).fit(X, y)

    def values(gamma):
        return (gamma * X @ svm.support_vectors_.T + 1) ** 2 @ svm.dual_coef_[0] + svm.intercept_

    assert values(1 / (2 * X.var())) == approx(svm.decision_function(X))
    assert values(1) != approx(svm.decision_function(X), abs=0.1)


def test_an_odd_degree_without_coef0_can_be_straight():
    svm = SVC(kernel="poly", degree=3, coef0=0).fit([[-1, 0], [1, 0]], [0, 1])
    points = np.random.default_rng(0).normal(size=(200, 2))
    assert np.array_equal(svm.predict(points), points[:, 0] > 0)


def test_a_linear_svm_overfits_noise():
    X, y = np.random.default_rng(0).normal(size=(2050, 500)), np.arange(2050) % 2
    svm = SVC(kernel="linear").fit(X[:50], y[:50])
    assert (svm.score(X[:50], y[:50]), svm.score(X[50:], y[50:])) == (1, approx(0.5, abs=0.03))


def test_an_svm_trains_well_on_negative_distance_though_it_is_not_psd():
    X_train, X_test, y_train, y_test = split(*rings())
    assert least(-cdist(X_train, X_train)) < -1
    assert SVC(kernel=lambda A, B: -cdist(A, B)).fit(X_train, y_train).score(X_test, y_test) > 0.95
