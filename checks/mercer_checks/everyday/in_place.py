"""Functions that return nothing, and are judged by what they leave in their arguments."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mercer_checks.calls import call_quietly
from mercer_checks.checking import CannotTell
from mercer_checks.everyday.comparing import Comparison


def changed_arguments(reference: Callable[..., Any], calls: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    """The name and the place of each argument that the reference changes in any of these calls."""
    changed: dict[str, int] = {}
    for arguments in calls:
        call_quietly(reference, left := copy.deepcopy(list(arguments.values())))
        changed |= {name: n for n, name in enumerate(arguments) if _differs(left[n], arguments[name])}
    if not changed:
        raise ValueError(
            "the test's reference returns None and changes no list, dict, array or table, so any answer would pass. "
            "For what a function prints, use check_printed"
        )
    return changed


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
    except CannotTell:
        return False
