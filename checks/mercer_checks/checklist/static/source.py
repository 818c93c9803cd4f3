"""From a cell's text to a syntax tree. IPython's syntax becomes Python in place, so lines and columns stay true."""

import ast
import re
import textwrap
import warnings

from mercer_checks.checklist.events import Cell, Gap, Place
from mercer_checks.checklist.excerpt import lines_of

# Text that holds none of these cannot train or score a model.
MODELLING = re.compile(r"\.(fit|score|predict)\w*\s*\(|_(score|split)\s*\(|cross_val|SV[CR]\s*\(|Scaler\s*\(")

_PYTHON_CELLS = {"time", "timeit", "capture", "prun", "memit", "px"}
_RUNS_CODE = re.compile(r"(% ?(?:time|timeit|prun|memit)(?:\s+-[nrp]\s*\d+|\s+-\w+)*\s+)(\S.*)")
_ESCAPED = re.compile(r"[!%?].*|[\w.]+\?{1,2}\s*|(pip3?|conda|ls|cd|pwd|cat|mkdir|matplotlib)\s+[-\w./~\"'].*")
_CAPTURED = re.compile(r"([\w, ]+=\s*)([!%].*)")
_PRINT = re.compile(r"(^\s*|.*:\s*)print\s+(?=[^\s=])")
_PYTHON_2 = re.compile(r"^\s*(print [^\s(=]|exec [^\s(=]|except [\w.]+, \w+:|raise \w+, )|<>|\bur['\"]", re.MULTILINE)
_MOST_REPAIRS = 200
_LONGEST = 5_000_000  # characters in a cell


def parse(cell: Cell) -> tuple[ast.Module | None, list[Gap]]:
    """The cell's tree, if it has one, and what the user should know about how it was read."""
    number, source = cell
    if len(source) > _LONGEST:
        return None, [Gap(Place(number, 1), f"Skipped: it is longer than {_LONGEST:,} characters.")]
    lines = lines_of(source)
    first = next((n for n, line in enumerate(lines) if line.strip()), 0)
    if magic := re.match(r"\s*%%(\w+)", lines[first]):
        if magic[1] not in _PYTHON_CELLS:
            reason = f"Skipped: a %%{magic[1]} cell is not run as Python."
            return None, [Gap(Place(number, first + 1), reason, False)] if MODELLING.search(source) else []
        lines[first] = ""
    if lines[first][:1] in (" ", "\t"):  # IPython forgives a cell that is indented as a whole
        lines = textwrap.dedent("\n".join(lines)).split("\n")
    notes: list[Gap] = []
    # Only lines that Python rejects are touched, so a `%` that continues an expression or stands in a string is safe.
    for attempt in range(_MOST_REPAIRS):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse("\n".join(lines)), notes
        except (RecursionError, MemoryError, ValueError):
            return None, [Gap(Place(number, 1), "Skipped: it is nested too deeply, or is not text.")]
        except SyntaxError as error:
            n = min(error.lineno or 1, len(lines)) - 1
            problem = Place(number, n + 1), f"Skipped: it is not Python 3 ({error.msg.split('. ')[0]})."
            if _mend_magic(lines, n):
                if re.search(r"^\s*%run\b", lines_of(source)[n]):
                    notes.append(Gap(Place(number, n + 1), "The file that %run runs is not followed.", hides=False))
            elif _mend_print(lines, n):
                notes += (
                    [] if notes else [Gap(Place(number, n + 1), "Python 2's print is read as a call.", hides=False)]
                )
            elif "\xa0" in lines[n]:  # code that was copied from a web page
                lines = [line.replace("\xa0", " ") for line in lines]
                notes.append(
                    Gap(Place(number, n + 1), "No-break spaces are read as spaces; Python rejects them.", False)
                )
            elif number == 0 and (skipped := _skip_section(lines, n)):
                notes.append(Gap(problem[0], f"This section is s{problem[1][1:]}", _once_ran(skipped)))
            else:
                break
            if attempt * len(source) > _LONGEST:
                break
    return None, [Gap(*problem, hides=_once_ran(source))]


def _once_ran(source: str) -> bool:
    """Whether code with a syntax error may have trained a model, which it can only have done under Python 2."""
    return bool(MODELLING.search(source) and _PYTHON_2.search(source))


def _skip_section(lines: list[str], n: int) -> str:
    """In a script that marks its cells, blank the one that holds this line, and give its text."""
    marks = [m for m, line in enumerate(lines) if line.startswith(("# %%", "#%%", "# In["))]
    start = max((m for m in marks if m <= n), default=0)
    end = min((m for m in marks if m > n), default=len(lines))
    skipped = "\n".join(lines[start + 1 : end]).strip() if marks else ""
    lines[start + 1 : end] = [""] * (end - start - 1)
    return skipped


def _mend_magic(lines: list[str], n: int) -> bool:
    code = lines[n].lstrip()
    indent = lines[n][: len(lines[n]) - len(code)]
    target = ""
    if captured := _CAPTURED.fullmatch(code):
        target, code = captured.groups()
    if timed := _RUNS_CODE.fullmatch(code):
        padding = " " * len(timed[1]) if target else "0;".ljust(len(timed[1]))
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


def _mend_print(lines: list[str], n: int) -> bool:
    if not (match := _PRINT.match(lines[n])):
        return False
    head, rest = lines[n][: match.end()].rstrip() + "(", lines[n][match.end() :].removeprefix(">>")
    # The statement ends at the first line, and the first `#`, at which closing the bracket makes it Python.
    for last in range(n, min(n + 10, len(lines))):
        body = [rest, *lines[n + 1 : last + 1]]
        for end in (*(found.start() for found in re.finditer("#", body[-1][:500])), len(body[-1])):
            closed = [*body[:-1], body[-1][:end] + ")"]
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    ast.parse("print(" + "\n".join(closed))
            except (SyntaxError, RecursionError, MemoryError, ValueError):
                continue
            lines[n : last + 1] = [head + closed[0], *closed[1:]]
            return True
    return False
