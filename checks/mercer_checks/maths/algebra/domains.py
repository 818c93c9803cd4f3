"""The symbols of an exercise, the values that each may take, and the search for a counterexample among them."""

import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeVar

import sympy as sp

from mercer_checks.checking import CannotTell
from mercer_checks.maths.parsing.evaluation import Point, TooCostly, mp, rounding
from mercer_checks.maths.parsing.grammar import Group
from mercer_checks.maths.parsing.trees import plain_name

T = TypeVar("T")

# "x y" for real symbols, or {"x y": "real", "n": "positive integer", "k": range(5)}
Where = str | Mapping[str, str | Sequence[int]]

_KINDS = ("real", "positive", "nonnegative", "integer", "positive integer", "nonnegative integer")
_SIMPLE = tuple(map(Fraction, (1, 0, 2, -1, 3, -2, 0.5, 4, -3, 5, -0.5, 6)))
_EXTREME = tuple(sign * Fraction(size) for size in (101, 1000, 10**6, "1/1000", "1/1000000") for sign in (1, -1))
# Functions with jumps or corners can be wrong in one small place, so they get a longer search.
_ROUGH = (sp.Piecewise, sp.Max, sp.Min, sp.Abs, sp.sign, sp.floor, sp.ceiling, sp.Mod, sp.Heaviside, sp.KroneckerDelta)
_SMALL_POINTS, _DRAWN_POINTS, _ROUGH_FACTOR = 16, 40, 10


@dataclass(frozen=True)
class Domain:
    """Symbols that carry their assumptions, and for some of them the only values to try."""

    symbols: tuple[sp.Symbol, ...]
    listed: Mapping[sp.Symbol, tuple[Fraction, ...]]

    @property
    def names(self) -> dict[str, Any]:
        return {symbol.name: symbol for symbol in self.symbols}

    def adding(self, symbols: Iterable[sp.Symbol]) -> "Domain":
        return Domain((*self.symbols, *sorted(set(symbols) - set(self.symbols), key=str)), self.listed)

    def allows(self, symbol: sp.Symbol, value: Fraction) -> bool:
        if symbol in self.listed:
            return value in self.listed[symbol]
        if symbol.is_integer and (value.denominator != 1 or abs(value) > 10_000):
            return False
        return value > 0 if symbol.is_positive else value >= 0 or not symbol.is_nonnegative

    def simple(self, symbol: sp.Symbol) -> Sequence[Fraction]:
        return self.listed.get(symbol) or [value for value in _SIMPLE if self.allows(symbol, value)]


@dataclass(frozen=True)
class Space:
    """Where a kernel lives: the coordinates of two points x and z, and any parameters."""

    x: tuple[sp.Symbol, ...]
    z: tuple[sp.Symbol, ...]
    parameters: Domain

    @property
    def domain(self) -> Domain:
        return Domain((*self.x, *self.z, *self.parameters.symbols), self.parameters.listed)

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
    symbols, listed = [], {}
    for names, kind in ({where: "real"} if isinstance(where, str) else where).items():
        for name in map(plain_name, names.replace(",", " ").split()):
            if not isinstance(kind, str):
                symbols.append(sp.Symbol(name, integer=True))
                listed[symbols[-1]] = tuple(map(Fraction, kind))
            elif kind in _KINDS:
                symbols.append(sp.Symbol(name, **dict.fromkeys(kind.split(), True)))
            else:
                raise ValueError(f"{name} cannot be {kind!r}: give a range of integers, or one of {', '.join(_KINDS)}")
    return Domain(tuple(symbols), listed)


def space_of(dimension: int, where: Where) -> Space:
    """On the line the points are x and z; otherwise their coordinates are x1, x2, … and z1, z2, …."""
    suffixes = [""] if dimension == 1 else [str(i + 1) for i in range(dimension)]
    x, z = (tuple(sp.Symbol(letter + suffix, real=True) for suffix in suffixes) for letter in "xz")
    return Space(x, z, domain_of(where))


def _point_names(letter: str, coordinates: tuple[sp.Symbol, ...]) -> dict[str, Any]:
    whole = coordinates[0] if len(coordinates) == 1 else Group(coordinates)
    return {letter: whole} | {symbol.name: symbol for symbol in coordinates}


def to_point(values: Mapping[sp.Symbol, Fraction]) -> Point:
    return {symbol: mp.mpf(value.numerator) / value.denominator for symbol, value in values.items()}


def landmarks(expressions: Iterable[sp.Basic]) -> list[Fraction]:
    """The numbers written in an answer, and their neighbours: where it is likeliest to change its behaviour."""
    numbers = {Fraction(int(n.p), int(n.q)) for e in expressions for n in e.atoms(sp.Rational)}
    nearest = sorted(numbers, key=lambda number: (-abs(number), number))[:12]
    return sorted({sign * number + step for number in nearest for sign in (1, -1) for step in (-1, 0, 1)})


def samples(domain: Domain, expressions: Sequence[sp.Basic]) -> Iterator[dict[sp.Symbol, Fraction]]:
    """Small integers first, then a seeded mix of fractions, extremes and the expressions' own landmarks."""
    symbols = domain.symbols
    simple = [domain.simple(symbol) for symbol in symbols]
    if set(symbols) <= set(domain.listed):
        every = sorted(itertools.product(*simple), key=lambda values: sum(map(abs, values)))
        yield from (dict(zip(symbols, values, strict=True)) for values in every)
        return
    rough = any(expression.has(*_ROUGH) for expression in expressions)
    effort = 1 if not rough else 2 if any(e.has(sp.Sum, sp.Product) for e in expressions) else _ROUGH_FACTOR
    small = _SMALL_POINTS * effort * (4 if all(symbol.is_integer for symbol in symbols) else 1)
    for values in itertools.islice(_by_total_rank(simple), small):
        yield dict(zip(symbols, values, strict=True))
    # Far from the origin, a float's last digit can outgrow any fixed tolerance.
    marks = landmarks(expressions)
    special = marks + ([] if rounding(expressions) else list(_EXTREME))
    allowed = [[value for value in special if domain.allows(symbol, value)] for symbol in symbols]
    rng = random.Random(0)
    for _ in range(_DRAWN_POINTS * effort):
        yield {s: _draw(rng, domain, s, own or plain) for s, own, plain in zip(symbols, allowed, simple, strict=True)}
    if rough:
        near = [[m for m in marks if domain.allows(s, m)] or plain for s, plain in zip(symbols, simple, strict=True)]
        count = _DRAWN_POINTS * effort
        drawn = ([rng.choice(values) for values in near] for _ in range(count))
        for chosen in itertools.product(*near) if math.prod(map(len, near)) <= count else drawn:
            yield dict(zip(symbols, chosen, strict=True))


def search(domain: Domain, expressions: Sequence[sp.Basic], fault: Callable[[Point], T | None]) -> tuple[T | None, int]:
    """The fault at the simplest point that has one, or None; and the number of points tried."""
    tried = skipped = 0
    for values in samples(domain, expressions):
        try:
            found = fault(to_point(values))
        except TooCostly:
            skipped += 1
            continue
        tried += 1
        if found is not None:
            return _shrink(domain, values, found, fault), tried
    if skipped > tried:
        raise CannotTell(f"The answer could be evaluated at only {tried} of {tried + skipped} points.")
    return None, tried


def _by_total_rank(choices: Sequence[Sequence[Fraction]]) -> Iterator[list[Fraction]]:
    for total in range(sum(len(values) - 1 for values in choices) + 1):
        for bumps in itertools.combinations_with_replacement(range(len(choices)), total):
            ranks = [bumps.count(i) for i in range(len(choices))]
            if all(rank < len(values) for rank, values in zip(ranks, choices, strict=True)):
                yield [values[rank] for rank, values in zip(ranks, choices, strict=True)]


def _draw(rng: random.Random, domain: Domain, symbol: sp.Symbol, special: Sequence[Fraction]) -> Fraction:
    chance = rng.random()
    if chance < 0.2 or symbol in domain.listed:
        return rng.choice(domain.simple(symbol))
    if chance < 0.45:
        return rng.choice(special)
    value = Fraction(rng.randint(-64, 64)) if symbol.is_integer else Fraction(rng.randint(-4000, 4000), 1000)
    return value if domain.allows(symbol, value) else abs(value) or Fraction(1)


def _shrink(domain: Domain, values: dict[sp.Symbol, Fraction], found: T, fault: Callable[[Point], T | None]) -> T:
    for symbol in domain.symbols:
        larger = range(7, min(int(values[symbol]), 65)) if symbol.is_integer else ()
        for simpler in (*domain.simple(symbol), *map(Fraction, larger)):
            if simpler == values[symbol]:
                break
            try:
                again = fault(to_point(trial := values | {symbol: simpler}))
            except TooCostly:
                continue
            if again is not None:
                values, found = trial, again
                break
    return found
