"""GitHub Actions' annotations. Whatever text they carry stays text: it cannot end the command or start another."""

import re
from typing import Literal

_COMMAND = re.compile(r"(?m)^[^\S\n]*+:(?=:)|##(?=\[)")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def annotation(
    level: Literal["error", "warning", "notice"],
    message: str,
    *,
    title: str | None = None,
    file: str | None = None,
    line: int | None = None,
    column: int | None = None,
) -> str:
    """One line for standard output. `line` and `column` count from 1."""
    given = {"file": file, "line": line, "col": column, "title": title}
    properties = ",".join(f"{name}={_property(str(value))}" for name, value in given.items() if value is not None)
    return f"::{level}{' ' * bool(properties)}{properties}::{_data(message)}"


def no_commands(text: str) -> str:
    """Ordinary output that is safe in a workflow's log, where the runner obeys `::name::` and `##[name]`."""
    return _COMMAND.sub(r"\g<0> ", text)


def _data(text: str) -> str:
    text = _CONTROL.sub("\ufffd", text).replace("##[", "## [")
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
