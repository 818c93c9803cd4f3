"""Mercer grades nbgrader courses. Its public surface is the `mercer` command and `configure`."""

from typing import Any

__version__ = "0.1.0"
__all__ = ["configure"]


def configure(c: Any) -> None:
    """Plug Mercer into nbgrader. Call it in nbgrader_config.py, with that file's `c`."""
    # Whole lists, since what is prepended would pile up with each request to the formgrader; names, so nothing is
    # imported until it is used. The work is done in nbgrader's first pass, which must not write an invalid notebook.
    c.Autograde.sanitize_preprocessors = ["mercer.plugin.Grade"]
    c.Autograde.autograde_preprocessors = []
    c.GenerateFeedback.exporter_class = "mercer.plugin.FeedbackPage"
