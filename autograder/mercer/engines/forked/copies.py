"""Copies of a student's process, put aside at each test and woken only when the notebook has run to its end.

So a hidden test meets the process as it was, and nothing that it leaves can reach what the student gets back.
A copy that the judge's calls have left as it was can go back to sleep, which spares the hidden part a fork of its own.
A fork shares open files with its parent and loses its threads. With either there is no copy, and the cells run again.
"""

import contextlib
import os
import select
import signal
import tempfile
from collections.abc import Callable
from dataclasses import dataclass

from mercer.process import randomness, workspace

_HARMLESS = (".ttf", ".otf", ".ttc", "/dev/null", "/dev/urandom")
_MOST = 48  # each counts against the limit on processes


@dataclass(frozen=True)
class _Copy:
    pid: int  # 0 in the copy itself
    hears: int  # pipes, from the other process and to it
    tells: int
    files: dict[str, int]


class Copies:
    def __init__(self) -> None:
        self._saved: list[_Copy] = []
        self._ended: set[int] = set()
        self._ours, self._roots = open_files(), (os.environ["HOME"], tempfile.gettempdir())

    def save(self) -> int | None:
        """Returns twice, like a fork: at once with a number, and with -1 in the copy when that is woken."""
        if len(self._saved) == _MOST or not self._is_alone():
            return None
        files, put_back, down, up = _files(self._roots), randomness.saved_for_fork(), os.pipe(), os.pipe()
        try:
            pid = os.fork()
        except OSError:
            return None
        put_back()
        (hears, unused), (unheard, tells) = (up, down) if pid else (down, up)
        os.close(unused)
        os.close(unheard)
        self._ours |= {os.readlink(f"/proc/self/fd/{each}") for each in (hears, tells)}
        self._saved.append(_Copy(pid, hears, tells, files))
        return len(self._saved) - 1 if pid else self._sleep()

    def sleep_again(self) -> bool:
        """In a copy. Returns when it is woken, or at once and False if it has a thread, a child or an open file."""
        if is_alone := self._is_alone():
            os.write(self._saved[-1].tells, b"z")
            self._sleep()
        return is_alone

    def is_true(self, number: int) -> bool:
        """A plot that a later cell saved is no reason to run the notebook again."""
        then, now = self._saved[number].files, _files(self._roots)
        met = {name: now[name] for name in now if name in then or not name.endswith((".png", ".pdf", ".svg"))}
        return then == met and number not in self._ended

    def wake(self, number: int) -> int:
        """Let the copy have the channel until it ends or sleeps again, and give its exit code."""
        copy = self._saved[number]
        signal.signal(signal.SIGINT, _passing_on(copy.pid))
        try:
            os.write(copy.tells, b"!")
            if _sleeps_again(copy):
                return 0
            self._ended.add(number)
            return os.waitstatus_to_exitcode(os.waitpid(copy.pid, 0)[1])
        except OSError:
            self._ended.add(number)
            return 1
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)

    def _sleep(self) -> int:
        if not os.read(self._saved[-1].hears, 1):
            os._exit(0)
        return -1

    def _is_alone(self) -> bool:
        with contextlib.suppress(OSError, ValueError):
            [_] = os.listdir("/proc/self/task")
            with open("/proc/thread-self/children", "rb", 0) as stream:
                children = set(map(int, stream.read().split()))
            return children <= {copy.pid for copy in self._saved} and open_files() <= self._ours
        return False


def _sleeps_again(copy: _Copy) -> bool:
    """Its end does not close the pipe while a child of its own lives on."""
    while not select.select([copy.hears], [], [], 0.1)[0]:
        if os.waitid(os.P_PID, copy.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            return False
    return bool(os.read(copy.hears, 1))


def open_files() -> set[str]:
    """But for fonts, which matplotlib opens again after a fork."""
    targets = set()
    with contextlib.suppress(OSError):
        for name in os.listdir("/proc/self/fd"):
            with contextlib.suppress(OSError):
                targets.add(os.readlink(f"/proc/self/fd/{name}"))
    return {target for target in targets if not target.lower().endswith(_HARMLESS)}


def _files(roots: tuple[str, ...]) -> dict[str, int]:
    """Those that a test could meet."""
    found = {f"{root}/{name}": each for root in roots for name, each in workspace.checksums(root, quick=True).items()}
    return {name: checksum for name, checksum in found.items() if not name.endswith("/")}


def _passing_on(pid: int) -> Callable[..., None]:
    def interrupt(*_: object) -> None:
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGINT)

    return interrupt
