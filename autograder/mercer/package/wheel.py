"""A wheel of the installed code, with no course in it.

Mercer is not on PyPI, where its name is somebody else's, so whatever needs it carries this. It is put together here
and not by a build tool, because an installation from a wheel has no source tree.
"""

import base64
import csv
import hashlib
import importlib.metadata
import io
from collections.abc import Iterator
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

import mercer
from mercer.base.installation import code_digest, code_files
from mercer.package.archive import zipped

# Only a course's commands, and `audit --fix`, need these. On a hub, nbgrader could replace the hub's own JupyterLab.
_COURSE_ONLY = {
    "alembic", "filelock", "jinja2", "latex2mathml", "libcst", "markupsafe", "mdit-py-plugins", "nbconvert",
    "nbgrader", "sqlalchemy",
}  # fmt: skip
COURSE_EXTRA = "course"
_WHEEL = "Wheel-Version: 1.0\nGenerator: mercer\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


@dataclass(frozen=True)
class Wheel:
    name: str
    data: bytes


def build_wheel() -> Wheel:
    """Its version names the code, so pip replaces an earlier one that differs."""
    installed, files = importlib.metadata.distribution("mercer"), code_files()
    version = f"{mercer.__version__}+{code_digest()}"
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


def pins() -> list[str]:
    """The versions of Mercer's dependencies that are installed here, as lines of a constraints file."""
    return [pin for each in _requirements() if not _is_only_for(each, "dev", "cluster") and (pin := pinned(each.name))]


def pinned(name: str) -> str | None:
    try:
        return f"{name}=={Version(importlib.metadata.version(name)).public}"
    except importlib.metadata.PackageNotFoundError:
        return None


def _metadata(installed: importlib.metadata.Distribution, version: str) -> Iterator[tuple[str, str]]:
    yield from {"Metadata-Version": "2.4", "Name": "mercer", "Version": version}.items()
    for key in ("Summary", "License-Expression", "License-File", "Requires-Python"):
        yield from ((key, value) for value in installed.metadata.get_all(key, ()))
    for extra in sorted({*installed.metadata.get_all("Provides-Extra", ()), COURSE_EXTRA} - {"dev"}):
        yield "Provides-Extra", extra
    for each in _requirements():
        if canonicalize_name(each.name) in _COURSE_ONLY and not each.marker:
            yield "Requires-Dist", f"{each}; extra == '{COURSE_EXTRA}'"
        elif not _is_only_for(each, "dev"):
            yield "Requires-Dist", str(each)


def _requirements() -> list[Requirement]:
    return [Requirement(line) for line in importlib.metadata.requires("mercer") or ()]


def _is_only_for(requirement: Requirement, *extras: str) -> bool:
    marker = requirement.marker
    return bool(marker and not marker.evaluate() and any(marker.evaluate({"extra": extra}) for extra in extras))


def _record(files: dict[str, bytes], own_name: str) -> bytes:
    rows = csv.writer(text := io.StringIO(), lineterminator="\n")
    for name, data in files.items():
        hashed = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={hashed}", len(data)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()
