import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from mercer.cli.options import AssignmentName, Jobs, Kernel, RequireSandbox, with_flags


def command(
    assignment: AssignmentName = None,
    json_file: Annotated[Path | None, typer.Option("--json", metavar="FILE", help="Write all results as JSON.")] = None,
    jobs: Jobs = None,
    force: Annotated[bool, typer.Option("--force", help="Also grade what has not changed.")] = False,
    kernel: Kernel = False,
    require_sandbox: RequireSandbox = False,
) -> None:
    """Grade submitted work into the gradebook."""
    from mercer.course.config import load_course
    from mercer.files import write_atomic
    from mercer.grading.batch import grade_course, usable_cores
    from mercer.reports.terminal import progress_bar, say, score_of, show_class
    from mercer.results import document

    course = load_course()
    course = replace(course, settings=with_flags(course.settings, kernel, require_sandbox))
    names = course.assignments(assignment)
    with progress_bar("Grading") as progress:
        run = grade_course(course, names, jobs=jobs or usable_cores(), force=force, progress=progress)
    if json_file:
        write_atomic(json_file, json.dumps(document(run.results), indent=1).encode())
    if not run.results:
        say(f"Nothing to grade in {course.folder('submitted', assignment or '<assignment>', '<student>')}.")
        return
    show_class(run.results)
    for notice in run.notices:
        say(notice, "yellow")
    for before, after in run.moved:
        say(f"{after.student} {after.assignment} moved from {score_of(before)} to {score_of(after)}.")
    say(f"{run.graded} graded, {len(run.results) - run.graded} unchanged.")
    raise typer.Exit(any(result.needs_attention for result in run.results))
