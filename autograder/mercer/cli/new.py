from pathlib import Path
from typing import Annotated

import typer

from mercer.authoring.new import new_assignment
from mercer.course.samples import samples_path


def command(name: Annotated[str, typer.Argument(metavar="NAME", help="Such as 09_gradients.")]) -> None:
    course = new_assignment(Path.cwd(), name)
    print(f"Started {name}, with five example exercises.")
    print(f"  Master          {course.masters(name)[0]}")
    print(f"  Sample answers  {samples_path(course, name)}")
    print(f"  For students    {course.folder('release', name)}")
    print(f"Edit the first two. Then run `mercer release {name}` and `mercer verify {name}`.")
