import contextlib
import functools
import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from mercer.base.errors import MercerError
from mercer.base.files import write_atomic
from mercer.base.results import document
from mercer.cli.options import Jobs, Kernel, RequireSandbox, with_flags
from mercer.course.config import Course, load_course
from mercer.gradebook.versions import how_to_accept
from mercer.reports import ci
from mercer.reports.terminal import progress_bar, say, score_of, show_class, show_tests, versions_of
from mercer.runs.batch import Backend, grade_course, usable_cores
from mercer.runs.machine import this_machine
from mercer.runs.single import Catalogue, grade_work

_write = functools.partial(print, flush=True)


def command(
    target: Annotated[
        str | None, typer.Argument(metavar="[ASSIGNMENT | NOTEBOOK]", help="By default, every assignment.")
    ] = None,
    json_file: Annotated[Path | None, typer.Option("--json", metavar="FILE", help="Write all results as JSON.")] = None,
    junit_file: Annotated[Path | None, typer.Option("--junit", metavar="FILE", help="Write them as JUnit XML.")] = None,
    fail_under: Annotated[
        float | None, typer.Option(metavar="PERCENT", help="Exit with 1 if a score is below this share of its maximum.")
    ] = None,
    assignment: Annotated[
        str | None, typer.Option(metavar="NAME", help="The NOTEBOOK's assignment, if its cells do not show it.")
    ] = None,
    jobs: Jobs = None,
    force: Annotated[bool, typer.Option("--force", help="Also grade what has not changed.")] = False,
    kernel: Kernel = False,
    require_sandbox: RequireSandbox = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask cluster. A scheduler file will do.")
    ] = None,
    wait: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="How long the cluster may be without workers.")
    ] = 600,
) -> None:
    if fail_under is not None and not 0 <= fail_under <= 100:
        raise MercerError(f"--fail-under is a percentage, from 0 to 100, not {fail_under:g}.")
    notebook = _as_notebook(target)
    if assignment and not notebook:
        raise MercerError(f"--assignment goes with a notebook. For the class, run `mercer grade {assignment}`.")
    course = load_course()
    course = replace(course, settings=with_flags(course.settings, kernel, require_sandbox))
    names = _assignments(course, notebook, assignment or (None if notebook else target))
    with ci.commands_stopped(_write), contextlib.ExitStack() as stack:
        backend, jobs = _backend(stack, scheduler, wait, jobs)
        if notebook:
            entries, is_held = [_grade_notebook(course, backend, notebook, names[0] if assignment else None)], False
        else:
            entries, is_held = _grade_class(course, backend, names, jobs, force)
        results = [entry.result for entry in entries]
        for result in (below := [result for result in results if ci.is_below(result, fail_under)]):
            say(f"{result.student} {result.assignment} has {score_of(result)}, below {fail_under:g}%.", "red")
        if json_file:
            write_atomic(json_file, json.dumps(document(results), indent=1).encode())
        if junit_file:
            write_atomic(junit_file, ci.junit(results))
    ci.tell_github(entries, _write, fail_under)
    raise typer.Exit(bool(below) or is_held or any(result.needs_attention for result in results))


def _as_notebook(target: str | None) -> Path | None:
    if target and (path := Path(target)).is_file():
        return path
    if target and target.lower().endswith(".ipynb"):
        raise MercerError(f"There is no file {target}.")
    return None


def _assignments(course: Course, notebook: Path | None, name: str | None) -> list[str]:
    try:
        return course.assignments(name)
    except MercerError as error:
        if notebook and not name:
            raise MercerError(f"{error} `mercer check {notebook}` runs its visible tests with no course.") from None
        raise


def _backend(stack: contextlib.ExitStack, address: str | None, wait: float, jobs: int | None) -> tuple[Backend, int]:
    if address is None:
        return this_machine, jobs or usable_cores()
    from mercer.runs.cluster import Cluster

    with progress_bar("Waiting for a worker"):
        cluster = stack.enter_context(contextlib.closing(Cluster(address, wait)))
        return cluster.backend, jobs or 2 * cluster.threads()  # so that each has its next one at hand


def _grade_class(
    course: Course, backend: Backend, names: list[str], jobs: int, force: bool
) -> tuple[list[ci.Entry], bool]:
    """Also says whether a total is held for its version."""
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


def _grade_notebook(course: Course, backend: Backend, path: Path, name: str | None) -> ci.Entry:
    with progress_bar("Grading"), backend(course) as grader:
        work = Catalogue(course).locate(path, name)
        result = grade_work(grader, work)
    show_tests(result)
    show_class([result])
    for line in versions_of(result):
        say(line, "yellow")
    say("The gradebook was not changed.", "dim")
    return ci.Entry(result, work.path)
