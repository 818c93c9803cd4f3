"""The interpreter's values.

Constants are Python's own numbers, strings, lists, tuples and dicts. Data is a Table of stand-in rows. Whatever else
cannot be known is an Unknown. Tables and Unknowns carry marks, which say what they were computed from.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from mercer_checks.checklist.models import Axis
from mercer_checks.checklist.static.state.marks import NO_MARKS, Marks

Value: TypeAlias = Any
LONGEST = 5000  # items in a constant; anything longer is an Unknown
SCALARS = (int, float, str, bool, type(None))


@dataclass(eq=False)
class Unknown:
    marks: Marks = NO_MARKS
    path: str = ""  # the dotted name of something imported
    options: tuple[Value, ...] = ()  # the constants or functions that it may be
    axis: Axis | None = None  # it is drawn from this, or runs through it
    primary: bool = False  # it comes from outside, so as data it is a data set of its own
    via: "tuple[Unknown, Value] | None" = None  # what it is an attribute or item of
    parts: dict[Value, Value] = field(default_factory=dict)  # attributes and items, the same each time
    table: "Table | None" = None  # what it became when it was first used as data


@dataclass(eq=False)
class Position(Unknown):
    """The counter of a loop over rows, or something computed from it alone."""

    values: tuple[Value, ...] = ()  # one for each turn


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
    one_hot: bool = False  # every column holds only 0 and 1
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

    def __init__(self, items: Iterable[Value], guessed: bool = False) -> None:
        super().__init__(items)
        self.guessed = guessed  # its items are positions among stand-in rows


class Ranked(list[Value]):
    """A list sorted by score: to take an end of it is to choose."""

    keys: Marks = NO_MARKS


class Fields(dict[Value, Value]):
    """A dict whose items are attributes too: a Bunch, a namespace, a small frame of results."""


class Session(dict[Value, Value]):
    """What a page keeps between its runs. Whatever any branch put there is there for every other."""


@dataclass(frozen=True, eq=False)
class Text:
    """A string with values in it that are not known."""

    parts: tuple[Value, ...]
