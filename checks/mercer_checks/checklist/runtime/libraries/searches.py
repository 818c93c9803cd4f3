"""A library's search as an event: its grids, its metrics and how its candidates ranked."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mercer_checks.checklist.events import Data, Gram, Place, Search
from mercer_checks.checklist.models import Model, Param
from mercer_checks.checklist.runtime.libraries import describing
from mercer_checks.checklist.runtime.operations import scores
from mercer_checks.checklist.runtime.state import tables
from mercer_checks.checklist.runtime.state.shadows import Result
from mercer_checks.checklist.runtime.state.watcher import Watcher
from mercer_checks.checklist.sklearn_facts import GRIDS, UNKNOWN

FAILED = -1e300  # the score of a candidate that could not be fitted


def search_in(
    watcher: Watcher, place: Place, estimator: Any, data: Data, labels: Any, gram: Gram | None, *, fitted: bool
) -> Search | None:
    """The search that an estimator is, or holds as a step. Unless it was `fitted`, only clones of it ran."""
    path, search = next(_searches(estimator, ""), ("", None))
    if search is None:
        return None
    searched = describing.model_of(watcher, search.estimator)

    def key_of(key: str) -> str:
        return (path and f"{path}estimator__") + _reaching(searched, key)

    given = describing.grids_of(watcher, next((vars(search)[key] for key in GRIDS if key in vars(search)), None))
    grids = given and tuple({key_of(key): axis for key, axis in grid.items()} for grid in given)
    id, results = watcher.new_id(), []
    if fitted and hasattr(search, "cv_results_"):
        for params, score in _ranking(search):
            results.append((params_of(watcher, {key_of(key): value for key, value in params.items()}), score))
        means = [values for key, values in search.cv_results_.items() if key.startswith("mean_test_")]
        for value in (getattr(search, "best_score_", None), *means):
            watcher.shadows.add(value, {Result(id): None})
    model = describing.model_of(watcher, estimator) if path else searched
    classes, metrics = classes_of(search.estimator, labels), metrics_of(search.estimator, search.scoring)
    return Search(place, id, model, data, classes, gram, grids, metrics, tuple(results))


def _searches(estimator: Any, path: str) -> Iterator[tuple[str, Any]]:
    if describing.is_search(estimator):
        yield path, estimator
    elif not describing.has_trait(estimator, "frozen"):
        for name, part in describing.parts_of(estimator):
            yield from _searches(part, f"{path}{name}__")


def _reaching(model: Model, key: str) -> str:
    """A class of the code's own passes its `C` on to the SVM inside it, so the key must name that SVM."""
    head, _, rest = key.partition("__")
    if rest and head in (parts := dict(model.parts)):
        return f"{head}__{_reaching(parts[head], rest)}"
    inner = [(name, part) for name, part in model.parts if part.has("svm")]
    return f"{inner[0][0]}__{_reaching(inner[0][1], key)}" if inner and key in ("C", "gamma", "kernel") else key


def _ranking(search: Any) -> list[tuple[dict[str, Any], float]]:
    table = search.cv_results_
    keys = [key for key in (f"mean_test_{search.refit}", *table) if key in table and key.startswith("mean_test_")]
    means = np.nan_to_num(np.asarray(table[keys[0]], dtype=float), nan=FAILED)
    best = int(getattr(search, "best_index_", np.argmax(means)))
    if "iter" in table:  # halving: earlier rounds had fewer rows, so their scores tie with nothing
        means = np.where(table["iter"] == table["iter"][best], means, np.minimum(means, means[best] - 1e-6))
    order = sorted(range(len(means)), key=lambda index: (index != best, -means[index]))
    return [(table["params"][index], float(means[index])) for index in order]


def params_of(watcher: Watcher, params: dict[str, Any]) -> dict[str, Param]:
    return {key: describing.param_of(watcher, value) for key, value in params.items()}


def classes_of(estimator: Any, labels: Any) -> tuple[int, ...] | None:
    return tables.counts(labels) if _is_classifier(estimator) else ()


def metrics_of(estimator: Any, scoring: Any) -> tuple[str, ...]:
    if scoring is None:
        return ("accuracy" if _is_classifier(estimator) else "r2",)
    if isinstance(scoring, dict | list | tuple | set):
        each = scoring.values() if isinstance(scoring, dict) else scoring
        return tuple(name for one in each for name in metrics_of(estimator, one))
    if isinstance(scoring, str):
        return (scoring,)
    function: Any = getattr(scoring, "_score_func", None)
    return (function.__name__ if scores.is_metric(function) else UNKNOWN,)


def _is_classifier(estimator: Any) -> bool:
    from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier

    last = getattr(estimator, "__dict__", {}).get("steps", [("", estimator)])[-1][1]
    if isinstance(last, ClassifierMixin | RegressorMixin):  # far cheaper than building its tags
        return isinstance(last, ClassifierMixin)
    return hasattr(estimator, "__sklearn_tags__") and bool(is_classifier(estimator))
