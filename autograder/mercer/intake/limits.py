"""The sizes past which a submission is refused. They are far above any honest work."""

import math

from mercer.base.errors import NotGradable

MB = 1024 * 1024
NOTEBOOK_BYTES = 100 * MB  # outputs included
SUBMISSION_BYTES = 250 * MB  # all files, archives unpacked
FILES = 5000
NOTEBOOKS = 100
CELLS = 2000
SOURCE_BYTES = 50 * MB  # the text of all cells
CELL_CHARACTERS = 50_000  # a longer cell is pasted data: it is run, but not searched for answers
CODE_BYTES = 2 * MB  # all shorter code cells
ARCHIVE_DEPTH = 3


def require_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise NotGradable(f"{what} is {math.ceil(size / MB):,} MB, over the limit of {limit // MB} MB.")


def require_count(what: str, count: int, things: str, limit: int) -> None:
    if count > limit:
        raise NotGradable(f"{what} has more than the limit of {limit:,} {things}.")
