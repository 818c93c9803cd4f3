"""`mercer collect`: from a download and a roster to submitted/<student>/<assignment>/."""

import contextlib
import os
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import Path

from mercer.base.errors import MercerError, NotGradable
from mercer.base.times import zone_named
from mercer.course.config import Course
from mercer.course.lock import course_lock
from mercer.gradebook.deadlines import Arrival, due_date, load_calendar, set_due_date, upload_key
from mercer.gradebook.groups import Doubt, Membership, Unclaimed
from mercer.gradebook.notes import EVERYONE
from mercer.gradebook.students import Person, enrol, people_in
from mercer.intake import limits
from mercer.intake.archives import Entry
from mercer.intake.receipt import TIMESTAMP, Receipt, read_receipt, time_in, timestamp_if_readable
from mercer.lms.arrivals import Held, arrival_of, is_older
from mercer.lms.due import adopt_own_dates, take_extensions
from mercer.lms.membership import record_groups
from mercer.lms.people import Directory
from mercer.lms.placing import Claim, Placement, place
from mercer.lms.roster import Groups, groups_on, ids_on
from mercer.lms.source import Delivery, open_source, sort_out
from mercer.lms.store import Outcome, contents, digest_of, store, was_superseded
from mercer.lms.systems import origin_of
from mercer.lms.systems.interface import Sheet, Status
from mercer.runs import fingerprint

ATTIC = "superseded"
TOTAL_BYTES = 2048 * limits.MB  # or 20 times the size of the download, if that is more


@dataclass(frozen=True)
class Options:
    due: datetime | None = None
    zone: tzinfo | None = None
    groups: bool = True  # False: all work is its sender's alone
    take_older: bool = False


@dataclass
class Collected:
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # by student
    groups: list[str] = field(default_factory=list)
    late: list[str] = field(default_factory=list)
    drafts: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    unplaced: list[tuple[str, str]] = field(default_factory=list)  # a file, and why
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Work:
    """A delivery, and the student under whose id it is kept."""

    student: str
    delivery: Delivery
    participant: str
    status: Status
    extension: datetime | None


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
        names = {student: member.name for student, member in Membership.load(course, assignment).items()}
        names |= groups_on(roster, listed) if roster and "group" in roster.columns else {}
        groups = Groups(names if options.groups else {})
        placement = place(deliveries, known, roster, groups)
        result = Collected(unplaced=[(entry.path, "its name does not say whose it is") for entry in loose])
        result.unplaced += placement.unplaced
        result.notes += placement.notes

        # Whatever may be refused in the roster is read before anything is written.
        sheet = roster if roster and _is_for(roster, placement) else None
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
            works.append(_Work(student, claim.delivery, own_number, status, extension))
        _note_unclaimed(course, assignment, deliveries, placement, options, result)
        room = max(TOTAL_BYTES, 20 * (source.stat().st_size if source.is_file() else sum(e.size for e in entries)))
        _take_all(course, assignment, works, options, room, result)

        credited = {s for s, member in Membership.load(course, assignment).items() if member.holder}
        present = credited | set(course.students(assignment)) | {work.student for work in works}
        result.missing = sorted({replace(p, ids=(s,)).label for p, s in known.items() if s not in present})
        result.groups = [f"{name} ({', '.join(groups.members[name])}; under {s})" for name, s in holders.items()]
        result.problems += _divided(placement)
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


def _is_for(roster: Sheet, placement: Placement) -> bool:
    """False for another assignment's worksheet: its names hold, but not its times or numbers."""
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


def _note_unclaimed(
    course: Course,
    assignment: str,
    deliveries: list[Delivery],
    placement: Placement,
    options: Options,
    result: Collected,
) -> None:
    """A sender stays on the list until a later download or roster settles whose their work is."""

    def key(delivery: Delivery) -> str:
        return f"{delivery.sender.name} {delivery.sender.participant}"

    before = Unclaimed.load(course, assignment).get(EVERYONE, Unclaimed({}))
    seen = set(map(key, deliveries))
    names = {sender: name for sender, name in before.names.items() if sender not in seen}
    names = names | {key(each): each.sender.name for each in placement.unclaimed} if options.groups else {}
    Unclaimed.save(course, assignment, {EVERYONE: Unclaimed(names) if names else None})
    if names:
        result.notes.append(
            f"It is not known who is behind {', '.join(sorted(set(names.values())))}, so nobody gets a 0 for being"
            " missing. Collect again with a roster that has a group column, or with --no-groups if all worked alone."
        )


def _take_all(
    course: Course, assignment: str, works: list[_Work], options: Options, room: int, result: Collected
) -> None:
    calendar = load_calendar(course, assignment)
    masters = [path.name for path in course.masters(assignment)]
    source = course.folder("source", assignment)
    given = [path.relative_to(source).as_posix() for path in course.files(source)]
    zone = zone_named(course.option("Exchange", "timezone", None))
    arrivals: dict[str, Arrival] = {}
    doubts: dict[str, Doubt | None] = {}

    def take(work: _Work, files: dict[str, bytes], folder: Path, attic: Path) -> Outcome:
        before, delivery = read_receipt(folder), work.delivery
        said = calendar.arrivals.get(work.student, Arrival("", late=before.late or None))
        held = Held(before, timestamp_if_readable(folder, zone), said)
        receipt = Receipt(digest_of(files), delivery.file_id, work.participant)
        is_same = (before.digest, before.file_id) == (receipt.digest, receipt.file_id)
        status = work.status
        if TIMESTAMP in files and not status.time and not (is_same and held.real_time):
            status = replace(status, time=time_in(files[TIMESTAMP], zone))
        seen = was_superseded(attic, receipt)
        if not options.take_older and is_older(held, receipt, status.time, delivery.dated, seen):
            return "older"
        afresh = bool(options.due or work.extension)
        due = work.extension or calendar.due
        arrival, time = arrival_of(delivery, status, held if is_same else None, due, afresh=afresh)
        outcome = store(folder, attic, files, replace(receipt, late=bool(arrival.late)), time)
        calendar.arrivals[work.student] = arrivals[work.student] = replace(arrival, work=upload_key(folder))
        if outcome != "unchanged":
            calendar.handed_in.pop(work.student, None)
        result.late += [work.student] * calendar.lateness(work.student, time).late
        result.drafts += [work.student] * arrival.draft
        doubts[work.student] = None
        return outcome

    try:
        for work in works:
            folder = course.folder("submitted", assignment, work.student)
            attic = course.root / ATTIC / work.student / assignment
            try:
                files, passed_over = contents(work.delivery, masters, given)
                if (size := sum(map(len, files.values()))) > room:
                    raise NotGradable("The download unpacks to more than its limit.")
                room -= size
                result.outcomes[work.student] = take(work, files, folder, attic)
                result.notes += [f"{work.student}: passed over {name}, an earlier upload." for name in passed_over]
            except NotGradable as error:
                result.unplaced.append((work.delivery.files[0][2].path, f"from {work.student}: {error}"))
                now = fingerprint.of_work(course, assignment, work.student)
                doubts[work.student] = Doubt(f"not-graded: it could not be collected. {error}", now)
            except OSError as error:
                stays = "What was collected so far stays."
                raise MercerError(f"{folder} cannot be written: {error.strerror}. {stays}") from None
            finally:
                with contextlib.suppress(OSError):
                    os.removedirs(attic)  # only where it is empty
    finally:
        Arrival.save(course, assignment, arrivals)
        Doubt.save(course, assignment, doubts)


def _divided(placement: Placement) -> list[str]:
    if not placement.divided:
        return []
    return [
        f"No one piece of work is that of {', '.join(sorted(placement.divided))}. Those who handed in are graded on"
        " their own, and the other members are held. Collect again with one submission a group, or with --no-groups."
    ]


def _advice(
    result: Collected, assignment: str, sheet: Sheet | None, works: list[_Work], due: datetime | None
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
