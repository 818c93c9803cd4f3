"""What a student's folder holds that is not the student's: when it was handed in, and where it came from."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime, tzinfo
from pathlib import Path

from mercer.base.errors import MercerError, NotGradable
from mercer.base.text import decode

TIMESTAMP, SECRET, RECEIPT = "timestamp.txt", "submission_secret.txt", ".collected.json"
BOOKKEEPING = (TIMESTAMP, SECRET, RECEIPT)


@dataclass(frozen=True)
class Receipt:
    digest: str = ""  # of the files as delivered, so that a repair by hand survives collecting again
    file_id: int = 0  # Canvas's highest; it grows with each upload
    participant: str = ""
    late: bool = False

    def dumped(self) -> bytes:
        return json.dumps({"version": 1} | asdict(self)).encode()


def read_receipt(folder: Path) -> Receipt:
    try:
        data = json.loads((folder / RECEIPT).read_bytes())
        return Receipt(str(data["digest"]), int(data["file_id"]), str(data["participant"]), bool(data["late"]))
    except (OSError, ValueError, KeyError, TypeError):
        return Receipt()


def read_timestamp(folder: Path, zone: tzinfo | None = None) -> datetime | None:
    return time_in(path.read_bytes(), zone) if (path := folder / TIMESTAMP).is_file() else None


def timestamp_if_readable(folder: Path, zone: tzinfo | None = None) -> datetime | None:
    try:
        return read_timestamp(folder, zone)
    except (NotGradable, OSError):
        return None


def stamp_of(folder: Path) -> bytes | None:
    """timestamp.txt as it is, if it can be read."""
    try:
        return path.read_bytes() if (path := folder / TIMESTAMP).is_file() else None
    except OSError:
        return None


def time_in(stamp: bytes, zone: tzinfo | None = None) -> datetime | None:
    from mercer.base.times import parse_time  # dateutil is slow to import

    try:
        return parse_time(text, zone, TIMESTAMP) if (text := decode(stamp[:200], ["latin_1"])[0].strip()) else None
    except MercerError as error:
        raise NotGradable(f"Lateness cannot be told. {error}") from None
