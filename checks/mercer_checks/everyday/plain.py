"""Values reduced to a few kinds, so that one verdict fits them whether or not they have crossed to a judge."""

import datetime
import enum
import itertools
import numbers
import sys
from array import ArrayType
from collections import deque
from collections.abc import Iterator, Mapping, MappingView, Set
from decimal import Decimal
from typing import Any

import numpy as np

from mercer_checks.calls import Handle, kind_of
from mercer_checks.checking import Unreadable

_MOST_ITERATED = 2_000_000
_MOST_DENSE = 20_000_000
_WIDTH = 300
PASTEABLE = 15  # digits for an input, at which a float also keeps its point


def plain(value: Any) -> Any:
    """A number, text, a time, a list, a set, a dict, an array, a Series or a DataFrame; or else the value itself."""
    if isinstance(value, np.str_):
        return str(value)
    if isinstance(value, Handle | str | bytes | type) or is_table(value):
        return value
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item() or np.nan
    if isinstance(value, np.timedelta64):
        return np.nan if np.isnat(value) else value.astype("timedelta64[us]").item()
    if isinstance(value, np.ndarray) and np.any(mask := getattr(value, "mask", False)):  # what is masked is missing
        value = np.where(mask, np.nan, np.asarray(value, dtype=None if value.dtype.kind in "bfc" else object))
    if isinstance(value, np.generic):
        return value if isinstance(value, np.float32) else plain(value.item()) if value.dtype.names else value.item()
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return np.nan
    if _package(value) == "sympy":
        return plain(value.tolist()) if hasattr(value, "tolist") else _from_sympy(value)
    if isinstance(value, Decimal) or (isinstance(value, numbers.Real) and not isinstance(value, int | float)):
        exact: Any = value
        return int(exact) if 2**53 < abs(float(exact)) < np.inf and int(exact) == exact else float(exact)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, list | tuple | range | deque | ArrayType | MappingView | Iterator):
        items: list[Any] = list(itertools.islice(value, _MOST_ITERATED + 1))  # type: ignore[arg-type]
        if len(items) > _MOST_ITERATED:
            raise Unreadable("is too long to check.")
        return items
    if isinstance(value, Set):
        return set(value)
    if _package(value) == "scipy" and hasattr(value, "toarray") and np.prod(value.shape, dtype=float) <= _MOST_DENSE:
        return value.toarray()
    if hasattr(type(value), "__array__") and not callable(value):
        return array if (array := np.asarray(value)).ndim else plain(array[()])
    return value


def _package(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def _from_sympy(value: Any) -> Any:
    if value in (True, False) and not getattr(value, "is_number", False):
        return bool(value)
    if not getattr(value, "is_number", False):
        return value
    return int(value) if value.is_Integer else float(value) if value.is_extended_real else complex(value)


def with_arguments(arguments: Mapping[str, Any]) -> str:
    return f"With {', '.join(f'{name} = {shown(value, PASTEABLE)}' for name, value in arguments.items())},"


def is_table(value: object) -> bool:
    """Without importing pandas, which a course may never need."""
    pandas = sys.modules.get("pandas")
    return bool(pandas) and isinstance(value, (pandas.DataFrame, pandas.Series))  # type: ignore[union-attr]


def is_number(value: object) -> bool:
    return isinstance(value, int | float | complex | np.float32)


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float | np.float32) and value != value)


def is_dtype(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return isinstance(value, (np.dtype, pandas.api.extensions.ExtensionDtype) if pandas else np.dtype)


def is_span(value: object) -> bool:
    """A time of day, a period or an interval: what tables are grouped by, beside numbers, text and dates."""
    pandas = sys.modules.get("pandas")
    return isinstance(value, (datetime.time, pandas.Period, pandas.Interval) if pandas else datetime.time)


def is_exact(value: object) -> bool:
    """Whether `==` can be trusted to say that another value is not this one."""
    kinds = str | bytes | type | enum.Enum | datetime.date | datetime.timedelta
    return isinstance(value, kinds) or is_number(value) or is_span(value)


def as_moment(value: Any) -> Any:
    """A date as the midnight that starts it, which is how pandas keeps one."""
    is_day = isinstance(value, datetime.date) and not isinstance(value, datetime.datetime)
    return datetime.datetime.combine(value, datetime.time()) if is_day else value


def kind(value: Any) -> str:
    """What a value is, to follow "is" or "should be"."""
    if value is None or isinstance(value, bool | str):
        return {type(None): "None", bool: "True or False"}.get(type(value), "text")
    if is_number(value):
        return "a number"
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    name = kind_of(value)
    return f"{'an' if name[0] in 'AEIOUaeiou' else 'a'} {name}"


def shown(value: Any, digits: int = 6) -> str:
    """A value as it might be typed, cut short if it is long."""
    value = plain(value)
    if isinstance(value, float | complex | np.float32):
        text = f"{value + 0:.{digits}g}"
        return f"{text}.0" if digits == PASTEABLE and text.lstrip("-").isdigit() else text
    if isinstance(value, int) and value.bit_length() > 600:
        return f"a whole number of {value.bit_length()} bits"
    if is_table(value):
        parts = value.head(12).to_dict("list") if value.ndim == 2 else value.head(12).to_dict()
        text = f"pd.{type(value).__name__}({shown(parts, digits)}{', …' * (len(value) > 12)})"
    elif isinstance(value, np.ndarray):
        entries = value.tolist() if value.size <= 40 else None
        text = kind(value) if entries is None else f"np.array({shown(entries, digits)})"
    elif isinstance(value, list | set):
        items = ", ".join(
            shown(item, digits) for item in (value[:40] if isinstance(value, list) else sorted(value, key=repr)[:40])
        )
        text = f"[{items}]" if isinstance(value, list) else f"{{{items}}}"
    elif isinstance(value, dict):
        pairs = itertools.islice(value.items(), 40)
        text = "{" + ", ".join(f"{shown(key)}: {shown(item, digits)}" for key, item in pairs) + "}"
    elif not isinstance(value, Handle) and callable(value) and getattr(value, "__name__", "").isidentifier():
        text = value.__name__
    else:
        printable = is_exact(value) or is_dtype(value)
        text = repr(value) if isinstance(value, int | str | bytes | None) else str(value) if printable else kind(value)
    return text if len(text) <= _WIDTH else f"{text[:_WIDTH]}…"


def apart(yours: Any, wanted: Any) -> tuple[str, str]:
    """Two values, with as many digits as it takes to tell them apart."""
    digits = next((digits for digits in (6, 10) if shown(yours, digits) != shown(wanted, digits)), 17)
    return shown(yours, digits), shown(wanted, digits)


def listing(values: Any, most: int = 5) -> str:
    values = list(values)
    more = f" and {len(values) - most} more" if len(values) > most else ""
    return ", ".join(map(shown, values[:most])) + more
