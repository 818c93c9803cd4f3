"""Mutable objects of which both processes have a copy, kept alike from one request to the next.

That is dearer than sending copies, so it is done only for a cell that the solution cannot pass without it: one that
looks at a changed argument, say, or at which object is which.
"""

import io
import operator
import os
import sqlite3
import sys
import types
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mercer.judge.bridge.handles import is_handle
from mercer.judge.values.pickling import database_of, load_database, signature
from mercer.process import workspace

_CONTAINERS = (list, dict, set, deque)
_FILES = (io.StringIO, io.BytesIO)


@dataclass
class Link:
    item: Any
    origin: str  # where the test gave it to the student's code, or "" if it is that code's own
    state: Any = None  # at the last message. None until the other process has it


class Links:
    def __init__(self, prefix: str) -> None:
        self.by_key: dict[str, Link] = {}
        self.keys: dict[int, str] = {}
        self._prefix, self._count = prefix, 0

    def add(self, value: Any, origin: str, takes: Callable[[Any], bool]) -> None:
        """Link what a value holds, as far as it is of the kinds that this process `takes`."""
        pending = [value]
        while pending:
            if type(item := pending.pop()) is tuple:
                pending += item
            elif type(item) not in (int, float, str) and id(item) not in self.keys and takes(item):
                self._count += 1
                self.put(f"{self._prefix}{self._count}", Link(item, origin))
                # A set's order differs from one process to the next, and the keys must not.
                pending += contents(item) if holds_objects(item) and not isinstance(item, set) else ()

    def put(self, key: str, link: Link) -> None:
        if key not in self.by_key and id(link.item) not in self.keys:
            self.by_key[key], self.keys[id(link.item)] = link, key

    def receive(self, new: dict[str, Any]) -> None:
        for key, item in new.items():
            self.put(key, Link(item, ""))

    def forget(self, key: str) -> None:
        if link := self.by_key.pop(key, None):
            del self.keys[id(link.item)]

    def changed(self) -> Iterator[tuple[str, Link]]:
        for key, link in list(self.by_key.items()):
            if link.state is not None and not _is_same(link.state, state_of(link.item)):
                yield key, link

    def unsent(self) -> dict[str, Any]:
        return {key: link.item for key, link in self.by_key.items() if link.state is None}

    def settle(self, *changed: str) -> None:
        """The other process now has the new objects, and these changed ones, as they are here."""
        for key in self.by_key.keys() & {*self.unsent(), *changed}:
            self.by_key[key].state = state_of(self.by_key[key].item)


def is_data(item: Any) -> bool:
    """Whether it is a collection, an array or a table that can be changed in place."""
    return issubclass(type(item), _CONTAINERS) or _is_array(item)


def can_change(item: Any) -> bool:
    """Whether `contents` and `fill` can carry a change of it."""
    return is_data(item) or holds_objects(item) or type(item) in (*_FILES, sqlite3.Connection)


def contents(item: Any) -> tuple[Any, ...]:
    kind = type(item)
    if issubclass(kind, dict):
        return (*item.keys(), *item.values())
    if issubclass(kind, _CONTAINERS):
        return tuple(item)
    if _is_array(item):
        return (item.copy(),)
    if kind in _FILES:
        return () if item.closed else (item.getvalue(), item.tell())
    if kind is sqlite3.Connection:
        return (database_of(item),)
    return (item.connection,) if kind is sqlite3.Cursor else contents(vars(item))


def fill(item: Any, parts: tuple[Any, ...]) -> None:
    """Give an object the `contents` of its copy."""
    kind, half = type(item), len(parts) // 2
    if issubclass(kind, _CONTAINERS):
        refill(item, dict(zip(parts[:half], parts[half:], strict=True)) if issubclass(kind, dict) else parts)
    elif issubclass(kind, np.ndarray):
        item[...] = parts[0]
    elif _is_array(item):
        if type(parts[0]) is not kind:
            raise TypeError("a table has changed its kind")
        refill(vars(item), vars(parts[0]))
    elif kind in _FILES:
        item.__init__(*parts[:1])
        item.seek(parts[1]) if parts else item.close()
    elif kind is sqlite3.Connection:
        load_database(item, parts[0])
    elif kind is not sqlite3.Cursor:
        # No attribute may take the place of a method, or of a function that the test has put there.
        own = {name: part for name, part in vars(item).items() if callable(part) and not is_handle(part)}
        pairs = zip(parts[:half], parts[half:], strict=True)
        refill(vars(item), {name: part for name, part in pairs if not callable(getattr(kind, name, None))} | own)


def refill(old: Any, new: Any) -> None:
    old.clear()
    (old.update if hasattr(type(old), "update") else old.extend)(new)


def _is_array(item: Any) -> bool:
    tables = (sys.modules["pandas"].DataFrame, sys.modules["pandas"].Series) if "pandas" in sys.modules else ()
    return issubclass(type(item), (np.ndarray, *tables))


def holds_objects(item: Any) -> bool:
    """Whether it is a collection, or an instance that is no more than its attributes."""
    kind: Any = type(item)
    if issubclass(kind, _CONTAINERS) or kind in (types.SimpleNamespace, sqlite3.Cursor):
        return True
    if kind.__new__ is not object.__new__ or hasattr(kind, "__slots__"):
        return False
    is_courses = kind.__module__ == "__main__" or is_helper(sys.modules.get(kind.__module__))
    return is_courses or kind.__module__.startswith("sklearn.")


def is_helper(module: Any) -> bool:
    """Whether it is a module among the assignment's files."""
    file = vars(module).get("__file__") if type(module) is types.ModuleType else None
    return bool(file) and str(file).startswith(workspace.folder() + os.sep)


def state_of(item: Any) -> Any:
    if holds_objects(item):
        return contents(item)
    return "" if is_handle(item) else signature(item)


def _is_same(before: Any, now: Any) -> bool:
    return bool(before == now) if type(now) is str else len(before) == len(now) and all(map(operator.is_, before, now))
