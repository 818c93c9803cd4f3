"""Reading archives and folders into memory, within limits. No name in them is ever used as a path unchecked."""

import bz2
import contextlib
import functools
import gzip
import io
import lzma
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

from mercer.base.errors import NotGradable
from mercer.intake import limits
from mercer.intake.decode import storable

ARCHIVE_ERRORS = (
    zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError, ValueError,
)  # fmt: skip
_LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".venv", ".virtual_documents", "__pycache__"}
_SUFFIX = re.compile(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz))$", re.IGNORECASE)


@dataclass
class Budget:
    """What one submission has used of its limits."""

    size: int = 0
    files: int = 0

    def spend(self, size: int) -> None:
        self.size, self.files = self.size + size, self.files + 1
        limits.require_size("The submission", self.size, limits.SUBMISSION_BYTES)
        limits.require_count("The submission", self.files, "files", limits.FILES)


@dataclass(frozen=True)
class Entry:
    """A file that is read only when it is wanted."""

    path: str
    size: int
    read: Callable[[], bytes]
    dated: datetime | None = None  # as a ZIP has it, by the clock of whoever made that


def zip_entries(archive: zipfile.ZipFile, prefix: str = "") -> Iterator[Entry]:
    """Its files under safe names, without links and litter."""
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & 0x800:  # many tools write UTF-8 names without the flag that says so
            with contextlib.suppress(UnicodeError):
                name = name.encode("cp437").decode()
        is_file = not name.endswith(("/", "\\")) and not stat.S_ISLNK(member.external_attr >> 16)
        if is_file and (path := safe_path(name)) and not is_litter(path):
            yield Entry(
                prefix + path, member.file_size, functools.partial(_read_member, archive, member), _date(member)
            )


def _date(member: zipfile.ZipInfo) -> datetime | None:
    try:
        return datetime(*member.date_time) if member.date_time[0] > 1980 else None  # the format's "no date"
    except ValueError:
        return None


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than the size that the member declares, which the caller has checked."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NotImplementedError("compression")  # zipfile unpacks the other kinds without a bound on memory
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def is_litter(path: str) -> bool:
    """Whether an operating system or a tool made this file, and not the student."""
    return any(part in _LITTER or part.startswith("._") for part in path.split("/"))


def safe_path(name: str) -> str:
    """A relative POSIX path that cannot leave its folder and that every file system can hold."""
    name = unicodedata.normalize("NFC", storable(name))
    parts = [re.sub(r'[\x00-\x1f\x7f-\x9f:*?"<>|]', "_", part) for part in re.split(r"[/\\]", name)]
    short = [part if len(part.encode()) <= 240 else f"{part[:35]}~{part[-20:]}" for part in parts]
    return "/".join([part for part in short if part.strip(". ")][-12:])


def is_archive(name: str, data: bytes) -> bool:
    return bool(_SUFFIX.search(name)) or (".ipynb" in name.lower() and data.startswith(b"PK\x03\x04"))


def unpack(name: str, data: bytes, budget: Budget, depth: int = 1) -> dict[str, bytes]:
    """The files in an archive, and in the archives in it. Links and devices are left out."""
    if depth > limits.ARCHIVE_DEPTH:
        raise NotGradable(f"{name} is nested in more than {limits.ARCHIVE_DEPTH} archives.")
    files: dict[str, bytes] = {}
    try:
        for path, content in _members(data, budget):
            while files.get(path, content) != content:  # two members of one name: neither may hide the other
                path = f"again/{path}"
            files[path] = content
    except ARCHIVE_ERRORS as error:
        raise NotGradable(f"The archive {name} cannot be opened: {cause_of(error)}.") from None
    for path in [path for path, content in files.items() if is_archive(path, content)]:
        inner = unpack(path, files[path], budget, depth + 1)
        if any(".ipynb" in each.lower() for each in inner):  # otherwise it is data that the notebook may open
            del files[path]
            files |= {f"{path}/{each}": content for each, content in inner.items()}
    return files


def cause_of(error: Exception) -> str:
    if isinstance(error, NotImplementedError):
        return "it is compressed in an unusual way, so zip it again"
    return "it needs a password" if "password" in str(error) else "it is corrupt, cut short or unreadable"


def _plain_tar(data: bytes) -> bytes:
    """Decompressed here, within the limit, since tarfile would read a header of any size."""
    for signature, opener in ((b"\x1f\x8b", gzip.open), (b"BZh", bz2.open), (b"\xfd7zXZ", lzma.open)):
        if data.startswith(signature):
            with opener(io.BytesIO(data), "rb") as stream:
                data = stream.read(limits.SUBMISSION_BYTES + 1)
            break
    limits.require_size("The unpacked archive", len(data), limits.SUBMISSION_BYTES)
    return data


def _members(data: bytes, budget: Budget) -> Iterator[tuple[str, bytes]]:
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in zip_entries(archive):
                budget.spend(member.size)
                yield member.path, member.read()
    else:
        with tarfile.open(fileobj=io.BytesIO(_plain_tar(data)), mode="r:") as tar:
            for entry in tar:
                budget.spend(entry.size)
                if entry.isreg() and (path := safe_path(entry.name)) and not is_litter(path):
                    yield path, stream.read() if (stream := tar.extractfile(entry)) else b""
