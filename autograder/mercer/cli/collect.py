"""`mercer collect`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer


def command(
    assignment: Annotated[str, typer.Argument(help="The assignment that was handed in.")],
    source: Annotated[Path, typer.Argument(help="A ZIP from Canvas or Moodle, or a folder.")],
    roster: Annotated[
        Path | None, typer.Option(help="Canvas's gradebook, Moodle's grading worksheet, or a CSV with an id column.")
    ] = None,
    due: Annotated[str | None, typer.Option(help="Set the due date, such as '2030-01-31 23:59 +0100'.")] = None,
    timezone: Annotated[str | None, typer.Option(help="The zone of times that name none. Default: UTC.")] = None,
) -> None:
    """Take in a download from an LMS, or a folder of submissions."""
    from mercer.base.sanitise import printable
    from mercer.base.times import parse_time, zone_named
    from mercer.course.config import load_course
    from mercer.lms.sheets import read_sheet

    course = load_course()
    [assignment] = course.assignments(assignment)
    zone = zone_named(timezone)
    deadline = parse_time(due, zone, "--due") if due else None
    sheet = read_sheet(roster) if roster else None

    from mercer.lms.collect import ATTIC, collect

    result = collect(course, assignment, source, sheet, deadline, zone)
    counts = ", ".join(f"{count} {outcome}" for outcome, count in Counter(result.outcomes.values()).items())
    lines = [f"Collected {len(result.outcomes)} for {assignment}" + (f": {counts}." if counts else ".")]
    lists = {
        f"Resubmitted, with the earlier files kept in {ATTIC}/": [
            s for s, o in result.outcomes.items() if o == "replaced"
        ],
        "Older than what was collected before, so not taken": [s for s, o in result.outcomes.items() if o == "older"],
        "Late": result.late,
        "Missing": result.missing,
    }
    lines += [f"{title} ({len(items)}): {', '.join(items)}" for title, items in lists.items() if items]
    if result.unplaced:
        lines += [f"Not placed ({len(result.unplaced)}):", *(f"  {name}: {why}" for name, why in result.unplaced)]
    print(printable("\n".join([*lines, *result.notes])))
    raise typer.Exit(1 if result.unplaced else 0)
