"""Following imports into the project's own modules. Each is run once, in a scope of its own, as Python would."""

import ast
import functools
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

from mercer_checks.checklist.events import Gap
from mercer_checks.checklist.sklearn_facts import UNKNOWN
from mercer_checks.checklist.static.interpreter.calls import Caller
from mercer_checks.checklist.static.interpreter.source import read_cell
from mercer_checks.checklist.static.libraries import dispatch
from mercer_checks.checklist.static.state.objects import Module, Scope
from mercer_checks.checklist.static.state.values import Unknown, Value


@dataclass(frozen=True)
class Source:
    """A module of the project. A folder with no `__init__.py` has the name of that file, and no code."""

    file: str
    code: str | None  # None if it cannot be read

    @functools.cached_property
    def parsed(self) -> tuple[ast.Module | None, list[Gap]]:
        return (None, []) if self.code is None else read_cell((0, self.code))


# Takes a name without dots, the number of dots before it, and the importing file ("" for the audited one).
Finder = Callable[[str, int, str], Source | None]


class Importer(Caller):
    def __init__(self, find: Finder | None) -> None:
        super().__init__()
        self._find = find or (lambda *_: None)
        self._modules: dict[str, Value] = {}

    @abstractmethod
    def bind(self, name: str, value: Value) -> None: ...

    @abstractmethod
    def run_module(self, tree: ast.Module) -> None: ...

    def attribute(self, owner: Value, name: str) -> Value:
        if not isinstance(owner, Module):
            return super().attribute(owner, name)
        if name in owner.scope.names:
            return owner.scope.names[name]
        return self._submodule(owner, name) or dispatch.imported(f"{UNKNOWN}.{name}")

    def _Import(self, node: ast.Import) -> None:
        for alias in node.names:
            module, top = self._import(alias.name, 0), alias.name.partition(".")[0]
            self.bind(alias.asname or top, module if alias.asname else self._import(top, 0))

    def _ImportFrom(self, node: ast.ImportFrom) -> None:
        module = self._import(node.module or "", node.level)
        for alias in node.names:
            if alias.name != "*":
                self.bind(alias.asname or alias.name, self.attribute(module, alias.name))
            elif isinstance(module, Module):
                self.spend(len(module.scope.names) // 10)
                for name, value in list(module.scope.names.items()):
                    if not name.startswith("_"):
                        self.bind(name, value)

    def _import(self, dotted: str, level: int) -> Value:
        first, *rest = dotted.split(".")
        is_library = not level and first in dispatch.LIBRARIES
        module = None if is_library else self._load(self._find(first, level, self.file), first)
        for name in rest:
            module = self._submodule(module, name) if isinstance(module, Module) else None
        return module or dispatch.imported("." * level + dotted)

    def _submodule(self, package: Module, name: str) -> Value:
        return self._load(self._find(name, 1, package.file), name) if package.file.endswith("__init__.py") else None

    def _load(self, source: Source | None, name: str) -> Value:
        if source is None:
            return None
        if source.file not in self._modules:
            tree, gaps = source.parsed
            if tree is None:
                return dispatch.imported(f".{name}")
            self.events += [replace(gap, place=replace(gap.place, file=source.file)) for gap in gaps if gap.hides]
            # It is known before it runs, so that modules which import each other end.
            module = self._modules[source.file] = Module(source.file, Scope({"__name__": name, "__file__": Unknown()}))
            kept = self.scope, self.cell, self.file, self.place
            self.scope, self.cell, self.file = module.scope, 0, source.file
            try:
                self.run_module(tree)
            finally:
                self.scope, self.cell, self.file, self.place = kept
        return self._modules[source.file]
