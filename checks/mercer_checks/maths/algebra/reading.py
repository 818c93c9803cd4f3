"""Answers as students write them, turned into formulas, vectors, matrices and arrays."""

import dis
import functools
import inspect
import itertools
import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from decimal import Decimal
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy.core.function import AppliedUndef

from mercer_checks.answers import NO_ANSWER, NO_RETURN, WRONG_SHAPE, refuse_blank
from mercer_checks.calls import Handle, beside, call_each, kind_of
from mercer_checks.checking import CannotTell, UnknownNotation, Unreadable, guarded
from mercer_checks.display import settle
from mercer_checks.maths import misconceptions as known
from mercer_checks.maths.algebra import showing, texts
from mercer_checks.maths.algebra.comparing import without_provisos
from mercer_checks.maths.algebra.domains import Domain, Where, domain_of
from mercer_checks.maths.parsing.arbitrary import Arbitrary
from mercer_checks.maths.parsing.arithmetic import TooCostly, mp
from mercer_checks.maths.parsing.evaluation import real, rounding, value_at
from mercer_checks.maths.parsing.trees import Names, from_decimal, from_float, plain_name, rebuild
from mercer_checks.maths.parsing.values import Group, is_region
from mercer_checks.readings import guess
from mercer_checks.timing import attempt
from mercer_checks.verdict import Verdict

MAX_ENTRIES = 2500
_MAX_DEPTH = 8
_MAX_ARRAY = 20_000_000


def read_expression(answer: object, where: Where = "", *, name: str = "the answer") -> sp.Expr:
    """One formula in the symbols of `where`. A malformed answer fails the test."""
    return _read(lambda names: expression(answer, names), answer, where, name)


def read_vector(answer: object, where: Where = "", *, length: int | None = None, name: str = "the answer") -> sp.Matrix:
    """A column of formulas, from a row, a column or text. A malformed answer fails the test."""
    return _read(lambda names: sp.Matrix(vector(answer, names, length)), answer, where, name)


def read_matrix(
    answer: object, where: Where = "", *, shape: tuple[int, int] | None = None, name: str = "the answer"
) -> sp.Matrix:
    """A matrix of formulas. A malformed answer fails the test."""
    return _read(lambda names: matrix(answer, names, shape), answer, where, name)


def _read(read: Callable[[Names], Any], answer: object, where: Where, name: str) -> Any:
    """Fails the test as a check would. It shows how it read text, since the next check sees only the formula."""

    def plainly() -> Any:
        domain = domain_of(where)
        return without_provisos(read(domain.names), domain)

    if isinstance(value := guarded(plainly, name), Verdict):
        settle(value)
    if line := showing.as_read(answer, value, name):
        print(line)
    return value


def expression(answer: object, names: Names) -> sp.Expr:
    found = entries(answer, names)
    if found.size != 1:
        raise Unreadable(f"must be one formula, but it has {found.size} entries.")
    refuse_strays(found.flat, names)
    return found.flat[0]


def vector(answer: object, names: Names, length: int | None = None) -> list[sp.Expr]:
    found = entries(answer, names)
    if found.size != max(found.shape, default=1):
        raise Unreadable(f"must be a vector, but its shape is {found.shape}.", WRONG_SHAPE)
    if length is not None and found.size != length:
        if isinstance(answer, str) and not found.ndim and length in (2, 3) and found.item().has(sp.I):
            guess("Its i or j was read as the imaginary unit, and not as a unit vector.")
        if isinstance(answer, str) and length == 2 and ("\\binom" in answer or "\\choose" in answer):
            guess("Its bracket was read as a binomial coefficient, and not as a column.")
        raise Unreadable(
            f"must have {length} {'entry' if length == 1 else 'entries'}, but it has {found.size}.", WRONG_SHAPE
        )
    refuse_strays(found.flat, names)
    return list(found.flat)


def matrix(answer: object, names: Names, shape: tuple[int, int] | None = None) -> sp.Matrix:
    found = entries(answer, names)
    if isinstance(answer, str) and not found.ndim and "I" in answer and found.item().has(sp.I):
        raise UnknownNotation("I")  # the identity matrix, of a size that the text does not give
    while found.ndim > 2 and 1 in found.shape:
        found = found.squeeze(found.shape.index(1))
    if found.ndim != 2 or (shape and found.shape != shape):
        wanted = f"a {shape[0]} × {shape[1]} matrix" if shape else "a matrix"
        raise Unreadable(f"must be {wanted}, but its shape is {found.shape}.", WRONG_SHAPE)
    refuse_strays(found.flat, names)
    return sp.Matrix(found.tolist())


def formulas(answer: object, names: Names, *, ordered: bool = True) -> NDArray[Any]:
    """As `entries`, for an answer that may use no other symbols than `names`."""
    found = entries(answer, names, ordered=ordered)
    refuse_strays(found.flat, names)
    return found


def entries(answer: object, names: Names, *, ordered: bool = True) -> NDArray[Any]:
    """An array of any shape, whose entries are sympy expressions. Unless `ordered`, sets and ragged lists will do."""
    count = itertools.count(1)

    def nest(value: Any, depth: int) -> Any:
        if next(count) > MAX_ENTRIES or depth > _MAX_DEPTH:
            raise Unreadable("is too large to check.")
        refuse_blank(value)
        if isinstance(value, str):
            return _ungroup(texts.result(value, names))
        if isinstance(value, Set | sp.FiniteSet) and ordered and len(value) > 1:
            raise Unreadable("is a set, whose entries have no order. Use a list.")
        parts = _parts(value)
        return _formula(value, names) if parts is None else [nest(part, depth + 1) for part in parts]

    nested = nest(called(answer, names), 0)
    flat = list(_flatten(nested))
    if not flat:
        raise Unreadable("is empty.", NO_ANSWER)
    found = np.empty(len(flat), dtype=object)
    found[:] = flat
    return found.reshape(_shape(nested)) if ordered else found


def called(answer: object, names: Names) -> object:
    """An answer given as a function of the symbols, applied to them. Any other answer as it is."""
    symbols = [each for each in names.values() if isinstance(each, sp.Symbol) and not isinstance(each, Arbitrary)]
    if isinstance(answer, sp.Lambda):
        own = [str(variable) for variable in answer.variables]
        if len(own) == len(symbols) and not set(own) <= set(names):
            return _each_formula(answer.expr, dict(zip(own, symbols, strict=True)))
        return answer.expr
    if not symbols or isinstance(answer, sp.Basic | type) or not callable(answer):
        return answer
    point = names["x"].items if isinstance(names.get("x"), Group) else symbols[:1]
    own, special = beside(outline, answer) if isinstance(answer, Handle) else outline(answer)
    by_name = [names.get(plain_name(str(parameter))) for parameter in own]
    is_named = bool(by_name) and all(symbol in symbols for symbol in by_name)
    ways = [tuple(by_name if is_named else symbols), tuple(point), (np.array(point, dtype=object),)]
    for arguments in ways:
        [outcome] = call_each(answer, [arguments])
        if outcome.error is None:
            for number in special:
                if attempt(functools.partial(_hides_a_case, answer, arguments, outcome.value, int(number), names)):
                    raise CannotTell(f"It treats {number} as a special case, which symbols miss. Give it as text.")
            return outcome.value
    trials = [(0.5,) * len(ways[0]), (np.full(len(point), 0.5),)]
    if any(call_each(answer, [arguments])[0].error is None for arguments in trials):
        raise CannotTell("It is a function that works on numbers, and not on symbols. Give it as text, or in sympy.")
    raise Unreadable(f"is a {kind_of(answer)}. Give a formula in {', '.join(map(str, symbols))} instead.")


def outline(function: Callable[..., Any]) -> tuple[list[str], list[int]]:
    """Its parameters and, if it has an `if`, the whole numbers that this may test for."""
    try:
        parameters = list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return [], []
    steps = list(dis.get_instructions(function.__code__)) if hasattr(function, "__code__") else []
    written = {step.argval for step in steps if "LOAD" in step.opname and type(step.argval) is int}
    return parameters, sorted({0, 1, *written})[:8] if any("_IF_" in step.opname for step in steps) else []


def _hides_a_case(function: Any, arguments: tuple[Any, ...], result: Any, number: int, names: Names) -> bool:
    """`x == 0` is simply false of a symbol, so the formula that a function gives may not hold at every number."""
    point = {symbol: mp.mpf(number) for symbol in np.ravel(arguments)}
    if not Domain(tuple(point), {}).has(point):
        return False
    exact = sp.Integer(number)
    given = tuple(np.full(each.shape, exact) if isinstance(each, np.ndarray) else exact for each in arguments)
    [outcome] = call_each(function, [given])
    pairs = zip(entries(outcome.value, names).flat, entries(result, names).flat, strict=True)
    return any(1e-9 * (1 + abs(value_at(a, point))) < abs(value_at(a - b, point)) for a, b in pairs)


def is_labelled(value: object, names: Names) -> bool:
    """Whether it is sympy's "f = …", or "y(t) = …" from dsolve."""
    if not isinstance(value, sp.Eq):
        return False
    is_function = isinstance(value.lhs, AppliedUndef)
    declared = names.get(plain_name(value.lhs.name)) if is_function or value.lhs.is_Symbol else value.lhs
    return declared is None or (is_function and not isinstance(declared, Arbitrary))


def strays(formulas: Iterable[sp.Basic], names: Names) -> list[sp.Symbol]:
    known = {symbol for symbol in names.values() if isinstance(symbol, sp.Symbol)}
    return sorted({symbol for formula in formulas for symbol in formula.free_symbols} - known, key=str)


def refuse_strays(formulas: Iterable[sp.Basic], names: Names) -> None:
    if found := strays(formulas, names):
        allowed = ", ".join(name for name, symbol in names.items() if isinstance(symbol, sp.Symbol)) or "numbers"
        raise Unreadable(f"uses {', '.join(map(str, found))}, but may use only {allowed}.", known.STRAY_SYMBOL)


def real_number(formula: sp.Expr) -> Any:
    """The value of a constant, which must be real and finite."""
    try:
        value = real(value_at(formula, {}))
    except TooCostly:
        raise Unreadable("holds a number that cannot be worked out.") from None
    if value is None:
        raise Unreadable(f"holds {formula}, which is not a real number.", known.NOT_REAL)
    return value


def widened(value: sp.Expr) -> sp.Expr:
    """The simple fraction that a float32 stands for, if there is one: its own rounding would count as a miss."""
    if not value.is_Float or rounding([value]) < np.finfo(np.float32).eps:
        return value
    near = sp.Rational(float(value)).limit_denominator(1000)
    return near if abs(near - value) <= rounding([value]) * abs(near) else value


def float_array(value: Any) -> NDArray[Any]:
    """What a student's function returned, as real floats. float32 stays float32, since it gets more tolerance."""
    if value is None:
        raise Unreadable("returned None.", NO_RETURN)
    if isinstance(value, Iterator | Mapping):
        value = list(itertools.islice(value.values() if isinstance(value, Mapping) else value, MAX_ENTRIES))
    if package_of(value) == "scipy" and np.prod(value.shape, dtype=float) <= _MAX_ARRAY:
        value = value.toarray()
    problem = Unreadable(f"returned something ({kind_of(value)}) that is not a regular array of numbers.")
    if isinstance(value, Handle | str | Set):
        raise problem
    try:
        array = np.asarray(value.tolist() if isinstance(value, sp.MatrixBase) else value)
        if array.dtype == object and array.size <= _MAX_ARRAY:
            array = np.array([_complex(entry) for entry in array.flat]).reshape(array.shape)
    except (TypeError, ValueError, OverflowError, TooCostly):
        raise problem from None
    if array.dtype.kind not in "biufc" or array.size > _MAX_ARRAY:
        raise problem
    if array.dtype.kind == "c":
        if np.any(np.abs(array.imag) > 1e-12 * np.abs(array.real).max(initial=0)):
            raise Unreadable("returned complex numbers.", known.NOT_REAL)
        array = array.real
    return array if array.dtype == np.float32 else array.astype(float)


def _complex(entry: Any) -> complex:
    if isinstance(entry, sp.Basic):
        return complex(entry) if entry.is_Number else complex(value_at(expression(entry, {}), {}))
    if isinstance(entry, str | Handle):
        raise TypeError
    return complex(entry)


def package_of(value: object) -> str:
    """Tells DataFrames and sparse matrices apart from the rest, without importing their libraries."""
    package = str(getattr(type(value), "__module__", "")).partition(".")[0]
    converter = {"pandas": "to_numpy", "scipy": "toarray"}.get(package, "")
    return package if hasattr(type(value), converter) and hasattr(type(value), "shape") else ""


def _parts(value: Any) -> Iterable[Any] | None:
    """The rows or entries of a container, or None for anything else."""
    if isinstance(value, sp.MatrixBase | sp.MatrixExpr | sp.NDimArray | np.ndarray) or package_of(value):
        if not all(isinstance(side, int | sp.Integer) for side in value.shape):
            raise Unreadable("is a matrix of unknown size.")
        if np.prod(value.shape, dtype=float) > MAX_ENTRIES:
            raise Unreadable("is too large to check.")
    if package_of(value):
        value = value.to_numpy() if package_of(value) == "pandas" else value.toarray()
    if isinstance(value, np.ndarray):
        return list(np.asarray(value)) if value.ndim else [value[()]]
    if isinstance(value, sp.MatrixBase | sp.NDimArray):
        return list(value.tolist())
    if isinstance(value, sp.MatrixExpr):
        return list(value.as_explicit().tolist())
    if isinstance(value, sp.Tuple | sp.FiniteSet):
        return list(value.args)
    if isinstance(value, Mapping):
        return value.values()
    plain = isinstance(value, Iterable) and not isinstance(value, Handle | sp.Basic | bytes)
    return value if plain else None


def _formula(value: Any, names: Names) -> sp.Expr:
    if isinstance(value, bool | np.bool_ | numbers.Integral):
        value = sp.Integer(int(value))
    elif isinstance(value, numbers.Rational) and not isinstance(value, sp.Basic):
        value = sp.Rational(int(value.numerator), int(value.denominator))
    elif isinstance(value, Decimal):
        return from_decimal(value)
    elif isinstance(value, numbers.Complex) and not isinstance(value, sp.Basic):
        number, bits = complex(value), 24 if isinstance(value, np.float32 | np.complex64) else 53
        return from_float(number.real, bits) + sp.I * from_float(number.imag, bits)
    is_solved = isinstance(value, sp.Eq) and isinstance(value.lhs, sp.Symbol | AppliedUndef | sp.Derivative)
    if is_labelled(value, names) or (is_solved and not value.rhs.has(value.lhs)):
        value = value.rhs
    formula = rebuild(value, names) if isinstance(value, sp.Basic) else None
    if not isinstance(formula, sp.Expr):
        raise Unreadable(f"holds a {kind_of(value)} where a number or a formula belongs.")
    return formula


def _each_formula(body: Any, names: Names) -> Any:
    parts = _parts(body)
    return rebuild(body, names) if parts is None else [_each_formula(part, names) for part in parts]


def _ungroup(parsed: Any) -> Any:
    if isinstance(parsed, Group) and parsed.brackets == "or" and len(parsed.items) > 1:
        raise Unreadable("offers alternatives, as ± does, which stands for two different things. Give one answer.")
    if isinstance(parsed, Group) and not is_region(parsed):
        items = [_ungroup(item) for item in parsed.items]
        # Brackets around one formula or matrix only group it, unless they are square: a row of a column.
        is_a_row = parsed.brackets == "[]" and not (isinstance(items[0], list) and isinstance(items[0][0], list))
        return items[0] if len(items) == 1 and not is_a_row else items
    if not isinstance(parsed, sp.Expr):
        raise Unreadable("holds a set or a condition where a formula belongs.")
    return parsed


def _flatten(nested: Any) -> Iterator[sp.Expr]:
    if isinstance(nested, list):
        for part in nested:
            yield from _flatten(part)
    else:
        yield nested


def _shape(nested: Any) -> tuple[int, ...]:
    if not isinstance(nested, list):
        return ()
    shapes = {_shape(part) for part in nested}
    if len(shapes) > 1 and any(np.prod(shape) != 1 for shape in shapes):
        raise Unreadable("has rows of different lengths.", WRONG_SHAPE)
    return (len(nested), *min(shapes, default=()))
