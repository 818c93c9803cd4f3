"""What `mercer collect` keeps in a student's folder about where it came from."""

import json
from dataclasses import dataclass
from pathlib import Path

from mercer.intake.folder import RECEIPT


@dataclass(frozen=True)
class Receipt:
    digest: str = ""  # of the files as delivered, so that a repair by hand survives collecting again
    file_id: int = 0  # Canvas's highest; it grows with each upload
    participant: str = ""
    late: bool = False


def read_receipt(folder: Path) -> Receipt:
    try:
        data = json.loads((folder / RECEIPT).read_bytes())
        return Receipt(str(data["digest"]), int(data["file_id"]), str(data["participant"]), bool(data["late"]))
    except (OSError, ValueError, KeyError, TypeError):
        return Receipt()
