"""Writing files so that a crash or a full disk leaves the old ones whole, and reading Mercer's own."""

import os
import shutil
import stat
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mercer.base.errors import MercerError
from mercer.base.results import VERSION, require_version
from mercer.base.text import decode


def read_toml(path: Path) -> dict[str, Any]:
    """Without its version, which is checked. A file that is not there is empty."""
    if not path.exists():
        return {}
    try:
        data = tomllib.loads(decode(path.read_bytes())[0])
    except ValueError as error:
        raise MercerError(f"{path} cannot be read: {error}") from error
    if "version" not in data:
        raise MercerError(f"{path} must start with `version = {VERSION}`.")
    require_version(data.pop("version"), str(path))
    return data


def write_atomic(path: Path, data: bytes, mode: int | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_bytes(data)
        return
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        if mode is not None:
            draft.touch(0o600)
        draft.write_bytes(data)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def may_be_folder(path: Path) -> bool:
    """False only where there is surely none: not for want of permission, nor for a link to a disk that is away."""
    try:
        return stat.S_ISDIR(path.stat().st_mode)
    except NotADirectoryError:
        return False
    except FileNotFoundError:
        return any(each.is_symlink() and not each.exists() for each in (path, path.parent))
    except OSError:
        return True


def write_files(folder: Path, files: Mapping[str, bytes], mode: int | None = None) -> None:
    """A name that ends in "/" is a folder. Files travel as bytes alone, so a program is known by how it starts."""
    for name, data in files.items():
        path = folder / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(data)
            if mode is not None or data.startswith((b"#!", b"\x7fELF")):
                path.chmod(0o755 if mode is None else mode)


def stage_folder(folder: Path, files: Mapping[str, bytes], mode: int | None = None) -> Path:
    """Write what will become `folder` beside it, under a hidden name that nbgrader passes over."""
    draft = folder.with_name(f".{folder.name}.new")
    remove_folder(draft)
    try:
        draft.mkdir(parents=True)
        write_files(draft, files, mode)
    except BaseException:
        remove_folder(draft)
        raise
    return draft


def swap_in(draft: Path, folder: Path) -> None:
    old = folder.with_name(f".{folder.name}.old")
    remove_folder(old)
    if folder.exists():
        folder.rename(old)
    draft.rename(folder)
    remove_folder(old)


def remove_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # Windows will not delete the read-only files that nbgrader leaves
        for path in folder.rglob("*"):
            path.chmod(stat.S_IRWXU)
        shutil.rmtree(folder)
