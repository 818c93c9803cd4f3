"""Moodle: the ZIP of *Download all submissions*, and an assignment's grading worksheet."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta, tzinfo

from mercer.gradebook.students import Person
from mercer.lms.systems.interface import Layout, Lms, Origin, Sheet
from mercer.lms.table import Row, number

_FOLDER = re.compile(r"(?P<name>.*?)_(?P<participant>\d+)_assignsubmission_(?:file|onlinetext|[a-z]+)_?(?P<rest>.*)")
_PARTICIPANT = re.compile(r"(\D+)(\d+)")
_UNITS = {"year": 365 * 86400, "day": 86400, "hour": 3600, "min": 60, "sec": 1}
_LATE_BY = re.compile(r"((?:\d+ [a-z]+ ?)+) late\b")


class Moodle(Lms):
    name = "moodle"
    refuses_extra_credit = True

    def origin(self, path: str, titles: Collection[str]) -> Origin | None:
        parts = path.split("/")
        for depth, part in enumerate(parts):
            if match := _FOLDER.fullmatch(part):
                sender = Person(last_name=match["name"].replace("_", " "), participant=match["participant"])
                return Origin(self, sender, "/".join(filter(None, (match["rest"], *parts[depth + 1 :]))))
        return None

    def layout(self, header: Row, body: list[Row], usual: Layout) -> Layout | None:
        column = usual.columns.get("participant")
        if "grade" in usual.columns and any(_PARTICIPANT.fullmatch(row.get(column)) for row in body):
            return usual
        return Layout(columns, []) if (columns := _translated_worksheet(header, body)) else None

    def key(self, person: Person) -> str:
        return person.participant

    def time(self, sheet: Sheet, row: Row, zone: tzinfo | None) -> datetime | None:
        """Its times are in the zone of whoever downloads, and it does not say which."""
        return super().time(sheet, row, zone) if zone else None

    def delay(self, sheet: Sheet, row: Row) -> timedelta | None:
        """From the status, "Submitted for grading - 1 day 2 hours late". It allows for Moodle's extensions."""
        if not (match := _LATE_BY.search(row.get(sheet.columns.get("status")))):
            return None
        parts = re.findall(rf"(\d+) ({'|'.join(_UNITS)})", match[1])
        return timedelta(seconds=max(1, sum(int(count) * _UNITS[unit] for count, unit in parts)))

    def without_times(self, roster: Sheet | None, senders: list[Person], any_late: bool) -> str | None:
        listed = {person.participant for person, _ in roster.people} if roster and "status" in roster.columns else set()
        if listed & {sender.participant for sender in senders}:
            return None
        return (
            "Nothing here says who was late, so all count as on time. Give this assignment's grading worksheet,"
            " downloaded in English, as --roster."
        )

    def only_grade_column(self, sheet: Sheet) -> int | None:
        return sheet.columns["grade"]

    def maximum(self, sheet: Sheet, column: int) -> str:
        return sheet.people[0][1].get(sheet.columns.get("maximum"))

    def students_columns(self, sheet: Sheet) -> Iterable[int]:
        return range(len(sheet.header.cells) - 1)  # with the "online text", and without the comments

    def delimiter(self, sheet: Sheet) -> str:
        return ","


def _translated_worksheet(header: Row, body: list[Row]) -> dict[str, int] | None:
    """Moodle translates the headers, but the participant comes first and the maximum follows the grade."""
    body = [row for row in body if sum(map(bool, row.cells)) > 1]
    matches = [_PARTICIPANT.fullmatch(row.get(0)) for row in body]
    if len(header.cells) < 6 or not all(matches) or len({match[1] for match in matches if match}) != 1:
        return None
    if _PARTICIPANT.fullmatch(header.get(0)) or not header.get(1) or re.fullmatch(r"[A-Za-z]{,3}\d+", body[0].get(0)):
        return None
    for column in range(3, len(header.cells) - 2):
        maxima, grades = {row.get(column) for row in body}, {row.get(column - 1) for row in body} - {""}
        following = {row.get(column + 1) for row in body}
        if (
            len(maxima) != 1
            or not number(maxima.pop())
            or any(not each or number(each) is not None for each in following)
        ):
            continue
        if all(number(grade) is not None for grade in grades):
            emails = [i for i in range(1, column) if any("@" in row.get(i) for row in body)]
            named = {"name": 1} if column > 3 else {}  # blind marking leaves the names out
            return (
                {"participant": 0, "grade": column - 1, "maximum": column}
                | named
                | dict(zip(["email"], emails, strict=False))
            )
    return None
