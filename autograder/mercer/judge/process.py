"""The judge's process. It runs the master's setup and judged tests, and never any code of the student's."""

import io
import json
import traceback
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Any

import mercer_checks
from mercer.judge import sympify_guard
from mercer.judge.remote import Student, StudentError, Unreachable
from mercer.process.channel import Channel, parse
from mercer.process.evidence import Evidence, failing_line, mark_end
from mercer.process.workspace import move_in
from mercer_checks import CheckFailed, CheckUndecided, Verdict, host
from mercer_checks.calls import describe_error
from mercer_checks.cell_source import parse_cell

_CELL = "<cell>"
_CHECKS = str(Path(mercer_checks.__file__).parent)


class _Abandoned(BaseException):
    """The student's process timed out or died during a request. The grader knows which."""


def serve_judge(channel: Channel) -> None:
    """Run cells as the grader sends them, until it hangs up."""

    def ask(request: dict[str, Any]) -> Any:
        channel.send({"ask": True}, json.dumps(request).encode())
        reply = channel.receive()
        if reply.get("stopped"):
            raise _Abandoned
        return parse(reply["payload"])

    move_in(channel.receive())
    sympify_guard.install()
    student, namespace = Student(ask), {"__name__": "__main__"}
    channel.send({"ready": True})
    while True:
        channel.send({"done": _run(channel.receive(), student, namespace)})


def _run(job: dict[str, Any], student: Student, namespace: dict[str, Any]) -> dict[str, Any]:
    verdicts: list[Verdict] = []
    cells = [(number, source) for number, source in job["student_cells"]]
    host.current = host.Host(verdicts.append, student.beside, lambda: cells)
    printed, ending = io.StringIO(), {}
    try:
        for name in job["fetch"]:
            namespace.pop(name, None)
        namespace.update(student.fetch(job["fetch"]))
        with redirect_stdout(printed), redirect_stderr(io.StringIO()):
            ending = {"status": "passed", "credit": _execute(job["source"], namespace)}
    except _Abandoned:
        ending = {"status": "failed"}
    except Unreachable as reason:
        ending = {"status": "undecided", "error": str(reason)}
    except (CheckFailed, CheckUndecided) as error:
        ending = {"status": error.verdict.status}
        verdicts += [] if error.verdict in verdicts else [error.verdict]
    except BaseException as error:  # pytest's failures are not Exceptions
        ending = _blame(error, job["answers"])
    return ending | {"verdicts": [asdict(verdict) for verdict in verdicts], "printed": printed.getvalue()[:20_000]}


def _execute(source: str, namespace: dict[str, Any]) -> float | None:
    evidence = Evidence()
    with evidence.collecting():
        exec(compile(mark_end(parse_cell(source, _CELL), source), _CELL, "exec"), namespace)
    return evidence.credit


def _blame(error: BaseException, answers: list[str]) -> dict[str, Any]:
    """An error is the student's failure, unless it shows a fault in the course or in the checks."""
    line = failing_line(error, _CELL)
    if isinstance(error, StudentError):
        return {"status": "failed", "error": error.description, "line": line}
    if isinstance(error, NameError) and error.name in answers:
        return {"status": "failed", "missing": error.name}
    ending = {"status": "undecided", "line": line}
    if isinstance(error, NameError):
        return ending | {"error": f"The test needs `{error.name}`, which no setup cell or answer gives the judge."}
    in_checks = any(frame.f_code.co_filename.startswith(_CHECKS) for frame, _ in traceback.walk_tb(error.__traceback__))
    if in_checks or isinstance(error, MemoryError | SyntaxError | ImportError | OSError):
        return ending | {"error": f"The check itself broke, with {describe_error(error)}"}
    return ending | {"status": "failed", "error": describe_error(error)}
