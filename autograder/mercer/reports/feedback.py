"""What a student's page shows. The instructor's cells come from the release, so no hidden test can be among them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from markupsafe import Markup

from mercer.base.results import TestResult
from mercer.base.sanitise import printable, safe_html
from mercer.base.text import points_text
from mercer.course.master import Cell, Master, MasterCell, grade_id_of, role_of
from mercer.gradebook.entries import Mark
from mercer.intake.cells.draft import is_blank
from mercer.reports import markup
from mercer.reports.exercises import State, state_of, state_without_marks
from mercer.runs.standings import Standing

Kind = Literal["prose", "given", "own", "answer", "test"]

_OUTPUT_CHARACTERS = 6000
_EMBEDDED_SVG = re.compile(r'<img src="(data:image/svg\+xml;base64,[A-Za-z0-9+/=]+)">')
_PASTED = re.compile(r"data:(image/[a-z+]+);base64,([A-Za-z0-9+/=]+)")
_OUTPUTS = 40  # of one cell


@dataclass(frozen=True)
class Output:
    kind: Literal["text", "error", "picture", "html"]
    content: str


@dataclass(frozen=True)
class Block:
    kind: Kind
    name: str
    is_code: bool
    body: Markup
    outputs: list[Output] = field(default_factory=list)
    mark: Mark | None = None
    worth: float = 0.0
    test: TestResult | None = None
    has_hidden: bool = False
    comment: Markup | None = None
    source: str = ""  # what `body` shows
    attachments: dict[str, Any] = field(default_factory=dict)
    is_blank: bool = False

    @property
    def state(self) -> State:
        if self.mark is None:
            return "pending"
        if not self.worth:
            return state_without_marks([self.test] if self.test else [])
        return state_of(self.mark.score, self.worth, self.mark.pending)

    @property
    def message(self) -> str:
        """What the test says beyond its verdicts."""
        verdicts = printable("\n".join(map(str, self.test.verdicts))) if self.test else ""
        return self.test.message.removeprefix(verdicts).strip() if self.test else ""

    @property
    def headline(self) -> str:
        """One line for the top of the page, if marks were lost here or the instructor has commented."""
        is_short = self.state in ("partial", "failed")
        if self.mark and self.mark.by_hand and is_short and self.worth:
            words = f"Your instructor gave {points_text(self.mark.score)} of {self.worth:g}."
        elif self.test and self.test.status == "failed" and self.state != "passed":
            fault = next((verdict for verdict in self.test.verdicts if verdict.status == "failed"), None)
            words = self.message if fault is None else fault.hint or fault.detail or fault.claim
            words = " ".join(re.split(r"\n *\d+ \|", words)[0].split())  # up to any quoted code
            return f"In the hidden part: {words}" if fault is not None and self.test.in_hidden_part else words
        elif self.kind == "test":
            words = "This test did not pass." if is_short else ""
        else:
            words = "You left this answer blank." if self.is_blank and self.state in ("failed", "unscored") else ""
        if self.comment:
            return f"{words} See the comment." if words else "Your instructor left a comment."
        return words


def hidden_lines(masters: tuple[Master, ...]) -> re.Pattern[str] | None:
    """Finds a hidden test's lines in output: a plain test runs beside the student's code, which may print it."""
    given = "\n".join(cell.released for master in masters for cell in master.cells)
    lines = {line.strip() for master in masters for cell in master.tests for line in cell.source.split("\n")}
    hidden = sorted((line for line in lines if len(line) > 7 and line not in given), key=len, reverse=True)
    return re.compile("|".join(map(re.escape, hidden))) if hidden else None


def blocks_of(
    master: Master,
    cells: list[Cell],
    standing: Standing,
    pictures: Mapping[str, str],
    hidden: re.Pattern[str] | None,
) -> list[Block]:
    by_grade_id, given = master.by_grade_id, {*master.earlier, *(cell.released for cell in master.cells)}
    prose = {cell.id for cell in master.cells if cell.id and cell.cell_type == "markdown"}
    tests = {(test.notebook, test.id): test for test in (standing.result.tests if standing.result else ())}
    blocks = []
    for cell in cells:
        name = grade_id_of(cell) or ""
        original = by_grade_id.get(name)
        if original is None and role_of(cell["metadata"], cell["cell_type"]) not in ("free", "answer"):
            continue  # since removed from the master, so there is no released form of it to show
        kind = _kind(original, cell, given, prose)
        source = original.released if original and kind != "answer" else cell["source"]
        if not source.strip() and kind not in ("answer", "test"):
            continue
        attachments = cell.get("attachments") or {}
        if is_code := cell["cell_type"] == "code":
            body = markup.code(source)
        else:
            text, attached = with_pictures_attached(source, attachments)
            body = markup.markdown(text, {**pictures, **attached}, trusted=kind == "prose" and source in given)
        shown = [] if kind == "test" else cell.get("outputs", [])[:_OUTPUTS]
        comment = standing.comment((master.name, name))
        blocks.append(
            Block(
                kind,
                name,
                is_code,
                body,
                [output for each in shown if (output := output_of(each, hidden))],
                standing.marks.get((master.name, name)),
                original.points if original else 0.0,
                tests.get((master.name, name)),
                bool(original and kind == "test" and original.source.strip() != original.released.strip()),
                markup.markdown(comment) if comment else None,
                source,
                attachments,
                bool(original and kind == "answer" and is_blank(source, original)),
            )
        )
    return blocks


def _kind(original: MasterCell | None, cell: Cell, given: set[str], prose: set[str]) -> Kind:
    if original and original.role in ("answer", "written"):
        return "answer"
    if original and original.role == "test":
        return "test"
    if original is None and cell["source"] not in given:
        # A paragraph of the assignment may differ from the master's by either's hand, so it is called nobody's.
        return "prose" if cell["cell_type"] == "markdown" and cell.get("id") in prose else "own"
    return "given" if cell["cell_type"] == "code" else "prose"


def with_pictures_attached(source: str, attachments: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    """A cell's text, and its pictures by address. Colab pastes one into the text, where it would be cut short."""
    found = [(name, kind, data) for name, bundle in attachments.items() for kind, data in bundle.items()]

    def attach(pasted: re.Match[str]) -> str:
        found.append((name := f"pasted-{len(found)}", pasted[1], pasted[2]))
        return f"attachment:{name}"

    source = _PASTED.sub(attach, source)
    uris = ((name, markup.data_uri(kind, _joined(data))) for name, kind, data in found)
    return source, {f"attachment:{name}": uri for name, uri in uris if uri}


def output_of(output: dict[str, Any], hidden: re.Pattern[str] | None) -> Output | None:
    def safe(text: Any) -> str:
        plain = printable(_joined(text))
        return hidden.sub("[hidden test]", plain) if hidden else plain

    def plain(kind: Literal["text", "error"], text: Any) -> Output | None:
        return Output(kind, content) if (content := markup.shortened(safe(text), _OUTPUT_CHARACTERS).rstrip()) else None

    if output["output_type"] == "stream":
        return plain("text", output["text"])
    if output["output_type"] == "error":
        lines = [line for line in map(printable, output["traceback"]) if line.strip("-")]
        return plain("error", "\n".join(lines) or f"{output['ename']}: {output['evalue']}")
    data = output.get("data", {})
    for kind in ("image/png", "image/jpeg", "image/svg+xml", "image/gif"):
        if uri := markup.data_uri(kind, _joined(data.get(kind))):
            return Output("picture", uri)
    if drawing := _EMBEDDED_SVG.fullmatch(_joined(data.get("text/html"))):  # as the grader stores SVG
        return Output("picture", drawing[1])
    if latex := safe(data.get("text/latex")):
        formula = latex.strip().strip("$")
        is_text = re.search(r"(?<!\\)[$]|(?<!\\)\\[(\[]", formula)  # with formulas in it
        return Output("html", markup.markdown(latex) if is_text else markup.maths(formula))
    # Of HTML only tables are kept, for DataFrames: anything else could pass for the grader's own words.
    if (table := re.search(r"<table.*</table>", safe(data.get("text/html"))[:100_000], re.DOTALL)) is not None:
        return Output("html", Markup(safe_html(re.sub(r"(?i)\bstyle\s*=", "data-style=", table[0]))))
    if text := safe(data.get("text/markdown")):
        return Output("html", markup.markdown(text))
    return plain("text", data.get("text/plain"))


def _joined(text: Any) -> str:
    return text if isinstance(text, str) else "".join(map(str, text)) if isinstance(text, list) else ""
