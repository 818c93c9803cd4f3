"""Canvas: the ZIP of *Download Submissions*, and the gradebook's export."""

import re
from collections.abc import Collection

from mercer.gradebook.deadlines import Arrival
from mercer.gradebook.students import Person
from mercer.lms.people import Directory, is_named, letters, sounds_like_a_group
from mercer.lms.systems.interface import Feedback, Layout, Lms, Origin, Sheet, Upload
from mercer.lms.table import Row, number, squashed

# From the user's id on. Before it is a name, which for a group may hold digits and underscores.
_FROM_ID = re.compile(r"(?<![^_])(?=(?P<user>\d+)_(?:(?P<file>\d+)_(?P<rest>.+)|(?P<page>(?:text|link)\.html))$)")
_NAME = re.compile(r"(?P<name>[^.]*?)_?(?:(?<![^_])(?P<late>LATE|late)_)?")
_WHO = {"student", "lastname", "firstname", "id", "sisuserid", "sisloginid", "integrationid", "rootaccount", "section"}


class Canvas(Lms):
    name = "canvas"
    shares_feedback = True
    imports_every_row = True
    feedback_advice = "In Canvas, give it to the assignment's Re-Upload Submissions."

    def origin(self, path: str, titles: Collection[str], known: Directory) -> Origin | None:
        file_name, readings = path.rpartition("/")[2], []
        for match in _FROM_ID.finditer(file_name):
            if any(f"{match['file']}_{match['rest']}".startswith(f"{title}.") for title in titles):
                continue  # as in 1234_02_psd.ipynb, where 02 is no file id
            if head := _NAME.fullmatch(file_name[: match.start()]):
                sender = Person(last_name=head["name"], lms_id=match["user"])
                name = match["rest"] or match["page"]
                readings.append(Origin(self, sender, name, int(match["file"] or 0), bool(head["late"])))
        return max(readings, key=lambda reading: _likelihood(reading, known), default=None)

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

    def is_placeholder(self, person: Person) -> bool:
        """The account behind Student View has no id from the registry, and a login that is a hash."""
        is_unregistered = all(re.fullmatch(r"[0-9a-f]{32,}", each) for each in person.ids) or len(person.ids) < 2
        return is_unregistered and letters(person.name) in ("teststudent", "studenttest")

    def without_times(self, roster: Sheet | None, any_late: bool) -> str | None:
        advice = (
            "Where that matters, the total is held until `mercer due` or a roster's timestamp column gives the time."
        )
        return f"Canvas does not say how late. {advice}" if any_late else None

    def grade_columns(self, sheet: Sheet) -> list[int]:
        """An assignment's title ends in its id. Totals are read-only."""
        columns = super().grade_columns(sheet)
        return [i for i in columns if re.search(r"\(\d+\)$", sheet.header.get(i)) or number(self.maximum(sheet, i))]

    def kept_columns(self, sheet: Sheet) -> set[int]:
        """The importer takes every difference from the live gradebook as a change."""
        return {index for index, title in enumerate(sheet.header.cells) if squashed(title) in _WHO}

    def upload_advice(self, sheet: Sheet, filled: int) -> str | None:
        several = "Canvas sets every cell of these columns, so use a fresh export, or fill one assignment at a time."
        return several if filled > 1 else None

    def feedback_files(self, person: Person, arrival: Arrival, feedback: Feedback) -> Upload:
        """Canvas shows a file under the name of the upload whose id it bears, so it must be of that kind."""
        if not (arrival.sender and arrival.uploads):
            return {}
        # The first two parts that are numbers are taken for the ids, and a last part must not start with "link".
        prefix = f"{re.sub(r'[0-9]', '', letters(person.last_name + person.first_name)) or 'student'}_{arrival.sender}"
        uploads = sorted(arrival.uploads.items(), key=lambda upload: upload[1])
        notebooks = [(name, file_id) for name, file_id in uploads if ".ipynb" in name.lower()]
        if not notebooks and (archives := [file_id for name, file_id in uploads if name.lower().endswith(".zip")]):
            return {f"{prefix}_{archives[-1]}_feedback.zip": {f"{n}.html": page for n, page in feedback.pages.items()}}
        files: Upload = {}
        for name, notebook in feedback.notebooks.items():
            own = [upload for upload in notebooks if re.match(rf"{re.escape(name)}(?:[ .(]|-[0-9a-f-]+\.)", upload[0])]
            files[f"{prefix}_{(own or notebooks or uploads)[-1][1]}_feedback-{name.replace('_', '-')}.ipynb"] = notebook
        return files


def _likelihood(reading: Origin, known: Directory) -> tuple[bool, ...]:
    """Of team_2_101_900_hw.ipynb's readings, 101 must beat 2; of aone_101_900_7_hw.ipynb's, 101 must beat 900."""
    name, user = reading.sender.last_name, reading.sender.lms_id
    people = known.find(Person(lms_id=user))
    is_cut_short = sounds_like_a_group(name) and not re.search(r"\d", name) and len(user) < 3
    return any(is_named(person, name) for person in people), not is_cut_short, bool(people)
