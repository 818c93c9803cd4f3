"""What a piece of text gives as its answer, once labels and working are set aside."""

from typing import Any

import sympy as sp

from mercer_checks.checking import CannotTell, UnknownNotation, Unreadable
from mercer_checks.maths.algebra.comparing import agrees, values_of
from mercer_checks.maths.algebra.domains import Domain
from mercer_checks.maths.parsing import labels, values
from mercer_checks.maths.parsing.grammar import parse
from mercer_checks.maths.parsing.spelling import spelled
from mercer_checks.maths.parsing.trees import Names, plain_name
from mercer_checks.maths.parsing.values import Group
from mercer_checks.readings import choose


def result(text: str, names: Names) -> Any:
    """Of "f(x) = A = B", and of "A = B" where that is true, B. Of "a = 1, b = 2", the list of values."""
    text = spelled(text, names)
    if named := _named_values(text, names):
        return _listed(named)
    *steps, last = labels.sides(text)
    if len(steps) == 1 and last in names and not labels.is_label(steps[0], names):  # "3 = x"
        turned = parse(steps[0], names)
        if isinstance(turned, sp.Expr) and names[last] not in turned.free_symbols:
            return turned
    value = parse(last, names)
    if steps and not labels.is_label(steps[0], names):
        _require_working(steps[0], value, names)
    elif steps and isinstance(value, sp.Expr) and names.get(steps[0]) in value.free_symbols:
        raise CannotTell(f"{steps[0]} stands on both sides, so this may be an equation. Give the formula alone.")
    return value


def statement(text: str, names: Names) -> Any:
    """As `result`, except that whatever says something of the exercise's symbols stays a condition."""
    plain = spelled(text, names)
    named = _named_values(plain, names)
    *steps, last = labels.sides(plain)
    if named and not all(_symbols(label, names) for label, _ in named):
        return _listed(named)
    if not steps or not labels.is_label(steps[0], names):
        return parse("=".join([*steps, last]), names)
    value, symbols = parse(last, names), _symbols(steps[0], names)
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


def set_condition(text: str, symbol: sp.Symbol) -> Any:
    """The condition on the symbol for lying in the set that the text describes."""
    names = {symbol.name: symbol}
    text = spelled(text, names)
    left, sign, right = text.partition("=")
    left = left.strip(" :")
    if sign and not right.startswith(("=", "<", ">")) and left != symbol.name and labels.is_label(left, names):
        text = right.strip()  # "S = …"
    return values.as_condition(parse(text, names, about=symbol.name), symbol)


def _symbols(label: str, names: Names) -> list[sp.Symbol]:
    found = [names.get(plain_name(part)) for part in labels.items(label.strip("()[]"))]
    return found if all(isinstance(symbol, sp.Symbol) for symbol in found) else []


def _named_values(text: str, names: Names) -> list[tuple[str, Any]]:
    chains = [labels.sides(item) for item in labels.items(text)]
    if len(chains) < 2 or not all(len(chain) > 1 and labels.is_label(chain[0], names) for chain in chains):
        return []
    return [(chain[0], parse(chain[-1], names)) for chain in chains]


def _listed(named: list[tuple[str, Any]]) -> Any:
    order = [label for label, _ in named]
    if len(set(order)) == 1:
        return values.either_of([value for _, value in named])
    if len(set(order)) < len(order):
        raise UnknownNotation(", ".join(f"{label} = …" for label in order))
    in_order = sorted(named, key=lambda pair: (len(pair[0]), pair[0]))
    if in_order != named and choose("order", ", ".join(order), "in that order", "in the order of the alphabet"):
        named = in_order
    return Group(tuple(value for _, value in named))


def _require_working(start: str, end: Any, names: Names) -> None:
    first, last = _leaves(parse(start, names)), _leaves(end)
    used = set().union(*(getattr(leaf, "free_symbols", ()) for leaf in (*first, *last)))
    if not all(isinstance(leaf, sp.Expr) for leaf in (*first, *last)) or not used <= set(names.values()):
        raise CannotTell(f"The check cannot tell whether “{start}” names the answer or is one side of an equation.")
    domain = Domain(tuple(sorted(used, key=str)), {})
    if len(first) != len(last) or not (
        agrees(first, values_of(last), domain) or agrees(last, values_of(first), domain)
    ):
        raise Unreadable(
            f"is an equation, where a formula belongs: “{start}” is not a name, nor equal to what follows."
        )


def _leaves(value: Any) -> list[Any]:
    return [leaf for item in value.items for leaf in _leaves(item)] if isinstance(value, Group) else [value]
