"""`mercer report`."""

from typing import Annotated

import typer


def command(
    assignment: Annotated[str | None, typer.Argument(help="Default: every assignment with submissions.")] = None,
) -> None:
    """Write each student's feedback page and the class report."""
    from mercer.course.config import load_course
    from mercer.reports import write_reports

    course = load_course()
    index = write_reports(course, course.assignments(assignment))
    print(f"Class report: {index}")
    print(f"Feedback pages: {course.folder('feedback', assignment or '<assignment>', '<student>')}")
