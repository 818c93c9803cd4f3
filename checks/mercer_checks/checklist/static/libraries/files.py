"""Stand-ins for paths, folders and lines of text. The files of a folder, or the lines of a file, are a data set."""

from mercer_checks.checklist.static.operations import rows, text
from mercer_checks.checklist.static.state.contents import identity
from mercer_checks.checklist.static.state.machine import Call, Handlers
from mercer_checks.checklist.static.state.values import Table, Unknown, Value

FUNCTIONS = Handlers()  # of the standard library
LISTING = ("glob", "rglob", "iterdir", "readlines")  # methods of a path or an open file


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
    lines = {"each": lambda: listing(call).but(form="element")}
    return call.machine.remember(("open", identity([path])), lambda: Unknown(primary=True, parts=lines))


@FUNCTIONS("join")
def _join(call: Call) -> Value:
    tables = rows.tables_in(call.args)
    return tables[-1].but() if tables else text.joined([part for each in call.args for part in ("/", each)][1:])
