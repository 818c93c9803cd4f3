"""No LMS: a folder or a file for each student, and a table of the instructor's own."""

import re
from collections.abc import Collection

from mercer.gradebook.deadlines import Arrival
from mercer.gradebook.students import Person
from mercer.lms.people import Directory
from mercer.lms.systems.interface import Feedback, Layout, Lms, Origin, Upload
from mercer.lms.table import Row, squashed


class Folders(Lms):
    name = "folders"
    free_form = True

    def layout(self, header: Row, body: list[Row], usual: Layout) -> Layout | None:
        titles, columns, ids = [squashed(cell) for cell in header.cells], dict(usual.columns), usual.ids
        if not ids and titles.count("student") == 1 and "email" not in columns:
            ids = [columns.pop("name")] if columns["name"] == titles.index("student") else [titles.index("student")]
        if (identifier := columns.pop("participant", None)) is not None:
            ids = ids or [identifier]
        return Layout(columns, ids) if ids or "email" in columns or "lms" in columns else None

    def key(self, person: Person) -> str:
        return next(filter(None, (*person.ids, person.email, person.lms_id)), "")

    def feedback_files(self, person: Person, arrival: Arrival, feedback: Feedback) -> Upload:
        return {f"{person.ids[0]}/{name}.html": page for name, page in feedback.pages.items()}


def origins(paths: list[str], known: Directory, titles: Collection[str]) -> list[Origin | None]:
    """Whose each file is. No one name shows that, so the whole tree is looked at."""
    parts = [path.split("/") for path in paths]
    depth = _wrapping(parts, known, titles)
    return [_origin(each[depth:], known, titles) for each in parts]


def _wrapping(paths: list[list[str]], known: Directory, titles: Collection[str]) -> int:
    """How many folders lie around the students' own."""
    depth = 0
    while paths and all(len(path) > depth + 1 and path[depth] == paths[0][depth] for path in paths):
        below = {path[depth + 1] for path in paths}
        is_work = any(name.removesuffix(".ipynb") in titles for name in below)
        flat = all(len(path) == depth + 2 for path in paths) and sum(".ipynb" in name for name in below) <= 1
        if known.find(_sender(paths[0][depth])) or is_work or flat:
            break  # a class of one
        depth += 1
    return depth


def _sender(text: str) -> Person:
    return Person((text,), last_name=text)


def _origin(parts: list[str], known: Directory, titles: Collection[str]) -> Origin | None:
    if len(parts) > 1:
        inner = parts[2:] if len(parts) > 2 and parts[1] in titles else parts[1:]
        return Origin(Folders(), _sender(parts[0]), "/".join(inner))
    stem = re.sub(r"(?i)\.(ipynb|zip|tar|tgz)\b.*", "", parts[0])
    if stem == parts[0]:
        return None
    if not known.find(_sender(stem)):
        for title in sorted(titles, key=len, reverse=True):
            stem = re.sub(rf"(?i)(^|[\s_.-]+){re.escape(title)}([\s_.-]+|$)", " ", stem)
        stem = re.sub(r"\s*\(\d+\)$", "", stem.strip())
    return Origin(Folders(), _sender(stem), parts[0]) if stem else None
