"""Whose each delivery is: one student's, a group's, or nobody's that can be told."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from mercer.base.text import digest
from mercer.gradebook.students import Person
from mercer.intake import limits
from mercer.intake.archives import ARCHIVE_ERRORS
from mercer.lms.people import Directory, folder_name, is_named, letters, resembles, sounds_like_a_group
from mercer.lms.roster import Groups, new_id
from mercer.lms.source import Delivery
from mercer.lms.systems.interface import Sheet


@dataclass(frozen=True)
class Claim:
    delivery: Delivery
    student: str = ""  # empty where only the group is named
    person: Person = field(default_factory=Person)
    group: str = ""


@dataclass
class Placement:
    claims: list[Claim] = field(default_factory=list)  # one for each student or group
    unplaced: list[tuple[str, str]] = field(default_factory=list)  # a file, and why
    unclaimed: list[Delivery] = field(default_factory=list)  # may be from those who seem to be missing
    divided: set[str] = field(default_factory=set)  # groups whose members handed in different work
    notes: list[str] = field(default_factory=list)

    def refuse(self, delivery: Delivery, why: str, *, unclaimed: bool = True) -> None:
        self.unplaced += [(entry.path, why) for _, _, entry in delivery.files]
        self.unclaimed += [delivery] * unclaimed


def place(deliveries: list[Delivery], known: dict[Person, str], roster: Sheet | None, groups: Groups) -> Placement:
    """With a roster, a stranger's delivery is not placed."""
    placer = _Placer(deliveries, known, roster, groups)
    claims = _one_each(list(filter(None, map(placer.claim, deliveries))), placer.result)
    placer.result.claims = _one_a_group(claims, groups, placer.result)
    return placer.result


class _Placer:
    def __init__(
        self, deliveries: list[Delivery], known: dict[Person, str], roster: Sheet | None, groups: Groups
    ) -> None:
        self.result = Placement()
        self._known, self._roster, self._groups, self._directory = known, roster, groups, Directory(known)
        self._taken = set(known.values())
        self._namesakes = Counter(delivery.sender.name for delivery in deliveries)
        numbers = {person.participant for person in known} - {""}
        self._numbers_are_ours = any(delivery.sender.participant in numbers for delivery in deliveries)
        self._class_is_known = any(person.email for person in known)

    def claim(self, delivery: Delivery) -> Claim | None:
        sender, lms = delivery.sender, delivery.lms
        numbered = self._directory.find_by_number(sender)
        called = self._groups.called(sender.name)
        if len(numbered) == 1 and (is_named(numbered[0], sender.name) or (lms.free_form and not called)):
            return self._of(delivery, numbered[0])
        if called:
            return self._of_group(delivery, called, [] if lms.numbers_groups else numbered)
        if len(numbered) == 1:
            return self._by_number_alone(delivery, numbered[0])
        found = numbered or self._directory.find(sender)
        if sender.participant and len(found) == 1 and found[0].participant not in ("", sender.participant):
            if self._roster and self._numbers_are_ours:
                return self._refuse(delivery, f"its name is {found[0].label}'s, but its number is not")
            found = found if self._roster and self._namesakes[sender.name] == 1 else []  # another assignment's numbers
        if len(found) > 1:
            return self._refuse(delivery, f"it could be from {' or '.join(person.label for person in found[:10])}")
        return self._of(delivery, found[0]) if found else self._of_stranger(delivery)

    def _of(self, delivery: Delivery, person: Person) -> Claim:
        student = self._known[person]
        person = replace(person, lms_id=person.lms_id or delivery.sender.lms_id)
        return Claim(delivery, student, person, self._groups.of.get(student, ""))

    def _of_group(self, delivery: Delivery, called: list[str], numbered: list[Person]) -> Claim | None:
        if len(numbered) == 1:
            if self._groups.of.get(self._known[numbered[0]]) in called:
                return self._of(delivery, numbered[0])
            return self._refuse(delivery, f"its number is {numbered[0].label}'s, who is not in {called[0]}")
        if len(called) > 1:
            return self._refuse(delivery, f"it could be from {' or '.join(called)}")
        return Claim(delivery, group=called[0])

    def _by_number_alone(self, delivery: Delivery, person: Person) -> Claim | None:
        """The number is this person's, and the name is not quite."""
        name = delivery.sender.name
        others = [each for each in self._directory.find(Person(last_name=name)) if each != person]
        is_blind = (
            not letters(name) or letters(name) == "participant" or (self._namesakes[name] > 1 and " " not in name)
        )
        # Where the name that we have is the LMS's own, or the number may be a group's, a likeness is not enough.
        must_match = person.name and (
            delivery.lms.numbers_groups or (self._roster and self._roster.lms is delivery.lms)
        )
        if not others and (is_blind or (resembles(person, name) and not must_match)):
            return self._of(delivery, person)
        if others or delivery.lms.numbers_groups:
            return self._refuse(delivery, f"its number is {person.label}'s, but its name is not")
        if not (claim := self._of(delivery, person)).group:  # the number is one member's
            self.result.unclaimed.append(delivery)
        return claim

    def _of_stranger(self, delivery: Delivery) -> Claim | None:
        sender, lms = delivery.sender, delivery.lms
        is_group = sounds_like_a_group(sender.name)
        if lms.is_placeholder(sender):
            self.result.notes.append(f"Passed over {delivery.files[0][2].path}: it is from no real student.")
            return None
        if lms.numbers_groups and (is_group or not sender.participant):
            return self._refuse(delivery, "it seems to be a group's, and no roster gives the members")
        may_be_group = is_group or (lms.numbers_groups and bool(self._groups.of or not self._numbers_are_ours))
        if self._roster or not (student := new_id(sender)):
            self.result.refuse(delivery, "its sender is not on the roster", unclaimed=may_be_group)
            return None
        if sender.participant and (self._namesakes[sender.name] > 1 or student in self._taken):
            student = folder_name(f"{sender.name[:45]} {sender.participant}")
        if (is_group and not lms.free_form) or (may_be_group and self._class_is_known):
            self.result.unclaimed.append(delivery)
        return Claim(
            delivery, student, Person() if lms.free_form else replace(sender, last_name="") if is_group else sender
        )

    def _refuse(self, delivery: Delivery, why: str) -> Claim | None:
        self.result.refuse(delivery, why)
        return None


def _one_each(claims: list[Claim], result: Placement) -> list[Claim]:
    by_student = defaultdict(list)
    for claim in claims:
        by_student[claim.student.casefold()].append(claim)
    kept = by_student.pop("", [])
    for rivals in by_student.values():
        certain = [each for each in rivals if each.delivery.sender.participant == (each.person.participant or None)]
        winners = certain or rivals
        kept += winners if len(winners) == 1 else []
        for claim in rivals:
            if len(winners) > 1 or claim is not winners[0]:
                why = f"it is one of {len(rivals)} submissions that seem to be from {claim.student}"
                result.refuse(claim.delivery, why)
    return kept


def _one_a_group(claims: list[Claim], groups: Groups, result: Placement) -> list[Claim]:
    """Members who hand in different work each stand on their own: the column may be of tutorial groups."""
    by_group = defaultdict(list)
    for claim in claims:
        by_group[claim.group].append(claim)
    kept = by_group.pop("", [])
    result.divided = {
        name for name, own in by_group.items() if own[1:] and len({_content(c.delivery) for c in own}) > 1
    }
    if 2 * len(result.divided) >= len(by_group):  # then one who alone handed in does not speak for the rest either
        result.divided |= {name for name, own in by_group.items() if own[0].student and groups.members[name][1:]}
    for name, own in by_group.items():
        if name not in result.divided:
            kept.append(min(own, key=lambda claim: bool(claim.delivery.late)))
            continue
        for claim in own:
            if claim.student:
                kept.append(replace(claim, group=""))
            else:
                result.refuse(claim.delivery, f"it is one of {len(own)} submissions from {name}", unclaimed=False)
    return kept


def _content(delivery: Delivery) -> object:
    """Equal for copies of the same files, under any names."""
    entries = [entry for _, _, entry in delivery.files]
    try:
        if sum(entry.size for entry in entries) <= limits.SUBMISSION_BYTES:
            return frozenset(digest(entry.read()) for entry in entries)
    except ARCHIVE_ERRORS:
        pass
    return entries[0].path
