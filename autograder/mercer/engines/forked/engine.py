"""Forked execution: each notebook runs in a confined child of a process that has already imported the libraries."""

import contextlib
import functools
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from mercer.base.errors import GraderFault, MercerError
from mercer.base.settings import Settings
from mercer.engines.forked.session import ForkedSession
from mercer.process.channel import Channel, Closed
from mercer.process.confinement import LAYERS
from mercer.process.interface import CellRun, Files, JudgeProcess, Setup
from mercer.process.workspace import environment, send_workspace

_MOST_PARENTS = 12
_START_SECONDS = 300


@dataclass(frozen=True)
class _Parent:
    connection: socket.socket
    done: tuple[CellRun, ...] = ()


class ForkedEngine:
    def __init__(
        self,
        settings: Settings,
        hidden: Sequence[Path],
        layers: Collection[str] = tuple(LAYERS),
        *,
        basics_only: bool = False,
    ) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._controls: set[Channel] = set()
        self._used = False
        self._parents: dict[Setup, _Parent] = {}  # the last one used is last
        self._forking = threading.Lock()
        self._connection, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            self._zygote = subprocess.Popen(
                [sys.executable, "-P", "-m", "mercer.engines.forked.zygote", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=environment(settings),
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                start_new_session=True,  # it outlives Ctrl-C just long enough to clean up
            )
        options = {"settings": asdict(settings), "hidden": [str(p.absolute()) for p in hidden], "layers": list(layers)}
        self._connection.send(json.dumps(options | {"basics_only": basics_only}).encode())

    @functools.cached_property
    def problems(self) -> dict[str, str]:
        try:
            return dict(json.loads(self._connection.recv(2**16)))
        except (OSError, ValueError):
            raise self._broken() from None

    @property
    def protections(self) -> tuple[str, ...]:
        with self._lock:
            return tuple(layer for layer, problem in self.problems.items() if not problem)

    @contextlib.contextmanager
    def session(
        self, files: Files | None = None, readable: Sequence[Path] = (), setup: Setup | None = None
    ) -> Iterator[ForkedSession]:
        with self._fork("student", readable, files or {}, setup) as (control, channel, pid, done):
            yield ForkedSession(control, channel, pid, self._settings, done)

    @contextlib.contextmanager
    def judge(self, files: Files, setup: Setup | None = None) -> Iterator[JudgeProcess]:
        with self._fork("judge", (), files, setup) as (_, channel, pid, done):
            yield JudgeProcess(channel, pid, len(done))

    def close(self) -> None:
        """Stop every sandbox, also those still in use, and wait until they are gone."""
        self._connection.close()
        for parent in list(self._parents.values()):
            parent.connection.close()
        for control in list(self._controls):
            with contextlib.suppress(OSError):
                control.socket.shutdown(socket.SHUT_RDWR)
        if not self._used:
            self._zygote.terminate()
        self._zygote.wait()
        self._log.close()

    @contextlib.contextmanager
    def _fork(
        self, role: str, readable: Sequence[Path], files: Files, setup: Setup | None
    ) -> Iterator[tuple[Channel, Channel, int, tuple[CellRun, ...]]]:
        self._used = True
        (near_control, far_control), (near, far) = socket.socketpair(), socket.socketpair()
        control, channel = Channel(near_control), Channel(near, trusted=role == "judge")
        with near_control, near:
            self._controls.add(control)
            try:
                with far_control, far, self._forking:
                    parent = self._parent_for(setup or Setup())
                    request = {"role": role, "readable": [str(path.absolute()) for path in readable]}
                    _send(parent.connection, request, far_control, far)
                with contextlib.suppress(Closed):
                    send_workspace(channel, files)
                try:
                    if cause := channel.receive().get("broken"):
                        raise GraderFault(cause)
                    pid = control.receive()["pid"]
                except Closed:
                    raise self._broken() if self._has_stopped() else GraderFault("its process did not start.") from None
                yield control, channel, pid, parent.done
            finally:
                self._controls.discard(control)

    def _parent_for(self, setup: Setup) -> _Parent:
        parent = self._parents.pop(setup, None) or self._new_parent(setup)
        if len(self._parents) == _MOST_PARENTS:
            oldest = self._parents.pop(next(iter(self._parents))).connection
            if oldest is not self._connection:
                oldest.close()
        self._parents[setup] = parent
        return parent

    def _new_parent(self, setup: Setup) -> _Parent:
        """It runs the setup as far as that goes without an error, and without leaving what a fork cannot inherit."""
        jobs = setup.jobs if "namespaces" in self.protections else ()
        if not jobs and not setup.imports:
            return _Parent(self._connection)
        connection, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        near, far = socket.socketpair()
        channel, done, pid = Channel(near), list[CellRun](), 0
        with near, contextlib.suppress(Closed, TimeoutError):
            with theirs, far:
                _send(self._connection, {"role": "parent", "imports": setup.imports, "runs": bool(jobs)}, theirs, far)
            send_workspace(channel, dict(setup.files) if jobs else {})
            ready = channel.receive(_START_SECONDS)
            session = ForkedSession(None, channel, pid := ready["pid"], self._settings)
            for job in jobs if ready["fit"] else ():
                if (run := session.run(job, self._settings.cell_seconds)).error or not session.last_reply["fit"]:
                    break
                done.append(run)
            if ready["fit"] and len(done) == len(jobs):
                channel.send({"end": True})
                return _Parent(connection, tuple(done))
        connection.close()
        if pid:
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
        return self._new_parent(replace(setup, jobs=jobs[: len(done)]) if jobs else Setup())

    def _has_stopped(self) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._zygote.wait(1)
        return self._zygote.returncode is not None

    def _broken(self) -> MercerError:
        self._log.seek(0)
        last_words = self._log.read().decode("utf-8", "replace").strip()[-1500:]
        return MercerError(f"The process that runs notebooks has stopped. {last_words}".strip())


def _send(connection: socket.socket, request: Mapping[str, object], *sockets: socket.socket) -> None:
    with contextlib.suppress(OSError):  # the missing reply will tell
        socket.send_fds(connection, [json.dumps(request).encode()], [each.fileno() for each in sockets])
