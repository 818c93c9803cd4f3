"""The grammar of typed mathematics. Text is never given to `sympify`, which would run it."""

import functools
import itertools
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import lark
import sympy as sp

from mercer_checks.checking import CannotTell, UnknownNotation, Unreadable
from mercer_checks.maths.parsing import values
from mercer_checks.maths.parsing.notation import Token, tokens
from mercer_checks.maths.parsing.reach import bracketed
from mercer_checks.maths.parsing.trees import Names, build, from_float, rebuild, symbol_named
from mercer_checks.maths.parsing.values import CALLS, Group, Region, either_of, unwrap
from mercer_checks.readings import choose

# A product without * binds like one with it, so a/b c is (a/b)·c. Every function has brackets by now.
_GRAMMAR = """
items: claim (COMMA (AND | OR)? claim)* COMMA?
?claim: either | either IMPLIES claim
?either: both | either OR both
?both: negation | both AND negation
?negation: relation | NOT negation
?relation: sets (RELATION sets)*
?sets: choose | sets SET_OPERATOR choose
?choose: sum | sum CHOOSE sum
?sum: product | sum SIGN product
?product: signed | product TIMES signed | product power -> adjacent
?signed: power | SIGN signed
?power: postfix | postfix POWER signed
    | REPEAT UNDER atom POWER atom product -> repeat
?postfix: atom | postfix BANG -> factorial | postfix TRANSPOSE -> transpose | postfix UNIT -> unit
?atom: NUMBER -> number | NAME -> name | CONSTANT -> constant | group
    | CALL group -> call
    | BINARY atom atom -> binary
    | INDEXED_CHOOSE UNDER atom POWER atom -> indexed_choose
    | BAR_OPEN sum BAR_CLOSE -> bars
    | OPEN either COLON items CLOSE -> set_builder
group: OPEN items CLOSE
%declare COMMA COLON OR AND NOT RELATION SET_OPERATOR CHOOSE INDEXED_CHOOSE SIGN TIMES POWER BANG TRANSPOSE UNDER
%declare NUMBER NAME CONSTANT UNIT IMPLIES CALL BINARY REPEAT OPEN CLOSE BAR_OPEN BAR_CLOSE
"""


def parse(text: str, names: Names, *, about: str | None = None) -> Any:
    """Spelled text as an expression, a condition, a Group or a Region. A name may stand for a Group: a vector."""
    try:
        stream = bracketed(tokens(text, names, about=about))
        meanings = [_meaning(each, names) for each in _with_each_sign(stream)]
    except RecursionError:
        raise Unreadable("is nested too deeply to check.") from None
    return meanings[0] if len(meanings) == 1 else either_of(meanings)


def _with_each_sign(stream: list[Token]) -> Iterator[list[Token]]:
    """The formula with the upper sign of each ± and ∓, then with the lower."""
    places = [place for place, token in enumerate(stream) if token.text in ("±", "∓")]
    choices = [(lower,) * len(places) for lower in range(2 if places else 1)]
    several = 1 < len(places) < 5 and all(stream[place].text == "±" for place in places)
    if several and choose("±", "± … ±", "the same sign twice", "any two signs"):
        choices = list(itertools.product(range(2), repeat=len(places)))
    for choice in choices:
        signs = {at: "+-"[lower != (stream[at].text == "∓")] for at, lower in zip(places, choice, strict=True)}
        yield [Token("SIGN", signs[at]) if at in signs else token for at, token in enumerate(stream)]


def _meaning(stream: list[Token], names: Names) -> Any:
    try:
        tree = _parser().parse([lark.Token(token.kind, token.text) for token in stream])
        return unwrap(Group(_Meaning(names).transform(tree)))
    except lark.UnexpectedToken as error:
        if error.token.type in ("COLON", "UNDER", "UNIT", "CHOOSE", "SET_OPERATOR", "IMPLIES"):
            raise UnknownNotation(str(error.token)) from None
        where = "it ends too early" if error.token.type == "$END" else f"“{error.token}” is out of place"
        raise Unreadable(f"cannot be read: {where}. Check its brackets and operators.") from None
    except lark.exceptions.VisitError as error:
        if isinstance(error.orig_exc, Unreadable | CannotTell):
            raise error.orig_exc from None
        raise Unreadable(f"is not valid mathematics ({error.orig_exc}).") from None


@lark.v_args(inline=True)
class _Meaning(lark.visitors.Transformer_NonRecursive[Any, Any]):
    """A method for each rule of the grammar."""

    def __init__(self, names: Names) -> None:
        super().__init__(visit_tokens=False)
        self.names = names

    def items(self, *parts: Any) -> tuple[Any, ...]:
        rows: list[list[Any]] = [[]]
        for part in parts:
            if not isinstance(part, lark.Token):
                rows[-1].append(part)
            elif part == ";":
                rows.append([])
        joined = getattr(rows[0][-1], "brackets", "")
        if len(rows) == 1 and joined in ("or", "and") and len(rows[0]) > 1:
            return (either_of(rows[0], joined),)  # "1, 2 or 3"
        return tuple(rows[0]) if len(rows) == 1 else tuple(Group(tuple(row)) for row in rows if row)

    def group(self, left: str, items: tuple[Any, ...], right: str) -> Any:
        brackets = f"{left}{right}"
        if brackets in ("⌊⌋", "⌈⌉"):
            return CALLS["floor" if left == "⌊" else "ceil"](*items)
        if brackets not in ("()", "[]", "{}", "⟨⟩") and not (brackets in ("(]", "[)") and len(items) == 2):
            raise Unreadable(f"opens a bracket with {left} and closes it with {right}.")
        return Group(items, brackets)

    def set_builder(self, _left: str, head: Any, _colon: str, conditions: tuple[Any, ...], _right: str) -> Region:
        condition = values.condition(Group(conditions if isinstance(head, sp.Symbol) else (head, *conditions)))
        variables = head.free_symbols or condition.free_symbols  # "t ∈ ℝ" is simply true
        if len(variables) != 1:
            raise Unreadable("must name one variable before the colon.")
        return Region(lambda member: condition.xreplace(dict.fromkeys(variables, member)))

    def claim(self, left: Any, word: str, right: Any) -> Any:
        if not (values.is_condition(left) and values.is_condition(right)) or isinstance(left, sp.Eq):
            raise UnknownNotation(word)  # between equations it is likelier to mark a step of working
        return (sp.Implies if word in ("⇒", "implies") else sp.Equivalent)(*map(values.condition, (left, right)))

    def either(self, left: Any, word: str, right: Any) -> Any:
        if word in ("⊕", "xor"):
            return sp.Xor(values.condition(left), values.condition(right))
        if values.is_condition(left) or values.is_condition(right):
            return CALLS["Or"](left, right)
        return either_of([left, right])

    def both(self, left: Any, _word: str, right: Any) -> Any:
        if values.is_condition(left) or values.is_condition(right):
            return CALLS["And"](left, right)
        if isinstance(left, Region) or isinstance(right, Region):
            raise UnknownNotation("and")  # a union or an intersection?
        return either_of([left, right], "and")

    def negation(self, _word: str, value: Any) -> Any:
        return CALLS["Not"](value)

    def relation(self, *chain: Any) -> Any:
        return sp.And(*(values.relate(*chain[i : i + 3]) for i in range(0, len(chain) - 2, 2)))

    def sets(self, left: Any, sign: str, right: Any) -> Region:
        first, second = values.region(left).holds, values.region(right).holds
        if sign == "∖":
            return Region(lambda member: first(member) & ~second(member))
        return Region(lambda member: (sp.And if sign == "∩" else sp.Or)(first(member), second(member)))

    def choose(self, top: Any, _word: str, bottom: Any) -> Any:
        return CALLS["binomial"](top, bottom)

    def indexed_choose(self, _word: str, _under: str, top: Any, _power: str, bottom: Any) -> Any:
        swapped = choose("C", "C_n^k", "n choose k", "k choose n", usual=True)
        return CALLS["binomial"](*((bottom, top) if swapped else (top, bottom)))

    def sum(self, left: Any, sign: str, right: Any) -> Any:
        return values.add(left, self.signed(sign, right))

    def signed(self, sign: str, value: Any) -> Any:
        return values.times(sp.S.NegativeOne, value) if sign == "-" else value

    def product(self, left: Any, sign: str, right: Any) -> Any:
        if sign == "//":
            return CALLS["floor"](values.divide(left, right))
        if sign == "mod":
            return CALLS["Mod"](left, right)
        if sign == "×":
            return values.cross(left, right)
        return values.divide(left, right) if sign == "/" else values.times(left, right)

    def adjacent(self, left: Any, right: Any) -> Any:
        return values.times(left, right)

    def power(self, base: Any, _sign: str, exponent: Any) -> Any:
        return values.power(base, exponent)

    def call(self, word: str, argument: Group) -> Any:
        if argument.brackets == "{}" and isinstance(inner := argument.items[0], Group) and len(argument.items) == 1:
            argument = inner  # LaTeX's \max{(a, b)}
        try:
            if isinstance(defined := self.names.get(word), sp.Lambda):
                given = zip(map(str, defined.variables), map(values.scalar, argument.items), strict=True)
                return rebuild(defined.expr, {**self.names, **dict(given)})
            return CALLS[word](*argument.items)
        except (TypeError, ValueError, AttributeError, IndexError):
            raise Unreadable(f"gives {word} the wrong arguments.") from None

    def repeat(self, word: str, _under: str, start: Any, _power: str, last: Any, body: Any) -> Any:
        return self.call(word, Group((body, start, last)))

    def binary(self, word: str, first: Any, second: Any) -> Any:
        return CALLS[word](first, second)

    def factorial(self, value: Any, sign: str) -> Any:
        return CALLS["factorial" if sign == "!" else "factorial2"](value)

    def unit(self, value: Any, sign: str) -> Any:
        factor, meaning = (sp.pi / 180, "times π/180") if sign == "°" else (sp.Rational(1, 100), "a hundredth")
        only_a_unit = choose("unit", sign, meaning, "just the unit of the answer", usual=True)
        return value if only_a_unit else values.times(value, factor)

    def transpose(self, value: Any, _sign: str) -> Any:
        rows = values.bare(value)
        if isinstance(rows, Group) and all(isinstance(row, Group) for row in rows.items):
            return Group(tuple(Group(column) for column in zip(*(row.items for row in rows.items), strict=True)))
        return value

    def bars(self, _left: str, value: Any, _right: str) -> Any:
        return values.norm(value)

    def number(self, digits: str) -> Any:
        mantissa, _, exponent = digits.lower().partition("e")
        number = Decimal(mantissa)
        scale = values.power(sp.Integer(10), sp.Integer(int(exponent or 0)))
        exact = build(sp.Mul, sp.Rational(*number.as_integer_ratio()), scale)
        # Only with as many digits as a float prints can it stand for another number, such as 1/3.
        printed = len(number.normalize().as_tuple().digits) > 12 and not exact.is_Integer and 1e-300 < exact < 1e15
        return from_float(float(digits)) if printed else exact

    def name(self, word: str) -> Any:
        return symbol_named(str(word), self.names)

    def constant(self, word: str) -> Any:
        return values.CONSTANTS[word]


class _Ready(lark.lexer.Lexer):
    """The tokens are cut beforehand, because that depends on the names which the exercise declares."""

    def __init__(self, _settings: Any) -> None:
        pass

    def lex(self, stream: Any) -> Iterator[lark.Token]:  # type: ignore[override]
        yield from stream


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="items", parser="lalr", lexer=_Ready)
