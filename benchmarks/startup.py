"""Times `mercer --help`, which must answer in under 0.3 s, and what the pytest plugin adds to a run without it.

python benchmarks/startup.py
"""

import compileall
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mercer

RUNS = 15
TARGET = 0.3
BIN = Path(sys.executable).parent


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(*command: str) -> tuple[float, float]:
    """The median wall time and CPU time."""
    walls, cpus = [], []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(RUNS):
            wall, cpu = time.perf_counter(), children_seconds()
            subprocess.run([BIN / command[0], *command[1:]], cwd=folder, stdout=subprocess.DEVNULL, check=True)
            walls.append(time.perf_counter() - wall)
            cpus.append(children_seconds() - cpu)
    return statistics.median(walls), statistics.median(cpus)


def plugin_seconds() -> float:
    code = "import pytest, time; t = time.process_time(); import mercer.pytest_plugin; print(time.process_time() - t)"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))


def main() -> None:
    compileall.compile_dir(Path(mercer.__file__).parent, quiet=1)  # as an installer leaves it
    times = {"python -c pass": measure("python", "-c", "pass"), "mercer --help": measure("mercer", "--help")}
    for name, (wall, cpu) in times.items():
        print(f"{name:<16} {wall:.3f} s, of which {cpu:.3f} s of CPU")
    print(f"Importing the pytest plugin: {1000 * plugin_seconds():.1f} ms")
    sys.exit(times["mercer --help"][0] >= TARGET)


if __name__ == "__main__":
    main()
