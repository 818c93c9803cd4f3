"""Running an assignment's trials, and gathering what they find under the claims that they test."""

import functools
import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from mercer.base.errors import MercerError, NotGradable
from mercer.base.results import Stated
from mercer.course.config import Course
from mercer.course.load import assemble, prepare, solved_notebooks
from mercer.course.master import PICTURE, Assignment, Master
from mercer.course.released import RELEASED, release_problems
from mercer.course.samples import Samples, read_samples, samples_path, solutions_of, with_answers
from mercer.course.versions import ID_CELL, has_versions, id_line, versioned_exercises
from mercer.grading.calibration import calibrated
from mercer.grading.scratch import masters_work
from mercer.grading.submission import Graded, grade_submission
from mercer.intake import Submission
from mercer.process.interface import Engine
from mercer.runs.batch import in_parallel
from mercer.verify.mutants import Mutant, mutants
from mercer.verify.trials import (
    PROTECTED,
    SOLUTION,
    Trial,
    basic_trials,
    outcome,
    results_of,
    sample_trial,
    solution_problems,
    unprotected,
)
from mercer.verify.versions import COPIED, SPREAD, Copies, spread_trials, trial_ids

MUTANTS = "each change to a solution loses marks, or is recorded as right"
_MUTANT_SECONDS = 30  # a dropped step easily makes a loop that never ends
_MUTANT_VERSIONS = 4


@dataclass(frozen=True)
class Finding:
    claim: str
    trials: int
    problems: list[str]
    is_advice: bool = False  # its problems are worth knowing, and are no fault of the course
    figures: tuple[str, ...] = ()


def verify_assignment(
    engine: Engine,
    course: Course,
    name: str,
    *,
    jobs: int,
    mutate: bool,
    progress: Callable[[int, int], None],
    versions: int = 4,
) -> list[Finding]:
    prepared, samples = prepare(course, name), read_samples(course, name)
    assignment = assemble(course, name, prepared)
    solutions = {key: code for each in prepared for key, code in solutions_of(each.master, each.solution).items()}
    named = {each.exercise for each in samples.answers} | {each.exercise for each in samples.survivors}
    if strays := [repr(exercise) for exercise in sorted(named - solutions.keys())]:
        which = "is not an answer cell" if len(strays) == 1 else "are not answer cells"
        raise MercerError(
            f"{samples_path(course, name)} names {', '.join(strays)}, which {which} of {name}. "
            "Delete those entries, or correct their `exercise`."
        )
    try:
        grader = functools.partial(grade_submission, engine, course.settings)
        assignment, solved = calibrated(grader, assignment, solved_notebooks(prepared))
    except NotGradable as cause:
        return [Finding(SOLUTION, 1, [str(cause)])]
    trials = [*basic_trials(assignment, solutions), *(sample_trial(assignment, solutions, s) for s in samples.answers)]
    trials += _mutant_trials(assignment, solutions, samples) if mutate else []
    copies, ids = Copies(assignment), trial_ids(versions)
    if any(map(versioned_exercises, assignment.masters)):
        trials += [*spread_trials(assignment, solutions, ids), *copies.trials(solutions, ids)]

    def attempt(index: int) -> tuple[int, list[str]]:
        trial, settings = trials[index], course.settings
        if trial.claim == MUTANTS:
            settings = replace(settings, cell_seconds=min(settings.cell_seconds, _MUTANT_SECONDS))
        for student_id in trial.ids:
            try:
                graded = grade_submission(engine, settings, trial.assignment, _work(trial, student_id), "verify")
            except NotGradable as cause:
                return index, [str(cause)]
            if outcome(graded.result.tests) != "passed":
                break
        where = f"For the id {student_id}, " if trial.claim == SPREAD else ""
        return index, [where + problem for problem in trial.problems(graded)]

    found: dict[int, list[str]] = {}
    with ThreadPoolExecutor(jobs) as pool:
        for index, problems in in_parallel(pool, attempt, range(len(trials)), jobs):
            found[index] = problems
            progress(len(found), len(trials))
    findings = [Finding(RELEASED, 0, list(release_problems(course, assignment, prepared)))]
    findings.append(Finding(SOLUTION, 1, list(solution_problems(assignment, solved))))
    findings.append(Finding(PROTECTED, 0, list(unprotected(assignment)), is_advice=True))
    for claim in dict.fromkeys(trial.claim for trial in trials):
        indices = [index for index, trial in enumerate(trials) if trial.claim == claim]
        problems = [problem for index in indices for problem in found[index]]
        if claim == COPIED and not problems:
            findings.append(Finding(claim, len(indices), copies.problems(), True, tuple(copies.figures())))
        else:
            findings.append(Finding(claim, len(indices), problems))
    return findings


def _work(trial: Trial, student_id: str) -> Submission:
    masters, written = trial.assignment.masters, student_id if trial.copied_from is None else trial.copied_from
    answers = trial.answers | ({ID_CELL: id_line(written)} if written else {})
    notebooks = {m.name: with_answers(m.notebook(), answers if has_versions(m) else trial.answers) for m in masters}
    stated = {master.name: Stated(student_id) for master in masters if has_versions(master)}
    return replace(masters_work(trial.assignment, notebooks), stated=stated)


def _mutant_trials(assignment: Assignment, solutions: dict[str, str], samples: Samples) -> Iterator[Trial]:
    recorded = {(survivor.exercise, survivor.change) for survivor in samples.survivors}
    for master in assignment.masters:
        for exercise, cell in master.by_grade_id.items():
            if cell.role == "answer" and cell.cell_type == "code" and master.tests_of(exercise):
                others = assignment.masters if any(".ipynb" in each.source for each in master.cells) else ()
                siblings = (_without_tests(each) for each in others if each is not master)
                alone = replace(assignment, masters=(*siblings, _up_to(master, exercise)))
                # A factor that is 1 in the common version can be dropped there, and nowhere else.
                ids = ("", *trial_ids(_MUTANT_VERSIONS * (exercise in versioned_exercises(master))))
                for mutant in mutants(solutions[exercise], cell.released):
                    is_recorded = (exercise, mutant.change) in recorded
                    expect = functools.partial(_mutant_problems, master, exercise, mutant, is_recorded)
                    recorded.discard((exercise, mutant.change))
                    yield Trial(MUTANTS, alone, solutions | {exercise: mutant.code}, expect, ids)
    if gone := [f"{exercise}: the recorded survivor {change!r} no longer applies" for exercise, change in recorded]:
        yield Trial(MUTANTS, replace(assignment, masters=()), {}, lambda graded: sorted(gone))


def _without_tests(master: Master) -> Master:
    return replace(master, cells=tuple(cell for cell in master.cells if cell.role != "test"))


def _up_to(master: Master, exercise: str) -> Master:
    """The master as far as one exercise, without the pictures and the other tests."""
    tests = master.tests_of(exercise)
    cells = master.cells[: master.cells.index(tests[-1]) + 1]
    kept = (c for c in cells if c.role != "test" or c in tests or (c.step.feeds and c.trust.route != "judge"))
    return replace(master, cells=tuple(cell for cell in kept if PICTURE not in cell.tags))


def _mutant_problems(master: Master, exercise: str, mutant: Mutant, is_recorded: bool, graded: Graded) -> Iterator[str]:
    got = outcome(results_of(exercise, [master], graded))
    if is_recorded and got != "passed":
        yield f"{exercise}: {mutant.change!r} is recorded as a right answer, but is {got}"
    if got == "passed" and not is_recorded:
        entry = f'[[survivor]]\nexercise = "{exercise}"\nchange = {json.dumps(mutant.change, ensure_ascii=False)}'
        yield f'{exercise} still earns full marks. Add a test, or record why it is right:\n{entry}\nreason = ""'
