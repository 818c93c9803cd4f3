"""The `check_*` functions, a module to a topic."""
