"""Statements that bind names, or change what a name holds."""

import ast

from mercer_checks.checklist.events import Split
from mercer_checks.checklist.static.interpreter.imports import Importer
from mercer_checks.checklist.static.operations import naming, operators, rows, scores, subscripts, tallies, text
from mercer_checks.checklist.static.state.objects import Class, Estimator, Instance, Module
from mercer_checks.checklist.static.state.values import Fields, Table, Unknown, Value


class Assigner(Importer):
    def bind(self, name: str, value: Value) -> None:
        self.store(self.scope.outer.get(name, self.scope).names, name, value)

    def assign(self, target: ast.expr, value: Value) -> None:
        tallies.note(self, value)
        if isinstance(target, ast.Name):
            if isinstance(value, Unknown | Table):
                self.at(target)
                text.name(self, target.id, value)
            self.bind(target.id, naming.named(self, target.id, value))
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(target.elts, value)
        elif isinstance(target, ast.Subscript):
            owner, index = self.evaluate(target.value), self.evaluate(target.slice)
            self.at(target)
            if isinstance(owner, Table):
                value = tallies.for_word(self, index, value)
            subscripts.set_item(self, owner, tallies.key_for(self, owner, index, value), value)
            whole = (
                isinstance(target.value, ast.Subscript) and rows.is_any_row(owner) and self.evaluate(target.value.value)
            )
            if isinstance(whole, Table):  # `X[i][j] = ...` changes X
                whole.marks |= {mark for mark in subscripts.lessons_in(value) if not getattr(mark, "alone", False)}
        elif isinstance(target, ast.Attribute):
            owner = self.evaluate(target.value)
            self.at(target)
            text.name(self, target.attr, value)
            value = naming.named(self, target.attr, value)
            if isinstance(owner, Instance | Class | Module):
                self.store(owner.scope.names if isinstance(owner, Module) else owner.names, target.attr, value)
            elif isinstance(owner, Estimator | Fields):
                self.store(owner.params if isinstance(owner, Estimator) else owner, target.attr, value)
            elif isinstance(owner, Unknown):
                self.store(owner.parts, target.attr, value)
            elif isinstance(owner, Table) and target.attr not in ("columns", "index", "name"):
                subscripts.set_item(self, owner, target.attr, value)

    def _unpack(self, targets: list[ast.expr], value: Value) -> None:
        unwanted = all(getattr(target, "id", "") == "_" for target in targets[1::2])
        if unwanted and self.in_project and self.events and isinstance(split := self.events[-1], Split):
            self.remember("samples drawn", set).add(split)
        star = next((n for n, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
        if star is not None and isinstance(value, list | tuple) and len(value) >= len(targets) - 1:
            end = len(value) - (len(targets) - star - 1)
            value = [*value[:star], list(value[star:end]), *value[end:]]
        for target, item in zip(targets, subscripts.unpack(self, value, len(targets)), strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item)

    def _Assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        if isinstance(node.value, ast.BinOp) and getattr(node.value.left, "id", 0) == getattr(node.targets[0], "id", 1):
            value = scores.summed(self, self.evaluate(node.value.left), value)
        for target in node.targets:
            self.assign(target, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.evaluate(node.value))

    def _AugAssign(self, node: ast.AugAssign) -> None:
        before, change = self.evaluate(node.target), self.evaluate(node.value)
        self.at(node)
        if type(before) is list and isinstance(node.op, ast.Add):
            self.call(self.attribute(before, "extend"), [change])
            return
        if isinstance(node.target, ast.Subscript) and change == 1:  # `confusion[truth][guess] += 1`
            indices = [
                self.evaluate(part.slice)
                for part in (node.target, node.target.value)
                if isinstance(part, ast.Subscript)
            ]
            self.at(node)
            change = Unknown(hits) if (hits := scores.tallied(self, indices)) else change
        change = scores.summed(self, before, change)
        after = operators.binary(self, operators.SYMBOLS[type(node.op)], before, change)
        if isinstance(before, Table) and isinstance(after, Table):
            for view in (before, before.owner) if isinstance(node.target, ast.Name) else ():
                if view:  # other names for the array see the change
                    view.marks |= after.marks
        self.assign(node.target, after)

    def _Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                self.call(self.attribute(self.evaluate(target.value), "pop"), [self.evaluate(target.slice)])

    def _Global(self, node: ast.Global) -> None:
        self.scope.outer.update(dict.fromkeys(node.names, self.scope.module))

    def _Nonlocal(self, node: ast.Nonlocal) -> None:
        for name in node.names:
            scope = self.scope.parent and self.scope.parent.holding(name)
            self.scope.outer[name] = scope or self.scope
