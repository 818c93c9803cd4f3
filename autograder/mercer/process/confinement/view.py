"""Which files confined code may read: the libraries, and nothing of a course."""

import glob
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from mercer.base.installation import DATA_FOLDER, PACKAGES, bundled_root

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu")
_ETC = (
    "alternatives", "fonts", "group", "ld.so.cache", "localtime", "matplotlibrc", "mime.types", "nsswitch.conf",
    "os-release", "passwd", "timezone",
)  # fmt: skip
DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


@dataclass(frozen=True)
class View:
    """A path is readable if the nearest listed path at or above it is."""

    rules: dict[Path, bool]  # real paths, parents first; each differs from the rule above it
    links: dict[Path, Path]  # other names of readable paths


def make_view(readable: Iterable[str], hidden: Iterable[str]) -> View:
    """The libraries less `hidden`, plus `readable`, which the instructor asked for and so wins a tie."""
    asked, libraries = [Path(p) for p in readable if os.path.exists(p)], list(_libraries())
    wanted = dict.fromkeys((path.resolve() for path in libraries), True)
    wanted |= dict.fromkeys((Path(p).resolve() for p in (*hidden, *_solutions()) if os.path.exists(p)), False)
    wanted |= dict.fromkeys((path.resolve() for path in asked), True)
    wanted.pop(Path("/"), None)
    rules: dict[Path, bool] = {}
    for path in sorted(wanted, key=lambda path: path.parts):
        if wanted[path] != next((rules[parent] for parent in path.parents if parent in rules), False):
            rules[path] = wanted[path]
    return View(rules, {path: path.resolve() for path in sorted(libraries + asked) if path != path.resolve()})


def whole_paths(view: View) -> Iterator[Path]:
    """Paths that are readable all the way down and together cover the view, for a layer that cannot deny."""
    hidden = [path for path, readable in view.rules.items() if not readable]
    above_hidden = {parent for path in hidden for parent in path.parents}

    def cover(path: Path) -> Iterator[Path]:
        if path not in above_hidden:
            yield path
        elif os.access(path, os.R_OK):
            for child in path.iterdir():
                if child not in view.rules and not child.is_symlink():
                    yield from cover(child)

    for path, readable in view.rules.items():
        if readable:
            yield from cover(path)


def _libraries() -> Iterator[Path]:
    prefixes = (sys.prefix, sys.base_prefix)
    inside = (f"{prefix}/{part}" for prefix in prefixes for part in ("bin", "lib", "lib64", "share", "pyvenv.cfg"))
    for path in (*_SYSTEM, *(f"/etc/{name}" for name in _ETC), *inside, *map(str, PACKAGES), *sys.path):
        if os.path.isabs(path) and os.path.exists(path):
            yield Path(path)


def _solutions() -> Iterator[str]:
    """The bundled course, also as any other Python on the machine has it, and where nbgrader keeps secrets."""
    if root := bundled_root():
        yield str(root)
    yield from (f"{path}/{DATA_FOLDER}" for path in sys.path)
    for prefix in {"/usr", "/usr/local", sys.prefix, sys.base_prefix}:
        yield from glob.glob(f"{glob.escape(prefix)}/lib*/python*/*-packages/{DATA_FOLDER}")
        yield from (f"{prefix}/{part}" for part in ("etc", "src", "share/nbgrader"))
