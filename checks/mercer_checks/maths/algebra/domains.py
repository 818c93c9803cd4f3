"""The symbols of an exercise, and the values that each may take."""

import itertools
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from mercer_checks.checking import from_the_test
from mercer_checks.maths.algebra.edges import edges_of
from mercer_checks.maths.parsing import labels
from mercer_checks.maths.parsing.arbitrary import EXAMPLES, arbitrary
from mercer_checks.maths.parsing.arithmetic import mp
from mercer_checks.maths.parsing.evaluation import Point, value_at
from mercer_checks.maths.parsing.grammar import parse
from mercer_checks.maths.parsing.spelling import JOIN, spelled
from mercer_checks.maths.parsing.trees import Proposition, membership, plain_name
from mercer_checks.maths.parsing.values import Group, as_condition, scalar
from mercer_checks.maths.parsing.vocabulary import WORDS
from mercer_checks.readings import aside

# "x y" for real symbols, or {"x y": "real", "n": "positive integer", "k": range(5), "p": "0 < p < 1"}
Where = str | Mapping[str, str | Sequence[int] | sp.Set]
Values = dict[sp.Symbol, Fraction]

_KINDS = (
    "real", "positive", "nonnegative", "negative", "integer", "positive integer", "nonnegative integer", "complex",
)  # fmt: skip
_RELATION = re.compile("[<>≤≥≠∈]|!=")
_SIMPLE = tuple(map(Fraction, (1, 0, 2, -1, 3, -2, 0.5, 4, -3, 5, -0.5, 6)))
FAR = 10**7  # stands for the open end of a half-line


@dataclass(frozen=True)
class Domain:
    """Symbols that carry their assumptions, and for some of them the only values to try."""

    symbols: tuple[sp.Symbol, ...]
    listed: Mapping[sp.Symbol, tuple[Fraction, ...]]
    conditions: tuple[Boolean, ...] = ()
    spans: Mapping[sp.Symbol, tuple[tuple[float, float], ...]] = field(default_factory=dict)  # where those hold
    functions: Mapping[str, sp.Lambda] = field(default_factory=dict)
    _simple: dict[sp.Symbol, Sequence[Fraction]] = field(default_factory=dict, init=False, compare=False, repr=False)

    @property
    def names(self) -> dict[str, Any]:
        return {symbol.name: symbol for symbol in self.symbols} | dict(self.functions)

    def adding(self, symbols: Iterable[sp.Symbol]) -> "Domain":
        return replace(self, symbols=(*self.symbols, *sorted(set(symbols) - set(self.symbols), key=str)))

    def only(self, symbols: Collection[sp.Symbol]) -> "Domain":
        return replace(self, symbols=tuple(symbol for symbol in self.symbols if symbol in symbols))

    def fixing(self, symbols: Iterable[sp.Symbol], *values: Fraction) -> "Domain":
        return replace(self, listed={**self.listed, **dict.fromkeys(symbols, values)})

    def allows(self, symbol: sp.Symbol, value: Fraction) -> bool:
        if symbol in self.listed:
            return value in self.listed[symbol]
        if symbol.is_integer and (value.denominator != 1 or abs(value) > 10_000):
            return False
        return _has_its_sign(symbol, value) and (symbol not in self.spans or self.meets(to_point({symbol: value})))

    def meets(self, point: Point) -> bool:
        """Whether every condition holds that is about these symbols alone."""
        return all(value_at(each, point) for each in self.conditions if each.free_symbols <= point.keys())

    def has(self, point: Point) -> bool:
        """As `allows`, for real values that need not be fractions."""
        whole = all(abs(value - mp.nint(value)) < 1e-40 for symbol, value in point.items() if symbol.is_integer)
        listed = all(
            round(value.real) in self.listed[symbol] for symbol, value in point.items() if symbol in self.listed
        )
        return whole and listed and self.surrounds(point)

    def surrounds(self, point: Point) -> bool:
        """Whether the signs and the conditions hold, be the values whole or not."""
        return all(_has_its_sign(symbol, value.real) for symbol, value in point.items()) and self.meets(point)

    def simple(self, symbol: sp.Symbol) -> Sequence[Fraction]:
        if symbol not in self._simple:
            inside = [value for span in self.spans.get(symbol, ()) for value in _inside(*span)]
            allowed = (value for value in dict.fromkeys((*_SIMPLE, *inside)) if self.allows(symbol, value))
            self._simple[symbol] = self.listed.get(symbol) or tuple(allowed)
        return self._simple[symbol]


def _has_its_sign(symbol: sp.Symbol, value: Any) -> bool:
    if symbol.is_positive or symbol.is_negative:
        return bool(value > 0 if symbol.is_positive else value < 0)
    return value >= 0 or not symbol.is_nonnegative


def _inside(low: float, high: float) -> list[Fraction]:
    """Round numbers spread over a span, and its ends."""
    low, high = (high - 8 if low <= -FAR < high < FAR else low), (low + 8 if -FAR < low < FAR <= high else high)
    unit = Fraction(2) ** math.floor(math.log2((high - low) / 4)) if high > low else Fraction(1)
    marks = [unit * step for step in range(math.ceil(low / unit), math.floor(high / unit) + 1)]
    return sorted(marks, key=lambda mark: mark.denominator) + [Fraction(f"{end:.12g}") for end in (low, high)]


@dataclass(frozen=True)
class Space:
    """Where a kernel lives: the coordinates of two points x and z, and any parameters."""

    x: tuple[sp.Symbol, ...]
    z: tuple[sp.Symbol, ...]
    parameters: Domain

    @property
    def domain(self) -> Domain:
        return replace(self.parameters, symbols=(*self.x, *self.z, *self.parameters.symbols))

    @property
    def one_point(self) -> dict[str, Any]:
        """The names in a function of x."""
        return _point_names("x", self.x) | self.parameters.names

    @property
    def two_points(self) -> dict[str, Any]:
        """The names in a kernel."""
        return self.one_point | _point_names("z", self.z)

    def at_z(self, expression: sp.Expr) -> sp.Expr:
        return expression.xreplace(dict(zip(self.x, self.z, strict=True)))


def domain_of(where: Where) -> Domain:
    symbols: dict[str, sp.Symbol] = {}
    listed, stated = {}, []
    defined: dict[str, tuple[list[str], str]] = {}
    for names, kind in _declarations(where):
        if "(" in names:
            name, *variables = map(plain_name, re.findall(r"[^\s(),]+", names))
            if kind == "real":
                symbols[name] = arbitrary(name, tuple(variables))
                listed[symbols[name]] = EXAMPLES
            else:
                defined[name] = variables, kind
            continue
        base, condition = _kind_and_condition(names, kind)
        for name in map(plain_name, names.replace(",", " ").split()):
            if isinstance(base, str) and base != "boolean":
                symbol = sp.Symbol(name, **dict.fromkeys(base.split(), True))
            else:
                symbol = (Proposition if isinstance(base, str) else sp.Symbol)(name, integer=True)
                listed[symbol] = tuple(map(Fraction, (1, 0) if isinstance(base, str) else base))
            symbols.setdefault(name, symbol)
            stated += [] if condition is None else [(symbols[name], condition)]
    with from_the_test("`where`"):
        conditions = tuple(dict.fromkeys(_condition(each, symbol, symbols) for symbol, each in stated))
        functions = {name: _function(name, *parts, symbols) for name, parts in defined.items()}
    if strays := set().union(*(each.free_symbols for each in conditions)) - set(symbols.values()):
        raise ValueError(f"the test's `where` uses {min(map(str, strays))} without declaring it")
    parts = [part for each in conditions for part in sp.And.make_args(each)]
    own = {symbol: sp.And(*(part for part in parts if part.free_symbols == {symbol})) for symbol in symbols.values()}
    spans = {symbol: _spans(condition, symbol) for symbol, condition in own.items() if condition is not sp.true}
    domain = Domain(tuple(symbols.values()), listed, tuple(parts), spans, functions)
    if empty := [symbol for symbol in domain.symbols if not domain.simple(symbol)]:
        raise ValueError(f"the test's `where` leaves {empty[0]} no value")
    for symbol, ends in spans.items():
        if symbol.is_integer and ends and ends[-1][1] - ends[0][0] <= 30:
            whole = map(Fraction, range(math.floor(ends[0][0]), math.ceil(ends[-1][1]) + 1))
            domain = domain.fixing([symbol], *(value for value in whole if domain.allows(symbol, value)))
    return domain


def _declarations(where: Where) -> Iterator[tuple[str, Any]]:
    """Text such as "x y, 0 < p < 1" declares every name in it."""
    if not isinstance(where, str):
        yield from where.items()
        return
    for part in labels.items(where):
        if not _RELATION.search(part):
            yield from ((name, "real") for name in re.findall(r"[^\s(]+(?:\(.*?\))?", part))
            continue
        # Beside an inequality, R and i are symbols. So is e, if nothing else is.
        text = re.sub(r"∈\s*R\b|\bU(?=\s*[(\[{])", "", spelled(part, {}).replace(f"Delta{JOIN}", "Delta"))
        words = re.findall(r"(?<![\w.])[^\W\d][\w\u0300-\u036f]*", text)
        own = [w for w in words if WORDS.get(w, "GREEK") == "GREEK" or w == "gamma" or (len(w) == 1 and w != "e")]
        yield " ".join(own or words), part


def _kind_and_condition(names: str, kind: Any) -> tuple[str | Sequence[int], Any]:
    if isinstance(kind, sp.Set):
        return "real", kind
    if not isinstance(kind, str) or kind in (*_KINDS, "boolean"):
        return kind, None
    first, _, rest = kind.partition(",")
    if first in _KINDS:
        return first, rest
    if _RELATION.search(kind) or kind.lstrip()[:1] in ("(", "[", "]"):
        return "real", kind
    kinds = ", ".join((*_KINDS, "boolean"))
    raise ValueError(f"{names} cannot be {kind!r}: give a range of integers, an inequality, or one of {kinds}")


def _condition(stated: Any, symbol: sp.Symbol, names: Mapping[str, sp.Symbol]) -> Boolean:
    if isinstance(stated, sp.Set):
        return membership(symbol, stated, names)
    return as_condition(parse(spelled(stated, names), names, about=symbol.name), symbol)


def _function(name: str, arguments: list[str], body: str, names: Mapping[str, sp.Symbol]) -> sp.Lambda:
    own = {argument: sp.Symbol(argument, real=True) for argument in arguments}
    scope = {**names, **own}
    with aside():
        formula = scalar(parse(spelled(body, scope), scope))
    if not formula.free_symbols <= set(scope.values()):
        raise ValueError(f"the test's {name} uses a symbol that is not declared")
    return sp.Lambda(tuple(own.values()), formula)


def _spans(condition: Boolean, symbol: sp.Symbol) -> tuple[tuple[float, float], ...]:
    edges = sorted({float(edge) for edge in edges_of(condition, symbol) or ()})
    ends = [min([0, *edges]) - FAR, *edges, max([0, *edges]) + FAR]
    return tuple(span for span in itertools.pairwise(ends) if value_at(condition, {symbol: mp.mpf(sum(span)) / 2}))


def space_of(dimension: int, where: Where) -> Space:
    """On the line the points are x and z; otherwise their coordinates are x1, x2, … and z1, z2, …."""
    suffixes = [""] if dimension == 1 else [str(i + 1) for i in range(dimension)]
    x, z = (tuple(sp.Symbol(letter + suffix, real=True) for suffix in suffixes) for letter in "xz")
    return Space(x, z, domain_of(where))


def _point_names(letter: str, coordinates: tuple[sp.Symbol, ...]) -> dict[str, Any]:
    whole = coordinates[0] if len(coordinates) == 1 else Group(coordinates)
    return {letter: whole} | {symbol.name: symbol for symbol in coordinates}


def to_point(values: Mapping[sp.Symbol, Fraction]) -> Point:
    point = {symbol: mp.mpf(value.numerator) / value.denominator for symbol, value in values.items()}
    # A complex symbol gets an imaginary part that has no simple relation to its real part, and at times exceeds 2π.
    turned = {
        s: mp.j * ((7 * v.numerator + 3 * n) % 11 - 6) * (1.75 if v.denominator > 2 and abs(v) > 2 else 0.5)
        for n, (s, v) in enumerate(values.items())
        if not s.is_real
    }
    return point | {symbol: point[symbol] + part for symbol, part in turned.items()}
