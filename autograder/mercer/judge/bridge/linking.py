"""The judge's end of the links. An object of the test's is shared, or changed, only where the solution's was."""

import enum
import sys
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mercer.judge.bridge import lending
from mercer.judge.bridge.handles import is_handle
from mercer.judge.bridge.links import Link, Links, can_change, contents, fill, holds_objects, state_of
from mercer.judge.values.wire import expect

if TYPE_CHECKING:
    from mercer.judge.bridge.student import Student

_NEVER = (type, types.FunctionType, types.ModuleType, enum.Enum)
_RANDOM = ("random", "numpy.random._generator", "numpy.random.mtrand")


class JudgesLinks(Links):
    def __init__(self, student: "Student") -> None:
        super().__init__("j")
        self._student, self.are_new = student, True
        self._forgotten: dict[str, Link] = {}

    def give(self, value: Any, origin: str) -> None:
        if self._student.allows(f"sharing {origin}"):
            self.add(value, origin, _is_mutable)

    def key_of(self, item: Any) -> str | None:
        """For a request's arguments, which are loaded after the new objects."""
        if (key := self.keys.get(id(item))) and self.by_key[key].state is not None:
            self._rely_on(key)
        return key

    def sent_key_of(self, item: Any) -> str | None:
        key = self.keys.get(id(item))
        return self.key_of(item) if key and self.by_key[key].state is not None else None

    def outward(self) -> tuple[dict[str, Any], dict[str, Any], list[str]]:
        """The new objects, the changed ones' contents, and those that the test can no longer reach."""
        changes = {}
        for key, link in self.changed():
            if can_change(link.item):
                self._rely_on(key)
                changes[key] = contents(link.item)
                if holds_objects(link.item):
                    self.add(changes[key], link.origin or "what the test stores", _is_mutable)
        # The two references are the link's and the call's. Else a test of many calls would get slower with each.
        unused = [key for key, link in self.by_key.items() if sys.getrefcount(link.item) <= 2]
        return self.unsent(), changes, unused

    def renew(self) -> None:
        """Unlink what the test has changed in a way that cannot be carried, such as by a draw. It is copied again."""
        for key, link in list(self.by_key.items()):
            if not can_change(link.item) and link.state is not None and link.state != state_of(link.item):
                self.forget(key)

    def inward(self, data: Any) -> None:
        new, changes = self._student.decoded(data)
        self.receive(expect(new, dict))
        for key, parts in expect(changes, dict).items():
            link = self._link(key)
            if not link.origin or self._student.may(f"a change of {link.origin}"):
                self._rely_on(key)
                if _is_mutable(link.item) and can_change(link.item):
                    fill(link.item, expect(parts, tuple))
        self.settle(*changes)

    def met(self) -> dict[Any, Any]:
        """For the codec, which looks up an object that has crossed before."""
        return _Lookup(self._rely_on)

    def forget(self, key: str) -> None:
        self._forgotten[key] = self.by_key[key]
        super().forget(key)

    def _link(self, key: str) -> Link:
        """The replies may be to another judge's requests, repeated. That one may have collected its garbage later."""
        if key not in self.by_key:
            self.put(key, self._forgotten.pop(key))
        return self.by_key[key]

    def _rely_on(self, key: str) -> Any:
        self._student.may(f"sharing {self._link(key).origin}")
        return self.by_key[key].item


class _Lookup(dict[Any, Any]):
    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __missing__(self, key: str) -> Any:
        return self._find(key)


def _is_mutable(item: Any) -> bool:
    if issubclass(type(item), _NEVER) or (is_handle(item) and not issubclass(type(item), list | dict | set)):
        return False
    return (can_change(item) or type(item).__module__ in _RANDOM) and not lending.methods_to_lend(item, True)
