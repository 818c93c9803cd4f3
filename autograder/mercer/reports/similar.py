"""Evidence of copying, side by side in a terminal."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mercer.base.sanitise import printable
from mercer.reports.terminal import say
from mercer.similarity.evidence import Evidence, Excerpt, Similarity

_SHOWN = 2  # pieces of evidence, for each finding. The rest get a line each
_LINES = 14


def pieces(excerpt: Excerpt) -> Iterator[tuple[str, bool]]:
    """Its text in parts, with whether each is shared."""
    edges = [0, *(edge for span in excerpt.shared for edge in span), len(excerpt.text)]
    for number in range(len(edges) - 1):
        yield printable(excerpt.text[edges[number] : edges[number + 1]]), number % 2 == 1


def show_similar(assignment: str, found: Similarity) -> None:
    for group in found.groups:
        _show(", ".join(group.students), group.evidence)
    for each in found.like_the_master:
        _show(f"{each.student} and the master", each.evidence)
    for student, why in found.unread.items():
        say(f"{student} was not compared: {why}", "yellow")
    if not (found.groups or found.like_the_master):
        say(f"No evidence of copying in {found.compared} submissions.")
        return
    say(f"Submissions: {found.compared}. Groups: {len(found.groups)}. Like the master: {len(found.like_the_master)}.")
    say(f"This is evidence, not a verdict, and no mark was changed. `mercer report {assignment}` shows all of it.")


def _show(title: str, evidence: Sequence[Evidence]) -> None:
    say(title, "bold")
    for number, each in enumerate(evidence):
        say(f"  {each.cell or each.notebook}: {each.summary}" if each.cell or each.notebook else f"  {each.summary}")
        if number < _SHOWN:
            table = Table(box=box.SQUARE, expand=True)
            for side in each.excerpts:
                table.add_column(Text(printable(side.student or "The master")), ratio=1, overflow="fold")
            table.add_row(*map(_text, each.excerpts))
            Console().print(table)
    say()


def _text(excerpt: Excerpt) -> Text:
    lines = Text.assemble(*((part, "yellow" if is_shared else "dim") for part, is_shared in pieces(excerpt))).split()
    first = max(0, min(excerpt.text.count("\n", 0, excerpt.shared[0][0]) - 1, len(lines) - _LINES))
    return Text("\n").join([*lines[first : first + _LINES], *([Text("…")] if len(lines) > first + _LINES else [])])
