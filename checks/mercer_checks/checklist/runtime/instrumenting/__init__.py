"""Rewriting the code, and the hooks that the rewritten code calls."""
