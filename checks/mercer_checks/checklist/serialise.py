"""A trace as JSON data, so that it can leave the process that ran the code."""

import dataclasses
import functools
import types
import typing
from typing import Any, Literal

from mercer_checks.checklist import events, models
from mercer_checks.checklist.events import Rows, Trace

_CLASSES = {
    name: value
    for module in (events, models)
    for name, value in vars(module).items()
    if isinstance(value, type) and dataclasses.is_dataclass(value)
}


def to_plain(trace: Trace) -> dict[str, Any]:
    """Lists, dicts, text and numbers only. Each different set of rows is stored once."""
    sets: dict[Rows, int] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, frozenset):
            return sets.setdefault(value, len(sets))
        if isinstance(value, tuple):
            return [encode(item) for item in value]
        if isinstance(value, dict):
            return {key: encode(item) for key, item in value.items()}
        if dataclasses.is_dataclass(value):
            names = [field.name for field in dataclasses.fields(value)]
            return {"is": type(value).__name__, **{name: encode(getattr(value, name)) for name in names}}
        return value

    return {"trace": encode(trace), "rows": [sorted(map(int, rows)) for rows in sets]}


def from_plain(plain: Any) -> Trace:
    """The reverse of `to_plain`. The sender is not trusted: anything that is not a trace raises ValueError."""
    try:
        sets = [frozenset(_decode(rows, tuple[int, ...], [])) for rows in plain["rows"]]
        trace: Trace = _decode(plain["trace"], Trace, sets)
    except (TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"not a trace: {error}") from None
    return trace


@functools.cache
def _fields(cls: type) -> dict[str, Any]:
    return typing.get_type_hints(cls, vars(models) | vars(events))


def _decode(value: Any, expected: Any, sets: list[Rows]) -> Any:
    origin, args = typing.get_origin(expected), typing.get_args(expected)
    if origin in (types.UnionType, typing.Union):
        for option in args:
            try:
                return _decode(value, option, sets)
            except TypeError:
                continue
    elif origin is Literal:
        if value in args:
            return value
    elif origin is frozenset and type(value) is int:
        return sets[value]
    elif origin is tuple and isinstance(value, list):
        kinds = [args[0]] * len(value) if args[-1] is ... else args
        return tuple(_decode(item, kind, sets) for item, kind in zip(value, kinds, strict=True))
    elif origin is dict and isinstance(value, dict):
        return {str(key): _decode(item, args[1], sets) for key, item in value.items()}
    elif dataclasses.is_dataclass(expected) and isinstance(value, dict):
        cls = _CLASSES[value["is"]]
        if isinstance(expected, type) and issubclass(cls, expected):
            return cls(**{key: _decode(item, _fields(cls)[key], sets) for key, item in value.items() if key != "is"})
    elif type(value) is expected or (expected is float and type(value) is int):
        return expected(value) if expected is float else value
    raise TypeError(f"{type(value).__name__} where {expected} belongs")
