"""Stand-ins for objects that stay in the student's process.

A handle does what its object does, but for one thing. It never lets the object compare itself with a test's value,
or compute with one, unless the solution needed that too: an object could agree with anything.
"""

import functools
import numbers
import sys
import types
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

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
_NEVER_ASKED = ("__array_", "_sympy_", "_mpmath_", "_typ", "__pandas", "__wrapped__", "_repr_", "_ipython_")
BY_NAME = "global "  # the key of a function or a class, which any copy of the process can find again
_OURS = ("__class__", "__deepcopy__", "__array__", "__reduce_ex__", "__reduce__")
_UNLISTED = {"builtins:function": types.FunctionType, "builtins:generator": types.GeneratorType}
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

    def __deepcopy__(self, memo: object) -> Any:
        return self if self._student.plain else self._student.beside("copy", "deepcopy", (self,))

    def _call_each(self, arguments: Sequence[tuple[Any, ...]]) -> list[Outcome]:
        return self._student.call_each(self, arguments)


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
        result = student.apply(f"__{name}__", self, *args, kwargs=kwargs)
        return result is True if name == "bool" else result

    return method


def _operate(handle: RemoteObject, name: str, other: Any) -> Any:
    student, between_handles = handle._student, is_handle(other)
    if other is None or not student.may(f"{name} {'objects' if between_handles else 'value'}"):
        return NotImplemented
    result = student.apply(f"__{name}__", handle, other)
    if name == "eq" and result is True and between_handles and not _are_alike(handle, other):
        student.require("that objects with other attributes are equal")
    return result


def _are_alike(*handles: RemoteObject) -> bool:
    one, other = (handle._student.apply("attributes", handle) for handle in handles)
    return bool(one) and not holds_handle([one, other]) and signature(one) == signature(other)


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
