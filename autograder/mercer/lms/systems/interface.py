"""What Mercer asks of an LMS, and the plain answers that hold where one has none of its own."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from pathlib import Path

from mercer.base.times import parse_time
from mercer.gradebook.students import Person
from mercer.lms.table import Row, Table


@dataclass(frozen=True)
class Origin:
    """What the path of a downloaded file says."""

    lms: "Lms"
    sender: Person
    name: str  # the student's own name for it
    file_id: int = 0  # grows with each upload, where the LMS numbers them
    late: bool = False


@dataclass(frozen=True)
class Layout:
    columns: dict[str, int]  # by meaning: "first", "last", "name", "email", "lms", "time", "status", "grade" and so on
    ids: list[int]  # those that hold logins and student numbers, the preferred one first


@dataclass(frozen=True)
class Sheet:
    """A roster or a grade file."""

    path: Path
    lms: "Lms"
    table: Table
    header: Row
    columns: dict[str, int]
    people: list[tuple[Person, Row]]

    @property
    def body(self) -> list[Row]:
        return [row for row in self.table.rows if row.line > self.header.line]


class Lms:
    name: str
    free_form = False  # its sheets are the instructor's own: their ids are final, and a column may be added
    refuses_extra_credit = False

    def origin(self, path: str, titles: Collection[str]) -> Origin | None:
        """None unless this LMS named the file."""
        return None

    def layout(self, header: Row, body: list[Row], usual: Layout) -> Layout | None:
        """None unless this is the header of one of its sheets. `usual` is what the titles commonly mean."""
        raise NotImplementedError

    def key(self, person: Person) -> str:
        """What no two students of a sheet share. A row without one is nobody's."""
        raise NotImplementedError

    def time(self, sheet: Sheet, row: Row, zone: tzinfo | None) -> datetime | None:
        text = row.get(sheet.columns.get("time"))
        return None if text in ("", "-") else parse_time(text, zone, f"{sheet.path}, line {row.line}")

    def delay(self, sheet: Sheet, row: Row) -> timedelta | None:
        return None

    def without_times(self, roster: Sheet | None, senders: list[Person], any_late: bool) -> str | None:
        """What to tell the instructor when there is a due date, and no time for its submissions."""
        return None

    def only_grade_column(self, sheet: Sheet) -> int | None:
        """Where a sheet is for one assignment."""
        return None

    def grade_columns(self, sheet: Sheet) -> list[int]:
        return [i for i, title in enumerate(sheet.header.cells) if title.strip() and i not in sheet.columns.values()]

    def maximum(self, sheet: Sheet, column: int) -> str:
        return next((row.get(column) for row in sheet.body[:4] if row.holds("pointspossible")), "")

    def students_columns(self, sheet: Sheet) -> Iterable[int]:
        """Those whose text students choose, and that the LMS does not read back."""
        return [index for meaning, index in sheet.columns.items() if meaning != "lms"]

    def delimiter(self, sheet: Sheet) -> str:
        return ";" if sheet.table.delimiter == ";" else ","
