"""Finding notebooks and scripts, and reading their code."""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mercer.base.errors import NotGradable
from mercer.base.text import decode
from mercer_checks.cell_source import lines_of
from mercer_checks.checklist.events import Cell

_SUFFIXES = (".py", ".ipynb")
_NOT_OURS = {"__pycache__", "node_modules", "site-packages", "__MACOSX"}
_LARGEST = 500 * 2**20


class Unreadable(Exception):
    """A file cannot be audited. The message says why."""


class OtherLanguage(Unreadable):
    """A notebook is sound, but not in Python."""


def find(paths: Sequence[str]) -> Iterator[str]:
    """Each path as it was given; for a folder, the scripts and notebooks in it, or itself if it has none."""
    for path in dict.fromkeys(paths):
        yield from (os.path.isdir(path) and list(_inside(path))) or [path]


def _inside(folder: str) -> Iterator[str]:
    closed: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=closed.append):
        folders[:] = sorted(name for name in folders if not _is_skipped(Path(parent, name)))
        names = sorted(name for name in files if name.lower().endswith(_SUFFIXES) and not name.startswith("."))
        yield from (os.path.join(parent, name) for name in names)
    yield from (error.filename for error in closed)


def subfolders(folder: Path) -> list[str]:
    return sorted(name for name in next(os.walk(folder), ("", [], []))[1] if not _is_skipped(folder / name))


def _is_skipped(folder: Path) -> bool:
    return folder.name.startswith(".") or folder.name in _NOT_OURS or os.path.exists(folder / "pyvenv.cfg")


def read(path: str) -> list[Cell]:
    """A notebook's code cells, or a script as cell 0."""
    file = Path(path)
    try:
        if file.is_dir():
            os.listdir(file)  # if it is closed to us, that is the cause to report
            raise Unreadable("This folder holds no .py or .ipynb file.")
        if file.stat().st_size > _LARGEST:
            raise Unreadable(f"It is larger than {_LARGEST // 2**20} MB.")
        data = file.read_bytes()
    except OSError as error:
        raise Unreadable(f"It cannot be opened: {error.strerror}.") from None
    looks_like_notebook = data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and b'"cell_type"' in data
    if file.suffix.lower() == ".ipynb" or looks_like_notebook:
        return _notebook(data, file.name)
    return [(0, _script(data))]


def _notebook(data: bytes, name: str) -> list[Cell]:
    try:
        return _code_cells(json.loads(data))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        # Intake mends old and damaged notebooks, or names the damage, but takes a fifth of an audit's time to import.
        from mercer.intake import read_notebook

    try:
        return _code_cells(read_notebook(data, name)[0])
    except NotGradable as error:
        raise Unreadable(str(error)) from None


def _code_cells(notebook: dict[str, Any]) -> list[Cell]:
    named = [notebook["metadata"].get(key) for key in ("kernelspec", "language_info")]
    names = (each.get(key) for each, key in zip(named, ("language", "name"), strict=True) if isinstance(each, dict))
    language = str(next(filter(None, names), "python"))
    if "python" not in language.lower():
        raise OtherLanguage(f"It is a notebook in {language[:30]}, not Python, and is passed over.")
    cells = []
    for number, cell in enumerate(notebook["cells"][:], 1):
        lines = [cell["source"]] if isinstance(cell["source"], str) else cell["source"]
        if cell["cell_type"] not in ("code", "markdown", "raw") or any(s.splitlines() == [s] for s in lines[:-1]):
            raise ValueError("not as Jupyter writes it")
        cells += [(number, "".join(lines))] if cell["cell_type"] == "code" else []
    return cells


def _script(data: bytes) -> str:
    with contextlib.suppress(ValueError):
        text = decode(data)[0].rstrip("\0\x1a")
        if b"\0" not in data or not re.search("[\0-\x08]", text):  # UTF-16 has null bytes, but no such characters
            return "\n".join(lines_of(text))
    raise Unreadable("It is a binary file, not Python source.")
