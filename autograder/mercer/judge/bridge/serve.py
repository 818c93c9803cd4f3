"""The student's end of the judge's requests. It runs in their process, so nothing that it says is trusted."""

import asyncio
import contextlib
import contextvars
import functools
import importlib
import io
import itertools
import logging
import operator
import queue
import sys
import threading
import types
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from mercer.judge.bridge import lending
from mercer.judge.bridge.handles import BY_NAME, PROTOCOLS, qualified_name
from mercer.judge.bridge.links import Links, can_change, contents, fill, holds_objects, is_data
from mercer.judge.values import pickling
from mercer.judge.values.codec import Met, encode, is_exact
from mercer.judge.values.wire import CannotCross
from mercer.process import randomness, workspace
from mercer_checks.calls import call_quietly, describe_error

Message = dict[str, Any]
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "getattr": getattr,
    "setattr": setattr,
    "delattr": delattr,
    "dir": dir,
    "type": type,
    "itself": lambda item: item,
    "list": iter,
    "__call__": operator.call,
    "__len__": len,
    "__bool__": bool,
    "__getitem__": operator.getitem,
    "await": lambda coroutine: awaited(coroutine),
    "attributes": lambda item: item.__getstate__(),
}
_ONE_SHOT: tuple[type, ...] = (map, zip, filter, types.GeneratorType, type(itertools.tee(())[0]))
_IMMUTABLE = (int, float, complex, str, bytes, type(None), types.FunctionType, type, range)
_kept: dict[str, Any] = {}
_keys: dict[int, str] = {}
_replies: queue.SimpleQueue[Message] = queue.SimpleQueue()
_waiting: list[queue.SimpleQueue[Message]] = []  # calls that have called the judge back, the innermost last
_lent: dict[int, tuple[Any, int]] = {}  # proxies, each with the judge's number for its object
_links: Links | None = None


class _Lost(Exception):
    """A handle names an object of another process."""


def serve(request: Message, namespace: dict[str, Any]) -> Message:
    """Answer one request with a list of outcomes, each a value, an error, or the reason why it cannot cross."""
    global _links
    _links = None if "links" not in request else Links("s") if request["links_are_new"] else _links
    if _links:
        _take_changes(_links, request["links"], request["classes"])
    if request["op"] == "resume":
        _waiting.pop().put(request)
        reply = _replies.get()
    elif request.get("calls_back"):  # in a thread, which can wait for the judge while this one goes on answering
        work = contextvars.copy_context().run
        threading.Thread(target=lambda: _replies.put(work(_answer, request, namespace)), daemon=True).start()
        reply = _replies.get()
    else:
        reply = _answer(request, namespace)
    return reply | {"links": _changes_in(_links, request["classes"])} if _links else reply


def _take_changes(links: Links, text: str, classes: Any) -> None:
    new, changes, forgotten = pickling.loads(text, functools.partial(_resolve, classes))
    links.receive(new)
    for key, parts in changes.items():
        fill(links.by_key[key].item, parts)
    links.settle(*changes)
    for key in forgotten:
        links.forget(key)


def _changes_in(links: Links, classes: Any) -> Any:
    changes = {key: contents(link.item) for key, link in links.changed() if can_change(link.item)}
    for key, parts in changes.items():
        if holds_objects(links.by_key[key].item):
            links.add(parts, "", functools.partial(_crosses, classes))
    met = {id(link.item): (key, link.item) for key, link in links.by_key.items() if link.state is not None}
    data = encode((links.unsent(), changes), _keep, classes, met)
    links.settle(*changes)
    return data


def _crosses(classes: Any, item: Any) -> bool:
    return is_data(item) or (qualified_name(type(item)) in classes and can_change(item))


def _encode(value: Any, keep: Callable[[Any], Any], classes: Any, met: Met | None = None) -> Any:
    if _links and keep is _keep:  # the objects themselves go with the changes, and here are only named
        _links.add(value, "", functools.partial(_crosses, classes))
        met = {id(link.item): (key, link.item) for key, link in _links.by_key.items()}
    return encode(value, keep, classes, met)


def peek(request: Message, namespace: dict[str, Any]) -> Message:
    """What the judge will want to know of this moment, as far as it is plain data."""

    def refuse(_: object) -> Any:
        raise CannotCross("an object")

    names, classes = request["names"], None if request["plain"] else ()
    reply: Message = {"names": names, "random": randomness.current() if request["random"] else None}
    reply["signatures"] = {name: pickling.signature(namespace[name]) for name in request["sign"] if name in namespace}
    outcomes = _fetch(names, namespace, classes, refuse)
    if any("value" not in each and "missing" not in each for each in outcomes):
        return reply
    return reply | {"outcomes": outcomes, "exact": all(is_exact(namespace.get(name)) for name in names)}


def _answer(request: Message, namespace: dict[str, Any]) -> Message:
    classes = request["classes"]
    if request["op"] == "fetch":
        return {"outcomes": _fetch(request["names"], namespace, classes, _keep)}
    reply: Message = {"outcomes": []}
    for call in request["calls"]:
        try:
            args, kwargs, sent = pickling.loads(call, functools.partial(_resolve, classes))
        except Exception as error:
            lost = "an object that is no longer there" if isinstance(error, _Lost) else describe_error(error)
            return {"outcomes": [{"cannot": lost}]}
        given = (*args[1:], *kwargs.values()) if request.get("watch") else ()
        with _watching(given, reply), _surrounded(sent, namespace, reply, classes):
            reply["outcomes"].append(_attempt(request, args, kwargs, reply))
        if "value" not in reply["outcomes"][-1]:
            break
    return reply


def _fetch(names: list[str], namespace: dict[str, Any], classes: Any, keep: Callable[[Any], Any]) -> list[Message]:
    def fetch(name: str) -> Message:
        if name not in namespace or (classes is None and isinstance(namespace[name], types.ModuleType)):
            return {"missing": True}
        value = namespace[name]
        if isinstance(value, types.FunctionType | type) and id(value) not in _keys:
            _keys.pop(id(_kept.get(BY_NAME + name)), None)  # what had the name is let go, and its id may be used again
            _keys[id(value)], _kept[BY_NAME + name] = BY_NAME + name, value
        if classes is None and isinstance(value, _ONE_SHOT):
            namespace[name], value = itertools.tee(namespace[name])  # several tests may read it
        return _outcome(lambda: value, classes, keep, met)

    met: Met = {}
    return list(map(fetch, names))


def _attempt(request: Message, args: tuple[Any, ...], kwargs: Message, reply: Message) -> Message:
    op, classes = request["op"], request["classes"]
    if op == "beside":
        function = operator.attrgetter(request["name"])(importlib.import_module(request["module"]))
        return _outcome(lambda: function(*args, **kwargs), classes, _keep)

    def work() -> Any:
        function = _OPERATIONS.get(op) or getattr(type(args[0]), op)
        with contextlib.nullcontext() if classes is None else _overheard(reply):
            result = function(*args, **kwargs)
        given = enumerate((*args[1:], *kwargs.values()))
        reply["same"] = next((i for i, each in given if each is result and not isinstance(each, _IMMUTABLE)), None)
        return result

    return _outcome(lambda: call_quietly(work, ()), classes, _keep)


@contextlib.contextmanager
def _overheard(reply: Message) -> Iterator[None]:
    with (
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.redirect_stderr(io.StringIO()) as complaints,
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        try:
            yield
        finally:
            kinds = ((next(k for k in w.category.__mro__ if k.__module__ == "builtins"), w) for w in caught[:20])
            reply["warnings"] = [(kind.__name__, str(warning.message)) for kind, warning in kinds]
            reply["printed"] = printed.getvalue()[:1_000_000]
            reply["stderr"] = complaints.getvalue()[:1_000_000] if _links else ""


@contextlib.contextmanager
def _watching(given: tuple[Any, ...], reply: Message) -> Iterator[None]:
    copies = [each for each in given if not isinstance(each, _IMMUTABLE) and id(each) not in _keys]
    before = list(map(pickling.signature, copies))
    yield
    reply["changed"] = before != list(map(pickling.signature, copies))


@contextlib.contextmanager
def _surrounded(sent: Message | None, namespace: dict[str, Any], reply: Message, classes: Any) -> Iterator[None]:
    if sent is None:
        yield
        return
    namespace.update(sent["set"])
    for name in sent["delete"]:
        namespace.pop(name, None)
    if sent["random"]:
        randomness.restore(sent["random"])
    workspace.apply_changes(sent.get("files", {}))
    before = {name: pickling.signature(namespace[name]) for name in sent["pull"] if name in namespace}
    with contextlib.ExitStack() as undo:
        for module_name, name, value in sent["patched"]:
            module = importlib.import_module(module_name)
            undo.callback(setattr, module, name, getattr(module, name))
            setattr(module, name, value)
        if "levels" in sent:
            _note_logs(sent["levels"], reply.setdefault("logs", []), undo)
        yield
    pulled = (n for n in sent["pull"] if n in namespace and pickling.signature(namespace[n]) != before.get(n))
    reply["names"] = {name: _fetch([name], namespace, classes, _keep)[0].get("value") for name in pulled}
    if sent["random"] and (states := randomness.current()) != sent["random"]:
        reply["random"] = states
    if "known" in sent:
        reply["files"] = workspace.changes(sent["known"])


def _note_logs(levels: dict[str, int], logs: list[Any], undo: contextlib.ExitStack) -> None:
    def note(_: logging.Logger, record: logging.LogRecord) -> None:
        logs.append((record.name, record.levelno, record.getMessage()))

    for name, level in levels.items():
        undo.callback((logger := logging.getLogger(name)).setLevel, logger.level)
        logger.setLevel(level)
    undo.callback(setattr, logging.Logger, "callHandlers", logging.Logger.callHandlers)
    logging.Logger.callHandlers = note  # type: ignore[method-assign,assignment]


def _outcome(work: Callable[[], Any], classes: Any, keep: Callable[[Any], Any], met: Met | None = None) -> Message:
    try:
        # Encoding runs generators, which are the student's code too.
        return {"value": call_quietly(_encode, (work(), keep, classes, met))}
    except CannotCross as reason:
        return {"cannot": str(reason)}
    except (Exception, SystemExit) as error:
        parts = encode(((), {}), _keep)
        with contextlib.suppress(Exception):
            parts = _encode((error.args, vars(error)), _keep, classes)
        return {"error": describe_error(error), "classes": _lineage(type(error)), "parts": parts}


def _lineage(kind: type) -> list[str]:
    return [qualified_name(each) for each in kind.__mro__[:-1]]


def _keep(value: Any) -> list[Any]:
    if id(value) in _lent:
        return [_lent[id(value)][1]]
    if id(value) not in _keys:
        # The same for the same behaviour, but not what a handle from an earlier cell's process was called.
        _keys[id(value)] = key = f"{randomness.last_seed()} {len(_keys)}"
        _kept[key] = value
    kind, is_error = type(value), isinstance(value, type) and issubclass(value, BaseException)
    protocols = [name for name in PROTOCOLS if _has(kind, f"__{name}__")]
    protocols += ["array"] if _has(kind, "__array_interface__") else []
    return [
        _keys[id(value)],
        kind.__name__,
        protocols,
        _lineage(kind),
        qualified_name(value),
        is_error and _lineage(value),
    ]


def _has(kind: type, method: str) -> bool:
    shown = method in ("__str__", "__repr__", "__format__")
    return shown or any(vars(each).get(method) for each in kind.__mro__[:-1])


def _resolve(classes: Any, reference: list[Any]) -> Any:
    kind, which = reference
    if kind == "linked":
        assert _links
        return _links.by_key[which].item
    if kind == "module":
        return importlib.import_module(which)
    if kind == "object":
        if which in _kept:
            return _kept[which]
        if not which.startswith(BY_NAME):
            raise _Lost
        return getattr(sys.modules["__main__"], which.removeprefix(BY_NAME))

    number, methods, names = which

    def call_back(name: str, args: tuple[Any, ...], kwargs: Message) -> Any:
        arguments = _encode((args, tuple(kwargs.items())), _keep, classes)
        _waiting.append(mine := queue.SimpleQueue[Message]())
        _replies.put({"callback": number, "name": name, "arguments": arguments})
        answer = mine.get()
        result = pickling.loads(answer.get("value") or answer["error"], functools.partial(_resolve, classes))
        if "error" in answer:
            raise result
        return result

    made = lending.proxy(methods, bool(names), call_back)
    for name, text in names.items():
        setattr(made, name, text)
    if not names:
        _lent[id(made)] = made, number
    return made


def subclass(name: str, bases: tuple[type, ...], members: Message) -> type:
    """A test's class, which has one of the student's among its bases."""
    made = types.new_class(name, bases, exec_body=lambda body: body.update(members))
    parts = (getattr(each, part, each) for each in members.values() for part in ("__func__", "fget", "fset"))
    for function in (each for each in parts if isinstance(each, types.FunctionType)):
        function.__globals__.setdefault(name, made)
        if "__class__" in function.__code__.co_freevars and function.__closure__:  # which `super()` reads
            function.__closure__[function.__code__.co_freevars.index("__class__")].cell_contents = made
    return made


def awaited(coroutine: Any) -> Any:
    with ThreadPoolExecutor(1) as thread:  # this one may have a running loop
        return thread.submit(asyncio.run, coroutine).result()
