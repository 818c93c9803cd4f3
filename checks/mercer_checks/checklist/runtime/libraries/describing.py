"""Real estimators and grids, as the models and axes that rules read."""

import functools
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from mercer_checks.checklist.models import CALLABLE, PASSTHROUGH, Axis, Grid, Model, Param
from mercer_checks.checklist.runtime.state.shadows import contents
from mercer_checks.checklist.runtime.state.watcher import HOOKS_NAME, Watcher
from mercer_checks.checklist.sklearn_facts import (
    COMPOUNDS,
    HOLDERS,
    SCALING,
    UNKNOWN,
    Facts,
    Kind,
    Trait,
    facts_of,
    parts_in,
)

_METHODS = ("fit", "transform", "fit_transform", "predict")


def is_estimator(value: Any) -> bool:
    return value is not None and hasattr(type(value), "get_params") and hasattr(type(value), "fit")


def is_watched(value: Any) -> bool:
    """Whether a function or method is the audited code's own."""
    return HOOKS_NAME in getattr(value, "__globals__", ())


@functools.lru_cache(256)
def is_own_class(cls: Any) -> bool:
    """Whether the audited code wrote this estimator from scratch, so that its methods tell what it does."""
    return _library_class(cls) is None and any(is_watched(method) for method in _methods(cls))


def has_trait(estimator: Any, trait: Trait) -> bool:
    return trait in _facts(_library_class(estimator.__class__) or object).traits


def is_search(estimator: Any) -> bool:
    return hasattr(type(estimator), "_run_search") or has_trait(estimator, "search")


def parts_of(estimator: Any) -> list[tuple[str, Any]]:
    return parts_in(getattr(estimator, "__dict__", {}))


def walk(estimator: Any) -> Iterator[Any]:
    yield estimator
    for _, part in parts_of(estimator):
        yield from walk(part)


def calls_back(estimator: Any) -> bool:
    """Whether fitting this runs the audited code, or makes a Gram matrix."""
    for part in walk(estimator):
        settings = getattr(part, "__dict__", {})
        if any(map(is_watched, _methods(type(part)))) or settings.get("kernel") == "precomputed":
            return True
        if callable(settings.get("kernel")) or callable(settings.get("func")):
            return True
    return False


def model_of(watcher: Watcher, estimator: Any) -> Model:
    if not hasattr(estimator, "fit"):
        return PASSTHROUGH
    cls: type = type(estimator)
    if (library := _library_class(cls)) is None:
        return _by_behaviour(watcher, estimator)
    facts = _facts(library)
    kind, parts = facts.kind, parts_of(estimator) if facts.kind in COMPOUNDS else []
    if "function" in facts.traits:
        return Model(library.__name__, _function_kind(watcher, estimator.func), traits=facts.traits)
    if kind == "scaler" and not getattr(estimator, "with_std", True):
        kind = "learner"
    elif kind == "wrapper" and not parts:  # its default is no SVM
        kind = "predictor"
    elif kind == "predictor" and _holds_models(estimator):  # what it does with them is not in the table
        kind = "unknown"
    params = {
        name: param_of(watcher, value)
        for name, default in _defaults(library).items()
        # A default is that very object, so `coef0=0.0` given by hand is told from it, even after `clone`.
        if (value := getattr(estimator, name, default)) is not default
        if not (parts and name in HOLDERS) or isinstance(value, str)
        if not isinstance(value, list | tuple | dict)
    }
    models = tuple((name, model_of(watcher, part)) for name, part in parts)
    return Model(library.__name__, kind, params, models, facts.traits)


def _holds_models(estimator: Any) -> bool:
    given = [getattr(estimator, name, None) for name in _defaults(estimator.__class__)]
    items = [item for value in given for item in contents(value)]
    return any(map(is_estimator, (*given, *items, *(inner for item in items for inner in contents(item)))))


def _by_behaviour(watcher: Watcher, estimator: Any) -> Model:
    """A class that no table lists is what it was seen to do, or failing that what its methods suggest."""
    cls: type = type(estimator)
    seen: dict[str, Model] = {}
    for method in _methods(cls):
        seen |= watcher.behaviour.get(getattr(method, "__code__", None), {})  # type: ignore[arg-type]
    own = is_own_class(cls)
    fields = estimator.get_params(deep=False) if is_estimator(estimator) else {}
    if hasattr(cls, "predict"):
        parts = sorted(seen.items(), key=lambda pair: pair[0] not in ("scaler", "learner"))
        if any(kind not in ("scaler", "learner") for kind, _ in parts):
            return Model(cls.__name__, "pipeline", {}, tuple(parts))
        params = {name: param_of(watcher, value) for name, value in fields.items() if np.isscalar(value)}
        return Model(cls.__name__, "predictor" if own or not parts_of(estimator) else "unknown", params)
    kind: Kind = "scaler" if "scaler" in seen else "learner" if seen else "stateless" if own else "unknown"
    return Model(cls.__name__, "resampler" if hasattr(cls, "fit_resample") else kind)


def _function_kind(watcher: Watcher, function: Any) -> Kind:
    seen = watcher.behaviour.get(getattr(function, "__code__", None), {})  # type: ignore[arg-type]
    if "scaler" in seen or getattr(function, "__name__", "") in SCALING.split():
        return "scaler"
    return "learner" if seen else "stateless"


def _methods(cls: type) -> list[Any]:
    return [inspect.unwrap(method) for name in _METHODS if inspect.isfunction(method := getattr(cls, name, None))]


@functools.lru_cache(256)
def _library_class(cls: Any) -> type | None:
    libraries = (each for each in cls.__mro__ if not any(map(is_watched, vars(each).values())))
    return next((each for each in libraries if _facts(each).kind != "unknown" and _is_concrete(each)), None)


def _facts(cls: type) -> Facts:
    return facts_of(f"{cls.__module__}.{cls.__name__}")


def _is_concrete(cls: type) -> bool:
    return not cls.__name__.startswith(("Base", "_")) and cls.__module__ != "__main__"


@functools.cache
def _defaults(cls: type) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}


def param_of(watcher: Watcher, value: Any) -> Param:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return float(value)
    if isinstance(value, str):
        return str(value)
    if is_estimator(value):
        return model_of(watcher, value)
    return CALLABLE if callable(value) else repr(value)[:80] if isinstance(value, dict | tuple | list) else UNKNOWN


def grids_of(watcher: Watcher, grids: Any) -> tuple[Grid, ...] | None:
    if isinstance(grids, Mapping):
        grids = [grids]
    if not isinstance(grids, list | tuple) or not all(isinstance(grid, Mapping) for grid in grids):
        return None
    return tuple({str(key): _axis(watcher, values) for key, values in grid.items()} for grid in grids)


def _axis(watcher: Watcher, values: Any) -> Axis:
    if not hasattr(values, "rvs"):
        return Axis(tuple(param_of(watcher, value) for value in values))
    if not hasattr(values, "ppf"):
        return Axis(spacing="unknown")
    # Whatever the distribution is called, its quantiles show whether it spreads over the decades.
    low, middle, high = (float(values.ppf(share)) for share in (0.01, 0.5, 0.99))
    ends = tuple(map(float, values.support()))
    ends = ends if 0 < ends[0] < ends[1] < np.inf else (low, high)
    if low <= 0 or (middle - low) / (high - low or 1) > 0.4:
        return Axis(ends, "linear")
    return Axis(ends, "log")
