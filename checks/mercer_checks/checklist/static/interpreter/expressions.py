"""Evaluating expressions."""

import ast
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence

from mercer_checks.checklist.events import Fit, Place, Predict, Score, Split
from mercer_checks.checklist.sklearn_facts import UNKNOWN
from mercer_checks.checklist.static.libraries import dispatch
from mercer_checks.checklist.static.operations import (
    conditions,
    naming,
    operators,
    rows,
    scores,
    subscripts,
    tallies,
    text,
)
from mercer_checks.checklist.static.operations.joining import join
from mercer_checks.checklist.static.state.contents import derived, is_number, leaves, marks_of
from mercer_checks.checklist.static.state.machine import Condition, Machine
from mercer_checks.checklist.static.state.marks import Result, only, taught
from mercer_checks.checklist.static.state.objects import Estimator, Function, Instance, Scope
from mercer_checks.checklist.static.state.values import LONGEST, SCALARS, Guess, Position, Table, Text, Unknown, Value

_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
_LOOP_FUEL = 4000  # a loop over numbers that would cost more than this is sampled
_INNER_FUEL = 3 * _LOOP_FUEL  # one that has cost more than this in all is only touched on
_SAMPLES = 5


class Evaluator(Machine):
    def __init__(self) -> None:
        super().__init__()
        self.cell, self.file = 0, ""
        self.scope = self.globals = Scope()
        self.yielded: list[Value] = []
        self._spent: dict[ast.expr, int] = {}  # by each loop

    @abstractmethod
    def assign(self, target: ast.expr, value: Value) -> None: ...

    @abstractmethod
    def function(self, node: ast.Lambda) -> Function: ...

    def at(self, node: ast.expr | ast.stmt) -> None:
        end = node.end_lineno or 0, node.end_col_offset or 0
        self.place = Place(self.cell, node.lineno, node.col_offset, *end, self.file)

    def evaluate(self, node: ast.expr | None) -> Value:
        if node is None:
            return None
        self.spend(1)
        method = getattr(self, "_" + type(node).__name__, None)
        return method(node) if method else Unknown()

    def lookup(self, name: str) -> Value:
        if scope := self.scope.holding(name):
            return scope.names[name]
        return self.remember(("name", name), lambda: dispatch.undefined(name))

    def turns(self, node: ast.expr) -> Iterator[Value]:
        """The items for which a loop's body is followed: all of them, unless they are many and alike."""
        iterable = self.evaluate(node)
        if isinstance(iterable, Instance) and (method := iterable.cls.lookup("__iter__")):
            iterable = self.call(method, [iterable])
        items = subscripts.items_of(self, iterable)
        if items is None:
            known = len(self.events)
            yield (item := subscripts.any_item(self, iterable))
            # Do the partitions differ, and are the scores compared?
            telling = Split if rows.is_any_row(item) else Split | Score
            if any(isinstance(event, telling) for event in self.events[known:]):
                yield from (subscripts.any_item(self, iterable) for _ in range(2))
            elif isinstance(item, Position) and any(isinstance(event, Fit) for event in self.events[known:]):
                # The counter says where the rows are cut. Three real places replace the turn that stood for all.
                self.events[known:] = [e for e in self.events[known:] if not isinstance(e, Fit | Predict | Score)]
                yield from (Guess(max(item.values, default=0) * n // 5) for n in (2, 3, 4))
            return
        fuel = self.fuel
        yield from items[:1]
        alike = len(items) > 200 or all(map(is_number, items)) or (len(items) > rows.MOST_SETTINGS and _vague(items))
        if alike and len(items) > 3 and self._spent.get(node, 0) > _INNER_FUEL:
            yield from (items[1], items[-1])  # an inner loop, whose values earlier rounds have shown
        elif alike and len(items) > _SAMPLES + 1 and (fuel - self.fuel) * len(items) > _LOOP_FUEL:
            # Evenly spaced, with both ends, so that a grid keeps its span and its spacing.
            yield from (items[round(n * (len(items) - 1) / (_SAMPLES - 1))] for n in range(1, _SAMPLES))
        else:
            yield from items[1:]
        self._spent[node] = self._spent.get(node, 0) + fuel - self.fuel

    def condition(self, node: ast.expr) -> Condition:
        value = self.evaluate(node)
        self.at(node)
        return Condition(self.place, value)

    def _Constant(self, node: ast.Constant) -> Value:
        if isinstance(node.value, bytes):  # as the keys of a pickle from Python 2
            return node.value.decode("latin-1")
        huge = isinstance(node.value, int) and abs(node.value) > 1e300
        return node.value if (isinstance(node.value, SCALARS) or node.value is ...) and not huge else Unknown()

    def _Name(self, node: ast.Name) -> Value:
        value = self.lookup(node.id)
        if self.tallies:
            tallies.consult(self, value)
        return value

    def _Attribute(self, node: ast.Attribute) -> Value:
        owner = self.evaluate(node.value)
        self.at(node)
        value = self.attribute(owner, node.attr)
        if self.tallies:
            tallies.consult(self, value)
        return value

    def _Subscript(self, node: ast.Subscript) -> Value:
        owner, index = self.evaluate(node.value), self.evaluate(node.slice)
        self.at(node)
        return subscripts.get_item(self, owner, index)

    def _Slice(self, node: ast.Slice) -> Value:
        return slice(self.evaluate(node.lower), self.evaluate(node.upper), self.evaluate(node.step))

    def _items(self, nodes: Sequence[ast.expr]) -> list[Value]:
        items: list[Value] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                value = self.evaluate(node.value)
                known = subscripts.items_of(self, value)
                items += [subscripts.any_item(self, value)] if known is None else known[: max(LONGEST - len(items), 0)]
            else:
                items.append(self.evaluate(node))
        return items

    def _List(self, node: ast.List | ast.Set) -> Value:
        return self._items(node.elts)

    _Set = _List

    def _Tuple(self, node: ast.Tuple) -> Value:
        return tuple(self._items(node.elts))

    def _Dict(self, node: ast.Dict) -> Value:
        result: dict[Value, Value] = {}
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            key, value = self.evaluate(key_node), self.evaluate(value_node)
            if key_node is None:
                result.update(value if isinstance(value, dict) else {Unknown(): value})
            else:
                self.at(value_node)
                text.name(self, key, value)
                result[subscripts.key_of(key)] = value
        return result

    def _BinOp(self, node: ast.BinOp) -> Value:
        left, right = self.evaluate(node.left), self.evaluate(node.right)
        self.at(node)
        return operators.binary(self, operators.SYMBOLS[type(node.op)], left, right)

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        return operators.unary(self, node.op, self.evaluate(node.operand))

    def _BoolOp(self, node: ast.BoolOp) -> Value:
        possible: list[Value] = []
        for operand in node.values:
            value = self.evaluate(operand)
            known = operators.truth(value)
            if known is isinstance(node.op, ast.Or):
                unset = isinstance(value, str | list) and all(getattr(each, "primary", False) for each in possible)
                if not possible or not known or (unset and self.in_project):  # an option falls back on its default
                    return value
                return True if isinstance(value, bool) else join([*possible, value])
            if known is None:
                possible.append(value)
        if len(possible) == 2 and all(isinstance(each, Table) for each in possible):
            return operators.binary(self, "&", *possible)
        return derived(possible) if len(possible) > 1 else possible[0] if possible else value

    def _Compare(self, node: ast.Compare) -> Value:
        left, results = self.evaluate(node.left), []
        for op, operand in zip(node.ops, node.comparators, strict=True):
            right = self.evaluate(operand)
            self.at(node)
            results.append(operators.binary(self, operators.SYMBOLS[type(op)], left, right))
            if results[-1] is False:
                return False
            left = right
        return results[0] if len(results) == 1 else all(each is True for each in results) or derived(results)

    def _IfExp(self, node: ast.IfExp) -> Value:
        condition = self.evaluate(node.test)
        known = operators.truth(condition)
        if known is not None:
            return self.evaluate(node.body if known else node.orelse)
        options = [self.evaluate(node.body), self.evaluate(node.orelse)]
        if isinstance(condition, Table):
            return condition.but(marks=condition.marks | marks_of(options))
        rivals = len(only(marks_of(condition), Result)) > 1 and not any(isinstance(each, str) for each in options)
        return scores.winner(self, options, condition) if rivals and not is_guard(node.test) else join(options)

    def _JoinedStr(self, node: ast.JoinedStr) -> Value:
        return text.joined([self.evaluate(part) for part in node.values])

    def _FormattedValue(self, node: ast.FormattedValue) -> Value:
        return text.formatted(self.evaluate(node.value), self.evaluate(node.format_spec))

    def _NamedExpr(self, node: ast.NamedExpr) -> Value:
        value = self.evaluate(node.value)
        self.assign(node.target, value)
        return value

    def _Lambda(self, node: ast.Lambda) -> Value:
        return self.function(node)

    def _Await(self, node: ast.Await) -> Value:
        return self.evaluate(node.value)

    def _Yield(self, node: ast.Yield) -> Value:
        self.yielded.append(self.evaluate(node.value))

    def _YieldFrom(self, node: ast.YieldFrom) -> Value:
        self.yielded += self.turns(node.value)

    def arguments(self, node: ast.Call) -> tuple[list[Value], dict[str, Value]]:
        args = self._items(node.args)
        kwargs: dict[str, Value] = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            if keyword.arg:
                kwargs[keyword.arg] = value
            elif isinstance(value, dict):
                kwargs.update({key if isinstance(key, str) else UNKNOWN: item for key, item in value.items()})
            else:
                kwargs[UNKNOWN] = value
        return args, kwargs

    def _Call(self, node: ast.Call) -> Value:
        function, (args, kwargs) = self.evaluate(node.func), self.arguments(node)
        self.at(node)
        if isinstance(node.func, ast.Attribute) and node.func.attr in ("append", "add") and len(args) == 1:
            args[0] = conditions.kept(self, args[0])
            if isinstance(node.func.value, ast.Name):
                text.name(self, node.func.value.id, args[0])
                args[0] = naming.collected(self, node.func.value.id, args[0])
        result = self.call(function, args, kwargs)
        if isinstance(result, Estimator):
            tallies.consult(self, [args, kwargs.get("vocabulary"), kwargs.get("stop_words")], anywhere=True)
        return result

    def _ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> Value:
        items: list[Value] = []

        def collect(item: Value) -> None:
            value = self.evaluate(node.elt)
            if is_number(value) and self.conditions and (hits := scores.counted(self, self.conditions[-1].value)):
                value = Unknown(hits)  # a 1 for each right answer
            value = tallies.for_word(self, item, value)
            items.append(conditions.kept(self, value if _is_size(node.elt) else _for_row(self, item, value)))

        self._comprehend(node, collect)
        return items if len(items) <= LONGEST else derived(items)

    _SetComp = _GeneratorExp = _ListComp

    def _DictComp(self, node: ast.DictComp) -> Value:
        items: dict[Value, Value] = {}

        def collect(_: Value) -> None:
            key = conditions.chosen(self.evaluate(node.key), conditions.deciding(self))
            items[subscripts.key_of(key)] = self.evaluate(node.value)

        self._comprehend(node, collect)
        return items

    def _comprehend(self, node: _Comprehension, collect: Callable[[Value], None]) -> None:
        def loop(depth: int, last: Value = None) -> None:
            if depth == len(node.generators):
                return collect(last)
            generator = node.generators[depth]
            for item in self.turns(generator.iter):
                with conditions.turn(self, item):
                    self.assign(generator.target, item)
                    tests = [self.condition(test) for test in generator.ifs]
                    if False not in (operators.truth(test.value) for test in tests):
                        with conditions.assuming(self, *(t for t in tests if operators.truth(t.value) is None)):
                            loop(depth + 1, item)
            return None

        outer, self.scope = self.scope, Scope(parent=self.scope)
        try:
            loop(0)
        finally:
            self.scope = outer


def is_guard(test: ast.expr) -> bool:
    """Whether a test only keeps a division from zero. It picks no winner."""
    return isinstance(test, ast.BinOp) or (isinstance(test, ast.Compare) and ast.unparse(test.comparators[0]) == "0")


def _vague(items: list[Value]) -> bool:
    return all(isinstance(leaf, Unknown | Table) for leaf in leaves(items))


def _is_size(node: ast.expr) -> bool:
    inner = node.func if isinstance(node, ast.Call) else node.value if isinstance(node, ast.Subscript) else None
    return getattr(inner, "id", getattr(inner, "attr", "")) in ("len", "shape")


def _for_row(machine: Machine, item: Value, value: Value) -> Value:
    """What a comprehension makes of each row of a table belongs to that row, however it was computed."""
    row = next((table for table in rows.tables_in([item]) if table.form == "element"), None)
    if isinstance(item, Position) and isinstance(value, Text) and not rows.tables_in([value]):
        row = rows.fresh(machine, "made", Guess(len(item.values)))
    if (
        row is None
        or isinstance(value, Position)
        or not isinstance(value, Unknown | Text | list)
        or only(marks_of(value), Result)
    ):
        return value
    matrix = next((table.pairs for table in rows.tables_in([value]) if table.pairs), None)
    return Table(row.rows, taught(marks_of(value)), row.exact, "element", pairs=matrix)
