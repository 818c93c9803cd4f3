"""What the gradebook holds that a table of automatic scores does not show."""

from mercer.course.config import Course
from mercer.gradebook.entries import read_entries

_MOST_NAMED = 8


def gradebook_notices(course: Course, assignment: str, held: set[str]) -> list[str]:
    entries = dict(sorted(read_entries(course, assignment).items()))
    late = [student for student, entry in entries.items() if entry.penalty > 0]
    notices = [f"{assignment}: a late penalty comes off the score of {_some(late)}."] if late else []
    notices += [f"{assignment}: {_some(sorted(held))}: {how_late(assignment)}."] if held else []
    for student, entry in entries.items():
        if cells := sorted(cell for (_, cell), mark in entry.marks.items() if mark.by_hand and mark.pending):
            notices.append(
                f"{student} {assignment}: something has changed under your mark for {_some(cells)}. Look again."
            )
    return notices


def how_late(assignment: str) -> str:
    return f"late by an unknown amount (give the time: `mercer due {assignment} --student ID --handed-in TIME`)"


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
