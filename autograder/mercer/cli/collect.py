from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from mercer.base.times import parse_time, show_time, zone_named
from mercer.cli.options import Encoding, Timezone
from mercer.course.config import load_course
from mercer.lms.collect import collect
from mercer.lms.sheets import encoding_notes, read_sheet
from mercer.lms.taking import SUPERSEDED, Options
from mercer.reports.terminal import say


def command(
    assignment: Annotated[str, typer.Argument(help="The assignment that was handed in.")],
    source: Annotated[Path, typer.Argument(help="A ZIP from Canvas or Moodle, or a folder.")],
    roster: Annotated[
        Path | None, typer.Option(help="Canvas's gradebook, Moodle's grading worksheet, or a CSV with an id column.")
    ] = None,
    due: Annotated[str | None, typer.Option(help="Set the due date, such as '2030-01-31 23:59 +0100'.")] = None,
    timezone: Timezone = None,
    encoding: Encoding = None,
    no_groups: Annotated[bool, typer.Option("--no-groups", help="All work is its sender's alone.")] = False,
    take_older: Annotated[bool, typer.Option("--take-older", help="Also take work that seems to be older.")] = False,
) -> None:
    course = load_course()
    [assignment] = course.assignments(assignment)
    zone = zone_named(timezone or course.policy.timezone)
    deadline = parse_time(due, zone, "--due") if due else None
    sheet = read_sheet(roster, encoding) if roster else None

    result = collect(course, assignment, source, sheet, Options(deadline, zone, not no_groups, take_older))
    counts = ", ".join(f"{count} {outcome}" for outcome, count in Counter(result.outcomes.values()).items())
    lines = [f"Collected {len(result.outcomes)} for {assignment}" + (f": {counts}." if counts else ".")]
    lines += [f"It is due {show_time(deadline, zone)}."] if deadline else []
    replaced, older = ([s for s, each in result.outcomes.items() if each == kind] for kind in ("replaced", "older"))
    lists = {
        f"Resubmitted, with the earlier files kept in {SUPERSEDED}/": replaced,
        "Older than what was collected before, so not taken without --take-older": older,
        "Groups": result.groups,
        "Late": result.late,
        "A draft that was never submitted, and is graded all the same": result.drafts,
        "Missing": result.missing,
    }
    lines += [f"{title} ({len(items)}): {', '.join(items)}" for title, items in lists.items() if items]
    if result.unplaced:
        lines += [f"Not placed ({len(result.unplaced)}):", *(f"  {name}: {why}" for name, why in result.unplaced)]
    say("\n".join([*lines, *result.problems, *result.notes, *encoding_notes(sheet, encoding)]))
    raise typer.Exit(1 if result.unplaced or result.problems else 0)
