"""The files that a notebook finds in its scratch folder. A name that ends in "/" is an empty folder."""

import base64
import json
import zlib
from pathlib import PurePosixPath

from mercer.base.errors import NotGradable
from mercer.course.master import Assignment, Master, Notebook, grade_id_of
from mercer.grading.student_process import OutOfTime, StudentProcess
from mercer.intake import Submission
from mercer.process.interface import Files, Stopped
from mercer.process.workspace import is_unsafe


def starting_files(assignment: Assignment, submission: Submission) -> Files:
    """The student's files, under the assignment's own, except those that they were meant to edit."""
    return overlay(submission.files, judges_files(assignment))


def masters_work(assignment: Assignment, notebooks: dict[str, Notebook]) -> Submission:
    """The notebooks, as if handed in with the master's copy of each file that students edit."""
    return Submission(notebooks, {n: data for n, data in assignment.files.items() if n in assignment.editable}, ())


def judges_files(assignment: Assignment) -> Files:
    """None of the student's. A test that needs an editable file takes it from their process."""
    return {name: data for name, data in assignment.files.items() if name not in assignment.editable}


def notebook_files(assignment: Assignment, submission: Submission) -> Files:
    """The notebooks themselves, for `%run` and for tests that read them, with the tests as they were released."""
    return {f"{m.name}.ipynb": _as_released(m, submission.notebooks[m.name]) for m in assignment.masters}


def _as_released(master: Master, notebook: Notebook) -> bytes:
    given = {key: cell.released for key, cell in master.by_grade_id.items() if cell.role not in ("answer", "written")}
    cells = [cell | {"source": given.get(grade_id_of(cell) or "", cell["source"])} for cell in notebook["cells"]]
    return json.dumps(notebook | {"cells": cells}).encode()


def with_changes(files: Files, student: StudentProcess) -> Files:
    """The scratch folder as a notebook has left it, for the assignment's next one."""
    try:
        reply = student.request({"op": "files", "known": {name: zlib.crc32(data) for name, data in files.items()}})
        if reply.get("too_large"):
            raise NotGradable("A notebook wrote over 128 MB of files, too much to pass on to the next one.")
        texts = {name: text for name, text in reply["files"].items() if not is_unsafe(name)}
        changed = {name: base64.b64decode(text) for name, text in texts.items() if text is not None}
    except (Stopped, OutOfTime, KeyError, AttributeError, ValueError, TypeError):
        return files
    return overlay({name: data for name, data in files.items() if name not in texts}, changed)


def overlay(under: Files, over: Files) -> Files:
    """Both sets of files. `over` wins, also where one has a file and the other a folder."""
    folders = {str(parent) for name in over for parent in PurePosixPath(name + "_").parents}
    kept = (n for n in under if n not in folders and not any(str(p) in over for p in PurePosixPath(n + "_").parents))
    return {name: under[name] for name in kept} | dict(over)
