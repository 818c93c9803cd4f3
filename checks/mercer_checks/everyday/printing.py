"""What a function prints."""

import builtins
import io
import itertools
import re
import sys
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout, suppress
from typing import Any
from unittest import mock

from mercer_checks.answers import refuse_stub, require_function
from mercer_checks.calls import beside, call_each
from mercer_checks.checking import CALLING_SECONDS, CannotTell, Wrong, check, claiming
from mercer_checks.everyday import misconceptions as known
from mercer_checks.everyday.comparing import Comparison
from mercer_checks.everyday.plain import shown
from mercer_checks.verdict import Verdict, passed

_MOST_PRINTED = 1_000_000
_ASKS = re.compile(r"[:?>=][ \t$]*(\([^()\n]*\) *|\[[^][\n]*\] *)?\Z")  # as "Name: " and "Again? (y/n) " do
_OF_THE_WHOLE = re.compile(r"\(\?!|\[\^|\\[nD]|\n")  # a pattern that spans lines, or says what must be absent


@check(CALLING_SECONDS)
def check_printed(
    function: object,
    expected: str | re.Pattern[str],
    *arguments: Any,
    name: str = "the function",
    typed: Sequence[str] = (),
) -> Verdict:
    """Called with the arguments, it prints `expected`, or something that holds that pattern. `typed` feeds `input`."""
    require_function(function)
    text, prompts, returned, error = beside(capture, function, arguments, list(typed))
    refuse_stub(error)
    called = f"{name}({', '.join(map(shown, arguments))})" if name.isidentifier() else name
    with claiming(f"{called} prints what it should") as claim:
        if error:
            raise Wrong(f"It raised {error}")
        text = str(text)
        asking = [(start, end) for start, end in prompts if _ASKS.search(text[start:end])]
        if _matches(_without(text, asking), expected):
            return passed(claim, "tested")
        if isinstance(expected, re.Pattern) and any(expected.search(text[start:end]) for start, end in asking):
            raise CannotTell("What was asked for stands only in what seems to be a prompt.")
        try:
            _compare(text, expected)
        except Wrong:
            unfinished = [(start, end) for start, end in prompts if not text[start:end].endswith("\n")]
            if any(_matches(_without(text, spans), expected) for spans in (unfinished, prompts)):
                raise CannotTell("It is right but for what it prints before `input`, which may be prompts.") from None
            if isinstance(expected, re.Pattern) and _by_line(expected).search("\n".join(_lines(text))):
                raise CannotTell("A part of it is right, but the test's pattern may be meant for the whole.") from None
            if text.strip():
                raise
            raise Wrong("It printed nothing.", known.NOT_PRINTED if returned else None) from None
    return passed(claim, "tested")


def _lines(text: str) -> list[str]:
    """Nobody can see spaces at the end of a line, or blank lines around the output."""
    lines = unicodedata.normalize("NFC", text).rstrip().splitlines()
    return list(itertools.dropwhile(lambda line: not line, map(str.rstrip, lines)))


def _without(text: str, spans: Sequence[Sequence[int]]) -> str:
    for start, end in reversed(spans):
        text = text[:start] + text[end:]
    return text


def _by_line(pattern: re.Pattern[str]) -> re.Pattern[str]:
    return re.compile(pattern.pattern, pattern.flags | re.MULTILINE)


def _matches(text: str, expected: str | re.Pattern[str]) -> bool:
    if isinstance(expected, re.Pattern):
        tidy = "\n".join(_lines(text))
        if not _OF_THE_WHOLE.search(expected.pattern) and any(each[0] for each in _by_line(expected).finditer(tidy)):
            return True
        return bool(expected.search(text) or expected.search(tidy))
    return _lines(text) == _lines(expected)


def _compare(text: str, expected: str | re.Pattern[str]) -> None:
    if isinstance(expected, re.Pattern):
        if not _matches(text, expected):
            raise Wrong(f"It printed {shown(text)}, which lacks what was asked for.")
        return
    for number, (yours, wanted) in enumerate(itertools.zip_longest(_lines(text), _lines(expected)), 1):
        if yours is None:
            raise Wrong(f"It stopped before line {number}, which should be {shown(wanted)}.")
        if wanted is None:
            raise Wrong(f"It should have stopped before line {number}, which is {shown(yours)}.")
        Comparison().require(yours, wanted, f"Line {number}")


class _Page(io.StringIO):
    def write(self, text: str) -> int:
        if self.tell() + len(text) > _MOST_PRINTED:
            raise OverflowError(f"it printed over {_MOST_PRINTED} characters")
        return super().write(text)


def capture(
    function: Callable[..., Any], arguments: Sequence[Any], typed: list[str]
) -> tuple[str, list[tuple[int, int]], bool, str | None]:
    """In the student's process: what the call printed, its possible prompts, whether it returned, and its error."""
    page, keyboard, screen = _Page(), io.StringIO("".join(f"{line}\n" for line in typed)), sys.stdout
    prompts: list[tuple[int, int]] = []

    def read(prompt: object = "") -> str:
        if not (line := keyboard.readline()):
            raise EOFError("it asked for more input than was typed")
        if not prompt:  # it may have been printed instead
            text = page.getvalue()
            prompts.append((max([text.rfind("\n", 0, -1) + 1, *(end for _, end in prompts[-1:])]), len(text)))
        return line.removesuffix("\n")

    def printing(*args: Any) -> bool:
        # A kernel puts its own among the notebook's names, and its `exit` would end the kernel.
        names, ours = getattr(function, "__globals__", {}), {"input": read, "exit": sys.exit, "quit": sys.exit}
        kernels = {key: names[key] for key in ours if callable(names.get(key)) and not _is_theirs(names[key], names)}
        with ExitStack() as stack:
            stack.enter_context(redirect_stdout(page))
            stack.enter_context(mock.patch.multiple(builtins, create=True, input=read, exit=sys.exit, quit=sys.exit))
            stack.enter_context(mock.patch.object(sys, "stdin", keyboard))
            with suppress(AttributeError):  # the function may have kept the stream, as a default or by import
                stack.enter_context(mock.patch.object(screen, "write", page.write))
            stack.callback(names.update, kernels)
            names.update({key: ours[key] for key in kernels})
            try:
                return function(*args) is not None
            except SystemExit as end:
                if not isinstance(end.code, int | None):
                    raise
                return False

    [outcome] = call_each(printing, [tuple(arguments)])
    return page.getvalue(), prompts, bool(outcome.value), outcome.error


def _is_theirs(function: Any, names: dict[str, Any]) -> bool:
    return getattr(function, "__globals__", None) is names
