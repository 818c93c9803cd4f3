"""Putting one delivery in submitted/, whole or not at all, and losing nothing that was there."""

import itertools
import posixpath
import re
import shutil
import tempfile
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Literal

from mercer.base.errors import MercerError, NotGradable
from mercer.base.files import write_atomic
from mercer.base.text import digest
from mercer.intake import limits
from mercer.intake.archives import ARCHIVE_ERRORS, Budget, cause_of
from mercer.intake.folder import is_notebook, open_archives
from mercer.intake.receipt import BOOKKEEPING, RECEIPT, TIMESTAMP, Receipt, read_receipt, timestamp_if_readable
from mercer.lms.source import Delivery

Outcome = Literal["new", "replaced", "unchanged", "older"]
FREE_BYTES = 200 * limits.MB  # left on the disk, whatever is collected
_COPY_NUMBER = re.compile(r"-(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{1,2})(?=\.\w+$)")


def contents(
    delivery: Delivery, masters: Collection[str], given: Collection[str]
) -> tuple[dict[str, bytes], list[str]]:
    """A delivery's files under the names that grading expects, and the earlier uploads that were passed over."""
    budget = Budget()
    for _, _, entry in delivery.files:
        budget.spend(entry.size)
    files: dict[str, bytes] = {}
    origins: dict[str, str] = {}
    passed_over = []
    for name, file_id, entry in sorted(delivery.files, key=lambda each: each[1]):
        try:
            data = entry.read()
        except ARCHIVE_ERRORS as error:
            raise NotGradable(f"{entry.path} cannot be read: {cause_of(error)}.") from None
        if file_id:
            name = _without_copy_number(name, masters, given)
            passed_over += [origins[name]] if files.get(name, data) != data else []
        while not file_id and files.get(name, data) != data:
            name = f"again/{name}"
        files[name], origins[name] = data, entry.path
    if not delivery.lms.free_form:  # a student must not be able to set the time of their own submission
        files = {name: data for name, data in files.items() if name.casefold() not in BOOKKEEPING}
    kept = {name: files.pop(name) for name in BOOKKEEPING if name in files}
    open_archives(files, given, budget)  # one that cannot be opened stays as it is, and grading says why
    files = _tidied(files, masters)
    return {n: data for n, data in files.items() if n.split("/")[0].casefold() not in BOOKKEEPING} | kept, passed_over


def _without_copy_number(name: str, masters: Collection[str], given: Collection[str]) -> str:
    """Canvas calls a second upload of hw.ipynb hw-1.ipynb, and a ninth hw-<uuid>.ipynb."""
    plain = _COPY_NUMBER.sub("", name)
    if name in masters or name in given:
        return name
    is_uuid = len(name) - len(plain) > 3  # which no student would choose, unlike part-2.csv
    sole = len(masters) == 1 and plain.endswith((".ipynb", ".zip"))
    return plain if plain in masters or plain in given or plain.endswith(".py") or sole or is_uuid else name


def _tidied(files: dict[str, bytes], masters: Collection[str]) -> dict[str, bytes]:
    """Without the folders around the notebooks, and a sole notebook under its master's name, as nbgrader needs."""
    notebooks = [name for name, data in files.items() if is_notebook(name, data) and ".ipynb_checkpoints" not in name]
    home = posixpath.commonpath([posixpath.dirname(name) for name in notebooks]) if notebooks else ""
    names = {name: name.removeprefix(f"{home}/") for name in files}
    if len(notebooks) == len(masters) == 1:
        names[notebooks[0]] = next(iter(masters))
    return {names[name]: data for name, data in files.items()} if len(set(names.values())) == len(files) else files


def digest_of(files: dict[str, bytes]) -> str:
    return digest(*sorted(files), *(files[name] for name in sorted(files)))


def was_superseded(superseded: Path, receipt: Receipt) -> bool:
    """Whether these very files were collected once, and replaced since."""
    return any(read_receipt(folder).digest == receipt.digest for folder in superseded.glob("*"))


def store(folder: Path, superseded: Path, files: dict[str, bytes], receipt: Receipt, time: datetime | None) -> Outcome:
    """Write a student's folder. What it held before moves to a numbered folder in `superseded`."""
    notes = {RECEIPT: receipt.dumped()}
    if time:
        notes[TIMESTAMP] = f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode()
    if read_receipt(folder).digest == receipt.digest:
        write_atomic(folder / RECEIPT, notes[RECEIPT])
        if time and time != timestamp_if_readable(folder):
            write_atomic(folder / TIMESTAMP, notes[TIMESTAMP])
        elif not time and timestamp_if_readable(folder):
            (folder / TIMESTAMP).unlink()
        return "unchanged"
    superseded.mkdir(parents=True, exist_ok=True)
    needed = sum(len(data) + 4096 for data in files.values())
    if shutil.disk_usage(superseded).free < needed + FREE_BYTES:
        raise MercerError(
            f"The disk is nearly full, so collecting stopped before {folder}. Make room and run it again."
        )
    existed = folder.exists()
    with tempfile.TemporaryDirectory(dir=superseded, prefix=".incoming-") as scratch:
        staged = Path(scratch, "files")
        for name, data in (files | notes).items():
            try:
                (staged / name).parent.mkdir(parents=True, exist_ok=True)
                with (staged / name).open("xb") as stream:
                    stream.write(data)
            except (FileExistsError, NotADirectoryError, IsADirectoryError):
                raise NotGradable(f"Two of the files would both be called {name}.") from None
        folder.parent.mkdir(parents=True, exist_ok=True)
        if existed:
            shutil.move(folder, next(path for n in itertools.count(1) if not (path := superseded / str(n)).exists()))
        shutil.move(staged, folder)
    return "replaced" if existed else "new"
