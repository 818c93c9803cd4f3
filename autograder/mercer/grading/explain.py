"""A test's ruling in words for the student. Nothing here quotes a hidden line."""

from mercer.course.master import MasterCell
from mercer.inert import printable
from mercer.judge.client import Ruling
from mercer.settings import Settings

UNANSWERED = "Not answered yet."


def explain(test: MasterCell, ruling: Ruling, answer_error: str | None, settings: Settings) -> str:
    """`answer_error` is how the answer that this test reads ended, if it raised or was stopped."""
    if ruling.status == "failed" and _is_blank(ruling, answer_error):
        return UNANSWERED
    parts = [str(verdict) for verdict in ruling.verdicts]
    if ruling.missing:
        parts.append(f"`{ruling.missing}` is not defined. The test looks for exactly that name, in the cells above it.")
    elif ruling.error:
        parts.append(ruling.error if ruling.stopped or ruling.status == "undecided" else _error(test, ruling, settings))
    if ruling.status == "failed" and answer_error:
        parts.append(f"Your answer cell did not run to its end. {with_limit(answer_error, settings)}")
    if ruling.status == "undecided":
        parts.append("An instructor will mark this by hand.")
    return printable("\n".join(parts))


def with_limit(error: str, settings: Settings) -> str:
    """An error, followed by the limit that it probably comes from."""
    limits = {
        ("MemoryError", "Cannot allocate memory"): f"Memory is limited to {settings.memory_mb} MB.",
        ("No space left", "File too large"): f"Disk space is limited to {settings.disk_mb} MB.",
        ("BlockingIOError", "can't start new thread"): f"Processes and threads are limited to {settings.processes}.",
        ("Read-only file system", "PermissionError"): "Code can write only in its own folder, and has no network.",
        ("URLError", "gaierror", "ConnectionError"): "There is no network during grading.",
        ("StdinNotImplementedError",): "Nobody can type an input during grading.",
    }
    return " ".join([error, *(limit for signs, limit in limits.items() if any(sign in error for sign in signs))])


def _is_blank(ruling: Ruling, answer_error: str | None) -> bool:
    stub = "NotImplementedError"
    undefined = bool(ruling.missing) or (ruling.error or "").startswith("NameError")
    return ruling.error == stub or (undefined and answer_error == stub)


def _error(test: MasterCell, ruling: Ruling, settings: Settings) -> str:
    error, lines = ruling.error or "", test.source.split("\n")
    line = lines[ruling.line - 1].strip() if ruling.line and 0 < ruling.line <= len(lines) else ""
    kind, _, message = error.partition(": ")
    if test.source == test.released or (line and line in map(str.strip, test.released.split("\n"))):
        where = f"\n  in the test's line: {line}" if line else ""
        return ("The test failed." if error == "AssertionError" else with_limit(error, settings)) + where
    # An exception's text may hold a hidden input or expected value. An assert's message was written for students.
    if kind == "AssertionError" and line.startswith("assert "):
        return f"A hidden test failed: {message}" if message else "A hidden test failed."
    if kind == "NameError":
        return f"A hidden test failed with {error}"
    return with_limit(f"A hidden test failed with {kind}.", settings)
