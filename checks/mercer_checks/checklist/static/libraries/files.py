"""Stand-ins for paths, folders and files.

The files of a folder, or the lines of a file, are a data set. What is written to a file is there when it is read.
"""

import posixpath

from mercer_checks.checklist.events import Saved
from mercer_checks.checklist.static.libraries import estimators
from mercer_checks.checklist.static.operations import rows, text
from mercer_checks.checklist.static.state.contents import identity
from mercer_checks.checklist.static.state.machine import Call, Handlers, Machine
from mercer_checks.checklist.static.state.marks import Flag
from mercer_checks.checklist.static.state.values import Table, Text, Unknown, Value

FUNCTIONS = Handlers()  # of the standard library
LISTING = ("glob", "rglob", "iterdir", "readlines")  # methods of a path or an open file


def _name(path: Value) -> str | None:
    """A path as text, with `?` for each part that cannot be told. None if it does not end in a known name."""
    path = path.parts.get("path", path) if isinstance(path, Unknown) else path
    parts = path.parts if isinstance(path, Text) else (path,)
    name = "".join(part if isinstance(part, str) else "?" for part in parts)
    return None if "?" in posixpath.basename(name) else posixpath.normpath(name)


def write(machine: Machine, path: Value, value: Value) -> None:
    machine.remember("files", dict)[_name(path)] = estimators.copy(machine, value, fitted=True)
    for table in rows.tables_in([value])[:20]:
        table.marks |= {Flag.INDIRECT}
        if table.form == "rows":
            machine.emit(Saved(machine.place, rows.data(machine, table)))


def read(machine: Machine, path: Value) -> Value:
    """What the code wrote there, or None."""
    return machine.remember("files", dict).get(_name(path) or "")


@FUNCTIONS("listdir scandir glob iglob reader DictReader")
def listing(call: Call) -> Table:
    """The same folder or file gives the same rows."""
    key = ("listing", identity(call.args))
    _, table = call.machine.remember(key, lambda: (call, rows.fresh(call.machine, "loaded")))
    return Table(table.rows, just="listed")


@FUNCTIONS("walk")
def _walk(call: Call) -> Value:
    return Unknown(parts={"each": lambda: (call.get(0), Unknown(), listing(call))})


@FUNCTIONS("open")
def _open(call: Call) -> Value:
    path = call.get(0, "file")
    if tables := rows.tables_in([path]):
        return tables[-1].but()
    parts = {"each": lambda: rows.one_row(listing(call)), "path": path}
    return call.machine.remember(("open", identity([path])), lambda: Unknown(primary=True, parts=parts))


@FUNCTIONS("join Path")
def _join(call: Call) -> Value:
    return text.path(call.args)
