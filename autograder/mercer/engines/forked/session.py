"""The grader's end of a forked shell, and of the copies that it puts aside."""

import contextlib
import copy
import itertools
from collections.abc import Iterator, Sequence

from mercer.base.errors import GraderFault
from mercer.base.settings import Settings
from mercer.engines.forked.keeper import cause_of_exit
from mercer.process.channel import Channel, Closed, Message
from mercer.process.clock import GRACE, Clock, too_long
from mercer.process.interface import CellRun, Job, Stopped
from mercer.process.outputs import Outputs, describe

_OWN_SECONDS = 30  # for what is the grader's work, though in the student's process


class ForkedSession:
    def __init__(
        self, control: Channel | None, channel: Channel, pid: int, settings: Settings, done: Sequence[CellRun] = ()
    ) -> None:
        """`done` are the first cells, which ran before the fork. A parent has no keeper, and so no `control`."""
        self.alive, self.seconds_used, self.last_reply = True, 0.0, Message()
        self._control, self._channel, self._pid = control, channel, pid
        self._outputs, self._done = Outputs(settings), list(done)
        self._serials = itertools.count()
        self._original: ForkedSession | None = None

    def run(self, job: Job | str, seconds: float) -> CellRun:
        job = Job(job) if isinstance(job, str) else job
        if self._done and not job.source.strip():
            return CellRun([])
        if self._done:
            return copy.deepcopy(self._done.pop(0))
        try:
            content = self._content({"job": vars(job)}, seconds)
        except Stopped as reason:
            return CellRun(self._outputs.take(), str(reason), stopped=True, timed_out=reason.timed_out)
        error = (
            None if content.get("status") == "ok" else describe({"ename": "KeyboardInterrupt", "evalue": ""} | content)
        )
        return CellRun(self._outputs.take(), error, seen=seen if isinstance(seen := content.get("seen"), dict) else {})

    def ask(self, request: bytes, seconds: float) -> bytes:
        try:
            return bytes(self._exchange({}, request, seconds)["payload"])
        finally:
            self._outputs.take()

    def save(self, watched: Sequence[str] = ()) -> int | None:
        with contextlib.suppress(Stopped):
            number = self._content({"save": watched}, _OWN_SECONDS).get("number")
            return number if type(number) is int else None
        return None

    @contextlib.contextmanager
    def resume(self, number: int) -> Iterator["ForkedSession | None"]:
        is_true: object = False
        with contextlib.suppress(Stopped):
            is_true = self.alive and self._content({"resume": number}, _OWN_SECONDS).get("is_true")
        if not is_true:
            yield None
            return
        woken = copy.copy(self)
        woken._original = self
        try:
            yield woken
        finally:
            with contextlib.suppress(Stopped):
                if woken.alive:
                    woken._exchange({"end": True}, b"", _OWN_SECONDS)
            self.seconds_used = woken.seconds_used

    def _content(self, message: Message, seconds: float) -> Message:
        content = self._exchange(message, b"", seconds).get("content")
        self.last_reply = content if isinstance(content, dict) else {}
        return self.last_reply

    def _exchange(self, message: Message, payload: bytes, seconds: float) -> Message:
        serial, clock = next(self._serials), Clock(self._pid)
        try:
            self._channel.send(message | {"serial": serial}, payload, seconds + GRACE)
            if reply := self._await(serial, clock, seconds):
                return reply
            if self._control:
                self._control.send({"interrupt": True})
            if not self._control or not self._await(serial, clock, seconds + GRACE):
                self._kill()
            raise Stopped(too_long(seconds), timed_out=True)
        except Closed:
            raise Stopped(self._cause_of_death()) from None
        finally:
            self.seconds_used += clock.seconds

    def _await(self, serial: int, clock: Clock, seconds: float) -> Message | None:
        with contextlib.suppress(TimeoutError):
            while (message := clock.receive(self._channel, seconds)).get("done") != serial:
                if self._original and type(code := message.get("copy_ended")) is int:
                    self.alive = False
                    raise Stopped(cause_of_exit(code if abs(code) < 65 else 1))
                self._outputs.add(message.get("kind"), message.get("content"))
            return message
        return None

    def _cause_of_death(self) -> str:
        try:
            if not self._control:
                return "The Python process ended."
            with contextlib.suppress(Closed):
                self._control.send({})
            if (cause := self._control.receive(GRACE)["ended"]) is None:
                raise GraderFault("the machine ran out of memory. Try fewer --jobs.")
            return str(cause)
        except TimeoutError:
            return "The Python process broke its connection to the grader."
        except Closed:
            # Only the grader's own end, or the machine, takes the keeper away: that must not become a mark.
            raise GraderFault("the sandbox was stopped from outside.") from None
        finally:
            self._kill()

    def _kill(self) -> None:
        self.alive = (self._original or self).alive = False
        if self._control:
            self._control.close()
        self._channel.close()
