"""Trials on a spread of students' versions, and of one version's answers handed in for another."""

import functools
import itertools
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from mercer.course.master import PICTURE, Assignment, Master
from mercer.course.versions import versioned_exercises
from mercer.grading.submission import Graded
from mercer.verify.trials import Trial, earned, outcome, raised, results_of

SPREAD = "on students' versions, the solution earns everything and the blank nothing"
COPIED = "answers to one version fail on another"


def trial_ids(count: int) -> tuple[str, ...]:
    return tuple(f"student-{number}" for number in range(1, count + 1))


def spread_trials(assignment: Assignment, solutions: dict[str, str], ids: tuple[str, ...]) -> Iterator[Trial]:
    part = _versioned_part(assignment, pictures=True)

    def lost(graded: Graded) -> Iterator[str]:
        yield from (f"{t.id} is {t.status}\n{t.message}" for t in graded.result.tests if t.status != "passed")
        yield from raised(part, graded)

    def won(graded: Graded) -> list[str]:
        return [*earned(graded.result.tests), *raised(part, graded, PICTURE)]

    for each in ids:
        for answers, problems in ((solutions, lost), ({}, won)):
            yield Trial(SPREAD, part, answers, problems, ids=(each,))


@dataclass
class Copies:
    """What the solution earns when it is worked out for one id and graded for another."""

    assignment: Assignment
    shares: dict[bool, list[float]] = field(default_factory=dict)  # by whether it was copied from the common version
    passes: dict[str, list[bool]] = field(default_factory=dict)  # by exercise

    def trials(self, solutions: dict[str, str], ids: tuple[str, ...]) -> Iterator[Trial]:
        part, half = _versioned_part(self.assignment, pictures=False), (len(ids) + 1) // 2
        for source, target in [*(("", each) for each in ids[:half]), *itertools.pairwise(ids[half - 1 :])]:
            count = functools.partial(self._count, is_common=not source)
            yield Trial(COPIED, part, solutions, count, ids=(target,), copied_from=source)

    def _count(self, graded: Graded, *, is_common: bool) -> list[str]:
        lost = sum(test.max_score - (test.score or 0) for test in graded.result.tests)
        self.shares.setdefault(is_common, []).append(1 - lost / (self.assignment.max_score or 1))
        for master in self.assignment.masters:
            for exercise in versioned_exercises(master):
                self.passes.setdefault(exercise, []).append(outcome(results_of(exercise, [master], graded)) == "passed")
        return []

    def figures(self) -> Iterator[str]:
        for is_common, whose in ((True, "the common version's"), (False, "a classmate's")):
            if shares := self.shares.get(is_common):
                mean, most = statistics.fmean(shares), max(shares)
                yield f"{whose} answers earn {mean:.0%} of the automatic marks, and at most {most:.0%}"
        rates = [f"{name} {sum(passes)} of {len(passes)}" for name, passes in self.passes.items()]
        yield f"copied answers that pass: {', '.join(rates)}"

    def problems(self) -> list[str]:
        return [f"{name}: every copied answer passes" for name, passes in self.passes.items() if all(passes)]


def _versioned_part(assignment: Assignment, *, pictures: bool) -> Assignment:
    """Without the tests that are the same for everyone, unless a later cell builds on them."""

    def part(master: Master) -> Master:
        tests = [test for exercise in versioned_exercises(master) for test in master.tests_of(exercise)]
        kept = (
            cell
            for cell in master.cells
            if cell.role != "test" or cell in tests or cell.step.feeds or master.carries
            if pictures or PICTURE not in cell.tags
        )
        return replace(master, cells=tuple(kept))

    return replace(assignment, masters=tuple(map(part, assignment.masters)))
