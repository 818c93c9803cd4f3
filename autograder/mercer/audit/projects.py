"""The files of one audit: which of them are run, and which file each import or path means."""

import functools
import json
import os
import re
import sys
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from mercer.audit import sources
from mercer.base.text import decode
from mercer_checks.checklist.events import Cell
from mercer_checks.checklist.paths import best_match
from mercer_checks.checklist.sklearn_facts import SAVING
from mercer_checks.checklist.static import Source

_TOP_MARKS = (".git", "pyproject.toml", "setup.py", "requirements.txt")
_HIGHEST = 4  # folders above a script in which its project may start
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t].*", re.MULTILINE)
_RUNS = re.compile(r"__name__\s*==\s*['\"]__main__|^[^\s#].*\.fit\(", re.MULTILINE)
_SAVES = re.compile(rf"\b({'|'.join(SAVING)})\(")
_SHAPES = re.compile(r"\.fit\w*\(|_split\(|resample\(|fillna\(|\.std\(")
_PREPARES = re.compile(r"prep|clean|process|feature|split|data", re.IGNORECASE)
_MADE = re.compile(r"train|test|val|process|clean|feature", re.IGNORECASE)
_SETS_UP = re.compile(r"""(?<![A-Za-z])(C|gamma|kernel|(?i:sv[mcr]))(_\w{1,30})?["']? ?[:=\]]""")
_INNER = re.compile(r"src|scripts?|notebooks?|models?|code|train(ing)?|experiments?|pipelines?|ml", re.IGNORECASE)
_SETTINGS = {"yaml": (".yaml", ".yml"), "json": (".json",), "toml": (".toml",)}
_MOST_FILES = 500  # of each kind, that are looked at beside those that are audited
_MOST_FOLDERS = 100
_MOST_WRITERS = 3
_MOST_USERS = 4
_LARGEST_SETTINGS = 100_000  # bytes


class Project:
    """Each file is read and parsed once, however many others import it."""

    def __init__(self, given: Sequence[str]) -> None:
        self.cells: dict[str, Sequence[Cell]] = {}  # of each file that has been read
        self._names: dict[str, str] = {}  # how each file is written in a report, by its real path
        self.paths = list(dict.fromkeys(map(self.name, sources.find(given))))
        self.folders = {Path(os.path.abspath(path)) for path in given if os.path.isdir(path)}
        self._sources: dict[str, Source] = {}
        self.subfolders = functools.cache(sources.subfolders)
        self.files_in = functools.cache(self._files_in)
        self.savers = functools.cache(self._savers)
        self.imported_names = functools.cache(self._imported_names)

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
        named = {"__init__"}.union(*map(self.imported_names, self.paths))
        scripts = (path for path in self.paths if path.endswith(".py") and Path(path).stem in named)
        return {path for path in scripts if not _RUNS.search(self.text(path))}

    def _imported_names(self, path: str) -> set[str]:
        lines = (line for line in _IMPORT.findall(self.text(path)) if "sklearn" not in line)
        return {word for line in lines for word in re.findall(r"\w+", line)}

    def name(self, path: str) -> str:
        return self._names.setdefault(os.path.realpath(path), path)

    def text(self, path: str) -> str:
        return "\n".join(code for _, code in self.source(path).cells)

    def source(self, path: str) -> Source:
        if path not in self._sources:
            try:
                self._sources[path] = Source(path, self.read(path) if os.path.exists(path) else [(0, "")])
            except sources.Unreadable:
                self._sources[path] = Source(path, ())
        return self._sources[path]

    def _files_in(self, top: str, suffixes: tuple[str, ...] = (".py", ".ipynb")) -> list[str]:
        folders = [Path(top)]
        for folder in islice(folders, _MOST_FOLDERS):  # it grows, so the nearest come first
            folders += [
                folder / name for name in self.subfolders(folder)[:_MOST_FOLDERS] if not (folder / name).is_symlink()
            ]
        found = (
            file
            for folder in folders[:_MOST_FOLDERS]
            for suffix in suffixes
            for file in sorted(folder.glob(f"*{suffix}"))
        )
        return [self.name(str(file)) for file in islice(found, _MOST_FILES) if os.path.isfile(file)]

    def _savers(self, top: str) -> dict[str, str]:
        """The text of each script that seems to shape data and save it."""
        texts = {path: self.text(path) for path in self.files_in(top)}
        return {path: text for path, text in texts.items() if _SAVES.search(text) and _SHAPES.search(text)}


@dataclass
class Surroundings:
    """The project as it would be found if `entry` were run."""

    project: Project
    entry: str
    modules: set[str] = field(default_factory=set)  # the files that were imported

    def module(self, name: str, level: int, importer: str) -> Source | None:
        here = Path(os.path.abspath(importer or self.entry)).parent
        if level:
            folders = [here, *here.parents][level - 1 : level]
        elif name in sys.stdlib_module_names:
            return None
        else:  # a script in `src` that imports `src.data` is run from the folder above
            folders = [*self._roots, here, *(up.parent for up in (here, *here.parents[:_HIGHEST]) if up.name == name)]
        if (file := _module_in(folders, name)) is None:
            return None
        source = self.project.source(self.project.name(self._written(file)))
        if source.file in self.project.cells:
            self.modules.add(source.file)
        return source

    def settings(self, name: str | None, language: str) -> object:
        files = self.project.files_in(self._top, _SETTINGS[language])
        if name is not None:
            return _parsed(best_match(name, files), language)
        # A path that is given on the command line: only one file can be meant, or only one is named for the SVM.
        found = {path: held for path in files if language != "json" and (held := _parsed(path, language))}
        named = [path for path in found if len(found) == 1 or re.search("(?i)sv[mcr]", Path(path).stem)]
        return found[named[0]] if len(named) == 1 else None

    def writers(self, name: str) -> Sequence[Source]:
        savers = {path: text for path, text in self.project.savers(self._top).items() if path != self.entry}
        naming = [path for path, text in savers.items() if os.path.basename(name) in text]
        # The name may come from a shared constant, or be put together for each part of the data.
        shared = os.path.basename(name) not in self.project.text(self.entry) or _MADE.search(name)
        others = [path for path in savers if shared and _PREPARES.search(Path(path).stem)]
        ordered = dict.fromkeys([*(path for path in others if path in naming), *naming, *others])
        return [self.project.source(path) for path in islice(ordered, _MOST_WRITERS)]

    def is_imported(self) -> bool:
        return any(self.importers(self.entry))

    def importers(self, module: str) -> Iterator[str]:
        """The project's files that seem to import a module. Tests and the faces of packages are no users of it."""
        others = (p for p in self.project.files_in(self._top) if not Path(p).name.startswith(("test_", "__init__")))
        return (path for path in others if path != module and Path(module).stem in self.project.imported_names(path))

    def users(self) -> list[str]:
        """The entry points that lead to this file: first those that are named for an SVM, then the nearest."""
        found = [self.entry]
        for module in islice(found, _MOST_USERS):  # it grows
            found += [path for path in self.importers(module) if path not in found]
        runs = (path for path in found[1:] if _RUNS.search(self.project.text(path)) or not any(self.importers(path)))
        return sorted(runs, key=lambda path: not re.search("(?i)sv[mcr]", Path(path).stem))[:_MOST_USERS]

    def _written(self, path: Path) -> str:
        return str(path) if os.path.isabs(self.entry) else os.path.relpath(path)

    @functools.cached_property
    def _top(self) -> str:
        """Where its settings and fellow scripts are looked for. A folder of several projects must not mix them."""
        above = self._above
        marked = (up for up in above if any(os.path.exists(up / mark) for mark in _TOP_MARKS))
        own = (up for up in above if not _INNER.fullmatch(up.name) and not os.path.exists(up / "__init__.py"))
        return self._written(next(marked, None) or next(own, above[0]))

    @functools.cached_property
    def _above(self) -> list[Path]:
        here = Path(os.path.abspath(self.entry)).parent
        return [here, *here.parents[:_HIGHEST]]

    @functools.cached_property
    def _roots(self) -> list[Path]:
        """The script's folder, and each above it up to the top of its project, with their `src` folders."""
        above, edits_path = self._above, "sys.path" in self.project.text(self.entry)
        marked = [n for n, up in enumerate(above) if any(os.path.exists(up / mark) for mark in _TOP_MARKS)]
        asked = [n for n, up in enumerate(above) if up in self.project.folders or up == Path.cwd()]
        packages = next((n for n, up in enumerate(above) if not os.path.exists(up / "__init__.py")), 0)
        inside = above[: 1 + max(*(marked or asked)[:1], packages, edits_path)]
        roots = [root for folder in inside for root in (folder, folder / "src")]
        # What it adds to the path is most likely a folder nearby.
        nearby = (root / name for root in roots if edits_path for name in self.project.subfolders(root))
        return list(dict.fromkeys([*roots, *nearby]))


def _parsed(path: str | None, language: str) -> object:
    """The settings in a file. One that says nothing of an SVM, or cannot be read, gives None."""
    if path is None:
        return None
    import yaml  # slow to import, and seldom needed

    try:
        text = decode(Path(path).read_bytes())[0] if os.path.getsize(path) < _LARGEST_SETTINGS else ""
        loads = yaml.safe_load if language == "yaml" else json.loads if language == "json" else tomllib.loads
        held = loads(text) if _SETS_UP.search(text) else None
    except (OSError, ValueError, RecursionError, yaml.YAMLError):
        return None
    return held if isinstance(held, dict) else None


def _module_in(folders: Sequence[Path], name: str) -> Path | None:
    """As in Python, a folder without `__init__.py` is a package only if nothing else has the name."""
    if not name:
        return next((folder / "__init__.py" for folder in folders), None)
    files = (file for folder in folders for file in (folder / name / "__init__.py", folder / f"{name}.py"))
    bare = (folder / name / "__init__.py" for folder in folders if os.path.isdir(folder / name))
    return next(filter(os.path.isfile, files), None) or next(bare, None)
