"""What grading takes from the machine. Another machine that lacks it would fail right answers, so it must refuse."""

import importlib.util
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from mercer.base.errors import MercerError
from mercer.base.names import imported_modules
from mercer.base.settings import Settings
from mercer.course.config import Course
from mercer.course.master import Assignment

_BASICS = {"IPython", "matplotlib", "mpl_toolkits", "nose", "numpy", "pytest", "sympy", *sys.stdlib_module_names}


@dataclass(frozen=True)
class Needs:
    modules: tuple[str, ...]
    paths: tuple[str, ...]
    variables: tuple[str, ...]


def needs_of(assignment: Assignment, settings: Settings) -> Needs:
    """What the masters import and the settings name, as far as this machine has it."""
    sources = [cell.source for master in assignment.masters for cell in master.cells if cell.cell_type == "code"]
    sources += [data.decode(errors="replace") for name, data in assignment.files.items() if name.endswith(".py")]
    handed_out = {name.split("/")[0].removesuffix(".py") for name in assignment.files}
    return Needs(
        tuple(sorted(filter(_is_installed, imported_modules(sources) - handed_out))),
        tuple(filter(os.path.exists, settings.readable)),
        tuple(name for name in settings.environment if name in os.environ),
    )


def unmet(needs: Needs) -> Iterator[str]:
    yield from (f"the module {name} is not installed" for name in needs.modules if not _is_installed(name))
    yield from (f"{path} (c.Mercer.readable) does not exist" for path in needs.paths if not os.path.exists(path))
    yield from (f"{name} (c.Mercer.environment) is not set" for name in needs.variables if name not in os.environ)


def needs_basics_only(course: Course) -> bool:
    """Whether no master imports a heavy library. A quick look, before the masters are properly read."""
    try:
        for path in (path for name in course.assignments() for path in course.masters(name)):
            text = path.read_text("utf-8")
            sources = ("".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code")
            if imported_modules(sources) - _BASICS:
                return False
    except (MercerError, OSError, ValueError, LookupError, TypeError):
        return False  # reading them properly will say what is wrong
    return True


def _is_installed(name: str) -> bool:
    try:
        return importlib.util.find_spec(name) is not None
    except ValueError:  # already imported, with no spec, as __main__ can be
        return True
