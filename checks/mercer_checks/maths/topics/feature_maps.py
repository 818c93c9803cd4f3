"""Feature maps given as formulas: right if φ(x)·φ(z) = k(x, z), whatever their length, order or rotation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from mercer_checks.checking import Unreadable, check, from_the_test
from mercer_checks.maths import misconceptions as known
from mercer_checks.maths.algebra import reading, showing
from mercer_checks.maths.algebra.domains import Space, Where, space_of
from mercer_checks.maths.algebra.proving import confirmed, rounded_constants
from mercer_checks.maths.algebra.searching import Undefined, search
from mercer_checks.maths.parsing.arithmetic import Number, mp
from mercer_checks.maths.parsing.evaluation import Point, noise_in, real, real_at, strictly_at, tolerance, value_at
from mercer_checks.timing import attempt
from mercer_checks.verdict import Misconception, Verdict, failed, passed

Cause = tuple[Misconception | None, str]


@dataclass(frozen=True)
class _Fault:
    point: Point
    yours: Number
    wanted: Number
    unreal: sp.Expr | None = None  # a feature that is not real at x; `yours` is then its value


@check()
def check_feature_map(
    answer: object, kernel: object, dimension: int, where: Where = "", *, name: str = "phi"
) -> Verdict:
    """The answer's components, real formulas in x, satisfy φ(x)·φ(z) = `kernel` for all x, z and parameters.

    In one dimension the points are x and z. In more they are vectors, with coordinates x1, x2, … and z1, z2, ….
    """
    space, wanted = read_kernel(kernel, dimension, where)
    claim = f"{name} reproduces k(x, z) = {kernel}"
    features = list(reading.entries(answer, space.one_point, ordered=False))
    # A symbol of the student's own, such as an angle of rotation, is fine if any value of it will do.
    free = reading.strays(features, space.one_point)
    if set(free) & set(space.z):
        raise Unreadable("uses z, but a feature is a function of one point, x.", known.FEATURE_OF_TWO_POINTS)
    fault, points = _find_fault(features, wanted, replace(space, parameters=space.parameters.adding(free)))
    if fault is None:
        return confirmed(claim, [_inner_product(features, space) - wanted], features, points)
    reading.refuse_strays(features, space.one_point)
    cause = _common_cause(features, wanted, space, fault) or _polynomial_cause(features, wanted, space)
    return _refuted(claim, (name, "k(x, z)"), fault, space, cause, showing.as_read(answer, features))


@check()
def check_series_feature(
    answer: object, term: object, where: Where = "", *, about: int = 0, name: str = "phi_n", claim: str = ""
) -> Verdict:
    """The answer, one formula in x and n, satisfies φₙ(x) φₙ(z) = `term` for each n ≥ 0. Its sign may vary with n.

    Comparing term by term matters: the summed series cannot tell a shifted index, nor the squares a lost sign.
    The term's x and z are measured from `about`.
    """
    n = sp.Symbol("n", integer=True, nonnegative=True)
    space, wanted = read_kernel(term, 1, where, extra=[n])
    claim = claim or f"{name}(x) {name}(z) is the term {term}"
    written = reading.expression(answer, space.one_point)
    feature = written.xreplace({space.x[0]: space.x[0] + about})
    fault, points = _find_fault([feature], wanted, space)
    if fault:
        cause = _common_cause([feature], wanted, space, fault) or _series_cause(feature, wanted, space, n)
        point = {**fault.point, **{each: fault.point.get(each, 0) + about for each in (*space.x, *space.z)}}
        fault = replace(fault, point=point, unreal=None if fault.unreal is None else written)
        return _refuted(claim, (name, "the term"), fault, space, cause, showing.as_read(answer, written))

    def sign_moves(point: Point) -> Point | None:
        here = {**point, space.x[0]: mp.one}
        plain = dict.fromkeys(here, mp.one) | {n: point[n]}
        return here if (value_at(feature, here) * value_at(feature, plain)).real < 0 else None

    if moved := search(space.parameters, [feature], sign_moves)[0]:
        at = showing.assignments(moved, space.parameters.symbols)
        return failed(claim, f"The product is right, but the sign may depend on n alone, and it flips at {at}.")
    return confirmed(claim, [_inner_product([feature], space) - wanted], [feature], points)


@check()
def check_separable(
    answer: object, points: Any, labels: Any, *, count: int | None = None, name: str = "the feature"
) -> Verdict:
    """A hyperplane separates the two classes once the answer's features, `count` if given, join the coordinates."""
    from scipy.optimize import nnls

    rows = np.asarray(points, dtype=float).reshape(len(points), -1)
    signs = np.where(np.asarray(labels) == np.max(labels), 1.0, -1.0)
    space = space_of(rows.shape[1], "")
    features = reading.vector(answer, space.one_point, count)
    claim = f"with {name}, a hyperplane separates the {len(rows)} points"
    added = np.array([[_float_at(feature, space, row) for feature in features] for row in rows])
    lifted = np.column_stack([rows, added])
    # The classes are separable unless their convex hulls meet. An orthonormal basis takes the units out of that test.
    scaled = np.column_stack([lifted / np.maximum(np.abs(lifted).max(axis=0), 1e-300), np.ones(len(rows))])
    basis, sizes, _ = np.linalg.svd(scaled, full_matrices=False)
    signed = basis[:, sizes > 1e-13 * sizes[0]] * signs[:, None]
    weights, gap = nnls(np.vstack([signed.T, np.ones(len(rows))]), np.append(np.zeros(signed.shape[1]), 1))
    if gap > 1e-9:
        return passed(claim, "tested")
    meeting = np.average(lifted[signs > 0], axis=0, weights=weights[signs > 0]).round(9) + 0.0
    detail = f"The lifted point {showing.tuple_of(meeting)} is a weighted average of each class, so no plane has\n"
    detail += "one class on each side."
    linear = attempt(lambda: all(sp.Poly(feature, *space.x).total_degree() <= 1 for feature in features))
    cause = known.LINEAR_FEATURE if linear else None
    return failed(claim, showing.paragraphs(detail, showing.as_read(answer, features)), cause)


def read_kernel(kernel: object, dimension: int, where: Where, extra: Sequence[sp.Symbol] = ()) -> tuple[Space, sp.Expr]:
    space = space_of(dimension, where)
    space = replace(space, parameters=space.parameters.adding(extra))
    with from_the_test("kernel"):
        return space, reading.expression(kernel, space.two_points)


def _float_at(feature: sp.Expr, space: Space, row: Any) -> float:
    value = real_at(feature, dict(zip(space.x, map(mp.mpf, row), strict=True)))
    if value is None or abs(value) > 1e300:
        raise Unreadable(f"has no real value at x = {showing.tuple_of(row)}.", known.NOT_REAL)
    return float(value)


def _inner_product(features: Sequence[sp.Expr], space: Space) -> sp.Expr:
    return sp.Add(*(feature * space.at_z(feature) for feature in features))


def _find_fault(features: Sequence[sp.Expr], kernel: sp.Expr, space: Space) -> tuple[_Fault | None, int]:
    allowed = tolerance([*features, kernel])

    def noise(places: Sequence[Point], length: Number) -> Number:
        """In an inner product of features of that length."""
        each = max(noise_in(features, at) for at in places)
        return len(features) * each * (2 * length + each)

    def fault(point: Point) -> _Fault | None:
        wanted = value_at(kernel, point)
        if not mp.isfinite(wanted):
            raise Undefined
        places, vectors = [], []
        for coordinates in (space.x, space.z):
            places.append(at := {**point, **{x: point[source] for x, source in zip(space.x, coordinates, strict=True)}})
            values = [strictly_at(feature, at) for feature in features]
            for feature, value in zip(features, values, strict=True):
                if real(value) is None:
                    return _Fault(at, value, wanted, feature)
            vectors.append([value.real for value in values])
        squares = [mp.fsum(vector, squared=True) for vector in vectors]
        # A surplus feature that is 0 almost everywhere shows up on the diagonal, where nothing can hide it.
        diagonal = {**point, **{z: point[x] for x, z in zip(space.x, space.z, strict=True)}}
        for where, yours, target, size in (
            (point, mp.fdot(*vectors), wanted, mp.sqrt(squares[0] * squares[1])),
            (diagonal, squares[0], value_at(kernel, diagonal), squares[0]),
        ):
            error = abs(yours - target)
            if error > allowed * size and error > noise_in([kernel], where) + noise(places, mp.sqrt(max(squares))):
                return _Fault(where, yours, target)
        return None

    return search(space.domain, [*features, kernel], fault)


def _reproduces(features: Sequence[sp.Expr], kernel: sp.Expr, space: Space) -> bool:
    return bool(attempt(lambda: _find_fault(features, kernel, space)[0] is None))


def _common_cause(features: list[sp.Expr], kernel: sp.Expr, space: Space, fault: _Fault) -> Cause | None:
    if fault.unreal is not None:
        return known.NOT_REAL, ""
    if note := rounded_constants(features, lambda exact: _reproduces(exact, kernel, space)):
        return known.ROUNDED_CONSTANT, note
    used = set().union(*(feature.free_symbols for feature in features))
    if absent := [symbol for symbol in space.parameters.symbols if symbol not in used]:
        for value in space.parameters.simple(absent[0])[:5]:
            fixed = space.parameters.fixing(absent, value)
            if _reproduces(features, kernel, replace(space, parameters=fixed)):
                return known.SPECIAL_CASE, f"It is right only when {' = '.join(map(str, absent))} = {value}."
    return None


def _polynomial_cause(features: list[sp.Expr], kernel: sp.Expr, space: Space) -> Cause:
    inner, variables = _inner_product(features, space), (*space.x, *space.z)
    on_diagonal = dict(zip(space.z, space.x, strict=True))
    if attempt(lambda: sp.expand((inner - kernel).xreplace(on_diagonal)) == 0):
        return known.ONLY_THE_DIAGONAL, "It is right whenever z = x."

    def compare() -> Cause:
        yours, wanted = (sp.Poly(formula, *variables).as_dict() for formula in (inner, kernel))
        pairs = {powers: (yours.get(powers, sp.S.Zero), wanted.get(powers, sp.S.Zero)) for powers in {*yours, *wanted}}
        wrong = {powers: (a, b) for powers, (a, b) in pairs.items() if abs(sp.expand(a - b).n(chop=1e-13)) != 0}
        first = min(wrong, key=lambda powers: (sum(powers), [-power for power in powers]))
        term = sp.Mul(*(variable**power for variable, power in zip(variables, first, strict=True)))
        subject = "The constant term is" if term == 1 else f"The term {term} has coefficient"
        note = f"{subject} {showing.formula(wrong[first][0])} in yours and {wrong[first][1]} in the kernel."
        if all(a == 0 for a, _ in wrong.values()):
            return known.CONSTANT_MISSING if list(wrong) == [(0,) * len(variables)] else known.TERMS_MISSING, note
        if all(sp.expand(a - b**2) == 0 for a, b in wrong.values()):
            return known.WEIGHTS_NOT_ROOTED, note
        if all(a == 1 and b != 0 for a, b in wrong.values()):
            return known.WEIGHTS_MISSING, note
        return known.FEATURES_MIXED if all(b == 0 for _, b in wrong.values()) else None, note

    return attempt(compare) or (None, "")


def _series_cause(feature: sp.Expr, term: sp.Expr, space: Space, n: sp.Symbol) -> Cause:
    (x,), (z,) = space.x, space.z
    wrong_terms = [
        (known.OUTER_FACTOR_MISSING, term / term.xreplace({n: sp.S.Zero})),
        (known.ROOT_OF_SQUARE, term.xreplace({x: sp.Abs(x), z: sp.Abs(z)})),
        (known.FACTORIAL_NOT_ROOTED, term / sp.factorial(n)),
        (known.FACTORIAL_MISSING, term * sp.factorial(n)),
        (known.FACTOR_OF_TWO, term / 2**n),
        (known.INDEX_SHIFTED, term.xreplace({n: n + 1})),
        (known.WEIGHTS_NOT_ROOTED, term * term.xreplace({x: 1, z: 1}) / term.xreplace({x: 1, z: 1, n: sp.S.Zero})),
    ]
    return next((cause for cause, wrong in wrong_terms if _reproduces([feature], wrong, space)), None), ""


def _refuted(claim: str, names: tuple[str, str], fault: _Fault, space: Space, cause: Cause, read: str) -> Verdict:
    point, parameters = fault.point, space.parameters.symbols
    x, z = (showing.tuple_of(point[symbol] for symbol in coordinates) for coordinates in (space.x, space.z))
    settings = f", {showing.assignments(point, parameters)}" if parameters else ""
    if fault.unreal is not None:
        detail = f"At x = {x}{settings}, the feature {showing.formula(fault.unreal)} is {showing.number(fault.yours)}."
        return failed(claim, showing.paragraphs(detail, read), cause[0])
    yours, wanted = showing.apart(fault.yours, fault.wanted)
    values = showing.equations((f"{names[0]}(x)·{names[0]}(z)", yours), (names[1], wanted))
    detail = showing.paragraphs(f"At x = {x}, z = {z}{settings}:", values, cause[1], read)
    latex = [
        r",\quad ".join(filter(None, [f"x = {x}", f"z = {z}", showing.latex_assignments(point, parameters)])),
        rf"\varphi(x) \cdot \varphi(z) = {showing.latex_number(yours)} \ne {showing.latex_number(wanted)}",
    ]
    hint = "" if cause[0] else "Multiply out your product, and compare it with the target piece by piece."
    return failed(claim, detail, cause[0], hint=hint, latex=latex)
