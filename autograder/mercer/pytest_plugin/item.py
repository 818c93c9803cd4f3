"""A test that is reported in Mercer's words."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from mercer.base.errors import MercerError
from mercer.base.sanitise import printable


class Item(pytest.Item):
    """`run` raises MercerError, or ends as a pytest test does."""

    def __init__(self, *, run: Callable[["Item"], None], **options: Any) -> None:
        super().__init__(**options)
        self._run = run

    def runtest(self) -> None:
        try:
            self._run(self)
            return
        except MercerError as error:
            message = str(error)
        fail(message)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{printable(self.path.name)}: {self.name}"


def fail(message: str) -> None:
    """With no traceback, which would be the plugin's own."""
    pytest.fail(printable(message), pytrace=False)
