"""Namespaces: a file system that holds only the view, with no network and no other process in sight."""

import contextlib
import os
import signal
import struct
from pathlib import Path

from mercer.process.confinement.linux import call
from mercer.process.confinement.view import DEVICES, View

HOME = Path("/home/student")
_NEWNS, _NEWUTS, _NEWIPC, _NEWUSER, _NEWPID, _NEWNET = 0x20000, 1 << 26, 1 << 27, 1 << 28, 1 << 29, 1 << 30
_NOSUID, _NODEV, _NOEXEC, _BIND, _REC, _PRIVATE = 2, 4, 8, 0x1000, 0x4000, 0x40000
_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE, _READ_ONLY, _DETACH = 442, -100, 0x8000, 1, 2


def _unshare(kinds: int) -> bool:
    """True if that took a user namespace."""
    uid, gid = os.geteuid(), os.getegid()
    try:
        call("unshare", kinds)
        return False
    except PermissionError:
        call("unshare", _NEWUSER | kinds)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
        Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
        return True


def start_process_space() -> bool:
    """Put this process's future children in a PID namespace that ends when it does. True if that took a user one."""
    own_users = _unshare(_NEWPID)
    # Process 1 is `cat` on a pipe that we never close: far cheaper than a fork of this process, and when we die it
    # ends, and the kernel kills the rest. It inherits an ignored SIGCHLD, so orphans are reaped.
    lifeline, _ = os.pipe()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    os.posix_spawnp("cat", ["cat"], {}, file_actions=[(os.POSIX_SPAWN_DUP2, lifeline, 0)])
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    return own_users


def enter_new_root(view: View, root: Path, disk_mb: int, *, same_processes: bool = False) -> None:
    """Build a file system at the empty folder `root`, seen by this process alone, and make it the only one."""
    _unshare(_NEWNS | _NEWNET | _NEWIPC | _NEWUTS)
    call("mount", None, "/", None, _REC | _PRIVATE, None)
    # One tmpfs holds all that can be written, so its size is the disk limit.
    call("mount", "tmpfs", str(root), "tmpfs", _NOSUID, f"size={int(disk_mb)}m,nr_inodes=20000,mode=755")
    os.umask(0o022)
    for folder, mode in ((HOME, 0o777), (Path("/tmp"), 0o1777), (Path("/dev/shm"), 0o1777), (Path("/proc"), 0o555)):
        _inside(root, folder).mkdir(parents=True)
        _inside(root, folder).chmod(mode)
    for path, readable in view.rules.items():
        if readable:
            _bind(path, _inside(root, path))
        elif path.is_dir():
            call("mount", "tmpfs", str(_inside(root, path)), "tmpfs", _NOSUID | _NODEV, "size=4k,mode=755")
        else:
            _bind(Path(os.devnull), _inside(root, path))
    links = {Path("/dev/fd"): Path("/proc/self/fd")} | view.links
    links |= {
        Path(f"/dev/{name}"): Path(f"/proc/self/fd/{fd}") for fd, name in enumerate(("stdin", "stdout", "stderr"))
    }
    for name, target in links.items():
        if not any(parent in links for parent in name.parents) and not os.path.lexists(_inside(root, name)):
            _inside(root, name).parent.mkdir(parents=True, exist_ok=True)
            _inside(root, name).symlink_to(target)
    for path in view.rules:
        attributes = struct.pack("QQQQ", _READ_ONLY, 0, 0, 0)
        call("syscall", _MOUNT_SETATTR, _AT_FDCWD, str(_inside(root, path)), _AT_RECURSIVE, attributes, len(attributes))
    for device in map(Path, DEVICES):
        _bind(device, _inside(root, device))
    with contextlib.suppress(PermissionError):  # refused in a container that masks parts of its own /proc
        if same_processes:
            _bind(Path("/proc"), root / "proc")
        else:
            call("mount", "proc", str(root / "proc"), "proc", _NOSUID | _NODEV | _NOEXEC | _READ_ONLY, None)
    os.chdir(root)
    call("pivot_root", ".", ".")
    call("umount2", ".", _DETACH)
    os.chdir("/")


def _inside(root: Path, path: Path) -> Path:
    return Path(f"{root}{path}")


def _bind(source: Path, target: Path) -> None:
    if source.is_dir():
        target.mkdir(parents=True, exist_ok=True)
    elif not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
    call("mount", str(source), str(target), None, _BIND | _REC, None)
