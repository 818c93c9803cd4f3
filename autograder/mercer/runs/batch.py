"""Grading a class: many submissions at once, and one writer."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import TypeVar

from mercer.base.results import Result
from mercer.base.sanitise import clean_text
from mercer.course.config import Course
from mercer.course.lock import course_lock
from mercer.course.options import unheeded_options
from mercer.gradebook import tables
from mercer.gradebook.notices import gradebook_notices
from mercer.gradebook.penalties import refresh_penalties
from mercer.gradebook.results import Basis, read_records
from mercer.gradebook.students import enrolled
from mercer.gradebook.versions import held_versions
from mercer.grading.submission import Graded
from mercer.runs import fingerprint
from mercer.runs.assignment import AssignmentRun
from mercer.runs.machine import Backend, this_machine

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Run:
    results: list[Result]  # of every submission, also those that were not run again
    graded: int  # how many were
    moved: list[tuple[Result, Result]]  # before and after, where a score changed
    notices: list[str]
    held: dict[tuple[str, str], str]  # why the version that some work states needs a person, by assignment and student


@dataclass(frozen=True)
class _Job:
    assignment: str
    student: str
    basis: Basis


def grade_course(
    course: Course,
    names: list[str],
    *,
    jobs: int,
    force: bool = False,
    backend: Backend = this_machine,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Run:
    """Grade what has changed under submitted/. Each submission is committed as it ends, so a stopped run loses none."""
    with course_lock(course):
        results, todo = _survey(course, names, force)
        moved, notices = [], list(unheeded_options(course))
        if todo:
            progress(0, len(todo))
            with ThreadPoolExecutor(jobs) as pool, backend(course) as grader, tables.connect(course) as engine:
                runs = {name: AssignmentRun(course, name, grader) for name in sorted({job.assignment for job in todo})}
                notices += [run.notice for run in runs.values() if run.notice]

                def work(job: _Job) -> tuple[_Job, Graded]:
                    return job, runs[job.assignment].grade(job.student)

                for done, (job, graded) in enumerate(in_parallel(pool, work, todo, 2 * jobs), 1):
                    graded, before = runs[job.assignment].record(engine, graded, job.basis)
                    results.append(graded.result)
                    if before and before.score != graded.result.score:
                        moved.append((before, graded.result))
                    progress(done, len(todo))
        held: dict[tuple[str, str], str] = {}
        for name in names:
            notices += gradebook_notices(course, name, refresh_penalties(course, name).held)
            theirs = {result.student: result for result in results if result.assignment == name}
            held |= {(name, student): why for student, why in sorted(held_versions(course, name, theirs).items())}
    results.sort(key=lambda result: (result.assignment, result.student))
    moved.sort(key=lambda pair: (pair[1].assignment, pair[1].student))
    return Run(results, len(todo), moved, notices, held)


def in_parallel(pool: ThreadPoolExecutor, work: Callable[[T], U], items: Iterable[T], ahead: int) -> Iterator[U]:
    """Results as they come. Only `ahead` are under way or waiting, so memory does not grow with the class."""
    items, running = iter(items), set[Future[U]]()
    try:
        while running := running | {pool.submit(work, item) for item in itertools.islice(items, ahead - len(running))}:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    finally:
        for future in running:
            future.cancel()


def _survey(course: Course, names: list[str], force: bool) -> tuple[list[Result], list[_Job]]:
    """The stored results that still hold, and the submissions to grade."""
    results, todo, grader = [], [], fingerprint.of_grader(course)
    roll = None if course.option("Autograde", "create_student", True) else enrolled(course)
    for name in names:
        records, tests = read_records(course, name, agreeing=True), fingerprint.of_tests(course, name)
        for student in course.students(name):
            record, basis = records.get(student), Basis(fingerprint.of_work(course, name, student), tests, grader)
            written = record and (record.result.error or course.folder("autograded", name, student).is_dir())
            if student != clean_text(student):
                cause = "The name of the student's folder is not valid UTF-8, so the gradebook cannot hold it."
                results.append(Result(ascii(student).strip("'"), name, 0, error=cause))
            elif roll is not None and student not in roll:
                cause = "This student is not in the gradebook, and c.Autograde.create_student forbids adding them."
                results.append(Result(student, name, 0, error=cause))
            elif record and written and record.basis == basis and not force:
                results.append(record.result)
            else:
                todo.append(_Job(name, student, basis))
    return results, todo
