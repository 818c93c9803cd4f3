"""A seccomp filter for what the other layers leave open: sockets, other processes, and files' metadata."""

import ctypes
import errno
import functools
import os
import socket
import struct

import pyseccomp
from pyseccomp import EQ, ERRNO, MASKED_EQ, NE, Arg

from mercer.process.confinement.linux import prctl

_DENIED = [
    "ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd", "process_madvise", "kcmp", "perf_event_open",
    "bpf", "userfaultfd", "mount", "umount2", "pivot_root", "chroot", "move_mount", "open_tree", "fsopen",
    "fsmount", "fspick", "mount_setattr", "unshare", "setns", "open_by_handle_at", "keyctl", "add_key",
    "request_key", "syslog", "fanotify_init", "ioprio_set", "migrate_pages", "move_pages", "shmget", "shmat",
    "shmctl", "msgget", "msgsnd", "msgrcv", "msgctl", "semget", "semop", "semtimedop", "semctl", "mq_open",
    "mq_unlink",
]  # fmt: skip
# Callers fall back when these are absent. They would get round the filter, or round the limits on memory and disk.
_ABSENT = ["io_uring_setup", "clone3", "memfd_create", "memfd_secret"]
_ON_A_PROCESS = ["prlimit64", "sched_setaffinity", "sched_setscheduler", "sched_setparam", "sched_setattr"]
_SIGNALS = ["kill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"]
_METADATA = [
    "chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "lchown", "fchownat", "utime", "utimes",
    "futimesat", "utimensat", "setxattr", "lsetxattr", "fsetxattr", "setxattrat", "removexattr", "lremovexattr",
    "fremovexattr", "removexattrat",
]  # fmt: skip
_NUMBERS = {"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466}  # newer than some libseccomp; same everywhere
_CLONE_NEWUSER, _SOCKET_TYPE, _F_SETOWN, _F_SETOWN_EX = 1 << 28, 0xF, 8, 15
_SET_SECCOMP, _FILTER, _INSTRUCTION_BYTES = 22, 2, 8


def restrict(*, own_files: bool, own_signals: bool, own_truncate: bool) -> None:
    """Load the filter. Each flag says that another layer already keeps that kind of call inside the sandbox."""
    code = compiled(own_files, own_truncate, None if own_signals else os.getpid())
    buffer = ctypes.create_string_buffer(code)
    prctl(_SET_SECCOMP, _FILTER, struct.pack("HP", len(code) // _INSTRUCTION_BYTES, ctypes.addressof(buffer)))


@functools.cache
def compiled(own_files: bool, own_truncate: bool, may_signal: int | None) -> bytes:
    """The filter as BPF. A process that is to be forked compiles it for its children."""
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)

    def refuse(name: str, *conditions: Arg, error: int = errno.EPERM) -> None:
        rules.add_rule(ERRNO(error), _NUMBERS.get(name, name), *conditions)

    for name in _DENIED:
        refuse(name)
    for name in _ABSENT:
        refuse(name, error=errno.ENOSYS)
    refuse("fallocate", error=errno.EOPNOTSUPP)
    refuse("clone", Arg(0, MASKED_EQ, _CLONE_NEWUSER, _CLONE_NEWUSER))
    for name in _ON_A_PROCESS:
        refuse(name, Arg(0, NE, 0))
    refuse("setpriority", Arg(0, NE, os.PRIO_PROCESS))
    refuse("setpriority", Arg(1, NE, 0))
    if own_files:
        refuse("socket", Arg(0, NE, socket.AF_UNIX))
    else:
        refuse("socket")
        refuse("socketpair", Arg(1, MASKED_EQ, _SOCKET_TYPE, socket.SOCK_DGRAM))  # it could send to any path
        for name in _METADATA:
            refuse(name, error=0)  # does nothing and reports success, so that shutil.copy works
    if not own_truncate:
        refuse("truncate")
    if may_signal:
        for name in _SIGNALS:
            refuse(name, Arg(0, NE, may_signal))
        refuse("tkill")
        refuse("pidfd_send_signal")
        refuse("fcntl", Arg(1, EQ, _F_SETOWN))
        refuse("fcntl", Arg(1, EQ, _F_SETOWN_EX))
    reading, writing = os.pipe()
    with open(reading, "rb") as source:
        with open(writing, "wb") as sink:
            rules.export_bpf(sink)
        return source.read()
