"""What a test passes that must stay in the judge: a mock, an iterator, an open file, a function that counts its calls.

The student's code gets a proxy that calls back. It reaches only the methods that are listed here, never an attribute
such as a generator's frame, from which there is a way to everything.
"""

import dis
import io
import queue
import sys
import tempfile
import types
from collections.abc import Callable, Iterator
from typing import Any

_STORES = {"STORE_GLOBAL", "STORE_ATTR", "STORE_SUBSCR"}
_ACTS = {"append", "add", "extend", "update", "pop", "next", "print", "write"}
_STEPPING = ("__iter__", "__next__")
_WITH = ("__enter__", "__exit__")
_OF_MOCKS = ("__call__", *_STEPPING, *_WITH, "__getitem__", "__setitem__", "__len__", "__bool__", "__contains__")
_FILES = (io.IOBase, tempfile._TemporaryFileWrapper)
_METHODS: dict[Any, tuple[str, ...]] = {
    _FILES: (
        *_STEPPING, *_WITH, "read", "readline", "readlines", "write", "writelines", "seek", "tell", "truncate", "flush",
        "close", "readable", "writable", "seekable", "isatty",
    ),
    Iterator: (*_STEPPING, "send", "close"),
    queue.Queue: ("put", "put_nowait", "get", "get_nowait", "empty", "full", "qsize", "task_done"),
}  # fmt: skip
_OF_FILES = ("name", "mode", "closed", "encoding")


def methods_to_lend(item: Any, is_linked: bool) -> tuple[str, ...]:
    """Empty, if a copy will do. Each step of an iterator is a request, so it is lent only where a copy did not do."""
    kind = type(item)
    if _is_mock(item):
        return tuple(name for name in _OF_MOCKS if any(name in vars(each) for each in kind.__mro__))
    if kind is types.FunctionType:
        return ("__call__",) if _keeps_state(item) else ()
    if not is_linked or kind in (io.StringIO, io.BytesIO) or kind.__module__ == "sqlite3":
        return ()
    names = next((names for base, names in _METHODS.items() if issubclass(kind, base)), ())
    return tuple(name for name in names if hasattr(item, name))


def use(item: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """In the judge: call a method of a lent object, or read an attribute."""
    if name in methods_to_lend(item, is_linked=True):
        return getattr(item, name)(*args, **kwargs)
    is_child = _is_mock(item) and not name.startswith("_") and not hasattr(type(item), name)
    if is_child or (isinstance(item, _FILES) and name in _OF_FILES):
        return getattr(item, name)
    raise AttributeError(name)


def written_file(item: Any) -> str | None:
    """The path of the file that the student's code can write through this object."""
    name = getattr(item, "name", None) if isinstance(item, _FILES) and not item.closed and item.writable() else None
    return name if isinstance(name, str) else None


def proxy(methods: tuple[str, ...], is_function: bool, call_back: Callable[..., Any]) -> Any:
    """In the student's process. `call_back` takes what `use` does, but for the object."""

    def function(*args: Any, **kwargs: Any) -> Any:
        return call_back("__call__", args, kwargs)

    def method(name: str) -> Callable[..., Any]:
        if name == "__exit__":  # an error cannot be sent
            return lambda self, *_: call_back(name, (None,) * 3, {})
        return lambda self, /, *args, **kwargs: call_back(name, args, kwargs)

    def attribute(self: Any, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return call_back(name, (), {})

    if is_function:
        return function
    return type("Lent", (), {name: method(name) for name in methods} | {"__getattr__": attribute})()


def _is_mock(item: Any) -> bool:
    return "unittest.mock" in sys.modules and issubclass(type(item), sys.modules["unittest.mock"].NonCallableMock)


def _keeps_state(function: types.FunctionType) -> bool:
    """Whether a call of a copy would be missed, since it counts or records its calls."""
    is_method = function.__qualname__.rpartition(".")[0].rpartition(".")[2] not in ("", "<locals>")
    if function.__module__ != "__main__" or is_method:
        return False
    code = function.__code__
    return bool(_ACTS & set(code.co_names)) or any(
        each.opname in _STORES or (each.opname == "STORE_DEREF" and each.argval in code.co_freevars)
        for each in dis.get_instructions(code)
    )
