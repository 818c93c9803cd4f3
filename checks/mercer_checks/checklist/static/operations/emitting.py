"""Tables and lessons as events describe them."""

from mercer_checks.checklist.events import Data, Rows, Transform
from mercer_checks.checklist.sklearn_facts import UNKNOWN
from mercer_checks.checklist.static.operations.rows import origin, related, row_set, sources
from mercer_checks.checklist.static.state.contents import marks_of
from mercer_checks.checklist.static.state.machine import Machine
from mercer_checks.checklist.static.state.marks import Filter, Flag, Lesson, Part, only
from mercer_checks.checklist.static.state.values import Table


def data(machine: Machine, table: Table, trained: Table | None = None) -> Data:
    """A table as an event describes it. Its rows are withheld if how they overlap those `trained` on is made up."""
    marks = table.all_marks
    lessons = sorted(only(marks, Lesson), key=lambda lesson: (lesson.place, lesson.id or 0))
    steps = tuple(announce(machine, lesson) for lesson in lessons)
    for lesson in machine.consulted:
        announce(machine, lesson)
    rows: Rows | None = row_set(table.rows) or None
    if rows and trained:
        if rows.isdisjoint(trained.rows):
            if not related(table, trained) and "vague" in (origin(machine, table), origin(machine, trained)):
                rows = rows if _named_apart(machine, table, trained) else None
        elif differences := set(only(marks, Filter)) ^ set(only(trained.marks, Filter)):
            unseen = any(each.unseen for each in differences)
            if unseen or (len(differences) > 1 and rows != row_set(trained.rows)):
                told = not unseen and not any(UNKNOWN in each.condition for each in differences)
                rows = None if told or not _differ_by_name(table, trained) else _rest(machine, table, trained)
        elif Flag.LOST in marks and Part("train") in trained.marks - marks:
            rows = None
    return Data(rows, steps, Flag.LOST not in marks, table.one_hot, Flag.INDIRECT in marks)


def _rest(machine: Machine, table: Table, trained: Table) -> Rows | None:
    """The rows that were not trained on. Validation rows get numbers of their own, to stay apart from a test."""
    rest, has_test = row_set(table.rows) - row_set(trained.rows), Part("test") in machine.remember("parts", set)
    return frozenset(~row for row in rest) if rest and has_test and Part("validation") in table.marks else rest or None


def _differ_by_name(table: Table, trained: Table) -> bool:
    mine, theirs = only(table.marks, Part), only(trained.marks, Part)
    apart = len(mine) == 1 and mine[0] not in theirs and Part("train") in theirs
    return apart and Flag.LOST not in table.marks | trained.marks


def _named_apart(machine: Machine, table: Table, trained: Table) -> bool:
    """Whether rows that were not followed from their source are, by the code's names, held out from the others."""
    seen, lessons = row_set((*table.rows, *trained.rows)), only(marks_of(table, trained), Lesson)
    if not _differ_by_name(table, trained) or any(lesson.rows.isdisjoint(seen) for lesson in lessons):
        return False  # a step may have learned from these rows under another number
    believed = machine.remember("named apart", set)
    believed.add(sources(table.rows))
    return len(believed) <= 2  # any more may be new partitions, or the same ones again


def announce(machine: Machine, lesson: Lesson) -> int:
    if lesson.id is None:
        lesson.id = machine.new_id()
        machine.emit(Transform(lesson.place, lesson.id, lesson.model, lesson.rows or None, lesson.by_hand))
    return lesson.id
