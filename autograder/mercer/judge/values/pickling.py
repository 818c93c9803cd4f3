"""The judge's values on their way out. Pickle is safe in this direction: only the student's process loads it."""

import base64
import contextlib
import functools
import hashlib
import io
import pickle
import sqlite3
import sys
import types
from collections.abc import Callable, Collection
from typing import Any

import cloudpickle

from mercer.judge.values.wire import NAMED_FLOATS, CannotCross

_POOLS = {"ThreadPool": "_processes", "ThreadPoolExecutor": "_max_workers"}
_FLOAT_NAMES = {id(value): name for name, value in NAMED_FLOATS.items()}


def dumps(
    value: Any, reference: Callable[[Any], Any], known: Collection[type], key_of: Callable[[Any], Any] | None = None
) -> str:
    """`reference` stands in for what must not be copied, and `key_of` for a linked object that the student has.

    They also have classes by the names of the `known` ones.
    """

    class Outward(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: Any) -> Any:
            if (found := reference(item)) is not None:
                return resolve, (found,)
            if issubclass(type(item), type) and item in known and item.__module__ == "__main__":
                return _in_notebook, (item.__name__,)
            return _made_anew(item) or super().reducer_override(item)

        def persistent_id(self, item: Any) -> Any:
            if type(item) is float:
                return _FLOAT_NAMES.get(id(item))
            return key_of(item) if key_of else None

    try:
        Outward(stream := io.BytesIO()).dump(value)
    except Exception as error:
        raise CannotCross(f"a value that cannot be copied ({str(error)[:100]})") from error
    return base64.b64encode(stream.getvalue()).decode()


def loads(text: str, resolver: Callable[[Any], Any]) -> Any:
    class Inward(pickle.Unpickler):
        def persistent_load(self, key: str) -> Any:
            return NAMED_FLOATS[key] if key in NAMED_FLOATS else resolver(["linked", key])

        def find_class(self, module: str, name: str) -> Any:
            return resolver if (module, name) == (__name__, "resolve") else super().find_class(module, name)

    return Inward(io.BytesIO(base64.b64decode(text))).load()


def resolve(reference: Any) -> Any:
    """Named in a pickle where a reference stands. `loads` puts the receiver's own function in its place."""
    raise pickle.UnpicklingError("a reference was loaded without a resolver")


def _in_notebook(name: str) -> Any:
    return getattr(sys.modules["__main__"], name)


def _made_anew(item: Any) -> Any:
    """How to make the like of something that pickle refuses."""
    if (kind := type(item)) is sqlite3.Connection:
        return _connect, (database_of(item), item.row_factory)
    if kind is sqlite3.Cursor:
        return sqlite3.Cursor, (item.connection,)
    return (kind, (getattr(item, _POOLS[kind.__name__]),)) if kind.__name__ in _POOLS else None


def database_of(connection: sqlite3.Connection) -> bytes:
    try:
        return connection.serialize()
    except sqlite3.OperationalError:  # it has no page yet
        return b""


def load_database(connection: sqlite3.Connection, database: bytes) -> None:
    """By way of another connection, since one that is deserialized would not serialize what is uncommitted."""
    with contextlib.closing(sqlite3.connect(":memory:")) as source:
        source.deserialize(database[:18] + b"\1\1" + database[20:])  # in memory there is no write-ahead log
        connection.commit()
        source.backup(connection)


def _connect(database: bytes, row_factory: Any) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.row_factory = row_factory
    if database:
        load_database(connection, database)
    return connection


class _Signing(pickle.Pickler):
    """Writes what a value is, and not where it was made, so that two processes can tell whether theirs are alike."""

    def reducer_override(self, item: Any) -> Any:
        kind = type(item)
        if isinstance(item, types.ModuleType):
            return str, (item.__name__,)
        if kind is sqlite3.Connection:
            return bytes, (database_of(item),)
        if kind is types.CodeType:
            return tuple, ([item.co_code, item.co_names, item.co_consts],)
        if kind is types.FunctionType and item.__module__ == "__main__":
            return tuple, ([item.__code__, item.__defaults__, item.__kwdefaults__],)
        if isinstance(item, type) and item.__module__ == "__main__":
            members = {name: part for name, part in vars(item).items() if isinstance(part, types.FunctionType)}
            return tuple, ([item.__name__, members],)
        if kind.__name__ == "DataFrame":  # its blocks are regrouped as it is used
            return tuple, ([item.index.array, list(item.columns), [column.array for _, column in item.items()]],)
        cached = {name for name in getattr(item, "__dict__", ()) if _is_cached(kind, name)}
        if cached and not isinstance(item, type):
            return tuple, ([kind, {name: part for name, part in vars(item).items() if name not in cached}],)
        return NotImplemented


def _is_cached(kind: type, name: str) -> bool:
    return isinstance(getattr(kind, name, None), functools.cached_property)


def signature(value: Any) -> str:
    """Equal for values that were made in the same way and have not been changed since."""
    for forgetful in (True, False):  # without a memo, equal strings need not be the same ones; with one, cycles end
        hashed = hashlib.sha256()
        pickler = _Signing(types.SimpleNamespace(write=hashed.update))
        pickler.fast = forgetful
        try:
            pickler.dump(value)
            return hashed.hexdigest()[:24]
        except (RecursionError, ValueError):
            continue
        except Exception:
            break
    return type(value).__name__
