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


_NO_SANDBOX = (
    "There is no sandbox on this machine, so students' code would run with your rights: it could read the solutions "
    "and your files, and write the gradebook. Nothing was run. For a sandbox, grade on Linux with libseccomp (Docker "
    "or a virtual machine will do); `mercer doctor` says what is missing. To go on without one, give --kernel, or set "
    "c.Mercer.execution = 'kernel' in nbgrader_config.py."
)


@contextlib.contextmanager
def open_engine(settings: Settings, hidden: Sequence[Path] = (), *, others_code: bool = False) -> Iterator[Engine]:
    with contextlib.closing(start_engine(settings, hidden)) as engine:
        require_protection(engine, settings, others_code=others_code)
        yield engine


def require_protection(engine: Engine, settings: Settings, *, others_code: bool) -> None:
    """`others_code` runs outside a sandbox only where the instructor has chosen an engine."""
    if settings.require_sandbox and not is_sandboxed(engine.protections):
        active = ", ".join(engine.protections) or "none"
        raise MercerError(f"A sandbox is required, but the active protections are: {active}. See `mercer doctor`.")
    if others_code and settings.execution == "auto" and not is_sandboxed(engine.protections):
        raise MercerError(_NO_SANDBOX)


def start_engine(
    settings: Settings, hidden: Sequence[Path], *, basics_only: bool = False
) -> "ForkedEngine | KernelEngine":
    """The engine that the settings ask for. Code that it confines cannot read `hidden`, even among the libraries.

    A forked engine warms up in the background, so start it before other slow work. With `basics_only` it warms
    NumPy, matplotlib and sympy alone, and starts in half the time; a notebook can still import the rest.
    """
    can_fork = sys.platform == "linux"
    if settings.execution == "forked" and not can_fork:
        raise MercerError("Forked execution needs Linux. Use the kernel, which is not confined.")
    if can_fork and settings.execution != "kernel":
        from mercer.engines.forked.engine import ForkedEngine

        return ForkedEngine(settings, hidden, basics_only=basics_only)
    from mercer.engines.kernel import KernelEngine

    return KernelEngine(settings)
