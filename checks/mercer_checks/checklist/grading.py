"""Grading a student's function by one rule of the checklist.

The function is called once under the watcher, and its source is read by the interpreter. Every check of the same
function on the same arguments shares that call.
"""

import hashlib
import inspect
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mercer_checks import host
from mercer_checks.calls import Handle, beside, kind_of
from mercer_checks.checking import check
from mercer_checks.checklist import excerpt, static
from mercer_checks.checklist.events import Cell, Fault, Gap, Place, Trace, Training
from mercer_checks.checklist.findings import Judgement
from mercer_checks.checklist.rules import RULES, judge
from mercer_checks.checklist.runtime.function import surroundings, watch_call
from mercer_checks.checklist.serialise import from_plain
from mercer_checks.checklist.slicing import needed_by
from mercer_checks.verdict import Misconception, Verdict, failed, passed, undecided

__all__ = ["check_rule"]

# What an exercise asks for when it names the rule. The other rules forbid something.
_STEPS = {
    "scale-in-pipeline": "fit an SVM, in a Pipeline with a scaler",
    "log-grid": "search C or gamma",
    "grid-edge": "search C or gamma, and pick a winner",
    "test-held-out": "score a fitted model on the test rows",
    "baseline": "fit a non-linear SVM, and score a linear model beside it",
    "several-seeds": "score a model on several partitions of the rows",
    "custom-kernel-psd": "fit an SVM with a kernel of your own, and check its Gram matrix",
}
NOT_DONE = Misconception("step-not-done", "Left out a step that the exercise asks for")
_MOST_FINDINGS = 2


@dataclass(frozen=True)
class Run:
    """One watched call of a student's function."""

    name: str = "the function"
    error: str | None = None  # a sentence, if there is nothing to judge
    value: Any = None
    observed: Trace = field(default_factory=Trace)
    cells: Sequence[Cell] = ()  # the source that the function depends on
    driver: Sequence[Cell] = ()  # its imports, and its call, for the interpreter
    notes: dict[str, Any] = field(default_factory=dict)  # what other checks worked out from this call

    @cached_property
    def seen(self) -> dict[str, Judgement]:
        return judge(self.observed)

    @cached_property
    def inferred(self) -> dict[str, Judgement]:
        if not self.cells:
            return judge(Trace((Gap(Place(0, 1), "The function's source cannot be found."),)))
        return judge(static.trace_cells([self.driver[0], *self.cells, self.driver[1]]))


_runs: dict[tuple[Any, ...], Run] = {}


@check(seconds=None)
def check_rule(rule: str, function: Callable[..., Any], *args: Any, required: bool | None = None) -> Verdict:
    """Check that `function(*args)` keeps a rule of the checklist. What it returns counts as reported.

    With `required`, the code must take the step that the rule is about. Without, the rule only forbids something,
    and code that trains a model passes if it has nothing for the rule to judge. The default suits each rule.
    """
    if rule not in RULES:
        raise ValueError(f"{rule!r} is not a rule. The rules are {', '.join(RULES)}.")
    return rule_verdict(rule, run_of(function, args), required)


def run_of(function: Any, args: Sequence[Any], runner: Callable[..., Any] = watch_call) -> Run:
    """Call the function under the watcher, unless that was done since its source last changed."""
    if not callable(function):
        return Run(error=f"This should be a function, but it is a {kind_of(function)}.")
    name, imports = beside(surroundings, function)
    whole = _student_cells(function)
    cells, free = needed_by(str(name), whole)
    # A grader gives each test new handles, but one submission has one judge.
    owner = None if isinstance(function, Handle) else function
    key = (owner, name, tuple(cells), runner, hashlib.sha256(pickle.dumps([_content(arg) for arg in args])).digest())
    if key not in _runs:
        if owner is None:  # if the grader stops this call, the other tests need not wait for it again
            _runs[key] = Run(name, f"`{name}` did not finish in the time allowed.")
        plain, value, error = beside(runner, function, tuple(args), whole)
        prelude = "\n".join(str(imports[each]) for each in sorted(free) if each in imports)
        driver = (0, prelude), (max((number for number, _ in cells), default=0) + 1, _call(name, args))
        _runs[key] = Run(name, error and _raised(name, error), value, _decoded(plain), cells, driver)
    return _runs[key]


def _content(argument: Any) -> Any:
    return argument.tolist() if hasattr(argument, "tolist") else argument


def _decoded(plain: Any) -> Trace:
    try:
        return from_plain(plain)
    except ValueError:
        return Trace((Fault(Place(0, 1), "What the watcher saw could not be read."),), observed=True)


def _raised(name: str, error: str) -> str:
    return f"`{name}` is not written yet." if error.startswith("NotImplementedError") else f"`{name}` raised {error}"


def _student_cells(function: Any) -> list[Cell]:
    if (cells := host.student_cells()) is not None:
        return cells
    try:
        return [(1, "".join(inspect.findsource(function)[0]))]
    except (OSError, TypeError):
        return []


def _call(name: str, args: Sequence[Any]) -> str:
    """The call as source. Each table is loaded on its own, with the labels that follow it, as the watcher sees it."""
    lines, names = ["import sklearn.datasets as _datasets"], []
    for index, argument in enumerate(args):
        names.append(f"_argument_{index}")
        if isinstance(argument, int | float | str | None):
            lines.append(f"{names[-1]} = {argument!r}")
        elif index and getattr(argument, "ndim", 0) == 1 and getattr(args[index - 1], "ndim", 0) == 2:
            lines.append(f"{names[-1]} = _labels")
        else:
            size = len(argument) if hasattr(argument, "__len__") else 100
            lines.append(f"{names[-1]}, _labels = _datasets.make_classification({size}, random_state={index})")
    return "\n".join([*lines, f"print({name}({', '.join(names)}))"])


def rule_verdict(rule: str, run: Run, required: bool | None = None) -> Verdict:
    claim = f"{rule}: {RULES[rule].summary.rstrip('.')}"
    if run.error:
        return failed(claim, run.error)
    if run.observed.complete and not any(run.observed.of(Training)):
        return failed(claim, f"`{run.name}` trains no model, so there is nothing to judge.", NOT_DONE)
    seen, inferred = run.seen[rule], run.inferred[rule]
    required = rule in _STEPS if required is None else required
    if rule == "personal-data":  # it is in the source, where the watcher does not look
        seen = inferred
    if seen.defers_to and run.seen[seen.defers_to].verdict == "fail":  # marks cannot report one leak only once
        seen = run.seen[seen.defers_to]
    outcome = inferred if seen.verdict == "unknown" else seen
    if outcome.verdict == "fail":
        return failed(claim, _told(outcome, run), Misconception(rule, f"Broke the checklist's rule {rule}"))
    if outcome.verdict == "unknown" or (outcome.verdict == "n/a" and outcome is not seen and (required or seen.broke)):
        return undecided(claim, seen.reason or outcome.reason)
    if outcome.verdict == "n/a" and required:
        step = _STEPS.get(rule, "take the step that this rule is about")
        return failed(claim, f"`{run.name}` leaves this out. Do this step: {step}.", NOT_DONE)
    if inferred.verdict == "fail":  # what was seen is the word of the student's process
        return undecided(claim, f"The run kept this rule, but its source seems not to.\n{_told(inferred, run)}")
    return passed(claim, "tested")


def _told(judgement: Judgement, run: Run) -> str:
    findings = list({finding.cause: finding for finding in judgement.findings}.values())
    return "\n\n".join(excerpt.describe(finding, run.cells) for finding in findings[:_MOST_FINDINGS])
