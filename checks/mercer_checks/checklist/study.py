"""A trace read as an experiment: which rows served as test rows, and what was tuned."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from mercer_checks.checklist import tuning, words
from mercer_checks.checklist.events import (
    Choice,
    CrossValidation,
    Event,
    Fit,
    Place,
    Predict,
    Report,
    Reserved,
    Rows,
    Score,
    Search,
    Setting,
    Split,
    Trace,
    Training,
)
from mercer_checks.checklist.models import Model, candidates
from mercer_checks.checklist.tuning import Trial, Tuning

_HORIZON = 60

Role = Literal[
    "test",  # held out from the model
    "validation",  # held out, but there is a test set beyond it
    "leaked",  # meant as test rows, but the model was trained on some
    "training",
    "folds",  # predictions from library cross-validation
    "opaque",  # given to a model whose training was not seen, which leaves the verdicts on the others alone
    "unknown",
]


@dataclass(frozen=True)
class Use:
    """A fitted model applied to rows, and what those rows were to it."""

    event: Score | Predict
    training: Training | None
    role: Role

    @property
    def rows(self) -> Rows:
        return self.event.data.rows or frozenset()

    @property
    def scored(self) -> bool:
        return isinstance(self.event, Score)


class Study:
    """What the rules ask of a trace."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.trainings = list(trace.of(Training))
        self._time = {event.id: time for time, event in enumerate(trace.events) if hasattr(event, "id")}

    def event(self, id: int | None) -> Event | None:
        return self.trace.events[self._time[id]] if id in self._time else None

    def after(self, id: int, uses: list[Use]) -> list[Use]:
        """The uses that follow an event. Only so many: a notebook's time must stay in proportion to its size."""
        start = bisect.bisect_right(uses, self._time[id], key=lambda use: self._time[use.event.id])
        return uses[start : start + _HORIZON]

    @cached_property
    def models(self) -> list[tuple[Training, Model]]:
        """Every model that was trained, each candidate of a search included."""
        return [
            (training, model)
            for training in self.trainings
            if not (isinstance(training, CrossValidation) and training.search is not None)
            if not (isinstance(training, Fit) and training.base is not None)
            for model in candidates(training.model, training.grids or () if isinstance(training, Search) else ())
        ]

    @cached_property
    def nested(self) -> list[CrossValidation]:
        return [run for run in self.trace.of(CrossValidation) if run.search is not None]

    @cached_property
    def labels(self) -> dict[int, list[Report]]:
        reports = defaultdict(list)
        for report in self.trace.of(Report):
            for source in report.sources:
                reports[source].append(report)
        return reports

    @cached_property
    def compared(self) -> dict[int, Choice]:
        """The scores that pick a winner."""
        return tuning.contests(list(self.trace.of(Choice)))

    @cached_property
    def tunings(self) -> list[Tuning]:
        """Library and hand-written searches, in order."""
        trials = [
            Trial(use.event, use.training)
            for use in self._uses
            if isinstance(use.event, Score) and use.training
            if use.role in ("test", "folds", "unknown") or use.event.id in self.compared
        ]
        trials += [Trial(run, run) for run in self.trace.of(CrossValidation) if run.search is None and run.metrics]
        found = [*map(tuning.from_search, self.trace.of(Search))]
        found += tuning.by_hand(trials, self.compared)
        return sorted(found, key=lambda each: self._time[each.id])

    @cached_property
    def searches_at(self) -> Counter[Place]:
        return Counter(each.place for each in self.tunings)

    @cached_property
    def tried(self) -> frozenset[int]:
        """The trainings that were candidates of a hand-written search."""
        return frozenset(trial.training.id for each in self.tunings for trial in each.trials)

    @cached_property
    def uses(self) -> list[Use]:
        """Every use of a model. Held-out rows that only guide a choice, with a test set beyond, are validation."""
        held = [use for use in self._uses if use.role == "test"]
        trials = (trial for each in self.tunings for trial in each.trials)
        guiding: set[tuple[int | None, Rows | None]] = {(trial.training.id, trial.event.data.rows) for trial in trials}
        finals = {use.rows: use for use in held if (use.event.fit, use.rows) not in guiding}
        guiding |= {(use.event.fit, use.rows) for use in held if use.event.id in self.compared}
        settling = {source for setting in self.trace.of(Setting) for source in setting.sources}
        guiding |= {(use.event.fit, use.rows) for use in held if use.event.id in settling}
        parts: dict[Place, set[Rows]] = defaultdict(set)
        for use in held:
            parts[use.event.place].add(use.rows)
        # Rows cut from the training side of a split whose test side is used are no test rows, unless they are folds.
        splits = list(self._splits.values())
        inner = {
            split.test
            for n, split in enumerate(splits)
            for outer in splits[max(n - _HORIZON, 0) : n]
            if outer.test in finals and split.test and outer.train and split.test <= outer.train
        }
        guides: dict[Rows, Use] = {}
        for use in held:
            if (use.event.fit, use.rows) in guiding or (use.rows in inner and len(parts[use.event.place]) < 3):
                guides.setdefault(use.rows, use)
        tests = sorted(finals.values(), key=lambda use: self._time[use.event.id])
        validation = {
            rows for rows, use in guides.items() if any(self._beyond(use, f) for f in self.after(use.event.id, tests))
        }
        return [
            replace(use, role="validation") if use.role == "test" and use.rows in validation else use
            for use in self._uses
        ]

    def _beyond(self, guide: Use, final: Use) -> bool:
        """Whether `final` is a test of the same experiment, on rows that `guide` never touched."""
        before, after = self._seen(guide) or frozenset(), self._seen(final) or frozenset()
        return final.rows.isdisjoint(guide.rows) and final.rows.isdisjoint(before) and bool(before & after)

    def with_role(self, *roles: Role) -> Iterator[Use]:
        return (use for use in self.uses if use.role in roles)

    @cached_property
    def unclear(self) -> list[Use]:
        """The scores of which it cannot be told whether their rows were held out."""
        return [use for use in self.with_role("unknown") if use.scored]

    @cached_property
    def reserved(self) -> list[tuple[Training, Reserved]]:
        """Test rows that are kept for later, by code that tests nothing itself."""
        tested = any(self.with_role("test", "leaked")) or self.unclear
        found = [(self.event(each.training), each) for each in self.trace.of(Reserved) if not tested]
        return [(training, each) for training, each in found if isinstance(training, Training)]

    def trained_on(self, training: Training) -> Rows | None:
        base = self.event(training.base) if isinstance(training, Fit) else None
        rows = [each.data.rows for each in (training, base) if isinstance(each, Training)]
        return rows[0] if len(rows) == 1 else None if None in rows else frozenset().union(*filter(None, rows))

    def split_of(self, rows: Rows) -> Split | None:
        """The split whose held-out side these rows come from."""
        if rows not in self._sides:
            sides = [split for (_, test), split in self._splits.items() if test and rows <= test]
            self._sides[rows] = min(sides, key=lambda split: len(split.test or ()), default=None)
        return self._sides[rows]

    @cached_property
    def _sides(self) -> dict[Rows | None, Split | None]:
        return {split.test: split for split in reversed(self._splits.values())}

    @cached_property
    def _splits(self) -> dict[tuple[Rows | None, Rows | None], Split]:
        return {(split.train, split.test): split for split in self.trace.of(Split)}

    @cached_property
    def _uses(self) -> list[Use]:
        uses = []
        for event in self.trace.events:
            if isinstance(event, Score | Predict):
                training = self.event(event.fit)
                uses.append(Use(event, training if isinstance(training, Training) else None, "unknown"))
        clean = [use for use in uses if use.rows and (seen := self._seen(use)) and seen.isdisjoint(use.rows)]
        tested = {use.event.fit for use in clean if use.scored}
        trained = frozenset().union(*{self._seen(use) or () for use in clean})
        # Only beside a model that is tested, and only if its rows are not those that such a model was fitted on.
        held = {use.rows for use in clean}
        unseen = (use for use in uses if tested and not use.training)
        opaque = {use.event.id for use in unseen if use.rows in held or not (use.rows and use.rows <= trained)}
        return [
            replace(use, role="opaque" if use.event.id in opaque else self._role(use, tested))
            for use in uses
            if len(use.rows) > 2 or use.scored  # the rest are meshes, and a point or two to try the model out
        ]

    def _seen(self, use: Use) -> Rows | None:
        return self.trained_on(use.training) if use.training else None

    def _role(self, use: Use, tested: set[int | None]) -> Role:
        if isinstance(use.training, CrossValidation):
            return "folds"
        rows, seen = use.rows, self._seen(use)
        if not rows or not seen:
            return "unknown"
        if rows.isdisjoint(seen):
            return "test"
        if use.event.fit in tested:  # the model has a true test set, so this is a look at its fit
            return "training"
        if self.split_of(rows):
            # After the last evaluation, a model refitted on everything may predict for any row.
            return "leaked" if use.scored else "training"
        if rows >= seen or not use.scored:
            return "training"
        labels = [report.label for report in self.labels.get(use.event.id, ())]
        if rows <= seen and not any(map(words.says_test, labels)):
            within_training = any(train and rows <= train for train, _ in self._splits)
            if within_training or any(map(words.says_training, labels)):
                return "training"
        return "leaked"
