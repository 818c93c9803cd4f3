"""A cell's tree for the interpreter, which also reads Python 2's `print` and code copied from a web page."""

import ast
import re

from mercer_checks.cell_source import ForeignCell, lines_of, parse, parse_cell
from mercer_checks.checklist.events import Cell, Elsewhere, Gap, Place, Prose, Skipped
from mercer_checks.checklist.sklearn_facts import MODELLING

_PRINT = re.compile(r"(^\s*|.*:\s*)print(\s+(?=[^\s=])|(?=u?['\"]))")
_PYTHON_2 = re.compile(r"^\s*(print [^\s(=]|exec [^\s(=]|except [\w.]+, \w+:|raise \w+, )|<>|\bur['\"]", re.MULTILINE)
_NEWER_TYPES = re.compile(r"^(\s*)(?:type +|((?:async def|def|class) +))(\w+)(?:\[(?:[^][]|\[[^][]*\])*\])?")
_PROSE = re.compile(
    r"(\s*)(?!(?:from|import|return|yield) )(?:```\w*|[^\s=()[\]{}]+(?: [^\s=()[\]{}]+){3,}(?<![:,\\]))\s*"
)
_LONGEST = 5_000_000  # characters in a cell


def read_cell(cell: Cell, *, is_module: bool = False) -> tuple[ast.Module | None, list[Gap]]:
    """The cell's tree, if it has one, and what the user should know about how it was read."""
    number, source = cell
    if len(source) > _LONGEST:
        return None, [Skipped(Place(number, 1), f"Skipped: it is longer than {_LONGEST:,} characters.")]
    notes: dict[str, Gap] = {}

    def mend(lines: list[str], error: SyntaxError) -> bool:
        place = Place(number, error.lineno or 1)
        if _mend_print(lines, place.line - 1):
            notes.setdefault("print", Gap(place, "Python 2's print is read as a call.", hides=False))
        elif (mended := _older_f_string(_older_types(lines[place.line - 1]))) != lines[place.line - 1]:
            lines[place.line - 1] = mended
        elif "\xa0" in lines[place.line - 1]:
            lines[:] = [line.replace("\xa0", " ") for line in lines]
            notes["spaces"] = Gap(place, "No-break spaces are read as spaces; Python rejects them.", hides=False)
        elif is_module and (prose := _PROSE.fullmatch(lines[place.line - 1])):
            lines[place.line - 1] = f"{prose[1]}pass"
            notes[str(place)] = Prose(place, "This line is skipped: it is not Python, and stops the import.", False)
        elif number == 0 and (skipped := _skip_section(lines, place.line - 1)):
            notes[str(place)] = Gap(place, f"This section is skipped: {_not_python(error)}", _once_ran(skipped))
        else:
            return False
        return True

    try:
        tree = parse_cell(source, mend=mend)
    except ForeignCell as error:
        gap = Skipped(Place(number, error.lineno or 1), f"Skipped: {error.msg}.", hides=False)
        return None, [gap] if MODELLING.search(source) else []
    except SyntaxError as error:
        if not error.lineno:
            return None, [Skipped(Place(number, 1), f"Skipped: {error.msg}.")]
        return None, [Skipped(Place(number, error.lineno), f"Skipped: {_not_python(error)}", _once_ran(source))]
    runs = (n for n, line in enumerate(lines_of(source), 1) if re.match(r"\s*%run\b", line))
    unfollowed = [Elsewhere(Place(number, n), "The file that %run runs is not followed.", hides=False) for n in runs]
    return tree, [*notes.values(), *unfollowed]


def _older_types(line: str) -> str:
    """Since Python 3.12 there are `type` statements, and definitions with type parameters. Columns stay as they are."""
    return _NEWER_TYPES.sub(lambda found: f"{found[1]}{found[2] or ''}{found[3]}".ljust(len(found[0])), line)


def _older_f_string(line: str) -> str:
    """Since Python 3.12 a field may hold backslashes, and the quotes of its own string."""
    if not (opening := re.search(r"""\b[rR]?[fF][rR]?(["'])""", line)):
        return line
    older = str.maketrans({opening[1]: "'" if opening[1] == '"' else '"', "\\": "/"})
    return line[: opening.end()] + re.sub(r"\{[^{}]*\}", lambda field: field[0].translate(older), line[opening.end() :])


def _not_python(error: SyntaxError) -> str:
    return f"it is not Python 3 ({error.msg.split('. ')[0]})."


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
                parse("print(" + "\n".join(closed))
            except SyntaxError:
                continue
            lines[n : last + 1] = [head + closed[0], *closed[1:]]
            return True
    return False
