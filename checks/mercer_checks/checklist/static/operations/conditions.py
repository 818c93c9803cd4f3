"""What a condition that may go either way does to the values that are collected under it.

In a loop over rows it keeps some of them, and its other branch keeps the rest. If it rests on a statistic, whatever
it keeps has learned from that statistic's rows.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress

from mercer_checks.checklist.models import Model
from mercer_checks.checklist.static.operations import rows, tallies
from mercer_checks.checklist.static.state.contents import marks_of
from mercer_checks.checklist.static.state.machine import Condition, Machine
from mercer_checks.checklist.static.state.marks import (
    NO_MARKS,
    Filter,
    Flag,
    Lesson,
    Marks,
    Result,
    Statistic,
    only,
    taught,
)
from mercer_checks.checklist.static.state.objects import Instance
from mercer_checks.checklist.static.state.values import Position, Table, Unknown, Value

_CHOICE = Model("choice of columns", "learner")
_MOST_FIELDS = 50


@contextmanager
def assuming(machine: Machine, *conditions: Condition) -> Iterator[None]:
    outer, machine.conditions = machine.conditions, (*machine.conditions, *conditions)
    try:
        yield
    finally:
        machine.conditions = outer


@contextmanager
def turn(machine: Machine, item: Value) -> Iterator[None]:
    """One turn of a loop. What was decided outside a loop over rows cannot tell those rows apart."""
    outer = machine.conditions, machine.visited, machine.loops
    machine.loops += not tallies.held(machine, item)
    parts = item.values() if _is_record(item) else item if isinstance(item, tuple | list) and len(item) < 9 else [item]
    if visited := [part for part in parts if rows.is_any_row(part)]:
        machine.conditions = tuple(replace(each, by_row=False) for each in machine.conditions)
        machine.visited = (*machine.visited, *visited)
    try:
        yield
    finally:
        machine.conditions, machine.visited, machine.loops = outer


def outcomes(value: Value) -> tuple[bool, ...] | None:
    """How a condition comes out for each row, if that was played out."""
    return tuple(map(bool, value.values)) if isinstance(value, Position) else getattr(value, "bits", None)


def kept(machine: Machine, value: Value) -> Value:
    """A value as it is put into a list."""
    machine.collected += 1
    if isinstance(value, Instance) and value.cls.fields:  # a record, whose fields are then its row's columns
        value = next(filter(rows.is_any_row, rows.tables_in(list(value.names.values()))), value)
    if not machine.conditions:
        return value
    if isinstance(value, Table) and value.form == "rows":  # what two branches add are no copies of each other
        value = value.but(marks=value.marks | {Filter(f"? {_ways(machine)}")}, just=value.just)
    return chosen(_narrowed(machine, value), deciding(machine))


def _ways(machine: Machine) -> int:
    """A number for the branches that are being followed."""
    ways: int = machine.remember(("ways", *((each.place, each.holds) for each in machine.conditions)), machine.new_id)
    return ways


def _is_record(value: Value) -> bool:
    """Whether a value is a dict that holds the fields of one row."""
    return type(value) is dict and len(value) < _MOST_FIELDS and any(map(rows.is_any_row, value.values()))


def _narrowed(machine: Machine, value: Value) -> Value:
    if type(value) in (list, tuple) and len(value) < 9:  # a row with its label
        return type(value)(_narrowed(machine, part) if rows.is_any_row(part) else part for part in value)
    if _is_record(value):
        return {key: _narrowed(machine, part) if rows.is_any_row(part) else part for key, part in value.items()}
    if not rows.is_any_row(value):
        return value
    if not machine.visited:  # the loop runs over records, and this is what one of them holds
        return rows.vague(machine, value, _ways(machine)) if isinstance(value, Table) else value
    count = len(value.values if isinstance(value, Position) else value.rows)
    keeps, names = [True] * count, []
    for condition in (each for each in machine.conditions if each.by_row):
        bits = outcomes(condition.value)
        if bits is None or len(bits) != count:
            bits = rows.made_up_bits(Table(tuple(range(count))), str(replace(condition.place, file="")))
        keeps = [keep and bit == condition.holds for keep, bit in zip(keeps, bits, strict=True)]
        names.append(f"? {condition.place} {condition.holds}")
        machine.spend(count // 50)
    if not names:
        return value
    if isinstance(value, Position):
        return Position(values=tuple(compress(value.values, keeps))) if any(keeps) else Unknown()
    return rows.filtered(machine, value, keeps, " ".join(names))


def deciding(machine: Machine) -> Marks:
    """The marks of a choice that is made under the present conditions."""
    return choosing(machine, [condition.value for condition in machine.conditions])


def choosing(machine: Machine, keys: Value) -> Marks:
    """The marks of whatever is ranked or picked by these values."""
    marks = marks_of([key for key in keys if not isinstance(key, Table)])
    if only(marks, Result):  # to choose by scores is for test-held-out to judge
        return NO_MARKS
    known = machine.remember("choices", dict)
    lessons = (statistic.lesson for statistic in only(marks, Statistic))
    return frozenset(
        known.setdefault((each.place, each.rows), Statistic(Lesson(each.place, _CHOICE, each.rows, by_hand=True)))
        for each in lessons
    )


def chosen(value: Value, marks: Marks, depth: int = 0) -> Value:
    """A column, or its name or number, with the marks of the choice that picked it."""
    if not marks or isinstance(value, Position) or rows.is_any_row(value):
        return value
    if type(value) in (list, tuple) and depth < 2:
        return type(value)(chosen(item, marks, depth + 1) for item in value)
    if isinstance(value, Table):
        return value.but(marks=value.marks | taught(marks)) if value.name else value
    if isinstance(value, str):
        return Unknown(marks | {Flag.COLUMNS}, options=(value,))
    if isinstance(value, int) or (isinstance(value, Unknown) and not value.table):
        return Unknown(marks_of(value) | marks)
    return value
