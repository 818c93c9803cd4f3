"""Work that states a version other than its student's own. Its total is held until the instructor accepts it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from mercer.base.results import Result
from mercer.course.config import Course
from mercer.course.versions import doubt_about
from mercer.gradebook.groups import Membership
from mercer.gradebook.notes import Note
from mercer.gradebook.students import enrolled
from mercer_checks.versions import plain_id


@dataclass(frozen=True)
class Accepted(Note):
    """It holds for a resubmission too, as long as that states the same."""

    kind = "accepted version"
    stated: list[dict[str, Any]]


def held_versions(course: Course, assignment: str, results: Mapping[str, Result]) -> dict[str, str]:
    """Why each of these students' work is held, if it is."""
    if not any(result.stated for result in results.values()):
        return {}
    owners, accepted = owners_of_ids(course), Accepted.load(course, assignment)
    groups = defaultdict[str | None, set[str]](set)
    for student, member in Membership.load(course, assignment).items():
        groups[member.holder].add(student)
    held = {}
    for student, result in results.items():
        waived = accepted[student].stated if student in accepted else []
        open_ones = (each for each in result.stated if asdict(each) not in waived)
        doubts = [doubt_about(each, owners.get(each.id, set()), {student, *groups[student]}) for each in open_ones]
        if any(doubts):
            held[student] = " and ".join(filter(None, doubts))
    return held


def how_to_accept(assignment: str) -> str:
    return f"(see `mercer versions {assignment}`)"


def accept(course: Course, assignment: str, results: Mapping[str, Result]) -> None:
    notes = {student: Accepted([asdict(each) for each in result.stated]) for student, result in results.items()}
    Accepted.save(course, assignment, notes)


def owners_of_ids(course: Course) -> dict[str, set[str]]:
    """A student goes by their id, their email address and the LMS's number, unless that is a classmate's id."""
    by_id, by_other = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for student, person in enrolled(course).items():
        by_id[plain_id(student)].add(student)
        for other in filter(None, (person.email, person.lms_id)):
            by_other[plain_id(other)].add(student)
    return dict(by_other | by_id)
