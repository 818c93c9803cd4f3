"""Results in a terminal. All that came from a student is printed as plain text."""

import contextlib
import re
import statistics
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from mercer.base.results import Result, TestResult
from mercer.base.sanitise import printable
from mercer.process.confinement import is_sandboxed

STYLES = {"passed": "green", "failed": "red", "undecided": "yellow"}
_MOST_ROWS = 40


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    Console(stderr=stderr, soft_wrap=True).print(Text(printable(text), style))


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of (done, total). The bar is on stderr, and only if that is a terminal."""
    console = Console(stderr=True)
    columns = (TextColumn(label, markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(label, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


def score_of(result: Result) -> str:
    if result.score is None:
        return "not graded"
    pending = f" (+{result.pending_score:g} undecided)" if result.pending_score else ""
    return f"{result.score:g}/{result.max_score:g}{pending}"


def show_class(results: Sequence[Result]) -> None:
    """A table of scores, then everything that needs a person."""
    names, students = (sorted({getattr(result, key) for result in results}) for key in ("assignment", "student"))
    scores = {(result.student, result.assignment): score_of(result) for result in results}
    if len(students) <= _MOST_ROWS and len(names) <= 5:
        _table(["Student", *names], [[s, *(scores.get((s, name), "") for name in names)] for s in students])
    else:
        _table(
            ["Assignment", "Submitted", "Not graded", "Mean", "Median", "Out of"], [_summary(results, n) for n in names]
        )
    for result in results:
        who = f"{result.student} {result.assignment}"
        if result.error is not None:
            say(f"{who} is not graded: {_one_line(result.error)}", "red")
        for test in result.tests:
            if test.status == "undecided" and not test.solution_fails:
                say(f"{who} {test.id} is undecided: {_one_line(test.message)}", "yellow")
        if result.repairs:
            say(f"{who} was repaired: {_one_line('; '.join(result.repairs))}", "dim")
    for warning in doubted_tests(results):
        say(warning, "red")
    for line in forgeable_tests(results):
        say(line, "yellow")
    for layers in sorted({result.protections for result in results if result.error is None}):
        say(describe_protections(layers), "dim" if is_sandboxed(layers) else "yellow")


def doubted_tests(results: Sequence[Result]) -> Iterator[str]:
    failures = Counter((r.assignment, test.id) for r in results for test in r.tests if test.solution_fails)
    messages = {(r.assignment, test.id): test.message for r in results for test in r.tests if test.solution_fails}
    for (assignment, test), count in failures.items():
        whose = "1 submission" if count == 1 else f"{count} submissions"
        lack = re.search(r", because of .*", messages[assignment, test])
        advice = lack[0] if lack else ". See `mercer verify`."
        yield f"{assignment} {test} fails the master's own solution too, so the mark of {whose} is held{advice}"


def forgeable_tests(results: Sequence[Result]) -> Iterator[str]:
    for name in sorted({result.assignment for result in results}):
        tests = {(t.notebook, t.id): t.judged for r in results if r.assignment == name for t in r.tests}
        if count := sum(not judged for judged in tests.values()):
            yield f"{name}: {count} of {len(tests)} tests could be forged. `mercer verify {name}` says why."


def versions_of(result: Result) -> Iterator[str]:
    """Where no gradebook says whose work it is."""
    for stated in result.stated:
        if stated.other_salt:
            yield "It is from a release with another salt, and was graded on other numbers than it shows."
        elif stated.id:
            yield f"This is the version of {stated.id!r}. It counts for the student with that id."
        else:
            yield (
                "The notebook states no id, so this is the common version, which does not count until the instructor "
                'accepts it. Write student_id = "your id" in its first answer cell: your own numbers will differ.'
            )


def describe_protections(layers: Sequence[str]) -> str:
    if not layers:
        return "Student code ran unconfined, with your rights."
    return f"Student code ran {'' if is_sandboxed(layers) else 'only partly '}confined by: {', '.join(layers)}."


def show_tests(result: Result, tests: Sequence[TestResult] | None = None) -> None:
    """One student's feedback, on all tests or some."""
    for test in result.tests if tests is None else tests:
        score = "?" if test.score is None else f"{test.score:g}"
        say(f"{test.status:<9} {test.id}  {score}/{test.max_score:g}", STYLES[test.status])
        if test.status != "passed":
            say(textwrap.indent(test.message, "    ") + "\n")


def _summary(results: Sequence[Result], name: str) -> list[str]:
    mine = [result for result in results if result.assignment == name]
    scores = [result.score for result in mine if result.score is not None]
    middles = [f"{middle(scores):.1f}" if scores else "" for middle in (statistics.fmean, statistics.median)]
    return [name, str(len(mine)), str(len(mine) - len(scores)), *middles, f"{mine[0].max_score:g}"]


def _table(headings: list[str], rows: list[list[str]]) -> None:
    table = Table(box=None, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(Text(printable(heading)), justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(value)) for value in row))
    console = Console()
    (console if console.is_terminal else Console(width=200)).print(table)


def _one_line(text: str) -> str:
    return textwrap.shorten(text, 300, placeholder=" …")
