"""From a file to its verdicts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mercer.audit import sources
from mercer.base.errors import MercerError
from mercer_checks.cell_source import lines_of
from mercer_checks.checklist.events import Cell, Gap, Place, Skipped, Trace
from mercer_checks.checklist.findings import Finding, Judgement
from mercer_checks.checklist.merge import merge
from mercer_checks.checklist.rules import RULES, Rule, judge
from mercer_checks.checklist.static import trace_cells

Observe = Callable[[Path, Sequence[Cell]], Trace]

_SILENCER = re.compile(r"#\s*mercer:\s*ignore(-file)?(?:\[([^\]]*)\]|(?![\w-]))")


@dataclass(frozen=True)
class Audit:
    path: str
    error: str | None = None
    cells: Sequence[Cell] = ()
    judgements: dict[str, Judgement] = field(default_factory=dict)
    silenced: tuple[Finding, ...] = ()
    notes: tuple[Gap, ...] = ()

    @property
    def findings(self) -> list[Finding]:
        found = [finding for judgement in self.judgements.values() for finding in judgement.findings]
        return sorted(found, key=lambda finding: finding.place)

    @property
    def needs_attention(self) -> bool:
        return self.error is not None or any(RULES[finding.rule].level == "error" for finding in self.findings)


def rule_named(name: str) -> Rule:
    if name not in RULES:
        raise MercerError(f"there is no rule {name!r}. The rules are: {', '.join(RULES)}.")
    return RULES[name]


def chosen_rules(select: Sequence[str], ignore: Sequence[str]) -> list[str]:
    """Each option may be repeated, and may hold several names between commas."""
    wanted, unwanted = ({rule_named(name).name for name in _names(",".join(given))} for given in (select, ignore))
    return [name for name in RULES if (name in wanted or not wanted) and name not in unwanted]


def audit(path: str, rules: Sequence[str], observe: Observe | None = None) -> Audit:
    try:
        cells = sources.read(path)
    except sources.Unreadable as error:
        return Audit(path, str(error))
    traces = [trace_cells(cells)]
    for skipped in traces[0].of(Skipped):
        if skipped.place.cell == 0:  # a script is one cell, so nothing is left of it
            return Audit(path, f"Line {skipped.place.line}: {skipped.reason.replace('Skipped: it', 'It', 1)}")
    if observe:
        traces.append(observe(Path(path), cells))
    judgements = merge(*traces) if observe else judge(traces[0])
    comments, notes = _silencers(cells)
    kept, silenced = {}, []
    for name in rules:
        findings = judgements[name].findings
        quiet = [finding for finding in findings if _is_silenced(finding, comments)]
        silenced += quiet
        kept[name] = replace(judgements[name], findings=tuple(f for f in findings if f not in quiet))
    notes += {(gap.place.cell, gap.place.line): gap for trace in traces for gap in trace.of(Gap)}.values()
    return Audit(path, None, cells, kept, tuple(silenced), tuple(sorted(notes, key=lambda gap: gap.place)))


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _silencers(cells: Sequence[Cell]) -> tuple[dict[Place | None, set[str]], list[Gap]]:
    """The rules that comments silence on each line, or in the whole file under None; and any that are misspelt."""
    comments: dict[Place | None, set[str]] = {}
    notes = []
    for number, source in cells:
        for line, text in enumerate(lines_of(source) if "mercer:" in source else (), 1):
            if match := _SILENCER.search(text):
                names = set(RULES if match[2] is None else _names(match[2]))
                # A comment on a line of its own speaks for the next line.
                place = None if match[1] else Place(number, line + text.lstrip().startswith("#"))
                comments.setdefault(place, set()).update(names)
                notes += [Gap(Place(number, line), f"There is no rule {n!r}.", False) for n in sorted(names - {*RULES})]
    return comments, notes


def _is_silenced(finding: Finding, comments: dict[Place | None, set[str]]) -> bool:
    place = finding.place
    lines = (Place(place.cell, line) for line in range(place.line, max(place.end_line, place.line) + 1))
    return any(finding.rule in comments.get(key, ()) for key in (None, *lines))
