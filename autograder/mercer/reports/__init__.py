"""Results as people read them: pages, the terminal and CI."""

from pathlib import Path

from mercer.course.config import Course

__all__ = ["write_reports"]


def write_reports(course: Course, assignments: list[str]) -> Path:
    """Write each student's pages into feedback/ and the class report into reports/, and return its first page."""
    from mercer.reports.site import write_site  # it imports nbgrader, which the other formats do without

    return write_site(course, assignments)
