"""`mercer export`: tables of Mercer's own, by assignment or by question."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from mercer.base.sanitise import printable
from mercer.base.text import points_text
from mercer.gradebook.notices import how_late
from mercer.lms.table import as_text, encode
from mercer.runs.standings import ClassMarks, Standing

WHO = ("student_id", "last_name", "first_name", "email")
_COLUMNS = ("assignment", *WHO, "timestamp", "late", "raw_score", "late_submission_penalty", "score", "max_score",
            "status", "pending", "group", "draft")  # fmt: skip
_QUESTION_COLUMNS = ("assignment", *WHO, "notebook", "question", "score", "max_score", "extra_credit", "by_hand",
                     "status", "comment", "marked_by")  # fmt: skip


@dataclass(frozen=True)
class Choices:
    partial: bool = False  # write a total although some of its marks are pending
    missing_zero: bool = False
    scale: bool | None = None  # None: refuse a file whose maximum is not ours

    def total(self, standing: Standing) -> float | None:
        if not standing.submitted:
            return 0.0 if self.missing_zero and standing.missing else None
        return standing.total if self.partial or not standing.pending else None


@dataclass
class Exported:
    data: bytes = b""
    written: int = 0
    problems: list[str] = field(default_factory=list)  # marks that did not reach the file
    notes: list[str] = field(default_factory=list)


def own_file(classes: list[ClassMarks], choices: Choices) -> Exported:
    rows, written = [], 0
    for marks in classes:
        for each in marks.standings:
            total = choices.total(each)
            parts = (None, None) if total is None else (each.raw, each.penalty)
            status = "missing" if each.missing else "pending" if each.pending else "complete"
            when = [f"{each.timestamp:%Y-%m-%d %H:%M:%S}" if each.timestamp else "", _yes(each.late)]
            scores = map(points_text, (*parts, total, marks.max_score))
            remarks = [status, "; ".join(each.pending), each.group, _yes(each.draft)]
            rows.append([marks.assignment, *who(each), *when, *scores, *remarks])
            written += total is not None
    return Exported(own_table(_COLUMNS, rows), written)


def question_file(classes: list[ClassMarks], choices: Choices) -> Exported:
    """A row for each student and question, before any late penalty. A comment on an unmarked cell has one too."""
    rows, written = [], 0
    for marks in classes:
        for each in marks.standings:
            is_held = each.stale or each.doubt not in ("", how_late(marks.assignment))  # lateness changes no mark
            for key in sorted({*marks.worth, *each.comments}):
                mark = each.marks.get(key)
                if not each.submitted:
                    score, status = choices.total(each), "missing" if each.missing else "pending"
                elif mark is None:
                    score, status = None, "comment"
                elif mark.pending or is_held:
                    score, status = mark.score if choices.partial else None, "pending"
                else:
                    score, status = mark.score, "complete"
                points = map(points_text, (score, marks.worth.get(key), (mark.extra or None) if mark else None))
                remarks = [_yes(bool(mark and mark.by_hand)), status, each.comments.get(key, "")]
                rows.append([marks.assignment, *who(each), *key, *points, *remarks, mark.marker if mark else ""])
                written += score is not None
    return Exported(own_table(_QUESTION_COLUMNS, rows), written)


def who(standing: Standing) -> list[str]:
    return [standing.student, standing.person.last_name, standing.person.first_name, standing.person.email]


def own_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> bytes:
    cells = [[as_text(printable(cell)) for cell in row] for row in (header, *rows)]
    # Excel needs the byte-order mark to read other scripts, and simple readers trip on it.
    return encode(cells, bom=not all(cell.isascii() for row in cells for cell in row))


def _yes(value: bool) -> str:
    return "yes" if value else "no"
