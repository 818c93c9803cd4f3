"""`mercer audit --run`: each file runs in a confined session of its own, with the watcher."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mercer.base.settings import Settings
from mercer.engines import open_engine
from mercer.judge import call_in
from mercer.process.interface import CellRun, Engine, Session, Stopped
from mercer_checks.checklist.events import Cell, Fault, Gap, Place, Trace
from mercer_checks.checklist.runtime import shell
from mercer_checks.checklist.serialise import from_plain

SECONDS = 120.0  # for one file
_OWN_SECONDS = 60.0
_MODELLING = re.compile(r"fit|score|predict|cross_val")


@contextlib.contextmanager
def observer(seconds: float = SECONDS, warn: Callable[[str], None] = lambda _: None) -> Iterator[Callable[..., Trace]]:
    """Gives `observe(path, cells)`, which shares one engine among all files. `warn` is told if it is no sandbox."""
    from mercer.process.confinement import is_sandboxed

    with open_engine(Settings(cell_seconds=seconds, notebook_seconds=seconds + 3 * _OWN_SECONDS)) as engine:
        if not is_sandboxed(engine.protections):
            warn("The audited code is not confined on this machine. See `mercer doctor`.")
        yield functools.partial(_observe, engine, seconds)


def _observe(engine: Engine, seconds: float, path: Path, cells: Sequence[Cell]) -> Trace:
    """What the code did. Its faults are gaps in the trace, never errors."""
    path, gaps = path.resolve(), list[Gap]()
    with engine.session(readable=[path.parent]) as session:
        try:
            call_in(session, shell.start, str(path), seconds=_OWN_SECONDS)
            deadline = session.seconds_used + seconds
            for number, source in cells:
                call_in(session, shell.enter, number, source, seconds=_OWN_SECONDS)
                run = session.run(source, max(deadline - session.seconds_used, 0.1))
                if run.error:
                    gaps += _gaps(session, number, source, run, seconds if session.seconds_used >= deadline else 0)
                if run.stopped:
                    break
            trace = from_plain(call_in(session, shell.finish, seconds=_OWN_SECONDS)) if session.alive else Trace()
        except (Stopped, RuntimeError, ValueError) as error:
            trace = Trace((Fault(Place(cells[0][0] if cells else 0, 1), f"What the code did was lost: {error}"),))
    return replace(trace, events=(*gaps, *trace.events), observed=True)


def _gaps(session: Session, number: int, source: str, run: CellRun, limit: float) -> Iterator[Gap]:
    match call_in(session, shell.ending, seconds=_OWN_SECONDS) if session.alive else None:
        case (int(line), str(ending)):
            place = Place(number, line)
        case _:
            place, ending = Place(number, 1), "crashed"
    error = (run.error or "").partition("\n")[0][:200]
    if run.stopped:
        yield Gap(place, f"The code was stopped after {limit:g} s." if limit else error)
    elif ending != "exited":
        is_prose = ending == "not Python" and not _MODELLING.search(source)
        yield Gap(place, f"The code stopped with {error}", hides=not is_prose)
