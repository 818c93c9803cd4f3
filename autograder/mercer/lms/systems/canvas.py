"""Canvas: the ZIP of *Download Submissions*, and the gradebook's export."""

import re
from collections.abc import Collection

from mercer.gradebook.students import Person
from mercer.lms.systems.interface import Layout, Lms, Origin, Sheet
from mercer.lms.table import Row, number, squashed

_FILE = re.compile(r"(?P<name>\D*?|[^_]*)_?(?:(?P<late>LATE|late)_)?(?<![^_])(?P<user>\d+)_"
                   r"(?:(?P<file>\d+)_(?P<rest>.+)|(?P<page>(?:text|link)\.html))")  # fmt: skip


class Canvas(Lms):
    name = "canvas"

    def origin(self, path: str, titles: Collection[str]) -> Origin | None:
        match = _FILE.fullmatch(path.rpartition("/")[2])
        if not match or any(f"{match['file']}_{match['rest']}".startswith(f"{title}.") for title in titles):
            return None  # as in 1234_02_psd.ipynb, where 02 is no file id
        sender = Person(last_name=match["name"], lms_id=match["user"])
        return Origin(self, sender, match["rest"] or match["page"], int(match["file"] or 0), bool(match["late"]))

    def layout(self, header: Row, body: list[Row], usual: Layout) -> Layout | None:
        titles = [squashed(cell) for cell in header.cells]
        has_names = "student" in titles or {"lastname", "firstname"} <= set(titles)
        has_points = any(row.holds("pointspossible") for row in body[:3])
        is_typical = "sisloginid" in titles or has_points or titles[:2] == ["student", "id"]
        if not ({"id", "section"} <= set(titles) and has_names and is_typical):
            return None
        own_id = titles.index("id")
        return Layout(usual.columns | {"lms": own_id}, [index for index in usual.ids if index != own_id])

    def key(self, person: Person) -> str:
        return person.lms_id

    def without_times(self, roster: Sheet | None, senders: list[Person], any_late: bool) -> str | None:
        return "Canvas does not say how late, so late work counts as one second late." if any_late else None

    def grade_columns(self, sheet: Sheet) -> list[int]:
        """An assignment's title ends in its id. Totals are read-only."""
        columns = super().grade_columns(sheet)
        return [i for i in columns if re.search(r"\(\d+\)$", sheet.header.get(i)) or number(self.maximum(sheet, i))]
