"""The `mercer` command. Each subcommand is a module here, and imports what it needs only when it runs."""

import atexit
import gc
import importlib
import io
import sys

import typer

from mercer.base.errors import MercerError

COMMANDS = (
    "demo", "init", "new", "release", "verify", "check", "due", "collect", "grade", "versions", "mark", "report",
    "export", "package", "similar", "audit", "doctor",
)  # fmt: skip


def main() -> None:
    # Searching the libraries' objects for garbage, while they load and again at exit, is a fifth of a short command.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    # jsonschema loads this if it can, which takes two seconds, for a string format that notebooks do not use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # names and formulas must not crash a terminal that lacks them
            stream.reconfigure(errors="backslashreplace")
    app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(help="An auto-graded course on the kernel trick, and the harness that grades it.")(lambda: None)
    for name in [name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS:
        command = importlib.import_module(f"mercer.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    try:
        app(prog_name="mercer")
    except MercerError as error:
        print(f"mercer: {error}", file=sys.stderr)
        sys.exit(2)
    except ModuleNotFoundError as error:
        advice = "A student's package has only the commands check, audit and doctor."
        print(f"mercer: this command needs {error.name}, which is not installed. {advice}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:  # a full disk, a missing folder, no permission
        print(f"mercer: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""), file=sys.stderr)
        sys.exit(2)
