"""Taking placed work into submitted/, and noting what the LMS said of it."""

import contextlib
import os
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import Path

from mercer.base.errors import MercerError, NotGradable
from mercer.base.times import zone_named
from mercer.course.config import Course
from mercer.gradebook.deadlines import SECOND, Arrival, load_calendar, upload_key
from mercer.gradebook.groups import Doubt
from mercer.intake.receipt import TIMESTAMP, Receipt, read_receipt, time_in, timestamp_if_readable
from mercer.lms.arrivals import OnFile, arrival_of, is_older
from mercer.lms.source import Delivery
from mercer.lms.store import Outcome, contents, digest_of, store, was_superseded
from mercer.lms.systems.interface import Status
from mercer.runs import fingerprint

SUPERSEDED = "superseded"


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
class Work:
    """A delivery, and the student under whose id it is kept."""

    student: str
    delivery: Delivery
    participant: str
    status: Status
    extension: datetime | None


class Taker:
    def __init__(self, course: Course, assignment: str, options: Options, result: Collected) -> None:
        self._course, self._assignment, self._options, self._result = course, assignment, options, result
        self._calendar = load_calendar(course, assignment)
        self._zone = zone_named(course.option("Exchange", "timezone", None))
        self._arrivals: dict[str, Arrival] = {}
        self._doubts: dict[str, Doubt | None] = {}

    def take_all(self, works: list[Work], room: int) -> None:
        """`room` is how many bytes they may unpack to."""
        course, assignment, result = self._course, self._assignment, self._result
        masters = [path.name for path in course.masters(assignment)]
        given = course.files_by_name(course.folder("source", assignment))
        try:
            for work in works:
                try:
                    files, passed_over = contents(work.delivery, masters, given)
                    if (size := sum(map(len, files.values()))) > room:
                        raise NotGradable("The download unpacks to more than its limit.")
                    room -= size
                    result.outcomes[work.student] = self._take(work, files)
                    result.notes += [f"{work.student}: passed over {name}, an earlier upload." for name in passed_over]
                except NotGradable as error:
                    result.unplaced.append((work.delivery.files[0][2].path, f"from {work.student}: {error}"))
                    now = fingerprint.of_work(course, assignment, work.student)
                    self._doubts[work.student] = Doubt(f"not-graded: it could not be collected. {error}", now)
        finally:
            Arrival.save(course, assignment, self._arrivals)
            Doubt.save(course, assignment, self._doubts)

    def _take(self, work: Work, files: dict[str, bytes]) -> Outcome:
        folder = self._course.folder("submitted", self._assignment, work.student)
        superseded = self._course.root / SUPERSEDED / work.student / self._assignment
        try:
            return self._store(work, files, folder, superseded)
        except OSError as error:
            stays = "What was collected so far stays."
            raise MercerError(f"{folder} cannot be written: {error.strerror}. {stays}") from None
        finally:
            with contextlib.suppress(OSError):
                os.removedirs(superseded)  # only where it is empty

    def _store(self, work: Work, files: dict[str, bytes], folder: Path, superseded: Path) -> Outcome:
        student, delivery, status, calendar = work.student, work.delivery, work.status, self._calendar
        before, receipt = read_receipt(folder), Receipt(digest_of(files), delivery.file_id, work.participant)
        said = calendar.arrivals.get(student, Arrival("", late=before.late or None))
        on_file = OnFile(before, timestamp_if_readable(folder, self._zone), said)
        is_same = (before.digest, before.file_id) == (receipt.digest, receipt.file_id)
        if TIMESTAMP in files and not status.time and not (is_same and on_file.real_time):
            status = replace(status, time=time_in(files[TIMESTAMP], self._zone))
        seen = was_superseded(superseded, receipt)
        if is_older(on_file, receipt, status.time, delivery.dated, seen) and not self._options.take_older:
            return "older"
        against, was = work.extension or calendar.due, calendar.lateness(student, on_file.time)
        is_untimed = status.time is None and status.late is None and delivery.late is None
        if is_untimed and was.late and not is_same:  # what replaces late work is no earlier
            status, against = replace(status, late=True), was.time - SECOND if was.time else None
        afresh = bool(self._options.due or work.extension)
        arrival, time = arrival_of(delivery, status, on_file, against, is_same=is_same, afresh=afresh)
        outcome = store(folder, superseded, files, replace(receipt, late=bool(arrival.late)), time)
        calendar.arrivals[student] = self._arrivals[student] = replace(arrival, work=upload_key(folder))
        if not is_same:
            calendar.handed_in.pop(student, None)
        self._result.late += [student] * calendar.lateness(student, time).late
        self._result.drafts += [student] * arrival.draft
        self._doubts[student] = None
        return outcome
