"""Values as JSON data, never by pickle or eval. What has no form as data stays behind as a handle.

None, booleans, floats, small integers and text stand for themselves; all else is a list that starts with a tag.
A subclass crosses as its base, so no method of a student's comes along.
"""

import base64
import collections
import datetime
import decimal
import enum
import functools
import importlib
import io
import itertools
import math
import pathlib
import re
import sys
import types
from collections.abc import Callable, Collection, Iterator, Mapping, MappingView
from fractions import Fraction
from typing import Any

import numpy as np

from mercer.judge.values.wire import NAMED_FLOATS, CannotCross, Malformed, expect, read_integer, write_integer

MAX_VALUES = 2_000_000
MAX_DEPTH = 150
MAX_ARRAY_BYTES = 128 * 2**20
_MAX_ITERATED = 100_000
_DTYPE = re.compile(r"[<>|][biufcUSMm]\d{1,7}(\[\w{1,4}\])?")
_COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_TIMES: dict[str, Any] = {"datetime": datetime.datetime, "date": datetime.date, "time": datetime.time}


Walk = Callable[[Any], Any]
Met = dict[int, Any]  # mutable objects, each with its number
_CONSTANTS: dict[str, Any] = {
    repr(each): each
    for each in (
        ..., NotImplemented, type(None), bool, int, float, complex, str, bytes, list, tuple, set, frozenset, dict,
        range, np.ndarray, *np.sctypeDict.values(),
    )
} | NAMED_FLOATS  # fmt: skip
_CONSTANT_NAMES = {id(value): name for name, value in _CONSTANTS.items()}
_VIEWS = {type(view): name for name in ("keys", "values", "items") for view in [getattr({}, name)()]}
_BASES = (dict, list, tuple, set)
_EXACT = (type(None), bool, int, float, complex, str, bytes, Fraction, decimal.Decimal, range)


def encode(value: Any, keep: Walk, classes: Collection[str] | None = None, met: Met | None = None) -> Any:
    """The value as JSON data. `keep` gives the reference of an object that stays behind, or raises CannotCross.

    `classes` names those of the master's, whose instances cross too. Without it the value is for Mercer's checks, which
    want whatever can be read as a list, a dict or an array to be one. Otherwise an object that it has `met` arrives as
    the same one each time.
    """
    count, met = itertools.count(), {} if met is None else met

    def note(item: Any) -> int:
        return int(met.setdefault(id(item), (len(met), item))[0])

    def walk(item: Any, depth: int) -> Any:
        if next(count) > MAX_VALUES or depth > MAX_DEPTH:
            raise CannotCross(f"a value of over {MAX_VALUES} parts or {MAX_DEPTH} levels")
        kind: Any = type(item)
        if item is None or kind in (bool, float, str):
            return ["constant", _CONSTANT_NAMES[id(item)]] if kind is float and id(item) in _CONSTANT_NAMES else item
        inner = functools.partial(walk, depth=depth + 1)
        if classes is not None and id(item) in met:
            return ["again", met[id(item)][0]]
        if classes and (name := f"{kind.__module__}:{kind.__qualname__}") in classes:
            if isinstance(item, enum.Enum):
                return ["member", name, item.name]
            if kind.__new__ is object.__new__ and not hasattr(kind, "__slots__"):
                return ["instance", note(item), name, inner(dict(vars(item)))]
        for encoder in (_encode_numeric, _encode_scalar, _encode_collection):
            if (data := encoder(item, inner, classes is None)) is not None:
                is_subclass = isinstance(item, _BASES) and kind not in (*_BASES, collections.Counter)
                data = ["with handle", keep(item), data] if is_subclass and classes is not None else data
                if classes is None or kind.__hash__ is not None:
                    return data
                return ["mutable", note(item), data]
        return ["handle", keep(item)]

    return walk(value, 0)


def is_exact(value: Any) -> bool:
    """Whether a value that crosses as data arrives as just what it was."""
    if (kind := type(value)) in (list, tuple, set, frozenset, dict):
        return all(map(is_exact, value)) and (kind is not dict or all(map(is_exact, value.values())))
    if (kind in (float, complex, decimal.Decimal) or isinstance(value, np.generic)) and _is_nan(value):
        return id(value) in _CONSTANT_NAMES  # any other has lost the identity by which a collection compares it
    if kind is np.ndarray or isinstance(value, np.generic):
        return bool(_DTYPE.fullmatch(value.dtype.str))
    return kind in _EXACT or (kind.__module__ or "").startswith(("sympy.core", "sympy.functions"))


def _is_nan(value: Any) -> bool:
    return value.is_nan() if isinstance(value, decimal.Decimal) else bool(value != value)


def _is_from(item: Any, library: str, *names: str) -> bool:
    return library in sys.modules and isinstance(item, tuple(getattr(sys.modules[library], name) for name in names))


def _codec_of(library: str) -> Any:
    return importlib.import_module(f"{__package__}.{library}_codec")


def _encode_collection(item: Any, walk: Walk, plain: bool) -> Any:
    if plain and isinstance(item, tuple) and hasattr(item, "_fields"):
        return ["namedtuple", list(item._fields), *map(walk, item)]
    if isinstance(item, Mapping if plain else dict):
        tag = "counter" if type(item) is collections.Counter else "dict"
        return [tag, *(walk(part) for pair in item.items() for part in pair)]
    for tag, kind in _COLLECTIONS.items():
        if isinstance(item, kind):
            return [tag, *map(walk, item)]
    if plain and isinstance(item, MappingView | collections.deque | Iterator) and not isinstance(item, io.IOBase):
        values = list(itertools.islice(item, _MAX_ITERATED + 1))  # type: ignore[arg-type]
        if len(values) > _MAX_ITERATED:
            raise CannotCross(f"an iterator of over {_MAX_ITERATED} values")
        return ["list", *map(walk, values)]
    if type(item) is collections.deque:
        return ["deque", item.maxlen, *map(walk, item)]
    return next(([tag, *map(walk, item)] for kind, tag in _VIEWS.items() if isinstance(item, kind)), None)


def _encode_numeric(item: Any, walk: Walk, plain: bool) -> Any:
    if type(item) in (int, list, tuple, dict):
        return None
    if _is_from(item, "sympy", "Basic", "MatrixBase", "NDimArray"):
        return ["sympy", _codec_of("sympy").encode_tree(item)]
    if isinstance(item, np.generic):
        return ["scalar", walk(np.asarray(item))]
    if isinstance(item, np.dtype) and (item.str == "|O" or _DTYPE.fullmatch(item.str)):
        return ["dtype", item.str]
    if not plain and isinstance(item, np.matrix):
        return ["matrix", walk(np.asarray(item))]
    if not plain and _is_from(item, "numpy.ma", "MaskedArray"):
        return ["masked", walk(np.asarray(item)), walk(np.ma.getmaskarray(item))]
    if isinstance(item, np.ndarray):
        return _encode_array(np.asarray(item), walk) if plain or not item.dtype.names else None
    if "pandas" in sys.modules and (parts := _codec_of("pandas").parts_of(item)):
        return ["pandas", *map(walk, parts)]
    if _is_from(item, "scipy.sparse", "spmatrix", "sparray"):
        is_matrix, coo = _is_from(item, "scipy.sparse", "spmatrix"), item.tocoo()
        return ["sparse", *map(walk, (coo.data, coo.row, coo.col, coo.shape, is_matrix, item.format))]
    if plain and not isinstance(item, type) and not callable(item) and hasattr(type(item), "__array__"):
        return _encode_array(np.asarray(item), walk)
    return None


def _encode_scalar(item: Any, walk: Walk, plain: bool) -> Any:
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
    if _is_from(item, "mpmath", "mpf", "mpc"):
        return walk(float(item) if _is_from(item, "mpmath", "mpf") else complex(item))
    if isinstance(item, datetime.timedelta):
        return ["timedelta", item.days, item.seconds, item.microseconds]
    if isinstance(item, pathlib.Path):
        return ["path", str(item)]
    if isinstance(item, range | slice):
        return [type(item).__name__, walk(item.start), walk(item.stop), walk(item.step)]
    if name := _CONSTANT_NAMES.get(id(item)):
        return ["constant", name]
    return next(([tag, item.isoformat()] for tag, kind in _TIMES.items() if isinstance(item, kind)), None)


def _encode_array(array: np.ndarray[Any, Any], walk: Walk) -> Any:
    if max(array.nbytes, _extent(array.shape)) > MAX_ARRAY_BYTES:
        raise CannotCross(f"an array of shape {array.shape}")
    if _DTYPE.fullmatch(array.dtype.str) and array.dtype.itemsize:
        return ["array", list(array.shape), array.dtype.str, base64.b64encode(array.tobytes()).decode()]
    return ["objects", list(array.shape), *map(walk, array.astype(object).flat)]


def decode(
    data: Any,
    resolve: Callable[..., Any],
    classes: Mapping[str, type] = types.MappingProxyType({}),
    met: Met | None = None,
    permit: Callable[[str], None] = lambda kind: None,
) -> Any:
    """The value that `data` stands for; `resolve` turns a reference into its object. Raises only Malformed."""
    count, met = itertools.count(), {} if met is None else met

    def walk(item: Any, depth: int) -> Any:
        if next(count) > MAX_VALUES or depth > MAX_DEPTH:
            raise Malformed("the value is too large")
        if item is None or type(item) in (bool, int, float, str):
            return item
        match expect(item, list):
            case ["handle", reference]:
                return resolve(reference)
            case ["with handle", reference, [("dict" | "list" | "tuple" | "set"), *_] as value]:
                return resolve(reference, walk(value, depth + 1))
            case ["masked", *_]:
                permit("a masked array")  # which equals anything where it is masked
            case ["member", name, member]:
                return classes[name].__members__[member]  # type: ignore[attr-defined]
            case ["again", number]:
                return met[number]
            case ["mutable", number, [str(tag), *_] as value] if tag != "mutable":
                met[number] = walk(value, depth)
                return met[number]
            case ["instance", number, name, state]:
                permit(f"an instance of {name}")
                made: object = object.__new__(kind := classes[name])
                met[number] = made
                # An attribute must not take the place of one of the master's methods.
                given = expect(walk(state, depth + 1), dict).items()
                vars(made).update({key: part for key, part in given if not callable(getattr(kind, key, None))})
                return made
        tag, *parts = item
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


def _sparse(values: Any, row: Any, column: Any, shape: Any, is_matrix: Any, layout: Any) -> Any:
    import scipy.sparse

    if max(expect(size, int) for size in expect(shape, tuple)) > 10**7:
        raise Malformed("the sparse matrix is too large")
    values, row, column = (expect(part, np.ndarray) for part in (values, row, column))
    made = (scipy.sparse.csr_matrix if is_matrix else scipy.sparse.csr_array)((values, (row, column)), shape=shape)
    return made.asformat(layout) if layout in ("csc", "coo", "lil", "dok") else made


def _dtype(text: str) -> Any:
    if text != "|O" and not _DTYPE.fullmatch(text):
        raise Malformed("the type is not allowed")
    return np.dtype(text)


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
    "constant": _CONSTANTS.__getitem__,
    "timedelta": lambda *parts: datetime.timedelta(*(expect(part, int) for part in parts)),
    "path": lambda text: pathlib.Path(expect(text, str)),
    "dtype": _dtype,
    "array": _array,
    "sympy": lambda tree: _codec_of("sympy").decode_tree(tree),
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
    "keys": lambda *keys: dict.fromkeys(keys).keys(),
    "values": lambda *values: dict(enumerate(values)).values(),
    "items": lambda *items: dict(items).items(),
    "deque": lambda limit, *values: collections.deque(values, limit),
    "matrix": lambda array: np.matrix(expect(array, np.ndarray)),
    "masked": lambda array, mask: np.ma.masked_array(expect(array, np.ndarray), expect(mask, np.ndarray)),
    "pandas": lambda kind, *parts: _codec_of("pandas").BUILDERS[kind](*parts),
    "sparse": _sparse,
}
