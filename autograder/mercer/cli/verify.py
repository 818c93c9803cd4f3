import textwrap
from typing import Annotated

import typer

from mercer.cli.options import AssignmentName, Jobs, Kernel, with_flags
from mercer.course.config import load_course
from mercer.course.options import unheeded_options
from mercer.engines import open_engine
from mercer.reports.terminal import progress_bar, say
from mercer.runs.machine import usable_cores
from mercer.verify.run import verify_assignment

_ADVICE, _FAILED = ("except", "yellow"), ("FAILED", "red")


def command(
    assignment: AssignmentName = None,
    mutate: Annotated[bool, typer.Option("--mutate", help="Also try small changes to each solution.")] = False,
    versions: Annotated[int, typer.Option(metavar="N", min=1, help="How many students' versions to try.")] = 4,
    jobs: Jobs = None,
    kernel: Kernel = False,
) -> None:
    course, failed = load_course(), False
    names = course.assignments(assignment)
    for notice in unheeded_options(course):
        say(notice, "yellow")
    with open_engine(with_flags(course.settings, kernel), course.private_paths()) as engine:
        for name in names:
            with progress_bar(name) as progress:
                findings = verify_assignment(
                    engine,
                    course,
                    name,
                    jobs=jobs or usable_cores(),
                    mutate=mutate,
                    progress=progress,
                    versions=versions,
                )
            say(name, "bold")
            for finding in findings:
                count = f" ({finding.trials} gradings)" if finding.trials > 1 else ""
                mark, style = ("ok", "green") if not finding.problems else _ADVICE if finding.is_advice else _FAILED
                say(f"  {mark:<6} {finding.claim}{count}", style)
                for figure in finding.figures:
                    say(f"         {figure}")
                for problem in finding.problems:
                    say("    - " + textwrap.indent(problem, " " * 6).strip())
                failed |= bool(finding.problems) and not finding.is_advice
    raise typer.Exit(failed)
