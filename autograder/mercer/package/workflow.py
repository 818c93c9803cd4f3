"""The workflow of a course's repository, and the Mercer that it installs."""

from collections.abc import Sequence
from pathlib import Path

from mercer.base.files import stage_folder, swap_in, write_atomic
from mercer.package.archive import lines, template
from mercer.package.requirements import PYTHON, requirements
from mercer.package.wheel import COURSE_EXTRA, build_wheel

WORKFLOW = ".github/workflows/grade.yml"
TOOLS = ".github/mercer"


def write_workflow(root: Path, more: Sequence[str] = ()) -> bool:
    """Bring the tools up to date. A workflow that is there may have been edited, so it stays; says if it is new."""
    wheel = build_wheel()
    files = {
        wheel.name: wheel.data,
        "requirements.txt": requirements(wheel, TOOLS, more, pin=True, extra=COURSE_EXTRA),
        ".python-version": lines(PYTHON),
    }
    swap_in(stage_folder(root / TOOLS, files), root / TOOLS)
    if is_new := not (root / WORKFLOW).exists():
        write_atomic(root / WORKFLOW, template("course.yml"))
    return is_new
