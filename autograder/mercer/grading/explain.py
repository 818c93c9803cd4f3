"""A test's outcome in words for the student. Nothing here quotes a hidden line, or what one may have raised."""

import ast
import builtins
import re

from mercer.base.names import read_names
from mercer.base.sanitise import printable
from mercer.base.settings import Settings
from mercer.course.master import MasterCell
from mercer.judge.client import Ruling
from mercer.judge.statements import statements_of

UNANSWERED = "Not answered yet."
BY_HAND = "An instructor will mark this by hand."
IN_HIDDEN_PART = "What failed is the test's hidden part, which tries other cases."
_UNTOUCHED = "The cell for this answer holds no work."
_UNDEFINED = re.compile(r"NameError: name '(\w+)' is not defined")


def explain(test: MasterCell, ruling: Ruling, source: str | None, answer_error: str | None, settings: Settings) -> str:
    """`source` is the text that the ruling's lines are of, or None if its error may hold something hidden.

    `answer_error` is how the answer that this test reads ended, if it raised, was stopped or is UNANSWERED.
    """
    parts = [str(verdict) for verdict in ruling.verdicts]
    missing = _missing_answer(test, ruling, source)
    if answer_error == UNANSWERED:
        if ruling.status == "failed" and (
            missing or ruling.missing or _met_the_stub("".join([ruling.error or "", *parts]))
        ):
            return UNANSWERED
        parts += [_UNTOUCHED] * (ruling.status == "failed" or ruling.credit == 0)
        answer_error = None  # it may have been answered in another cell
    if missing:
        parts.append(f"`{missing}` is not defined. The test looks for exactly that name, in the cells above it.")
    elif ruling.stopped:
        parts.append(str(ruling.error))
    elif ruling.error or ruling.missing:
        parts.append(_hidden_error(test, ruling, settings) if source is None else _error(source, ruling, settings))
    if ruling.status == "failed" and answer_error:
        parts.append(f"Your answer cell did not run to its end. {with_advice(answer_error, settings)}")
    if ruling.status == "undecided":
        parts.append(BY_HAND)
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


def _missing_answer(test: MasterCell, ruling: Ruling, source: str | None) -> str | None:
    undefined = _UNDEFINED.match(ruling.error or "") if test.is_tagged else None
    name = ruling.missing or (undefined[1] if undefined else None)
    return name if name in test.step.answers or (source and name in read_names(source)) else None


def is_above_hidden(test: MasterCell, line: int) -> bool:
    return test.source.split("\n")[:line] == test.released.split("\n")[:line]


def _error(source: str, ruling: Ruling, settings: Settings) -> str:
    error, lines = ruling.error or f"NameError: name '{ruling.missing}' is not defined", source.split("\n")
    line = lines[ruling.lines[-1] - 1].strip() if ruling.lines and 0 < ruling.lines[-1] <= len(lines) else ""
    where = f"\n  in the test's line: {line}" if line else ""
    return ("The test failed." if error == "AssertionError" else with_advice(error, settings)) + where


def _hidden_error(test: MasterCell, ruling: Ruling, settings: Settings) -> str:
    """Even an error's name is the student's to choose, so only words of Python's or of the master's are used."""
    kind, which = (ruling.error or "NameError").partition(":")[0], "A hidden test" if test.has_hidden else "The test"
    if ruling.status == "undecided":
        return f"{which} could not be decided."
    if kind == "AssertionError":
        advice = _assert_message(test, ruling.lines[-1]) if ruling.lines else ""
        return f"{which} failed: {advice}" if advice else f"{which} failed."
    if (undefined := _UNDEFINED.match(ruling.error or "")) and undefined[1] in test.step.answers:
        return f"{which} failed with {undefined[0]}"
    is_standard = isinstance(getattr(builtins, kind, None), type)
    return with_advice(f"{which} failed with {kind if is_standard else 'an error'}.", settings)


def _assert_message(test: MasterCell, line: int) -> str:
    """It was written for students. But not one that is computed, or that names a value of the hidden part's."""
    nodes = (node for each in statements_of(test.source) for node in ast.walk(each.node))
    asserts = [node for node in nodes if isinstance(node, ast.Assert)]
    found = next((node for node in asserts if node.lineno <= line <= (node.end_lineno or 0)), None)
    if not (found and isinstance(found.msg, ast.Constant)):
        return ""
    text, messages = str(found.msg.value), {node.msg for node in asserts}
    nodes = (node for each in statements_of(test.source) for node in ast.walk(each.node) if node not in messages)
    values = {str(node.value).strip() for node in nodes if isinstance(node, ast.Constant)} - {
        "",
        "None",
        "True",
        "False",
    }
    hidden = (value for value in values if value not in test.released)
    return "" if any(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text) for value in hidden) else text
