"""An estimator, by what it predicts. Its class and its settings are the student's choice."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mercer_checks.answers import NO_RETURN, refuse_blank, refuse_stub
from mercer_checks.calls import beside, call_each, kind_of
from mercer_checks.checking import CALLING_SECONDS, CannotTell, Mistake, Unreadable, Wrong, check, claiming
from mercer_checks.everyday import misconceptions as known
from mercer_checks.everyday.comparing import Comparison
from mercer_checks.everyday.numeric import Tolerance
from mercer_checks.everyday.plain import is_table, listing, plain
from mercer_checks.verdict import Verdict, failed, passed

_METHODS = ("predict_proba", "predict", "transform")
_ATOL = 0.01
_MOST_CLASSES = 20  # more values than this, and whole numbers may be a quantity


class _Nature(NamedTuple):
    """What the student's model says of itself."""

    classes: list[Any]
    role: str  # "clusters", "quantities", or nothing


@check(CALLING_SECONDS)
def check_model(
    model: object,
    X: Any,
    y: Any = None,
    *,
    like: Any = None,
    at_least: float | None = None,
    metric: Callable[[Any, Any], float] | None = None,
    method: str = "",
    train: Sequence[Any] = (),
    atol: float | None = None,
    name: str = "the model",
    mistakes: Sequence[Mistake] = (),
) -> Verdict:
    """On the rows X it behaves as the fitted model `like` does, or it scores `at_least` so much against y.

    With `train`, a copy of it is first fitted to those arguments, so the answer may be a class or an unfitted model.
    """
    if (like is None) == (at_least is None) or (at_least is None) != (y is None):
        raise ValueError("give either like=, or y and at_least=")
    refuse_blank(model)
    method = method or next(
        each for each in _METHODS if (hasattr(like, each) if like is not None else each == "predict")
    )
    goal = f"{name} scores at least {at_least:g}" if at_least is not None else f"{name}.{method} gives the right values"
    with claiming(goal) as claim:
        yours, nature = _behaviour(model, method, X, train)
        if at_least is not None:
            return _scored(claim, yours, y, at_least, metric, nature)
        wanted = np.asarray(plain(getattr(like, method)(X)))
        if atol is None:
            atol = _ATOL * (_scale(wanted) if method != "predict_proba" and wanted.dtype.kind == "f" else 1)
        comparison = Comparison(Tolerance(atol=atol))
        if method == "predict_proba" and wanted.shape[1:] == (2,) and getattr(yours, "shape", ()) == wanted.shape[:1]:
            yours = np.column_stack([1 - yours, yours])  # of two classes, the second one's says it all
        if not hasattr(like, "classes_") and np.shape(yours) == wanted.shape:
            yours = _lined_up(np.asarray(yours), wanted, like, method)
        if method == "predict" and hasattr(like, "classes_") and np.shape(yours) == wanted.shape:
            yours = _spelled_as(np.asarray(yours), wanted)
        try:
            comparison.require(yours, wanted, f"{method}(X)")
        except Wrong as error:
            theirs = _nature(like)[0]
            if _are_coded(nature.classes, theirs) and getattr(yours, "shape", ()) == wanted.shape:
                matched = _renamed(yours, wanted) if wanted.ndim == 1 else _reordered(yours, wanted)
                if comparison.same(matched, wanted):
                    raise _other_names(nature.classes, theirs) from None
            own = (m.misconception for m in mistakes if comparison.same(yours, getattr(m.computes, method)(X)))
            return failed(claim, str(error), next(own, None) or _constant(yours) or error.misconception)
    return passed(claim, "tested", f"It agrees to within {atol:g} on {len(yours)} rows.")


def _scale(wanted: Any) -> float:
    """At most 1. Small values are held to their own size, and so are differences between close ones."""
    size, spread = float(np.abs(wanted).max()), float(np.ptp(wanted))
    return min(1, size or 1, 10 * spread if spread > 1e-9 * size else 1)


def _behaviour(model: object, method: str, X: Any, train: Sequence[Any]) -> tuple[Any, _Nature]:
    value, nature, lacks, error = beside(apply, model, method, X, list(train))
    refuse_stub(error)
    if lacks:
        raise Unreadable(f"is a {kind_of(model)}, which has no method `{lacks}`.")
    if error and error.startswith("NotFittedError"):
        raise Wrong("It has not been fitted.", known.NOT_FITTED)
    if error:
        raise Wrong(f"It raised {error}")
    if value is None:
        raise Wrong(f"Its {method} returned None.", NO_RETURN)
    value = plain(value)
    return np.atleast_1d(value) if is_table(value) or isinstance(value, np.ndarray) else value, _Nature(*nature)


def _lined_up(yours: Any, wanted: Any, like: Any, method: str) -> Any:
    """The numbers of clusters and the signs of components are arbitrary, so they are taken from the test's model."""
    like = _last_step(like)
    if yours.dtype.kind not in "iuf" or not np.isfinite(yours).all():
        return yours
    if method == "transform" and hasattr(like, "explained_variance_"):
        return yours * np.where((yours * wanted).sum(axis=0) < 0, -1, 1)
    if method == "predict_proba" and hasattr(like, "means_"):
        return _reordered(yours, wanted)
    if method in ("predict", "fit_predict") and _finds_clusters(like):
        return _renamed(yours, wanted)
    return yours


def _reordered(yours: Any, wanted: Any) -> Any:
    """With its columns in the order that agrees best."""
    from scipy.optimize import linear_sum_assignment

    return yours[:, linear_sum_assignment(wanted.T @ yours, maximize=True)[1]]


def _renamed(yours: Any, wanted: Any) -> Any:
    """With each label replaced by a different one of those wanted, so that most agree."""
    from scipy.optimize import linear_sum_assignment

    (mine, places), (theirs, their_places) = (np.unique(each, return_inverse=True) for each in (yours, wanted))
    if len(mine) > _MOST_CLASSES * len(theirs):
        return yours
    if (spare := np.arange(len(mine) - len(theirs))).size:  # the clusters that are left over stand for no class
        numbered = theirs.dtype.kind in "biuf"
        theirs = np.append(theirs, theirs.max() + 1 + spare if numbered else [f"cluster {n}" for n in spare])
    shared = np.zeros((len(mine), len(theirs)))
    np.add.at(shared, (places, their_places), 1)
    return theirs[linear_sum_assignment(shared, maximize=True)[1]][places]


def _spelled_as(yours: Any, wanted: Any) -> Any:
    """The class "1" is the class 1."""
    spellings = {str(label): label for label in set(wanted.ravel().tolist())}
    labels = [str(label) for label in yours.ravel().tolist()]
    if not set(labels) <= set(spellings):
        return yours
    return np.array([spellings[label] for label in labels], dtype=wanted.dtype).reshape(yours.shape)


def _are_coded(mine: Sequence[Any], theirs: Sequence[Any]) -> bool:
    """Whether as many classes go by other names, as after a LabelEncoder."""
    return len(mine) == len(theirs) > 1 and set(mine) != set(theirs) and set(map(str, mine)) != set(map(str, theirs))


def _other_names(mine: Sequence[Any], theirs: Sequence[Any]) -> CannotTell:
    return CannotTell(
        f"Its classes are {listing(mine)}, and the test's are {listing(theirs)}. It is right if they stand for "
        "each other, which the check cannot know. Fit it to the labels as they are given."
    )


def _scored(
    claim: str, yours: Any, y: Any, at_least: float, metric: Callable[[Any, Any], float] | None, nature: _Nature
) -> Verdict:
    truth = np.asarray(y)

    def scores(predictions: Any) -> dict[str, float]:
        return {"score": metric(truth, predictions)} if metric else _usual_scores(truth, predictions, nature)

    def reached(found: dict[str, float]) -> set[bool]:
        return {bool(score >= at_least - 1e-12) for score in found.values()}

    try:
        yours = np.asarray(yours)
        yours = yours.reshape(truth.shape) if yours.size == truth.size else yours
        yours = yours[:, 1] if metric and truth.ndim == 1 and yours.shape == (len(truth), 2) else yours
        if yours.shape[:1] != truth.shape[:1] or (metric is None and yours.shape != truth.shape):
            raise Wrong(f"It gave an array of shape {yours.shape} for {len(truth)} rows.")
        if yours.shape == truth.shape == (len(truth),):
            yours = _renamed(yours, truth) if nature.role == "clusters" else _spelled_as(yours, truth)
            mine, theirs = nature.classes or list(dict.fromkeys(yours.tolist())), list(dict.fromkeys(truth.tolist()))
            are_classes = nature.classes or (truth.dtype.kind not in "iuf" and len(theirs) <= _MOST_CLASSES)
            if are_classes and _are_coded(mine, theirs):
                matched = _renamed(yours, truth)
                if matched.tolist() != yours.tolist() and True in reached(scores(matched)):
                    raise _other_names(mine, theirs)
        found = scores(yours)
    except (ValueError, TypeError) as error:
        if metric:
            metric(truth, truth)  # if this raises too, the fault is the test's
        raise Wrong(f"Its predictions cannot be scored: {error}") from None
    if metric and yours.shape == truth.shape and found["score"] >= at_least > metric(truth, truth):
        raise ValueError("the test's metric is lower for perfect predictions. Negate a loss, so that more is better")
    detail = " ".join(f"Its {what} on {len(truth)} rows is {score:.4g}." for what, score in found.items())
    if len(outcomes := reached(found)) > 1:
        raise CannotTell(f"{detail} y may hold classes or a quantity, so the test must give a metric.")
    return passed(claim, "tested", detail) if True in outcomes else failed(claim, detail, _constant(yours))


def _usual_scores(truth: Any, yours: Any, nature: _Nature) -> dict[str, float]:
    """Both, where whole numbers may be classes or a quantity."""
    accuracy = {"accuracy": float(np.mean(truth.astype(object) == yours.astype(object)))}
    if truth.dtype.kind not in "iuf" or set(np.unique(truth)) <= {-1, 0, 1} or nature.classes:
        return accuracy
    fit = {"R²": float(1 - np.sum((truth - yours) ** 2) / np.sum((truth - truth.mean(axis=0)) ** 2))}
    are_few, are_whole = len(np.unique(truth)) <= _MOST_CLASSES, not (yours % 1).any()
    if (truth % 1).any():
        return fit
    if not are_few:  # or they are many classes, each with several rows
        may_be_classes = are_whole and nature.role != "quantities" and len(np.unique(truth)) < len(truth) / 4
        return accuracy | fit if may_be_classes else fit
    if are_whole:
        return accuracy | fit if nature.role == "quantities" else accuracy
    return accuracy | fit if truth.dtype.kind in "iu" else fit


def _constant(values: Any) -> Any:
    is_constant = isinstance(values, np.ndarray) and len(values) > 5 and bool((values == values[0]).all())
    return known.CONSTANT_MODEL if is_constant else None


def apply(model: Any, method: str, X: Any, train: list[Any]) -> tuple[Any, tuple[list[Any], str], str, str | None]:
    """In the student's process: what the method gives, the model's nature, the method that it lacks, and the error."""
    lacks: list[str] = []
    natures: list[tuple[list[Any], str]] = [([], "")]

    def work(rows: Any, *fitting: Any) -> Any:
        own = (model() if isinstance(model, type) else copy.deepcopy(model)) if fitting else model
        if fitting and hasattr(own, "fit"):
            own.fit(*copy.deepcopy(fitting))  # it may scale its rows in place, and they may be those of X
        natures.append(_nature(own))
        lacks.extend(each for each in (*["fit"] * bool(fitting), method) if not hasattr(own, each))
        # It may have been fitted to the same columns in another order.
        columns = list(getattr(own, "feature_names_in_", ()))
        if is_table(rows) and rows.ndim == 2 and columns and set(columns) <= set(rows.columns):
            rows = rows[columns]
        return None if lacks else plain(getattr(own, method)(rows))

    [outcome] = call_each(work, [(X, *train)])
    return outcome.value, natures[-1], "".join(lacks[:1]), outcome.error


def _last_step(model: Any) -> Any:
    """A search gives what its best model does, and a pipeline what its last step does."""
    model = getattr(model, "best_estimator_", model)
    return model.steps[-1][1] if hasattr(model, "named_steps") else model


def _finds_clusters(model: Any) -> bool:
    return hasattr(model, "fit_predict") and not hasattr(model, "offset_") and not hasattr(model, "classes_")


def _nature(model: Any) -> tuple[list[Any], str]:
    last, classes = _last_step(model), getattr(model, "classes_", None)
    is_regressor = any(each.__name__ == "RegressorMixin" for each in type(last).__mro__)
    role = "clusters" if _finds_clusters(last) else "quantities" if is_regressor else ""
    return classes.tolist() if isinstance(classes, np.ndarray) and classes.ndim == 1 else [], role
