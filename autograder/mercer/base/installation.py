"""Mercer as it is installed: its code, and the course that comes with it."""

import functools
import re
from pathlib import Path

import mercer
import mercer_checks
from mercer.base.text import digest

DATA_FOLDER = "mercer_course"
PACKAGES = tuple(Path(str(package.__file__)).parent for package in (mercer, mercer_checks))
_NOT_CODE = (".pyc", ".ipynb", ".answers.toml")


def bundled_root() -> Path | None:
    """A checkout's own course, or the wheel's. None in a student's installation, which has the code alone."""
    source_root = PACKAGES[0].resolve().parent
    places = [source_root / DATA_FOLDER, *([source_root.parent] if source_root.name == "autograder" else [])]
    return next((place for place in places if (place / "solutions").is_dir()), None)


def code_files() -> dict[str, bytes]:
    files = {}
    for folder in PACKAGES:
        for path in folder.rglob("*"):
            name = path.relative_to(folder.parent).as_posix()
            if path.is_file() and not name.endswith(_NOT_CODE) and not re.search(r"/(\.|__pycache__/)", name):
                files[name] = path.read_bytes()
    return dict(sorted(files.items()))


@functools.cache
def code_digest() -> str:
    """The same for a checkout with Windows line ends. A letter first, or a version would lose its leading zeros."""
    parts = (part for name, data in code_files().items() for part in (name, data.replace(b"\r\n", b"\n")))
    return "c" + digest(*parts)[:11]
