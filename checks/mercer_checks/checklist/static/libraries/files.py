"""Stand-ins for paths, folders and files.

The files of a folder, or the lines of a file, are a data set. What is written to a file is there when it is read.
"""

import posixpath

from mercer_checks.checklist.events import Saved
from mercer_checks.checklist.static.libraries import estimators
from mercer_checks.checklist.static.operations import emitting, rows, text
from mercer_checks.checklist.static.state.contents import identity
from mercer_checks.checklist.static.state.machine import Call, Handlers, Machine
from mercer_checks.checklist.static.state.marks import Flag
from mercer_checks.checklist.static.state.values import Table, Text, Unknown, Value

FUNCTIONS = Handlers()  # of the standard library
LISTING = ("glob", "rglob", "iterdir", "readlines", "splitlines")  # methods of a path or an open file


def name_of(path: Value) -> str | None:
    """A path as text, with `?` for each part that cannot be told. None if it does not end in a known name."""
    path = path.parts.get("path", path) if isinstance(path, Unknown) else path
    parts = path.parts if isinstance(path, Text) else (path,)
    name = "".join(part if isinstance(part, str) else "?" for part in parts)
    return None if "?" in posixpath.basename(name) else posixpath.normpath(name)


def write(machine: Machine, path: Value, value: Value) -> None:
    machine.remember("files", dict)[name_of(path)] = estimators.copy(machine, value, fitted=True)
    for table in rows.tables_in([value])[:20]:
        table.marks |= {Flag.INDIRECT}
        if table.form == "rows":
            machine.emit(Saved(machine.place, emitting.data(machine, table)))


def read(machine: Machine, path: Value) -> Value:
    """What this code, or another script of its project, wrote there; or None."""
    files, name = machine.remember("files", dict), name_of(path)
    if name and name not in files:
        files[name] = machine.written_elsewhere(name)
    return files[name] if name else None


@FUNCTIONS("listdir scandir glob iglob reader DictReader")
def listing(call: Call) -> Table:
    """The same folder or file gives the same rows."""
    key = ("listing", identity(call.args))
    _, table = call.machine.remember(key, lambda: (call, rows.fresh(call.machine, "loaded")))
    return Table(table.rows, just="listed")


@FUNCTIONS("walk")
def _walk(call: Call) -> Value:
    return Unknown(parts={"each": lambda: (call.get(0), Unknown(), listing(call))})


@FUNCTIONS("open read_text")
def _open(call: Call) -> Value:
    path = call.get(0, "file")
    if tables := rows.tables_in([path]):
        return tables[-1].but()
    parts = {"each": lambda: rows.one_row(listing(call)), "path": path}
    return call.machine.remember(("open", identity([path])), lambda: Unknown(primary=True, parts=parts))


@FUNCTIONS("join Path")
def _join(call: Call) -> Value:
    return text.path(call.args)


@FUNCTIONS("abspath realpath normpath expanduser fspath")
def _same(call: Call) -> Value:
    return call.get(0, "path")


@FUNCTIONS("getenv get")
def _variable(call: Call) -> Value:
    """A variable of the environment has its default."""
    default = call.get(1, "default") if call.path.startswith("os.") else None
    return Unknown(primary=True) if default is None else default
