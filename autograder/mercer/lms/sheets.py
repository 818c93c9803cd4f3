"""Rosters and grade files: Canvas's gradebook, Moodle's grading worksheet, or any table of students."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mercer.errors import MercerError
from mercer.inert import printable
from mercer.lms.people import Person
from mercer.lms.table import Row, Table, number, readings

Kind = Literal["canvas", "moodle", "plain"]

# Headers, without case, spaces and punctuation. Earlier ones are preferred.
_IDS = ("id", "studentid", "sisloginid", "username", "login", "loginid", "netid", "userid", "sisuserid", "idnumber",
        "studentnumber", "sid")  # fmt: skip
_HEADERS = {
    "first": ("firstname", "givenname", "first", "forename"),
    "last": ("lastname", "surname", "familyname", "last"),
    "name": ("fullname", "name", "studentname", "student"),
    "email": ("email", "emailaddress", "mail"),
    "lms": ("lmsuserid", "lmsid", "canvasid", "canvasuserid"),
    "time": ("timestamp", "submittedat", "lastmodifiedsubmission"),
    "status": ("status",),
    "participant": ("identifier",),
    "grade": ("grade",),
    "maximum": ("maximumgrade",),
}
_PARTICIPANT = re.compile(r"(\D+)(\d+)")
_TITLE_ROWS = 20


@dataclass(frozen=True)
class Sheet:
    path: Path
    kind: Kind
    table: Table
    header: Row
    columns: dict[str, int]  # by the keys of _HEADERS
    people: list[tuple[Person, Row]]
    points: Row | None  # Canvas's "Points Possible"

    @property
    def body(self) -> list[Row]:
        return [row for row in self.table.rows if row.line > self.header.line]


def read_sheet(path: Path) -> Sheet:
    tables = list(readings(path))
    for start, table in itertools.product(range(_TITLE_ROWS), tables):
        if start < len(table.rows) and (found := _layout(table, start)):
            return _sheet(path, table, start, *found)
    raise MercerError(
        f"{path} has no header row that names its students. Give Canvas's gradebook export, Moodle's grading"
        " worksheet, or a CSV file with a column `id` (and, if you like, first_name, last_name, email, lms_user_id)."
    )


def squashed(title: str) -> str:
    return re.sub(r"[\W_]+", "", title.casefold())


def _layout(table: Table, start: int) -> tuple[Kind, dict[str, int], list[int]] | None:
    """The kind of sheet whose header is this row, its known columns, and those that hold ids."""
    titles = [squashed(cell) for cell in table.rows[start].cells]
    body = table.rows[start + 1 :]
    columns = {key: titles.index(t) for key, known in _HEADERS.items() for t in reversed(known) if t in titles}
    ids = [titles.index(title) for title in _IDS if title in titles]
    if {"id", "section"} <= set(titles) and ("student" in titles or {"lastname", "firstname"} <= set(titles)):
        canvas_id = titles.index("id")
        if "sisloginid" in titles or any(_is_points_row(row) for row in body[:3]) or titles[:2] == ["student", "id"]:
            return "canvas", columns | {"lms": canvas_id}, [i for i in ids if i != canvas_id]
    if {"participant", "grade"} <= set(columns) and any(
        _PARTICIPANT.fullmatch(r.get(columns["participant"])) for r in body
    ):
        return "moodle", columns, ids
    if translated := _translated_worksheet(table.rows[start], body):
        return "moodle", translated, []
    if not ids and titles.count("student") == 1 and "email" not in columns:
        ids = [columns.pop("name")] if columns["name"] == titles.index("student") else [titles.index("student")]
    if not ids and "participant" in columns:
        ids = [columns["participant"]]
    columns.pop("participant", None)
    return ("plain", columns, ids) if ids or "email" in columns or "lms" in columns else None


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


def _is_points_row(row: Row) -> bool:
    return any(squashed(cell) == "pointspossible" for cell in row.cells)


def _sheet(path: Path, table: Table, start: int, kind: Kind, columns: dict[str, int], ids: list[int]) -> Sheet:
    header, body = table.rows[start], table.rows[start + 1 :]
    people: list[tuple[Person, Row]] = []
    seen: dict[str, tuple[Person, Row]] = {}
    for row in body:
        if row.cells == header.cells or (len(header.cells) > 2 and _is_remark(row)):
            continue
        if any(cell.strip() for cell in row.cells[len(header.cells) :]):
            raise MercerError(f"{path}, line {row.line}, has more cells than the header. Quote names with a comma.")
        person = _person(path, row, columns, ids)
        key = {"canvas": person.lms_id, "moodle": person.participant}.get(kind)
        key = next(filter(None, (*person.ids, person.email, person.lms_id)), "") if key is None else key
        if not key:
            if kind == "plain" and person.name:
                raise MercerError(f"{path}, line {row.line}: {person.name} has no id or email address.")
            continue
        if key in seen and seen[key][0] != person:
            raise MercerError(f"{path} gives {key} to two students, on lines {seen[key][1].line} and {row.line}.")
        seen[key] = person, row
        people.append((person, row))
    if not people:
        raise MercerError(f"{path} lists no students below its header on line {header.line}.")
    return Sheet(path, kind, table, header, columns, people, next(filter(_is_points_row, body[:4]), None))


def _is_remark(row: Row) -> bool:
    """A note or a total that someone typed under the table."""
    filled = [cell.strip() for cell in row.cells if cell.strip()]
    return (len(filled) == 1 and (" " in filled[0] or not squashed(filled[0]))) or squashed(filled[0]) in (
        "total",
        "average",
        "mean",
        "sum",
    )


def _person(path: Path, row: Row, columns: dict[str, int], ids: list[int]) -> Person:
    def cell(key: str) -> str:
        return " ".join(printable(row.get(columns.get(key))).split())

    def identifier(column: int | None) -> str:
        text = re.sub(r'^(?:="(.*)"|\'(.*))$', r"\1\2", row.get(column))  # a spreadsheet's ways to keep zeros
        if re.fullmatch(r"\d[.,]\d+E\+\d+", text, re.IGNORECASE):
            raise MercerError(
                f"{path}, line {row.line}: a spreadsheet has rounded an id to {text}. Download the file again,"
                " or format that column as text."
            )
        if re.fullmatch(r"\d{1,3}([,. '\u00a0\u202f]\d{3})+", text):
            return re.sub(r"\D", "", text)
        return printable(re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", text))

    first, last = cell("first"), cell("last")
    if not last:
        last, _, given = (part.strip() for part in cell("name").partition(","))
        first = given or (first if not last else "")
    participant = _PARTICIPANT.fullmatch(cell("participant"))
    known = tuple(filter(None, map(identifier, ids)))
    return Person(
        known, first, last, cell("email"), identifier(columns.get("lms")), participant[2] if participant else ""
    )
