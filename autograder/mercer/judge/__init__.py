"""The judge: tests run in a process of their own, which sees the student's values only as data."""

import json
from collections.abc import Callable
from typing import Any

from mercer.process.channel import parse
from mercer.process.interface import Session


def call_in(session: Session, function: Callable[..., Any], *args: Any, seconds: float) -> Any:
    """Run a module-level function in a session's process, and return its result as data.

    Raises execution.Stopped if the process times out or dies, and RuntimeError if there is no result.
    """
    from mercer.judge.bridge.student import Student, StudentError, Unreachable

    student = Student(lambda request: parse(session.ask(json.dumps(request).encode(), seconds)))
    try:
        return student.beside(function.__module__, function.__qualname__, args)
    except StudentError as error:
        raise RuntimeError(error.description) from error
    except Unreachable as error:
        raise RuntimeError(str(error)) from error
