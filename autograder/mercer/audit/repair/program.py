"""A file's syntax as one program: what encloses each node, and which binding each name may mean."""

import ast
import contextlib
from collections.abc import Iterator, Sequence

from mercer_checks.cell_source import lines_of, parse_cell
from mercer_checks.checklist.events import Cell, Place
from mercer_checks.checklist.sklearn_facts import MAKERS, Facts, facts_of

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
LOOPS = (ast.For, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*FUNCTIONS, ast.ClassDef, *LOOPS[2:])

Position = tuple[int, int, int]  # cell, line, column


class Unsure(Exception):
    """A repair might break the code, or change what it means. The message says why."""


class Program:
    def __init__(self, cells: Sequence[Cell], exported: bool = False) -> None:
        self.exported = exported  # other files import it, and may use whatever it defines
        self.sources = {number: "\n".join(lines_of(source)) for number, source in cells}
        self.nodes: list[ast.AST] = []
        self.parent: dict[ast.AST, ast.AST] = {}
        self.cell: dict[ast.AST, int] = {}
        root = ast.Module([], [])  # the cells share it, as they share their names
        for number, source in self.sources.items():
            with contextlib.suppress(SyntaxError):
                for statement in parse_cell(source).body:
                    root.body.append(statement)
                    self.cell |= dict.fromkeys(ast.walk(statement), number)
        self.statements = root.body
        for node in ast.walk(root):
            self.nodes.append(node)
            self.parent |= dict.fromkeys(ast.iter_child_nodes(node), node)
        self._bindings: dict[tuple[ast.AST | None, str], list[ast.AST]] = {}
        self._reaching: dict[tuple[str, ast.AST], list[ast.AST]] = {}
        self._loads: dict[str, list[ast.Name]] = {}
        for node in self.nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                self._loads.setdefault(node.id, []).append(node)
            elif name := _name_bound(node):
                self._bindings.setdefault((self._home(node, name), name), []).append(node)

    def unsure(self, node: ast.AST, reason: str) -> Unsure:
        cell, line, _ = self.start(node)
        return Unsure(f"{reason} ({f'cell {cell}, ' if cell else ''}line {line})")

    def start(self, node: ast.AST) -> Position:
        return self.cell[node], getattr(node, "lineno", 0), getattr(node, "col_offset", 0)

    def end(self, node: ast.AST) -> Position:
        return self.cell[node], getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)

    def text(self, node: ast.AST) -> str:
        return ast.get_source_segment(self.sources[self.cell[node]], node) or ast.unparse(node)

    def call_at(self, place: Place) -> ast.Call | None:
        span = (place.cell, place.line, place.column), (place.cell, place.end_line, place.end_column)
        return next((call for call in self.calls() if (self.start(call), self.end(call)) == span), None)

    def calls(self) -> Iterator[ast.Call]:
        return (node for node in self.nodes if isinstance(node, ast.Call))

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """What encloses a node, from the inside out."""
        while node in self.parent:
            yield (node := self.parent[node])

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(each for each in (node, *self.around(node)) if isinstance(each, ast.stmt))

    def scope(self, node: ast.AST) -> ast.AST | None:
        return next((each for each in self.around(node) if isinstance(each, _SCOPES)), None)

    def _home(self, binding: ast.AST, name: str) -> ast.AST | None:
        scope = self.scope(binding)
        body = scope.body if isinstance(scope, ast.FunctionDef | ast.AsyncFunctionDef) else ()
        return None if any(isinstance(each, ast.Global) and name in each.names for each in body) else scope

    def is_used(self, name: str) -> bool:
        return name in self._loads or any(bound == name for _, bound in self._bindings)

    def bindings(self, name: str, at: ast.AST) -> list[ast.AST]:
        """The bindings that a name may have where this node stands."""
        if (name, at) not in self._reaching:
            self._reaching[name, at] = self._reach(name, at)
        return self._reaching[name, at]

    def _reach(self, name: str, at: ast.AST) -> list[ast.AST]:
        scopes = [each for each in self.around(at) if isinstance(each, _SCOPES)]
        home = next((scope for scope in scopes if (scope, name) in self._bindings), None)
        known = self._bindings.get((home, name), [])
        crossed = scopes[: scopes.index(home)] if home else scopes
        if isinstance(home, LOOPS) or any(not isinstance(scope, LOOPS) for scope in crossed):
            return known  # a function may be called at any time
        here, around = self.start(at), {at, *self.around(at)}
        earlier = [each for each in known if self._takes_effect(each) <= here]
        last = max((each for each in earlier if self._block(each) & around), key=self._takes_effect, default=None)
        since = self._takes_effect(last) if last else (-1, 0, 0)
        loops = {each for each in around if isinstance(each, LOOPS)} - set(self.around(last) if last else ())
        return [
            each
            for each in known
            if since <= self._takes_effect(each) <= here or self.scope(each) is not home or loops & {*self.around(each)}
        ]

    def loads(self, binding: ast.AST) -> list[ast.Name]:
        """Where a binding may be read."""
        return [load for load in self._loads.get(_name_bound(binding), ()) if binding in self.bindings(load.id, load)]

    def definition(self, load: ast.expr) -> ast.Assign | None:
        """The plain assignment that a name surely reads."""
        known = self.bindings(load.id, load) if isinstance(load, ast.Name) else []
        statement = self.parent[known[0]] if len(known) == 1 else None
        return statement if isinstance(statement, ast.Assign) and len(statement.targets) == 1 else None

    def _takes_effect(self, binding: ast.AST) -> Position:
        if isinstance(binding, ast.arg):
            return self.start(binding)
        statement = self.statement(binding)
        if isinstance(statement, ast.For | ast.With):
            return self.start(statement.body[0])
        return self.end(statement)

    def _block(self, binding: ast.AST) -> set[ast.AST]:
        """The statements that cannot be reached without passing this binding, if they come after it."""
        statement = self.statement(binding)
        if isinstance(binding, ast.arg) or isinstance(statement, ast.For | ast.With):
            return set(getattr(statement, "body", ()))
        blocks = (value for _, value in ast.iter_fields(self.parent[statement]) if isinstance(value, list))
        return set(next(block for block in blocks if statement in block))

    def path(self, node: ast.expr) -> str:
        """The dotted name of something imported or built in; otherwise nothing."""
        if isinstance(node, ast.Attribute):
            return f"{owner}.{node.attr}" if (owner := self.path(node.value)) else ""
        if not isinstance(node, ast.Name):
            return ""
        paths = {self._imported(binding) for binding in self.bindings(node.id, node)}
        return paths.pop() if len(paths) == 1 else "" if paths else f"builtins.{node.id}"

    def _imported(self, binding: ast.AST) -> str:
        if not isinstance(binding, ast.alias):
            return ""
        if isinstance(statement := self.parent[binding], ast.ImportFrom):
            return f"{'.' * statement.level}{statement.module}.{binding.name}"
        return binding.name if binding.asname else binding.name.partition(".")[0]

    def path_of_name(self, name: str, at: ast.AST) -> str:
        paths = {self._imported(binding) for binding in self.bindings(name, at)}
        return paths.pop() if len(paths) == 1 else ""

    def called(self, call: ast.AST, library: str = "sklearn") -> str:
        """The name of the library's function or class that a node calls, if it does."""
        path = self.path(call.func) if isinstance(call, ast.Call) else ""
        return path.rpartition(".")[2] if path.startswith(f"{library}.") else ""

    def facts(self, call: ast.AST) -> Facts:
        module, _, name = (self.path(call.func) if isinstance(call, ast.Call) else "").rpartition(".")
        return facts_of(f"{module}.{MAKERS.get(name, name)}")


def _name_bound(node: ast.AST) -> str:
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return node.name
    return node.id if isinstance(node, ast.Name) else node.arg if isinstance(node, ast.arg) else ""


def argument(call: ast.Call, position: int, *names: str) -> ast.expr | None:
    if position < len(call.args):
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg in names), None)


def text_in(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
