"""Options of nbgrader's that would change marks there, and do nothing here. An instructor must hear of each."""

from collections.abc import Iterator

from mercer.course.config import Course

_RUNNING = ("Execute", "ExecutePreprocessor", "NotebookClient")
# By section, the options that Mercer reads or that do not bear on grading. It passes over the others.
_HONOURED = {
    **dict.fromkeys(_RUNNING, ("timeout",)),
    "Autograde": ("create_student", "exclude_overwriting", "permissions", "force"),
    "CourseDirectory": (
        "root", "course_id", "db_url", "directory_structure", "ignore", "groupshared", "student_id_exclude",
        "source_directory", "release_directory", "submitted_directory", "autograded_directory", "feedback_directory",
        "solution_directory", "source_with_tests_directory", "db_students", "db_assignments",
    ),
    **dict.fromkeys(("OverwriteCells", "OverwriteKernelspec", "LimitOutput", "SaveAutoGrades", "DeduplicateIds"), ()),
}  # fmt: skip
_AS_MERCER_DOES = {
    "allow_errors": True,
    "interrupt_on_timeout": True,
    "add_missing_cells": True,
    "kernel_name": "python3",
    "sanitize_preprocessors": ["mercer.plugin.Grade"],
    "autograde_preprocessors": [],
}


def unheeded_options(course: Course) -> Iterator[str]:
    names = [
        f"c.{section}.{name}"
        for section, honoured in _HONOURED.items()
        for name, value in course.config.get(section, {}).items()
        if name not in honoured and _AS_MERCER_DOES.get(name, ...) != value
    ]
    if names:
        yield f"Mercer does not honour {', '.join(names)}, so marks may differ from nbgrader's where they matter."
