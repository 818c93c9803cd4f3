"""Landlock: an allow-list of files that needs no privilege. Newer kernels also fence TCP and signals with it."""

import os
import stat
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

from mercer.process.confinement.linux import call
from mercer.process.confinement.view import DEVICES

_CREATE, _ADD_RULE, _RESTRICT = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE, _IOCTL = 1, 2, 4, 8, 1 << 14, 1 << 15
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_ON_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL
TRUNCATE_ABI, SIGNAL_ABI = 3, 6


def abi() -> int:
    """The kernel's version of Landlock, or 0 if it has none."""
    try:
        return call("syscall", _CREATE, None, 0, 1)
    except OSError:
        return 0


def restrict(readable: Iterable[Path], writable: Iterable[Path]) -> None:
    version = abi()
    everything = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(version, 16)) - 1
    attributes = struct.pack("QQQ", everything, 3 if version >= 4 else 0, 3 if version >= SIGNAL_ABI else 0)
    ruleset = call("syscall", _CREATE, attributes, len(attributes), 0)
    rules = [(path, _READ) for path in (*readable, Path("/proc"))]
    rules += [(path, everything) for path in (*writable, *map(Path, DEVICES))]
    # Python lists a folder to import from it, also one that holds something hidden.
    rules += [(Path(path), _READ_DIR) for path in sys.path if path.endswith("-packages")]
    for path, access in rules:
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue
        allowed = access if stat.S_ISDIR(os.fstat(descriptor).st_mode) else access & _ON_FILES
        call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed & everything, descriptor), 0)
        os.close(descriptor)
    call("syscall", _RESTRICT, ruleset, 0)
    os.close(ruleset)
