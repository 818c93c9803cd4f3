"""The grader's end of the judge. It passes requests on to the student's process, and keeps the time of each side."""

import json
import re
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from mercer.base.results import verdict_from_json
from mercer.base.sanitise import clean_text
from mercer.base.settings import Settings
from mercer.base.text import digest
from mercer.process.channel import Closed
from mercer.process.clock import Clock, too_long
from mercer.process.interface import Engine, Files, JudgeProcess, Setup, Stopped
from mercer_checks.verdict import Status, Verdict

CELLS = {"op": "cells"}  # the one request that is not for the student's process
CELLS_REQUEST = json.dumps(CELLS).encode()
_MOST_REMEMBERED, _MOST_TOLD = 16 * 2**20, 2**30  # bytes: of a run's rulings, and of the replies for one cell
_UNREPEATABLE = re.compile(r"\b(time|timeit|perf_counter|now|today|uuid\d?|secrets|urandom)\b")


@dataclass(frozen=True)
class Ruling:
    """How one run of a test cell ended."""

    status: Status
    credit: float | None = None  # the partial credit that a passing cell ended in
    error: str | None = None
    lines: tuple[int, ...] = ()  # of the cell that were running when the error arose, the outermost first
    missing: str | None = None  # the name that the student did not define
    stopped: bool = False  # `error` is the grader's own word
    timed_out: bool = False
    verdicts: tuple[Verdict, ...] = ()
    printed: str = ""
    stderr: str = ""
    left_traces: bool = False  # in place: the answers that it read are not as they were before it
    # The rest is the judge's alone.
    exact: bool = False  # it saw only plain values, and every other name as the student's process has it
    missed_change: bool = False  # the student's code changed an argument, and the test was not shown that
    needed: dict[str, list[str]] = field(default_factory=dict)  # of the bridge


@dataclass
class _Hearing:
    """One cell before the judge, and all that the student's process has said for it."""

    job: dict[str, Any]
    seen: bytes
    replies: list[bytes] = field(default_factory=list)


class _Precedents:
    """What the judge said next, by a digest of all that it had been told. Most of a class tells it the same things."""

    def __init__(self) -> None:
        self._said: dict[str, bytes | Ruling] = {}
        self._size, self._lock = 0, threading.Lock()

    def get(self, key: str) -> bytes | Ruling | None:
        return self._said.get(key)

    def add(self, key: str, said: bytes | Ruling) -> None:
        size = 200 + len(said if isinstance(said, bytes) else repr(said))
        with self._lock:
            if self._size + size > _MOST_REMEMBERED:
                self._said, self._size = {}, 0
            if size < _MOST_REMEMBERED / 20:
                self._said[key], self._size = said, self._size + size


_precedents = _Precedents()


class Judge(ExitStack):
    """Its process starts only when it is told something new. Rulings are shared within one `run`, if that is given."""

    def __init__(self, engine: Engine, files: Files, setup: Setup, settings: Settings, run: str) -> None:
        super().__init__()
        self._engine, self._files, self._setup, self._settings = engine, files, setup, settings
        self._process: JudgeProcess | None = None
        self._run, self._history, self._remembers = run, digest(run, str(hash(setup))), bool(run)
        self._lasting: list[_Hearing] = []  # those that leave something for later cells
        self._own_time = 0.0
        self._heard = 0  # how many of them the process has been through

    def rule(self, job: dict[str, Any], seen: bytes, ask: Callable[[bytes], bytes]) -> Ruling:
        """Run one cell. `seen` is what the student's process said beforehand, and `ask` puts a request to it."""
        hearing, size, key = _Hearing(job, seen), 0, digest(self._history, json.dumps(job), seen)
        remembers, is_live = self._remembers and not _UNREPEATABLE.search(job["source"]), False
        is_study = False  # the checklist keeps a study's run for the later tests, also one that was stopped
        try:
            while True:
                said = _precedents.get(key) if remembers and not is_live else None
                if said is None:
                    said = self._go_on(hearing.replies[-1]) if is_live else self._catch_up(hearing)
                    is_live = True
                    if remembers and (isinstance(said, bytes) or said.status != "undecided"):
                        _precedents.add(key, said)
                if isinstance(said, Ruling):
                    break
                is_study |= said == CELLS_REQUEST
                hearing.replies.append(reply := ask(said))
                key = digest(key, reply)
                if (size := size + len(reply)) > _MOST_TOLD:
                    raise Closed
        except BaseException as error:
            if is_live or not isinstance(error, Stopped):
                self._stop()
            if is_study and isinstance(error, Stopped):
                hearing.replies.append(b"{}")  # which ends the hearing, when it is repeated
                self._history = digest(key, "stopped")
                self._lasting.append(hearing)
            return self._ended_by(error)
        if job["lasts"] or is_study or (hearing.replies and not job["trust"]["plain"]):
            self._history, self._heard = key, self._heard + is_live
            self._lasting.append(hearing)
        return said

    def _catch_up(self, hearing: _Hearing) -> bytes | Ruling:
        if self._process is None:
            self._process, self._heard = self.enter_context(self._engine.judge(self._files, self._setup)), 0
        inherited = {job.seed for job in self._setup.jobs[: self._process.cells_run]}
        for earlier in self._lasting[self._heard :]:
            if earlier.job["seed"] not in inherited and not isinstance(self._repeat(earlier), Ruling):
                raise Closed
        self._heard = len(self._lasting)
        return Ruling("passed") if hearing.job["seed"] in inherited else self._repeat(hearing)

    def _repeat(self, hearing: _Hearing) -> bytes | Ruling:
        assert self._process
        self._own_time = self._settings.judge_seconds
        self._process.channel.send(hearing.job, hearing.seen)
        said = self._listen()
        for reply in hearing.replies:
            said = said if isinstance(said, Ruling) else self._go_on(reply)
        return said

    def _go_on(self, reply: bytes) -> bytes | Ruling:
        assert self._process
        self._process.channel.send({}, reply)
        return self._listen()

    def _listen(self) -> bytes | Ruling:
        assert self._process
        clock, channel = Clock(self._process.pid), self._process.channel
        while (message := clock.receive(channel, self._own_time)).keys() & {"recall", "remember"}:
            key = digest(self._run, message.get("recall") or message["remember"])
            if "recall" in message:
                channel.send({}, known if isinstance(known := _precedents.get(key), bytes) else b"")
            elif self._remembers:
                _precedents.add(key, message["payload"])
        self._own_time -= clock.seconds
        if "done" not in message:
            return bytes(message["payload"])
        done = json.loads(clean_text(json.dumps(message["done"], ensure_ascii=False)))  # it quotes the student
        verdicts, lines = tuple(map(verdict_from_json, done["verdicts"])), tuple(done.get("lines", ()))
        return Ruling(**done | {"verdicts": verdicts, "lines": lines})

    def _stop(self) -> None:
        self._process = None
        self.close()

    def _ended_by(self, error: BaseException) -> Ruling:
        if isinstance(error, Stopped):
            cause = too_long(self._settings.cell_seconds) if error.timed_out else str(error)
            return Ruling("failed", error=cause, stopped=True, timed_out=error.timed_out)
        if not isinstance(error, TimeoutError | Closed):
            raise error
        cause = "crashed" if isinstance(error, Closed) else f"did not finish in {self._settings.judge_seconds:g} s"
        return Ruling("undecided", error=f"The judge {cause}.", stopped=True, timed_out=not isinstance(error, Closed))
