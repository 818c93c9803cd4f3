"""What a rule concludes."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

from mercer_checks.checklist.events import Place

Verdict = Literal["pass", "fail", "n/a", "unknown"]


@dataclass(frozen=True)
class Finding:
    """One fault: where it is, its cause, its consequence and its repair."""

    place: Place
    cause: str
    consequence: str
    repair: str
    label: str = ""  # a few words to print under the place
    related: tuple[tuple[Place, str], ...] = ()
    observable: bool = True  # False if it rests on arithmetic, names or copies, which the watcher may miss
    rule: str = ""
    root: Hashable = None  # findings with the same root have one cause, and one repair mends them all
    also: tuple[str, ...] = ()  # the other rules that this cause breaks


RUN_IT = "audit it with --run."


@dataclass(frozen=True)
class Doubt:
    """Something that the rule should judge, and cannot."""

    reason: str
    place: Place
    remedy: str = RUN_IT  # what would settle it
    defers_to: str = ""  # the rule that reports this, if it is a fault: the audit reports one leak once


@dataclass(frozen=True)
class Sound:
    """Something that the rule judged, and found in order."""

    conclusive: bool = False  # no code that went unseen could change this


Evidence = Finding | Doubt | Sound


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    reason: str = ""  # why it is unknown
    defers_to: str = ""  # as in Doubt
    broke: bool = False  # it is unknown, and the audit's own work failed
    place: Place | None = None  # where the doubt arose
    remedy: str = ""  # as in Doubt
