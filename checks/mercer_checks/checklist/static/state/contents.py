"""Looking into a value, at any depth and for a price."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar

from mercer_checks.checklist.static.state.marks import NO_MARKS, Marks
from mercer_checks.checklist.static.state.values import LONGEST, SCALARS, Array, Guess, Table, Text, Unknown, Value

# Spends the running interpreter's fuel. Nearly everything looks into containers, so that is paid for in one place.
METER: ContextVar[Callable[[int], None]] = ContextVar("meter")


def leaves(value: Value) -> Iterator[Value]:
    """What a container holds, at any depth. It stops in time on one that holds itself, or is vast."""
    pending, budget = [value], 4 * LONGEST
    charged = budget
    while pending and budget > 0:
        item = pending.pop()
        budget -= 1
        if charged - budget > 200:
            METER.get()((charged - budget) // 10)
            charged = budget
        if isinstance(item, Array) and item.guessed:
            yield Guess(0)
        elif isinstance(item, list | tuple | dict | Text):
            inner = item.parts if isinstance(item, Text) else list(item.values()) if isinstance(item, dict) else item
            budget -= len(inner) // 2
            pending.extend(reversed(inner))
        else:
            yield item
    if pending:
        yield Unknown()


def is_constant(value: Value) -> bool:
    return isinstance(value, SCALARS) or all(isinstance(leaf, SCALARS) for leaf in leaves(value))


def identity(values: Value) -> str:
    """The same text for the same arguments. The caller keeps them, so that no id is used again."""
    return repr(
        [
            leaf if isinstance(leaf, SCALARS) else hash(leaf.rows) if isinstance(leaf, Table) else id(leaf)
            for leaf in leaves(values)
        ]
    )


def is_number(value: Value) -> bool:
    return isinstance(value, int | float)


def marks_of(*values: Value) -> Marks:
    found = [
        leaf.all_marks if isinstance(leaf, Table) else leaf.marks
        for leaf in leaves(values)
        if isinstance(leaf, Table | Unknown)
    ]
    return found[0] if len(found) == 1 else NO_MARKS.union(*found)


def derived(*values: Value) -> Unknown:
    """Something unknown that was computed from these values."""
    return Unknown(marks_of(*values))


def plain(value: Value) -> Value:
    return value.value if isinstance(value, Guess) else value
