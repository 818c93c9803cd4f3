"""What a piece of text gives as its answer, once labels and working are set aside."""

import re
from typing import Any

import sympy as sp

from mercer_checks.checking import CannotTell, UnknownNotation, Unreadable
from mercer_checks.maths.algebra.comparing import agrees, values_of
from mercer_checks.maths.algebra.domains import Domain
from mercer_checks.maths.parsing import labels, values
from mercer_checks.maths.parsing.arbitrary import EXAMPLES, Arbitrary
from mercer_checks.maths.parsing.arithmetic import NOISE, Number, mp
from mercer_checks.maths.parsing.evaluation import real_at
from mercer_checks.maths.parsing.grammar import parse
from mercer_checks.maths.parsing.notation import tokens
from mercer_checks.maths.parsing.spelling import spelled
from mercer_checks.maths.parsing.trees import Names, Proposition, plain_name
from mercer_checks.maths.parsing.values import Group
from mercer_checks.readings import aside, choose, is_the_tests, of_the_test, overlook

_RESTATED = re.compile(
    r"(?:[=≈]|\bor|(\s\()(?:≈|or)?)\s*(?P<number>-?\d*(?:\.(?P<places>\d+)|\d(?= *%))) *(?P<cent>%?)(?(1)\))$"
)
_ROUNDING = 0.05  # how far apart, in proportion, two numbers in one chain may be


def result(text: str, names: Names) -> Any:
    """Of "f(x) = A = B", and of "A = B" where that is true, B. Of "a = 1, b = 2", the list of values."""
    text = _exact_part(spelled(text, names), names)
    if named := _named_values(text, names):
        _overlook_or([label for label, _ in named], text)
        return _listed(named)
    *steps, last = _sides(text, names)
    if len(steps) == 1 and last in names and not labels.is_label(steps[0], names):  # "3 = x"
        turned = parse(steps[0], names)
        if isinstance(turned, sp.Expr) and names[last] not in turned.free_symbols:
            return turned
    value = parse(last, names)
    if steps and not labels.is_label(steps[0], names):
        _require_working(_first_step(steps, names), value, names)
    elif steps and isinstance(value, sp.Expr) and names.get(steps[0]) in value.free_symbols:
        raise CannotTell(f"{steps[0]} stands on both sides, so this may be an equation. Give the formula alone.")
    elif steps and _are_shuffled(labels.items(labels.as_a_row(steps[0]).strip("()[]"))):
        raise CannotTell(f"It gives its coordinates in the order {steps[0]}. Give them in the usual order.")
    is_restated = isinstance(value, Group) and value.brackets == "or" and "or" in last  # "x(x + 1) or x² + x"
    return (
        value.items[0]
        if is_restated and all(_agree(value.items[0], other, names) for other in value.items[1:])
        else value
    )


def statement(text: str, names: Names) -> Any:
    """As `result`, except that whatever says something of the exercise's symbols stays a condition."""
    plain = _exact_part(spelled(text, names), names)
    named = _named_values(plain, names)
    *steps, last = _sides(plain, names)
    if named and not all(_symbols(label, names) or _applies(label, names) for label, _ in named):
        return _listed(named)
    if solutions := _points(named):
        equations = ([values.relate(parse(label, names), "=", at) for label, at in each] for each in solutions)
        return sp.Or(*(sp.And(*each) for each in equations))
    joins_a_claim = any(isinstance(names.get(item), Proposition) for item in labels.items(last)[1:])
    if not steps or not labels.is_label(steps[0], names) or joins_a_claim or _applies(steps[0], names):
        return parse("=".join([*steps, last]), names)
    value, symbols = parse(last, names), _symbols(steps[0], names)
    if symbols and _is_a_system([*steps, last], names):
        return parse("=".join([*steps, last]), names)
    if len(symbols) == 1 and isinstance(value, Group) and "," in last and len(labels.items(last)) > 1:
        value = Group(value.items, "or")  # x = 1, 2, 3
    if len(symbols) > 1 and isinstance(value, Group):
        points = value.items if all(isinstance(item, Group) for item in value.items) else [value]
        if all(len(point.items) == len(symbols) for point in points):
            return sp.Or(*(sp.And(*map(values.relate, symbols, "=" * len(symbols), point.items)) for point in points))
    return values.relate(symbols[0], "=", value) if len(symbols) == 1 else value


def label_of(text: str, names: Names) -> str:
    """The name that the text starts with, as y in "y = 2x"; or nothing."""
    *steps, _ = labels.sides(next(iter(labels.items(spelled(text, names))), ""))
    return steps[0] if steps and labels.is_label(steps[0], names) else ""


def labels_of(text: str, names: Names) -> list[str]:
    """The a and b of "a = 1, b = 2"."""
    return [chain[0] for chain in _chains(spelled(text, names), names)]


def in_order(wanted: list[str], text: str, names: Names, *, always: bool = False) -> str:
    """If the text gives values to just those labels, as in "Q* = 2, P* = 6", its values in their order.

    Equations in the exercise's symbols stay equations, unless `always`.
    """
    chains = _chains(spelled(text, names), names) if wanted else []
    given = [chain[0] for chain in chains]
    order, own = (list(map(without_star, side)) for side in (wanted, given))
    is_a_system = not always and all(_symbols(label, names) for label in (*wanted, *given))
    if not chains or is_a_system or sorted(order) != sorted(own) or len(set(order)) < len(order):
        return text
    _overlook_or(given, spelled(text, names))
    return ", ".join(f"({chains[own.index(label)][-1]})" for label in order)


def without_star(label: str) -> str:
    return re.sub(r"\^?\{?\*\}?$", "", label)


def usual_order(order: list[str], *, usual: bool = False) -> list[str]:
    """The order that an answer's labels stand for, if the target has none. If `usual`, their own is the convention."""
    by_alphabet = sorted(order, key=lambda label: (len(label), label))
    if by_alphabet == order or is_the_tests():
        return order
    meanings = "in that order", "in the order of the alphabet"
    return by_alphabet if _are_shuffled(order) or choose("order", ", ".join(order), *meanings, usual=usual) else order


def set_condition(text: str, symbol: sp.Symbol) -> Any:
    """The condition on the symbol for lying in the set that the text describes."""
    names = {symbol.name: symbol}
    text = _without_names(spelled(text, names), symbol.name)
    left, sign, right = text.partition("=")
    left = left.strip(" :")
    if sign and not right.startswith(("=", "<", ">")) and left != symbol.name and labels.is_label(left, names):
        text = right.strip()  # "S = …"
    value = parse(text, names, about=symbol.name)
    return values.as_condition(values.solution_set(value), symbol)


def _without_names(text: str, variable: str) -> str:
    """Of "x = 1, 2" and "x1 = 1, x2 = 2", the values alone."""
    label = re.compile(rf"{re.escape(variable)}\d?\s*=(?!=)")
    first, *others = labels.items(text) or [""]
    are_named = others and label.match(first) and not re.search(r"[<>≠∈=]", label.sub("", text))
    are_values = are_named and not re.search(
        rf"(?<![A-Za-z]){re.escape(variable)}(?![A-Za-z])|[\[{{]", label.sub("", text)
    )
    return label.sub("", text).strip() if are_values else text


def _sides(text: str, names: Names) -> list[str]:
    """As `labels.sides`. Working is not judged, but no other part may offer a different result."""
    parts, sides = labels.chain(text), labels.sides(text)
    for part in parts[1:-1]:
        if re.fullmatch(r"\W*|[-\d./]+ +[^\W\d]\w*", part):  # "y =/= 4", and "x = 3 y = 1" with no comma
            raise UnknownNotation(f"= {part} =")
    rivals = [part for part in parts[1:-1] if re.fullmatch(r"[-\d.]+", part)] + [p for p in parts if p not in sides]
    for rival in (part for part in rivals if not labels.is_label(part, names)):
        own, kept = _numbers(rival, names), _numbers(sides[-1], names)
        apart = (abs(a - b) > _ROUNDING * max(abs(a), abs(b)) for a, b in zip(own, kept, strict=False))
        if any(apart) or (own and not kept and rival == parts[-1]):
            overlook(rival)
    return sides


def _is_a_system(sides: list[str], names: Names) -> bool:
    """As x = y = 0 and x = y/2 = z/3 are: the middle has a symbol that would be lost with it."""
    first, *middle, last = (
        {name for name in names if re.search(rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])", side)} for side in sides
    )
    lost = {name for side in middle for name in side - first - last if isinstance(names[name], sp.Symbol)}
    return bool(lost) and not choose("chain", " = ".join(sides), "several equations", "working", usual=True)


def _numbers(text: str, names: Names) -> list[Number]:
    """Its entries, if it is made of real numbers when read as usual."""
    try:
        with of_the_test():
            leaves = _leaves(parse(text, names))
    except (Unreadable, CannotTell):
        return []
    found = [real_at(leaf, {}) if isinstance(leaf, sp.Expr) and leaf.is_number else None for leaf in leaves]
    return [] if None in found else found


def _symbols(label: str, names: Names) -> list[sp.Symbol]:
    found = [names.get(plain_name(part)) for part in labels.items(labels.as_a_row(label).strip("()[]"))]
    return found if all(isinstance(symbol, sp.Symbol) for symbol in found) else []


def _applies(label: str, names: Names) -> bool:
    """Whether it is a declared function's value, as y' or f(2)."""
    return isinstance(names.get(re.split(r"\W", label)[0]), Arbitrary)


def _exact_part(text: str, names: Names) -> str:
    """Of "1/3 = 0.33" and "3/8 (37.5%)", the fraction: the decimal only says it again."""
    if not (found := _RESTATED.search(text)):
        return text
    exact = text[: found.start()].strip()
    if re.fullmatch(r"[-\d.]*", side := labels.sides(exact)[-1]) and not found["cent"]:
        return text
    if len(sizes := _numbers(side, names)) != 1:
        return text
    [size] = sizes
    lost = (size * (100 if found["cent"] else 1) - mp.mpf(found["number"])) * mp.sign(size)
    is_working = found[0].startswith("=") and abs(lost) < NOISE
    is_near = -0.5 - NOISE <= lost * 10 ** len(found["places"] or "") < 1 and not is_working  # rounded, or cut short
    again = is_near and not choose("again", found["number"], "the same number again", "part of the answer", usual=True)
    return exact if again else text


def _chains(text: str, names: Names) -> list[list[str]]:
    """The sides of each item of "a = 1, b = 2", or nothing for other text."""
    chains = [labels.sides(item) for item in labels.items(text)]
    named = len(chains) > 1 and all(len(chain) > 1 and labels.is_label(chain[0], names) for chain in chains)
    return chains if named else []


def _named_values(text: str, names: Names) -> list[tuple[str, Any]]:
    return [(chain[0], parse(chain[-1], names)) for chain in _chains(text, names)]


def _overlook_or(order: list[str], text: str) -> None:
    """The text "x = 1 or y = 2" does not give both values, as "x1 = 1 or x2 = 2" does."""
    stems = {re.sub(r"[\d_{}]", "", label) for label in order}
    if len(stems) == len(order) > 1 and re.search(r"∨|\bor\b", re.sub(r"\(.*?\)", "", text)):
        overlook("or")


def _points(named: list[tuple[str, Any]]) -> list[list[tuple[str, Any]]]:
    """The solutions in "x = 1, y = 2 or x = 2, y = 1", or nothing for other lists."""
    order = [label for label, _ in named]
    if not 1 < (size := len(set(order))) < len(order) or order != order[:size] * (len(order) // size):
        return []
    return [named[start : start + size] for start in range(0, len(named), size)]


def _listed(named: list[tuple[str, Any]]) -> Any:
    order = [label for label, _ in named]
    if len(set(order)) == 1:
        return values.either_of([value for _, value in named])
    if points := _points(named):
        return Group(tuple(map(_listed, points)), "or")
    if len(set(order)) < len(order):
        raise UnknownNotation(", ".join(f"{label} = …" for label in order))
    return Group(tuple(map(dict(named).get, usual_order(order))))


def _are_shuffled(order: list[str]) -> bool:
    """Whether an answer names coordinates, and not in their usual order."""
    are_coordinates = set(order) <= set("xyz") or len({label.rstrip("0123456789") for label in order}) == 1
    return are_coordinates and not is_the_tests() and order != sorted(order, key=lambda label: (len(label), label))


def _first_step(steps: list[str], names: Names) -> str:
    """Working may start by restating the question, in notation that we do not know."""
    try:
        tokens(steps[0], names)
    except UnknownNotation:
        return steps[min(1, len(steps) - 1)]
    return steps[0]


def _require_working(start: str, end: Any, names: Names) -> None:
    try:
        with aside():
            first = parse(start, names)
        agree = _agree(first, end, names)
    except Unreadable:
        agree = None
    if agree is None or (not agree and isinstance(values.bare(first), sp.Symbol)):  # "1x = 4"
        raise CannotTell(f"The check cannot tell whether “{start}” names the answer or is one side of an equation.")
    if not agree:
        raise Unreadable(
            f"is an equation, where a formula belongs: “{start}” is not a name, nor equal to what follows."
        )


def _agree(one: Any, other: Any, names: Names) -> bool | None:
    """Whether they are equal, or None unless both are formulas in the exercise's symbols."""
    first, last = _leaves(one), _leaves(other)
    used = set().union(*(getattr(leaf, "free_symbols", ()) for leaf in (*first, *last)))
    if not all(isinstance(leaf, sp.Expr) for leaf in (*first, *last)) or not used <= set(names.values()):
        return None
    domain = Domain(tuple(sorted(used, key=str)), {each: EXAMPLES for each in used if isinstance(each, Arbitrary)})
    return len(first) == len(last) and (
        agrees(first, values_of(last), domain) or agrees(last, values_of(first), domain)
    )


def _leaves(value: Any) -> list[Any]:
    return [leaf for item in value.items for leaf in _leaves(item)] if isinstance(value, Group) else [value]
