"""Lining up two DataFrames or Series by their labels."""

import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from mercer_checks.calls import Handle
from mercer_checks.checking import CannotTell, Wrong
from mercer_checks.everyday import misconceptions as known
from mercer_checks.everyday.plain import as_moment, is_missing, is_number, is_table, kind, listing, plain, shown


def label(value: Any) -> Any:
    """A label in a form that is equal whenever two labels mean the same."""
    if isinstance(value, tuple):
        return tuple(map(label, value))
    if isinstance(value, Handle):
        raise CannotTell(f"A label is {kind(value)}, which the check cannot compare.")
    if isinstance(value, frozenset | str):
        return unicodedata.normalize("NFC", value) if isinstance(value, str) else value
    value = as_moment(plain(value))
    return None if is_missing(value) else float(f"{value:.12g}") if isinstance(value, float) and value % 1 else value


def sort_key(value: Any) -> tuple[int, Any]:
    """Puts values of any kinds in an order that rounding hardly moves."""
    value = plain(value)
    if isinstance(value, list | np.ndarray):
        return 2, [sort_key(item) for item in value]
    if isinstance(value, dict):
        return 3, sorted((sort_key(key), sort_key(item)) for key, item in value.items())
    if is_number(value) and not isinstance(value, complex) and not is_missing(value):
        return 0, value if isinstance(value, int) else float(f"{value:.9g}")
    return 1, "" if is_missing(value) else value if isinstance(value, str) else shown(value)


def cells(series: Any) -> Any:
    """A column's values. How pandas stores them, as categories or nullable integers say, does not count."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biufc":
        return series.to_numpy()
    return [np.nan if missing else cell for cell, missing in zip(series.astype(object), series.isna(), strict=True)]


def entries(table: Any) -> Any:
    """Its values as an array, in which integers stay integers beside floats or gaps."""
    array = table.to_numpy()
    has_integers = any(dtype.kind in "iu" for dtype in ([table.dtype] if table.ndim == 1 else table.dtypes))
    return table.astype(object).to_numpy() if has_integers and array.dtype.kind in "fc" else array


def require_labels(yours: Sequence[Any], wanted: Sequence[Any], name: str, what: str) -> None:
    mine, theirs = Counter(map(label, yours)), Counter(map(label, wanted))
    missing, surplus = list((theirs - mine).elements()), list((mine - theirs).elements())
    if not missing and not surplus:
        return
    count = f"{len(yours)} {what}{'s' * (len(yours) != 1)}"
    lines = [f"{name} has {count}, and should have {len(wanted)}."] * (len(yours) != len(wanted))
    lines += [f"{name} lacks the {what}{'s' * (len(missing) > 1)} {listing(missing)}."] * bool(missing)
    lines += [f"{name} should not have the {what}{'s' * (len(surplus) > 1)} {listing(surplus)}."] * bool(surplus)
    loosely = [sorted(str(each).strip().casefold() for each in side) for side in (missing, surplus)]
    if loosely[0] == loosely[1]:
        lines.append("They differ only in capitals, in spaces, or in being text.")
    raise Wrong("\n".join(lines), known.WRONG_LABELS)


def like(yours: Any, wanted: Any) -> Any:
    """The answer as a table of the same form as the expected one, if it holds the labels to be made one."""
    pandas = sys.modules["pandas"]
    if wanted.shape == (1,) and (is_number(yours) or isinstance(yours, str)):  # as `mode` gives
        yours = [yours]
    if wanted.ndim == 1 and isinstance(yours, dict):
        yours = pandas.Series(yours, dtype=object)
    elif wanted.ndim == 1 and has_row_numbers(wanted) and isinstance(yours, list | np.ndarray):
        yours = pandas.Series(list(yours), wanted.index if len(yours) == len(wanted) else None, dtype=object)
    if not is_table(yours):
        return None
    if (yours.ndim, wanted.ndim, len(wanted)) == (1, 2, 1) and same_labels(yours.index, wanted.columns):  # one row
        return yours.to_frame().T.set_axis(wanted.index if yours.name is None else [yours.name])
    keys, own_keys = list(wanted.index.names), list(yours.index.names)
    own_columns = list(yours.columns) if yours.ndim == 2 else []
    if None not in keys and own_keys == [None] and all(own_columns.count(key) == 1 for key in keys):
        yours = yours.set_index(keys, drop=wanted.ndim == 1 or not set(keys) <= set(wanted.columns))
    elif wanted.ndim == 2 and keys == [None] and set(own_keys) <= set(wanted.columns):
        yours = yours.to_frame() if yours.ndim == 1 else yours
        yours = yours if set(own_keys) & set(yours.columns) else yours.reset_index()
    elif len(set(keys)) == len(keys) > 1 and None not in keys and Counter(keys) == Counter(own_keys):
        yours = yours.reorder_levels(keys)
    yours = yours.set_axis(_dated_as(yours.index, wanted.index))
    if yours.ndim == wanted.ndim:
        return yours
    if wanted.ndim == 1:
        return series if (series := as_series(yours)).ndim == 1 else None
    return yours.to_frame() if wanted.shape[1] == 1 else None


def _dated_as(yours: Any, wanted: Any) -> Any:
    """`to_period` labels a month by its name, and `resample` by its first or its last day."""
    kinds = {index.inferred_type for index in (yours, wanted)}
    if "datetime64" not in kinds or not kinds <= {"period", "datetime64"} or same_labels(yours, wanted):
        return yours
    own = [index.freq for index in (yours, wanted) if index.inferred_type == "period"]
    if not own and str(yours.tz) != str(wanted.tz):
        return yours
    for frequency in own or _frequencies(wanted):
        mine, theirs = (_as_periods(index, frequency) for index in (yours, wanted))
        if mine is not None and theirs is not None and same_labels(mine, theirs):
            return wanted[positions(theirs, mine)]
    return yours


def by_periods(table: Any) -> Any:
    """The table under the longest periods whose first days its labels are, or whose last; or None."""
    if table.index.inferred_type != "datetime64" or table.index.tz:
        return None
    found = (_as_periods(table.index, frequency) for frequency in _frequencies(table.index)[::-1])
    return next((table.set_axis(periods) for periods in found if periods is not None), None)


def _frequencies(days: Any) -> str:
    return "MQY" if len(days) > 1 else "M"


def _as_periods(index: Any, frequency: Any) -> Any:
    """The periods of that length whose first days these all are, or whose last; or None."""
    if index.inferred_type == "period":
        return index
    periods = (days := index.tz_localize(None)).to_period(frequency)
    are_ends = any(days.equals(ends) for ends in (periods.start_time, periods.end_time.normalize()))
    return periods if are_ends and periods.is_unique else None


def as_series(frame: Any) -> Any:
    """A DataFrame of one column, of one row, or of keys and their values, as a Series. Any other as it is."""
    if frame.shape[1] == 1:
        return frame.iloc[:, 0]
    if frame.shape[1] == 2 and len(frame) > 1 and has_row_numbers(frame):
        return frame.iloc[:, 1].set_axis(frame.iloc[:, 0])
    return frame.astype(object).iloc[0] if len(frame) == 1 else frame


def with_columns_of(yours: Any, wanted: Any, name: str) -> Any:
    """The answer with its columns in the expected order. Raises Wrong if it has others."""
    if wanted.ndim == 1:
        return yours
    if not same_labels(yours.columns, wanted.columns) and same_labels(yours.index, wanted.columns):
        raise Wrong(f"The rows of {name} should be its columns.", known.TRANSPOSED)
    columns = [each.columns for each in (yours, wanted)]
    # Selecting [["age"]] for ["age"] before `agg` or a pivot adds a level that only repeats the name.
    if abs(columns[0].nlevels - columns[1].nlevels) == 1:
        deeper = int(columns[1].nlevels > columns[0].nlevels)
        if columns[deeper].get_level_values(0).nunique() == 1:
            columns[deeper] = columns[deeper].droplevel(0)
    columns[0] = _dated_as(*columns)
    require_labels(list(columns[0]), list(columns[1]), name, "column")
    return yours.iloc[:, positions(*columns)]


def has_row_numbers(table: Any) -> bool:
    return list(table.index.names) == [None] and (table.index.dtype.kind in "iu" or not len(table))


def is_numbered(table: Any) -> bool:
    return has_row_numbers(table) and np.array_equal(table.index, np.arange(len(table)))


def same_labels(one: Any, other: Any) -> bool:
    if len(one) != len(other):
        return False
    return _identical(one, other) is not None or Counter(map(label, one)) == Counter(map(label, other))


def _identical(yours: Any, wanted: Any) -> list[int] | None:
    """The quick way to `positions`, for as many labels that are the very same."""
    if yours.equals(wanted):
        return list(range(len(yours)))
    if yours.dtype != wanted.dtype or yours.dtype.kind not in "iuM":
        return None
    mine, theirs = yours.argsort(kind="stable"), wanted.argsort(kind="stable")
    return mine[np.argsort(theirs)].tolist() if yours[mine].equals(wanted[theirs]) else None


def positions(yours: Any, wanted: Any) -> list[int]:
    if (found := _identical(yours, wanted)) is not None:
        return found
    places = defaultdict(list)
    for place, each in reversed(list(enumerate(yours))):
        places[label(each)].append(place)
    return [places[label(each)].pop() for each in wanted]
