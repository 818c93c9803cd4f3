"""Values as JSON data, never by pickle or eval. What has no form as data stays behind as a handle.

None, booleans, floats, small integers and text stand for themselves; all else is a list that starts with a tag.
A subclass crosses as its base, so no method of a student's comes along.
"""

import base64
import collections
import datetime
import decimal
import io
import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, MappingView
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
import pandas as pd
import scipy.sparse

from mercer.judge.sympy_codec import decode_tree, encode_tree, is_sympy
from mercer.judge.wire import CannotCross, Malformed, expect, read_integer, write_integer

MAX_VALUES = 2_000_000
MAX_DEPTH = 60
MAX_ARRAY_BYTES = 128 * 2**20
_MAX_ITERATED = 100_000
_DTYPE = re.compile(r"[<>|][biufcUSMm]\d{1,7}(\[\w{1,4}\])?")
_COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_TIMES: dict[str, Any] = {"datetime": datetime.datetime, "date": datetime.date, "time": datetime.time}


def encode(value: Any, keep: Callable[[Any], Any]) -> Any:
    """The value as JSON data. `keep` gives the reference of an object that stays behind, or raises CannotCross."""
    count = itertools.count()

    def walk(item: Any, depth: int) -> Any:
        if next(count) > MAX_VALUES or depth > MAX_DEPTH:
            raise CannotCross(f"a value of over {MAX_VALUES} parts or {MAX_DEPTH} levels")
        if item is None or type(item) in (bool, float, str):
            return item
        for encoder in (_encode_numeric, _encode_scalar, _encode_collection):
            if (data := encoder(item, lambda each: walk(each, depth + 1))) is not None:
                return data
        return ["handle", keep(item)]

    return walk(value, 0)


def _encode_scalar(item: Any, walk: Callable[[Any], Any]) -> Any:
    if isinstance(item, int):
        return int(item) if int.bit_length(item) < 63 else ["int", write_integer(item)]
    if isinstance(item, float):
        return float.__float__(item)
    if isinstance(item, str):
        return str.__str__(item)
    if isinstance(item, complex):
        return ["complex", item.real, item.imag]
    if isinstance(item, Fraction):
        return ["fraction", write_integer(item.numerator), write_integer(item.denominator)]
    if isinstance(item, decimal.Decimal):
        return ["decimal", str(item)]
    if isinstance(item, bytes | bytearray):
        return ["bytes", base64.b64encode(item).decode()]
    if isinstance(item, mpmath.mpf | mpmath.mpc):
        return walk(float(item) if isinstance(item, mpmath.mpf) else complex(item))
    if isinstance(item, range | slice):
        return [type(item).__name__, walk(item.start), walk(item.stop), walk(item.step)]
    if item is ...:
        return ["ellipsis"]
    return next(([tag, item.isoformat()] for tag, kind in _TIMES.items() if isinstance(item, kind)), None)


def _encode_collection(item: Any, walk: Callable[[Any], Any]) -> Any:
    if isinstance(item, tuple) and hasattr(item, "_fields"):
        return ["namedtuple", list(item._fields), *map(walk, item)]
    if isinstance(item, Mapping):
        tag = "counter" if isinstance(item, collections.Counter) else "dict"
        return [tag, *(walk(part) for pair in item.items() for part in pair)]
    for tag, kind in _COLLECTIONS.items():
        if isinstance(item, kind):
            return [tag, *map(walk, item)]
    if isinstance(item, MappingView | collections.deque | Iterator) and not isinstance(item, io.IOBase):
        values = list(itertools.islice(item, _MAX_ITERATED + 1))  # type: ignore[arg-type]
        if len(values) > _MAX_ITERATED:
            raise CannotCross(f"an iterator of over {_MAX_ITERATED} values")
        return ["list", *map(walk, values)]
    return None


def _encode_numeric(item: Any, walk: Callable[[Any], Any]) -> Any:
    if type(item) in (int, list, tuple, dict):
        return None
    if is_sympy(item):
        return ["sympy", encode_tree(item)]
    if isinstance(item, np.generic):
        return ["scalar", walk(np.asarray(item))]
    if isinstance(item, np.ndarray):
        return _encode_array(np.asarray(item), walk)
    if isinstance(item, pd.DataFrame):
        columns = (item.iloc[:, i].to_numpy() for i in range(item.shape[1]))
        return ["frame", walk(item.index), walk(item.columns), *map(walk, columns)]
    if isinstance(item, pd.Series):
        return ["series", walk(item.to_numpy()), walk(item.index), walk(item.name)]
    if isinstance(item, pd.Index):
        return ["index", walk(item.to_numpy()), walk(list(item.names))]
    if item is pd.NA or item is pd.NaT:
        return math.nan
    if scipy.sparse.issparse(item):
        coo = scipy.sparse.coo_matrix(item)
        return ["sparse", *map(walk, (coo.data, coo.row, coo.col, coo.shape, scipy.sparse.isspmatrix(item)))]
    if not isinstance(item, type) and not callable(item) and hasattr(type(item), "__array__"):
        return _encode_array(np.asarray(item), walk)
    return None


def _encode_array(array: np.ndarray[Any, Any], walk: Callable[[Any], Any]) -> Any:
    if max(array.nbytes, _extent(array.shape)) > MAX_ARRAY_BYTES:
        raise CannotCross(f"an array of shape {array.shape}")
    if _DTYPE.fullmatch(array.dtype.str) and array.dtype.itemsize:
        return ["array", list(array.shape), array.dtype.str, base64.b64encode(array.tobytes()).decode()]
    return ["objects", list(array.shape), *map(walk, array.astype(object).flat)]


def decode(data: Any, resolve: Callable[[Any], Any]) -> Any:
    """The value that `data` stands for; `resolve` turns a reference into its object. Raises only Malformed."""
    count = itertools.count()

    def walk(item: Any, depth: int) -> Any:
        if next(count) > MAX_VALUES or depth > MAX_DEPTH:
            raise Malformed("the value is too large")
        if item is None or type(item) in (bool, int, float, str):
            return item
        tag, *parts = expect(item, list)
        if tag == "handle":
            return resolve(*parts)
        if tag in _LEAVES:
            return _LEAVES[tag](*parts)
        if tag in _HEADED:
            return _HEADED[tag](expect(parts[0], list), [walk(part, depth + 1) for part in parts[1:]])
        return _BRANCHES[tag](*(walk(part, depth + 1) for part in parts))

    try:
        return walk(data, 0)
    except Malformed:
        raise
    except Exception as error:  # the libraries' constructors refuse bad parts with every kind of error
        raise Malformed(f"{type(error).__name__}: {str(error)[:200]}") from error


def _extent(shape: Any) -> int:
    """The size of an array, counting empty axes as one: a loop over 10⁹ empty rows is no cheaper."""
    return math.prod(max(expect(size, int), 1) for size in shape)


def _shape(shape: Any) -> Any:
    if _extent(shape) > MAX_ARRAY_BYTES or min(shape, default=0) < 0:
        raise Malformed("the array is too large")
    return shape


def _array(shape: Any, dtype: Any, text: Any) -> Any:
    if not _DTYPE.fullmatch(expect(dtype, str)):
        raise Malformed("the array's type is not allowed")
    return np.frombuffer(base64.b64decode(expect(text, str), validate=True), dtype).reshape(_shape(shape)).copy()


def _objects(shape: list[Any], values: list[Any]) -> Any:
    return np.fromiter(values, object, len(values)).reshape(_shape(shape))


def _namedtuple(names: list[Any], values: list[Any]) -> Any:
    if len(names) > 255 or {"count", "index"} & set(names):
        return tuple(values)
    return collections.namedtuple("Record", [expect(name, str) for name in names], rename=True)(*values)


def _pairs(*parts: Any) -> dict[Any, Any]:
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _index(values: Any, names: Any) -> Any:
    if len(expect(names, list)) > 1:
        return pd.MultiIndex.from_tuples(list(expect(values, np.ndarray)), names=names)
    return pd.Index(expect(values, np.ndarray), name=names[0], tupleize_cols=False)


def _frame(index: Any, columns: Any, *values: Any) -> Any:
    frame = pd.DataFrame({i: expect(column, np.ndarray) for i, column in enumerate(values)}, index=_labels(index))
    return frame.set_axis(_labels(columns), axis=1)


def _labels(index: Any) -> Any:
    if not isinstance(index, pd.Index):
        raise Malformed("expected an index")
    return index


def _sparse(values: Any, row: Any, column: Any, shape: Any, is_matrix: Any) -> Any:
    if max(expect(size, int) for size in expect(shape, tuple)) > 10**7:
        raise Malformed("the sparse matrix is too large")
    values, row, column = (expect(part, np.ndarray) for part in (values, row, column))
    return (scipy.sparse.csr_matrix if is_matrix else scipy.sparse.csr_array)((values, (row, column)), shape=shape)


def _decimal(text: Any) -> decimal.Decimal:
    value = decimal.Decimal(expect(text, str))
    if len(text) > 10_000 or abs(value.adjusted()) > 10**5:
        raise Malformed("the decimal is too large")
    return value


_LEAVES: dict[str, Callable[..., Any]] = {
    "int": read_integer,
    "complex": lambda real, imaginary: complex(expect(real, float), expect(imaginary, float)),
    "fraction": lambda numerator, denominator: Fraction(read_integer(numerator), read_integer(denominator)),
    "decimal": _decimal,
    "bytes": lambda text: base64.b64decode(expect(text, str), validate=True),
    "ellipsis": lambda: ...,
    "array": _array,
    "sympy": decode_tree,
    **{tag: kind.fromisoformat for tag, kind in _TIMES.items()},
}
_HEADED: dict[str, Callable[[list[Any], list[Any]], Any]] = {"objects": _objects, "namedtuple": _namedtuple}
_BRANCHES: dict[str, Callable[..., Any]] = {
    **{tag: lambda *values, kind=kind: kind(values) for tag, kind in _COLLECTIONS.items()},
    "dict": _pairs,
    "counter": lambda *parts: collections.Counter(_pairs(*parts)),
    "range": range,
    "slice": slice,
    "scalar": lambda array: expect(array, np.ndarray).reshape(())[()],
    "frame": _frame,
    "series": lambda values, index, name: pd.Series(expect(values, np.ndarray), _labels(index), name=name),
    "index": _index,
    "sparse": _sparse,
}
