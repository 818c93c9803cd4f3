"""Where rows come from: files, generators and the data sets that scikit-learn bundles."""

import ast
import math
from dataclasses import replace

from mercer_checks.checklist.events import IMBALANCE
from mercer_checks.checklist.static.libraries import files
from mercer_checks.checklist.static.operations import rows, shuffling
from mercer_checks.checklist.static.state.contents import identity, is_number
from mercer_checks.checklist.static.state.machine import Call, Handlers
from mercer_checks.checklist.static.state.marks import NO_MARKS, Flag
from mercer_checks.checklist.static.state.objects import Function, Instance
from mercer_checks.checklist.static.state.values import Fields, Table, Unknown, Value

FUNCTIONS = Handlers()

# The sizes of each data set's classes; a regression has only its length.
_BUNDLED: dict[str, tuple[int, ...] | int] = {
    "load_iris": (50, 50, 50), "load_wine": (59, 71, 48), "load_breast_cancer": (212, 357), "load_diabetes": 442,
    "load_digits": (178, 182, 177, 183, 181, 182, 181, 179, 174, 180), "load_boston": 506,
}  # fmt: skip
_REGRESSIONS = ("make_regression", "make_friedman", "make_s_curve", "make_swiss_roll", "fetch_california")


def load(call: Call) -> Value:
    if call.name == "load_data":  # Keras: ((X_train, y_train), (X_test, y_test))
        return tuple((part, part.but()) for part in (rows.fresh(call.machine, "loaded") for _ in range(2)))
    source = call.get(0)
    if call.name == "load_svmlight_files" and isinstance(source, list | tuple):
        return [part for each in source for part in load(replace(call, name=call.name[:-1], args=[each]))]
    written = source if isinstance(source, Table) else files.read(call.machine, source)
    if isinstance(source, Table) and (len(source.rows) == 1 or (source.form == "element" and not call.machine.visited)):
        written = None  # one file, whose name was found in a folder or a table
    elif each := next(filter(rows.is_any_row, rows.tables_in([source])), None):  # a file for each row
        return each.but()
    if call.name.startswith(("read_", "loadtxt", "genfromtxt")) and isinstance(written, Table):
        return written.but(frame=call.name.startswith("read_"))
    if not call.path.startswith(("sklearn", "imblearn", "?")):
        marks = written.marks if isinstance(written, Unknown) and written.primary else NO_MARKS
        return _table(call, None).but(frame=call.name.startswith("read_"), marks=marks)
    generated = call.name.startswith("make_")
    known = _BUNDLED.get(call.name)
    size, classes = (
        _generated(call) if generated else (sum(known), known) if isinstance(known, tuple) else (known, None)
    )
    if isinstance(known, int) or call.name.startswith(_REGRESSIONS):
        classes = ()
    X = _table(call, size, repeatable=not generated or call.kwargs.get("random_state") is not None)
    if generated:  # the first draw of each generator is a data set, and any other a repetition
        drawn = call.machine.remember(("drawn by", call.name), dict)
        for number in rows.sources(X.rows):
            call.machine.remember("draws", dict)[number] = drawn.setdefault(number, len(drawn))
    X.frame = call.kwargs.get("as_frame") is True
    y = X.but(classes=classes, name="target")
    if generated or call.kwargs.get("return_X_y") is True or "svmlight" in call.name:
        return X, y
    names = Unknown(frozenset({Flag.COLUMNS}))
    return Fields(
        data=X, target=y, frame=X.but(frame=True), images=X.but(), feature_names=names, target_names=Unknown()
    )


def _table(call: Call, size: Value, *, repeatable: bool = True) -> Table:
    """The same call gives the same rows."""
    chosen = {name: value for name, value in call.kwargs.items() if name not in ("return_X_y", "as_frame", "usecols")}
    key = (call.name, identity([call.args, chosen])) if repeatable else call.machine.new_id()
    _, table = call.machine.remember(("load", key), lambda: (call, rows.fresh(call.machine, "loaded", size)))
    return Table(table.rows, exact=table.exact)


def _generated(call: Call) -> tuple[Value, tuple[int, ...] | None]:
    size = call.get(0, "n_samples", default=None if "hastie" in call.name else 100)
    if isinstance(size, list | tuple):
        return (sum(size), tuple(size)) if all(isinstance(part, int) for part in size) else (None, None)
    weights, count = call.kwargs.get("weights"), call.kwargs.get("n_classes", 2)
    if weights is None:
        return size, (1, 1)
    flipped = call.kwargs.get("flip_y", 0.01)
    if not isinstance(weights, list | tuple) or not all(map(is_number, (*weights, flipped, count))):
        return size, None
    shares = [*weights, 1 - sum(weights)] if len(weights) < count else weights
    sizes = tuple(max(round(1000 * (share * (1 - flipped) + flipped / count)), 1) for share in shares)
    # Flipped labels move a class's size by chance. Within two deviations of the limit, only a run can tell.
    chance = 2000 * math.sqrt(flipped / size) if is_number(size) and size > 0 else 0
    return size, None if abs(max(sizes) / IMBALANCE - min(sizes)) <= chance else sizes


@FUNCTIONS("dump")
def _dump(call: Call) -> Value:
    files.write(call.machine, call.get(1, "filename", "file"), call.get(0, "value", "obj"))
    return Unknown()


@FUNCTIONS("save savez savez_compressed savetxt save_npz")
def _save(call: Call) -> Value:
    if not call.path.startswith("torch"):
        files.write(call.machine, call.get(0, "file"), Fields(call.kwargs) if "savez" in call.name else call.get(1))
    return Unknown()


@FUNCTIONS("load load_npz")
def _load(call: Call) -> Value:
    path = call.get(0, "file", "filename")
    if rows.tables_in([path]):
        return load(call) if call.machine.visited else Unknown(primary=True)
    if (written := files.read(call.machine, path)) is not None:
        return written
    return _table(call, None) if isinstance(path, str) and path.endswith(".npy") else Unknown(primary=True)


def _data_set(call: Call) -> Table:
    """The rows of a PyTorch data set. One of the code's own class has those of the table that it takes items from."""
    value = call.get(0, "dataset")
    if isinstance(value, Instance):
        getter = value.cls.lookup("__getitem__")
        read = [getattr(part, "attr", "") for part in ast.walk(getter.node)] if isinstance(getter, Function) else []
        kept = next((each for name, each in value.names.items() if name in read and rows.tables_in([each])), None)
        value = call.machine.remember(("data set", value), Unknown) if kept is None else kept
    return rows.as_table(call.machine, value).but(frame=False)


@FUNCTIONS("DataLoader TensorDataset Subset")
def _loader(call: Call) -> Value:
    table = _data_set(call)
    chosen = call.get(1, "indices") if call.name == "Subset" else call.kwargs.get("sampler")
    return table if chosen is None else rows.select(call.machine, table, chosen)


@FUNCTIONS("random_split")
def _random_split(call: Call) -> Value:
    table, sizes = _data_set(call), call.get(1, "lengths")
    order = shuffling.permutation(call.machine, len(table.rows), shuffling.seed_key(call.machine, None))
    count = len(sizes) if isinstance(sizes, list | tuple) else 2
    return [rows.take(call.machine, table, order[n::count]).but(exact=False) for n in range(count)]
