"""Numbers and arrays: how close is close enough, and what the usual ways of being wrong look like."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mercer_checks.answers import WRONG_SIGN
from mercer_checks.everyday import misconceptions as known
from mercer_checks.everyday.residues import SMALL, are_rounding
from mercer_checks.verdict import Misconception

Array = NDArray[Any]
Cause = tuple[Misconception | None, str]

_RTOL, _RTOL_FLOAT32 = 1e-6, 1e-5
NOISE = 1e-12  # what rounding leaves of a 0, as a share of the numbers beside it


@dataclass(frozen=True)
class Tolerance:
    """With nothing given: whole numbers must be exact, and others right to a relative 1e-6."""

    rtol: float | None = None
    atol: float | None = None
    figures: int | None = None
    decimals: int | None = None
    floor: float = 0  # an `atol` that the check chose, and not the test

    def __post_init__(self) -> None:
        if (self.figures is not None) + (self.decimals is not None) + ((self.rtol, self.atol) != (None, None)) > 1:
            raise ValueError("give figures, or decimals, or rtol and atol, and only one of the three")
        if min(self.rtol or 0, self.atol or 0) < 0 or (self.figures is not None and self.figures < 1):
            raise ValueError("a tolerance cannot be negative, and figures start at 1")

    @property
    def is_default(self) -> bool:
        return self == Tolerance()

    @property
    def keeps_whole(self) -> bool:
        """Whether whole numbers must be exact, however large."""
        return (self.rtol, self.figures, self.decimals) == (None, None, None) and (self.atol or 0) < 0.25

    @property
    def counts_units(self) -> bool:
        """Whether two different integers always differ."""
        return self.keeps_whole or (self.decimals is not None and self.decimals >= 0)

    def __str__(self) -> str:
        if self.figures is not None or self.decimals is not None:
            return f"to {self.figures} significant figures" if self.figures else f"to {self.decimals} decimal places"
        bounds = [f"{self.atol:g}"] if self.atol else []
        bounds += [f"{100 * self.rtol:g}%"] if self.rtol and self.rtol >= 1e-4 else []
        return f"to within {' + '.join(bounds)}" if bounds else ""

    def unit(self, values: Array) -> Array:
        """The last place that counts, given figures or decimals."""
        if self.figures is None:
            return np.full(np.shape(values), 10.0 ** -(self.decimals or 0))
        size = np.abs(values)
        unit: Array = 10.0 ** (np.floor(np.log10(np.where(size > 0, size, NOISE)) + NOISE) + 1 - self.figures)
        return unit

    def close(self, yours: Array, wanted: Array, *, up_to_rounding: bool = True) -> Array:
        """Entry by entry. A missing value equals a missing one, and an infinity itself."""
        whole = wanted.dtype.kind in "biu"
        if whole and self.keeps_whole and yours.dtype.kind in "biu":
            return np.asarray(yours == wanted)
        is_short = np.float32 in (yours.dtype, wanted.dtype)
        rtol, noise = self._rtol(yours, wanted), _noise(yours, wanted) * (up_to_rounding and self.atol is None)
        yours, wanted = yours + np.float64(0), wanted + np.float64(0)
        size, error = np.abs(wanted), np.abs(yours - wanted)
        if self.figures is not None or self.decimals is not None:
            unit = self.unit(wanted)
            near = (error <= unit * (0.5 + 1e-9)) | (np.round(yours / unit) == np.round(wanted / unit))
            near |= error <= noise * (self.decimals is None)
        else:
            allowed = rtol * size + (self.atol or self.floor) + noise
            near = error <= (np.minimum(allowed, 0.25) if whole and self.keeps_whole else allowed * (1 + 1e-9))
            if self.keeps_whole and not is_short:  # counts, which pandas often keeps as floats
                near &= ~((size < 1 / NOISE) & (yours == np.round(yours)) & (wanted == np.round(wanted)) & (error > 0))
        return np.asarray((near & np.isfinite(wanted)) | (yours == wanted) | (np.isnan(yours) & np.isnan(wanted)))

    def doubtful(self, yours: Array, wanted: Array, *, is_array: bool) -> Array:
        """For arrays that are close: the entries that are so only if taken for 0, and do not look like rounding."""
        tiny = _noise(yours, wanted) > 0
        doubts = tiny & ~self.close(yours, wanted, up_to_rounding=False)
        if self.atol is not None or not doubts.any():
            return np.zeros(wanted.shape, dtype=bool)
        mine, theirs = (each[tiny].real + each[tiny].imag * (each.dtype.kind == "c") for each in (yours, wanted))
        doubts = np.array(doubts)
        # A column that is all tiny is a quantity of its own, of which the other columns say nothing.
        lines = [tiny.all(axis=axis, keepdims=True) for axis in range(wanted.ndim) if wanted.shape[axis] > 3]
        is_own = (sum(lines) > 0) & (wanted != 0)
        doubts[tiny] &= is_own[tiny] | ~are_rounding(mine, theirs, _largest(wanted), is_array=is_array)
        return doubts

    def _rtol(self, yours: Array, wanted: Array) -> float:
        rtol = (NOISE if wanted.dtype.kind in "biu" else _RTOL) if self.rtol is None else self.rtol
        return max(rtol, _RTOL_FLOAT32 * (np.float32 in (yours.dtype, wanted.dtype)))


def are_nearly_zero(yours: Array, wanted: Array) -> Array:
    """Where one of the two is 0, and the other is within the usual tolerance of the largest entry."""
    is_small = np.abs(yours + 0.0 - wanted) <= min(_RTOL * _largest(wanted), SMALL)
    return np.asarray(((yours == 0) | (wanted == 0)) & is_small & (wanted.size > 1))


def _largest(values: Array) -> float:
    size = np.abs(values + np.float64(0))
    return float(size[np.isfinite(size)].max(initial=0)) or 1


def noise_in(numbers: Any) -> float:
    """What rounding leaves of a 0 in an array or a number, as a share of the numbers beside it."""
    return 1e-6 if getattr(numbers, "dtype", None) == np.float32 else NOISE


def _noise(yours: Array, wanted: Array) -> Array:
    """How far rounding may have moved each expected entry that is small enough to be a 0."""
    mine, theirs = noise_in(yours), noise_in(wanted)
    largest = _largest(wanted)
    return np.where(np.abs(wanted + np.float64(0)) <= min(theirs * largest, SMALL), max(mine, theirs) * largest, 0)


def cause_of(yours: Array, wanted: Array, tolerance: Tolerance) -> Cause:
    """The usual mistake that turns the right array into this one, if there is one. They have the same shape."""

    def fits(mended: Array) -> bool:
        return bool(tolerance.close(mended, wanted).all())

    wrong = ~tolerance.close(yours, wanted)
    yours, whole = yours + np.float64(0), wanted.dtype.kind in "iu"
    if wanted.dtype.kind == "b":
        return (known.COMPLEMENT, "Every entry is the opposite.") if wanted.size > 1 and fits(1 - yours) else (None, "")
    if np.isnan(yours[wrong]).all():
        return known.MISSING_VALUES, ""
    if yours.ndim == 2 and yours.T.shape == wanted.shape and fits(yours.T):
        return known.TRANSPOSED, "Its transpose would be right."
    if fits(-yours):
        return WRONG_SIGN, ""
    if yours.dtype.kind == "c" or wanted.dtype.kind == "c":
        return None, ""
    if ((wanted >= 0) & (wanted <= 1)).all() and not (whole and wanted.size == 1) and fits(1 - yours):
        return known.COMPLEMENT, "It is 1 minus the right answer."
    if yours.ndim == 1 and tolerance.close(np.sort(yours), np.sort(wanted)).all():
        return known.WRONG_ORDER, "The values are right, but not their order."
    if whole and (fits(yours + 1) or fits(yours - 1)):
        return known.OFF_BY_ONE, ""
    nonzero = bool(yours.any())
    if not whole and nonzero and any(np.array_equal(np.round(wanted, places), yours) for places in range(1, 9)):
        return known.ROUNDED, "It is right as far as it goes, but needs more digits."
    places = next((n for n in range(1, 7) if np.array_equal(np.round(yours, n), wanted)), 0)
    if places and not whole and wanted.any():
        return None, f"It would be right if it were rounded to {places} decimal place{'s' * (places > 1)}."
    return _factor(yours, wanted, tolerance)


def _factor(yours: Array, wanted: Array, tolerance: Tolerance) -> Cause:
    usable = np.isfinite(wanted) & np.isfinite(yours) & (wanted != 0) & (yours != 0)
    if not usable.any():
        return None, ""
    largest = np.argmax(np.abs(wanted[usable] + 0.0))
    if not 1e-100 < abs(ratio := float(yours[usable][largest] / wanted[usable][largest])) < 1e100:
        return None, ""
    candidates = [(100.0, known.PER_CENT), (180 / math.pi, known.DEGREES)]
    if wanted.dtype.kind == "f":
        # A variance is out by n/(n - 1), and a standard deviation by its root.
        for power in (1, 2):
            excess = max(abs(ratio), 1 / abs(ratio)) ** power - 1
            is_round = power == 1 and abs(excess - round(excess, 2)) < 1e-9  # 10% too much has likelier causes
            if 1e-5 < excess < 0.3 * power and not is_round and abs(1 / excess - round(1 / excess)) < 1e-6:
                candidates.append(((1 + excess) ** (1 / power), known.DIVISOR))
    candidates += [(factor, known.WRONG_FACTOR) for factor in (2, 10, 1000, 10**6, 60, math.log(2), math.log(10))]
    # Any one number is some multiple of another, so only several can show an unusual factor.
    if len(np.unique(wanted[usable])) > 1:
        candidates.append((ratio, known.WRONG_FACTOR))
    for factor, misconception in candidates:
        for each in (factor, 1 / factor):
            if abs(ratio / each - 1) < 0.01 and tolerance.close(yours / each, wanted).all():
                return misconception, f"It is {each:.6g} times what it should be."
    return None, ""
