"""What parsed text stands for, besides a formula: lists, sets and conditions, and the operations on them."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean

from mercer_checks.checking import UnknownNotation, Unreadable
from mercer_checks.maths.parsing.integrals import integral
from mercer_checks.maths.parsing.trees import Proposition, between, build, one_of, truth, work_out
from mercer_checks.maths.parsing.vocabulary import BINOMIALS, OF_NUMBERS, PRODUCTS, SUMS
from mercer_checks.readings import choose, guess

_MAX_REPEATED = 2500


@dataclass(frozen=True)
class Group:
    """Items in brackets. What it is used for decides whether it is a number, a vector, an interval or a set."""

    items: tuple[Any, ...]
    brackets: str = "()"  # "or" for alternatives, as of ±1 and "1 or 2"; "and" for "1 and 2"
    turned: bool = field(default=False, compare=False)  # a vector that was transposed
    typed_bare: bool = field(default=False, compare=False)  # "-1, 4" has no brackets, and so is no interval
    as_set: "Region | None" = field(default=None, compare=False)  # [0, 3] - [1, 2] is not the interval of its entries

    @property
    def is_set(self) -> bool:
        return self.brackets in ("{}", "or", "and")


@dataclass(frozen=True)
class Region:
    """A set of real numbers, as the condition for being in it."""

    holds: Callable[[Any], Any]


def unwrap(value: Any) -> Any:
    """Drop round brackets that only group."""
    while isinstance(value, Group) and len(value.items) == 1 and value.brackets == "()":
        value = value.items[0]
    return value


def either_of(alternatives: Sequence[Any], word: str = "or") -> Any:
    """One condition, set or list of alternatives that holds them all."""
    if all(map(is_condition, alternatives)) and not any(isinstance(each, sp.Expr) for each in alternatives):
        return sp.Or(*map(condition, alternatives))
    if any(map(is_region, alternatives)):
        return CALLS["Union"](*alternatives)
    parts = (each.items if isinstance(each, Group) and each.is_set else [each] for each in map(unwrap, alternatives))
    items = [item for part in parts for item in part]
    return Group(tuple(dict.fromkeys(items) if word == "or" else items), word)


def as_condition(value: Any, member: Any) -> Any:
    """The condition on `member` that a parsed set, relation or list of relations states."""
    return condition(value) if is_condition(value) else region(value).holds(member)


def solution_set(value: Any) -> Any:
    """A number alone, where a set belongs, is its one element."""
    return Group((value,), "{}") if isinstance(value, sp.Expr) and value.is_number and value.is_finite else value


def bare(value: Any) -> Any:
    while isinstance(value, Group) and len(value.items) == 1:
        value = value.items[0]
    return value


def scalar(value: Any) -> sp.Expr:
    if not isinstance(value := bare(value), sp.Expr):
        guess("Its signs and functions were read as those of numbers.")
        raise Unreadable("has a list, a set or a condition where a number belongs.")
    return value


def is_condition(value: Any) -> bool:
    if isinstance(value, Group):
        return all(map(is_condition, value.items))
    return isinstance(value, Proposition) or (isinstance(value, Boolean) and not isinstance(value, sp.Expr))


def is_region(value: Any) -> bool:
    return isinstance(value, Region) or (isinstance(value, Group) and value.brackets in ("(]", "[)"))


def may_be_an_interval(value: Any) -> bool:
    is_a_pair = isinstance(value, Group) and value.brackets in ("()", "[]") and len(value.items) == 2
    return is_region(value) or (is_a_pair and all(map(is_number, value.items)))


def condition(value: Any) -> Any:
    if not is_condition(value):
        guess("Its words were read as those of logic.")
        raise Unreadable("joins something that is not a condition with “and”, “or” or “not”.")
    return _all_of(*value.items) if isinstance(value, Group) else truth(value)


def _all_of(*parts: Any) -> Any:
    """Whoever writes "x = 1 and x = 2" is listing solutions."""
    conditions = [condition(part) for part in parts]
    cases = [case for each in conditions for case in sp.Or.make_args(each)]
    solved = all(isinstance(case, sp.Eq) and case.lhs.is_Symbol and case.rhs.is_number for case in cases)
    return (sp.Or if solved and len({case.lhs for case in cases}) == 1 else sp.And)(*conditions)


def region(value: Any) -> Region:
    value = unwrap(value)
    if isinstance(value, Group) and len(value.items) == 1 and isinstance(bare(value), Region):
        value = bare(value)
    if isinstance(value, Region):
        return value
    if isinstance(value, Group) and value.as_set:
        return value.as_set
    is_a_list = isinstance(value, Group) and value.brackets in ("or", "and", "()")
    if is_a_list and not any(map(is_number, value.items)):  # (-∞, 0), (1, ∞)
        is_overlap = value.brackets == "and" and choose("and", "and", "a union", "an intersection", usual=True)
        return region(CALLS["Intersection" if is_overlap else "Union"](*value.items))
    if isinstance(value, Group) and (value.is_set or value.typed_bare):
        elements = [scalar(item) for item in value.items]
        return Region(lambda member: one_of(member, elements))
    if isinstance(value, Group) and len(value.items) == 2 and value.brackets in ("[]", "[)", "(]", "()"):
        (low, high), (left, right) = map(scalar, value.items), tuple(value.brackets)
        return Region(lambda member: between(member, low, high, left_open=left == "(", right_open=right == ")"))
    raise Unreadable("is not a set: write an interval such as [0, 1), or an inequality.")


def _each(function: Callable[[sp.Expr], Any], value: Any) -> Any:
    if is_region(bare(value)):
        raise Unreadable("does arithmetic with a set.")
    if isinstance(bare(value), Group):
        return Group(tuple(_each(function, item) for item in bare(value).items), bare(value).brackets)
    return function(scalar(value))


def _pairs(left: Any, right: Any) -> Iterator[tuple[Any, Any]]:
    left, right = bare(left), bare(right)
    if any(getattr(side, "brackets", "") == "{}" for side in (left, right)):
        raise UnknownNotation("arithmetic with a set")  # nor is its size the length of a vector
    if not (isinstance(left, Group) and isinstance(right, Group) and len(left.items) == len(right.items)):
        raise Unreadable("combines lists of different lengths, or a list and a number.")
    return zip(left.items, right.items, strict=True)


def add(left: Any, right: Any) -> Any:
    if isinstance(bare(left), Group) or isinstance(bare(right), Group):
        return Group(tuple(add(*pair) for pair in _pairs(left, right)))
    return build(sp.Add, scalar(left), scalar(right))


def _matrix(value: Any) -> sp.Matrix | None:
    """The value, if it is a table of at least two rows and two columns."""
    rows = bare(value)
    if not (isinstance(rows, Group) and all(isinstance(bare(row), Group) for row in rows.items)):
        return None
    return sp.Matrix([[scalar(entry) for entry in bare(row).items] for row in rows.items])


def is_square(value: Any) -> bool:
    return (matrix := _matrix(value)) is not None and matrix.is_square


def _table(matrix: sp.Matrix) -> Group:
    return Group(tuple(Group(tuple(row), "[]") for row in matrix.tolist()), "[]")


def _matrix_product(left: Any, right: Any) -> Group:
    first, second = _matrix(left), _matrix(right)
    if first is None:
        first = sp.Matrix([list(map(scalar, bare(left).items))])
    return _table(first * (sp.Matrix(list(map(scalar, bare(right).items))) if second is None else second))


def cross(left: Any, right: Any) -> Any:
    """Between two vectors × is their cross product, and anywhere else an ordinary one."""
    factors = bare(left), bare(right)
    if all(getattr(side, "brackets", "") == "{}" for side in (left, right)) and not all(map(is_number, factors)):
        raise UnknownNotation("× between sets")
    if not all(isinstance(factor, Group) and _matrix(factor) is None for factor in factors):
        return times(left, right)
    if any(len(factor.items) != 3 for factor in factors):
        raise UnknownNotation("×")
    first, second = (sp.Matrix(list(map(scalar, factor.items))) for factor in factors)
    return Group(tuple(first.cross(second)))


def _indicator(value: Any) -> Any:
    """As a factor, a condition is 1 or 0."""
    return cases((sp.S.One, value), (sp.S.Zero, sp.true)) if is_condition(value) and not is_number(value) else value


def is_number(value: Any) -> bool:
    return isinstance(bare(value), sp.Expr)


def _is_outer(left: Group, right: Group) -> bool:
    """Whether a column stands before a row. Of (1, 2)(3, 4)ᵀ, nobody can say which is the column."""
    is_a_column = all(isinstance(entry, Group) and entry.brackets == "[]" for entry in left.items)
    if is_a_column and len(right.items) == 1 and right.brackets == "[]":
        return True
    meanings = "an inner product", "an outer one"
    return left.turned != bare(right).turned and bool(choose("outer", "A product with ᵀ", *meanings, usual=True))


def entrywise(operation: Callable[..., Any], *operands: Any) -> Any:
    """As NumPy does it: entry by entry, with the smaller operand repeated."""

    def nested(value: Any) -> Any:
        while isinstance(value, Group) and len(value.items) == 1 and value.brackets != "[]":
            value = value.items[0]
        return list(map(nested, value.items)) if isinstance(value, Group) else value

    def grouped(value: Any) -> Any:
        return Group(tuple(map(grouped, value)), "[]") if isinstance(value, np.ndarray) else value

    arrays = np.broadcast_arrays(*(np.array(nested(operand), dtype=object) for operand in operands))
    if arrays[0].size > _MAX_REPEATED:
        raise Unreadable("is too large to check.")
    return grouped(np.frompyfunc(operation, len(arrays), 1)(*arrays))


def times(left: Any, right: Any) -> Any:
    if left is sp.I and is_condition(right):
        raise UnknownNotation("I(…)")  # likelier an indicator than the imaginary unit
    left, right = _indicator(left), _indicator(right)
    if isinstance(bare(left), Group) and isinstance(bare(right), Group):
        if _matrix(left) is not None or _matrix(right) is not None:
            return _matrix_product(left, right)
        if _is_outer(bare(left), unwrap(right)):
            return Group(tuple(times(scalar(entry), right) for entry in bare(left).items), "[]")
        return sp.Add(*(build(sp.Mul, scalar(a), scalar(b)) for a, b in _pairs(left, right)))
    factor, other = (right, left) if isinstance(bare(left), Group) else (left, right)
    return _each(lambda item: build(sp.Mul, scalar(factor), item), other)


def transposed(value: Any) -> Any:
    rows = bare(value)
    if isinstance(rows, Group) and all(isinstance(row, Group) for row in rows.items):
        return Group(tuple(Group(column) for column in zip(*(row.items for row in rows.items), strict=True)))
    return replace(rows, turned=not rows.turned) if isinstance(rows, Group) else value


def power(base: Any, exponent: Any) -> Any:
    matrix, letter = _matrix(base), getattr(bare(exponent), "name", "")
    is_a_vector = matrix is None or 1 in matrix.shape
    if isinstance(bare(base), Group) and (letter == "T" or (letter == "t" and is_a_vector)):
        return transposed(base)
    if matrix is None:
        return build(sp.Pow, scalar(base), scalar(exponent))
    if not (scalar(exponent).is_Integer and abs(scalar(exponent)) <= 100):
        raise UnknownNotation("that power of a matrix")
    return _table(matrix ** scalar(exponent))


def divide(top: Any, bottom: Any) -> Any:
    return times(top, power(bottom, sp.S.NegativeOne))


def norm(value: Any) -> Any:
    if _matrix(value) is not None:
        raise UnknownNotation("bars around a matrix")  # a determinant or a norm?
    return sp.sqrt(times(value, value)) if isinstance(bare(value), Group) else build(sp.Abs, scalar(value))


def _absolute(value: Any) -> Any:
    """Of a list in square brackets it is each entry's, as in code. Of another vector it is the length."""
    return entrywise(norm, value) if getattr(bare(value), "brackets", "") == "[]" else norm(value)


def _repeat(word: str, body: Any, *limits: Any) -> Any:
    """A sum or a product, whose limits are (k, 0, n) or k, 0, n or k = 0, n."""
    if not limits and word == "sum" and _matrix(body) is None and not bare(body).is_set:
        return functools.reduce(add, bare(body).items)
    parts = [bare(part) for part in (bare(limits[0]).items if len(limits) == 1 else limits)]
    index, first, last = (*parts[0].args, parts[1]) if isinstance(parts[0], sp.Eq) else parts
    counter = sp.Dummy(index.name, integer=True)
    kind = sp.Sum if word in SUMS else sp.Product
    return work_out(kind(scalar(body).xreplace({index: counter}), (counter, scalar(first), scalar(last))))


def _integrate(body: Any, *limits: Any) -> Any:
    """Its limits are x, or x, a, b, or any number of (x, a, b)."""
    groups = limits if isinstance(bare(limits[0]), Group) else [Group(limits)]
    return integral(scalar(body), [[scalar(part) for part in group.items] for group in groups])


def _diagonal(*entries: Any) -> Group:
    entries = bare(entries[0]).items if len(entries) == 1 else entries
    rows = sp.diag(*map(scalar, entries[:50])).tolist()
    return Group(tuple(Group(tuple(row)) for row in rows))


def _of_numbers(word: str) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        if any(isinstance(bare(argument), Group) for argument in arguments):
            if word in BINOMIALS and len(arguments) == 2 and is_number(arguments[0]):  # a multinomial coefficient
                parts = (CALLS["factorial"](scalar(part)) for part in bare(arguments[1]).items)
                return CALLS["factorial"](arguments[0]) / sp.Mul(*parts)
            if word in ("maximum", "minimum") and len(arguments) == 2:
                return entrywise(call, *arguments)
            if len(arguments) > 1 or bare(arguments[0]).is_set:
                raise UnknownNotation(f"{word} of a list")
            if word.lower() in ("max", "min"):
                return call(*bare(arguments[0]).items)
            return _each(call, arguments[0])
        if (result := OF_NUMBERS[word](*map(scalar, arguments))) is NotImplemented:
            raise UnknownNotation(f"{word} of a symbol")
        return sp.S(result)

    return call


def _derivative(formula: Any, symbol: Any, *more: Any) -> Any:
    """By x, by x and then y, or by x so many times. A later n may be a variable or an order."""
    steps = [scalar(step) for step in more]
    is_clear = (0 <= s <= 20 if s.is_Integer else s.is_Symbol and not (s.is_integer or s.name in "kmn") for s in steps)
    if len(steps) > 4 or not all(is_clear):
        raise UnknownNotation("diff")
    return work_out(sp.Derivative(scalar(formula), scalar(symbol), *steps))


def cases(*pairs: tuple[Any, ...]) -> Any:
    if not all(is_number(value) and is_condition(when) for value, when in pairs):
        raise UnknownNotation("if")
    return build(sp.Piecewise, *((scalar(value), condition(when)) for value, when in pairs))


def _interval(brackets: str) -> Callable[..., Region]:
    return lambda *ends: region(Group(ends, brackets))


CALLS: dict[str, Callable[..., Any]] = {
    **{word: _of_numbers(word) for word in OF_NUMBERS},
    **dict.fromkeys(["abs", "Abs"], _absolute),
    "norm": norm,
    **dict.fromkeys(["frac", "vulgar", "Rational", "Fraction"], divide),
    **dict.fromkeys(["S", "Matrix", "array"], lambda value: value),
    **{word: functools.partial(_repeat, word) for word in (*SUMS, *PRODUCTS)},
    "det": lambda *rows: sp.det(_matrix(Group(rows))),
    "trace": lambda *rows: sp.trace(_matrix(Group(rows))),
    "inv": lambda *rows: _table(sp.Matrix(_matrix(Group(rows))).inv()),
    **dict.fromkeys(["integrate", "Integral"], _integrate),
    "cross": cross,
    **dict.fromkeys(["diff", "Derivative"], _derivative),
    "Piecewise": lambda *pairs: cases(*(pair.items for pair in pairs)),
    "where": lambda when, then, otherwise: cases((then, when), (otherwise, sp.true)),
    "dot": times,
    "Eq": lambda left, right: relate(left, "=", right),
    "Ne": lambda left, right: relate(left, "≠", right),
    "FiniteSet": lambda *elements: Group(elements, "{}"),
    "Intersection": lambda *sets: Region(lambda member: sp.And(*(region(part).holds(member) for part in sets))),
    **dict.fromkeys(["diag", "np.diag"], _diagonal),
    **dict.fromkeys(["eye", "np.eye"], lambda size: _diagonal(Group((sp.S.One,) * min(int(scalar(size)), 50)))),
    "Interval": _interval("[]"),
    "Interval.open": _interval("()"),
    "Interval.Lopen": _interval("(]"),
    "Interval.Ropen": _interval("[)"),
    "Union": lambda *sets: Region(lambda member: sp.Or(*(region(part).holds(member) for part in sets))),
    "And": _all_of,
    "Or": lambda *parts: sp.Or(*map(condition, parts)),
    "Not": lambda part: sp.Not(condition(part)),
}
CONSTANTS = {
    "e": sp.E,
    "E": sp.E,
    "pi": sp.pi,
    **dict.fromkeys(["i", "I", "j"], sp.I),
    **dict.fromkeys(["true", "True"], sp.true),
    **dict.fromkeys(["false", "False"], sp.false),
    **dict.fromkeys(["emptyset", "EmptySet"], Region(lambda _: sp.false)),
    **dict.fromkeys(["oo", "inf", "Inf", "infty", "infinity", "Infinity"], sp.oo),
    **dict.fromkeys(["R", "Reals"], Region(lambda _: sp.true)),
}
_RELATIONS = {"<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge, "=": sp.Eq, "==": sp.Eq, "≠": sp.Ne}


def relate(left: Any, sign: str, right: Any) -> Any:
    if sign in ("∈", "in", "∉") or (sign == "=" and isinstance(bare(right), Group | Region)):
        inside = region(right).holds(scalar(left))
        return sp.Not(inside) if sign == "∉" else inside
    return build(_RELATIONS[sign], scalar(left), scalar(right))
