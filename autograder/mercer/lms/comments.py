"""A student's marks and comments as one text, for an LMS that takes it beside the grade."""

import html
import re
from dataclasses import dataclass

from mercer.base.sanitise import printable
from mercer.base.text import digest, points_text
from mercer.gradebook.notes import Note
from mercer.lms.table import squashed
from mercer.runs.standings import ClassMarks, Standing


@dataclass(frozen=True)
class Sent(Note):
    """The texts that Mercer has written for a student. Any other in the LMS is a person's, and stays."""

    kind = "sent"
    digests: list[str]


def comment_on(marks: ClassMarks, standing: Standing) -> str:
    """As HTML. It has no test's message, which the feedback page gives."""
    lines = [f"Total: {points_text(standing.total)} / {points_text(marks.max_score)}"]
    if standing.penalty:
        lines[0] += f", after a late penalty of {points_text(standing.penalty)}"
    several = len({notebook for notebook, _ in marks.worth}) > 1
    for key in sorted({*marks.worth, *standing.comments}):
        parts = [standing.comment(key)]
        if mark := standing.marks.get(key):
            score = "to be marked" if mark.pending else points_text(mark.score)
            parts.insert(0, f"{score} / {points_text(marks.worth[key])}")
        lines.append(f"{' '.join(key) if several else key[1]}: {'. '.join(filter(None, parts))}")
    return html.escape(printable("\n".join(lines)), quote=False).replace("\n", "<br>")


def digest_of_comment(text: str) -> str:
    """The same after the LMS has reformatted it."""
    return digest(squashed(html.unescape(re.sub(r"<[^<>]*>", "", text))))[:16]
