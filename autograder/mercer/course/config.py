"""Where a course keeps its things, read from nbgrader_config.py without importing nbgrader (which takes seconds)."""

import contextlib
import difflib
import fnmatch
import itertools
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

from jupyter_core.paths import jupyter_config_path
from traitlets.config import Config
from traitlets.config.loader import LazyConfigValue, PyFileConfigLoader

from mercer.base.errors import MercerError
from mercer.base.files import may_be_folder
from mercer.base.settings import Settings, read_settings
from mercer.course.policy import POLICY_NAMES, Policy, read_policy

CONFIG_FILE = "nbgrader_config.py"
Step = Literal["source", "release", "submitted", "autograded", "feedback"]
_STRUCTURE = os.path.join("{nbgrader_step}", "{student_id}", "{assignment_id}")
_IGNORE = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]
_NO_LIMIT = 24 * 3600
# The options by which a course may choose markers of its own. The spelling of "delimeter" is nbgrader's.
_MARKERS = {
    "SOLUTION": ("ClearSolutions", "solution_delimeter"),
    "HIDDEN TESTS": ("ClearHiddenTests", "test_delimeter"),
    "MARK SCHEME": ("ClearMarkScheme", "mark_scheme_delimeter"),
}


@dataclass(frozen=True)
class Course:
    root: Path
    config: Config
    settings: Settings
    policy: Policy = field(default_factory=Policy)

    def option(self, section: str, name: str, default: Any) -> Any:
        """The value of `c.<section>.<name>`, with nbgrader's default given by the caller."""
        return _option(self.config, section, name, default)

    @property
    def db_url(self) -> str:
        url: str = self.option("CourseDirectory", "db_url", "") or "sqlite:///gradebook.db"
        if url.startswith("sqlite:///"):
            return f"sqlite:///{self.root / url.removeprefix('sqlite:///')}"
        return url

    @property
    def course_id(self) -> str:
        return str(self.option("CourseDirectory", "course_id", "")).strip() or "default_course"

    @property
    def ignore(self) -> list[str]:
        return list(self.option("CourseDirectory", "ignore", _IGNORE))

    @property
    def excluded(self) -> set[str]:
        """The ids of the students whom the course leaves out."""
        return set(self.option("CourseDirectory", "student_id_exclude", "").split(","))

    @property
    def markers(self) -> dict[str, str]:
        """The course's own words for BEGIN SOLUTION, END SOLUTION and the like."""
        return {
            f"{side} {what}": self.option(section, f"{side.lower()}_{name}", f"{side} {what}")
            for what, (section, name) in _MARKERS.items()
            for side in ("BEGIN", "END")
        }

    def folder(self, step: Step, assignment: str, student: str = ".") -> Path:
        structure = self.option("CourseDirectory", "directory_structure", _STRUCTURE)
        name = self.option("CourseDirectory", f"{step}_directory", step)
        relative = structure.format(nbgrader_step=name, student_id=student, assignment_id=assignment)
        return Path(os.path.normpath(self.root / relative))

    def assignments(self, name: str | None = None) -> list[str]:
        """All assignments that have a master, or just `name` once it is known to be one."""
        found = [a for a in self._fill(self.folder("source", "\0")) if self.masters(a)]
        if not found:
            advice = "Run this in a course's folder, or make one with `mercer init DIR`."
            if self.option("CourseDirectory", "root", None):
                advice = f"Is c.CourseDirectory.root ({self.root}) still right?"
            raise MercerError(f"No master notebooks in {self.folder('source', '<assignment>')}. {advice}")
        if name is None:
            return found
        name = Path(name).name  # a shell completes it to solutions/02_psd/
        if name not in found:
            close = [a for a in found if a.startswith(name)] or difflib.get_close_matches(name, found, 1)
            advice = f"Did you mean {close[0]}?" if close else f"The course has {', '.join(found)}."
            raise MercerError(f"There is no assignment {name!r}. {advice}")
        return [name]

    def masters(self, assignment: str) -> list[Path]:
        notebooks = self.folder("source", assignment).glob("*.ipynb")
        return sorted(path for path in notebooks if not path.name.startswith(".") and not self._ignores(path.name))

    def students(self, assignment: str) -> list[str]:
        """Who has a folder for this assignment under submitted/."""
        return sorted(set(self._fill(self.folder("submitted", assignment, "\0"))) - self.excluded)

    def files(self, folder: Path) -> Iterator[Path]:
        """The files under a folder that nbgrader would not ignore, in a fixed order."""
        for parent, folders, names in os.walk(folder):
            folders[:] = sorted(name for name in folders if not self._ignores(name))
            yield from (Path(parent, name) for name in sorted(names) if not self._ignores(name))

    def files_by_name(self, folder: Path) -> dict[str, Path]:
        """The same, by relative POSIX path."""
        return {path.relative_to(folder).as_posix(): path for path in self.files(folder)}

    def private_paths(self) -> list[Path]:
        """What student code must not read, wherever the configuration has put it."""
        steps = (self.root / self.option("CourseDirectory", f"{step}_directory", step) for step in get_args(Step))
        others = (self.option("Exchange", "root", ""), self.db_url.removeprefix("sqlite:///"))
        return [self.root, *steps, *(self.root / path for path in others if path)]

    @contextlib.contextmanager
    def importable(self) -> Iterator[None]:
        """Let the configuration name classes in the course's own modules, as `nbgrader` does."""
        sys.path.append(str(self.root))
        try:
            yield
        finally:
            sys.path.remove(str(self.root))

    def _ignores(self, name: str) -> bool:
        return any(fnmatch.fnmatch(name, pattern) for pattern in self.ignore)

    @staticmethod
    def _fill(template: Path) -> list[str]:
        """The values of the blank (a NUL) for which the template names a folder, even one that cannot be read."""
        head, _, tail = str(template).partition("\0")
        (parent, prefix), suffix = os.path.split(head), tail.partition(os.sep)[0].partition("\0")[0]
        names = os.listdir(parent) if may_be_folder(Path(parent)) else []
        values = {name.removeprefix(prefix).removesuffix(suffix) for name in names if not name.startswith(".")}
        return sorted(value for value in values if value and may_be_folder(Path(str(template).replace("\0", value))))


def load_course(folder: Path | None = None) -> Course:
    """The course in `folder` (by default the current one), configured as nbgrader would be if it ran there."""
    folder = (folder or Path.cwd()).resolve()
    config = Config()
    for place in [*map(Path, reversed(jupyter_config_path())), folder]:
        if (path := place / CONFIG_FILE).is_file():
            try:
                with contextlib.chdir(folder), Course(folder, config, Settings()).importable():
                    config.merge(PyFileConfigLoader(str(path)).load_config())
            except Exception as error:
                raise MercerError(f"{path} cannot be loaded: {type(error).__name__}: {error}") from error
    return course_from(config, folder)


def course_from(config: Config, folder: Path) -> Course:
    timeout: float | None = Settings.cell_seconds
    for section in ("NotebookClient", "ExecutePreprocessor", "Execute"):  # nbgrader's class inherits the others
        timeout = _option(config, section, "timeout", timeout)
    seconds = timeout if timeout and timeout > 0 else _NO_LIMIT
    values = {"cell_seconds": seconds, "notebook_seconds": max(Settings.notebook_seconds, 10 * seconds)}
    settings = read_settings(values | dict(config.get("Mercer", {})), POLICY_NAMES)
    root = (folder / _option(config, "CourseDirectory", "root", ".")).resolve()
    if not root.is_dir():
        raise MercerError(
            f"c.CourseDirectory.root is {root}, which does not exist on this machine. "
            f"Delete that line of {CONFIG_FILE}, and the course is the folder that you run Mercer in."
        )
    readable = tuple(str(root / os.path.expanduser(path)) for path in settings.readable)
    for path in itertools.filterfalse(os.path.exists, readable):
        raise MercerError(f"c.Mercer.readable names {path}, which does not exist.")
    return Course(root, config, replace(settings, readable=readable), read_policy(config.get("Mercer", {})))


def _option(config: Config, section: str, name: str, default: Any) -> Any:
    value = config.get(section, {}).get(name, default)
    return value.get_value(default) if isinstance(value, LazyConfigValue) else value
