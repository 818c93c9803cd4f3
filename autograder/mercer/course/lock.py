"""One writer at a time in a course's folder."""

import contextlib
import sys
from collections.abc import Iterator

import filelock

from mercer.course.config import Course


@contextlib.contextmanager
def course_lock(course: Course) -> Iterator[None]:
    """The system releases the lock if its holder is killed."""
    lock = filelock.FileLock(course.root / ".mercer.lock", is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        print("Another Mercer command is at work on this course. Waiting for it.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
