"""Operators that stand around their operand, as d/dx and a sum over a Python range do, put into calls."""

import re

from mercer_checks.checking import UnknownNotation
from mercer_checks.maths.parsing.brackets import depth_at
from mercer_checks.maths.parsing.spelling import JOIN
from mercer_checks.maths.parsing.trees import Names

_DERIVATIVE = re.compile(rf"(?:[d∂]/|(frac)\{{[d∂]\}}\{{)[d∂][ {JOIN}]?(?P<by>[A-Za-z]+\d?)(?(1)\}})\s*(?P<body>.+)")
_ARGUMENT = r"(?:[^(),]|\([^(),]*\))+"
_GENERATOR = re.compile(
    rf"\b(?P<word>sum|prod)\((?P<list>\[)?(?P<body>(?:[^()]|\((?:[^()]|\([^()]*\))*\))+?) for (?P<index>[A-Za-z]) in "
    rf"range\((?:(?P<start>{_ARGUMENT}),)?(?P<stop>{_ARGUMENT})\)(?(list)\])\)"
)


def with_operators(text: str, names: Names) -> str:
    return _derivative(_GENERATOR.sub(_over_a_range, text), names)


def _over_a_range(found: re.Match[str]) -> str:
    """A range that runs backwards is empty, unlike sympy's limits."""
    start, stop = found["start"] or "0", found["stop"]
    return f"{found['word']}({found['body']}, ({found['index']}, {start}, max({start}, {stop}) - 1))"


def _derivative(text: str, names: Names) -> str:
    """Only where d/dx clearly takes all the rest: one term, or one bracket."""
    if "d" in names or not (found := _DERIVATIVE.fullmatch(text)) or found["by"] not in names:
        return text
    body = found["body"]
    outside = "".join(letter for at, letter in enumerate(body) if not depth_at(body, at))
    if re.search(r"[-+±=<>,]|^[(\[].", outside):
        raise UnknownNotation(f"d/d{found['by']} without brackets around all that follows")
    return f"diff({body}, {found['by']})"
