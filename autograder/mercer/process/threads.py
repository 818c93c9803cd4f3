"""The threads under a process, read from /proc. Only Linux has it; elsewhere there are none."""

import contextlib
import os
from collections.abc import Iterator


def threads_under(pid: int) -> Iterator[tuple[int, str]]:
    """Each thread of a process and of its descendants: its process, and its folder in /proc."""
    pending = [pid]
    while pending:
        pid = pending.pop()
        with contextlib.suppress(OSError):
            for folder in (f"/proc/{pid}/task/{task}" for task in os.listdir(f"/proc/{pid}/task")):
                yield pid, folder
                with contextlib.suppress(OSError), open(f"{folder}/children", "rb", 0) as stream:
                    pending += map(int, stream.read().split())


def lists_children() -> bool:
    """A kernel can be built without that list. Then `threads_under` sees no descendants."""
    return os.path.exists("/proc/thread-self/children")
