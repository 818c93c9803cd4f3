"""Dates and times as people and programs write them. Inside Mercer they are naive UTC, as in nbgrader."""

import re
from datetime import UTC, datetime, tzinfo

from dateutil import parser, tz

from mercer.base.errors import MercerError

_ADVICE = "Write it like 2030-01-31 23:59 +0100."
_NUMERIC_DATE = re.compile(r"\b\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b")
_NAMED_ZONE = re.compile(r"(.*\d(?: ?[AaPp][Mm])?) ([A-Za-z]+/[\w/+-]+)")
# dateutil would read GMT-5 with POSIX's reversed sign, which nobody who types it means.
_BEFORE_OFFSET = re.compile(r"(?i)(?<![a-z])(?:GMT|UTC) ?(?=[+-]\d)")


def zone_named(name: str | None) -> tzinfo | None:
    if not name:
        return None
    if _BEFORE_OFFSET.match(name):
        return tz.tzstr(name.upper().replace(" ", ""))  # type: ignore[no-any-return]
    zone: tzinfo | None = tz.gettz(name)
    if zone is None:
        raise MercerError(f"{name!r} is not a time zone. Give a name such as Europe/Berlin or UTC.")
    return zone


def show_time(time: datetime, zone: tzinfo | None = None) -> str:
    """With the weekday, which shows up a slip, and in `zone` as well as in UTC."""
    form = "%a %Y-%m-%d %H:%M" + (":%S" if time.second else "")
    local = time.replace(tzinfo=UTC).astimezone(zone or UTC)
    return f"{local:{form} %z} ({time:{form}} UTC)" if local.utcoffset() else f"{time:{form}} UTC"


def parse_time(text: str, zone: tzinfo | None, where: str) -> datetime:
    """A date and time, in `zone` unless it names its own. One that could be read in two ways is refused."""
    named = _NAMED_ZONE.fullmatch(text.strip())
    bare, zone = (named[1], zone_named(named[2])) if named else (_BEFORE_OFFSET.sub(" ", text), zone)

    def known_zone(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None or not name:
            return None if offset is None else tz.tzoffset(name, offset)
        if zone and name in (datetime(2030, month, 1, tzinfo=zone).tzname() for month in (1, 7)):
            return zone
        if name in ("EST", "MST", "HST", "WET", "CET", "EET"):  # IST and CST each mean several zones
            return zone_named(name)
        raise ValueError(name)

    # What the text leaves out is filled from the default, so two defaults show what that is.
    defaults = ((datetime(2001, 1, 1), False), (datetime(2002, 3, 3, 1), bool(_NUMERIC_DATE.search(bare))))
    try:
        time, other = (parser.parse(bare, default=d, dayfirst=first, tzinfos=known_zone) for d, first in defaults)
    except (ValueError, OverflowError):
        raise MercerError(f"{where}: {text!r} is not a date and time that can be read. {_ADVICE}") from None
    if time.date() != other.date():
        raise MercerError(f"{where}: the date {text!r} is incomplete, or could be read in two ways. {_ADVICE}")
    moment: datetime = time if time.hour == other.hour else time.replace(hour=23, minute=59)
    return moment.replace(tzinfo=moment.tzinfo or zone or UTC).astimezone(UTC).replace(tzinfo=None)
