"""The state of one interpretation, and a call as a library's stand-in sees it."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from mercer_checks.checklist.events import Event, Fault, Gap, Place
from mercer_checks.checklist.static.state.contents import derived
from mercer_checks.checklist.static.state.marks import Lesson
from mercer_checks.checklist.static.state.values import Unknown, Value

# "loaded" rows are a data set; "made" ones are literal or random; "vague" ones may be any rows under a new number.
Origin = Literal["loaded", "made", "vague"]


class OutOfFuel(BaseException):
    """Following the code would take too long."""


class Raised(Exception):
    """The audited code raises an error of this name."""

    def __init__(self, name: str) -> None:
        self.name = name


@dataclass(frozen=True)
class Condition:
    """A test that may go either way, and the way that is being followed."""

    place: Place
    value: Value
    holds: bool = True
    by_row: bool = True  # it is inside the innermost loop over rows


class Machine(ABC):
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.faults: list[Fault] = []
        self.place = Place(0, 1)
        self.fuel = 0
        self.conditions: tuple[Condition, ...] = ()  # of the branches that enclose the current code
        self.visited: tuple[Value, ...] = ()  # the row or position of each enclosing loop over rows
        self.loops = 0  # how many loops enclose the current code, leaving out those over a tally
        self.tallies: dict[Lesson, int] = {}  # counts of words, each with the number of loops around its start
        self.consulted: dict[Lesson, None] = {}  # those that may have shaped features
        self.collected = 0  # how many values have been put into lists
        self.asked = 0  # how often `input` has been called
        self.trying = 0  # how many `try` blocks enclose the current code
        self.data_sets: list[tuple[Origin, int]] = []  # each one's origin and number of stand-ins
        self.in_project = False  # a project is audited, so the code's own names may settle what cannot be played out
        self.svm_names: list[str] = []  # the strings by which the code may choose an SVM
        self.has_options = False  # a command line or a settings file was read
        self.options_open = False  # those are not taken at their defaults
        self._ids = itertools.count(1)
        self._remembered: dict[Hashable, Value] = {}

    @abstractmethod
    def call(self, function: Value, args: Sequence[Value], kwargs: dict[str, Value] | None = None) -> Value: ...

    @abstractmethod
    def attribute(self, owner: Value, name: str) -> Value: ...

    @abstractmethod
    def store(self, names: dict[Value, Value], name: Value, value: Value) -> None:
        """Bind a name in such a way that a branch can be undone."""

    @abstractmethod
    def settings(self, name: str | None, language: str) -> Value:
        """What a settings file of the project holds, or None."""

    @abstractmethod
    def written_elsewhere(self, name: str) -> Value:
        """What another script of the project saves under this name, or None."""

    def spend(self, fuel: int) -> None:
        self.fuel -= fuel
        if self.fuel < 0:
            raise OutOfFuel

    def new_id(self) -> int:
        return next(self._ids)

    def emit(self, event: Event) -> None:
        self.spend(3)
        self.events.append(event)

    def gap(self, reason: str, *, hides: bool = True) -> None:
        self.events.append(Gap(self.place, reason, hides))

    def fault(self, error: Exception) -> None:
        """Note an error of the interpreter's own. Unlike other events, it is kept even while probing."""
        self.faults.append(Fault(self.place, f"This could not be followed ({type(error).__name__})."))

    def remember(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """The same value whenever the key is the same, as with one file that is read twice."""
        if key not in self._remembered:
            self._remembered[key] = make()
        return self._remembered[key]

    @contextmanager
    def probing(self) -> Iterator[list[Event]]:
        """Try code out to see what it does. Its events go to the list, and not into the trace."""
        kept, self.events = self.events, []
        try:
            yield self.events
        finally:
            self.events = kept


@dataclass(frozen=True)
class Call:
    machine: Machine
    place: Place
    name: str
    args: Sequence[Value]  # for a method, its owner comes first
    kwargs: dict[str, Value] = field(default_factory=dict)
    path: str = ""  # a function's dotted name

    def get(self, position: int, *names: str, default: Value = None) -> Value:
        """An argument, however it was passed."""
        if position < len(self.args):
            return self.args[position]
        return next((self.kwargs[name] for name in names if name in self.kwargs), default)

    def unknown(self) -> Unknown:
        return derived(self.args, self.kwargs)

    def shifted(self) -> "Call":
        return replace(self, args=self.args[1:])


Handler = Callable[[Call], Value]
H = TypeVar("H", bound=Handler)


class Handlers(dict[str, Handler]):
    """Stand-ins for library functions, by name."""

    def __call__(self, names: str) -> Callable[[H], H]:
        def register(handler: H) -> H:
            self.update(dict.fromkeys(names.split(), handler))
            return handler

        return register
