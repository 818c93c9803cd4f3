"""Running notebooks: one small interface, with a forked, confined implementation and an ordinary kernel."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mercer.base.errors import MercerError
from mercer.base.settings import Settings
from mercer.process.confinement import is_sandboxed
from mercer.process.interface import Engine

if TYPE_CHECKING:
    from mercer.engines.forked.engine import ForkedEngine
    from mercer.engines.kernel import KernelEngine


@contextlib.contextmanager
def open_engine(settings: Settings, hidden: Sequence[Path] = (), *, basics_only: bool = False) -> Iterator[Engine]:
    """The engine that the settings ask for. Code that it confines cannot read `hidden`, even among the libraries.

    A forked engine warms up in the background, so open it before other slow work. With `basics_only` it warms
    NumPy, matplotlib and sympy alone, and starts in half the time; a notebook can still import the rest.
    """
    with contextlib.closing(_start(settings, hidden, basics_only)) as engine:
        if settings.require_sandbox and not is_sandboxed(engine.protections):
            active = ", ".join(engine.protections) or "none"
            raise MercerError(f"A sandbox is required, but the active protections are: {active}. See `mercer doctor`.")
        yield engine


def _start(settings: Settings, hidden: Sequence[Path], basics_only: bool) -> "ForkedEngine | KernelEngine":
    can_fork = sys.platform == "linux"
    if settings.execution == "forked" and not can_fork:
        raise MercerError("Forked execution needs Linux. Use the kernel, which is not confined.")
    if can_fork and settings.execution != "kernel":
        from mercer.engines.forked.engine import ForkedEngine

        return ForkedEngine(settings, hidden, basics_only=basics_only)
    from mercer.engines.kernel import KernelEngine

    return KernelEngine(settings)
