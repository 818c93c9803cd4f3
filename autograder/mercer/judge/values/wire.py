"""What both halves of the codec share: its errors, and checked reading of JSON values."""

import math
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
MAX_BITS = 200_000
# They cross by name, both ways: code asks `x is np.nan`, and a list finds a NaN only by its identity.
NAMED_FLOATS = {"np.nan": np.nan, "np.inf": np.inf, "math.nan": math.nan, "math.inf": math.inf}


class CannotCross(Exception):
    """A plausible value has no form as data. The message completes "… cannot be sent"."""


class Malformed(Exception):
    """A message is not what the codec writes, or passes one of its limits."""


def expect(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        raise Malformed(f"expected {kind.__name__}, found {type(value).__name__}")
    return value


def write_integer(value: int) -> str:
    if (bits := int(value).bit_length()) > MAX_BITS:
        raise CannotCross(f"an integer of {bits} bits")
    return hex(int(value))


def read_integer(text: Any) -> int:
    if len(expect(text, str)) > MAX_BITS // 4 + 4:
        raise Malformed("the integer is too large")
    return int(text, 16)
