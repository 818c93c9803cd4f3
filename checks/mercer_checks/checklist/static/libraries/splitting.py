"""Stand-ins for splitters and resamplers."""

import math
from dataclasses import replace

from mercer_checks.checklist.events import Split
from mercer_checks.checklist.static.libraries import random_numbers
from mercer_checks.checklist.static.operations import rows, shuffling, subscripts
from mercer_checks.checklist.static.state.contents import is_constant, is_number, plain
from mercer_checks.checklist.static.state.machine import Call, Handlers
from mercer_checks.checklist.static.state.objects import Utility
from mercer_checks.checklist.static.state.values import Array, Guess, Table, Unknown, Value

FUNCTIONS = Handlers()
METHODS = Handlers()

_FOLDS = "KFold StratifiedKFold GroupKFold StratifiedGroupKFold TimeSeriesSplit"
_REPEATED = "RepeatedKFold RepeatedStratifiedKFold"
_SHUFFLES = "ShuffleSplit StratifiedShuffleSplit GroupShuffleSplit"
_FOLLOWED = 3  # the other folds would show nothing new
_MANY = 20  # partitions of a leave-one-out


def _is_positions(value: Value) -> bool:
    return isinstance(value, list) and len(value) > 1 and all(type(item) is int for item in value)


def _aligned(call: Call) -> list[Value]:
    """Arrays that go together row by row. One that has no rows yet takes those of another."""
    given: list[Value] = [rows.known_table(call.machine, value) for value in call.args]
    if all(map(_is_positions, given)) or (_is_positions(given[0]) and len(set(given[0])) == len(given[0])):
        return given
    lead = rows.as_table(call.machine, given[0])
    if labels := {value.name for value in given[1:] if isinstance(value, Table)} & lead.columns.keys():
        lead = lead.but(columns={name: marks for name, marks in lead.columns.items() if name not in labels})
    return [lead, *(value if isinstance(value, Table) or _is_positions(value) else _like(lead) for value in given[1:])]


def _like(table: Table) -> Table:
    return Table(table.rows, exact=table.exact, name="target")


def _count(value: Value) -> int:
    return len(value.rows) if isinstance(value, Table) else len(value) if isinstance(value, list) else 0


def _pick(call: Call, value: Value, lead: Value, positions: tuple[int, ...], exact: bool) -> Value:
    if _count(value) != _count(lead):
        return rows.take(call.machine, _like(lead), positions) if isinstance(lead, Table) else Unknown()
    if isinstance(value, Table):
        part = rows.take(call.machine, value, positions)
        part.exact &= exact
        return part
    return Array((value[n] for n in positions), getattr(value, "guessed", False))


def _share(size: Value, count: int, exact: bool) -> int | None:
    if isinstance(size, float) and 0 < size < 1:
        return math.ceil(size * count)
    if isinstance(size, Guess) or (isinstance(size, int) and (exact or size < count * 0.7)):
        return int(plain(size))
    return None


def _sizes(options: dict[Value, Value], count: int, exact: bool, default: float) -> tuple[int, int]:
    train, test = (_share(options.get(name), count, exact) for name in ("train_size", "test_size"))
    if test is None:
        test = count - train if train else math.ceil(default * count)
    test = max(min(test, count - 1), 1)
    return min(train or count, count - test), test


@FUNCTIONS("train_test_split")
def _train_test_split(call: Call) -> Value:
    arrays, options = _aligned(call), call.kwargs
    lead, count = arrays[0], _count(arrays[0])
    train, test = _sizes(options, count, getattr(lead, "exact", False), 0.25)
    if options.get("shuffle") is False:
        sides = tuple(range(train)), tuple(range(train, train + test))
    else:
        seed = shuffling.seed_key(call.machine, options.get("random_state")), options.get("stratify") is None
        order = shuffling.permutation(call.machine, count, seed)
        sides = order[test : test + train], order[:test]
    exact = not any(isinstance(options.get(name), Unknown) for name in ("train_size", "test_size"))
    parts = [_pick(call, value, lead, side, exact) for value in arrays for side in sides]
    for n, part in enumerate(parts):
        given = call.args[n // 2]
        if isinstance(part, Table) and (type(given) is list or getattr(given, "just", "") == "listed"):
            part.just = "listed"  # the parts of a list are lists, and `+` joins them
    if isinstance(lead, Table):
        train_rows, test_rows = (rows.row_set(part.rows) for part in parts[:2])
        call.machine.emit(Split(call.place, train_rows, test_rows, _recipe(call, lead)))
    return parts


def _recipe(call: Call, table: Table) -> str:
    """The same for one seeded split of several data sets. Rows that were shuffled or drawn anew make another."""
    machine, given = call.machine, [call.kwargs.get(name) for name in ("random_state", "train_size", "test_size")]
    if not (is_number(given[0]) and is_constant(given)) or (table.exact and rows.origin(machine, table) != "loaded"):
        return ""
    orders = machine.remember(("orders", rows.row_set(table.rows)), dict)
    draws = {machine.remember("draws", dict).get(source, 0) for source in rows.sources(table.rows)}
    return repr([*given, orders.setdefault(table.rows, len(orders)), sorted(draws)])


@FUNCTIONS("split")
def _course_split(call: Call) -> Value:
    if call.path.startswith("mercer_checks"):
        return _train_test_split(replace(call, kwargs={"test_size": 0.3, "random_state": 0}))
    return call.machine.call(Unknown(path="numpy.array_split"), call.args, call.kwargs)


@FUNCTIONS("shuffle resample")
def _resample(call: Call) -> Value:
    arrays = _aligned(call)
    lead, seed = arrays[0], shuffling.seed_key(call.machine, call.kwargs.get("random_state"))
    size = call.kwargs.get("n_samples", subscripts.size_of(lead))
    again = call.name == "resample" and call.kwargs.get("replace") is not False
    everything = Array(range(_count(lead)), not getattr(lead, "exact", False))
    positions = tuple(random_numbers.sample(call, everything, size, seed, again=again))
    parts = [_pick(call, value, lead, positions, isinstance(size, int)) for value in arrays]
    return parts if len(parts) > 1 else parts[0]


@FUNCTIONS(f"{_FOLDS} {_REPEATED} {_SHUFFLES} LeaveOneOut LeavePOut LeaveOneGroupOut PredefinedSplit")
def _splitter(call: Call) -> Value:
    folds = call.get(0, "n_splits", default=10 if "Shuffle" in call.name else 5)
    if "cross_validation" in call.path:  # before 0.18 the rows came first, and the splitter was itself iterable
        options = {**call.kwargs, "n_splits": call.get(1, "n_folds", "n_iter", default=3)}
        table = rows.fresh(call.machine, "made", subscripts.size_of(folds) if isinstance(folds, Table) else folds)
        return _folds(call, Utility("splitter", call.name, options), table)
    return Utility("splitter", call.name, {**call.kwargs, "n_splits": folds})


def partitions(cv: Value) -> int | None:
    """How many different partitions a `cv=` argument makes."""
    if cv is None or isinstance(cv, int):
        return cv or 5
    if isinstance(cv, list):
        return len(cv)
    if not isinstance(cv, Utility):
        return None
    if cv.name.startswith("Leave"):
        return _MANY
    folds, repeats = cv.params["n_splits"], cv.params.get("n_repeats", 10 if "Repeated" in cv.name else 1)
    return folds * repeats if isinstance(folds, int) and isinstance(repeats, int) else None


@METHODS("get_n_splits")
def _n_splits(call: Call) -> Value:
    return call.args[0].params["n_splits"]


@METHODS("split")
def _split(call: Call) -> Value:
    given = call.get(1, "X")
    table = rows.as_table(call.machine, given)
    if table.form == "blank" and isinstance(call.get(2, "y"), Table):
        table = call.get(2, "y")
    folds = _folds(call, call.args[0], table)
    for train, test in folds if not isinstance(given, Array) else ():
        trained, tested = (rows.row_set(rows.take(call.machine, table, side).rows) for side in (train, test))
        call.machine.emit(Split(call.place, trained, tested))
    return folds


def seed_of(call: Call, splitter: Utility) -> str:
    """What decides a splitter's next shuffle; nothing if it keeps the order."""
    mixed = splitter.params.get("shuffle") is True or "Repeated" in splitter.name or "Shuffle" in splitter.name
    return str(shuffling.seed_key(call.machine, splitter.params.get("random_state"))) if mixed else ""


def _folds(call: Call, splitter: Utility, table: Table) -> list[tuple[Array, Array]]:
    name, options, count = splitter.name, splitter.params, len(table.rows)
    folds = options["n_splits"] if is_number(options["n_splits"]) and not name.startswith("Leave") else 5
    followed = range(min(partitions(splitter) or folds, _FOLLOWED))
    seed = seed_of(call, splitter)
    result = []
    for n in followed:
        if "Shuffle" in name:
            order = shuffling.permutation(call.machine, count, (seed, n))
            train, test = _sizes(options, count, table.exact, 0.1)
            sides = order[test : test + train], order[:test]
        elif name == "TimeSeriesSplit":
            cut, end = (count * (n + step) // (folds + 1) for step in (1, 2))
            sides = tuple(range(cut)), tuple(range(cut, end))
        else:
            order = shuffling.permutation(call.machine, count, (seed, n // folds)) if seed else tuple(range(count))
            start, stop = (count * (n % folds + step) // folds for step in (0, 1))
            sides = tuple(sorted(order[:start] + order[stop:])), tuple(sorted(order[start:stop]))
        call.machine.spend(count // 50)
        result.append((Array(sides[0], True), Array(sides[1], True)))
    return result
