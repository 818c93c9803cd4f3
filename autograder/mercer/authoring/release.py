"""Writing the students' copy of an assignment, and registering it."""

from mercer.base.errors import MercerError
from mercer.base.files import remove_folder, stage_folder, swap_in
from mercer.course.config import Course
from mercer.course.load import assemble, prepare
from mercer.course.proofread import slips
from mercer.course.released import released_files
from mercer.gradebook.handouts import keep_withdrawn
from mercer.gradebook.register import register


def release(course: Course, name: str) -> list[str]:
    """Returns what changed since the last release. If anything fails, that one stays in place."""
    prepared = prepare(course, name)
    if found := [slip for each in prepared for slip in slips(each.master)]:
        raise MercerError("\n".join([*found, f"{name} was not released."]))
    assignment, folder = assemble(course, name, prepared), course.folder("release", name)
    draft = stage_folder(folder, released_files(assignment, prepared))
    try:
        changes = register(course, assignment)
        keep_withdrawn(course, assignment)
        swap_in(draft, folder)
    finally:
        remove_folder(draft)
    return changes
