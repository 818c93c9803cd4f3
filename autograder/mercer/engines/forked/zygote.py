"""The warm parent of all sandboxes. A child inherits its memory, so it never sees a hidden test or an answer."""

import contextlib
import functools
import gc
import json
import os
import re
import shutil
import signal
import socket
import sys
import tempfile
from typing import Any

from mercer.base.settings import read_settings
from mercer.engines.forked.huge_pages import use_huge_pages
from mercer.engines.forked.keeper import keep
from mercer.process.channel import Channel
from mercer.process.confinement.sandbox import Sandbox, make_sandbox, probe

_IPYTHONS = re.compile(r"In|Out|get_ipython|exit|quit|open|_{1,3}|_i*\d*|_[iod]h")


def main(connection: socket.socket) -> None:
    gc.disable()
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})  # until there is just one folder to remove
    options = json.loads(connection.recv(2**20))
    settings, problems = read_settings(options["settings"]), probe(options["layers"])
    layers = [layer for layer, problem in problems.items() if not problem]
    connection.send(json.dumps(problems).encode())
    with tempfile.TemporaryDirectory(prefix="mercer-") as folder:
        signal.signal(signal.SIGTERM, functools.partial(_not_needed, folder))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})
        shell = _warm_shell(layers, folder, basics_only=options["basics_only"])
        _serve(connection, shell, make_sandbox(layers, settings, [], options["hidden"]), options["hidden"], folder)


def _not_needed(folder: str, *_: object) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _warm_shell(layers: list[str], folder: str, *, basics_only: bool) -> Any:
    if "namespaces" not in layers:
        os.environ["JOBLIB_MULTIPROCESSING"] = "0"  # its locks live in /dev/shm, which only a namespace makes private
    if "seccomp" in layers:
        from mercer.process.confinement import seccomp  # finding its library starts a process, so do it once

        seccomp.compiled(True, True, None)  # the filter that goes with namespaces

    from mercer.engines.forked.shell import make_shell
    from mercer.engines.forked.warm import warm_up

    with tempfile.TemporaryDirectory(dir=folder) as profile:
        shell = make_shell(profile)
        warm_up(shell, basics_only=basics_only)
    gc.set_threshold(10_000)  # plots and sympy make many objects and little garbage
    return shell


def _serve(connection: socket.socket, shell: Any, usual: Sandbox, hidden: list[str], folder: str) -> None:
    """Fork for each request, until the grader hangs up and every child has ended."""
    from mercer.engines.forked.parent import become_parent
    from mercer.engines.forked.shell import serve_student

    gc.freeze()  # or a child's first collection would copy every page that holds an object
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    is_packed = False
    while True:
        message, descriptors, _, _ = socket.recv_fds(connection, 2**16, 2)
        if not message:
            break
        request = json.loads(message)
        if not os.fork():
            try:
                connection.close()
                for each in (signal.SIGCHLD, signal.SIGTERM):
                    signal.signal(each, signal.SIG_DFL)
                first, second = (socket.socket(fileno=each) for each in descriptors)
                if request["role"] == "parent":
                    with second:
                        become_parent(shell, Channel(second), usual, folder, request["imports"], request["runs"])
                    _serve(first, shell, usual, hidden, folder)
                else:
                    more, settings = request["readable"], usual.settings
                    sandbox = make_sandbox(usual.layers, settings, more, hidden) if more else usual
                    student = functools.partial(serve_student, shell, text_limit=int(settings.cell_text_kb * 1000))
                    serve = student if request["role"] == "student" else functools.partial(_serve_judge, shell)
                    keep(sandbox, Channel(first), Channel(second), serve)
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)
        if request["role"] != "parent" and not is_packed:
            use_huge_pages()  # while the first notebook runs, so that it need not wait
            is_packed = True
    with contextlib.suppress(ChildProcessError):
        os.wait()  # with SIGCHLD ignored, this waits for every keeper to clean up


def _serve_judge(shell: Any, channel: Channel) -> None:
    from mercer.engines.forked.shell import in_notebooks_context
    from mercer.judge.process import serve_judge

    namespace = shell.user_ns
    for name in list(namespace):
        if _IPYTHONS.fullmatch(name):
            del namespace[name]  # IPython's own, such as `In`: a test that reads them means the student's
    in_notebooks_context(lambda: serve_judge(channel, namespace))


if __name__ == "__main__":
    with contextlib.suppress(BrokenPipeError, ConnectionResetError):  # the grader has gone
        main(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
