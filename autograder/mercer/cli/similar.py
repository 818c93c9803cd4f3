import json
from pathlib import Path
from typing import Annotated

import typer

from mercer.base.errors import MercerError
from mercer.base.files import write_atomic
from mercer.cli.options import OneAssignment
from mercer.course.config import load_course
from mercer.reports.similar import show_similar
from mercer.reports.terminal import progress_bar
from mercer.similarity.evidence import document
from mercer.similarity.search import find_similar


def command(
    assignment: OneAssignment,
    json_file: Annotated[Path | None, typer.Option("--json", metavar="FILE", help="Write the evidence.")] = None,
) -> None:
    course = load_course()
    [name] = course.assignments(assignment)
    if not course.students(name):
        raise MercerError(f"Nothing has been handed in for {name}. Run `mercer collect`.")
    with progress_bar("Comparing") as progress:
        found = find_similar(course, name, progress)
    if json_file:
        write_atomic(json_file, json.dumps(document(found), indent=1).encode())
    show_similar(name, found)
    raise typer.Exit(bool(found.groups or found.like_the_master))
