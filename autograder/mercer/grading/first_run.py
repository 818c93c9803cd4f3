"""The run of a notebook as its student had it. All that they get back is from here, before any hidden test."""

import builtins
import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from mercer.base.names import has_code
from mercer.base.settings import Settings
from mercer.base.text import digest
from mercer.course.master import SKIP, Cell, Master, MasterCell, Picture, grade_id_of
from mercer.grading import pictures
from mercer.grading.explain import UNANSWERED, with_advice
from mercer.grading.in_place import ruling_of
from mercer.grading.student_process import OutOfTime, Saved, StudentProcess
from mercer.judge.client import Ruling
from mercer.process import outputs
from mercer.process.channel import parse
from mercer.process.interface import CellRun, Job, Output, Stopped
from mercer.process.randomness import Reseed

_QUICK_SECONDS = 1.0
_LARGEST_PEEK = 2 * 2**20  # more waits in a copy of the process, so that the grader's memory stays flat


@dataclass
class Moment:
    """One of the master's cells, and what is kept of the student's process just before it."""

    cell: MasterCell
    place: int
    job: Job  # as it was released
    position: int  # among the jobs
    seen: bytes = b""
    for_judge: Saved | None = None
    for_hidden: Saved | None = None
    visible: Ruling | None = None  # how a test's visible part ended
    outputs: list[Output] = field(default_factory=list)


@dataclass
class FirstRun:
    moments: list[Moment] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    whole_jobs: list[Job] = field(default_factory=list)  # the same, with their hidden parts
    pictures: dict[int, Picture] = field(default_factory=dict)  # of the blank notebook
    answer_errors: dict[str, str | None] = field(default_factory=dict)


def jobs_of(master: Master) -> list[Job]:
    """For each cell, a seed that follows from the release alone: neither a comment nor a regrade changes a draw."""
    jobs, copies = [], Counter[str]()
    for cell in master.cells:
        copies[cell.released] += 1
        seed = int(digest(cell.released, str(copies[cell.released]))[:8], 16)
        source = "" if SKIP in cell.metadata.get("tags", ()) and cell.role != "test" else cell.released
        reseed: Reseed = "never" if cell.step.seeded else "always" if cell.step.draws else "unless seeded"
        jobs.append(Job(source, seed, reseed, cell.role == "test"))
    return jobs


def placed(master: Master, cells: list[Cell]) -> Iterator[tuple[int, Cell, int | None]]:
    """The code cells with their numbers, and the place in the master of the cell that each stands for."""
    labels = {cell.grade_id: place for place, cell in enumerate(master.cells) if cell.grade_id}
    reached = -1
    for number, cell in enumerate(cells, 1):
        if cell["cell_type"] != "code":
            continue
        place = labels.get(grade_id_of(cell) or "")
        for other, given in enumerate(master.cells[reached + 1 :] if place is None else (), reached + 1):
            if given.role == "test":
                break
            is_same = given.released == cell["source"] or (given.id and given.id == cell.get("id"))
            if given.role == "free" and given.cell_type == "code" and is_same:
                place = other
                break
        reached = reached if place is None else place
        yield number, cell, place


def run_first(
    master: Master, given: list[Job], cells: list[Cell], student: StudentProcess, settings: Settings
) -> FirstRun:
    """Fills in the cells' outputs."""
    run, own_code, unmet = FirstRun(), list[tuple[int, str]](), list(enumerate(master.cells))
    for number, cell, place in placed(master, cells):
        known, job = (None, Job("")) if place is None else (master.cells[place], given[place])
        if not known or known.role not in ("test", "locked"):
            job = replace(job, source="" if SKIP in cell["metadata"].get("tags", ()) else cell["source"])
        elif known.role == "test":
            job = replace(job, student_cells=tuple(own_code))
        # The judge runs the master's given cells also where the student has deleted or moved one.
        while known and known.role == "test" and unmet and unmet[0][0] < (place or 0):
            other, missed = unmet.pop(0)
            run.moments += [Moment(missed, other, given[other], len(run.jobs))] if missed.step.code else []
        unmet = [each for each in unmet if each[0] != place]
        moment = Moment(known, place or 0, job, len(run.jobs)) if known else None
        if moment and (job.is_test or moment.cell.step.code):
            run.moments.append(moment)
        if moment and job.is_test:
            _run_test(master, moment, student)
            job = replace(job, source="") if moment.cell.trust.route == "judge" else job
        else:
            runner = functools.partial(pictures.run_cell, master, place, student, cells[number:], run.pictures)
            ended = _run_cell(master, moment, job, student, runner, settings)
            cell["outputs"] = ended.outputs
            own_code += [(number, cell["source"])] if not known or known.role != "locked" else []
            if known and known.role in ("answer", "written") and not known.is_id:
                untouched = cell["source"] == known.source or not has_code(cell["source"])
                run.answer_errors[str(known.grade_id)] = UNANSWERED if untouched else ended.error
        run.jobs.append(job)
        runs_hidden = known and known.has_hidden and known.trust.route != "judge"
        run.whole_jobs.append(replace(job, source=known.source) if known and runs_hidden else job)
    run.moments.sort(key=lambda moment: moment.place)
    return run


def _run_cell(
    master: Master,
    moment: Moment | None,
    job: Job,
    student: StudentProcess,
    runner: Callable[[Job], CellRun],
    settings: Settings,
) -> CellRun:
    if not job.source.strip():
        return CellRun([])
    try:
        if moment and moment.cell.step.code and not student.may_inherit(job):
            _look(master, moment, student)
        run = runner(job)
    except OutOfTime:
        return CellRun([outputs.error("NotRun", f"The notebook had used its {settings.notebook_seconds:g} s.")])
    if run.stopped:
        run.outputs.append(outputs.error("CellStopped", str(run.error)))
    elif run.error and run.error != "NotImplementedError":
        advice = with_advice(run.error, settings).removeprefix(run.error).strip()
        run.outputs.extend([outputs.stream("stdout", advice + "\n")] if advice else [])
    return run


def _run_test(master: Master, moment: Moment, student: StudentProcess) -> None:
    try:
        _look(master, moment, student)
        if moment.cell.trust.route != "judge":
            run = student.run(moment.job) if has_code(moment.job.source) else None
            moment.visible, moment.outputs = (ruling_of(run), run.outputs) if run else (Ruling("passed"), [])
    except OutOfTime as reason:
        moment.visible = Ruling("undecided", error=str(reason), stopped=True)


def _look(master: Master, moment: Moment, student: StudentProcess) -> None:
    """Take what the judge will need of this moment: plain values if they will do, or else a copy of the process."""
    cell, step, trust = moment.cell, moment.cell.step, moment.cell.trust
    is_test, names = cell.role == "test", sorted({*step.answers, *trust.fetch})
    is_judged = step.feeds or not is_test or trust.route != "in place"
    runs_hidden = is_test and cell.has_hidden and trust.route != "judge"
    if not (is_test or names or (step.seeded and step.draws) or (master.trial and step.reads)):
        return
    student.ready()
    sign: Iterable[str] = step.reads if master.trial or (runs_hidden and step.pure) else ()
    request = {"op": "peek", "names": names, "plain": trust.plain, "random": step.seeded}
    # The process goes on to make what the student gets back, so it is not told a name that only a hidden test knows.
    public = {*master.released_words, *vars(builtins), *step.answers}
    request["names"], sign = ([name for name in each if master.trial or name in public] for each in (names, sign))
    request |= {"sign": [name for name in sign if name not in names], "job": vars(replace(moment.job, is_test=False))}
    try:
        seen = student.ask(request if is_judged else request | {"names": [], "sign": []})
    except Stopped:
        seen = b""
    moment.seen = seen if len(seen) < _LARGEST_PEEK else b""
    reply = found if isinstance(found := parse(moment.seen), dict) else {}
    is_data = (
        "outcomes" in reply
        and request["names"] == names
        and not (master.trial or step.files or step.plots or trust.allowed)
    )
    if master.carries:
        return
    # Such a test seldom needs a copy of its own for its hidden part. When it does, a quick notebook can be run again.
    is_simple = is_judged and step.pure and student.seconds_used < _QUICK_SECONDS
    if is_simple and runs_hidden and step.answers and not (is_data or master.trial or step.draws or trust.allowed):
        moment.for_judge = moment.for_hidden = student.save(step.answers)
        return
    if is_judged and not is_data:
        moment.for_judge = student.save()
    if runs_hidden and not (is_simple and is_data and reply.get("exact")):  # the judge's pass of those is final
        moment.for_hidden = student.save()
