"""Numbers, points and formulas as they appear in a verdict."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import sympy as sp

from mercer_checks.maths.parsing.arbitrary import Arbitrary
from mercer_checks.maths.parsing.arithmetic import Number, mp
from mercer_checks.maths.parsing.evaluation import Point

_SLASH_THEN_PRODUCT = re.compile(r"/\s*[\d.]+[^\W\d_]")
_MAX_WIDTH = 300
_MAX_SHOWN = 30  # entries of an array


def number(value: Number, digits: int = 6) -> str:
    value = mp.convert(value)
    if not mp.isfinite(value):
        return {mp.inf: "∞", mp.ninf: "-∞"}.get(value, "undefined")
    if value.imag:
        imaginary = f"{number(value.imag, digits)}i"
        if abs(value.real) <= 1e-40 * abs(value):
            return imaginary
        return f"{number(value.real, digits)} + {imaginary}".replace("+ -", "- ")
    value = value.real
    if abs(value) < 10**12 and abs(value - mp.nint(value)) <= 1e-40 * abs(value):
        return str(int(mp.nint(value)))
    return str(mp.nstr(value, digits)).removesuffix(".0")


def apart(first: Number, second: Number) -> tuple[str, str]:
    """Two numbers, with as many digits as it takes to tell them apart."""
    digits = next((digits for digits in (6, 10, 16, 24) if number(first, digits) != number(second, digits)), 45)
    return number(first, digits), number(second, digits)


def count(many: int, noun: str) -> str:
    return f"{many} {noun}{'s' * (many != 1)}"


def coefficient(value: int) -> str:
    """A factor as it stands before a symbol, in text or in LaTeX: nothing for 1."""
    return "" if value == 1 else f"{value} "


def tuple_of(values: Iterable[Number]) -> str:
    shown = [number(value) for value in values]
    return shown[0] if len(shown) == 1 else f"({', '.join(shown)})"


def assignments(point: Point, symbols: Iterable[sp.Symbol]) -> str:
    return ", ".join(
        symbol.example(int(point[symbol]))
        if isinstance(symbol, Arbitrary)
        else f"{symbol} = {number(point[symbol], 12)}"
        for symbol in symbols
    )


def equations(*lines: tuple[str, str]) -> str:
    """Indented lines, aligned at their equals signs."""
    width = max(len(left) for left, _ in lines)
    return "\n".join(f"  {left:<{width}} = {right}" for left, right in lines)


def formula(value: Any) -> str:
    try:
        text = f"[{', '.join(map(formula, value))}]" if isinstance(value, list) else sp.sstr(value, full_prec=False)
    except ValueError:  # Python refuses to print an integer of thousands of digits
        return "a formula with a very long number in it"
    return text if len(text) <= _MAX_WIDTH else f"{text[:_MAX_WIDTH]}…"


def as_read(answer: object, reading: Any, subject: str = "Your text") -> str:
    """A line that shows how text was understood, since 1/2x and √2x can each be read in two ways."""
    texts = [part for part in (answer if isinstance(answer, list | tuple) else [answer]) if isinstance(part, str)]
    advice = "\nA slash divides by the next factor alone. To divide by a product, put it in brackets: 1/(2x)."
    doubtful = any(_SLASH_THEN_PRODUCT.search(text) for text in texts)
    return f"{subject} was read as {formula(reading)}{advice * doubtful}" if texts else ""


def paragraphs(*parts: str) -> str:
    return "\n".join(part for part in parts if part)


def argument(value: Any) -> str:
    """A value as code that can be pasted, unless it is large."""
    if not isinstance(value, np.ndarray):
        return repr(value.item() if isinstance(value, np.generic) else value)[:_MAX_WIDTH]
    if value.size > _MAX_SHOWN:
        return f"<an array of shape {value.shape}>"
    return f"np.array({value.tolist()})"


def rounded(values: Any, digits: int = 6) -> str:
    formatter: Any = {"float_kind": lambda value: f"{value + 0.0:.{digits}g}"}
    text = np.array2string(np.asarray(values), sys.maxsize, separator=", ", formatter=formatter, threshold=_MAX_SHOWN)
    return text.replace("\n", "")


def latex_number(text: str) -> str:
    mantissa, _, exponent = text.partition("e")
    if text == "undefined" or "∞" in text:
        return text.replace("undefined", r"\text{undefined}").replace("∞", r"\infty")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent.lstrip("+-").isdigit() else text


def latex_matrix(rows: Sequence[Sequence[Number]]) -> str:
    body = r" \\ ".join(" & ".join(latex_number(number(entry, 4)) for entry in row) for row in rows)
    return rf"\begin{{pmatrix}} {body} \end{{pmatrix}}"


def latex_assignments(point: Point, symbols: Iterable[sp.Symbol]) -> str:
    numbers = (symbol for symbol in symbols if not isinstance(symbol, Arbitrary))
    return r",\quad ".join(f"{sp.latex(symbol)} = {latex_number(number(point[symbol]))}" for symbol in numbers)
