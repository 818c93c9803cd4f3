"""`mercer export`."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mercer.base.errors import MercerError

if TYPE_CHECKING:
    from mercer.runs.standings import ClassMarks


def command(
    assignment: Annotated[str | None, typer.Argument(help="Default: every assignment with submissions.")] = None,
    into: Annotated[
        Path | None, typer.Option(help="Fill in a copy of this Canvas gradebook, Moodle worksheet or roster.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: grades.csv, or <into>-filled.csv. - is stdout.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The title of the column to fill.")] = None,
    scale: Annotated[bool | None, typer.Option(help="Whether to convert totals to that file's maximum.")] = None,
    partial: Annotated[bool, typer.Option("--partial", help="Write totals with pending marks too.")] = False,
    missing_zero: Annotated[bool, typer.Option("--missing-zero", help="Write 0 where nothing was handed in.")] = False,
) -> None:
    """Write the grades as CSV, or into your LMS's own file."""
    from mercer.base.files import write_atomic
    from mercer.base.sanitise import printable
    from mercer.course.config import load_course
    from mercer.lms.sheets import read_sheet

    if into is None and (column or scale is not None):
        raise MercerError("--column and --scale are about the file that --into names.")
    course = load_course()
    names = course.assignments(assignment)
    sheet = read_sheet(into) if into else None

    from mercer.lms.export import Policy, filled_file, own_file
    from mercer.runs.standings import settle_marks

    classes = settle_marks(course, names)
    policy = Policy(partial, missing_zero, scale)
    result = filled_file(sheet, classes, policy, column) if sheet else own_file(classes, policy)
    output = output or (into.with_name(f"{into.stem}-filled.csv") if into else Path("grades.csv"))
    if to_stdout := str(output) == "-":
        sys.stdout.buffer.write(result.data)
    else:
        try:
            write_atomic(output, result.data)
        except OSError as error:
            raise MercerError(f"{output} cannot be written: {error.strerror}.") from None
    lines = [f"Wrote {result.written} totals to {'stdout' if to_stdout else output}."]
    lines += [line for marks in classes for line in _unfinished(marks, partial, missing_zero)]
    print(printable("\n".join([*lines, *result.problems, *result.notes])), file=sys.stderr if to_stdout else sys.stdout)
    blank = not partial and any(standing.pending for marks in classes for standing in marks.standings)
    raise typer.Exit(1 if blank or result.problems else 0)


def _unfinished(marks: "ClassMarks", partial: bool, missing_zero: bool) -> list[str]:
    waiting = defaultdict(list)
    for standing in marks.standings:
        for reason in standing.pending:
            waiting[reason].append(standing.student)
    lines = []
    if count := sum(bool(standing.pending) for standing in marks.standings):
        fate = "counted without them" if partial else "left blank (--partial writes what there is)"
        lines.append(f"{marks.assignment}: {count} with pending marks, {fate}:")
        lines += [f"  {reason}: {', '.join(students)}" for reason, students in waiting.items()]
    if missing := [standing.student for standing in marks.standings if not standing.submitted]:
        fate = "given 0" if missing_zero else "given no total (--missing-zero writes 0)"
        lines.append(f"{marks.assignment}: {len(missing)} handed in nothing, {fate}: {', '.join(missing)}")
    return lines
