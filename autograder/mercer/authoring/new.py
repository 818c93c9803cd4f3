"""A new assignment, from a small template that already verifies."""

import json
import re
import unicodedata
from pathlib import Path

from mercer.authoring.create import GITIGNORE
from mercer.authoring.release import release
from mercer.base.errors import MercerError
from mercer.base.files import remove_folder, write_atomic
from mercer.course.config import CONFIG_FILE, Course, Step, load_course
from mercer.course.lock import course_lock
from mercer.course.samples import samples_path
from mercer.gradebook.entries import assignments_with_entries

_TEMPLATE = Path(__file__).with_name("template")
_CONFIG = """\
import mercer

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = {course_id!r}
c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.release_directory = "assignments"

# With this line, `nbgrader autograde` and the formgrader use Mercer's sandbox and judge too.
mercer.configure(c)
"""
_MAX_BYTES = 100
_RESERVED = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)[0-9]")


def new_assignment(folder: Path, name: str) -> Course:
    """Write and release an assignment in the course in `folder`. An empty folder becomes a course first."""
    _require_usable(name)
    if not (_TEMPLATE / "master.ipynb").exists():
        raise MercerError("This installation is a student's: it has the checks, but no template for an assignment.")
    course = _course_in(folder)
    with course_lock(course):
        _require_unused(course, name)
        source, samples = course.folder("source", name), samples_path(course, name)
        try:
            write_atomic(source / f"{name}.ipynb", _master(course, name).encode())
            write_atomic(samples, (_TEMPLATE / "master.answers.toml").read_bytes())
            release(course, name)
        except BaseException:  # or the name would be taken by half an assignment
            remove_folder(source)
            samples.unlink(missing_ok=True)
            raise
    return course


def _require_usable(name: str) -> None:
    """The name becomes a folder on every student's machine, and part of nbgrader's file names, which split at +."""
    odd = [letter for letter in name if unicodedata.category(letter)[0] not in "LMN" and letter not in "_-"]
    if odd or not name[:1].isalnum():
        problem = f"it holds {odd[0]!r}" if odd else "it must start with a letter or a digit"
    elif len(name.encode()) > _MAX_BYTES:
        problem = f"it is longer than {_MAX_BYTES} bytes"
    elif _RESERVED.fullmatch(name):
        problem = "Windows allows no folder of that name"
    else:
        return
    raise MercerError(f"{name!r} cannot name an assignment: {problem}. Use letters, digits, _ and -, as in 09_trees.")


def _course_in(folder: Path) -> Course:
    course = load_course(folder)
    if (folder / CONFIG_FILE).is_file() or course.folder("source", "any").parent.is_dir():
        return course
    if any(not path.name.startswith(".") for path in folder.iterdir()):
        raise MercerError(
            f"{folder} is neither a course (it has no {CONFIG_FILE}) nor empty. "
            "Run this in a course's own folder, or in a new one; nothing has been changed."
        )
    course_id = re.sub(r"[^\w-]+", "-", folder.resolve().name).strip("-") or "course"
    write_atomic(folder / CONFIG_FILE, _CONFIG.format(course_id=course_id).encode())
    if not (folder / ".gitignore").exists():
        write_atomic(folder / ".gitignore", GITIGNORE.encode())
    return load_course(folder)


def _require_unused(course: Course, name: str) -> None:
    def fold(text: str) -> str:  # as the file systems of macOS and Windows do
        return unicodedata.normalize("NFC", text).casefold()

    if name in course.ignore:
        raise MercerError(f"{name!r} cannot name an assignment: nbgrader ignores folders of that name.")
    steps: tuple[Step, ...] = ("source", "release")
    for path in (*(course.folder(step, name) for step in steps), samples_path(course, name)):
        for other in path.parent.glob("*"):
            if fold(other.name) == fold(path.name):
                raise MercerError(f"{other} already exists. Choose another name; nothing has been changed.")
    if name in assignments_with_entries(course) or course.students(name):
        raise MercerError(f"This course has submissions for {name}. Choose another name; nothing has been changed.")


def _master(course: Course, name: str) -> str:
    text = (_TEMPLATE / "master.ipynb").read_text("utf-8")
    for usual, own in course.markers.items():
        text = text.replace(usual, json.dumps(own)[1:-1])
    return text.replace("@NAME@", name)
