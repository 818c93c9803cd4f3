"""Checks of single steps of a study: a split, a value of a fitted kernel, probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mercer_checks.checking import Wrong, check, claiming
from mercer_checks.checklist.grading import rule_verdict, run_of
from mercer_checks.datasets import Labels, Points
from mercer_checks.studies import reading
from mercer_checks.studies.tasks import Task
from mercer_checks.verdict import Misconception, Verdict, passed

UNPACKED = Misconception(
    "split-order",
    "Unpacked train_test_split in the wrong order",
    "Look up the order in which it returns the four parts.",
)
CHANGED = Misconception("changed-before-split", "Scaled or changed the rows before splitting", "Split the raw rows.")
MISALIGNED = Misconception(
    "labels-misaligned",
    "Shuffled rows and labels separately",
    "One shuffle must move the rows and their labels together.",
)
UNSTRATIFIED = Misconception(
    "not-stratified", "Did not stratify the split", "A split can be told to keep the share of each class."
)
GAMMA_ONE = Misconception("gamma-taken-as-one", "Took gamma to be 1", "gamma was not given. What is its default?")
GAMMA_AUTO = Misconception("gamma-auto", 'Used gamma="auto" for "scale"', '"scale" also depends on the spread of X.')
BY_COLUMN = Misconception(
    "other-variance", 'Used another variance in gamma="scale"', "X.var() is one variance of all the entries, over n."
)
SQUASHED = Misconception(
    "uncalibrated",
    "Gave numbers between 0 and 1 that are not calibrated",
    "The map from margin to probability has to be learned, from rows that the SVM was not fitted on.",
)
_BINS = (0, 0.1, 0.3, 0.5, 0.7, 0.9)
_MISCALIBRATION = 0.09  # the mean gap between stated and observed frequency that a few hundred rows can excuse


@check()
def check_split(
    X_train: Any, X_test: Any, y_train: Any, y_test: Any, *, of: tuple[Points, Labels], held: float
) -> Verdict:
    """Check that the four parts are a stratified split of the rows and labels `of`, with a share `held` held out."""
    with claiming(f"the split holds out {held:.0%} of the rows, with the same share of each class") as claim:
        return passed(claim, "tested", _split((X_train, X_test, y_train, y_test), *of, held))


def _split(parts: tuple[Any, ...], X: Points, y: Labels, held: float) -> str:
    X_train, X_test = (reading.array(part, name, 2) for part, name in zip(parts, ("X_train", "X_test"), strict=False))
    if X_test.shape[1] != X.shape[1] and len(X_test) in (len(X_train), len(X) - len(X_train)):
        raise Wrong("X_test holds one number a row, as labels do.", UNPACKED)
    y_train, y_test = reading.array(parts[2], "y_train", 1), reading.array(parts[3], "y_test", 1)
    if (len(X_train), len(X_test)) != (len(y_train), len(y_test)):
        raise Wrong(f"There are {len(X_train)} and {len(X_test)} rows, but {len(y_train)} and {len(y_test)} labels.")
    position = {tuple(row): index for index, row in enumerate(X.tolist())}
    train, test = ([position.get(tuple(row), -1) for row in part.tolist()] for part in (X_train, X_test))
    if -1 in train + test:
        raise Wrong(f"{(train + test).count(-1)} of your rows are not rows of X.", CHANGED)
    if shared := set(train) & set(test):
        raise Wrong(f"{len(shared)} rows are in both parts.", hint="A row that is trained on cannot test.")
    if sorted(train + test) != list(range(len(X))):
        raise Wrong(f"Each of the {len(X)} rows should appear once, but your parts have {len(train + test)} in all.")
    if wrong := int((np.r_[y_train, y_test] != y[train + test]).sum()):
        raise Wrong(f"{wrong} rows have lost their own label.", MISALIGNED)
    if abs(len(test) - held * len(X)) > 1:
        raise Wrong(f"{len(test)} of the {len(X)} rows are held out, which is {len(test) / len(X):.0%}.")
    for label in np.unique(y)[::-1]:
        count, fair = int((y_test == label).sum()), held * (y == label).sum()
        if abs(count - fair) > 1:
            detail = f"The test part has {count} rows of class {label}; a stratified one would have {fair:.0f}."
            raise Wrong(detail, UNSTRATIFIED)
    return f"{len(train)} rows train and {len(test)} test."


@check()
def check_kernel_value(value: Any, X: ArrayLike, x: ArrayLike, z: ArrayLike, *, degree: int, coef0: float) -> Verdict:
    """Check k(x, z), to three decimals, for `SVC(kernel="poly", degree=degree, coef0=coef0)` fitted on X."""
    X, product = np.asarray(X, dtype=float), float(np.dot(x, z))
    with claiming("the value is that of the kernel which the fitted SVM uses") as claim:
        given, width = reading.number(value, "The value"), X.shape[1]

        def matches(gamma: float) -> bool:
            return bool(abs(given - (gamma * product + coef0) ** degree) <= 1e-3)

        if matches(1 / (width * X.var())):
            return passed(claim, "tested")
        spreads = (X.var(ddof=1), X.std(), X.var(axis=0).mean(), X.var(axis=0, ddof=1).mean())
        mistakes = [(1, GAMMA_ONE), (1 / width, GAMMA_AUTO), *((1 / (width * each), BY_COLUMN) for each in spreads)]
        for gamma, misconception in mistakes:
            if matches(gamma):
                raise Wrong(f"{given:g} is the value for γ = {gamma:.4g}, which is not this SVM's γ.", misconception)
        raise Wrong(f"It is not {given:g}.", hint="Work out γ first, and give the value exactly or to three decimals.")


@check(seconds=None)
def check_probabilities(function: Callable[..., Any], task: Task, *, brier: float) -> Verdict:
    """Check that `function(X_train, y_train, X_new)` gives calibrated probabilities of class 1, with no margin as one.

    `brier` is the greatest mean squared error allowed: the base rate alone is calibrated too, and says nothing.
    """
    run = run_of(function, (task.X_train, task.y_train, task.X_new))
    with claiming("the probabilities come true as often as they say") as claim:
        seen = _probabilities(run.error, run.value, task.y_new, brier)
    rule = rule_verdict("margin-not-probability", run)
    return passed(claim, "tested", seen) if rule else rule


def _probabilities(error: str | None, value: Any, truth: Labels, brier: float) -> str:
    if error:
        raise Wrong(error)
    if np.shape(getattr(value, "shape", ())) == (2,) and value.shape == (len(truth), 2):
        raise Wrong("There are two numbers for each row.", hint="Keep the column of class 1.")
    stated = reading.array(value, "The result", 1)
    if len(stated) != len(truth):
        raise Wrong(f"There are {len(stated)} probabilities for {len(truth)} rows.")
    if stated.min() < 0 or stated.max() > 1:
        raise Wrong(f"The values run from {stated.min():.2f} to {stated.max():.2f}, not within 0 to 1.", SQUASHED)
    if np.isin(stated, (0, 1)).all():
        raise Wrong("Every value is 0 or 1: these are decisions, not probabilities.")
    if np.mean((1 - stated - truth) ** 2) <= brier:
        raise Wrong("These are the probabilities of class 0.", hint="`classes_` gives the order of the columns.")
    bins = np.digitize(stated, _BINS)
    groups = [(int(rows.sum()), stated[rows].mean(), truth[rows].mean()) for rows in bins == np.unique(bins)[:, None]]
    if sum(count * abs(said - seen) for count, said, seen in groups) / len(truth) > _MISCALIBRATION:
        count, said, seen = max(groups, key=lambda group: group[0] * abs(group[1] - group[2]))
        raise Wrong(f"Of {count} new rows that you give about {said:.0%}, {seen:.0%} are of class 1.", SQUASHED)
    if (mean_square := float(np.mean((stated - truth) ** 2))) > brier:
        detail = f"Their Brier score is {mean_square:.3f}, and it should be at most {brier:g}."
        raise Wrong(detail, hint="They hardly tell the classes apart. Does the SVM see both columns?")
    return f"Their Brier score on {len(truth)} new rows is {mean_square:.3f}."
