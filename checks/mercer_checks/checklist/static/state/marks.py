"""Marks say what a table or an unknown value was computed from."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias, TypeVar

from mercer_checks.checklist.events import Data, Place, Rows
from mercer_checks.checklist.models import Model

Marks: TypeAlias = frozenset[object]
T = TypeVar("T")

NO_MARKS: Marks = frozenset()
UNSEEN = "\0"  # starts the condition of a Filter that is unseen


class Flag(Enum):
    LOST = "passed through code that was not followed"
    TUNED = "computed from the winner of a search"
    FITTED = "computed from what a model learned"
    COLUMNS = "names columns"
    ADDED = "a column that was appended to its frame"
    INDIRECT = "shaped through a summary of rows, or passed through a file"
    ONE_ROW = "computed from the row at which a loop stood"
    AUGMENTED = "a row that was flipped, turned, shifted or made noisy"
    NOISE = "computed from random numbers around zero"
    TRIED = "computed from the settings that an optimiser tries"
    CHECKED = "computed from a matrix whose eigenvalues were taken"


TUNED: Marks = frozenset({Flag.TUNED})


@dataclass(eq=False)
class Lesson:
    """Mark: shaped by something that was learned from rows. It becomes a Transform once it reaches a model."""

    place: Place
    model: Model
    rows: Rows
    by_hand: bool = False
    id: int | None = None
    alone: bool = False  # it was learned in a loop over rows or files, from each by itself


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
class Item:
    """Mark: computed from an item of something that came from outside, such as a library's data set."""

    source: object


@dataclass(frozen=True)
class Cut:
    """Mark: predictions were cut at a threshold that was computed from these scores, or from rows."""

    place: Place
    sources: frozenset[Result | Lesson]


@dataclass(frozen=True)
class Folds:
    """Mark: taken from a search's `cv_results_`, whose greatest score is its `best_score_`."""

    search: int


@dataclass(frozen=True)
class Filter:
    """Mark: rows were chosen by a condition on values, whose outcome is made up."""

    condition: str
    among: int = 0  # how many rows there were to choose from, if it is unseen

    @property
    def unseen(self) -> bool:
        """Whether it was not even played out, so that the table still has all the rows that it may have."""
        return self.condition.startswith(UNSEEN)


@dataclass(frozen=True)
class Part:
    """Mark: the code's name for it says that it is "train", "validation" or "test" data."""

    name: str


@dataclass(frozen=True)
class Outlying:
    """Mark: a mask that rests on the spread of these rows. It teaches whatever it filters."""

    lesson: Lesson


def only(marks: Iterable[object], kind: type[T]) -> list[T]:
    return [mark for mark in marks if isinstance(mark, kind)]


def without(marks: Marks, *kinds: type) -> Marks:
    return frozenset(mark for mark in marks if not isinstance(mark, kinds))


def taught(marks: Marks) -> Marks:
    """The marks that a table gets from a value that it is combined with."""
    lessons = {statistic.lesson for statistic in only(marks, Statistic)}
    return without(marks, Statistic) | lessons | {Flag.INDIRECT} if lessons else marks
