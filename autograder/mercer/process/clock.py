"""Time as a process is charged for it. Waiting for a free core is not counted, so marks do not depend on --jobs."""

import contextlib
import time
from collections.abc import Iterator

from mercer.process.channel import Channel, Message
from mercer.process.threads import threads_under

GRACE = 2.0  # seconds that an interrupted cell has to stop before its process is killed
_POLL = 0.2  # read a clock this often, since a thread that has ended takes its record with it
_SHORTEST_WAIT = 0.05
_MOST_STRETCH = 20


class Clock:
    """Wall time, less the time for which the process's threads or children were ready to run and had no core."""

    def __init__(self, pid: int) -> None:
        self._pid, self._charged = pid, 0.0
        self._read_at, self._tasks = time.monotonic(), dict(_tasks(pid))

    @property
    def seconds(self) -> float:
        now, tasks = time.monotonic(), dict(_tasks(self._pid))
        ran, waited = ([times[i] - self._tasks.get(task, (0, 0))[i] for task, times in tasks.items()] for i in (0, 1))
        elapsed = now - self._read_at
        # Its own threads can crowd each other out, so what they ran is always charged.
        self._charged += min(elapsed, max(elapsed - max(waited, default=0), sum(ran), elapsed / _MOST_STRETCH))
        self._read_at, self._tasks = now, tasks
        return self._charged

    def receive(self, channel: Channel, seconds: float) -> Message:
        """The next message. Raises TimeoutError once this clock shows `seconds`."""
        while True:
            is_fresh = time.monotonic() - self._read_at < _SHORTEST_WAIT
            if (left := seconds - (self._charged if is_fresh else self.seconds)) <= 0:
                raise TimeoutError
            with contextlib.suppress(TimeoutError):
                return channel.receive(min(max(left, _SHORTEST_WAIT), _POLL))


def _tasks(pid: int) -> Iterator[tuple[str, tuple[float, float]]]:
    """Each thread under a process, with the seconds that it has run and waited."""
    for _, folder in threads_under(pid):
        with contextlib.suppress(OSError, ValueError), open(f"{folder}/schedstat", "rb", 0) as stream:
            ran, waited, _ = stream.read().split()
            yield folder, (int(ran) / 1e9, int(waited) / 1e9)


def too_long(seconds: float) -> str:
    return f"It did not finish within the time limit of {seconds:.3g} s. Is there a loop that never ends?"
