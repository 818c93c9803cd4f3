"""Stand-ins for the methods of strings, lists and dicts."""

import contextlib
from dataclasses import replace

from mercer_checks.checklist.static.libraries import builtin
from mercer_checks.checklist.static.operations import conditions, scores, subscripts, text
from mercer_checks.checklist.static.operations.joining import join
from mercer_checks.checklist.static.state.contents import derived, is_constant
from mercer_checks.checklist.static.state.machine import Call
from mercer_checks.checklist.static.state.values import LONGEST, SCALARS, Array, Fields, Ranked, Text, Unknown, Value

_STRING_METHODS = {
    "split", "rsplit", "splitlines", "strip", "lstrip", "rstrip", "lower", "upper", "title", "capitalize", "startswith",
    "endswith", "partition", "rpartition", "removeprefix", "removesuffix", "isdigit",
}  # fmt: skip
_UNCHANGING = ("ljust", "rjust", "center", "strip", "resolve", "absolute", "expanduser", "as_posix")  # or nearly


def method(call: Call) -> Value:
    """A method of a string, list or dict; NotImplemented if it is one of an array's."""
    owner = call.args[0]
    if isinstance(owner, str | Text):
        return _of_string(call.shifted(), owner)
    if isinstance(owner, dict):
        return _of_dict(call.shifted(), owner)
    if isinstance(owner, list) and not isinstance(owner, Array):
        return _of_list(call.shifted(), owner)
    return NotImplemented


def _of_string(call: Call, owner: str | Text) -> Value:
    if call.name == "format" and isinstance(owner, str):
        return text.braces(call.machine, owner, call.args, call.kwargs)
    if call.name == "join" and (items := subscripts.items_of(call.machine, call.args[0])):
        return text.joined([part for item in items for part in (owner, item)][1:])
    if isinstance(owner, str) and is_constant(call.args):
        call.machine.spend(len(owner) // 200)
        if call.name in _STRING_METHODS or (call.name == "replace" and len(owner) * len(call.args[1]) < 20 * LONGEST):
            return getattr(owner, call.name)(*call.args)
    return owner if call.name in _UNCHANGING else derived(owner, call.args)


def _of_dict(call: Call, owner: dict[Value, Value]) -> Value:
    name, machine = call.name, call.machine
    if name in ("items", "iteritems", "keys", "values"):
        machine.spend(len(owner) // 50)
        return list(getattr(owner, name.removeprefix("iter"))())
    if name == "copy":
        return Fields(owner) if isinstance(owner, Fields) else dict(owner)
    if name == "update":
        added = builtin.FUNCTIONS["dict"](replace(call, name="dict"))
        for key, value in added.items() if isinstance(added, dict) else [(Unknown(), added)]:
            machine.store(owner, key, value)
        return None
    if name not in ("get", "pop", "setdefault"):
        return NotImplemented
    key = subscripts.key_of(call.args[0])
    if key not in owner and not is_constant(key) and name != "setdefault":
        return subscripts.get_item(machine, owner, key)
    return getattr(owner, name)(key, call.get(1))


def _of_list(call: Call, owner: list[Value]) -> Value:
    name, machine = call.name, call.machine
    if name in ("append", "add", "extend", "update", "insert") and call.args:
        given = call.args[-1]
        added = subscripts.items_of(machine, given) if name in ("extend", "update") else [given]
        if added is None and (getattr(given, "just", "") == "listed" or isinstance(given, Array)):
            added = [subscripts.any_item(machine, given)]
        position = call.args[0] if name == "insert" and isinstance(call.args[0], int) else len(owner)
        if len(owner) < LONGEST:
            owner[position:position] = [given] if added is None else added
        return None
    if name == "index":
        found = [n for n, item in enumerate(owner) if isinstance(item, SCALARS) and item == call.args[0]]
        return found[0] if found else call.unknown()
    if name == "sort":
        ranked = builtin.FUNCTIONS["sorted"](replace(call, args=[owner]))
        best = scores.winner(machine, owner, ranked.keys) if isinstance(ranked, Ranked) else None
        owner[:] = ranked if best is None else [best] * len(owner)
        return None
    if name in ("remove", "pop", "discard") and (
        marks := conditions.deciding(machine) | conditions.choosing(machine, call.args)
    ):
        owner[:] = conditions.chosen(list(owner), marks)
        return call.unknown()
    if name == "pop" and not isinstance(call.get(0, default=0), int):
        return join(owner)
    if name in ("pop", "copy", "reverse", "clear") or (name == "remove" and isinstance(call.args[0], SCALARS)):
        with contextlib.suppress(IndexError, ValueError):  # code that was not followed may have added the item
            return getattr(owner, name)(*call.args)
        return call.unknown()
    return NotImplemented
