"""What differs from one learning management system to the next. A new one is a module here, and a place in SYSTEMS."""

from collections.abc import Collection

from mercer.lms.people import Directory
from mercer.lms.systems.canvas import Canvas
from mercer.lms.systems.folders import Folders
from mercer.lms.systems.interface import Lms, Origin
from mercer.lms.systems.moodle import Moodle

SYSTEMS: tuple[Lms, ...] = (Moodle(), Canvas(), Folders())  # the first that recognises a file has it


def origin_of(path: str, titles: Collection[str] = (), known: Directory | None = None) -> Origin | None:
    """Whose file this is, if an LMS named it. `titles` are the assignment's name and its notebooks'."""
    return next(filter(None, (lms.origin(path, titles, known or Directory([])) for lms in SYSTEMS)), None)
