"""Time as a process is charged for it. Waiting for a free core is not counted, so marks do not depend on --jobs."""

import time

GRACE = 2.0  # seconds that an interrupted cell has to stop before its process is killed
_MOST_STRETCH = 20  # or code could gain time for ever by crowding itself out


class Clock:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._started = time.monotonic()
        self._waited_before = self._waited_so_far = self._waited(0.0)

    @property
    def seconds(self) -> float:
        self._waited_so_far = self._waited(self._waited_so_far)
        elapsed = time.monotonic() - self._started
        return max(elapsed - (self._waited_so_far - self._waited_before), elapsed / _MOST_STRETCH)

    def _waited(self, default: float) -> float:
        try:
            with open(f"/proc/{self._pid}/schedstat") as stream:
                return int(stream.read().split()[1]) / 1e9
        except (OSError, IndexError):  # it has ended, or this is not Linux
            return default


def too_long(seconds: float) -> str:
    return f"It did not finish within the time limit of {seconds:.3g} s. Is there a loop that never ends?"
