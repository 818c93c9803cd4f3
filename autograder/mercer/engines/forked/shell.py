"""ipykernel's shell without the kernel around it: its messages go down a socket, not through ZeroMQ."""

import asyncio
import builtins
import contextlib
import contextvars
import fcntl
import getpass
import inspect
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import types
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from ipykernel.compiler import XCachingCompiler, get_tmp_directory
from ipykernel.zmqshell import ZMQInteractiveShell
from IPython.core.error import StdinNotImplementedError
from jupyter_client.jsonutil import json_default
from jupyter_client.session import Session
from traitlets.config import Config

from mercer.engines import agent
from mercer.engines.forked import figures, plain_cells, tracebacks
from mercer.engines.forked.copies import Copies
from mercer.process.channel import MAX_HEAD, Channel, Message
from mercer.process.workspace import move_in


class _Link:
    """The way out of the process. It gathers printed text, and keeps an interrupt from splitting a message."""

    def __init__(self) -> None:
        self.channel: Channel | None = None
        self.pid = os.getpid()
        self.busy = False
        self.text_room = 0
        self.descriptors: dict[str, int] = {}
        self._lock = threading.RLock()
        self._sending = False
        self._name, self._texts, self._flushed = "stdout", list[str](), 0.0

    def interrupt(self, *_: object) -> None:
        if self.busy and not self._sending:
            raise KeyboardInterrupt

    def write(self, name: str, text: str) -> None:
        if os.getpid() != self.pid:  # a process that the student's code forked
            os.write(1 if name == "stdout" else 2, text.encode("utf-8", "replace"))
        elif self.text_room >= 0:
            with self._lock:
                if name != self._name:
                    self.flush()
                self._name = name
                self._texts.append(text[: self.text_room + 1])
                self.text_room -= len(text)
                if time.monotonic() - self._flushed > 0.05:
                    self.flush()

    def flush(self) -> None:
        with self._lock:
            text, self._texts, self._flushed = "".join(self._texts), [], time.monotonic()
            if text:
                self.send({"kind": "stream", "content": {"name": self._name, "text": text}})

    def drain_descriptors(self) -> None:
        """Take what compiled code and child processes wrote."""
        for name, descriptor in self.descriptors.items():
            with contextlib.suppress(OSError):
                if data := os.pread(descriptor, 2**20, 0):
                    os.ftruncate(descriptor, 0)
                    self.write(name, data.decode("utf-8", "replace"))

    def send(self, message: Message, payload: bytes = b"") -> None:
        if self.channel and os.getpid() == self.pid:
            with self._lock:
                self._sending = True
                try:
                    self.channel.send(message, payload)
                finally:
                    self._sending = False


_link = _Link()
_context = contextvars.Context()  # one for all cells: NumPy keeps its settings in it


class _Stream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, name: str) -> None:
        self.name = name

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        _link.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1 if self.name == "stdout" else 2

    def close(self) -> None:
        pass


class _Messages(Session):
    def send(self, stream: Any, msg_or_type: Any, content: Any = None, *args: Any, **kwargs: Any) -> None:
        kind = msg_or_type if isinstance(msg_or_type, str) else msg_or_type["msg_type"]
        content = dict(content if isinstance(msg_or_type, str) else msg_or_type["content"])
        if "data" in content:
            data = {k: json_default(v) if isinstance(v, bytes) else v for k, v in content["data"].items()}
            content["data"] = {
                mime: _fitted(mime, value) if isinstance(value, str) else None for mime, value in data.items()
            }
            content["metadata"] = {k: v for k, v in (content["metadata"] or {}).items() if k.startswith("image/")}
        elif kind == "error":
            content |= {"evalue": content["evalue"][:2000], "traceback": [t[:4000] for t in content["traceback"][-25:]]}
        _link.flush()
        if len(json.dumps(content, default=str)) > MAX_HEAD - 100:
            kind, content = "stream", {"name": "stdout", "text": "[Output cut: this one is over 8 MB.]\n"}
        _link.send({"kind": kind, "content": content})


def _fitted(mime: str, value: str) -> str:
    return value[: max(_link.text_room, 0) + 1] if mime == "text/plain" else value


class _Compiler(XCachingCompiler):
    def get_code_name(self, raw_code: str, code: str, number: int) -> str:
        digest = zlib.crc32(raw_code.encode("utf-8", "replace"))  # ipykernel's own hash is written in Python
        name = f"{get_tmp_directory()}/{digest}.py"
        inspect.modulesbyfile[name] = ""  # or each line of a traceback searches all modules for the cell's, in vain
        return name


class _Shell(ZMQInteractiveShell):
    def enable_gui(self, gui: Any = None) -> None:
        """Inline plots need no event loop."""

    def ask_exit(self) -> None:
        """A stray exit() should not cost the cells below it."""

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        return plain_cells.may_await(raw_cell) and super().should_run_async(raw_cell, **options)

    def _tee(self, channel: Any) -> Any:
        return contextlib.nullcontext()  # IPython would keep all printed text in its history

    def _format_exception_for_storage(self, exception: BaseException, *_: Any, **__: Any) -> dict[str, Any]:
        return {"ename": type(exception).__name__, "evalue": "", "traceback": []}  # or each is formatted twice

    def system(self, cmd: str) -> None:
        """A shell line, on a pipe: a pseudo-terminal would need /dev/pts, where the instructor's own is."""
        command = self.var_expand(cmd, depth=1)  # type: ignore[no-untyped-call]
        options: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
        with subprocess.Popen(command, shell=True, executable=shutil.which("bash"), **options) as process:
            try:
                while process.stdout and (text := process.stdout.readline(2**16)):
                    sys.stdout.write(text)
            except BaseException:
                process.kill()
                raise
        self.user_ns["_exit_code"] = process.returncode


# Libraries such as tqdm and rich recognise a notebook by this name.
_Shell.__name__ = ZMQInteractiveShell.__name__


def make_shell(folder: str) -> Any:
    """Build the shell once, before forking. IPython keeps its profile in `folder`."""
    config = Config({"HistoryManager": {"enabled": False}})
    shell: Any = _Shell.instance(config=config, ipython_dir=folder, compiler_class=_Compiler)
    shell.displayhook.session = shell.display_pub.session = _Messages(username="student")
    shell.kernel = types.SimpleNamespace(shell=shell, eventloop=None)
    shell.extension_manager.load_extension("storemagic")
    shell.db.keys()  # IPython may make it on first use, which needs the profile's folder
    agent.prepare()
    figures.skip_unseen_drawing()
    tracebacks.remember_colours()
    plain_cells.skip_needless_tokenizing()
    return shell


def serve_student(shell: Any, channel: Channel, text_limit: int, is_fit: Callable[[], bool] | None = None) -> None:
    """Run cells and requests as the grader sends them, until it hangs up or says that this is the end.

    A process that will be a parent has `is_fit`, and says after each cell whether it still can be.
    """
    _link.channel, _link.pid = channel, os.getpid()
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        with tempfile.TemporaryFile("a+b") as file:
            fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)
            os.dup2(file.fileno(), descriptor)
        _link.descriptors[name] = descriptor
    sys.stdout, sys.stderr = _Stream("stdout"), _Stream("stderr")
    builtins.input = getpass.getpass = _no_input
    shell.starting_dir = os.getcwd()
    shell.db = type(shell.db)(tempfile.mkdtemp())  # for %store: the profile that the shell was built with is gone
    move_in(channel.receive())
    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    copies = Copies()
    _link.send({"ready": True, "pid": os.getpid(), "fit": is_fit and is_fit()})
    is_unchanged = None  # in a copy that may be woken twice
    while True:
        if "end" in (message := channel.receive()):
            if not (is_unchanged and is_unchanged() and copies.sleep_again()):
                break
            is_unchanged = None
            continue
        _link.text_room = text_limit
        reply: dict[str, Any] = {}
        payload = b""
        if "save" in message:
            if (number := copies.save()) == -1:
                _link.pid = os.getpid()
                is_unchanged = agent.watch(message["save"]) if message["save"] else None
                continue
            reply = {"number": number}
        elif "resume" in message:
            reply = {"is_true": copies.is_true(message["resume"])}
        else:
            with _interruptible():
                if "job" in message:
                    _context.run(agent.before_cell, message["job"])
                    reply = _run_in(loop, _context, shell, message["job"]["source"])
                else:
                    payload = _context.run(agent.handle, message["payload"])
            if "job" in message:
                reply |= {"seen": agent.after_cell(), "fit": is_fit and is_fit()}
        if os.getpid() != _link.pid:
            os._exit(0)
        _link.drain_descriptors()
        _link.flush()
        _link.send({"done": message["serial"], "content": reply}, payload)
        if reply.get("is_true"):
            _link.send({"copy_ended": copies.wake(message["resume"])})
    _link.channel = None
    if is_fit:
        loop.close()


def in_notebooks_context(work: Callable[[], None]) -> None:
    _context.run(work)


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    signal.signal(signal.SIGINT, _link.interrupt)
    try:
        _link.busy = True
        yield
    except KeyboardInterrupt:
        pass
    finally:
        _link.busy = False


def _run_in(loop: asyncio.AbstractEventLoop, context: contextvars.Context, shell: Any, source: str) -> dict[str, str]:
    task = loop.create_task(_run(shell, source), context=context)
    try:
        failure = loop.run_until_complete(task)
    finally:
        task.cancel()
    if failure is None:
        return {"status": "ok"}
    try:
        text = str(failure)[:2000]
    except Exception:
        text = ""
    return {"status": "error", "ename": type(failure).__name__, "evalue": text}


async def _run(shell: Any, source: str) -> BaseException | None:
    """Run a cell inside the event loop, as a kernel does."""
    try:
        python = shell.transform_cell(source) if plain_cells.may_await(source) else None
    except Exception:
        python = None  # run_cell meets the same error, and shows it
    if python is not None and shell.should_run_async(source, transformed_cell=python):
        result = await shell.run_cell_async(source, store_history=True, transformed_cell=python)
        shell.events.trigger("post_execute")
        shell.events.trigger("post_run_cell", result)
    else:
        result = shell.run_cell(source, store_history=True)
    failure: BaseException | None = result.error_before_exec if result.error_in_exec is None else result.error_in_exec
    return failure


def _no_input(*_: object, **__: object) -> NoReturn:
    raise StdinNotImplementedError("raw_input was called, but this frontend does not support input requests.")
