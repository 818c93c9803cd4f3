"""The interpreter's values.

Constants are Python's own numbers, strings, lists, tuples and dicts. Data is a Table of stand-in rows. Whatever else
cannot be known is an Unknown. Tables and Unknowns carry marks, which say what they were computed from.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, TypeAlias, TypeVar

from mercer_checks.checklist.events import Data, Place, Rows
from mercer_checks.checklist.models import Axis, Model
from mercer_checks.checklist.sklearn_facts import Facts, Kind, Trait

Value: TypeAlias = Any
Marks: TypeAlias = frozenset[object]
T = TypeVar("T")

NO_MARKS: Marks = frozenset()
LONGEST = 5000  # items in a constant; anything longer is an Unknown
# Spends the running interpreter's fuel. Nearly everything looks into containers, so that is paid for in one place.
METER: ContextVar[Callable[[int], None]] = ContextVar("meter")
SCALARS = (int, float, str, bool, type(None))


class Flag(Enum):
    LOST = "passed through code that was not followed"
    TUNED = "computed from the winner of a search"
    FITTED = "computed from what a model learned"
    COLUMNS = "names columns"
    ADDED = "a column that was appended to its frame"
    CHECKED = "computed from a matrix whose eigenvalues were taken"


@dataclass(eq=False)
class Lesson:
    """Mark: shaped by something that was learned from rows. It becomes a Transform once it reaches a model."""

    place: Place
    model: Model
    rows: Rows
    by_hand: bool = False
    id: int | None = None


@dataclass(frozen=True)
class Statistic:
    """Mark: a summary of rows. It teaches its lesson to any table that it is combined with."""

    lesson: Lesson


@dataclass(frozen=True)
class Prediction:
    """Mark: a model's output. `against` is the metric that a sum would make of it, once it has met the truth."""

    fit: int | None
    data: Data
    method: str
    against: str = ""


@dataclass(frozen=True)
class Result:
    """Mark: computed from the score, or the margins, of this event."""

    id: int
    margin: bool = False


@dataclass(frozen=True)
class Folds:
    """Mark: taken from a search's `cv_results_`, whose greatest score is its `best_score_`."""

    search: int


@dataclass(frozen=True)
class Filter:
    """Mark: rows were chosen by a condition on values, whose outcome is made up."""

    condition: str


@dataclass(eq=False)
class Unknown:
    marks: Marks = NO_MARKS
    path: str = ""  # the dotted name of something imported
    options: tuple[Value, ...] = ()  # the constants that it may be
    axis: Axis | None = None  # it is drawn from this, or runs through it
    primary: bool = False  # it comes from outside, so as data it is a data set of its own
    via: "tuple[Unknown, Value] | None" = None  # what it is an attribute or item of
    parts: dict[Value, Value] = field(default_factory=dict)  # attributes and items, the same each time
    table: "Table | None" = None  # what it became when it was first used as data


@dataclass(frozen=True)
class Guess:
    """A number that is true of the stand-in rows only, such as the length of a file's table."""

    value: float


@dataclass(frozen=True)
class Pairs:
    formula: str  # the same for matrices that are made in the same way
    sign: str = ""  # what is certain of it: "psd", "distance" or "-distance"


@dataclass(eq=False)
class Table:
    """Anything with a row for each sample: a matrix, a frame, a column, predictions."""

    rows: tuple[int, ...]
    marks: Marks = NO_MARKS
    exact: bool = False  # the real table has just this many rows
    # An "element" is any one row, met in a loop; "blank" is np.zeros, waiting to be filled.
    form: Literal["rows", "element", "index", "transposed", "blank", "grouped"] = "rows"
    frame: bool = False  # subscripts name columns
    columns: dict[str, Marks] = field(default_factory=dict)  # the further marks of columns that were assigned
    name: str = ""  # which column it is, and what was done to it
    bits: tuple[bool, ...] | None = None  # it is a mask
    classes: tuple[int, ...] | None = None  # it holds labels, with classes of these sizes
    pairs: Pairs | None = None  # it is a matrix over pairs of rows
    mirror: "Table | None" = None  # what it is the transpose of
    # True of this very value only: it is a Python list, a frame whose index was just reset, or random integers.
    just: Literal["", "listed", "renumbered", "drawn"] = ""
    owner: "Table | None" = None  # the frame that it is a column of

    def but(self, **changes: Value) -> "Table":
        table = object.__new__(Table)  # far quicker than `dataclasses.replace`, and this is the commonest step
        vars(table).update(vars(self), columns=dict(self.columns), owner=None, mirror=None, just="")
        vars(table).update(changes)
        return table

    @property
    def all_marks(self) -> Marks:
        return self.marks.union(*self.columns.values()) if self.columns else self.marks


class Array(list[Value]):
    """A NumPy array of known length."""

    guessed = False  # its items are positions among stand-in rows


class Ranked(list[Value]):
    """A list sorted by score: to take an end of it is to choose."""

    keys: Marks = NO_MARKS


class Fields(dict[Value, Value]):
    """A dict whose items are attributes too: a Bunch, a namespace, a small frame of results."""


@dataclass(frozen=True, eq=False)
class Text:
    """A string with values in it that are not known."""

    parts: tuple[Value, ...]


@dataclass(frozen=True)
class Fitted:
    id: int | None  # the Fit or Search
    table: Table
    lesson: Lesson
    relearns: Lesson | None = None  # a step of it learns anew from whatever rows it is given


@dataclass(eq=False)
class Estimator:
    name: str
    facts: Facts
    params: dict[str, Value]
    fitted: Fitted | None = None

    @property
    def kind(self) -> Kind:
        return self.facts.kind


def has_trait(value: Value, trait: Trait) -> bool:
    return isinstance(value, Estimator) and trait in value.facts.traits


@dataclass(eq=False)
class Scope:
    names: dict[str, Value] = field(default_factory=dict)
    parent: "Scope | None" = None
    outer: dict[str, "Scope"] = field(default_factory=dict)  # names declared global or nonlocal


@dataclass(eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope
    cell: int
    defaults: dict[str, Value]
    decorators: frozenset[str] = frozenset()
    owner: "Class | None" = None


@dataclass(eq=False)
class Class:
    name: str
    bases: list[Value]
    names: dict[str, Value]
    fields: list[str]  # annotated names, which a dataclass or a NamedTuple takes as arguments

    def lookup(self, name: str, *, skip_own: bool = False) -> Value:
        pending, seen = [self], 0
        while pending and seen < 50:
            cls, seen = pending.pop(0), seen + 1
            if name in cls.names and not (skip_own and cls is self):
                return cls.names[name]
            pending += [base for base in cls.bases if isinstance(base, Class)]
        return None


@dataclass(eq=False)
class Instance:
    cls: Class
    names: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Partial:
    """A function with some arguments given; also a method of one of the audited code's own objects."""

    function: Value
    args: tuple[Value, ...]
    kwargs: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Method:
    """An attribute of a library's value, or an indexer such as `iloc`."""

    owner: Value
    name: str


@dataclass(frozen=True, eq=False)
class Native:
    """A callable that the interpreter provides."""

    function: Callable[..., Value]


@dataclass(eq=False)
class Tool:
    """A library's object that is neither data nor a model: a splitter, a random generator, a study."""

    kind: str
    name: str
    params: dict[Value, Value] = field(default_factory=dict)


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


def is_number(value: Value) -> bool:
    return isinstance(value, int | float)


def marks_of(*values: Value) -> Marks:
    found = [
        leaf.all_marks if isinstance(leaf, Table) else leaf.marks
        for leaf in leaves(values)
        if isinstance(leaf, Table | Unknown)
    ]
    return found[0] if len(found) == 1 else NO_MARKS.union(*found)


def only(marks: Iterable[object], kind: type[T]) -> list[T]:
    return [mark for mark in marks if isinstance(mark, kind)]


def without(marks: Marks, *kinds: type) -> Marks:
    return frozenset(mark for mark in marks if not isinstance(mark, kinds))


def derived(*values: Value) -> Unknown:
    """Something unknown that was computed from these values."""
    return Unknown(marks_of(*values))


def taught(marks: Marks) -> Marks:
    """The marks that a table gets from a value that it is combined with."""
    return frozenset(mark.lesson if isinstance(mark, Statistic) else mark for mark in marks)


def plain(value: Value) -> Value:
    return value.value if isinstance(value, Guess) else value


def as_array(items: Iterable[Value], guessed: bool = False) -> Array:
    array = Array(items)
    array.guessed = guessed
    return array
