"""Work that `n_jobs` sends to other processes, where nothing is watched."""

import contextlib
import functools
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mercer_checks.calls import call_quietly
from mercer_checks.checklist.runtime.libraries import describing
from mercer_checks.checklist.runtime.state.watcher import Call, Watcher


@contextlib.contextmanager
def own_generators(seed: int | None) -> Iterator[None]:
    """Seed the global random generators for a while, and then leave them as they were."""
    states = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def look_into(watcher: Watcher, call: Call) -> None:
    """Fit one clone here of a model that only workers fitted, if that is needed to know its parts or its Gram matrix.

    Which rows the workers got needs no such look: it follows from the call.
    """
    if call.receiver is None and call.kwargs.get("n_jobs") not in (None, 1):
        model, X, y = call.argument(0, "estimator"), call.argument(1, "X"), call.argument(2, "y")
    elif call.name == "fit" and describing.is_search(call.receiver) and not call.receiver.refit:
        model, X, y = call.receiver, call.argument(0, "X"), call.argument(1, "y")
    else:
        return
    if describing.calls_back(model):
        from sklearn.base import clone

        with own_generators(0):
            call_quietly(_fit_and_predict, (clone(model.estimator if describing.is_search(model) else model), X, y))


def _fit_and_predict(model: Any, X: Any, y: Any) -> None:
    model.fit(X, y).predict(X)


def in_this_process(parallel: type, n_jobs: int | None = None, *args: Any, **options: Any) -> Any:
    """A `joblib.Parallel` for the code's own tasks that runs them here, where they are watched."""
    made = parallel(1, *args, **options)
    if n_jobs not in (None, 1) and "thread" not in str((args, options)):
        made.__class__ = _as_workers(parallel)
    return made


@functools.cache
def _as_workers(parallel: Any) -> type:
    def task(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        with own_generators(None):  # as a worker has
            return function(*args, **kwargs)

    def run(self: Any, tasks: Any) -> Any:
        return parallel.__call__(self, ((task, each, {}) for each in tasks))

    return type(parallel.__name__, (parallel,), {"__call__": run, "__module__": parallel.__module__})
