"""Arguments that several commands share."""

from dataclasses import replace
from typing import Annotated

import typer

from mercer.base.settings import Settings

OneAssignment = Annotated[str, typer.Argument(metavar="ASSIGNMENT")]
AssignmentName = Annotated[str | None, typer.Argument(metavar="[ASSIGNMENT]", help="By default, all of them.")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, help="How many at once. By default, one for each core.")
]
Kernel = Annotated[bool, typer.Option("--kernel", help="Run in an ordinary Jupyter kernel, which is not confined.")]
RequireSandbox = Annotated[bool, typer.Option("--require-sandbox", help="Refuse to run student code unconfined.")]
Timezone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="The zone of times that name none. Default: c.Mercer.timezone, or UTC."),
]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="The CSV file's encoding, such as cp1250.")]


def with_flags(settings: Settings, kernel: bool, require_sandbox: bool = False) -> Settings:
    execution = "kernel" if kernel else settings.execution
    return replace(settings, execution=execution, require_sandbox=settings.require_sandbox or require_sandbox)
