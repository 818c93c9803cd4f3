"""Integrals: from ∫₀¹ x dx to a call of `integrate`, and what that stands for."""

import re
from typing import Any

import sympy as sp

from mercer_checks.checking import CannotTell, UnknownNotation
from mercer_checks.maths.parsing.brackets import depth_at
from mercer_checks.maths.parsing.spelling import JOIN
from mercer_checks.maths.parsing.trees import work_out
from mercer_checks.maths.parsing.vocabulary import WORDS
from mercer_checks.readings import is_the_tests

_GAP = rf"[\s{JOIN}]*"
_GREEK = "|".join(word for word, kind in WORDS.items() if kind == "GREEK")
_VARIABLE = rf"(?:{_GREEK}|gamma|[A-Za-z]\d?)(?![^\W_d])"
_DIFFERENTIAL = re.compile(rf"\*?{_GAP}(?<!lamb)(?<!\bmo)d{_GAP}(?P<variable>{_VARIABLE})(?!{_GAP}\^)")
# ∫₀^12x may run to 1 or to 12, and ∫₀^2π x to 2 or to 2π
_UNBRACKETED = rf"[\d.]+(?=[\s_^(]|{JOIN}(?!pi|{_GREEK})[a-z]{{2}})|[A-Za-z]+\d?(?=[\s_^({JOIN}])"
_END = re.compile(rf"{_GAP}([_^]){_GAP}(?:(?=[({{])|(-?{_GAP}(?:{_UNBRACKETED})))")
_DIVISOR = re.compile(rf"(?<=\}})\{{|\s*/\s*[\w{JOIN}]*[({{]|\s*\^\s*[({{]|\s*[/^]\s*[\w.{JOIN}]+")
_END_OF_TERM = re.compile(r"(?<![*/^])(?<!\d[eE])[-+±∓]|[=≈≠<>,;)\]}⟩]")
_BOUND = re.compile(rf",\s*\(?\s*({_VARIABLE})\s*,")


class Antiderivative(sp.Function):  # type: ignore[misc]
    """Any function whose derivative by the second argument is the first. So it has no one value at a point."""

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        integrand, variable = self.args
        return integrand if symbol == variable else Antiderivative(integrand.diff(symbol), variable)


def as_calls(text: str) -> str:
    """Spelled text with `integrate(…)` for each ∫, the innermost first."""
    if "∫" in text and len(_DIFFERENTIAL.findall(text, text.find("∫"))) != text.count("∫"):
        raise UnknownNotation("∫")
    while (start := text.rfind("∫")) >= 0:
        ends, at = _ends(text, start + 1)
        differential = _DIFFERENTIAL.search(text, at)
        if not differential or set(ends) not in ({"_", "^"}, set()):
            raise UnknownNotation("∫")
        body, stop, variable = text[at : differential.start()], differential.end(), differential["variable"]
        if not body.strip(f" {JOIN}") and (term := _term_at(text, stop)):  # ∫ dx x², as physicists write it
            body, stop = term.lstrip(f"* {JOIN}"), stop + len(term)
        elif not body.strip(f" {JOIN}") or depth_at(body, len(body)):
            stop = _end_of_quotient(text, stop, depth_at(text, at))
            body += "*1" if body.strip(f" {JOIN}")[-1:] not in ("", "{", "(") else "1"
            body += text[differential.end() : stop]
        elif text[stop:].lstrip().startswith("/"):  # ∫ x dx/(1 + x²)
            stop = _end_of_quotient(text, stop, depth_at(text, at))
            body = f"({body}){text[differential.end() : stop]}"
        limits = f"({variable}, {ends['_']}, {ends['^']})" if ends else variable
        text = f"{text[:start]} integrate({body}, {limits}) {text[stop:]}"
    return text.strip()


def bound_names(text: str) -> list[str]:
    """The variables of definite integrals, which need not be declared."""
    return [name for name in _BOUND.findall(text) if name != "oo"] if re.search("[Ii]ntegra", text) else []


def _ends(text: str, at: int) -> tuple[dict[str, str], int]:
    ends: dict[str, str] = {}
    while len(ends) < 2 and (found := _END.match(text, at)):
        at = found.end() if found[2] else _closed(text, found.end() + 1, depth_at(text, found.end()))
        ends[found[1]] = found[2] or f"({text[found.end() + 1 : at - 1]})"
    if text[at:].lstrip().startswith(("_", "^")):
        raise UnknownNotation("∫")
    return ends, at


def _closed(text: str, at: int, depth: int) -> int:
    """The first place from there on at which only so many brackets are open."""
    while depth_at(text, at) > depth and at < len(text):
        at += 1
    return at


def _term_at(text: str, at: int) -> str:
    """The factors from there on, up to a sign or a closing bracket."""
    ends = (end.start() for end in _END_OF_TERM.finditer(text, at) if depth_at(text, end.start()) == depth_at(text, at))
    term = text[at : next(ends, len(text))]
    return term if term.strip(f" {JOIN}")[:1] not in ("", "/") else ""


def _end_of_quotient(text: str, at: int, depth: int) -> int:
    """Of frac{dx}{…} and dx/…, where the differential stands above the line."""
    at = _closed(text, at, depth)
    while found := _DIVISOR.match(text, at):
        at = _closed(text, found.end(), depth)
    return at


def integral(body: sp.Expr, limits: list[list[sp.Expr]]) -> Any:
    """The limits are [x] or [x, a, b], from the inside out."""
    for variable, *ends in limits:
        if not isinstance(variable, sp.Symbol) or len(ends) not in (0, 2):
            raise UnknownNotation("those limits of an integral")
        if not (ends or is_the_tests()):
            raise CannotTell("It holds an integral that is not worked out. Give the antiderivative itself.")
        if ends:
            own = sp.Dummy(variable.name, real=True)
            body = work_out(sp.Integral(body.xreplace({variable: own}), (own, *ends)))
        else:
            body = Antiderivative(body, variable)
    return body
