"""The process that watches one sandbox from outside: it enforces the totals, and leaves nothing behind."""

import contextlib
import glob
import os
import select
import signal
import stat
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from mercer.process.channel import Channel, Closed
from mercer.process.confinement.sandbox import Sandbox, fork_confined
from mercer.process.threads import lists_children, threads_under

_INTERVAL = 0.25
_MOST_FILES = 20_000


def keep(sandbox: Sandbox, control: Channel, channel: Channel, serve: Callable[[Channel], None]) -> None:
    """Run `serve` confined. On `control`, report its pid and then why it ended; stop it when the grader hangs up."""
    keeper, baseline = os.getpid(), psutil.Process().memory_info().rss
    with tempfile.TemporaryDirectory(prefix="mercer-", ignore_cleanup_errors=True) as folder:
        try:
            pid = fork_confined(sandbox, Path(folder))
        except Exception as error:
            channel.send({"broken": f"the sandbox could not be made: {error}"})
            if os.getpid() != keeper:
                os._exit(1)
            return
        if not pid:
            try:
                control.close()
                os.set_inheritable(channel.socket.fileno(), False)
                os.dup2(nothing := os.open(os.devnull, os.O_RDWR), 1)
                os.dup2(nothing, 2)
                serve(channel)
            except OSError as error:
                channel.send({"broken": f"the scratch folder could not be filled: {error}"})
            finally:
                os._exit(0)
        channel.close()
        try:
            with contextlib.suppress(Closed):
                control.send({"pid": pid})
                control.send({"ended": _watch(pid, control, lambda: _excess(sandbox, Path(folder), baseline))})
        finally:
            _kill_descendants()


def _watch(pid: int, control: Channel, excess: Callable[[], str]) -> str | None:
    """Why the process ended or must end; None if the machine killed it for want of memory."""
    kills_before = _oom_kills()
    while True:
        if select.select([control.socket], [], [], _INTERVAL)[0]:
            if control.receive().get("interrupt"):
                os.kill(pid, signal.SIGINT)
            else:
                time.sleep(0.02)  # the grader saw it go and asks why; give it a moment to finish dying
        # Every child that has ended, since orphans come to us and would count against the limit on processes.
        while (ended := _reap())[0]:
            if ended[0] == pid:
                code = os.waitstatus_to_exitcode(ended[1])
                return None if code == -signal.SIGKILL and _oom_kills() != kills_before else cause_of_exit(code)
        if reason := excess():
            return reason


def _oom_kills() -> list[str]:
    with contextlib.suppress(OSError):
        return [line for line in Path("/proc/vmstat").read_text().splitlines() if line.startswith("oom_kill")]
    return []


def _reap() -> tuple[int, int]:
    try:
        return os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return 0, 0


def cause_of_exit(code: int) -> str:
    if code < 0:
        return f"The Python process crashed ({signal.strsignal(-code)})."
    return f"The Python process exited with status {code}."


def _excess(sandbox: Sandbox, folder: Path, baseline: int) -> str:
    """Which total has been passed, if any. The kernel's limits are for one process or one file."""
    if "limits" not in sandbox.layers:
        return ""
    settings, processes = sandbox.settings, _descendants()
    if _total(processes, lambda process: process.num_threads()) > settings.processes + 1:
        return f"It passed the limit of {settings.processes} processes and threads."
    memory = baseline + settings.memory_mb * 2**20
    # Forks share most pages, so the cheap sum overstates; the exact one is slow.
    if all(_total(processes, size) > memory for size in (lambda p: p.memory_info().rss, _share)):
        return f"It passed the memory limit of {settings.memory_mb} MB."
    if "namespaces" not in sandbox.layers and _disk(folder, processes) > settings.disk_mb * 2**20:
        return f"It passed the disk limit of {settings.disk_mb} MB."
    return ""


def _descendants() -> list[psutil.Process]:
    if not lists_children():
        return list(psutil.Process().children(recursive=True))  # slow: it reads every process of the machine
    found = []
    for pid in {pid for pid, _ in threads_under(os.getpid())} - {os.getpid()}:
        with contextlib.suppress(psutil.Error):
            found.append(psutil.Process(pid))
    return found


def _share(process: psutil.Process) -> int:
    try:
        return int(process.memory_full_info().pss)
    except psutil.AccessDenied:
        return int(process.memory_info().rss)


def _total(processes: list[psutil.Process], size: Callable[[psutil.Process], int]) -> int:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error, OSError):
            total += size(process)
    return total


def _disk(folder: Path, processes: list[psutil.Process]) -> float:
    """Bytes in the folder, and in files that are deleted but still open."""
    sizes: dict[int, int] = {}
    for parent, folders, names in os.walk(folder):
        for name in (*folders, *names):
            with contextlib.suppress(OSError):
                status = os.lstat(os.path.join(parent, name))
                sizes[status.st_ino] = status.st_blocks * 512
        if len(sizes) > _MOST_FILES:
            return float("inf")
    for path in (path for process in processes for path in glob.glob(f"/proc/{process.pid}/fd/*")):
        with contextlib.suppress(OSError):
            if stat.S_ISREG((status := os.stat(path)).st_mode) and status.st_nlink == 0:
                sizes[status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())


def _kill_descendants() -> None:
    """We are their subreaper, so killing our children until there are none reaches them all."""
    while True:
        for process in _descendants():
            with contextlib.suppress(psutil.Error):
                process.kill()
        try:
            os.wait()
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return
