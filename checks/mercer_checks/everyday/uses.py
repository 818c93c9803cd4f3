"""What a function may and may not use: "with NumPy", "by hand", "without a loop"."""

import builtins
import dis
import functools
import inspect
import itertools
import operator
import pkgutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

from mercer_checks.answers import refuse_stub, require_function
from mercer_checks.calls import beside, call_each
from mercer_checks.checking import CALLING_SECONDS, CannotTell, check
from mercer_checks.verdict import Verdict, failed, passed

_CONSTRUCTS = {"loop": "a loop", "recursion": "recursion", "@": "the operator @"}
_BY_HAND = {"loop", "recursion", *(f"builtins.{name}" for name in ("sum", "min", "max", "map", "sorted"))}
_DISGUISED_LOOPS = ("numpy.vectorize", "numpy.apply_along_axis", "numpy.frompyfunc")
_CONVERSIONS = ("@", "math.", *(f"builtins.{name}" for name in ("float", "int", "bool", "len", "round", "abs")))
_MOST_YIELDED = 10_000  # a generator may have no end
TAKE_NAMES = ("agg", "aggregate", "apply", "transform", "pivot_table", "crosstab")  # of pandas, as in agg("mean")
_DESCRIBED = ("mean", "std", "var", "min", "max", "median", "quantile", "percentile")
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_FAST", "STORE_FAST_LOAD_FAST")


@check(CALLING_SECONDS)
def check_uses(
    function: object,
    *arguments: Any,
    required: str | Sequence[str] = (),
    forbidden: str | Sequence[str] = (),
    name: str = "the function",
) -> Verdict:
    """Called with the arguments, the student's own code uses all that is required and nothing that is forbidden.

    Each is a package ("numpy"), a name ("numpy.linalg.inv", "sorted"), any function or method of a name (".mean"),
    "loop", "recursion" or "@".
    """
    required, forbidden = ([rules] if isinstance(rules, str) else list(rules) for rules in (required, forbidden))
    if not required and not forbidden:
        raise ValueError("say what is required or forbidden")
    for rule in (*required, *forbidden):
        _require_known(rule)
    require_function(function)
    used, unreached, worked_on, error = beside(watch, function, arguments)
    refuse_stub(error)
    parts = [f"uses {' and '.join(map(_worded, required))}"] * bool(required)
    parts += [f"does without {' and '.join(map(_worded, forbidden))}"] * bool(forbidden)
    claim = f"{name} {', and '.join(parts)}"
    if error:
        return failed(claim, f"It raised {error}")
    for rule in forbidden:
        if found := sorted((use for use in used if covers(rule, use)), key=lambda use: (len(use), use)):
            return failed(claim, f"It uses {_worded(found[0].removeprefix('builtins.'))}.")
    doubts = []
    for rule in required:
        # a * b calls nothing, but is NumPy's work. sum(a) is not.
        by_operators = rule in worked_on and not _BY_HAND & set(used)
        if not by_operators and not any(covers(rule, use) for use in used):
            if not any(covers(rule, use) for use in unreached):
                return failed(claim, f"It does not use {_worded(rule)}.")
            doubts.append(f"It has {_worded(rule)}, but this call did not reach it.")
    if "recursion" in forbidden and "recursion" in unreached:
        doubts.append("It can call itself, but this call did not come to that.")
    # Where NumPy is not asked for, `map` may be just what is.
    disguises = [*_DISGUISED_LOOPS, *["map"] * ("numpy" in required)] if "loop" in forbidden else []
    for rule in (rule for rule in disguises if rule not in required and any(covers(rule, use) for use in used)):
        doubts.append(f"It has no loop of its own, but {rule} runs one for it, which may not be wanted.")
    if (statistic := described(forbidden)) and any(covers(".describe", use) for use in used):
        doubts.append(f"It uses describe, which may stand in for {statistic}.")
    if doubts:
        raise CannotTell(doubts[0])
    return passed(claim, "tested")


def described(rules: Sequence[str]) -> str:
    """The first of the rules that names a statistic which `describe` gives too; or nothing."""
    return next((rule for rule in rules if "." in rule and rule.rpartition(".")[2] in _DESCRIBED), "")


def _worded(rule: str) -> str:
    return _CONSTRUCTS.get(rule, rule)


def _require_known(rule: str) -> None:
    """A misspelt name would forbid nothing."""
    if rule in _CONSTRUCTS or (rule.startswith(".") and rule[1:].isidentifier()):
        return
    try:
        pkgutil.resolve_name(f"builtins.{rule}" if hasattr(builtins, rule.partition(".")[0]) else rule)
    except (ImportError, AttributeError, ValueError):
        raise ValueError(f"{rule!r} is not a package or a name in one. Write it in full, as numpy.mean") from None


def covers(rule: str, use: str) -> bool:
    if rule in _CONSTRUCTS or use in _CONSTRUCTS:
        return rule == use
    if hasattr(builtins, rule.partition(".")[0]):
        return use == f"builtins.{rule}"
    asked, path = rule.split("."), use.split(".")
    if asked[0] == path[0] == "numpy":
        asked, path = ([*each[:-1], _numpys_own_name(each[-1])] for each in (asked, path))
    # numpy.mean covers an array's own .mean(), and the place where a library happens to define a name does not count.
    return path[: len(asked)] == asked or (len(asked) > 1 and asked[0] in ("", path[0]) and asked[-1] == path[-1])


def _numpys_own_name(name: str) -> str:
    """`abs` is `absolute`, `concat` is `concatenate`, and `amax` is `max`."""
    own = getattr(value, "__name__", name) if callable(value := vars(np).get(name)) else name
    return {"amax": "max", "amin": "min", "around": "round"}.get(own, own)


def watch(function: Callable[..., Any], arguments: Sequence[Any]) -> tuple[list[str], list[str], list[str], str | None]:
    """In the student's process: what one call used, what its other lines name, whose values it made, and its error."""
    inner = inspect.unwrap(getattr(function, "func", function))
    own = getattr(inner, "__globals__", vars(sys.modules["__main__"]))
    watcher = _Watcher(own)
    if "site-packages" in str(own.get("__file__")) or not hasattr(inner, "__code__"):  # mean = np.mean
        watcher = _Watcher(vars(sys.modules["__main__"]))
        watcher.used.update(watcher.names_of(inner), watcher.names_of(getattr(function, "func", function)))
    if isinstance(function, np.vectorize):
        watcher.used.add("numpy.vectorize")
    for each in (function, *watcher.own.values()):  # an earlier call may have left the result in a cache
        if isinstance(each, functools._lru_cache_wrapper):
            each.cache_clear()

    def watched(*args: Any) -> list[str]:
        before = sys.gettrace(), sys.getprofile()
        sys._getframe().f_trace_opcodes = True  # Python 3.12 reports none unless one frame has asked beforehand
        sys.settrace(watcher.trace)
        sys.setprofile(watcher.profile)
        try:
            result = function(*args)
            result = list(itertools.islice(result, _MOST_YIELDED)) if isinstance(result, Iterator) else result
        finally:
            sys.setprofile(before[1])
            sys.settrace(before[0])
        # float(x @ x) is NumPy's work too, though its result does not show it.
        only_converts = watcher.computes and all(use.startswith(_CONVERSIONS) for use in watcher.used)
        values = [*(result if isinstance(result, tuple) else [result]), *(args if only_converts else ())]
        return [type(value).__module__.partition(".")[0] for value in values]

    [outcome] = call_each(watched, [tuple(arguments)])
    return sorted(watcher.used), sorted(watcher.named - watcher.used), outcome.value or [], outcome.error


class _Watcher:
    """The profiler sees calls of methods. It misses ufuncs and classes, so the code that ran is read too."""

    def __init__(self, own: dict[str, Any]) -> None:
        self.own = own
        self.used: set[str] = set()
        self.computes = False  # whether code that ran has arithmetic
        self.named: set[str] = set()  # in code that had not run when their function returned
        self.ran: dict[CodeType, set[int]] = defaultdict(set)  # by instruction, since half a line may be skipped
        self.read: dict[CodeType, int] = {}

    def profile(self, frame: FrameType, event: str, called: Any) -> None:
        if event == "c_call" and frame.f_globals is self.own:
            self.used.update(self.names_of(called))
        elif event == "call" and frame.f_globals is not self.own:
            from_theirs = frame.f_back is not None and frame.f_back.f_globals is self.own
            if from_theirs and not frame.f_code.co_name.startswith(("_", "<")):
                self.used.add(f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}")
                if frame.f_code.co_name in TAKE_NAMES and frame.f_globals.get("__name__", "").startswith("pandas"):
                    named = _texts([frame.f_locals.get(name) for name in ("func", "aggfunc", "kwargs")])
                    self.used.update(f"pandas.{name}" for name in named)
                # A decorator's wrapper holds the function that was meant.
                held = (frame.f_locals.get(name) for name in frame.f_code.co_freevars)
                self.used.update(name for each in held if inspect.isfunction(each) for name in self.names_of(each))

    def trace(self, frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_globals is not self.own:
            return None
        code, ran = frame.f_code, self.ran[frame.f_code]
        if "recursion" not in self.used and any(each is code for each in _callers(frame)):
            self.used.add("recursion")

        def follow(frame: FrameType, event: str, _: Any) -> Any:
            ran.add(frame.f_lasti)
            if event == "return" and self.read.get(code) != len(ran):
                self.read[code] = len(ran)
                for has_run, name in self.mentioned(frame):
                    is_used = has_run and name != "recursion"  # a function may name itself and make no call
                    (self.used if is_used else self.named).add(name)
            return follow

        frame.f_trace, frame.f_trace_opcodes = follow, True
        return follow

    def mentioned(self, frame: FrameType) -> Iterator[tuple[bool, str]]:
        """What the frame's function names, and whether that part of it has run."""
        scope = {**vars(builtins), **frame.f_globals, **frame.f_locals}
        value: Any = None
        asks_type = False  # isinstance(x, np.ndarray) makes no use of NumPy
        for step, has_run in _steps(frame.f_code, self.ran[frame.f_code]):
            self.computes |= step.opname == "BINARY_OP" and step.argrepr != "[]" and has_run
            asks_type = (asks_type or value is isinstance) and step.opname != "CALL"
            if step.opname.startswith(_LOADS):
                value = scope.get(step.argval[-1] if isinstance(step.argval, tuple) else step.argval)
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(module := value, ModuleType):
                if callable(value := getattr(module, step.argval, None)) and not (
                    asks_type and isinstance(value, type)
                ):
                    yield has_run, f"{module.__name__}.{step.argval}"
            elif step.opname != "EXTENDED_ARG":
                value = None
            if callable(value) and not (asks_type and isinstance(value, type)):
                yield from ((has_run, name) for name in self.names_of(value))
            if inspect.isfunction(value) and getattr(inspect.unwrap(value), "__code__", None) is frame.f_code:
                yield has_run, "recursion"
            if step.opname == "FOR_ITER" or ("JUMP_BACKWARD" in step.opname and "NO_INTERRUPT" not in step.opname):
                yield has_run, "loop"
            elif value is operator.matmul or (step.opname == "BINARY_OP" and step.argrepr.startswith("@")):
                yield has_run, "@"

    def names_of(self, function: Any) -> list[str]:
        """Its full name, unless it is the student's own."""
        owner = getattr(function, "__self__", None)
        fallback = type(function if owner is None else owner).__module__
        module = getattr(function, "__module__", None) or fallback
        name = getattr(function, "__qualname__", None) or getattr(function, "__name__", None)
        return [f"{module}.{name}"] if name and module != self.own.get("__name__") else []


def _steps(code: CodeType, ran: set[int]) -> Iterator[tuple[dis.Instruction, bool]]:
    """Not every instruction is reported, so each goes with the part of its line that no jump divides."""
    parts: list[list[dis.Instruction]] = []
    for step in dis.get_instructions(code):
        last = parts[-1][-1] if parts else None
        if not last or step.is_jump_target or last.opcode in dis.hasjrel or _line(last) != _line(step):
            parts.append([])
        parts[-1].append(step)
    for part in parts:
        yield from zip(part, itertools.repeat(any(step.offset in ran for step in part)))


def _line(step: dis.Instruction) -> int | None:
    return step.positions.lineno if step.positions else None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        yield from (text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item))


def _callers(frame: FrameType) -> Iterator[CodeType]:
    while frame.f_back:
        frame = frame.f_back
        yield frame.f_code
