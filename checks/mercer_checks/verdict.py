"""What a check concludes, and the evidence for it."""

import os
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Status = Literal["passed", "failed", "undecided"]
Evidence = Literal["proved", "tested"]


@dataclass(frozen=True)
class Misconception:
    """A known mistake. A check names one only after confirming that the answer makes it."""

    id: str  # stable and kebab-case: sample answers and class reports refer to it
    summary: str  # one line for the instructor, the same for every student who makes it
    hint: str = ""  # the learner's next step, without the answer


@dataclass(frozen=True)
class Verdict:
    """The outcome of one claim about an answer."""

    status: Status
    claim: str
    detail: str = ""  # plain text: the counterexample, what was tested, or why it is undecided
    evidence: Evidence | None = None
    misconception: Misconception | None = None
    hint: str = ""
    latex: tuple[str, ...] = ()  # the counterexample again, as display formulas without delimiters

    def __bool__(self) -> bool:
        return self.status == "passed"

    @property
    def headline(self) -> str:
        return f"{self.status.upper()}  {self.claim}" + (f"  ({self.evidence})" if self.evidence else "")

    def __str__(self) -> str:
        body = "\n".join(part for part in (self.detail, self.hint and f"Hint: {self.hint}") if part)
        return f"{self.headline}\n{textwrap.indent(body, '  ')}" if body else self.headline


def passed(claim: str, evidence: Evidence, detail: str = "") -> Verdict:
    return Verdict("passed", claim, detail, evidence)


def failed(
    claim: str, detail: str, misconception: Misconception | None = None, *, hint: str = "", latex: Sequence[str] = ()
) -> Verdict:
    hint = hint or (misconception.hint if misconception else "")
    return Verdict("failed", claim, detail, None, misconception, hint, tuple(latex))


def undecided(claim: str, detail: str) -> Verdict:
    return Verdict("undecided", claim, detail)


class _NotPassed(Exception):
    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def _render_traceback_(self) -> list[str]:
        # IPython's own traceback would quote hidden tests. nbgrader's Validate shows this, and no other output.
        if os.environ.get("NBGRADER_EXECUTION") == "validate":
            return str(self.verdict).split("\n")
        return [f"{type(self).__name__}: see the verdict above"]


class CheckFailed(_NotPassed, AssertionError):
    """Raised by a `check_*` function when the answer is wrong."""


class CheckUndecided(_NotPassed):
    """Raised by a `check_*` function that cannot tell. A grader hands the answer to the instructor."""
