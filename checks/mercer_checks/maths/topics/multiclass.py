"""Many classes: reductions to binary problems, and scores that respect small classes.

A reduction is given a stand-in for the binary learner, which notes the problems that it is asked to solve. Its scores
are the coordinates of the new points, one for each problem, so a test can stage any contest between the classes.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mercer_checks.answers import NO_RETURN, WRONG_SHAPE, refuse_stub, require_function
from mercer_checks.calls import Handle, beside, call_each
from mercer_checks.checking import CALLING_SECONDS, Mistake, Unreadable, check, verdict_of
from mercer_checks.maths.algebra import showing
from mercer_checks.maths.topics.functions import Example, check_function
from mercer_checks.verdict import Misconception, Verdict, failed, passed

Array = Any
# From the scores (points × problems) and the code (classes × problems) to each class's standing (points × classes).
Standing = Callable[[Array, Array], Array]

_M = Misconception
WRONG_PROBLEMS = _M(
    "wrong-binary-problems", "Trained on the wrong binary problems", "Which rows does each model see, with which signs?"
)
TRAINED_TWICE = _M(
    "trained-twice", "Trained a binary model twice", "a against b is b against a, with the sign flipped."
)
NOT_REDUCED = _M("not-reduced", "Did not use the binary learner", "Train every model by calling fit(rows, signs).")
POSITION_RETURNED = _M(
    "position-not-label", "Took a class's position for its label", "Labels need not be 0, 1, 2, …. Look them up."
)
REVERSED = _M("loser-picked", "Picked the losing class", "A positive score speaks for the class that was given +1.")
SIGNS_ONLY = _M(
    "signs-only", "Compared yes-or-no answers, not scores", "Several models may say yes, or none. Who is most sure?"
)
SIZE_ONLY = _M("score-size", "Picked the score largest in size", "A very negative score is a firm no.")
SCORES_SUMMED = _M("scores-summed", "Added up scores in place of votes", "A duel is one vote, however wide the win.")
ACCURACY = _M("accuracy-for-recall", "Weighted the classes by their size", "Each class counts once, however small.")
PRECISION = _M("precision-for-recall", "Computed precision", "Recall divides by the number of rows truly in the class.")
PREDICTED_CLASSES = _M(
    "predicted-classes", "Took the classes from the predictions", "Average over the classes that occur in y_true."
)
LABELS_ASSUMED = _M("labels-assumed", "Assumed that labels are 0, 1, 2, …", "np.unique lists the labels that occur.")
COLUMNS_SWAPPED = _M("scores-swapped", "Swapped accuracy and macro recall", "Accuracy comes first.")
TRAINING_SCORE = _M("training-score", "Scored on the training rows", "Score each model on rows that it has not seen.")

_CLASSES: tuple[Sequence[Any], ...] = ((0, 1, 2), (2, 5, 7, 9), ("bag", "cup", "phone", "sari", "tea"), (-1, 0.5, 1))
_POINTS = 60
_SCORES = (0.25, 0.5, 0.75, 1.5, 2, 4)


@dataclass(frozen=True)
class _Scheme:
    code: Callable[[int], Array]  # a row for each class and a column for each problem: +1, −1, or 0 if left out
    standing: Standing
    rule: str
    wrong: Sequence[tuple[Misconception, Standing]]


def _duels(classes: int) -> Array:
    return np.column_stack([a - b for a, b in itertools.combinations(np.eye(classes, dtype=int), 2)])


def _wins(scores: Array, code: Array) -> Array:
    return np.sign(scores) @ code.T


_ONE_VS_REST = _Scheme(
    lambda classes: 2 * np.eye(classes, dtype=int) - 1,
    lambda scores, code: scores,
    "the highest score",
    [(REVERSED, lambda s, code: -s), (SIZE_ONLY, lambda s, code: abs(s)), (SIGNS_ONLY, lambda s, code: np.sign(s))],
)
_ONE_VS_ONE = _Scheme(
    _duels,
    _wins,
    "the most votes",
    [
        (REVERSED, lambda s, code: -_wins(s, code)),
        (SCORES_SUMMED, lambda s, code: s @ code.T),
        (SCORES_SUMMED, lambda s, code: np.maximum(s[:, None] * code, 0).sum(axis=2)),
    ],
)


@check(CALLING_SECONDS)
def check_one_vs_rest(function: object, *, name: str = "the function") -> Verdict:
    """`function(fit, X, y, X_new)` trains each class against the rest, and predicts any class with the top score.

    `fit(rows, signs)` returns a function from rows to scores, which are positive on the side of the sign +1.
    """
    return _reduction(function, _ONE_VS_REST, f"{name} predicts by one-vs-rest", name)


@check(CALLING_SECONDS)
def check_one_vs_one(function: object, *, name: str = "the function") -> Verdict:
    """As `check_one_vs_rest`, with one model for each pair of classes. Any class with the most votes will do."""
    return _reduction(function, _ONE_VS_ONE, f"{name} predicts by one-vs-one", name)


@check(CALLING_SECONDS)
def check_macro_recall(function: object, *, name: str = "the function") -> Verdict:
    """`function(y_true, y_pred)` is the mean recall of the classes that occur in `y_true`."""
    from sklearn import metrics

    def example(true: Any, predicted: Any, why: str = "", trap: Misconception | None = None) -> Example:
        true, predicted = np.array(true), np.array(predicted)
        return Example(
            {"y_true": true, "y_pred": predicted}, metrics.balanced_accuracy_score(true, predicted), why, trap
        )

    examples = [
        example(
            [0, 0, 0, 0, 1, 1], [0, 0, 0, 0, 0, 1], "Of the rows truly in each class, 4 of 4 and 1 of 2 are found."
        ),
        example([0, 0, 0, 0, 0, 1, 1, 2, 2, 2], [0, 0, 0, 0, 1, 1, 2, 2, 0, 0]),
        example([0, 0, 0, 1], [0, 0, 0, 0], "Class 1 is never predicted, but it counts.", PREDICTED_CLASSES),
        example([0, 0, 1, 1], [0, 2, 1, 1], "No row is truly in class 2, so it has no recall.", PREDICTED_CLASSES),
        example([7, 7, 7, 3], [7, 7, 3, 3], trap=LABELS_ASSUMED),
        example(["tea", "tea", "tea", "sari"], ["tea", "sari", "sari", "sari"], trap=LABELS_ASSUMED),
    ]
    mistakes = [
        Mistake(ACCURACY, metrics.accuracy_score),
        Mistake(PRECISION, lambda true, predicted: metrics.balanced_accuracy_score(predicted, true)),
        Mistake(PRECISION, lambda true, predicted: metrics.precision_score(true, predicted, average="macro")),
    ]
    claim = f"{name} is the mean of the classes' recalls"
    return verdict_of(check_function, function, examples, name=name, claim=claim, mistakes=mistakes)


@check(CALLING_SECONDS)
def check_score_table(function: object, models: int, *, name: str = "the function") -> Verdict:
    """`function(X_train, X_test, y_train, y_test)` has a row (accuracy, macro recall) for each of several models.

    The classes here lie so far apart that any model finds them, so the scores are known beforehand.
    """
    y_train, y_test = np.repeat([0, 1, 2], 3), np.array([0, 0, 0, 0, 0, 0, 1, 1, 2, 2])
    found = np.array([0, 0, 0, 0, 0, 0, 1, 0, 2, 1])
    arguments = {"X_train": np.eye(3)[y_train], "X_test": np.eye(3)[found], "y_train": y_train, "y_test": y_test}
    table = np.tile([8 / 10, (1 + 1 / 2 + 1 / 2) / 3], (models, 1))
    mistakes = [
        Mistake(COLUMNS_SWAPPED, lambda *_: table[:, ::-1]),
        Mistake(TRAINING_SCORE, lambda *_: np.ones_like(table)),
        Mistake(ACCURACY, lambda *_: table[:, [0, 0]]),
        Mistake(PRECISION, lambda *_: np.tile([8 / 10, (6 / 7 + 1 / 2 + 1) / 3], (models, 1))),
    ]
    example = Example(arguments, table, f"Every model predicts {found.tolist()} here.")
    claim = f"{name} gives each model's accuracy and macro recall"
    return verdict_of(check_function, function, [example], name=name, claim=claim, rtol=1e-3, mistakes=mistakes)


def _reduction(function: object, scheme: _Scheme, claim: str, name: str) -> Verdict:
    require_function(function)
    rng = np.random.default_rng(0)
    for classes in _CLASSES:
        labels, code = np.array(classes), scheme.code(len(classes))
        members = rng.permutation(np.repeat(np.arange(len(labels)), np.arange(len(labels)) % 3 + 2))
        scores = rng.choice(_SCORES, (_POINTS, code.shape[1])) * rng.choice([1, -1], (_POINTS, code.shape[1]))
        scores *= 1 + np.arange(code.shape[1]) % 3 / 4  # scores that are rescaled model by model rank otherwise
        value, error, trained = beside(_rehearse, function, labels[members], code[members], scores)
        start = f"With y = {showing.argument(labels[members])},\n"
        refuse_stub(error)
        if error:
            return failed(claim, f"{start}{name} raised {error}")
        if fault := next(_training_faults(trained, code, members, classes), None):
            return failed(claim, f"{start}{name} {fault[0]}", fault[1])
        if miss := _prediction_fault(_labels(value), scores, code, classes, scheme):
            return failed(claim, f"{start}{miss[0]}", miss[1])
    return passed(claim, "tested", f"It is right on {_POINTS * len(_CLASSES)} points, with 3, 4 and 5 classes.")


def _rehearse(function: Any, y: Array, problems: Array, scores: Array) -> tuple[Any, str | None, list[list[int]]]:
    """In the student's process: what the function returns or raises, and each row's sign in each model trained."""
    X, trained = np.add.outer(np.arange(len(y), dtype=float), np.zeros(problems.shape[1])), []

    def fit(rows: Any, signs: Any) -> Callable[[Any], Array]:
        rows, signs = np.asarray(rows, dtype=float), np.ravel(signs)
        if rows.shape != (len(signs), X.shape[1]) or not np.isin(rows, X).all():
            raise ValueError("fit takes rows of X, and one sign for each of them")
        if len(kinds := np.unique(signs)) != 2:
            raise ValueError(f"fit takes the two signs +1 and -1, but was given {kinds.tolist()}")
        given = np.zeros(len(y), dtype=int)
        given[rows[:, 0].astype(int)] = np.where(signs == kinds[1], 1, -1)
        trained.append(given.tolist())
        weights = np.trunc(given @ problems / np.abs(problems).sum(axis=0))  # ±1 for the problem that this is
        return lambda points: np.asarray(points, dtype=float) @ weights

    [outcome] = call_each(function, [(fit, X, y, scores)])
    return outcome.value, outcome.error, trained


def _training_faults(
    trained: list[list[int]], code: Array, members: Array, classes: Sequence[Any]
) -> Iterator[tuple[str, Misconception]]:
    problems = {tuple(sign * column): j for j, column in enumerate(code[members].T) for sign in (1, -1)}
    if not trained:
        yield "never called fit.", NOT_REDUCED
    for signs in trained:
        if tuple(signs) not in problems:
            yield f"gave fit the signs {signs}, where 0 marks a row left out.", WRONG_PROBLEMS
    solved = [problems.get(tuple(signs)) for signs in trained]
    for j, column in enumerate(code.T):
        if (count := solved.count(j)) != 1:
            cause = TRAINED_TWICE if count else WRONG_PROBLEMS
            yield f"trained {_contest(column, classes)} {count} times, not once.", cause


def _contest(column: Array, classes: Sequence[Any]) -> str:
    first, second = ([repr(label) for label, side in zip(classes, column, strict=True) if side == s] for s in (1, -1))
    return f"{first[0]} against {second[0] if len(second) == 1 else 'the rest'}"


def _labels(value: Any) -> list[Any]:
    if value is None:
        raise Unreadable("returned None.", NO_RETURN)
    try:
        found = None if isinstance(value, Handle) else np.asarray(list(value), dtype=object).squeeze()
    except (TypeError, ValueError):
        found = None
    if found is None or found.shape != (_POINTS,) or not all(map(np.isscalar, found)):
        raise Unreadable("must return one label for each row of X_new.", WRONG_SHAPE)
    return list(found)


def _prediction_fault(
    yours: list[Any], scores: Array, code: Array, classes: Sequence[Any], scheme: _Scheme
) -> tuple[str, Misconception | None] | None:
    def leaders(standing: Standing, labels: Sequence[Any]) -> list[list[Any]]:
        return [[labels[int(i)] for i in np.flatnonzero(row == row.max())] for row in standing(scores, code)]

    def fits(allowed: list[list[Any]]) -> bool:
        return all(label in among for label, among in zip(yours, allowed, strict=True))

    if fits(allowed := leaders(scheme.standing, classes)):
        return None
    i = next(i for i, label in enumerate(yours) if label not in allowed[i])
    lines = [(_contest(column, classes), f"{score:+g}") for column, score in zip(code.T, scores[i], strict=True)]
    yours_shown, winners = showing.argument(yours[i]), " or ".join(map(repr, allowed[i]))
    detail = f"a new point gets the scores\n{showing.equations(*lines)}\n"
    detail += f"You predict {yours_shown}, but {winners} has {scheme.rule}."
    if fits(leaders(scheme.standing, range(len(classes)))):
        return detail, POSITION_RETURNED
    return detail, next((cause for cause, standing in scheme.wrong if fits(leaders(standing, classes))), None)
