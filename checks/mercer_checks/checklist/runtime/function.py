"""Watching one call of a function that a student has already defined. This runs in the student's process."""

import contextlib
import functools
import inspect
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from mercer_checks.calls import call_each
from mercer_checks.checklist.events import Cell, Trace
from mercer_checks.checklist.plain import to_plain
from mercer_checks.checklist.runtime import reports, tables
from mercer_checks.checklist.runtime.shadows import Shadow
from mercer_checks.checklist.runtime.watch import rewritten_functions, watching
from mercer_checks.checklist.runtime.watcher import Call

last: tuple[object, Trace, Any] | None = None  # the function last watched, its trace and its result, for pictures


def surroundings(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    """The name that a function goes by, and an import statement for each library name that it can see."""
    namespace = _namespace(function)
    name = next((name for name, value in namespace.items() if value is function and name[0] != "_"), "")
    imports = {}
    for alias, value in list(namespace.items()):
        if isinstance(value, ModuleType):
            imports[alias] = f"import {value.__name__} as {alias}"
        elif inspect.isclass(value) or inspect.isfunction(value):
            module = ".".join(part for part in (value.__module__ or "").split(".") if not part.startswith("_"))
            if module and getattr(sys.modules.get(module), value.__name__, None) is value:
                imports[alias] = f"from {module} import {value.__name__} as {alias}"
    return name, imports


def watch_call(
    function: Callable[..., Any], args: Sequence[Any], cells: Sequence[Cell], read: Callable[[Any], Any] = lambda x: x
) -> tuple[dict[str, Any], Any, str | None]:
    """The trace of one call as plain data, its result as `read` gives it, and its error. The result counts as shown."""
    global last
    namespace = _namespace(function)
    with watching(namespace) as watcher, rewritten_functions(namespace, cells), seeded():

        def call(*given: Any) -> tuple[Any]:
            for table in filter(tables.is_array, given):
                watcher.shadows[table] = Shadow(watcher.ledger.source(table))
            return (read(function(*given)),)  # in a tuple, so that it is not copied and keeps its shadow

        [outcome] = call_each(call, [tuple(args)])
        value = None if outcome.error else outcome.value[0]
        watcher.guard(reports.printed, Call(watcher.thread.place, "return", (value,), {}))
    trace = watcher.trace()
    last = None if outcome.error else (function, trace, value)
    return to_plain(trace), value, outcome.error


@contextlib.contextmanager
def seeded() -> Iterator[None]:
    """Code that leaves `random_state` out draws on these generators. With them fixed, it can be run twice alike."""
    states = random.getstate(), np.random.get_state()
    random.seed(0)
    np.random.seed(0)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def _namespace(function: Any) -> dict[str, Any]:
    while isinstance(function, functools.partial):
        function = function.func
    function = inspect.unwrap(function)
    namespace: dict[str, Any] = getattr(function, "__globals__", None) or vars(sys.modules["__main__"])
    return namespace
