"""A file's bytes with its cells changed, and all else as it was: encoding, line ends, outputs and layout."""

import difflib
import json
import os
import re
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from mercer.audit.repair.program import Unsure
from mercer.base.files import write_atomic
from mercer.base.text import decode
from mercer_checks.cell_source import lines_of
from mercer_checks.checklist import personal
from mercer_checks.checklist.events import Cell
from mercer_checks.checklist.excerpt import harmless, printable

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_SOURCE = re.compile(r'(?<!\\)"source"\s*:\s*')


def rewritten(data: bytes, before: Sequence[Cell], after: Sequence[Cell]) -> bytes:
    text, name = decode(data)
    if before[0][0] == 0:
        if lines_of(text) != lines_of(before[0][1]):
            raise Unsure("the file has changed since it was read")
        changed = _with_line_ends(text, after[0][1])
    else:
        changed = _notebook(text, dict(before), dict(after))
    for encoding in (name, f"{name}_le", f"{name}_be")[: 3 if name in ("utf_16", "utf_32") else 1]:
        if data.endswith(old := text.encode(encoding)) and len(data) - len(old) <= 4:  # what is left is its mark
            return data.removesuffix(old) + changed.encode(encoding)
    raise Unsure("the file could not be written back in its own encoding")


def _with_line_ends(old: str, new: str) -> str:
    """Each line that is unchanged keeps its own end, and a new one gets that of the first."""
    written = _LINE.findall(old)
    first = written[0][len(written[0].rstrip("\r\n")) :] if written else ""
    plain, lines = _LINE.findall("\n".join(lines_of(old))), _LINE.findall(new)
    result = [line.replace("\n", first or "\n") for line in lines]
    for was, now, count in difflib.SequenceMatcher(None, plain, lines, autojunk=False).get_matching_blocks():
        result[now : now + count] = written[was : was + count]
    return "".join(result)


def _notebook(text: str, before: dict[int, str], after: dict[int, str]) -> str:
    try:
        wanted = [cell["source"] for cell in json.loads(text)["cells"]]
    except (ValueError, LookupError, TypeError):
        raise Unsure("the notebook is damaged or of an old format: open it in Jupyter and save it first") from None
    spans = list(_sources(text))
    if [value for _, _, value in spans] != wanted or any("".join(wanted[n - 1]) != before[n] for n in before):
        raise Unsure("the notebook is not as Jupyter writes it: open it there and save it first")
    for number in sorted(before, reverse=True):
        if lines_of(before[number]) != lines_of(after[number]):
            start, end, value = spans[number - 1]
            source = _with_line_ends(before[number], after[number])
            text = text[:start] + _as_json(source, text[start:end], isinstance(value, str), text.isascii()) + text[end:]
    return text


def _sources(text: str) -> Iterator[tuple[int, int, object]]:
    for key in _SOURCE.finditer(text):
        value, end = json.JSONDecoder().raw_decode(text, key.end())
        yield key.end(), end, value


def _as_json(source: str, old: str, is_text: bool, is_ascii: bool) -> str:
    if is_text:
        return json.dumps(source, ensure_ascii=is_ascii)
    inside = old[1:-1]
    opening, closing = inside[: len(inside) - len(inside.lstrip())], inside[len(inside.rstrip()) :]
    lines = [json.dumps(line, ensure_ascii=is_ascii) for line in _LINE.findall(source)]
    return f"[{opening}{f',{opening or chr(32)}'.join(lines)}{closing}]" if lines else "[]"


def save(path: str, old: bytes, new: bytes) -> None:
    file = Path(path).resolve()  # a link stays a link
    try:
        if not os.access(file, os.W_OK):
            raise Unsure("the file is read-only")
        if file.read_bytes() != old:
            raise Unsure("the file has changed since it was read")
        write_atomic(file, new, mode=stat.S_IMODE(file.stat().st_mode))
    except OSError as error:
        raise Unsure(f"the file could not be written: {error.strerror}") from None


def diff(path: str, before: Sequence[Cell], after: Sequence[Cell]) -> Iterator[str]:
    """The lines of a unified diff, a notebook's cell by cell. Like every output, it is masked and inert."""
    for (number, old), (_, new) in zip(before, after, strict=True):
        name = printable(path) + (f":cell {number}" if number else "")
        sides = (lines_of(source.removesuffix("\n")) for source in (old, new))
        for line in difflib.unified_diff(next(sides), next(sides), name, name, lineterm=""):
            masked = personal.mask_record(line) if any(personal.records((0, line[1:]))) else line
            yield "\t".join(map(harmless, masked.split("\t")))
