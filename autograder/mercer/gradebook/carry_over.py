"""Taking what people entered through a release: marks, extra credit and comments follow their cell, or wait for it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from mercer.gradebook import tables as t
from mercer.gradebook.entries import worth_of
from mercer.gradebook.history import MarkHistory
from mercer.gradebook.marks import Key, key_of
from mercer.gradebook.results import Record, records_in, write_record
from mercer.gradebook.rubrics import Rubrics
from mercer.gradebook.set_aside import Entered, Kept, SetAside
from mercer.grading.answers import Answer

_TABLES = {"grade": t.grade, "comment": t.comment}
_COLUMNS = {
    "grade": ("manual_score", "extra_credit", "auto_score", "needs_manual_grade"),
    "comment": ("manual_comment",),
}


@dataclass(frozen=True)
class Snapshot:
    """An assignment before a release."""

    entered: dict[str, dict[str, Entered]]  # by student, then by the row's id
    rows: dict[str, tuple[str, str, Key]]  # the student, table and cell, by id
    flagged: set[tuple[str, str]]  # student and notebook
    records: dict[str, Record]


def snapshot(db: sa.Connection, assignment: str) -> Snapshot:
    worth, before = worth_of(db, assignment), Snapshot(defaultdict(dict), {}, set(), records_in(db, assignment))
    for table, row in _rows(db, assignment):
        before.rows[row.id] = row.student_id, table, (row.notebook, row.cell)
        before.flagged.update([(row.student_id, row.notebook)] if row.flagged else [])
        values, key = {column: getattr(row, column) for column in _COLUMNS[table]}, (row.notebook, row.cell)
        if values.get("manual_score") is not None or values.get("extra_credit") or values.get("manual_comment"):
            answers = record.answers if (record := before.records.get(row.student_id)) else ()
            work = next((answer.digest for answer in answers if key_of(answer) == key), "")
            before.entered[row.student_id][row.id] = Entered(table, (key,), values, worth.get(key, 0.0), work)
    return before


def carry_over(db: sa.Connection, assignment: str, before: Snapshot, renamed: Mapping[Key, Key]) -> list[str]:
    """Once the cells are the new master's. `renamed` gives old names by new. Returns what to tell the instructor."""
    worth, stored = worth_of(db, assignment), Kept.read(db, assignment)
    aside = defaultdict(SetAside, {student: SetAside(kept) for student, kept in stored.items()})
    rows, records = _rows(db, assignment), dict(before.records)
    notebooks, staying = {row.notebook for _, row in rows}, {row.id for _, row in rows}
    for row_id, (student, table, key) in before.rows.items():
        if row_id not in staying:
            aside[student].put(table, key, before.entered[student].get(row_id))
    news: dict[str, list[str]] = defaultdict(list)
    for table, row in rows:
        student, key = row.student_id, (row.notebook, row.cell)
        entry, record = before.entered[student].get(row.id), records.get(student)
        if is_new := row.id not in before.rows:
            entry = aside[student].take(table, key, renamed.get(key), notebooks)
            if key in renamed and (student, renamed[key][0]) in before.flagged:
                t.update_row(db, t.submitted_notebook, row.notebook_id, flagged=True)
            if entry:
                news[f"{row.cell} has what was entered by hand for {entry.names[-1][1]}"].append(student)
        if entry and entry.values.get("manual_score") is not None and entry.worth != worth[key]:
            entry = replace(entry, values=entry.values | {"needs_manual_grade": True})
            news[f"{row.cell} is held for another look, since it was marked out of {entry.worth:g}"].append(student)
        elif not is_new:
            continue
        if entry:
            t.update_row(db, _TABLES[table], row.id, **entry.values)
        if record:
            record = _with_answer(record, key, entry) if entry and table == "grade" else record
            records[student] = replace(record, basis=replace(record.basis, grader=""))  # a new row needs a run
    for student, record in records.items():
        if record != before.records[student]:
            write_record(db, record)
    for student, theirs in aside.items():
        for entry in theirs.left_behind():
            news[f"what was entered by hand for {entry.names[-1][1]} is kept, and comes back with it"].append(student)
    Kept.write(db, assignment, {student: theirs.kept() for student, theirs in aside.items()})
    for kind in (MarkHistory, Rubrics):
        kind.follow(db, assignment, renamed)
    return [f"{what}: {', '.join(sorted(set(students)))}" for what, students in news.items()]


def _with_answer(record: Record, key: Key, entry: Entered) -> Record:
    """So that the next grading can tell whether the work is still what was marked."""
    others = tuple(answer for answer in record.answers if key_of(answer) != key)
    # A record that is not-graded lists only the answers whose marks are settled.
    listed = entry.work and not (record.result.error and entry.values["needs_manual_grade"])
    return replace(record, answers=(*others, Answer(*key, entry.work, False)) if listed else others)


def _rows(db: sa.Connection, assignment: str) -> list[tuple[str, Any]]:
    return [(name, row) for name, table in _TABLES.items() for row in t.cell_rows(db, table, assignment)]
