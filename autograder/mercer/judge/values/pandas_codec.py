"""pandas' tables, columns, labels and types as data. Loaded only where pandas is in use."""

import datetime
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from mercer.judge.values.wire import Malformed, expect

_MASKED = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)
_OTHER_TYPES = (pd.DatetimeTZDtype, pd.PeriodDtype, pd.IntervalDtype, pd.SparseDtype)


def parts_of(item: Any) -> list[Any] | None:
    """A key of BUILDERS and the values to build it from, or None if the item is not one of pandas' values."""
    if isinstance(item, pd.DataFrame):
        return ["frame", item.index, item.columns, *(_column(column) for _, column in item.items())]
    if isinstance(item, pd.Series):
        return ["series", _column(item), item.index, item.name]
    if isinstance(item, pd.RangeIndex):
        return ["range index", item.start, item.stop, item.step, item.name]
    if isinstance(item, pd.MultiIndex):
        return ["levels", list(item.levels), [np.asarray(codes) for codes in item.codes], list(item.names)]
    if isinstance(item, pd.Index):
        return ["index", _column(item), item.name, item.freqstr if isinstance(item, pd.DatetimeIndex) else None]
    if isinstance(item, pd.Categorical):
        return ["categorical", np.asarray(item.codes), item.dtype]
    if isinstance(item, pd.api.extensions.ExtensionArray):
        return _array_parts(item)
    if isinstance(item, pd.api.extensions.ExtensionDtype):
        return _type_parts(item)
    return _scalar_parts(item)


def _column(labelled: Any) -> Any:
    return labelled.to_numpy() if isinstance(labelled.dtype, np.dtype) else labelled.array


def _array_parts(array: Any) -> list[Any]:
    if isinstance(array, _MASKED):
        return ["masked", array.to_numpy(array.dtype.numpy_dtype, na_value=0), array.isna(), array.dtype]
    return ["column", np.asarray(array, object), array.dtype if _type_parts(array.dtype) else None]


def _type_parts(dtype: Any) -> list[Any] | None:
    if isinstance(dtype, pd.CategoricalDtype):
        return ["categories", dtype.categories, bool(dtype.ordered)]
    is_plain = isinstance(dtype, (pd.StringDtype, *_OTHER_TYPES)) or issubclass(dtype.construct_array_type(), _MASKED)
    return ["type", str(dtype)] if is_plain else None


def _scalar_parts(item: Any) -> list[Any] | None:
    if item is pd.NA or item is pd.NaT:
        return ["missing", item is pd.NA]
    if isinstance(item, pd.Timestamp):
        zone = getattr(item.tz, "key", None) or getattr(item.tz, "zone", None) or item.utcoffset()
        return ["timestamp", item.to_datetime64(), zone]
    if isinstance(item, pd.Timedelta):
        return ["timedelta", item.to_timedelta64()]
    if isinstance(item, pd.Period):
        return ["period", item.ordinal, item.freqstr]
    return ["interval", item.left, item.right, item.closed] if isinstance(item, pd.Interval) else None


def _of(value: Any, *kinds: type) -> Any:
    if not issubclass(type(value), kinds):
        raise Malformed(f"expected {kinds[0].__name__}")
    return value


def _series(values: Any, index: Any, name: Any = None) -> Any:
    values = _of(values, np.ndarray, pd.api.extensions.ExtensionArray)
    return pd.Series(values, _of(index, pd.Index), dtype=values.dtype, name=name)  # or text would change its type


def _frame(index: Any, columns: Any, *values: Any) -> Any:
    rows = pd.RangeIndex(len(_of(index, pd.Index)))
    frame = pd.DataFrame({i: _series(column, rows) for i, column in enumerate(values)}, index=rows)
    return frame.set_axis(_of(columns, pd.Index), axis=1).set_axis(index)


def _index(values: Any, name: Any, frequency: Any) -> Any:
    values = _of(values, np.ndarray, pd.api.extensions.ExtensionArray)
    index = pd.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
    return pd.DatetimeIndex(index, freq=expect(frequency, str)) if frequency else index


def _masked(values: Any, missing: Any, dtype: Any) -> Any:
    array = pd.array(expect(values, np.ndarray), _of(dtype, pd.api.extensions.ExtensionDtype))
    array[expect(missing, np.ndarray)] = pd.NA
    return array


def _timestamp(moment: Any, zone: Any) -> Any:
    stamp = pd.Timestamp(expect(moment, np.datetime64))
    if zone is None:
        return stamp
    return stamp.tz_localize("UTC").tz_convert(zone if type(zone) is str else datetime.timezone(zone))


BUILDERS: dict[str, Callable[..., Any]] = {
    "frame": _frame,
    "series": _series,
    "index": _index,
    "range index": lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    "levels": lambda levels, codes, names: pd.MultiIndex(expect(levels, list), expect(codes, list), names=names),
    "categorical": lambda codes, dtype: pd.Categorical.from_codes(expect(codes, np.ndarray), dtype=dtype),
    "masked": _masked,
    "column": lambda values, dtype: (
        pd.array(expect(values, np.ndarray), dtype) if dtype else expect(values, np.ndarray)
    ),
    "categories": lambda categories, ordered: pd.CategoricalDtype(categories, ordered is True),
    "type": lambda name: pd.api.types.pandas_dtype(expect(name, str)),
    "missing": lambda is_na: pd.NA if is_na is True else pd.NaT,
    "timestamp": _timestamp,
    "timedelta": lambda span: pd.Timedelta(expect(span, np.timedelta64)),
    "period": lambda ordinal, frequency: pd.Period(ordinal=expect(ordinal, int), freq=expect(frequency, str)),
    "interval": pd.Interval,
}
