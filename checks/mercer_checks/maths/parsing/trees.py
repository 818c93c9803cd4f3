"""Rebuilding a student's sympy tree with the test's own symbols, after bounding what that would compute."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy.calculus.util import function_range
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.functions.combinatorial.factorials import CombinatorialFunction
from sympy.functions.elementary.hyperbolic import HyperbolicFunction, InverseHyperbolicFunction
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.functions.elementary.trigonometric import InverseTrigonometricFunction, TrigonometricFunction
from sympy.integrals.transforms import IntegralTransform
from sympy.logic.boolalg import Boolean, BooleanFunction

from mercer_checks.checking import CannotTell, Unreadable
from mercer_checks.maths.parsing.arbitrary import Applied, Arbitrary
from mercer_checks.maths.parsing.arithmetic import TooCostly, mp
from mercer_checks.maths.parsing.evaluation import value_at
from mercer_checks.maths.parsing.provisos import Provided, keeping
from mercer_checks.readings import REPEATED, choose, is_the_tests, leave_undone
from mercer_checks.timing import attempt

Names = Mapping[str, Any]  # the symbols that an answer may use, by plain name

MAX_NODES = 20_000
MAX_BITS = 200_000
_MAX_ARGUMENT = 1000  # of a sum, or of a function that sympy works out exactly
_MAX_FACTORIAL = 10_000
_MAX_ELEMENTS = 50
_CLOSE = 5e-15  # a float printed to 15 digits is this close to its true value
_CHEAP = (
    sp.Abs, sp.sign, sp.Max, sp.Min, sp.floor, sp.ceiling, sp.log, sp.Mod, sp.erf, sp.erfc, sp.re, sp.im, sp.arg,
    sp.conjugate, TrigonometricFunction, InverseTrigonometricFunction, HyperbolicFunction, InverseHyperbolicFunction,
)  # fmt: skip
LAMBDAS = frozenset({"lam", "lamb", "lambd", "lmbda", "lmbd"})  # Python keeps the word itself
_TOO_LARGE = "holds a number too large to work with."
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar", "\u0307": "dot", "\u0308": "ddot"}
_IN_A_NAME = str.maketrans({"ħ": "hbar", "∆": "Δ", "+": "plus", "-": "minus", **dict.fromkeys("\\{}_ ")})


class Proposition(sp.Symbol):  # type: ignore[misc]
    """A symbol that is true or false, and takes the values 1 and 0."""


def plain_name(name: str) -> str:
    r"""One spelling for x1, x_1, x_{1} and x₁, one for gamma, \gamma and γ; and one for y_hat, \hat{y} and ŷ."""
    name = re.sub(r"\\(?:wide)?(hat|tilde|bar|d?dot)\{?\s*([^{}_]+)", r"\2\1", name.replace("\\overline", "\\bar"))
    name = unicodedata.normalize("NFKD", name).replace("lamda", "lambda")  # as sympy spells it
    name = re.sub(f"(?<=^.)[{''.join(_ACCENTS)}](?![a-z])", lambda mark: _ACCENTS[mark[0]], name)
    return "".join(greek_name(letter) or letter for letter in unicodedata.normalize("NFC", name).translate(_IN_A_NAME))


def greek_name(letter: str) -> str | None:
    kind, _, word = unicodedata.name(letter, "").partition(" LETTER ")
    word = word.replace("LAMDA", "LAMBDA")
    return {"GREEK SMALL": word.lower(), "GREEK CAPITAL": word.capitalize()}.get(kind)


def symbol_named(name: str, names: Names) -> Any:
    """The test's symbol of that name. Any other name is a stray real symbol, which the caller deals with."""
    name = plain_name(name)
    if name in LAMBDAS and name not in names and "lambda" in names:
        name = "lambda"
    return names[name] if name in names else sp.Symbol(name, real=True)


def from_float(value: float, bits: int = 53) -> sp.Expr:
    """The exact number that a float stands for, such as 1/10, 1/3 or √2; failing that, a Float."""
    if not math.isfinite(value):
        return sp.nan if math.isnan(value) else sp.oo * int(math.copysign(1, value))
    size, sign = abs(value), int(math.copysign(1, value))
    decimal = Fraction(f"{size:.9e}")
    is_another_integer = size.is_integer() and size < 2**53 and decimal != size
    if abs(decimal - Fraction(size)) <= _CLOSE * size and not is_another_integer:
        return sign * sp.Rational(decimal)
    if 1e-3 < size < 1e3:
        for power in (1, 2):
            simple = Fraction(size**power).limit_denominator(1000)
            if simple and abs(simple - size**power) <= power * _CLOSE * size**power:
                return sign * sp.root(sp.Rational(simple), power)
        for constant, number in ((sp.E, math.e), (sp.pi, math.pi)):
            if abs(size - number) <= _CLOSE * size:
                return sign * constant
    if float(typed := f"{value:.12e}") == value:  # a computed float has more digits than this
        return sp.Rational(Fraction(typed))
    return sp.Float(value, precision=bits)


def from_decimal(number: Decimal) -> sp.Expr:
    """Only with as many digits as a float prints can a decimal stand for another number, such as 1/3."""
    _, digits, exponent = number.as_tuple()
    if not isinstance(exponent, int):
        return from_float(math.nan if number.is_nan() else float(number))
    mantissa = sp.Integer(int(Decimal((int(number < 0), digits, 0))))
    exact = build(sp.Mul, mantissa, unit := build(sp.Pow, sp.Integer(10), sp.Integer(exponent)))
    figures = len(bytes(digits).rstrip(b"\0"))
    is_money = figures <= 15 and exponent >= -2
    if figures <= 12 or is_money or exact.is_Integer or not 1e-300 < abs(exact) < 1e15:
        return exact
    near = from_float(float(number))
    # 0.99999999999999999999 is not how any float prints, nor is it 1 rounded.
    if figures > 17 and near.is_Rational and all(abs(sp.Rational(n) - exact) >= unit for n in (near, float(number))):
        return exact if is_the_tests() or choose("digits", str(number), str(near), "just that number") else near
    return near


def build(function: Any, *arguments: Any) -> Any:
    """`function(*arguments)`, unless sympy would set out to compute something enormous."""
    if _enormous(function, arguments):
        raise Unreadable(_TOO_LARGE)
    try:
        if isinstance(function, type) and issubclass(function, Relational | sp.Piecewise):
            return function(*arguments, evaluate=False)  # we decide conditions ourselves, point by point
        if function in (Provided, sp.Tuple, ExprCondPair, sp.Sum, sp.Product, sp.Integral, sp.Limit):
            return function(*arguments)  # what is inside these need not have a value at the point itself
        plain = [each.args[0] if isinstance(each, Provided) else each for each in arguments]
        result = _real_power(*plain) if function is sp.Pow else function(*plain)
    except (TypeError, ValueError, AttributeError, IndexError) as error:
        raise Unreadable(f"is not valid mathematics ({error}).") from None
    if isinstance(result, sp.Expr) and result.is_number and not isinstance(result, sp.Sum | sp.Product):
        _bound_constant(result)
    formulas = (each for each in arguments if isinstance(each, sp.Expr))
    return keeping(formulas, result) if isinstance(result, sp.Expr) else result


def _real_power(base: Any, exponent: Any) -> Any:
    """An odd root of a negative number is negative. sympy, which takes it to be complex, must not simplify it."""
    if exponent.is_Rational and exponent.q > 1:
        if exponent.q % 2 and base.is_number and base.is_negative:
            principal = choose("odd root", "a root of a negative number", "the real one", "a complex one", usual=True)
            return (-base) ** exponent * (sp.exp(sp.I * sp.pi * exponent) if principal else (-1) ** (exponent.p % 2))
        if base.is_Pow and base.exp.is_Rational and base.exp.p % 2 == 0 and base.base.is_real:
            base = abs(base.base) ** base.exp
    return sp.Pow(base, exponent)


def rebuild(tree: sp.Basic, names: Names) -> Any:
    """An expression or condition, evaluated, with symbols matched by name and floats made exact where they can be."""
    nodes = 0

    def walk(node: Any, bound: dict[Any, Any]) -> Any:
        nonlocal nodes
        if (nodes := nodes + 1) > MAX_NODES:
            raise Unreadable("is too long to check.")
        if isinstance(node, sp.Symbol):
            symbol = bound[node] if node in bound else symbol_named(node.name, names)
            if not isinstance(symbol, sp.Basic):
                raise Unreadable(f"uses {node} as a number, but here it is a vector. Use its coordinates.")
            return symbol
        if isinstance(node, sp.Indexed):
            return symbol_named(f"{node.base}{''.join(map(str, node.indices))}", names)
        if isinstance(node, sp.Float):
            return _from_sympy_float(node)
        if isinstance(node, sp.Poly):
            return walk(node.args[0], bound)
        if isinstance(node, sp.Determinant | sp.Trace) and isinstance(node.arg, sp.MatrixBase):
            return build(
                sp.det if isinstance(node, sp.Determinant) else sp.trace, node.arg.applyfunc(lambda e: walk(e, bound))
            )
        if isinstance(node, sp.UnevaluatedExpr):
            return walk(node.args[0], bound)
        if isinstance(node, sp.Contains):
            return membership(walk(node.args[0], bound), node.args[1], names)
        if isinstance(node, AppliedUndef):
            if not isinstance(function := names.get(plain_name(node.name)), Arbitrary):
                raise Unreadable(f"uses {node.func}(…), a function with no definition.")
            return build(function.at, [walk(argument, bound) for argument in node.args])
        if isinstance(node, sp.MatrixExpr) or not isinstance(node, sp.Expr | Boolean | sp.Tuple):
            raise Unreadable(f"holds a {type(node).__name__} where a formula belongs.")
        if isinstance(node, sp.Rational):
            _bound_constant(node)
        if not node.args or isinstance(node, sp.CRootOf):
            return node
        if isinstance(node, sp.Limit):  # its direction is a symbol too
            bound = bound | {node.args[3]: node.args[3]}
        if isinstance(node, sp.Sum | sp.Product):
            bound = bound | {index: sp.Dummy(str(index), integer=True) for index in node.variables}
        parts = (walk(argument, bound) for argument in node.args)
        return work_out(build(node.func, *(map(truth, parts) if isinstance(node, BooleanFunction) else parts)))

    try:
        return walk(tree, {})
    except RecursionError:
        raise Unreadable("is nested too deeply to check.") from None


def truth(claim: Any) -> Any:
    """A condition as it is, and a proposition as the condition that it holds."""
    if isinstance(claim, Proposition):
        return build(sp.Eq, claim, sp.S.One)
    if isinstance(claim, sp.Expr):
        raise Unreadable(f"uses {claim} as if it were true or false.")
    return claim


def work_out(node: Any) -> Any:
    """Carry out a derivative, an integral, a limit or an infinite sum, which have no value point by point."""
    limits = sp.Tuple(*node.limits) if isinstance(node, sp.Sum | sp.Product) else sp.Tuple()
    if _largest(limits) > _MAX_ARGUMENT:
        raise Unreadable("has a sum or a product with too many terms.")
    if what := _undone(node):
        leave_undone(what)
    if isinstance(node, sp.Integral):
        return _integrated(node) if what else node
    if limits.has(sp.oo) or isinstance(node, sp.Derivative | sp.Limit | sp.Subs):
        done = attempt(lambda: node.doit(deep=not isinstance(node, sp.Derivative)))  # which keeps its provisos
        return node if done is None else done
    return node


def _undone(node: Any) -> str:
    """The kind of operation that this leaves to be done. Nobody can work out f'(x) or ∫ f(x) dx for an unknown f."""
    if isinstance(node, sp.Derivative):
        by = [variable for variable, _ in node.variable_count]
        is_plain = isinstance(node.expr, Applied) and all(each in by or not each.has(*by) for each in node.expr.args)
        return "" if is_plain else "a derivative"
    if isinstance(node, sp.Integral | IntegralTransform):
        applied = node.atoms(Applied)
        return "" if applied and not any(each.is_derivative for each in applied) else "an integral"
    return REPEATED if isinstance(node, sp.Sum | sp.Product) else "a limit" if isinstance(node, sp.Limit) else ""


def _integrated(node: sp.Integral) -> sp.Expr:
    """What sympy makes of it, unless quadrature shows that to be wrong. It takes odd roots to be complex."""

    def rough(formula: sp.Expr) -> Any:
        with mp.workdps(20):
            return value_at(formula, {})

    roots = (power for power in node.function.atoms(sp.Pow) if power.exp.is_Rational and power.exp.q > 1)
    real = {r: sp.sign(r.base) ** (r.exp.p % 2) * abs(r.base) ** r.exp for r in roots if r.exp.q % 2 and r.base.is_real}
    if (done := attempt(node.xreplace(real).doit)) is None or isinstance(done, sp.Integral):
        return node
    is_wrong = node.is_number and attempt(lambda: abs(rough(node) - rough(done)) > 1e-6 * (1 + abs(rough(done))))
    return node if is_wrong else done


def between(member: Any, low: Any, high: Any, *, left_open: bool, right_open: bool) -> Any:
    return sp.And(
        build(sp.Gt if left_open else sp.Ge, member, low), build(sp.Lt if right_open else sp.Le, member, high)
    )


def one_of(member: Any, elements: Sequence[Any]) -> Any:
    if len(elements) > _MAX_ELEMENTS:
        raise Unreadable(f"lists {len(elements)} separate numbers. To include those between, write an interval.")
    return sp.Or(*(build(sp.Eq, member, element) for element in elements))


def membership(member: Any, where: Any, names: Names) -> Any:
    """The condition that the real number `member` lies in a sympy set."""
    if where is sp.S.Reals:
        return sp.true
    if isinstance(where, sp.Interval | sp.AccumBounds):
        low, high, left_open, right_open = (*where.args, False, False)[:4]
        ends = rebuild(low, names), rebuild(high, names)
        return between(member, *ends, left_open=bool(left_open), right_open=bool(right_open))
    if isinstance(where, sp.FiniteSet):
        return one_of(member, [rebuild(element, names) for element in where.args])
    if isinstance(where, sp.Union | sp.Intersection | sp.SymmetricDifference):
        join = {sp.Union: sp.Or, sp.Intersection: sp.And, sp.SymmetricDifference: sp.Xor}[type(where)]
        return join(*(membership(member, part, names) for part in where.args))
    if isinstance(where, sp.Complement):
        return membership(member, where.args[0], names) & ~membership(member, where.args[1], names)
    if isinstance(where, sp.ConditionSet) and isinstance(where.sym, sp.Symbol):
        condition = rebuild(where.condition, {**names, plain_name(where.sym.name): member})
        return sp.And(condition, membership(member, where.base_set, names))
    if where in (sp.S.Complexes, sp.S.UniversalSet, sp.S.EmptySet):
        return sp.false if where is sp.S.EmptySet else sp.true
    if where is sp.S.Rationals:
        raise Unreadable("holds only rational numbers.")
    if isinstance(where, sp.ImageSet) and (image := attempt(lambda: _image(where))) is not None:
        return membership(member, image, names)
    if not isinstance(where, sp.Set) or isinstance(where, sp.ProductSet):
        raise Unreadable("is not a set of real numbers.")
    condition = attempt(lambda: where.as_relational(member))
    if isinstance(condition, Relational | BooleanFunction):
        return rebuild(condition, names)
    raise CannotTell(f"The check cannot tell which numbers lie in this {type(where).__name__}.")


def _image(where: sp.ImageSet) -> sp.Set | None:
    (variable,), (base,) = where.lamda.variables, where.base_sets
    image = function_range(where.lamda.expr, variable, base) if isinstance(base, sp.Interval) else where.doit()
    return None if image.has(sp.ImageSet) else image


def _from_sympy_float(number: sp.Float) -> sp.Expr:
    if number and not 1e-300 < abs(number) < 1e300:
        _bound_constant(number)
        return number
    return from_float(float(number), 24 if number._prec == 24 else 53)


def _enormous(function: Any, arguments: tuple[Any, ...]) -> bool:
    if function is sp.Pow:
        base, exponent = arguments
        if base is sp.E:
            return _enormous(sp.exp, (exponent,))
        bits = max((_bits(number) for number in base.atoms(sp.Rational)), default=1)
        return bool(_largest(exponent) * bits > 2 * MAX_BITS)
    if function is sp.exp:  # exp(k·log 2) becomes 2**k
        return bool(arguments[0].has(sp.log) and _largest(arguments[0]) > _MAX_ARGUMENT)
    if isinstance(function, type) and issubclass(function, sp.Function | CombinatorialFunction):
        exact = not issubclass(function, (*_CHEAP, sp.Piecewise, Provided))
        limit = _MAX_FACTORIAL if function in (sp.factorial, sp.binomial) else _MAX_ARGUMENT
        return exact and any(_largest(argument) > limit for argument in arguments)
    return False


def _largest(expression: sp.Basic) -> Any:
    return max((abs(number) for number in expression.atoms(sp.Rational, sp.Float)), default=0)


def _bits(number: sp.Rational) -> int:
    return int(max(number.p.bit_length(), number.q.bit_length()))


def _bound_constant(constant: sp.Expr) -> None:
    if constant.is_Rational:
        bits = _bits(constant)
    else:
        try:
            value = value_at(constant, {})
        except TooCostly:
            if constant.has(sp.Sum, sp.Product, sp.Integral):
                return
            raise Unreadable(_TOO_LARGE) from None
        bits = abs(mp.mag(value)) if value and mp.isfinite(value) else 0
    if bits > MAX_BITS:
        raise Unreadable(_TOO_LARGE)
