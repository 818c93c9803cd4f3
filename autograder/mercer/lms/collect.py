"""`mercer collect`: from a download and a roster to submitted/<student>/<assignment>/."""

from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path

from mercer.base.errors import MercerError
from mercer.course.config import Course
from mercer.course.lock import course_lock
from mercer.gradebook.deadlines import due_date, set_due_date
from mercer.gradebook.groups import Membership
from mercer.gradebook.students import Person, enrol, people_in
from mercer.intake import limits
from mercer.intake.archives import Entry
from mercer.lms.due import adopt_own_dates, take_extensions
from mercer.lms.membership import note_unclaimed, record_groups
from mercer.lms.people import Directory
from mercer.lms.placing import Claim, Placement, place
from mercer.lms.roster import Groups, groups_on, ids_on
from mercer.lms.source import Delivery, open_source, sort_out
from mercer.lms.systems import origin_of
from mercer.lms.systems.interface import Sheet, Status
from mercer.lms.taking import Collected, Options, Taker, Work

TOTAL_BYTES = 2048 * limits.MB  # or 20 times the size of the download, if that is more


def collect(course: Course, assignment: str, source: Path, roster: Sheet | None, options: Options) -> Collected:
    if course.folder("submitted", assignment, "any").is_relative_to(source.resolve()):
        raise MercerError(f"{source} holds the course's own submissions. Give the download, or a folder outside.")
    with course_lock(course), open_source(source) as entries:
        stored_due = due_date(course, assignment)
        enrolled = people_in(course, assignment)
        listed = ids_on(roster, enrolled) if roster else {}
        known = listed or {person: person.ids[0] for person in enrolled}
        titles = [assignment, *(path.stem for path in course.masters(assignment))]
        wanted = _without_other_weeks(_without_roster(entries, source, roster), course, assignment)
        deliveries, loose = sort_out(wanted, Directory(known), titles)
        if not deliveries and not loose:
            raise MercerError(f"{source} holds no files.")
        groups, placement, sheet = _place(course, assignment, deliveries, known, roster, options)
        result = Collected(unplaced=[(entry.path, "its name does not say whose it is") for entry in loose])
        result.unplaced += placement.unplaced
        result.notes += placement.notes

        # Whatever may be refused in the roster is read before anything is written.
        extensions = {listed[p]: time for p, time in sheet.lms.extensions(sheet, options.zone).items()} if sheet else {}
        statuses = _statuses(sheet, listed, placement.claims, groups, options.zone)

        if options.due and options.due != stored_due:
            set_due_date(course, assignment, options.due)
        people = {student: person for person, student in listed.items()}
        enrol(course, people | {claim.student: claim.person for claim in placement.claims if claim.student})
        result.notes += adopt_own_dates(course, assignment, known)
        result.notes += take_extensions(course, assignment, extensions, options.zone)
        participants = {student: person.participant for student, person in people.items()} if sheet else {}
        holders = record_groups(course, assignment, groups, placement, participants)
        works = []
        for claim, status in zip(placement.claims, statuses, strict=True):
            student = holders.get(claim.group, claim.student)
            own_number = claim.delivery.sender.participant if student == claim.student else ""
            extension = max(filter(None, map(extensions.get, _students_of(claim, groups))), default=None)
            works.append(Work(student, claim.delivery, own_number, status, extension))
        settled = deliveries if roster else [claim.delivery for claim in placement.claims if claim.group]
        result.notes += note_unclaimed(course, assignment, settled, placement.unclaimed, options.groups)
        room = max(TOTAL_BYTES, 20 * (source.stat().st_size if source.is_file() else sum(e.size for e in entries)))
        Taker(course, assignment, options, result).take_all(works, room)

        credited = {s for s, member in Membership.load(course, assignment).items() if member.holder}
        present = credited | set(course.students(assignment)) | {work.student for work in works}
        result.missing = sorted({replace(p, ids=(s,)).label for p, s in known.items() if s not in present})
        result.groups = [f"{name} ({', '.join(groups.members[name])}; under {s})" for name, s in holders.items()]
        if placement.divided:
            result.problems.append(
                f"No one piece of work is that of {', '.join(sorted(placement.divided))}. Those who handed in are"
                " graded on their own, and the other members are held. Collect again with one submission a group, or"
                " with --no-groups."
            )
        result.notes += _advice(result, assignment, sheet, works, options.due or stored_due)
    return result


def _without_roster(entries: list[Entry], source: Path, roster: Sheet | None) -> list[Entry]:
    if roster and roster.path.resolve().is_relative_to(source.resolve()):
        path = roster.path.resolve().relative_to(source.resolve()).as_posix()
        return [entry for entry in entries if entry.path != path]
    return entries


def _without_other_weeks(entries: list[Entry], course: Course, assignment: str) -> list[Entry]:
    """A folder laid out as <student>/<assignment>/ may hold other assignments too."""
    folders = [entry.path.split("/")[:-1] for entry in entries]
    depths = {parts.index(assignment) for parts in folders if assignment in parts[1:]}
    others = set(course.assignments()) - {assignment}
    if len(depths) != 1 or any(origin_of(entry.path) for entry in entries):
        return entries
    [depth] = depths
    return [entry for entry, parts in zip(entries, folders, strict=True) if not others & set(parts[depth : depth + 1])]


def _place(
    course: Course,
    assignment: str,
    deliveries: list[Delivery],
    known: dict[Person, str],
    roster: Sheet | None,
    options: Options,
) -> tuple[Groups, Placement, Sheet | None]:
    """The last is the roster, unless it is another assignment's worksheet: its names hold, but nothing else."""
    stored = {student: member.name for student, member in Membership.load(course, assignment).items()}
    given = groups_on(roster, known) if roster and options.groups and "group" in roster.columns else {}
    groups = Groups(stored | given if options.groups else {})
    placement = place(deliveries, known, roster, groups)
    if roster is None or _is_for(roster, placement):
        return groups, placement, roster
    groups = Groups(stored if options.groups else {})
    return groups, place(deliveries, known, roster, groups), None


def _is_for(roster: Sheet, placement: Placement) -> bool:
    if not any(person.participant for person, _ in roster.people):
        return True
    claims = [claim for claim in placement.claims if claim.delivery.lms is roster.lms]
    return any(not claim.student or claim.person.participant == claim.delivery.sender.participant for claim in claims)


def _students_of(claim: Claim, groups: Groups) -> list[str]:
    return groups.members[claim.group] if claim.group else [claim.student]


def _statuses(
    sheet: Sheet | None, ids: dict[Person, str], claims: list[Claim], groups: Groups, zone: tzinfo | None
) -> list[Status]:
    """One for each claim. Of a group's rows, the one that is least late counts: one member's extension is enough."""
    if sheet is None:
        return [Status()] * len(claims)
    rows = {ids[person]: row for person, row in sheet.people}
    found = []
    for claim in claims:
        senders = [claim.student] if claim.student else []
        said = [sheet.lms.status(sheet, rows[s], zone) for s in senders + _students_of(claim, groups) if s in rows]
        said = [status for status in said if status != Status()]
        found.append(min(said, key=lambda s: s.delay.total_seconds() if s.delay else 0.0, default=Status()))
    return found


def _advice(
    result: Collected, assignment: str, sheet: Sheet | None, works: list[Work], due: datetime | None
) -> list[str]:
    if due is None:
        advice = f"{assignment} has no due date, so no late penalty applies. `mercer due {assignment} TIME` sets one."
        return [advice] if result.late else []
    late = set(result.late)
    untimed = [work for work in works if not work.status.time]
    any_late = any(work.student in late for work in untimed)
    notes = [lms.without_times(sheet, any_late) for lms in dict.fromkeys(work.delivery.lms for work in untimed)]
    if disputed := [work.student for work in works if work.status.late is False and work.student in late]:
        notes.append(
            f"Late by the due date here, but not by the worksheet's status: {', '.join(disputed)}. Check the date and"
            " the time zone, and give anyone with an override their own date with `mercer due`."
        )
    return list(filter(None, notes))
