"""Rosters and grade files: Canvas's gradebook, Moodle's grading worksheet, or any table of students."""

import itertools
import re
from pathlib import Path

from mercer.base.errors import MercerError
from mercer.base.sanitise import printable
from mercer.base.text import is_unicode
from mercer.gradebook.students import Person
from mercer.lms.systems import SYSTEMS
from mercer.lms.systems.interface import Layout, Lms, Sheet
from mercer.lms.table import Row, Table, readings, squashed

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
    "group": ("group", "groupname", "team", "teamname"),
}
_TITLE_ROWS = 20


def read_sheet(path: Path, encoding: str | None = None) -> Sheet:
    for start, table in itertools.product(range(_TITLE_ROWS), readings(path, encoding)):
        for lms in SYSTEMS if start < len(table.rows) else ():
            if layout := lms.layout(table.rows[start], table.rows[start + 1 :], _usual_layout(table.rows[start])):
                return _sheet(path, table, start, lms, layout)
    raise MercerError(
        f"{path} has no header row that names its students. Give Canvas's gradebook export, Moodle's grading"
        " worksheet, or a CSV file with a column `id` (and, if you like, first_name, last_name, email, lms_user_id)."
    )


def encoding_notes(sheet: Sheet | None, named: str | None) -> list[str]:
    """A legacy encoding is a guess, and a wrong one garbles names."""
    if sheet is None or named or is_unicode(sheet.table.encoding):
        return []
    sample = next((f", giving {person.name!r}" for person, _ in sheet.people if not person.name.isascii()), "")
    return [f"{sheet.path} was read as {sheet.table.encoding}{sample}. If that is wrong, name its --encoding."]


def _usual_layout(header: Row) -> Layout:
    titles = [squashed(cell) for cell in header.cells]
    columns = {key: titles.index(t) for key, known in _HEADERS.items() for t in reversed(known) if t in titles}
    return Layout(columns, [titles.index(title) for title in _IDS if title in titles])


def _sheet(path: Path, table: Table, start: int, lms: Lms, layout: Layout) -> Sheet:
    header, body = table.rows[start], table.rows[start + 1 :]
    people: list[tuple[Person, Row]] = []
    seen: dict[str, tuple[Person, Row]] = {}
    for row in body:
        if row.cells == header.cells or (len(header.cells) > 2 and _is_remark(row)):
            continue
        if any(cell.strip() for cell in row.cells[len(header.cells) :]):
            raise MercerError(f"{path}, line {row.line}, has more cells than the header. Quote names with a comma.")
        person = _person(path, row, layout)
        if not (key := lms.key(person)) or lms.is_placeholder(person):
            if lms.free_form and person.name:
                raise MercerError(f"{path}, line {row.line}: {person.name} has no id or email address.")
            continue
        if key in seen and seen[key][0] != person:
            raise MercerError(f"{path} gives {key} to two students, on lines {seen[key][1].line} and {row.line}.")
        seen[key] = person, row
        people.append((person, row))
    if not people:
        raise MercerError(f"{path} lists no students below its header on line {header.line}.")
    return Sheet(path, lms, table, header, layout.columns, people)


def _is_remark(row: Row) -> bool:
    """A note or a total that someone typed under the table."""
    filled = [cell.strip() for cell in row.cells if cell.strip()]
    is_note = len(filled) == 1 and (" " in filled[0] or not squashed(filled[0]))
    return is_note or squashed(filled[0]) in ("total", "average", "mean", "sum")


def _person(path: Path, row: Row, layout: Layout) -> Person:
    def cell(key: str) -> str:
        return " ".join(printable(row.get(layout.columns.get(key))).split())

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
    participant = re.fullmatch(r"\D+(\d+)", cell("participant"))
    ids, lms_id = tuple(filter(None, map(identifier, layout.ids))), identifier(layout.columns.get("lms"))
    return Person(ids, first, last, cell("email"), lms_id, participant[1] if participant else "")
