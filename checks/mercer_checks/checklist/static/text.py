"""Strings with results in them, and what is said of each result when it is printed or named."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from mercer_checks.checklist.events import Report
from mercer_checks.checklist.static.machine import Machine
from mercer_checks.checklist.static.values import (
    LONGEST,
    SCALARS,
    Result,
    Table,
    Text,
    Unknown,
    Value,
    derived,
    marks_of,
    only,
)

_PERCENT = re.compile(r"%(?:\((\w+)\))?([-+ #0]*\d{0,3}(?:\.\d{1,3})?[a-zA-Z%])")
_LETTER = re.compile(r"[^\W\d_]")
_MOST_PARTS = 200


def joined(parts: Iterable[Value]) -> Value:
    flat: list[Value] = []
    for part in parts:
        flat += part.parts if isinstance(part, Text) else [str(part) if isinstance(part, SCALARS) else part]
    if len(flat) > _MOST_PARTS or sum(len(part) for part in flat if isinstance(part, str)) > 20 * LONGEST:
        return derived(flat)
    return "".join(flat) if all(isinstance(part, str) for part in flat) else Text(tuple(flat))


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
                value = value[int(item) if item.isdigit() else item]  # type: ignore[call-overload]
        parts.append(formatted(value, spec))
    return joined(parts)


def name(machine: Machine, label: Value, value: Value) -> None:
    """Note what a result is called."""
    if isinstance(label, str) and isinstance(value, Unknown | Table) and value.marks:
        _report(machine, value.marks, label, "named")


def show(machine: Machine, values: Sequence[Value]) -> None:
    """Note each result among printed values, with the words that introduce it."""
    heading = machine.remember("heading", list)  # a line such as "Test accuracy:", printed just before
    parts = list(_flattened(values, 0))
    machine.spend(len(parts) // 5)
    label, earlier = "", "".join(heading)
    for n, part in enumerate(parts):
        if isinstance(part, str):
            label += part
            continue
        after = "".join(p for p in parts[n + 1 : n + 3] if isinstance(p, str)) if n + 1 < len(parts) else ""
        pieces = [piece for piece in re.split(r"[\n|;]|(?<=\d) ?, ", label) if _LETTER.search(piece)]
        words = pieces[-1] if pieces else earlier or re.split(r"[\n|;,]", after)[0]
        if after.startswith("%"):
            words += "%" + ("" if n + 3 < len(parts) else re.split(r"[\n|;,(]", after)[0])
        marks = marks_of(part)
        _report(machine, marks, words.strip(), "printed")
        label, earlier = "", "" if only(marks, Result) else words
    plain = all(isinstance(part, str) for part in parts)
    heading[:] = [label] if plain and label.rstrip().endswith(":") else []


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


def _report(machine: Machine, marks: Iterable[object], label: str, how: Literal["printed", "named"]) -> None:
    results = only(marks, Result)
    for margin in (False, True):
        if sources := sorted(result.id for result in results if result.margin == margin):
            machine.spend(len(sources) // 10)
            machine.emit(Report(machine.place, tuple(sources), label[-200:], how))
