"""Stand-ins for NumPy on constants: enough to know a grid's numbers and an index's positions."""

import contextlib
import math
from collections.abc import Callable

from mercer_checks.checklist.models import Axis
from mercer_checks.checklist.static.operations import operators, rows, subscripts
from mercer_checks.checklist.static.state.contents import is_number, marks_of, plain
from mercer_checks.checklist.static.state.machine import Call, Handlers
from mercer_checks.checklist.static.state.marks import Flag
from mercer_checks.checklist.static.state.values import LONGEST, SCALARS, Array, Guess, Table, Unknown, Value

FUNCTIONS = Handlers()
SHAPED = {"zeros_like", "ones_like", "empty_like", "full_like"}  # these take a table, for its shape alone
CONSTANTS = {"pi": math.pi, "e": math.e, "inf": math.inf, "newaxis": None}

_UNARY: dict[str, Callable[[float], float]] = {
    "exp": math.exp, "log": math.log, "log10": math.log10, "log2": math.log2, "sqrt": math.sqrt, "abs": abs,
    "floor": math.floor, "ceil": math.ceil, "exp2": lambda x: 2.0**x, "float64": float, "float32": float,
    "int64": int, "int32": int,
}  # fmt: skip
_BINARY = {"power": "**", "float_power": "**", "pow": "**", "multiply": "*", "divide": "/", "add": "+", "subtract": "-"}


def _numbers(*values: Value) -> bool:
    return all(is_number(value) for value in values)


@FUNCTIONS("array asarray Series tolist astype ravel flatten copy squeeze to_numpy reshape")
def _array(call: Call) -> Value:
    value = call.get(0, "data")
    if isinstance(value, list | tuple):
        if rows.tables_in(value) or (call.name == "reshape" and len(value) > rows.MOST_SETTINGS and _numbers(*value)):
            return rows.as_table(call.machine, value)
        guessed = getattr(value, "guessed", False)
        return list(value) if call.name == "tolist" and not guessed else Array(value, guessed)
    return value if isinstance(value, (*SCALARS, Unknown, dict)) else call.unknown()


@FUNCTIONS("arange")
def _arange(call: Call) -> Value:
    given = [*call.args[:3], *(call.kwargs[name] for name in ("start", "stop") if name in call.kwargs)]
    start, stop, *rest = [0, *map(plain, given)] if len(given) == 1 else map(plain, given)
    step = rest[0] if rest else call.kwargs.get("step", 1)
    if not _numbers(start, stop, step):
        return call.unknown()
    count = math.ceil((stop - start) / step)
    if count > LONGEST:
        return Array(range(rows.STAND_INS), True) if (start, step) == (0, 1) else _ramp(start, stop)
    call.machine.spend(max(count, 0) // 50)
    return Array((start + n * step for n in range(count)), any(isinstance(end, Guess) for end in given))


def _ramp(start: float, stop: float) -> Unknown:
    return Unknown(axis=Axis((start, stop), "linear"))


@FUNCTIONS("linspace logspace geomspace")
def _space(call: Call) -> Value:
    start, stop, count = call.get(0, "start"), call.get(1, "stop"), call.get(2, "num", default=50)
    base = call.kwargs.get("base", 10.0)
    if not _numbers(start, stop, base) or not isinstance(count, int):
        return call.unknown()
    count = min(count, 200)
    call.machine.spend(count // 10)
    steps = max(count - (call.kwargs.get("endpoint") is not False), 1)
    if call.name == "geomspace":
        start, stop = math.log10(start), math.log10(stop)
    points = [start + (stop - start) * n / steps for n in range(count)]
    return Array(points if call.name == "linspace" else [float(base) ** point for point in points])


@FUNCTIONS(" ".join(_UNARY) + " round around")
def _unary(call: Call) -> Value:
    digits = call.get(1, "decimals", default=0)
    function = _UNARY.get(call.name) or (lambda x: round(float(x), digits))
    value = call.get(0, "a", "x")
    with contextlib.suppress(ValueError, OverflowError):  # where `math` raises, NumPy gives nan or inf
        if is_number(plain(value)):
            return Guess(function(value.value)) if isinstance(value, Guess) else function(value)
        if isinstance(value, list | tuple) and _numbers(*value):
            call.machine.spend(len(value) // 20)
            return Array(map(function, value), getattr(value, "guessed", False))
    if call.name in ("exp", "exp2") and isinstance(value, Unknown) and value.axis:
        return operators.binary(call.machine, "**", function(1), value)
    return value if isinstance(value, Unknown) and call.name not in _UNARY else call.unknown()


@FUNCTIONS(" ".join(_BINARY))
def _binary(call: Call) -> Value:
    left, right = (Array(side) if type(side) in (list, tuple) else side for side in call.args[:2])
    return operators.binary(call.machine, _BINARY[call.name], left, right)


@FUNCTIONS("zeros ones empty full eye identity zeros_like ones_like empty_like full_like")
def _blank(call: Call) -> Value:
    shape = call.get(0, "shape")
    if isinstance(shape, Table):
        return Table(shape.rows, exact=shape.exact, form="blank")
    if call.name in SHAPED:
        shape = subscripts.size_of(shape)
    count = shape[0] if isinstance(shape, tuple | list) and shape else shape
    fill = call.get(1, "fill_value") if call.name == "full" else int(call.name.startswith("ones"))
    if getattr(call.get(1, "dtype"), "path", "").endswith(("bool", "bool_")) and is_number(plain(count)):
        return Array([bool(fill)] * min(int(plain(count)), LONGEST), isinstance(count, Guess))
    if isinstance(shape, int) and shape <= rows.MOST_SETTINGS and call.name not in ("eye", "identity"):
        return Array([fill] * shape)
    return rows.fresh(call.machine, "made", count).but(form="blank")


@FUNCTIONS("unique sort")
def _sorted(call: Call) -> Value:
    value = call.args[0]
    if isinstance(value, list | tuple) and _numbers(*value) and not call.kwargs:
        call.machine.spend(len(value) // 20)
        return Array(sorted(set(value) if call.name == "unique" else value), getattr(value, "guessed", False))
    return call.unknown()


@FUNCTIONS("setdiff1d intersect1d union1d isin in1d delete")
def _sets(call: Call) -> Value:
    left, right = call.args[0], call.get(1, "obj")
    right = [right] if isinstance(right, int) else right
    if not all(isinstance(side, list | tuple) and _numbers(*side) for side in (left, right)):
        return call.unknown()
    call.machine.spend((len(left) + len(right)) // 20)
    others, guessed = set(right), getattr(left, "guessed", False)
    if call.name in ("isin", "in1d"):
        return Array((item in others for item in left), guessed)
    if call.name == "delete":
        return Array((item for n, item in enumerate(left) if n not in others), guessed)
    combined = {"setdiff1d": set(left) - others, "intersect1d": set(left) & others, "union1d": set(left) | others}
    return Array(sorted(combined[call.name]), guessed)


@FUNCTIONS("outer")
def _outer(call: Call) -> Value:
    left, right = call.args[:2]
    if all(isinstance(side, list | tuple) and len(side) < 30 and _numbers(*side) for side in (left, right)):
        return Array(a * b for a in left for b in right)  # only ever useful to a grid once it is flattened
    return call.unknown()


@FUNCTIONS("unravel_index")
def _unravel(call: Call) -> Value:
    return Unknown(marks_of(call.args[0]) & {Flag.TUNED})


@FUNCTIONS("ix_")
def _ix(call: Call) -> Value:
    return tuple(call.args)
