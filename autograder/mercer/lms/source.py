"""A download from an LMS, or a folder, as one delivery of files for each sender."""

import contextlib
import io
import stat
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from mercer.base.errors import MercerError
from mercer.gradebook.students import Person
from mercer.intake import limits
from mercer.intake.archives import ARCHIVE_ERRORS, Entry, is_litter, safe_path, zip_entries
from mercer.lms.people import Directory
from mercer.lms.systems import folders, origin_of
from mercer.lms.systems.interface import Lms, Origin

MAX_FILES = 200_000


@dataclass
class Delivery:
    sender: Person
    lms: Lms
    late: bool | None = None
    files: list[tuple[str, int, Entry]] = field(default_factory=list)  # the student's name for it, its id in the LMS

    @property
    def file_id(self) -> int:
        return max(file_id for _, file_id, _ in self.files)

    @property
    def dated(self) -> datetime | None:
        return max((entry.dated for _, _, entry in self.files if entry.dated), default=None)


@contextlib.contextmanager
def open_source(source: Path) -> Iterator[list[Entry]]:
    """The files of a ZIP or a folder. Each is read only when it is wanted."""
    with contextlib.ExitStack() as stack:
        if source.is_dir():
            entries = list(_walk(source))
        elif not source.exists():
            raise MercerError(f"There is no file or folder {source}.")
        else:
            try:
                entries = list(zip_entries(stack.enter_context(zipfile.ZipFile(source))))
            except ARCHIVE_ERRORS:
                raise MercerError(f"{source} is neither a folder nor a whole ZIP file. Download it again.") from None
        if len(entries) > MAX_FILES:
            raise MercerError(f"{source} holds more than the limit of {MAX_FILES:,} files.")
        yield _with_inner_downloads(entries)


def _walk(folder: Path, prefix: str = "") -> Iterator[Entry]:
    for path in sorted(path for path in folder.iterdir() if not is_litter(path.name)):
        try:
            status = path.lstat()
            if stat.S_ISDIR(status.st_mode):
                yield from _walk(path, f"{prefix}{path.name}/")
            elif stat.S_ISREG(status.st_mode):
                yield Entry(safe_path(prefix + path.name), status.st_size, path.read_bytes)
        except OSError:  # as a file that cannot be read either, so that its student is not taken to be missing
            yield Entry(safe_path(f"{prefix}{path.name}/(its files)"), 0, path.read_bytes)


def _with_inner_downloads(entries: list[Entry]) -> list[Entry]:
    """An LMS's ZIP may itself have been zipped, or put in a folder with later ones."""
    found, room = [], 4 * limits.SUBMISSION_BYTES
    for entry in entries:
        inner = []
        if entry.path.lower().endswith(".zip") and entry.size <= room and not origin_of(entry.path):
            with contextlib.suppress(*ARCHIVE_ERRORS):
                inner = list(zip_entries(zipfile.ZipFile(io.BytesIO(entry.read())), f"{entry.path}/"))
        is_download = sum(bool(origin_of(each.path)) for each in inner) > len(inner) / 2
        found += inner if is_download else [entry]
        room -= entry.size * is_download
    return found


def sort_out(entries: list[Entry], known: Directory, titles: Collection[str]) -> tuple[list[Delivery], list[Entry]]:
    """Deliveries, and the files that name no sender. `titles` are the assignment's name and its notebooks'."""
    named = [(entry, origin_of(entry.path, titles, known)) for entry in entries]
    by_folder = defaultdict(list)
    for entry, found in named:
        by_folder[entry.path.rpartition("/")[0]].append((entry, found))
    own_folders = {folder for folder, inside in by_folder.items() if _is_a_students(folder, inside, known)}
    named = [(entry, None if entry.path.rpartition("/")[0] in own_folders else found) for entry, found in named]
    is_lms = any(found and ".ipynb" in found.name.lower() for _, found in named) or (
        sum(bool(found) for _, found in named) > len(named) / 2
    )
    deliveries: dict[object, Delivery] = {}
    loose = []
    if not is_lms:
        named = list(zip(entries, folders.origins([entry.path for entry in entries], known, titles), strict=True))
    for entry, found in named:
        if found is None or not (name := safe_path(found.name)):
            loose.append(entry)
            continue
        sender, file_id = found.sender, found.file_id
        key = sender.lms_id or sender  # a group of Moodle's may have a student's number
        delivery = deliveries.setdefault(key, Delivery(sender, found.lms))
        if not (file_id and delivery.files) or file_id >= delivery.file_id:
            delivery.late = found.late
        delivery.files.append((name, file_id, entry))
    return list(deliveries.values()), loose


def _is_a_students(folder: str, inside: list[tuple[Entry, Origin | None]], known: Directory) -> bool:
    """Canvas's files lie side by side; a student's own run_1_2_a.csv only looks like one."""
    if not any(found and found.sender.lms_id for _, found in inside):
        return False
    work = [found for entry, found in inside if entry.path.lower().endswith((".ipynb", ".zip"))]
    work = work or [found for _, found in inside]
    return sum(map(bool, work)) < len(work) / 2 or bool(known.find(Person((folder.rpartition("/")[2],))))
