"""The system calls that Python 3.11 does not wrap."""

import ctypes
import os
from typing import Any

_libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *args: Any) -> int:
    """Call a C function, passing integers as longs and text as bytes. Raises OSError if it fails."""
    values = [os.fsencode(a) if isinstance(a, str) else ctypes.c_long(a) if isinstance(a, int) else a for a in args]
    result: int = getattr(_libc, name)(*values)
    if result < 0:
        number = ctypes.get_errno()
        paths = " ".join(a for a in args if isinstance(a, str))
        raise OSError(number, f"{name} {paths}".strip() + f": {os.strerror(number)}")
    return result


def prctl(option: int, *values: int | bytes) -> None:
    call("prctl", option, *values, *[0] * (4 - len(values)))
