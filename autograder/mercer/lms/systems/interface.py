"""What Mercer asks of an LMS, and the plain answers that hold where one has none of its own."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from pathlib import Path

from mercer.base.times import parse_time
from mercer.gradebook.deadlines import Arrival
from mercer.gradebook.students import Person
from mercer.lms.people import Directory
from mercer.lms.table import Row, Table

Upload = dict[str, bytes | dict[str, bytes]]  # the files of a ZIP, by name. A dict is an inner ZIP


@dataclass(frozen=True)
class Origin:
    """What the path of a downloaded file says."""

    lms: "Lms"
    sender: Person
    name: str  # the student's own name for it
    file_id: int = 0  # grows with each upload, where the LMS numbers them
    late: bool | None = None  # None where names do not say


@dataclass(frozen=True)
class Status:
    """What a sheet says of one student's submission."""

    time: datetime | None = None
    late: bool | None = None
    delay: timedelta | None = None  # past the student's own due date, rounded down
    draft: bool | None = None


@dataclass(frozen=True)
class Feedback:
    """One student's, in both forms, by the notebook's name without its suffix."""

    pages: Mapping[str, bytes]
    notebooks: Mapping[str, bytes]


@dataclass(frozen=True)
class Layout:
    columns: dict[
        str, int
    ]  # by meaning: "first", "last", "name", "email", "lms", "time", "grade", "comments" and so on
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
    numbers_groups = False  # a group's work bears a number of the group's own, which may be some student's too
    shares_feedback = False  # what goes back to one member reaches the group
    imports_every_row = False  # so a row that is out of date would undo a grade
    feedback_advice = "Each student's pages are in a folder with their id."

    def origin(self, path: str, titles: Collection[str], known: Directory) -> Origin | None:
        """None unless this LMS named the file."""
        return None

    def layout(self, header: Row, body: list[Row], usual: Layout) -> Layout | None:
        """None unless this is the header of one of its sheets. `usual` is what the titles commonly mean."""
        raise NotImplementedError

    def key(self, person: Person) -> str:
        """What no two students of a sheet share. A row without one is nobody's."""
        raise NotImplementedError

    def is_placeholder(self, person: Person) -> bool:
        """Whether this is an account of the LMS's own, and no student."""
        return False

    def status(self, sheet: Sheet, row: Row, zone: tzinfo | None) -> Status:
        text = row.get(sheet.columns.get("time"))
        return Status(None if text in ("", "-") else parse_time(text, zone, f"{sheet.path}, line {row.line}"))

    def extensions(self, sheet: Sheet, zone: tzinfo | None) -> dict[Person, datetime | None]:
        """Each student's own due date, or None if they have none. Empty where the sheet does not say."""
        return {}

    def group(self, sheet: Sheet, row: Row) -> str:
        name = " ".join(row.get(sheet.columns.get("group")).split())
        return "" if name.casefold() in ("-", "–", "—", "?", "none", "n/a", "na", "#n/a", "null", "nan") else name

    def without_times(self, roster: Sheet | None, any_late: bool) -> str | None:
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

    def kept_columns(self, sheet: Sheet) -> set[int] | None:
        """Those that go back beside the ones that are filled. None is all of them."""
        return None

    def skips(self, sheet: Sheet, row: Row, grade: float | None) -> str | None:
        """Why the importer will not take this new grade for the row."""
        return None

    def upload_advice(self, sheet: Sheet, filled: int) -> str | None:
        """What to know before uploading a file with so many filled columns."""
        return None

    def feedback_files(self, person: Person, arrival: Arrival, feedback: Feedback) -> Upload:
        """Named for its upload in bulk; empty unless the work came from this LMS."""
        return {}

    def delimiter(self, sheet: Sheet) -> str:
        return ";" if sheet.table.delimiter == ";" else ","
