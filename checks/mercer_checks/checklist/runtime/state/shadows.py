"""What the watcher knows about a value. It is kept beside the value, by identity, so the value is untouched."""

import weakref
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np

from mercer_checks.checklist.events import Data, Place
from mercer_checks.checklist.models import Model
from mercer_checks.checklist.runtime.state.tables import Ids, length


@dataclass(eq=False)
class Step:
    """Something learned from rows. It becomes a Transform only if it reaches a model."""

    place: Place
    model: Model
    rows: Ids | None
    by_hand: bool = False
    inside: bool = False  # it was fitted as part of a model, whose Fit already tells of it
    id: int | None = None
    call: object = None  # the library call inside which it was learned


@dataclass(frozen=True)
class Fitted:
    """Marks a model with its Fit or Search."""

    id: int
    weights: Step  # what using its coefficients on other data amounts to
    calibrates: bool = False  # it was fitted on margins


@dataclass(frozen=True)
class Prediction:
    id: int
    fit: int | None
    data: Data
    method: str
    metric: str = ""  # set once it has been compared with the truth
    sign: int = 1  # -1 if the comparison counts mistakes


@dataclass(frozen=True)
class Result:
    """A score, or something computed from one."""

    id: int
    values: tuple[float, ...] = ()  # as they were handed to the code


@dataclass(frozen=True)
class Operation:
    """A step in the making of a square matrix. The same steps on other rows make the same kernel."""

    name: str


@dataclass(frozen=True)
class Checked:
    """Marks a matrix whose eigenvalues were computed, and those eigenvalues."""

    index: int


@dataclass(frozen=True)
class Calibration:
    """Marks numbers that were fitted to margins, and so may turn them into probabilities."""


Mark: TypeAlias = Step | Fitted | Prediction | Result | Operation | Checked | Calibration
Marks: TypeAlias = Mapping[Any, frozenset[Any] | None]  # the columns that each Mark concerns; None for all
Piece: TypeAlias = str | frozenset[int]  # of a text: words, or a number that comes from these events
M = TypeVar("M")


@dataclass(frozen=True, eq=False)
class Shadow:
    rows: Ids | None = None  # the row that each position of the first axis holds
    across: Ids | None = None  # the same for the second axis, in a transpose or a Gram matrix
    marks: Marks = field(default_factory=dict)
    traced: bool = True
    pieces: tuple[Piece, ...] = ()
    one_class: bool = False  # a mask such as `y == 1`

    def of(self, kind: type[M]) -> list[M]:
        return [mark for mark in self.marks if isinstance(mark, kind)]


NOTHING = Shadow()
_MOST_HELD = 50_000
_MOST_ITEMS = 5_000


class Shadows:
    """Shadows by identity. Values that allow no weak reference are held, so that their identity is not reused."""

    def __init__(self) -> None:
        self.known: dict[int, tuple[Any, Shadow]] = {}
        self._held: OrderedDict[int, None] = OrderedDict()

    def __getitem__(self, value: Any) -> Shadow:
        entry = self.known.get(id(value))
        if entry is None:
            return NOTHING
        shadow = entry[1]
        if shadow.rows is not None and len(shadow.rows) != length(value):  # it grew or shrank unseen
            return Shadow(marks=shadow.marks, traced=shadow.traced)
        return shadow

    def __setitem__(self, value: Any, shadow: Shadow) -> None:
        if _is_shared(value):
            return
        key, known = id(value), self.known
        try:
            known[key] = (weakref.ref(value, lambda _: known.pop(key, None)), shadow)
        except TypeError:
            known[key] = (value, shadow)
            self._held[key] = None
            if len(self._held) > _MOST_HELD:
                known.pop(self._held.popitem(last=False)[0], None)

    def add(self, value: Any, marks: Marks) -> None:
        if marks:
            old = self[value]
            self[value] = replace(old, marks=merged(old.marks, marks))

    def tables(self) -> Iterator[tuple[Any, Shadow]]:
        """The living values whose rows are known, the newest first."""
        for holder, shadow in reversed(list(self.known.values())):
            value = holder() if isinstance(holder, weakref.ref) else holder
            if shadow.rows is not None and length(value) == len(shadow.rows):
                yield value, shadow

    def within(self, value: Any, depth: int = 3) -> dict[Mark, frozenset[Any] | None]:
        """The marks of a value and of all that it contains."""
        found = dict.fromkeys(self[value].marks)
        if depth and self[value].rows is None:
            for item in contents(value)[:_MOST_ITEMS]:
                if id(item) in self.known or isinstance(item, list | tuple | dict):
                    found |= self.within(item, depth - 1)
        return found


def contents(value: Any) -> list[Any]:
    """The items of a plain container, or the fields of a record. Iterators are left unread."""
    if isinstance(value, list | tuple | type({}.values()) | type({}.items())):
        return list(value)
    if isinstance(value, dict):
        return list(value.values())
    is_record = hasattr(type(value), "__dataclass_fields__") or type(value).__name__ == "SimpleNamespace"
    return list(getattr(value, "__dict__", {}).values()) if is_record else []


def merged(*all_marks: Marks) -> dict[Mark, frozenset[Any] | None]:
    found: dict[Mark, frozenset[Any] | None] = {}
    for marks in all_marks:
        for mark, columns in marks.items():
            old = found.get(mark, frozenset())
            found[mark] = None if old is None or columns is None else old | columns
    return found


def _is_shared(value: Any) -> bool:
    """Python keeps one copy of these, so a shadow would fall on every other use."""
    if isinstance(value, int):
        return -5 <= value <= 256
    if isinstance(value, str | tuple):
        return len(value) < (2 if isinstance(value, str) else 1)
    return value is None or isinstance(value, np.bool_ | type | np.dtype)
