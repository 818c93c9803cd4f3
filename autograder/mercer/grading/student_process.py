"""The student's process over one notebook. If it dies, a new one catches up, so one cell costs only its own tests."""

import json
import shutil
import tempfile
from contextlib import ExitStack
from typing import Any

from mercer.base.errors import GraderFault
from mercer.base.settings import Settings
from mercer.process.channel import parse
from mercer.process.interface import CellRun, Engine, Files, Session, Stopped

_RESTART_SECONDS = 2.0  # charged for each, so that they cannot go on for ever


class OutOfTime(Exception):
    """The notebook as a whole has used its time. What it did not reach is neither right nor wrong."""


class StudentProcess(ExitStack):
    def __init__(self, engine: Engine, files: Files, seed: int, settings: Settings) -> None:
        super().__init__()
        self._engine, self._files, self._seed, self._settings = engine, files, seed, settings
        self._session: Session | None = None
        self._finished: list[str] = []
        self._seconds_before = 0.0

    @property
    def seconds_used(self) -> float:
        return self._seconds_before + (self._session.seconds_used if self._session else 0)

    def run(self, source: str, *, is_test: bool = False) -> CellRun:
        run = (session := self.ready()).run(source, self._settings.cell_seconds)
        if not run.stopped or (session.alive and not is_test):  # what an interrupted cell had defined still counts
            self._finished.append(source)
        self.require_disk(run.error)
        return run

    def require_disk(self, error: str | None) -> None:
        """An error that comes of the machine's full disk, not of the student's limit, must not become a mark."""
        on_shared_disk = "namespaces" not in self._engine.protections
        if (
            "No space left" in (error or "")
            and on_shared_disk
            and shutil.disk_usage(tempfile.gettempdir()).free < 2**20
        ):
            raise GraderFault("the disk that holds the scratch folders is full.")

    def run_test(self, source: str) -> tuple[CellRun, dict[str, Any]]:
        """Run a test beside the student's code. Also returns what `agent` saw of it."""
        try:
            self.request({"op": "before-test", "source": source})
            run = self.run(source, is_test=True)
            still_there = self._session is not None and self._session.alive
            return run, self.request({"op": "after-test"}) if still_there else {}
        except Stopped as reason:
            return CellRun([], str(reason), stopped=True), {}

    def request(self, request: dict[str, Any]) -> dict[str, Any]:
        session = self._session if self._session and self._session.alive else self.ready()
        reply = parse(session.ask(json.dumps(request).encode(), max(self._settings.cell_seconds, 30)))
        return reply if isinstance(reply, dict) else {}

    def ready(self) -> Session:
        """A live session that has run every cell so far, but those that killed the last one."""
        self._require_time()
        while not (self._session and self._session.alive):
            self._seconds_before = self.seconds_used + (_RESTART_SECONDS if self._session else 0)
            self.close()
            self._session = self.enter_context(self._engine.session(self._files, seed=self._seed))
            for index, source in enumerate(self._finished):
                self._require_time()
                self._session.run(source, self._settings.cell_seconds)
                if not self._session.alive:
                    del self._finished[index]
                    break
        return self._session

    def _require_time(self) -> None:
        if self.seconds_used > self._settings.notebook_seconds:
            raise OutOfTime(
                f"The notebook used its {self._settings.notebook_seconds:g} s before this test was reached."
            )
