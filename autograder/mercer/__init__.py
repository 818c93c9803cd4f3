"""Mercer grades nbgrader courses. Its public surface is the `mercer` command and `configure`."""

__version__ = "0.1.0"
