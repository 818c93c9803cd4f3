"""When a submission was made, as far as the LMS tells. Times are naive UTC, as in nbgrader."""

import re
from datetime import UTC, datetime, timedelta, tzinfo

from dateutil import parser, tz

from mercer.errors import MercerError
from mercer.lms.sheets import Sheet
from mercer.lms.table import Row

_UNITS = {"year": 365 * 86400, "day": 86400, "hour": 3600, "min": 60, "sec": 1}
_LATE_BY = re.compile(r"((?:\d+ [a-z]+ ?)+) late\b")
_NUMERIC_DATE = re.compile(r"\b\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b")


def zone_named(name: str | None) -> tzinfo | None:
    zone: tzinfo | None = tz.gettz(name) if name else None
    if name and zone is None:
        raise MercerError(f"{name!r} is not a time zone. Give a name such as Europe/Berlin or UTC.")
    return zone


def parse_time(text: str, zone: tzinfo | None, where: str) -> datetime:
    """A date and time. One that could be read in two ways is refused."""
    advice = "Write it like 2030-01-31 23:59 +0100."
    named = re.fullmatch(r"(.*\d) ([A-Za-z]+/[\w/+-]+)", text.strip())
    bare, zone = (named[1], zone_named(named[2])) if named else (text, zone)

    def known_zone(name: str | None, offset: int | None) -> tzinfo | None:
        if name and offset is None:
            raise ValueError(name)  # IST and CST each mean several zones
        return None if offset is None else tz.tzoffset(name, offset)

    try:
        readings = {
            parser.parse(bare, default=datetime(year, month, month, 23, 59, 0), dayfirst=first, tzinfos=known_zone)
            for year, month, first in ((2001, 1, False), (2002, 3, bool(_NUMERIC_DATE.search(bare))))
        }
    except (ValueError, OverflowError):
        raise MercerError(f"{where}: {text!r} is not a date and time that can be read. {advice}") from None
    if len(readings) > 1:
        raise MercerError(f"{where}: the date {text!r} is incomplete, or could be read in two ways. {advice}")
    time: datetime = readings.pop()
    return time.replace(tzinfo=time.tzinfo or zone or UTC).astimezone(UTC).replace(tzinfo=None)


def late_by(sheet: Sheet, row: Row) -> timedelta | None:
    """From Moodle's status, "Submitted for grading - 1 day 2 hours late". It allows for Moodle's extensions."""
    if sheet.kind != "moodle" or not (match := _LATE_BY.search(row.get(sheet.columns.get("status")))):
        return None
    parts = re.findall(rf"(\d+) ({'|'.join(_UNITS)})", match[1])
    return timedelta(seconds=max(1, sum(int(count) * _UNITS[unit] for count, unit in parts)))


def time_in(sheet: Sheet, row: Row, zone: tzinfo | None) -> datetime | None:
    """Moodle writes times in the zone of whoever downloads, without saying which, so those need `zone`."""
    text = row.get(sheet.columns.get("time"))
    if text in ("", "-") or (sheet.kind == "moodle" and zone is None):
        return None
    return parse_time(text, zone, f"{sheet.path}, line {row.line}")
