"""From files to their verdicts. Every place in an audit names its file."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mercer.audit import folding, sources
from mercer.audit.projects import Project, Surroundings
from mercer.base.errors import MercerError
from mercer_checks.cell_source import lines_of
from mercer_checks.checklist import personal
from mercer_checks.checklist.events import Cell, Elsewhere, Gap, Place, Skipped, Trace
from mercer_checks.checklist.findings import Finding, Judgement
from mercer_checks.checklist.merge import merge
from mercer_checks.checklist.rules import RULES, Rule, judge
from mercer_checks.checklist.static import trace_cells, trains_svm

Observe = Callable[[Path, Sequence[Cell]], Trace]
_Silencers = dict[Place | None, set[str]]

_SILENCER = re.compile(r"#\s*mercer:\s*ignore(-file)?(?:\[([^\]]*)\]|(?![\w-]))")
_MAKES_SVM = re.compile(r"\b(Nu)?SV[CR]\(")


@dataclass(frozen=True)
class Audit:
    path: str
    error: str | None = None
    sources: Mapping[str, Sequence[Cell]] = field(default_factory=dict)  # of this file, and of any that a place names
    judgements: dict[str, Judgement] = field(default_factory=dict)  # each with all its findings that are not silenced
    findings: tuple[Finding, ...] = ()  # one for each cause, the most harmful first
    silenced: tuple[Finding, ...] = ()
    notes: tuple[Gap, ...] = ()
    modules: frozenset[str] = frozenset()  # the project's files that it imports
    imported_by: tuple[str, ...] = ()
    is_entry: bool = True  # False for a module, whose code is judged where it is imported
    trains: bool = False  # it was seen to train an SVM

    @property
    def cells(self) -> Sequence[Cell]:
        return self.sources.get(self.path, ())

    @property
    def unknown(self) -> dict[str, Judgement]:
        return {name: judgement for name, judgement in self.judgements.items() if judgement.verdict == "unknown"}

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


def audit(path: str, rules: Sequence[str], observe: Observe | None = None, project: Project | None = None) -> Audit:
    """One file as it would run, with the findings in the modules that it imports."""
    project = project or Project([path])
    try:
        cells = project.read(path)
    except sources.OtherLanguage as error:
        return Audit(path, notes=(Gap(Place(0, 1, file=path), str(error), hides=False),))
    except sources.Unreadable as error:
        return Audit(path, str(error))
    around = Surroundings(project, path)
    traces = [trace_cells(cells, around)]
    for skipped in traces[0].of(Skipped):
        if skipped.place.cell == 0 and not skipped.place.file:  # a script is one cell, so nothing is left of it
            return Audit(path, f"Line {skipped.place.line}: {skipped.reason.replace('Skipped: it', 'It', 1)}")
    if observe:
        traces.append(observe(Path(path), cells))
    judgements = merge(*traces) if observe else judge(traces[0])
    gaps = [gap for trace in traces for gap in trace.of(Gap) if not isinstance(gap, Elsewhere)]
    result = _concluded(project, path, {name: judgements[name] for name in rules}, gaps, around.modules - {path})
    return replace(result, trains=trains_svm(traces[0]))


def audit_project(project: Project, rules: Sequence[str], observe: Observe | None = None) -> list[Audit]:
    """Every file, from the entry points. Each finding is given once, by the audit of the file that holds its cause."""
    likely = project.likely_modules()
    audits: dict[str, Audit] = {}
    importers: dict[str, list[str]] = {}
    for path in sorted(project.paths, key=likely.__contains__):
        if path not in likely or path not in importers:
            audits[path] = audit(path, rules, observe, project)
            for module in sorted(audits[path].modules):
                importers.setdefault(module, []).append(path)
    for path in [path for path, each in audits.items() if path not in importers and _is_idle(project, each)]:
        for user in Surroundings(project, path).users():  # they were not named, so they are only read
            if user not in audits and path in (theirs := audit(user, rules, None, project)).modules and theirs.trains:
                audits[user] = theirs
                importers.setdefault(path, []).append(user)
                break
    for path in set(project.paths) - set(audits):
        audits[path] = _of_module(project, path, rules)
    ordered = [audits[path] for path in dict.fromkeys([*project.paths, *audits])]
    found = _by_file(finding for each in ordered for finding in each.findings)
    silenced = _by_file(finding for each in ordered for finding in each.silenced)
    ordered += [_of_module(project, path, rules) for path in found | silenced if path not in audits]
    return [
        replace(
            each,
            judgements=_failing(each.judgements, found.get(each.path, ()) + silenced.get(each.path, ())),
            findings=found.get(each.path, ()),
            silenced=silenced.get(each.path, ()),
            imported_by=tuple(importers.get(each.path, ())),
        )
        for each in ordered
    ]


def _is_idle(project: Project, audit: Audit) -> bool:
    return not audit.trains and bool(_MAKES_SVM.search(project.text(audit.path)))


def _of_module(project: Project, path: str, rules: Sequence[str]) -> Audit:
    """What a module does is judged where it is imported. Only its text is judged here."""
    judgements = judge(Trace(tuple(record for cell in project.read(path) for record in personal.records(cell))))
    return replace(_concluded(project, path, {name: judgements[name] for name in rules}, (), set()), is_entry=False)


def _by_file(findings: Iterable[Finding]) -> dict[str, tuple[Finding, ...]]:
    files: dict[str, dict[tuple[Place, str], Finding]] = {}
    for finding in folding.by_harm(findings):
        files.setdefault(finding.place.file, {}).setdefault((finding.place, finding.cause), finding)
    return {path: tuple(found.values()) for path, found in files.items()}


def _failing(judgements: dict[str, Judgement], findings: Sequence[Finding]) -> dict[str, Judgement]:
    broken = {rule for finding in findings for rule in (finding.rule, *finding.also)}
    return {n: Judgement("fail") if n in broken and j.verdict != "fail" else j for n, j in judgements.items()}


def _concluded(
    project: Project, path: str, judgements: dict[str, Judgement], gaps: Sequence[Gap], modules: set[str]
) -> Audit:
    def named(place: Place) -> Place:
        return replace(place, file=place.file or path)

    comments, notes = _silencers(project.cells[path])
    kept, silenced = {}, list[Finding]()
    for name, judgement in judgements.items():
        loud = list[Finding]()
        for each in judgement.findings:
            finding = replace(each, place=named(each.place), related=tuple((named(p), s) for p, s in each.related))
            own = _silencers(project.cells[each.place.file])[0] if each.place.file else comments
            is_quiet = name in comments.get(None, ()) or _is_silenced(finding, own)
            (silenced if is_quiet else loud).append(finding)
        kept[name] = replace(judgement, findings=tuple(loud), place=judgement.place and named(judgement.place))
    notes += {(gap.place.file, gap.place.cell, gap.place.line): gap for gap in gaps}.values()
    return Audit(
        path,
        sources=project.cells,
        judgements=kept,
        findings=tuple(folding.fold(finding for judgement in kept.values() for finding in judgement.findings)),
        silenced=tuple(silenced),
        notes=tuple(sorted((replace(gap, place=named(gap.place)) for gap in notes), key=lambda gap: gap.place)),
        modules=frozenset(modules),
    )


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _silencers(cells: Sequence[Cell]) -> tuple[_Silencers, list[Gap]]:
    """The rules that comments silence on each line, or in the whole file under None; and any that are misspelt."""
    comments: _Silencers = {}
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


def _is_silenced(finding: Finding, comments: _Silencers) -> bool:
    place = finding.place
    lines = (Place(place.cell, line) for line in range(place.line, max(place.end_line, place.line) + 1))
    return any(finding.rule in comments.get(key, ()) for key in (None, *lines))
