"""Following code into the rest of its project: the modules that it imports, and the scripts that prepare its data."""

import ast
import functools
import posixpath
import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Protocol

from mercer_checks.checklist.events import Cell, Event, Gap, Place, Prose, Split
from mercer_checks.checklist.models import Model
from mercer_checks.checklist.paths import best_match
from mercer_checks.checklist.sklearn_facts import LEARNING, SAVING, UNKNOWN
from mercer_checks.checklist.static.interpreter.calls import Caller
from mercer_checks.checklist.static.interpreter.source import read_cell
from mercer_checks.checklist.static.libraries import dispatch, estimators, kinds
from mercer_checks.checklist.static.operations import rows
from mercer_checks.checklist.static.state.contents import marks_of
from mercer_checks.checklist.static.state.machine import OutOfFuel
from mercer_checks.checklist.static.state.marks import Flag, Lesson, Part, only
from mercer_checks.checklist.static.state.objects import Module, Scope
from mercer_checks.checklist.static.state.values import Table, Unknown, Value

_SVM_NAME = re.compile(r"""["'](sv[mcr])["']""", re.IGNORECASE)
_PREPARING_FUEL = 25_000  # for another script with its imports, whatever their size
_MOST_PREPARERS = 4


@dataclass(frozen=True)
class Source:
    """A file of the project. A folder with no `__init__.py` has the name of that file, and no code."""

    file: str
    cells: Sequence[Cell]  # none if it cannot be read

    @functools.cached_property
    def parsed(self) -> list[tuple[int, ast.Module | None, list[Gap]]]:
        return [(cell[0], *read_cell(cell, is_module=True)) for cell in self.cells]

    @functools.cached_property
    def _calls_and_bindings(self) -> list[tuple[int, ast.AST]]:
        nodes = ((cell, node) for cell, tree, _ in self.parsed if tree for node in ast.walk(tree))
        return [(cell, node) for cell, node in nodes if isinstance(node, ast.Call | ast.Assign)]

    def saving(self, name: str) -> Place | None:
        """Where it seems to save a file of this name, if it also has a step that learns."""
        text, names = "\n".join(code for _, code in self.cells), {posixpath.basename(name)}
        if posixpath.basename(name) not in text or not LEARNING.search(text):
            return None
        nodes = self._calls_and_bindings
        bindings = [node for _, node in nodes if isinstance(node, ast.Assign) and _is_path(node.value, names)]
        names |= {target.id for node in bindings for target in node.targets if isinstance(target, ast.Name)}
        calls = ((cell, node) for cell, node in nodes if isinstance(node, ast.Call) and _saves(node))
        named = ((cell, node) for cell, node in calls if any(_is_path(each, names) for each in node.args))
        return next((Place(cell, node.lineno, file=self.file) for cell, node in named), None)


def _saves(call: ast.Call) -> bool:
    name = getattr(call.func, "attr", getattr(call.func, "id", ""))
    return name in SAVING or (name == "open" and any(getattr(each, "value", "") in ("w", "wb") for each in call.args))


def _is_path(node: ast.expr, names: set[str]) -> bool:
    """Whether an expression ends in a file's name, or in a variable that holds it."""
    if isinstance(node, ast.Call):
        is_joined = getattr(node.func, "attr", getattr(node.func, "id", "")) in ("join", "Path", "str")
        return is_joined and any(_is_path(each, names) for each in node.args[-1:])
    if isinstance(node, ast.BinOp | ast.JoinedStr):
        return any(
            _is_path(each, names) for each in (node.values[-1:] if isinstance(node, ast.JoinedStr) else [node.right])
        )
    return re.split(r"[/\\]", str(getattr(node, "id", getattr(node, "value", ""))))[-1] in names


class Surroundings(Protocol):
    """The project, as the audited file sees it."""

    def module(self, name: str, level: int, importer: str) -> Source | None:
        """Takes a name without dots, the number of dots before it, and the importing file ("" for the audited one)."""

    def settings(self, name: str | None, language: str) -> object:
        """What the file of this name holds, if it sets up an SVM. The name is None if it cannot be told."""

    def writers(self, name: str) -> Sequence[Source]:
        """The other scripts that may save a file of this name."""

    def is_imported(self) -> bool:
        """Whether another file of the project imports the audited one."""


class Importer(Caller):
    def __init__(self, project: Surroundings | None) -> None:
        super().__init__()
        self.project, self.in_project = project, project is not None
        self.mentions_svm = False
        self._preparing = 0  # how many other scripts are being followed
        self._modules: dict[str, Value] = {}
        self._prepared: dict[str, tuple[dict[str, Value], list[Event]]] = {}  # each script's files, and its splits

    @abstractmethod
    def bind(self, name: str, value: Value) -> None: ...

    @abstractmethod
    def run_module(self, tree: ast.Module, *, paid: bool) -> None: ...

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
        is_library = not level and first in kinds.LIBRARIES
        module = None if is_library else self._load(first, level, self.file)
        for name in rest:
            module = self._submodule(module, name) if isinstance(module, Module) else None
        return module or dispatch.imported("." * level + dotted)

    def _submodule(self, package: Module, name: str) -> Value:
        return self._load(name, 1, package.file) if package.file.endswith("__init__.py") else None

    def _load(self, name: str, level: int, importer: str) -> Value:
        if not self.project or not (source := self.project.module(name, level, importer)):
            return None
        if source.file not in self._modules:
            if not any(tree for _, tree, _ in source.parsed):
                lines = [f" at line {gap.place.line}" for _, _, gaps in source.parsed for gap in gaps]
                why = f"is not Python 3{lines[0]}" if lines else "cannot be read"
                self.remember("unreadable", dict)[name] = f"is in {source.file}, which {why}"
                return dispatch.imported(f".{name}")
            # It is known before it runs, so that modules which import each other end.
            self._modules[source.file] = Module(source.file, Scope({"__name__": name, "__file__": Unknown()}))
            self._run_file(source, self._modules[source.file].scope)
        return self._modules[source.file]

    def _run_file(self, source: Source, scope: Scope) -> None:
        kept = self.scope, self.cell, self.file, self.place
        self.scope, self.file = scope, source.file
        try:
            for (_, code), (self.cell, tree, gaps) in zip(source.cells, source.parsed, strict=True):
                told = (gap for gap in gaps if gap.hides or isinstance(gap, Prose))
                self.events += [replace(gap, place=replace(gap.place, file=source.file)) for gap in told]
                self.note_svm_names(code)
                if tree:
                    self.run_module(tree, paid=not self._preparing)
        finally:
            self.scope, self.cell, self.file, self.place = kept

    def note_svm_names(self, code: str) -> None:
        if self.project and re.search("(?i)sv[mcr]", code):
            self.mentions_svm = True
            self.svm_names += _SVM_NAME.findall(code)[:9]

    def settings(self, name: str | None, language: str) -> Value:
        return self.project and estimators.copy(self, self.project.settings(name, language), fitted=False)

    def written_elsewhere(self, name: str) -> Value:
        """Of another script, only what it did to the rows that are read here becomes a part of this trace.

        If it has a step that learns and could not be followed, that is a lesson whose rows cannot be told.
        """
        unfollowed = None
        for source in self.project.writers(name) if self.project else ():
            if source.file not in self._prepared and len(self._prepared) < _MOST_PREPARERS:
                self._prepared[source.file] = {}, []  # so that scripts which feed each other end
                with self._apart() as (files, events), suppress(OutOfFuel):
                    self._run_file(source, Scope({"__file__": Unknown()}))
                    if not self.faults and not any(isinstance(event, Gap) and event.hides for event in events):
                        saved = {path: held for path, held in files.items() if path and held is not None}
                        self._prepared[source.file] = saved, [e for e in events if isinstance(e, Split)]
                        for lesson in only(marks_of(list(files.values())), Lesson):
                            lesson.id = None  # its event is dropped, so it is announced again
            files, splits = self._prepared.get(source.file, ({}, []))
            value = files.get(best_match(name, files) or "")
            if (tables := rows.tables_in([value])) and all(map(self._can_take_up, tables)):
                self.events += splits
                return value
            if only(marks_of(value), Lesson) or posixpath.basename(name) not in map(posixpath.basename, files):
                unfollowed = unfollowed or source.saving(name)
        if unfollowed is None:
            return None
        return Unknown(frozenset({Lesson(unfollowed, Model("a step", "learner"), frozenset())}), primary=True)

    def _can_take_up(self, table: Table) -> bool:
        """Whether saved rows say more than new ones would. Parts that were not played out may seem to overlap."""
        marks = table.all_marks
        is_whole = marks.isdisjoint({Flag.LOST, Part("train"), Part("test")})
        return rows.is_played_out(self, table) or (is_whole and bool(only(marks, Lesson)))

    @contextmanager
    def _apart(self) -> Iterator[tuple[dict[str, Value], list[Event]]]:
        """Another run of Python, with its own files, modules and events."""
        files = self.remember("files", dict)
        own, kept = dict(files), (self.fuel, self.conditions, self.visited, self.stack, self.trying, self.faults)
        files.clear()
        modules, registered, self._modules, self.registered, self.faults = self._modules, self.registered, {}, [], []
        self.fuel, self.conditions, self.visited, self.stack, self.trying = _PREPARING_FUEL, (), (), [], 0
        self._preparing += 1
        try:
            with self.probing() as events:
                yield files, events
        finally:
            self._preparing -= 1
            self.fuel, self.conditions, self.visited, self.stack, self.trying, self.faults = kept
            self._modules, self.registered = modules, registered
            files.clear()
            files.update(own)
