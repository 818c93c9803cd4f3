"""The sizes past which a submission is refused. They are far above any honest work."""

from mercer.errors import NotGradable

MB = 1024 * 1024
NOTEBOOK_BYTES = 100 * MB  # outputs included
SUBMISSION_BYTES = 250 * MB  # all files, archives unpacked
FILES = 5000
NOTEBOOKS = 100
CELLS = 5000
SOURCE_BYTES = 50 * MB  # the text of all cells
ARCHIVE_DEPTH = 3


class TooLarge(NotGradable):
    """A limit was passed."""


def require_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"{what} is {size / MB:,.0f} MB, over the limit of {limit // MB} MB.")


def require_count(what: str, count: int, things: str, limit: int) -> None:
    if count > limit:
        raise TooLarge(f"{what} has more than the limit of {limit:,} {things}.")
