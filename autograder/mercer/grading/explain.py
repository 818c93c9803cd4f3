"""A test's ruling in words for the student. Nothing here quotes a hidden line."""

import re

from mercer.base.sanitise import printable
from mercer.base.settings import Settings
from mercer.course.master import MasterCell
from mercer.judge.client import Ruling

UNANSWERED = "Not answered yet."


def explain(test: MasterCell, ruling: Ruling, answer_error: str | None, settings: Settings) -> str:
    """`answer_error` is how the answer that this test reads ended, if it raised, was stopped or is UNANSWERED."""
    parts = [str(verdict) for verdict in ruling.verdicts]
    if answer_error == UNANSWERED:
        if ruling.status == "failed" and (ruling.missing or _met_the_stub("".join([ruling.error or "", *parts]))):
            return UNANSWERED
        answer_error = None  # it was answered in another cell
    if ruling.missing:
        parts.append(f"`{ruling.missing}` is not defined. The test looks for exactly that name, in the cells above it.")
    elif ruling.error:
        parts.append(ruling.error if ruling.stopped or ruling.status == "undecided" else _error(test, ruling, settings))
    if ruling.status == "failed" and answer_error:
        parts.append(f"Your answer cell did not run to its end. {with_advice(answer_error, settings)}")
    if ruling.status == "undecided":
        parts.append("An instructor will mark this by hand.")
    return printable("\n".join(parts))


def with_advice(error: str, settings: Settings) -> str:
    """An error, followed by its likely cause: most often a limit."""
    advice = {
        ("MemoryError", "Cannot allocate memory"): f"Memory is limited to {settings.memory_mb} MB.",
        ("No space left", "File too large"): f"Disk space is limited to {settings.disk_mb} MB.",
        ("BlockingIOError", "can't start new thread"): f"Processes and threads are limited to {settings.processes}.",
        ("Read-only file system", "PermissionError"): "Code can write only in its own folder, and has no network.",
        ("URLError", "gaierror", "ConnectionError"): "There is no network during grading.",
        ("NotImplementedError",): "Is the line `raise NotImplementedError()` still there?",
        ("StdinNotImplementedError",): "Nobody can type an input during grading.",
    }
    return " ".join(
        [error, *(text for signs, text in advice.items() if any(re.search(rf"\b{sign}", error) for sign in signs))]
    )


def _met_the_stub(text: str) -> bool:
    return "NotImplementedError" in text or text.startswith("NameError")


def _error(test: MasterCell, ruling: Ruling, settings: Settings) -> str:
    error, lines = ruling.error or "", test.source.split("\n")
    line = lines[ruling.line - 1].strip() if ruling.line and 0 < ruling.line <= len(lines) else ""
    kind, _, message = error.partition(": ")
    if test.source == test.released or (line and line in map(str.strip, test.released.split("\n"))):
        where = f"\n  in the test's line: {line}" if line else ""
        return ("The test failed." if error == "AssertionError" else with_advice(error, settings)) + where
    # An exception's text may hold a hidden input or expected value. An assert's message was written for students.
    if kind == "AssertionError" and line.startswith("assert "):
        return f"A hidden test failed: {message}" if message else "A hidden test failed."
    if kind == "NameError":
        return f"A hidden test failed with {error}"
    return with_advice(f"A hidden test failed with {kind}.", settings)
