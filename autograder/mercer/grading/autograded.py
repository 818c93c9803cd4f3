"""A submission's folder under autograded/, as nbgrader's feedback and formgrader expect it."""

import contextlib
import json
from datetime import datetime
from pathlib import Path

from mercer.course.config import Course
from mercer.errors import NotGradable
from mercer.files import remove_folder, stage_folder, swap_in
from mercer.grading.submission import Graded

TIMESTAMP = "timestamp.txt"


def read_timestamp(folder: Path) -> datetime | None:
    from nbgrader.utils import parse_utc

    path = folder / TIMESTAMP
    text = path.read_bytes()[:200].decode("utf-8-sig", "replace").strip() if path.is_file() else ""
    try:
        return parse_utc(text) if text else None
    except (ValueError, OverflowError) as error:
        raise NotGradable(f"{TIMESTAMP} holds {text!r}, which is not a time, so lateness cannot be told.") from error


def write_autograded(course: Course, graded: Graded) -> None:
    result = graded.result
    folder = course.folder("autograded", result.assignment, result.student)
    if result.error is not None:
        remove_folder(folder)  # or the formgrader would show earlier work as this
        return
    files = {name: data for name, data in graded.files.items() if not name.lower().endswith(".ipynb")}
    files |= {f"{name}.ipynb": json.dumps(notebook).encode() for name, notebook in graded.notebooks.items()}
    if (stamp := course.folder("submitted", result.assignment, result.student) / TIMESTAMP).is_file():
        files[TIMESTAMP] = stamp.read_bytes()
    shared = course.option("CourseDirectory", "groupshared", False)
    mode = int(str(course.option("Autograde", "permissions", 664 if shared else 444)), 8)
    swap_in(stage_folder(folder, files, mode), folder)
    if shared:
        for each in (folder.parent, folder, *filter(Path.is_dir, folder.rglob("*"))):
            with contextlib.suppress(PermissionError):
                each.chmod(0o2770 | each.stat().st_mode & 0o777)
