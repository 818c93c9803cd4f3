"""Deciding each test, once the notebook has run: first in the judge, and then, with its hidden part, in place.

A mark needs both. In that order, no hidden test's text meets the student's code until the judge has ruled on all.
"""

import contextlib
import functools
import json
import math
import re
from dataclasses import dataclass, replace

from mercer.base.settings import Settings
from mercer.course.master import Master
from mercer.grading.explain import is_above_hidden
from mercer.grading.first_run import Moment
from mercer.grading.in_place import ruling_of
from mercer.grading.student_process import OutOfTime, Revisits, Saved
from mercer.judge.client import CELLS_REQUEST, Judge, Ruling
from mercer.judge.statements import effects_of
from mercer.process.interface import Job, Output, Session

_UNITTEST_FAILED = re.compile(r"^FAILED \((failures|errors)=\d", re.MULTILINE)  # its runner raises nothing
_WARNING = re.compile(r".*:\d+: \w*Warning: ")
_ON_STDERR = (
    "The test raised no error, but wrote to stderr, as it does not for the instructor's solution. "
    "That may be its way of failing."
)
_BRIDGE_TIME = 2  # a call through the bridge is slower, which must not be what fails it


@dataclass(eq=False)
class Outcome:
    """The runs of one cell. `in_place` is of the whole test, or of a visible part whose failure settles it."""

    moment: Moment
    judge: Ruling | None = None
    in_place: Ruling | None = None
    is_visible: bool = False  # whether that is the run of the visible part
    outputs: list[Output] | None = None  # of a run with the hidden part

    def __post_init__(self) -> None:
        self.is_visible = self.in_place is not None


def settled_early(master: Master, moment: Moment) -> Outcome:
    cell, visible = moment.cell, moment.visible and _with_stderr(moment, moment.visible)
    is_whole = not cell.has_hidden and not master.carries
    is_above = bool(visible and visible.lines and is_above_hidden(cell, visible.lines[0])) and not master.carries
    counts = cell.trust.visible_counts or is_above
    fails = visible and (visible.status == "undecided" or (visible.status == "failed" and counts))
    return Outcome(moment, in_place=visible if is_whole or fails else None)


def judge_all(master: Master, outcomes: list[Outcome], judge: Judge, revisits: Revisits, settings: Settings) -> None:
    last = max((index for index, each in enumerate(outcomes) if _is_for_the_judge(master, each)), default=-1)
    for outcome in outcomes[: last + 1]:
        cell, decides = outcome.moment.cell, _is_for_the_judge(master, outcome)
        if decides or cell.role != "test" or cell.step.feeds:
            ruling = _judge(master, outcome.moment, judge, revisits, settings, tolerant=not decides)
            outcome.judge = ruling if decides or cell.role != "test" else None


def _judge(
    master: Master, moment: Moment, judge: Judge, revisits: Revisits, settings: Settings, *, tolerant: bool
) -> Ruling:
    cell, is_test = moment.cell, moment.cell.role == "test"
    job = {
        "source": (source := cell.source if is_test else cell.step.code),
        **effects_of(source),
        "released": cell.released if is_test else "",
        "step": vars(cell.step),
        "trust": vars(cell.trust),
        "seed": moment.job.seed,
        "is_test": is_test,
        "tolerant": tolerant,
        "lasts": not is_test or cell.step.feeds,
        "learning": master.trial == "solution",
        "carry": master.carries,
    }

    @functools.cache
    def student() -> tuple[Session, float]:
        """Their process as it was at this cell, and what its clock may show at the end."""
        visit = revisits.at(moment.position, moment.for_judge, in_its_stead=is_test)
        session = stack.enter_context(visit)
        if session is revisits.again.current:
            session.run(replace(moment.job, source="", is_test=False), settings.cell_seconds)  # for its seed
        return session, session.seconds_used + settings.cell_seconds * (
            1 if cell.trust.route == "judge" else _BRIDGE_TIME
        )

    def ask(request: bytes) -> bytes:
        if request == CELLS_REQUEST:
            return json.dumps(moment.job.student_cells).encode()
        session, deadline = student()
        return session.ask(request, max(deadline - session.seconds_used, 1e-3))

    with contextlib.ExitStack() as stack:
        try:
            ruling = judge.rule(job, moment.seen, ask)
        except OutOfTime as reason:
            return Ruling("undecided", error=str(reason), stopped=True)
    revisits.again.require_disk(ruling.error)
    return _with_stderr(moment, ruling)


def _is_for_the_judge(master: Master, outcome: Outcome) -> bool:
    cell, in_place = outcome.moment.cell, outcome.in_place
    is_open = not in_place or in_place.status == "passed"
    return cell.role == "test" and cell.trust.route != "in place" and (is_open or bool(master.trial))


def run_hidden(master: Master, outcomes: list[Outcome], revisits: Revisits, settings: Settings) -> None:
    disturbed: set[str] = set()  # answers that a hidden part changed. Under nbgrader the later tests meet them so
    for outcome in outcomes:
        moment, judged = outcome.moment, outcome.judge
        answers = moment.cell.step.answers
        is_disturbed = (
            moment.cell.trust.route != "judge" and _passed(outcome.in_place or judged) and disturbed & set(answers)
        )
        if moment.cell.role != "test" or not (is_disturbed or _needs_running(master, outcome)):
            continue
        job = replace(moment.job, source=moment.cell.source, watched=() if master.carries else answers)
        is_copy = _run_whole(outcome, job, None if is_disturbed else moment.for_hidden, revisits, settings)
        # Where the two disagree the copy may be at fault, so the cells are run again as nbgrader would run them.
        if is_copy and _passed(judged) and not _passed(outcome.in_place) and not master.trial:
            _run_whole(outcome, job, None, revisits, settings)
        if outcome.in_place and outcome.in_place.left_traces and not master.trial:
            disturbed |= set(answers)


def _run_whole(outcome: Outcome, job: Job, saved: Saved | None, revisits: Revisits, settings: Settings) -> bool:
    """Returns whether it ran in a copy."""
    outcome.is_visible = False
    try:
        with revisits.at(outcome.moment.position, saved) as session:
            is_copy = session is not revisits.again.current
            run = session.run(job, settings.cell_seconds) if is_copy else revisits.again.run(job)
    except OutOfTime as reason:
        outcome.in_place = Ruling("undecided", error=str(reason), stopped=True)
        return False
    outcome.in_place, outcome.outputs = _with_stderr(outcome.moment, ruling_of(run)), run.outputs
    return is_copy


def _passed(ruling: Ruling | None) -> bool:
    return ruling is not None and ruling.status == "passed"


def _needs_running(master: Master, outcome: Outcome) -> bool:
    cell, judged = outcome.moment.cell, outcome.judge
    if outcome.in_place:
        return False
    if cell.trust.route == "judge":
        return bool(judged and judged.missed_change and _passed(judged))
    is_certain = judged and judged.exact and cell.step.pure and _passed(judged)
    return not is_certain or master.carries or bool(master.trial)


def _with_stderr(moment: Moment, ruling: Ruling) -> Ruling:
    """nbgrader fails a test that writes to stderr, and some give their verdicts that way."""
    if ruling.status != "passed" or not ruling.stderr.strip():
        return ruling
    if _UNITTEST_FAILED.search(ruling.stderr) and "unittest" in moment.cell.source:
        return replace(ruling, status="failed", error="unittest reports that a test failed.", stopped=True)
    if moment.cell.trust.stderr_counts and complains(ruling):
        return replace(ruling, status="undecided", error=_ON_STDERR, stopped=True)
    return ruling


def complains(ruling: Ruling) -> bool:
    return bool(ruling.stderr.strip()) and not _WARNING.match(ruling.stderr)


def earns(ruling: Ruling, points: float) -> float:
    return (
        0.0 if ruling.status != "passed" else points if ruling.credit is None else min(max(ruling.credit, 0.0), points)
    )


def disagree(outcome: Outcome) -> bool:
    """Whether the test earns something beside the student's code that is not what it earns in the judge.

    Or whether it broke there alone, as when `stats` is a variable of theirs. A failed `assert` stands, since it may be
    about what copies cannot show.
    """
    judged, in_place, points = outcome.judge, outcome.in_place, outcome.moment.cell.points
    if not (judged and in_place):
        return False
    if not _passed(in_place):
        stands = outcome.is_visible or in_place.stopped or (in_place.error or "").startswith("AssertionError")
        return in_place.status == "failed" and not stands and earns(judged, points) > 0
    if in_place.credit is None:
        return not _passed(judged) or earns(judged, points) < points
    return earns(in_place, points) > 0 and not math.isclose(earns(in_place, points), earns(judged, points))
