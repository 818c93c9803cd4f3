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
    fix: Annotated[bool, typer.Option("--fix", help="Make the repairs that are safe, then audit the result.")] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Show those repairs, and change nothing.")] = False,
) -> None:
    from mercer.audit import auditing, formats, manual, projects

    if explain is not None:
        print(manual.explain(auditing.rule_named(explain)))
        return
    rules = auditing.chosen_rules(select or (), ignore or ())
    if not paths:
        raise MercerError("give a notebook, a script or a folder to audit.")
    if diff and (fix or run or output != Format.text):
        raise MercerError("--diff only shows repairs, so it does not go with --fix, --run or --format.")
    if fix or diff:
        faulty = _repair(paths, rules, write=fix)
        if diff:
            raise typer.Exit(faulty)
    with contextlib.ExitStack() as stack:
        observe = None
        if run:
            from mercer.audit.run import observer

            observe = stack.enter_context(observer(timeout, lambda warning: print(warning, file=sys.stderr)))
        audits = auditing.audit_project(projects.Project(paths), rules, observe)
    if text := formats.FORMATS[output](audits):
        print(text)
    raise typer.Exit(any(audit.needs_attention for audit in audits))


def _repair(paths: list[str], rules: list[str], *, write: bool) -> bool:
    """Only a diff goes to standard output. Gives whether the files, as they were, need attention."""
    from mercer.audit import auditing, formats, projects
    from mercer.audit.repair import repairing, saving
    from mercer.base.annotations import no_commands
    from mercer_checks.checklist.excerpt import harmless, printable

    project = projects.Project(paths)
    audits = auditing.audit_project(project, rules)
    said = [f"{printable(a.path)}: cannot be audited\n  {harmless(a.error)}" for a in audits if a.error and not write]
    for repair in repairing.repair(project, audits, rules, write):
        if repair.made:
            rerun = " Run it again: its outputs are those of the old code." if write and repair.before[0][0] else ""
            names = ", ".join(dict.fromkeys(repair.made))
            said.append(f"{printable(repair.path)}: {'repaired' if write else 'can repair'} {names}.{rerun}")
        if repair.made and not write:
            print(no_commands("\n".join(saving.diff(repair.path, repair.before, repair.after))))
        said += [formats.left_alone(finding, reason) for finding, reason in repair.left]
    print(no_commands("\n".join(said or ["There is nothing that can be repaired."])), end="\n\n", file=sys.stderr)
    return any(audit.needs_attention for audit in audits)
