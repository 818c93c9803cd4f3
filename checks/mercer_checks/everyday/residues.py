"""Whether a number that is tiny beside its neighbours is what rounding left of a 0, or may be meant.

Its size alone cannot tell: a p-value beside its statistic is as small as a residue. So rounding must leave a mark.
"""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

SMALL = 1e-6  # no larger number is taken for 0 because an unrelated one is huge
_LEAST, _MOST = 1e-3, 1e3  # what rounding leaves, in units of the largest entry's last digit
_MANY = 8  # more numbers than this are of one kind, where fewer may be a record of anything


def are_rounding(yours: Array, wanted: Array, largest: float, *, is_array: bool) -> Array:
    """Entry by entry, for the tiny entries of a real array or list whose largest is given."""
    eps = float(np.finfo(np.float32 if np.float32 in (yours.dtype, wanted.dtype) else np.float64).eps)
    rounding = np.abs(yours) <= max(SMALL, _MOST * eps)
    if (unsure := wanted != 0).any():
        mine, theirs = yours[unsure] + np.float64(0), wanted[unsure] + np.float64(0)
        size = np.abs(theirs) / largest
        fits = size >= _LEAST * eps
        if theirs.size > _MANY:  # Numbers that are meant spread over many sizes. A power or a variance is a square.
            marked = fits | ((size >= (_LEAST * eps) ** 2) & (size <= (_MOST * eps) ** 2))
            marked &= ~_is_slip(mine, theirs) & (np.subtract(*np.percentile(np.log10(size), [75, 25])) < 3)
        else:
            marked = fits & [_has_cancelled(each, eps) for each in theirs]
            # Rounding falls on both sides of 0, and probabilities do not.
            is_scattered = is_array and min(mine.min(), theirs.min()) < 0
            marked |= fits & is_scattered & ~_is_slip(mine, theirs)
        marked &= ~_is_typed(theirs, eps)
        rounding[unsure] &= marked | (marked.mean() > 0.5)
    return np.asarray(rounding)


def _is_whole(values: Any, rtol: float) -> Array:
    return np.asarray(np.abs(values - np.round(values)) <= rtol * np.abs(values))


def _is_slip(yours: Array, wanted: Array) -> Array:
    """A wrong sign or factor keeps all the digits, which rounding does only where there are few."""
    ratio = np.maximum(np.abs(yours / wanted), np.abs(wanted / yours))
    has_many_digits = np.frexp(wanted)[0] * 2**12 % 1 != 0
    return np.asarray((ratio < 1001) & _is_whole(ratio, 1e-9) & (yours != wanted) & has_many_digits)


def _is_typed(values: Array, eps: float) -> Array:
    return _is_whole(values / 10 ** (np.floor(np.log10(np.abs(values))) - 3), 4 * eps)


def _has_cancelled(value: float, eps: float) -> bool:
    """A difference of near numbers has few binary digits, but for a count that divides it, or π's own rounding."""
    digits = float(np.frexp(value)[0])
    is_a_mean = abs(Fraction(digits).limit_denominator(int(eps**-0.38)) - digits) <= 2 * eps
    return is_a_mean or digits / eps**0.5 % 1 == 0 or bool(_is_whole(value / np.cos(np.pi / 2), 1e-9))
