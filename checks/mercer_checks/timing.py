"""Time limits on Python code, on every platform and in any thread."""

import ctypes
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
_ATTEMPT_SECONDS = 1.5
_REPEAT = 0.2  # raise again this often, in case the first was swallowed


class OutOfTime(Exception):
    """The work passed its time limit."""


def within(seconds: float, work: Callable[[], T], *, cpu: bool = True) -> T:
    """Return `work()`, or raise OutOfTime. CPU time is counted by default, so a busy machine changes no verdict."""

    # Not an Exception, which sympy or a student might catch; one class a call, so that limits nest.
    class Expired(BaseException):
        pass

    by_signal = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    try:
        with (_alarm if by_signal else _watchdog)(seconds, Expired, cpu):
            return work()
    except Expired:
        raise OutOfTime(f"not finished after {seconds:g} s") from None


def attempt(work: Callable[[], T]) -> T | None:
    """The result of optional work, such as a proof by sympy, or None if it fails or takes long."""
    try:
        return within(_ATTEMPT_SECONDS, work)
    except Exception:
        return None


@contextmanager
def _alarm(seconds: float, expired: type[BaseException], cpu: bool) -> Iterator[None]:
    timer, number = (signal.ITIMER_PROF, signal.SIGPROF) if cpu else (signal.ITIMER_REAL, signal.SIGALRM)
    outer, outer_repeat = signal.getitimer(timer)
    if 0 < outer <= seconds and outer_repeat:
        yield  # an enclosing limit of ours ends first
        return

    def ring(*_: object) -> None:
        raise expired

    clock = time.process_time if cpu else time.monotonic
    started = clock()
    handler = signal.signal(number, ring)
    signal.setitimer(timer, seconds, _REPEAT)
    try:
        yield
    finally:
        signal.setitimer(timer, 0)
        signal.signal(number, handler)
        if outer:
            signal.setitimer(timer, max(outer - (clock() - started), 1e-3), outer_repeat)


@contextmanager
def _watchdog(seconds: float, expired: type[BaseException], cpu: bool) -> Iterator[None]:
    worker, done = ctypes.c_ulong(threading.get_ident()), threading.Event()
    clock = time.process_time if cpu else time.monotonic
    deadline = clock() + seconds

    def watch() -> None:
        while not done.wait(max(deadline - clock(), _REPEAT)):
            if clock() >= deadline:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(expired))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
