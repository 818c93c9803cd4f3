"""An assignment's marks, grouped as its reader thinks of them: by exercise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from mercer.base.results import TestResult
from mercer.course.master import Master
from mercer.gradebook.marks import Key
from mercer.runs.standings import Standing

State = Literal["passed", "partial", "failed", "pending", "unscored"]


@dataclass(frozen=True)
class Exercise:
    name: str
    notebook: str
    worth: dict[Key, float]
    by_hand: bool  # a written answer or a task

    @property
    def max_score(self) -> float:
        return sum(self.worth.values())

    def score(self, standing: Standing) -> float:
        return sum(standing.marks[key].score for key in self.worth)

    def state(self, standing: Standing) -> State:
        if not self.max_score:
            tests = standing.result.tests if standing.result else ()
            return state_without_marks([test for test in tests if (test.notebook, test.id) in self.worth])
        pending = any(standing.marks[key].pending for key in self.worth)
        return state_of(self.score(standing), self.max_score, pending)


def state_of(score: float, max_score: float, pending: bool) -> State:
    return "pending" if pending else "passed" if score >= max_score - 1e-9 else "partial" if score > 0 else "failed"


def state_without_marks(tests: Sequence[TestResult]) -> State:
    """Where nothing can be earned, 0 out of 0 is no success. Only a test can tell."""
    statuses = {test.status for test in tests}
    return "failed" if "failed" in statuses else "passed" if statuses == {"passed"} else "unscored"


def exercises_of(master: Master, worth: dict[Key, float]) -> list[Exercise]:
    found: dict[str, Exercise] = {}
    for grade_id, cell in master.by_grade_id.items():
        if (key := (master.name, grade_id)) in worth:
            name = (cell.role == "test" and master.exercise_of(cell)) or grade_id
            found.setdefault(name, Exercise(name, master.name, {}, cell.role != "test")).worth[key] = worth[key]
    return list(found.values())
