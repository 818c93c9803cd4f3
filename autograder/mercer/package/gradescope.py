"""The autograder ZIP for one assignment. It holds the tests, hidden ones too, and no solution."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace

from mercer.base.results import VERSION
from mercer.base.settings import Settings
from mercer.course.master import Assignment, assignment_to_json
from mercer.grading.needs import needs_of
from mercer.package.archive import template
from mercer.package.autograder import PLAN, stopped
from mercer.package.requirements import PYTHON, requirements
from mercer.package.wheel import build_wheel

OWN_MB = 480  # of the container's memory, what the grader, its warm libraries, the judge and the saved copies take
_SPARE_SECONDS = 20
_CPU_SHARE = 0.4  # Gradescope gives half a core by default, and the grader needs some of that


def gradescope_package(
    assignment: Assignment,
    settings: Settings,
    *,
    memory_mb: int = 768,
    minutes: int = 10,
    hidden: str = "after_published",
    more: Sequence[str] = (),
) -> dict[str, bytes]:
    """`memory_mb` and `minutes` are the container's. A notebook meets Mercer's limits first, and keeps its marks."""
    seconds = 60 * minutes - _SPARE_SECONDS
    fitted = replace(
        settings,
        memory_mb=min(settings.memory_mb, memory_mb - OWN_MB),
        notebook_seconds=min(settings.notebook_seconds, _CPU_SHARE * seconds / len(assignment.masters)),
    )
    plan = {
        "version": VERSION,
        "assignment": assignment_to_json(assignment),
        "settings": asdict(fitted),
        "needs": asdict(needs_of(assignment, settings)),
        "hidden": hidden,
    }
    wheel = build_wheel()
    return {
        "setup.sh": template("setup.sh", python=PYTHON),
        "run_autograder": template("run_autograder", seconds=seconds),
        "requirements.txt": requirements(wheel, "wheels", more, pin=True),
        f"wheels/{wheel.name}": wheel.data,
        PLAN: json.dumps(plan).encode(),
        "stopped.json": json.dumps(stopped(assignment)).encode(),
    }
