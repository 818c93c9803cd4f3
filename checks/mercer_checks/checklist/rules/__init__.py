"""The rules. Each is one module: its docstring is its page, and `check` gives the evidence for its verdict."""

import importlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from mercer_checks.checklist.events import Elsewhere, Fault, Gap, Place, Skipped, Trace
from mercer_checks.checklist.findings import RUN_IT, Doubt, Evidence, Finding, Judgement, Sound
from mercer_checks.checklist.study import Study

__all__ = ["RULES", "Rule", "judge"]

_NAMES = (
    "split-first", "scale-in-pipeline", "log-grid", "grid-edge", "test-held-out", "train-score-as-result", "baseline",
    "several-seeds", "custom-kernel-psd", "poly-coef0", "margin-not-probability", "personal-data", "imbalance-metric",
)  # fmt: skip
_OF_ROWS = ("split-first", "test-held-out")
_READ_IT = "check this by reading the code."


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
    return {name: _conclude(name, study) for name in RULES}


def _conclude(name: str, study: Study) -> Judgement:
    try:
        evidence = list(RULES[name].check(study))
    except Exception as error:  # one rule's fault must not cost the other verdicts
        reason = f"The rule could not be applied ({type(error).__name__})."
        return Judgement("unknown", reason=reason, broke=True, remedy=_READ_IT)
    findings: dict[tuple[Place, str], Finding] = {}
    for item in evidence:
        if isinstance(item, Finding):
            findings.setdefault((item.place, item.cause), replace(item, rule=name))
    if findings:
        return Judgement("fail", tuple(sorted(findings.values(), key=lambda finding: finding.place)))
    if Sound(conclusive=True) in evidence:
        return Judgement("pass")
    gaps = [gap for gap in study.trace.of(Gap) if gap.hides or (not evidence and _may_hold(gap, name, study))]
    doubts = [Doubt(gap.reason, gap.place, _remedy(gap)) for gap in gaps]
    doubts += [item for item in evidence if isinstance(item, Doubt)]
    if not doubts:
        return Judgement("pass" if evidence else "n/a")
    first, other = doubts[0], next((doubt.defers_to for doubt in doubts if doubt.defers_to), "")
    remedy = _READ_IT if study.trace.observed and first.remedy == RUN_IT else first.remedy
    return Judgement("unknown", (), first.reason, other, any(study.trace.of(Fault)), first.place, remedy)


def _may_hold(gap: Gap, rule: str, study: Study) -> bool:
    """Whether code that was not found may hold what a rule is about. An SVM that is in sight is the one to judge."""
    if not isinstance(gap, Elsewhere):
        return False
    return not gap.prepares or rule in _OF_ROWS or not any(each.model.has("svm") for each in study.trainings)


def _remedy(gap: Gap) -> str:
    if isinstance(gap, Elsewhere):
        return "mend that file." if gap.unreadable else "audit the folder that holds that code too, or use --run."
    return "make it Python 3." if isinstance(gap, Skipped) else RUN_IT
