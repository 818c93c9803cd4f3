from pathlib import Path
from typing import Annotated

import typer

from mercer.base.settings import Settings
from mercer.cli.options import Kernel, with_flags
from mercer.grading.self_check import check_notebook
from mercer.reports.terminal import progress_bar, say, score_of, show_tests, versions_of


def command(
    notebook: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    timeout: Annotated[float, typer.Option(min=0.1, help="Seconds that one cell may take.")] = 120,
    kernel: Kernel = False,
) -> None:
    with progress_bar(f"Running {notebook.name}"):
        result = check_notebook(notebook, with_flags(Settings(cell_seconds=timeout), kernel))
    for line in versions_of(result):
        say(line + "\n", "yellow")
    show_tests(result)
    say(
        f"{score_of(result)} on the visible tests. Hidden tests and written answers are marked after you hand in.",
        "bold",
    )
    raise typer.Exit(any(test.status != "passed" for test in result.tests))
