"""A course's salt, which is written in each master that has versions."""

from collections.abc import Iterable

from mercer.base.files import write_atomic
from mercer.course.config import Course
from mercer.course.versions import with_salt


def set_salt(course: Course, names: Iterable[str], salt: str) -> list[str]:
    """Changes nothing else in the files. Returns the assignments that changed."""
    changed = []
    for name in names:
        for path in course.masters(name):
            if (text := with_salt(old := path.read_bytes().decode(), salt)) != old:
                write_atomic(path, text.encode())
                changed.append(name)
    return list(dict.fromkeys(changed))
