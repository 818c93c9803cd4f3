from typing import Annotated

import typer

from mercer.course.config import load_course
from mercer.reports.site import write_reports


def command(
    assignment: Annotated[str | None, typer.Argument(help="Default: every assignment with submissions.")] = None,
) -> None:
    course = load_course()
    names = course.assignments(assignment)
    print(f"Class report: {write_reports(course, names)}")
    print(f"Feedback pages: {course.folder('feedback', names[0] if assignment else '<assignment>', '<student>')}")
