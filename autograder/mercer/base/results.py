"""The result of grading: plain data, from which every output format is made."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from mercer.base.errors import MercerError
from mercer_checks.verdict import Misconception, Status, Verdict

VERSION = 1


@dataclass(frozen=True)
class TestResult:
    """One automatic test. Nothing in it quotes a hidden test, so all of it may be shown to the student."""

    __test__ = False

    id: str
    notebook: str  # without .ipynb
    status: Status
    score: float | None  # None when undecided, or when the master's own solution fails too
    max_score: float
    message: str
    verdicts: tuple[Verdict, ...] = ()  # of a judged test, in order
    judged: bool = False
    hidden: bool = False  # whether the cell has a hidden part
    solution_fails: bool = False  # the master's own solution was seen to fail it too, so the test may be at fault
    in_hidden_part: bool = False  # that is where it failed

    @property
    def misconceptions(self) -> list[Misconception]:
        return [verdict.misconception for verdict in self.verdicts if verdict.misconception]


@dataclass(frozen=True)
class Stated:
    """The version that a notebook says it is, and was graded on."""

    id: str  # empty for the common version
    other_salt: bool = False  # its student saw other numbers for that id than the course gives it


@dataclass(frozen=True)
class Result:
    """One student's automatic marks on one assignment. Manual marks and penalties are in the gradebook."""

    student: str
    assignment: str
    max_score: float
    tests: tuple[TestResult, ...] = ()
    error: str | None = None  # why it is not graded
    repairs: tuple[str, ...] = ()
    protections: tuple[str, ...] = ()  # the layers of confinement that were active
    stated: tuple[Stated, ...] = ()  # none without versions; several if the notebooks differ

    @property
    def status(self) -> Literal["graded", "not-graded"]:
        return "graded" if self.error is None else "not-graded"

    @property
    def score(self) -> float | None:
        return sum(test.score or 0 for test in self.tests) if self.error is None else None

    @property
    def pending_score(self) -> float:
        return sum(test.max_score for test in self.tests if test.score is None)

    @property
    def needs_attention(self) -> bool:
        return self.error is not None or any(test.score is None for test in self.tests)


def to_json(result: Result) -> dict[str, Any]:
    head = {"student": result.student, "assignment": result.assignment, "status": result.status}
    return head | {"score": result.score, "pending_score": result.pending_score} | asdict(result)


def from_json(data: Mapping[str, Any]) -> Result:
    tests = tuple(
        TestResult(**{**test, "verdicts": tuple(map(verdict_from_json, test["verdicts"]))}) for test in data["tests"]
    )
    repairs, protections = tuple(data["repairs"]), tuple(data["protections"])
    stated = tuple(Stated(**each) for each in data.get("stated", ()))
    return Result(
        data["student"], data["assignment"], data["max_score"], tests, data["error"], repairs, protections, stated
    )


def verdict_from_json(data: Mapping[str, Any]) -> Verdict:
    misconception = data["misconception"] and Misconception(**data["misconception"])
    return Verdict(**{**data, "misconception": misconception, "latex": tuple(data["latex"])})


def require_version(version: object, what: str) -> None:
    if version != VERSION:
        raise MercerError(f"{what} has format version {version}, and this Mercer reads {VERSION}. Upgrade Mercer.")


def document(results: Iterable[Result]) -> dict[str, Any]:
    """What `mercer grade --json` writes."""
    return {"version": VERSION, "submissions": [to_json(result) for result in results]}
