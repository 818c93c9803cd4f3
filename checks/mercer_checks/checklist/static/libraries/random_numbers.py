"""Stand-ins for random numbers. A shuffle is really carried out, on stand-in rows, so that seeds matter."""

from dataclasses import replace

from mercer_checks.checklist.models import Axis
from mercer_checks.checklist.static.operations import rows, shuffling, subscripts
from mercer_checks.checklist.static.state.contents import is_number, marks_of, plain
from mercer_checks.checklist.static.state.machine import Call, Handlers
from mercer_checks.checklist.static.state.marks import Flag
from mercer_checks.checklist.static.state.objects import Utility
from mercer_checks.checklist.static.state.values import LONGEST, Array, Guess, Table, Unknown, Value

METHODS = Handlers()

# Where each distribution takes its size.
_SIZE_AT = {
    "rand": 0, "randn": 0, "random": 0, "random_sample": 0, "standard_normal": 0, "exponential": 1, "poisson": 1,
    "dirichlet": 1, "chisquare": 1, "standard_t": 1, "normal": 2, "uniform": 2, "randint": 2, "integers": 2,
    "binomial": 2, "lognormal": 2, "gamma": 2, "beta": 2, "laplace": 2, "multivariate_normal": 2, "multinomial": 2,
}  # fmt: skip


def function(call: Call) -> Value:
    if call.name in ("default_rng", "RandomState", "Random"):
        return Utility("generator", call.name, {"seed": shuffling.seed_key(call.machine, call.get(0, "seed"))})
    generator = shuffling.global_generator(call.machine)
    return METHODS.get(call.name, Call.unknown)(replace(call, args=[generator, *call.args]))


@METHODS("seed")
def _seed(call: Call) -> Value:
    call.args[0].params = {"seed": shuffling.seed_key(call.machine, call.get(1, "seed"))}


@METHODS(" ".join(_SIZE_AT))
def _draw(call: Call) -> Value:
    drawn = _numbers(call)
    if rows.is_any_row(drawn) and rows.is_any_row(call.get(1, "loc")):
        drawn.marks |= {Flag.AUGMENTED}
    elif call.name in ("randn", "standard_normal", "normal"):
        drawn.marks |= {Flag.NOISE}
    return drawn


def _numbers(call: Call) -> Value:
    size = call.get(_SIZE_AT[call.name] + 1, "size")
    count = size[0] if isinstance(size, tuple | list) and size else size
    low, high = call.get(1, "low", default=0), call.get(2, "high", default=1)
    if call.name in ("randint", "integers") and is_number(plain(count)):
        top = call.get(2, "high", default=low)
        if plain(top) == plain(count) and plain(count) > rows.MOST_SETTINGS:  # a bootstrap sample's positions
            return _choice(replace(call, args=[call.args[0], top, count], kwargs={}))
    if size is None or (isinstance(size, int) and size <= rows.MOST_SETTINGS):
        if tables := rows.tables_in(call.args):
            return tables[0].but(classes=None)
        even = call.name in ("uniform", "randint", "integers") and is_number(low) and is_number(high)
        return Unknown(axis=Axis((low, high), "linear") if even else Axis(spacing="unknown"), primary=size is not None)
    table = rows.fresh(call.machine, "made", count)
    table.name = f"draw {call.machine.new_id()}"
    table.just = "drawn" if call.name in ("randint", "integers") else ""
    return table


def shuffled(call: Call, value: Value, seed: Value) -> Value:
    machine = call.machine
    if is_number(plain(value)):
        count = int(plain(value))
        order = shuffling.permutation(machine, count if count <= LONGEST else rows.STAND_INS, seed)
        return Array(order, isinstance(value, Guess) or count > LONGEST)
    if isinstance(value, list | tuple) and not rows.tables_in(value):
        order = shuffling.permutation(machine, len(value), seed)
        return Array((value[n] for n in order), getattr(value, "guessed", False))
    table = rows.as_table(machine, value)
    return rows.take(machine, table, shuffling.permutation(machine, len(table.rows), seed))


@METHODS("permutation")
def _permutation(call: Call) -> Value:
    value = call.get(1, "x")
    if isinstance(value, Unknown) and not value.table:
        value = Guess(rows.STAND_INS)
    return shuffled(call, value, shuffling.seed_key(call.machine, call.args[0]))


@METHODS("shuffle")
def _shuffle(call: Call) -> Value:
    value = call.get(1, "x")
    value = rows.as_table(call.machine, value) if isinstance(value, Unknown) else value
    if isinstance(value, Table | list):
        result = shuffled(call, value, shuffling.seed_key(call.machine, call.args[0]))
        if isinstance(value, Table):
            value.rows = result.rows
        elif isinstance(result, list):
            value[:] = result


@METHODS("choice sample choices")
def _choice(call: Call) -> Value:
    source, size = call.get(1, "a"), call.get(2, "size", "k")
    available = source if is_number(plain(source)) else subscripts.size_of(source)
    if size is None:
        known = isinstance(source, list | tuple) and all(isinstance(item, str | int | float) for item in source)
        return Unknown(marks_of(source), axis=Axis(tuple(source)) if known else Axis(spacing="unknown"))
    if not is_number(plain(available)):
        return call.unknown()
    if isinstance(size, int) and size > rows.MOST_SETTINGS >= plain(available):  # a column of categories
        return rows.fresh(call.machine, "made", size)
    again = call.name != "sample" and call.get(3, "replace", default=True) is not False
    return sample(call, source, size, shuffling.seed_key(call.machine, call.args[0]), again=again)


def sample(call: Call, source: Value, size: Value, seed: Value, *, again: bool) -> Value:
    """Some items or rows in random order. With `again`, each may be drawn more than once."""
    mixed = shuffled(call, source, seed)
    total = len(mixed.rows if isinstance(mixed, Table) else mixed)
    true_size = mixed.exact if isinstance(mixed, Table) else not mixed.guessed
    known = isinstance(size, Guess) or (isinstance(size, int) and (true_size or size < total * 0.7))
    count = int(plain(size)) if known else total * (20 if again else 7) // 10
    positions = shuffling.with_repeats(count, total) if again else list(range(min(count, total)))
    if isinstance(mixed, Table):
        return rows.take(call.machine, mixed, positions).but(exact=known and isinstance(size, int) and true_size)
    return Array((mixed[n] for n in positions), mixed.guessed or not known)
