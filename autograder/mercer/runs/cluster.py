"""Grading on Dask workers. Submissions and results travel in messages, and only the coordinator writes."""

import contextlib
import functools
import importlib.metadata
import logging
import pickle
import socket
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mercer.base.errors import GraderFault, MercerError
from mercer.base.installation import code_digest
from mercer.base.settings import Settings
from mercer.course.config import Course
from mercer.course.master import Assignment
from mercer.engines import open_engine
from mercer.grading.needs import needs_of, unmet
from mercer.grading.submission import Graded, Grader, grade_submission
from mercer.intake import Submission
from mercer.process.interface import Engine
from mercer.runs.machine import Turns

_LIBRARIES = ("numpy", "scipy", "sympy", "pandas", "scikit-learn")
_ATTEMPTS = 3
_POLL_SECONDS = 2.0
_KEPT = "What was graded is kept: run the command again to go on."


class Cluster:
    """A connection to a scheduler. `backend` is for `grade_course`."""

    def __init__(self, address: str, patience: float) -> None:
        try:
            import distributed
        except ImportError:
            raise MercerError("--scheduler needs Dask, which Mercer's `cluster` extra installs.") from None
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its faults are reported in our words
        where = {"scheduler_file": address} if Path(address).is_file() else {"address": address}
        try:
            self._client = distributed.Client(**where, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise MercerError(f"The scheduler at {address} cannot be reached: {error}") from error
        self._address, self._patience = address, patience
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._shared: dict[int, tuple[Assignment, Any]] = {}
        self._counted_at = 0.0
        self._empty_since: float | None = None

    def threads(self) -> int:
        """How many submissions the workers can take at once, as soon as there is one."""
        while not (count := self._count_threads()):
            time.sleep(0.2)
        return count

    def close(self) -> None:
        self._client.close()

    @contextlib.contextmanager
    def backend(self, course: Course) -> Iterator[Grader]:
        try:
            yield functools.partial(self._grade, course)
        finally:
            self._stopped.set()

    def _grade(self, course: Course, assignment: Assignment, submission: Submission, student: str) -> Graded:
        work = pickle.dumps((submission, student))
        for _ in range(_ATTEMPTS - 1):
            with contextlib.suppress(GraderFault):  # a worker that is being shut down loses its sandboxes first
                return self._attempt(course, assignment, work)
        return self._attempt(course, assignment, work)

    def _attempt(self, course: Course, assignment: Assignment, work: bytes) -> Graded:
        from distributed import KilledWorker

        try:
            future = self._client.submit(_work, _versions(), self._share(course, assignment), work, pure=False)
            while not self._stopped.is_set():
                with contextlib.suppress(TimeoutError):
                    graded: Graded = future.result(_POLL_SECONDS)
                    self._empty_since = None
                    return graded
                if time.monotonic() > self._counted_at + _POLL_SECONDS:
                    self._count_threads()
            raise MercerError("Grading was stopped.")
        except KilledWorker:
            raise GraderFault("each worker that took it died.") from None
        except (GraderFault, MercerError):
            raise
        except (Exception, CancelledError) as error:
            # Not the submission's own faults, which come as GraderFault. These must not clear a whole class's marks.
            cause = f"{type(error).__name__}: {error}".partition("\n")[0]
            raise MercerError(f"The cluster at {self._address} failed ({cause}). {_KEPT}") from error

    def _share(self, course: Course, assignment: Assignment) -> Any:
        """The assignment, sent once. Unlike scattered data, a task's result is made again if its worker dies."""
        with self._lock:
            if id(assignment) not in self._shared:
                parts = (course.settings, tuple(course.private_paths()), needs_of(assignment, course.settings))
                future = self._client.submit(bytes, pickle.dumps((assignment, *parts)), pure=False)
                self._shared[id(assignment)] = assignment, future  # kept, so that its id stays its own
            return self._shared[id(assignment)][1]

    def _count_threads(self) -> int:
        self._counted_at = now = time.monotonic()
        count: int = sum(self._client.nthreads().values())
        self._empty_since = since = None if count else self._empty_since or now
        if since and now - since >= self._patience:
            raise MercerError(f"The scheduler at {self._address} has had no workers for {self._patience:g} s. {_KEPT}")
        return count


@functools.cache
def _versions() -> dict[str, str]:
    """What a mark can depend on."""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    libraries = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return {"Mercer's code": code_digest(), "Python": python} | libraries


def _work(wanted: dict[str, str], shared: bytes, work: bytes) -> Graded:
    """Grade one submission, on a worker. Its arguments stay packed until the code is known to be the same."""
    refusal = f"The worker on {socket.gethostname()} refuses to grade"
    if odd := [f"{key} is {own}, not {wanted.get(key)}" for key, own in _versions().items() if own != wanted.get(key)]:
        raise MercerError(f"{refusal}: {'; '.join(odd)}. Install what the coordinator has, and restart it. {_KEPT}")
    assignment, settings, hidden, needs = pickle.loads(shared)
    if lacking := list(unmet(needs)):
        raise MercerError(f"{refusal} {assignment.name}: {'; '.join(lacking)}. {_KEPT}")
    try:
        with _engine(settings, hidden) as engine:
            grader = _turns.around(functools.partial(grade_submission, engine, settings))
            return grader(assignment, *pickle.loads(work))
    except GraderFault:
        raise
    except MercerError as error:  # the engine would not start, as under --require-sandbox
        raise MercerError(f"{refusal}: {error} {_KEPT}") from None
    except Exception as error:
        raise GraderFault(f"{type(error).__name__}: {error}") from None


@dataclass
class _Warm:
    engine: Engine
    stack: contextlib.ExitStack
    users: int = 0


_warm: dict[tuple[Settings, tuple[Path, ...]], _Warm] = {}
_warm_lock = threading.Lock()
_turns = Turns()


@contextlib.contextmanager
def _engine(settings: Settings, hidden: tuple[Path, ...]) -> Iterator[Engine]:
    """This worker's engine, which stays warm between tasks and between runs, and ends with the worker."""
    key = settings, hidden
    with _warm_lock:
        for idle in [other for other, warm in _warm.items() if other != key and not warm.users]:
            _warm.pop(idle).stack.close()
        if key not in _warm:
            stack = contextlib.ExitStack()
            _warm[key] = _Warm(stack.enter_context(open_engine(settings, hidden, others_code=True)), stack)
        warm = _warm[key]
        warm.users += 1
    try:
        yield warm.engine
    except MercerError as error:  # it has died, so the next attempt starts another
        with _warm_lock:
            if _warm.get(key) is warm:
                _warm.pop(key).stack.close()
        raise GraderFault(str(error)) from None
    finally:
        with _warm_lock:
            warm.users -= 1
