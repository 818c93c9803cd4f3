import enum
from pathlib import Path
from typing import Annotated

import typer

from mercer.base.errors import MercerError
from mercer.base.files import write_atomic
from mercer.cli.options import OneAssignment
from mercer.course.config import load_course
from mercer.course.load import assemble, prepare, solved_notebooks
from mercer.grading.calibration import calibrated
from mercer.package.archive import zipped
from mercer.package.feedback import feedback_package
from mercer.package.gradescope import gradescope_package
from mercer.package.student import student_package
from mercer.package.workflow import TOOLS, WORKFLOW, write_workflow
from mercer.reports.terminal import say
from mercer.runs.machine import this_machine

command = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

With = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="LIBRARY", help="A further library to install. Repeat it for more."),
]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="ZIP", help="By default, a file in dist/.")]


class Visibility(enum.StrEnum):
    visible = "visible"
    after_due_date = "after_due_date"
    after_published = "after_published"


@command.command()
def student(
    assignments: Annotated[
        list[str] | None, typer.Argument(metavar="[ASSIGNMENT]...", help="By default, all that are released.")
    ] = None,
    output: Output = None,
    more: With = None,
) -> None:
    """The notebooks, the self-checks and a workflow, with no solution."""
    course = load_course()
    names = [name for given in assignments or () for name in course.assignments(given)]
    names = names or [name for name in course.assignments() if course.folder("release", name).is_dir()]
    if not names:
        raise MercerError("No assignment has been released. Run `mercer release` first.")
    path = _write(output or Path("dist", "student.zip"), student_package(course, names, more or ()))
    print(f"Wrote {path}, with {', '.join(names)}. Its README.md tells students how to start.")


@command.command()
def gradescope(
    assignment: OneAssignment,
    output: Output = None,
    hidden: Annotated[
        Visibility, typer.Option(help="When students see the results of tests that have a hidden part.")
    ] = Visibility.after_published,
    memory: Annotated[int, typer.Option(metavar="MB", min=768, help="The memory that you set on Gradescope.")] = 768,
    minutes: Annotated[int, typer.Option(min=1, help="The time limit that you set on Gradescope.")] = 10,
    more: With = None,
) -> None:
    """The autograder ZIP for one assignment."""
    course = load_course()
    [name] = course.assignments(assignment)
    with this_machine(course, others_code=False) as grader:
        prepared = prepare(course, name)
        loaded = calibrated(grader, assemble(course, name, prepared), solved_notebooks(prepared))[0]
    files = gradescope_package(
        loaded, course.settings, memory_mb=memory, minutes=minutes, hidden=hidden.value, more=more or ()
    )
    path = _write(output or Path("dist", f"gradescope-{name}.zip"), files)
    print(f"Wrote {path}. It holds the hidden tests, so it is not for students.")
    print(f"On Gradescope, set the autograder's points to {loaded.max_score:g}.")


@command.command()
def feedback(assignment: OneAssignment, output: Output = None) -> None:
    """Everyone's feedback, named as the LMS that the work came from takes it back."""
    course = load_course()
    [name] = course.assignments(assignment)
    package = feedback_package(course, name)
    path = _write(output or Path("dist", f"feedback-{name}.zip"), package.files)
    lines = [f"Wrote {path}, with feedback for {package.students} students.", *package.notes, *package.problems]
    say("\n".join(lines))
    raise typer.Exit(1 if package.problems else 0)


@command.command()
def ci(more: With = None) -> None:
    """The workflow that verifies and grades this course, with this Mercer."""
    load_course().assignments()
    is_new = write_workflow(Path(), more or ())
    print(f"Wrote {TOOLS}/ and {WORKFLOW}." if is_new else f"Wrote {TOOLS}/, and left {WORKFLOW} as it is.")


def _write(path: Path, files: dict[str, bytes]) -> Path:
    if path.is_dir():
        raise MercerError(f"{path} is a folder. --output names the ZIP file to write.")
    write_atomic(path, zipped(files))
    return path
