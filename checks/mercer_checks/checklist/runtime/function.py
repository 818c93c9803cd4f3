"""Watching one call of a function that a student has already defined. This runs in the student's process."""

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from mercer_checks.calls import call_each
from mercer_checks.checklist.events import Cell, Trace
from mercer_checks.checklist.runtime.libraries.workers import own_generators
from mercer_checks.checklist.runtime.operations import reports
from mercer_checks.checklist.runtime.state import tables
from mercer_checks.checklist.runtime.state.shadows import Shadow
from mercer_checks.checklist.runtime.state.watcher import Call
from mercer_checks.checklist.runtime.watch import rewritten_functions, watching
from mercer_checks.checklist.serialise import to_plain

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
            if module and getattr(sys.modules.get(module), own := value.__name__, None) is value:
                imports[alias] = f"from {module} import {own} as {alias}"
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


def seeded() -> contextlib.AbstractContextManager[None]:
    """Code that leaves `random_state` out draws on the global generators. With them fixed, two runs agree."""
    return own_generators(0)


def _namespace(function: Any) -> dict[str, Any]:
    while isinstance(function, functools.partial):
        function = function.func
    function = inspect.unwrap(function)
    namespace: dict[str, Any] = getattr(function, "__globals__", None) or vars(sys.modules["__main__"])
    return namespace
