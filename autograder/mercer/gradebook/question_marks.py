"""One question's marks for the whole class, as a person gives them, takes them back and changes their rubric."""

import contextlib
import re
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

import sqlalchemy as sa

from mercer.base.errors import MercerError
from mercer.course.config import Course
from mercer.gradebook import tables as t
from mercer.gradebook.entries import worth_of
from mercer.gradebook.groups import Membership
from mercer.gradebook.history import NO_HISTORY, GivenMark, MarkHistory, standing_mark
from mercer.gradebook.marks import Key
from mercer.gradebook.notes import EVERYONE, cell_name
from mercer.gradebook.penalties import apply_penalties
from mercer.gradebook.rubrics import Item, Rubric, Rubrics, new_rubric, stored_rubric


class Refused(MercerError):
    """What a marker asked for rests on something that is no longer so. Asking again will not help."""


@dataclass(frozen=True)
class CellMark:
    """What the gradebook holds for one student's cell."""

    auto: float | None
    manual: float | None
    extra: float
    flagged: bool
    comment: str
    history: tuple[GivenMark, ...]

    @property
    def given(self) -> GivenMark | None:
        return standing_mark(self.history, self.manual)

    @property
    def score(self) -> float | None:
        return self.auto if self.manual is None else self.manual

    @property
    def remark(self) -> str:
        """What the comment says beyond the rubric's items. A person may have added to it in the formgrader."""
        rest = self.comment
        for text in self.history[-1].items.values() if self.history else ():
            rest = re.sub(rf"(?m)^{re.escape(text)}(\s+|\Z)", "", rest, count=1)
        return rest.strip()


@dataclass(frozen=True)
class Decision:
    action: str
    marker: str
    items: list[str]
    typed: float | None  # a score in place of the rubric's
    remark: str


@dataclass(frozen=True)
class Change:
    """To one item of a rubric. None is an item that is not there."""

    key: str
    before: Item | None
    after: Item | None


class QuestionMarks:
    """Good for one transaction, and one change."""

    def __init__(self, db: sa.Connection, course: Course, assignment: str, key: Key, in_file: Sequence[Item]) -> None:
        self._db, self._course, self._assignment, self._key = db, course, assignment, key
        self._in_file = {item.key: item for item in in_file}
        if (worth := worth_of(db, assignment).get(key)) is None:
            raise Refused(f"The gradebook has no question {key[1]}. Run `mercer release {assignment}`.")
        self._rubrics = Rubrics.read(db, assignment).get(EVERYONE, Rubrics({}))
        stored = self._rubrics.cells.get(cell_name(key))
        self.rubric = stored_rubric(stored, worth) if stored else new_rubric(worth, in_file)
        self._histories = MarkHistory.read(db, assignment)
        self._grades = {row.student_id: row for row in t.cell_rows(db, t.grade, assignment, key=key)}
        self._comments = {row.student_id: row for row in t.cell_rows(db, t.comment, assignment, key=key)}
        self.marks = {student: self._mark(student) for student in self._grades}

    def not_to_mark(self) -> set[str]:
        """Those whose group's work is under another id, and those whom the course leaves out."""
        members = Membership.read(self._db, self._assignment)
        return {who for who, each in members.items() if each.holder and each.holder != who} | self._course.excluded

    def file_changes(self) -> list[Change]:
        """What has been edited in the course's file since marking began."""
        now, taken = self.rubric.items, self.rubric.from_file
        edited = (item for key, item in self._in_file.items() if item not in (now.get(key), taken.get(key)))
        return [Change(item.key, now.get(item.key), item) for item in edited]

    def give(self, decision: Decision, work: Mapping[str, str]) -> None:
        """`work` has the digest of each student's answer."""
        rubric, items, remark = self.rubric, self.rubric.comments(decision.items), decision.remark.strip()
        if gone := [key for key in decision.items if key not in items]:
            raise Refused(f"The item {gone[0]} has been taken out of the rubric.")
        if decision.typed is None and not items:
            raise Refused("A mark needs an item of the rubric, or points.")
        if decision.typed is not None and not 0 <= decision.typed <= rubric.worth:
            raise Refused(f"The points must be from 0 to {rubric.worth:g}.")
        adjustment = 0.0 if decision.typed is None else round(decision.typed - rubric.unbounded_score(items), 6)
        score, comment = rubric.score(items, adjustment), _comment(items, remark)
        now, changed = datetime.now(UTC).isoformat(timespec="seconds"), {}
        for student, digest in work.items():
            old = self.marks[student]
            replaced = old.manual, old.comment, old.flagged
            given = GivenMark(
                decision.action, decision.marker, now, digest, items, remark, adjustment, score, *replaced
            )
            changed[student] = replace(old, manual=score, comment=comment, flagged=False, history=(*old.history, given))
        self._write(changed, rubric)

    def given_in(self, action: str) -> list[str]:
        return [student for student, mark in self.marks.items() if any(each.action == action for each in mark.history)]

    def take_back(self, action: str, work: Mapping[str, str]) -> None:
        """Put back what a save replaced. `work` has the digest of each answer as it is now."""
        changed = {}
        for student in self.given_in(action):
            mark = self.marks[student]
            last = mark.given
            if not last or last.action != action or mark.remark != last.remark:
                raise Refused("Its mark or comment has been changed since, and that stands.")
            flagged = last.was_flagged or mark.flagged or last.work != work.get(student)
            earlier = replace(
                mark,
                manual=last.replaced_score,
                comment=last.replaced_comment,
                flagged=mark.auto is None if last.replaced_score is None else flagged,
                history=mark.history[:-1],
            )
            changed[student] = _rescored(earlier, self.rubric)  # which may have changed in between
        self._write(changed, self.rubric)

    def change_rubric(self, changes: Collection[Change]) -> None:
        """And with it the score and comment of every answer that has one of those items."""
        old = self.rubric
        items, taken = dict(old.items), dict(old.from_file)
        for change in changes:
            if items.get(change.key) not in (change.before, change.after):
                raise Refused(f"The item {change.key} is not what it was: someone else has just changed it.")
            if change.after:
                items[change.key] = change.after
            elif count := self.uses(change.key):
                raise Refused(f"The item {change.key} cannot be removed while answers have it ({count} now).")
            else:
                items.pop(change.key, None)
            if change.key in self._in_file:
                taken[change.key] = self._in_file[change.key]
        new, keys = Rubric(old.worth, items, taken), {change.key for change in changes}
        having = {student: mark for student, mark in self.marks.items() if mark.given and keys & {*mark.given.items}}
        self._write({student: _rescored(mark, new) for student, mark in having.items()}, new)

    def uses(self, key: str) -> int:
        return sum(key in mark.given.items for mark in self.marks.values() if mark.given)

    def _mark(self, student: str) -> CellMark:
        grade, comment = self._grades[student], self._comments.get(student)
        return CellMark(
            grade.auto_score,
            grade.manual_score,
            grade.extra_credit or 0.0,
            bool(grade.needs_manual_grade),
            (comment and comment.manual_comment) or "",
            self._histories.get(student, NO_HISTORY).of(self._key),
        )

    def _write(self, marks: Mapping[str, CellMark], rubric: Rubric) -> None:
        db, assignment = self._db, self._assignment
        for student, mark in marks.items():
            grade = self._grades[student]
            t.update_row(db, t.grade, grade.id, manual_score=mark.manual, needs_manual_grade=mark.flagged)
            if comment := self._comments.get(student):
                t.update_row(db, t.comment, comment.id, manual_comment=mark.comment or None)
            elif mark.comment:  # nbgrader makes no row for a test's comment, and is content with one
                row = {"id": uuid.uuid4().hex, "notebook_id": grade.notebook_id, "cell_id": grade.cell_id}
                db.execute(sa.insert(t.comment), row | {"manual_comment": mark.comment})
        histories = {who: self._histories.get(who, NO_HISTORY).having(self._key, m.history) for who, m in marks.items()}
        MarkHistory.write(db, assignment, histories)
        if (cells := self._rubrics.cells | {cell_name(self._key): asdict(rubric)}) != self._rubrics.cells:
            Rubrics.write(db, assignment, {EVERYONE: Rubrics(cells)})
        if marks:
            apply_penalties(db, self._course, assignment, next(iter(marks)) if len(marks) == 1 else None)


def _comment(items: Mapping[str, str], remark: str) -> str:
    return "\n\n".join(filter(None, [*items.values(), remark]))


def _rescored(mark: CellMark, rubric: Rubric) -> CellMark:
    if not (given := mark.given):
        return mark
    if given.items.keys() - rubric.items.keys():
        return replace(mark, flagged=True)
    items = rubric.comments(given.items)
    comment = mark.comment if items == given.items else _comment(items, mark.remark)
    given = replace(given, items=items, score=rubric.score(items, given.adjustment))
    return replace(mark, manual=given.score, comment=comment, history=(*mark.history[:-1], given))


@contextlib.contextmanager
def question_marks(
    database: t.Database, course: Course, assignment: str, key: Key, in_file: Sequence[Item], *, writing: bool = False
) -> Iterator[QuestionMarks]:
    """While `writing`, nobody else's marks and no regrade can be committed."""
    with t.database_errors(), database.begin() as db:
        if writing:
            t.take_turn(db, assignment)
        yield QuestionMarks(db, course, assignment, key, in_file)
