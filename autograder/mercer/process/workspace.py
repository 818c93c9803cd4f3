"""What a new process starts with: its environment and its files."""

import base64
import contextlib
import os
import re
import site
import stat
import sys
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

from mercer.base.files import write_files
from mercer.base.settings import Settings
from mercer.process import randomness
from mercer.process.channel import Channel, Message
from mercer.process.interface import Files

_KEPT = (
    "HOME", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "MPLCONFIGDIR", "XDG_CACHE_HOME", "TMPDIR",
    "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "SYSTEMROOT", "USERPROFILE", "APPDATA", "TEMP", "TMP", "COMSPEC",
)  # fmt: skip
_UNSAFE = re.compile(r"^/|(^|/)\.{1,2}(/|$)|//|[\\:\0\ud800-\udfff]|[^/]{200}|^$")
_MOST_CARRIED, _SMALL = 128 * 2**20, 2**16
_folder = ""
# A parent that has run the first cells puts here what its children need in order to go on from them.
on_moving_in: list[Callable[[], object]] = [lambda: randomness.seed_cell(0)]
_sums: dict[tuple[str, int, int], int] = {}
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def environment(settings: Settings) -> dict[str, str]:
    """The variables of a process that runs notebooks. The grader's own may hold secrets, so few are passed on."""
    system = os.environ.get("PATH", "") if sys.platform == "win32" else "/usr/local/bin:/usr/bin:/bin"
    extra_paths = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    return {
        **dict.fromkeys(_ONE_THREAD, "1"),
        "LANG": "C.UTF-8",
        "PATH": os.path.dirname(sys.executable) + os.pathsep + system,
        **({"PYTHONPATH": os.pathsep.join(extra_paths)} if extra_paths else {}),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",  # the order of a set must not change a mark from run to run
        "LOKY_MAX_CPU_COUNT": "1",  # `n_jobs=-1` gives the same result without a worker for each of the machine's cores
        "USER": "student",
        "NBGRADER_EXECUTION": "autograde",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "PIP_NO_INDEX": "1",
        "PIP_DRY_RUN": "1",
        **{name: os.environ[name] for name in (*_KEPT, *settings.environment) if name in os.environ},
    }


def send_workspace(channel: Channel, files: Files) -> None:
    channel.send({"sizes": {name: len(data) for name, data in files.items()}}, b"".join(files.values()))


def move_in(message: Message) -> None:
    """Take what `send_workspace` sent, in the process that will use it."""
    start, files = 0, {}
    for name, size in message["sizes"].items():
        files[name] = message["payload"][start : start + size]
        start += size
    write_files(Path(), files)
    if "" not in sys.path:
        sys.path.insert(0, "")
    settle_here()
    for action in on_moving_in:
        action()


def settle_here() -> None:
    global _folder
    _folder = os.getcwd()


def folder() -> str:
    """The scratch folder, wherever the code has gone since."""
    return _folder


def is_unsafe(name: str) -> bool:
    return bool(_UNSAFE.search(name))


def checksums(root: str = "", *, quick: bool = False) -> dict[str, int]:
    """Of the scratch folder's files and empty folders. `quick` ones hold only until a large file is touched."""
    found: dict[str, int] = {}
    for parent, folders, names in os.walk(root := root or _folder):
        prefix = (parent + "/")[len(root) :].replace(os.sep, "/").lstrip("/")
        # What is mounted inside cannot be written, and may be vast: lent data, or a Python that is installed in /tmp.
        folders[:] = [name for name in folders if name != "__pycache__" and not os.path.ismount(f"{parent}/{name}")]
        found |= {prefix: 0} if prefix and not folders and not names else {}
        for name in names:
            with contextlib.suppress(OSError):
                found[prefix + name] = _checksum(os.path.join(parent, name), quick)
    return found


def _checksum(path: str, quick: bool) -> int:
    if not stat.S_ISREG((status := os.stat(path)).st_mode):
        raise OSError
    key = path, status.st_size, status.st_mtime_ns
    if status.st_size > _SMALL and (quick or key in _sums):
        return hash(key) if quick else _sums[key]
    _sums[key] = zlib.crc32(Path(path).read_bytes())
    return _sums[key]


def changes(known: Mapping[str, int]) -> dict[str, str | None]:
    """The files that do not have their known checksum, in base64, and None for each that has gone."""
    now = checksums()
    changed = {name: Path(_folder, name) for name in now if now[name] != known.get(name)}
    if sum(path.stat().st_size for path in changed.values()) > _MOST_CARRIED:
        raise OverflowError("too many bytes of files")
    texts = {
        name: "" if path.is_dir() else base64.b64encode(path.read_bytes()).decode() for name, path in changed.items()
    }
    return {name: None for name in known if name not in now and not name.endswith("/")} | texts


def apply_changes(files: Mapping[str, str | None]) -> None:
    for name, text in files.items():
        if text is None:
            Path(_folder, name).unlink(missing_ok=True)
        else:
            write_files(Path(_folder), {name: base64.b64decode(text)})
