"""What one submission costs a worker, the scheduler and the coordinator, on a Dask cluster on loopback.

python benchmarks/cluster.py [ASSIGNMENT] [SUBMISSIONS]

The scheduler and the coordinator also work while they wait, so a busy machine inflates their figures.
"""

import contextlib
import itertools
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
from grading import make_class

from mercer.course.config import load_course
from mercer.runs.batch import grade_course
from mercer.runs.cluster import Cluster

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
WARM_UP = 2  # submissions that are not counted


class Meter(threading.Thread):
    """The CPU time of a process and all below it. Sandboxes are not waited for, so they must be sampled."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.root, self.seconds, self.peak_mb = psutil.Process(pid), dict[int, float](), 0.0
        self.start()

    def run(self) -> None:
        for tick in itertools.takewhile(lambda _: self.root.is_running(), itertools.count()):
            with contextlib.suppress(psutil.Error):
                processes = [self.root, *self.root.children(recursive=True)]
                self.seconds |= {process.pid: sum(process.cpu_times()[:2]) for process in processes}
                if tick % 10 == 0:  # this one is slow
                    self.peak_mb = max(self.peak_mb, sum(each.memory_full_info().pss for each in processes) / 2**20)
            time.sleep(0.05)


def main(name: str = "06_model_selection", size: str = "10") -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        make_class(root := Path(folder, "course"), name, int(size))
        file = Path(folder, "scheduler.json")

        def start(program: str, *options: str) -> Meter:
            command = [sys.executable, "-m", f"distributed.cli.dask_{program}", f"--scheduler-file={file}", *LOOPBACK]
            process = stack.enter_context(subprocess.Popen([*command, *options], cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.terminate)
            return Meter(process.pid)

        scheduler, worker = start("scheduler", "--port=0"), start("worker", "--nthreads=1")
        while not file.exists():
            time.sleep(0.1)
        cluster = stack.enter_context(contextlib.closing(Cluster(str(file), 60)))
        readings = []

        def read(done: int, total: int) -> None:
            meters = (scheduler, worker)
            sampling = sum(time.clock_gettime(time.pthread_getcpuclockid(meter.ident)) for meter in meters)
            readings.append([time.process_time() - sampling, *(sum(meter.seconds.values()) for meter in meters)])

        results = grade_course(load_course(root), [name], jobs=2, backend=cluster.backend, progress=read).results
        assert all(result.error is None for result in results)
        counted = len(results) - WARM_UP
        for role, first, last in zip(
            ("coordinator", "scheduler", "worker"), readings[WARM_UP], readings[-1], strict=True
        ):
            print(f"{role:<12} {(last - first) / counted:.3f} CPU-s a submission")
        written = sum(path.stat().st_size for path in root.glob("autograded/*/*/*"))
        print(f"autograded/  {written / len(results) / 1000:.0f} kB a submission")
        print(f"The worker held at most {worker.peak_mb:.0f} MB.")


if __name__ == "__main__":
    main(*sys.argv[1:])
