"""A wheel of the installed code, with no course in it.

Mercer is not on PyPI, where its name is somebody else's, so whatever needs it carries this. It is put together here
and not by a build tool, because an installation from a wheel has no source tree.
"""

import base64
import csv
import functools
import hashlib
import importlib.metadata
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import mercer
import mercer_checks
from mercer.course.master import digest
from mercer.package.archive import zipped

# Only a course's commands need these. On a hub, installing nbgrader could replace the hub's own JupyterLab.
_COURSE_ONLY = {
    "alembic", "filelock", "jinja2", "latex2mathml", "markupsafe", "mdit-py-plugins", "nbconvert", "nbgrader",
    "sqlalchemy",
}  # fmt: skip
COURSE_EXTRA = "course"
_NOT_CODE = (".pyc", ".ipynb", ".answers.toml")
_WHEEL = "Wheel-Version: 1.0\nGenerator: mercer\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


@dataclass(frozen=True)
class Wheel:
    name: str
    data: bytes


def build_wheel() -> Wheel:
    """Its version names the code, so pip replaces an earlier one that differs."""
    installed, files = importlib.metadata.distribution("mercer"), _code()
    version = f"{mercer.__version__}+{_digest(files)}"
    texts = {
        "METADATA": "".join(f"{key}: {value}\n" for key, value in _metadata(installed, version)),
        "WHEEL": _WHEEL,
        "entry_points.txt": installed.read_text("entry_points.txt"),
        "licenses/LICENSE": installed.read_text("licenses/LICENSE"),
    }
    info = f"mercer-{version}.dist-info"
    files |= {f"{info}/{name}": text.encode() for name, text in texts.items() if text}
    files[f"{info}/RECORD"] = _record(files, f"{info}/RECORD")
    return Wheel(f"mercer-{version}-py3-none-any.whl", zipped(files))


@functools.cache
def code_digest() -> str:
    return _digest(_code())


def pins() -> list[str]:
    """The versions of Mercer's dependencies that are installed here, as lines of a constraints file."""
    names = (_name(line) for line in importlib.metadata.requires("mercer") or () if "extra ==" not in line)
    return [pin for name in names if (pin := pinned(name))]


def pinned(name: str) -> str | None:
    try:
        return f"{name}=={importlib.metadata.version(name).partition('+')[0]}"
    except importlib.metadata.PackageNotFoundError:
        return None


def _code() -> dict[str, bytes]:
    files = {}
    for folder in (Path(str(package.__file__)).parent for package in (mercer, mercer_checks)):
        for path in folder.rglob("*"):
            name = path.relative_to(folder.parent).as_posix()
            if path.is_file() and not name.endswith(_NOT_CODE) and not re.search(r"/(\.|__pycache__/)", name):
                files[name] = path.read_bytes()
    return dict(sorted(files.items()))


def _digest(files: dict[str, bytes]) -> str:
    """The same for a checkout with Windows line ends. A letter first, or a version would lose its leading zeros."""
    return "c" + digest(*(part for name, data in files.items() for part in (name, data.replace(b"\r\n", b"\n"))))[:11]


def _metadata(installed: importlib.metadata.Distribution, version: str) -> Iterator[tuple[str, str]]:
    yield from {"Metadata-Version": "2.4", "Name": "mercer", "Version": version}.items()
    for key in ("Summary", "License-Expression", "License-File", "Requires-Python"):
        yield from ((key, value) for value in installed.metadata.get_all(key, ()))
    for extra in sorted({*installed.metadata.get_all("Provides-Extra", ()), COURSE_EXTRA} - {"dev"}):
        yield "Provides-Extra", extra
    for line in installed.requires or ():
        if _name(line) in _COURSE_ONLY and ";" not in line:
            yield "Requires-Dist", f"{line}; extra == '{COURSE_EXTRA}'"
        elif not re.search(r"extra == .dev.", line):
            yield "Requires-Dist", line


def _name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement, maxsplit=1)[0].lower().replace("_", "-")


def _record(files: dict[str, bytes], own_name: str) -> bytes:
    rows = csv.writer(text := io.StringIO(), lineterminator="\n")
    for name, data in files.items():
        hashed = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={hashed}", len(data)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()
