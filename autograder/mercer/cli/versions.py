from typing import Annotated

import typer

from mercer.authoring.salting import turn_versions
from mercer.base.errors import MercerError
from mercer.cli.options import AssignmentName
from mercer.course.config import Course, load_course
from mercer.course.lock import course_lock
from mercer.gradebook.groups import holder_of
from mercer.gradebook.results import stored_results
from mercer.gradebook.versions import accept, held_versions
from mercer.lms.due import student_meant
from mercer.reports.terminal import say


def command(
    assignment: AssignmentName = None,
    accept: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Count this student's work on the version that it states.")
    ] = None,
    accept_all: Annotated[bool, typer.Option("--accept-all", help="The same for all work that is held now.")] = False,
    on: Annotated[
        bool | None, typer.Option("--on/--off", help="Give each student their own numbers, or everyone the same.")
    ] = None,
) -> None:
    if (accept or accept_all) and (on is not None or assignment is None):
        raise MercerError("To accept work, name its assignment, and leave out --on and --off.")
    course = load_course()
    names = course.assignments(assignment)
    with course_lock(course):
        if on is not None:
            changed = ", ".join(turn_versions(course, names, on))
            again = f"Hand out {changed} again." if changed else "Nothing has changed."
            say(f"Versions are {'on' if on else 'off'}. {again}")
            return
        if accept or accept_all:
            _accept(course, names[0], None if accept_all else accept)
        raise typer.Exit(_show_held(course, names))


def _accept(course: Course, name: str, typed: list[str] | None) -> None:
    results = stored_results(course, name)
    held = held_versions(course, name, results)
    meant = held if typed is None else (student_meant(course, name, each) for each in typed)
    students = [holder_of(course, name, student) for student in meant]
    if strays := [student for student in students if student not in held]:
        raise MercerError(f"{name} of {', '.join(strays)} is not held for its version. Nothing was accepted.")
    if students:
        accept(course, name, {student: results[student] for student in students})
    for student in students:
        say(f"Accepted: {student} {name} {held[student]}.")


def _show_held(course: Course, names: list[str]) -> bool:
    held = {name: found for name in names if (found := held_versions(course, name, stored_results(course, name)))}
    for name, found in held.items():
        for student, why in sorted(found.items()):
            say(f"{student} {name} {why}.")
        say(f"To count such work as it is: mercer versions {name} --accept ID")
    if not held:
        say("No graded work is held for its version.")
    return bool(held)
