"""The state of one watch: the shadows, the numbered rows and the events so far."""

import contextlib
import dataclasses
import itertools
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from types import CodeType, FrameType
from typing import Any, TypeVar

import numpy as np

from mercer_checks.checklist.events import Data, Event, Fault, Gap, Place, Trace, Training, Transform
from mercer_checks.checklist.models import Model
from mercer_checks.checklist.runtime.state import tables
from mercer_checks.checklist.runtime.state.grams import Grams
from mercer_checks.checklist.runtime.state.row_numbers import Ledger, as_set, recognise
from mercer_checks.checklist.runtime.state.shadows import Mark, Shadow, Shadows, Step, merged

T = TypeVar("T")

HOOKS_NAME = "_mercer_hooks"  # a global of all code that is watched
_MOST_EVENTS = 50_000
_MOST_CANDIDATES = 40


@dataclass
class Call:
    """A library call in progress. The library may call back into the audited code."""

    place: Place
    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    receiver: Any = None
    function: Any = None
    made: dict[Mark, None] = field(default_factory=dict)  # what those callbacks learned or predicted

    def argument(self, position: int, *names: str) -> Any:
        if position < len(self.args):
            return self.args[position]
        return next((self.kwargs[name] for name in names if name in self.kwargs), None)


class _Thread(threading.local):
    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.inside = 0  # how many scikit-learn calls are in progress; only the outermost makes events
        self.place = Place(0, 0)


class Watcher:
    def __init__(self) -> None:
        self.shadows, self.ledger, self.grams = Shadows(), Ledger(), Grams()
        self.thread = _Thread()
        self.events: list[Event] = []
        self.trainings: dict[int, Training] = {}  # by id, as they will be in the trace
        self.said: set[Any] = set()  # events that need not be repeated
        self.training: list[None] = []  # an item for each scikit-learn call in progress, in any thread
        self.looped: deque[tuple[Shadow, int]] = deque(maxlen=8)  # tables lately read row by row, and their widths
        self.behaviour: dict[CodeType, dict[str, Model]] = {}  # what the code's own steps did inside a model
        self.saved: dict[type, Any] = {}  # the last model of each class that was pickled
        self.heading = ""  # the last line printed, if it held words alone
        self._ids = itertools.count(1)

    def new_id(self) -> int:
        return next(self._ids)

    def guard(self, work: Callable[..., T], *args: Any) -> T | None:
        """Do some of the watcher's own work. Its failure must not become the audited code's."""
        try:
            return work(self, *args)
        except Exception as error:
            self.gap(f"The watcher lost track here ({type(error).__name__}: {error}).", self.thread.place, Fault)
            return None

    @contextlib.contextmanager
    def inside_library(self) -> Iterator[None]:
        self.thread.inside += 1
        self.training.append(None)
        try:
            yield
        finally:
            self.thread.inside -= 1
            self.training.pop()

    def emit(self, event: Event) -> None:
        if len(self.events) >= _MOST_EVENTS:
            self.gap("The code did too much to be watched to its end.")
        elif not self.thread.inside:
            self.events.append(event)
            if isinstance(event, Training):
                self.trainings[event.id] = event

    def emit_once(self, event: Event) -> None:
        if not self.thread.inside and event not in self.said:
            self.said.add(event)
            self.emit(event)

    def gap(self, reason: str, place: Place | None = None, kind: type[Gap] = Gap) -> None:
        if (key := (reason, place)) not in self.said:
            self.said.add(key)
            self.events.append(kind(place or self.thread.place, reason))

    def note_behaviour(self, model: Model) -> None:
        """Credit the running functions with a step, so that their class can be described as a part of a model."""
        frame: FrameType | None = sys._getframe()
        while frame:
            self.behaviour.setdefault(frame.f_code, {})[model.kind] = model
            frame = frame.f_back

    def read_by_row(self, table: Any) -> None:
        """Remember a table that a loop reads: a list of the same length, built soon after, is likely its rows."""
        entry = self.shadows[table], tables.width(table)
        if entry in self.looped:
            self.looped.remove(entry)
        if entry[0].rows is not None:
            self.looped.append(entry)

    def table(self, value: Any) -> Shadow:
        """The shadow of a table, with rows: those it is known to hold, those it is recognised by, or new ones."""
        shadow = self.shadows[value]
        if shadow.rows is None and tables.length(value) > 0:
            marks = self.shadows.within(value)
            found = self._identify(value)
            shadow = Shadow(found.rows, shadow.across, merged(found.marks, marks), shadow.traced and found.traced)
            self.shadows[value] = shadow
        if tables.is_frame(value):  # a column may have been deleted since it was marked
            marks = {mark: names for mark, names in shadow.marks.items() if not names or names & set(value.columns)}
            return replace(shadow, marks=marks)
        return shadow

    def recognised(self, value: Any) -> Shadow | None:
        """The shadow of a table all of whose rows are found, by their content, in one that is known."""
        if (content := tables.digests(value)) is None:
            return None
        if tables.width(value) == 1 and not _is_text(value) and 2 * len(np.unique(content)) <= len(content):
            return None  # labels look alike
        others = ((table, shadow) for table, shadow in self.shadows.tables() if _could_hold(table, value))
        candidates = list(itertools.islice(others, _MOST_CANDIDATES))
        if not (match := recognise(content, [(table, np.asarray(shadow.rows)) for table, shadow in candidates])):
            return None
        source, rows = candidates[match[0]][1], match[1]
        sure = source.traced and bool(np.mean(rows < 0) < 0.5)
        return Shadow(self.ledger.remembered(content, rows), marks=source.marks, traced=sure)

    def _identify(self, value: Any) -> Shadow:
        count = tables.length(value)
        if self.thread.inside:
            return Shadow(self.ledger.fresh(count))
        if known := self.handed_over(value) or self.recognised(value):
            return known
        # Plain Python may have done anything to the rows of a wide table. One column is more likely a list of labels.
        for source, width in reversed(self.looped):
            if source.rows is not None and len(source.rows) == count:
                return Shadow(source.rows, marks=dict.fromkeys(source.marks), traced=source.traced and width == 1)
        return Shadow(self.ledger.source(value), traced=_is_text(value) or all(width == 1 for _, width in self.looped))

    def handed_over(self, value: Any) -> Shadow | None:
        """The rows of a column or group that pandas or NumPy passed to a callback, as `apply` does."""
        for call in reversed(self.thread.calls):
            for whole in map(tables.underlying, (call.receiver, *call.args)):
                shadow = self.shadows[whole]
                if shadow.rows is None or whole is value:
                    continue
                if tables.is_pandas(value) and tables.is_pandas(whole) and whole.index.is_unique:
                    if ((positions := whole.index.get_indexer(value.index)) >= 0).all():
                        return Shadow(shadow.rows[positions], traced=shadow.traced)
                elif tables.length(value) == len(shadow.rows):
                    return Shadow(shadow.rows, traced=shadow.traced)
        return None

    def data(self, shadow: Shadow) -> Data:
        """Features as they reach a model. The steps that shaped them become events now, if they are not yet."""
        if self.thread.inside:
            return Data(None)
        steps = []
        for step in shadow.of(Step):
            if step.id is None:
                step.id = self.new_id()
                self.emit(Transform(step.place, step.id, step.model, as_set(step.rows), step.by_hand))
            steps.append(step.id)
        return Data(as_set(shadow.rows), tuple(steps), shadow.traced)

    def trace(self) -> Trace:
        numbering = self.ledger.numbering()
        renumbered: dict[frozenset[int], frozenset[int]] = {}

        def final(value: Any) -> Any:
            if numbering is None:
                return value
            if isinstance(value, frozenset):
                if value not in renumbered:
                    renumbered[value] = frozenset(numbering[list(value)].tolist())
                return renumbered[value]
            if isinstance(value, Event | Data):
                return replace(value, **{f.name: final(getattr(value, f.name)) for f in dataclasses.fields(value)})
            return value

        events = [final(self.trainings[e.id] if isinstance(e, Training) else e) for e in self.events]
        return Trace((*self._with_doubts(events), *self.grams.checks()), observed=True)

    def _with_doubts(self, events: list[Event]) -> Iterator[Event]:
        """A step may have learned from a data set that no model sees as such, as when a series is cut into windows."""
        used = {data.rows for event in events if (data := getattr(event, "data", None)) and data.rows}
        sources = self.ledger.sources(frozenset().union(*used))
        applied = {step for event in events if (data := getattr(event, "data", None)) for step in data.steps}
        for event in events:
            if isinstance(event, Transform) and event.id in applied and event.rows:
                yield event if sources & self.ledger.sources(event.rows) else replace(event, rows=None)
            else:
                yield event


def _is_text(value: Any) -> bool:
    return isinstance(value, list | tuple) and isinstance(value[0], str)


def _could_hold(table: Any, value: Any) -> bool:
    is_list = isinstance(value, list | tuple) or isinstance(table, list | tuple)
    return table is not value and (is_list or tables.width(table) == tables.width(value))
