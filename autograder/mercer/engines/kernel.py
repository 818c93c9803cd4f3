"""Execution in an ordinary Jupyter kernel. It works on every system, and it is not confined."""

import base64
import contextlib
import json
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

from mercer.base.errors import GraderFault
from mercer.base.files import write_files
from mercer.base.settings import Settings
from mercer.process.channel import Closed, over_pipes, parse
from mercer.process.clock import GRACE, Clock, too_long
from mercer.process.confinement import LAYERS
from mercer.process.interface import CellRun, Files, Job, JudgeProcess, Setup, Stopped
from mercer.process.outputs import Outputs, describe
from mercer.process.workspace import environment, send_workspace

_AGENT = "__import__('mercer.engines.agent').engines.agent"
_START_SECONDS = 120


class _OwnPython(KernelManager):
    """A kernel in Mercer's own environment, whatever kernels the machine has registered."""

    @property
    def kernel_spec(self) -> KernelSpec:
        launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=[*launch, "--HistoryManager.hist_file=:memory:"], language="python")


class KernelEngine:
    protections: tuple[str, ...] = ()
    problems: Mapping[str, str] = dict.fromkeys(LAYERS, "an ordinary kernel cannot be confined")

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._closed = threading.Event()

    @contextlib.contextmanager
    def session(
        self, files: Files | None = None, readable: Sequence[Path] = (), setup: Setup | None = None
    ) -> Iterator["KernelSession"]:
        with tempfile.TemporaryDirectory(prefix="mercer-", ignore_cleanup_errors=True) as folder:
            (work := Path(folder, "work")).mkdir()
            write_files(work, files or {})
            # Local sockets where there are any: kernels that start together can race for a TCP port.
            where = {} if sys.platform == "win32" else {"transport": "ipc", "ip": f"{folder}/kernel"}
            manager = _OwnPython(connection_file=f"{folder}/kernel.json", **where)
            env = environment(self._settings) | {"IPYTHONDIR": folder}
            manager.start_kernel(cwd=str(work), env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            client = manager.client()
            try:
                client.start_channels(stdin=False, hb=False)
                session = KernelSession(manager, client, self._settings, self._closed)
                try:
                    client.wait_for_ready(timeout=_START_SECONDS)
                    session.evaluate(f"{_AGENT}.prepare()", _START_SECONDS)
                except (RuntimeError, Stopped) as error:
                    raise GraderFault(f"the kernel did not start ({error})") from error
                session.seconds_used = 0.0
                yield session
            finally:
                client.stop_channels()
                manager.shutdown_kernel(now=True)

    @contextlib.contextmanager
    def judge(self, files: Files, setup: Setup | None = None) -> Iterator[JudgeProcess]:
        with tempfile.TemporaryDirectory(prefix="mercer-", ignore_cleanup_errors=True) as folder:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "mercer.judge"],
                cwd=folder,
                env=environment(self._settings) | {"MPLBACKEND": "agg"},
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            assert process.stdout and process.stdin
            channel = over_pipes(process.stdout, process.stdin)
            try:
                try:
                    send_workspace(channel, files)
                    channel.receive(_START_SECONDS)
                except (Closed, TimeoutError) as error:
                    raise GraderFault("the judge did not start.") from error
                yield JudgeProcess(channel, process.pid)
            finally:
                channel.close()
                process.kill()
                process.wait()

    def close(self) -> None:
        self._closed.set()


class KernelSession:
    def __init__(self, manager: Any, client: Any, settings: Settings, closed: threading.Event) -> None:
        self.alive, self.seconds_used = True, 0.0
        self._manager, self._client, self._closed = manager, client, closed
        self._outputs = Outputs(settings)

    def run(self, job: Job | str, seconds: float) -> CellRun:
        job = Job(job) if isinstance(job, str) else job
        try:
            self._tell({"op": "before-cell", "job": asdict(job)})
            content = self._execute(job.source, seconds)
            run = CellRun(self._outputs.take(), None if content["status"] == "ok" else describe(content))
        except Stopped as reason:
            run = CellRun(self._outputs.take(), str(reason), stopped=True, timed_out=reason.timed_out)
        with contextlib.suppress(Stopped):
            return replace(run, seen=self._tell({"op": "after-cell"})) if job.is_test and self.alive else run
        return run

    def save(self, watched: Sequence[str] = ()) -> None:
        return None

    def resume(self, number: int) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def _tell(self, request: dict[str, Any]) -> dict[str, Any]:
        reply = parse(self.ask(json.dumps(request).encode(), _START_SECONDS))
        return reply if isinstance(reply, dict) else {}

    def ask(self, request: bytes, seconds: float) -> bytes:
        text = self.evaluate(f"{_AGENT}.handle_text({base64.b64encode(request).decode()!r})", seconds)
        try:
            return base64.b64decode(text.strip("'"))
        except ValueError:
            return b""

    def evaluate(self, expression: str, seconds: float) -> str:
        """The repr of an expression. No input transformer sees it, and it leaves no trace in the history."""
        try:
            content = self._execute("", seconds, silent=True, user_expressions={"value": expression})
        finally:
            self._outputs.take()
        return str(content.get("user_expressions", {}).get("value", {}).get("data", {}).get("text/plain", ""))

    def _execute(self, source: str, seconds: float, **options: Any) -> dict[str, Any]:
        clock = Clock(self._manager.provisioner.pid)
        request = self._client.execute(source, allow_stdin=False, stop_on_error=False, **options)
        try:
            if reply := self._await(request, clock, seconds):
                return reply
            self._manager.interrupt_kernel()
            self.alive = self._await(request, clock, seconds + GRACE) is not None
            raise Stopped(too_long(seconds), timed_out=True)
        finally:
            self.seconds_used += clock.seconds

    def _await(self, request: str, clock: Clock, seconds: float) -> dict[str, Any] | None:
        idle = False
        while clock.seconds < seconds:
            if self._closed.is_set():
                raise GraderFault("it was stopped.")
            try:
                message = (self._client.get_shell_msg if idle else self._client.get_iopub_msg)(timeout=0.1)
            except queue.Empty:
                if not self._manager.is_alive():
                    self.alive = False
                    raise Stopped("The Python process crashed or exited.") from None
                continue
            if message["parent_header"].get("msg_id") != request:
                continue
            if idle:
                return dict(message["content"])
            idle = message["msg_type"] == "status" and message["content"].get("execution_state") == "idle"
            self._outputs.add(message["msg_type"], message["content"])
        return None
