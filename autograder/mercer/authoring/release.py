"""Writing the students' copy of an assignment, and registering it."""

from mercer.base.errors import MercerError
from mercer.base.files import remove_folder, stage_folder, swap_in
from mercer.course.config import Course
from mercer.course.load import assemble, prepare
from mercer.course.proofread import slips
from mercer.course.released import STAFF_ONLY, released_files
from mercer.gradebook.handouts import keep_withdrawn


def release(course: Course, name: str) -> list[str]:
    """Returns what changed since the last release. If anything fails, that one stays in place."""
    from mercer.gradebook.register import register  # it imports nbgrader, which takes seconds

    prepared = prepare(course, name)
    assignment, folder = assemble(course, name, prepared), course.folder("release", name)
    faults = [slip for master in assignment.masters for slip in slips(master)]
    misplaced = (file for file in assignment.files if file.endswith(STAFF_ONLY))
    faults += [f"{file} would go to students. It belongs beside the master's folder, not in it." for file in misplaced]
    if faults:
        raise MercerError("\n".join([*faults, f"{name} was not released."]))
    draft = stage_folder(folder, released_files(assignment, prepared))
    try:
        changes = register(course, assignment)
        keep_withdrawn(course, assignment)
        swap_in(draft, folder)
    finally:
        remove_folder(draft)
    return changes
