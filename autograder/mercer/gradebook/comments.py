"""Comments that were written on work which the student has since replaced."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from mercer.gradebook import tables as t
from mercer.gradebook.marks import Key, key_of
from mercer.gradebook.notes import Note
from mercer.grading.answers import Answer


@dataclass(frozen=True)
class OldComments(Note):
    """One stops being old when its text is changed, or the work that it was about comes back."""

    kind = "old comments"
    comments: list[list[str]]  # the notebook, the cell, the text, and the digest of that work

    def among(self, comments: Mapping[Key, str]) -> set[Key]:
        return {(notebook, name) for notebook, name, text, _ in self.comments if comments.get((notebook, name)) == text}


def note_old_comments(
    db: sa.Connection, assignment: str, student: str, before: Collection[Answer], after: Collection[Answer]
) -> None:
    """When a student's work changes."""
    query = (
        sa.select(t.notebook.c.name, t.cell.c.name, t.comment.c.manual_comment)
        .select_from(t.named_comments)
        .where(
            t.assignment.c.name == assignment, t.submission.c.student_id == student, t.comment.c.manual_comment != ""
        )
    )
    noted = OldComments.read(db, assignment, [student]).get(student, OldComments([]))
    about = {(notebook, name, text): work for notebook, name, text, work in noted.comments}
    was, now = ({key_of(answer): answer.digest for answer in answers} for answers in (before, after))
    old = [
        [notebook, name, text, work]
        for notebook, name, text in db.execute(query)
        if (work := about.get((notebook, name, text)) or was.get((notebook, name)))
        and work != now.get((notebook, name))
    ]
    if old != noted.comments:
        OldComments.write(db, assignment, {student: OldComments(old) if old else None})
