"""What the code of a reference function tells of its special cases, above all by the numbers in it.

Random inputs seldom land on a pass mark, so `>` for `>=` would go unseen.
"""

import dis
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

_MOST = 50  # numbers, and entries of one table of them
_DEEPEST = 6


@dataclass(frozen=True)
class Aim:
    """A number to draw, or with `side` -1 or 1, its neighbour."""

    number: float
    side: int = 0

    def whole(self, low: int, high: int) -> int | None:
        """Out of range, it may be a divisor, as 400 is of the year 2000."""
        value = round(self.number)
        if 0 < value < low:
            value *= -(-low // value)
        return value + self.side if low <= value + self.side <= high else None

    def real(self, low: float, high: float, step: float) -> float | None:
        """A tiny number, or one just short of 1, guards against dividing by 0. Any other guard would be as right."""
        value = float(f"{self.number + self.side * step:.12g}")
        is_guard = 0 < abs(self.number - round(self.number)) < min(step, 0.01)
        return value if low <= value <= high and not is_guard else None


def aims(reference: Any) -> list[Aim]:
    """The numbers themselves come first."""
    numbers = [each for each in dict.fromkeys(_numbers(reference, 0, {})) if each not in (0, 1, -1)][:_MOST]
    mirrored = [Aim(-number) for number in numbers if -number not in numbers]  # for abs(x) <= 5
    return [Aim(number, side) for side in (0, -1, 1) for number in numbers] + mirrored


def returns_nan(reference: Any) -> bool:
    """Whether its code says to return NaN, which is then a result that it means. Passing NaN to a call does not."""
    steps = list(dis.get_instructions(reference.__code__)) if isinstance(reference, FunctionType) else []
    for at, step in enumerate(steps):
        if isinstance(step.argval, str) and step.argval.lower() == "nan":
            is_text = step.opname == "LOAD_CONST"  # float("nan")
            following = next(each.opname for each in steps[at + 1 :] if not (is_text and "CALL" in each.opname))
            if following in ("RETURN_VALUE", "JUMP_FORWARD", "BUILD_TUPLE"):
                return True
    return False


def rounds(reference: Any) -> bool:
    return isinstance(reference, FunctionType) and not {"round", "around"}.isdisjoint(_names(reference.__code__))


def _numbers(item: Any, depth: int, seen: dict[int, Any]) -> Iterator[float]:
    if isinstance(item, int | float | np.integer):
        yield from [float(item)] if -(2**53) < item < 2**53 else []
    elif depth < _DEEPEST and id(item) not in seen:
        seen[id(item)] = item
        for part in _parts(item):
            yield from _numbers(part, depth + 1, seen)


def _parts(item: Any) -> list[Any]:
    if isinstance(item, CodeType):
        return list(item.co_consts)
    if isinstance(item, FunctionType):
        named = [dict.get(item.__globals__, name) for name in _names(item.__code__, "LOAD_GLOBAL")]
        closed = [cell.cell_contents for cell in item.__closure__ or () if cell != CellType()]
        # A library's own numbers say nothing of the exercise.
        used = [each for each in named if not isinstance(each, FunctionType) or each.__globals__ is item.__globals__]
        return [item.__code__, *(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values(), *closed, *used]
    if isinstance(item, MethodType):
        return [item.__func__, getattr(item.__self__, "__dict__", None)]
    if isinstance(item, np.vectorize | type(functools.cache(abs))):
        return [getattr(item, "pyfunc", None), getattr(item, "__wrapped__", None)]
    if isinstance(item, functools.partial):
        return [item.func, *item.args, *item.keywords.values()]
    if isinstance(item, np.ndarray):
        return list(item.flat) if item.size <= _MOST else []
    if type(item) in (list, tuple, dict) and len(item) <= _MOST:
        return [*item, *item.values()] if isinstance(item, dict) else list(item)
    if type(item) in (set, frozenset) and len(item) <= _MOST:
        return sorted(each for each in item if isinstance(each, int | float))
    return []


def _names(code: CodeType, how: str = "LOAD") -> list[str]:
    """Those that it loads in that way. A method's name may also be that of a student's variable."""
    own = [step.argval for step in dis.get_instructions(code) if step.opcode in dis.hasname and how in step.opname]
    return own + [name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each, how)]
