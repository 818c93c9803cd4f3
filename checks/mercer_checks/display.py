"""Showing a verdict in a notebook or a terminal, then acting on it."""

import html
import sys

from mercer_checks import host
from mercer_checks.verdict import CheckFailed, CheckUndecided, Verdict

_COLOURS = {"passed": "#2e8540", "failed": "#d13c3c", "undecided": "#b7791f"}


def mime_bundle(verdict: Verdict) -> dict[str, str]:
    """The verdict as a notebook output. It sets no text colour, so it suits light and dark themes."""
    colour = _COLOURS[verdict.status]
    evidence = f' <span style="opacity:.7">({verdict.evidence})</span>' if verdict.evidence else ""
    parts = [f'<b style="color:{colour}">{verdict.status.upper()}</b>&ensp;{html.escape(verdict.claim)}{evidence}']
    if verdict.detail:
        style = "margin:.4em 0 0;white-space:pre-wrap;word-break:normal;overflow-wrap:anywhere;background:none;border:0"
        parts.append(f'<pre style="{style}">{html.escape(verdict.detail)}</pre>')
    if verdict.hint:
        parts.append(f'<div style="margin-top:.4em"><b>Hint:</b> {html.escape(verdict.hint)}</div>')
    box = f"border-left:4px solid {colour};padding:.3em .8em;margin:.2em 0"
    return {"text/plain": str(verdict), "text/html": f'<div style="{box}">{"".join(parts)}</div>'}


def show(verdict: Verdict) -> None:
    if host.current:
        host.current.show(verdict)
    elif (ipython := sys.modules.get("IPython")) and ipython.get_ipython():
        ipython.display.display(mime_bundle(verdict), raw=True)
    else:
        print(verdict)


def settle(verdict: Verdict) -> None:
    """Show the verdict, then return None or raise: nbgrader gives full marks to any displayed object."""
    show(verdict)
    if verdict.status == "failed":
        raise CheckFailed(verdict)
    if verdict.status == "undecided":
        raise CheckUndecided(verdict)
