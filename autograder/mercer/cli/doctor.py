import platform
import sys
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version

import typer

from mercer.base.errors import MercerError, NotGradable
from mercer.course.config import load_course
from mercer.engines import open_engine
from mercer.process.confinement import LAYERS, is_sandboxed
from mercer.reports.terminal import say

_PACKAGES = ("mercer", "nbgrader", "numpy", "scikit-learn", "sympy", "matplotlib", "ipykernel")
_TRIAL = "import matplotlib.pyplot as plt, sklearn, sympy, mercer_checks\nplt.plot([0, 1]);"


def command() -> None:
    course = load_course()
    settings = replace(course.settings, require_sandbox=False)
    say(f"Python {platform.python_version()} on {platform.platform(terse=True)}, at {sys.executable}")
    for package in _PACKAGES:
        try:
            say(f"  {package} {version(package)}")
        except PackageNotFoundError:
            say(f"  {package} is not installed", "yellow")
    try:
        with open_engine(settings, course.private_paths()) as engine, engine.session() as session:
            error, problems = session.run(_TRIAL, 120).error, engine.problems
            with engine.judge({}):
                active = engine.protections
    except (MercerError, NotGradable) as cause:
        error = str(cause)
    if error:
        say(f"A trial notebook did not run: {error}", "red")
        raise typer.Exit(1)
    say("\nA trial notebook ran, and the judge started. Protections:")
    for layer, purpose in LAYERS.items():
        off = problems[layer]
        say(f"  {'off' if off else 'on':<3} {layer:<10}  {off or purpose}", "yellow" if off else "green")
    say(
        f"\nLimits: {settings.cell_seconds:g} s a cell, {settings.notebook_seconds:g} s a notebook, "
        f"{settings.memory_mb} MB of memory, {settings.processes} processes, {settings.disk_mb} MB of disk, "
        f"{settings.output_mb} MB of output."
    )
    if is_sandboxed(active):
        say("Student code is sandboxed.", "green")
    else:
        say(
            "Student code is not sandboxed here. `mercer grade` runs it only if you choose that, with --kernel.",
            "yellow",
        )
