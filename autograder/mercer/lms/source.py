"""A download from an LMS, or a folder, as one delivery of files for each sender."""

import contextlib
import io
import os
import stat
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mercer.base.errors import MercerError
from mercer.gradebook.students import Person
from mercer.intake import limits
from mercer.intake.archives import ARCHIVE_ERRORS, Entry, is_litter, safe_path, zip_entries
from mercer.lms.people import Directory
from mercer.lms.systems import folders, origin_of
from mercer.lms.systems.interface import Lms

MAX_FILES = 200_000


@dataclass
class Delivery:
    sender: Person
    lms: Lms
    late: bool = False
    files: list[tuple[str, int, Entry]] = field(default_factory=list)  # the student's name for it, Canvas's file id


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


def _walk(folder: Path) -> Iterator[Entry]:
    for parent, inner, names in os.walk(folder):
        inner[:] = sorted(name for name in inner if not is_litter(name))
        for path in (Path(parent, name) for name in sorted(names) if not is_litter(name)):
            if stat.S_ISREG((status := path.lstat()).st_mode):
                yield Entry(safe_path(path.relative_to(folder).as_posix()), status.st_size, path.read_bytes)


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
    named = [(entry, origin_of(entry.path, titles)) for entry in entries]
    # Canvas's files lie side by side; a student's own run_1_2_a.csv only looks like one.
    for folder in {entry.path.rpartition("/")[0] for entry, found in named if found and found.sender.lms_id}:
        inside = [(e, found) for e, found in named if e.path.rpartition("/")[0] == folder]
        work = [found for entry, found in inside if entry.path.lower().endswith((".ipynb", ".zip"))] or [
            f for _, f in inside
        ]
        if sum(map(bool, work)) < len(work) / 2 or known.find(Person((folder.rpartition("/")[2],))):
            named = [(e, None if (e, found) in inside else found) for e, found in named]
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
        delivery = deliveries.setdefault((sender.ids, sender.lms_id, sender.participant), Delivery(sender, found.lms))
        if file_id >= max((each[1] for each in delivery.files), default=0):
            delivery.late = found.late
        delivery.files.append((name, file_id, entry))
    return list(deliveries.values()), loose
