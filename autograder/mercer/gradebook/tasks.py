"""`nbgrader autograde` flags every manual mark for another look, except a task's. This flags those too."""

from collections import defaultdict
from dataclasses import dataclass

import sqlalchemy as sa

from mercer.base.text import digest
from mercer.course.config import Course
from mercer.course.master import cells_in
from mercer.gradebook import tables as t
from mercer.gradebook.notes import Note
from mercer.intake.receipt import stamp_of


@dataclass(frozen=True)
class Autograded(Note):
    """What a student's folder in autograded/ held when Mercer last looked. Mercer's own grading removes the note."""

    kind = "autograded"
    work: str


def flag_regraded_tasks(db: sa.Connection, course: Course, assignment: str) -> None:
    """Whether a mark was given before the work was replaced or after it cannot be told, so a person is asked."""
    tasks, grades = set(db.scalars(sa.select(t.task_cell.c.id))), defaultdict(list)
    for row in t.cell_rows(db, t.grade, assignment) if tasks else ():
        if row.cell_id in tasks:
            grades[row.student_id].append(row)
    before, changed = Autograded.read(db, assignment), {}
    for student, rows in grades.items():
        folder = course.folder("autograded", assignment, student)
        sources = [cell["source"] for path in sorted(folder.glob("*.ipynb")) for cell in cells_in(path)]
        now = Autograded(digest(stamp_of(folder) or b"", *sources))
        if sources and now != before.get(student):
            changed[student] = now
            for row in rows if student in before else ():
                t.update_row(db, t.grade, row.id, needs_manual_grade=True)
    Autograded.write(db, assignment, changed)
