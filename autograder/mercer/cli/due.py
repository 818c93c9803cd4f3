from typing import Annotated

import typer

from mercer.base.errors import MercerError
from mercer.base.times import parse_time, zone_named
from mercer.cli.options import OneAssignment, Timezone
from mercer.course.config import load_course
from mercer.course.lock import course_lock
from mercer.gradebook.deadlines import due_date, set_due_date, set_own_date
from mercer.lms.due import describe_dates, set_handed_in, student_meant
from mercer.reports.terminal import say


def command(
    assignment: OneAssignment,
    time: Annotated[
        str | None,
        typer.Argument(metavar="[TIME]", help="Such as '2030-01-31 23:59 +0100'. Without it, show the dates."),
    ] = None,
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="This student's own date, also before they hand in.")
    ] = None,
    handed_in: Annotated[
        str | None, typer.Option(metavar="TIME", help="When that student handed in, if the LMS does not say.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the due date, or the student's own.")] = False,
    timezone: Timezone = None,
) -> None:
    if handed_in is not None and student is None:
        raise MercerError("--handed-in goes with --student.")
    if clear and time is not None:
        raise MercerError("Give a time or --clear, not both.")
    course = load_course()
    [assignment] = course.assignments(assignment)
    zone = zone_named(timezone or course.policy.timezone)
    due = None if time is None else parse_time(time, zone, "The due date")
    arrived = None if handed_in is None else parse_time(handed_in, zone, "--handed-in")

    with course_lock(course):
        due_date(course, assignment)  # refuses one that was never released
        student = None if student is None else student_meant(course, assignment, student)
        if student and arrived:
            set_handed_in(course, assignment, student, arrived)
        if student and (due or clear):
            set_own_date(course, assignment, student, due)
        elif due or clear:
            set_due_date(course, assignment, due)
        say("\n".join(describe_dates(course, assignment, student, zone)))
