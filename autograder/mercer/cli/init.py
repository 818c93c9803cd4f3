from pathlib import Path
from typing import Annotated

import typer

from mercer.authoring.create import create_course


def command(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    course = create_course(folder)
    print(f"Made a course of {len(course.assignments())} assignments in {folder}.")
    print(
        "Hand out assignments/, and keep solutions/ to yourself. Then, in that folder: mercer collect, grade, export."
    )
