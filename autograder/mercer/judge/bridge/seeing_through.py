"""Python's own ways of looking at an object, made to look at the student's and not at its handle."""

import abc
import ast
import dataclasses
import functools
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

from mercer.judge.bridge.handles import is_handle, twin_of, type_of
from mercer.judge.bridge.student import Student

_TYPE, _TWIN, _SUBCLASS = "__type_of__", "__twin_of__", "__is_subclass__"
_REPLACED = {("type", 1): _TYPE, ("issubclass", 2): _SUBCLASS}
_ASKED_THERE = {
    inspect: ("getsource", "getsourcelines", "getdoc", "signature", "getfullargspec", "isgeneratorfunction"),
    dataclasses: ("is_dataclass", "fields", "asdict", "astuple", "replace"),
}


def install(student: Student, namespace: dict[str, Any]) -> None:
    def asked_there(module: str, original: Any, item: Any, /, *args: Any, **kwargs: Any) -> Any:
        if is_handle(item):
            return student.beside(module, original.__name__, (item, *args), kwargs)
        return original(item, *args, **kwargs)

    # Not among the builtins: a function of the test's takes its globals along to the student's process.
    namespace.update({_TYPE: type_of, _TWIN: twin_of, _SUBCLASS: is_subclass})
    for module, names in _ASKED_THERE.items():
        for name in names:
            wrap(module, name, functools.partial(asked_there, module.__name__), namespace)


def is_subclass(kind: Any, base: Any) -> bool:
    """An abstract base would refuse a handle."""
    if is_handle(kind) and issubclass(type(base), abc.ABCMeta):
        return any(issubclass(each, base) for each in map(twin_of, kind.__mro__) if not is_handle(each))
    return issubclass(kind, base)


def wrap(module: ModuleType, name: str, around: Callable[..., Any], namespace: dict[str, Any]) -> None:
    """Have a library's function go through `around(original, ...)`, also where a first cell has imported it."""
    original = getattr(module, name)

    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return around(original, *args, **kwargs)

    functools.update_wrapper(wrapped, original).__module__ = module.__name__
    setattr(module, name, wrapped)
    namespace.update({each: wrapped for each, value in namespace.items() if value is original})


class SeeingThrough(ast.NodeTransformer):
    """`type(x)` and `x.__class__` give the class of the student's object, and `is` knows a class by its name."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name):
            node.func.id = _REPLACED.get((node.func.id, len(node.args)), node.func.id)
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        return _call(_TYPE, node.value) if node.attr == "__class__" and isinstance(node.ctx, ast.Load) else node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ops[0], ast.Is | ast.IsNot) and not isinstance(node.comparators[0], ast.Constant):
            node.left, node.comparators[0] = _call(_TWIN, node.left), _call(_TWIN, node.comparators[0])
        return node


def _call(name: str, argument: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), [argument], []), argument)
