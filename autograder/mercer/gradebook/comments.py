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
    noted = OldComments.read(db, assignment, [student]).get(student, OldComments([]))
    about = {(notebook, name, text): work for notebook, name, text, work in noted.comments}
    was, now = ({key_of(answer): answer.digest for answer in answers} for answers in (before, after))
    old = []
    for row in t.cell_rows(db, t.comment, assignment, student):
        key, text = (row.notebook, row.cell), row.manual_comment
        if text and (work := about.get((*key, text)) or was.get(key)) and work != now.get(key):
            old.append([*key, text, work])
    if old != noted.comments:
        OldComments.write(db, assignment, {student: OldComments(old) if old else None})
