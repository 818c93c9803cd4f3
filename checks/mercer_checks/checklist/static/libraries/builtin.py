"""Stand-ins for Python's builtins and the standard library."""

import itertools
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from mercer_checks.checklist.static.libraries import estimators
from mercer_checks.checklist.static.operations import (
    conditions,
    operators,
    pair_matrices,
    rows,
    scores,
    subscripts,
    text,
)
from mercer_checks.checklist.static.state.contents import is_number, marks_of, plain
from mercer_checks.checklist.static.state.machine import Call, Handlers, Machine, Raised
from mercer_checks.checklist.static.state.marks import Result, only
from mercer_checks.checklist.static.state.objects import Class, Estimator, Instance, Partial
from mercer_checks.checklist.static.state.values import (
    LONGEST,
    SCALARS,
    Array,
    Fields,
    Guess,
    Position,
    Ranked,
    Table,
    Unknown,
    Value,
)

FUNCTIONS = Handlers()

_TYPES = {"str": str, "int": int, "float": float, "bool": bool, "list": list, "tuple": tuple, "dict": dict}
_CLASSES = {**_TYPES, "bytes": bytes, "Iterable": Iterable, "Sequence": Sequence, "Mapping": Mapping}


def each(make: Value, *sources: Value) -> Unknown:
    """An iterable of unknown length, whose items `make` gives."""
    return Unknown(marks_of(*sources), parts={"each": make})


@FUNCTIONS("len")
def _len(call: Call) -> Value:
    results = scores.scored(call.machine, call.args[0]) if isinstance(call.args[0], Table) else None
    return Unknown(results) if results else subscripts.size_of(call.args[0])


@FUNCTIONS("range xrange trange")
def _range(call: Call) -> Value:
    ends = [plain(end) for end in call.args]
    if not all(isinstance(end, int) for end in ends):
        return call.unknown()
    numbers = range(*ends)
    if numbers[LONGEST:]:
        numbers = range(numbers.start, numbers.stop, (numbers.stop - numbers.start) // LONGEST + 1)
    call.machine.spend(len(numbers) // 100)
    # As many numbers as a data set has rows are its positions, and a loop over them visits every row.
    whole = numbers.start == 0 and len(numbers) > rows.MOST_SETTINGS and len(numbers) in rows.sizes(call.machine)
    return Array(numbers, True) if whole or any(isinstance(end, Guess) for end in call.args) else list(numbers)


@FUNCTIONS("int float bool abs round")
def _number(call: Call) -> Value:
    value = call.get(0, default=0)
    if isinstance(value, Table):
        return value.but(pairs=pair_matrices.after_function(call.name, [value]))
    if isinstance(plain(value), SCALARS) and all(
        isinstance(digits, int) and abs(digits) < 99 for digits in call.args[1:]
    ):
        convert: Value = {"abs": abs, "round": round, **_TYPES}[call.name]
        try:
            number = convert(plain(value), *call.args[1:])
        except (TypeError, ValueError) as error:
            if call.machine.trying:  # as in a test of whether text is a number
                raise Raised(type(error).__name__) from error
            raise
        return Guess(number) if isinstance(value, Guess) else number
    return value if isinstance(value, Unknown) else call.unknown()


@FUNCTIONS("input raw_input")
def _input(call: Call) -> Value:
    call.machine.asked += 1
    return Unknown(primary=True)


@FUNCTIONS("pow")
def _pow(call: Call) -> Value:
    return operators.binary(call.machine, "**", call.args[0], call.args[1])


@FUNCTIONS("str repr format")
def _str(call: Call) -> Value:
    return text.joined([text.formatted(call.get(0, default=""), call.get(1))])


@FUNCTIONS("list tuple set frozenset iter tqdm tqdm_notebook reversed deque as_completed")
def _list(call: Call) -> Value:
    source = call.get(0, default=[])
    if isinstance(source, Array) and source.guessed:
        return Array(source, True)
    if isinstance(source, Table) and call.name == "list" and (source.name or not source.frame):
        return source.but(just="listed")
    items = subscripts.items_of(call.machine, source)
    if items is None or isinstance(source, Ranked):
        return source
    if "set" in call.name and all(isinstance(item, SCALARS) for item in items):
        return list(dict.fromkeys(items))
    return tuple(items) if call.name == "tuple" else items[::-1] if call.name == "reversed" else items


@FUNCTIONS("next")
def _next(call: Call) -> Value:
    source = call.args[0]
    return source.pop(0) if isinstance(source, list) and source else subscripts.any_item(call.machine, source)


@FUNCTIONS("dict OrderedDict SimpleNamespace Namespace")
def _dict(call: Call) -> Value:
    source = call.get(0, default={})
    pairs = list(source.items()) if isinstance(source, dict) else subscripts.items_of(call.machine, source)
    if pairs is None or not all(isinstance(pair, list | tuple) for pair in pairs):
        return call.unknown()
    for key, value in call.kwargs.items():
        text.name(call.machine, key, value)
    items = {subscripts.key_of(key): value for key, value in pairs} | call.kwargs
    return Fields(items) if "Namespace" in call.name else items


@FUNCTIONS("defaultdict")
def _defaultdict(call: Call) -> Value:
    return subscripts.Defaulting(call.get(0))


@FUNCTIONS("namedtuple")
def _namedtuple(call: Call) -> Value:
    names = call.args[1].replace(",", " ").split() if isinstance(call.args[1], str) else call.args[1]
    return Class(str(call.args[0]), [], {}, list(names))


@FUNCTIONS("auto")
def _auto(call: Call) -> Value:
    return call.machine.new_id()


@FUNCTIONS("field")
def _field(call: Call) -> Value:
    factory = call.kwargs.get("default_factory")
    return call.machine.call(factory, []) if factory else call.get(0, "default")


@FUNCTIONS("replace")
def _replace(call: Call) -> Value:
    record = call.get(0)
    return Instance(record.cls, record.names | call.kwargs) if isinstance(record, Instance) else call.unknown()


@FUNCTIONS("vars asdict")
def _vars(call: Call) -> Value:
    value = call.get(0)
    if isinstance(value, Instance):
        return {name: value.cls.lookup(name) for name in value.cls.fields} | value.names
    return dict(value) if isinstance(value, dict) else call.unknown()


@FUNCTIONS("enumerate")
def _enumerate(call: Call) -> Value:
    machine, source = call.machine, call.args[0]
    items = subscripts.items_of(machine, source)
    if items is None:
        return each(lambda: _numbered(call, Unknown(), subscripts.any_item(machine, source)), source)
    return [_numbered(call, n, item) for n, item in enumerate(items)]


def _numbered(call: Call, number: Value, item: Value) -> tuple[Value, Value]:
    row = item[0] if isinstance(item, tuple) and item else item
    if isinstance(row, Table) and rows.is_any_row(row):
        number = Position(values=tuple(range(len(row.rows))))
    start = call.get(1, "start")
    return operators.binary(call.machine, "+", number, start) if start else number, item


@FUNCTIONS("zip product")
def _zip(call: Call) -> Value:
    machine = call.machine
    repeat = call.kwargs.get("repeat", 1)
    sources = [*call.args] * (repeat if isinstance(repeat, int) and repeat < 9 else 1)
    known = [subscripts.items_of(machine, source) for source in sources]
    if call.name == "product":
        lists = [[subscripts.any_item(machine, s)] if k is None else k for s, k in zip(sources, known, strict=True)]
        machine.spend(min(math.prod(map(len, lists)), LONGEST) // 10)
        return list(itertools.product(*lists)) if math.prod(map(len, lists)) <= LONGEST else call.unknown()
    if any(isinstance(source, Table) for source in sources) or all(items is None for items in known):
        return each(lambda: tuple(subscripts.any_item(machine, source) for source in sources), sources)
    count = min(len(items) for items in known if items is not None)
    lists = [[subscripts.any_item(machine, s)] * count if k is None else k for s, k in zip(sources, known, strict=True)]
    return list(zip(*lists, strict=False))


@FUNCTIONS("chain")
def _chain(call: Call) -> Value:
    lists = [subscripts.items_of(call.machine, source) for source in call.args]
    return call.unknown() if None in lists else [item for items in lists for item in items or ()][:LONGEST]


@FUNCTIONS("map starmap")
def _map(call: Call) -> Value:
    machine, source = call.machine, _zip(replace(call.shifted(), name="zip"))
    arguments = subscripts.items_of(machine, source) or [subscripts.any_item(machine, source)]
    results = []
    for args in arguments[:200]:
        with conditions.turn(machine, args):
            results.append(machine.call(call.args[0], args[0] if call.name == "starmap" else args))
    return results


@FUNCTIONS("filter")
def _filter(call: Call) -> Value:
    items = subscripts.items_of(call.machine, call.args[1])
    if items is None:
        return call.unknown()
    return [item for item in items if operators.truth(call.machine.call(call.args[0], [item])) is not False]


def _keys(machine: Machine, items: list[Value], key: Value) -> list[Value]:
    if key is not None:
        return [machine.call(key, [item]) for item in items]
    return [item[0] if isinstance(item, tuple | list) and item else item for item in items]


@FUNCTIONS("max min")
def _max(call: Call) -> Value:
    machine = call.machine
    items = list(call.args) if len(call.args) > 1 else subscripts.items_of(machine, call.args[0])
    if not items or any(isinstance(item, Table) for item in items):
        return machine.call(Unknown(path=f"numpy.{call.name}" + "imum" * (len(call.args) > 1)), call.args)
    keys = _keys(machine, items, call.kwargs.get("key"))
    if all(is_number(plain(key)) for key in keys):
        return (max if call.name == "max" else min)(zip(keys, items, strict=True), key=lambda p: plain(p[0]))[1]
    end = call.name if all(key is item for key, item in zip(keys, items, strict=True)) else ""
    return conditions.chosen(scores.winner(machine, items, keys, end), conditions.choosing(machine, keys))


@FUNCTIONS("sorted nlargest nsmallest")
def _sorted(call: Call) -> Value:
    source = call.args[-1]
    items = subscripts.items_of(call.machine, source)
    if items is None:
        if "key" not in call.kwargs:
            return source
        keys = _keys(call.machine, [subscripts.any_item(call.machine, source)], call.kwargs["key"])
        return conditions.chosen(source, conditions.choosing(call.machine, keys))
    keys = _keys(call.machine, items, call.kwargs.get("key"))
    if all(map(is_number, keys)) or all(isinstance(key, str) for key in keys):
        order = sorted(range(len(items)), key=keys.__getitem__, reverse=call.kwargs.get("reverse") is True)
        return [items[n] for n in order]
    if not only(marks_of(keys), Result):
        return conditions.chosen(items, conditions.choosing(call.machine, keys))
    ranked = Ranked(items)
    ranked.keys = marks_of(keys)
    return ranked


@FUNCTIONS("itemgetter attrgetter")
def _getter(call: Call) -> Value:
    if call.name == "attrgetter":
        return lambda inner: call.machine.attribute(inner.args[0], str(call.args[0]))
    return lambda inner: subscripts.get_item(call.machine, inner.args[0], call.args[0])


@FUNCTIONS("partial")
def _partial(call: Call) -> Value:
    return Partial(call.args[0], tuple(call.args[1:]), call.kwargs)


@FUNCTIONS("delayed update_wrapper")
def _delayed(call: Call) -> Value:
    return call.args[0]


@FUNCTIONS("Parallel wraps")
def _parallel(call: Call) -> Value:
    return lambda inner: inner.get(0)


@FUNCTIONS("deepcopy copy dumps")
def _copy(call: Call) -> Value:
    value = call.get(0, default=Unknown())
    if isinstance(value, Table):
        return value.but()
    return estimators.copy(call.machine, value, fitted=True)


@FUNCTIONS("getattr")
def _getattr(call: Call) -> Value:
    return call.machine.attribute(call.args[0], call.args[1]) if isinstance(call.args[1], str) else call.unknown()


@FUNCTIONS("setattr")
def _setattr(call: Call) -> Value:
    owner, name, value = call.args
    if isinstance(owner, Estimator | Instance) and isinstance(name, str):
        call.machine.store(owner.params if isinstance(owner, Estimator) else owner.names, name, value)


@FUNCTIONS("hasattr")
def _hasattr(call: Call) -> Value:
    owner, name = call.args
    if isinstance(owner, Instance):
        return name in owner.names or owner.cls.lookup(name) is not None or Unknown()
    return estimators.has(call.machine, owner, name) if isinstance(owner, Estimator) else Unknown()


@FUNCTIONS("isinstance")
def _isinstance(call: Call) -> Value:
    value, classes = call.args
    names = [
        getattr(each, "path", "").rpartition(".")[2] for each in (classes if type(classes) is tuple else [classes])
    ]
    if isinstance(value, (*SCALARS, list, tuple, dict)) and all(name in _CLASSES for name in names):
        if isinstance(value, Array):
            return "Iterable" in names
        return isinstance(value, tuple(_CLASSES[name] for name in names))
    if isinstance(value, Estimator) and value.kind != "unknown" and not any(map(_is_base, names)):
        return value.name in names
    return Unknown()


def _is_base(name: str) -> bool:
    return not name or name.startswith("Base") or name.endswith("Mixin")


@FUNCTIONS("type")
def _type(call: Call) -> Value:
    return call.machine.attribute(call.args[0], "__class__")


@FUNCTIONS("loads")
def _loads(call: Call) -> Value:
    if not isinstance(call.get(0), str):
        return call.args[0] if isinstance(call.get(0), Estimator | Instance) else Unknown(primary=True)
    call.machine.spend(len(call.args[0]) // 50)
    return json.loads(call.args[0])


@FUNCTIONS("StringIO")
def _string_io(call: Call) -> Value:
    return call.get(0, default=Unknown())
