"""The rules. Each is one module: its docstring is its page, and `check` gives the evidence for its verdict."""

import importlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from mercer_checks.checklist.events import Gap, Place, Trace
from mercer_checks.checklist.findings import Doubt, Evidence, Finding, Judgement, Sound
from mercer_checks.checklist.study import Study

__all__ = ["RULES", "Rule", "judge"]

_NAMES = (
    "split-first", "scale-in-pipeline", "log-grid", "grid-edge", "test-held-out", "train-score-as-result", "baseline",
    "several-seeds", "custom-kernel-psd", "poly-coef0", "margin-not-probability", "personal-data", "imbalance-metric",
)  # fmt: skip


@dataclass(frozen=True)
class Rule:
    name: str
    level: Literal["error", "advice"]
    summary: str
    explanation: str  # Markdown: why it matters, then wrong and right code
    check: Callable[[Study], Iterable[Evidence]]


def _load(name: str) -> Rule:
    module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    summary, _, explanation = (module.__doc__ or "").partition("\n\n")
    return Rule(name, module.LEVEL, summary, explanation.strip(), module.check)


RULES = {name: _load(name) for name in _NAMES}


def judge(trace: Trace) -> dict[str, Judgement]:
    """Every rule's verdict."""
    study = Study(trace)
    return {name: _conclude(name, list(rule.check(study)), trace) for name, rule in RULES.items()}


def _conclude(name: str, evidence: list[Evidence], trace: Trace) -> Judgement:
    findings: dict[tuple[Place, str], Finding] = {}
    for item in evidence:
        if isinstance(item, Finding):
            findings.setdefault((item.place, item.cause), replace(item, rule=name))
    if findings:
        return Judgement("fail", tuple(sorted(findings.values(), key=lambda finding: finding.place)))
    if Sound(conclusive=True) in evidence:
        return Judgement("pass")
    reasons = [item.reason for item in evidence if isinstance(item, Doubt)]
    if reasons := [gap.reason for gap in trace.of(Gap) if gap.hides] + reasons:
        return Judgement("unknown", reason=reasons[0])
    return Judgement("pass" if evidence else "n/a")
