"""Starting and ending a watch, and getting rewritten code in place of the code as it was written."""

import ast
import builtins
import contextlib
import gc
import linecache
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from mercer_checks.checklist.runtime.instrumenting.hooks import HOOKS
from mercer_checks.checklist.runtime.instrumenting.rewrite import ELSEWHERE, rewrite
from mercer_checks.checklist.runtime.libraries.dispatch import watching_svms
from mercer_checks.checklist.runtime.state.watcher import HOOKS_NAME, Watcher


@contextlib.contextmanager
def watching(namespace: dict[str, Any], folder: Path | None = None) -> Iterator[Watcher]:
    """Watch rewritten code that runs in `namespace`, and the modules that it imports from `folder`."""
    watcher, finder = Watcher(), _Finder(folder)
    # The name stays: functions that were made while watching still use it. It is a builtin too, for `%reset`.
    namespace[HOOKS_NAME] = HOOKS
    setattr(builtins, HOOKS_NAME, HOOKS)
    HOOKS.attach(watcher)
    sys.meta_path.insert(0, finder)
    try:
        with watching_svms(watcher):
            yield watcher
    finally:
        sys.meta_path.remove(finder)
        HOOKS.attach(None)


def compiled(source: str, cell: int, filename: str = "<watched>", lines_above: int = 0) -> CodeType:
    tree = rewrite(ast.parse(source, filename), cell, lines_above=lines_above)
    code: CodeType = compile(tree, filename, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return code


def blank_lines_above(source: str) -> int:
    """IPython drops these before it compiles a cell."""
    return source[: len(source) - len(source.lstrip())].count("\n")


@contextlib.contextmanager
def rewritten_functions(namespace: dict[str, Any], cells: Sequence[tuple[int, str]]) -> Iterator[None]:
    """Give every function that was defined in `namespace` its rewritten code, for a while. No cell is run again."""
    functions = [each for each in gc.get_objects() if type(each) is FunctionType and each.__globals__ is namespace]
    originals = [(function, function.__code__) for function in functions]
    twins = {name: _twins(name, cells) for name in {code.co_filename for _, code in originals}}
    for function, code in originals:
        function.__code__ = twins[code.co_filename].get(_identity(code), code)
    try:
        yield
    finally:
        for function, code in originals:
            function.__code__ = code


def _twins(filename: str, cells: Sequence[tuple[int, str]]) -> Mapping[Any, CodeType]:
    """The rewritten code of each function in a file or cell, by the identity of its code as written."""
    source = "".join(linecache.getlines(filename))
    lines = set(source.splitlines())
    number, text = max(reversed(cells), key=lambda cell: len(lines & set(cell[1].splitlines())), default=(0, ""))
    shared = {line for line in lines & set(text.splitlines()) if line.strip()}
    if 2 * len(shared) < sum(bool(line.strip()) for line in lines):
        number = ELSEWHERE
    try:
        plain = compile(source, filename, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        twin = compiled(source, number, filename, blank_lines_above(text) - blank_lines_above(source))
    except SyntaxError:
        return {}
    pairs = zip(*(sorted(_inner(code), key=lambda c: _identity(c)[:2]) for code in (plain, twin)), strict=False)
    return {_identity(old): new for old, new in pairs if _identity(old)[:3] == _identity(new)[:3]}


def _inner(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _inner(constant)


def _identity(code: CodeType) -> tuple[Any, ...]:
    # The last position tells two lambdas on one line apart.
    return code.co_firstlineno, code.co_qualname, code.co_freevars, list(code.co_positions())[-1]


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:  # no cached bytecode is read or written
        return compiled(self.get_source(fullname) or "", ELSEWHERE, self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)[HOOKS_NAME] = HOOKS
        super().exec_module(module)


class _Finder:
    def __init__(self, folder: Path | None) -> None:
        self.folder = folder

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        if self.folder is None or name.partition(".")[0] in sys.stdlib_module_names:
            return None
        beside = self.folder.joinpath(*name.split("."))
        spec = PathFinder.find_spec(name, path) if beside.is_dir() or beside.with_suffix(".py").is_file() else None
        if spec is None or not isinstance(spec.loader, SourceFileLoader) or not spec.origin:
            return None
        if not Path(spec.origin).resolve().is_relative_to(self.folder.resolve()):
            return None
        spec.loader = _Loader(name, spec.origin)
        return spec
