"""Words that are counted by hand. The counts are a statistic of the rows, and so is a vocabulary chosen by them.

A vocabulary often shapes features by steering a loop, which leaves no mark on them. So it is also noted when a
loop, or an estimator, consults one.
"""

from dataclasses import replace

from mercer_checks.checklist.events import VOCABULARY
from mercer_checks.checklist.models import Model
from mercer_checks.checklist.static.operations import rows
from mercer_checks.checklist.static.state.contents import marks_of
from mercer_checks.checklist.static.state.machine import Machine
from mercer_checks.checklist.static.state.marks import Lesson, Prediction, Statistic, only, taught
from mercer_checks.checklist.static.state.values import Table, Unknown, Value


def may_be_words(machine: Machine, value: Value) -> bool:
    """In a loop over rows, each row has counts of its own. A column with one value a row is most likely the labels."""
    is_column = isinstance(value, Table) and value.name and not value.name.endswith(("explode", "stack"))
    return not (machine.visited or is_column)


def start(machine: Machine, words: Value, loops: int | None = None) -> Unknown:
    lesson = Lesson(machine.place, Model(VOCABULARY, "learner"), frozenset(), by_hand=True)
    machine.tallies[lesson] = machine.loops if loops is None else loops
    tally = Unknown(frozenset({Statistic(lesson)}))
    count(machine, tally, words)
    tally.marks |= marks_of(words)
    return tally


def count(machine: Machine, tally: Value, words: Value) -> None:
    """Add words to a value, if it is a tally. To fill one is not to consult it."""
    for lesson in held(machine, tally):
        tables = rows.tables_in([words]) or rows.tables_in(machine.visited)
        lesson.rows = lesson.rows.union(*(table.rows for table in tables))
        machine.consulted.pop(lesson, None)


def key_for(machine: Machine, owner: Value, key: Value, value: Value) -> Value:
    """The key under which a number is stored. In a dict that outlives the rows, their words are being counted."""
    if not isinstance(key, Table) or not rows.is_any_row(key) or only(key.marks, Prediction):
        return key
    is_shared = id(owner) in machine.remember("shared dicts", dict)
    if is_shared and len(machine.visited) > 1 and isinstance(value, int | Unknown):
        tally = machine.remember(("tally", id(owner)), lambda: start(machine, None, loops=0))
        count(machine, tally, key)
        return tally
    if isinstance(owner, Unknown):
        count(machine, owner, key)
    return key


def note(machine: Machine, value: Value) -> None:
    if isinstance(value, dict) and not value and not machine.visited:
        machine.remember("shared dicts", dict)[id(value)] = value  # it is kept, so that its id is not used again


def held(machine: Machine, value: Value) -> list[Lesson]:
    """The tallies that a value was computed from."""
    marks = marks_of(value, list(value) if isinstance(value, dict) else ()) if machine.tallies else ()
    found = (each.lesson for each in only(marks, Statistic) if each.lesson in machine.tallies)
    return sorted(found, key=lambda lesson: lesson.place)


def for_word(machine: Machine, word: Value, value: Value) -> Value:
    """What is computed for each word of a vocabulary rests on the counts that chose the words."""
    marks = frozenset(map(Statistic, held(machine, word)))
    if marks and isinstance(value, Table):
        return value.but(marks=value.marks | taught(marks))
    return replace(value, marks=value.marks | marks) if marks and isinstance(value, Unknown) else value


def consult(machine: Machine, value: Value, *, anywhere: bool = False) -> None:
    if machine.loops or anywhere:
        used = (each for each in held(machine, value) if anywhere or machine.loops > machine.tallies[each])
        machine.consulted.update(dict.fromkeys(used))
