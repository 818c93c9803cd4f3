import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mercer_checks.everyday import check_model

X, Y = make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
NAMES = np.array(["oak", "ash", "elm"])[Y]
COUNTS = (10 * X[:, 0]).round().astype(int)


class ScalesInPlace:
    def fit(self, X, y):
        X /= 10
        self.tree = DecisionTreeClassifier().fit(X, y)

    def predict(self, X):
        return self.tree.predict(X / 10)


class NearlyCounts:
    def predict(self, X):
        return (10 * X[:, 0]).round().astype(int) + 1


@pytest.mark.parametrize(
    ("model", "y", "wanted"),
    [
        (DecisionTreeClassifier().fit(X, Y.astype(str)), Y, "passed"),
        (DecisionTreeClassifier().fit(X, Y), NAMES, "undecided"),
        (DecisionTreeClassifier(max_depth=1).fit(X, Y), NAMES, "accuracy"),
        (DecisionTreeClassifier().fit(X, (Y + 1) % 3), Y, "accuracy on 90 rows is 0."),
        (KMeans(3, n_init=5, random_state=0).fit(X), (Y + 1) % 3, "passed"),
        (KMeans(3, n_init=5, random_state=0).fit(X), NAMES, "passed"),
        (KMeans(2, n_init=5, random_state=0).fit(X), Y, "0.6667"),
        (KMeans(4, n_init=5, random_state=0).fit(X), NAMES, "accuracy on 90 rows is 0.8"),
        (KMeans(4, n_init=5, random_state=0).fit(X), Y + 5, "accuracy on 90 rows is 0.8"),
        (NearlyCounts(), COUNTS, "passed"),
        (DecisionTreeRegressor().fit(X, 100 * Y + 1), 100 * Y, "undecided"),
    ],
)
def test_what_a_models_labels_stand_for(expect, model, y, wanted):
    expect(wanted, check_model, model, X, y, at_least=0.9)


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_coded_classes_beside_the_tests_model(expect, method):
    like = LogisticRegression().fit(X, NAMES)
    expect("undecided", check_model, LogisticRegression().fit(X, Y), X, like=like, method=method)
    expect("should be", check_model, LogisticRegression().fit(X, Y[::-1]), X, like=like, method=method)


def test_fitting_cannot_change_the_rows_that_are_predicted(expect):
    expect("passed", check_model, ScalesInPlace, X, Y, at_least=1, train=(X, Y))
