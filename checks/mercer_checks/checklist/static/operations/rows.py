"""Stand-in rows: making them, and playing slices, masks and shuffles out on them."""

import functools
import operator
import zlib
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, compress

from mercer_checks.checklist.events import Rows
from mercer_checks.checklist.static.operations import shuffling
from mercer_checks.checklist.static.state.contents import is_constant, is_number, leaves, marks_of, plain
from mercer_checks.checklist.static.state.machine import Machine, Origin
from mercer_checks.checklist.static.state.marks import (
    NO_MARKS,
    UNSEEN,
    Filter,
    Flag,
    Item,
    Lesson,
    Marks,
    Outlying,
    Part,
    Result,
    Statistic,
    only,
    without,
)
from mercer_checks.checklist.static.state.values import LONGEST, Array, Guess, Position, Table, Unknown, Value

STAND_INS = 600  # rows for a table whose length is not known
MOST_SETTINGS = 30  # so few numbers are more likely candidates for a parameter than samples
_STRIDE = 8192  # row numbers set aside for each data set
_FEWEST = 12  # a filtered table with fewer stand-ins than this can no longer be split

_SHARES = {"train": (0.0, 0.6), "validation": (0.6, 0.8), "test": (0.8, 1.0)}


def fresh(machine: Machine, origin: Origin, size: Value = None, marks: Marks = NO_MARKS) -> Table:
    exact = isinstance(size, int) and 0 < size <= LONGEST
    count = size if exact else int(size.value) if isinstance(size, Guess) and 0 < size.value <= LONGEST else STAND_INS
    machine.spend(count // 50)
    machine.data_sets.append((origin, count))
    start = (len(machine.data_sets) - 1) * _STRIDE
    return Table(tuple(range(start, start + count)), marks, exact)


def origin(machine: Machine, table: Table) -> Origin:
    return machine.data_sets[table.rows[0] // _STRIDE][0] if table.rows else "vague"


def one_row(table: Table) -> Table:
    return table.but(form="element", marks=table.marks | {Flag.ONE_ROW})


def is_own(machine: Machine, table: Table) -> bool:
    """Whether a table holds one row's own values, such as the pixels of an image, in whatever shape."""
    return is_any_row(table) or (Flag.ONE_ROW in table.marks and _is_visited(machine, table))


def sizes(machine: Machine) -> set[int]:
    machine.spend(len(machine.data_sets) // 50)
    return {count for _, count in machine.data_sets}


def is_any_row(value: Value) -> bool:
    """Whether a value stands for each row in turn, or for its position."""
    return isinstance(value, Position) or (isinstance(value, Table) and value.form == "element" and len(value.rows) > 1)


def membership(machine: Machine, table: Table, groups: Table) -> tuple[bool, ...]:
    """Which rows belong to these groups. A row keeps its group, so groups that were split apart share no rows."""
    members = row_set(groups.rows)
    if not members or related(table, groups):
        return tuple(row in members for row in table.rows)
    number = groups.rows[0] // _STRIDE
    count = machine.data_sets[number][1]
    return tuple(number * _STRIDE + row % _STRIDE % count in members for row in table.rows)


def related(one: Table, other: Table) -> bool:
    """Whether two tables have rows from the same data set."""
    return not sources(one.rows).isdisjoint(sources(other.rows))


@functools.lru_cache(maxsize=256)
def sources(rows: tuple[int, ...]) -> frozenset[int]:
    return frozenset(row // _STRIDE for row in rows)


def vague(machine: Machine, table: Table, number: int | None = None) -> Table:
    """Some rows of this table, but which cannot be told. They are apart from whatever the whole table is apart from."""
    unseen = Filter(f"{UNSEEN} {machine.new_id() if number is None else number}", len(table.rows))
    return table.but(exact=False, bits=None, marks=table.marks | {unseen})


def is_played_out(machine: Machine, table: Table) -> bool:
    unseen = any(each.unseen for each in only(table.marks, Filter))
    return not unseen and Flag.LOST not in table.all_marks and origin(machine, table) != "vague"


def dealt(machine: Machine, table: Table, part: str) -> Table:
    """Rows that were picked in a way that was not played out get the share that their name claims."""
    picks = [each for each in only(table.marks, Filter) if each.among == len(table.rows)]
    claims = [machine.remember(("part", pick), lambda: part) for pick in picks]  # one pick cannot be two parts
    if part not in claims or Flag.LOST in table.marks:
        return table
    share = take(machine, table, compress(range(len(table.rows)), made_up_bits(table, "part", *_SHARES[part])))
    return share if len(share.rows) >= _FEWEST else table


def filtered(machine: Machine, table: Table, bits: Iterable[bool], condition: str) -> Table:
    """The rows that meet a condition whose outcome is made up."""
    part = take(machine, table, compress(range(len(table.rows)), bits))
    part.exact, part.classes, part.marks = False, None, part.marks | {Filter(condition)}
    return part if len(part.rows) >= min(_FEWEST, len(table.rows) // 4 + 1) else vague(machine, table)


def as_table(machine: Machine, value: Value) -> Table:
    """Whatever is used as data."""
    if isinstance(value, Table):
        return value
    if isinstance(value, Unknown):
        if value.table is None:
            marks = without(value.marks, Statistic, Result)
            lost = {Flag.LOST} if only(marks, Lesson) else set()
            if not value.primary and (sources := frozenset(only(marks, Item))):  # what loops collected from those
                whole = machine.remember(("items", sources), lambda: fresh(machine, "loaded"))
                some, parts = vague(machine, whole.but(marks=marks | lost)), only(marks, Part)
                value.table = dealt(machine, some, parts[0].name) if len(parts) == 1 else some
            else:
                value.table = fresh(machine, "loaded" if value.primary else "vague", marks=marks | lost)
        return value.table
    if isinstance(value, list | tuple | dict) and (tables := tables_in(value)):
        return _with_augmented(machine, gathered(machine, tables, marks_of(value)), value)

    table: Table
    if isinstance(value, list | tuple) and value and is_constant(value):  # the same literals are the same rows
        table = machine.remember(("table", repr(list(value))), lambda: _of_items(machine, value, "made"))
    elif isinstance(value, list | tuple) and len(value) > 1 and not getattr(value, "guessed", False):
        table = _of_items(machine, value, "vague").but(marks=without(marks_of(value), Statistic, Result))
    else:  # the value is kept, so that its id is not used again
        table = machine.remember(("table", id(value)), lambda: (as_table(machine, Unknown(marks_of(value))), value))[0]
    return table.but()


def as_samples(machine: Machine, value: Value) -> Table:
    """A list whose columns are summarised is a table from then on."""
    table = as_table(machine, value)
    machine.remember("summarised", dict)[id(value)] = (
        table,
        value,
    )  # the value is kept, so that its id is not used again
    return table


def known_table(machine: Machine, value: Value) -> Value:
    """The table that a value has become, or else the value."""
    if isinstance(value, list):
        return machine.remember("summarised", dict).get(id(value), (value,))[0]
    return value.table or value if isinstance(value, Unknown) else value


def _with_augmented(machine: Machine, whole: Table, items: Iterable[Value]) -> Table:
    """A list that holds rows beside their augmented selves holds them twice."""
    if Flag.AUGMENTED not in whole.marks or whole.form == "element":
        return whole
    held: dict[bool, set[int]] = {True: set(), False: set()}
    for item in items:
        held[Flag.AUGMENTED in marks_of(item)].update(*(each.rows for each in tables_in([item]) if is_any_row(each)))
    twice = tuple(sorted(held[True] & held[False]))
    return whole.but(rows=whole.rows + twice, marks=whole.marks - {Flag.AUGMENTED})


def _of_items(machine: Machine, items: Sequence[Value], origin: Origin) -> Table:
    """A list of samples. Each object keeps its row in whatever list it turns up."""
    table = fresh(machine, origin, len(items))
    if len(table.rows) == len(set(map(id, items))) and not any(map(is_number, items)):
        known = machine.remember("samples", dict)
        pairs = zip(items, table.rows, strict=False)
        table.rows = tuple(known.setdefault(id(item), (row, item))[0] for item, row in pairs)
    return table


def beside(table: Table, lead: Table) -> Table:
    """A column that was made on its own, with what it has learned, as a part of the rows of `lead`."""
    if len(table.rows) != len(lead.rows) or related(table, lead):
        return table
    row_for = dict(zip(table.rows, lead.rows, strict=True))
    moved = {mark for mark in only(table.marks, Lesson) if mark.rows <= row_for.keys()}
    lessons = {replace(mark, rows=frozenset(map(row_for.__getitem__, mark.rows)), id=None) for mark in moved}
    return table.but(rows=lead.rows, marks=(table.marks - moved) | lessons)


def tables_in(value: Value) -> list[Table]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, Table)]


def gathered(machine: Machine, tables: Sequence[Table], marks: Marks) -> Table:
    """Rows, or columns, that were collected in a list."""
    first = tables[0]
    if len(first.rows) == 1 and any(each.unseen for each in only(first.marks, Filter)):  # a row for each group
        groups: Table = machine.remember(("groups", first.rows), lambda: fresh(machine, "loaded"))
        return groups.but(marks=without(marks, Statistic, Filter))
    if all(table.name for table in tables) and any(map(is_any_row, tables)):  # beside its fields, a column is one too
        column = next((table for table in tables if table.form == "rows"), None)
        if column and all(row_set(table.rows) <= row_set(column.rows) for table in tables):
            return column.but(marks=marks - {Flag.ONE_ROW}, columns={})
    alike = all(table.rows == first.rows for table in tables)
    if alike and first.form == "element" and _is_visited(machine, first):  # the features of the loop's present row
        return first.but(marks=marks, columns={})
    if first.form == "element":
        own = {Flag.ONE_ROW, *(lesson for lesson in only(marks, Lesson) if lesson.alone)}
        tables, marks = [table.but(marks=table.marks - own) for table in tables], marks - own
    if alike:
        return first.but(marks=marks, columns={}, form="rows" if first.form == "element" else first.form)
    drawn = all(len(table.rows) == len(first.rows) > 1 and origin(machine, table) == "made" for table in tables)
    if drawn and len({table.rows[0] // _STRIDE for table in tables}) == len(tables):
        return first.but(marks=marks_of([beside(table, first) for table in tables]))  # random columns
    if all(len(table.rows) == len(first.rows) > 1 and table.form == "rows" for table in tables):
        covered = tuple(dict.fromkeys(chain.from_iterable(table.rows for table in tables)))
        held = Counter(lesson for table in tables for lesson in only(table.all_marks, Lesson))
        marks -= {lesson for lesson, count in held.items() if count == 1}  # each was scaled by itself
        return vague(machine, first.but(rows=covered, marks=marks))  # windows of a series: each is one sample
    whole = stacked(machine, tables)
    if is_any_row(first):  # loops and branches that visit a row again make no copy of it
        most = functools.reduce(operator.or_, map(Counter, dict.fromkeys(table.rows for table in tables)))
        whole.rows = tuple(most.elements())[: len(whole.rows)]
    return whole


def _is_visited(machine: Machine, table: Table) -> bool:
    return any(
        len(each.values) == len(table.rows) if isinstance(each, Position) else each.rows == table.rows
        for each in machine.visited
    )


def _without_made_up_copies(tables: Sequence[Table]) -> Sequence[Table]:
    """Parts that different conditions picked may overlap here only because their outcomes were made up."""
    earlier: dict[frozenset[Filter], set[int]] = {}
    parts = []
    for table in tables:
        filters = frozenset(only(table.marks, Filter))
        apart = [
            seen
            for other, seen in earlier.items()
            if not (other <= filters or filters <= other) or any(each.unseen for each in other ^ filters)
        ]
        taken = set[int]().union(*apart)
        parts.append(table.but(rows=tuple(row for row in table.rows if row not in taken)) if taken else table)
        earlier.setdefault(filters, set()).update(table.rows)
    return parts


def stacked(machine: Machine, tables: Sequence[Table]) -> Table:
    total = sum(len(table.rows) for table in tables)
    machine.spend(total // 100)
    rows = tuple(chain.from_iterable(table.rows for table in _without_made_up_copies(tables)))
    if total > 4 * LONGEST:
        rows = tuple(dict.fromkeys(rows))[: 4 * LONGEST]
    columns: dict[str, Marks] = {}
    for table in tables:
        for name, marks in table.columns.items():
            columns[name] = columns.get(name, NO_MARKS) | marks
    marks = NO_MARKS.union(*(table.marks for table in tables))
    exact = all(table.exact for table in tables) and len(rows) == total
    return Table(rows, marks, exact, frame=tables[0].frame, columns=columns, pairs=tables[0].pairs)


@functools.lru_cache(maxsize=256)
def row_set(rows: tuple[int, ...]) -> Rows:
    return frozenset(rows)


def positions_in(value: Value) -> list[int] | None:
    """The positions that a list holds, be they numbers or what loops collected."""
    if not isinstance(value, list | tuple) or not all(isinstance(item, int | Position) for item in value):
        return None
    return [n for item in value for n in (item.values if isinstance(item, Position) else (item,))]


def length(table: Table) -> Value:
    return len(table.rows) if table.exact else Guess(len(table.rows))


def take(machine: Machine, table: Table, positions: Iterable[int]) -> Table:
    rows = tuple(map(table.rows.__getitem__, positions))
    machine.spend(len(rows) // 100)
    return table.but(rows=rows, bits=None)


def made_up_bits(table: Table, condition: str, low: float = 0, high: float = 0.7) -> tuple[bool, ...]:
    """An outcome for a condition on values: the same for a row wherever it turns up."""
    salt = zlib.crc32(condition.encode(errors="replace")) | 1
    return tuple(low <= (((row + 1) * salt) % 1_000_003 * 0.6180339887) % 1 < high for row in table.rows)


def bits_of(mask: Table) -> tuple[bool, ...]:
    return mask.bits if mask.bits is not None else made_up_bits(mask, mask.name)


def select(machine: Machine, table: Table, index: Value) -> Table:
    """The rows that a slice, a mask, positions or another table's index picks."""
    if isinstance(index, slice):
        return _sliced(machine, table, index)
    if isinstance(index, Table):
        return _by_table(machine, table, index)
    count = len(table.rows)
    if isinstance(index, list) and any(isinstance(item, Position) for item in index[:3]):
        index = Array(positions_in(index) or [Unknown()], True)
    if isinstance(index, list | tuple) and index and set(map(type, index)) <= {int, bool}:
        if isinstance(index[0], bool) and len(index) == count:
            return take(machine, table, compress(range(count), index))
        if not isinstance(index[0], bool) and -count <= min(index) and max(index) < count:
            part = take(machine, table, index)
            part.exact = not (isinstance(index, Array) and index.guessed)
            return part
    if isinstance(index, list | tuple) and (tables := tables_in(index)):
        return _by_table(machine, table, gathered(machine, tables, NO_MARKS))
    if is_number(plain(index)) and count:
        return table.but(rows=(table.rows[int(plain(index)) % count],), form="element", bits=None, exact=True)
    _, number = machine.remember(("rows", id(index)), lambda: (index, machine.new_id()))  # one index, one part
    return vague(machine, table, number)


def _by_table(machine: Machine, table: Table, index: Table) -> Table:
    if index.just == "drawn" and len(table.rows) > MOST_SETTINGS:
        order = shuffling.permutation(machine, len(table.rows), index.name)
        return take(machine, table, (order[n] for n in shuffling.with_repeats(len(index.rows), len(order)))).but(
            exact=index.exact
        )
    if Flag.LOST in index.marks and index.bits is None:  # what unseen code gave may be rows or columns
        return vague(machine, table.but(marks=table.marks | {Flag.LOST}))
    if index.form == "element":  # the label of any one row, as in `for i in frame.index`
        rows = index.rows if row_set(index.rows) <= row_set(table.rows) else table.rows
        return table.but(rows=rows, form="element", bits=None)
    if index.form == "index" and row_set(index.rows) <= row_set(table.rows):
        return table.but(rows=index.rows, exact=index.exact, bits=None)
    if index.bits is None and not index.name and not related(index, table):  # positions that were read from a file
        return vague(machine, table, hash(index.rows))
    if index.form == "index" or len(index.rows) != len(table.rows):
        return select(machine, table, Unknown())
    learned = {mark.lesson for mark in only(index.marks, Outlying)}
    return filtered(machine, table.but(marks=table.marks | learned), bits_of(index), index.name)


def _sliced(machine: Machine, table: Table, index: slice) -> Table:
    ends = (index.start, index.stop)
    if ends == (None, None) and index.step is None:
        return table.but()
    unknown = [end for end in ends if end is not None and not is_number(plain(end))]
    if len(unknown) > 1 or not isinstance(index.step, int | None) or index.step == 0:
        return vague(machine, table)
    start, stop = (_position(machine, table, end) for end in ends)
    rows = table.rows[start : stop : index.step]
    is_empty = stop == 0 or (isinstance(index.start, Guess) and start == len(table.rows))  # beside an outer fold
    if not (rows or is_empty) or (unknown and None not in ends):
        return vague(machine, table)
    exact = table.exact and not unknown and not any(isinstance(end, Guess) for end in ends)
    return table.but(rows=rows, exact=exact, bits=None, classes=None)


def _position(machine: Machine, table: Table, end: Value) -> int | None:
    count = len(table.rows)
    if end is None:
        return None
    if isinstance(end, Guess):
        return int(end.value)
    if not is_number(end):
        return count * 7 // 10  # wherever the cut is, both sides of it agree
    if table.exact or abs(end) <= count // 4:
        return int(end)
    # The table's length is not known, so only the order of such positions is. Each stays in its own half of the rows.
    share, _ = band(machine, count, abs(end))
    return int(count * (1 + share) / 4) * (1 if end > 0 else -1)


def band(machine: Machine, scale: Hashable, value: float | str) -> tuple[float, float]:
    """Where a value lies between 0 and 1, in order with all others on its scale: the middle fifth of the gap."""
    bands: dict[Value, tuple[float, float]] = machine.remember(("bands", scale, isinstance(value, str)), dict)
    machine.spend(len(bands) // 10)
    low = max((end for other, (_, end) in bands.items() if other < value), default=0)
    high = min((start for other, (start, _) in bands.items() if other > value), default=1)
    return bands.setdefault(value, ((3 * low + 2 * high) / 5, (2 * low + 3 * high) / 5))
