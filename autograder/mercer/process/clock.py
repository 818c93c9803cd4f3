"""Time as a process is charged for it. Waiting for a free core is not counted, so marks do not depend on --jobs."""

import contextlib
import time
from dataclasses import dataclass

from mercer.process.channel import Channel, Message
from mercer.process.threads import threads_under

GRACE = 2.0  # seconds that an interrupted cell has to stop before its process is killed
_POLL = 0.1
_TICKS_A_SECOND = 100  # Linux's unit in /proc
_SHORTEST_WAIT = 0.02
_MOST_STRETCH = 20


class Clock:
    """The time that a process and its children would have taken on an idle machine, as nearly as can be told.

    While one of them is ready to run, that is the CPU time that they get. While all sleep, it is the time on the wall.
    """

    def __init__(self, pid: int) -> None:
        self._pid, self._charged, self._read_at = pid, 0.0, time.monotonic()
        self._last: _Reading | None = None  # most cells end before it is worth taking one

    @property
    def seconds(self) -> float:
        elapsed = (now := time.monotonic()) - self._read_at
        if elapsed < _SHORTEST_WAIT:
            return self._charged + elapsed
        before, self._last, self._read_at = self._last, (reading := _read(self._pid)), now
        if before:
            waited = max((total - before.waits.get(task, 0) for task, total in reading.waits.items()), default=0)
            asleep = 0 if before.is_ready and reading.is_ready else elapsed - waited
            elapsed = min(elapsed, max(reading.cpu - before.cpu, asleep, elapsed / _MOST_STRETCH))
        self._charged += elapsed
        return self._charged

    def receive(self, channel: Channel, seconds: float) -> Message:
        """The next message. Raises TimeoutError once this clock shows `seconds`."""
        while (left := seconds - self.seconds) > 0:
            with contextlib.suppress(TimeoutError):
                return channel.receive(min(max(left, _SHORTEST_WAIT), _POLL) if self._last else _SHORTEST_WAIT)
        raise TimeoutError


@dataclass(frozen=True)
class _Reading:
    cpu: float  # also of threads and children that have ended
    is_ready: bool
    waits: dict[str, float]  # for a core, by thread


def _read(pid: int) -> _Reading:
    ticks, is_ready, waits = {}, False, {}
    for process, folder in threads_under(pid):
        with contextlib.suppress(OSError, ValueError, IndexError):
            is_ready |= _fields(f"{folder}/stat")[0] == b"R"
            waits[folder] = int(_fields(f"{folder}/schedstat")[1]) / 1e9
            if process not in ticks:
                ticks[process] = sum(map(int, _fields(f"/proc/{process}/stat")[11:15]))
    return _Reading(sum(ticks.values()) / _TICKS_A_SECOND, is_ready, waits)


def _fields(path: str) -> list[bytes]:
    with open(path, "rb", 0) as stream:
        return stream.read().rpartition(b")")[2].split()


def too_long(seconds: float) -> str:
    return f"It did not finish within the time limit of {seconds:.3g} s. Is there a loop that never ends?"
