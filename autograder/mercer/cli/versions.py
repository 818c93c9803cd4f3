"""`mercer versions`."""

from typing import TYPE_CHECKING, Annotated

import typer

from mercer.base.errors import MercerError
from mercer.cli.options import AssignmentName

if TYPE_CHECKING:
    from mercer.course.config import Course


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
    """Show or accept work that states another version than its student's, or turn versions off."""
    from mercer.course.config import load_course
    from mercer.course.lock import course_lock

    if (accept or accept_all) and (on is not None or assignment is None):
        raise MercerError("To accept work, name its assignment, and leave out --on and --off.")
    course = load_course()
    names = course.assignments(assignment)
    with course_lock(course):
        if on is not None:
            _turn(course, names, on)
            return
        if accept or accept_all:
            _accept(course, names[0], None if accept_all else accept)
        raise typer.Exit(_show_held(course, names))


def _turn(course: "Course", names: list[str], on: bool) -> None:
    from mercer.authoring.release import release
    from mercer.authoring.salting import set_salt
    from mercer.course.versions import new_salt, salt_in

    salts = {name: salt_in(path.read_text("utf-8") for path in course.masters(name)) for name in names}
    if all(salt is None for salt in salts.values()):
        raise MercerError(f"No master of {', '.join(names)} has versions. docs/versions.md shows how to add them.")
    todo = [name for name, salt in salts.items() if salt is not None and bool(salt) != on]
    # Students' marks rest on the salt, and nothing else keeps it.
    if begun := [name for name in todo if course.students(name)]:
        raise MercerError(
            f"{', '.join(begun)} has been handed in, and that work would be graded on other numbers. "
            "Nothing has been changed. To count work that states no id, use --accept-all."
        )
    for name in set_salt(course, todo, new_salt() if on else ""):
        release(course, name)
    again = f" Hand out {', '.join(todo)} again." if todo else " Nothing has changed."
    print(f"Versions are {'on' if on else 'off'}.{again}")


def _accept(course: "Course", name: str, typed: list[str] | None) -> None:
    from mercer.base.sanitise import printable
    from mercer.gradebook.groups import Membership
    from mercer.gradebook.results import stored_results
    from mercer.gradebook.versions import accept, held_versions
    from mercer.lms.due import student_meant

    results = stored_results(course, name)
    held = held_versions(course, name, results)
    holders = {who: member.holder for who, member in Membership.load(course, name).items()} if held else {}
    meant = held if typed is None else (student_meant(course, name, each) for each in typed)
    students = [holders.get(student) or student for student in meant]
    if strays := [student for student in students if student not in held]:
        raise MercerError(
            printable(f"{name} of {', '.join(strays)} is not held for its version. Nothing was accepted.")
        )
    if students:
        accept(course, name, {student: results[student] for student in students})
    for student in students:
        print(printable(f"Accepted: {student} {name} {held[student]}."))


def _show_held(course: "Course", names: list[str]) -> bool:
    from mercer.base.sanitise import printable
    from mercer.gradebook.results import stored_results
    from mercer.gradebook.versions import held_versions

    held = {name: found for name in names if (found := held_versions(course, name, stored_results(course, name)))}
    for name, found in held.items():
        for student, why in sorted(found.items()):
            print(printable(f"{student} {name} {why}."))
        print(f"To count such work as it is: mercer versions {name} --accept ID")
    if not held:
        print("No graded work is held for its version.")
    return bool(held)
