"""Rounding for a seal, so that numbers that are near each other have the same digest.

Two near numbers round apart if a tie lies between them. So a seal holds a letter for each number, its nudge, which
says where the number lies within its last place. An answer's number is moved back by that much before it is rounded.
"""

import math
from typing import Any

import numpy as np

from mercer_checks.everyday.numeric import Tolerance

NO_NUDGE = "j"
_EIGHTHS = "ghijklm"  # from 3/8 of the last place below the rounded number, to 3/8 above it
_TIES = "no"  # halfway up from an even last digit, and from an odd one
NUDGES = _EIGHTHS + _TIES
_SLACK = 1e-7  # of the last place: what rounding error alone leaves between a number and a tie


def rounded(number: Any, tolerance: Tolerance, nudge: str = NO_NUDGE) -> list[Any]:
    """As JSON data. Changing it would break every pasted seal."""
    if tolerance.counts_units and 10**15 <= abs(number) < math.inf:  # more digits than are written below
        return ["whole", hex(round(number))]
    if isinstance(number, int) and (tolerance.is_default or number.bit_length() > 1000):
        return ["whole", hex(number)]
    if math.isinf(number := float(number)):
        return ["infinite", number > 0]
    if tolerance.is_default:
        is_whole = abs(number - round(number)) <= min(1e-12 * max(abs(number), 1), 0.25)
        return ["whole", hex(round(number))] if is_whole else ["inexact"]
    unit = float(tolerance.unit(np.array(number)))
    if nudge in _EIGHTHS:
        number -= (_EIGHTHS.index(nudge) - 3) / 8 * unit
    steps = _steps(number, unit)
    if nudge in _TIES and steps % 2 == _TIES.index(nudge):  # a tie may be rounded down too
        steps += 1
    return ["rounded", f"{math.copysign(steps * unit, number) + 0.0:.14e}"]


def nudge_of(number: Any, tolerance: Tolerance) -> str:
    kind, *digits = rounded(number, tolerance)
    if kind != "rounded":
        return NO_NUDGE
    unit = float(tolerance.unit(np.array(number := float(number))))
    if abs(abs(number) / unit % 1 - 0.5) <= _SLACK:
        return _TIES[int(abs(number) / unit) % 2]
    # Cut short, so that no answer gains more than half a place on either the number or its rounded form.
    return _EIGHTHS[3 + max(-3, min(3, int(8 * (number - float(digits[0])) / unit)))]


def _steps(number: float, unit: float) -> int:
    return math.floor(abs(number) / unit + 0.5 + _SLACK)
