"""Strings with results in them, and what is said of each result when it is printed or named."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from mercer_checks.checklist.events import Report
from mercer_checks.checklist.static.state.contents import derived, leaves, marks_of
from mercer_checks.checklist.static.state.machine import Machine
from mercer_checks.checklist.static.state.marks import Result, only
from mercer_checks.checklist.static.state.values import LONGEST, SCALARS, Table, Text, Unknown, Value

_PERCENT = re.compile(r"%(?:\((\w+)\))?([-+ #0]*\d{0,3}(?:\.\d{1,3})?[a-zA-Z%])")
_LETTER = re.compile(r"[^\W\d_]")
_BREAK = re.compile(r"[\n|;]|: *[\d.]+ *,? +(?=\w)")  # a known number ends its label too
_MOST_PARTS = 200


def joined(parts: Iterable[Value]) -> Value:
    flat: list[Value] = []
    for part in parts:
        flat += part.parts if isinstance(part, Text) else [str(part) if isinstance(part, SCALARS) else part]
    if len(flat) > _MOST_PARTS or sum(len(part) for part in flat if isinstance(part, str)) > 20 * LONGEST:
        return derived(flat)
    return "".join(flat) if all(isinstance(part, str) for part in flat) else Text(tuple(flat))


def path(parts: Sequence[Value]) -> Value:
    """Paths are text. One that is made from a row, such as a file's name, belongs to that row."""
    row = next((leaf for leaf in reversed(list(leaves(parts))) if isinstance(leaf, Table)), None)
    return row.but() if row else joined([piece for part in parts for piece in ("/", part)][1:])


def formatted(value: Value, spec: Value) -> Value:
    if not isinstance(spec, str) or not spec:
        return value
    if isinstance(value, SCALARS) and not re.search(r"\d{4}", spec):
        try:
            return format(value, spec)
        except (ValueError, TypeError, OverflowError):
            return value
    return joined([value, "%"]) if spec.endswith("%") else value


def percent(template: str | Text, values: Value) -> Value:
    if isinstance(template, Text):
        return joined([template, values])
    queue = list(values) if isinstance(values, tuple) else [values]
    parts: list[Value] = []
    end = 0
    for match in _PERCENT.finditer(template):
        parts.append(template[end : match.start()])
        end = match.end()
        if match[2] == "%":
            parts.append("%")
        elif match[1] and isinstance(values, dict):
            parts.append(values.get(match[1], Unknown()))
        else:
            parts.append(formatted(queue.pop(0), match[2].rstrip("sdir")) if queue else derived(values))
    return joined([*parts, template[end:]])


def braces(machine: Machine, template: str, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
    parts, position = [], 0
    for literal, name, spec, _ in string.Formatter().parse(template):
        parts.append(literal)
        if name is None:
            continue
        key = re.split(r"[.\[]", name)[0]
        if not key:
            key, position = str(position), position + 1
        value = args[int(key)] if key.isdigit() and int(key) < len(args) else kwargs.get(key, Unknown())
        for attribute, item in re.findall(r"\.(\w+)|\[(\w+)\]", name):
            if attribute:
                value = machine.attribute(value, attribute)
            elif isinstance(value, dict | list | tuple):
                value = value[int(item) if item.isdigit() else item]
        parts.append(formatted(value, spec))
    return joined(parts)


def name(machine: Machine, label: Value, value: Value) -> None:
    """Note what a result is called."""
    if isinstance(label, str) and isinstance(value, Unknown | Table) and value.marks:
        _report(machine, value.marks, label, "named")


def show(machine: Machine, values: Sequence[Value]) -> None:
    """Note each result among printed values, with the words that belong to it."""
    texts, shown = [""], []  # texts[n] stands before shown[n]
    for part in _flattened(values, 0):
        if isinstance(part, str):
            texts[-1] += part
        else:
            shown.append(part)
            texts.append("")
    machine.spend(len(shown) // 2)
    place, printed = machine.place, machine.remember("printed", dict)
    # A line such as "Test set:" speaks for a number that is printed bare just below it.
    near = (printed.get((place.cell, place.line - gap), "") for gap in (1, 2))
    earlier = next(filter(None, near), "") if printed.get("last was words") else ""
    printed["last was words"] = not shown
    if not shown and not re.search(r"\d", texts[0]):
        printed[place.cell, place.line] = texts[0]
    trailing = not _last_words(texts[0]) and not earlier and bool(_last_words(texts[-1]))  # "0.9 on the test set"
    for n, part in enumerate(shown):
        after = _BREAK.split(texts[n + 1])[0]
        if trailing:
            words = after.partition(",")[0]
        else:
            setting = earlier if earlier.endswith("=") and not _BREAK.search(texts[n]) else ""  # "test, C=…, gamma="
            words = setting + _last_words(texts[n]) or earlier
            # A unit or a remark that follows the number is its own: "93% sure", "0.9 (test)".
            if own := re.match(r"%[^,(]*$" if n + 1 == len(shown) and after.startswith("%") else r"%| *\(\w+\)", after):
                words, texts[n + 1] = words + own[0], texts[n + 1][own.end() :]
        marks = marks_of(part)
        _report(machine, marks, words.strip(), "reported")
        earlier = "" if only(marks, Result) else words


def _last_words(text: str) -> str:
    return next((piece for piece in reversed(_BREAK.split(text)) if _LETTER.search(piece)), "")


def _flattened(values: Iterable[Value], depth: int) -> Iterator[Value]:
    for value in list(values)[:_MOST_PARTS]:
        if isinstance(value, Text) and depth < 3:
            yield from (p for part in value.parts for p in ([part] if type(part) is str else _flattened([part], 3)))
        elif isinstance(value, dict) and depth < 2:
            for key, item in list(value.items())[:20]:
                yield from ("\n", key if isinstance(key, str) else "", *_flattened([item], depth + 1))
        elif isinstance(value, tuple) and depth < 1:
            yield from _flattened(value, depth + 1)
        else:
            yield f"{value} " if isinstance(value, SCALARS) else value


def _report(machine: Machine, marks: Iterable[object], label: str, how: Literal["reported", "named"]) -> None:
    results = only(marks, Result)
    for margin in (False, True):
        if sources := sorted(result.id for result in results if result.margin == margin):
            machine.spend(len(sources) // 10)
            machine.emit(Report(machine.place, tuple(sources), label[-200:], how))
