import sys
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from mercer.base.errors import MercerError
from mercer.base.files import write_atomic
from mercer.cli.options import Encoding
from mercer.course.config import load_course
from mercer.course.lock import course_lock
from mercer.lms.export import Choices, own_file, question_file
from mercer.lms.filling import filled_file
from mercer.lms.sheets import encoding_notes, read_sheet
from mercer.lms.term import term_file
from mercer.reports.terminal import say
from mercer.runs.standings import ClassMarks, settle_marks

_OUTPUT = "Default: grades[-term|-by-question].csv, or <into>-filled.csv. - is stdout."


def command(
    assignment: Annotated[str | None, typer.Argument(help="Default: every assignment with submissions.")] = None,
    into: Annotated[
        Path | None, typer.Option(help="Fill in a copy of this Canvas gradebook, Moodle worksheet or roster.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help=_OUTPUT)] = None,
    column: Annotated[str | None, typer.Option(help="The title of the column to fill.")] = None,
    scale: Annotated[bool | None, typer.Option(help="Whether to convert totals to that file's maximum.")] = None,
    partial: Annotated[bool, typer.Option("--partial", help="Write totals with pending marks too.")] = False,
    missing_zero: Annotated[bool, typer.Option("--missing-zero", help="Write 0 where nothing was handed in.")] = False,
    by_question: Annotated[bool, typer.Option("--by-question", help="Marks and comments for each question.")] = False,
    term: Annotated[bool, typer.Option("--term", help="A row a student, with every assignment and a total.")] = False,
    encoding: Encoding = None,
) -> None:
    if into is None and (column or encoding or scale is not None):
        raise MercerError("--column, --scale and --encoding are about the file that --into names.")
    if bool(into) + by_question + term > 1:
        raise MercerError("Give only one of --into, --by-question and --term.")
    if term and assignment:
        raise MercerError("--term is of every assignment, so name none.")
    course = load_course()
    names = course.assignments(assignment)
    sheet = read_sheet(into, encoding) if into else None
    choices = Choices(partial, missing_zero, scale)
    with course_lock(course):
        classes = settle_marks(course, names)
        if sheet:
            result, name = filled_file(course, sheet, classes, choices, column), f"{sheet.path.with_suffix('')}-filled"
        elif term:
            result, name = term_file(course, classes, choices), "grades-term"
        elif by_question:
            result, name = question_file(classes, choices), "grades-by-question"
        else:
            result, name = own_file(classes, choices), "grades"
    output = output or Path(f"{name}.csv")
    if to_stdout := str(output) == "-":
        sys.stdout.buffer.write(result.data)
    else:
        try:
            write_atomic(output, result.data)
        except OSError as error:
            raise MercerError(f"{output} cannot be written: {error.strerror}.") from None
    lines = [f"Wrote {result.written} {'marks' if by_question else 'totals'} to {'stdout' if to_stdout else output}."]
    lines += [line for marks in classes for line in _unfinished(marks, partial, missing_zero)]
    lines += [*result.problems, *result.notes, *encoding_notes(sheet, encoding)]
    say("\n".join(lines), stderr=to_stdout)
    blank = any(each.pending and choices.total(each) is None for marks in classes for each in marks.standings)
    raise typer.Exit(1 if blank or result.problems else 0)


def _unfinished(marks: ClassMarks, partial: bool, missing_zero: bool) -> list[str]:
    waiting = defaultdict(list)
    for standing in marks.standings:
        for reason in standing.pending:
            waiting[reason].append(standing.student)
    lines = []
    if count := sum(bool(standing.pending) for standing in marks.standings):
        fate = "counted without them" if partial else "left blank (--partial writes what there is)"
        lines.append(f"{marks.assignment}: {count} with pending marks, {fate}:")
        lines += [f"  {reason}: {', '.join(students)}" for reason, students in waiting.items()]
    if missing := [standing.student for standing in marks.standings if standing.missing]:
        fate = "given 0" if missing_zero else "given no total (--missing-zero writes 0)"
        lines.append(f"{marks.assignment}: {len(missing)} handed in nothing, {fate}: {', '.join(missing)}")
    if drafts := [standing.student for standing in marks.standings if standing.draft]:
        lines.append(f"{marks.assignment}: graded on a draft that was never submitted: {', '.join(drafts)}")
    if not marks.due and (late := [each.student for each in marks.standings if each.late and not each.penalty]):
        why = "with no penalty for want of a due date (`mercer due`)"
        lines.append(f"{marks.assignment}: late, {why}: {', '.join(late)}")
    return lines
