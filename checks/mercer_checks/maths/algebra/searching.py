"""The search for a counterexample among the values that the symbols may take."""

import contextlib
import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

import sympy as sp

from mercer_checks.checking import CannotTell
from mercer_checks.maths.algebra.domains import FAR, Domain, Values, to_point
from mercer_checks.maths.algebra.edges import switches, zeros_of
from mercer_checks.maths.algebra.far import far_points
from mercer_checks.maths.parsing.arithmetic import TooCostly, mp
from mercer_checks.maths.parsing.evaluation import Point, real_at, rounding

T = TypeVar("T")

_EXTREME = tuple(sign * Fraction(size) for size in (101, 1000, 10**6, "1/1000", "1/1000000") for sign in (1, -1))
# Functions with jumps or corners can be wrong in one small place, so they get a longer search.
_ROUGH = (sp.Piecewise, sp.Max, sp.Min, sp.Abs, sp.sign, sp.floor, sp.ceiling, sp.Mod, sp.Heaviside, sp.KroneckerDelta)
_SMALL_POINTS, _DRAWN_POINTS, _ROUGH_FACTOR = 16, 40, 10
_ENOUGH, _TOO_FEW, _FURTHER_POINTS = 30, 5, 800
_MOST_SWITCHES, _LINES = 12, 2


class Undefined(Exception):
    """There is nothing to compare at this point, so it does not count as tried."""


class NothingCompared(CannotTell):
    """Too few points were left for a pass to mean anything."""


def landmarks(expressions: Iterable[sp.Basic]) -> list[Fraction]:
    """The numbers written in an answer, and their neighbours: where it is likeliest to change its behaviour."""
    numbers = {Fraction(int(n.p), int(n.q)) for e in expressions for n in e.atoms(sp.Rational)}
    nearest = sorted(numbers, key=lambda number: (-abs(number), number))[:12]
    return sorted({sign * number + step for number in nearest for sign in (1, -1) for step in (-1, 0, 1)})


def samples(domain: Domain, expressions: Sequence[sp.Basic]) -> Iterator[Values]:
    """Small integers first, then a seeded mix of fractions, extremes and the expressions' own landmarks."""
    return _within(domain, _samples(domain, expressions))


def generic_samples(domain: Domain, expressions: Sequence[sp.Basic] = ()) -> Iterator[Values]:
    """Points with nothing special about them, at several scales, around 0 and around the landmarks."""
    rng, marks = random.Random(1), landmarks(expressions) or [Fraction(0)]

    def draw(symbol: sp.Symbol, count: int) -> Fraction:
        if symbol in domain.listed or symbol in domain.spans:
            return _draw(rng, domain, symbol, domain.simple(symbol), plain=True)
        scale = (3, 1, 10, Fraction(1, 10), 1, 100, Fraction(1, 100))[count // 2 % 7]
        value = scale * Fraction(rng.randint(50, 1000), 1009) * rng.choice((1, -1) if count > 1 else (1 - 2 * count,))
        value += rng.choice(marks) if rng.random() < 0.3 else 0
        value = Fraction(round(3 * value)) if symbol.is_integer else value
        return _allowed(domain, symbol, value)

    return _within(domain, ({s: draw(s, count) for s in domain.symbols} for count in range(_FURTHER_POINTS)))


def _within(domain: Domain, points: Iterator[Values]) -> Iterator[Values]:
    """Those that meet the conditions, each once."""
    seen = set()
    for values in points:
        if (key := tuple(values.values())) not in seen and (not domain.conditions or domain.meets(to_point(values))):
            yield values
        seen.add(key)


def _samples(domain: Domain, expressions: Sequence[sp.Basic]) -> Iterator[Values]:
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
    yield from _near_the_ends(domain, rng)
    if rough:
        near = [[m for m in marks if domain.allows(s, m)] or plain for s, plain in zip(symbols, simple, strict=True)]
        count = _DRAWN_POINTS * effort
        drawn = ([rng.choice(values) for values in near] for _ in range(count))
        for chosen in itertools.product(*near) if math.prod(map(len, near)) <= count else drawn:
            yield dict(zip(symbols, chosen, strict=True))


def _near_the_ends(domain: Domain, rng: random.Random) -> Iterator[Values]:
    """Each symbol just inside each end of its intervals; then all at their lowest, and all at their highest."""
    ends: dict[sp.Symbol, list[Fraction]] = {}
    for symbol in (each for each in domain.symbols if each in domain.spans and each not in domain.listed):
        for low, high in domain.spans[symbol]:
            step = min(high - low, 8) / 1000
            near = (Fraction(f"{end:.12g}") for end in (low + step, high - step) if abs(end) < FAR - 1)
            ends[symbol] = [*ends.get(symbol, ()), *(value for value in near if domain.allows(symbol, value))]
    singly = [{symbol: value} for symbol, values in ends.items() for value in values]
    together = [{symbol: values[at] for symbol, values in ends.items() if values} for at in (0, -1) if len(ends) > 1]
    for fixed in (*singly, *together):
        yield {symbol: _draw(rng, domain, symbol, (), plain=True) for symbol in domain.symbols} | fixed


def _at_the_switches(domain: Domain, expressions: Sequence[sp.Basic]) -> Iterator[Point]:
    """The points at which a formula changes its case, and one on each side. Drawn points seldom fall there."""
    every = [each for each in switches(expressions) if each.free_symbols <= set(domain.symbols)]
    if not every or rounding(expressions) or not all(symbol.is_real for symbol in domain.symbols):
        return  # a float does not say just where that is
    for switch, values in itertools.product(every[:_MOST_SWITCHES], itertools.islice(generic_samples(domain), _LINES)):
        start, line = to_point(values), switch
        if isinstance(switch, sp.floor) and (step := real_at(switch, start)) is not None:
            line = switch.args[0] - int(step) - 1
        movable = sorted(line.free_symbols - set(domain.listed), key=lambda each: (bool(each.is_integer), each.name))
        easy = (each for each in movable if len(line.free_symbols) == 1 or line.is_rational_function(each))
        if (symbol := next(easy, None)) is None:
            continue
        line = line.xreplace({other: sp.Rational(at) for other, at in values.items() if other != symbol})
        for edge in zeros_of(line, symbol):
            middle, step = (mp.nint(edge), 1) if symbol.is_integer else (edge, mp.mpf("1e-5") * (abs(edge) or 1))
            for point in filter(domain.has, ({**start, symbol: middle + side * step} for side in (0, 1, -1))):
                if not any(0 < abs(real_at(each, point) or 0) < 1e-40 for each in every):  # rounding would decide
                    yield point


def search(domain: Domain, expressions: Sequence[sp.Basic], fault: Callable[[Point], T | None]) -> tuple[T | None, int]:
    """The fault at the simplest point that has one, or None; and the number of points tried."""
    tried = costly = 0
    few_exist = all(symbol.is_integer for symbol in domain.symbols)

    def further() -> Iterator[Values]:
        """For a target such as √(1 - x² - y²), which most points miss."""
        if not set(domain.symbols) <= set(domain.listed):
            yield from itertools.takewhile(lambda _: tried + costly < _ENOUGH, generic_samples(domain, expressions))

    for values in _within(replace(domain, conditions=()), itertools.chain(samples(domain, expressions), further())):
        try:
            found = fault(to_point(values))
        except TooCostly:
            costly += 1
            continue
        except Undefined:
            continue
        tried += 1
        if found is not None:
            return _shrink(domain, values, found, fault), tried
    far = map(to_point, far_points(domain, expressions, generic_samples(domain)))
    for point in itertools.chain(_at_the_switches(domain, expressions), far):
        with contextlib.suppress(TooCostly, Undefined):
            if (found := fault(point)) is not None:
                return found, tried
    if costly > tried:
        raise CannotTell(f"The answer could be evaluated at only {tried} of {tried + costly} points.")
    if tried < (1 if few_exist or set(domain.symbols) <= set(domain.listed) else _TOO_FEW):
        raise NothingCompared(f"The target has a value at {f'only {tried}' if tried else 'none'} of the points tried.")
    return None, tried


def _by_total_rank(choices: Sequence[Sequence[Fraction]]) -> Iterator[list[Fraction]]:
    for total in range(sum(len(values) - 1 for values in choices) + 1):
        for bumps in itertools.combinations_with_replacement(range(len(choices)), total):
            ranks = [bumps.count(i) for i in range(len(choices))]
            if all(rank < len(values) for rank, values in zip(ranks, choices, strict=True)):
                yield [values[rank] for rank, values in zip(ranks, choices, strict=True)]


def _draw(
    rng: random.Random, domain: Domain, symbol: sp.Symbol, special: Sequence[Fraction], *, plain: bool = False
) -> Fraction:
    chance = 1 if plain else rng.random()
    if chance < 0.2 or symbol in domain.listed:
        return rng.choice(domain.simple(symbol))
    if chance < 0.45:
        return rng.choice(special)
    value = Fraction(rng.randint(-64, 64)) if symbol.is_integer else Fraction(rng.randint(-4000, 4000), 1000)
    if spans := domain.spans.get(symbol):
        low, high = map(Fraction, rng.choice(spans))
        bounded = max(-low, high) < FAR or high - low < FAR
        value = low + (high - low) * abs(value) / (64 if symbol.is_integer else 4) if bounded else value
        value = value if bounded else low + abs(value) if abs(low) < abs(high) else high - abs(value)
        value = Fraction(round(value)) if symbol.is_integer else Fraction(f"{float(value):.12g}")
    return _allowed(domain, symbol, value)


def _allowed(domain: Domain, symbol: sp.Symbol, value: Fraction) -> Fraction:
    for each in (value, -value):
        if domain.allows(symbol, each):
            return each
    return domain.simple(symbol)[0]


def _shrink(domain: Domain, values: Values, found: T, fault: Callable[[Point], T | None]) -> T:
    for symbol in domain.symbols:
        larger = range(7, min(int(values[symbol]), 65)) if symbol.is_integer else ()
        for simpler in (*domain.simple(symbol), *map(Fraction, larger)):
            if simpler == values[symbol]:
                break
            try:
                point = to_point(trial := values | {symbol: simpler})
                again = fault(point) if domain.allows(symbol, simpler) and domain.meets(point) else None
            except (TooCostly, Undefined):
                continue
            if again is not None:
                values, found = trial, again
                break
    return found
