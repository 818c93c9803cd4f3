"""Forked execution: each notebook runs in a confined child of a process that has already imported the libraries."""

import contextlib
import functools
import itertools
import json
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from mercer.base.errors import GraderFault, MercerError
from mercer.base.settings import Settings
from mercer.process.channel import Channel, Closed, Message
from mercer.process.clock import GRACE, Clock, too_long
from mercer.process.confinement import LAYERS
from mercer.process.interface import CellRun, Files, JudgeProcess, Stopped
from mercer.process.outputs import Outputs, describe
from mercer.process.workspace import environment, send_workspace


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
        self, files: Files | None = None, readable: Sequence[Path] = (), seed: int = 0
    ) -> Iterator["ForkedSession"]:
        with self._fork("student", readable, files or {}, seed) as (control, channel, pid):
            yield ForkedSession(control, channel, pid, self._settings)

    @contextlib.contextmanager
    def judge(self, files: Files, seed: int) -> Iterator[JudgeProcess]:
        with self._fork("judge", (), files, seed) as (_, channel, pid):
            yield JudgeProcess(channel, pid)

    def close(self) -> None:
        """Stop every sandbox, also those still in use, and wait until they are gone."""
        self._connection.close()
        for control in list(self._controls):
            with contextlib.suppress(OSError):
                control.socket.shutdown(socket.SHUT_RDWR)
        if not self._used:
            self._zygote.terminate()
        self._zygote.wait()
        self._log.close()

    @contextlib.contextmanager
    def _fork(
        self, role: str, readable: Sequence[Path], files: Files, seed: int
    ) -> Iterator[tuple[Channel, Channel, int]]:
        self._used = True
        (near_control, far_control), (near, far) = socket.socketpair(), socket.socketpair()
        control, channel = Channel(near_control), Channel(near, trusted=role == "judge")
        with near_control, near:
            self._controls.add(control)
            try:
                request = json.dumps([role, [str(path.absolute()) for path in readable]]).encode()
                with far_control, far, contextlib.suppress(OSError):
                    socket.send_fds(self._connection, [request], [far_control.fileno(), far.fileno()])
                with contextlib.suppress(Closed):
                    send_workspace(channel, files, seed)
                try:
                    if cause := channel.receive().get("broken"):
                        raise GraderFault(cause)
                    pid = control.receive()["pid"]
                except Closed:
                    raise self._broken() if self._has_stopped() else GraderFault("its process did not start.") from None
                yield control, channel, pid
            finally:
                self._controls.discard(control)

    def _has_stopped(self) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._zygote.wait(1)
        return self._zygote.returncode is not None

    def _broken(self) -> MercerError:
        self._log.seek(0)
        last_words = self._log.read().decode("utf-8", "replace").strip()[-1500:]
        return MercerError(f"The process that runs notebooks has stopped. {last_words}".strip())


class ForkedSession:
    def __init__(self, control: Channel, channel: Channel, pid: int, settings: Settings) -> None:
        self.alive, self.seconds_used = True, 0.0
        self._control, self._channel, self._pid = control, channel, pid
        self._outputs = Outputs(settings)
        self._serials = itertools.count()

    def run(self, source: str, seconds: float) -> CellRun:
        try:
            content = self._exchange({"source": source}, b"", seconds).get("content")
        except Stopped as reason:
            return CellRun(self._outputs.take(), str(reason), stopped=True)
        content = content if isinstance(content, dict) and content else {"ename": "KeyboardInterrupt", "evalue": ""}
        return CellRun(self._outputs.take(), None if content.get("status") == "ok" else describe(content))

    def ask(self, request: bytes, seconds: float) -> bytes:
        try:
            return bytes(self._exchange({}, request, seconds)["payload"])
        finally:
            self._outputs.take()

    def _exchange(self, job: Message, payload: bytes, seconds: float) -> Message:
        serial, clock = next(self._serials), Clock(self._pid)
        try:
            self._channel.send(job | {"serial": serial}, payload, seconds + GRACE)
            if reply := self._await(serial, clock, seconds):
                return reply
            self._control.send({"interrupt": True})
            if not self._await(serial, clock, seconds + GRACE):
                self._kill()
            raise Stopped(too_long(seconds))
        except Closed:
            raise Stopped(self._cause_of_death()) from None
        finally:
            self.seconds_used += clock.seconds

    def _await(self, serial: int, clock: Clock, seconds: float) -> Message | None:
        with contextlib.suppress(TimeoutError):
            while (message := clock.receive(self._channel, seconds)).get("done") != serial:
                self._outputs.add(message.get("kind"), message.get("content"))
            return message
        return None

    def _cause_of_death(self) -> str:
        with contextlib.suppress(Closed):
            self._control.send({})
        try:
            if (cause := self._control.receive(GRACE)["ended"]) is None:
                raise GraderFault("the machine ran out of memory. Try fewer --jobs.")
            return str(cause)
        except TimeoutError:
            return "The Python process broke its connection to the grader."
        except Closed:
            # Only the grader's own end, or the machine, takes the keeper away: that must not become a mark.
            raise GraderFault("the sandbox was stopped from outside.") from None
        finally:
            self._kill()

    def _kill(self) -> None:
        self.alive = False
        self._control.close()
        self._channel.close()
