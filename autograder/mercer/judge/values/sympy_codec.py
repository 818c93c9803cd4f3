"""sympy trees as data. They are rebuilt unevaluated, from allow-listed classes, and no text reaches sympify."""

import builtins
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp
from mpmath.libmp import from_man_exp
from sympy.core.assumptions import _assume_defined
from sympy.core.function import Application, AppliedUndef
from sympy.functions.elementary.piecewise import ExprCondPair

from mercer.judge.values.wire import CannotCross, Malformed, expect, read_integer, write_integer

MAX_NODES = 20_000
MAX_DEPTH = 100
# No brackets, dots or spaces: `lambdify` pastes a symbol's name into Python source.
SAFE_NAME = re.compile(r"[\w\\{}^'\[\]]{1,64}")

_CONSTANTS = {
    name: getattr(sp.S, name)
    for name in (
        "Pi", "Exp1", "ImaginaryUnit", "Infinity", "NegativeInfinity", "ComplexInfinity", "NaN", "EulerGamma",
        "GoldenRatio", "Catalan", "true", "false", "EmptySet", "UniversalSet", "Reals", "Complexes", "Integers",
        "Rationals", "Naturals", "Naturals0",
    )
}  # fmt: skip
_CONSTANT_NAMES = {type(value): name for name, value in _CONSTANTS.items()}
_TAKE_EVALUATE = (
    sp.Add, sp.Mul, sp.Pow, sp.Mod, sp.Eq, sp.Ne, sp.Lt, sp.Le, sp.Gt, sp.Ge, sp.And, sp.Or, sp.Not, sp.Xor,
    sp.Implies, sp.Equivalent, sp.ITE, sp.FiniteSet, sp.Union, sp.Intersection, sp.Complement, sp.Contains,
    sp.SymmetricDifference, sp.Derivative, sp.MatMul, sp.MatAdd, sp.MatPow,
    *(f for f in vars(sp.functions).values() if isinstance(f, type) and issubclass(f, Application)),
)  # fmt: skip
_NEVER_EVALUATE = (
    sp.Tuple, sp.Interval, sp.Range, sp.Sum, sp.Product, sp.Integral, sp.Limit, sp.Lambda, sp.ConditionSet,
    sp.ImageSet, sp.ProductSet, sp.UnevaluatedExpr, sp.Transpose, sp.Trace, sp.Determinant, sp.Identity,
    sp.ZeroMatrix, sp.Indexed, sp.IndexedBase, sp.Idx, sp.AccumBounds, sp.CRootOf, sp.Subs, ExprCondPair,
)  # fmt: skip
_CLASSES = {cls.__name__: cls for cls in (*_TAKE_EVALUATE, *_NEVER_EVALUATE)}


def encode_tree(tree: Any) -> list[Any]:
    count = 0

    def walk(node: Any, depth: int) -> list[Any]:
        nonlocal count
        count += 1
        if count > MAX_NODES or depth > MAX_DEPTH:
            raise CannotCross(f"a sympy expression of over {MAX_NODES} parts or {MAX_DEPTH} levels")
        return _encode_node(node, lambda nodes: [walk(each, depth + 1) for each in nodes])

    return walk(tree, 0)


def _encode_node(node: Any, walk: Callable[[Any], list[Any]]) -> list[Any]:
    if type(node) in _CONSTANT_NAMES:
        return ["constant", _CONSTANT_NAMES[type(node)]]
    if isinstance(node, sp.Rational):
        return ["rational", write_integer(node.p), write_integer(node.q)]
    if isinstance(node, sp.Float):
        sign, mantissa, exponent, _ = node._mpf_
        return ["float", write_integer(-mantissa if sign else mantissa), int(exponent), node._prec]
    if isinstance(node, sp.Symbol):
        if not SAFE_NAME.fullmatch(node.name):
            raise CannotCross(f"a symbol named {node.name[:70]!r}")
        return ["symbol", node.name, node._assumptions_orig, node.dummy_index if isinstance(node, sp.Dummy) else None]
    if isinstance(node, sp.MatrixBase):
        return ["matrix", [int(node.rows), isinstance(node, sp.Basic)], *walk(node.flat())]
    if isinstance(node, sp.NDimArray):
        return ["array", list(map(int, node.shape)), *walk(sp.flatten(node))]
    if isinstance(node, sp.Poly):
        return ["poly", None, *walk([node.as_expr(), *node.gens])]
    if isinstance(node, AppliedUndef) and _safe_function(node.name):
        return ["function", node.name, *walk(node.args)]
    if isinstance(node, sp.Limit):
        return ["limit", str(node.args[3]), *walk(node.args[:3])]
    for cls in type(node).__mro__:
        if _CLASSES.get(cls.__name__) is cls:
            return ["node", cls.__name__, *walk(node.args)]
    if isinstance(node, sp.MatrixExpr) and all(isinstance(size, int | sp.Integer) for size in node.shape):
        return _encode_node(node.as_explicit(), walk)
    raise CannotCross(f"a sympy {type(node).__name__}")


def decode_tree(data: Any) -> Any:
    count = 0

    def walk(item: Any, depth: int) -> Any:
        nonlocal count
        count += 1
        if count > MAX_NODES or depth > MAX_DEPTH:
            raise Malformed("the sympy tree is too large")
        tag, head, *rest = expect(item, list)
        if tag in ("constant", "rational", "float", "symbol"):
            return _decode_leaf(tag, head, *rest)
        return _decode_branch(tag, head, [walk(each, depth + 1) for each in rest])

    return walk(data, 0)


def _decode_leaf(tag: str, head: Any, *rest: Any) -> Any:
    if tag == "constant":
        return _CONSTANTS[head]
    if tag == "rational":
        return sp.Rational(read_integer(head), read_integer(*rest))
    if tag == "float":
        exponent, precision = (expect(each, int) for each in rest)
        if abs(exponent) > 10**6 or not 0 < precision <= 10**4:
            raise Malformed("the Float is out of range")
        return sp.Float._new(from_man_exp(read_integer(head), exponent), precision, zero=False)
    assumptions, index = rest
    known = all(name in _assume_defined and type(value) is bool for name, value in expect(assumptions, dict).items())
    if not (known and SAFE_NAME.fullmatch(expect(head, str))):
        raise Malformed("the symbol has a bad name or assumption")
    return sp.Symbol(head, **assumptions) if index is None else sp.Dummy(head, expect(index, int), **assumptions)


def _decode_branch(tag: str, head: Any, args: list[Any]) -> Any:
    if tag == "matrix":
        rows, immutable = expect(head, list)
        if not 0 <= expect(rows, int) <= MAX_NODES:
            raise Malformed("the matrix is too large")
        return (sp.ImmutableMatrix if immutable else sp.Matrix)(rows, len(args) // (rows or 1), args)
    if tag == "array":
        return sp.Array(args, tuple(expect(size, int) for size in head))
    if tag == "poly":
        return sp.Poly(*args)
    if tag == "function" and _safe_function(expect(head, str)):
        return sp.Function(head)(*args)
    if tag == "limit" and head in ("+", "-", "+-"):
        return sp.Limit(*args, head)
    if tag != "node":
        raise Malformed("unknown kind of sympy node")
    cls = _CLASSES[head]
    return cls(*args) if cls in _NEVER_EVALUATE else cls(*args, evaluate=False)


def _safe_function(name: str) -> bool:
    """Whether `lambdify` would find nothing to call under this name."""
    return name.isidentifier() and name.isascii() and not hasattr(builtins, name) and not hasattr(np, name)
