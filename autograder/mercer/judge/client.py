"""The grader's end of the judge. It passes requests on to the student's process, and keeps the time of each side."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from mercer.base.results import verdict_from_json
from mercer.base.sanitise import clean_text
from mercer.base.settings import Settings
from mercer.judge.plan import Step
from mercer.process.channel import Closed
from mercer.process.clock import Clock, too_long
from mercer.process.interface import Engine, Files, JudgeProcess, Session, Stopped
from mercer_checks.verdict import Status, Verdict


@dataclass(frozen=True)
class Ruling:
    """How a test cell ended."""

    status: Status
    credit: float | None = None  # the partial credit that a passing cell ended in
    error: str | None = None
    line: int | None = None  # of the cell, where the error arose
    missing: str | None = None  # the name that the student did not define
    stopped: bool = False  # `error` is the grader's own word on a limit
    verdicts: tuple[Verdict, ...] = ()
    printed: str = ""


class Judge(ExitStack):
    def __init__(self, engine: Engine, steps: list[Step], files: Files, seed: int, settings: Settings) -> None:
        super().__init__()
        self._engine, self._steps, self._files, self._seed, self._settings = engine, steps, files, seed, settings
        self._process: JudgeProcess | None = None
        self._next = 0
        self._fault = ""

    def rule(self, grade_id: str, student: Callable[[], Session], cells: list[tuple[int, str]]) -> Ruling:
        """Run one judged test, after the setup cells above it. `cells` is the student's code so far."""
        index = next(i for i, step in enumerate(self._steps) if step.cell.grade_id == grade_id)
        for step in self._steps[self._next if self._process else 0 : index]:
            if not step.cell.judged:
                self._set_up(step, student)
        self._next = index + 1
        ruling = self._run(self._steps[index], student, cells)
        if self._fault and ruling.status != "passed" and not ruling.missing:
            return Ruling("undecided", error=self._fault)
        return ruling

    def _set_up(self, step: Step, student: Callable[[], Session]) -> None:
        ruling = self._run(step, student, [])
        # A locked cell that reads an answer is not setup. If a test needs what it binds, that test will say so.
        if ruling.status != "passed" and not ruling.missing:
            self._fault = f"The setup cell {step.cell.grade_id} did not run in the judge. {ruling.error}"

    def _run(self, step: Step, student: Callable[[], Session], cells: list[tuple[int, str]]) -> Ruling:
        session = student() if step.cell.judged else None
        self._process = self._process or self.enter_context(self._engine.judge(self._files, self._seed))
        job = {"source": step.cell.source, "fetch": step.fetch, "answers": step.answers, "student_cells": cells}
        try:
            return self._converse(self._process, job, session)
        except (TimeoutError, Closed) as error:
            self._process = None
            self.close()
            limit = f"did not finish in {self._settings.judge_seconds:g} s"
            return Ruling("undecided", error=f"The judge {'crashed' if isinstance(error, Closed) else limit}.")

    def _converse(self, judge: JudgeProcess, job: dict[str, Any], session: Session | None) -> Ruling:
        judge.channel.send(job)
        own_time, stopped = self._settings.judge_seconds, None
        deadline = session.seconds_used + self._settings.cell_seconds if session else 0
        while True:
            clock = Clock(judge.pid)
            message = clock.receive(judge.channel, own_time)
            own_time -= clock.seconds
            if "done" in message:
                done = json.loads(clean_text(json.dumps(message["done"], ensure_ascii=False)))  # it quotes the student
                ruling = Ruling(**done | {"verdicts": tuple(map(verdict_from_json, done["verdicts"]))})
                return (
                    replace(ruling, status="failed", error=stopped, stopped=True, missing=None) if stopped else ruling
                )
            if session and not stopped:
                try:
                    judge.channel.send({}, session.ask(message["payload"], max(deadline - session.seconds_used, 1e-3)))
                    continue
                except Stopped as reason:
                    stopped = too_long(self._settings.cell_seconds) if session.seconds_used >= deadline else str(reason)
            judge.channel.send({"stopped": True})
