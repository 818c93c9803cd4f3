"""What `mercer grade` does once its backend has started: the grading, and all that it prints and writes."""

import functools
import json
from collections.abc import Callable
from pathlib import Path

from mercer.base.files import write_atomic
from mercer.base.results import document
from mercer.course.config import Course
from mercer.gradebook.versions import how_to_accept
from mercer.reports import ci
from mercer.reports.terminal import progress_bar, say, score_of, show_class, show_tests, versions_of
from mercer.runs.batch import grade_course
from mercer.runs.machine import Backend
from mercer.runs.single import Catalogue, grade_work

Outcome = tuple[list[ci.Entry], bool]  # the second says whether a total is held for its version
_write = functools.partial(print, flush=True)


def reported(work: Callable[[], Outcome], json_file: Path | None, junit: Path | None, fail_under: float | None) -> bool:
    """Do the work and write its files. True if something needs a person, or is below the pass mark."""
    with ci.commands_stopped(_write):
        entries, is_held = work()
        results = [entry.result for entry in entries]
        for result in (below := [result for result in results if ci.is_below(result, fail_under)]):
            say(f"{result.student} {result.assignment} has {score_of(result)}, below {fail_under:g}%.", "red")
        if json_file:
            write_atomic(json_file, json.dumps(document(results), indent=1).encode())
        if junit:
            write_atomic(junit, ci.junit(results))
    ci.tell_github(entries, _write, fail_under)
    return bool(below) or is_held or any(result.needs_attention for result in results)


def whole_class(course: Course, backend: Backend, names: list[str], jobs: int, force: bool) -> Outcome:
    with progress_bar("Grading") as progress:
        run = grade_course(course, names, jobs=jobs, force=force, backend=backend, progress=progress)
    if not run.results:
        name = names[0] if len(names) == 1 else "<assignment>"
        say(f"Nothing to grade in {course.folder('submitted', name, '<student>')}.")
        return [], False
    show_class(run.results)
    for notice in run.notices:
        say(notice, "yellow")
    for (name, student), why in run.held.items():
        say(f"{student} {name} is held: it {why} {how_to_accept(name)}.", "yellow")
    for before, after in run.moved:
        say(f"{after.student} {after.assignment} moved from {score_of(before)} to {score_of(after)}.")
    say(f"{run.graded} graded, {len(run.results) - run.graded} unchanged.")
    entries = [ci.Entry(each, course.folder("submitted", each.assignment, each.student)) for each in run.results]
    return entries, bool(run.held)


def notebook(course: Course, backend: Backend, path: Path, name: str | None) -> Outcome:
    with progress_bar("Grading"), backend(course) as grader:
        work = Catalogue(course).locate(path, name)
        result = grade_work(grader, work)
    show_tests(result)
    show_class([result])
    for line in versions_of(result):
        say(line, "yellow")
    say("The gradebook was not changed.", "dim")
    return [ci.Entry(result, work.path)], False
