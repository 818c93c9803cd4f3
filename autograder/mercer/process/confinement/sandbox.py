"""The layers of confinement, applied in order to a freshly forked process."""

import os
import signal
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from mercer.base.settings import Settings
from mercer.process.confinement import LAYERS, landlock, namespaces, privileges
from mercer.process.confinement.linux import prctl
from mercer.process.confinement.view import View, make_view, whole_paths

_SET_PDEATHSIG, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 1, 36, 38
_SHARED_USER_ROOM = 16  # sandboxes that share a user also share its limit on processes, so it leaves room for many


@dataclass(frozen=True)
class Sandbox:
    layers: tuple[str, ...]
    settings: Settings
    view: View
    whole: tuple[Path, ...]  # the view, as Landlock takes it
    tasks: int  # that this user ran beforehand


def make_sandbox(layers: Collection[str], settings: Settings, readable: list[str], hidden: list[str]) -> Sandbox:
    view = make_view([*settings.readable, *readable], hidden)
    return Sandbox(tuple(layers), settings, view, tuple(whole_paths(view)), privileges.count_tasks())


def fork_confined(sandbox: Sandbox, folder: Path) -> int:
    """Fork, like os.fork. The child is confined, in a scratch folder; `folder` is an empty one for its use.

    Call this once, in a process that exists only to watch the child. If the child cannot be confined, it raises.
    """
    prctl(_SET_CHILD_SUBREAPER, 1)
    keeper, own_files = os.getpid(), "namespaces" in sandbox.layers
    data_bytes = psutil.Process().memory_info().data
    own_count = own_files and namespaces.start_process_space()
    if pid := os.fork():
        return pid
    os.setsid()
    home, temporary = (namespaces.HOME, Path("/tmp")) if own_files else (folder, folder / "tmp")
    if own_files:
        namespaces.enter_new_root(sandbox.view, folder, sandbox.settings.disk_mb)
    work = home / "work"
    work.mkdir()
    temporary.mkdir(exist_ok=True)
    own_user = "privileges" in sandbox.layers and privileges.drop(keeper, [str(home), str(work), str(temporary)])
    prctl(_SET_PDEATHSIG, signal.SIGKILL)
    prctl(_SET_NO_NEW_PRIVS, 1)
    if "limits" in sandbox.layers:
        shared = sandbox.tasks + _SHARED_USER_ROOM * sandbox.settings.processes
        privileges.limit(sandbox.settings, data_bytes, 0 if own_user or own_count else shared)
    version = landlock.abi() if "landlock" in sandbox.layers else 0
    if "landlock" in sandbox.layers:
        # In its own file system what is hidden is not there, so a few rules do for hundreds.
        readable = [path for path, is_open in sandbox.view.rules.items() if is_open] if own_files else sandbox.whole
        landlock.restrict(readable, [home, temporary, *([Path("/dev/shm")] if own_files else [])])
    if "seccomp" in sandbox.layers:
        from mercer.process.confinement import seccomp  # importing it fails where libseccomp is missing

        seccomp.restrict(
            own_files=own_files,
            own_signals=own_files or own_user or version >= landlock.SIGNAL_ABI,
            own_truncate=own_files or version >= landlock.TRUNCATE_ABI,
        )
    _go_to(home, temporary)
    return 0


def enter_view(sandbox: Sandbox, folder: Path) -> None:
    """See what a confined process sees, at the same paths and with no network, yet stay able to confine others."""
    namespaces.enter_new_root(sandbox.view, folder, sandbox.settings.disk_mb, same_processes=True)
    (namespaces.HOME / "work").mkdir()
    _go_to(namespaces.HOME, Path("/tmp"))


def _go_to(home: Path, temporary: Path) -> None:
    os.chdir(work := home / "work")
    os.environ.update(HOME=str(home), TMPDIR=str(temporary), PWD=str(work), MPLCONFIGDIR=str(temporary))
    tempfile.tempdir = None


def probe(wanted: Collection[str]) -> dict[str, str]:
    """Try each layer on top of those that work. Gives, for each, why it does not, or "" if it does."""
    problems = dict.fromkeys(LAYERS, "turned off")
    sandbox = make_sandbox([layer for layer in LAYERS if layer in wanted], Settings(), [], [])

    def attempt(*layers: str) -> str:
        with tempfile.TemporaryDirectory(prefix="mercer-") as folder:
            return _attempt(replace(sandbox, layers=layers), Path(folder))

    all_work = not attempt(*sandbox.layers)
    for layer in sandbox.layers:
        problems[layer] = "" if all_work else attempt(*(name for name, why in problems.items() if not why), layer)
    return problems


def _attempt(sandbox: Sandbox, folder: Path) -> str:
    reader, writer = os.pipe()
    if not (keeper := os.fork()):
        try:
            if child := fork_confined(sandbox, folder):
                os.waitpid(child, 0)
            else:
                Path("trial").write_bytes(Path(os.__file__).read_bytes()[:1])
                os.write(writer, b"ok")
        except BaseException as error:
            os.write(writer, (str(error) or type(error).__name__).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        report = pipe.read().decode()
    os.waitpid(keeper, 0)
    return "" if report == "ok" else report or "the trial process was killed"
