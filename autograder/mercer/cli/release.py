from mercer.cli.options import AssignmentName


def command(assignment: AssignmentName = None) -> None:
    """Write the student notebooks and register them in the gradebook."""
    from mercer.course.config import load_course

    course = load_course()
    names = course.assignments(assignment)

    from mercer.authoring.release import release
    from mercer.course.lock import course_lock
    from mercer.reports.terminal import say

    with course_lock(course):
        for name in names:
            changes = release(course, name)
            say(f"Released {name} to {course.folder('release', name)}")
            if changes and course.students(name):
                say("\n".join(f"  {change}" for change in changes))
                say(f"  Run `mercer grade {name}` to bring the marks up to date.", "yellow")
