"""The grammar of typed mathematics. Text is never given to `sympify`, which would run it."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import lark
import sympy as sp
from sympy.logic.boolalg import Boolean

from mercer_checks.checking import Unreadable
from mercer_checks.maths.parsing.notation import tokens
from mercer_checks.maths.parsing.trees import Names, between, build, from_float, one_of, symbol_named, work_out

# A product without * binds like one with it, so a/b c is (a/b)·c. A function without brackets takes one power.
_GRAMMAR = """
items: either (COMMA either)* COMMA?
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
    | FUNCTION power -> call
    | FUNCTION POWER atom power -> power_of_call
    | REPEAT UNDER atom POWER atom product -> repeat
?postfix: atom | postfix BANG -> factorial | postfix TRANSPOSE -> transpose
?atom: NUMBER -> number | NAME -> name | CONSTANT -> constant | group
    | CALL group -> call
    | BINARY atom atom -> binary
    | INDEXED_CHOOSE UNDER atom POWER atom -> indexed_choose
    | BAR_OPEN sum BAR_CLOSE -> bars
    | OPEN either COLON items CLOSE -> set_builder
group: OPEN items CLOSE
%declare COMMA COLON OR AND NOT RELATION SET_OPERATOR CHOOSE INDEXED_CHOOSE SIGN TIMES POWER BANG TRANSPOSE UNDER
%declare NUMBER NAME CONSTANT FUNCTION CALL BINARY REPEAT OPEN CLOSE BAR_OPEN BAR_CLOSE
"""


@dataclass(frozen=True)
class Group:
    """Items in brackets. What it is used for decides whether it is a number, a vector, an interval or a set."""

    items: tuple[Any, ...]
    brackets: str = "()"


@dataclass(frozen=True)
class Region:
    """A set of real numbers, as the condition for being in it."""

    holds: Callable[[Any], Any]


def parse(text: str, names: Names, *, about: str | None = None) -> Any:
    """Text as an expression, a condition, a Group or a Region. A name may stand for a Group: a vector."""
    stream = [lark.Token(kind, word) for kind, word in tokens(text, names, about=about)]
    try:
        return unwrap(Group(_Meaning(names).transform(_parser().parse(stream))))
    except lark.UnexpectedToken as error:
        where = "it ends too early" if error.token.type == "$END" else f"“{error.token}” is out of place"
        raise Unreadable(f"cannot be read: {where}. Check its brackets and operators.") from None
    except lark.exceptions.VisitError as error:
        if isinstance(error.orig_exc, Unreadable):
            raise error.orig_exc from None
        raise Unreadable(f"is not valid mathematics ({error.orig_exc}).") from None
    except RecursionError:
        raise Unreadable("is nested too deeply to check.") from None


def unwrap(value: Any) -> Any:
    """Drop round brackets that only group."""
    while isinstance(value, Group) and len(value.items) == 1 and value.brackets == "()":
        value = value.items[0]
    return value


def as_condition(value: Any, member: Any) -> Any:
    """The condition on `member` that a parsed set, relation or list of relations states."""
    return _condition(value) if _is_condition(value) else _region(value).holds(member)


def _bare(value: Any) -> Any:
    while isinstance(value, Group) and len(value.items) == 1:
        value = value.items[0]
    return value


def _scalar(value: Any) -> sp.Expr:
    if not isinstance(value := _bare(value), sp.Expr):
        raise Unreadable("has a list, a set or a condition where a number belongs.")
    return value


def _is_condition(value: Any) -> bool:
    if isinstance(value, Group):
        return all(map(_is_condition, value.items))
    return isinstance(value, Boolean) and not isinstance(value, sp.Expr)


def _condition(value: Any) -> Any:
    if not _is_condition(value):
        raise Unreadable("joins something that is not a condition with “and”, “or” or “not”.")
    return sp.And(*map(_condition, value.items)) if isinstance(value, Group) else value


def _region(value: Any) -> Region:
    value = unwrap(value)
    if isinstance(value, Group) and len(value.items) == 1 and isinstance(_bare(value), Region):
        value = _bare(value)
    if isinstance(value, Region):
        return value
    if isinstance(value, Group) and value.brackets == "{}":
        elements = [_scalar(item) for item in value.items]
        return Region(lambda member: one_of(member, elements))
    if isinstance(value, Group) and len(value.items) == 2 and value.brackets in ("[]", "[)", "(]", "()"):
        (low, high), (left, right) = map(_scalar, value.items), tuple(value.brackets)
        return Region(lambda member: between(member, low, high, left_open=left == "(", right_open=right == ")"))
    raise Unreadable("is not a set: write an interval such as [0, 1), or an inequality.")


def _each(function: Callable[[sp.Expr], Any], value: Any) -> Any:
    if isinstance(_bare(value), Group):
        return Group(tuple(_each(function, item) for item in _bare(value).items), _bare(value).brackets)
    return function(_scalar(value))


def _pairs(left: Any, right: Any) -> Iterator[tuple[Any, Any]]:
    left, right = _bare(left), _bare(right)
    if not (isinstance(left, Group) and isinstance(right, Group) and len(left.items) == len(right.items)):
        raise Unreadable("combines lists of different lengths, or a list and a number.")
    return zip(left.items, right.items, strict=True)


def _add(left: Any, right: Any) -> Any:
    if isinstance(_bare(left), Group) or isinstance(_bare(right), Group):
        return Group(tuple(_add(*pair) for pair in _pairs(left, right)))
    return build(sp.Add, _scalar(left), _scalar(right))


def _times(left: Any, right: Any) -> Any:
    if isinstance(_bare(left), Group) and isinstance(_bare(right), Group):
        return sp.Add(*(build(sp.Mul, _scalar(a), _scalar(b)) for a, b in _pairs(left, right)))
    factor, other = (right, left) if isinstance(_bare(left), Group) else (left, right)
    return _each(lambda item: build(sp.Mul, _scalar(factor), item), other)


def _power(base: Any, exponent: Any) -> Any:
    return build(sp.Pow, _scalar(base), _scalar(exponent))


def _divide(top: Any, bottom: Any) -> Any:
    return _times(top, _power(bottom, sp.S.NegativeOne))


def _norm(value: Any) -> Any:
    return sp.sqrt(_times(value, value)) if isinstance(_bare(value), Group) else build(sp.Abs, _scalar(value))


def _repeat(word: str, body: Any, *limits: Any) -> Any:
    """A sum or a product, whose limits are (k, 0, n) or k, 0, n or k = 0, n."""
    parts = [_bare(part) for part in (_bare(limits[0]).items if len(limits) == 1 else limits)]
    index, first, last = (*parts[0].args, parts[1]) if isinstance(parts[0], sp.Eq) else parts
    counter = sp.Dummy(index.name, integer=True)
    kind = sp.Sum if word.lower() in ("sum", "sigma") else sp.Product
    return work_out(kind(_scalar(body).xreplace({index: counter}), (counter, _scalar(first), _scalar(last))))


def _diagonal(*entries: Any) -> Group:
    entries = _bare(entries[0]).items if len(entries) == 1 else entries
    rows = sp.diag(*map(_scalar, entries[:50])).tolist()
    return Group(tuple(Group(tuple(row)) for row in rows))


def _of_numbers(function: Any) -> Callable[..., Any]:
    return lambda *arguments: build(function, *map(_scalar, arguments))


def _interval(brackets: str) -> Callable[..., Region]:
    return lambda *ends: _region(Group(ends, brackets))


_CALLS: dict[str, Callable[..., Any]] = {
    **{name: _of_numbers(getattr(sp, name)) for name in ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "rf")},
    **{name: _of_numbers(getattr(sp, name)) for name in ("floor", "factorial", "ff")},
    **dict.fromkeys(["ln", "log"], _of_numbers(sp.log)),
    **dict.fromkeys(["atan", "arctan"], _of_numbers(sp.atan)),
    **dict.fromkeys(["sign", "sgn"], _of_numbers(sp.sign)),
    **dict.fromkeys(["ceil", "ceiling"], _of_numbers(sp.ceiling)),
    **dict.fromkeys(["max", "Max"], _of_numbers(sp.Max)),
    **dict.fromkeys(["min", "Min"], _of_numbers(sp.Min)),
    **dict.fromkeys(["gamma", "Gamma"], _of_numbers(sp.gamma)),
    **dict.fromkeys(["loggamma", "lgamma"], _of_numbers(sp.loggamma)),
    **dict.fromkeys(["binomial", "Binomial", "binom", "comb", "nCr", "nchoosek"], _of_numbers(sp.binomial)),
    **dict.fromkeys(["abs", "Abs", "norm"], _norm),
    **dict.fromkeys(["frac", "Rational", "Fraction"], _divide),
    **dict.fromkeys(["S", "Matrix", "array"], lambda value: value),
    **{word: functools.partial(_repeat, word) for word in ("sum", "Sum", "Sigma", "prod", "Product", "product", "Pi")},
    "sqrt": lambda value: _power(value, sp.S.Half),
    "pow": _power,
    "cbrt": lambda value: _power(value, sp.Rational(1, 3)),
    "nthroot": lambda degree, value: _power(value, _divide(sp.S.One, degree)),
    "diag": _diagonal,
    "eye": lambda size: _diagonal(Group((sp.S.One,) * min(int(_scalar(size)), 50))),
    "Interval": _interval("[]"),
    "Interval.open": _interval("()"),
    "Interval.Lopen": _interval("(]"),
    "Interval.Ropen": _interval("[)"),
    "Union": lambda *sets: Region(lambda member: sp.Or(*(_region(part).holds(member) for part in sets))),
    "And": lambda *parts: sp.And(*map(_condition, parts)),
    "Or": lambda *parts: sp.Or(*map(_condition, parts)),
    "Not": lambda part: sp.Not(_condition(part)),
}
_CONSTANTS = {
    "e": sp.E,
    "E": sp.E,
    "pi": sp.pi,
    "emptyset": Region(lambda _: sp.false),
    **dict.fromkeys(["oo", "inf", "infty", "infinity"], sp.oo),
    **dict.fromkeys(["R", "Reals"], Region(lambda _: sp.true)),
}
_RELATIONS = {"<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge, "=": sp.Eq, "==": sp.Eq, "≠": sp.Ne}


def _relate(left: Any, sign: str, right: Any) -> Any:
    if sign in ("∈", "in", "∉") or (sign == "=" and isinstance(_bare(right), Group | Region)):
        inside = _region(right).holds(_scalar(left))
        return sp.Not(inside) if sign == "∉" else inside
    return build(_RELATIONS[sign], _scalar(left), _scalar(right))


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
        return tuple(rows[0]) if len(rows) == 1 else tuple(Group(tuple(row)) for row in rows if row)

    def group(self, left: str, items: tuple[Any, ...], right: str) -> Any:
        brackets = f"{left}{right}"
        if brackets in ("⌊⌋", "⌈⌉"):
            return _CALLS["floor" if left == "⌊" else "ceil"](*items)
        if brackets not in ("()", "[]", "{}", "⟨⟩") and not (brackets in ("(]", "[)") and len(items) == 2):
            raise Unreadable(f"opens a bracket with {left} and closes it with {right}.")
        return Group(items, brackets)

    def set_builder(self, _left: str, head: Any, _colon: str, conditions: tuple[Any, ...], _right: str) -> Region:
        condition = _condition(Group(conditions if isinstance(head, sp.Symbol) else (head, *conditions)))
        variables = head.free_symbols or condition.free_symbols  # "t ∈ ℝ" is simply true
        if len(variables) != 1:
            raise Unreadable("must name one variable before the colon.")
        return Region(lambda member: condition.xreplace(dict.fromkeys(variables, member)))

    def either(self, left: Any, _word: str, right: Any) -> Any:
        if _is_condition(left) or _is_condition(right):
            return _CALLS["Or"](left, right)
        return _CALLS["Union"](left, right)

    def both(self, left: Any, _word: str, right: Any) -> Any:
        return _CALLS["And"](left, right)

    def negation(self, _word: str, value: Any) -> Any:
        return _CALLS["Not"](value)

    def relation(self, *chain: Any) -> Any:
        return sp.And(*(_relate(*chain[i : i + 3]) for i in range(0, len(chain) - 2, 2)))

    def sets(self, left: Any, sign: str, right: Any) -> Region:
        first, second = _region(left).holds, _region(right).holds
        if sign == "∖":
            return Region(lambda member: first(member) & ~second(member))
        return Region(lambda member: (sp.And if sign == "∩" else sp.Or)(first(member), second(member)))

    def choose(self, top: Any, _word: str, bottom: Any) -> Any:
        return _CALLS["binomial"](top, bottom)

    def indexed_choose(self, _word: str, _under: str, top: Any, _power: str, bottom: Any) -> Any:
        return _CALLS["binomial"](top, bottom)

    def sum(self, left: Any, sign: str, right: Any) -> Any:
        return _add(left, self.signed(sign, right))

    def signed(self, sign: str, value: Any) -> Any:
        if sign == "±":
            raise Unreadable("holds ±, which stands for two different things. Write out what you mean.")
        return _times(sp.S.NegativeOne, value) if sign == "-" else value

    def product(self, left: Any, sign: str, right: Any) -> Any:
        if sign == "//":
            return _CALLS["floor"](_divide(left, right))
        return _divide(left, right) if sign == "/" else _times(left, right)

    def adjacent(self, left: Any, right: Any) -> Any:
        return _times(left, right)

    def power(self, base: Any, _sign: str, exponent: Any) -> Any:
        return _power(base, exponent)

    def call(self, word: str, argument: Any) -> Any:
        try:
            return _CALLS[word](*(argument.items if isinstance(argument, Group) else [argument]))
        except (TypeError, ValueError, AttributeError, IndexError):
            raise Unreadable(f"gives {word} the wrong arguments.") from None

    def power_of_call(self, word: str, _sign: str, exponent: Any, argument: Any) -> Any:
        return _power(self.call(word, argument), exponent)

    def repeat(self, word: str, _under: str, start: Any, _power: str, last: Any, body: Any) -> Any:
        return self.call(word, Group((body, start, last)))

    def binary(self, word: str, first: Any, second: Any) -> Any:
        return _CALLS[word](first, second)

    def factorial(self, value: Any, _sign: str) -> Any:
        return _CALLS["factorial"](value)

    def transpose(self, value: Any, _sign: str) -> Any:
        rows = _bare(value)
        if isinstance(rows, Group) and all(isinstance(row, Group) for row in rows.items):
            return Group(tuple(Group(column) for column in zip(*(row.items for row in rows.items), strict=True)))
        return value

    def bars(self, _left: str, value: Any, _right: str) -> Any:
        return _norm(value)

    def number(self, digits: str) -> Any:
        return build(sp.Integer, int(digits)) if digits.isdigit() else from_float(float(digits))

    def name(self, word: str) -> Any:
        return symbol_named(str(word), self.names)

    def constant(self, word: str) -> Any:
        return _CONSTANTS[word]


class _Ready(lark.lexer.Lexer):
    """The tokens are cut beforehand, because that depends on the names which the exercise declares."""

    def __init__(self, _settings: Any) -> None:
        pass

    def lex(self, stream: Any) -> Iterator[lark.Token]:  # type: ignore[override]
        yield from stream


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="items", parser="lalr", lexer=_Ready)
