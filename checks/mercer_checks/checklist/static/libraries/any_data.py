"""Stand-ins for NumPy and pandas functions that take lists or tables alike: joining, cutting and making frames."""

from itertools import pairwise

from mercer_checks.checklist.events import PsdCheck
from mercer_checks.checklist.sklearn_facts import DECOMPOSING
from mercer_checks.checklist.static.libraries.tables import row_by_row
from mercer_checks.checklist.static.operations import (
    operators,
    rows,
    scores,
    subscripts,
    text,
)
from mercer_checks.checklist.static.state.contents import is_constant, is_number, leaves, marks_of, plain
from mercer_checks.checklist.static.state.machine import Call, Handlers, Machine
from mercer_checks.checklist.static.state.marks import (
    NO_MARKS,
    Flag,
    Prediction,
    Result,
    Statistic,
    only,
    taught,
)
from mercer_checks.checklist.static.state.values import LONGEST, Array, Fields, Table, Unknown, Value

FUNCTIONS = Handlers()


@FUNCTIONS(DECOMPOSING)
def _spectrum(call: Call) -> Value:
    matrix = call.get(0, "a")
    if isinstance(matrix, list):
        matrix = rows.as_table(call.machine, matrix)
    grams: tuple[int, ...] | None = None
    if isinstance(matrix, Table) and matrix.pairs:
        grams = (gram_id(call.machine, matrix.pairs.formula),)
        matrix.marks |= {Flag.CHECKED}
    elif only(marks_of(matrix), Statistic):  # a covariance of the features
        grams = ()
    call.machine.emit(PsdCheck(call.place, grams))
    call.machine.remember("checked", set).update(grams or ())
    return call.unknown()


def gram_id(machine: Machine, formula: str) -> int:
    id: int = machine.remember(("gram", formula), machine.new_id)
    return id


@FUNCTIONS("where nonzero flatnonzero")
def _where(call: Call) -> Value:
    mask = call.args[0]
    if len(call.args) > 1:
        return row_by_row(call)
    bits = rows.bits_of(mask) if isinstance(mask, Table) else mask
    if not isinstance(bits, list | tuple) or not all(isinstance(bit, bool) for bit in bits):
        return call.unknown()
    positions = Array((n for n, bit in enumerate(bits) if bit), getattr(mask, "guessed", True))
    return positions if call.name == "flatnonzero" else (positions,)


@FUNCTIONS("concatenate concat cat vstack row_stack hstack column_stack stack append union merge join")
def _concatenate(call: Call) -> Value:
    machine = call.machine
    two = call.name in ("append", "union", "merge", "join")
    parts = list(call.args[:2]) if two else subscripts.items_of(machine, call.get(0, "objs", "tup"))
    if not parts:  # a column of vectors becomes a matrix
        return first.but(name="") if isinstance(first := call.get(0), Table) else call.unknown()
    parts = [rows.known_table(machine, part) for part in parts]
    if results := [part for part in parts if isinstance(part, Fields) and only(marks_of(part), Result)]:
        keys = dict.fromkeys(key for part in results for key in part if isinstance(key, str))
        return Fields({key: Array(leaves([part.get(key) for part in results])) for key in keys})
    if not rows.tables_in(parts):
        stacks = call.name in ("concat", "concatenate", "vstack") and not call.get(1, "axis")
        if stacks and all(isinstance(part, Unknown) and part.primary for part in parts):
            return rows.stacked(machine, [rows.as_table(machine, part) for part in parts])
        if call.name in ("column_stack", "vstack", "stack") or any(isinstance(part, Unknown | dict) for part in parts):
            return call.unknown()
        items = [item for part in parts for item in (part if isinstance(part, list | tuple) else [part])]
        return Array(items[:LONGEST], any(getattr(part, "guessed", False) for part in parts))
    tables = [rows.as_table(machine, part) for part in parts if rows.tables_in([part])]
    axis = call.get(2 if two else 1, "axis")
    flat = call.name == "hstack" and all(table.classes is not None or only(table.marks, Prediction) for table in tables)
    if (axis in (1, -1, "columns") or call.name in ("hstack", "column_stack", "merge", "join")) and not flat:
        lead = operators.leader(machine, tables)
        own, tables = marks_of(tables), [rows.beside(table, lead) for table in tables]
        columns = {name: marks for table in tables for name, marks in table.columns.items()}
        marks = NO_MARKS.union(*(table.marks for table in tables), subscripts.lessons_in(parts) - own)
        one_hot = all(table.one_hot for table in tables)
        return lead.but(marks=marks, columns=columns, name="", bits=None, classes=None, one_hot=one_hot)
    if all(table.form == "element" for table in tables) or call.name == "stack":
        return rows.gathered(machine, tables, marks_of(tables))
    whole = rows.stacked(machine, [table for table in tables if table.form != "blank"] or tables)
    whole.form = "index" if tables[0].form == "index" else "rows"
    whole.exact &= len(tables) == len(parts)
    whole.marks |= set(only(marks_of([part for part in parts if isinstance(part, dict)]), Result))
    return whole


@FUNCTIONS("split array_split")
def _split(call: Call) -> Value:
    value, cuts = call.get(0, "ary"), call.get(1, "indices_or_sections")
    size = subscripts.size_of(value)
    if not call.path or call.get(2, "axis") == 1:  # a string's method, or a cut between columns
        return row_by_row(call)
    if isinstance(cuts, int) and is_number(plain(size)) and cuts <= 50:
        cuts = [type(size)(plain(size) * n // cuts) for n in range(1, cuts)]
    if not isinstance(cuts, list | tuple):
        return call.unknown()
    ends = [None, *cuts[:50], None]
    return [subscripts.get_item(call.machine, value, slice(*pair)) for pair in pairwise(ends)]


@FUNCTIONS("DataFrame Series from_records from_dict")
def _frame(call: Call) -> Value:
    machine, value = call.machine, call.get(0, "data")
    if isinstance(value, Unknown):
        return rows.as_table(machine, value).but(frame=True) if value.primary or value.table else call.unknown()
    if value is None:
        return rows.fresh(machine, "vague").but(form="blank", frame=True)
    if tables := rows.tables_in([value]):
        if not isinstance(value, dict):
            table = rows.as_table(machine, value).but(frame=True)
            for name in call.kwargs["columns"] if isinstance(call.kwargs.get("columns"), list) else ():
                text.name(machine, name, table)
            return table
        table = operators.leader(machine, tables).but(marks=NO_MARKS, columns={}, frame=True, name="", classes=None)
        for name, column in value.items():
            table.columns[str(name)] = taught(
                marks_of(rows.beside(column, table) if isinstance(column, Table) else column)
            )
        return table
    if only(marks_of(value), Result):
        return _results(call, value)
    if only(marks_of(value), Statistic):  # a line for each column, such as its importance
        return call.unknown()
    if call.name == "Series" or not isinstance(value, list | tuple | dict):
        return Array(value) if isinstance(value, list | tuple) else call.unknown()
    column = next(iter(value.values()), None) if isinstance(value, dict) else value
    return rows.as_table(machine, column if is_constant(value) else value).but(frame=True)


def _results(call: Call, value: Value) -> Value:
    """A frame of scores keeps its columns apart: it matters which one picks the winner."""
    if isinstance(value, dict):  # a dict of dicts is read by either of its keys, so it may be transposed at will
        inner = _results(call, list(value.values())) if all(type(row) is dict for row in value.values()) else {}
        return Fields({key: Array(item) if isinstance(item, list) else item for key, item in value.items()} | inner)
    names = call.kwargs.get("columns")
    if isinstance(names, list) and all(isinstance(row, list | tuple) for row in value):
        value = [dict(zip(names, row, strict=False)) for row in value]
        for name, item in value[0].items():
            text.name(call.machine, name, item)
    if all(isinstance(row, dict) for row in value):
        return Fields({key: Array(row.get(key) for row in value) for key in value[0]})
    return Array(value)


@FUNCTIONS("from_predictions")
def _display(call: Call) -> Value:
    return scores.metric(call, call.path.split(".")[-2])
