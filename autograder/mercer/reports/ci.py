"""Results for continuous integration: JUnit XML, and GitHub's annotations and step summary."""

import contextlib
import html
import itertools
import os
import re
import secrets
import string
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from mercer.base.annotations import annotation
from mercer.base.results import Result, TestResult
from mercer.base.sanitise import fenced, printable
from mercer.grading.explain import UNANSWERED
from mercer.reports.terminal import score_of

_MOST_ANNOTATIONS = 10  # GitHub shows no more of one kind for a step
_SUMMARY_BYTES = 1_000_000  # it drops the whole summary of a step past 1 MiB
_MESSAGE_LENGTH = 4000
Level = Literal["error", "warning"]


@dataclass(frozen=True)
class Entry:
    result: Result
    path: Path  # the notebook, or the folder that was handed in


def is_below(result: Result, percent: float | None) -> bool:
    """Whether the automatic score is under this share of the automatic maximum."""
    if percent is None or result.score is None:
        return False
    return round(100 * result.score - percent * result.max_score, 6) < 0


def junit(results: Sequence[Result]) -> bytes:
    """A suite for each submission. Undecided and not graded are errors, since a skip would look like success."""
    root = ElementTree.Element("testsuites", name="mercer")
    for result in results:
        name = f"{result.assignment}.{result.student}"
        suite = _element(root, "testsuite", name=name, skipped="0")
        properties = _element(suite, "properties")
        for key in ("student", "assignment", "status", "score", "max_score", "pending_score"):
            value = getattr(result, key)
            _element(properties, "property", name=key, value="" if value is None else str(value))
        if result.error is not None:
            _fault(_element(suite, "testcase", classname=name, name="submission"), "error", "not-graded", result.error)
        for test in result.tests:
            case = _element(suite, "testcase", classname=f"{name}.{test.notebook}", name=test.id)
            if test.status != "passed":
                _fault(case, "failure" if test.status == "failed" else "error", test.status, test.message)
    for element in (root, *root):
        for key, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
            element.set(key, str(len(list(element.iter(tag)))))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _element(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {key: _xml_text(value) for key, value in attributes.items()})


def _fault(case: ElementTree.Element, tag: str, kind: str, message: str) -> None:
    _element(case, tag, type=kind, message=_headline(message)).text = _xml_text(message)


def _xml_text(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def _headline(message: str) -> str:
    """The line that says what went wrong. Claims that passed may come before it."""
    lines = message.strip().split("\n")
    return next((line for line in lines if not line.startswith(("PASSED", " "))), lines[0])[:200]


@contextlib.contextmanager
def commands_stopped(write: Callable[[str], object]) -> Iterator[None]:
    """Under GitHub Actions, tell the runner to obey nothing that is printed meanwhile, whatever it looks like."""
    if not _on_github():
        yield
        return
    token = secrets.token_hex(16)
    write(f"::stop-commands::{token}")
    try:
        yield
    finally:
        write(f"::{token}::")


def tell_github(entries: Sequence[Entry], write: Callable[[str], object], fail_under: float | None = None) -> None:
    """Write annotations and a step summary, if this is a step of a workflow."""
    if _on_github():
        for line in annotations(entries, fail_under):
            write(line)
    if entries and (name := os.environ.get("GITHUB_STEP_SUMMARY")):
        with open(name, "ab") as file:
            file.write(summary(entries, fail_under, _SUMMARY_BYTES - file.tell()).encode())


def _on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def annotations(entries: Sequence[Entry], fail_under: float | None) -> Iterator[str]:
    """As many as GitHub shows, the most pressing first."""
    problems = sorted((p for entry in entries for p in _problems(entry, fail_under)), key=lambda p: p.rank)
    left_out = 0
    for level in ("error", "warning"):
        wanted = [problem for problem in problems if problem.level == level]
        left_out += len(wanted[_MOST_ANNOTATIONS:])
        for problem in wanted[:_MOST_ANNOTATIONS]:
            file, line = _place(problem.entry.path, problem.test)
            title = f"{_who(problem.entry.result)}: {problem.title}"
            yield annotation(problem.level, problem.message[:_MESSAGE_LENGTH], title=title, file=file, line=line)
    if left_out:
        yield annotation("notice", f"{left_out} more are in the step's summary.", title="Mercer")


@dataclass(frozen=True)
class _Problem:
    rank: int
    level: Level
    entry: Entry
    title: str
    message: str
    test: TestResult | None = None


def _problems(entry: Entry, fail_under: float | None) -> Iterator[_Problem]:
    result = entry.result
    if result.error is not None:
        yield _Problem(0, "error", entry, "not graded", result.error)
    if is_below(result, fail_under):
        yield _Problem(1, "error", entry, "score too low", f"{score_of(result)} is below {fail_under:g}%.")
    for test in result.tests:
        if test.score is None:
            yield _Problem(2, "warning", entry, f"{test.id} is undecided", test.message, test)
        elif test.status == "failed":
            yield _Problem(3 + (test.message == UNANSWERED), "error", entry, f"{test.id} failed", test.message, test)


def _who(result: Result) -> str:
    return f"{result.student} {result.assignment}"


def _place(path: Path, test: TestResult | None) -> tuple[str | None, int | None]:
    """The file, from the repository's root, and the line of its JSON that names the test."""
    if path.is_dir():
        named = [path / f"{test.notebook}.ipynb"] if test else []
        path = next((each for each in (*named, *sorted(path.glob("*.ipynb"))) if each.is_file()), path)
    root, path = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve(), path.parent.resolve() / path.name
    if not path.is_relative_to(root):
        return None, None
    line = 1
    if test and path.is_file():
        data = path.read_bytes()
        if match := re.search(rb'"grade_id":\s*"%b"' % re.escape(test.id.encode()), data):
            line += data.count(b"\n", 0, match.start())
    return path.relative_to(root).as_posix(), line


def summary(entries: Sequence[Entry], fail_under: float | None, room: int = _SUMMARY_BYTES) -> str:
    """Markdown of at most `room` bytes: a table of scores, and then each message."""
    entries = sorted(entries, key=lambda e: (not e.result.needs_attention, not is_below(e.result, fail_under)))
    head = "\n## Mercer\n\n| Work | Assignment | Score | Note |\n|---|---|--:|---|\n"
    rows = (_row(entry.result, fail_under) for entry in entries)
    details = (_details(entry, len(entries) == 1) for entry in entries)
    kept, cut = list[str](), "\nThe rest does not fit in a summary. `--json` writes everything.\n"
    for block in itertools.chain([head], rows, details):
        if (room := room - len(block.encode())) < len(cut):
            return "".join([*kept, cut]) if kept else ""
        kept.append(block)
    return "".join(kept)


def _row(result: Result, fail_under: float | None) -> str:
    notes = [f"below {fail_under:g}%"] if is_below(result, fail_under) else []
    notes += ["needs a person"] if result.needs_attention else []
    notes += ["repaired"] if result.repairs else []
    return f"| {_code(result.student)} | {_code(result.assignment)} | {score_of(result)} | {', '.join(notes)} |\n"


def _details(entry: Entry, is_open: bool) -> str:
    parts = [f"{p.title}\n{textwrap.indent(p.message[:_MESSAGE_LENGTH], '    ')}" for p in _problems(entry, None)]
    if not (parts := parts + [f"Repair: {repair}" for repair in entry.result.repairs]):
        return ""
    block = fenced(printable("\n\n".join(parts)))
    title = html.escape(" ".join(printable(_who(entry.result)).split()))
    opening = f"<details{' open' * is_open}><summary><code>{title}</code></summary>"
    return f"\n{opening}\n\n{block}\n\n</details>\n"


def _code(text: str) -> str:
    """Text for a table. As entities no punctuation is markup, and inside <code> GitHub makes no links or mentions."""
    line = " ".join(printable(text).split())
    return f"<code>{''.join(f'&#{ord(c)};' if c in string.punctuation else c for c in line)}</code>"
