"""Which words the code puts beside a score or a margin, when it prints one or names one."""

import re
import string
from collections.abc import Iterator, Sequence
from numbers import Number
from typing import Any

from mercer_checks.checklist.events import Place, Report
from mercer_checks.checklist.runtime.state import tables
from mercer_checks.checklist.runtime.state.shadows import Marks, Piece, Prediction, Result, Shadow, contents
from mercer_checks.checklist.runtime.state.tables import vocabulary
from mercer_checks.checklist.runtime.state.watcher import Call, Watcher

PRINTING = vocabulary(
    """print pprint pp display echo write dump debug info warning error critical log title suptitle set_title text
    annotate to_csv to_json plot semilogx bar barh hist boxplot errorbar heatmap imshow"""
)
_CONVERSION = re.compile(r"%(?:\((\w+)\))?[-+ #0]*\d*(?:\.\d+)?([a-zA-Z%])")
_TRAILING = re.compile(r"\s*%?\s*(\([^()]*\))?")  # "0.93 (test)": it belongs to the number before it
_OTHER = "\0"  # stands for a number that is no result
_CLAUSE_END = re.compile(rf"(?:[|;]|: *(?:[\d.]+|{_OTHER})%?, )(?![^(]*\))")
_MOST_ITEMS = 200


def _sources(marks: Marks, column: Any = None) -> frozenset[int]:
    here = [mark for mark, columns in marks.items() if columns is None or column is None or column in columns]
    margins = (m.id for m in here if isinstance(m, Prediction) and m.method == "decision_function" and not m.metric)
    return frozenset([*margins, *(mark.id for mark in here if isinstance(mark, Result))])


def pieces_of(watcher: Watcher, value: Any, depth: int = 3) -> Iterator[Piece]:
    """A value as it would be shown: its words, and where each result stands among them."""
    shadow = watcher.shadows[value]
    if shadow.pieces:
        yield from shadow.pieces
    elif tables.is_frame(value) and _sources(shadow.marks):
        for name in value.columns[:_MOST_ITEMS]:
            if sources := _sources(shadow.marks, name):
                yield from (f"\n{name} ", _in_column(shadow, value[name], sources), "\n")
    elif sources := _sources(shadow.marks):
        yield sources
    elif isinstance(value, str):
        yield value[-500:]
    elif isinstance(value, Number) or tables.is_array(value):
        yield _OTHER
    elif depth and (fields := _fields(value)):
        for key, item in fields[:_MOST_ITEMS]:
            inner = list(pieces_of(watcher, item, depth - 1))
            if not all(isinstance(piece, str) for piece in inner):
                yield from (f" {key} " if isinstance(key, str) else " ", *inner)
    elif depth:
        for item in contents(value)[:_MOST_ITEMS]:
            yield from (*pieces_of(watcher, item, depth - 1), " ")


def _in_column(shadow: Shadow, column: Any, sources: frozenset[int]) -> frozenset[int]:
    """A frame built from records has all their marks on every column, so tell them apart by their numbers."""
    numbers = tables.numbers(column)
    present = set() if numbers is None else set(numbers.ravel().tolist())
    results = [mark for mark in shadow.of(Result) if mark.id in sources]
    return frozenset(mark.id for mark in results if not present.isdisjoint(mark.values)) or sources


def _fields(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, tuple):
        return list(zip(getattr(value, "_fields", ()), value, strict=False))
    return (
        list(vars(value).items())
        if not isinstance(value, list) and hasattr(value, "__dict__") and contents(value)
        else []
    )


def _remember(watcher: Watcher, text: str, pieces: Sequence[Piece]) -> None:
    if not all(isinstance(piece, str) for piece in pieces):
        watcher.shadows[text] = Shadow(pieces=tuple(pieces))


def formatted(watcher: Watcher, text: str, parts: Sequence[str | tuple[Any, str]]) -> None:
    """Shadow an f-string, given its literal parts and each field's value and text."""
    pieces: list[Piece] = []
    for part in parts:
        if isinstance(part, str):
            pieces.append(part)
        else:
            pieces += [*pieces_of(watcher, part[0]), "%" * part[1].endswith("%")]
    _remember(watcher, text, pieces)


def compose(watcher: Watcher, call: Call, text: str) -> None:
    """Shadow a string that was made from results."""
    if id(text) not in watcher.shadows.known:
        _remember(watcher, text, list(_composed(watcher, call)))


def _composed(watcher: Watcher, call: Call) -> Iterator[Piece]:
    if call.name == "mod" and isinstance(call.args[0], str):
        values = call.args[1]
        yield from _percent(watcher, call.args[0], values if isinstance(values, tuple) else (values,))
    elif call.name == "format" and isinstance(call.receiver, str):
        automatic = iter(range(len(call.args)))
        for words, field, specification, _ in string.Formatter().parse(call.receiver):
            yield words
            if field is not None:
                name = re.split(r"[.\[]", field)[0]
                value = call.kwargs[name] if name in call.kwargs else call.args[int(name or next(automatic))]
                if name != field and isinstance(value, dict):
                    value = value.get(field[len(name) + 1 : -1])
                yield from (*pieces_of(watcher, value), "%" * (specification or "").endswith("%"))
    elif call.name == "join" and isinstance(call.receiver, str):
        for item in contents(call.args[0]):
            yield from (*pieces_of(watcher, item), call.receiver)
    else:
        for value in (call.receiver, *call.args):
            yield from pieces_of(watcher, value)


def _percent(watcher: Watcher, template: str, values: tuple[Any, ...]) -> Iterator[Piece]:
    rest, end = iter(values), 0
    for match in _CONVERSION.finditer(template):
        yield template[end : match.start()]
        end = match.end()
        if match[2] == "%":
            yield "%"
        else:
            yield from pieces_of(watcher, values[0].get(match[1]) if match[1] else next(rest, None))
    yield template[end:]


def printed(watcher: Watcher, call: Call) -> None:
    args = call.args[1:] if call.name == "log" else call.args
    is_logged = getattr(call.function, "__module__", "") == "logging" and len(args) > 1 and isinstance(args[0], str)
    if is_logged:
        pieces = list(_percent(watcher, args[0], args[1:]))
    else:
        shown = (call.receiver, *args) if tables.is_array(call.receiver) else args
        pieces = [piece for value in shown for piece in (*pieces_of(watcher, value), " ")]
    heading, watcher.heading = watcher.heading, ""
    if all(isinstance(piece, str) for piece in pieces):
        if call.name == "print" and all(isinstance(value, str) for value in args):
            watcher.heading = " ".join(args).strip().rpartition("\n")[2][-200:]
        return
    for sources, label in _labelled(pieces, heading):
        watcher.emit_once(Report(call.place, tuple(sorted(sources)), label))


def _has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def _last_clause(text: str) -> str:
    """Of "test rows: 50, fit:", only "fit:" introduces the number."""
    return next(filter(_has_words, reversed(_CLAUSE_END.split(text))), text)


def _labelled(pieces: Sequence[Piece], heading: str) -> Iterator[tuple[frozenset[int], str]]:
    texts, numbers = [""], []
    for piece in pieces:
        if isinstance(piece, str):
            texts[-1] += piece
        else:
            numbers.append(piece)
            texts.append("")
    label, trails = heading, False
    for index, sources in enumerate(numbers):
        above, newline, before = texts[index].rpartition("\n")
        after, ends_line, _ = texts[index + 1].partition("\n")
        if not index or newline:  # a line that opens with a number has its labels after the numbers
            trails = not _has_words(before) and _has_words(after) and not after.rstrip().endswith((":", "="))
            label = next((line for line in reversed(above.split("\n")) if _has_words(line)), label)
        elif match := _TRAILING.match(before):
            before = before[match.end() :]
        is_last = _OTHER not in after and (ends_line or index + 1 == len(numbers))
        if trails:
            after = after.partition(_OTHER)[0]
        elif not is_last and (match := _TRAILING.match(after)):
            after = match[0]
        if trails or _has_words(before):
            label = "" if trails else _last_clause(before)
        yield sources, " ".join(f"{label} {after}".replace(_OTHER, " ").split())[-200:]


def named(watcher: Watcher, place: Place, value: Any, name: Any) -> None:
    """A value is bound to a name, or unpacked into several."""
    if isinstance(name, tuple):
        if isinstance(value, list | tuple):
            for item, inner in zip(value, name, strict=False):
                named(watcher, place, item, inner)
    elif tables.is_frame(value):
        marks = watcher.shadows[value].marks
        for column in {column for columns in marks.values() for column in columns or () if isinstance(column, str)}:
            _name(watcher, place, _sources({m: c for m, c in marks.items() if c}, column), column)
    elif fields := _fields(value):
        for key, item in fields[:_MOST_ITEMS]:
            if isinstance(key, str):
                _name(watcher, place, _sources(watcher.shadows[item].marks), key)
    elif isinstance(name, str) and not isinstance(value, str):
        marks = watcher.shadows.within(value, 1) if isinstance(value, list) else watcher.shadows[value].marks
        _name(watcher, place, _sources(marks), name)


def _name(watcher: Watcher, place: Place, sources: frozenset[int], name: str) -> None:
    if sources:
        watcher.emit_once(Report(place, tuple(sorted(sources)), name, "named"))
