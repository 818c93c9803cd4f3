"""`mercer collect`: from a download and a roster to submitted/<student>/<assignment>/."""

import contextlib
import os
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, tzinfo
from pathlib import Path

from mercer.base.errors import MercerError, NotGradable
from mercer.course.config import Course
from mercer.course.lock import course_lock
from mercer.gradebook.deadlines import due_date, set_due_date
from mercer.gradebook.students import Person, enrol, people_in
from mercer.intake import limits
from mercer.intake.archives import Entry
from mercer.intake.receipt import TIMESTAMP, Receipt, read_receipt, time_in
from mercer.lms.people import Directory, folder_name
from mercer.lms.source import Delivery, open_source, sort_out
from mercer.lms.store import Outcome, contents, store
from mercer.lms.systems import origin_of
from mercer.lms.systems.interface import Sheet

ATTIC = "superseded"
TOTAL_BYTES = 2048 * limits.MB  # or 20 times the size of the download, if that is more


@dataclass
class Collected:
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # by student
    late: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    unplaced: list[tuple[str, str]] = field(default_factory=list)  # a file, and why
    notes: list[str] = field(default_factory=list)


def collect(
    course: Course, assignment: str, source: Path, roster: Sheet | None, due: datetime | None, zone: tzinfo | None
) -> Collected:
    if course.folder("submitted", assignment, "any").is_relative_to(source.resolve()):
        raise MercerError(f"{source} holds the course's own submissions. Give the download, or a folder outside.")
    result = Collected()
    with course_lock(course), open_source(source) as entries:
        stored_due = due_date(course, assignment)
        due = due or stored_due
        enrolled = people_in(course, assignment)
        listed = _listed(roster, enrolled) if roster else {}
        known = listed or {person: person.ids[0] for person in enrolled}
        titles = [assignment, *(path.stem for path in course.masters(assignment))]
        wanted = [entry for entry in entries if not _is_roster(entry, source, roster)]
        deliveries, loose = sort_out(_without_other_weeks(wanted, course, assignment), Directory(known), titles)
        if not deliveries and not loose:
            raise MercerError(f"{source} holds no files.")
        result.unplaced += [(entry.path, "its name does not say whose it is") for entry in loose]
        placed = _place(deliveries, known, roster is not None, result)
        times = {student: _time(roster, person, d, due, zone) for student, (person, d) in placed.items()}
        if due and due != stored_due:
            set_due_date(course, assignment, due)
        enrol(course, {student: person for person, student in listed.items()} | {s: p for s, (p, _) in placed.items()})
        room = max(TOTAL_BYTES, 20 * (source.stat().st_size if source.is_file() else sum(e.size for e in entries)))
        for student, (_, delivery) in placed.items():
            room -= _take(course, assignment, student, delivery, *times[student], room, result)
        present = set(course.students(assignment)) | set(placed)
        result.missing = sorted({replace(p, ids=(s,)).label for p, s in known.items() if s not in present})
        timed = roster and any(roster.lms.time(roster, row, zone) for _, row in roster.people if due)
        result.notes += _advice(result, assignment, roster, [] if timed else [d for _, d in placed.values()], due)
    return result


def _is_roster(entry: Entry, source: Path, roster: Sheet | None) -> bool:
    return roster is not None and (source / entry.path).resolve() == roster.path.resolve()


def _without_other_weeks(entries: list[Entry], course: Course, assignment: str) -> list[Entry]:
    """A folder laid out as <student>/<assignment>/ may hold other assignments too."""
    folders = [entry.path.split("/")[:-1] for entry in entries]
    depths = {parts.index(assignment) for parts in folders if assignment in parts[1:]}
    others = set(course.assignments()) - {assignment}
    if len(depths) != 1 or any(origin_of(entry.path) for entry in entries):
        return entries
    [depth] = depths
    return [entry for entry, parts in zip(entries, folders, strict=True) if not others & set(parts[depth : depth + 1])]


def _listed(roster: Sheet, enrolled: list[Person]) -> dict[Person, str]:
    """The id of each person on the roster. Whoever is in the gradebook already keeps the id that they have."""
    directory = Directory(enrolled)
    people = list(dict.fromkeys(person for person, _ in roster.people))
    namesakes = Counter(person.name for person in people)
    ids = {}
    for person in people:
        # A name alone is no proof of identity where the roster gives ids of its own.
        by_name = not person.ids and namesakes[person.name] == 1
        found = directory.find(person if by_name else replace(person, first_name="", last_name=""))
        if roster.lms.free_form and person.ids:
            found = [each for each in found if each.ids[0].lstrip("0") == person.ids[0].lstrip("0") or each.lms_id]
        ids[person] = found[0].ids[0] if len(found) == 1 else _new_id(person)
    shared = Counter(student.casefold() for student in ids.values())
    for person in [person for person in people if shared[ids[person].casefold()] > 1]:
        ids[person] = folder_name(next(iter(person.ids), "") or person.email or f"{person.name} {person.participant}")
    if twice := [
        student for student, count in Counter(map(str.casefold, ids.values())).items() if count > 1 or not student
    ]:
        raise MercerError(f"{roster.path} has students whose folders would be named alike: {twice[0]!r}.")
    return ids


def _new_id(person: Person) -> str:
    blind = person.participant and len(person.name.split()) < 2  # under blind marking all are called "Participant"
    name = f"{person.name} {person.participant}" if blind else person.name
    choices = (*person.ids, person.email.partition("@")[0], person.lms_id, name, person.participant)
    return next(filter(None, map(folder_name, choices)), "")


def _place(
    deliveries: list[Delivery], known: dict[Person, str], closed: bool, result: Collected
) -> dict[str, tuple[Person, Delivery]]:
    """Whose each delivery is. With a roster (`closed`), a stranger's is not placed."""
    directory = Directory(known)
    namesakes = Counter(delivery.sender.name for delivery in deliveries)
    claims: dict[str, list[tuple[str, Person, Delivery]]] = {}
    for delivery in deliveries:
        sender = delivery.sender
        found = directory.find(sender)
        if not found and sender.lms_id:  # a roster may give Canvas's id as its only one
            found = [each for each in directory.find(Person((sender.lms_id,))) if not each.lms_id]
        if sender.participant and found and found[0].participant not in ("", sender.participant):
            found = found if namesakes[sender.name] == 1 and closed else []
        if len(found) == 1:
            person, student = found[0], known[found[0]]
            person = replace(person, lms_id=person.lms_id or sender.lms_id)
        elif found or closed or not _new_id(sender):
            why = (
                f"it could be from {' or '.join(p.label for p in found)}"
                if found
                else "its sender is not on the roster"
            )
            result.unplaced += [(entry.path, why) for _, _, entry in delivery.files]
            continue
        else:
            person, student = Person() if delivery.lms.free_form else sender, _new_id(sender)
            if sender.participant and (namesakes[sender.name] > 1 or student in known.values()):
                student = folder_name(f"{sender.name[:45]} {sender.participant}")
        claims.setdefault(student.casefold(), []).append((student, person, delivery))
    placed = {}
    for claimants in claims.values():
        student, person, _ = claimants[0]
        senders = [delivery for _, _, delivery in claimants]
        certain = [d for d in senders if d.sender.participant and d.sender.participant == person.participant]
        winners = certain or senders
        if len(winners) == 1:
            placed[student] = person, winners[0]
        for delivery in senders:
            if len(winners) > 1 or delivery is not winners[0]:
                why = f"it is one of {len(senders)} submissions that seem to be from {student}"
                result.unplaced += [(entry.path, why) for _, _, entry in delivery.files]
    return placed


def _time(
    roster: Sheet | None, person: Person, delivery: Delivery, due: datetime | None, zone: tzinfo | None
) -> tuple[datetime | None, bool]:
    """When it was submitted, if that is known or must be assumed, and whether it was late."""
    delay = timedelta(seconds=1) if delivery.late else None
    for listed, row in roster.people if roster else ():
        if roster and replace(listed, lms_id=person.lms_id) == person and listed.lms_id in ("", person.lms_id):
            if listed.participant and listed.participant != delivery.sender.participant:
                break  # another assignment's worksheet
            if time := roster.lms.time(roster, row, zone):
                return time, time > due if due else bool(delay or roster.lms.delay(roster, row))
            delay = roster.lms.delay(roster, row) or delay
    return due + delay if due and delay else None, delay is not None


def _take(
    course: Course,
    assignment: str,
    student: str,
    delivery: Delivery,
    time: datetime | None,
    late: bool,
    room: int,
    result: Collected,
) -> int:
    """Store one delivery, and return its size."""
    masters = [path.name for path in course.masters(assignment)]
    source = course.folder("source", assignment)
    given = [path.relative_to(source).as_posix() for path in course.files(source)]
    folder, attic = course.folder("submitted", assignment, student), course.root / ATTIC / student / assignment
    try:
        files, passed_over = contents(delivery, masters, given)
        if (size := sum(map(len, files.values()))) > room:
            raise NotGradable("The download unpacks to more than its limit.")
        if TIMESTAMP in files:
            time = time or time_in(files[TIMESTAMP])
        receipt = Receipt("", max(each[1] for each in delivery.files), delivery.sender.participant, late)
        result.outcomes[student] = store(folder, attic, files, receipt, time)
    except NotGradable as error:
        result.unplaced.append((delivery.files[0][2].path, f"from {student}: {error}"))
        return 0
    except OSError as error:
        raise MercerError(f"{folder} cannot be written: {error.strerror}. What was collected so far stays.") from None
    finally:
        with contextlib.suppress(OSError):
            os.removedirs(attic)  # only where it is empty
    result.late += [student] if read_receipt(folder).late else []
    result.notes += [f"{student}: passed over {name}, an earlier upload." for name in passed_over]
    return size


def _advice(
    result: Collected, assignment: str, roster: Sheet | None, untimed: list[Delivery], due: datetime | None
) -> list[str]:
    if due is None:
        advice = f"{assignment} has no due date, so no late penalty applies. Collect again with --due to set one."
        return [advice] if result.late else []
    systems, senders = dict.fromkeys(each.lms for each in untimed), [each.sender for each in untimed]
    return list(filter(None, (lms.without_times(roster, senders, bool(result.late)) for lms in systems)))
