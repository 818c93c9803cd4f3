"""Giving up root and capabilities, and taking on resource limits."""

import contextlib
import ctypes
import os
import resource
import struct

import psutil

from mercer.base.settings import Settings
from mercer.process.confinement.linux import call, prctl

_FIRST_UID = 200_000_000  # far above accounts and the ranges lent to containers
_NOBODY = 65534
_SET_DUMPABLE, _CAPBSET_DROP, _SET_SECUREBITS, _AMBIENT, _AMBIENT_RAISE = 4, 24, 28, 47, 2
_ROOT_IS_ORDINARY = 0b1111  # SECBIT_NOROOT and SECBIT_NO_SETUID_FIXUP, both locked
_READ_ANY_FILE = 2  # CAP_DAC_READ_SEARCH
_CAPABILITY_VERSION = 0x20080522


def drop(number: int, owned: list[str]) -> bool:
    """Lose every privilege. Root becomes a user of its own, told apart by `number`; returns whether it did."""
    was_root, own_user = os.geteuid() == 0, False
    with contextlib.suppress(PermissionError):
        prctl(_SET_SECUREBITS, _ROOT_IS_ORDINARY)
        for capability in range(64):
            if capability != _READ_ANY_FILE:
                with contextlib.suppress(OSError):
                    prctl(_CAPBSET_DROP, capability)
    # Root is exempt from the limit on processes. The new user may still read, since Python can live under /root;
    # which files is up to Landlock and the namespaces. Without that right, root stays root, with no capabilities.
    keep = was_root and _has(_READ_ANY_FILE)
    if keep:
        for uid in (_FIRST_UID + number, _NOBODY):
            with contextlib.suppress(OSError):
                for path in owned:
                    os.chown(path, uid, uid)
                os.setgroups([])
                os.setresgid(uid, uid, uid)
                os.setresuid(uid, uid, uid)
                own_user = uid != _NOBODY
                break
    kept = 1 << _READ_ANY_FILE if keep and os.geteuid() != 0 else 0
    call("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), struct.pack("6I", kept, kept, kept, 0, 0, 0))
    if kept:
        prctl(_AMBIENT, _AMBIENT_RAISE, _READ_ANY_FILE)
    prctl(_SET_DUMPABLE, 1)  # or /proc/self would stay root's
    return own_user


def _has(capability: int) -> bool:
    data = ctypes.create_string_buffer(24)
    call("capget", struct.pack("Ii", _CAPABILITY_VERSION, 0), data)
    return bool(struct.unpack("6I", data.raw)[0] >> capability & 1)


def limit(settings: Settings, data_bytes: int, tasks_elsewhere: int) -> None:
    """Set hard limits. The process already holds `data_bytes`, and its user runs `tasks_elsewhere`."""
    wanted = {
        resource.RLIMIT_DATA: data_bytes + settings.memory_mb * 2**20,
        resource.RLIMIT_FSIZE: settings.disk_mb * 2**20,
        resource.RLIMIT_NPROC: settings.processes + tasks_elsewhere,
        resource.RLIMIT_NOFILE: 1024,
        resource.RLIMIT_CORE: 0,
    }
    for kind, value in wanted.items():
        hard = resource.getrlimit(kind)[1]
        value = int(value if hard == resource.RLIM_INFINITY else min(value, hard))
        resource.setrlimit(kind, (value, value))


def count_tasks() -> int:
    """How many threads this user runs."""
    processes = psutil.process_iter(["uids", "num_threads"])
    return sum(p.info["num_threads"] or 0 for p in processes if p.info["uids"] and p.info["uids"].real == os.getuid())
