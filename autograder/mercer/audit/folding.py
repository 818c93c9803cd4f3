"""One finding for each cause, the most harmful first."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from mercer_checks.checklist.findings import Finding
from mercer_checks.checklist.rules import RULES

# What harms people, then what makes the result untrue, then what makes the model worse. Advice comes last.
_GRAVEST = ("personal-data", "test-held-out", "split-first", "train-score-as-result", "margin-not-probability")
_ORDER = [*_GRAVEST, *sorted((name for name in RULES if name not in _GRAVEST), key=lambda n: RULES[n].level != "error")]
_MOST_SHOWN = 3  # further places of one cause


def rank(finding: Finding) -> int:
    return _ORDER.index(finding.rule)


def by_harm(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (rank(finding), finding.place))


def fold(findings: Iterable[Finding]) -> list[Finding]:
    """The gravest finding of each cause speaks for the others, and names their rules and places."""
    causes: dict[Hashable, list[Finding]] = {}
    for finding in by_harm(findings):
        causes.setdefault(finding if finding.root is None else finding.root, []).append(finding)
    return [_folded(*group) for group in causes.values()]


def _folded(first: Finding, *others: Finding) -> Finding:
    places = list(dict.fromkeys(other.place for other in others if other.place != first.place))
    labels = ["the same here"] * min(len(places), _MOST_SHOWN)
    if len(places) > _MOST_SHOWN:
        labels[-1] += f", and in {len(places) - _MOST_SHOWN} more"
    also = tuple(dict.fromkeys(other.rule for other in others if other.rule != first.rule))
    return replace(first, related=(*first.related, *zip(places, labels, strict=False)), also=also)
