import asyncio
import contextlib
from typing import Annotated

import typer

from mercer.base.errors import MercerError
from mercer.cli.options import OneAssignment
from mercer.course.config import load_course
from mercer.gradebook.entries import assignments_with_entries
from mercer.gradebook.tables import connect
from mercer.marking.server import address_of, listen, serve
from mercer.marking.session import Session
from mercer.reports.terminal import say


def command(
    assignment: OneAssignment,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", help="Default: last time's, or any that is free.")
    ] = None,
    new_address: Annotated[
        bool, typer.Option("--new-address", help="Make a new token, so that the last address stops working.")
    ] = False,
    rubrics: Annotated[
        bool, typer.Option("--rubrics", help="Print the rubrics as they stand, as a rubric file, and serve nothing.")
    ] = False,
) -> None:
    course = load_course()
    [name] = course.assignments(assignment)
    if name not in assignments_with_entries(course):
        raise MercerError(f"Nothing of {name} has been graded. Run `mercer collect`, then `mercer grade {name}`.")
    with connect(course) as database:
        session = Session(course, name, database)
        if rubrics:
            print(session.rubrics(), end="")
            return
        left = sum(each.left for each in session.progress())
        sockets, token = listen(course, name, port, anew=new_address)
        lines = [*session.notices(), f"{name} has {left} to mark. Open this address, and stop with Ctrl-C:"]
        say("\n".join([*lines, address_of(sockets, token)]))
        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(serve(session, sockets, token))
