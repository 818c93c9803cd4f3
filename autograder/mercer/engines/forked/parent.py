"""A parent for one master's processes: it has imported that master's libraries, and run its first, given cells."""

import contextlib
import importlib
import io
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from mercer.engines.forked.copies import open_files
from mercer.engines.forked.shell import serve_student
from mercer.process import randomness, workspace
from mercer.process.channel import Channel
from mercer.process.confinement.sandbox import Sandbox, enter_view
from mercer.process.threads import threads_under


def become_parent(
    shell: object, channel: Channel, sandbox: Sandbox, folder: str, imports: list[str], runs: bool
) -> None:
    """It `runs` cells only among the same paths as its children, so that a path in a variable is right for them too."""
    os.setsid()  # so that if it proves unfit, whatever it has started ends with it
    nothing = os.open(os.devnull, os.O_RDWR)
    if runs:
        enter_view(sandbox, Path(folder))
    for name in imports:
        # One that is broken will say so to the notebook that imports it.
        with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
            importlib.import_module(name)
    if "pandas" in sys.modules:
        importlib.import_module("mercer.judge.values.pandas_codec")
    if not runs:
        channel.receive()
        channel.send({"ready": True, "pid": os.getpid(), "fit": threading.active_count() == 1})
        channel.receive()
        return
    given: dict[str, int] = {}
    serve_student(shell, channel, int(sandbox.settings.cell_text_kb * 1000), _fitness(given))
    made = workspace.changes(given)
    for descriptor in (1, 2):
        os.dup2(nothing, descriptor)
    importlib.invalidate_caches()  # each child has other files at the same paths
    workspace.on_moving_in[:] = [lambda: workspace.apply_changes(made), randomness.saved_for_fork()]


def _fitness(given: dict[str, int]) -> Callable[[], bool]:
    """Whether forks of this process would be as if each had run its cells. The first call notes how it began."""
    began: list[object] = []

    def is_fit() -> bool:
        elsewhere = [sorted(os.listdir(folder)) for folder in ("/tmp", "/dev/shm", os.environ["HOME"])]
        shared = [line for line in Path("/proc/self/maps").read_text().splitlines() if " rw-s " in line]
        state = [shared, os.getcwd(), open_files(), elsewhere, {pid for pid, _ in threads_under(os.getpid())}]
        if not began:
            began.extend(state)
            given.update(workspace.checksums())
        return state == began and threading.active_count() == 1

    return is_fit
