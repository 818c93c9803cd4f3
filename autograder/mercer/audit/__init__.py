"""`mercer audit`: the checklist on any notebook or script."""
