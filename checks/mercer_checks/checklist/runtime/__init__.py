"""The runtime front end: runs code, and tells what it did with its data as the static front end's events.

The code is rewritten (`rewrite`) so that each call, operator and subscript goes through a hook (`hooks`). The hook
does the real work on the real values, then gives the result a shadow (`shadows`): which rows it holds, and what
was learned, predicted or scored on the way to it. Calls of scikit-learn become events (`estimators`).
"""
