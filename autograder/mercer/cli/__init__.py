"""The `mercer` command. Each subcommand is a module here, which is imported only when that one is asked for."""

import atexit
import gc
import importlib
import io
import sys
from typing import Annotated

import typer

import mercer
from mercer.base.errors import MercerError
from mercer.base.sanitise import printable

COMMANDS = {
    "demo": "Make a course and a synthetic class, grade it, and write the report.",
    "init": "Copy out the bundled course, released and ready to grade.",
    "new": "Start an assignment of your own, in this course or in this empty folder.",
    "release": "Write the student notebooks and register them in the gradebook.",
    "verify": "Test the course itself: solutions, blanks, sample answers and released files.",
    "check": "Run a notebook's visible tests, as a student's own check.",
    "due": "Show or set the due date, or one student's own.",
    "collect": "Take in a download from an LMS, or a folder of submissions.",
    "grade": "Grade submitted work into the gradebook, or one notebook without it.",
    "versions": "Show or accept work that states another version than its student's, or turn versions off.",
    "mark": "Mark written answers and undecided tests, on a local page.",
    "report": "Write each student's feedback page and the class report.",
    "export": "Write the grades as CSV, or into your LMS's own file.",
    "package": "Build what students, an LMS, Gradescope or CI need.",
    "similar": "Show evidence of copying. It changes no mark.",
    "audit": "Check SVM code for leaks, poor grids and misleading scores.",
    "doctor": "Show what works on this machine, and which protections are active.",
}


def main() -> None:
    # Searching the libraries' objects for garbage, while they load and again at exit, is a fifth of a short command.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    # jsonschema loads this if it can, which takes two seconds, for a string format that notebooks do not use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # names and formulas must not crash a terminal that lacks them
            stream.reconfigure(errors="backslashreplace")
    try:
        _app(next(iter(sys.argv[1:]), ""))(prog_name="mercer")
    except MercerError as error:
        print(printable(f"mercer: {error}"), file=sys.stderr)
        sys.exit(2)
    except ModuleNotFoundError as error:
        advice = "A student's package has only the commands check, audit and doctor."
        print(f"mercer: this command needs {error.name}, which is not installed. {advice}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:  # a full disk, a missing folder, no permission
        print(f"mercer: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""), file=sys.stderr)
        sys.exit(2)


def _app(wanted: str) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(_top)
    for name, summary in COMMANDS.items():
        command = importlib.import_module(f"mercer.cli.{name}").command if name == wanted else _listed_only
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, help=summary)
        else:
            app.command(name, help=summary)(command)
    return app


def _top(version: Annotated[bool, typer.Option("--version", help="Show Mercer's version.")] = False) -> None:
    """An auto-graded course on the kernel trick, and the harness that grades it."""
    if version:
        print(f"mercer {mercer.__version__}")
        raise typer.Exit


def _listed_only() -> None:
    raise MercerError("The command comes first, as in `mercer grade`.")
