"""CSV as spreadsheets save it, and as they can safely open it."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mercer.base.errors import MercerError
from mercer.base.text import decode

_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d{1,2})?")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    def get(self, column: int | None) -> str:
        return self.cells[column].strip() if column is not None and column < len(self.cells) else ""

    def holds(self, title: str) -> bool:
        return title in map(squashed, self.cells)


@dataclass(frozen=True)
class Table:
    rows: list[Row]  # without the empty ones
    delimiter: str
    has_bom: bool
    encoding: str


def readings(path: Path, encoding: str | None = None) -> Iterator[Table]:
    """The file under each usual delimiter. The caller knows which one gives a header."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise MercerError(f"{path} cannot be read: {error.strerror}.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise MercerError(f"{path} is a workbook or an archive. Save the sheet as CSV.")
    try:
        text, encoding = (data.decode(encoding), encoding) if encoding else decode(data)
    except LookupError:
        raise MercerError(f"{encoding!r} is not an encoding. Give a name such as cp1250 or utf-8.") from None
    except ValueError:
        advice = "Save the sheet as CSV UTF-8, or name its --encoding."
        raise MercerError(f"{path} is not text in {encoding or 'a usual encoding'}. {advice}") from None
    text = text.lstrip("\ufeff").rstrip("\0\x1a")
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [Row(reader.line_num, cells) for cells in reader if any(cell.strip() for cell in cells)]
        except csv.Error as error:
            raise MercerError(f"{path}, line {reader.line_num}, is not CSV: {error}.") from None
        yield Table(rows, delimiter, data.startswith(codecs.BOM_UTF8), encoding)


def number(text: str) -> float | None:
    """A mark or a maximum, with either decimal mark."""
    text = unicodedata.normalize("NFKC", text)
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will show, and not take for a formula."""
    bare = cell.lstrip()
    return f"'{cell}" if bare[:1] in tuple("=+-@") and len(bare) > 1 and number(bare) is None else cell


def encode(rows: Iterable[Sequence[str]], delimiter: str = ",", bom: bool = False) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode("utf-8-sig" if bom else "utf-8", "replace")


def squashed(title: str) -> str:
    return re.sub(r"[\W_]+", "", title.casefold())
