"""Audits as text, JSON, SARIF and GitHub annotations. Text from a file is always masked and made inert first."""

import json
import os
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from mercer.audit import folding
from mercer.audit.auditing import Audit
from mercer.base.annotations import annotation, no_commands
from mercer_checks.cell_source import lines_of
from mercer_checks.checklist.events import Place
from mercer_checks.checklist.excerpt import characters, describe, harmless, printable
from mercer_checks.checklist.findings import Finding, Judgement
from mercer_checks.checklist.rules import RULES, Rule
from mercer_checks.checklist.sklearn_facts import MODELLING


def as_text(audits: Sequence[Audit]) -> str:
    gravest_first = sorted(audits, key=lambda audit: min(map(folding.rank, audit.findings), default=len(RULES)))
    blocks = [block for audit in gravest_first for block in _blocks(audit)]
    counts = Counter(RULES[finding.rule].level for audit in audits for finding in audit.findings)
    totals = [_count(counts["error"], "error"), _count(counts["advice"], "piece") + " of advice"]
    others = {
        "unknown": sum(len(audit.unknown) for audit in audits),
        "silenced": sum(len(audit.silenced) for audit in audits),
        "unreadable": sum(audit.error is not None for audit in audits),
    }
    totals += [f"{number} {word}" for word, number in others.items() if number]
    summary = f"{_count(len(audits), 'file')}: {', '.join(totals)}."
    if others["unknown"]:
        summary += " An unknown is not a pass: it may hide a fault."
    if counts:
        summary += "\nFor more on a rule: mercer audit --explain RULE"
    return no_commands("\n\n".join([*blocks, summary]))


def _blocks(audit: Audit) -> Iterator[str]:
    path = printable(audit.path)
    if audit.error is not None:
        yield f"{path}: cannot be audited\n  {harmless(audit.error)}"
        return
    for finding in audit.findings:
        level = " (advice)" if RULES[finding.rule].level == "advice" else ""
        also = f", and so {', '.join(finding.also)}" if finding.also else ""
        heading = f"{path}:{_where(finding.place)}:{_column(audit, finding.place)}: {finding.rule}{level}{also}"
        yield f"{heading}\n{textwrap.indent(describe(finding, (), audit.sources), '  ')}"
    judged = _is_judged(audit)
    if not judged and not any(MODELLING.search(source) or "mercer:" in source for _, source in audit.cells):
        return
    lines = [f"{printable(n.place.file)}:{_where(n.place)}: note: {harmless(n.reason)}" for n in audit.notes]
    if judged:
        lines.append(f"{path}:")
        for verdict in ("fail", "pass", "n/a"):
            if names := [name for name, judgement in audit.judgements.items() if judgement.verdict == verdict]:
                lines += _wrapped(verdict, ", ".join(names))
        for names, judgement in _doubts(audit):
            lines += _wrapped("unknown", f"{', '.join(names)}. {_doubt(audit, judgement)}")
    if lines:
        yield "\n".join(lines)


def _is_judged(audit: Audit) -> bool:
    """Whether there are verdicts worth showing. Those of a module are shown with the script that imports it."""
    verdicts = {(name, each.verdict) for name, each in audit.judgements.items() if each.verdict != "n/a"}
    return audit.is_entry and bool(verdicts - {("personal-data", "pass")})  # any file at all passes that


def _doubts(audit: Audit) -> list[tuple[list[str], Judgement]]:
    """Each doubt once, with the rules that it leaves open."""
    doubts: dict[tuple[Place | None, str], tuple[list[str], Judgement]] = {}
    for name, judgement in audit.unknown.items():
        doubts.setdefault((judgement.place, judgement.reason), ([], judgement))[0].append(name)
    return list(doubts.values())


def _doubt(audit: Audit, judgement: Judgement) -> str:
    where = ""
    if place := judgement.place:
        where = f"Cell {place.cell}, line {place.line}" if place.cell else f"Line {place.line}"
        where += f" of {place.file}: " if place.file != audit.path else ": "
    return harmless(f"{where}{judgement.reason} To settle it, {judgement.remedy}")


def _remarks(audit: Audit) -> Iterator[tuple[str, str, Place]]:
    """The title, text and place of each note and doubt."""
    yield from ((f"note ({_where(note.place)})", harmless(note.reason), note.place) for note in audit.notes)
    for names, judgement in _doubts(audit):
        title = f"unknown ({', '.join(names)})"
        yield title, f"{title}. {_doubt(audit, judgement)}", judgement.place or Place(0, 1, file=audit.path)


def left_alone(finding: Finding, reason: str) -> str:
    """Why a fault was not repaired, and what to do."""
    heading = f"{printable(finding.place.file)}:{_where(finding.place)}: {finding.rule} is not repaired"
    sentences = (harmless(f"Why: {reason}."), harmless(f"Fix: {finding.repair}"))
    return "\n".join([heading, *(textwrap.indent(textwrap.fill(each, 100), "  ") for each in sentences)])


def _wrapped(verdict: str, text: str) -> list[str]:
    return textwrap.wrap(
        text, 100, initial_indent=f"  {verdict:<9}", subsequent_indent=" " * 11, break_on_hyphens=False
    )


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _where(place: Place) -> str:
    return f"cell {place.cell}:{place.line}" if place.cell else str(place.line)


def _column(audit: Audit, place: Place) -> int:
    lines = lines_of(dict(audit.sources.get(place.file, ())).get(place.cell, ""))
    return characters(lines[place.line - 1], place.column) + 1 if 0 < place.line <= len(lines) else 1


def _message(finding: Finding) -> str:
    also = f" This also breaks {', '.join(finding.also)}." if finding.also else ""
    return harmless(f"{finding.cause} {finding.consequence}{also} Fix: {finding.repair}")


def as_json(audits: Sequence[Audit]) -> str:
    def located(audit: Audit, place: Place) -> dict[str, str | int | None]:
        elsewhere = {"path": place.file} if place.file != audit.path else {}
        return {**elsewhere, "cell": place.cell or None, "line": place.line}

    def described(audit: Audit, finding: Finding) -> dict[str, Any]:
        return {
            "rule": finding.rule,
            "also": finding.also,
            "level": RULES[finding.rule].level,
            **located(audit, finding.place),
            "column": _column(audit, finding.place),
            "message": _message(finding),
            "related": [{**located(audit, place), "label": label} for place, label in finding.related],
        }

    files = [
        {
            "path": audit.path,
            "error": audit.error and harmless(audit.error),
            "rules": {name: judgement.verdict for name, judgement in audit.judgements.items()},
            "findings": [described(audit, finding) for finding in audit.findings],
            "silenced": [described(audit, finding) for finding in audit.silenced],
            "unknown": {name: _doubt(audit, each) for name, each in audit.unknown.items()},
            "unknown_at": {name: located(audit, each.place) for name, each in audit.unknown.items() if each.place},
            "imported_by": audit.imported_by,
            "notes": [{**located(audit, note.place), "message": harmless(note.reason)} for note in audit.notes],
        }
        for audit in audits
    ]
    return _dumped({"version": 1, "files": files})


def _dumped(value: object) -> str:
    return json.dumps(value, indent=2).replace("##[", "##\\u005b")  # the same JSON, and no command in a workflow's log


def _level(rule: str) -> Literal["error", "warning"]:
    return "error" if RULES[rule].level == "error" else "warning"


def as_github(audits: Sequence[Audit]) -> str:
    lines = []
    for audit in audits:
        if audit.error is not None:
            lines.append(annotation("error", harmless(audit.error), title="cannot be audited", file=audit.path))
        for finding in audit.findings:
            place, title = finding.place, finding.rule
            if place.cell:  # a line of a cell is no line of the notebook's file
                title += f" (cell {place.cell}, line {place.line})"
            line, column = (None, None) if place.cell else (place.line, _column(audit, place))
            text = describe(finding, (), audit.sources)
            lines.append(annotation(_level(finding.rule), text, title=title, file=audit.path, line=line, column=column))
        for title, text, place in _remarks(audit) if _is_judged(audit) else ():
            line = None if place.cell else place.line
            lines.append(annotation("notice", text, title=title, file=place.file, line=line))
    return "\n".join(lines)


def as_sarif(audits: Sequence[Audit]) -> str:
    """GitHub opens an alert for a suppressed result, and refuses a run that did not succeed, so there are neither."""
    results = [_result(audit, finding) for audit in audits for finding in audit.findings]
    notifications = [
        {"level": level, "message": {"text": text}, "locations": [_location(audit, place)]}
        for audit in audits
        for level, text, place in (
            [("error", harmless(audit.error), Place(0, 1, file=audit.path))]
            if audit.error
            else [("note", text, place) for _, text, place in _remarks(audit)]
        )
    ]
    run = {
        "tool": {"driver": {"name": "mercer", "rules": [_descriptor(rule) for rule in RULES.values()]}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": results,
    }
    return _dumped({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _descriptor(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": " ".join(rule.explanation.partition("\n\n")[0].split())},
        "help": {"text": rule.explanation, "markdown": rule.explanation},
        "defaultConfiguration": {"level": _level(rule.name)},
    }


def _result(audit: Audit, finding: Finding) -> dict[str, Any]:
    prefix = f"Cell {finding.place.cell}, line {finding.place.line}: " if finding.place.cell else ""
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": _level(finding.rule),
        "message": {"text": prefix + _message(finding)},
        "locations": [_location(audit, finding.place)],
        "relatedLocations": [
            {"id": n, "message": {"text": label}, **_location(audit, place)}
            for n, (place, label) in enumerate(finding.related, 1)
        ],
    }


def _location(audit: Audit, place: Place) -> dict[str, Any]:
    path = Path(place.file)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    region = {"startLine": 1} if place.cell else {"startLine": max(place.line, 1), "startColumn": _column(audit, place)}
    logical = {"logicalLocations": [{"name": f"cell {place.cell}, line {place.line}"}]} if place.cell else {}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}, **logical}


FORMATS = {"text": as_text, "json": as_json, "sarif": as_sarif, "github": as_github}
