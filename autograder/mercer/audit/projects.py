"""The files of one audit: which of them are run, and which module each import means."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from mercer.audit import sources
from mercer_checks.checklist.events import Cell
from mercer_checks.checklist.static import Finder, Source

_TOP_MARKS = (".git", "pyproject.toml", "setup.py", "requirements.txt")
_HIGHEST = 4  # folders above a script in which its project may start
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t].*", re.MULTILINE)
_RUNS = re.compile(r"__name__\s*==\s*['\"]__main__|^[^\s#].*\.fit\(", re.MULTILINE)


class Project:
    """Each file is read and parsed once, however many others import it."""

    def __init__(self, given: Sequence[str]) -> None:
        self.cells: dict[str, Sequence[Cell]] = {}  # of each file that has been read
        self._names: dict[str, str] = {}  # how each file is written in a report, by its real path
        self.paths = list(dict.fromkeys(map(self._name, sources.find(given))))
        self._folders = {Path(os.path.abspath(path)) for path in given if os.path.isdir(path)}
        self._sources: dict[str, Source] = {}
        self._subfolders: dict[Path, list[Path]] = {}

    def read(self, path: str) -> Sequence[Cell]:
        if path not in self.cells:
            self.cells[path] = sources.read(path)
        return self.cells[path]

    def pretend(self, path: str, cells: Sequence[Cell]) -> None:
        """Take a file to hold these cells from now on."""
        self.cells[path] = cells
        self._sources.pop(path, None)

    def likely_modules(self) -> set[str]:
        """The scripts that others seem to import, and that do nothing when they are run themselves."""
        texts = {path: self._text(path) or "" for path in self.paths}
        named = {word for text in texts.values() for line in _IMPORT.findall(text) for word in re.findall(r"\w+", line)}
        named.add("__init__")
        scripts = (path for path in self.paths if path.endswith(".py") and Path(path).stem in named)
        return {path for path in scripts if not _RUNS.search(texts[path])}

    def finder(self, entry: str, loaded: set[str]) -> Finder:
        """Finds modules as they would be found if `entry` were run, and adds their files to `loaded`."""
        roots = list(dict.fromkeys(self._roots(entry)))

        def find(name: str, level: int, importer: str) -> Source | None:
            here = Path(os.path.abspath(importer or entry)).parent
            if level:
                folders = [here, *here.parents][level - 1 : level]
            elif name in sys.stdlib_module_names:
                return None
            else:  # a script in `src` that imports `src.data` is run from the folder above
                folders = [*roots, here, *(up.parent for up in (here, *here.parents[:_HIGHEST]) if up.name == name)]
            if (file := _module_in(folders, name)) is None:
                return None
            path = self._name(str(file) if os.path.isabs(entry) else os.path.relpath(file))
            if path not in self._sources:
                self._sources[path] = Source(path, self._text(path) if os.path.exists(path) else "")
            if path in self.cells:
                loaded.add(path)
            return self._sources[path]

        return find

    def _name(self, path: str) -> str:
        return self._names.setdefault(os.path.realpath(path), path)

    def _text(self, path: str) -> str | None:
        try:
            return "\n".join(source for _, source in self.read(path))
        except sources.Unreadable:
            return None

    def _roots(self, entry: str) -> Iterator[Path]:
        """The script's folder, and each above it up to the top of its project, with their `src` folders."""
        here = Path(os.path.abspath(entry)).parent
        above = [here, *here.parents[:_HIGHEST]]
        marked = [n for n, up in enumerate(above) if any(os.path.exists(up / mark) for mark in _TOP_MARKS)]
        asked = [n for n, up in enumerate(above) if up in self._folders or up == Path.cwd()]
        packages = next((n for n, up in enumerate(above) if not os.path.exists(up / "__init__.py")), 0)
        edits_path = "sys.path" in (self._text(entry) or "")
        inside = above[: 1 + max(*(marked or asked)[:1], packages, edits_path)]
        for folder in inside:
            yield from (folder, folder / "src")
        for folder in inside if edits_path else ():  # what it adds is most likely a folder nearby
            if folder not in self._subfolders:
                self._subfolders[folder] = [folder / name for name in sources.subfolders(folder)]
            yield from self._subfolders[folder]


def _module_in(folders: Sequence[Path], name: str) -> Path | None:
    """As in Python, a folder without `__init__.py` is a package only if nothing else has the name."""
    if not name:
        return next((folder / "__init__.py" for folder in folders), None)
    files = (file for folder in folders for file in (folder / name / "__init__.py", folder / f"{name}.py"))
    bare = (folder / name / "__init__.py" for folder in folders if os.path.isdir(folder / name))
    return next(filter(os.path.isfile, files), None) or next(bare, None)
