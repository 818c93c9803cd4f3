"""Arithmetic, comparison and truth."""

import ast
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace

from mercer_checks.checklist.models import Axis, Model
from mercer_checks.checklist.sklearn_facts import FINDING_OUTLIERS
from mercer_checks.checklist.static.operations import pair_matrices, rows, scores, text
from mercer_checks.checklist.static.state.contents import derived, is_constant, is_number, marks_of, plain
from mercer_checks.checklist.static.state.machine import Machine
from mercer_checks.checklist.static.state.marks import (
    NO_MARKS,
    Cut,
    Flag,
    Item,
    Lesson,
    Marks,
    Outlying,
    Prediction,
    Result,
    Statistic,
    only,
    taught,
    without,
)
from mercer_checks.checklist.static.state.objects import Class, Estimator, Function, Instance, Module, Utility
from mercer_checks.checklist.static.state.values import (
    LONGEST,
    SCALARS,
    Array,
    Guess,
    Position,
    Table,
    Text,
    Unknown,
    Value,
)

SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in",
}  # fmt: skip
_NATIVE: dict[str, Callable[[Value, Value], Value]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "**": operator.pow, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<<": operator.lshift, ">>": operator.rshift, "==": operator.eq, "!=": operator.ne, "<": operator.lt,
    "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_LARGEST = 1e300
_OBJECTS = (Estimator, Function, Class, Instance, Module, Utility)


def truth(value: Value) -> bool | None:
    if isinstance(value, (*SCALARS, list, tuple, dict)):
        return bool(value)
    return True if isinstance(value, _OBJECTS) else None


def unary(machine: Machine, op: ast.unaryop, value: Value) -> Value:
    if isinstance(op, ast.Not) and isinstance(value, Position):
        return Position(values=tuple(not each for each in value.values))
    if isinstance(op, ast.Not) and rows.is_any_row(value):
        return inverted(value)
    if isinstance(op, ast.Not):
        known = truth(value)
        return derived(value) if known is None else not known
    if not isinstance(op, ast.Invert):
        return binary(machine, "*", value, -1 if isinstance(op, ast.USub) else 1)
    if isinstance(value, Table):
        return inverted(value)
    if isinstance(value, Array) and all(isinstance(item, bool) for item in value):
        return Array((not item for item in value), value.guessed)
    return ~value if isinstance(value, int) else derived(value)


def inverted(mask: Table) -> Table:
    return mask.but(bits=tuple(not bit for bit in rows.bits_of(mask)), name=f"~{mask.name}"[:200])


def binary(machine: Machine, symbol: str, left: Value, right: Value, depth: int = 0) -> Value:
    if is_number(left) and is_number(right) and symbol in _NATIVE:
        return _arithmetic(symbol, left, right)
    if symbol in ("in", "not in") and rows.is_any_row(left) and (mask := _among(machine, left, right)):
        return mask if symbol == "in" else unary(machine, ast.Not(), mask)
    if isinstance(left, Position) and is_number(plain(right)) and symbol in _NATIVE:
        machine.spend(len(left.values) // 20)
        return Position(values=tuple(binary(machine, symbol, each, plain(right)) for each in left.values))
    if symbol in ("is", "is not", "in", "not in"):
        known = _is(left, right) if symbol.startswith("is") else _contains(right, left)
        return Unknown() if known is None else known != ("not" in symbol)
    if isinstance(left, str | Text) and symbol == "%":
        return text.percent(left, right)
    if (
        symbol == "+"
        and (isinstance(left, str | Text) or isinstance(right, str | Text))
        and not _has_table(left, right)
    ):
        return text.joined([left, right])
    if symbol == "/" and (isinstance(left, str | Text) or isinstance(right, str | Text)):
        return text.path([left, right])
    if symbol == "/" and isinstance(right, Unknown):  # to divide by a statistic is to scale
        for lesson in (statistic.lesson for statistic in only(right.marks, Statistic) if statistic.lesson.by_hand):
            lesson.model = replace(lesson.model, kind="scaler")
    left, right = rows.known_table(machine, left), rows.known_table(machine, right)
    if _has_table(left, right):
        return on_tables(machine, symbol, left, right)
    if is_number(plain(left)) and is_number(plain(right)):
        result = _arithmetic(symbol, plain(left), plain(right))
        return Guess(result) if is_number(result) and symbol not in COMPARISONS else Unknown()
    if (isinstance(left, Array) or isinstance(right, Array)) and symbol != "@" and depth < 3:
        return _elementwise(machine, symbol, left, right, depth)
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return _on_unknowns(symbol, left, right)
    return _on_containers(machine, symbol, left, right)


def _among(machine: Machine, item: Table | Position, container: Value) -> Value:
    """`item in container` for each row of a loop; None if that cannot be played out."""
    if isinstance(item, Table):
        return isin(machine, item, container)
    positions = set(rows.positions_in(container) or ())
    return Position(values=tuple(each in positions for each in item.values)) if positions else None


def isin(machine: Machine, table: Table, values: Value) -> Table:
    """The mask of the rows whose value is one of these."""
    if isinstance(values, list | tuple) and values and _all_scalars(values):
        name, bits = _condition(machine, "==", table, frozenset(values))
    elif isinstance(values, Table) or getattr(values, "table", None) or rows.tables_in([values]):
        groups = rows.as_table(machine, values)
        name, bits = f"{table.name} in {hash(groups.rows)}", rows.membership(machine, table, groups)
    else:
        name = f"{table.name} in ?{machine.remember(('in', id(values)), lambda: (values, machine.new_id()))[1]}"
        bits = rows.made_up_bits(table, name, 0, 0.4)
    machine.spend(len(bits) // 50)
    form = "rows" if table.form == "index" else table.form
    return table.but(name=name, bits=bits, form=form, marks=without(table.all_marks, Result), columns={}, classes=None)


def _has_table(left: Value, right: Value) -> bool:
    return isinstance(left, Table) or isinstance(right, Table)


def _arithmetic(symbol: str, left: float, right: float) -> Value:
    if symbol not in _NATIVE or (symbol in ("**", "<<") and abs(right) > 1100):
        return Unknown()
    try:
        result = _NATIVE[symbol](left, right)
    except (ArithmeticError, TypeError, ValueError):
        return Unknown()
    return result if is_number(result) and abs(result) < _LARGEST else Unknown()


def _is(left: Value, right: Value) -> bool | None:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return True if left is right else None
    return left is right or (isinstance(left, str | int) and type(left) is type(right) and left == right)


def _contains(container: Value, item: Value) -> bool | None:
    if isinstance(container, str) and isinstance(item, str):
        return item in container
    if isinstance(container, list | tuple | dict) and isinstance(item, SCALARS):
        members = list(container)
        return True if item in members else False if is_constant(members) else None
    return None


def _elementwise(machine: Machine, symbol: str, left: Value, right: Value, depth: int) -> Value:
    sides = [side if isinstance(side, list | tuple) else None for side in (left, right)]
    count = max(len(side) for side in sides if side is not None)
    if any(side is not None and len(side) != count for side in sides):
        return derived(left, right)
    if count > 50 and not all(isinstance(side, (*SCALARS, Guess, list, tuple)) for side in (left, right)):
        return derived(left, right)
    machine.spend(count // 4 + 1)
    guessed = any(isinstance(side, Guess) or getattr(side, "guessed", False) for side in (left, right))
    first, second = (side or [plain(value)] * count for side, value in zip(sides, (left, right), strict=True))
    return Array((binary(machine, symbol, a, b, depth + 1) for a, b in zip(first, second, strict=True)), guessed)


def _on_unknowns(symbol: str, left: Value, right: Value) -> Value:
    if symbol in ("==", "!=") and isinstance(right, str) and left.options and right not in left.options:
        return symbol == "!=" if Flag.TUNED not in left.marks else derived(left)
    if symbol == "**" and is_number(left) and left > 1 and right.axis and right.axis.spacing == "linear":
        ends = [_arithmetic("**", left, end) for end in right.axis.values]
        return Unknown(axis=Axis(tuple(ends), "log") if is_constant(ends) else Axis(spacing="unknown"))
    marks = _combined(symbol, marks_of(left, right))
    varies = any(isinstance(side, Unknown) and side.axis for side in (left, right)) and symbol not in COMPARISONS
    primary = any(getattr(one, "primary", False) and is_number(other) for one, other in ((left, right), (right, left)))
    return Unknown(marks, axis=Axis(spacing="unknown") if varies else None, primary=primary)


def _combined(symbol: str, marks: Marks) -> Marks:
    """A margin is no longer one once it is thresholded, or calibrated with fitted constants."""
    if symbol in COMPARISONS or Flag.FITTED in marks:
        return marks - {mark for mark in only(marks, Result) if mark.margin}
    return marks


def _on_containers(machine: Machine, symbol: str, left: Value, right: Value) -> Value:
    if symbol == "+" and isinstance(left, list | tuple) and type(left) is type(right):
        machine.spend((len(left) + len(right)) // 50)
        return type(left)([*left, *right]) if len(left) + len(right) <= LONGEST else derived(left, right)
    if symbol == "*":
        items, times = (right, plain(left)) if is_number(plain(left)) else (left, plain(right))
        if isinstance(items, list | tuple | str) and isinstance(times, int) and len(items) * times <= LONGEST:
            machine.spend(max(len(items) * times, 0) // 50)
            return items * max(times, 0)
    if symbol == "|" and isinstance(left, dict) and isinstance(right, dict):
        return left | right
    if isinstance(left, list) and isinstance(right, list) and symbol in "-&|" and _all_scalars(left + right):
        others = set(right)  # sets are lists here
        return (
            list(dict.fromkeys(left + right))
            if symbol == "|"
            else [x for x in left if (x in others) == (symbol == "&")]
        )
    if symbol in COMPARISONS and is_constant(left) and is_constant(right):
        try:
            return _NATIVE[symbol](left, right)
        except TypeError:
            return Unknown()
    return derived(left, right)


def _all_scalars(items: Sequence[Value]) -> bool:
    return all(isinstance(item, SCALARS) for item in items)


def leader(machine: Machine, tables: Sequence[Table]) -> Table:
    """Of tables that are combined row by row, the one that says which rows they are."""
    return min(tables, key=lambda t: (t.form in ("blank", "transposed"), rows.origin(machine, t) != "loaded"))


def on_tables(machine: Machine, symbol: str, left: Value, right: Value) -> Value:
    tables = [side for side in (left, right) if isinstance(side, Table)]
    if symbol == "@" and isinstance(left, Table) and left.form == "transposed" and not left.pairs:
        lesson = Lesson(machine.place, Model("covariance", "learner"), rows.row_set(left.rows), by_hand=True)
        return Unknown(marks_of(left, right) | {Statistic(lesson)})
    if symbol == "+" and any(table.just == "listed" for table in tables):
        return rows.stacked(machine, [rows.as_table(machine, side) for side in (left, right)]).but(just="listed")
    lead = tables[0] if symbol == "@" and tables[0].form != "blank" else leader(machine, tables)
    marks = _combined(symbol, marks_of(left, right))
    if symbol == "@" and (errors := scores.scored(machine, left)):  # a sum of squares
        return Unknown(errors)
    if len(tables) == 2:
        marks = _met_truth(symbol, left, right, marks)
    elif symbol in ("==", "!=") and any(map(_is_loaded, (left, right))):  # true labels that no model has met
        marks = against(marks, "accuracy")
    matrix = pair_matrices.after_operator(symbol, left, right)
    result = lead.but(marks=taught(marks), columns={}, bits=None, classes=None, pairs=matrix, one_hot=False)
    if symbol == "+" and rows.is_any_row(lead) and Flag.NOISE in marks - lead.all_marks:
        result.marks |= {Flag.AUGMENTED}
    if symbol in COMPARISONS:
        result.marks = without(marks, Statistic) | outlying(machine, marks)  # any other threshold teaches nothing
        result.marks |= _cut(machine, lead, right if lead is left else left)
        result.name, result.bits = _condition(machine, symbol, lead, right if lead is left else left)
    elif symbol in "&|" and len(tables) == 2 and len(left.rows) == len(right.rows):
        result.bits = tuple(map(_NATIVE[symbol], rows.bits_of(left), rows.bits_of(right)))
        result.name = f"{left.name}{symbol}{right.name}"[:200]
    machine.spend(len(result.bits or ()) // 20)
    return result


def _is_loaded(value: Value) -> bool:
    return isinstance(value, Unknown) and (value.primary or bool(only(value.marks, Item)))


def outlying(machine: Machine, marks: Marks) -> Marks:
    """The mark of a comparison with a centre and a spread, as with quartiles or z-scores."""
    lessons = [each.lesson for each in only(marks, Statistic)]
    spreads = [each for each in lessons if len(lessons) > 1 and each.model.name.endswith(("std", "tile"))]
    spreads += [each for each in only(marks, Lesson) if each.model.name in FINDING_OUTLIERS]
    if not spreads:
        return NO_MARKS
    first = min(spreads, key=lambda each: each.place)
    lesson = Lesson(first.place, Model("filter of outliers", "learner"), first.rows, by_hand=True)
    return frozenset({Outlying(machine.remember(("outlying", first), lambda: lesson))})


def _cut(machine: Machine, table: Table, threshold: Value) -> Marks:
    """The mark of margins or probabilities that are compared with a number which came from data."""
    graded = any(each.method != "predict" and not each.against for each in only(table.marks, Prediction))
    if not graded or not isinstance(threshold, Unknown) or threshold.axis:  # a loop's thresholds are only candidates
        return NO_MARKS
    scored = {result for result in only(threshold.marks, Result) if not result.margin}
    sources: list[Result | Lesson] = [*scored, *(each.lesson for each in only(threshold.marks, Statistic))]
    return frozenset({Cut(machine.place, frozenset(sources))}) if sources else NO_MARKS


def _condition(machine: Machine, symbol: str, table: Table, other: Value) -> tuple[str, tuple[bool, ...]]:
    ordered = machine.remember("ordered columns", set)
    if isinstance(other, int | float | str) and table.name and (symbol not in ("==", "!=") or table.name in ordered):
        ordered.add(table.name)
        low, high = rows.band(machine, table.name, other)
        ends = (low, high) if symbol in ("==", "!=") else (0, low if symbol in ("<", ">=") else high)
        bits = rows.made_up_bits(table, table.name, *ends)
    elif symbol in ("==", "!="):
        # Each value that a column is compared with gets a share of the rows that no other value has.
        seen = machine.remember(("values", table.name), list)
        key = Unknown() if isinstance(other, list | tuple | dict) else other
        if key not in seen and len(seen) < 50:
            seen.append(key)
        share = seen.index(key) % 4 / 4 if key in seen else 0
        bits = rows.made_up_bits(table, table.name, share, share + 0.25)
    else:
        bits = rows.made_up_bits(table, table.name, 0, 0.5)
    shown = sorted(map(str, other)) if isinstance(other, frozenset) else other if isinstance(other, SCALARS) else "?"
    return f"{table.name}{symbol}{shown}"[:200], tuple(bit != (symbol in ("!=", ">", ">=")) for bit in bits)


def _met_truth(symbol: str, left: Table, right: Table, marks: Marks) -> Marks:
    """Predictions that are combined with a column that is not a prediction are on their way to being a score."""
    first, second = (only(side.marks, Prediction) for side in (left, right))
    if bool(first) == bool(second):
        return marks
    metric = "accuracy" if symbol in ("==", "!=") else "per-class" if symbol in "&|" else "error"
    if symbol == "*" and left.bits and right.bits:
        metric = "per-class"
    return against(marks, metric)


def against(marks: Marks, metric: str) -> Marks:
    return frozenset(
        replace(mark, against=metric if metric == "per-class" else mark.against or metric)
        if isinstance(mark, Prediction)
        else mark
        for mark in marks
    )
