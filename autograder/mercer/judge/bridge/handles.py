"""Stand-ins for objects that stay in the student's process.

A handle does what its object does, but for one thing. It never lets the object compare itself with a test's value,
or compute with one, unless the solution needed that too: an object could agree with anything.
"""

import abc
import contextlib
import dis
import functools
import numbers
import sys
import types
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mercer.course.plan import OWN_COMPARISON, OWN_EQUALITY
from mercer.judge.values.pickling import signature
from mercer_checks.calls import Handle, Outcome

if TYPE_CHECKING:
    from mercer.judge.bridge.student import Student

_ARITHMETIC = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
OPERATORS = (*COMPARISONS, *(prefix + name for name in _ARITHMETIC for prefix in ("", "r", "i")))
BASIC = ("call", "len", "iter", "getitem", "bool")  # all that a check of Mercer's asks of a handle
PROTOCOLS = (
    *BASIC, *OPERATORS, "contains", "next", "reversed", "setitem", "delitem", "enter", "exit", "hash", "str", "repr",
    "format", "int", "float", "complex", "index", "round", "abs", "neg", "pos", "invert", "array", "instancecheck",
    "subclasscheck",
)  # fmt: skip
# Libraries would take these for raw memory, or for a formula.
_NEVER_ASKED = ("__array_", "_sympy_", "_mpmath_", "_typ", "__pandas", "_repr_", "_ipython_")
BY_NAME = "global "  # the key of a function or a class, which any copy of the process can find again
_OURS = ("__class__", "__copy__", "__deepcopy__", "__mro_entries__", "__array__", "__reduce_ex__", "__reduce__")
_UNLISTED = {f"builtins:{kind.__name__}": kind for kind in (types.FunctionType, types.MethodType, types.GeneratorType)}
_READ_AS: dict[str, Any] = {
    "collections.abc:Mapping": dict,
    "builtins:mappingproxy": dict,
    "collections:UserList": list,
}
_DATA = ("numpy", "pandas.core.frame", "pandas.core.series", "pandas.core.generic", "pandas.core.indexes", "sympy")


class RemoteObject(Handle):
    _student: "Student"
    _key: str
    _lineage: list[str]  # the qualified names of its class and of that one's bases
    _own_name: str  # its own, if it is a class or a function
    _method = ""  # its name, if it is a method that data has too

    def __repr__(self) -> str:
        return f"<{self._kind}>"

    def __getattribute__(self, name: str) -> Any:
        is_special = name.startswith("__") and name not in _OURS and not self._student.plain
        if is_special:
            raise AttributeError(name)  # so that __getattr__ asks the student's object, where a handle has its own too
        return object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_" if self._student.plain else _NEVER_ASKED):
            raise AttributeError(name)
        value = self._student.apply("getattr", self, name)
        if name == "__bases__":
            return tuple(twin_of(base) for base in value)
        if name == "score" and callable(value) and not self._student.plain:
            return functools.partial(_checked_score, self, value)
        # As in `answer.equals(expected)`: where the solution is data, the method must be the library's own.
        if callable(value) and not self._student.plain and name in _methods_of_data():
            if not is_handle(value):
                self._student.require(f"the method {name}")
            else:
                object.__setattr__(value, "_method", name)
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        self._student.apply("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._student.apply("delattr", self, name)

    def __dir__(self) -> Any:
        return self._student.apply("dir", self)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The nearest class that the judge has too, which is what `isinstance` looks at."""
        found = () if self._student.plain else filter(None, map(class_named, self._lineage))
        return next((each for each in found if not _is_data(each)), type(self))

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (_TheirClass,)

    def __copy__(self) -> Any:
        return self if self._student.plain else self._student.beside("copy", "copy", (self,))

    def __deepcopy__(self, memo: object) -> Any:
        return self if self._student.plain else self._student.beside("copy", "deepcopy", (self,))

    def _call_each(self, arguments: Sequence[tuple[Any, ...]]) -> list[Outcome]:
        return self._student.call_each(self, arguments)


class _BuiltThere(abc.ABCMeta):
    """A test's subclass of a student's class is made in their process, so it is a handle too."""

    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
        if not bases:
            return super().__new__(cls, name, bases, members)
        bases = members.pop("__orig_bases__")
        student = next(each for each in bases if is_handle(each))._student
        codes = [each.__code__ for each in members.values() if type(each) is types.FunctionType]
        names = [each for code in codes for each in (*code.co_names, *(op.opname for op in dis.get_instructions(code)))]
        if any("assert" in each.lower() for each in names):
            student.give_up("A method of the test's subclass asserts, and it would run in the student's process.")
        members = {key: each for key, each in members.items() if type(each) is not types.CellType}
        return student.beside(f"{__package__}.serve", "subclass", (name, bases, members))


class _TheirClass(metaclass=_BuiltThere):
    pass


def make_handle(student: "Student", facts: dict[str, Any], protocols: Sequence[str], value: Any = None) -> RemoteObject:
    """With a `value`, the object is of a subclass of list, dict or the like, and its handle is that value too."""
    if value is None:
        handle = object.__new__(_handle_class(object, frozenset(protocols)))
    else:
        base: Any = type(value)
        handle = _handle_class(base, frozenset(protocols) & frozenset(_ARITHMETIC))(value)
    for name, fact in (facts | {"_student": student}).items():
        object.__setattr__(handle, name, fact)
    return handle  # type: ignore[no-any-return]


@functools.cache
def _handle_class(base: type, protocols: frozenset[str]) -> Any:
    members: dict[str, Any] = {f"__{name}__": _forwarded(name) for name in PROTOCOLS if name in protocols}
    if base is object:
        members = {"__eq__": _is_same, "__hash__": _hash} | members
    else:
        members |= {name: vars(RemoteObject)[name] for name in ("__getattribute__", "__setattr__", "__class__")}
        members["__missing__"] = _forwarded("getitem")
    return type("RemoteObject", (RemoteObject,) if base is object else (base, RemoteObject), members)


def _forwarded(name: str) -> Callable[..., Any]:
    def method(self: RemoteObject, /, *args: Any, **kwargs: Any) -> Any:
        student = self._student
        if name in OPERATORS:
            result, own = _operate(self, name, args[0]), getattr(type(self).__mro__[1], f"__{name}__", None)
            return own(self, *args) if result is NotImplemented and own and isinstance(self, list | tuple) else result
        if name == "call" and self._method:
            student.require(f"the method {self._method}")
        if name == "contains" and not student.may("in"):
            return any(each is args[0] or each == args[0] for each in self)  # type: ignore[attr-defined]
        if name == "iter" and student.plain:
            values = student.apply("list", self)
            return iter(values if isinstance(values, list) else [values])
        if name == "exit":  # a traceback cannot be sent
            args = (*args[:2], None)
        if name == "array":
            return student.beside("numpy", "asarray", (self, *args[:1]))
        if name == "abs" and {"sub value", "rsub value"} & student.used:
            student.require(OWN_COMPARISON)
        result = student.apply(f"__{name}__", self, *args, kwargs=kwargs)
        if name == "exit" and args[0] and result:  # or it could swallow the test's own failure
            student.require(f"that it hides a {args[0].__name__}")
        return result is True if name == "bool" else result

    return method


def _operate(handle: RemoteObject, name: str, other: Any) -> Any:
    student, between_handles = handle._student, is_handle(other)
    act = f"{name} {'objects' if between_handles else 'value'}"
    kind = next((_READ_AS[each] for each in handle._lineage if each in _READ_AS), None)
    if name in ("eq", "ne") and type(other) is kind:
        parts: Any = handle
        return getattr({key: parts[key] for key in parts} if kind is dict else list(parts), f"__{name}__")(other)
    if other is None or not student.allows(act):
        return NotImplemented
    result = student.apply(f"__{name}__", handle, other)
    # That it is unlike a value, the judge would have said without asking.
    if not between_handles and (result is NotImplemented or result is {"eq": False, "ne": True}.get(name, ...)):
        return result
    student.may(act)
    if not between_handles and (name in COMPARISONS or (name in ("sub", "rsub") and not is_handle(result))):
        student.require(OWN_COMPARISON)
    if name == "eq" and result is True and between_handles and not _are_alike(handle, other, set()):
        student.require(OWN_EQUALITY)
    return result


def _are_alike(one: Any, other: Any, met: set[tuple[str, str]]) -> bool:
    """Whether they are equal part by part, with no object of the student's asked for its opinion."""
    if is_handle(one) and is_handle(other):
        if one is other or (one._key, other._key) in met:
            return True
        met.add((one._key, other._key))
        one, other = (handle._student.apply("attributes", handle) for handle in (one, other))
        return bool(one) and _are_alike(one, other, met)
    if type(one) is type(other) is dict:
        return one.keys() == other.keys() and all(_are_alike(one[key], other[key], met) for key in one)
    if type(one) is type(other) and type(one) in (list, tuple):
        return len(one) == len(other) and all(_are_alike(*pair, met) for pair in zip(one, other, strict=True))
    if isinstance(one, int | float) and isinstance(other, int | float):
        return one == other or abs(one - other) < 1e-9
    return not holds_handle([one, other]) and (np.array_equal(one, other) or signature(one) == signature(other))


def _checked_score(model: RemoteObject, score: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`model.score(X, y)` must be the accuracy or the R² of what it predicts, which is asked before it sees `y`."""
    earned = []
    with contextlib.suppress(Exception), np.errstate(all="ignore"):
        inputs, targets = *args, *kwargs.values()
        truth = np.asarray(targets).reshape(len(targets), -1)
        predicted = np.asarray(model.predict(inputs)).reshape(truth.shape)
        earned.append(np.mean((predicted == truth).all(axis=1)))
        earned.append(np.mean(1 - np.mean((1.0 * predicted - truth) ** 2, axis=0) / np.var(truth, axis=0)))
    claimed = score(*args, **kwargs)
    if not (isinstance(claimed, numbers.Real) and any(abs(claimed - each) < 1e-4 for each in earned)):
        model._student.require("a score that the object gives itself")
    return claimed


def _is_same(self: RemoteObject, other: object) -> Any:
    return True if self is other or (self._own_name and self._own_name == qualified_name(other)) else NotImplemented


def _hash(self: RemoteObject) -> int:
    return hash(self._key)


def is_handle(value: object) -> bool:
    return issubclass(type(value), RemoteObject)


def holds_handle(value: Any, depth: int = 3) -> bool:
    if type(value) in (list, tuple, set, dict) and depth:
        parts = (*value, *value.values()) if type(value) is dict else value
        return any(holds_handle(part, depth - 1) for part in parts)
    return (is_handle(value) and not value._key.startswith(BY_NAME)) or type(value) is RemoteModule


def qualified_name(value: Any) -> str:
    kinds = (type, types.FunctionType, types.BuiltinFunctionType)
    return f"{value.__module__}:{value.__qualname__}" if issubclass(type(value), kinds) else ""


def class_named(name: str) -> type | None:
    """The judge's own class of this name. Nothing is imported or run to find it."""
    module, _, path = name.partition(":")
    found = _UNLISTED.get(name) or getattr(sys.modules.get(module), "__dict__", {}).get(path)
    return found if issubclass(type(found), type) and found is not object else None


def twin_of(value: Any) -> Any:
    return (class_named(value._own_name) if is_handle(value) else None) or value


def type_of(value: Any) -> Any:
    """`type`, as a test means it."""
    return twin_of(value._student.apply("type", value)) if is_handle(value) else type(value)


def _is_data(kind: type) -> bool:
    plain = (str, bytes, list, tuple, set, frozenset, dict)
    return kind in plain or issubclass(kind, numbers.Number) or (kind.__module__.startswith(_DATA) and _computes(kind))


def _computes(kind: type) -> bool:
    return kind.__name__ != "poly1d" and any(hasattr(kind, name) for name in ("__array_priority__", "_op_priority"))


def _methods_of_data() -> set[str]:
    return _methods_in(tuple(name for name in ("numpy", "pandas", "sympy") if name in sys.modules))


@functools.cache
def _methods_in(libraries: tuple[str, ...]) -> set[str]:
    kinds = [str, bytes, list, set, dict, float, int]
    for library in libraries:
        names = ("ndarray", "DataFrame", "Series", "Index", "Expr", "Matrix", "Set")
        kinds += [getattr(sys.modules[library], name) for name in names if name in dir(sys.modules[library])]
    public = {name for kind in kinds for name in dir(kind) if not name.startswith("__")}
    return public | {f"__{name}__" for name in (*OPERATORS, "contains")}


class RemoteModule(types.ModuleType):
    """A module as the student's process has it: one that they wrote, or pyplot, which holds their figures."""

    def __init__(self, name: str, student: "Student") -> None:
        super().__init__(name)
        self.__handle = functools.cache(lambda: student.module(name))

    def __getattribute__(self, name: str) -> Any:
        is_special = name.startswith("__") and name not in _OURS and not self._student.plain
        if is_special:
            raise AttributeError(name)  # so that __getattr__ asks the student's object, where a handle has its own too
        return object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [each for each in dir(self.__handle()) if not each.startswith("_")]
        if name in ("__path__", "__file__", "__spec__"):
            raise AttributeError(name)
        return getattr(self.__handle(), name)
