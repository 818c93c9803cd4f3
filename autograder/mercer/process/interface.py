"""What the grader needs of a way to run notebooks."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from mercer.process.channel import Channel

Output = dict[str, Any]  # one nbformat output
Files = Mapping[str, bytes]  # by relative POSIX path


@dataclass(frozen=True)
class CellRun:
    outputs: list[Output]
    error: str | None = None  # what it raised, such as "ValueError: …", or why it was stopped
    stopped: bool = False  # by the grader, for passing a limit, or by the death of its process


class Stopped(Exception):
    """A request ran out of time, or its process died. The message says so, for the student."""


class Session(Protocol):
    """One IPython process with a scratch folder. All that comes back from it is the student's word."""

    alive: bool
    seconds_used: float

    def run(self, source: str, seconds: float) -> CellRun: ...

    def ask(self, request: bytes, seconds: float) -> bytes:
        """Put a request to `agent.handle` in the process. Raises Stopped."""


@dataclass(frozen=True)
class JudgeProcess:
    channel: Channel
    pid: int


class Engine(Protocol):
    """Starts processes. Several threads may use one engine at once."""

    @property
    def problems(self) -> Mapping[str, str]:
        """For each layer of confinement, why it is not active, or "" if it is."""

    @property
    def protections(self) -> tuple[str, ...]: ...

    def session(
        self, files: Files | None = None, readable: Sequence[Path] = (), seed: int = 0
    ) -> AbstractContextManager[Session]: ...

    def judge(self, files: Files, seed: int) -> AbstractContextManager[JudgeProcess]: ...
