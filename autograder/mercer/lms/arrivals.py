"""What a download adds to what is known of a submission: whether it is newer, and when it came."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from mercer.gradebook.deadlines import SECOND, Arrival
from mercer.intake.receipt import Receipt
from mercer.lms.source import Delivery
from mercer.lms.systems.interface import Status


@dataclass(frozen=True)
class OnFile:
    """What a student's folder holds now."""

    receipt: Receipt
    time: datetime | None  # in timestamp.txt
    arrival: Arrival

    @property
    def real_time(self) -> datetime | None:
        return None if self.time == self.arrival.stamp else self.time


def is_older(on_file: OnFile, receipt: Receipt, time: datetime | None, dated: datetime | None, seen: bool) -> bool:
    """By the best evidence that there is. `seen`: these files were collected once, and replaced since."""
    if receipt.file_id and on_file.receipt.file_id and receipt.file_id != on_file.receipt.file_id:
        return receipt.file_id < on_file.receipt.file_id
    if receipt.digest == on_file.receipt.digest:
        return False
    # A fresh worksheet beside last week's ZIP has the later time, so either sign of age is enough.
    orders = (_order(time, on_file.real_time), _order(dated, on_file.arrival.downloaded))
    return min(orders) < 0 or (seen and max(orders) == 0)


def _order(new: datetime | None, old: datetime | None) -> int:
    return (new > old) - (new < old) if new and old else 0


def arrival_of(
    delivery: Delivery, status: Status, on_file: OnFile, against: datetime | None, *, is_same: bool, afresh: bool
) -> tuple[Arrival, datetime | None]:
    """The note, and the time for timestamp.txt. With `is_same`, the folder holds this very upload.

    `against` is the student's due date in the LMS. With `afresh`, the instructor has said that it holds for this
    download; otherwise a flag that was seen before stays tied to the date of that time.
    """
    before = on_file.arrival if is_same else Arrival("", earlier_time=on_file.real_time or on_file.arrival.earlier_time)
    late, delay = status.late, status.delay.total_seconds() if status.delay else None
    age = _order(delivery.dated, before.downloaded)
    is_outdated = age < 0 or (age == 0 and delivery.late and before.withdrawn)
    if late is None and not is_outdated:
        late = delivery.late
    if late is None:
        late, delay = before.late, before.delay
    lifted = bool(before.late) and late is False  # the LMS has since granted an extension
    if (late, delay) == (before.late, before.delay) and not afresh:
        against = before.against or against
    stated = None if delivery.late and status.time == before.earlier_time else status.time
    time = stated or (on_file.real_time if is_same and not lifted else None)
    stamp = against + (timedelta(seconds=delay) if delay else SECOND) if late and against and not time else None
    arrival = replace(
        before,
        late=late,
        delay=delay,
        against=against if late else None,
        stamp=stamp,
        withdrawn=before.withdrawn or lifted,
        draft=before.draft if status.draft is None else status.draft,
        downloaded=max(filter(None, (delivery.dated, before.downloaded)), default=None),
        sender=delivery.sender.lms_id,
        uploads={name: file_id for name, file_id, _ in sorted(delivery.files, key=lambda each: each[1]) if file_id},
    )
    return arrival, time or stamp
