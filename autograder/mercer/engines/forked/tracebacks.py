"""IPython works out the colours of each traceback afresh, which is most of what an error costs. Once will do."""

import functools
from typing import Any

import stack_data
from pygments.formatters.terminal256 import Terminal256Formatter

_set_up = Terminal256Formatter.__init__


def remember_colours() -> None:
    library: Any = stack_data
    library.style_with_executing_node = functools.cache(library.style_with_executing_node)
    Terminal256Formatter.__init__ = _set_up_as_before


def _set_up_as_before(formatter: Any, **options: Any) -> None:
    if options.keys() == {"style"}:
        vars(formatter).update(_state_of(formatter.__class__, options["style"]))
    else:
        _set_up(formatter, **options)


@functools.cache
def _state_of(kind: Any, style: Any) -> dict[str, Any]:
    _set_up(formatter := kind.__new__(kind), style=style)
    return dict(vars(formatter))
