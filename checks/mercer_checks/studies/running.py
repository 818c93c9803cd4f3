"""Calls a study and names the parts of what it returned. This runs in the student's process."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mercer_checks.calls import call_each
from mercer_checks.checklist.events import Cell
from mercer_checks.checklist.runtime.function import seeded, watch_call

# The orders in which a study may return its parts, by how many there are.
_ORDERS = {2: ("model", "test_score"), 4: ("model", "params", "cv_score", "test_score")}
_NAMES = {
    "model": r"((best|final|fitted|tuned)_)?(model|estimator|pipeline|pipe|clf|classifier|svm|search)",
    "params": r"((best|chosen)_)?(hyper_?)?param(eter)?s",
    "cv_score": r"((best|mean)_)?(cv|cross_val\w*|validation)(_(score|acc|accuracy|mean))?|best_score",
    "test_score": r"(final_)?test(_(score|acc|accuracy))?",
}


def named_parts(result: Any) -> dict[str, Any]:
    """A study's result by the usual names, from a tuple, a dict or a record. Parts that are not found are left out."""
    if isinstance(result, tuple | list):
        return dict(zip(_ORDERS.get(min(len(result), 4), ()), result, strict=False))
    fields = result if isinstance(result, Mapping) else {name: None for name in dir(result) if name[0] != "_"}
    found = {}
    for name, pattern in _NAMES.items():
        keys = [key for key in (name, *fields) if key in fields and re.fullmatch(pattern, str(key).lower().rstrip("_"))]
        if keys:
            found[name] = result[keys[0]] if isinstance(result, Mapping) else getattr(result, keys[0])
    return found


def watch_study(study: Callable[..., Any], args: Sequence[Any], cells: Sequence[Cell]) -> tuple[Any, Any, str | None]:
    return watch_call(study, args, cells, named_parts)


def call_study(study: Callable[..., Any], args: Sequence[Any]) -> tuple[Any, str | None]:
    """The same call, unwatched."""
    with seeded():
        [outcome] = call_each(lambda *given: named_parts(study(*given)), [tuple(args)])
    return outcome.value, outcome.error
