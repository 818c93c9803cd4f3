"""Reading the numbers, arrays and models that a study hands in. Anything malformed is refused with a reason."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mercer_checks.calls import Handle, call_each, is_unwritten, kind_of
from mercer_checks.checking import Wrong

Floats = NDArray[np.float64]


def number(value: Any, what: str) -> float:
    try:
        if isinstance(value, Handle | bool) or np.size(value) != 1 or np.iscomplexobj(value):
            raise TypeError
        read = float(Fraction(value[:50].replace("e", "?")) if isinstance(value, str) else np.ravel(value)[0])
    except (TypeError, ValueError, ArithmeticError):
        raise Wrong(f"{what} should be a number, but it is {_described(value)}.") from None
    if not math.isfinite(read):
        raise Wrong(f"{what} should be a finite number, but it is {read}.")
    return read


def array(value: Any, what: str, dimensions: int) -> Floats:
    """One column or one row counts as a vector, and a vector as one column."""
    try:
        if isinstance(value, Handle | str) or value is None or np.iscomplexobj(value):
            raise TypeError
        read = np.asarray(value)
        if read.dtype.kind in "UO":  # fractions as text, perhaps among numbers
            entries = np.asarray(value, dtype=object)
            read = np.reshape([number(each, f"Each entry of {what}") for each in entries.flat], entries.shape)
        read = read.astype(float)
    except (TypeError, ValueError, ArithmeticError):
        raise Wrong(f"{what} should be an array of numbers, but it is {_described(value)}.") from None
    if read.ndim == 2 and dimensions == 1 and 1 in read.shape:
        read = read.ravel()
    elif read.ndim == 1 and dimensions == 2:
        read = read[:, None]
    if read.ndim != dimensions or not read.size:
        raise Wrong(f"{what} should be {('a vector', 'a table')[dimensions - 1]}, but its shape is {read.shape}.")
    if not np.isfinite(read).all():
        raise Wrong(f"{what} holds values that are not finite.")
    return read


def labels(value: Any, what: str) -> NDArray[Any]:
    """Numbers, or names of classes."""
    entries = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(entries, list | tuple) and entries and all(isinstance(each, str) for each in entries):
        return np.unique(entries, return_inverse=True)[1]
    return array(value, what, 1)


def items(value: Any, names: str, what: str) -> Sequence[Any]:
    """A tuple with one item for each of the comma-separated names."""
    if not isinstance(value, tuple | list) or len(value) != len(names.split(",")):
        raise Wrong(f"{what} should be ({names}), but it is {_described(value)}.")
    return value


def results(function: Any, what: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
    if not callable(function):
        raise Wrong(f"{what} should be a function, but it is {_described(function)}.")
    outcomes = call_each(function, arguments)
    if error := outcomes[-1].error:
        raise Wrong(f"{what} is not written yet." if is_unwritten(error) else f"{what} raised {error}")
    return [outcome.value for outcome in outcomes]


def predictions(model: Any, rows: Floats) -> Floats:
    try:
        predict = model.predict
    except Exception:  # a property of the student's may raise anything
        raise Wrong(f"The model should have a `predict` method, but it is {_described(model)}.") from None
    try:
        [predicted] = results(predict, "The model's `predict`", [(rows,)])
    except Wrong as error:
        raise Wrong(str(error), hint="Return a fitted model that takes the raw rows, as a Pipeline does.") from None
    read = array(predicted, "What the model predicts", 1)
    if len(read) != len(rows):
        raise Wrong(f"The model gives {len(read)} predictions for {len(rows)} rows.")
    return read


def _described(value: Any) -> str:
    if value is None or isinstance(value, str | bool):
        return repr(value)[:60]
    return f"a {kind_of(value)}" + (f" of {len(value)}" if isinstance(value, tuple | list) else "")
