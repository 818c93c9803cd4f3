"""Partial credit, by nbgrader's convention: a test cell that ends in a number has that score."""

import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mercer_checks.display import show
from mercer_checks.verdict import CheckFailed, CheckUndecided, failed

_CHECKS = str(Path(__file__).parents[1])


class Marks:
    """The marks of a test with several parts. End the cell with its `total`."""

    def __init__(self) -> None:
        self.total = 0.0

    def __repr__(self) -> str:
        return repr(self.total)

    @contextmanager
    def part(self, points: float, claim: str = "", *, partly: Mapping[str, float] | None = None) -> Iterator[None]:
        """The block earns the points if it runs to its end. If it fails, the student reads why and the test goes on.

        `partly` gives the points for an answer that fails with one of those misconceptions, by id.
        """
        if not all(0 <= some <= points for some in (points, *(partly or {}).values())):
            raise ValueError("a part's points cannot be negative, and `partly` cannot give more than they are")
        earned, reason = 0.0, ""
        try:
            yield
        except CheckUndecided:
            raise  # nobody knows the total
        except CheckFailed as error:
            if (cause := error.verdict.misconception) and cause.id in (partly or {}):
                earned, reason = (partly or {})[cause.id], f"One mistake explains it. {cause.summary}."
        except (Exception, SystemExit) as error:
            if _is_the_tests_fault(error):
                raise
            # Only an assert's message was written for students. Another error's text may quote a hidden test.
            is_an_assert = isinstance(error, AssertionError) and len(_files(error)) == 1
            reason = (
                str(error) if is_an_assert or isinstance(error, NameError) else f"It ended in {type(error).__name__}."
            )
        else:
            self.total = round(self.total + points, 9)
            return
        self.total = round(self.total + earned, 9)
        show(failed(claim or "this part earns all its marks", f"{reason}\nIt earns {earned:g} of {points:g}.".strip()))


def _files(error: BaseException) -> list[str]:
    """That of each call between the test and the error."""
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__))
    return [file for file in files if file != __file__]


def _is_the_tests_fault(error: BaseException) -> bool:
    in_checks = any(file.startswith(_CHECKS) for file in _files(error))
    return in_checks or isinstance(error, ImportError | MemoryError | OSError)
