"""A course's salt, which is written in each master that has versions."""

from collections.abc import Iterable

from mercer.authoring.release import release
from mercer.base.errors import MercerError
from mercer.base.files import write_atomic
from mercer.course.config import Course
from mercer.course.versions import new_salt, salt_in, with_salt


def release_with_salt(course: Course, names: Iterable[str], salt: str) -> None:
    """Nothing else in the masters is changed."""
    for name in names:
        for path in course.masters(name):
            if (text := with_salt(old := path.read_bytes().decode(), salt)) != old:
                write_atomic(path, text.encode())
        release(course, name)


def turn_versions(course: Course, names: list[str], on: bool) -> list[str]:
    """Returns the assignments that changed."""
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
    release_with_salt(course, todo, new_salt() if on else "")
    return todo
