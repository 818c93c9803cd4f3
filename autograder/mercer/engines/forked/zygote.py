"""The warm parent of all sandboxes. A child inherits its memory, so it never sees a master or a submission."""

import contextlib
import gc
import json
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable

from mercer.base.settings import read_settings
from mercer.engines.forked.huge_pages import use_huge_pages
from mercer.engines.forked.keeper import keep
from mercer.process.channel import Channel
from mercer.process.confinement.sandbox import make_sandbox, probe


def main(connection: socket.socket) -> None:
    options = json.loads(connection.recv(2**20))
    settings, problems = read_settings(options["settings"]), probe(options["layers"])
    layers = [layer for layer, problem in problems.items() if not problem]
    connection.send(json.dumps(problems).encode())
    if "namespaces" not in layers:
        os.environ["JOBLIB_MULTIPROCESSING"] = "0"  # its locks live in /dev/shm, which only a namespace makes private
    if "seccomp" in layers:
        import mercer.process.confinement.seccomp  # noqa: F401 (finding its library starts a process, so do it once)

    from mercer.engines.forked.shell import make_shell, serve_student
    from mercer.engines.forked.warm import warm_up

    gc.disable()
    with tempfile.TemporaryDirectory(prefix="mercer-") as profile:
        shell = make_shell(profile)
        warm_up(shell, basics_only=options["basics_only"])

    roles: dict[str, Callable[[Channel], None]] = {
        "student": lambda channel: serve_student(shell, channel, int(settings.cell_text_kb * 1000)),
        "judge": _serve_judge,
    }
    usual = make_sandbox(layers, settings, [], options["hidden"])
    gc.freeze()  # or a child's first collection would copy every page that holds an object
    gc.set_threshold(10_000)  # plots and sympy make many objects and little garbage
    gc.enable()
    use_huge_pages()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        request, descriptors, _, _ = socket.recv_fds(connection, 2**16, 2)
        if not request:
            break
        if not os.fork():
            try:
                connection.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                role, readable = json.loads(request)
                sandbox = make_sandbox(layers, settings, readable, options["hidden"]) if readable else usual
                control, channel = (Channel(socket.socket(fileno=each)) for each in descriptors)
                keep(sandbox, control, channel, roles[role])
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)
    with contextlib.suppress(ChildProcessError):
        os.wait()  # with SIGCHLD ignored, this waits for every keeper to clean up


def _serve_judge(channel: Channel) -> None:
    from mercer.judge.process import serve_judge  # it needs more than the basics

    serve_judge(channel)


if __name__ == "__main__":
    with contextlib.suppress(BrokenPipeError, ConnectionResetError):  # the grader has gone
        main(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
