"""What a result depends on, as digests, so that only what has changed is graded again."""

import contextlib
import hashlib
import os
import site
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from mercer.base.installation import code_digest
from mercer.base.settings import Settings
from mercer.base.text import digest
from mercer.course.config import CONFIG_FILE, Course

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
    editable = repr(course.option("Autograde", "exclude_overwriting", {}))
    return digest(code_digest(), repr(course.settings), editable, *sections, *_of_machine(course.settings))


def _of_machine(settings: Settings) -> Iterator[str]:
    """What student code can use: Python, the installed packages, and what the settings lend it."""
    yield sys.version
    # A package's version is in the name of its folder. Loose modules, as on PYTHONPATH, have none.
    for folder in filter(os.path.isdir, [*site.getsitepackages(), site.getusersitepackages()]):
        yield from sorted(set(os.listdir(folder)) - {"__pycache__"})
    for root in (*filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)), *settings.readable):
        yield from _stamps(Path(root))
    yield from (repr(os.environ.get(name)) for name in settings.environment)


def _stamps(root: Path) -> Iterator[str]:
    """Sizes and times stand for the content, since a data set that is lent may be vast."""
    with contextlib.suppress(OSError):
        if root.is_file():
            yield f"{root.name} {(status := root.stat()).st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        elif not (root / CONFIG_FILE).exists():  # a course's own folder changes with each run
            for path in sorted(root.iterdir()):
                is_passed_over = path.is_dir() and (path.is_symlink() or path.name.startswith((".", "__pycache__")))
                yield from () if is_passed_over else _stamps(path)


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
