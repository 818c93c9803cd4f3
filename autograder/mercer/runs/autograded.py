"""A submission's folder under autograded/, as nbgrader's feedback and formgrader expect it."""

import contextlib
import json
from pathlib import Path

from mercer.base.errors import NotGradable
from mercer.base.files import remove_folder, stage_folder, swap_in
from mercer.course.config import Course
from mercer.course.master import Assignment
from mercer.grading.answers import Answer, answers_of
from mercer.grading.scratch import overlay
from mercer.grading.submission import Graded
from mercer.intake import read_notebook
from mercer.intake.receipt import TIMESTAMP


def answers_last_graded(course: Course, assignment: Assignment, student: str) -> tuple[Answer, ...]:
    """What a marker saw in the folder that nbgrader left, before Mercer first graded this submission."""
    folder, answers = course.folder("autograded", assignment.name, student), list[Answer]()
    with contextlib.suppress(OSError, NotGradable):
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in course.files(folder)}
        for master in assignment.masters:
            if data := files.get(name := f"{master.name}.ipynb"):
                answers += answers_of(master, read_notebook(data, name)[0], files)
    return tuple(answers)


def write_autograded(course: Course, graded: Graded) -> None:
    result = graded.result
    folder = course.folder("autograded", result.assignment, result.student)
    if result.error is not None:
        remove_folder(folder)  # or the formgrader would show earlier work as this
        return
    files = {f"{name}.ipynb": json.dumps(notebook).encode() for name, notebook in graded.notebooks.items()}
    if (stamp := course.folder("submitted", result.assignment, result.student) / TIMESTAMP).is_file():
        files[TIMESTAMP] = stamp.read_bytes()
    shared = course.option("CourseDirectory", "groupshared", False)
    mode = int(str(course.option("Autograde", "permissions", 664 if shared else 444)), 8)
    swap_in(stage_folder(folder, overlay(graded.files, files), mode), folder)
    if shared:
        for each in (folder.parent, folder, *filter(Path.is_dir, folder.rglob("*"))):
            with contextlib.suppress(PermissionError):
                each.chmod(0o2770 | each.stat().st_mode & 0o777)
