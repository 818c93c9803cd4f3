"""Moodle: the ZIP of *Download all submissions*, and an assignment's grading worksheet."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta, tzinfo

from mercer.base.errors import MercerError
from mercer.base.times import parse_time
from mercer.gradebook.deadlines import Arrival
from mercer.gradebook.students import Person
from mercer.lms.people import Directory, folder_name
from mercer.lms.systems.interface import Feedback, Layout, Lms, Origin, Sheet, Status, Upload
from mercer.lms.table import Row, number, squashed

# Those who are in no group hand in together, with no number.
_FOLDER = re.compile(r"(?P<name>.*?)(?:_(?P<number>\d+))?_assignsubmission_(?:file|onlinetext|[a-z]+)_?(?P<rest>.*)")
_PARTICIPANT = re.compile(r"(\D+)(\d+)")
_UNITS = {"year": 365 * 86400, "day": 86400, "hour": 3600, "min": 60, "sec": 1}
_LATE_BY = re.compile(r"((?:\d+ [a-z]+ ?)+) late\b")
_EXTENSION = re.compile(r"Extension granted until:? *(.+?)(?: - |$)")
_NO_GROUP = ("Not a member of any group", "Member of more than one group")
_OWN_HEADERS = {"scale": "scale", "changeable": "gradecanbechanged", "comments": "feedbackcomments"}
_GROUP_TITLES = ("gruppe", "groupe", "grupo", "gruppo", "groep", "grupa", "grupp", "группа", "グループ", "小组")


class Moodle(Lms):
    name = "moodle"
    numbers_groups = True
    feedback_advice = "In Moodle, give it to the grading action Upload multiple feedback files in a zip."

    def origin(self, path: str, titles: Collection[str], known: Directory) -> Origin | None:
        parts = path.split("/")
        for depth, part in enumerate(parts):
            if match := _FOLDER.fullmatch(part):
                sender = Person(last_name=match["name"].replace("_", " "), participant=match["number"] or "")
                return Origin(self, sender, "/".join(filter(None, (match["rest"], *parts[depth + 1 :]))))
        return None

    def layout(self, header: Row, body: list[Row], usual: Layout) -> Layout | None:
        column, titles = usual.columns.get("participant"), [squashed(cell) for cell in header.cells]
        if "grade" in usual.columns and any(_PARTICIPANT.fullmatch(row.get(column)) for row in body):
            own = {meaning: titles.index(title) for meaning, title in _OWN_HEADERS.items() if title in titles}
            return Layout(usual.columns | own, usual.ids)
        if not (columns := _translated_worksheet(header, body)):
            return None
        columns |= next(({"group": index} for index, title in enumerate(titles) if title in _GROUP_TITLES), {})
        has_comments = re.search("feedback|[ck]omm?ent|отзыв|コメント", titles[-1])
        return Layout(columns | ({"comments": len(titles) - 1} if has_comments else {}), [])

    def key(self, person: Person) -> str:
        return person.participant

    def status(self, sheet: Sheet, row: Row, zone: tzinfo | None) -> Status:
        """Times are in the zone of whoever downloads, and it does not say which. "1 day 2 hours late" needs none."""
        time = super().status(sheet, row, zone).time if zone else None
        text = row.get(sheet.columns.get("status"))
        if not text or text.startswith("No submission"):  # or the worksheet is older than the work
            return Status(time)
        parts = re.findall(rf"(\d+) ({'|'.join(_UNITS)})", late[1]) if (late := _LATE_BY.search(text)) else []
        delay = timedelta(seconds=max(1, sum(int(count) * _UNITS[unit] for count, unit in parts))) if late else None
        return Status(time, bool(late), delay, text.startswith("Draft"))

    def extensions(self, sheet: Sheet, zone: tzinfo | None) -> dict[Person, datetime | None]:
        found = {}
        for person, row in sheet.people if "status" in sheet.columns else ():
            match = _EXTENSION.search(row.get(sheet.columns["status"]))
            found[person] = parse_time(match[1], zone, f"{sheet.path}, line {row.line}") if match else None
        return found

    def group(self, sheet: Sheet, row: Row) -> str:
        return "" if (name := super().group(sheet, row)).startswith(_NO_GROUP) else name

    def without_times(self, roster: Sheet | None, any_late: bool) -> str | None:
        if roster and "status" in roster.columns and roster.lms is self:
            return None
        return (
            "Nothing here says who was late, so all count as on time. Give this assignment's grading worksheet,"
            " downloaded in English, as --roster."
        )

    def only_grade_column(self, sheet: Sheet) -> int | None:
        return sheet.columns["grade"]

    def maximum(self, sheet: Sheet, column: int) -> str:
        if "scale" in sheet.columns:
            raise MercerError(
                f"{sheet.path} is for an assignment that is graded on a scale, and Moodle would skip every total."
                " Set its grade type to Point and download the worksheet again, or export without --into."
            )
        return sheet.people[0][1].get(sheet.columns.get("maximum"))

    def students_columns(self, sheet: Sheet) -> Iterable[int]:
        """With the "online text". Comments are read back, and come last."""
        return [index for index in range(len(sheet.header.cells) - 1) if index != sheet.columns.get("comments")]

    def skips(self, sheet: Sheet, row: Row, grade: float | None) -> str | None:
        before, maximum = (number(row.get(sheet.columns.get(meaning))) for meaning in ("grade", "maximum"))
        if grade is None:
            return None if before is None else "a blank, so the grade that it has now stays although it is pending"
        if grade != before and row.get(sheet.columns.get("changeable")) == "No":
            return "a grade that is locked or overridden in its gradebook"
        return "a grade above the maximum" if maximum is not None and grade > maximum else None

    def upload_advice(self, sheet: Sheet, filled: int) -> str | None:
        return "Moodle skips a row that was graded there after this worksheet was downloaded, unless you allow it."

    def feedback_files(self, person: Person, arrival: Arrival, feedback: Feedback) -> Upload:
        """The importer splits the name at underscores, and knows participants but no groups."""
        name = folder_name(person.name).replace("_", " ") or "Participant"
        folder = f"{name}_{person.participant}_assignsubmission_file_"
        return {f"{folder}/{n}.html": page for n, page in feedback.pages.items()} if person.participant else {}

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
        if len(maxima) != 1 or any(not each or number(each) is not None for each in following):
            continue
        maximum = maxima.pop()
        is_scale = "\n" in maximum  # its steps, one a line
        if is_scale or (number(maximum) and all(number(grade) is not None for grade in grades)):
            columns = {"participant": 0, "grade": column - 1, "scale" if is_scale else "maximum": column}
            emails = [i for i in range(1, column) if any("@" in row.get(i) for row in body)]
            named = {"name": 1} if column > 3 else {}  # blind marking leaves the names out
            return columns | named | dict(zip(["email"], emails, strict=False))
    return None
