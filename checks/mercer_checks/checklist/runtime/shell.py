"""Watching the cells of an IPython session. The auditor calls `start`, `enter` before each cell, and `finish`."""

import ast
import contextlib
import os
import shutil
import sys
from pathlib import Path
from typing import Any, Literal

from mercer_checks.checklist.events import Place
from mercer_checks.checklist.runtime.instrumenting.rewrite import rewrite
from mercer_checks.checklist.runtime.state.watcher import Watcher
from mercer_checks.checklist.runtime.watch import blank_lines_above, watching
from mercer_checks.checklist.serialise import to_plain

Ending = Literal["exited", "not Python", "crashed"]

_COPIED_BYTES, _LARGEST_COPY = 32 * 2**20, 4 * 2**20
_MOST_FILES, _DEEPEST = 2_000, 4


class _Cells(ast.NodeTransformer):
    """IPython shows this each cell's tree, and later that of any code which a magic such as %time runs."""

    def __init__(self, watcher: Watcher) -> None:
        self.watcher, self.number, self.source, self.is_rewritten = watcher, 0, "", False

    def visit(self, node: ast.AST) -> ast.AST:
        above = blank_lines_above(self.source)
        if self.is_rewritten:
            if self.source.lstrip().startswith("%%"):
                above += 1 + blank_lines_above(self.source.lstrip().partition("\n")[2])
            else:
                above = self.watcher.thread.place.line - 1
            return rewrite(node, self.number, lines_above=above, columns=False, shows_last=True)
        self.is_rewritten = True
        return rewrite(node, self.number, lines_above=above, shows_last=self.number > 0)


_open = contextlib.ExitStack()
_cells: _Cells | None = None


def start(path: str) -> None:
    """Begin to watch, in a scratch folder that is made to look like the one that holds `path`."""
    global _cells
    shell = sys.modules["IPython"].get_ipython()
    _mirror(Path(path).parent, Path.cwd())
    sys.argv = [Path(path).name]
    shell.user_ns["__file__"] = str(Path.cwd() / Path(path).name)
    _cells = _Cells(_open.enter_context(watching(shell.user_ns, Path.cwd())))
    shell.ast_transformers.append(_cells)


def enter(number: int, source: str) -> None:
    assert _cells
    _cells.number, _cells.source, _cells.is_rewritten = number, source, False
    _cells.watcher.thread.place = Place(number, 1)


def ending() -> tuple[int, Ending]:
    """The line of the present cell that was last seen running, and how the cell ended."""
    assert _cells
    place, result = _cells.watcher.thread.place, sys.modules["IPython"].get_ipython().last_execution_result
    line, error = place.line if place.cell == _cells.number else 1, result and result.error_in_exec
    if isinstance(error, SystemExit) and error.code in (0, None):
        return line, "exited"
    return line, "not Python" if result and isinstance(result.error_before_exec, SyntaxError) else "crashed"


def finish() -> dict[str, Any]:
    assert _cells
    _open.close()
    return to_plain(_cells.watcher.trace())


def _mirror(folder: Path, scratch: Path) -> None:
    """Copy the small files, so that code may write over its own outputs, and link to the rest."""
    room, count = _COPIED_BYTES, 0
    waiting = [Path()]
    for relative in waiting:
        with contextlib.suppress(OSError), os.scandir(folder / relative) as entries:
            for entry in sorted(entries, key=lambda each: each.name):
                if entry.name.startswith(".") or entry.name == "__pycache__" or Path(entry.path) == scratch:
                    continue
                count, target = count + 1, scratch / relative / entry.name
                with contextlib.suppress(OSError):
                    if entry.is_dir(follow_symlinks=False) and count < _MOST_FILES and len(relative.parts) < _DEEPEST:
                        target.mkdir()
                        waiting.append(relative / entry.name)
                    elif entry.is_file() and (size := entry.stat().st_size) <= min(room, _LARGEST_COPY):
                        room -= size
                        shutil.copyfile(entry.path, target)
                    else:
                        target.symlink_to(entry.path)
        if count > _MOST_FILES:
            for skipped in waiting[waiting.index(relative) + 1 :]:
                (scratch / skipped).rmdir()
                (scratch / skipped).symlink_to(folder / skipped)
            return
