"""What a result depends on, as digests, so that only what has changed is graded again."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from mercer.base.installation import code_digest
from mercer.base.text import digest
from mercer.course.config import Course

# The parts of a configuration that shape a master, or say which files count.
_SECTIONS = ("ClearSolutions", "ClearHiddenTests", "ClearMarkScheme", "IncludeHeaderFooter", "LockCells")
_TOO_LARGE_TO_READ = 2**28


def of_work(course: Course, assignment: str, student: str) -> str:
    folder = course.folder("submitted", assignment, student)
    return _of_files(folder, course.files(folder))


def of_tests(course: Course, assignment: str) -> str:
    folder = course.folder("source", assignment)
    shared = [course.option("IncludeHeaderFooter", part, "") for part in ("header", "footer")]
    extras = (course.root / name for name in (*shared, "autotests.yml") if name)
    return digest(_of_files(folder, course.files(folder)), _of_files(course.root, extras))


def of_grader(course: Course) -> str:
    sections = (repr(sorted(course.config.get(name, {}).items())) for name in _SECTIONS)
    return digest(
        code_digest(), repr(course.settings), repr(course.option("Autograde", "exclude_overwriting", {})), *sections
    )


def _of_files(folder: Path, paths: Iterable[Path]) -> str:
    return digest(*(part for path in paths for part in (os.path.relpath(path, folder), _of_file(path))))


def _of_file(path: Path) -> str:
    try:
        if not path.is_file():  # reading a pipe would never end
            return "not a file"
        if (status := path.stat()).st_size > _TOO_LARGE_TO_READ:
            return f"{status.st_size} {status.st_mtime_ns}"
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        return str(error.errno)
