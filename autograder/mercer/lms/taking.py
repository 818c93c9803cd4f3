"""Taking placed work into submitted/, and noting what the LMS said of it."""

import contextlib
import os
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from mercer.base.errors import MercerError, NotGradable
from mercer.base.times import zone_named
from mercer.course.config import Course
from mercer.gradebook.deadlines import SECOND, Arrival, load_calendar, upload_key
from mercer.gradebook.groups import Doubt
from mercer.intake.receipt import TIMESTAMP, Receipt, read_receipt, time_in, timestamp_if_readable
from mercer.lms.arrivals import Held, arrival_of, is_older
from mercer.lms.source import Delivery
from mercer.lms.store import Outcome, contents, digest_of, store, was_superseded
from mercer.lms.systems.interface import Status
from mercer.runs import fingerprint

ATTIC = "superseded"


@dataclass(frozen=True)
class Work:
    """A delivery, and the student under whose id it is kept."""

    student: str
    delivery: Delivery
    participant: str
    status: Status
    extension: datetime | None


class Taker:
    def __init__(self, course: Course, assignment: str, *, take_older: bool, due_is_given: bool) -> None:
        self.late: list[str] = []
        self.drafts: list[str] = []
        self._course, self._assignment = course, assignment
        self._take_older, self._due_is_given = take_older, due_is_given
        self._calendar = load_calendar(course, assignment)
        self._masters = [path.name for path in course.masters(assignment)]
        source = course.folder("source", assignment)
        self._given = [path.relative_to(source).as_posix() for path in course.files(source)]
        self._zone = zone_named(course.option("Exchange", "timezone", None))
        self._arrivals: dict[str, Arrival] = {}
        self._doubts: dict[str, Doubt | None] = {}

    def files_of(self, work: Work) -> tuple[dict[str, bytes], list[str]]:
        return contents(work.delivery, self._masters, self._given)

    def take(self, work: Work, files: dict[str, bytes]) -> Outcome:
        folder = self._course.folder("submitted", self._assignment, work.student)
        attic = self._course.root / ATTIC / work.student / self._assignment
        try:
            return self._take(work, files, folder, attic)
        except OSError as error:
            stays = "What was collected so far stays."
            raise MercerError(f"{folder} cannot be written: {error.strerror}. {stays}") from None
        finally:
            with contextlib.suppress(OSError):
                os.removedirs(attic)  # only where it is empty

    def give_up(self, work: Work, error: NotGradable) -> None:
        now = fingerprint.of_work(self._course, self._assignment, work.student)
        self._doubts[work.student] = Doubt(f"not-graded: it could not be collected. {error}", now)

    def save_notes(self) -> None:
        Arrival.save(self._course, self._assignment, self._arrivals)
        Doubt.save(self._course, self._assignment, self._doubts)

    def _take(self, work: Work, files: dict[str, bytes], folder: Path, attic: Path) -> Outcome:
        student, delivery, status, calendar = work.student, work.delivery, work.status, self._calendar
        before, receipt = read_receipt(folder), Receipt(digest_of(files), delivery.file_id, work.participant)
        said = calendar.arrivals.get(student, Arrival("", late=before.late or None))
        held = Held(before, timestamp_if_readable(folder, self._zone), said)
        is_same = (before.digest, before.file_id) == (receipt.digest, receipt.file_id)
        if TIMESTAMP in files and not status.time and not (is_same and held.real_time):
            status = replace(status, time=time_in(files[TIMESTAMP], self._zone))
        if (
            is_older(held, receipt, status.time, delivery.dated, was_superseded(attic, receipt))
            and not self._take_older
        ):
            return "older"
        against, was = work.extension or calendar.due, calendar.lateness(student, held.time)
        is_untimed = status.time is None and status.late is None and delivery.late is None
        if is_untimed and was.late and not is_same:  # what replaces late work is no earlier
            status, against = replace(status, late=True), was.time - SECOND if was.time else None
        afresh = self._due_is_given or bool(work.extension)
        arrival, time = arrival_of(delivery, status, held, against, is_same=is_same, afresh=afresh)
        outcome = store(folder, attic, files, replace(receipt, late=bool(arrival.late)), time)
        calendar.arrivals[student] = self._arrivals[student] = replace(arrival, work=upload_key(folder))
        if not is_same:
            calendar.handed_in.pop(student, None)
        self.late += [student] * calendar.lateness(student, time).late
        self.drafts += [student] * arrival.draft
        self._doubts[student] = None
        return outcome
