"""What grading takes from the machine. Another machine that lacks it would fail right answers, so it must refuse."""

import ast
import importlib.util
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mercer.course.master import Assignment
from mercer.names import as_python, parse
from mercer.settings import Settings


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


def imported_modules(sources: Iterable[str]) -> set[str]:
    """The top-level names that these cells import."""
    names = set()
    for source in sources:
        try:
            tree = parse(as_python(source))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.add(node.module)
    return {name.partition(".")[0] for name in names}


def _is_installed(name: str) -> bool:
    try:
        return importlib.util.find_spec(name) is not None
    except ValueError:  # already imported, with no spec, as __main__ can be
        return True
