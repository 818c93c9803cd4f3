"""Keeping the gradebook's groups in step with a roster and a download."""

from collections.abc import Mapping

from mercer.course.config import Course
from mercer.gradebook.groups import Doubt, Membership
from mercer.lms.placing import Placement
from mercer.lms.roster import Groups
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
    holders |= {m.name: "" for m in before.values() if m.name not in holders}  # its work is elsewhere, or in doubt
    notes: dict[str, Membership | None] = dict.fromkeys(before)
    for student, name in groups.of.items():
        if name in holders:
            participant = participants.get(student) or (before[student].participant if student in before else "")
            notes[student] = Membership(name, holders[name], participant)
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
