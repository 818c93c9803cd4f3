"""A download from an LMS, or a folder, as one delivery of files for each sender."""

import contextlib
import io
import os
import re
import stat
import zipfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from mercer.errors import MercerError
from mercer.intake import limits
from mercer.intake.archives import ARCHIVE_ERRORS, is_file, is_litter, member_name, read_member, safe_path
from mercer.lms.people import Directory, Person

MAX_FILES = 200_000
_CANVAS = re.compile(r"(?P<name>\D*?|[^_]*)_?(?:(?P<late>LATE|late)_)?(?<![^_])(?P<user>\d+)_"
                     r"(?:(?P<file>\d+)_(?P<rest>.+)|(?P<page>(?:text|link)\.html))")  # fmt: skip
_MOODLE = re.compile(r"(?P<name>.*?)_(?P<participant>\d+)_assignsubmission_(?:file|onlinetext|[a-z]+)_?(?P<rest>.*)")


@dataclass(frozen=True)
class Entry:
    path: str  # in the source
    size: int
    read: Callable[[], bytes]


@dataclass
class Delivery:
    sender: Person
    from_lms: bool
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
                entries = _members(stack.enter_context(zipfile.ZipFile(source)), "")
            except ARCHIVE_ERRORS:
                raise MercerError(f"{source} is neither a folder nor a whole ZIP file. Download it again.") from None
        if len(entries) > MAX_FILES:
            raise MercerError(f"{source} holds more than the limit of {MAX_FILES:,} files.")
        yield _with_inner_downloads(entries)


def _walk(folder: Path) -> Iterator[Entry]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_litter(name))
        for path in (Path(parent, name) for name in sorted(names) if not is_litter(name)):
            if stat.S_ISREG((status := path.lstat()).st_mode):
                yield Entry(safe_path(path.relative_to(folder).as_posix()), status.st_size, path.read_bytes)


def _members(archive: zipfile.ZipFile, prefix: str) -> list[Entry]:
    named = [(member_name(member), member) for member in archive.infolist() if is_file(member)]
    return [
        Entry(prefix + n, m.file_size, partial(read_member, archive, m)) for n, m in named if n and not is_litter(n)
    ]


def _with_inner_downloads(entries: list[Entry]) -> list[Entry]:
    """An LMS's ZIP may itself have been zipped, or put in a folder with later ones."""
    found, room = [], 4 * limits.SUBMISSION_BYTES
    for entry in entries:
        inner = []
        if entry.path.lower().endswith(".zip") and entry.size <= room and not from_lms(entry.path):
            with contextlib.suppress(*ARCHIVE_ERRORS):
                inner = _members(zipfile.ZipFile(io.BytesIO(entry.read())), f"{entry.path}/")
        is_download = sum(bool(from_lms(each.path)) for each in inner) > len(inner) / 2
        found += inner if is_download else [entry]
        room -= entry.size * is_download
    return found


def from_lms(path: str, titles: Collection[str] = ()) -> tuple[Person, str, int, bool] | None:
    """The sender, the file's own name, its id and the late flag, if an LMS named this file."""
    parts = path.split("/")
    for depth, part in enumerate(parts):
        if match := _MOODLE.fullmatch(part):
            name = "/".join(filter(None, (match["rest"], *parts[depth + 1 :])))
            return Person(last_name=match["name"].replace("_", " "), participant=match["participant"]), name, 0, False
    if match := _CANVAS.fullmatch(parts[-1]):
        if any(f"{match['file']}_{match['rest']}".startswith(f"{title}.") for title in titles):
            return None  # as in 1234_02_psd.ipynb, where 02 is no file id
        sender = Person(last_name=match["name"], lms_id=match["user"])
        return sender, match["rest"] or match["page"], int(match["file"] or 0), bool(match["late"])
    return None


def sort_out(entries: list[Entry], known: Directory, titles: Collection[str]) -> tuple[list[Delivery], list[Entry]]:
    """Deliveries, and the files that name no sender. `titles` are the assignment's name and its notebooks'."""
    named = [(entry, from_lms(entry.path, titles)) for entry in entries]
    # Canvas's files lie side by side; a student's own run_1_2_a.csv only looks like one.
    folders = {entry.path.rpartition("/")[0] for entry, found in named if found and found[0].lms_id}
    for folder in folders:
        inside = [(e, found) for e, found in named if e.path.rpartition("/")[0] == folder]
        work = [found for entry, found in inside if entry.path.lower().endswith((".ipynb", ".zip"))] or [
            f for _, f in inside
        ]
        if sum(map(bool, work)) < len(work) / 2 or known.find(Person((folder.rpartition("/")[2],))):
            named = [(e, None if (e, found) in inside else found) for e, found in named]
    is_lms = any(found and ".ipynb" in found[1].lower() for _, found in named) or (
        sum(bool(found) for _, found in named) > len(named) / 2
    )
    deliveries: dict[object, Delivery] = {}
    loose = []
    depth = 0 if is_lms else _wrapping(entries, known, titles)
    for entry, found in named:
        found = found if is_lms else _from_folder(entry.path.split("/")[depth:], known, titles)
        if found is None or not (name := safe_path(found[1])):
            loose.append(entry)
            continue
        sender, _, file_id, late = found
        delivery = deliveries.setdefault((sender.ids, sender.lms_id, sender.participant), Delivery(sender, is_lms))
        if file_id >= max((each[1] for each in delivery.files), default=0):
            delivery.late = late
        delivery.files.append((name, file_id, entry))
    return list(deliveries.values()), loose


def _wrapping(entries: list[Entry], known: Directory, titles: Collection[str]) -> int:
    """How many folders lie around the students' own."""
    paths = [entry.path.split("/") for entry in entries]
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


def _from_folder(parts: list[str], known: Directory, titles: Collection[str]) -> tuple[Person, str, int, bool] | None:
    if len(parts) > 1:
        inner = parts[2:] if len(parts) > 2 and parts[1] in titles else parts[1:]
        return _sender(parts[0]), "/".join(inner), 0, False
    stem = re.sub(r"(?i)\.(ipynb|zip|tar|tgz)\b.*", "", parts[0])
    if stem == parts[0]:
        return None
    if not known.find(_sender(stem)):
        for title in sorted(titles, key=len, reverse=True):
            stem = re.sub(rf"(?i)(^|[\s_.-]+){re.escape(title)}([\s_.-]+|$)", " ", stem)
        stem = re.sub(r"\s*\(\d+\)$", "", stem.strip())
    return (_sender(stem), parts[0], 0, False) if stem else None
