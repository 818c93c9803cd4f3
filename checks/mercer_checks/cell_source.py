"""A notebook cell as Python. IPython's syntax is replaced in place, so lines and columns stay true.

IPython's own transformer would not do: it drops lines, and hides the code that `%time` runs in a string.
"""

import ast
import re
import symtable
import textwrap
import threading
import warnings
from collections.abc import Callable

_PYTHON_CELLS = {"time", "timeit", "capture", "prun", "memit", "px"}
_RUNS_CODE = re.compile(r"(% ?(?:time|timeit|prun|memit)(?:\s+-[nrp]\s*\d+|\s+-\w+)*\s+)(\S.*)")
_ESCAPED = re.compile(r"[!%?].*|[\w.]+\?{1,2}\s*|(pip3?|conda|ls|cd|pwd|cat|mkdir|matplotlib)\s+[-\w./~\"'].*")
_CAPTURED = re.compile(r"([\w, ]+=\s*)([!%].*)")
_MOST_REPAIRS = 200
_MOST_REREAD = 5_000_000  # characters, over all the repairs of one cell
# Before 3.11.8, two threads in Python's parser at once can raise SystemError. The warning filters are shared too.
_parsing = threading.RLock()


class ForeignCell(SyntaxError):
    """A cell such as `%%bash` or `%%writefile`, whose body is not run as Python."""


def lines_of(source: str) -> list[str]:
    """Lines as Python counts them; `splitlines` also breaks at form feeds."""
    return source.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def parse(python: str, filename: str = "<cell>") -> ast.Module:
    """`ast.parse`, silent and safe in any thread. It raises only SyntaxError, with no line if none is to blame."""
    try:
        with _parsing, warnings.catch_warnings(action="ignore"):
            return ast.parse(python, filename)
    except (RecursionError, MemoryError, ValueError):
        raise SyntaxError("it is nested too deeply, or is not text") from None


def symbols(tree: ast.AST) -> symtable.SymbolTable:
    """The names in a tree and in the scopes inside it. As silent and safe as `parse`."""
    with _parsing, warnings.catch_warnings(action="ignore"):
        return symtable.symtable(ast.unparse(tree), "<cell>", "exec")


def parse_cell(
    source: str, filename: str = "<cell>", mend: Callable[[list[str], SyntaxError], bool] | None = None
) -> ast.Module:
    """The cell's tree, without magics and shell lines. What `%time` or `%%time` would run stays. Raises SyntaxError.

    `mend(lines, error)` is asked about any other line that Python rejects. It says whether it changed `lines`.
    """
    lines = lines_of(source)
    first = next((n for n, line in enumerate(lines) if line.strip()), 0)
    if magic := re.match(r"\s*%%(\w+)", lines[first]):
        if magic[1] not in _PYTHON_CELLS:
            raise ForeignCell(f"a %%{magic[1]} cell is not run as Python", (filename, first + 1, 1, lines[first]))
        lines[first] = ""
    if lines[first][:1] in (" ", "\t"):  # IPython forgives a cell that is indented as a whole
        lines = textwrap.dedent("\n".join(lines)).split("\n")
    # Only lines that Python rejects are touched, so a `%` that continues an expression or stands in a string is safe.
    for _ in range(min(_MOST_REPAIRS, 1 + _MOST_REREAD // (len(source) + 1))):
        try:
            return parse("\n".join(lines), filename)
        except SyntaxError as error:
            if not error.lineno:
                raise
            error.lineno = min(error.lineno, len(lines))
            if not (_mend_magic(lines, error.lineno - 1) or (mend and mend(lines, error))):
                raise
    return parse("\n".join(lines), filename)


def _mend_magic(lines: list[str], n: int) -> bool:
    code = lines[n].lstrip()
    indent = lines[n][: len(lines[n]) - len(code)]
    target = ""
    if captured := _CAPTURED.fullmatch(code):
        target, code = captured.groups()
    if timed := _RUNS_CODE.fullmatch(code):
        padding = " " * len(timed[1]) if target else "0;".ljust(len(timed[1]))  # spaces alone would be an indent
        compound = re.match(r"(for|while|if|with)\b", timed[2])
        lines[n] = indent + target + ("" if compound else padding) + timed[2]
        return True
    if not _ESCAPED.fullmatch(code):
        return False
    continued = lines[n].endswith("\\")
    lines[n] = indent + (f"{target}get_ipython()" if target else "pass")
    while continued and n + 1 < len(lines):
        n += 1
        continued, lines[n] = lines[n].endswith("\\"), ""
    return True
