"""The grammar of typed mathematics. Text is never given to `sympify`, which would run it."""

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

import lark
import sympy as sp

from mercer_checks.checking import CannotTell, UnknownNotation, Unreadable
from mercer_checks.maths.parsing import guesses, labels, values
from mercer_checks.maths.parsing.arbitrary import Arbitrary
from mercer_checks.maths.parsing.boolean_algebra import as_logic, with_ranks
from mercer_checks.maths.parsing.notation import Token, tokens
from mercer_checks.maths.parsing.reach import bracketed
from mercer_checks.maths.parsing.trees import Names, from_decimal, rebuild, symbol_named
from mercer_checks.maths.parsing.values import CALLS, Group, Region, either_of, unwrap
from mercer_checks.maths.parsing.vocabulary import ARRAYS, UNITS
from mercer_checks.readings import aside, choose, guess, is_the_tests, overlook

# A product without * binds like one with it, so a/b c is (a/b)·c. Every function has brackets by now.
_GRAMMAR = """
items: item (COMMA (AND | OR)? item)* COMMA?
?item: claim | claim IF claim -> case | claim ELSE -> last_case | claim IF claim ELSE item -> if_else
?claim: either | either IMPLIES claim
?either: nearer | either OR nearer
?nearer: both | nearer NEARER_OR both -> either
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
%declare NUMBER NAME CONSTANT UNIT IMPLIES CALL BINARY REPEAT OPEN CLOSE BAR_OPEN BAR_CLOSE IF ELSE NEARER_OR
"""
_OF_MATRICES = ("exp", "sqrt", "log", "ln", "sin", "cos")


def parse(text: str, names: Names, *, about: str | None = None) -> Any:
    """Spelled text as an expression, a condition, a Group or a Region. A name may stand for a Group: a vector."""
    try:
        guesses.weigh_strays(stream := tokens(text, names, about=about), names)
        guesses.weigh_units(stream, names)
        guesses.weigh_quantity(text, names)
        meanings = [_meaning(each, names) for each in _with_each_sign(with_ranks(bracketed(as_logic(stream, names))))]
    except RecursionError:
        raise Unreadable("is nested too deeply to check.") from None
    counters = {stream[at + 3].text for at, token in enumerate(stream[:-3]) if token.kind == "REPEAT"} - set(names)
    if counters and counters & set(map(str, getattr(meanings[0], "free_symbols", ()))):
        guess("The sum or product was read as ending at the next + or −.")
    if len(meanings) > 1 and all(isinstance(each, sp.Ne) for each in meanings):
        return sp.And(*meanings)  # x ≠ ±1
    if len(meanings) > 1 and any(map(values.is_condition, meanings)) and re.search("[<>]", text):
        overlook("±")  # does x < ±2 mean either, both, or between?
    is_a_list = len(meanings) > 1 and len(labels.items(text)) > 1 and all(isinstance(each, Group) for each in meanings)
    if is_a_list:  # 0, ±1
        meanings = [item for each in meanings for item in each.items]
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
        tree = _parser().parse([lark.Token(token.kind, token.text, at) for at, token in enumerate(stream)])
        kind = _NumPyMeaning if any(token.text in ARRAYS for token in stream) else _Meaning
        return unwrap(Group(kind(names).transform(tree), typed_bare=True))
    except lark.UnexpectedToken as error:
        at = len(stream) if error.token.type == "$END" else error.token.start_pos or 0
        if stream and not _is_a_slip([token.kind for token in stream], at):
            raise UnknownNotation(stream[min(at, len(stream) - 1)].text) from None
        where = "it ends too early" if error.token.type == "$END" else f"“{error.token}” is out of place"
        raise Unreadable(f"cannot be read: {where}. Check its brackets and operators.") from None
    except lark.exceptions.VisitError as error:
        if isinstance(error.orig_exc, Unreadable | CannotTell):
            raise error.orig_exc from None
        raise Unreadable(f"is not valid mathematics ({error.orig_exc}).") from None


def _is_a_slip(kinds: list[str], at: int) -> bool:
    """Whether a bracket or an operand is missing. Any other text that the grammar refuses may be good notation."""
    if kinds.count("OPEN") != kinds.count("CLOSE"):
        return True
    before, after = ["", *kinds][at], [*kinds, "CLOSE"][at]
    return before in ("SIGN", "TIMES", "POWER", "OPEN", "COMMA") and after in ("TIMES", "POWER", "CLOSE", "COMMA")


def _is_a_ratio(value: Any) -> bool:
    """Of symbols that are integers, as n/2."""
    symbols = value.free_symbols if isinstance(value, sp.Expr) else ()
    return bool(symbols) and all(symbol.is_integer for symbol in symbols) and value.as_numer_denom()[1] != 1


def _sum_of_sets(_member: Any) -> Any:
    raise UnknownNotation("+ between intervals")


class _Case(NamedTuple):
    value: Any
    when: Any


def _joined(items: list[Any]) -> list[Any]:
    """The items of a list, or the one thing that they say together."""
    first, *others = items
    if any(isinstance(item, _Case) for item in items):
        if not all(isinstance(item, _Case) for item in items):
            raise UnknownNotation("if")
        limited = values.cases(*items)
        meant = 1 if others else choose("if", "if", "a remark", "all that is claimed", "0 elsewhere")
        if meant == 2 and not is_the_tests():
            return [values.cases(first, (sp.S.Zero, sp.true))]
        return [limited if meant else first.value]
    if getattr(items[-1], "brackets", "") in ("or", "and") and others:
        return [either_of(items, items[-1].brackets)]  # "1, 2 or 3"
    if isinstance(first, sp.Ne) and others and all(isinstance(item, sp.Expr) for item in others):
        return [sp.And(first, *(values.relate(first.lhs, "≠", item) for item in others))]  # x ≠ 1, 2
    bounds = all(isinstance(item, sp.Lt | sp.Le | sp.Gt | sp.Ge) for item in items)
    if bounds and others and len(sp.Tuple(*items).free_symbols) == 1 and choose(",", ",", "and", "or", usual=True):
        return [sp.Or(*items)]
    if {values.is_condition(item) for item in items if isinstance(item, sp.Basic)} == {True, False}:
        guess("Formulas and conditions side by side were read as one list.")
    return items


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
        if len(rows) == 1 or any(isinstance(part, _Case) for part in parts):
            return tuple(_joined([item for row in rows for item in row]))
        if all(len(row) == 2 and values.is_number(row[0]) and values.is_condition(row[1]) for row in rows):
            return (values.cases(*map(tuple, rows)),)  # {-x, x < 0; x, x >= 0}
        return tuple(Group(tuple(row)) for row in rows if row)

    def case(self, value: Any, _word: str, when: Any) -> _Case:
        return _Case(value, when)

    def last_case(self, value: Any, _word: str) -> _Case:
        return _Case(value, sp.true)

    def if_else(self, value: Any, _if: str, when: Any, _else: str, otherwise: Any) -> Any:
        return values.cases((value, when), otherwise if isinstance(otherwise, _Case) else (otherwise, sp.true))

    def group(self, left: str, items: tuple[Any, ...], right: str) -> Any:
        brackets = f"{left}{right}"
        if brackets in ("⌊⌋", "⌈⌉"):
            return CALLS["floor" if left == "⌊" else "ceil"](*items)
        if brackets not in ("()", "[]", "{}", "⟨⟩") and not (brackets in ("(]", "[)") and len(items) == 2):
            raise Unreadable(f"opens a bracket with {left} and closes it with {right}.")
        is_a_ratio = brackets == "[]" and len(items) == 1 and _is_a_ratio(items[0])
        if is_a_ratio and choose("[]", "[…]", "a bracket", "the integer part", usual=True):
            return CALLS["floor"](*items)
        two_vectors = brackets == "⟨⟩" and len(items) == 2 and all(isinstance(item, Group) for item in items)
        if two_vectors and not choose("⟨⟩", "⟨u, v⟩", "an inner product", "a list"):
            return values.times(*items)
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

    def choose(self, top: Any, word: str, bottom: Any) -> Any:
        return CALLS["frac" if word == "over" else "binomial"](top, bottom)

    def indexed_choose(self, _word: str, _under: str, top: Any, _power: str, bottom: Any) -> Any:
        swapped = choose("C", "C_n^k", "n choose k", "k choose n", usual=True)
        return CALLS["binomial"](*((bottom, top) if swapped else (top, bottom)))

    def sum(self, left: Any, sign: str, right: Any) -> Any:
        is_listed = getattr(right, "brackets", "") == "{}" and all(isinstance(each, sp.Expr) for each in right.items)
        if sign == "-" and is_listed and isinstance(values.bare(left), Group | Region):  # [0, 1] - {0}
            return self.sets(left, "∖", right)
        if not all(map(values.may_be_an_interval, sides := (unwrap(left), unwrap(right)))):
            return values.add(left, self.signed(sign, right))
        as_set = self.sets(left, "∖", right) if sign == "-" else Region(_sum_of_sets)
        if any(map(values.is_region, sides)):
            return as_set
        return replace(values.add(left, self.signed(sign, right)), as_set=as_set)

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
            if isinstance(defined := self.names.get(word.rstrip("'")), Arbitrary):
                alone = argument.items == (defined,)  # y' for y'(x)
                items = map(self.name, defined.variables) if alone else map(values.scalar, argument.items)
                return defined.at(list(items), word.count("'"))
            if isinstance(defined, sp.Lambda):
                given = zip(map(str, defined.variables), map(values.scalar, argument.items), strict=True)
                with aside():
                    return rebuild(defined.expr, {**self.names, **dict(given)})
            if word in _OF_MATRICES and not isinstance(self, _NumPyMeaning) and values.is_square(argument):
                raise UnknownNotation(f"{word} of a matrix")  # of each entry, or of the whole?
            return CALLS[word](*argument.items)
        except (TypeError, ValueError, AttributeError, IndexError):
            guess(f"“{word}” was read as the function that the check knows by that name.")
            raise Unreadable(f"gives {word} the wrong arguments.") from None

    def repeat(self, word: str, _under: str, start: Any, _power: str, last: Any, body: Any) -> Any:
        return self.call(word, Group((body, start, last)))

    def binary(self, word: str, first: Any, second: Any) -> Any:
        return CALLS[word](first, second)

    def factorial(self, value: Any, sign: str) -> Any:
        return CALLS["factorial" if sign == "!" else "factorial2"](value)

    def unit(self, value: Any, sign: str) -> Any:
        meanings = f"times {UNITS[sign]}", "just the unit of the answer"
        only_a_unit = choose("unit", sign, *meanings, usual=True, in_targets=True)
        return value if only_a_unit else values.times(value, sp.S(UNITS[sign]))

    def transpose(self, value: Any, sign: str) -> Any:
        if sign == "'" and not isinstance(values.bare(value), Group):
            raise UnknownNotation(sign)  # a derivative, or another symbol
        return values.transposed(value)

    def bars(self, _left: str, value: Any, _right: str) -> Any:
        return values.norm(value)

    def number(self, digits: str) -> Any:
        return sp.Integer(int(digits)) if digits.isdecimal() else from_decimal(Decimal(str(digits)))

    def name(self, word: str) -> Any:
        return symbol_named(str(word), self.names)

    def constant(self, word: str) -> Any:
        return values.CONSTANTS[word]


@lark.v_args(inline=True)
class _NumPyMeaning(_Meaning):
    """Text that builds an array is NumPy's, where only @ multiplies matrices."""

    def sum(self, left: Any, sign: str, right: Any) -> Any:
        return values.entrywise(values.add, left, self.signed(sign, right))

    def product(self, left: Any, sign: str, right: Any) -> Any:
        plain = super().product
        if sign in ("@", "×"):
            return plain(left, sign, right)
        return values.entrywise(lambda one, other: plain(one, sign, other), left, right)

    def power(self, base: Any, _sign: str, exponent: Any) -> Any:
        return values.entrywise(values.power, base, exponent)


class _Ready(lark.lexer.Lexer):
    """The tokens are cut beforehand, because that depends on the names which the exercise declares."""

    def __init__(self, _settings: Any) -> None:
        pass

    def lex(self, stream: Any) -> Iterator[lark.Token]:  # type: ignore[override]
        yield from stream


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="items", parser="lalr", lexer=_Ready)
