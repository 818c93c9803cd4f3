"""A real scheduler and workers, on loopback."""

import contextlib
import io
import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
import zipfile

import pytest

from mercer.package.wheel import build_wheel
from support import fill, load, mercer, submit

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.e2e
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def until(condition):
    for _ in range(3000):
        if value := condition():
            return value
        time.sleep(0.1)
    pytest.fail("it never happened")


class Cluster:
    """Each process has a folder of its own, and a copy of the code as a package would install it."""

    def __init__(self, folder, stack):
        self.folder, self.stack, self.wheel = folder, stack, build_wheel().data
        file = folder / "scheduler.json"
        self.scheduler = self.start(
            "scheduler", "distributed.cli.dask_scheduler", *LOOPBACK, "--port=0", f"--scheduler-file={file}"
        )
        until(lambda: file.exists() and file.read_text().strip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = stack.enter_context(distributed.Client(self.address, set_as_default=False))

    def start(self, name, module, *arguments, cwd=None, change=""):
        zipfile.ZipFile(io.BytesIO(self.wheel)).extractall(code := self.folder / name / "code")
        with (code / "mercer_checks/verdict.py").open("a") as source:
            source.write(change)
        log = self.stack.enter_context((code.parent / "log").open("w"))
        command, env = [sys.executable, "-m", module, *arguments], os.environ | {"PYTHONPATH": str(code)}
        process = subprocess.Popen(command, cwd=cwd or code.parent, env=env, stdout=log, stderr=log)
        self.stack.callback(lambda: (process.kill(), process.wait()))
        return process

    def worker(self, name, **options):
        arguments = (self.address, *LOOPBACK, "--nthreads=2", "--no-nanny", f"--name={name}", "--local-directory=.")
        process = self.start(name, "distributed.cli.dask_worker", *arguments, **options)
        return process, until(lambda: self.workers().get(name))

    def workers(self):
        return {each["name"]: address for address, each in self.client.scheduler_info()["workers"].items()}

    def grade(self, course, *options):
        arguments = ("grade", "hw", "--scheduler", self.address, "--json", "results.json", *options)
        return self.start("coordinator", "mercer", *arguments, cwd=course)

    def said(self):
        return (self.folder / "coordinator/log").read_text("utf-8")


@pytest.fixture
def cluster(tmp_path):
    with contextlib.ExitStack() as stack:
        yield Cluster(tmp_path, stack)


def submissions(course):
    return json.loads((course / "results.json").read_text())["submissions"]


def recorded(course):
    with contextlib.closing(sqlite3.connect(course / "gradebook.db")) as db:
        query = """select student_id, sum(auto_score), count(*) from submitted_assignment a
            join submitted_notebook n on n.assignment_id = a.id join grade g on g.notebook_id = n.id group by a.id"""
        return sorted(db.execute(query))


def add_slow_students(course, known, count):
    slow = known.work["s002"] | {"colour": "import time\ntime.sleep(1.5)\ncolour = 'blue'"}
    for number in range(count):
        submit(course, f"slow{number}", fill(load(course / "release/hw/hw.ipynb"), **slow))
    return {f"slow{number}": known.marks["s002"] for number in range(count)}


def test_a_worker_killed_midway_loses_and_doubles_nothing(cluster, course, known, engine):
    wanted = known.marks | add_slow_students(course, known, 10)
    (victim, address), _ = cluster.worker("first"), cluster.worker("second")
    coordinator = cluster.grade(course)
    until(lambda: list(course.glob("autograded/slow*")) or coordinator.poll())
    until(lambda: any(key.startswith("_work") for key in cluster.client.processing()[address]) or coordinator.poll())
    victim.kill()
    assert coordinator.poll() is None, cluster.said()
    assert coordinator.wait() == 1, cluster.said()  # one is undecided, and one is cut short
    results = submissions(course)
    assert [(each["student"], [test["score"] for test in each["tests"]]) for each in results] == list(wanted.items())
    assert {tuple(each["protections"]) for each in results if each["tests"]} == {engine.protections}
    totals = [(student, sum(filter(None, marks)), 4) for student, marks in wanted.items() if marks]
    assert [row for row in recorded(course) if row[0] != "s005"] == totals

    def zygotes():
        import psutil

        return [child.pid for child in psutil.Process().children()]

    [before] = cluster.client.run(zygotes).values()
    assert cluster.grade(course, "--force").wait() == 1 and submissions(course) == results
    assert len(before) == 1 and list(cluster.client.run(zygotes).values()) == [before]


def test_a_worker_with_other_code_refuses_and_no_mark_is_made(cluster, course):
    cluster.worker("odd", change="# edited\n")
    assert cluster.grade(course).wait() == 2
    assert "refuses to grade: Mercer's code is" in cluster.said() and "Traceback" not in cluster.said()
    assert [row for row in recorded(course) if row[0] != "s005"] == []


def test_losing_the_workers_or_the_scheduler_stops_the_run_and_keeps_its_work(cluster, course, known):
    add_slow_students(course, known, 10)
    assert cluster.grade(course, "--wait=1").wait() == 2 and "no workers for 1 s" in cluster.said()
    cluster.worker("only")
    coordinator = cluster.grade(course)
    until(lambda: list(course.glob("autograded/slow*")) or coordinator.poll())
    cluster.client.close()
    cluster.scheduler.kill()
    assert coordinator.wait() == 2 and "run the command again" in cluster.said(), cluster.said()
    assert "Traceback" not in cluster.said()
    kept = {student: score for student, score, _ in recorded(course) if student != "s005"}
    assert kept["s001"] == 7 and None not in kept.values() and len(kept) < 15


def test_a_scheduler_that_is_not_there(course):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address, quick = f"127.0.0.1:{reserved.getsockname()[1]}", {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
        assert "cannot be reached" in mercer("grade", "--scheduler", address, cwd=course, env=quick, expect=2).stderr
