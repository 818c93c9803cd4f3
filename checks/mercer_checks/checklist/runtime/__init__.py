"""The runtime front end: runs code, and tells what it did with its data as the static front end's events.

The code is rewritten so that each call, operator and subscript goes through a hook. The hook does the real work on the
real values, then gives the result a shadow: which rows it holds, and what was learned, predicted or scored on the way.
`shell` watches a notebook's cells, and `function` one call of a student's function.
"""
