"""Values that carry their names in a dict, a Series or a list of equations, and so are matched by name."""

from collections.abc import Mapping
from typing import Any

import sympy as sp

from mercer_checks.checking import CannotTell, from_the_test
from mercer_checks.maths.algebra import reading, texts
from mercer_checks.maths.parsing.trees import Names, plain_name


def lined_up(answer: object, target: object, names: Names) -> object:
    """The answer with its named values in the order of the target's. Any other answer as it is."""
    given = _by_name(answer)
    if not given and not isinstance(answer, str):
        return answer
    with from_the_test("target"):
        order = texts.labels_of(target, names) if isinstance(target, str) else list(_by_name(target))
    if isinstance(answer, str):
        is_table = not isinstance(target, str) and not _is_a_system(target)
        return texts.in_order(order, answer, names, always=is_table)
    if not order:
        is_a_vector = not _is_a_system(answer) or not _is_a_claim(target, names)
        return [given[label] for label in texts.usual_order(list(given), usual=True)] if is_a_vector else answer
    order = list(dict.fromkeys(plain_name(texts.without_star(label)) for label in order))
    if set(order) == set(given):
        return [given[label] for label in order]
    if len(order) == len(given) and not _is_a_system(answer):
        raise CannotTell(f"It names {', '.join(given)}, and the check cannot match those with {', '.join(order)}.")
    return answer


def _by_name(value: Any) -> dict[str, Any]:
    """Nothing unless there are several values, each under a name of its own."""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], Mapping):  # from sympy.solve
        value = value[0]
    if isinstance(value, Mapping) or (reading.package_of(value) == "pandas" and value.ndim == 1):
        pairs = list(value.items()) if len(value) <= reading.MAX_ENTRIES else []
    else:
        pairs = [equation.args for equation in value] if _is_a_system(value) else []
    if not all(isinstance(key, str | sp.Symbol) for key, _ in pairs):
        return {}
    named = {plain_name(texts.without_star(str(key))): each for key, each in pairs}
    return named if len(named) == len(pairs) > 1 else {}


def _is_a_system(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(each, sp.Eq) for each in value)


def _is_a_claim(target: object, names: Names) -> bool:
    """Whether equations are to be compared with it as equations."""
    if isinstance(target, str):
        return "=" in target and not texts.label_of(target, names)
    return _is_a_system(target) or isinstance(target, sp.Eq | sp.And | sp.Or)
