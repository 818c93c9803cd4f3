"""Subscripts and iteration."""

import itertools

from mercer_checks.checklist.models import Axis
from mercer_checks.checklist.static.operations import naming, operators, rows, scores, tallies, text
from mercer_checks.checklist.static.operations.joining import join
from mercer_checks.checklist.static.state.contents import derived, is_constant, is_number, leaves, marks_of, plain
from mercer_checks.checklist.static.state.machine import Machine
from mercer_checks.checklist.static.state.marks import (
    NO_MARKS,
    Filter,
    Flag,
    Item,
    Lesson,
    Marks,
    Part,
    Prediction,
    Statistic,
    only,
    taught,
    without,
)
from mercer_checks.checklist.static.state.objects import Class, Estimator, Instance, Method
from mercer_checks.checklist.static.state.values import (
    LONGEST,
    SCALARS,
    Array,
    Fields,
    Guess,
    Pairs,
    Position,
    Ranked,
    Session,
    Table,
    Text,
    Unknown,
    Value,
)

INDEXERS = ("loc", "iloc", "ix", "at", "iat")
_ALL = slice(None)


class Defaulting(dict[Value, Value]):
    """A defaultdict."""

    def __init__(self, factory: Value) -> None:
        self.factory = factory


def key_of(value: Value) -> Value:
    """A value as a dict's key. What cannot be hashed, or not quickly, stands for itself."""
    if isinstance(value, tuple):
        flat = all(isinstance(item, tuple) or not isinstance(item, list | dict | slice) for item in value)
        inner = [item for item in value if isinstance(item, tuple)]
        return value if flat and all(isinstance(x, SCALARS) for item in inner for x in item) else derived(value)
    return derived(value) if isinstance(value, list | dict | slice) else value


def items_of(machine: Machine, value: Value) -> list[Value] | None:
    """What a loop would run through, if that is known."""
    if isinstance(value, Array) and value.guessed:
        return None
    if isinstance(value, Class):  # an Enum
        return [member for member in value.names.values() if isinstance(member, SCALARS)]
    if isinstance(value, list | tuple | dict | str):
        machine.spend(len(value) // 50)
        return list(value)
    return None


def any_item(machine: Machine, value: Value) -> Value:
    """One item that stands for every item of something of unknown length."""
    if isinstance(value, Table):
        if value.form == "grouped":
            return Unknown(), rows.vague(machine, value.but(form="rows"))
        if value.form == "transposed":
            return value.but(form="rows", owner=value.mirror, name="?")
        return Unknown(frozenset({Flag.COLUMNS})) if value.frame and not value.name else rows.one_row(value)
    if isinstance(value, Unknown) and "each" in value.parts:
        return value.parts["each"]()
    if isinstance(value, Array) and value.guessed:
        return Position(values=tuple(value))
    if isinstance(value, list) and value and all(getattr(item, "form", "") == "element" for item in value):
        return rows.one_row(rows.as_table(machine, value))
    if isinstance(value, Unknown) and value.table:
        return any_item(machine, value.table)
    source = {Item(value)} if getattr(value, "primary", False) else set()
    return Unknown(marks_of(value) | source, axis=getattr(value, "axis", None) or Axis(spacing="unknown"))


def unpack(machine: Machine, value: Value, count: int) -> list[Value]:
    if isinstance(value, Instance):
        value = [value.names.get(name) for name in value.cls.fields]
    items = list(value.values()) if isinstance(value, Fields) else items_of(machine, value)
    if items is not None and len(items) == count:
        return items
    if isinstance(value, Table) and value.form in ("transposed", "element"):
        return [value.but(form="element" if value.form == "element" else "rows") for _ in range(count)]
    if isinstance(value, Unknown):
        return [part_of(value, n) for n in range(count)]
    return [derived(value) for _ in range(count)]


def part_of(value: Unknown, key: Value) -> Value:
    if key not in value.parts:
        path = f"{value.path}.{key}" if value.path and not value.path.startswith("?") else ""
        value.parts[key] = Unknown(value.marks, path[-200:], axis=value.axis, primary=value.primary, via=(value, key))
    return value.parts[key]


def get_item(machine: Machine, owner: Value, index: Value) -> Value:
    if isinstance(owner, Method) and owner.name in INDEXERS:
        if isinstance(owner.owner, Table):
            return _of_table(machine, owner.owner, index, by_rows=True)
        return _of_results(machine, owner.owner, index)
    if isinstance(owner, Table):
        return _of_table(machine, owner, index, by_rows=False)
    if isinstance(index, Table) and index.bits is None and only(index.marks, Prediction):  # the names of the classes
        return index.but()
    if isinstance(owner, Unknown):
        return _of_unknown(machine, owner, index)
    if isinstance(owner, Estimator):
        return _of_pipeline(owner, index)
    if isinstance(owner, Defaulting) and key_of(index) not in owner and Flag.TUNED not in marks_of(index):
        return owner.setdefault(key_of(index), machine.call(owner.factory, []))
    if isinstance(owner, dict):
        return _of_dict(machine, owner, index)
    if isinstance(owner, list | tuple | str):
        return _of_sequence(machine, owner, index)
    if isinstance(owner, Instance) and (method := owner.cls.lookup("__getitem__")):
        return machine.call(method, [owner, index])
    if isinstance(owner, Instance):
        return _of_sequence(machine, [owner.names.get(name) for name in owner.cls.fields], index)
    return derived(owner)


def _of_unknown(machine: Machine, owner: Unknown, index: Value) -> Value:
    if owner.path.endswith((".c_", ".r_")):
        parts = list(index) if isinstance(index, tuple) else [index]
        return machine.call(Unknown(path="numpy." + ("column_stack" if "c_" in owner.path else "concatenate")), [parts])
    if "ranked" in owner.parts and isinstance(index, int | slice):
        return Unknown(owner.marks | scores.compare(machine, owner.parts["ranked"]))
    if isinstance(owner.parts, Session):
        return part_of(owner, key_of(index))
    positional = isinstance(index, slice | Array | Table | tuple | list | Position)
    is_data = owner.table or (
        positional and (owner.primary or not without(owner.marks, Flag, Lesson, Filter, Item, Part))
    )
    if is_data and Flag.COLUMNS not in owner.marks:
        return _of_table(machine, rows.as_table(machine, owner), index, by_rows=False)
    if isinstance(index, SCALARS):
        return part_of(owner, index)
    return Unknown(owner.marks | (marks_of(index) - set(only(marks_of(index), Prediction))))


def _of_pipeline(owner: Estimator, index: Value) -> Value:
    steps = owner.params.get("steps")
    if not isinstance(steps, list) or not all(isinstance(step, tuple | list) and len(step) == 2 for step in steps):
        return Unknown()
    if isinstance(index, slice) and is_constant([index.start, index.stop, index.step]):
        return Estimator(owner.name, owner.facts, {"steps": steps[index]}, owner.fitted)
    if isinstance(index, int) and -len(steps) <= index < len(steps):
        return steps[index][1]
    return next((step for name, step in steps if name == index), Unknown())


def _of_dict(machine: Machine, owner: dict[Value, Value], index: Value) -> Value:
    key = key_of(index)
    if key in owner:
        return owner[key]
    if isinstance(owner, Fields) and isinstance(index, list) and all(isinstance(name, str) for name in index):
        return Fields({name: owner.get(name, Unknown()) for name in index})
    if is_constant(key) and all(map(is_constant, owner)):
        return Unknown()
    if isinstance(key, str) and len(owner) == 1:  # a loop made its items alike, but each key has its own
        (value,) = owner.values()
        if isinstance(value, Unknown) and not value.table:
            return naming.named(machine, key, part_of(value, key))
        if isinstance(value, Table) and value.form == "rows":
            return machine.remember(("item", value, key), lambda: rows.vague(machine, value))
    if named := [owner[option] for option in getattr(index, "options", ()) if option in owner]:
        return join(named, marks_of(index) & {Flag.TUNED})
    return join(list(owner.values()), marks_of(index) & {Flag.TUNED}) if owner else Unknown()


def _of_results(machine: Machine, owner: Value, index: Value) -> Value:
    """`loc` and `iloc` on a small frame of results."""
    row, column = index if isinstance(index, tuple) and len(index) == 2 else (index, None)
    marks = marks_of(row) & {Flag.TUNED}
    if not isinstance(owner, Fields):
        return get_item(machine, owner, row)
    if ranked := owner.get(Ranked):
        marks = scores.compare(machine, ranked)
    picked = {key: join(v, marks) if isinstance(v, list) else v for key, v in owner.items() if key is not Ranked}
    return picked.get(column, derived(picked)) if isinstance(column, str) else Fields(picked)


def _of_sequence(machine: Machine, owner: Value, index: Value) -> Value:
    guessed = getattr(owner, "guessed", False)
    if isinstance(owner, Ranked) and isinstance(index, int):
        return scores.winner(machine, owner, owner.keys)
    if isinstance(index, slice | Position | list) and _is_collected(owner):
        return _of_table(machine, rows.as_table(machine, owner), index, by_rows=True).but(just="listed")
    if isinstance(index, Position) and guessed and all(type(n) is int and n < len(owner) for n in index.values):
        return Position(values=tuple(owner[n] for n in index.values if n >= 0))
    if isinstance(index, int) and len(owner) == 1 and getattr(owner[0], "form", "") == "element":
        return rows.select(machine, owner[0], index)  # the list has an item for each row
    if isinstance(index, int) and not guessed:
        if -len(owner) <= index < len(owner):
            return owner[index]
    elif isinstance(index, slice):
        ends = [plain(end) for end in (index.start, index.stop, index.step)]
        if guessed and isinstance(owner, Array):  # positions are cut just as the rows that they stand for
            part = rows.select(machine, Table(tuple(owner)), index)
            return Array(part.rows, True) if set(part.rows) <= set(owner) else Unknown()
        if len(owner) == 1 and tallies.held(machine, owner):  # the commonest words
            return owner
        if len(owner) == 1 and isinstance(owner[0], Table | Unknown):  # a list that a loop of unknown length has filled
            return rows.select(machine, rows.as_table(machine, owner), index).but(just="listed")
        if all(isinstance(end, int | None) for end in ends) and ends[2] != 0:
            return Array(owner[slice(*ends)]) if isinstance(owner, Array) else owner[slice(*ends)]
    elif isinstance(index, list) and all(isinstance(item, int) for item in index) and not _is_data(owner):
        if index and isinstance(index[0], bool) and len(index) == len(owner):
            return Array(itertools.compress(owner, index), guessed)
        if all(-len(owner) <= item < len(owner) for item in index):
            return Array((owner[item] for item in index), guessed)
    if isinstance(index, Table) and len(index.rows) == len(owner) and index.bits is not None and not _is_data(owner):
        return Array(itertools.compress(owner, index.bits), True)
    made_column = isinstance(index, tuple) and None in index and len(owner) > rows.MOST_SETTINGS
    if made_column or (isinstance(index, list | tuple | Table) and _is_data(owner)):
        return _of_table(machine, rows.as_table(machine, owner), index, by_rows=False)
    if isinstance(owner, str) or guessed or not owner:
        return Unknown()
    chosen = join(owner[:LONGEST], marks_of(index) & {Flag.TUNED})
    return derived(chosen) if isinstance(index, tuple | slice) else chosen


def _is_collected(value: Value) -> bool:
    """Whether a list was filled by loops over rows, so that each of its items stands for many."""
    firsts = [item[0] if isinstance(item, list | tuple) and item else item for item in value[:20]]
    return type(value) is list and bool(firsts) and all(isinstance(f, Table) and rows.is_any_row(f) for f in firsts)


def _is_data(value: Value) -> bool:
    """Whether a list holds samples, rather than settings or scores."""
    first = value[0] if len(value) else None
    if isinstance(first, list | tuple):
        return is_constant(value) or bool(rows.tables_in(value))
    return isinstance(first, Table) or (len(value) == 1 and isinstance(first, Unknown))


def _names_columns(table: Table, index: Value) -> bool:
    if isinstance(index, str | Text) or Flag.COLUMNS in marks_of(index):
        return True
    if isinstance(index, list) and any(isinstance(item, str | Text) for item in index[:1]):
        return True
    positions = isinstance(index, Array) and (index.guessed or len(index) == len(table.rows))
    return table.frame and not table.name and not positions and not isinstance(index, slice | Table)


def _parts(table: Table, index: Value, by_rows: bool) -> tuple[Value, Value]:
    """A subscript as (rows, columns)."""
    if isinstance(index, tuple) and len(index) == 1:
        index = index[0]
    if isinstance(index, tuple) and index:
        rest = [part for part in index[1:] if part is not None]
        return _ALL if index[0] in (None, ...) else index[0], rest[0] if rest else _ALL
    if table.form in ("element", "transposed") or (not by_rows and _names_columns(table, index)):
        return _ALL, index
    return index, _ALL


def _of_table(machine: Machine, table: Table, index: Value, *, by_rows: bool) -> Table:
    which, columns = _parts(table, index, by_rows)
    if isinstance(which, Position):
        part = rows.one_row(rows.select(machine, table, Array(which.values, True)))
    else:
        part = rows.select(machine, table, which)
    if table.form == "blank" and isinstance(which, int | Position):  # `scores[i][j] = ...` fills the whole
        part.owner = table
    if isinstance(which, Table) and which.form == "rows":
        # Predictions picked out by the true class, or the truth by the predicted class, give a score for that class.
        mine, theirs = only(part.marks, Prediction), only(which.marks, Prediction)
        if bool(mine) != bool(theirs) and (mine or (not table.frame and table.classes is not None) or table.name):
            part.marks = operators.against(part.marks | set(theirs), "per-class")
    if index is None or (isinstance(index, tuple) and None in (index if len(index) == 3 else index[:1])):
        part.pairs = part.pairs or Pairs("broadcast")  # X[:, None, :] is about to meet Z[None, :, :]
    if isinstance(columns, slice) and columns == _ALL:
        return part
    if isinstance(columns, slice) and (isinstance(columns.stop, str) or (is_number(columns.stop) and columns.stop > 0)):
        # Whether the range reaches a column that was appended cannot be told.
        for name, marks in table.columns.items():
            if Flag.ADDED in marks and only(marks, Lesson) and name != columns.stop:
                part.columns[name] = frozenset({Flag.LOST})
    names = [columns] if isinstance(columns, str) else columns
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        part.columns = {name: marks for name, marks in table.columns.items() if name in names}
    if isinstance(columns, str | int):
        part.marks, part.columns, part.name, part.owner = part.all_marks, {}, str(columns), table
        part.form = "rows" if part.form == "transposed" else part.form
    elif isinstance(columns, Unknown):
        part.name, part.owner = "" if table.frame and not columns.axis else "?", table
    part.marks |= lessons_in(columns)
    return part


def lessons_in(value: Value) -> Marks:
    """What was learned to get a value, such as the columns that a selector kept."""
    return frozenset(mark for mark in taught(marks_of(value)) if isinstance(mark, Lesson) or mark is Flag.INDIRECT)


def set_item(machine: Machine, owner: Value, index: Value, value: Value) -> None:
    text.name(machine, index, value)
    by_rows = isinstance(owner, Method) and owner.name in INDEXERS
    owner = owner.owner if by_rows else owner
    if isinstance(owner, Unknown) and isinstance(owner.parts, Session):
        owner = owner.parts
    if isinstance(owner, Unknown) and (owner.table or isinstance(value, Table)):
        owner = rows.as_table(machine, owner)
    if isinstance(owner, Table):
        _into_table(machine, owner, index, value, by_rows)
    elif isinstance(owner, dict):
        if len(owner) < LONGEST:
            machine.store(owner, key_of(index), value)
    elif isinstance(owner, Unknown):
        owner.marks |= marks_of(value)
        if isinstance(index, str) and not owner.marks:  # a configuration, or a session's state
            machine.store(owner.parts, index, value)
        else:
            owner.parts = {key: part for key, part in owner.parts.items() if key == "each"}
    elif isinstance(owner, list):
        _into_list(owner, plain(index), value)


def _into_list(owner: list[Value], index: Value, value: Value) -> None:
    if isinstance(index, slice) and all(isinstance(plain(end), int | None) for end in (index.start, index.stop)):
        index = list(range(len(owner))[plain(index.start) : plain(index.stop)])
    positions = index if isinstance(index, list) else [index]
    if positions and isinstance(positions[0], bool):
        positions = [n for n, bit in enumerate(positions) if bit]
    if all(isinstance(n, int) and -len(owner) <= n < len(owner) for n in positions):
        spread = isinstance(index, list) and isinstance(value, list) and len(value) == len(positions)
        for n, item in zip(positions, value if spread else itertools.repeat(value), strict=False):
            owner[n] = item
    elif owner:
        owner[:] = [derived(owner, value)] * len(owner)


def _into_table(machine: Machine, table: Table, index: Value, value: Value, by_rows: bool) -> None:
    which, columns = _parts(table, index, by_rows)
    marks = taught(marks_of(value))
    source = next(iter(rows.tables_in(value)), None)
    if isinstance(value, Table) and table.form != "blank":
        marks = taught(rows.beside(value, table).all_marks)
    if table.form == "blank":
        if isinstance(value, bool | int) and isinstance(which, list | slice | Table):  # a mask is being filled in
            chosen = set(rows.select(machine, table.but(form="rows"), which).rows)
            before = table.bits or (not value,) * len(table.rows)
            table.bits = tuple(
                bool(value) if row in chosen else bit for row, bit in zip(table.rows, before, strict=True)
            )
            return
        if source and (len(source.rows) == len(table.rows) or not table.exact) and not only(marks, Prediction):
            table.rows, table.form, table.exact = source.rows, "rows", source.exact
    if matrix := (source.pairs if source and isinstance(index, tuple) else None) or table.pairs:
        table.pairs = Pairs(matrix.formula)
    names = [columns] if isinstance(columns, str) else columns
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        whole = isinstance(which, slice) and which == _ALL
        if source and source.name and whole and source.name.partition(".")[0] not in names:
            marks |= {Flag.ADDED}
        for name in names:
            table.columns[name] = (marks - table.marks) | (NO_MARKS if whole else table.columns.get(name, NO_MARKS))
    else:
        table.marks |= marks
    if table.owner:
        table.owner.marks |= without(marks, Prediction, Statistic)
    table.classes, table.one_hot = None, False


def size_of(value: Value) -> Value:
    if isinstance(value, Table):
        return Unknown() if value.form in ("element", "transposed") else rows.length(value)
    if isinstance(value, list) and _is_collected(value):
        return Guess(len({row for table in rows.tables_in(value) for row in table.rows}))
    if isinstance(value, list | tuple | dict | str):
        open_ended = len(value) == 1 and any(isinstance(leaf, Table | Unknown) for leaf in leaves(value))
        return Unknown() if open_ended else Guess(len(value)) if getattr(value, "guessed", False) else len(value)
    if isinstance(value, Unknown) and (value.table or value.primary):
        return rows.length(value.table) if value.table else Guess(rows.STAND_INS)
    return Unknown()
