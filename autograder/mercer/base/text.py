"""Bytes and points as text, and digests."""

import hashlib
from collections.abc import Sequence

_UNICODE = ("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32")
# Only what spreadsheets commonly write. Among all encodings, a short file is often taken for the wrong one.
_LEGACY = ("cp1252", "cp1251", "gb18030", "cp932")


def decode(data: bytes, legacy: Sequence[str] = _LEGACY) -> tuple[str, str]:
    """The text and the name of its encoding. Raises ValueError if none fits."""
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=[*_UNICODE, *legacy], threshold=99, preemptive_behaviour=False)
    # Formulas look like a wrong encoding to the library, but nothing else is valid UTF-8 by chance.
    best = min(readings, key=lambda each: "utf_8" not in each.could_be_from_charset or b"\0" in data[:4])
    return str(best), best.encoding


def is_unicode(encoding: str) -> bool:
    """Whether text that `decode` read in this encoding cannot have been meant as another."""
    return encoding.startswith("utf") or encoding == "ascii"


def digest(*parts: str | bytes) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        data = part.encode("utf-8", "surrogatepass") if isinstance(part, str) else part
        hashed.update(len(data).to_bytes(8) + data)
    return hashed.hexdigest()


def points_text(points: float | None) -> str:
    return "" if points is None else f"{points:.2f}".rstrip("0").rstrip(".")
