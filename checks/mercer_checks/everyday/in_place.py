"""What a function leaves in its arguments: its result if it returns nothing, and otherwise perhaps a fault."""

import copy
import pickle
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from mercer_checks.calls import beside, call_each, call_quietly
from mercer_checks.checking import CannotTell
from mercer_checks.everyday.comparing import Comparison
from mercer_checks.everyday.plain import is_table, shown, with_arguments


def changed_arguments(reference: Callable[..., Any], calls: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    """The name and the place of each argument that the reference changes in any of these calls."""
    changed: dict[str, int] = {}
    for arguments in calls:
        call_quietly(reference, left := copy.deepcopy(list(arguments.values())))
        changed |= {name: n for n, name in enumerate(arguments) if _differs(left[n], arguments[name])}
    if not changed:
        raise ValueError(
            "the test's reference returns None and changes no value in its arguments, so any answer would pass. "
            "For what a function prints, use check_printed"
        )
    return changed


def first_change(function: Any, calls: Sequence[Mapping[str, Any]]) -> str:
    """How the function changes a list, a dict, an array or a table that it is given; or nothing."""
    for place, name in enumerate(calls[0]):
        if isinstance(calls[0][name], list | dict | set | np.ndarray) or is_table(calls[0][name]):
            outcomes = call_each(beside(leaving, function, {name: place}), [tuple(each.values()) for each in calls])
            for arguments, outcome in zip(calls, outcomes, strict=False):
                if not outcome.error and _differs(outcome.value, arguments[name]):
                    return f"{with_arguments(arguments)}\nit changes {name} to {shown(outcome.value)}. Work on a copy."
    return ""


def leaving(function: Callable[..., Any], changed: Mapping[str, int]) -> Callable[..., Any]:
    """A function that returns what this one leaves in those of its arguments."""

    def call(*arguments: Any) -> Any:
        function(*arguments)
        left = {name: arguments[place] for name, place in changed.items()}
        return left if len(left) > 1 else left.popitem()[1]

    return call


def subject_of(changed: Mapping[str, int]) -> str:
    return f"afterwards {next(iter(changed)) if len(changed) == 1 else 'arguments'}"


def _differs(after: Any, before: Any) -> bool:
    try:
        return not Comparison(ordered=True).same(after, before)
    except CannotTell:  # it is an object of another kind
        with suppress(Exception):
            return pickle.dumps(after) != pickle.dumps(copy.deepcopy(before))
        return False
