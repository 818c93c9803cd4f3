"""What a function prints."""

import builtins
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any
from unittest import mock

from mercer_checks.answers import refuse_stub, require_function
from mercer_checks.calls import beside, call_each
from mercer_checks.checking import CALLING_SECONDS, Wrong, check, claiming
from mercer_checks.everyday import misconceptions as known
from mercer_checks.everyday.comparing import Comparison
from mercer_checks.everyday.plain import shown
from mercer_checks.verdict import Verdict, passed

_MOST_PRINTED = 1_000_000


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
    text, returned, error = beside(capture, function, arguments, list(typed))
    refuse_stub(error)
    called = f"{name}({', '.join(map(shown, arguments))})" if name.isidentifier() else name
    with claiming(f"{called} prints what it should") as claim:
        if error:
            raise Wrong(f"It raised {error}")
        try:
            _compare(str(text), expected)
        except Wrong:
            if str(text).strip():
                raise
            raise Wrong("It printed nothing.", known.NOT_PRINTED if returned else None) from None
    return passed(claim, "tested")


def _lines(text: str) -> list[str]:
    """Nobody can see spaces at the end of a line, or blank lines around the output."""
    return [line.rstrip() for line in unicodedata.normalize("NFC", text).rstrip().lstrip("\r\n").splitlines()]


def _compare(text: str, expected: str | re.Pattern[str]) -> None:
    if isinstance(expected, re.Pattern):
        if not expected.search(text):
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


def capture(function: Callable[..., Any], arguments: Sequence[Any], typed: list[str]) -> tuple[str, bool, str | None]:
    """In the student's process: what the call printed, whether it returned something, and its error."""
    page, lines = _Page(), iter(typed)

    def read(_prompt: object = "") -> str:
        if (line := next(lines, None)) is None:
            raise EOFError("it asked for more input than was typed")
        return str(line)

    def printing(*args: Any) -> bool:
        # Some kernels put their own `input` among the notebook's names.
        names = getattr(function, "__globals__", {})
        theirs = {"input": read} if callable(names.get("input")) else {}
        with redirect_stdout(page), mock.patch.object(builtins, "input", read):
            before = {key: names[key] for key in theirs}
            names.update(theirs)
            try:
                return function(*args) is not None
            finally:
                names.update(before)

    [outcome] = call_each(printing, [tuple(arguments)])
    return page.getvalue(), bool(outcome.value), outcome.error
