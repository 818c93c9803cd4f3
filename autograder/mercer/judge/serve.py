"""The student's end of the judge's requests. It runs in their process, so nothing that it says is trusted."""

import importlib
import itertools
import operator
import secrets
import types
from collections.abc import Callable
from typing import Any

from mercer.judge.codec import decode, encode
from mercer.judge.wire import CannotCross, Malformed
from mercer_checks.calls import call_quietly, describe_error

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": operator.call,
    "getattr": getattr,
    "setattr": setattr,
    "getitem": operator.getitem,
    "len": len,
    "iter": iter,
    "bool": bool,
}
_ONE_SHOT: tuple[type, ...] = (map, zip, filter, types.GeneratorType, type(itertools.tee(())[0]))
_kept: dict[str, Any] = {}
_keys: dict[int, str] = {}


def serve(request: dict[str, Any], namespace: dict[str, Any]) -> dict[str, Any]:
    """Answer one request with a list of outcomes, each a value, an error, or the reason why it cannot cross."""
    if request["op"] == "fetch":
        return {"outcomes": [_fetch(name, namespace) for name in request["names"]]}
    outcomes = []
    for call in request["calls"]:
        try:
            args, kwargs = decode(call, _kept.__getitem__)
        except Malformed:
            return {"outcomes": [{"cannot": "an object that was lost when the process restarted"}]}
        outcomes.append(_attempt(request, args, kwargs))
        if "value" not in outcomes[-1]:
            break
    return {"outcomes": outcomes}


def _fetch(name: str, namespace: dict[str, Any]) -> dict[str, Any]:
    if name not in namespace or isinstance(namespace[name], types.ModuleType):
        return {"missing": True}
    if isinstance(namespace[name], _ONE_SHOT):
        namespace[name], value = itertools.tee(namespace[name])  # several tests may read it
        return _outcome(lambda: value)
    return _outcome(lambda: namespace[name])


def _attempt(request: dict[str, Any], args: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    if request["op"] == "beside":
        function = operator.attrgetter(request["name"])(importlib.import_module(request["module"]))
        return _outcome(lambda: function(*args))
    return _outcome(lambda: call_quietly(_OPERATIONS[request["op"]], args, kwargs))


def _outcome(work: Callable[[], Any]) -> dict[str, Any]:
    try:
        # Encoding runs generators, which are the student's code too.
        return {"value": call_quietly(encode, (work(), _keep))}
    except CannotCross as reason:
        return {"cannot": str(reason)}
    except (Exception, SystemExit) as error:
        return {"error": describe_error(error), "classes": [cls.__name__ for cls in type(error).__mro__]}


def _keep(value: Any) -> list[Any]:
    if id(value) not in _keys:
        # Random, so that a handle from before a restart never names another object.
        _keys[id(value)] = key = secrets.token_hex(8)
        _kept[key] = value
    return [_keys[id(value)], type(value).__name__, callable(value)]
