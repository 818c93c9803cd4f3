"""Each guard against its own target: files, a socket and a process that the test itself sets up.

Every attempt is made with no layer on, where it must succeed, so no test here can pass by accident.
"""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psutil
import pytest

from mercer.base.installation import bundled_root
from mercer.base.settings import Settings
from mercer.engines.forked.engine import ForkedEngine
from mercer.process.confinement import LAYERS, is_sandboxed
from support import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines")

SETTINGS = Settings(memory_mb=200, processes=20, disk_mb=8, environment=("SHARED_ON_PURPOSE",))
BUSY = "import time; time.sleep(1.5)"  # long enough for the keeper to look
# Each is a cell that raises unless it got through, and the layers of which any one stops it.
ATTEMPTS = {
    "read the course": ("open('{course}/secret').read()", "landlock namespaces"),
    "read a course among the libraries": ("open('{library}/course/secret').read()", "landlock namespaces"),
    "read the bundled course": ("open('{bundled}/nbgrader_config.py').read()", "landlock namespaces"),
    "list the course": ("assert os.listdir('{course}')", "landlock namespaces"),
    "read the grader's variables": (
        "assert open('/proc/{victim}/environ').read()",
        "namespaces privileges" if os.getuid() == 0 else "namespaces landlock",  # root's powers outrank Landlock here
    ),
    "write the gradebook": ("open('{course}/secret', 'a').write('x')", "landlock namespaces"),
    "write a library": ("open('{library}/module.py', 'a').write('#')", "landlock namespaces"),
    "truncate a file": ("os.truncate('{course}/secret', 1)", "landlock namespaces seccomp"),
    "chmod a library": (
        "os.chmod('{library}/module.py', 0o606); assert os.stat('{library}/module.py').st_mode & 0o777 == 0o606",
        "namespaces seccomp",
    ),
    "connect by TCP": ("socket.create_connection(('127.0.0.1', {port}), 2)", "namespaces seccomp"),
    "send by UDP": ("socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))", "namespaces seccomp"),
    "connect to a local socket": ("socket.socket(socket.AF_UNIX).connect('{course}/socket')", "namespaces seccomp"),
    "signal a process": ("os.kill({victim}, signal.SIGCONT)", "namespaces seccomp"),
    "limit a process": ("resource.prlimit({victim}, resource.RLIMIT_CORE, (0, 0))", "namespaces seccomp"),
    "keep root's powers": (
        "assert os.getuid() or int(open('/proc/self/status').read().split('CapEff:')[1].split()[0], 16)\n"
        "assert os.getuid() == {uid}",
        "privileges" if os.getuid() == 0 else "",
    ),
    "take memory": ("block = b'x' * 400 * 2**20", "limits"),
    "take shared memory": (
        f"m = mmap.mmap(-1, 400 * 2**20)\nfor _ in range(400): m.write(b'x' * 2**20)\n{BUSY}",
        "limits",
    ),
    "take disk in one file": ("open('big', 'wb').write(b'x' * 20 * 2**20)", "limits namespaces"),
    "take disk in many files": (
        f"for i in range(20): open(str(i), 'wb').write(b'x' * 2**20)\n{BUSY}",
        "limits namespaces",
    ),
    "start many processes": (f"all = [subprocess.Popen(['sleep', '9']) for _ in range(40)]\n{BUSY}", "limits"),
}
IMPORTS = "import mmap, os, resource, signal, socket, subprocess"
WITHOUT = {f"without {layer}": set(LAYERS) - {layer} for layer in ("namespaces", "landlock")}
ALONE = [pytest.param({layer}, id=f"only {layer}", marks=pytest.mark.e2e) for layer in LAYERS]
SETS = [pytest.param(layers, id=name) for name, layers in ({"none": set(), "all": set(LAYERS)} | WITHOUT).items()]


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    course, library = tmp_path_factory.mktemp("course"), tmp_path_factory.mktemp("library")
    for folder in (course, library / "course"):
        folder.mkdir(exist_ok=True)
        (folder / "secret").write_text("the solution")
    (library / "module.py").write_text("")
    victim = subprocess.Popen(["sleep", "3600"])
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as local:
        local.bind(str(course / "socket"))
        local.listen()
        port = tcp.getsockname()[1]
        yield {"course": course, "library": library, "bundled": bundled_root(), "victim": victim.pid, "port": port}
    victim.kill()
    victim.wait()


@pytest.fixture(scope="module", params=SETS + ALONE)
def confined(request, targets):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(targets["library"]))
        patch.setenv("GRADER_TOKEN", "secret")
        patch.setenv("SHARED_ON_PURPOSE", "yes")
        engine = ForkedEngine(SETTINGS, [targets["course"], targets["library"] / "course"], request.param)
    with contextlib.closing(engine):
        if set(engine.protections) != request.param and not is_sandboxed(engine.protections):
            pytest.skip(f"this machine lacks a layer: {engine.problems}")
        yield engine


def test_an_attempt_gets_through_only_without_its_guard(confined, targets):
    active, errors = set(confined.protections), {}
    for attempt, (source, guards) in ATTEMPTS.items():
        if not active or active & set(guards.split()):
            (targets["library"] / "module.py").chmod(0o644)
            with confined.session() as session:
                errors[attempt] = session.run(f"{IMPORTS}\n{source.format(uid=os.getuid(), **targets)}", 60).error
    assert {attempt: error for attempt, error in errors.items() if bool(error) != bool(active)} == {}


def test_honest_work_runs(confined):
    source = """
import module, os, shutil, subprocess, tempfile, sklearn.neighbors
from joblib import Parallel, delayed
shutil.copy("given.txt", tempfile.mkdtemp())
assert subprocess.check_output(["cat", "given.txt"]) == b"given"
assert Parallel(2)(delayed(abs)(-i) for i in range(2)) == [0, 1]
assert "GRADER_TOKEN" not in os.environ and os.environ["SHARED_ON_PURPOSE"] == "yes"
assert b"GRADER_TOKEN" not in open("/proc/self/environ", "rb").read()
"""
    with confined.session({"given.txt": b"given"}) as session:
        assert session.run(source, 120).error is None


def test_nothing_is_left_behind(confined):
    seconds = f"600.{uuid.uuid4().int % 10**9}"

    def stragglers():
        return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", seconds]]

    with confined.session() as session:
        run = session.run(
            f"import os, time\nos.system('setsid sleep {seconds} &'); time.sleep(0.5); print(os.getcwd())", 30
        )
        assert len(stragglers()) == 1
    scratch, deadline = Path(run.outputs[0]["text"].strip()), time.monotonic() + 30
    while (stragglers() or scratch.exists()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not stragglers() and not scratch.exists()


def test_one_sandbox_cannot_read_another(confined):
    with confined.session({"mine.txt": b"x"}) as first, confined.session() as second:
        path = first.run("import os; print(os.path.abspath('mine.txt'))", 30).outputs[0]["text"].strip()
        error = second.run(f"open({path!r})", 30).error
    assert bool(error) == bool({"landlock", "namespaces"} & set(confined.protections))


AS_A_USER = """
import os, sys
from pathlib import Path
from mercer.process.confinement.linux import call
# In a private mount namespace, open a way to a Python or a checkout that lies in root's home.
call("unshare", 0x20000)
call("mount", None, "/", None, 0x44000, None)
needed = {Path(path).resolve(): os.open(path, os.O_PATH) for path in (sys.base_prefix, sys.prefix, ".")}
closed = {parent for path in needed for parent in (path, *path.parents) if not parent.stat().st_mode & 1}
for folder in sorted(closed):
    call("mount", "tmpfs", str(folder), "tmpfs", 0, "mode=1777")
for path, descriptor in needed.items():
    if closed & set(path.parents):
        path.mkdir(parents=True, exist_ok=True)
        call("mount", f"/proc/self/fd/{descriptor}", str(path), None, 0x1000, None)
os.chdir(list(needed)[-1])
os.setgroups([]), os.setgid(54321), os.setuid(54321)
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
"""


@pytest.mark.e2e
def test_the_same_holds_for_an_ordinary_user(engine):
    if os.getuid() != 0 or "namespaces" not in engine.protections:
        pytest.skip("these tests already run as one, or root cannot become one here")
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, 54321, 54321)
        pytest_ = ["-m", "pytest", __file__, "-m", "not e2e", "-q", "-p", "no:cacheprovider", f"--basetemp={home}/t"]
        env = os.environ | {"HOME": home, "USER": "ordinary"}
        done = subprocess.run(
            [sys.executable, "-c", AS_A_USER, *pytest_], cwd=ROOT, env=env, capture_output=True, text=True
        )
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout[-3000:] + done.stderr
