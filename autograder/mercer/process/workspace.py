"""What a new process starts with: its files, its random seed and its environment."""

import os
import random
import site
import sys
from pathlib import Path

from mercer.base.files import write_files
from mercer.base.settings import Settings
from mercer.process.channel import Channel, Message
from mercer.process.interface import Files

_KEPT = (
    "HOME", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "MPLCONFIGDIR", "XDG_CACHE_HOME", "TMPDIR",
    "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "SYSTEMROOT", "USERPROFILE", "APPDATA", "TEMP", "TMP", "COMSPEC",
)  # fmt: skip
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
        "USER": "student",
        "NBGRADER_EXECUTION": "autograde",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "PIP_NO_INDEX": "1",
        "PIP_DRY_RUN": "1",
        **{name: os.environ[name] for name in (*_KEPT, *settings.environment) if name in os.environ},
    }


def send_workspace(channel: Channel, files: Files, seed: int) -> None:
    channel.send({"sizes": {name: len(data) for name, data in files.items()}, "seed": seed}, b"".join(files.values()))


def move_in(message: Message) -> None:
    """Take what `send_workspace` sent, in the process that will use it."""
    start, files = 0, {}
    for name, size in message["sizes"].items():
        files[name] = message["payload"][start : start + size]
        start += size
    write_files(Path(), files)
    sys.path.insert(0, "")
    seed_generators(message["seed"])


def seed_generators(seed: int) -> None:
    """Forks would share their parent's random state, and a fresh one would make a regrade differ."""
    import numpy as np

    random.seed(seed)
    np.random.seed(seed % 2**32)
