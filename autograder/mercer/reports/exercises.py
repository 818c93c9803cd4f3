"""An assignment's marks, grouped as its reader thinks of them: by exercise."""

from dataclasses import dataclass
from typing import Literal

from mercer.course.master import Master
from mercer.reports.marks import Key, Standing

State = Literal["passed", "partial", "failed", "pending"]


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
        pending = any(standing.marks[key].pending for key in self.worth)
        return state_of(self.score(standing), self.max_score, pending)


def state_of(score: float, max_score: float, pending: bool) -> State:
    return "pending" if pending else "passed" if score >= max_score - 1e-9 else "partial" if score > 0 else "failed"


def exercises_of(master: Master, worth: dict[Key, float]) -> list[Exercise]:
    """A test belongs to the answer that it is named after (`<exercise>-<claim>`), or else to the one above it."""
    answers = [cell.grade_id for cell in master.cells if cell.role == "answer"]
    found: dict[str, Exercise] = {}
    above = None
    for cell in master.cells:
        above = cell.grade_id if cell.role == "answer" else above
        if cell.grade_id and (key := (master.name, cell.grade_id)) in worth:
            prefix = cell.grade_id.partition("-")[0]
            name = (prefix if prefix in answers else above) if cell.role == "test" else None
            name = name or cell.grade_id
            found.setdefault(name, Exercise(name, master.name, {}, cell.role != "test")).worth[key] = worth[key]
    return list(found.values())
