"""Stand-ins for what NumPy and pandas do to tables. Whatever has none keeps the rows as they are."""

from dataclasses import replace

from mercer_checks.checklist.sklearn_facts import AUGMENTING
from mercer_checks.checklist.static.libraries import files, random_numbers, reductions
from mercer_checks.checklist.static.operations import (
    conditions,
    operators,
    pair_matrices,
    rows,
    shuffling,
    subscripts,
    text,
)
from mercer_checks.checklist.static.state.contents import is_constant, is_number, marks_of, plain
from mercer_checks.checklist.static.state.machine import Call, Handlers, Machine
from mercer_checks.checklist.static.state.marks import (
    NO_MARKS,
    Flag,
    Lesson,
    Result,
    Statistic,
    only,
    taught,
    without,
)
from mercer_checks.checklist.static.state.objects import Function, Instance, Method, Partial
from mercer_checks.checklist.static.state.values import SCALARS, Array, Guess, Table, Unknown, Value

FUNCTIONS = Handlers()  # whose first argument is a table

_MISSING = 0.1  # the share of stand-in rows that have a gap
_PAIRWISE = "polynomial_kernel sigmoid_kernel pairwise_kernels pairwise_distances euclidean_distances cdist pdist"
_OPERATORS = {
    "dot": "@", "matmul": "@", "inner": "@", "add": "+", "sub": "-", "subtract": "-", "mul": "*", "multiply": "*",
    "div": "/", "divide": "/", "eq": "==", "equal": "==", "ne": "!=", "not_equal": "!=", "lt": "<", "le": "<=",
    "gt": ">", "ge": ">=", "logical_and": "&", "logical_or": "|", "isclose": "==",
}  # fmt: skip


def attribute(machine: Machine, table: Table, name: str) -> Value:
    if name in subscripts.INDEXERS:
        return Method(table, name)
    if name == "shape":
        return (subscripts.size_of(table), Unknown())
    if name == "size":
        return subscripts.size_of(table) if table.name or table.classes is not None else Unknown()
    if name in ("columns", "dtypes", "dtype", "ndim", "empty"):
        return Unknown(frozenset({Flag.COLUMNS}))
    if name == "index" and table.just == "renumbered":
        return Array(range(len(table.rows)), True)
    if name == "index":
        return Table(table.rows, frozenset(only(table.marks, Lesson)), table.exact, "index", name="index")
    if name == "T":
        return table.but(form={"rows": "transposed", "transposed": "rows"}.get(table.form, table.form), mirror=table)
    if name in ("str", "dt", "cat"):
        return table
    part = subscripts.get_item(machine, table.but(form="rows", frame=True), name) if name != "values" else table.but()
    part.owner, part.form, part.name = table, table.form, name
    part.frame = table.frame and name != "values"
    return part


def _done(call: Call, result: Table) -> Value:
    """Honour `inplace=True`."""
    if call.kwargs.get("inplace") is not True:
        return result
    table = call.args[0]
    if table.owner and table.name:
        subscripts.set_item(call.machine, table.owner, table.name, result)
    table.rows, table.marks, table.columns, table.exact = result.rows, result.marks, result.columns, result.exact
    return None


def row_by_row(call: Call) -> Value:
    given = [*call.args, *call.kwargs.values()]
    tables = rows.tables_in(given)
    if given and only(marks_of(given[:1]), Statistic) and all(table.form == "blank" for table in tables):
        return Unknown(marks_of(given))  # a triangle of a matrix of correlations
    if call.name in ("frombuffer", "fromfile", "json_normalize") and getattr(call.get(0), "primary", False):
        return given[0]
    if not tables:
        return Unknown(marks_of(given), primary=call.path != "" and not marks_of(given) and is_constant(given))
    lead = given[0] if isinstance(given[0], Table) and not call.path else operators.leader(call.machine, tables)
    added = taught(marks_of([value for value in given if value is not lead]))
    result = lead.but(marks=lead.marks | added)
    result.pairs = pair_matrices.after_function(call.name, tables)
    if call.name not in ("astype", "copy", "to_numpy", "array", "asarray", "reshape", "ravel", "flatten"):
        result.name = f"{lead.name}.{call.name}"[-200:] if lead.name or call.name.startswith(("is", "not")) else ""
    if call.name in ("tolist", "to_list"):
        result.just = "listed"
    if call.name in AUGMENTING and rows.is_any_row(lead):
        result.marks |= {Flag.AUGMENTED}
    if call.name in ("sign", "digitize"):
        result.marks = without(result.marks, Result)
    if call.name in ("map", "replace", "where", "clip"):
        result.classes = None
    return _done(call, result) if lead is given[0] else result


@FUNCTIONS(" ".join(_OPERATORS))
def _operator(call: Call) -> Value:
    return operators.binary(call.machine, _OPERATORS[call.name], call.args[0], call.get(1, "other"))


@FUNCTIONS("logical_not invert")
def _not(call: Call) -> Value:
    return operators.inverted(call.args[0])


@FUNCTIONS("align")
def _align(call: Call) -> Value:
    return call.args[0].but(), rows.as_table(call.machine, call.get(1, "other")).but()


@FUNCTIONS("transpose")
def _transpose(call: Call) -> Value:
    return attribute(call.machine, call.args[0], "T") if len(call.args) == 1 else call.args[0].but()


@FUNCTIONS("""info unique nunique plot hist boxplot to_string bincount histogram allclose array_equal
    keys matrix_rank det trace memory_usage""")
def _summary(call: Call) -> Value:
    if call.name in ("bincount", "histogram") and rows.is_any_row(call.args[0]):  # of one row's own values
        return call.args[0].but()
    text.show(call.machine, [Unknown(call.args[0].all_marks)])
    if call.name == "unique" and len(call.args) == 1 and not call.kwargs:  # groups, which code may split
        return call.machine.remember(("unique", call.args[0].name, call.args[0].rows), Unknown)
    return Unknown(frozenset({Flag.COLUMNS}) if call.name == "keys" else NO_MARKS)


@FUNCTIONS("isin in1d")
def _isin(call: Call) -> Value:
    mask = operators.isin(call.machine, call.args[0], call.get(1, "values", "test_elements"))
    return operators.inverted(mask) if call.kwargs.get("invert") is True else mask


@FUNCTIONS("isna isnull notna notnull isnan isfinite duplicated between contains")
def _mask(call: Call) -> Value:
    table, given = call.args[0], [each for each in call.args[1:] if isinstance(each, SCALARS)]
    missing = call.name not in ("duplicated", "between", "contains")
    name = f"{table.name} missing" if missing else f"{table.name} {call.name} {given}"[-200:]
    bits = rows.made_up_bits(table, name, 0, _MISSING if missing else 0.4)
    mask = table.but(name=name, bits=bits, marks=without(table.all_marks, Result), columns={}, classes=None)
    mask.form = "rows" if table.form == "index" else table.form
    mask.marks |= operators.outlying(call.machine, marks_of(call.args[1:]))
    return operators.inverted(mask) if call.name in ("notna", "notnull", "isfinite") else mask


@FUNCTIONS("head tail")
def _head(call: Call) -> Value:
    count = call.get(1, "n", default=5)
    ends = (None, count) if call.name == "head" else (operators.binary(call.machine, "*", count, -1), None)
    return rows.select(call.machine, call.args[0], slice(*ends))


@FUNCTIONS("take skip")
def _take(call: Call) -> Value:
    if is_number(plain(count := call.get(1))) or call.name == "skip":  # of a TensorFlow data set
        return rows.select(call.machine, call.args[0], slice(count, None) if call.name == "skip" else slice(count))
    across = call.get(2, "axis") not in (None, 0) or rows.is_any_row(call.args[0])
    return call.args[0].but() if across else rows.select(call.machine, call.args[0], call.get(1, "indices"))


@FUNCTIONS("sample")
def _sample(call: Call) -> Value:
    table, share = call.args[0], call.kwargs.get("frac")
    size = call.get(1, "n", default=1)
    if share is not None:
        size = Guess(round(len(table.rows) * share)) if is_number(share) else share
    if table.form == "grouped":  # so many from each of a few groups
        table = table.but(form="rows", exact=False)
        size = Guess(2 * plain(size)) if share is None and is_number(plain(size)) else size
    seed = shuffling.seed_key(call.machine, call.kwargs.get("random_state"))
    part = random_numbers.sample(call, table, size, seed, again=call.kwargs.get("replace") is True)
    return part.but(exact=part.exact or (table.exact and is_number(share)))


@FUNCTIONS("dropna")
def _complete(call: Call) -> Value:
    """The rows that `isna` does not pick."""
    table, subset = call.args[0], call.kwargs.get("subset")
    if table.form != "rows" or call.get(1, "axis") in (1, "columns"):
        return _cleaned(call)
    column = subset[0] if isinstance(subset, list) and len(subset) == 1 else subset or table.name
    bits = rows.made_up_bits(table, f"{column if isinstance(column, str) else ''} missing", 0, _MISSING)
    return _done(call, rows.take(call.machine, table, (n for n, bit in enumerate(bits) if not bit)).but(exact=False))


@FUNCTIONS("drop_duplicates")
def _cleaned(call: Call) -> Value:
    return _done(call, call.args[0].but(exact=False))


@FUNCTIONS("reset_index")
def _reset_index(call: Call) -> Value:
    return _done(call, call.args[0].but(just="renumbered"))


@FUNCTIONS("to_csv to_parquet to_pickle to_excel")
def _save(call: Call) -> Value:
    table, path = call.args[0], call.get(1, "path_or_buf", "path")
    text.show(call.machine, [table])
    if path is not None:
        files.write(call.machine, path, table.but())
    return table.but() if path is None else None  # as text, it still holds these rows


@FUNCTIONS("query filter")
def _query(call: Call) -> Value:
    return call.args[0].but() if call.name == "filter" else _done(call, rows.vague(call.machine, call.args[0]))


@FUNCTIONS("drop delete difference pop")
def _drop(call: Call) -> Value:
    table, labels = call.args[0], call.get(1, "labels", "columns", "index", "obj")
    names = [labels] if isinstance(labels, str) else labels
    if call.name == "pop":
        column = subscripts.get_item(call.machine, table, labels)
        table.columns.pop(labels, None)
        table.marks |= subscripts.lessons_in(labels) | taught(conditions.deciding(call.machine))
        return column
    if "columns" in call.kwargs or call.get(2, "axis") in (1, "columns") or isinstance(labels, str):
        kept = {
            name: marks for name, marks in table.columns.items() if not isinstance(names, list) or name not in names
        }
        learned = subscripts.lessons_in(labels) | taught(conditions.deciding(call.machine))
        return _done(call, table.but(columns=kept, marks=table.marks | learned))
    if not isinstance(labels, Table | list | int | Guess | slice):
        return _done(call, table.but(exact=False))  # a few outliers, most likely
    dropped = labels if isinstance(labels, Table) and labels.form == "index" else None
    gone = set((dropped or rows.select(call.machine, table, labels)).rows)
    left = table.but(rows=tuple(row for row in table.rows if row not in gone), exact=False, bits=None)
    left.marks |= subscripts.lessons_in(dropped)
    return _done(call, left if left.rows else rows.vague(call.machine, table))


@FUNCTIONS("assign insert")
def _assign(call: Call) -> Value:
    table = call.args[0].but() if call.name == "assign" else call.args[0]
    added = call.kwargs if call.name == "assign" else {call.get(2, "column"): call.get(3, "value")}
    for name, value in added.items():
        value = call.machine.call(value, [table]) if isinstance(value, Function) else value
        subscripts.set_item(call.machine, table, name, value)
    return table


@FUNCTIONS("groupby rolling expanding ewm")
def _groupby(call: Call) -> Value:
    return call.args[0].but(form="grouped") if call.name == "groupby" else call.args[0].but(form="element")


@FUNCTIONS("apply transform map applymap pipe")
def _apply(call: Call) -> Value:
    machine, table, function = call.machine, call.args[0], call.get(1, "func", "arg")
    whole = table.but(form="rows" if table.form == "grouped" else table.form)
    if isinstance(function, str) and function in reductions.FUNCTIONS:
        return whole.but(marks=taught(marks_of(machine.call(Unknown(path=f"numpy.{function}"), [whole]))), classes=None)
    if not isinstance(function, Function | Partial | Instance | Method) and not getattr(function, "path", ""):
        return row_by_row(replace(call, args=[whole, *call.args[1:]]))
    by_column = (table.form == "grouped" or not table.name) and call.get(2, "axis", default=0) in (0, "index")
    if call.name == "pipe":
        return machine.call(function, [table, *call.args[2:]], call.kwargs)
    given = whole if by_column and call.name in ("apply", "transform") else whole.but(form="element")
    with conditions.turn(machine, given):
        result = machine.call(function, [given, *call.kwargs.get("args", ())])
    return whole.but(marks=whole.marks | (taught(marks_of(result)) - {Flag.LOST}), classes=None, bits=None)


@FUNCTIONS("iterrows itertuples items")
def _iterate(call: Call) -> Value:
    table = call.args[0]
    row = rows.one_row(table)
    return [(Unknown(), table.but(name="?"))] if call.name == "items" else [row if "tuple" in call.name else (row, row)]


@FUNCTIONS("rank qcut winsorize boxcox yeojohnson")
def _by_all_rows(call: Call) -> Value:
    table, has_power = call.args[0], call.name in ("boxcox", "yeojohnson")
    if has_power and call.get(1, "lmbda") is not None:
        return row_by_row(call)
    lesson = reductions.lesson(call, table, call.name)
    result = table.but() if rows.is_own(call.machine, table) else table.but(marks=table.marks | {lesson})
    return (result, Unknown(frozenset({Statistic(lesson)}))) if has_power else result


@FUNCTIONS("repeat tile")
def _repeat(call: Call) -> Value:
    table = call.args[0]
    return table.but() if call.get(2, "axis") == 1 else rows.stacked(call.machine, [table, table]).but(exact=False)


@FUNCTIONS(f"{' '.join(pair_matrices.KERNELS)} {_PAIRWISE}")
def _pairwise(call: Call) -> Value:
    table = call.args[0]
    matrix = pair_matrices.from_library(call.name, call.get(1 if call.name == "pdist" else 2, "metric"))
    return table.but(marks=taught(marks_of(call.args, call.kwargs)), columns={}, pairs=matrix, frame=False)
