"""The engine for Linux: a warm process forks a confined child for each notebook."""
