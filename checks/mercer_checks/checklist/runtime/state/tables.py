"""Arrays, frames, sparse matrices and lists, seen alike as tables of rows. Nothing here changes its arguments."""

import sys
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]

_ACCESSORS = {"StringMethods": "_parent", "DatetimeProperties": "_parent", "CategoricalAccessor": "_parent"}
_HOLDERS = ("_LocIndexer", "_iLocIndexer", "_AtIndexer", "_iAtIndexer", "DataFrameGroupBy", "SeriesGroupBy")
_WINDOWS = ("Rolling", "Expanding", "ExponentialMovingWindow", "RollingGroupby")
_MOST_CELLS = 20_000_000  # larger tables are not compared by content


def vocabulary(names: str) -> frozenset[str]:
    """The names of some operations on tables. Libraries share them, so `mean` is NumPy's and pandas' alike."""
    return frozenset(names.split())


def is_pandas(value: Any) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].core.generic.NDFrame)


def is_frame(value: Any) -> bool:
    return is_pandas(value) and value.ndim == 2


def is_sparse(value: Any) -> bool:
    return type(value).__module__.startswith("scipy.sparse") and hasattr(value, "tocsr")


def is_array(value: Any) -> bool:
    """True for any table but a list or tuple."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    if is_pandas(value) or is_sparse(value):
        return True
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].api.extensions.ExtensionArray)


def shape(value: Any) -> tuple[int, ...]:
    """Empty for anything that is no table."""
    if type(value) is np.ndarray:
        return tuple(value.shape)
    if isinstance(value, list | tuple):
        return (len(value),)
    return tuple(value.shape) if is_array(value) else ()


def length(value: Any) -> int:
    return (shape(value) or (-1,))[0]


def width(value: Any) -> int:
    return (*shape(value), 1, 1)[1]


def is_square(value: Any) -> bool:
    size = shape(value)
    return len(size) == 2 and size[0] == size[1] > 1


def labels(value: Any) -> list[Any]:
    """What a table's columns are called: a frame's names, or positions."""
    return list(value.columns) if is_frame(value) else list(range(width(value)))


def underlying(value: Any) -> Any:
    """The frame or series behind `.loc`, `.str` or `groupby`; anything else as it is."""
    name = type(value).__name__
    if name in _ACCESSORS:
        return getattr(value, _ACCESSORS[name])
    return value.obj if name in _HOLDERS or is_window(value) else value


def is_window(value: Any) -> bool:
    """A rolling mean is of each row's own past, so it is no statistic of the table."""
    return type(value).__name__ in _WINDOWS


def numbers(value: Any) -> NDArray[np.float64] | None:
    """The table as a dense array of floats, if it is one."""
    if np.prod(shape(value), dtype=float) > _MOST_CELLS:
        return None
    try:
        dense = value.toarray() if is_sparse(value) else np.asarray(value)
        return None if dense.dtype.kind not in "biufO" else dense.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        return None


def counts(labels: Any) -> tuple[int, ...] | None:
    """The size of each class."""
    if width(labels) != 1 or length(labels) < 1:
        return None
    return tuple(Counter(np.asarray(labels).ravel().tolist()).values())


def digests(table: Any) -> Ids | None:
    """A number for each row that depends on its content alone, to the precision that survives a CSV file."""
    if np.prod(shape(table), dtype=float) > _MOST_CELLS or length(table) < 1:
        return None
    if (dense := numbers(table)) is None:
        rows = np.asarray(table, dtype=object).tolist() if is_array(table) else table
        return np.array([hash(row if isinstance(row, str) else repr(row)) for row in rows], dtype=np.int64)
    with np.errstate(all="ignore"):
        single = np.nan_to_num(dense.reshape(len(dense), -1).astype(np.float32), nan=-1.5e38) + np.float32(0)
        bits = np.ascontiguousarray(single).view(np.uint32).astype(np.uint64) + np.uint64(1)
        bits *= np.random.default_rng(0).integers(2**62, size=bits.shape[1], dtype=np.uint64) | np.uint64(1)
        bits ^= bits >> np.uint64(29)
        summed: Ids = bits.sum(axis=1, dtype=np.uint64).view(np.int64)
    return summed


def are_near(first: Any, second: Any) -> bool:
    """Whether two tables hold the same rows but for a little noise, as when copies are jittered."""
    a, b = numbers(first), numbers(second)
    if a is None or b is None or a.shape != b.shape or not a.size:
        return False
    with np.errstate(all="ignore"):
        a, b = np.nan_to_num(a), np.nan_to_num(b)
        return bool(np.mean((a - b) ** 2) <= 0.1 * np.mean(a.var(axis=0)))


def is_one_hot(value: Any) -> bool:
    """Whether a table holds only 0 and 1."""
    cells = value.data if hasattr(value, "tocsr") else np.asarray(value) if is_array(value) else None
    if not isinstance(cells, np.ndarray) or cells.dtype.kind not in "biuf":
        return False
    return all(np.all((part == 0) | (part == 1)) for part in (cells[:1], cells))  # the first row mostly settles it
