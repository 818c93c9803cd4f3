import mercer

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "kernels"
c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.release_directory = "assignments"
c.Execute.timeout = 60

# `nbgrader autograde` and the formgrader use Mercer's sandbox and judge. Without this line they run as they always do.
mercer.configure(c)
