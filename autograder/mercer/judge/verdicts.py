"""A check of formulas depends on its arguments alone, so a run decides each one once, whichever judge meets it.

Whole rulings are remembered too, but not across versions, whose judges differ from their first cells on.
"""

import hashlib
import io
import json
import pickle
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from mercer.base.results import verdict_from_json
from mercer.process.channel import Channel
from mercer_checks import Verdict

# With the built-in containers, these are values: nothing in them acts, is used up, or stands for the student's object.
_VALUES = ("sympy.", "fractions", "mercer_checks.verdict", "mercer_checks.checking")


class Verdicts:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.questions = 0  # that the student's process has been asked

    def decide(self, call: object, work: Callable[[], Verdict]) -> Verdict:
        if not (key := key_of(call)):
            return work()
        self._channel.send({"recall": key})
        if known := self._channel.receive()["payload"]:
            return verdict_from_json(json.loads(known))
        before, verdict = self.questions, work()
        if verdict.status != "undecided" and self.questions == before:
            self._channel.send({"remember": key}, json.dumps(asdict(verdict)).encode())
        return verdict


class _ValuesOnly(pickle.Pickler):
    def reducer_override(self, item: Any) -> Any:
        kind = item if issubclass(type(item), type) else type(item)
        if not (kind is range or kind.__module__.startswith(_VALUES)):
            raise pickle.PicklingError
        return NotImplemented


def key_of(call: object) -> str:
    """Empty unless the call holds nothing but values."""
    pickler = _ValuesOnly(stream := io.BytesIO())
    pickler.fast = True  # so that equal parts need not be the same ones
    try:
        pickler.dump(call)
    except Exception:
        return ""
    return hashlib.sha256(stream.getvalue()).hexdigest()
