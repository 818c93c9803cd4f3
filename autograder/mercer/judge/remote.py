"""The judge's view of the student's process: values by name, and handles to what cannot leave it."""

import builtins
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from mercer.judge.codec import decode, encode
from mercer.judge.wire import CannotCross, Malformed, expect
from mercer_checks.calls import Handle, Outcome

Ask = Callable[[dict[str, Any]], Any]
# Not StopIteration: raised inside `all(map(f, cases))`, it would end the loop as a success.
_ERRORS = {
    name: cls
    for name, cls in (vars(builtins) | {"LinAlgError": np.linalg.LinAlgError, "NotFittedError": NotFittedError}).items()
    if isinstance(cls, type) and issubclass(cls, Exception) and not name.startswith("Stop") and "Group" not in name
}


class StudentError(Exception):
    """The student's code raised. Each is also of the standard class that was raised, so tests can expect it."""

    def __init__(self, description: str) -> None:
        Exception.__init__(self, description)
        self.description = description

    def __str__(self) -> str:
        return self.description.partition(": ")[2]


class Unreachable(BaseException):
    """A value could not cross, so the test is undecided. Not an Exception: no test may mistake it for an answer."""


class Student:
    """Requests to a student's process. Every reply is decoded as untrusted data."""

    def __init__(self, ask: Ask) -> None:
        self._ask = ask
        self._handles: dict[str, RemoteObject] = {}

    def fetch(self, names: Sequence[str]) -> dict[str, Any]:
        """The values of those names that the student has defined."""
        outcomes = self._request({"op": "fetch", "names": list(names)}, len(names)) if names else []
        pairs = zip(names, outcomes, strict=False)
        return {name: self._value(outcome, f"`{name}`") for name, outcome in pairs if "missing" not in outcome}

    def apply(self, op: str, *args: Any, kwargs: dict[str, Any] | None = None, **fields: str) -> Any:
        calls = [self._encode([args, kwargs or {}])]
        return self._value(self._request({"op": op, "calls": calls} | fields, 1)[0], "A result")

    def beside(self, module: str, name: str, args: tuple[Any, ...]) -> Any:
        return self.apply("beside", *args, module=module, name=name)

    def call_each(self, function: "RemoteObject", arguments: Sequence[tuple[Any, ...]]) -> list[Outcome]:
        calls = [self._encode([(function, *args), {}]) for args in arguments]
        outcomes = []
        for outcome in self._request({"op": "call", "calls": calls}, len(calls)) if calls else []:
            try:
                outcomes.append(Outcome(self._value(outcome, "A result")))
            except StudentError as error:
                outcomes.append(Outcome(error=error.description))
        return outcomes

    def _request(self, request: dict[str, Any], wanted: int) -> list[dict[str, Any]]:
        reply = self._ask(request)
        try:
            outcomes = [expect(each, dict) for each in expect(expect(reply, dict).get("outcomes"), list)]
            # A short list must end in a failure, or leaving cases out would be a way to pass them.
            cut_short = 0 < len(outcomes) < wanted and ("error" in outcomes[-1] or "cannot" in outcomes[-1])
            if len(outcomes) != wanted and not cut_short:
                raise Malformed("the number of results is wrong")
        except Malformed as error:
            raise Unreachable(f"The student's process gave a malformed reply ({error}).") from error
        return outcomes

    def _value(self, outcome: dict[str, Any], what: str) -> Any:
        if "cannot" in outcome:
            raise Unreachable(f"{what} holds {str(outcome['cannot'])[:200]}, which cannot be sent to the judge.")
        try:
            if "error" in outcome:
                names = [expect(name, str) for name in expect(outcome.get("classes"), list)]
                known = next((name for name in names if name in _ERRORS), "Exception")
                raise _error_class(known)(expect(outcome["error"], str)[:600])
            return decode(outcome.get("value", []), self._handle)
        except Malformed as error:
            raise Unreachable(f"{what} could not be read by the judge ({error}).") from error

    def _handle(self, reference: Any) -> "RemoteObject":
        key, kind, is_callable = expect(reference, list)
        made = (RemoteCallable if is_callable else RemoteObject)(self, expect(key, str), expect(kind, str)[:80])
        return self._handles.setdefault(key, made)

    @staticmethod
    def _encode(value: Any) -> Any:
        def keep(item: Any) -> str:
            if not isinstance(item, RemoteObject):
                raise CannotCross(f"a {type(item).__name__}")
            return item._key

        try:
            return encode(value, keep)
        except CannotCross as reason:
            raise Unreachable(
                f"The test passes {reason} to the student's code. Only data and the student's own objects can cross."
            ) from reason


@functools.cache
def _error_class(name: str) -> type[StudentError]:
    return StudentError if name == "Exception" else type(name, (StudentError, _ERRORS[name]), {})


class RemoteObject(Handle):
    """An object in the student's process. It has no == or arithmetic, by which it could agree with anything."""

    _student: Student
    _key: str

    def __init__(self, student: Student, key: str, kind: str) -> None:
        vars(self).update(_student=student, _key=key, _kind=kind)

    def __repr__(self) -> str:
        return f"<{self._kind}>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # protocols such as __array_interface__ and _sympy_ would be trusted by libraries
            raise AttributeError(name)
        return self._student.apply("getattr", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._student.apply("setattr", self, name, value)

    def __getitem__(self, key: Any) -> Any:
        return self._student.apply("getitem", self, key)

    def __len__(self) -> int:
        return int(self._student.apply("len", self))

    def __iter__(self) -> Iterator[Any]:
        values = self._student.apply("iter", self)
        return iter(values if isinstance(values, list) else [values])

    def __bool__(self) -> bool:
        return self._student.apply("bool", self) is True

    def __deepcopy__(self, memo: object) -> "RemoteObject":
        return self

    def _call_each(self, arguments: Sequence[tuple[Any, ...]]) -> list[Outcome]:
        return self._student.call_each(self, arguments)


class RemoteCallable(RemoteObject):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._student.apply("call", self, *args, kwargs=kwargs)
