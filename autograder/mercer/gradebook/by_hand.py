"""Taking what people entered through a release: marks, extra credit and comments follow their cell, or wait for it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import sqlalchemy as sa

from mercer.gradebook import tables as t
from mercer.gradebook.entries import worth_of
from mercer.gradebook.marks import Key, key_of
from mercer.gradebook.notes import Note
from mercer.gradebook.results import Record, records_in, write_record
from mercer.grading.answers import Answer

_TABLES = {"grade": (t.grade, t.named_grades), "comment": (t.comment, t.named_comments)}
_COLUMNS = {
    "grade": ("manual_score", "extra_credit", "auto_score", "needs_manual_grade"),
    "comment": ("manual_comment",),
}


@dataclass(frozen=True)
class Entered:
    """One row of `grade` or `comment` that a person has written in."""

    table: str
    notebook: str
    cell: str
    values: dict[str, Any]
    worth: float
    work: str  # the digest of the answer that it was for, if that is known
    moved_to: str = ""  # the cell that was taken to be the same one under another name

    @property
    def key(self) -> Key:
        return self.notebook, self.cell


@dataclass(frozen=True)
class Kept(Note):
    """What was entered for cells that the master no longer has."""

    kind = "kept"
    entries: list[dict[str, Any]]


@dataclass(frozen=True)
class Snapshot:
    """An assignment before a release."""

    entered: dict[str, dict[str, Entered]]  # by student, then by the row's id
    rows: set[str]
    flagged: set[tuple[str, str]]  # student and notebook
    records: dict[str, Record]


def snapshot(db: sa.Connection, assignment: str) -> Snapshot:
    worth, before = worth_of(db, assignment), Snapshot(defaultdict(dict), set(), set(), records_in(db, assignment))
    for table, row in _rows(db, assignment):
        before.rows.add(row.id)
        before.flagged.update([(row.student_id, row.notebook)] if row.flagged else [])
        values, key = {column: getattr(row, column) for column in _COLUMNS[table]}, (row.notebook, row.name)
        if values.get("manual_score") is not None or values.get("extra_credit") or values.get("manual_comment"):
            answers = record.answers if (record := before.records.get(row.student_id)) else ()
            work = next((answer.digest for answer in answers if key_of(answer) == key), "")
            before.entered[row.student_id][row.id] = Entered(table, *key, values, worth.get(key, 0.0), work)
    return before


def carry_over(db: sa.Connection, assignment: str, before: Snapshot, renamed: Mapping[Key, Key]) -> list[str]:
    """Once the cells are the new master's. `renamed` gives old names by new. Returns what to tell the instructor."""
    worth, shelves = worth_of(db, assignment), Kept.read(db, assignment)
    by_student: dict[str, list[tuple[str, Any]]] = defaultdict(list)
    for table, row in _rows(db, assignment):
        by_student[row.student_id].append((table, row))
    news: dict[str, list[str]] = defaultdict(list)
    kept: dict[str, Kept | None] = {}
    for student in sorted({*by_student, *before.entered}):
        entered, rows = before.entered.get(student, {}), by_student[student]
        staying = {row.id for _, row in rows}
        gone = [entry for row_id, entry in entered.items() if row_id not in staying]
        shelf = [Entered(**each) for each in shelves[student].entries] if student in shelves else []
        record = before.records.get(student)
        for table, row in rows:
            key, entry = (row.notebook, row.name), entered.get(row.id)
            if is_new := row.id not in before.rows:
                entry = _claim(table, key, renamed.get(key), gone, shelf, set(worth))
                if not row.flagged and key in renamed and (student, renamed[key][0]) in before.flagged:
                    _update(db, t.submitted_notebook, row.notebook_id, {"flagged": True})
            if entry is None:
                continue
            if reweighted := entry.values.get("manual_score") is not None and entry.worth != worth[key]:
                entry = replace(entry, values=entry.values | {"needs_manual_grade": True})
                news[f"{row.name} is held for another look, since it was marked out of {entry.worth:g}"].append(student)
            if is_new:
                news[f"{row.name} has what was entered by hand for {entry.cell}"].append(student)
            if is_new or reweighted:
                _update(db, _TABLES[table][0], row.id, entry.values)
                record = _with_answer(record, key, entry) if record and table == "grade" else record
        for entry in gone:
            if not entry.moved_to:
                news[f"what was entered by hand for {entry.cell} is kept, and comes back with it"].append(student)
        shelf = list({(entry.table, entry.key): entry for entry in shelf + gone}.values())
        kept[student] = Kept([asdict(entry) for entry in shelf]) if shelf else None
        if record and (record != before.records[student] or not staying <= before.rows):
            write_record(db, replace(record, basis=replace(record.basis, grader="")))  # new rows need a run
    Kept.write(db, assignment, kept)
    return [f"{what}: {', '.join(dict.fromkeys(students))}" for what, students in news.items()]


def _claim(
    table: str, key: Key, old: Key | None, gone: list[Entered], shelf: list[Entered], present: set[Key]
) -> Entered | None:
    """What a new row starts with. It is taken off `gone` or `shelf`, unless its own cell may yet come back."""

    def named(entries: list[Entered]) -> list[Entered]:
        found = [e for e in entries if e.table == table and e.cell == key[1] and (e.key == key or e.key not in present)]
        return [e for e in found if e.key == key] or found[-1:]

    for entry in named(gone):
        gone.remove(entry)
        return entry
    waiting = next(iter(named(shelf)), None)
    moving = next((entry for entry in gone if entry.table == table and entry.key == old), None)
    if waiting:
        shelf.remove(waiting)
        if not (old and waiting.moved_to == old[1]):  # or it has lived on under that name, and may have been changed
            return waiting
    if moving:
        gone[gone.index(moving)] = replace(moving, moved_to=key[1])
        shelf[:] = [replace(e, moved_to=key[1]) if e.moved_to == moving.cell else e for e in shelf]
    return moving


def _with_answer(record: Record, key: Key, entry: Entered) -> Record:
    """So that the next grading can tell whether the work is still what was marked."""
    others = tuple(answer for answer in record.answers if key_of(answer) != key)
    # A record that is not-graded lists only the answers whose marks are settled.
    listed = entry.work and not (record.result.error and entry.values["needs_manual_grade"])
    return replace(record, answers=(*others, Answer(*key, entry.work, False)) if listed else others)


def _rows(db: sa.Connection, assignment: str) -> Iterator[tuple[str, Any]]:
    names = (t.submission.c.student_id, t.notebook.c.name.label("notebook"), t.cell.c.name)
    for name, (table, joined) in _TABLES.items():
        query = sa.select(*names, t.submitted_notebook.c.flagged, table).select_from(joined)
        yield from ((name, row) for row in db.execute(query.where(t.assignment.c.name == assignment)).all())


def _update(db: sa.Connection, table: sa.TableClause, row_id: str, values: dict[str, Any]) -> None:
    db.execute(sa.update(table).where(table.c.id == row_id).values(values))
