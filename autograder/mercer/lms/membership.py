"""Keeping the gradebook's groups in step with a roster and a download."""

from collections.abc import Mapping

from mercer.course.config import Course
from mercer.gradebook.groups import Doubt, Membership, Unclaimed
from mercer.gradebook.notes import EVERYONE
from mercer.lms.placing import Placement
from mercer.lms.roster import Groups
from mercer.lms.source import Delivery
from mercer.runs import fingerprint


def record_groups(
    course: Course, assignment: str, groups: Groups, placement: Placement, participants: Mapping[str, str]
) -> dict[str, str]:
    """Returns the member under whose id each group's delivery is kept."""
    before, have_work = Membership.load(course, assignment), set(course.students(assignment))
    # A holder stays while they are a member, since the group's marks are under their id.
    holders = {m.name: s for s, m in before.items() if m.holder == s and groups.of.get(s) == m.name}
    holders |= dict.fromkeys(placement.divided, "")
    delivered = {}
    for claim in placement.claims:
        if claim.group:
            members = [claim.student] * bool(claim.student) + groups.members[claim.group]
            first = next((student for student in members if student in have_work), members[0])
            holders[claim.group] = delivered[claim.group] = holders.get(claim.group) or first
    holders |= {m.name: "" for m in before.values() if m.name not in holders and m.holder is not None}
    notes: dict[str, Membership | None] = dict.fromkeys(before)
    for student, name in groups.of.items():
        participant = participants.get(student) or (before[student].participant if student in before else "")
        notes[student] = Membership(name, holders.get(name), participant)
    Membership.save(course, assignment, notes)
    doubts = {
        student: Doubt(
            f"has left {member.name}, and has only its work (collect their own)",
            fingerprint.of_work(course, assignment, student),
        )
        for student, member in before.items()
        if member.holder == student and groups.of.get(student) != member.name
    }
    Doubt.save(course, assignment, doubts)
    return delivered


def note_unclaimed(
    course: Course, assignment: str, settled: list[Delivery], unclaimed: list[Delivery], has_groups: bool
) -> list[str]:
    """A sender stays on the list until a roster settles whose their work is. Returns what to tell the instructor."""

    def by_sender(deliveries: list[Delivery]) -> dict[str, str]:
        return {f"{each.sender.name} {each.sender.participant}": each.sender.name for each in deliveries}

    before, gone = Unclaimed.load(course, assignment).get(EVERYONE, Unclaimed({})), by_sender(settled)
    names = {sender: name for sender, name in before.names.items() if sender not in gone} | by_sender(unclaimed)
    Unclaimed.save(course, assignment, {EVERYONE: Unclaimed(names) if names and has_groups else None})
    if not (names and has_groups):
        return []
    return [
        f"It is not known who is behind {', '.join(sorted(set(names.values())))}, so nobody gets a 0 for being"
        " missing. Collect again with a roster that has a group column, or with --no-groups if all worked alone."
    ]
