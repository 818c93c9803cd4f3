"""Trying each repair, and keeping it only if the audit of the result is better and no worse."""

import ast
import functools
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mercer.audit import auditing
from mercer.audit.projects import Project, Surroundings
from mercer.audit.repair import grids, saving, steps
from mercer.audit.repair.edits import Edit, applied
from mercer.audit.repair.program import Program, Unsure
from mercer_checks.checklist.events import Cell, Gap, Place, Search, Training, Transform
from mercer_checks.checklist.findings import Doubt, Finding, Sound
from mercer_checks.checklist.rules import RULES
from mercer_checks.checklist.sklearn_facts import UNKNOWN
from mercer_checks.checklist.static import trace_cells
from mercer_checks.checklist.study import Study
from mercer_checks.checklist.tuning import is_searched, numbers

_REPAIRABLE = ("split-first", "scale-in-pipeline", "log-grid")
_MOST_REPAIRS = 50  # in one file
_MOST_STEPS = 4  # that are moved to reach a scaler


@dataclass(frozen=True)
class Repair:
    path: str
    before: Sequence[Cell]
    after: Sequence[Cell]
    made: tuple[str, ...] = ()  # the rule of each fault that was repaired
    left: tuple[tuple[Finding, str], ...] = ()  # each that was not, and why; places are those of `after`


@dataclass(frozen=True)
class _Version:
    """A file's cells, and what the script that runs them does."""

    project: Project
    path: str
    entry: str
    cells: Sequence[Cell]
    exported: bool

    @functools.cached_property
    def program(self) -> Program:
        return Program(self.cells, self.exported)

    @functools.cached_property
    def study(self) -> Study:
        self.project.pretend(self.path, self.cells)
        return Study(trace_cells(self.project.read(self.entry), Surroundings(self.project, self.entry)))

    @functools.cached_property
    def evidence(self) -> list[tuple[str, Finding | Doubt]]:
        found = ((name, each) for name, rule in RULES.items() for each in rule.check(self.study))
        return [(name, each) for name, each in found if not isinstance(each, Sound)]

    def faults(self, rule: str) -> int:
        return sum(name == rule and isinstance(each, Finding) for name, each in self.evidence)

    @property
    def troubles(self) -> Counter[tuple[str, type]]:
        """How many places each rule fails at, and how many it doubts."""
        return Counter(key[:2] for key in {(name, type(each), each.place) for name, each in self.evidence})

    def findings(self, rules: Sequence[str]) -> list[Finding]:
        self.project.pretend(self.path, self.cells)
        judgements = auditing.audit(self.entry, rules, project=self.project).judgements
        return [each for name in rules for each in judgements[name].findings if each.place.file == self.path]

    def local(self, place: Place) -> Place:
        return replace(place, file="") if place.file == self.entry else place

    def call_at(self, place: Place) -> ast.Call:
        call = self.program.call_at(place) if (place.file or self.entry) == self.path else None
        if call is None:
            raise Unsure("a part of it is in another file, or is not a call")
        return call

    def edited(self, edits: Sequence[Edit]) -> "_Version":
        return replace(self, cells=applied(self.program, edits))


def repair(project: Project, audits: Sequence[auditing.Audit], rules: Sequence[str], write: bool) -> Iterator[Repair]:
    """Repair the files that were asked for. A module that they merely import is left as it is."""
    rules = [name for name in _REPAIRABLE if name in rules]
    for audit in audits:
        if audit.path not in project.paths or not any({f.rule, *f.also} & {*rules} for f in audit.findings):
            continue
        entries = [audit.path] * audit.is_entry + list(audit.imported_by)
        result = _repaired(project, audit.path, entries, rules, exported=bool(audit.imported_by))
        try:
            if result.made:
                old = Path(audit.path).read_bytes()
                new = saving.rewritten(old, result.before, result.after)
                saving.save(audit.path, old, new) if write else None
        except (Unsure, OSError, ValueError) as error:
            left = tuple((finding, str(error)) for finding in audit.findings if finding.rule in rules)
            result = Repair(audit.path, result.before, result.before, (), left)
        project.pretend(audit.path, result.after)
        yield result


def _repaired(project: Project, path: str, entries: list[str], rules: list[str], *, exported: bool) -> Repair:
    before = cells = project.read(path)
    made: list[str] = []
    while True:
        versions = [_Version(project, path, entry, cells, exported) for entry in entries]
        left: dict[Hashable, tuple[Finding, str]] = {}
        for version, finding in ((each, finding) for each in versions for finding in each.findings(rules)):
            try:
                if len(made) >= _MOST_REPAIRS:
                    raise Unsure(f"no more than {_MOST_REPAIRS} repairs are made at once")
                cells = _first_safe(version, finding, versions).cells
            except Unsure as reason:
                left.setdefault((finding.rule, finding.root or finding.place), (finding, str(reason)))
            else:
                made.append(finding.rule)
                break
        else:
            once = {(finding.rule, finding.place): (finding, reason) for finding, reason in left.values()}
            return Repair(path, before, cells, tuple(made), tuple(once.values()))


def _first_safe(version: _Version, finding: Finding, versions: Sequence[_Version]) -> _Version:
    reasons = []
    for attempt in _ATTEMPTS[finding.rule](version, finding):
        try:
            result = attempt()
            if result.faults(finding.rule) >= version.faults(finding.rule):
                continue
            for each in versions:
                new = result if each is version else replace(each, cells=result.cells)
                _check_audit(each, new)
                if finding.rule != "log-grid":
                    _check_features(each.study, new.study)
        except Unsure as reason:
            reasons.append(reason)
        except Exception as error:  # one file's odd syntax must not cost the others their repairs
            reasons.append(Unsure(f"the code could not be analysed ({type(error).__name__})"))
        else:
            return result
    raise next(iter(reasons), Unsure("no change that is known to be safe mends it"))


def _check_audit(old: _Version, new: _Version) -> None:
    # A grid of two values is sure to end on an edge. Once it is wider, who wins is open.
    opened = Counter[tuple[str, type]]({("grid-edge", Doubt): old.troubles["grid-edge", Finding]})
    for name, _ in new.troubles - old.troubles - opened:
        raise Unsure(f"the audit of the result is worse for {name}")
    if len(list(new.study.trace.of(Gap))) > len(list(old.study.trace.of(Gap))):
        raise Unsure("the result could not be followed")


def _check_features(old: Study, new: Study) -> None:
    """Every model must keep its steps, and only an SVM may gain one: a scaler."""
    same = len(old.trainings) == len(new.trainings)
    for was, now in zip(old.trainings, new.trainings, strict=False):
        before, after = _preparation(old, was), _preparation(new, now)
        same &= after == before or (was.model.has("svm") and after == before | {"scaler"})
    if not same:
        raise Unsure("another model would get other features than it does now")


def _preparation(study: Study, training: Training) -> set[str]:
    """The kinds of step that a model's features pass through, inside it or before it."""
    models = [training.model, *(step.model for step in _outside(study, training))]
    return {kind for kind in ("scaler", "learner", "resampler") if any(model.has(kind) for model in models)}


def _outside(study: Study, training: Training) -> list[Transform]:
    steps = (study.event(id) for id in sorted(training.data.steps))
    return [step for step in steps if isinstance(step, Transform)]


_Attempt = Callable[[], _Version]


def _for_leak(version: _Version, finding: Finding) -> Iterator[_Attempt]:
    def attempt(change: Callable[[Program, ast.Call], list[Edit]]) -> _Version:
        if any(step.by_hand and step.place == place for step in version.study.trace.of(Transform)):
            raise Unsure("the step is written by hand")
        return version.edited(change(version.program, version.call_at(finding.place)))

    place = version.local(finding.place)
    for change in (steps.into_pipeline, steps.after_split, steps.only_transform):
        yield functools.partial(attempt, change)


def _for_scaling(version: _Version, finding: Finding) -> Iterator[_Attempt]:
    def attempt(number: int) -> _Version:
        """Steps are moved from the last to the scaler, so that they keep their order."""
        current = version
        for _ in range(_MOST_STEPS):
            if len(current.study.trainings) != len(version.study.trainings):
                break
            training = current.study.trainings[number]
            outside = _outside(current.study, training)
            if not any(step.model.has("scaler") for step in outside):
                if current is not version:
                    return current
                if not training.data.traced:
                    raise Unsure("the features may have been scaled by code that was not followed")
                if _is_tuned_unscaled(current.study, number):
                    raise Unsure("its settings come from a search on unscaled features")
                return current.edited(steps.add_scaler(current.program, current.call_at(training.place)))
            if outside[-1].by_hand or outside[-1].model.kind == "resampler":
                raise Unsure(f"the features also pass through {'arithmetic' if outside[-1].by_hand else 'a resampler'}")
            current = current.edited(steps.into_pipeline(current.program, current.call_at(outside[-1].place)))
        return current

    place = version.local(finding.place)
    fitted = [n for n, each in enumerate(version.study.trainings) if each.place == place and each.model.has("svm")]
    yield from (functools.partial(attempt, number) for number in fitted[:_MOST_STEPS])


def _is_tuned_unscaled(study: Study, number: int) -> bool:
    core = study.trainings[number].model.core
    searches = (each for each in study.trainings[:number] if isinstance(each, Search) and each.model.has("svm"))
    is_tuned = UNKNOWN in (core.given("C"), core.given("gamma"))
    return is_tuned and any("scaler" not in _preparation(study, search) for search in searches)


def _for_grid(version: _Version, finding: Finding) -> Iterator[_Attempt]:
    def attempt(name: str, source: ast.expr, exponents: range) -> _Version:
        result = version.edited(grids.logarithmic(version.program, source, exponents))
        before, after = ([t.axes(other) for t in each.study.tunings] for each in (version, result))
        tried = [n for tuning in result.study.tunings for a in tuning.axes(name).values() for n in numbers(a.values)]
        if before != after or not any(abs(n / 10.0 ** exponents[-1] - 1) < 1e-6 for n in tried):
            raise Unsure("the values are computed from others, or shared with another parameter")
        return result

    name, other = ("C", "gamma") if " for C " in finding.cause else ("gamma", "C")
    search = version.program.call_at(finding.place)
    tunings = (tuning for tuning in version.study.tunings if tuning.place == version.local(finding.place))
    axes = (axis for tuning in tunings for axis in tuning.axes(name).values() if is_searched(axis))
    ranges = ([value for value in numbers(axis.values) if 1e-30 < value < 1e30] for axis in axes)
    for exponents in dict.fromkeys(grids.decades(min(values), max(values)) for values in ranges if values):
        for source in grids.sources(version.program, name, search):
            yield functools.partial(attempt, name, source, exponents)


_ATTEMPTS = {"split-first": _for_leak, "scale-in-pipeline": _for_scaling, "log-grid": _for_grid}
