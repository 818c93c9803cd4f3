"""The figures that the course quotes, recomputed."""

from math import comb

import numpy as np
import pytest
from sklearn.metrics import pairwise
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC

from mercer_checks.datasets import rings, split


def to_3_places(value):
    return pytest.approx(value, abs=5e-4)


def test_one_lifted_feature_matches_the_rbf_kernel_on_the_ring():
    X, X_test, y, y_test = split(*rings())

    def lift(points):
        return np.column_stack([points, (points**2).sum(axis=1)])

    lifted = SVC(kernel="linear").fit(lift(X), y)
    assert SVC(kernel="linear").fit(X, y).score(X_test, y_test) == to_3_places(0.578)
    assert lifted.score(lift(X_test), y_test) == to_3_places(0.989)
    assert SVC().fit(X, y).score(X_test, y_test) == to_3_places(0.989)
    (w1, w2, w3), b = lifted.coef_[0], lifted.intercept_[0]
    assert np.sqrt((w1**2 + w2**2) / (4 * w3**2) - b / w3) == to_3_places(1.496)


def test_least_eigenvalues_of_functions_that_are_not_kernels():
    X, _ = rings(40)
    assert np.linalg.eigvalsh(-pairwise.euclidean_distances(X))[0] == pytest.approx(-85.8, abs=0.05)
    assert np.linalg.eigvalsh(np.tanh(2 * X @ X.T - 1))[0] == pytest.approx(-17.9, abs=0.05)
    difference = pairwise.rbf_kernel(X, gamma=0.5) - (X @ X.T + 1) ** 3
    assert np.linalg.eigvalsh(difference)[0] == pytest.approx(-1820, abs=5)
    assert np.linalg.matrix_rank(X @ X.T) == 2
    assert np.linalg.eigvalsh(np.tanh(np.outer([1, 2], [1, 2])))[0] == to_3_places(-0.091)


@pytest.mark.parametrize(
    ("settings", "train", "test", "support_vectors"),
    [
        ({"kernel": "linear"}, 0.600, 0.600, 171),
        ({"kernel": "poly", "degree": 2, "coef0": 1}, 0.886, 0.956, 66),
        ({"gamma": 0.01}, 0.610, 0.611, 168),
        ({"gamma": 1}, 0.914, 0.878, 78),
        ({"gamma": 100}, 0.995, 0.856, 189),
    ],
)
def test_kernels_on_overlapping_rings(settings, train, test, support_vectors):
    X, X_test, y, y_test = split(*rings(seed=7, spread=0.7))
    model = SVC(**settings).fit(X, y)
    assert model.score(X, y) == to_3_places(train)
    assert model.score(X_test, y_test) == to_3_places(test)
    assert len(model.support_) == support_vectors


@pytest.mark.parametrize(("degree", "count"), [(2, 231), (3, 1771), (4, 10626)])
def test_feature_counts_for_20_columns(degree, count):
    assert PolynomialFeatures(degree).fit(np.zeros((1, 20))).n_output_features_ == comb(20 + degree, degree) == count


def test_polynomial_features_lack_the_kernels_weights():
    x, z = PolynomialFeatures(2).fit_transform([[1, 2], [3, 1]])
    assert (x @ z, (np.dot([1, 2], [3, 1]) + 1) ** 2) == (25, 36)
