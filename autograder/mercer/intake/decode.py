"""From the bytes of a file to a well-formed notebook, without outputs."""

import codecs
import contextlib
import hashlib
import json
import re
from typing import Any

from mercer.base.errors import NotGradable
from mercer.base.text import decode
from mercer.course.master import Cell, Notebook
from mercer.intake import limits

_OTHER_FORMATS = {
    rb"%PDF": "a PDF",
    rb"PK\x03\x04": "a ZIP archive or an Office document",
    rb"\x1f\x8b|Rar!|7z\xbc\xaf": "a compressed archive",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
    rb"\{\\rtf": "rich text (RTF)",
    rb"(?i)<(!doctype|html|head|\?xml|meta|!--)": "a web page (HTML)",
    rb"version https://git-lfs": "a Git LFS pointer",
    rb"\x00\x05\x16\x07|book\x00|L\x00\x00\x00\x01\x14": "a shortcut to a file",
}
_PYTHON = re.compile(r"^(import \w|from [\w.]+ import |def \w+\(|# In\[|# %%|#!/)", re.MULTILINE)
_CONFLICT = re.compile(r"^<{7}(?: .*)?\n((?s:.*?))^(?:\|{7}.*\n(?s:.*?)^)?={7}\n((?s:.*?))^>{7}.*\n?", re.MULTILINE)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[\]}])')
_UNSTORABLE = re.compile("[\ud800-\udfff\0]")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_WINDOWS_BYTES = {ord(letter): byte for byte in range(128, 160) for letter in bytes([byte]).decode("cp1252", "ignore")}
_ADVICE = "Ask for the .ipynb file that Jupyter saves."


def read_notebook(data: bytes, name: str) -> tuple[Notebook, list[str]]:
    """The notebook in `data`, as nbformat 4 with each source one string, and what had to be repaired to read it."""
    limits.require_size(name, len(data), limits.NOTEBOOK_BYTES)
    repairs: list[str] = []
    text = _text(data, name, repairs)
    if "\n<<<<<<<" in f"\n{text}":
        return _resolve_conflict(text.replace("\r\n", "\n"), name, repairs), repairs
    return _normalise(_parse(text, name, repairs), name, repairs), repairs


def is_pristine(cell: Cell) -> bool:
    """Whether nbgrader's checksum shows the cell to be as it was released, in this release or an earlier one."""
    flags = cell["metadata"].get("nbgrader", {})
    grade, solution = flags.get("grade", False), flags.get("solution", False)
    locked = not solution and (grade or flags.get("locked", False))
    parts = [cell["source"], flags.get("cell_type", cell["cell_type"]), grade, solution, locked, flags.get("grade_id")]
    try:
        parts += [float(flags["points"])] if grade else []
    except (KeyError, TypeError, ValueError, OverflowError):
        return False
    hashed = hashlib.md5("".join(map(str, parts)).encode(errors="replace"), usedforsecurity=False)
    return bool(flags.get("checksum") == hashed.hexdigest())


def _text(data: bytes, name: str, repairs: list[str]) -> str:
    if not data.strip(b"\0 \t\r\n\xef\xbb\xbf\xff\xfe"):
        raise NotGradable(f"{name} is empty. The upload or the save failed: ask for the file again.")
    head = data[:200].removeprefix(codecs.BOM_UTF8).lstrip()
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, head):
            raise NotGradable(f"{name} is {kind}, not a notebook. {_ADVICE}")
    text, encoding = decode(data, legacy=("cp1252", "latin_1"))
    is_legacy = not encoding.startswith("utf")
    if is_legacy and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise NotGradable(f"{name} is cut short or corrupt: it is not valid UTF-16.")
    if encoding != "utf_8":
        repairs.append(f"read {name} as {'WINDOWS-1252' if is_legacy else encoding.upper().replace('_', '-')}")
    elif data.startswith(codecs.BOM_UTF8):
        repairs.append(f"read {name} as UTF-8 with a byte-order mark")
    # UTF-8 that an editor took for Windows-1252. In a file that is valid UTF-8, a part alone may be meant that way.
    runs = {run: _as_it_was_typed(run) for run in ([] if text.isascii() else _NOT_ASCII.findall(text))}
    if (any if is_legacy else all)(runs.values()) and runs:
        text = _NOT_ASCII.sub(lambda run: runs[run[0]] or run[0], text)
        repairs.append(f"undid a double encoding of {name}")
    return text.lstrip("\ufeff")


def _as_it_was_typed(garbled: str) -> str:
    with contextlib.suppress(UnicodeError):
        return garbled.translate(_WINDOWS_BYTES).encode("latin-1").decode()
    return ""


def _parse(text: str, name: str, repairs: list[str]) -> Any:
    text = text.strip("\0\x1a \t\r\n")
    if not text.startswith(("{", "[", '"')) or text.startswith('"""'):
        kind = "a Python script" if _PYTHON.search(text[:20_000]) else "text or data of another kind"
        raise NotGradable(f"{name} is {kind}, not a notebook. {_ADVICE}")
    decoder = json.JSONDecoder(strict=False)
    try:
        try:
            content, end = decoder.raw_decode(text)
        except json.JSONDecodeError as error:
            if not text[: error.pos + 1].rstrip("]}").rstrip().endswith(","):
                raise
            text = _TRAILING_COMMA.sub(lambda match: match[1] or "", text)
            content, end = decoder.raw_decode(text)
            repairs.append(f"ignored stray commas in {name}")
    except json.JSONDecodeError as error:
        if error.msg.startswith("Unterminated") or not text.endswith("}") or error.pos >= len(text):
            raise NotGradable(f"{name} is cut short (truncated): its JSON never ends. Ask for it again.") from None
        raise NotGradable(f"{name} is not valid JSON: {error.msg} at line {error.lineno}.") from None
    except (RecursionError, ValueError):
        raise NotGradable(f"{name} is not a notebook: its JSON is nested too deeply or holds a vast number.") from None
    if (rest := text[end:].strip()) and rest != text[:end]:
        if '"source"' in rest:
            raise NotGradable(f"{name} has more cells after the notebook's end, so it is unclear which to grade.")
        repairs.append(f"ignored text after the end of {name}")
    return content


def _resolve_conflict(text: str, name: str, repairs: list[str]) -> Notebook:
    """Both sides of a git conflict, where they differ only in outputs or in cells that one side never touched."""
    unclear = NotGradable(f"{name} has an unresolved git merge conflict between different versions of the work.")
    if len({f"\n{text}".count(f"\n{sign * 7}") for sign in "<=>"}) > 1:
        raise unclear
    try:
        ours, theirs = (_normalise(_parse(_CONFLICT.sub(side, text), name, []), name, []) for side in (r"\1", r"\2"))
    except NotGradable:
        raise unclear from None
    sides = [[cell for cell in side["cells"] if cell["source"].strip()] for side in (ours, theirs)]
    if len(sides[0]) != len(sides[1]):
        raise unclear
    ours["cells"] = []
    for one, other in zip(*sides, strict=True):
        if one["source"] != other["source"] and not (is_pristine(one) or is_pristine(other)):
            raise unclear
        ours["cells"].append(other if is_pristine(one) else one)
    repairs.append(f"resolved a git merge conflict in {name}, whose two sides held no competing answers")
    return ours


def _normalise(content: Any, name: str, repairs: list[str]) -> Notebook:
    if isinstance(content, str) and content.lstrip().startswith("{"):
        content = _parse(content, name, repairs)
        repairs.append(f"unwrapped the notebook in {name}")
    if isinstance(content, dict) and "cells" not in content and isinstance(content.get("content"), dict):
        content = content["content"]  # as Jupyter's server sends it
        repairs.append(f"unwrapped the notebook in {name}")
    content = _mapping(content)
    cells = content.get("cells")
    if cells is None and isinstance(sheets := content.get("worksheets"), list):
        parts = [_mapping(sheet).get("cells") for sheet in sheets]
        cells = [cell for part in parts if isinstance(part, list) for cell in part]
        repairs.append(f"converted {name} from notebook format 3")
    if not isinstance(cells, list):
        raise NotGradable(f"{name} is JSON but not a notebook: it has no list of cells. {_ADVICE}")
    limits.require_count(name, len(cells), "cells", limits.CELLS)
    made = [_cell(cell) for cell in cells]
    limits.require_size(f"The text in {name}", sum(len(cell["source"]) for cell, _ in made), limits.SOURCE_BYTES)
    sizes = [len(cell["source"]) for cell, _ in made if cell["cell_type"] == "code"]
    limits.require_size(f"The code in {name}", sum(n for n in sizes if n <= limits.CELL_CHARACTERS), limits.CODE_BYTES)
    if invalid := [str(number) for number, (_, valid) in enumerate(made, 1) if not valid]:
        repairs.append(f"mended invalid cells in {name}: number {', '.join(invalid[:10])}")
    metadata = _mapping(content.get("metadata"))
    return {"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": [cell for cell, _ in made]}


def _cell(raw: Any) -> tuple[Cell, bool]:
    """A well-formed cell, and whether it was so already."""
    raw = raw if isinstance(raw, dict) else {"source": raw}
    given, kind = raw.get("source", raw.get("input")), raw.get("cell_type")
    source = storable(_source(given)).replace("\r\n", "\n").replace("\r", "\n")
    valid = kind in ("code", "markdown", "raw", "heading") and isinstance(given, str | list)
    if str(kind).lower() in ("heading", "markdown", "md", "text", "html"):
        source, kind = f"# {source}" if kind == "heading" else source, "markdown"
    metadata = dict(_mapping(raw.get("metadata")))
    if not isinstance(_mapping(metadata.get("nbgrader")).get("grade_id"), str):
        metadata.pop("nbgrader", None)
    cell: Cell = {"cell_type": kind if kind in ("markdown", "raw") else "code", "metadata": metadata, "source": source}
    if isinstance(cell_id := raw.get("id", metadata.get("id")), str):  # Colab keeps it in the metadata
        cell["id"] = cell_id
    if cell["cell_type"] == "code":
        cell |= {"outputs": [], "execution_count": None}
    elif attachments := _attachments(raw.get("attachments")):
        cell["attachments"] = attachments
    return cell, valid


def _source(given: Any) -> str:
    if not isinstance(given, list):
        return given if isinstance(given, str) else ""
    lines = [line for line in given if isinstance(line, str)]
    return ("" if any("\n" in line or "\r" in line for line in lines) else "\n").join(lines)


def _attachments(given: Any) -> dict[str, dict[str, str]]:
    return {
        storable(name): {storable(kind): storable(_source(data)) for kind, data in bundle.items()}
        for name, bundle in _mapping(given).items()
        if isinstance(bundle, dict)
    }


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def storable(text: str) -> str:
    """Text without what a database or a UTF-8 file would refuse."""
    return text if text.isascii() and "\0" not in text else _UNSTORABLE.sub("\ufffd", text)
