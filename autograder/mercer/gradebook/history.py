"""Who gave each mark in `mercer mark`, for what, and what it replaced."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from mercer.gradebook.marks import Key
from mercer.gradebook.notes import CellNote, cell_name


@dataclass(frozen=True)
class GivenMark:
    action: str  # names one save, which may be of many identical answers
    marker: str
    time: str  # ISO 8601
    work: str  # the digest of what the student had written
    items: dict[str, str]  # the comments of the rubric's items as they were last written out, by key
    remark: str  # the marker's own words
    adjustment: float  # what the marker added to the rubric's score
    score: float
    replaced_score: float | None
    replaced_comment: str
    was_flagged: bool


@dataclass(frozen=True)
class MarkHistory(CellNote):
    """For each of a student's cells, the marks that it has been given, the latest last."""

    kind = "marked"

    def of(self, key: Key) -> tuple[GivenMark, ...]:
        return tuple(GivenMark(**each) for each in self.cells.get(cell_name(key), ()))

    def having(self, key: Key, given: Sequence[GivenMark]) -> "MarkHistory":
        return MarkHistory(self.cells | {cell_name(key): list(map(asdict, given))})


NO_HISTORY = MarkHistory({})


def standing_mark(given: Sequence[GivenMark], manual_score: float | None) -> GivenMark | None:
    """The latest, unless the score has since been changed elsewhere, as in the formgrader."""
    return given[-1] if given and manual_score is not None and abs(given[-1].score - manual_score) < 1e-4 else None
