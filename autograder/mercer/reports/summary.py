"""What the class report says about one assignment."""

import math
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass

from mercer.gradebook.marks import Key
from mercer.reports.exercises import Exercise, State
from mercer.runs.standings import ClassMarks, Standing


@dataclass(frozen=True)
class Bin:
    label: str
    count: int


@dataclass(frozen=True)
class Mistake:
    summary: str
    notebook: str
    exercise: str
    students: list[Standing]


@dataclass(frozen=True)
class Summary:
    marks: ClassMarks
    exercises: list[Exercise]
    submitted: list[Standing]
    graded: list[Standing]  # the figures are of these: a submission that was not graded is not a 0
    bins: list[Bin]
    states: list[Counter[State]]  # one for each exercise
    mistakes: list[Mistake]
    unmarked: dict[Key, list[Standing]]  # by cell

    @property
    def median(self) -> float | None:
        return statistics.median(each.total for each in self.graded) if self.graded else None

    @property
    def mean(self) -> float | None:
        return statistics.fmean(each.total for each in self.graded) if self.graded else None

    @property
    def waiting(self) -> list[Standing]:
        return [each for each in self.marks.standings if each.pending]

    @property
    def repaired(self) -> list[Standing]:
        return [each for each in self.graded if each.result and each.result.repairs]


def summarise(marks: ClassMarks, exercises: list[Exercise]) -> Summary:
    submitted = [each for each in marks.standings if each.submitted]
    graded = [each for each in submitted if not each.stale and not each.error]
    states = [Counter(map(exercise.state, graded)) for exercise in exercises]
    unmarked = defaultdict(list)
    for each in graded:
        for key in each.unmarked if each.holder == each.student else ():  # a group is marked once
            unmarked[key].append(each)
    bins = _bins([each.total for each in graded], marks.max_score)
    return Summary(marks, exercises, submitted, graded, bins, states, _mistakes(graded, exercises), dict(unmarked))


def _bins(totals: list[float], max_score: float) -> list[Bin]:
    """At most 13 bins of whole points, each labelled with its lowest score."""
    top = max([max_score, *totals])
    width = next(step * 10**power for power in range(300) for step in (1, 2, 5) if top < 13 * step * 10**power)
    counts = Counter(math.floor(total / width + 1e-9) for total in totals)
    return [Bin(str(index * width), counts[index]) for index in range(math.floor(top / width + 1e-9) + 1)]


def _mistakes(graded: list[Standing], exercises: list[Exercise]) -> list[Mistake]:
    """Each student counts once for a mistake in an exercise, however many of its tests name it."""
    names = {key: exercise.name for exercise in exercises for key in exercise.worth}
    found: dict[tuple[str, str, str], Mistake] = {}
    for each in graded:
        for test in each.result.tests if each.result else ():
            exercise = names.get((test.notebook, test.id), test.id)
            for named in test.misconceptions:
                mistake = found.setdefault(
                    (test.notebook, exercise, named.id), Mistake(named.summary, test.notebook, exercise, [])
                )
                if not mistake.students or mistake.students[-1] is not each:
                    mistake.students.append(each)
    return sorted(found.values(), key=lambda mistake: -len(mistake.students))
