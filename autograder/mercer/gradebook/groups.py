"""Whose work is whose, where that is not simply one folder a student."""

from dataclasses import dataclass

from mercer.course.config import Course
from mercer.gradebook.notes import Note


@dataclass(frozen=True)
class Membership(Note):
    """A group's work is graded and marked under one member's id. Not in the receipt, which a student could write."""

    kind = "group"
    name: str
    holder: str | None  # that member. None until there is work, and empty while it is in doubt which
    participant: str = ""


def holder_of(course: Course, assignment: str, student: str) -> str:
    """Under whose id the student's work is kept."""
    member = Membership.load(course, assignment).get(student)
    return member.holder if member and member.holder else student


@dataclass(frozen=True)
class Doubt(Note):
    """A student has handed in something that is not in their folder, so they are neither missing nor done."""

    kind = "doubt"
    why: str
    work: str  # the folder's fingerprint. The doubt ends when other work is put there


@dataclass(frozen=True)
class Unclaimed(Note):
    """Work that may be from students who seem to be missing."""

    kind = "unclaimed"
    names: dict[str, str]  # by sender
