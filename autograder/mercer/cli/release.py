from mercer.authoring.release import release
from mercer.cli.options import AssignmentName
from mercer.course.config import load_course
from mercer.course.lock import course_lock
from mercer.reports.terminal import say


def command(assignment: AssignmentName = None) -> None:
    course = load_course()
    names = course.assignments(assignment)

    with course_lock(course):
        for name in names:
            changes = release(course, name)
            say(f"Released {name} to {course.folder('release', name)}")
            if changes and course.students(name):
                say("\n".join(f"  {change}" for change in changes))
                say(f"  Run `mercer grade {name}` to bring the marks up to date.", "yellow")
