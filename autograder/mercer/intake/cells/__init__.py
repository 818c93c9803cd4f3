"""Matching a submitted notebook's cells to its master's."""
