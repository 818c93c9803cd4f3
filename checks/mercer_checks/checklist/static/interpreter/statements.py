"""Running statements. A branch that may go either way is followed both ways, and the outcomes are joined."""

import ast
import contextlib
import functools
from collections.abc import Sequence
from dataclasses import replace

from mercer_checks.checklist.events import Training
from mercer_checks.checklist.sklearn_facts import UNKNOWN
from mercer_checks.checklist.static.interpreter import unused
from mercer_checks.checklist.static.interpreter.assignments import Assigner
from mercer_checks.checklist.static.interpreter.calls import Return, models_something, recovers, retraining
from mercer_checks.checklist.static.interpreter.expressions import is_guard
from mercer_checks.checklist.static.interpreter.imports import Surroundings
from mercer_checks.checklist.static.operations import conditions, operators, scores, shuffling, text
from mercer_checks.checklist.static.operations.joining import join
from mercer_checks.checklist.static.state.contents import derived, is_number, marks_of
from mercer_checks.checklist.static.state.machine import Condition, OutOfFuel, Raised
from mercer_checks.checklist.static.state.marks import NO_MARKS, Flag, Result, only
from mercer_checks.checklist.static.state.objects import Function, Partial
from mercer_checks.checklist.static.state.values import SCALARS, Array, Session, Table, Unknown, Value

# Fuel is counted in nodes evaluated. A file has an allowance, which grows with its size, so time stays linear.
_FILE_FUEL = 200_000
_NODE_FUEL = 50
_STATEMENT_FUEL = 120_000
_MOST_TURNS = 60  # of a `while` loop
_UNBOUND = object()

_Slot = tuple[int, Value]  # a namespace's id, and a name in it
_Journal = dict[_Slot, tuple[dict[Value, Value], Value]]


class _Break(Exception):
    pass


class _Continue(Exception):
    pass


_SIGNALS = (Return, _Break, _Continue, Raised)


@functools.lru_cache(maxsize=256)  # many scripts of a project import the same modules
def _size(node: ast.AST) -> int:
    return sum(1 for _ in ast.walk(node)) * _NODE_FUEL


class Interpreter(Assigner):
    def __init__(self, project: Surroundings | None) -> None:
        super().__init__(project)
        self._allowance = _FILE_FUEL
        self._journal: _Journal | None = None  # what the innermost doubtful branch has overwritten
        self._may_break = False
        self._recovering = False  # an enclosing `try` has another way to go on

    def run_cell(self, number: int, tree: ast.Module) -> None:
        for statement in tree.body:
            size = _size(statement)
            self._allowance += size
            self.cell, self.conditions = number, ()
            self.fuel = granted = min(self._allowance, max(_STATEMENT_FUEL, size, self._allowance - _FILE_FUEL // 2))
            try:
                self.run([statement], shows=statement is tree.body[-1] and number > 0)
            except _SIGNALS as signal:
                # A stub, or a plain exit, really ends here. Any other error may be this interpreter's mistake.
                if isinstance(signal, Raised) and signal.name not in ("NotImplementedError", "SystemExit"):
                    self.gap(f"The code seems to raise {signal.name or 'an error'} here.")
                return
            except (OutOfFuel, RecursionError):
                self._journal = None
                self._give_up(statement)
                self.gap("This would take too long to follow.")
            finally:
                self._allowance -= granted - max(self.fuel, 0)

    def run_module(self, tree: ast.Module, *, paid: bool) -> None:
        self.fuel += _size(tree) if paid else 0
        journal, self._journal = self._journal, None  # it stays loaded when the branch that imported it is undone
        try:
            with contextlib.suppress(*_SIGNALS):
                self.run(tree.body)
        finally:
            self._journal = journal

    def finish(self) -> None:
        """Call what the code handed to a web framework or a command line, and point out what nothing calls."""
        own = [function for function in self.registered if function.node in self.uncalled]
        for function in (*own, *(function for function in self.registered if function.file)):
            # What other modules register counts only until one of them has trained a model.
            if not function.file or (self.mentions_svm and not any(isinstance(e, Training) for e in self.events)):
                given = {} if "command" in function.decorators else {UNKNOWN: Unknown()}
                self.run_call(function, Partial(function, (), given))
        if self.project:
            unused.judge_definitions(self, self.project, self.run_call)
            unused.reserve_test_rows(self)
        self.note_uncalled()

    def run_call(self, at: Function, function: Value) -> None:
        """Call something from the top of the file, as one more statement."""
        self.globals.names[""] = function
        call = ast.copy_location(ast.Expr(ast.Call(ast.Name(""), [], [])), at.node)
        self._allowance += _size(at.node)
        self.run_cell(at.cell, ast.fix_missing_locations(ast.Module([call], [])))

    def _give_up(self, statement: ast.stmt) -> None:
        self.at(statement)
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.bind(node.id, Unknown(frozenset({Flag.LOST})))

    def run(self, body: Sequence[ast.stmt], shows: bool = False) -> None:
        for statement in body:
            self.spend(1)
            try:
                if shows and isinstance(statement, ast.Expr):  # a notebook displays a cell's last value
                    value = self.evaluate(statement.value)
                    self.at(statement)
                    text.show(self, [value])
                elif method := getattr(self, "_" + type(statement).__name__, None):
                    method(statement)
            except (*_SIGNALS, RecursionError):
                raise
            except Exception as error:  # code that Python would reject can ask anything of a library's stand-in
                self._give_up(statement)
                self.fault(error)

    def store(self, names: dict[Value, Value], name: Value, value: Value) -> None:
        if isinstance(names, Session):
            if value is None or value is False:  # only a first run starts so
                return
        elif self._journal is not None:
            self._journal.setdefault((id(names), name), (names, names.get(name, _UNBOUND)))
        names[name] = value

    def _Expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def _Assert(self, node: ast.Assert) -> None:
        self.evaluate(node.test)

    def _FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self.bind(node.name, self.decorated(node, self.function(node)))

    _AsyncFunctionDef = _FunctionDef

    def _ClassDef(self, node: ast.ClassDef) -> None:
        self.bind(node.name, self.decorated(node, self.define_class(node)))

    def _Return(self, node: ast.Return) -> None:
        value = self.evaluate(node.value)
        if self.stack:
            self.at(node)
            text.name(self, getattr(self.stack[-1][0].node, "name", ""), value)
        raise Return(value)

    def _Raise(self, node: ast.Raise) -> None:
        self.evaluate(node.exc)  # as in `raise SystemExit(main())`
        self.at(node)
        error = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        raise Raised(getattr(error, "id", getattr(error, "attr", "")))

    def _Break(self, node: ast.Break) -> None:
        raise _Break

    def _Continue(self, node: ast.Continue) -> None:
        raise _Continue

    def _With(self, node: ast.With | ast.AsyncWith) -> None:
        for item in node.items:
            value = self.evaluate(item.context_expr)
            if item.optional_vars:
                self.assign(item.optional_vars, value)
        self.run(node.body)

    _AsyncWith = _With

    def _Try(self, node: ast.Try | ast.TryStar) -> None:
        """A handler is followed only when an error is certain: what else a library may raise cannot be told."""
        try:
            self._attempt(node)
        except _SIGNALS:
            self.run(node.finalbody)
            raise
        self.run(node.finalbody)

    def _attempt(self, node: ast.Try | ast.TryStar) -> None:
        kept = self.trying, self._recovering
        self.trying, self._recovering = self.trying + 1, self._recovering or any(map(recovers, node.handlers))
        try:
            self.run(retraining(node) or node.body)
            body = node.orelse
        except Raised as error:
            if not node.handlers or error.name == "SystemExit":
                raise
            body = next((h for h in node.handlers if h.type and error.name in ast.dump(h.type)), node.handlers[-1]).body
        finally:
            self.trying, self._recovering = kept
        self.run(body)

    _TryStar = _Try

    def _For(self, node: ast.For | ast.AsyncFor) -> None:
        for item in self.turns(node.iter):
            self.assign(node.target, item)
            if not self._turn(node.body, item):
                return
        self.run(node.orelse)

    _AsyncFor = _For

    def _turn(self, body: list[ast.stmt], item: Value = None) -> bool:
        try:
            with conditions.turn(self, item):
                self.run(body)
        except _Break:
            return False
        except _Continue:
            pass
        return True

    def _While(self, node: ast.While) -> None:
        doubtful, known_events = 0, len(self.events)
        generator = shuffling.global_generator(self)
        state = dict(generator.params)
        for _ in range(_MOST_TURNS):
            asked = self.asked
            known = operators.truth(self.evaluate(node.test))
            if known is False:
                self.run(node.orelse)
                return
            self._may_break = False
            if not self._turn(node.body):
                return
            if self.asked > asked:  # a menu: a person who asks again repeats no experiment
                generator.params = dict(state)
            doubtful += known is None or self._may_break
            if doubtful == 3:
                break
        else:
            if models_something(node) or any(isinstance(event, Training) for event in self.events[known_events:]):
                self.at(node.test)
                self.gap("This loop was not followed to its end.")
        for part in ast.walk(node):
            if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store) and is_number(self.lookup(part.id)):
                self.bind(part.id, Unknown())

    def _If(self, node: ast.If) -> None:
        condition = self.evaluate(node.test)
        known = operators.truth(condition)
        if known and isinstance(node.body[-1], ast.Raise) and not node.orelse and not self._recovering:
            return  # working code gets past its own guards, so it is the stand-ins that fail this one
        if known is None:
            self._either(node.test, condition, [node.body, node.orelse])
        else:
            self.run(node.body if known else node.orelse)

    def _Match(self, node: ast.Match) -> None:
        subject = self.evaluate(node.subject)
        for case in node.cases if isinstance(subject, SCALARS) else ():
            patterns = case.pattern.patterns if isinstance(case.pattern, ast.MatchOr) else [case.pattern]
            if case.guard or not all(isinstance(each, ast.MatchValue | ast.MatchAs) for each in patterns):
                break
            if any(not isinstance(each, ast.MatchValue) or self.evaluate(each.value) == subject for each in patterns):
                self.run(case.body)
                return
        self._either(node.subject, subject, [case.body for case in node.cases])

    def _either(self, test: ast.expr, condition: Value, bodies: list[list[ast.stmt]]) -> None:
        self.at(test)
        ways = [Condition(self.place, condition, holds=not n) for n in range(len(bodies))]
        collected = self.collected
        outcomes = [self._branch(body, way) for body, way in zip(bodies, ways, strict=True)]
        if isinstance(outcomes[0][1], _Continue) and len(ways) == 2:  # the rest of the turn is its `else`
            matters = self.collected > collected or conditions.outcomes(condition) is not None
            self.conditions += (replace(ways[1], by_row=matters),)
        signals = [signal for _, signal in outcomes if signal]
        self.returned += [signal.value for signal in signals if isinstance(signal, Return)]
        self._may_break |= any(isinstance(signal, _Break | Return) for signal in signals)
        lasting = [writes for writes, signal in outcomes if not signal or isinstance(signal, _Break | _Continue)]
        slots = {slot: names for writes in lasting for slot, (names, _) in writes.items()}
        self.at(test)
        # `if p == t: correct += 1` is a score; `if score > best: best = score` is a choice.
        marks = scores.counted(self, condition) if slots else NO_MARKS
        compared = set(only(marks_of(condition), Result))
        kept = marks_of([value for writes in lasting for _, value in writes.values()])
        stops = compared and any(isinstance(signal, _Break) for signal in signals)  # at the first that is good enough
        if not isinstance(condition, Table) and (compared & kept or stops) and not is_guard(test):
            marks = scores.compare(self, condition, keeps=self.in_project)
        for slot, names in slots.items():
            values = [writes[slot][1] if slot in writes else names.get(slot[1]) for writes in reversed(lasting)]
            value = join(values, marks)
            if Flag.TUNED in marks and isinstance(value, SCALARS) and value is not None:
                value = Unknown(marks, options=(value,))
            if Flag.COLUMNS in marks_of(value if isinstance(value, Unknown) else None):
                value = conditions.chosen(value, conditions.choosing(self, [condition]))
            self.store(names, slot[1], derived(value) if isinstance(value, Array) and not value else value)
        if len(signals) == len(bodies):
            raise min(signals, key=lambda signal: (_Continue, _Break, *_SIGNALS).index(type(signal)))

    def _branch(self, body: list[ast.stmt], condition: Condition) -> tuple[_Journal, Exception | None]:
        """Follow a branch and undo its bindings. Gives those bindings, and what ended it early."""
        outer, signal = self._journal, None
        journal: _Journal = {}
        self._journal = journal
        try:
            with conditions.assuming(self, condition):
                self.run(body)
        except _SIGNALS as raised:
            signal = raised
        finally:
            self._journal = outer
        writes = {slot: (names, names.get(slot[1])) for slot, (names, _) in journal.items()}
        for (_, name), (names, before) in journal.items():
            if before is _UNBOUND:
                names.pop(name, None)
            else:
                names[name] = before
        return writes, signal
