"""The judge's view of the student's process. Every reply is decoded as untrusted data."""

import contextlib
import functools
import os
import sqlite3
import sys
import types
from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn

from mercer.course.plan import LINKED
from mercer.judge.bridge import lending
from mercer.judge.bridge.handles import BASIC, RemoteModule, RemoteObject, class_named, is_handle, make_handle
from mercer.judge.bridge.linking import JudgesLinks
from mercer.judge.bridge.links import refill
from mercer.judge.bridge.surroundings import Surroundings, supplied
from mercer.judge.client import CELLS
from mercer.judge.values import pickling
from mercer.judge.values.codec import Met, decode
from mercer.judge.values.wire import CannotCross, Malformed, expect
from mercer.process import workspace
from mercer_checks.calls import Outcome

Ask = Callable[[dict[str, Any]], Any]
CELL = "<cell>"  # the name of the file that the judge's cells run as


class StudentError(Exception):
    """The student's code raised. Each is also of the class that was raised, so tests can expect it."""

    description = ""

    def __str__(self) -> str:
        return self.description.partition(": ")[2]


class Unreachable(BaseException):
    """The bridge cannot do what the test needs. Not an Exception: no test may mistake it for an answer."""


class Student:
    def __init__(self, ask: Ask) -> None:
        self._ask = ask
        self._handles: dict[str, Any] = {}
        self.begin()

    def begin(
        self, surroundings: Surroundings | None = None, allowed: Collection[str] | None = (), is_linked: bool = False
    ) -> None:
        """Start a cell. With no `surroundings` only Mercer's checks will look. `allowed` is None for the solution."""
        self.plain, self._surroundings, self._allowed = surroundings is None, surroundings, allowed
        self._lent: list[Any] = []
        self._links = JudgesLinks(self) if is_linked else None
        self._collections: dict[int, Any] = {}  # of the student's own classes, whose methods a test has reached for
        self._handles = {key: each for key, each in self._handles.items() if not is_handle(each)}
        self.used: set[str] = {LINKED} if is_linked else set()
        self.fault = ""  # why the bridge gave up, kept here since a bare `except:` would swallow it
        self.missed_change = self.was_asked = False

    def may(self, act: str) -> bool:
        """Whether the solution needed this too."""
        self.used.add(act)
        return self.allows(act)

    def allows(self, act: str) -> bool:
        return self._allowed is None or act in self._allowed

    def require(self, act: str) -> None:
        if not self.may(act):
            self.give_up(f"The answer is of a kind for which the test would have to trust {act}.")

    def give_up(self, reason: str) -> NoReturn:
        self.fault = self.fault or reason
        raise Unreachable(reason)

    def fetch(self, names: Sequence[str], reply: Any = None) -> dict[str, Any]:
        """The values of those names that the student has defined. `reply` is one that was asked for beforehand."""
        if not names:
            return {}
        reply = None if self._links else reply
        outcomes = self._outcomes(reply or self._request({"op": "fetch", "names": list(names)}), len(names))
        pairs, met = zip(names, outcomes, strict=False), Met()
        return {name: self._value(outcome, f"`{name}`", met) for name, outcome in pairs if "missing" not in outcome}

    def cells(self) -> list[tuple[int, str]]:
        """Their code so far. The grader answers this itself."""
        return [(number, source) for number, source in self._ask(CELLS)]

    def bring_files(self) -> None:
        assert self._surroundings
        reply = self._request({"op": "files", "known": self._surroundings.known_files()})
        self._guarded(self._surroundings.take_files, reply.get("files", {}), self)

    def leave(self, names: frozenset[str]) -> None:
        """Give the student's process what the test's visible part would have left there."""
        assert self._surroundings
        for name in sorted(names):
            with contextlib.suppress(Unreachable):
                fault, sent = self.fault, self._surroundings.outward((), frozenset([name]))
                self._request({"op": "type", "calls": [self._dumps(((None,), {}, sent))]})
            self.fault = fault

    def module(self, name: str) -> Any:
        self.require(f"the module {name}")
        return self.beside("importlib", "import_module", (name,))

    def beside(self, module: str, name: str, args: tuple[Any, ...], kwargs: dict[str, Any] | None = None) -> Any:
        return self.apply("beside", *args, kwargs=kwargs, module=module, name=name)

    def apply(self, op: str, /, *args: Any, kwargs: dict[str, Any] | None = None, **fields: str) -> Any:
        request: dict[str, Any] = {"op": op, **fields}
        is_call, given = op in ("__call__", "await"), (*args[1:], *(kwargs or {}).values())
        # The body of a generator runs when it is stepped.
        is_surrounded = is_call or (self._links and op == "__next__")
        sent = self._surroundings.outward(given) if self._surroundings and is_surrounded else None
        if self._links:
            self._links.renew()
            for place, each in enumerate(given, 1):
                self._links.give(each, f"argument {place} at line {_line_of_test()}")
            for module, name, each in sorted(sent["patched"], key=lambda patch: patch[:2]) if sent else ():
                self._links.give(each, f"{module}.{name}")
        request["calls"] = [self._dumps((args, kwargs or {}, sent))]
        reply = self._request(request | {"watch": is_call and not self._links})
        outcome = self._outcomes(reply, 1)[0]
        if self._surroundings:
            self._guarded(self._surroundings.inward, reply, self)
        if op == "getattr" and not self._links and issubclass(type(args[0]), list | dict | set):
            self._collections[id(args[0])] = args[0]
        for each in self._collections.values() if is_call else ():
            self._guarded(refill, each, self.apply("itself", each))
        # Their change of a copy is not taken over, or zeroing an input would zero what is expected of it.
        self.missed_change |= bool(reply.get("changed"))
        is_current = is_call and not self._links and not reply.get("changed")
        if is_current and type(index := reply.get("same")) is int and 0 <= index < len(given):
            return given[index]
        stops = op == "__next__" or (
            "builtins:StopIteration" in str(outcome.get("classes")) and self.may("StopIteration")
        )
        return self._value(outcome, "A result", may_stop=stops)

    def call_each(self, function: RemoteObject, arguments: Sequence[tuple[Any, ...]]) -> list[Outcome]:
        calls = [self._dumps(((function, *args), {}, None)) for args in arguments]
        outcomes = []
        for outcome in self._outcomes(self._request({"op": "__call__", "calls": calls}), len(calls)) if calls else []:
            try:
                outcomes.append(Outcome(self._value(outcome, "A result")))
            except StudentError as error:
                outcomes.append(Outcome(error=error.description))
        return outcomes

    def decoded(self, data: Any, met: Met | None = None) -> Any:
        met = self._links.met() if self._links else met
        return decode(data, self._handle, self._surroundings.classes() if self._surroundings else {}, met, self.require)

    def _request(self, request: dict[str, Any]) -> dict[str, Any]:
        self.was_asked = True
        reply = self._exchange(request)
        while "callback" in reply:
            call = self._guarded(self._callback_in, reply)
            try:
                ending = {"value": self._dumps(call())}
            except Exception as error:
                ending = {"error": self._dumps(error)}
            reply = self._exchange({"op": "resume"} | ending)
        return reply

    def _exchange(self, request: dict[str, Any]) -> dict[str, Any]:
        if links := self._links if request["op"] != "files" else None:  # which the bridge does not answer
            _, changes, unused = outward = links.outward()
            request = request | {"links": self._dumps(outward, links.sent_key_of), "links_are_new": links.are_new}
            links.are_new = False
            links.settle(*changes)
        classes = list(self._surroundings.classes()) if self._surroundings else None
        reply = self._ask(request | {"classes": classes, "calls_back": bool(self._lent)})
        reply = reply if type(reply) is dict else {}
        if links and "links" in reply:
            for key in unused:
                links.forget(key)
            self._guarded(links.inward, reply["links"])
        return reply

    def _callback_in(self, reply: dict[str, Any]) -> Callable[[], Any]:
        args, kwargs = self.decoded(reply["arguments"])
        item, name = self._lent[reply["callback"]], expect(reply["name"], str)
        return functools.partial(lending.use, item, name, expect(args, tuple), dict(kwargs))

    def _guarded(self, read: Callable[..., Any], *args: Any) -> Any:
        try:
            return read(*args)
        except (Malformed, TypeError, ValueError, LookupError, AttributeError, OSError, sqlite3.Error) as error:
            self.give_up(f"The student's process gave a malformed reply ({str(error)[:200]}).")

    def _outcomes(self, reply: Any, wanted: int) -> list[dict[str, Any]]:
        def read() -> list[dict[str, Any]]:
            outcomes = [expect(each, dict) for each in expect(expect(reply, dict).get("outcomes"), list)]
            # A short list must end in a failure, or leaving cases out would be a way to pass them.
            cut_short = 0 < len(outcomes) < wanted and ("error" in outcomes[-1] or "cannot" in outcomes[-1])
            if len(outcomes) != wanted and not cut_short:
                raise Malformed("the number of results is wrong")
            return outcomes

        return self._guarded(read)  # type: ignore[no-any-return]

    def _value(self, outcome: dict[str, Any], what: str, met: Met | None = None, *, may_stop: bool = False) -> Any:
        if "cannot" in outcome:
            self.give_up(f"{what} holds {str(outcome['cannot'])[:200]}, which cannot be sent to the judge.")
        if "error" in outcome:
            raise self._guarded(self._error, outcome, may_stop)
        try:
            return self.decoded(outcome.get("value", []), met)
        except Malformed as error:
            self.give_up(f"{what} could not be read by the judge ({error}).")

    def _error(self, outcome: dict[str, Any], may_stop: bool) -> BaseException:
        kind = self._error_class(outcome["classes"], may_stop=may_stop)
        error = kind.__new__(kind)
        error.description = expect(outcome["error"], str)[:600]
        error.args, attributes = self.decoded(outcome["parts"])
        vars(error).update({name: value for name, value in attributes.items() if not hasattr(kind, name)})
        if isinstance(error, SystemExit):
            error.code = next(iter(error.args), None)
        return error

    def _error_class(self, lineage: Any, *, may_stop: bool = False) -> type[StudentError]:
        """One class here for each of the student's own, below the nearest one that the judge has too."""
        first, *rest = (expect(name, str) for name in expect(lineage, list)[:20])
        known: Any = class_named(first)
        # Not StopIteration: raised inside `all(map(f, cases))`, it would end the loop as a success.
        if known and issubclass(known, StopIteration | StopAsyncIteration) and not may_stop:
            return StudentError
        is_usable = known and issubclass(known, Exception) and not issubclass(known, (StudentError, ExceptionGroup))
        # Nor, unless the solution raises it too, a library's own: unittest would take SkipTest for no failure.
        if is_usable and (self.plain or known.__module__ == "builtins" or self.may(f"the error {first}")):
            return _also_students(known)
        if known is SystemExit and not self.plain and self.may("SystemExit"):
            return _also_students(known)
        if not rest:
            return StudentError
        base = self._error_class(rest, may_stop=may_stop)
        name = first.rpartition(":")[2].rpartition(".")[2]
        return self._handles.setdefault(f"{first} {id(base)}", type(name, (base,), {}))  # type: ignore[no-any-return]

    def _handle(self, reference: Any, value: Any = None) -> Any:
        if len(expect(reference, list)) == 1:
            self.require("an object of the test's, handed back")
            return self._lent[reference[0]]
        key, kind, protocols, lineage, own_name, errors = expect(reference, list)
        if errors and not self.plain:  # `except` takes nothing but a real class
            return self._error_class(errors)
        if value is None and expect(key, str) in self._handles:
            return self._handles[key]
        facts = {"_key": key, "_kind": expect(kind, str)[:80], "_own_name": expect(own_name, str)}
        facts["_lineage"] = [expect(name, str) for name in expect(lineage, list)]
        if self.plain:
            protocols = [*BASIC[1:], *(["call"] if "call" in protocols else [])]
        handle = make_handle(self, facts, protocols, value)
        if "builtins:coroutine" in lineage and not self.plain:
            return self._awaited(handle)
        return handle if value is not None else self._handles.setdefault(key, handle)

    async def _awaited(self, coroutine: RemoteObject) -> Any:
        return self.apply("await", coroutine)

    def _lend(self, item: Any, methods: tuple[str, ...]) -> list[Any]:
        if path := lending.written_file(item):
            supplied.add(os.path.relpath(path, workspace.folder()))
        self._lent.append(item)
        names = ("__name__", "__qualname__", "__doc__") if type(item) is types.FunctionType else ()
        return ["lent", (len(self._lent) - 1, methods, {name: getattr(item, name) for name in names})]

    def _dumps(self, value: Any, key_of: Callable[[Any], Any] | None = None) -> str:
        def reference(item: Any) -> list[Any] | None:
            if is_handle(item):
                return ["object", item._key]
            if type(item) is RemoteModule:
                return ["module", item.__name__]
            if methods := lending.methods_to_lend(item, bool(self._links)):
                return self._lend(item, methods)
            return None

        try:
            known = self._surroundings.shared_classes() if self._surroundings else ()
            return pickling.dumps(value, reference, known, key_of or (self._links.key_of if self._links else None))
        except CannotCross as reason:
            self.give_up(f"The test passes the student's code {reason}.")


def _line_of_test() -> int:
    frame: types.FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename != CELL:
        frame = frame.f_back
    return frame.f_lineno if frame else 0


@functools.cache
def _also_students(kind: Any) -> type[StudentError]:
    return StudentError if kind is Exception else type(kind.__name__, (StudentError, kind), {})
