import functools
import shlex
from pathlib import Path
from typing import Annotated

import typer

from mercer.authoring.create import create_course
from mercer.authoring.synthetic import hand_in, synthetic_notebooks, with_a_copy
from mercer.base.files import remove_folder
from mercer.base.results import Result, TestResult
from mercer.reports.site import write_reports
from mercer.reports.terminal import progress_bar, say, show_class, show_tests
from mercer.runs.batch import grade_course
from mercer.runs.machine import this_machine, usable_cores

# How many hand each one in. A study with its searches costs as much as several of the others.
_CLASS = {"01_feature_maps": 8, "02_psd": 4, "03_closure": 4, "04_rbf_taylor": 4, "06_model_selection": 3}
_MARKER = "SYNTHETIC.txt"
_NOTE = "Made by `mercer demo`, which replaces this folder when it runs again. No student here is real.\n"


def command(folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new folder.")] = Path("demo")) -> None:
    if (folder / _MARKER).is_file():
        remove_folder(folder)
    with progress_bar("Making the course"):
        course = create_course(folder, _CLASS)
        (folder / _MARKER).write_text(_NOTE)
        names = course.assignments()
        for name in names:
            work = synthetic_notebooks(course, name, _CLASS[name], "synthetic-")
            if name == names[0]:
                work[-2:] = with_a_copy(*work[-2:])
            for number, notebooks in enumerate(work, 1):
                hand_in(course, name, f"synthetic-{number}", notebooks)
    backend = functools.partial(this_machine, others_code=False)
    with progress_bar("Grading") as progress:
        results = grade_course(course, names, jobs=usable_cores(), backend=backend, progress=progress).results
    say("A synthetic class, put together from the course's sample answers\n", "bold")
    show_class(results)
    student = f"synthetic-{min(_CLASS.values())}"
    for result in _telling([result for result in results if result.student == student]):
        say(f"\nFrom the feedback to {student} on {result.assignment}\n", "bold")
        show_tests(result, sorted(_failed(result), key=lambda test: not test.misconceptions)[:2])
    say(f"The class report, with a link to each student's page: {write_reports(course, names)}")
    say(f"The written answers are still to mark: cd {shlex.quote(str(folder))} && mercer mark {names[0]}")
    say(f"One student has copied from another. In {folder}, `mercer similar {names[0]}` finds them.")


def _failed(result: Result) -> list[TestResult]:
    return [test for test in result.tests if test.status == "failed"]


def _telling(results: list[Result]) -> list[Result]:
    """The first and the last with a mistake: one on the maths, one on the checklist."""
    wrong = [result for result in results if _failed(result)]
    return wrong[:1] + wrong[1:][-1:]
