"""What rewritten code calls. Each hook does what Python would have done, then tells the watcher, if there is one."""

import functools
import operator
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

from mercer_checks.checklist.events import Place
from mercer_checks.checklist.runtime.instrumenting.rewrite import ELSEWHERE
from mercer_checks.checklist.runtime.libraries import describing, dispatch, estimators, workers
from mercer_checks.checklist.runtime.operations import flow, reports, scores, subscripts
from mercer_checks.checklist.runtime.state import tables
from mercer_checks.checklist.runtime.state.shadows import Result
from mercer_checks.checklist.runtime.state.tables import vocabulary
from mercer_checks.checklist.runtime.state.watcher import Call, Watcher

Site = tuple[int, ...]

# Other parts of the standard library compute nothing with data, and some read their caller's frame.
_STANDARD = {
    "math",
    "statistics",
    "random",
    "_random",
    "copy",
    "json",
    "pickle",
    "_pickle",
    "logging",
    "pprint",
    "heapq",
}
_BUILTINS = vocabulary("print float round abs sum min max sorted list tuple str repr format zip enumerate map")
_METHODS = vocabulary("format join write extend sort shuffle tolist strip rstrip ljust rjust center")
_CONVERSIONS: dict[int, Callable[[Any], str]] = {ord("r"): repr, ord("s"): str, ord("a"): ascii}
_PLAIN = frozenset({int, float, bool, str, type(None)})
_WORKERS = ("multiprocessing", "concurrent.futures.process")
_HOT = 2_000  # past this many visits, arithmetic at one site is an inner loop, and runs unwatched
_GLIMPSE = 3  # how many more are watched after each prediction
_MOST_MARKS = 200  # a result with more is from a loop such as gradient descent, where each step adds to them


class Hooks:
    def __init__(self) -> None:
        self.watcher: Watcher | None = None
        self._visits: Counter[Site] = Counter()
        self._hot: set[Site] = set()

    def __reduce__(self) -> str:
        return "HOOKS"  # a worker process gets its own, with no watcher

    def attach(self, watcher: Watcher | None) -> None:
        self.watcher = watcher
        self._visits.clear()
        self._hot.clear()

    def _place(self, watcher: Watcher, site: Site) -> Place:
        if site[0] != ELSEWHERE:
            watcher.thread.place = Place(*site)  # type: ignore[arg-type]  # a site never reaches to `file`
        return watcher.thread.place

    def _is_hot(self, site: Site) -> bool:
        self._visits[site] += 1
        if is_hot := self._visits[site] > _HOT:
            self._hot.add(site)
        return is_hot

    def tell(self, site: Site, work: Any, name: str, receiver: Any, args: tuple[Any, ...], result: Any) -> None:
        if (watcher := self.watcher) and not self._is_hot(site):
            watcher.guard(work, Call(self._place(watcher, site), name, args, {}, receiver), result)

    def method(self, site: Site, receiver: Any, name: str) -> Any:
        function = getattr(receiver, name)
        is_bound = not isinstance(receiver, type(sys)) and name not in getattr(receiver, "__dict__", ())
        return self._wrapped(site, function, receiver, name) if is_bound and self.watcher else self.call(site, function)

    def call(self, site: Site, function: Any) -> Any:
        if self.watcher is None:
            return function
        if type(function) is functools.partial:
            return functools.partial(self.call(site, function.func), *function.args, **function.keywords)
        receiver = getattr(function, "__self__", None)
        if receiver is None and describing.is_estimator(owner := _owner(function)):
            receiver = owner
        name = getattr(function, "__name__", type(function).__name__)
        return self._wrapped(site, function, None if isinstance(receiver, type(sys)) else receiver, str(name))

    def _wrapped(self, site: Site, function: Any, receiver: Any, name: str) -> Any:
        assert self.watcher
        wrapper = self.watcher.guard(self._wrapper, site, function, receiver, name)
        return function if wrapper is None else wrapper

    def _wrapper(self, watcher: Watcher, site: Site, function: Any, receiver: Any, name: str) -> Any:
        if isinstance(receiver, super):
            receiver = receiver.__self__  # type: ignore[attr-defined]
        place = self._place(watcher, site)
        handler = estimators.handler_for(function, receiver, name)
        module = getattr(function, "__module__", None) or type(function if receiver is None else receiver).__module__
        if handler is None:
            if module.startswith(_WORKERS):
                watcher.gap("Work is sent to other processes, which are not watched.", place)
            if name in ("delayed", "submit", "map") and not describing.is_watched(function) and receiver is None:
                return lambda first, *rest, **options: function(self.call(site, first), *rest, **options)
            if name == "Parallel" and isinstance(function, type) and module.startswith(("joblib", "sklearn")):
                return functools.partial(workers.in_this_process, function)
            always = name in reports.PRINTING or name == "train_test_split" or scores.is_metric(function)
            if not _is_followed(function, receiver, name, module) or (not always and self._is_hot(site)):
                return function
        elif name == "predict":  # a loop that counts hits row by row must be seen to start on each new prediction
            while self._hot:
                self._visits[self._hot.pop()] = _HOT - _GLIMPSE

        def watched(*args: Any, **kwargs: Any) -> Any:
            _skip_frames(module, receiver, name, kwargs)
            return dispatch.perform(watcher, Call(place, name, args, kwargs, receiver, function), handler)

        return watched

    def operate(self, site: Site, name: str, *operands: Any) -> Any:
        result = getattr(operator, f"__{name}__")(*operands)
        if watcher := self.watcher:
            known = watcher.shadows.known
            if type(result) not in _PLAIN or name == "mod" or id(operands[0]) in known or id(operands[-1]) in known:
                self.tell(site, flow.flow, name, None, operands, result)
                if len(watcher.shadows[result].marks) > _MOST_MARKS:
                    self._visits[site] = _HOT
        return result

    def attribute(self, site: Site, holder: Any, name: str) -> Any:
        result = getattr(holder, name)
        if (watcher := self.watcher) and id(tables.underlying(holder)) in watcher.shadows.known:
            self.tell(site, subscripts.attribute, name, holder, (), result)
        return result

    def at(self, site: Site, holder: Any) -> Any:
        if self.watcher is None or isinstance(holder, type | str) or self._visits[site] > _HOT:
            return holder
        return _Items(self, site, holder)

    def item_slots(self, site: Site, holder: Any) -> "_Slots":
        return _Slots(self, site, holder)

    def attribute_slot(self, site: Site, holder: Any, name: str) -> tuple[Any, Callable[[Any], None]]:
        return self.attribute(site, holder, name), functools.partial(setattr, holder, name)

    def update(self, site: Site, name: str, slot: tuple[Any, Callable[[Any], None]], operand: Any) -> None:
        """`holder[key] += operand`, with the slot read before the operand, as Python does."""
        slot[1](self.operate(site, name, slot[0], operand))

    def each(self, site: Site, iterable: Any) -> Any:
        return dispatch.items_of(self.watcher, iterable) if self.watcher and not self._is_hot(site) else iterable

    def named(self, site: Site, value: Any, name: Any) -> Any:
        watcher = self.watcher
        if watcher and (type(value) not in _PLAIN or id(value) in watcher.shadows.known) and not self._is_hot(site):
            watcher.guard(reports.named, self._place(watcher, site), value, name)
            for outer in watcher.thread.calls[-1:]:  # a `key=` function gives its score to `max`
                outer.made |= dict.fromkeys(watcher.shadows[value].of(Result))
        return value

    def unpacked(self, site: Site, value: Any) -> Any:
        """The right side of `low, high = array`."""
        return self.each(site, value) if tables.is_array(value) else value

    def shown(self, site: Site, value: Any) -> Any:
        if watcher := self.watcher:
            watcher.guard(reports.printed, Call(self._place(watcher, site), "display", (value,), {}))
        return value

    def field(self, site: Site, value: Any, conversion: int, specification: str) -> tuple[Any, str]:
        return value, format(_CONVERSIONS[conversion](value) if conversion > 0 else value, specification)

    def text(self, site: Site, *parts: str | tuple[Any, str]) -> str:
        text = "".join(part if isinstance(part, str) else part[1] for part in parts)
        if (watcher := self.watcher) and not self._is_hot(site):
            watcher.guard(reports.formatted, text, parts)
        return text


HOOKS = Hooks()


class _Items:
    """Stands in for a container in one subscript."""

    def __init__(self, hooks: Hooks, site: Site, holder: Any) -> None:
        self.hooks, self.site, self.holder = hooks, site, holder

    def __getitem__(self, key: Any) -> Any:
        result = self.holder[key]
        self.hooks.tell(self.site, subscripts.read, "subscript", self.holder, (key,), result)
        return result

    def __setitem__(self, key: Any, value: Any) -> None:
        self.holder[key] = value
        self.hooks.tell(self.site, subscripts.write, "subscript", self.holder, (key, value), None)


class _Slots(_Items):
    """Gives an item together with the way to replace it."""

    def __getitem__(self, key: Any) -> tuple[Any, Callable[[Any], None]]:
        return super().__getitem__(key), functools.partial(self.__setitem__, key)


def _owner(function: Any) -> Any:
    """The object of a method that a decorator, such as scikit-learn's `available_if`, has hidden."""
    return getattr(getattr(function, "__wrapped__", None), "__self__", None)


def _is_followed(function: Any, receiver: Any, name: str, module: str) -> bool:
    package = module.partition(".")[0]
    if describing.is_watched(function) or package == "__main__":
        return False
    if package in ("builtins", "_io"):
        return name in (_BUILTINS if receiver is None else _METHODS)
    return package in _STANDARD or (
        package not in sys.stdlib_module_names and (package != "IPython" or name == "display")
    )


def _skip_frames(module: str, receiver: Any, name: str, kwargs: dict[str, Any]) -> None:
    """Calls that look at their caller must look past `watched` and `perform`."""
    if name in ("query", "eval") and (tables.is_frame(receiver) or module.startswith("pandas")):
        kwargs["level"] = kwargs.get("level", 0) + 2
    elif module == "logging" and name in reports.PRINTING:
        kwargs["stacklevel"] = kwargs.get("stacklevel", 1) + 2
