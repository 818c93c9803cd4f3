import contextlib
import enum
import sys
from typing import Annotated

import typer

from mercer.base.errors import MercerError


class Format(enum.StrEnum):
    text = "text"
    json = "json"
    sarif = "sarif"
    github = "github"


def command(
    paths: Annotated[list[str] | None, typer.Argument(metavar="PATH", help="Notebooks, scripts or folders.")] = None,
    run: Annotated[bool, typer.Option("--run", help="Also run the code, confined, and watch what it does.")] = False,
    output: Annotated[Format, typer.Option("--format", help="How to print the findings.")] = Format.text,
    select: Annotated[list[str] | None, typer.Option(metavar="RULES", help="Only these rules, between commas.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="RULES", help="All but these rules.")] = None,
    explain: Annotated[str | None, typer.Option(metavar="RULE", help="Explain a rule, with examples.")] = None,
    timeout: Annotated[float, typer.Option(min=0.1, help="With --run, the seconds that one file may take.")] = 120,
) -> None:
    """Check SVM code for leaks, poor grids and misleading scores."""
    from mercer.audit import auditing, formats, manual, projects

    if explain is not None:
        print(manual.explain(auditing.rule_named(explain)))
        return
    rules = auditing.chosen_rules(select or (), ignore or ())
    if not paths:
        raise MercerError("give a notebook, a script or a folder to audit.")
    with contextlib.ExitStack() as stack:
        observe = None
        if run:
            from mercer.audit.run import observer

            observe = stack.enter_context(observer(timeout, lambda warning: print(warning, file=sys.stderr)))
        audits = auditing.audit_project(projects.Project(paths), rules, observe)
    if text := formats.FORMATS[output](audits):
        print(text)
    raise typer.Exit(any(audit.needs_attention for audit in audits))
